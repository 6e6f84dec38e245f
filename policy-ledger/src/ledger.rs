//! The ledger itself: reading a record, and changing one.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use policy_core::Time;
use policy_core::serving::{Admission, Compensation};
use sqlx::Pool;
use tokio::sync::OwnedMutexGuard;

use crate::id::check_text;
use crate::store::{self, Read, Value, columns};
use crate::{Backend, Error, Metrics, OperationId, Record, Resolution, Settings, Status, Verdict};

/// Each failed try means that another writer got through, so only a crowd can use these up.
const MAX_TRIES: u32 = 256;
const MAX_NAME_BYTES: usize = 255;

/// A durable record of operations. Clones share one pool. [`Settings`] opens one.
pub struct Ledger<DB: Backend>(pub(crate) Arc<Inner<DB>>);

pub struct Inner<DB: Backend> {
    pub pool: Pool<DB>,
    pub settings: Settings,
    /// SQLite's own wait is an unfair poll, so this process's writers queue here first.
    writer: Arc<tokio::sync::Mutex<()>>,
    metrics: Mutex<Metrics>,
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
#[non_exhaustive]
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    Always,
    IfEvidenceChanged,
}

impl<DB: Backend> Ledger<DB> {
    pub(crate) fn new(pool: Pool<DB>, settings: Settings) -> Self {
        Self(Arc::new(Inner { pool, settings, writer: Arc::default(), metrics: Mutex::default() }))
    }

    /// The pool, for your own tables.
    pub fn pool(&self) -> &Pool<DB> {
        &self.0.pool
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
        Ok(self.update(id, Write::IfEvidenceChanged, |_, _| ()).await?.1)
    }

    /// Records that someone no longer wants the operation. This is not yet "canceled".
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub async fn request_cancel(&self, id: &OperationId) -> Result<Record, Error> {
        let cancel = |record: &mut Record, now: Time| record.operation.request_cancel(now);
        Ok(self.update(id, Write::IfEvidenceChanged, cancel).await?.1)
    }

    /// Records that the caller stopped waiting. Work stops, and a retry can take it up again.
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub async fn stop_waiting(&self, id: &OperationId) -> Result<Record, Error> {
        let stop = |record: &mut Record, now: Time| record.operation.stop_waiting(now);
        Ok(self.update(id, Write::IfEvidenceChanged, stop).await?.1)
    }

    /// The oldest operations, of every tenant, whose advice is `manual_review`.
    ///
    /// # Errors
    /// The database failed.
    pub async fn in_review(&self, limit: u32) -> Result<Vec<Record>, Error> {
        const SQL: &str = concat!(
            "SELECT ",
            columns!(),
            " FROM indoubt_operations ",
            "WHERE retry_advice = 'manual_review' ORDER BY created_at LIMIT $1"
        );
        let rows = self.fetch(SQL, &[Value::number(limit)]).await?;
        rows.iter().map(store::record_of::<DB>).collect()
    }

    /// Records what `operator` established about an effect that the evidence left open, or about
    /// which it contradicts itself.
    ///
    /// # Errors
    /// [`Error::Refused`] if an attempt is running, or the effect's outcome is already proven.
    pub async fn resolve(
        &self,
        id: &OperationId,
        effect: usize,
        resolution: Resolution,
        operator: &str,
    ) -> Result<Record, Error> {
        check_text("the operator", operator, MAX_NAME_BYTES)?;
        let resolve =
            |record: &mut Record, now: Time| record.resolve(effect, resolution, operator, now);
        let (resolved, record) = self.update(id, Write::IfEvidenceChanged, resolve).await?;
        Ok(resolved.map(|()| record)?)
    }

    /// Proposes to reverse an operation, and gives the positions of the effects to undo. Then run
    /// `reverse` as an operation of its own.
    ///
    /// # Errors
    /// [`Error::CannotCompensate`] says what stands in the way. The proposal is recorded even so.
    pub async fn compensate(
        &self,
        original: &OperationId,
        reverse: &OperationId,
        authorised_by: Option<&str>,
    ) -> Result<Vec<usize>, Error> {
        let mut compensation = Compensation::new(original, reverse);
        if let Some(name) = authorised_by {
            check_text("whoever authorised it", name, MAX_NAME_BYTES)?;
            compensation = compensation.authorised();
        }
        let propose = |record: &mut Record, now: Time| {
            let standing = record.operation.compensate(compensation, now)?;
            record.note("compensation_authorised", reverse.key(), authorised_by, now);
            Ok(standing.into_iter().collect())
        };
        self.update(original, Write::Always, propose).await?.0
    }

    /// Reads, applies `change` at the database's time, and writes back if nobody else has.
    pub(crate) async fn update<T>(
        &self,
        id: &OperationId,
        write: Write,
        mut change: impl FnMut(&mut Record, Time) -> T + Send,
    ) -> Result<(T, Record), Error> {
        let mut turn = None;
        for _ in 0..MAX_TRIES {
            let Read { record, now, .. } = self.read(id).await?;
            let mut record = record.ok_or(Error::NotFound)?;
            let before = record.operation.evidence().clone();
            record.operation.advance(now);
            record.note_changes(before.states(), now);
            let advanced = record.operation.evidence().states();
            let output = change(&mut record, now);
            record.note_changes(advanced, now);
            if write == Write::IfEvidenceChanged && *record.operation.evidence() == before {
                return Ok((output, record));
            }
            if turn.is_none() {
                turn = self.turn_to_write().await?;
            }
            record.is_one_transaction = false;
            let schedule = record.schedule(&self.0.settings, now);
            if store::replace::<DB>(&mut *self.0.pool.acquire().await?, &record, schedule).await? {
                return Ok((output, record));
            }
        }
        Err(Error::Busy)
    }

    pub(crate) async fn read(&self, id: &OperationId) -> Result<Read, Error> {
        store::read::<DB>(&mut *self.0.pool.acquire().await?, DB::READ, id).await
    }

    /// Says whether it was inserted, rather than another record having the identity.
    pub(crate) async fn insert(&self, record: &Record) -> Result<bool, Error> {
        let _turn = self.turn_to_write().await?;
        let schedule = record.schedule(&self.0.settings, record.created_at);
        store::insert::<DB>(&mut *self.0.pool.acquire().await?, record, schedule).await
    }

    pub(crate) async fn fetch(
        &self,
        sql: &'static str,
        values: &[Value<'_>],
    ) -> Result<Vec<DB::Row>, Error> {
        Ok(DB::fetch(&mut *self.0.pool.acquire().await?, sql, values).await?)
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
