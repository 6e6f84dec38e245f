//! What any worker does for every operation: retention, early reports, and ending the calls that nobody defines.

use policy_core::Time;
use policy_core::serving::durable::{Command, Machine};

use super::clock::Stopwatch;
use super::driver::Driver;
use super::rows::id_in;
use crate::store::Value;
use crate::{Backend, Error, Ledger, OperationId};

const BATCH: u32 = 500;

impl<DB: Backend> Ledger<DB> {
    /// Does one batch of each, and says whether there is more.
    pub(super) async fn sweep_calls(&self) -> Result<bool, Error> {
        let asked = Stopwatch::start();
        let times = self.fetch(DB::SQL.calls.next_expiry, &[]).await?.remove(0);
        let now = self.reading_in(&times, 0, asked)?.time;
        let has_expired = DB::time(&times, 1)?.is_some_and(|due| due <= now);
        let deleted = if has_expired { self.delete_expired(now).await? } else { 0 };
        let delivered = self.sweep_reports(now, BATCH).await?;
        Ok(deleted.max(delivered).max(self.abandon_overdue(now).await?) >= BATCH as usize)
    }

    async fn delete_expired(&self, now: Time) -> Result<usize, Error> {
        let due = [Value::time(now), Value::number(BATCH)];
        let identities = self.write_alone(DB::SQL.calls.delete_expired, &due).await?.len();
        let results = self.write_alone(DB::SQL.calls.delete_details, &due).await?.len();
        self.count(|metrics| {
            metrics.identities_expired += identities as u64;
            metrics.results_expired += results as u64;
        });
        Ok(identities.max(results))
    }

    async fn abandon_overdue(&self, now: Time) -> Result<usize, Error> {
        let rows =
            self.fetch(DB::SQL.calls.overdue, &[Value::time(now), Value::number(BATCH)]).await?;
        let ids: Vec<OperationId> = rows.iter().map(id_in::<DB>).collect::<Result<_, _>>()?;
        let mut count = 0;
        for id in ids {
            // If it is defined here, this worker will get to it, and can look before it gives up.
            let is_defined = self.0.calls.named(id.operation()).is_ok();
            let machine =
                if is_defined { Machine::read() } else { Machine::command(Command::Abandon) };
            match Driver::new(self, &id).run(machine).await {
                Ok(_) if is_defined => continue,
                Ok(_) | Err(Error::NotFound) => {}
                Err(Error::Damaged(_)) => {
                    self.write_alone(DB::SQL.calls.set_aside, &id.values()).await?;
                }
                Err(error) => return Err(error),
            }
            count += 1;
        }
        Ok(count)
    }
}
