//! Sending an effect through a [`Call`](crate::call::Call), which may make several attempts.

use super::{Operation, Refusal};
use crate::Time;
use crate::call::{History, Recap, Terms};
use crate::evidence::{Fact, FactKind, Observer};

impl Operation {
    /// As [`dispatch`](Self::dispatch), and gives the terms for the call that is to send the effect.
    ///
    /// # Errors
    /// The effect must not be sent.
    pub fn dispatch_call(
        &mut self,
        generation: u32,
        effect: usize,
        now: Time,
    ) -> Result<Terms, Refusal> {
        self.dispatch(generation, effect, now)?;
        let view = self.evidence.effect(effect).ok_or(Refusal::UnknownEffect)?;
        let history = match view.has_doubt_besides(generation) {
            false => History::Unsent,
            true if view.repeat_is_harmless() => History::InDoubtFor(self.key_age()),
            true => History::MayHaveBeenUsed,
        };
        Ok(Terms {
            lease: self.lease().ok_or(Refusal::Stale)?,
            contract: *view.contract,
            delivery: self.evidence.delivery(),
            history,
            key_outlasts_lease: !self.key_could_lapse(view.contract),
        })
    }

    /// As [`report`](Self::report), for all that a call proved.
    ///
    /// # Errors
    /// As for a report. What a stale call proved has been kept even so.
    pub fn report_call(
        &mut self,
        generation: u32,
        effect: usize,
        recap: &Recap,
        now: Time,
    ) -> Result<(), Refusal> {
        let authority = self.check_authority(generation, now);
        let view = self.evidence.effect(effect).ok_or(Refusal::UnknownEffect)?;
        if !(1..=self.evidence.generation()).contains(&generation) {
            return Err(Refusal::NotSent);
        }
        // A destination that may have forgotten the key cannot speak for the earlier generations.
        let is_forgetful = view.key_has_expired();
        for kind in recap.facts {
            let kind = match kind {
                FactKind::EndedWithoutEffect if is_forgetful => FactKind::FailedForGood,
                kind => kind,
            };
            let fact = Fact::new(Observer::Worker, self.now, kind);
            self.evidence.fold(fact.generation(generation).effect(effect));
        }
        self.conclude();
        authority
    }
}
