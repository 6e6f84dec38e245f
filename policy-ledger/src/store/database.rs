//! The pool, which other code shares, and running one statement on it.

use std::sync::Arc;
use std::time::Duration;

use policy_core::protocol::postgres::SERIALIZATION_FAILURE;
use policy_core::serving::MAX_RACES;
use policy_core::serving::store::max_transactions;
use sqlx::{AssertSqlSafe, Pool, SqlSafeStr, SqlStr};
use tokio::sync::Semaphore;

use super::dialect::Guard;
use super::guarded::Open;
use super::namespaces::{LOCATE, Namespaces};
use super::rows::present;
use super::sql::{MAKE_IDLE, limit_silence};
use super::{Backend, Borrowed, Lingering, Value, has_code, shares_sessions, within};
use crate::{Error, Settings};

/// Where a statement runs.
pub enum On<'a, DB: Backend> {
    /// By itself. A write has then been committed, and synced to disk.
    Pool,
    /// In the transaction that is open on this connection.
    Transaction(&'a mut DB::Connection),
}

#[cfg(feature = "durable")]
impl<DB: Backend> On<'_, DB> {
    /// The same place, for one statement.
    pub fn again(&mut self) -> On<'_, DB> {
        match self {
            Self::Pool => On::Pool,
            Self::Transaction(connection) => On::Transaction(&mut **connection),
        }
    }
}

pub struct Database<DB: Backend> {
    pub pool: Pool<DB>,
    pub namespaces: Namespaces,
    /// Whether that is the default isolation level.
    pub is_serializable: bool,
    pub guard: Guard,
    /// The guard's two scripts, with a limit on how long a hook or a handler can stay silent.
    pub begin: SqlStr,
    pub begin_again: Option<SqlStr>,
    pub lingering: Lingering<Open<DB>>,
    /// Whether the pool itself ends a transaction that was left open.
    pub lends_idle: bool,
    /// For each statement. SQLite cannot go silent, and has a busy timeout of its own.
    pub limit: Option<Duration>,
    /// The ledger's share of the pool, for transactions that the user's code runs in.
    pub transactions: Arc<Semaphore>,
}

impl<DB: Backend> Database<DB> {
    /// `guard` is for a pool whose sessions no pooler shares.
    pub async fn locate(pool: Pool<DB>, guard: Guard, settings: &Settings) -> Result<Self, Error> {
        let limits = settings.time_limits();
        let share = max_transactions(pool.options().get_max_connections());
        let mut database = Self {
            pool,
            namespaces: Namespaces { served: None, calls: None },
            is_serializable: false,
            guard,
            begin: SqlStr::from_static(guard.begin),
            begin_again: guard.begin_again.map(SqlStr::from_static),
            lingering: Lingering::new(),
            lends_idle: false,
            limit: (!DB::HAS_ONE_WRITER).then(|| limits.statement.into()),
            transactions: Arc::new(Semaphore::new(share as usize)),
        };
        if !DB::HAS_ONE_WRITER {
            if shares_sessions(&database.pool, database.limit).await? {
                database.guard = DB::SHARED_GUARD;
            }
            let silence_ms = Value::number((limits.silence.as_micros() / 1_000) as i64);
            let chosen = [Value::Text(settings.schema.as_deref()), silence_ms];
            let row = database.fetch(On::Pool, LOCATE, &chosen).await?.remove(0);
            database.namespaces =
                Namespaces { served: DB::text(&row, 0)?, calls: DB::text(&row, 1)? };
            database.is_serializable = DB::number(&row, 2)? == Some(1);
            let silence = limit_silence(present(DB::number(&row, 3)?)? as u32);
            database.begin = joined(database.guard.begin, &silence);
            database.begin_again = database.guard.begin_again.map(|it| joined(it, &silence));
        }
        Ok(database)
    }

    pub async fn fetch(
        &self,
        on: On<'_, DB>,
        sql: &str,
        values: &[Value<'_>],
    ) -> sqlx::Result<Vec<DB::Row>> {
        let sql = self.namespaces.qualify(sql);
        match on {
            On::Transaction(connection) => {
                within(self.limit, DB::fetch(connection, AssertSqlSafe(sql), values)).await
            }
            On::Pool => self.fetch_alone(&sql, values).await,
        }
    }

    /// Where `READ COMMITTED` would wait for a rival's write, a stricter level fails instead.
    async fn fetch_alone(&self, sql: &str, values: &[Value<'_>]) -> sqlx::Result<Vec<DB::Row>> {
        let mut connection = Borrowed::from(&self.pool, self.limit).await?;
        if !self.lends_idle {
            connection.run(|on| Box::pin(make_idle::<DB>(on))).await?;
        }
        let is_write = !sql.starts_with("SELECT");
        let restore = if is_write { DB::sync_commits(&mut connection).await? } else { None };
        let mut tries = 1..MAX_RACES;
        let rows = loop {
            match connection.run(|on| DB::fetch(on, AssertSqlSafe(sql), values)).await {
                Err(error)
                    if has_code(&error, &[SERIALIZATION_FAILURE]) && tries.next().is_some() => {}
                rows => break rows,
            }
        };
        if let Some(restore) = restore {
            // The write stands, and a connection that syncs too often is still correct.
            let _ = DB::script(&mut connection, restore).await;
        }
        rows
    }
}

/// It is cheap to clone.
fn joined(script: &str, ending: &str) -> SqlStr {
    AssertSqlSafe(Arc::<str>::from([script, ending].concat())).into_sql_str()
}

/// Rolls back a transaction that other code left open. A write would join it, and never commit.
pub async fn make_idle<DB: Backend>(connection: &mut DB::Connection) -> sqlx::Result<()> {
    match DB::script(connection, MAKE_IDLE).await {
        Ok(()) => Ok(()),
        Err(error) => DB::script(connection, "ROLLBACK").await.map_err(|_| error),
    }
}

/// Refuses a connection on which a write would commit by itself.
pub async fn require_transaction<DB: Backend>(on: &mut DB::Connection) -> Result<(), Error> {
    match DB::has_transaction(on).await? {
        true => Ok(()),
        false => Err(Error::NoTransaction),
    }
}
