//! A call that runs as one generation of a stored operation: what it is told, and what it reports.

use super::options::Resumed;
use super::{Call, CallOptions, KeyOrigin, Suppression};
use crate::evidence::{FactKind, Facts};
use crate::policy::Delivery;
use crate::serving::Lease;
use crate::{Contract, Destination, Policy, Signal, Span, Time};

/// What earlier senders may have done with the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum History {
    Unsent,
    /// One may have applied the effect, and the destination is not known to deduplicate.
    MayHaveBeenUsed,
    /// One may have applied it, at most this long ago, and the destination deduplicates.
    InDoubtFor(Span),
}

/// What a record tells the [`Call`] that is about to send its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Terms {
    pub(crate) lease: Lease,
    pub(crate) contract: Contract,
    pub(crate) delivery: Delivery,
    pub(crate) history: History,
    pub(crate) key_outlasts_lease: bool,
    pub(crate) has_record: bool,
    pub(crate) has_one_attempt: bool,
}

impl Terms {
    /// The generation to report under, and to send to a destination that fences.
    pub const fn generation(&self) -> u32 {
        self.lease.generation
    }

    /// The call's budget, which is what is left of the lease. `now` is on the store's clock.
    pub fn budget(&self, now: Time) -> Span {
        self.lease.expires_at.since(now)
    }

    /// Whether the record will send again under the key, though this request is one that the key does
    /// not cover. Such a request must not be sent.
    pub fn forbids(&self, options: &CallOptions) -> bool {
        options.overrides_destination && self.contract.destination() == Destination::IdempotencyKey
    }

    /// Gives a call's `options` the key's age, and what earlier attempts may have done.
    ///
    /// If `policy` would repeat more freely than the record allows, the call gets one attempt and
    /// no lookup, so that the record decides on every repeat.
    #[must_use]
    pub fn options(&self, policy: &Policy, mut options: CallOptions) -> CallOptions {
        if self.is_stricter_than(policy, options.contract(policy)) {
            (options.replayable, options.can_reconcile) = (false, false);
        }
        (options.has_record, options.has_one_attempt) = (self.has_record, self.has_one_attempt);
        // The record has asked about its own sends already, but not about another's use of the key.
        options.can_reconcile &= !self.has_one_attempt || self.history == History::MayHaveBeenUsed;
        let (destination, key_retention) =
            (self.contract.destination(), self.contract.key_retention());
        (options.key, options.resumed) = match self.history {
            History::Unsent => (KeyOrigin::Fresh, None),
            History::MayHaveBeenUsed => (KeyOrigin::Supplied, None),
            History::InDoubtFor(age) => {
                let resumed =
                    Resumed { destination, key_retention, first_sent_at_ms: 0, age: Some(age) };
                (KeyOrigin::Fresh, Some(resumed))
            }
        };
        options
    }

    /// What earlier attempts may have done, for a driver that takes it only as a token, with the
    /// wall clock to resume that token at.
    #[cfg(feature = "store")]
    pub fn token(&self, key: &crate::protocol::Key) -> Option<(super::ResumeToken, u64)> {
        let History::InDoubtFor(age) = self.history else { return None };
        let (destination, retention) = (self.contract.destination(), self.contract.key_retention());
        let token = super::ResumeToken::from_fields(key, destination, retention, 0);
        Some((token, age.as_micros().div_ceil(1_000)))
    }

    fn is_stricter_than(&self, policy: &Policy, theirs: Contract) -> bool {
        let ours = self.contract;
        let settles_in = |contract: Contract| contract.settle_time().unwrap_or(Span::MAX);
        ours.destination() != theirs.destination()
            // A fence goes by the generation, so each generation can send only once.
            || ours.destination() == Destination::Fenced
            || policy.delivery().stricter(self.delivery) != policy.delivery()
            || settles_in(ours) > settles_in(theirs)
            // After a crash, a repeat can land as late as a settle time after the lease.
            || !self.key_outlasts_lease
    }
}

/// What one generation's call proved, for its record to take in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recap {
    pub(crate) facts: Facts,
    /// How it ended, for the record's history: a signal, or why nothing was sent.
    pub(crate) ending: &'static str,
    pub(crate) signal: Option<Signal>,
    /// The last reply's HTTP status, or 0.
    pub(crate) status: u16,
    pub(crate) retry_after: Span,
    /// The destination refused it, and `retry_after` is the wait that it asked for.
    pub(crate) asks_for_pause: bool,
    /// The destination said that it has the work.
    pub(crate) is_accepted: bool,
    /// At most one request can have reached the destination without being refused.
    pub(crate) is_one_request: bool,
}

impl Recap {
    /// How a generation ends that found its operation paused.
    pub const PAUSED: &str = "paused";

    /// Of a call that has finished.
    pub fn of(call: &Call) -> Self {
        let (signal, outcome) = (call.heard.last_signal, call.outcome);
        let stopped_by = outcome.and_then(|outcome| outcome.stopped_by).map(Suppression::name);
        let effect = call.evidence.first_effect();
        let found = effect.was_found().then_some("found");
        Self {
            facts: call.evidence.as_one_attempt(signal == Some(Signal::Denied)),
            ending: found.or(signal.map(Signal::name)).or(stopped_by).unwrap_or_default(),
            signal,
            status: call.heard.last_status,
            asks_for_pause: call.heard.asked_for_pause,
            retry_after: outcome.and_then(|outcome| outcome.retry_after).unwrap_or_default(),
            is_accepted: call.heard.accepted,
            is_one_request: effect.unrefused_attempts() <= 1
                && !call.heard.may_be_resent
                && (effect.was_resumed() || !effect.has_inherited_doubt()),
        }
    }

    /// Of a call whose first attempt succeeded, so that it needed no [`Call`].
    pub fn succeeded() -> Self {
        let signal = Some(Signal::Success);
        Self { signal, ..Self::only(Some(FactKind::EffectCommitted), Signal::Success.name()) }
    }

    /// No call began, because the request could not be built.
    pub fn unsent() -> Self {
        Self::only(Some(FactKind::EffectNotApplied), "unbuilt")
    }

    /// No call began, because the operation is paused.
    #[cfg(feature = "alloc")]
    pub(crate) fn paused() -> Self {
        Self::only(Some(FactKind::EffectNotApplied), Self::PAUSED)
    }

    /// The call broke off without an outcome, as when its work panics.
    pub fn unknown() -> Self {
        Self::only(None, Signal::Unrecognised.name())
    }

    /// Of the call that left `trace`. One that does not replay proves nothing.
    #[cfg(feature = "alloc")]
    pub fn of_trace(trace: &super::Trace) -> Self {
        trace.replay(|_, _| ()).map_or(Self::unknown(), |call| Self::of(&call))
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn says(&self, fact: FactKind) -> bool {
        self.facts.iter().any(|it| *it == fact)
    }

    fn only(fact: Option<FactKind>, ending: &'static str) -> Self {
        let mut facts = Facts::new();
        fact.into_iter().for_each(|fact| facts.push(fact));
        Self {
            facts,
            ending,
            signal: None,
            status: 0,
            retry_after: Span::ZERO,
            asks_for_pause: false,
            is_accepted: false,
            is_one_request: false,
        }
    }
}
