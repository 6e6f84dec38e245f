//! How many durable calls are unfinished, for each operation.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Backlog;
use crate::store::{self, present};
use crate::{Backend, Error, Ledger};

impl<DB: Backend> Ledger<DB> {
    /// The unfinished durable calls of each operation that has any, or that is defined here. It
    /// reads no ended call.
    ///
    /// # Errors
    /// The database failed.
    pub async fn backlog_of_calls(&self) -> Result<BTreeMap<String, Backlog>, Error> {
        let defined = self.0.calls.all().into_iter();
        let mut backlogs: BTreeMap<_, _> =
            defined.map(|it| (it.name.clone(), Backlog::default())).collect();
        if !store::CALLS.exists(&self.0.database).await? {
            return Ok(backlogs);
        }
        for row in self.fetch(DB::SQL.calls.backlog, &[]).await? {
            let backlog = backlogs.entry(present(DB::text(&row, 0)?)?).or_default();
            let (count, oldest) = match present(DB::text(&row, 1)?)?.as_str() {
                "review" => (&mut backlog.in_review, &mut backlog.oldest_in_review),
                "waiting" => (&mut backlog.waiting, &mut backlog.oldest_waiting),
                _ => (&mut backlog.pending, &mut backlog.oldest_pending),
            };
            *count = present(DB::number(&row, 2)?)? as u64;
            *oldest =
                DB::number(&row, 3)?.map(|micros| Duration::from_micros(micros.max(0) as u64));
        }
        Ok(backlogs)
    }

    /// Sets the gauges. As a worker's chore, it never has more to do.
    #[cfg(feature = "metrics")]
    pub(crate) async fn export_backlog(&self) -> Result<bool, Error> {
        for (operation, backlog) in self.backlog_of_calls().await? {
            for (stage, count, oldest) in [
                ("pending", backlog.pending, backlog.oldest_pending),
                ("waiting", backlog.waiting, backlog.oldest_waiting),
                ("review", backlog.in_review, backlog.oldest_in_review),
            ] {
                let labels = [("operation", operation.clone()), ("stage", stage.into())];
                metrics::gauge!("indoubt_backlog_calls", &labels).set(count as f64);
                metrics::gauge!("indoubt_backlog_oldest_seconds", &labels)
                    .set(oldest.unwrap_or_default());
            }
        }
        Ok(false)
    }
}
