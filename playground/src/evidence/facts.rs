//! The facts that a reader can add. Links store each by its name.

use policy_core::Span;
use policy_core::evidence::FactKind::{self, *};
use policy_core::evidence::Observer::{
    self, Caller, Destination, Gateway, Replica, Service, Worker,
};
use policy_core::evidence::{CancelCause, CancelStep, LookupBasis};

/// How long a destination that declares a settle time says that a request can still land.
pub const SETTLE_TIME: Span = Span::from_secs(2);

/// What a fact's number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum About {
    Operation,
    Call,
    Attempt,
    /// An attempt, and one of the effects.
    Effect,
    /// One of the effects, and no attempt in particular.
    WholeEffect,
}

pub struct Template {
    pub name: &'static str,
    pub words: &'static str,
    /// Who usually reports it.
    pub observer: Observer,
    pub about: About,
    kind: FactKind,
}

impl Template {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        GROUPS.iter().flat_map(|(_, templates)| *templates)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|template| template.name == name)
    }

    /// `call` is used by the facts that are about one.
    pub fn kind(&self, call: u32) -> FactKind {
        match self.kind {
            Presented { .. } => Presented { call },
            WaitEnded { .. } => WaitEnded { call },
            Cancellation { step, cause: CancelCause::Deadline { .. } } => {
                Cancellation { step, cause: CancelCause::Deadline { call } }
            }
            kind => kind,
        }
    }
}

const fn fact(
    name: &'static str,
    words: &'static str,
    observer: Observer,
    about: About,
    kind: FactKind,
) -> Template {
    Template { name, words, observer, about, kind }
}

const fn cancel(step: CancelStep) -> FactKind {
    Cancellation { step, cause: CancelCause::Explicit }
}

const EARLY: LookupBasis = LookupBasis::UNSETTLED;
const DEADLINE_CANCELS: FactKind =
    Cancellation { step: CancelStep::Requested, cause: CancelCause::Deadline { call: 1 } };

#[rustfmt::skip]
pub static GROUPS: [(&str, &[Template]); 7] = {
    use About::*;
    [
        ("The call", &[
            fact("wait_ended", "The caller stops waiting", Caller, Call, WaitEnded { call: 1 }),
            fact("presented", "The same identity is presented", Service, Call, Presented { call: 1 }),
            fact("intent_admitted", "The intent is admitted", Service, Operation, IntentAdmitted),
            fact("receipt_unknown", "A 504 or a reset", Gateway, Operation, ReceiptUnknown),
            fact("request_incomplete", "A 408: it arrived incomplete", Service, Operation, RequestIncomplete),
            fact("rejected", "The request is rejected", Service, Operation, Rejected),
            fact("identity_conflict", "The key has another intent", Service, Operation, IdentityConflict),
            fact("no_stable_key", "There is no stable key", Caller, Operation, NoStableKey),
        ]),
        ("An attempt", &[
            fact("attempt_started", "The attempt starts", Service, Attempt, AttemptStarted),
            fact("effect_sent", "The write is sent", Worker, Effect, EffectSent),
            fact("effect_committed", "A success reply arrives", Worker, Effect, EffectCommitted),
            fact("effect_not_applied", "The write is refused, unapplied", Worker, Effect, EffectNotApplied),
            fact("in_progress", "A 202: still working", Worker, Attempt, InProgress),
            fact("attempt_fenced", "The attempt is fenced", Service, Attempt, AttemptFenced),
            fact("worker_stopped", "The worker stops", Worker, Attempt, WorkerStopped),
        ]),
        ("Looking", &[
            fact("reconciliation_started", "Reconciliation begins", Service, Attempt, ReconciliationStarted),
            fact("effect_found", "A lookup finds it", Destination, Effect, EffectFound),
            fact("effect_absent", "A lookup finds nothing", Destination, Effect, EffectAbsent(EARLY)),
            fact("absent_on_replica", "A replica finds nothing", Replica, Effect, EffectAbsent(EARLY)),
            fact("absent_when_quiet", "Nothing, 2s after the attempt ended", Destination, Effect, EffectAbsent(EARLY.quiet_for(SETTLE_TIME))),
            fact("absent_behind_fence", "Nothing, behind the destination's fence", Destination, Effect, EffectAbsent(EARLY.after_fence())),
            fact("absent_after_commit", "Nothing, after a reported commit", Destination, Effect, EffectAbsent(EARLY.after_commit())),
            fact("reconciliation_closed", "The window for looking closes", Service, Attempt, ReconciliationClosed),
        ]),
        ("Webhooks", &[
            fact("answer_awaited", "It is accepted, and its answer awaited", Service, Operation, AnswerAwaited),
            fact("commit_reported", "A webhook says it committed", Destination, WholeEffect, CommitReported),
            fact("rejection_reported", "A webhook says a send was rejected", Destination, WholeEffect, RejectionReported),
        ]),
        ("Cancelling", &[
            fact("deadline_cancels", "The deadline asks to stop", Caller, Call, DEADLINE_CANCELS),
            fact("cancel_requested", "A cancel is requested", Caller, Operation, cancel(CancelStep::Requested)),
            fact("cancel_delivered", "The cancel is delivered", Service, Operation, cancel(CancelStep::Delivered)),
            fact("cancel_deferred", "The cancel is deferred", Worker, Operation, cancel(CancelStep::Deferred)),
            fact("cancel_observed", "The cancel is observed", Worker, Operation, cancel(CancelStep::Observed)),
        ]),
        ("The key", &[
            fact("key_may_be_reused", "A crashed process may have sent it", Caller, Effect, KeyMayBeReused),
            fact("key_checked", "An answer comes from behind its check", Worker, Effect, KeyChecked),
            fact("effect_barred", "A rejection is stored under it", Worker, Effect, EffectBarred),
            fact("repeat_uninformative", "A 5xx is stored under it", Worker, Effect, RepeatUninformative),
            fact("key_expired", "It may be forgotten", Caller, Effect, KeyExpired),
            fact("doubt_resumed", "A token resumes an earlier doubt", Caller, Effect, DoubtResumed),
        ]),
        ("The record", &[
            fact("failed_for_good", "It will not be tried again", Service, Operation, FailedForGood),
            fact("result_retained", "The result is stored", Service, Operation, ResultRetained { version: 1 }),
            fact("compensation_proposed", "A reversal is proposed", Service, Operation, CompensationProposed),
            fact("record_retired", "The record is retired", Service, Operation, RecordRetired),
        ]),
    ]
};
