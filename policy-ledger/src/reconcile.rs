//! Finding out what an attempt did. An expired lease leads here, never straight to another attempt.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures_util::FutureExt;
use policy_core::Time;
use policy_core::serving::Duty;

use crate::ledger::Write;
use crate::{Backend, Error, Finding, Ledger, OperationId, Record, Verdict};

/// A question for the reconciler: does the destination hold this effect?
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
    /// Asks the reconciler about each effect that is in doubt, until an answer settles nothing.
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub async fn reconcile(&self, id: &OperationId) -> Result<Record, Error> {
        let Some(reconciler) = &self.0.settings.reconciler else { return self.record(id).await };
        let mut asked_about = None;
        loop {
            let begin = |record: &mut Record, now: Time| match record.operation.duty() {
                Duty::Reconcile { effect } if asked_about < Some(effect) => {
                    Some((effect, record.operation.begin_lookup(effect, now).ok()?))
                }
                _ => None,
            };
            let (begun, before) = self.update(id, Write::IfEvidenceChanged, begin).await?;
            let Some((effect, lookup)) = begun else { return Ok(before) };
            asked_about = Some(effect);

            let identity = before.effects.get(effect).cloned().unwrap_or_default();
            let generation = before.operation.evidence().generation();
            let looking =
                async { reconciler(Lookup { id: id.clone(), effect, identity, generation }).await };
            let (asked_at, patience) = (Instant::now(), self.0.settings.rules.lease.into());
            let answer =
                tokio::time::timeout(patience, AssertUnwindSafe(looking).catch_unwind()).await;
            let answer = answer.ok().and_then(Result::ok).unwrap_or(Finding::Unknown.into());
            self.count(|metrics| {
                metrics.lookups += 1;
                metrics.reconcile_time += asked_at.elapsed();
            });

            let result = answer.result.filter(|result| self.check_size(result).is_ok());
            let finish = |record: &mut Record, now: Time| {
                if record.created_at != before.created_at {
                    return;
                }
                record.note("lookup", answer.finding.name(), None, now);
                record.operation.finish_lookup(lookup, answer.finding, now);
                if record.operation.evidence().assess().verdict == Verdict::Succeeded
                    && record.result.is_none()
                {
                    record.result.clone_from(&result);
                }
            };
            self.update(id, Write::Always, finish).await?;
        }
    }
}
