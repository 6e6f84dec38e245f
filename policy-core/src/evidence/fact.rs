//! The facts that evidence is made of, and who is in a position to report each.

use crate::support::names::{explained_enum, named_enum};
use crate::{Span, Time};

named_enum! {
    /// Who saw a fact. Each observer has its own clock.
    #[non_exhaustive]
    pub enum Observer {
        /// The party that wants the operation done.
        Caller = "caller",
        /// A proxy between the caller and the service.
        Gateway = "gateway",
        /// The service, with its durable record of the operation.
        Service = "service",
        /// The worker that runs an attempt.
        Worker = "worker",
        /// A client library between a worker or caller and the destination.
        Driver = "driver",
        /// The destination's authoritative copy.
        Destination = "destination",
        /// A copy of the destination that may lag. It proves presence, never absence.
        Replica = "replica",
        /// A person who has looked into the operation.
        Operator = "operator",
    }
}

named_enum! {
    /// One step of a cancellation. No step proves the next, or a rollback.
    pub enum CancelStep {
        /// Someone sent the signal.
        Requested = "requested",
        /// The next component received it.
        Delivered = "delivered",
        /// The worker is in a bounded region that it cannot leave yet.
        Deferred = "deferred",
        /// The worker, or the service when no worker is active, accepted it.
        Observed = "observed",
    }
}

/// Why a cancellation began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum CancelCause {
    /// A call stopped waiting. Presenting the operation again supersedes this.
    Deadline {
        /// The call, counted from 1.
        call: u32,
    },
    /// Someone no longer wants the operation. Nothing supersedes this.
    Explicit,
}

/// What was true when a lookup was issued, as the party that issued it knew.
///
/// Clocks of different observers cannot be compared, so a lookup carries its own place in the
/// order of events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct LookupBasis {
    /// How long every attempt that the lookup covers had been over, if they all were.
    #[cfg_attr(feature = "typescript", ts(optional = nullable))]
    pub quiet_for: Option<Span>,
    /// The destination had already begun to refuse those attempts.
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub after_fence: bool,
    /// The effect had already been reported as committed.
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub after_commit: bool,
}

impl LookupBasis {
    /// A lookup issued while a request may have been on its way.
    pub const UNSETTLED: Self = Self { quiet_for: None, after_fence: false, after_commit: false };

    /// Issued when every covered attempt had been over for `quiet_for`.
    #[must_use]
    pub const fn quiet_for(mut self, quiet_for: Span) -> Self {
        self.quiet_for = Some(quiet_for);
        self
    }

    /// Issued after a fence took hold at the destination.
    #[must_use]
    pub const fn after_fence(mut self) -> Self {
        self.after_fence = true;
        self
    }

    /// Issued after the effect was reported as committed.
    #[must_use]
    pub const fn after_commit(mut self) -> Self {
        self.after_commit = true;
        self
    }
}

/// What a [`Fact`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub enum FactKind {
    /// A call made this request with this key. The first call is implied.
    Presented {
        /// The call, counted from 1.
        call: u32,
    },
    /// A call stopped waiting. This proves nothing remote.
    WaitEnded {
        /// The call, counted from 1.
        call: u32,
    },
    /// The request did not arrive whole, as a 408 says. This says nothing about earlier requests.
    RequestIncomplete,
    /// Nobody can tell whether the request arrived, as after a reset or a gateway's 504. If it
    /// names no generation, only the service's own record can settle the outcome.
    ReceiptUnknown,
    /// The identity is durably bound to this intent.
    IntentAdmitted,
    /// The identity is bound to another intent. This never changes an admitted operation.
    IdentityConflict,
    /// The request was rejected. This says nothing about earlier attempts.
    Rejected,
    /// The operation will not be tried again.
    FailedForGood,
    /// The operation has no key that a second request could carry.
    NoStableKey,
    /// The record is gone. This does not prove that the operation is new.
    RecordRetired,
    /// The terminal result is stored for later callers.
    ResultRetained {
        /// The result's version, counted from 1.
        version: u32,
    },
    /// A cancellation reached a step.
    Cancellation {
        /// The step.
        step: CancelStep,
        /// Why the cancellation began.
        cause: CancelCause,
    },
    /// A reverse operation awaits authorisation.
    CompensationProposed,
    /// The attempt was given authority.
    AttemptStarted,
    /// The attempt may start no new effect. What it already sent may still commit.
    AttemptFenced,
    /// The attempt ended where it was running. What it already sent may still commit.
    WorkerStopped,
    /// The server is still working on the operation, as a 202 says.
    InProgress,
    /// Someone took on finding out what the attempts up to this generation did.
    ReconciliationStarted,
    /// The time allowed for finding out is over, for the attempts up to this generation, or for all
    /// if it names none.
    ReconciliationClosed,
    /// The attempt sent the effect.
    EffectSent,
    /// The attempt provably did not apply the effect and never will.
    EffectNotApplied,
    /// The attempt got a success reply for the effect.
    EffectCommitted,
    /// A lookup found exactly this effect.
    EffectFound,
    /// A lookup found that the effect has never committed. The fact's generation is the latest
    /// one that had sent the effect, or had ended, when the lookup was issued.
    EffectAbsent(LookupBasis),
    /// The destination holds a rejection or another intent under this identity, so no attempt
    /// can apply the effect.
    EffectBarred,
    /// Sending the effect again would only get the same unhelpful answer.
    RepeatUninformative,
    /// The caller supplied the key, and a process that crashed may have used it.
    KeyMayBeReused,
    /// An answer came from behind the destination's key check.
    KeyChecked,
    /// The destination may forget the key before another attempt could settle.
    KeyExpired,
    /// An earlier call may have committed the effect, and a copy of its token may be in use
    /// elsewhere.
    DoubtResumed,
    /// The destination was asked about the attempts up to this generation, and could not say.
    LookupInconclusive,
    /// The server's own record of this identity has ended with no effect, so it turns every
    /// attempt away.
    EndedWithoutEffect,
    /// The server's own record of this identity has ended with only some of its effects.
    PartlyCommitted,
    /// A request that may have taken effect did not carry the key, so the key protects nothing.
    KeyUnused,
    /// The destination will not be asked about the attempts up to this generation: there is nobody
    /// to ask it, or the next attempt is left to do so.
    LookupWaived,
    /// The attempts up to this generation went to another kind of destination, or had their key in
    /// another place, so nothing would deduplicate a repeat.
    DestinationChanged,
    /// The destination has taken the work on, and its own answer is awaited, as from a webhook.
    /// Unlike [`InProgress`](Self::InProgress), this holds through later attempts.
    AnswerAwaited,
    /// The destination reported, unasked, that the effect committed.
    CommitReported,
    /// The destination reported, unasked, that it rejected a request for the effect. That clears no
    /// attempt by itself, and it contradicts a commit.
    RejectionReported,
}

/// One thing that one observer saw.
///
/// Attempts are numbered from 1 by *generation*. A generation sends each effect at most once, so
/// a repeat is a new generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Fact {
    /// Who saw it.
    pub observer: Observer,
    /// When, on that observer's clock. It is reported, but never used to order facts.
    pub at: Time,
    /// The attempt that it concerns, or 0 for none.
    #[cfg_attr(feature = "serde", serde(default))]
    #[cfg_attr(feature = "typescript", ts(as = "Option<u32>", optional))]
    pub generation: u32,
    /// The effect that it concerns, as a position in the operation's list.
    #[cfg_attr(feature = "serde", serde(default))]
    #[cfg_attr(feature = "typescript", ts(as = "Option<u32>", optional))]
    pub effect: usize,
    /// What was seen.
    pub kind: FactKind,
}

impl Fact {
    /// A fact about no particular attempt, and about the first effect if it concerns one.
    pub const fn new(observer: Observer, at: Time, kind: FactKind) -> Self {
        Self { observer, at, generation: 0, effect: 0, kind }
    }

    /// Names the attempt.
    #[must_use]
    pub const fn generation(mut self, generation: u32) -> Self {
        self.generation = generation;
        self
    }

    /// Names the effect.
    #[must_use]
    pub const fn effect(mut self, effect: usize) -> Self {
        self.effect = effect;
        self
    }

    pub(super) fn validate(&self, effect_count: usize) -> Result<(), FactError> {
        use FactKind::*;
        match self.kind {
            _ if self.effect >= effect_count => Err(FactError::UnknownEffect),
            AttemptStarted | AttemptFenced | WorkerStopped | InProgress | EffectSent
            | EffectNotApplied | EffectCommitted
                if self.generation == 0 =>
            {
                Err(FactError::MissingGeneration)
            }
            Presented { call: 0 }
            | WaitEnded { call: 0 }
            | Cancellation { cause: CancelCause::Deadline { call: 0 }, .. }
            | ResultRetained { version: 0 } => Err(FactError::ZeroOrdinal),
            kind if !self.observer.can_report(kind) => Err(FactError::WrongObserver),
            _ => Ok(()),
        }
    }
}

impl Observer {
    /// Whether this observer is in a position to know such a fact.
    pub const fn can_report(self, kind: FactKind) -> bool {
        use FactKind::*;
        match (self, kind) {
            (Self::Operator, _) => true,
            (Self::Replica, _) => matches!(kind, EffectFound | EffectAbsent(_)),
            (_, EffectFound | EffectAbsent(_) | CommitReported | RejectionReported) => {
                matches!(self, Self::Destination)
            }
            (_, IntentAdmitted | AttemptFenced | RecordRetired | ResultRetained { .. }) => {
                matches!(self, Self::Service | Self::Destination)
            }
            (_, Cancellation { step: CancelStep::Deferred | CancelStep::Observed, .. }) => {
                !matches!(self, Self::Gateway)
            }
            (Self::Gateway, _) => {
                matches!(kind, RequestIncomplete | ReceiptUnknown | Rejected | Cancellation { .. })
            }
            _ => true,
        }
    }
}

explained_enum! {
    /// Why a fact, or a list of effects, was refused. Nothing was changed.
    #[non_exhaustive]
    pub enum FactError {
        UnknownEffect = "unknown_effect" => "The fact names an effect that the operation does not have.",
        MissingGeneration = "missing_generation" => "The fact is about one attempt, so it needs a generation of 1 or more.",
        ZeroOrdinal = "zero_ordinal" => "Calls and result versions are counted from 1.",
        WrongObserver = "wrong_observer" => "That observer is in no position to know this.",
        EffectCount = "effect_count" => "An operation has from 1 to 4 effects.",
        DifferentOperation = "different_operation" => "The two bodies of evidence describe different effects.",
    }
}

impl core::error::Error for FactError {}
