//! The answers that evidence can give: a reason, and the advice and ending that follow from it.

use super::Finding;
use crate::names::{explained_enum, named_enum};

explained_enum! {
    /// What is safe to do next. It is a decision under today's evidence, not a state.
    pub enum RetryAdvice {
        Wait = "wait" => "Keep waiting. Send nothing more.",
        PollAfter = "poll_after" => "Ask for the status again later. Do not start the work again.",
        RecoverSameOperation = "recover_same_operation" => "Present the same identity and intent again. Never mint a new key.",
        ReplacementPermitted = "replacement_permitted" => "One replacement attempt may start, under the same identity.",
        ManualReview = "manual_review" => "A person has to look. Nothing automatic is safe.",
        DoNotRepeat = "do_not_repeat" => "The matter is settled. Do not send it again.",
    }
}

explained_enum! {
    /// How an operation ended.
    pub enum TerminalClass {
        Succeeded = "succeeded" => "Every effect committed.",
        CanceledNoEffect = "canceled_no_effect" => "It was cancelled, and provably had no effect.",
        CanceledAfterEffect = "canceled_after_effect" => "It was cancelled, and some of its effects stand.",
        Failed = "failed" => "It cannot complete, and provably had no effect.",
        Rejected = "rejected" => "It was turned down, and provably had no effect.",
        Conflicted = "conflicted" => "Its identity belongs to a different intent.",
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
        EvidenceContradicts = "evidence_contradicts" => "The reports cannot all be true, so none of them can be acted on.",
        Committed = "committed" => "The destination confirmed every effect. A repeat could only duplicate it.",
        IdentityConflict = "identity_conflict" => "The key is on record for a different request, whose effect may stand under it. This request did not change that.",
        CanceledNoEffect = "canceled_no_effect" => "The cancellation was accepted, and nothing committed or still can.",
        CanceledAfterEffect = "canceled_after_effect" => "The cancellation was accepted, but it does not undo what had already committed.",
        PartlyCommitted = "partly_committed" => "Some effects committed and the rest never will. A repeat would duplicate those that stand.",
        Rejected = "rejected" => "The request was turned down, and no attempt had any effect.",
        FailedForGood = "failed_for_good" => "The operation cannot complete, and no attempt had any effect.",
        RecordRetired = "record_retired" => "The record is gone, and a missing record does not prove that nothing happened.",
        ReconciliationClosed = "reconciliation_closed" => "The time allowed for finding out is over, and the outcome is still unknown.",
        SafeAbsence = "safe_absence" => "The destination proved the effect absent, the old attempt is over, and a late arrival can do no harm.",
        Reconciling = "reconciling" => "The outcome awaits a lookup or a late report. Until then, a new attempt could duplicate it.",
        InProgressElsewhere = "in_progress_elsewhere" => "The far side has the work and has not finished it.",
        AttemptRunning = "attempt_running" => "An attempt is running and the caller still has time.",
        NotStartedYet = "not_started_yet" => "No attempt has started and the caller still has time.",
        NothingApplied = "nothing_applied" => "Nothing has been applied, so presenting the operation again is safe.",
        IdentityProtects = "identity_protects" => "The wait ended, which proves nothing about the work. The same identity finds that work instead of repeating it.",
        RepeatHarmless = "repeat_harmless" => "The effect may have happened, but a repeat of the same request cannot apply it twice.",
        NoStableKey = "no_stable_key" => "The effect may have happened, and without a stable key a second request would be a new operation.",
        KeyExpired = "key_expired" => "The effect may have happened, and the destination may have forgotten the key.",
        NoRouteLeft = "no_route_left" => "The effect may have happened, and no repeat can safely find out.",
        LookupNeeded = "lookup_needed" => "The effect may have happened, and only a lookup can tell. Resume the call to make one.",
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
            Reconciling | InProgressElsewhere | LookupNeeded => RetryAdvice::PollAfter,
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
