//! An effect in the ledger's own transaction: the record and the effect commit together.
//!
//! The primary key is what allows one commit. The lock only saves a duplicate from doing work that
//! would be rolled back.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;
use std::time::Duration;

use policy_core::serving::{self, Admission, Request, admit};
use policy_core::{Span, Time};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep};

use crate::record::stored;
use crate::store::{self, Guarded, On, Read};
use crate::{Admitted, Backend, Ended, Error, Intent, Ledger, OperationId, Record};

const POLL: Duration = Duration::from_millis(15);

/// The transaction to run an effect in. It dereferences to the connection.
///
/// Dropping it rolls back, and leaves the key unused. Until it commits, nobody can see its claim.
#[must_use = "dropping it rolls back"]
pub struct Transaction<DB: Backend> {
    locked: Locked<DB>,
    ledger: Ledger<DB>,
    id: OperationId,
    intent: Intent,
    began: (Time, Instant),
}

struct Locked<DB: Backend> {
    inner: Guarded<DB>,
    _turn: Option<OwnedMutexGuard<()>>,
}

impl<DB: Backend> Ledger<DB> {
    /// Admits a request whose effect is a write to this database.
    ///
    /// # Errors
    /// [`Error::Conflict`]; [`Error::Busy`] if a duplicate is still running after the wait; or the
    /// database failed.
    pub async fn begin(
        &self,
        id: &OperationId,
        intent: Intent,
    ) -> Result<Admitted<Transaction<DB>>, Error> {
        self.begin_request(id, intent, None).await
    }

    pub(crate) async fn begin_request(
        &self,
        id: &OperationId,
        intent: Intent,
        budget: Option<Span>,
    ) -> Result<Admitted<Transaction<DB>>, Error> {
        let arrived = Instant::now();
        let (locked, read) = self.lock(id, Until::LockedOrFound).await?;
        let left = budget.map(|budget| budget - arrived.elapsed().into());
        match (self.admission(intent, left, read.record.as_ref()), locked) {
            (Admission::Create, Some(locked)) => {
                self.count(|metrics| metrics.runs += 1);
                let (ledger, id, began) = (self.clone(), id.clone(), (read.now, Instant::now()));
                Ok(Admitted::Run(Transaction { locked, ledger, id, intent, began }))
            }
            (admission, _) => self.turn_away(admission, read.record.as_ref()).map(Admitted::Replay),
        }
    }

    fn admission(
        &self,
        intent: Intent,
        budget: Option<Span>,
        record: Option<&Record>,
    ) -> Admission {
        let request =
            budget.map_or(Request::new(intent), |budget| Request::new(intent).with_budget(budget));
        admit(&self.0.settings.rules, &serving::Record::own_database(), &request, stored(record))
    }

    /// Waits a bounded time for the key. No connection is held between tries.
    async fn lock(
        &self,
        id: &OperationId,
        until: Until,
    ) -> Result<(Option<Locked<DB>>, Read), Error> {
        let give_up = Instant::now() + self.0.settings.wait;
        let reads_apart = self.0.database.is_serializable;
        let lock = if reads_apart { DB::SQL.served.lock } else { DB::SQL.served.lock_and_read };
        loop {
            if reads_apart && until == Until::LockedOrFound {
                let read = self.read(id).await?;
                if read.record.is_some() {
                    return Ok((None, read));
                }
            }
            let Some(mut locked) = self.open_transaction(id).await? else {
                return Ok((None, self.read(id).await?));
            };
            let read = self.read_on(On::Transaction(&mut *locked.inner), lock, id).await?;
            if read.is_locked {
                return Ok((Some(locked), read));
            }
            locked.inner.rollback().await?;
            if (until == Until::LockedOrFound && read.record.is_some()) || Instant::now() >= give_up
            {
                return Ok((None, read));
            }
            sleep(POLL).await;
        }
    }

    /// `None` if SQLite's one writer did not come free in time.
    async fn open_transaction(&self, id: &OperationId) -> Result<Option<Locked<DB>>, Error> {
        let Ok(turn) = self.turn_to_write().await else { return Ok(None) };
        if turn.is_some() {
            self.0.last_writer.store(hash_of(id), Ordering::Relaxed);
        }
        match Guarded::begin(&self.0.database).await {
            Err(error) if store::is_busy(&error) => {
                self.0.last_writer.store(0, Ordering::Relaxed);
                Ok(None)
            }
            begun => Ok(Some(Locked { inner: begun?, _turn: turn })),
        }
    }

    /// After [`Error::Busy`], whether it was this key's own transaction that held things up. SQLite
    /// has one writer, so there it is usually another key's.
    #[cfg(feature = "axum")]
    pub(crate) fn is_held_by_a_duplicate(&self, id: &OperationId) -> bool {
        !DB::HAS_ONE_WRITER || self.0.last_writer.load(Ordering::Relaxed) == hash_of(id)
    }

    /// Answers from the record that got there first.
    async fn defer_to_winner(&self, id: &OperationId, intent: Intent) -> Result<Ended, Error> {
        let record = self.read(id).await?.record;
        self.turn_away(self.admission(intent, None, record.as_ref()), record.as_ref())
    }

    /// The lost transaction holds its lock until it ends, so a read after taking that is final.
    async fn resolve_commit(
        &self,
        id: &OperationId,
        intent: Intent,
        cause: sqlx::Error,
    ) -> Result<Ended, Error> {
        let has_ended =
            self.lock(id, Until::Locked).await.is_ok_and(|(locked, _)| locked.is_some());
        match self.read(id).await.map(|read| read.record) {
            Ok(Some(record)) => {
                self.turn_away(self.admission(intent, None, Some(&record)), Some(&record))
            }
            Ok(None) if has_ended => Err(Error::Database(cause)),
            _ => Err(Error::CommitUnknown(cause)),
        }
    }
}

fn hash_of(id: &OperationId) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    Locked,
    LockedOrFound,
}

impl<DB: Backend> Transaction<DB> {
    /// Commits the effect, with the result that every retry will be given.
    ///
    /// If a duplicate got there first, this one is rolled back and the answer is a replay. If
    /// `COMMIT` gets no reply, the record is read to find out.
    ///
    /// # Errors
    /// After [`Error::CommitUnknown`] it may have committed. After any other error it did not.
    pub async fn commit(self, result: &[u8]) -> Result<Ended, Error> {
        let record = self.record(true, result)?;
        let Self { mut locked, ledger, id, intent, .. } = self;
        let committed = if let Some(sql) = DB::INSERT_AND_COMMIT {
            locked.inner.allow_commit();
            let written = ledger.write(On::Transaction(&mut *locked.inner), sql, &record).await;
            written.map(|_| locked.inner.release(&ledger.0.database))
        } else {
            let on = On::Transaction(&mut *locked.inner);
            if let Err(cause) = ledger.write(on, DB::SQL.served.insert_or_fail, &record).await {
                drop(locked);
                let has_winner = ledger.read(&id).await.is_ok_and(|read| read.record.is_some());
                return if has_winner {
                    ledger.defer_to_winner(&id, intent).await
                } else {
                    Err(cause.into())
                };
            }
            locked.inner.commit(&ledger.0.database).await
        };
        drop(locked._turn);
        match committed {
            Ok(()) => record.ended(false),
            Err(cause) => ledger.resolve_commit(&id, intent, cause).await,
        }
    }

    /// Rolls the effect back, and stores a rejection that every retry will be given.
    ///
    /// # Errors
    /// The rejection may not have been stored.
    pub async fn reject(self, result: &[u8]) -> Result<Ended, Error> {
        let record = self.record(false, result)?;
        let Self { locked, ledger, id, intent, .. } = self;
        locked.inner.rollback().await?;
        drop(locked._turn);
        if ledger.insert(&record).await? {
            return record.ended(false);
        }
        ledger.defer_to_winner(&id, intent).await
    }

    fn record(&self, committed: bool, result: &[u8]) -> Result<Record, Error> {
        self.ledger.check_size(result)?;
        let now = self.began.0 + self.began.1.elapsed().into();
        let mut kept = serving::Record::of_transaction(self.intent, committed, now);
        kept.result = Some(result.into());
        Ok(Record::new(self.id.clone(), kept))
    }
}

impl<DB: Backend> Deref for Transaction<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &DB::Connection {
        &self.locked.inner
    }
}

impl<DB: Backend> DerefMut for Transaction<DB> {
    fn deref_mut(&mut self) -> &mut DB::Connection {
        &mut self.locked.inner
    }
}

impl<DB: Backend> fmt::Debug for Transaction<DB> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transaction").field(&self.id).finish()
    }
}
