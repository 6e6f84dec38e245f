//! From evidence to a verdict and advice. The first rule that matches decides.

use super::operation::Marks;
use super::{CancelCause, CancelStep, EffectView, Evidence};
use crate::Destination;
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
        Reconciling = "reconciling" => "Someone is finding out what happened. Until they know, a new attempt could duplicate it.",
        InProgressElsewhere = "in_progress_elsewhere" => "The far side has the work and has not finished it.",
        AttemptRunning = "attempt_running" => "An attempt is running and the caller still has time.",
        NotStartedYet = "not_started_yet" => "No attempt has started and the caller still has time.",
        NothingApplied = "nothing_applied" => "Nothing has been applied, so presenting the operation again is safe.",
        IdentityProtects = "identity_protects" => "The wait ended, which proves nothing about the work. The same identity finds that work instead of repeating it.",
        RepeatHarmless = "repeat_harmless" => "The effect may have happened, but the destination absorbs a repeat of the same request.",
        NoStableKey = "no_stable_key" => "The effect may have happened, and without a stable key a second request would be a new operation.",
        KeyExpired = "key_expired" => "The effect may have happened, and the destination may have forgotten the key.",
        NoRouteLeft = "no_route_left" => "The effect may have happened, and no repeat can safely find out.",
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
    /// assert_eq!(Reason::PartlyCommitted.finding(), Finding::Unknown);
    /// ```
    pub const fn finding(self) -> super::Finding {
        use super::Finding;
        match (self, self.advice()) {
            (Self::Committed, _) => Finding::Committed,
            (Self::IdentityConflict, _) => Finding::Conflict,
            // A repeat then gets the stored rejection, which settles every attempt.
            (Self::CanceledNoEffect | Self::Rejected | Self::FailedForGood, _) => Finding::Absent,
            (Self::AttemptRunning, _) | (_, RetryAdvice::PollAfter) => Finding::InProgress,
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
            Reconciling | InProgressElsewhere => RetryAdvice::PollAfter,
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

/// What the evidence proves, and what is safe next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Assessment {
    /// What is safe to do next.
    pub retry_advice: RetryAdvice,
    /// The rule that decided. [`Evidence::what_would_change`] lists what would overturn it.
    pub reason: Reason,
    /// How the operation ended, if it has.
    pub terminal_class: Option<TerminalClass>,
    /// What a caller can be told if it stops now.
    pub verdict: Verdict,
}

impl Evidence {
    /// Decides what the evidence proves and what is safe next.
    pub fn assess(&self) -> Assessment {
        let reason = self.reason();
        let terminal_class = reason.terminal_class();
        let verdict = match reason {
            Reason::Committed => Verdict::Succeeded,
            Reason::EvidenceContradicts => Verdict::Indeterminate,
            // A service may yet run what it has admitted.
            _ if terminal_class.is_none() && self.operation.has(Marks::ADMITTED) => {
                Verdict::Indeterminate
            }
            _ if self.all(EffectView::never_lands) => Verdict::Failed,
            _ => Verdict::Indeterminate,
        };
        Assessment { retry_advice: reason.advice(), reason, terminal_class, verdict }
    }

    fn reason(&self) -> Reason {
        if self.any(EffectView::is_contradicted) {
            return Reason::EvidenceContradicts;
        }
        self.known_ending()
            .or_else(|| self.lost_trail())
            .or_else(|| self.permits_replacement().then_some(Reason::SafeAbsence))
            .or_else(|| self.work_under_way())
            .unwrap_or_else(|| self.recovery())
    }

    fn known_ending(&self) -> Option<Reason> {
        let operation = &self.operation;
        if self.all(EffectView::is_committed) {
            return Some(Reason::Committed);
        }
        let some_stand = self.any(Self::leaves_a_mark);
        if operation.has(Marks::CONFLICT) && !operation.has(Marks::ADMITTED) && !some_stand {
            return Some(Reason::IdentityConflict);
        }
        if !self.all(EffectView::is_resolved) {
            return None;
        }
        // A cancellation by deadline can be superseded, so only an explicit one is an ending.
        if self.is_explicitly_canceled() && operation.cancel_reached(CancelStep::Observed) {
            Some(if some_stand { Reason::CanceledAfterEffect } else { Reason::CanceledNoEffect })
        } else if !operation.has(Marks::REJECTED | Marks::FAILED_FOR_GOOD) {
            None
        } else if some_stand {
            Some(Reason::PartlyCommitted)
        } else if operation.has(Marks::REJECTED) {
            Some(Reason::Rejected)
        } else {
            Some(Reason::FailedForGood)
        }
    }

    fn lost_trail(&self) -> Option<Reason> {
        if self.all(EffectView::is_resolved) {
            None
        } else if self.operation.has(Marks::RETIRED) {
            Some(Reason::RecordRetired)
        } else {
            self.operation.is_closed_to_reconciliation().then_some(Reason::ReconciliationClosed)
        }
    }

    fn permits_replacement(&self) -> bool {
        let operation = &self.operation;
        let has_current_authority = operation.has_budget()
            && !operation.has_authority()
            && self.cancellation().is_none()
            && self.is_wanted();
        has_current_authority
            && self.any(EffectView::has_fresh_absence)
            && self.all(|e| e.is_resolved() || e.is_safely_absent() || e.repeat_is_harmless())
    }

    fn work_under_way(&self) -> Option<Reason> {
        let operation = &self.operation;
        let unresolved = !self.all(EffectView::is_resolved);
        // Absence is all that a replacement needs. An ending needs nothing to be in flight too.
        let answered = |e: &EffectView<'_>| {
            e.is_resolved()
                || (e.has_fresh_absence() && !operation.has_authority() && self.is_wanted())
        };
        if operation.is_reconciling() && !self.all(answered) {
            Some(Reason::Reconciling)
        } else if unresolved && operation.is_in_progress_elsewhere() {
            Some(Reason::InProgressElsewhere)
        } else if !operation.has_budget() {
            None
        } else if operation.has_authority() {
            Some(Reason::AttemptRunning)
        } else {
            (self.generation() == 0 && !unresolved).then_some(Reason::NotStartedYet)
        }
    }

    /// Whether presenting the operation again is both safe and a route to an answer.
    fn recovery(&self) -> Reason {
        let operation = &self.operation;
        if self.all(|e| e.never_lands() || e.destination() == Destination::ReadOnly) {
            return Reason::NothingApplied;
        }
        if operation.has(Marks::NO_STABLE_KEY) {
            let safe = self.all(|e| e.never_lands() || e.destination().is_safe_without_identity());
            return if safe { Reason::RepeatHarmless } else { Reason::NoStableKey };
        }
        let repeat_answers =
            |e: &EffectView<'_>| e.repeat_is_harmless() && !e.repeat_is_uninformative();
        if operation.has(Marks::ADMITTED) {
            let can_look = |e: &EffectView<'_>| e.destination().can_prove_absence();
            let has_route = |e: &EffectView<'_>| {
                e.is_resolved() || repeat_answers(e) || (can_look(e) && !e.key_has_expired())
            };
            let can_go_on = self.is_wanted() && self.all(has_route);
            if operation.has_authority() || can_go_on {
                return Reason::IdentityProtects;
            }
        } else if self.all(|e| e.never_lands() || repeat_answers(e)) {
            return Reason::RepeatHarmless;
        }
        if self.any(|e| e.key_has_expired() && !e.never_lands()) {
            Reason::KeyExpired
        } else {
            Reason::NoRouteLeft
        }
    }

    fn leaves_a_mark(effect: &EffectView<'_>) -> bool {
        effect.is_committed() && effect.destination() != Destination::ReadOnly
    }

    /// Whether nothing has called the operation off.
    pub(crate) fn is_wanted(&self) -> bool {
        !self.is_explicitly_canceled()
            && !self.operation.has(Marks::REJECTED | Marks::FAILED_FOR_GOOD)
    }

    fn is_explicitly_canceled(&self) -> bool {
        self.cancellation() == Some(CancelCause::Explicit)
    }

    pub(crate) fn all<'a>(&'a self, test: impl Fn(&EffectView<'a>) -> bool) -> bool {
        !self.any(|effect| !test(effect))
    }

    pub(crate) fn any<'a>(&'a self, test: impl Fn(&EffectView<'a>) -> bool) -> bool {
        self.position(&test).is_some()
    }
}
