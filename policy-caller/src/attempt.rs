//! What the work is told about one attempt.

use std::cell::Cell;
use std::time::Duration;

use policy_core::call::{self, AttemptKind};
use policy_core::protocol::Key;

use crate::identity::Identity;

thread_local! {
    /// An attempt has no link to its call, because that would need an allocation.
    pub(crate) static KEY_READS: Cell<u32> = const { Cell::new(0) };
}

/// One try at the work.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(crate) decided: call::Attempt,
    pub(crate) identity: Identity,
}

impl Attempt {
    /// Counted from 1. It is the generation to send to a destination that fences.
    pub fn number(&self) -> u32 {
        self.decided.number
    }

    /// A first send, a retry or a hedge.
    pub fn kind(&self) -> AttemptKind {
        self.decided.kind
    }

    /// The operation's idempotency key, which is the same for every attempt.
    pub fn key(&self) -> Key {
        KEY_READS.set(KEY_READS.get().wrapping_add(1));
        self.identity.key()
    }

    /// How long the call will wait for this attempt.
    pub fn timeout(&self) -> Duration {
        self.decided.timeout.into()
    }

    /// What was left of the deadline when it began, less the reserve. Pass this budget on.
    pub fn budget(&self) -> Duration {
        self.decided.budget.into()
    }
}
