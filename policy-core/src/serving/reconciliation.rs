//! Finding out what an attempt did: by lookup, or in the end by a person.

use super::{Operation, Refusal};
use crate::Time;
use crate::evidence::{Fact, FactKind, Finding, Lookup, LookupBasis, Observer};
use crate::names::named_enum;

named_enum! {
    /// What a person established about an effect.
    #[non_exhaustive]
    pub enum Resolution {
        /// It happened.
        Committed = "committed",
        /// It did not happen and no longer can. The operation will not be tried again.
        Absent = "absent",
    }
}

impl Operation {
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
    /// A running attempt, or an effect whose outcome is already proven, cannot be overruled.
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
        if is_contradicted {
            self.evidence.overrule(effect, resolution == Resolution::Committed);
        }
        let kind = match resolution {
            Resolution::Committed => FactKind::EffectFound,
            Resolution::Absent => {
                self.note(FactKind::FailedForGood);
                FactKind::EffectAbsent(LookupBasis::UNSETTLED.after_fence())
            }
        };
        self.evidence.fold(Fact { observer: Observer::Operator, ..self.fact(kind).effect(effect) });
        self.conclude();
        Ok(())
    }
}
