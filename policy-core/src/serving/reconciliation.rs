//! Finding out what an attempt did: by lookup, or in the end by a person.

use super::{Operation, Refusal};
use crate::Time;
use crate::evidence::{
    CancelCause, EffectView, Fact, FactKind, Finding, Lookup, LookupBasis, Observer, Reason,
    RetryAdvice,
};
use crate::support::names::named_enum;

named_enum! {
    /// What a person established about an effect.
    #[non_exhaustive]
    pub enum Resolution {
        /// It happened.
        Committed = "committed",
        /// It did not happen and no longer can. The operation will not be tried again.
        Absent = "absent",
        /// It did not happen, or a duplicate is acceptable. It may be sent again.
        Retry = "retry",
    }
}

impl Operation {
    /// The effects that a reconciler should look for now. That goes on while the window is open,
    /// even for an effect that may already be sent again, since its caller may never return.
    pub fn effects_to_look_for(&self) -> impl Iterator<Item = usize> {
        let is_open =
            self.window_closes.is_some() || self.evidence.assess().reason == Reason::Reconciling;
        let effects = self.evidence.effects().enumerate();
        effects.filter(move |(_, it)| is_open && self.is_worth_a_look(it)).map(|(index, _)| index)
    }

    /// An effect that has not been asked about goes before one whose destination could not say.
    pub(super) fn next_to_look_for(&self) -> Option<usize> {
        let was_asked = |index: &usize| {
            self.evidence.effect(*index).is_some_and(|effect| effect.awaits_no_lookup())
        };
        self.effects_to_look_for().min_by_key(was_asked)
    }

    fn is_worth_a_look(&self, effect: &EffectView<'_>) -> bool {
        effect.can_be_looked_for() && self.evidence.needs_an_answer(effect)
    }

    pub(super) fn reconcile_any_doubt(&mut self) {
        if self.evidence.any(|effect| effect.can_be_looked_for()) {
            self.note(FactKind::ReconciliationStarted);
        }
    }

    pub(super) fn is_finding_out(&self) -> bool {
        self.lease_ends.is_none()
            && self.result().is_none()
            && match self.evidence.assess().retry_advice {
                RetryAdvice::PollAfter => true,
                RetryAdvice::DoNotRepeat | RetryAdvice::ManualReview => false,
                _ => self.evidence.any(|effect| self.is_worth_a_look(effect)),
            }
    }

    /// However the service comes to be finding out, that has an end.
    pub(super) fn keep_window(&mut self) {
        let closes = self.window_closes.unwrap_or(self.now + self.rules.reconcile_window);
        self.window_closes = self.is_finding_out().then_some(closes);
    }

    /// Gives an operation whose window closed a new one, as after its destination has recovered.
    ///
    /// # Errors
    /// [`Refusal::Finished`] if it has ended, or [`Refusal::NeedsReview`] if it is in review for a
    /// reason that no lookup can remove.
    pub fn reopen(&mut self, now: Time) -> Result<(), Refusal> {
        self.advance(now);
        let mut reopened = self.evidence.clone();
        reopened.reopen();
        match reopened.assess().retry_advice {
            RetryAdvice::DoNotRepeat => return Err(Refusal::Finished),
            RetryAdvice::ManualReview => return Err(Refusal::NeedsReview),
            _ => self.evidence = reopened,
        }
        self.keep_window();
        Ok(())
    }

    pub(super) fn reopen_for_a_resend(&mut self) {
        if self.evidence.may_be_replaced() {
            self.evidence.reopen();
        }
    }

    /// Records that a person knows of an ending that left only some effects standing. Until then
    /// it stays in review, and is not swept.
    ///
    /// # Errors
    /// [`Refusal::NothingToAcknowledge`] for any other operation.
    pub fn acknowledge(&mut self, now: Time) -> Result<(), Refusal> {
        self.advance(now);
        self.stands_in_part().then_some(()).ok_or(Refusal::NothingToAcknowledge)?;
        self.is_acknowledged = true;
        Ok(())
    }

    /// Starts a lookup. Call this first and ask the destination afterwards, because an absence is
    /// dated from here.
    ///
    /// # Errors
    /// [`Refusal::UnknownEffect`].
    pub fn begin_lookup(&mut self, effect: usize, now: Time) -> Result<Lookup, Refusal> {
        self.advance(now);
        let quiet_for = self.lease_ends.is_none().then(|| self.now.since(self.quiet_since));
        self.evidence.begin_lookup(effect, quiet_for).ok_or(Refusal::UnknownEffect)
    }

    /// Records the destination's answer, however late it is.
    pub fn finish_lookup(&mut self, lookup: Lookup, finding: Finding, now: Time) {
        self.advance(now);
        self.evidence.fold_finding(lookup, finding, self.now);
        self.conclude();
    }

    /// Records what a person established about an effect that the evidence left open, or about
    /// which it contradicts itself. A later report of a commit still contradicts their "absent".
    ///
    /// # Errors
    /// A running attempt, or an effect whose outcome is already proven, cannot be overruled. Nor
    /// can an operation be retried once it has been cancelled, or its callers were told an ending.
    pub fn resolve(
        &mut self,
        effect: usize,
        resolution: Resolution,
        now: Time,
    ) -> Result<(), Refusal> {
        self.advance(now);
        let view = self.evidence.effect(effect).ok_or(Refusal::UnknownEffect)?;
        let is_contradicted = view.is_contradicted();
        if view.is_resolved() && !is_contradicted {
            return Err(Refusal::Finished);
        }
        if self.lease_ends.is_some() {
            return Err(Refusal::Leased);
        }
        let absent = FactKind::EffectAbsent(LookupBasis::UNSETTLED.after_fence());
        let kind = if resolution == Resolution::Committed { FactKind::EffectFound } else { absent };
        match resolution {
            Resolution::Retry if self.result().is_some() => return Err(Refusal::Finished),
            Resolution::Retry if self.evidence.cancellation() == Some(CancelCause::Explicit) => {
                return Err(Refusal::Canceled);
            }
            Resolution::Retry => self.evidence.start_over(effect),
            _ if is_contradicted => self.evidence.overrule(effect, kind != absent),
            _ => {}
        }
        if resolution == Resolution::Absent {
            self.note(FactKind::FailedForGood);
        }
        self.evidence.fold(Fact { observer: Observer::Operator, ..self.fact(kind).effect(effect) });
        self.conclude();
        Ok(())
    }
}
