//! A destination as it really behaves. It shares no logic with the engine that it is used to judge.

use policy_core::evidence::Finding;
use policy_core::{Contract, Destination, Signal, Span, Time};

use super::log::Log;
use crate::{EffectSetup, Health, MarkKind, Party};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Availability {
    Up,
    Lagging,
    Down,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Store {
    pub(crate) contract: Contract,
    /// What a reconcile hook was written for, and so how it words what it sees.
    declared: Destination,
    /// How many times the effect stands. For an idempotent write, this is the final state.
    pub(crate) applied: u32,
    /// When a keyed destination forgets the key that it has seen.
    pub(crate) key_expires: Option<Time>,
    /// What it answers to a repeat under that key.
    key_replays: Signal,
    /// It is not what the engine was told, so the engine's advice cannot be held to account.
    breaks_contract: bool,
    /// Something other than the operation has changed the count, so verdicts cannot be judged.
    pub(super) was_altered: bool,
    /// Generations up to this are refused.
    fence: u32,
    availability: Availability,
}

impl Store {
    pub(super) fn new(effect: &EffectSetup, declared: Contract) -> Self {
        Self {
            contract: effect.actual(declared),
            declared: declared.destination(),
            applied: 0,
            key_expires: None,
            key_replays: Signal::Success,
            breaks_contract: effect.actual(declared) != declared,
            was_altered: false,
            fence: 0,
            availability: Availability::Up,
        }
    }

    pub(super) fn is_down(&self) -> bool {
        self.availability == Availability::Down
    }

    /// Whether a write from this generation would change anything if it arrived now.
    pub(crate) fn would_apply(&self, generation: u32, now: Time) -> bool {
        generation > self.fence
            && match self.contract.destination() {
                Destination::ReadOnly => false,
                Destination::Idempotent | Destination::ConditionalWrite => self.applied == 0,
                Destination::IdempotencyKey => !self.remembers_key(now),
                _ => true,
            }
    }

    pub(super) fn write(&mut self, generation: u32, now: Time, log: &mut Log) -> Signal {
        if self.is_down() {
            log.truth(now, Party::Gateway, MarkKind::Fault, "answers 502");
            return Signal::ServerError;
        }
        let (signal, kind, label) = if self.would_apply(generation, now) {
            (self.applied, self.key_replays) = (self.applied + 1, Signal::Success);
            if self.contract.destination() == Destination::IdempotencyKey {
                self.key_expires = Some(now + self.contract.key_retention());
            }
            let label = if self.applied == 1 { "commits" } else { "commits a duplicate" };
            (Signal::Success, MarkKind::Commit, label)
        } else if self.key_replays == Signal::ReplayedRejection {
            (self.key_replays, MarkKind::Refusal, "replays the rejection")
        } else if self.key_replays != Signal::Success {
            (self.key_replays, MarkKind::Refusal, "replays its error")
        } else if generation <= self.fence {
            (Signal::Refused, MarkKind::Refusal, "fence refuses it")
        } else {
            match self.contract.destination() {
                Destination::ReadOnly => (Signal::Success, MarkKind::Step, "serves the read"),
                Destination::Idempotent => (Signal::Success, MarkKind::Step, "same state again"),
                Destination::IdempotencyKey => {
                    (Signal::Success, MarkKind::Step, "replays the result")
                }
                _ => (Signal::PreconditionFailed, MarkKind::Refusal, "condition refuses it"),
            }
        };
        log.truth(now, Party::Destination, kind, label);
        signal
    }

    /// A keyed destination rejects from behind its key check, so it replays or stores the answer.
    pub(super) fn reject(&mut self, generation: u32, now: Time, log: &mut Log) -> Signal {
        if self.remembers_key(now) {
            return self.write(generation, now, log);
        }
        self.keep_under_key(Signal::ReplayedRejection, now);
        log.truth(now, Party::Destination, MarkKind::Refusal, "rejects it");
        Signal::Rejected
    }

    /// A keyed destination answers every repeat this way from now on.
    pub(super) fn keep_under_key(&mut self, replay: Signal, now: Time) {
        if self.contract.destination() == Destination::IdempotencyKey {
            (self.key_expires, self.key_replays) =
                (Some(now + self.contract.key_retention()), replay);
        }
    }

    /// Whether the engine's advice and endings can be judged against it.
    pub(super) fn is_as_declared(&self) -> bool {
        !self.breaks_contract && !self.was_altered
    }

    /// Whether a request whose attempt ended at `ended` can no longer land. With no settle time it
    /// can land at any time, except that it takes no more than `margin` to outlive its key.
    pub(super) fn is_too_late(&self, ended: Time, margin: Span, now: Time) -> bool {
        let bound = self.contract.settle_time().or(self.has_forgotten_key(now).then_some(margin));
        bound.is_some_and(|bound| now >= ended + bound)
    }

    pub(super) fn has_forgotten_key(&self, now: Time) -> bool {
        self.key_expires.is_some() && !self.remembers_key(now)
    }

    /// For a run that ends before any key could expire, when it would is of no interest.
    pub(crate) fn forget_expiry_beyond(&mut self, longest_run: Span) {
        if self.contract.key_retention() > longest_run {
            self.key_expires = self.key_expires.and(Some(Time::MAX));
        }
    }

    /// Whether a claim of success would be true.
    pub(super) fn holds_effect(&self) -> bool {
        self.applied > 0 || self.contract.destination() == Destination::ReadOnly
    }

    /// Answers a lookup that speaks for every generation up to `generation`.
    pub(super) fn look(&mut self, generation: u32, now: Time) -> Finding {
        let forgotten = self.has_forgotten_key(now);
        let actual = self.contract.destination();
        let shows_it = self.applied > 0 && !forgotten && actual != Destination::Opaque;
        match self.declared {
            _ if self.availability != Availability::Up => Finding::Unknown,
            Destination::Opaque | Destination::ReadOnly => Finding::Unknown,
            _ if shows_it => Finding::Committed,
            Destination::Fenced => {
                if actual == Destination::Fenced {
                    self.fence = self.fence.max(generation);
                }
                Finding::AbsentBehindFence
            }
            _ => Finding::Absent,
        }
    }

    pub(super) fn change(&mut self, change: Health, now: Time, log: &mut Log) {
        match change {
            Health::GoesDown => self.availability = Availability::Down,
            Health::Lags => self.availability = Availability::Lagging,
            Health::Recovers => self.availability = Availability::Up,
            Health::LosesData => {
                (self.applied, self.key_expires, self.was_altered) = (0, None, true)
            }
        }
        let kind = if change == Health::Recovers { MarkKind::Step } else { MarkKind::Fault };
        log.truth(now, Party::Destination, kind, change.phrase());
    }

    /// Applies a compensation.
    pub(super) fn reverse(&mut self, now: Time, log: &mut Log) {
        (self.applied, self.was_altered) = (self.applied.saturating_sub(1), true);
        log.truth(now, Party::Destination, MarkKind::Step, "effect reversed");
    }

    fn remembers_key(&self, now: Time) -> bool {
        self.key_expires.is_some_and(|expires| now < expires)
    }
}

/// How a lookup's answer is drawn in the lane of what is known.
pub(super) fn describe(finding: Finding) -> (MarkKind, &'static str) {
    match finding {
        Finding::Committed => (MarkKind::Commit, "lookup finds it"),
        Finding::Absent => (MarkKind::Refusal, "lookup finds nothing"),
        Finding::AbsentBehindFence => (MarkKind::Refusal, "fenced, and absent"),
        Finding::InProgress => (MarkKind::Step, "still in progress"),
        Finding::Conflict => (MarkKind::Refusal, "lookup finds another"),
        _ => (MarkKind::Fault, "lookup cannot tell"),
    }
}
