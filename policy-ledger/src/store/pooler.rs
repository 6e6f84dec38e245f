//! Finds out at start-up whether prepared statements survive between transactions.
//!
//! sqlx prepares every query, the user's too. A pooler in transaction mode hands each transaction
//! to any server connection, so unless it tracks those statements, requests fail at random.

use sqlx::{Connection, Pool};

use super::{Backend, has_code};
use crate::Error;

/// A prepared statement already exists, or does not.
const MISPLACED_STATEMENT: [&str; 2] = ["42P05", "26000"];

pub async fn refuse_a_transaction_pooler<DB: Backend>(pool: &Pool<DB>) -> Result<(), Error> {
    match probe(pool).await {
        Err(error) if has_code(&error, &MISPLACED_STATEMENT) => Err(Error::TransactionPooler),
        // The pool itself may still work, as when it already holds every connection that is allowed.
        _ => Ok(()),
    }
}

/// New connections give their first statements the same name. Through such a pooler, the names
/// clash on one server connection, or a statement is missing from another.
async fn probe<DB: Backend>(pool: &Pool<DB>) -> sqlx::Result<()> {
    let options = pool.connect_options();
    let mut first = DB::Connection::connect_with(&options).await?;
    let mut second = DB::Connection::connect_with(&options).await?;
    for _ in 0..2 {
        DB::fetch(&mut first, "SELECT 1", &[]).await?;
        DB::fetch(&mut second, "SELECT 1", &[]).await?;
    }
    first.close().await.and(second.close().await)
}
