//! A transaction that the user's code runs in, and that only the ledger can commit.
//!
//! sqlx gives no way to see the user's SQL, so the database itself refuses a raw `COMMIT`, and any
//! write that follows a raw `ROLLBACK`.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use policy_core::serving::MAX_RACES;
use sqlx::Connection;

use super::dialect::Guard;
use super::{Backend, Database, is_busy, make_idle};
use crate::unstoppable::Unstoppable;

/// Dropping it rolls back.
pub struct Guarded<DB: Backend> {
    /// It is taken once the ledger has ended the transaction, or by the drop.
    inner: Option<sqlx::Transaction<'static, DB>>,
    guard: Guard,
    blocks_commits: Arc<AtomicBool>,
}

impl<DB: Backend> Guarded<DB> {
    pub async fn begin(database: &Database<DB>) -> sqlx::Result<Self> {
        let pool = database.pool.clone();
        let guard = if database.shares_sessions { DB::SHARED_GUARD } else { DB::GUARD };
        // If it were dropped half way, nothing would reset the session.
        Unstoppable::new(async move {
            let inner = match pool.begin_with(guard.begin).await {
                // It also fails on a connection that other code left in a transaction.
                Err(error @ sqlx::Error::Database(_)) if !is_busy(&error) => {
                    let mut connection = pool.acquire().await?;
                    make_idle::<DB>(&mut connection).await?;
                    let begin = sqlx::SqlStr::from_static(guard.begin);
                    sqlx::Transaction::begin(connection, Some(begin)).await?
                }
                begun => begun?,
            };
            let blocks_commits = Arc::new(AtomicBool::new(true));
            let mut guarded =
                Self { inner: Some(inner), guard, blocks_commits: blocks_commits.clone() };
            DB::block_commits(&mut guarded, blocks_commits).await?;
            Ok(guarded)
        })
        .await
    }

    /// For a statement of the ledger's own that commits.
    pub fn allow_commit(&self) {
        self.blocks_commits.store(false, Ordering::SeqCst);
    }

    /// Fails if the user's code ended the transaction, or went on after an error that ruined it.
    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.allow_commit();
        let commit = self.guard.commit;
        DB::script(&mut self, commit).await?;
        self.release();
        Ok(())
    }

    /// For when a statement of the ledger's own has ended it.
    pub fn release(mut self) {
        self.inner = None;
    }

    /// Returns once its locks are released.
    pub async fn rollback(mut self) -> sqlx::Result<()> {
        let script = self.guard.rollback;
        roll_back::<DB>(&mut self, script).await?;
        self.release();
        Ok(())
    }
}

/// sqlx's own rollback goes by its count of nested transactions, which raw SQL can make wrong.
async fn roll_back<DB: Backend>(on: &mut DB::Connection, script: &'static str) -> sqlx::Result<()> {
    // sqlx queues the rollback of a nested transaction that is dropped. If that fails, the next
    // statement gets its error, and is not sent.
    let mut tries = 1..MAX_RACES;
    loop {
        match DB::script(on, script).await {
            Err(sqlx::Error::Database(_)) if tries.next().is_some() => {}
            ran => break ran?,
        }
    }
    // After a nested `begin` has failed, sqlx may believe that it has nothing left to end.
    if !on.is_in_transaction() {
        let _ = DB::script(on, "ROLLBACK").await;
    }
    Ok(())
}

impl<DB: Backend> Drop for Guarded<DB> {
    fn drop(&mut self) {
        self.allow_commit();
        let Some(mut inner) = self.inner.take() else { return };
        let script = self.guard.rollback;
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { roll_back::<DB>(&mut inner, script).await });
        }
    }
}

impl<DB: Backend> Deref for Guarded<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &DB::Connection {
        self.inner.as_ref().expect("it is open")
    }
}

impl<DB: Backend> DerefMut for Guarded<DB> {
    fn deref_mut(&mut self) -> &mut DB::Connection {
        self.inner.as_mut().expect("it is open")
    }
}
