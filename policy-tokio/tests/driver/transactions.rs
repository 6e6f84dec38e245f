//! The transaction helper on a real Postgres, judged by the rows that it holds.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use policy_tokio::sqlx::{Isolation, transaction, transaction_at};
use policy_tokio::{Outcome, Verdict};
use rig::{Fault, Postgres, Toward};
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, Executor, PgPool};

use crate::client;

const INSERT: &str = "INSERT INTO orders (item) VALUES (1) RETURNING id";

async fn orders(url: &str) -> PgPool {
    let pool = PgPool::connect(url).await.unwrap();
    let create = "CREATE TABLE orders (id SERIAL, item INT UNIQUE DEFERRABLE INITIALLY DEFERRED)";
    pool.execute(create).await.unwrap();
    pool
}

async fn ids(pool: &PgPool) -> Vec<i32> {
    sqlx::query_scalar("SELECT id FROM orders").fetch_all(pool).await.unwrap()
}

#[tokio::test]
async fn a_transaction_commits_once_wherever_its_connection_breaks() {
    let (server, never) = (Postgres::shared(), Duration::from_secs(3_600));
    for (text, toward, fault, attempts) in [
        ("nothing", Toward::Server, Fault::Cut, 1),
        ("BEGIN", Toward::Server, Fault::Cut, 2),
        ("INSERT 0 1", Toward::Client, Fault::Cut, 2),
        ("txid_current", Toward::Server, Fault::CutThenDeliver(Duration::ZERO), 2),
        ("BEGIN", Toward::Client, Fault::Delay(never), 2),
        ("COMMIT", Toward::Server, Fault::Cut, 2),
        ("COMMIT", Toward::Server, Fault::CutThenDeliver(never), 2),
        ("COMMIT\0Z", Toward::Client, Fault::Cut, 1),
        ("COMMIT\0Z", Toward::Client, Fault::Delay(never), 1),
    ] {
        let (url, has_struck) = (server.database(), AtomicBool::new(false));
        let rule = move |going: Toward, chunk: &[u8]| {
            let is_it = going == toward && String::from_utf8_lossy(chunk).contains(text);
            if is_it && !has_struck.swap(true, SeqCst) { fault } else { Fault::None }
        };
        let (direct, proxy) = (orders(&url).await, rig::proxy(server.address, rule).await);
        let pool =
            PgPool::connect_lazy(&url.replace(&server.address.to_string(), &proxy.to_string()))
                .unwrap();
        // It is spawned, because a server's handler must be `Send`.
        let outcome: Outcome<i32, sqlx::Error> = tokio::spawn(async move {
            let client = client(&["attempt_timeout = '3s'"]);
            transaction(&client, &pool, async |tx| sqlx::query_scalar(INSERT).fetch_one(tx).await)
                .await
        })
        .await
        .unwrap();
        assert_eq!(outcome.report().attempts(), attempts, "{text} {fault:?} {outcome:?}");
        assert_eq!(ids(&direct).await, [outcome.into_result().unwrap()]);
    }
}

#[tokio::test]
async fn work_chooses_its_level_and_commits_nothing_that_other_code_left_open() {
    let server = Postgres::shared();
    let url = server.database();
    let direct = orders(&url).await;
    let pool = PgPoolOptions::new().max_connections(1).connect_lazy(&url).unwrap();
    let client = client(&[]);
    for (isolation, level) in
        [(Isolation::Default, "read committed"), (Isolation::Serializable, "serializable")]
    {
        direct.execute("DELETE FROM orders").await.unwrap();
        pool.execute("BEGIN; INSERT INTO orders (item) VALUES (2)").await.unwrap();
        let outcome = transaction_at(&client, &pool, isolation, async |tx| {
            let insert =
                AssertSqlSafe(format!("{INSERT}, current_setting('transaction_isolation')"));
            sqlx::query_as::<_, (i32, String)>(insert).fetch_one(tx).await
        });
        let (id, ran_at) = outcome.await.into_result().unwrap();
        assert_eq!((ids(&direct).await, ran_at.as_str()), (vec![id], level));
    }
}

#[tokio::test]
async fn whatever_goes_wrong_before_the_commit_is_retried_or_failed() {
    let server = Postgres::shared();
    let pool = orders(&server.database()).await;
    for (then, verdict, attempts, rows) in [
        ("SELECT 'and then the work gives up'", Verdict::Failed, 1, 0),
        ("DO $$ BEGIN RAISE SQLSTATE '23514'; END $$", Verdict::Failed, 1, 0),
        ("DO $$ BEGIN RAISE SQLSTATE '40001'; END $$", Verdict::Failed, 3, 0),
        ("SELECT pg_terminate_backend(pg_backend_pid())", Verdict::Failed, 3, 0),
        ("SELECT 'swallowed', 1 / 0", Verdict::Failed, 3, 0),
        (INSERT, Verdict::Failed, 1, 0),
        ("COMMIT; SELECT pg_terminate_backend(pg_backend_pid())", Verdict::Indeterminate, 1, 0),
        ("COMMIT; SELECT 'gives up'", Verdict::Indeterminate, 1, 0),
        ("ROLLBACK; BEGIN", Verdict::Indeterminate, 1, 0),
        (
            "ROLLBACK; INSERT INTO orders VALUES (0); COMMIT; BEGIN; SELECT 1 / 0",
            Verdict::Indeterminate,
            1,
            1,
        ),
    ] {
        // What the policy says of its API is not true of this database.
        let client = client(&["destination = 'idempotent'"]);
        let outcome = transaction(&client, &pool, async |tx| {
            tx.execute(INSERT).await?;
            let ran = tx.execute(then).await;
            anyhow::ensure!(!then.contains("gives up"), "out of stock");
            Ok(then.contains("swallowed") || ran.map(|_| true)?)
        });
        let outcome = outcome.await;
        let seen = (outcome.verdict(), outcome.report().attempts(), ids(&pool).await.len());
        assert_eq!(seen, (verdict, attempts, rows), "{then}");
    }
}
