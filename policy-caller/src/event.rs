//! What a listener is told.

use std::time::Duration;

use policy_core::call::{Action, Actions, Event, ResumeToken};
use policy_core::protocol::Key;

use crate::machine::Machine;

/// One step of a call: what the client saw, and what the engine decided.
pub struct CallEvent<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) seen: Event,
    pub(crate) actions: &'a Actions,
    pub(crate) elapsed: Duration,
}

impl CallEvent<'_> {
    /// What the client saw. It is [`Event::Abort`] when a call is dropped.
    pub fn seen(&self) -> Event {
        self.seen
    }

    /// What the engine decided, in order.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter()
    }

    /// The time since the call began.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The operation's idempotency key.
    pub fn key(&self) -> Key {
        self.machine.identity.key()
    }

    /// A resume token, while the outcome is unknown. For a call that was dropped, this is the only
    /// way to get one.
    pub fn resume(&self) -> Option<ResumeToken> {
        self.machine.resume_token()
    }
}
