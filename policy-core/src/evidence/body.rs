//! The body of evidence about one operation: adding to it, and reading one effect from it.

use super::effect::{EffectFacet, EffectView};
use super::operation::{Marks, OperationFacet};
use super::{CancelCause, EffectState, Fact, FactError, TRACKED_GENERATIONS};
use crate::policy::Delivery;
use crate::{Contract, List};

/// The most effects that one operation can have.
pub const MAX_EFFECTS: usize = 4;

/// Everything known about one operation: one identity, bound to one intent.
///
/// ```
/// use policy_core::evidence::{Evidence, Fact, FactKind, Observer, RetryAdvice};
/// use policy_core::{Destination, Time};
///
/// let ms = Time::from_millis;
/// let mut evidence = Evidence::new(Destination::ConditionalWrite);
///
/// evidence.record(Fact::new(Observer::Worker, ms(4_800), FactKind::EffectSent).generation(1))?;
/// assert_eq!(evidence.assess().retry_advice, RetryAdvice::Wait);
///
/// evidence.record(Fact::new(Observer::Caller, ms(5_000), FactKind::WaitEnded { call: 1 }))?;
/// assert_eq!(evidence.assess().retry_advice, RetryAdvice::RecoverSameOperation);
///
/// evidence.record(Fact::new(Observer::Destination, ms(6_200), FactKind::EffectFound))?;
/// assert_eq!(evidence.assess().retry_advice, RetryAdvice::DoNotRepeat);
/// # Ok::<(), policy_core::evidence::FactError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Evidence {
    pub(super) operation: OperationFacet,
    /// Set if this is a call's own evidence, which is never stored.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) means: Option<Means>,
    /// How a call or a durable call treats an unknown outcome. `None` is [`Delivery::Safe`].
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub(crate) delivery: Option<Delivery>,
    /// The wait ended before its time ran out. Only a call's or a refusal's evidence has this.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) ended_early: bool,
    first: (Contract, EffectFacet),
    others: List<(Contract, EffectFacet), { MAX_EFFECTS - 1 }>,
}

/// What a call, and one that resumes it, can do about an unknown outcome. This is not evidence, but
/// advice that ignored it could send the caller round a loop that never reaches an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Means {
    pub(crate) can_look: bool,
}

impl Evidence {
    /// No evidence yet, about an operation with one effect.
    pub fn new(contract: impl Into<Contract>) -> Self {
        let first = (contract.into(), EffectFacet::default());
        let operation = OperationFacet::default();
        let (means, delivery) = (None, None);
        Self { operation, means, delivery, ended_early: false, first, others: List::new() }
    }

    /// No evidence yet, about an operation with an effect at each of these destinations.
    ///
    /// # Errors
    /// [`FactError::EffectCount`] unless there are from 1 to [`MAX_EFFECTS`].
    pub fn with_effects(contracts: &[Contract]) -> Result<Self, FactError> {
        let (first, others) = contracts.split_first().ok_or(FactError::EffectCount)?;
        let mut evidence = Self::new(*first);
        for contract in others {
            let effect = (*contract, EffectFacet::default());
            evidence.others.try_push(effect).map_err(|_| FactError::EffectCount)?;
        }
        Ok(evidence)
    }

    /// Adds a fact. One that contradicts the others is kept, and leads to manual review.
    ///
    /// # Errors
    /// A malformed fact is refused and changes nothing.
    pub fn record(&mut self, fact: Fact) -> Result<(), FactError> {
        fact.validate(self.effect_count())?;
        self.fold(fact);
        Ok(())
    }

    /// Adds everything that another observer of the same operation knows.
    ///
    /// # Errors
    /// [`FactError::DifferentOperation`] if the effects' contracts differ. Nothing changes.
    pub fn merge(&mut self, other: &Self) -> Result<(), FactError> {
        if !self.contracts().eq(other.contracts()) {
            return Err(FactError::DifferentOperation);
        }
        self.operation.merge(&other.operation);
        for ((_, ours), (_, theirs)) in self.facets_mut().zip(other.facets()) {
            ours.merge(theirs);
        }
        Ok(())
    }

    /// How many effects the operation has.
    pub fn effect_count(&self) -> usize {
        self.others.len().saturating_add(1)
    }

    /// Each effect's contract, in order.
    pub fn contracts(&self) -> impl Iterator<Item = Contract> {
        self.facets().map(|(contract, _)| *contract)
    }

    /// What is known about each effect, in order.
    pub fn effect_states(&self) -> impl Iterator<Item = EffectState> {
        self.effects().map(|effect| effect.state())
    }

    /// The latest attempt that any fact mentions, or 0.
    pub const fn generation(&self) -> u32 {
        self.operation.latest_generation
    }

    /// The latest call to have requested the operation, counted from 1.
    pub fn call(&self) -> u32 {
        self.operation.current_call()
    }

    /// The cancellation in force, if there is one that has not been superseded.
    pub fn cancellation(&self) -> Option<CancelCause> {
        self.operation.cancel_cause()
    }

    /// For facts that the engine builds itself.
    #[inline]
    pub(crate) fn fold(&mut self, fact: Fact) {
        self.operation.record(&fact);
        if let Some((contract, facet)) = self.facet_mut(fact.effect) {
            facet.record(&fact, contract);
        }
    }

    /// Sums up attempts that were all proven unapplied, so that any number of them can be tracked.
    pub(crate) fn compact(&mut self) {
        let latest = self.generation();
        for index in 0..self.effect_count() {
            let is_clean = self.effect(index).is_some_and(|effect| effect.open_attempts() == 0);
            if latest >= TRACKED_GENERATIONS
                && is_clean
                && let Some((_, facet)) = self.facet_mut(index)
            {
                facet.settle_through(latest);
            }
        }
    }

    /// Lets a service go on finding out after its window has closed.
    pub(crate) fn reopen(&mut self) {
        self.operation.reopen();
    }

    pub(crate) fn overrule(&mut self, effect: usize, is_committed: bool) {
        if let Some((_, facet)) = self.facet_mut(effect) {
            facet.overrule(is_committed);
        }
    }

    /// Sets aside all that forbids another send of an effect, because a person has asked for one.
    pub(crate) fn start_over(&mut self, effect: usize) {
        self.overrule(effect, false);
        self.operation.start_over();
    }

    /// Judges the first effect by another contract from here on.
    #[cfg(feature = "alloc")]
    pub(crate) fn amend(&mut self, contract: Contract, delivery: Delivery) {
        (self.first.0, self.delivery) = (contract, Some(delivery));
    }

    /// Accepting duplicates covers doubt, and not work that the destination is known to have.
    pub(crate) fn delivery(&self) -> Delivery {
        let delivery = self.delivery.unwrap_or(Delivery::Safe);
        if self.operation.has(Marks::AWAITED) {
            delivery.stricter(Delivery::Safe)
        } else {
            delivery
        }
    }

    /// Whether the destination has taken the work on, and nothing yet shows how that ended.
    pub(crate) fn awaits_answer(&self) -> bool {
        self.operation.has(Marks::AWAITED) && !self.all(EffectView::is_resolved)
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.operation.has_budget()
    }

    pub(super) fn deadline_has_expired(&self) -> bool {
        !self.has_budget() && !self.ended_early
    }

    pub(crate) fn first_effect(&self) -> EffectView<'_> {
        self.view(&self.first)
    }

    pub(crate) fn effect(&self, index: usize) -> Option<EffectView<'_>> {
        match index.checked_sub(1) {
            None => Some(self.first_effect()),
            Some(index) => self.others.get(index).map(|effect| self.view(effect)),
        }
    }

    /// The first effect that passes `test`. It is not generic, so wasm has one copy of the loop.
    pub(crate) fn position<'a>(&'a self, test: &dyn Fn(&EffectView<'a>) -> bool) -> Option<usize> {
        (0..MAX_EFFECTS).map_while(|index| self.effect(index)).position(|effect| test(&effect))
    }

    pub(crate) fn all<'a>(&'a self, test: impl Fn(&EffectView<'a>) -> bool) -> bool {
        !self.any(|effect| !test(effect))
    }

    pub(crate) fn any<'a>(&'a self, test: impl Fn(&EffectView<'a>) -> bool) -> bool {
        self.position(&test).is_some()
    }

    pub(crate) fn effects(&self) -> impl Iterator<Item = EffectView<'_>> {
        self.facets().map(|effect| self.view(effect))
    }

    fn view<'a>(&self, (contract, facet): &'a (Contract, EffectFacet)) -> EffectView<'a> {
        EffectView {
            facet,
            contract,
            latest: self.operation.latest_generation,
            ended: self.operation.ended(),
            retired: self.operation.has(Marks::RETIRED),
            has_stray_request: self.operation.has_stray_request(),
            is_wanted: self.is_wanted(),
        }
    }

    fn facets(&self) -> impl Iterator<Item = &(Contract, EffectFacet)> {
        core::iter::once(&self.first).chain(self.others.iter())
    }

    #[inline]
    fn facet_mut(&mut self, index: usize) -> Option<&mut (Contract, EffectFacet)> {
        match index.checked_sub(1) {
            None => Some(&mut self.first),
            Some(index) => self.others.iter_mut().nth(index),
        }
    }

    fn facets_mut(&mut self) -> impl Iterator<Item = &mut (Contract, EffectFacet)> {
        core::iter::once(&mut self.first).chain(self.others.iter_mut())
    }
}
