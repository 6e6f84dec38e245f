//! Sending an effect through a [`Call`](crate::call::Call), which may make several attempts.

use super::{Operation, Refusal};
use crate::Time;
use crate::call::{History, Recap, Terms};
use crate::evidence::{Fact, FactKind, Observer};
use crate::support::version::Version;

impl Operation {
    /// Has an effect's key depend on `database`, unless the effect has been sent already.
    pub fn scope_key(&mut self, effect: usize, database: u64) {
        let is_unsent = self.evidence.effect(effect).is_some_and(|it| !it.was_ever_sent());
        if self.format == Version::FIRST && is_unsent {
            (self.format, self.key_scope.database) = (Version::LATEST, database);
        }
        if let Some(applies) = self.key_scope.applies.get_mut(effect) {
            *applies |= is_unsent;
        }
    }

    /// What [`scope_key`](Self::scope_key) gave the effect's key to depend on.
    pub fn key_scope(&self, effect: usize) -> Option<u64> {
        self.key_scope.applies.get(effect)?.then_some(self.key_scope.database)
    }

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
            has_record: false,
            has_one_attempt: false,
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
