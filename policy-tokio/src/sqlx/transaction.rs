//! A transaction that runs `BEGIN` and `COMMIT` itself, and so knows which side of the commit a
//! failure came on.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

use policy_core::call::CallOptions;
use policy_core::evidence::Finding;
use policy_core::protocol::postgres::{self, Phase};
use policy_core::{Destination, Observation, Signal, postgres_refuse_commit};
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, PgPool, Postgres, Row};

use super::reporting::{Reporter, Reporting};
use crate::driver::Driver;
use crate::hooks::Hooks;
use crate::{Answer, Classify, Client, Options, Outcome};

type Ending<T, E> = (Observation, Result<T, E>);

/// An isolation level, for [`transaction_at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// The database's own default.
    Default,
    /// `READ COMMITTED`.
    ReadCommitted,
    /// `REPEATABLE READ`.
    RepeatableRead,
    /// `SERIALIZABLE`.
    Serializable,
}

impl Isolation {
    /// sqlx hides the work's SQL, so Postgres itself has to refuse a `COMMIT` in it. That takes a
    /// query, after which the level is fixed.
    fn begin(self) -> AssertSqlSafe<String> {
        let set_level = match self {
            Self::Default => "",
            Self::ReadCommitted => "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;",
            Self::RepeatableRead => "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;",
            Self::Serializable => "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;",
        };
        AssertSqlSafe(format!("{}; {set_level} {}", postgres::BEGIN, postgres_refuse_commit!()))
    }
}

/// Runs `work` in a Postgres transaction, and commits it if `work` returns `Ok`.
///
/// A failure before the commit is retried or `Failed`. If the commit's reply is lost, it asks
/// Postgres what became of the transaction.
pub fn transaction<'a, T, E, F>(
    client: &'a Client,
    pool: &'a PgPool,
    work: F,
) -> impl Future<Output = Outcome<T, E>> + 'a
where
    F: AsyncFn(&mut PgConnection) -> Result<T, E> + 'a,
    T: Send + 'a,
    E: From<sqlx::Error> + Classify + 'a,
{
    transaction_at(client, pool, Isolation::Default, work)
}

/// As [`transaction`], at an isolation level of your choice.
pub fn transaction_at<'a, T, E, F>(
    client: &'a Client,
    pool: &'a PgPool,
    isolation: Isolation,
    work: F,
) -> impl Future<Output = Outcome<T, E>> + 'a
where
    F: AsyncFn(&mut PgConnection) -> Result<T, E> + 'a,
    T: Send + 'a,
    E: From<sqlx::Error> + Classify + 'a,
{
    Box::pin(async move {
        let attempts = &Attempts { pool, isolation, committing: Mutex::default() };
        let work = &work;
        let mut hooks = Box::<Hooks<'_, T>>::default();
        hooks.reconcile = Some(Box::new(move |_| Box::pin(attempts.look())));
        let mut options = CallOptions::default();
        options.assumed_destination = Destination::Fenced;
        options.overrides_destination = true;
        let work = Reporting { client, attempt: move |reporter| attempts.attempt(work, reporter) };
        let mut driver = pin!(Driver::new(work, Options::new(), options, Some(hooks)));
        poll_fn(|cx| driver.as_mut().poll_answer(cx, Outcome::of)).await
    })
}

struct Attempts<'a, T> {
    pool: &'a PgPool,
    isolation: Isolation,
    /// Each transaction whose `COMMIT` was sent. It has no name if the work ended it by itself.
    committing: Mutex<Vec<(Option<String>, Option<T>)>>,
}

/// Closes a connection that is abandoned, which rolls back. The pool would wait for it instead.
struct Lent(Option<PoolConnection<Postgres>>);

impl Drop for Lent {
    fn drop(&mut self) {
        drop(self.0.take().map(PoolConnection::detach));
    }
}

impl<T> Attempts<'_, T> {
    async fn attempt<E: From<sqlx::Error> + Classify>(
        &self,
        work: &impl AsyncFn(&mut PgConnection) -> Result<T, E>,
        reporter: Reporter,
    ) -> Ending<T, E> {
        reporter.report(postgres::observe(None, Phase::BeforeCommit)).await;
        let mut lent = Lent(None);
        let connection = match self.pool.acquire().await {
            Ok(connection) => lent.0.insert(connection),
            Err(error) => return broken(error, Phase::Connecting),
        };
        let ending = self.run(connection, work, reporter).await;
        // After work that ended the transaction itself, sqlx cannot tell whether another is open.
        if ending.0.signal() != Signal::Unrecognised {
            drop(lent.0.take());
        }
        ending
    }

    async fn run<E: From<sqlx::Error> + Classify>(
        &self,
        connection: &mut PgConnection,
        work: &impl AsyncFn(&mut PgConnection) -> Result<T, E>,
        reporter: Reporter,
    ) -> Ending<T, E> {
        let mut open = match connection.begin_with(self.isolation.begin()).await {
            Ok(open) => open,
            // As when other code left a transaction open, which sqlx has now rolled back.
            Err(error) => return (postgres::observe(None, Phase::BeforeCommit), Err(error.into())),
        };
        let result = work(&mut open).await;
        let (name, value) = match (name_of(&mut open).await, result) {
            (Ok(None), _) => {
                self.committing().push((None, None));
                let error = sqlx::Error::Protocol("the work ended the transaction itself".into());
                return (Signal::Unrecognised.into(), Err(error.into()));
            }
            (name, Err(error)) => {
                return (
                    postgres::observe_rollback(error.sqlstate().as_deref(), name.is_ok()),
                    Err(error),
                );
            }
            (Err(error), Ok(_)) => return broken(error, Phase::BeforeCommit),
            (Ok(name), Ok(value)) => (name, value),
        };
        reporter.report(Signal::TimedOut.into()).await;
        self.committing().push((name.clone(), Some(value)));
        match open.commit().await {
            Ok(()) => {
                (Signal::Success.into(), Ok(self.result_of(&name).expect("it was just kept")))
            }
            Err(error) => broken(error, Phase::Committing),
        }
    }

    async fn look(&self) -> Answer<T> {
        let names: Vec<_> = self.committing().iter().map(|(name, _)| name.clone()).collect();
        for name in names {
            // A role may lack the right to do this, and the transaction can still end by itself.
            let _ = sqlx::query(postgres::END_IF_IDLE).bind(&name).execute(self.pool).await;
            let status = sqlx::query_scalar(postgres::TRANSACTION_STATUS).bind(&name);
            let status: Option<String> = status.fetch_one(self.pool).await.unwrap_or_default();
            match postgres::finding(status.as_deref()) {
                Finding::AbsentBehindFence => {}
                Finding::Committed => return Answer::Committed(self.result_of(&name)),
                finding => return finding.into(),
            }
        }
        Answer::AbsentBehindFence
    }

    fn result_of(&self, name: &Option<String>) -> Option<T> {
        self.committing().iter_mut().find(|(known, _)| known == name)?.1.take()
    }

    fn committing(&self) -> MutexGuard<'_, Vec<(Option<String>, Option<T>)>> {
        self.committing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `None` if the work ended the transaction by itself, so that some of its writes may stand.
async fn name_of(open: &mut PgConnection) -> sqlx::Result<Option<String>> {
    let allow_commit = format!("CLOSE indoubt; {}", postgres::NAME_OWN_TRANSACTION);
    let error = match open.fetch_one(AssertSqlSafe(allow_commit)).await {
        Err(error @ sqlx::Error::Database(_)) => error,
        named => return named?.try_get(0),
    };
    match open.fetch_all(postgres::PROVE_ROLLBACK).await {
        Ok(proof) if proof.first().is_some_and(|row| row.get(0)) => Err(error),
        Ok(_) | Err(sqlx::Error::Database(_)) => Ok(None),
        Err(_) => Err(error),
    }
}

fn broken<T, E: From<sqlx::Error>>(error: sqlx::Error, phase: Phase) -> Ending<T, E> {
    (postgres::observe(error.sqlstate().as_deref(), phase), Err(error.into()))
}
