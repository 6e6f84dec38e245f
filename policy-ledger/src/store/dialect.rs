//! What the Rust ledger does differently on each database.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[cfg(feature = "postgres")]
use policy_core::postgres_refuse_commit;

use super::{Driver, sql};
use crate::BoxFuture;

type Done<'a, T> = BoxFuture<'a, sqlx::Result<T>>;

/// The scripts around a transaction that the user's code also runs in.
#[derive(Clone, Copy)]
pub struct Guard {
    pub begin: &'static str,
    /// Fails unless it commits the transaction that `begin` began. It then begins an empty one,
    /// because sqlx expects to end a transaction itself.
    pub commit: &'static str,
    /// Rolls back whatever is open, if anything is, and undoes what `begin` did to the session.
    /// It gives a row if the session is read-only, which only the user's code may have been told.
    pub rollback: &'static str,
    /// Takes the place of `begin` in that empty transaction, on a connection that has
    /// [lingered](super::Lingering). Without one, none lingers.
    pub begin_again: Option<&'static str>,
}

pub trait Dialect: Driver {
    const SQL: sql::Statements;
    const GUARD: Guard;
    /// For a session that other clients share, and that must therefore be left as it is.
    const SHARED_GUARD: Guard = Self::GUARD;
    /// For the ledger's own pool. A user's may have hooks that must run between two uses.
    const OWN_GUARD: Guard;
    /// Inserts the record and commits as [`Guard::commit`] does, if one statement can do both.
    const INSERT_AND_COMMIT: Option<&'static str> = None;
    /// Keeps what the user's transaction has written from committing, and leaves it to them to end.
    const UNDO: &'static str;
    const HAS_ONE_WRITER: bool;

    fn has_transaction(on: &mut Self::Connection) -> Done<'_, bool>;

    /// Calls `wake` each time that another process enqueues, if the database can tell. It never ends.
    fn listen<'a>(_: &'a sqlx::Pool<Self>, _wake: &'a (dyn Fn() + Sync)) -> BoxFuture<'a, ()> {
        Box::pin(std::future::pending())
    }

    /// Has commits synced to disk, unless the statements see to that. Gives the script that undoes it.
    fn sync_commits(_: &mut Self::Connection) -> Done<'_, Option<&'static str>> {
        Box::pin(async { Ok(None) })
    }

    /// Turns each commit into a rollback while the flag is set, unless [`Guard::begin`] sees to that.
    fn block_commits(_: &mut Self::Connection, _: Arc<AtomicBool>) -> Done<'_, ()> {
        Box::pin(async { Ok(()) })
    }
}

#[cfg(feature = "sqlite")]
impl Dialect for sqlx::Sqlite {
    const SQL: sql::Statements = sql::SQLITE;
    // The last `BEGIN` takes no lock.
    const GUARD: Guard = Guard {
        begin: sql::SQLITE.begin,
        commit: "RELEASE indoubt; COMMIT; BEGIN",
        rollback: "SAVEPOINT indoubt; ROLLBACK",
        begin_again: None,
    };
    const OWN_GUARD: Guard =
        Guard { begin_again: Some("ROLLBACK; BEGIN IMMEDIATE; SAVEPOINT indoubt"), ..Self::GUARD };
    /// Joined, to save trips to sqlx's thread.
    const INSERT_AND_COMMIT: Option<&'static str> =
        Some(concat!("RELEASE indoubt; ", sql::insert_served!(), "; COMMIT; BEGIN"));
    const UNDO: &'static str = "ROLLBACK; BEGIN";
    const HAS_ONE_WRITER: bool = true;

    fn has_transaction(on: &mut Self::Connection) -> Done<'_, bool> {
        Box::pin(async {
            match Self::script(on, sql::MAKE_IDLE).await {
                Err(error) if super::has_code(&error, &["1"]) => Ok(true),
                ran => ran.map(|()| false),
            }
        })
    }

    fn sync_commits(on: &mut Self::Connection) -> Done<'_, Option<&'static str>> {
        Box::pin(async {
            let level = Self::number(&Self::fetch(on, sql::READ_SYNC, &[]).await?.remove(0), 0)?;
            let restore = sql::RESTORE_SYNC.get(level.unwrap_or(0) as usize).copied();
            if restore.is_some() {
                Self::script(on, sql::RAISE_SYNC).await?;
            }
            Ok(restore)
        })
    }

    fn block_commits(on: &mut Self::Connection, is_blocked: Arc<AtomicBool>) -> Done<'_, ()> {
        let may_commit = move || !is_blocked.load(std::sync::atomic::Ordering::SeqCst);
        Box::pin(async {
            on.lock_handle().await?.set_commit_hook(may_commit);
            Ok(())
        })
    }
}

#[cfg(feature = "postgres")]
macro_rules! if_read_only {
    () => {
        "; SELECT 1 WHERE current_setting('default_transaction_read_only')::bool OR pg_is_in_recovery()"
    };
}

#[cfg(feature = "postgres")]
impl Dialect for sqlx::Postgres {
    const SQL: sql::Statements = sql::POSTGRES;
    // Each begins by rolling back whatever other code left open.
    // The session is read-only around the transaction, so a write after a raw `ROLLBACK` fails.
    // `AND CHAIN` carries the earlier access mode over to the transaction itself.
    const GUARD: Guard = Guard {
        begin: concat!(
            "BEGIN; ROLLBACK; BEGIN; SET default_transaction_read_only = on; END AND CHAIN; ",
            postgres_refuse_commit!()
        ),
        commit: "CLOSE indoubt; RESET default_transaction_read_only; COMMIT; BEGIN",
        rollback: concat!(
            "ROLLBACK; BEGIN; RESET default_transaction_read_only; END AND CHAIN",
            if_read_only!()
        ),
        begin_again: None,
    };
    const OWN_GUARD: Guard = Guard {
        begin_again: Some(concat!(
            "SET default_transaction_read_only = on; END AND CHAIN; ",
            postgres_refuse_commit!()
        )),
        ..Self::GUARD
    };
    const SHARED_GUARD: Guard = Guard {
        begin: concat!("BEGIN; ROLLBACK; BEGIN; ", postgres_refuse_commit!()),
        commit: "CLOSE indoubt; COMMIT; BEGIN",
        rollback: concat!("ROLLBACK; BEGIN", if_read_only!()),
        begin_again: None,
    };
    const UNDO: &'static str =
        "SELECT 'the result was not stored, so this transaction must not commit'::int";
    const HAS_ONE_WRITER: bool = false;

    /// It has a connection of its own, so that the user's pool keeps all of theirs.
    fn listen<'a>(pool: &'a sqlx::PgPool, wake: &'a (dyn Fn() + Sync)) -> BoxFuture<'a, ()> {
        let options = sqlx::postgres::PgConnectOptions::clone(&pool.connect_options());
        let own =
            sqlx::postgres::PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
        Box::pin(async move {
            loop {
                // Workers also poll, so a failure here only delays a call.
                if let Ok(mut listener) = sqlx::postgres::PgListener::connect_with(&own).await
                    && listener.listen("indoubt").await.is_ok()
                {
                    while listener.recv().await.is_ok() {
                        wake();
                    }
                }
                tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            }
        })
    }

    fn has_transaction(on: &mut Self::Connection) -> Done<'_, bool> {
        const NO_ACTIVE_TRANSACTION: &str = "25P01";
        Box::pin(async {
            match Self::script(on, "SAVEPOINT indoubt; RELEASE indoubt").await {
                Err(error) if super::has_code(&error, &[NO_ACTIVE_TRANSACTION]) => Ok(false),
                ran => ran.map(|()| true),
            }
        })
    }
}
