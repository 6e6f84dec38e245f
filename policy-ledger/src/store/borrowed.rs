//! A connection from the pool, which is closed if it goes silent, read-only or dead.

use std::io;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use policy_core::protocol::postgres::spoils_connection;
use sqlx::Pool;
use sqlx::pool::PoolConnection;
use tokio::time::timeout;

use super::Backend;
use crate::BoxFuture;

pub struct Borrowed<DB: Backend> {
    /// Only the drop takes it.
    connection: Option<PoolConnection<DB>>,
    /// SQLite has none. Its connections are never closed, since one may hold a database in memory.
    limit: Option<Duration>,
    pub is_spoilt: bool,
}

impl<DB: Backend> Borrowed<DB> {
    pub async fn from(pool: &Pool<DB>, limit: Option<Duration>) -> sqlx::Result<Self> {
        let connection = Some(within(limit, pool.acquire()).await?);
        Ok(Self { connection, limit, is_spoilt: false })
    }

    /// An idle connection, without the pool's checks on it.
    pub fn unchecked(pool: &Pool<DB>, limit: Option<Duration>) -> Option<Self> {
        Some(Self { connection: Some(pool.try_acquire()?), limit, is_spoilt: false })
    }

    pub async fn run<T>(
        &mut self,
        statement: impl FnOnce(&mut DB::Connection) -> BoxFuture<'_, sqlx::Result<T>>,
    ) -> sqlx::Result<T> {
        let ran = within(self.limit, statement(self)).await;
        if let (Err(error), Some(_)) = (&ran, self.limit) {
            let sqlstate = error.as_database_error().and_then(|error| error.code());
            self.is_spoilt |= spoils_connection(sqlstate.as_deref());
        }
        ran
    }
}

/// A statement that passes its limit may still commit, as when its connection is lost.
pub async fn within<T>(
    limit: Option<Duration>,
    work: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    let Some(limit) = limit else { return work.await };
    timeout(limit, work).await.unwrap_or_else(|_| {
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer within {limit:?}")).into())
    })
}

impl<DB: Backend> Drop for Borrowed<DB> {
    fn drop(&mut self) {
        let (Some(mut connection), Some(limit)) = (self.connection.take(), self.limit) else {
            return;
        };
        if self.is_spoilt {
            drop(connection.detach());
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            // sqlx pings a connection that it is given back, and would wait for ever.
            runtime.spawn(timeout(limit, connection.return_to_pool()));
        }
    }
}

impl<DB: Backend> Deref for Borrowed<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &DB::Connection {
        self.connection.as_ref().expect("it has not been dropped")
    }
}

impl<DB: Backend> DerefMut for Borrowed<DB> {
    fn deref_mut(&mut self) -> &mut DB::Connection {
        self.connection.as_mut().expect("it has not been dropped")
    }
}
