//! A transaction that the user's code runs in, and that only the ledger can commit.
//!
//! sqlx gives no way to see the user's SQL, so the database itself refuses a raw `COMMIT`, and any
//! write that follows a raw `ROLLBACK`.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use policy_core::serving::MAX_RACES;
use sqlx::{Connection, SqlStr};
use sqlx_core::transaction::TransactionManager;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use super::dialect::Guard;
use super::{Backend, Borrowed, Database, is_busy, make_idle};
use crate::unstoppable::Unstoppable;

/// However busy it is, a connection goes back after this long, so that the pool can retire it.
const LONGEST_LOAN: Duration = Duration::from_secs(1);

/// One connection's worth of the ledger's share of the pool.
type Share = Arc<OwnedSemaphorePermit>;

/// Dropping it rolls back.
pub struct Guarded<DB: Backend> {
    /// It is taken once the ledger has ended the transaction, or by the drop.
    inner: Option<Open<DB>>,
    share: Share,
    guard: Guard,
    blocks_commits: Arc<AtomicBool>,
}

/// In place of sqlx's `Transaction`, whose connection cannot be closed.
pub struct Open<DB: Backend> {
    connection: Borrowed<DB>,
    borrowed_at: Instant,
}

impl<DB: Backend> Guarded<DB> {
    pub async fn begin(database: &Database<DB>) -> sqlx::Result<Self> {
        let share = database.transactions.clone().acquire_owned();
        let share = timeout(database.pool.options().get_acquire_timeout(), share).await;
        let share = Arc::new(share.ok().and_then(Result::ok).ok_or(sqlx::Error::PoolTimedOut)?);
        let mut guarded = match Self::begin_again(database, share.clone()).await {
            Some(Err(error)) if !may_pass_on_another_connection(&error) => return Err(error),
            Some(Ok(guarded)) => guarded,
            _ => Self::begin_afresh(database, share).await?,
        };
        let blocks_commits = guarded.blocks_commits.clone();
        DB::block_commits(&mut guarded, blocks_commits).await?;
        Ok(guarded)
    }

    /// `None` if no connection is lingering.
    async fn begin_again(database: &Database<DB>, share: Share) -> Option<sqlx::Result<Self>> {
        let script = database.begin_again.clone()?;
        let mut guarded = Self::new(database.lingering.take()?, share, database.guard);
        let begun = guarded.connection().run(|on| DB::script(on, script)).await;
        Some(begun.map(|()| guarded))
    }

    async fn begin_afresh(database: &Database<DB>, share: Share) -> sqlx::Result<Self> {
        let Database { guard, limit, .. } = *database;
        let pool = database.pool.clone();
        let script = database.begin.clone();
        // The script makes it idle as our own pool would, without a round trip of its own.
        let unchecked = database.lends_idle.then(|| Borrowed::unchecked(&pool, limit)).flatten();
        // If it were dropped half way, nothing would reset the session.
        Unstoppable::new(async move {
            let mut connection = match unchecked {
                Some(connection) => connection,
                None => Borrowed::from(&pool, limit).await?,
            };
            match begin(&mut connection, script.clone()).await {
                Err(error) if may_pass_on_another_connection(&error) => {
                    drop(connection);
                    connection = Borrowed::from(&pool, limit).await?;
                    connection.run(|on| Box::pin(make_idle::<DB>(on))).await?;
                    begin(&mut connection, script).await?;
                }
                begun => begun?,
            }
            Ok(Self::new(Open { connection, borrowed_at: Instant::now() }, share, guard))
        })
        .await
    }

    fn new(open: Open<DB>, share: Share, guard: Guard) -> Self {
        Self { inner: Some(open), share, guard, blocks_commits: Arc::new(AtomicBool::new(true)) }
    }

    /// For a statement of the ledger's own that commits.
    pub fn allow_commit(&self) {
        self.blocks_commits.store(false, Ordering::SeqCst);
    }

    /// Fails if the user's code ended the transaction, or went on after an error that ruined it.
    pub async fn commit(mut self, database: &Database<DB>) -> sqlx::Result<()> {
        self.allow_commit();
        let commit = self.guard.commit;
        self.connection().run(|on| DB::script(on, commit)).await?;
        self.release(database);
        Ok(())
    }

    /// For when a statement of the ledger's own has committed it.
    pub fn release(mut self, database: &Database<DB>) {
        let Some(open) = self.inner.take() else { return };
        // With any other count, sqlx would not turn the next handler's `begin` into a savepoint.
        let is_counted = DB::TransactionManager::get_transaction_depth(&open.connection) == 1;
        let may_linger = self.guard.begin_again.is_some() && is_counted;
        if may_linger && open.borrowed_at.elapsed() < LONGEST_LOAN {
            database.lingering.keep(open);
        }
    }

    /// Returns once its locks are released.
    pub async fn rollback(mut self) -> sqlx::Result<()> {
        let script = self.guard.rollback;
        roll_back(self.connection(), script).await?;
        self.inner = None;
        Ok(())
    }

    fn connection(&mut self) -> &mut Borrowed<DB> {
        &mut self.inner.as_mut().expect("it is open").connection
    }
}

/// The connection may have died while it was idle, or other code may have left a transaction on it.
fn may_pass_on_another_connection(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() != std::io::ErrorKind::TimedOut,
        sqlx::Error::Database(_) => !is_busy(error),
        _ => false,
    }
}

async fn begin<DB: Backend>(connection: &mut Borrowed<DB>, script: SqlStr) -> sqlx::Result<()> {
    connection.run(|on| Box::pin(DB::TransactionManager::begin(on, Some(script)))).await
}

/// sqlx's own rollback goes by its count of nested transactions, which raw SQL can make wrong.
async fn roll_back<DB: Backend>(
    connection: &mut Borrowed<DB>,
    script: &'static str,
) -> sqlx::Result<()> {
    // sqlx queues the rollback of a nested transaction that is dropped. If that fails, the next
    // statement gets its error, and is not sent.
    let mut tries = 1..MAX_RACES;
    // Closing a spoilt connection rolls back.
    while !connection.is_spoilt {
        match connection.run(|on| DB::gives_rows(on, script)).await {
            Err(sqlx::Error::Database(_)) if tries.next().is_some() => {}
            is_read_only => {
                connection.is_spoilt |= is_read_only?;
                break;
            }
        }
    }
    // After a nested `begin` has failed, sqlx may believe that it has nothing left to end.
    if !connection.is_spoilt && !connection.is_in_transaction() {
        let _ = connection.run(|on| DB::script(on, "ROLLBACK")).await;
    }
    Ok(())
}

impl<DB: Backend> Drop for Open<DB> {
    fn drop(&mut self) {
        DB::TransactionManager::start_rollback(&mut self.connection);
    }
}

impl<DB: Backend> Drop for Guarded<DB> {
    fn drop(&mut self) {
        self.allow_commit();
        let Some(mut inner) = self.inner.take() else { return };
        let script = self.guard.rollback;
        let share = self.share.clone();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                let _share = share;
                roll_back(&mut inner.connection, script).await
            });
        }
    }
}

impl<DB: Backend> Deref for Guarded<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &DB::Connection {
        &self.inner.as_ref().expect("it is open").connection
    }
}

impl<DB: Backend> DerefMut for Guarded<DB> {
    fn deref_mut(&mut self) -> &mut DB::Connection {
        self.connection()
    }
}
