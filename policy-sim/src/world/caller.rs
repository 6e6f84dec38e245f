//! The calling process: the real call machine, and what the world knows of it.

use std::sync::Arc;

use policy_core::call::{Call, Event, ResumeToken, Terms};
use policy_core::evidence::Verdict;
use policy_core::shared::Conditions;
use policy_core::{Policy, Rng, Shared, Signal, Span, Time};

/// The wall clock when a run starts. Any value serves that a jump back cannot take below zero.
const EPOCH: Span = Span::from_millis(1_800_000_000_000);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub(crate) shared: Shared,
    pub(crate) call: Option<Call>,
    /// How many calls have been made, which is also the latest one's number.
    pub(crate) calls: u32,
    pub(crate) wake: Option<Time>,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) token: Option<Arc<ResumeToken>>,
    /// `None` while jitter is drawn from the seed.
    pub(crate) jitter: Option<Rng>,
    /// When the current call's deadline expires, by the world's own arithmetic.
    pub(crate) deadline: Time,
    pub(super) reserve: Span,
    /// The generation of a durable call that it has claimed, until it reports.
    pub(crate) terms: Option<Terms>,
    pub(super) overran: bool,
    /// At some step the engine's advice, ending or count of requests in flight was not true.
    pub(super) was_misadvised: bool,
    pub(crate) paused: bool,
    pub(super) was_paused: bool,
    pub(super) wall_origin: Span,
    /// What the latest move made the engine hear and do, for a search to read and clear.
    pub(crate) latest: Latest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Latest {
    pub(crate) heard: Option<Event>,
    /// How the last attempt to end did so, be that by an event or by its timeout.
    pub(crate) signal: Option<Signal>,
    /// It decided to send no more, and the client's budgets then stood like this.
    pub(crate) stopped_under: Option<Conditions>,
    pub(crate) may_have_drawn_jitter: bool,
}

impl Caller {
    pub(super) fn new(policy: &Policy, seed: u64) -> Self {
        Self {
            shared: Shared::new(policy, seed),
            call: None,
            calls: 0,
            wake: None,
            verdict: None,
            token: None,
            jitter: None,
            deadline: Time::ZERO,
            reserve: Span::ZERO,
            terms: None,
            overran: false,
            was_misadvised: false,
            paused: false,
            was_paused: false,
            wall_origin: EPOCH,
            latest: Latest::default(),
        }
    }

    /// A new process, which knows nothing but a token that was saved.
    pub(crate) fn restart(&mut self, policy: &Policy) {
        *self = Self {
            calls: self.calls,
            jitter: self.jitter.take(),
            token: self.token.take(),
            was_misadvised: self.was_misadvised,
            ..Self::new(policy, self.calls.into())
        };
    }

    /// Whether it has crashed since its latest call began.
    pub(crate) fn has_crashed(&self) -> bool {
        self.calls > 0 && self.call.is_none()
    }

    pub(super) fn unix_ms(&self, now: Time) -> u64 {
        (self.wall_origin + now.elapsed()).as_millis()
    }
}
