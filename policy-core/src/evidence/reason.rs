//! The answers that evidence can give: a reason, and the advice and ending that follow from it.

use super::Finding;
use crate::support::names::{explained_enum, named_enum};

explained_enum! {
    /// What is safe to do next. It is a decision under today's evidence, not a state.
    pub enum RetryAdvice {
        Wait = "wait" => "Keep waiting. Send nothing more.",
        PollAfter = "poll_after" => "Ask for the status again later. Do not start the work again.",
        RecoverSameOperation = "recover_same_operation" => "Retry the same request, with the same idempotency key if it has one. Never make a new key.",
        ReplacementPermitted = "replacement_permitted" => "One new attempt may start, with the same idempotency key.",
        ManualReview = "manual_review" => "A person has to check. No automatic step is safe.",
        DoNotRepeat = "do_not_repeat" => "The outcome is final. Do not send the request again.",
    }
}

explained_enum! {
    /// How an operation ended.
    pub enum TerminalClass {
        Succeeded = "succeeded" => "Every effect committed.",
        CanceledNoEffect = "canceled_no_effect" => "It was cancelled, and provably had no effect.",
        CanceledAfterEffect = "canceled_after_effect" => "It was cancelled, but some of its effects had already committed.",
        Failed = "failed" => "It cannot complete, and provably had no effect.",
        Rejected = "rejected" => "It was turned down, and provably had no effect.",
        Conflicted = "conflicted" => "Its idempotency key was already used for a different request.",
        Indeterminate = "indeterminate" => "Neither success nor the absence of every effect can be proven.",
    }
}

named_enum! {
    /// What a caller can be told if it stops now.
    pub enum Verdict {
        /// Every effect committed.
        Succeeded = "succeeded",
        /// No attempt so far had any effect, and none still can.
        Failed = "failed",
        /// Anything else.
        Indeterminate = "indeterminate",
    }
}

explained_enum! {
    /// The rule that decided the advice. Its name is a stable code.
    #[non_exhaustive]
    pub enum Reason {
        EvidenceContradicts = "evidence_contradicts" => "The reports disagree, so none of them can be acted on.",
        Committed = "committed" => "The work is known to have committed. A retry could only repeat it.",
        IdentityConflict = "identity_conflict" => "The key was already used for a different request, which may have taken effect. This request changed nothing.",
        CanceledNoEffect = "canceled_no_effect" => "The cancellation was accepted, and nothing committed or still can.",
        CanceledAfterEffect = "canceled_after_effect" => "The cancellation was accepted, but it does not undo what had already committed.",
        PartlyCommitted = "partly_committed" => "Some effects committed and the rest never will. A retry would duplicate the ones that did.",
        Rejected = "rejected" => "The request was turned down, and no attempt had any effect.",
        FailedForGood = "failed_for_good" => "The operation cannot complete, and no attempt had any effect.",
        RecordRetired = "record_retired" => "The record is gone, and a missing record does not prove that nothing happened.",
        ReconciliationClosed = "reconciliation_closed" => "The time allowed for finding out is over, and the outcome is still unknown.",
        SafeAbsence = "safe_absence" => "The destination does not have the write, the old attempt is over, and a late copy could not make a duplicate.",
        Reconciling = "reconciling" => "A lookup or a late reply may still show what happened. Until then, writing again could make a duplicate.",
        InProgressElsewhere = "in_progress_elsewhere" => "The server is still working on the request.",
        AttemptRunning = "attempt_running" => "An attempt is running and the caller still has time.",
        NotStartedYet = "not_started_yet" => "No attempt has started and the caller still has time.",
        NothingApplied = "nothing_applied" => "Nothing has taken effect, so the same request can safely be sent again.",
        IdentityProtects = "identity_protects" => "Silence proves nothing about the work. A retry with the same key continues that work, and cannot apply it twice.",
        RepeatHarmless = "repeat_harmless" => "The effect may have happened, but a repeat of the same request cannot apply it twice.",
        NoStableKey = "no_stable_key" => "The effect may have happened, and without a stable key a second request would be a new operation.",
        KeyExpired = "key_expired" => "The effect may have happened, and the destination may forget the key before a retry arrives.",
        NoRouteLeft = "no_route_left" => "The effect may have happened. A retry could duplicate it, and nothing can be asked.",
        LookupNeeded = "lookup_needed" => "The effect may have happened, and only a lookup can tell. Resume the call to make one.",
        AwaitingAnswer = "awaiting_answer" => "The destination has accepted the request, and has yet to say how it ended.",
    }
}

impl Reason {
    /// What a service's status document with this reason tells a caller that is looking for its
    /// own operation.
    ///
    /// ```
    /// use policy_core::evidence::{Finding, Reason};
    ///
    /// assert_eq!(Reason::Reconciling.finding(), Finding::InProgress);
    /// assert_eq!(Reason::NoRouteLeft.finding(), Finding::ManualReview);
    /// ```
    pub const fn finding(self) -> Finding {
        use Reason::*;
        match (self, self.advice()) {
            (Committed, _) => Finding::Committed,
            (IdentityConflict, _) => Finding::Conflict,
            (CanceledNoEffect | Rejected | FailedForGood, _) => Finding::EndedWithoutEffect,
            (CanceledAfterEffect | PartlyCommitted, _) => Finding::PartlyCommitted,
            (_, RetryAdvice::ManualReview) => Finding::ManualReview,
            (AttemptRunning, _) | (_, RetryAdvice::PollAfter) => Finding::InProgress,
            _ => Finding::Unknown,
        }
    }

    /// The advice that this rule gives.
    pub const fn advice(self) -> RetryAdvice {
        use Reason::*;
        match self {
            Committed | IdentityConflict | CanceledNoEffect | CanceledAfterEffect
            | PartlyCommitted | Rejected | FailedForGood => RetryAdvice::DoNotRepeat,
            SafeAbsence => RetryAdvice::ReplacementPermitted,
            Reconciling | InProgressElsewhere | LookupNeeded | AwaitingAnswer => {
                RetryAdvice::PollAfter
            }
            AttemptRunning | NotStartedYet => RetryAdvice::Wait,
            NothingApplied | IdentityProtects | RepeatHarmless => RetryAdvice::RecoverSameOperation,
            EvidenceContradicts | RecordRetired | ReconciliationClosed | NoStableKey
            | KeyExpired | NoRouteLeft => RetryAdvice::ManualReview,
        }
    }

    /// How the operation ended, if this rule ends it.
    pub const fn terminal_class(self) -> Option<TerminalClass> {
        Some(match (self, self.advice()) {
            (Self::Committed, _) => TerminalClass::Succeeded,
            (Self::IdentityConflict, _) => TerminalClass::Conflicted,
            (Self::CanceledNoEffect, _) => TerminalClass::CanceledNoEffect,
            (Self::CanceledAfterEffect, _) => TerminalClass::CanceledAfterEffect,
            (Self::Rejected, _) => TerminalClass::Rejected,
            (Self::FailedForGood, _) => TerminalClass::Failed,
            (Self::PartlyCommitted, _) | (_, RetryAdvice::ManualReview) => {
                TerminalClass::Indeterminate
            }
            _ => return None,
        })
    }
}
