//! Finding out what an attempt did. An expired lease leads here, never straight to another attempt.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures_util::FutureExt;
use policy_core::Time;
use policy_core::protocol::Key;
use policy_core::serving;

use crate::{Backend, Error, Finding, Ledger, OperationId, Record};

/// A question for the reconciler: does the destination hold this effect? It is also asked about
/// an operation that succeeded without storing its result, so that it can supply one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lookup {
    /// The operation.
    pub id: OperationId,
    /// The effect's position.
    pub effect: usize,
    /// The effect's identity.
    pub identity: String,
    /// The latest attempt. A destination that can fence bars it, and those before it, first.
    pub generation: u32,
    key: Key,
}

impl Lookup {
    /// The idempotency key that the effect carried, if `Worker::send` sent it.
    pub fn key(&self) -> Key {
        self.key.clone()
    }
}

/// The reconciler's answer. The engine decides whether an absence permits a replacement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    finding: Finding,
    result: Option<Vec<u8>>,
}

impl Answer {
    /// The effect committed. If that completes the operation, retries are given `result`.
    pub fn committed(result: Vec<u8>) -> Self {
        Self { finding: Finding::Committed, result: Some(result) }
    }
}

impl From<Finding> for Answer {
    fn from(finding: Finding) -> Self {
        Self { finding, result: None }
    }
}

impl<DB: Backend> Ledger<DB> {
    /// Asks the reconciler once about each effect whose outcome is unknown.
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub async fn reconcile(&self, id: &OperationId) -> Result<Record, Error> {
        let mut asked_about = None;
        loop {
            let begin = |record: &mut serving::Record, now: Time| {
                let operation = &mut record.operation;
                let effect = operation.effects_to_look_for().find(|it| Some(*it) > asked_about)?;
                operation.begin_lookup(effect, now).ok().filter(|_| self.0.upkeep.can_look)
            };
            let (begun, before) = self.update(id, begin).await?;
            let Some(lookup) = begun else { return Ok(before) };
            asked_about = Some(lookup.effect());

            let Answer { finding, result } = self.ask(&before, lookup.effect()).await;
            self.update_same(&before, |record, now| {
                record.finish_lookup(lookup, finding, result.as_deref(), now);
            })
            .await?;
        }
    }

    /// Asks the reconciler for a result that a worker died before storing. The ending is already
    /// proven, so nothing else that it says is evidence.
    pub(crate) async fn with_its_result(&self, record: Record) -> Result<Record, Error> {
        if self.0.upkeep.can_look && record.kept.lacks_its_result() {
            for effect in (0..record.effects().len()).rev() {
                let Some(result) = self.ask(&record, effect).await.result else { continue };
                return self.update_same(&record, |it, _| it.supply_result(Some(&result))).await;
            }
        }
        Ok(record)
    }

    async fn ask(&self, record: &Record, effect: usize) -> Answer {
        let Some(reconciler) = &self.0.settings.reconciler else { return Finding::Unknown.into() };
        let identity = record.effects().get(effect).cloned().unwrap_or_default();
        let generation = record.kept.operation.evidence().generation();
        let key = record.id.effect_key(&record.kept.operation, effect);
        let looking = async {
            reconciler(Lookup { id: record.id.clone(), effect, identity, generation, key }).await
        };
        let (asked_at, patience) = (Instant::now(), self.0.settings.rules.lease.into());
        let answer = tokio::time::timeout(patience, AssertUnwindSafe(looking).catch_unwind()).await;
        let mut answer = answer.ok().and_then(Result::ok).unwrap_or(Finding::Unknown.into());
        self.count(|metrics| {
            metrics.lookups += 1;
            metrics.reconcile_time += asked_at.elapsed();
        });
        answer.result.take_if(|result| self.check_size(result).is_err());
        answer
    }

    /// An answer can come so late that the key belongs to a later record.
    async fn update_same(
        &self,
        asked_about: &Record,
        change: impl Fn(&mut serving::Record, Time) + Send + Sync,
    ) -> Result<Record, Error> {
        let if_same = |record: &mut serving::Record, now: Time| {
            if record.created_at == asked_about.kept.created_at {
                change(record, now);
            }
        };
        let ((), record) = self.update(&asked_about.id, if_same).await?;
        let is_same = record.kept.created_at == asked_about.kept.created_at;
        Ok(if is_same { record } else { asked_about.clone() })
    }
}
