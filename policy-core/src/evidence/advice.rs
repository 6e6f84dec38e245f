//! From evidence to a verdict and advice. The first rule that matches decides.

use super::operation::Marks;
use super::{
    CancelCause, CancelStep, EffectView, Evidence, Reason, Repeat, Resend, RetryAdvice, Sender,
    TerminalClass, Verdict,
};
use crate::Destination;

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
            Reason::EvidenceContradicts | Reason::PartlyCommitted => Verdict::Indeterminate,
            // These hold even if a read was answered, since that changed nothing.
            Reason::Rejected | Reason::FailedForGood | Reason::CanceledNoEffect => Verdict::Failed,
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
        if operation.has(Marks::PARTLY_COMMITTED) {
            return Some(Reason::PartlyCommitted);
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
        let unresolved = !self.all(EffectView::is_resolved);
        if self.operation.has(Marks::RETIRED) && (unresolved || self.generation() == 0) {
            return Some(Reason::RecordRetired);
        }
        (unresolved && self.operation.is_closed_to_reconciliation())
            .then_some(Reason::ReconciliationClosed)
    }

    fn permits_replacement(&self) -> bool {
        self.operation.has_budget()
            && self.cancellation().is_none()
            && self.any(EffectView::has_fresh_absence)
            && self.may_be_replaced()
    }

    /// Whether another attempt could start, and send every effect that is not accounted for.
    pub(crate) fn may_be_replaced(&self) -> bool {
        !self.operation.has_authority()
            && self.is_wanted()
            && self.all(|e| e.is_resolved() || self.repeat_of(e, false).ruling().permits())
    }

    fn work_under_way(&self) -> Option<Reason> {
        let operation = &self.operation;
        let unresolved = !self.all(EffectView::is_resolved);
        let is_stalled = unresolved && !(operation.has(Marks::ADMITTED) && self.may_be_replaced());
        // A call's lookups end with it.
        let is_looking =
            operation.is_reconciling() && (self.means.is_none() || operation.has_budget());
        if self.awaits_answer() {
            Some(Reason::AwaitingAnswer)
        } else if is_stalled && is_looking && self.any(|effect| self.needs_an_answer(effect)) {
            Some(Reason::Reconciling)
        } else if is_stalled && operation.is_in_progress_elsewhere() {
            Some(Reason::InProgressElsewhere)
        } else if !operation.has_budget() {
            None
        } else if operation.has_authority() {
            Some(Reason::AttemptRunning)
        } else {
            (self.generation() == 0 && !unresolved).then_some(Reason::NotStartedYet)
        }
    }

    /// Absence is all that a replacement needs. An ending needs nothing to be in flight too.
    pub(crate) fn needs_an_answer(&self, effect: &EffectView<'_>) -> bool {
        let is_replaceable =
            effect.has_fresh_absence() && !self.operation.has_authority() && self.is_wanted();
        !effect.is_resolved() && !is_replaceable
    }

    /// Whether presenting the operation again is both safe and a route to an answer.
    fn recovery(&self) -> Reason {
        let operation = &self.operation;
        if self.all(|e| e.never_lands() || e.destination() == Destination::ReadOnly) {
            return Reason::NothingApplied;
        }
        if operation.has(Marks::NO_STABLE_KEY) {
            let safe = self.all(|e| e.never_lands() || e.destination().is_safe_without_identity());
            // A repeat would be a new operation, which cannot end one that was called off.
            let is_stranded = operation.has(Marks::ADMITTED) && !self.is_wanted();
            return if safe && !is_stranded { Reason::RepeatHarmless } else { Reason::NoStableKey };
        }
        let has_route = self.all(|e| !matches!(self.repeat_of(e, true).ruling(), Resend::Never(_)));
        if operation.has(Marks::ADMITTED) {
            if operation.has_authority() || (self.is_wanted() && has_route) {
                return Reason::IdentityProtects;
            }
        } else if self.all(|effect| self.repeat_of(effect, true).ruling().permits()) {
            return Reason::RepeatHarmless;
        } else if has_route && self.means.is_some_and(|means| means.can_look) {
            return Reason::LookupNeeded;
        }
        if self.any(|e| e.key_has_expired() && !e.never_lands()) {
            Reason::KeyExpired
        } else {
            Reason::NoRouteLeft
        }
    }

    /// The proposal to send `effect` again: by a worker if a service has the operation, and
    /// otherwise by this call or by one that `resumes` it.
    pub(crate) fn repeat_of(&self, effect: &EffectView<'_>, resumes: bool) -> Repeat {
        let is_served = self.operation.has(Marks::ADMITTED);
        let delivery = self.delivery();
        let (is_committed, is_safely_absent) = (effect.is_committed(), effect.is_safely_absent());
        Repeat {
            sender: match (is_served, resumes) {
                (true, _) => Sender::Worker { delivery, awaits_lookup: !effect.awaits_no_lookup() },
                (_, true) => Sender::Token { delivery, knows_key_age: true },
                _ => Sender::Call(delivery),
            },
            destination: effect.destination(),
            // A service's record lets the next attempt skip what has committed.
            could_duplicate: !(effect.never_lands() || (is_served && is_committed)),
            is_committed,
            is_safely_absent,
            is_in_progress: self.operation.is_in_progress_elsewhere() && !is_safely_absent,
            key_may_lapse: effect.key_has_expired(),
            is_uninformative: effect.repeat_is_uninformative(),
            was_sent_elsewhere: effect.was_sent_elsewhere(),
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
}
