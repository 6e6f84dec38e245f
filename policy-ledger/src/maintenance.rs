//! The work that no request drives: expiring leases, reconciling, and sweeping.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use policy_core::Time;

use crate::ledger::Write;
use crate::store::Value;
use crate::{Backend, Error, Ledger, OperationId, Record};

const BATCH: u32 = 500;

const DELETE_RECORDS: &str = "DELETE FROM indoubt_operations WHERE (tenant, key, operation) IN \
    (SELECT tenant, key, operation FROM indoubt_operations WHERE due_at <= $1 AND expires_at <= $1 LIMIT $2) \
    AND expires_at <= $1 RETURNING revision";

const DELETE_RESULTS: &str = "UPDATE indoubt_operations \
    SET result = NULL, effects = NULL, due_at = expires_at, revision = revision + 1 WHERE (tenant, key, operation) IN \
    (SELECT tenant, key, operation FROM indoubt_operations WHERE due_at <= $1 AND expires_at > $1 LIMIT $2) \
    AND due_at <= $1 RETURNING revision";

const UNFINISHED: &str = "SELECT tenant, operation, key FROM indoubt_operations \
    WHERE due_at <= $1 AND ended_at IS NULL ORDER BY due_at LIMIT $2";

/// What one batch of maintenance did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Maintained {
    /// Unfinished operations that were advanced or reconciled.
    pub advanced: usize,
    /// Results deleted on the short schedule. A retry is recognised, and is not run.
    pub results_expired: usize,
    /// Records deleted altogether. A retry would now look new.
    pub identities_expired: usize,
}

impl<DB: Backend> Ledger<DB> {
    /// Does one batch of each kind of work that is due. Any number of instances may do so at once.
    ///
    /// # Errors
    /// The database failed.
    pub async fn maintain(&self, batch: u32) -> Result<Maintained, Error> {
        let now =
            self.fetch(DB::NOW, &[]).await?.first().map(|row| DB::time(row, 0)).transpose()?;
        let due = [Value::time(now.flatten()), Value::number(batch)];
        let mut done = Maintained::default();
        for (sql, count) in [
            (DELETE_RECORDS, &mut done.identities_expired),
            (DELETE_RESULTS, &mut done.results_expired),
        ] {
            let _turn = self.turn_to_write().await?;
            *count = self.fetch(sql, &due).await?.len();
        }
        self.count(|metrics| {
            metrics.results_expired += done.results_expired as u64;
            metrics.identities_expired += done.identities_expired as u64;
        });
        // A destination that hangs must not hold up the next sweep for long.
        let (began, patience) = (Instant::now(), self.0.settings.rules.lease.into());
        let rows = self.fetch(UNFINISHED, &due).await?;
        for row in rows.into_iter().take_while(move |_| began.elapsed() < patience) {
            let [tenant, operation, key] =
                [0, 1, 2].map(|column| DB::text(&row, column).map(Option::unwrap_or_default));
            let id = OperationId { tenant: tenant?, operation: operation?, key: key? };
            match self.advance(&id).await {
                Ok(()) => done.advanced += 1,
                Err(error @ Error::Database(_)) => return Err(error),
                // One bad record must not hold up the rest.
                Err(error) => {
                    tracing::warn!(%error, operation = id.operation, "a ledger record was passed over")
                }
            }
        }
        Ok(done)
    }

    /// Maintains the ledger for ever, pausing when nothing is due. Spawn it. Errors are logged
    /// through `tracing`.
    pub async fn keep_maintained(self, pause: Duration) -> Infallible {
        loop {
            match self.maintain(BATCH).await {
                Ok(done)
                    if done.results_expired.max(done.identities_expired).max(done.advanced)
                        == BATCH as usize =>
                {
                    continue;
                }
                Ok(_) => {}
                Err(error) => tracing::warn!(%error, "ledger maintenance failed"),
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn advance(&self, id: &OperationId) -> Result<(), Error> {
        let Some(stored) = self.read(id).await?.record else { return Ok(()) };
        let was_idle = stored.operation.awaits_its_caller();
        let abandon = |record: &mut Record, now: Time| {
            if was_idle && record.revision == stored.revision && record.due_at <= Some(now) {
                record.note("abandoned", "caller_never_returned", None, now);
                record.operation.request_cancel(now);
            }
        };
        self.update(id, Write::Always, abandon).await?;
        self.reconcile(id).await.map(drop)
    }
}
