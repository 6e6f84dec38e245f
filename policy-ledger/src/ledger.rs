//! The ledger itself: reading a record, and changing one.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};

use policy_core::Time;
use policy_core::serving::{self, Admission, MAX_RACES, Upkeep};
use sqlx::Pool;
use tokio::sync::OwnedMutexGuard;

use crate::store::{Database, On, Read, Value};
use crate::{Backend, Error, Metrics, OperationId, Record, Settings, Status, Verdict};

/// A durable record of operations. Clones share one pool. [`Settings`] opens one.
pub struct Ledger<DB: Backend>(pub(crate) Arc<Inner<DB>>);

pub struct Inner<DB: Backend> {
    pub database: Database<DB>,
    pub settings: Settings,
    pub upkeep: Upkeep,
    /// SQLite's own wait is an unfair poll, so this process's writers queue here first.
    writer: Arc<tokio::sync::Mutex<()>>,
    /// A hash of the identity whose transaction last had that turn.
    pub last_writer: AtomicU64,
    metrics: Mutex<Metrics>,
    #[cfg(feature = "durable")]
    pub calls: crate::durable::Calls<DB>,
}

/// What a request is entitled to.
#[derive(Debug)]
#[must_use]
pub enum Admitted<T> {
    /// It may run the effect, through this.
    Run(T),
    /// The operation has already ended.
    Replay(Ended),
}

/// How an operation ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ended {
    /// Whether every effect committed, provably none did, or neither.
    pub verdict: Verdict,
    /// The status document.
    pub status: Status,
    /// `None` if it has been deleted, or a crash kept it from being stored. Do not run it again.
    pub result: Option<Vec<u8>>,
    /// Whether this was read back, rather than being what the caller has just stored.
    pub is_replay: bool,
}

impl<DB: Backend> Ledger<DB> {
    pub(crate) fn new(database: Database<DB>, settings: Settings, upkeep: Upkeep) -> Self {
        let (writer, last_writer, metrics) = Default::default();
        Self(Arc::new(Inner {
            database,
            settings,
            upkeep,
            writer,
            last_writer,
            metrics,
            #[cfg(feature = "durable")]
            calls: Default::default(),
        }))
    }

    /// The pool, for your own tables.
    pub fn pool(&self) -> &Pool<DB> {
        &self.0.database.pool
    }

    /// The counters so far.
    pub fn metrics(&self) -> Metrics {
        self.count(|metrics| *metrics)
    }

    /// Reads a record, after applying whatever has expired.
    ///
    /// # Errors
    /// [`Error::NotFound`], or the database failed.
    pub async fn record(&self, id: &OperationId) -> Result<Record, Error> {
        Ok(self.update(id, |_, _| ()).await?.1)
    }

    /// Records that someone no longer wants the operation. This is not yet "canceled".
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub async fn request_cancel(&self, id: &OperationId) -> Result<Record, Error> {
        let cancel = |record: &mut serving::Record, now: Time| record.operation.request_cancel(now);
        Ok(self.update(id, cancel).await?.1)
    }

    /// Records that the caller stopped waiting. Work stops, and a retry can take it up again.
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub async fn stop_waiting(&self, id: &OperationId) -> Result<Record, Error> {
        let stop = |record: &mut serving::Record, now: Time| record.operation.stop_waiting(now);
        Ok(self.update(id, stop).await?.1)
    }

    /// Reads, applies `change` at the database's time, and writes back if nobody else has.
    pub(crate) async fn update<T>(
        &self,
        id: &OperationId,
        mut change: impl FnMut(&mut serving::Record, Time) -> T + Send,
    ) -> Result<(T, Record), Error> {
        self.rewrite(id, |record, now| record.change(&self.0.upkeep, now, |it| change(it, now)))
            .await
    }

    /// The same, for a `change` that gives its output and whether the record must be stored.
    pub(crate) async fn rewrite<T>(
        &self,
        id: &OperationId,
        mut change: impl FnMut(&mut serving::Record, Time) -> (T, bool) + Send,
    ) -> Result<(T, Record), Error> {
        let mut turn = None;
        for _ in 0..MAX_RACES {
            let Read { record, now, .. } = self.read(id).await?;
            let mut record = record.ok_or(Error::NotFound)?;
            let (output, must_store) = change(&mut record.kept, now);
            if !must_store {
                return Ok((output, record));
            }
            if turn.is_none() {
                turn = self.turn_to_write().await?;
            }
            if self.write(On::Pool, DB::SQL.served.replace, &record).await? {
                return Ok((output, record));
            }
        }
        Err(Error::Busy)
    }

    pub(crate) async fn read(&self, id: &OperationId) -> Result<Read, Error> {
        self.read_on(On::Pool, DB::SQL.served.read, id).await
    }

    pub(crate) async fn read_on(
        &self,
        on: On<'_, DB>,
        sql: &'static str,
        id: &OperationId,
    ) -> Result<Read, Error> {
        let read = self.0.database.read(on, sql, id).await?;
        Ok(Read { now: self.0.settings.time(read.now), ..read })
    }

    /// Says whether it was inserted, rather than another record having the identity.
    pub(crate) async fn insert(&self, record: &Record) -> Result<bool, Error> {
        let _turn = self.turn_to_write().await?;
        Ok(self.write(On::Pool, DB::SQL.served.insert, record).await?)
    }

    /// Says whether it was written, rather than another writer having got there first.
    pub(crate) async fn write(
        &self,
        on: On<'_, DB>,
        sql: &'static str,
        record: &Record,
    ) -> sqlx::Result<bool> {
        self.0.database.write(on, sql, record, &self.0.upkeep).await
    }

    pub(crate) async fn fetch(
        &self,
        sql: &'static str,
        values: &[Value<'_>],
    ) -> Result<Vec<DB::Row>, Error> {
        Ok(self.0.database.fetch(On::Pool, sql, values).await?)
    }

    /// The same, for a write.
    pub(crate) async fn write_alone(
        &self,
        sql: &'static str,
        values: &[Value<'_>],
    ) -> Result<Vec<DB::Row>, Error> {
        let _turn = self.turn_to_write().await?;
        self.fetch(sql, values).await
    }

    pub(crate) async fn turn_to_write(&self) -> Result<Option<OwnedMutexGuard<()>>, Error> {
        if !DB::HAS_ONE_WRITER {
            return Ok(None);
        }
        let turn = tokio::time::timeout(self.0.settings.wait, self.0.writer.clone().lock_owned());
        turn.await.map(Some).map_err(|_| Error::Busy)
    }

    /// Answers a request that may not run the effect.
    pub(crate) fn turn_away(
        &self,
        admission: Admission,
        record: Option<&Record>,
    ) -> Result<Ended, Error> {
        let answer = match (admission, record) {
            (Admission::Conflict, _) => Err(Error::Conflict),
            (Admission::Expired, _) => Err(Error::Expired),
            (_, Some(record)) => record.ended(true),
            (_, None) => Err(Error::Busy),
        };
        self.count(|metrics| match answer {
            Ok(_) => metrics.replays += 1,
            Err(Error::Conflict) => metrics.conflicts += 1,
            Err(Error::Expired) => {}
            Err(_) => metrics.in_progress += 1,
        });
        answer
    }

    pub(crate) fn check_size(&self, result: &[u8]) -> Result<(), Error> {
        let limit = self.0.settings.max_result_bytes;
        if result.len() > limit { Err(Error::ResultTooLarge(limit)) } else { Ok(()) }
    }

    pub(crate) fn count<T>(&self, change: impl FnOnce(&mut Metrics) -> T) -> T {
        change(&mut self.0.metrics.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl<DB: Backend> Clone for Ledger<DB> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<DB: Backend> fmt::Debug for Ledger<DB> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ledger").field(&DB::NAME).finish()
    }
}
