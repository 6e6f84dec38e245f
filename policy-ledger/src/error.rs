//! Why the ledger did not do what was asked.

use policy_core::serving::store::Failure;
use policy_core::serving::{CompensationRefusal, Refusal};

use crate::Status;

/// Why the ledger did not do what was asked. After any of these, start no effect.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The key is bound to another intent. The stored operation is untouched.
    #[error("{}", Failure::Conflict)]
    Conflict,
    /// Another transaction held the key, or on SQLite the database, for the whole wait.
    #[error("{}", Failure::Busy)]
    Busy,
    /// The operation has no ending yet. Its status says what it is waiting for.
    #[error("the operation has not ended: {}", .0.reason.sentence())]
    Unfinished(Box<Status>),
    /// The caller had already stopped waiting, so nothing was recorded.
    #[error("{}", Failure::Expired)]
    Expired,
    /// No record is visible. That is never final, because a transaction may be about to commit one.
    #[error("{}", Failure::NotFound)]
    NotFound,
    /// A worker or an operator may not go on.
    #[error("{}", .0.sentence())]
    Refused(#[from] Refusal),
    /// The compensation may not run yet, or at all.
    #[error("{}", .0.sentence())]
    CannotCompensate(#[from] CompensationRefusal),
    /// An argument is unusable.
    #[error("{0}")]
    Invalid(String),
    /// A result is over [`Settings::max_result_bytes`](crate::Settings::max_result_bytes).
    #[error("{}", Failure::ResultTooLarge(*.0))]
    ResultTooLarge(usize),
    /// A durable call's payload is over the limit, so nothing was recorded.
    #[error("{}", Failure::PayloadTooLarge(*.0))]
    PayloadTooLarge(usize),
    /// The database failed. If this ended a [`Transaction`](crate::Transaction), it did not commit.
    #[error("the ledger's database failed: {0}")]
    Database(#[from] sqlx::Error),
    /// `COMMIT` got no answer, and the record could not be read. Retry with the same key.
    #[error("the commit got no answer, and may have happened: {0}")]
    CommitUnknown(#[source] sqlx::Error),
    /// A later version of this crate has migrated the database.
    #[error("{}", Failure::NewerSchema(*.found, *.known))]
    NewerSchema {
        /// The database's version.
        found: i64,
        /// The latest version that this crate knows.
        known: i64,
    },
    /// The tables are missing or out of date, and the role may not create or read them.
    #[error("{}: {}", Failure::CannotMigrate, .0)]
    CannotMigrate(#[source] sqlx::Error),
    /// A connection pooler loses prepared statements between transactions.
    #[error(
        "prepared statements do not survive between transactions, as behind PgBouncer in \
         transaction mode; set max_prepared_statements = 200 in PgBouncer 1.21 or later, or set \
         pool_mode = session"
    )]
    TransactionPooler,
    /// The connection has no open transaction, so the write would have committed by itself.
    #[error("{}", Failure::NoTransaction)]
    NoTransaction,
    /// A stored record cannot be read.
    #[error("{}", Failure::Damaged(.0))]
    Damaged(String),
}
