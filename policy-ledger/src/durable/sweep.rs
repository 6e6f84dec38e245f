//! What any worker does for every operation: retention, and ending the calls that nobody defines.

use policy_core::Time;

use super::rows::id_in;
use crate::store::Value;
use crate::{Backend, Error, Ledger, OperationId};

const BATCH: u32 = 500;

const FIRST_DUE: &str = "SELECT MIN(due_at) FROM indoubt_calls WHERE stage = 'ended'";
const OVERDUE: &str = "SELECT tenant, key, operation FROM indoubt_calls \
    WHERE stage = 'pending' AND abandoned_at <= $1 LIMIT $2";
/// A person has to mend or delete a record that cannot be read.
const SET_ASIDE: &str = "UPDATE indoubt_calls SET stage = 'review' \
    WHERE tenant = $1 AND key = $2 AND operation = $3";

impl<DB: Backend> Ledger<DB> {
    /// Does one batch of each, and says whether there is more.
    pub(super) async fn sweep_calls(&self) -> Result<bool, Error> {
        let now = self.read_clock(&mut *self.0.pool.acquire().await?).await?.time;
        Ok(self.delete_expired(now).await?.max(self.abandon_overdue(now).await?) >= BATCH as usize)
    }

    async fn delete_expired(&self, now: Time) -> Result<usize, Error> {
        let first_due = DB::time(&self.fetch(FIRST_DUE, &[]).await?.remove(0), 0)?;
        if first_due.is_none_or(|due| due > now) {
            return Ok(0);
        }
        let (due, _turn) = ([Value::time(now), Value::number(BATCH)], self.turn_to_write().await?);
        let identities = self.fetch(DB::CALLS.delete_expired, &due).await?.len();
        let results = self.fetch(DB::CALLS.delete_details, &due).await?.len();
        self.count(|metrics| {
            metrics.identities_expired += identities as u64;
            metrics.results_expired += results as u64;
        });
        Ok(identities.max(results))
    }

    async fn abandon_overdue(&self, now: Time) -> Result<usize, Error> {
        let rows = self.fetch(OVERDUE, &[Value::time(now), Value::number(BATCH)]).await?;
        let ids: Vec<OperationId> = rows.iter().map(id_in::<DB>).collect::<Result<_, _>>()?;
        let (defined, mut count) = (self.0.calls.all(), 0);
        for id in ids {
            match self.read_call(&id).await {
                Err(Error::Damaged(_)) => {
                    let _turn = self.turn_to_write().await?;
                    self.fetch(SET_ASIDE, &id.values()).await?;
                }
                Err(Error::NotFound) => {}
                // This worker will get to it, and can look before it gives up.
                Ok(_) if defined.iter().any(|it| it.name == id.operation) => continue,
                row => {
                    self.change_call(&mut row?, |call, reading| call.abandon(reading.time)).await?
                }
            }
            count += 1;
        }
        Ok(count)
    }
}
