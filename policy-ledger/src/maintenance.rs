//! The work that no request drives: expiring leases, reconciling, and sweeping.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use policy_core::serving::RecordPhase;
use policy_core::{Span, Time};

use crate::store::Value;
use crate::store::sql::plain_ending;
use crate::{Backend, Error, Ledger, OperationId};

const BATCH: u32 = 500;
/// Maintenance rests this many times as long as it worked, so it takes at most a quarter of a core.
const REST: u32 = 3;
/// How long a record that cannot be read is left alone, so that it does not hold up the rest.
const SET_ASIDE: Span = Span::from_hours(1);

const OTHERS_DUE: &str = concat!(
    "SELECT tenant, operation, key FROM indoubt_operations WHERE due_at <= $1 AND NOT ",
    plain_ending!(),
    " ORDER BY due_at LIMIT $2"
);

const DELETE_ONE: &str = "DELETE FROM indoubt_operations \
    WHERE tenant = $1 AND key = $2 AND operation = $3 AND created_at = $4 AND revision = $5 RETURNING revision";

const POSTPONE_ONE: &str =
    "UPDATE indoubt_operations SET due_at = $4 WHERE tenant = $1 AND key = $2 AND operation = $3";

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
        let mut done = Maintained::default();
        let Some(now) = self.now_if_any_is_due().await? else { return Ok(done) };
        let due = [Value::time(now), Value::number(batch)];
        for (sql, count) in [
            (DB::SQL.served.delete_expired, &mut done.identities_expired),
            (DB::SQL.served.delete_details, &mut done.results_expired),
        ] {
            *count = self.write_alone(sql, &due).await?.len();
        }
        self.count(|metrics| {
            metrics.results_expired += done.results_expired as u64;
            metrics.identities_expired += done.identities_expired as u64;
        });
        // A destination that hangs must not hold up the next sweep for long.
        let (began, patience) = (Instant::now(), self.0.settings.rules.lease.into());
        let rows = self.fetch(OTHERS_DUE, &due).await?;
        for row in rows.into_iter().take_while(move |_| began.elapsed() < patience) {
            let [tenant, operation, key] =
                [0, 1, 2].map(|column| DB::text(&row, column).map(Option::unwrap_or_default));
            let id = OperationId { tenant: tenant?, operation: operation?, key: key? };
            match self.maintain_one(&id).await {
                Ok(RecordPhase::Forgotten) => done.identities_expired += 1,
                Ok(_) => done.advanced += 1,
                Err(error @ Error::Damaged(_)) => {
                    tracing::warn!(%error, operation = id.operation, "a ledger record was set aside");
                    self.write_one(POSTPONE_ONE, &id, &[Value::time(now + SET_ASIDE)]).await?;
                }
                Err(Error::NotFound) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(done)
    }

    /// Maintains the ledger for ever, pausing when nothing is due. Spawn it. However large the
    /// backlog, it works at most a quarter of the time. Errors are logged through `tracing`.
    pub async fn keep_maintained(self, pause: Duration) -> Infallible {
        loop {
            let (began, waited_before) = (Instant::now(), self.metrics().reconcile_time);
            let done = self.maintain(BATCH).await;
            let done =
                done.inspect_err(|error| tracing::warn!(%error, "ledger maintenance failed"));
            let has_backlog = done.is_ok_and(|done| {
                done.results_expired.max(done.identities_expired + done.advanced) >= BATCH as usize
            });
            let worked =
                began.elapsed().saturating_sub(self.metrics().reconcile_time - waited_before);
            let rest = worked * REST;
            tokio::time::sleep(if has_backlog { rest } else { rest.max(pause) }).await;
        }
    }

    /// An idle ledger takes no write lock.
    async fn now_if_any_is_due(&self) -> Result<Option<Time>, Error> {
        let rows = self.fetch(DB::SQL.served.next_due, &[]).await?;
        let times = DB::time(&rows[0], 0)?.zip(DB::time(&rows[0], 1)?);
        Ok(times.and_then(|(now, due)| Some(self.0.settings.time(now)).filter(|now| due <= *now)))
    }

    async fn maintain_one(&self, id: &OperationId) -> Result<RecordPhase, Error> {
        let upkeep = &self.0.upkeep;
        let (phase, record) = self
            .rewrite(id, |record, now| {
                let phase = record.maintain(upkeep, now);
                (phase, phase != RecordPhase::Forgotten)
            })
            .await?;
        if phase == RecordPhase::Forgotten {
            let version = [Value::time(record.kept.created_at), Value::number(record.revision)];
            let deleted = self.write_one(DELETE_ONE, id, &version).await?;
            self.count(|metrics| metrics.identities_expired += deleted as u64);
        } else if upkeep.can_look && record.kept.operation.effects_to_look_for().next().is_some() {
            self.reconcile(id).await?;
        }
        Ok(phase)
    }

    async fn write_one(
        &self,
        sql: &'static str,
        id: &OperationId,
        values: &[Value<'_>],
    ) -> Result<usize, Error> {
        Ok(self.write_alone(sql, &[&id.values(), values].concat()).await?.len())
    }
}
