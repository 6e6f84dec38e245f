//! Finds out at start-up whether sessions and prepared statements survive between transactions.
//!
//! sqlx prepares every query, the user's too. A pooler in transaction mode hands each transaction
//! to any server connection, so unless it tracks those statements, requests fail at random.

use std::time::Duration;

use sqlx::{Connection, Pool};

use super::{Backend, has_code, within};
use crate::Error;

/// A prepared statement already exists, or does not.
const MISPLACED_STATEMENT: [&str; 2] = ["42P05", "26000"];

/// Whether a pooler moves sessions between clients. One that also loses statements is refused.
pub async fn shares_sessions<DB: Backend>(
    pool: &Pool<DB>,
    limit: Option<Duration>,
) -> Result<bool, Error> {
    match within(limit, probe(pool)).await {
        Err(error) if has_code(&error, &MISPLACED_STATEMENT) => Err(Error::TransactionPooler),
        // The pool itself may still work, as when it already holds every connection that is allowed.
        probed => Ok(probed.unwrap_or(false)),
    }
}

/// New connections give their first statements the same name. Through such a pooler, the names
/// clash on one server connection, or a statement is missing from another. If it tracks them, two
/// clients still meet one server process, or one client meets two.
async fn probe<DB: Backend>(pool: &Pool<DB>) -> sqlx::Result<bool> {
    let options = pool.connect_options();
    let mut first = DB::Connection::connect_with(&options).await?;
    let mut second = DB::Connection::connect_with(&options).await?;
    let own = server_process::<DB>(&mut first).await?;
    let mut is_shared = false;
    for _ in 0..2 {
        is_shared |= server_process::<DB>(&mut first).await? != own;
        is_shared |= server_process::<DB>(&mut second).await? == own;
    }
    let _ = first.close().await.and(second.close().await);
    Ok(is_shared)
}

async fn server_process<DB: Backend>(on: &mut DB::Connection) -> sqlx::Result<Option<i64>> {
    DB::number(&DB::fetch(on, "SELECT pg_backend_pid()::bigint", &[]).await?.remove(0), 0)
}
