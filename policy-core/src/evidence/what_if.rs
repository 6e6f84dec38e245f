//! The evidence that would change the advice.
//!
//! Each answer comes from trying the evidence on a copy, so it cannot drift from the rules.

use super::operation::Marks;
use super::{
    Assessment, EffectView, Evidence, Fact, FactKind, LookupBasis, Observer, Reason, RetryAdvice,
    TRACKED_GENERATIONS,
};
use crate::Destination;
use crate::support::names::explained_enum;

explained_enum! {
    /// Something that could be learnt next.
    #[non_exhaustive]
    pub enum Clue {
        CommitConfirmed = "commit_confirmed" => "The destination confirms the effect",
        AbsenceProven = "absence_proven" => "The attempt is over, and the destination proves the effect safely absent",
        AttemptRefused = "attempt_refused" => "The attempt ends, refused before any effect",
        WaitEnds = "wait_ends" => "The caller stops waiting",
        PresentedAgain = "presented_again" => "The caller retries with the same key, and the service asks any destination that can answer",
        AttemptStarts = "attempt_starts" => "The caller is waiting, and the next attempt starts",
        WindowCloses = "window_closes" => "The reconciliation window closes with no answer",
        CommitDenied = "commit_denied" => "An authoritative read denies the commit",
        CommitSurfaces = "commit_surfaces" => "The destination turns out to hold the effect after all",
    }
}

/// A clue, and the advice that it would lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Change {
    /// What would have to be learnt.
    pub clue: Clue,
    /// The advice after that.
    pub retry_advice: RetryAdvice,
    /// The rule that would give it.
    pub reason: Reason,
    /// The position of the effect that the clue is about, where there are several and one is
    /// enough. Without this, the clue is about every effect that it can apply to.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub effect: Option<usize>,
}

impl Clue {
    /// Whether it is news of an effect, rather than of the operation as a whole.
    pub const fn is_about_an_effect(self) -> bool {
        use Clue::*;
        matches!(
            self,
            CommitConfirmed | AbsenceProven | AttemptRefused | CommitDenied | CommitSurfaces
        )
    }
}

impl Evidence {
    /// The evidence that would change the advice, among what these destinations can supply.
    ///
    /// It tries each [`Clue`], and not every possible fact. So even if it lists nothing, an unusual
    /// report can change the advice, such as one of an attempt that nobody knew of.
    ///
    /// ```
    /// use policy_core::evidence::{Clue, Evidence, Fact, FactKind, Observer};
    /// use policy_core::{Destination, Time};
    ///
    /// let mut email = Evidence::new(Destination::Opaque);
    /// for kind in [FactKind::EffectSent, FactKind::WorkerStopped] {
    ///     email.record(Fact::new(Observer::Worker, Time::ZERO, kind).generation(1))?;
    /// }
    /// assert!(email.what_would_change().any(|change| change.clue == Clue::CommitConfirmed));
    /// assert!(email.what_would_change().all(|change| change.clue != Clue::AbsenceProven));
    /// # Ok::<(), policy_core::evidence::FactError>(())
    /// ```
    pub fn what_would_change(&self) -> impl Iterator<Item = Change> {
        let count = self.effect_count();
        Clue::ALL.iter().flat_map(move |&clue| {
            let singly = if count > 1 && clue.is_about_an_effect() { count } else { 0 };
            let each = (0..singly).filter_map(move |effect| self.change_by(clue, Some(effect)));
            let together = each.clone().next().is_none().then(|| self.change_by(clue, None));
            each.chain(together.flatten())
        })
    }

    /// Shows `visit` the facts that would bring `change` about, if they were all recorded.
    pub fn facts_behind(&self, change: Change, mut visit: impl FnMut(Fact)) {
        Supposition { real: self, only: change.effect, visit: &mut visit }.of(change.clue);
    }

    fn change_by(&self, clue: Clue, effect: Option<usize>) -> Option<Change> {
        let mut copy = self.clone();
        Supposition { real: self, only: effect, visit: &mut |fact| copy.fold(fact) }.of(clue);
        let Assessment { retry_advice, reason, .. } = copy.assess();
        let is_possible = clue != Clue::AbsenceProven
            || (copy.effects().zip(self.effects()).enumerate()).all(|(index, (after, before))| {
                effect.is_some_and(|only| only != index)
                    || before.is_resolved()
                    || after.has_fresh_absence()
            });
        (is_possible && retry_advice != self.assess().retry_advice).then_some(Change {
            clue,
            retry_advice,
            reason,
            effect,
        })
    }
}

/// Makes the facts that a clue stands for. It makes none for a clue that does not apply.
struct Supposition<'a> {
    real: &'a Evidence,
    only: Option<usize>,
    visit: &'a mut dyn FnMut(Fact),
}

impl<'a> Supposition<'a> {
    fn of(&mut self, clue: Clue) {
        let real = self.real;
        let (latest, call) = (real.generation(), real.call());
        let Assessment { retry_advice: advice, terminal_class, .. } = real.assess();
        let open = terminal_class.is_none();
        let presented = FactKind::Presented { call: call.saturating_add(1) };
        let unresolved = |effect: &EffectView<'_>| !effect.is_resolved();
        match clue {
            Clue::CommitConfirmed => {
                // A read leaves nothing in doubt, and its answer is awaited even so.
                let is_read = |it: &EffectView<'_>| it.destination() == Destination::ReadOnly;
                let is_awaited = |it: &EffectView<'_>| {
                    unresolved(it) || (open && latest > 0 && is_read(it) && !it.is_committed())
                };
                self.each_effect(&is_awaited, FactKind::EffectFound);
            }
            Clue::AbsenceProven if self.concerns(&EffectView::is_in_doubt) => {
                self.end_attempts();
                self.prove_absence();
            }
            Clue::AttemptRefused
                if real.operation.has_authority() && open && self.concerns(&unresolved) =>
            {
                self.end_attempts();
                self.each_effect(&unresolved, FactKind::EffectNotApplied);
            }
            Clue::WaitEnds if open => self.add(FactKind::WaitEnded { call }, 0, 0),
            Clue::PresentedAgain
                if advice == RetryAdvice::RecoverSameOperation
                    && real.any(EffectView::is_in_doubt)
                    && real.operation.has(Marks::ADMITTED) =>
            {
                self.add(presented, 0, 0);
                if real.any(|it| it.can_be_looked_for()) {
                    self.add(FactKind::ReconciliationStarted, latest, 0);
                }
            }
            Clue::AttemptStarts
                if open && !real.operation.has_authority() && advice != RetryAdvice::PollAfter =>
            {
                if !real.has_budget() {
                    self.add(presented, 0, 0);
                }
                self.add(FactKind::AttemptStarted, latest.saturating_add(1), 0);
            }
            Clue::WindowCloses if advice == RetryAdvice::PollAfter => {
                self.add(FactKind::ReconciliationClosed, latest, 0);
            }
            Clue::CommitDenied if !open => {
                let denial = FactKind::EffectAbsent(LookupBasis::UNSETTLED.after_commit());
                self.each_effect(&EffectView::is_committed, denial);
            }
            Clue::CommitSurfaces if !open && latest > 0 => {
                self.each_effect(&EffectView::never_lands, FactKind::EffectFound);
            }
            _ => {}
        }
    }

    fn add(&mut self, kind: FactKind, generation: u32, effect: usize) {
        let fact = Fact::new(Observer::Destination, self.real.operation.observed_at, kind);
        (self.visit)(fact.generation(generation).effect(effect));
    }

    fn effects(&self) -> impl Iterator<Item = (usize, EffectView<'a>)> + use<'a> {
        let only = self.only;
        self.real.effects().enumerate().filter(move |(at, _)| only.is_none_or(|only| only == *at))
    }

    fn concerns(&self, test: &dyn Fn(&EffectView<'a>) -> bool) -> bool {
        self.effects().any(|(_, effect)| test(&effect))
    }

    fn each_effect(&mut self, applies: &dyn Fn(&EffectView<'a>) -> bool, kind: FactKind) {
        for (index, _) in self.effects().filter(|(_, effect)| applies(effect)) {
            self.add(kind, self.real.generation(), index);
        }
    }

    fn end_attempts(&mut self) {
        let (latest, ended) = (self.real.generation(), self.real.operation.ended());
        let untracked = Some(latest).filter(|latest| *latest > TRACKED_GENERATIONS);
        for generation in (1..=latest.min(TRACKED_GENERATIONS)).chain(untracked) {
            if !ended.contains(generation) {
                self.add(FactKind::AttemptFenced, generation, 0);
            }
        }
    }

    /// Each destination gives the strongest answer that it can.
    fn prove_absence(&mut self) {
        let early = LookupBasis::UNSETTLED;
        for (index, effect) in self.effects() {
            let basis = match effect.contract.settle_time() {
                _ if effect.is_resolved() || effect.key_has_expired() => continue,
                _ if effect.destination() == Destination::Fenced => early.after_fence(),
                Some(settle_time) => early.quiet_for(settle_time),
                None => early,
            };
            self.add(FactKind::EffectAbsent(basis), self.real.generation(), index);
        }
    }
}
