//! The evidence that would change the advice.
//!
//! Each answer comes from trying the evidence on a copy, so it cannot drift from the rules.

use super::operation::Marks;
use super::{
    EffectView, Evidence, Fact, FactKind, LookupBasis, Observer, Reason, RetryAdvice,
    TRACKED_GENERATIONS,
};
use crate::names::explained_enum;
use crate::{Destination, Span};

explained_enum! {
    /// Something that could be learnt next.
    #[non_exhaustive]
    pub enum Clue {
        CommitConfirmed = "commit_confirmed" => "The destination confirms the effect",
        AbsenceProven = "absence_proven" => "The attempt is over, and the destination proves the effect safely absent",
        AttemptRefused = "attempt_refused" => "The attempt is refused before any effect",
        WaitEnds = "wait_ends" => "The caller stops waiting",
        PresentedAgain = "presented_again" => "The same identity is presented again, and reconciliation begins",
        AttemptStarts = "attempt_starts" => "The next attempt starts",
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
}

impl Evidence {
    /// The evidence that would change the advice, among what these destinations can supply.
    ///
    /// A contradiction lists nothing, because more reports cannot take one back.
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
        let current = self.assess().retry_advice;
        Clue::ALL.iter().filter_map(move |&clue| {
            let after = self.supposing(clue, current)?.assess();
            let change = Change { clue, retry_advice: after.retry_advice, reason: after.reason };
            (after.retry_advice != current).then_some(change)
        })
    }

    fn supposing(&self, clue: Clue, advice: RetryAdvice) -> Option<Self> {
        let mut world = Supposition { real: self, copy: self.clone() };
        let (latest, call) = (self.generation(), self.call());
        let open = self.assess().terminal_class.is_none();
        let in_doubt = self.any(EffectView::is_in_doubt);
        let unresolved = |effect: &EffectView<'_>| !effect.is_resolved();
        match clue {
            Clue::CommitConfirmed if self.any(unresolved) => {
                world.each_effect(unresolved, FactKind::EffectFound);
            }
            Clue::AbsenceProven if in_doubt => {
                world.end_attempts();
                let basis = LookupBasis::UNSETTLED.quiet_for(Span::MAX);
                let fenced = |e: &EffectView<'_>| e.destination() == Destination::Fenced;
                let readable = |e: &EffectView<'_>| unresolved(e) && !e.key_has_expired();
                world.each_effect(readable, FactKind::EffectAbsent(basis));
                let behind_fence = FactKind::EffectAbsent(basis.after_fence());
                world.each_effect(|e| unresolved(e) && fenced(e), behind_fence);
                world.copy.any(EffectView::has_fresh_absence).then_some(())?;
            }
            Clue::AttemptRefused if self.operation.has_authority() && open => {
                world.end_attempts();
                world.each_effect(unresolved, FactKind::EffectNotApplied);
            }
            Clue::WaitEnds if open => world.add(FactKind::WaitEnded { call }, 0),
            Clue::PresentedAgain
                if advice == RetryAdvice::RecoverSameOperation
                    && in_doubt
                    && self.operation.has(Marks::ADMITTED) =>
            {
                world.add(FactKind::Presented { call: call.saturating_add(1) }, 0);
                world.add(FactKind::ReconciliationStarted, latest);
            }
            Clue::AttemptStarts if open && !self.operation.has_authority() => {
                (advice != RetryAdvice::PollAfter).then_some(())?;
                world.add(FactKind::Presented { call: call.saturating_add(1) }, 0);
                world.add(FactKind::AttemptStarted, latest.saturating_add(1));
            }
            Clue::WindowCloses if advice == RetryAdvice::PollAfter => {
                world.add(FactKind::ReconciliationClosed, 0);
            }
            Clue::CommitDenied if !open => {
                let denial = FactKind::EffectAbsent(LookupBasis::UNSETTLED.after_commit());
                world.each_effect(EffectView::is_committed, denial);
            }
            Clue::CommitSurfaces if !open && latest > 0 => {
                world.each_effect(EffectView::never_lands, FactKind::EffectFound);
            }
            _ => return None,
        }
        Some(world.copy)
    }
}

struct Supposition<'a> {
    real: &'a Evidence,
    copy: Evidence,
}

impl<'a> Supposition<'a> {
    fn fact(&self, kind: FactKind, generation: u32) -> Fact {
        Fact::new(Observer::Destination, self.real.operation.observed_at, kind)
            .generation(generation)
    }

    fn add(&mut self, kind: FactKind, generation: u32) {
        self.copy.fold(self.fact(kind, generation));
    }

    fn end_attempts(&mut self) {
        let latest = self.real.generation();
        for generation in (1..=latest.min(TRACKED_GENERATIONS)).chain([latest]) {
            self.add(FactKind::AttemptFenced, generation);
        }
    }

    fn each_effect(&mut self, applies: impl Fn(&EffectView<'a>) -> bool, kind: FactKind) {
        for (index, effect) in self.real.effects().enumerate() {
            if applies(&effect) {
                self.copy.fold(self.fact(kind, self.real.generation()).effect(index));
            }
        }
    }
}
