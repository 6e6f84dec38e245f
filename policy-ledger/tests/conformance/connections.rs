//! The ledger shares its database with other code, and depends on none of that code's settings.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use futures_util::future::join_all;
use policy_ledger::durable::{Durable, HookTransaction, Stage};
use policy_ledger::{Ledger, Settings, Signal};
use sqlx::pool::PoolOptions;
use sqlx::{Pool, Postgres};
use tokio::sync::Barrier;

use crate::calls::client;
use crate::store::{EFFECT, effects, order, run};
use crate::{Db, Store, id, ms, running, tea, workers};

on_both!(
    a_transaction_that_other_code_left_open_swallows_no_record_and_never_commits,
    a_connection_with_no_transaction_is_refused,
    the_commit_before_a_send_is_synced_and_the_users_setting_is_kept,
);

fn patient() -> Settings {
    Settings::new().wait(ms(30_000))
}

/// A ledger on a pool of the user's own, with one connection.
async fn on_one_connection<DB: Db>(ledger: &Ledger<DB>) -> Ledger<DB> {
    let options = (*ledger.pool().connect_options()).clone();
    patient().open(PoolOptions::new().max_connections(1).connect_lazy_with(options)).await.unwrap()
}

/// Its result is what `sql` gives at the moment of the send.
async fn counting<DB: Db>(
    ledger: &Ledger<DB>,
    pool: Pool<DB>,
    sql: &'static str,
) -> Durable<DB, u32, i64> {
    let count = move |_: u32, _| {
        let pool = pool.clone();
        async move { Ok::<_, Signal>(DB::count(&pool, sql).await) }
    };
    ledger.define("count", client("deadline = '60s'")).run(count).await.unwrap()
}

async fn a_transaction_that_other_code_left_open_swallows_no_record_and_never_commits<DB: Db>(
    store: Store<DB>,
) {
    let other = store.open(patient()).await;
    let ledger = on_one_connection(&other).await;
    let calls = counting(&ledger, other.pool().clone(), "SELECT COUNT(*) FROM indoubt_calls").await;
    run(&ledger, "BEGIN; INSERT INTO effects VALUES (2)").await;
    assert_eq!(calls.call("k", &1).await.unwrap().into_value(), Some(1));
    run(&ledger, "BEGIN; INSERT INTO effects VALUES (2)").await;
    order(&ledger, &id("k")).await.unwrap();
    assert_eq!(effects(&other).await, 1);
}

async fn a_connection_with_no_transaction_is_refused<DB: Db>(store: Store<DB>) {
    let ledger = store.open(patient()).await;
    let calls = counting(&ledger, ledger.pool().clone(), "SELECT 1").await;
    let worker = running(ledger.claim(&id("k"), tea(), &workers::file(), None).await);
    worker.dispatch(0).await.unwrap();
    worker.report(0, Signal::Success).await.unwrap();
    let mut idle = ledger.pool().acquire().await.unwrap();
    let mut ended = ledger.pool().begin().await.unwrap();
    DB::execute(&mut ended, "ROLLBACK").await.unwrap();
    for connection in [&mut *idle, &mut *ended] {
        calls.enqueue(connection, "k", &1).await.unwrap_err();
        worker.finish_in(connection, b"done").await.unwrap_err();
    }
    assert_eq!(DB::count(ledger.pool(), "SELECT COUNT(*) FROM indoubt_calls").await, 0);
    assert_eq!(ledger.record(&id("k")).await.unwrap().result(), None);
}

/// Turns syncing off, and notes whether it is on as each write to a record commits.
fn unsynced<DB: Db>() -> String {
    let events = [
        "INSERT ON indoubt_calls",
        "UPDATE OF machine ON indoubt_calls",
        "UPDATE OF machine ON indoubt_operations",
    ];
    let mut sql = String::from(match DB::NAME {
        "SQLite" => "PRAGMA synchronous = NORMAL;",
        _ => {
            "SET synchronous_commit = off; CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN \
             INSERT INTO effects VALUES ((current_setting('synchronous_commit') <> 'off')::int); RETURN NULL; END $$;"
        }
    });
    for (number, event) in events.iter().enumerate() {
        sql += &match DB::NAME {
            "SQLite" => format!(
                "CREATE TEMP TRIGGER note_{number} AFTER {event} BEGIN \
                 INSERT INTO effects SELECT synchronous >= 2 FROM pragma_synchronous; END;"
            ),
            _ => format!(
                "CREATE CONSTRAINT TRIGGER note_{number} AFTER {event} INITIALLY DEFERRED \
                 FOR EACH ROW EXECUTE FUNCTION note();"
            ),
        };
    }
    sql
}

async fn the_commit_before_a_send_is_synced_and_the_users_setting_is_kept<DB: Db>(
    store: Store<DB>,
) {
    const SYNCED: &str = "SELECT COUNT(*) FROM effects WHERE n = 1";
    let ledger = on_one_connection(&store.open(patient()).await).await;
    let calls = counting(&ledger, ledger.pool().clone(), SYNCED).await;
    run(&ledger, String::leak(unsynced::<DB>())).await;
    assert_eq!(calls.call("called", &1).await.unwrap().into_value(), Some(1));

    let mut transaction = ledger.pool().begin().await.unwrap();
    calls.enqueue(&mut transaction, "enqueued", &1).await.unwrap();
    transaction.commit().await.unwrap();
    run(&ledger, "DELETE FROM effects").await;
    while ledger.settle_due().await.unwrap() == 0 {}
    assert_eq!(calls.outcome("enqueued").await.unwrap().into_value(), Some(1));

    let worker = running(ledger.claim(&id("k"), tea(), &workers::file(), None).await);
    run(&ledger, "DELETE FROM effects").await;
    worker.dispatch(0).await.unwrap();
    assert_eq!(DB::count(ledger.pool(), SYNCED).await, 1);

    let is_kept = match DB::NAME {
        "SQLite" => "SELECT COUNT(*) FROM pragma_synchronous WHERE synchronous = 1",
        _ => "SELECT COUNT(*) WHERE current_setting('synchronous_commit') = 'off'",
    };
    assert_eq!(DB::count(ledger.pool(), is_kept).await, 1);
}

#[tokio::test]
async fn a_request_runs_once_whatever_became_of_the_idle_connections_in_the_ledgers_own_pool() {
    const END_OTHERS: &str = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity \
        WHERE datname = current_database() AND application_name = 'spoilt'";
    for (left, afterwards) in [
        ("BEGIN; INSERT INTO effects VALUES (2)", "SELECT 1"),
        ("BEGIN; SELECT 1 / 0", "SELECT 1"),
        ("BEGIN READ ONLY", "SELECT 1"),
        ("SET application_name = 'spoilt'", END_OTHERS),
    ] {
        let store = Store::<Postgres>::new();
        let (ledger, other) = (store.open(patient()).await, store.open(patient()).await);
        let pool = ledger.pool();
        for connection in &mut join_all((0..4).map(|_| pool.acquire())).await {
            let _ = Postgres::execute(connection.as_mut().unwrap(), left).await;
        }
        while pool.num_idle() < pool.size() as usize {
            tokio::time::sleep(ms(1)).await;
        }
        run(&other, afterwards).await;
        assert!(!order(&ledger, &id("k")).await.unwrap().is_replay, "{left}");
        assert_eq!(effects(&other).await, 1, "{left}");
    }
}

/// Runs a request with this in its handler, and gives the number of its server process.
async fn process_of(ledger: &Ledger<Postgres>, key: &str, sql: &'static str) -> i32 {
    let mut transaction = running(ledger.begin(&id(key), tea()).await);
    Postgres::execute(&mut transaction, sql).await.unwrap();
    let process = sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut *transaction).await;
    transaction.commit(b"").await.unwrap();
    process.unwrap()
}

#[tokio::test]
async fn only_the_ledgers_own_pool_lets_one_transaction_hand_its_connection_to_the_next() {
    let store = Store::<Postgres>::new();
    let ledger = store.open(patient()).await;
    let pool = ledger.pool();
    drop(join_all((0..3).map(|_| pool.acquire())).await);
    let all_are_back = async || {
        while pool.num_idle() < pool.size() as usize {
            tokio::time::sleep(ms(1)).await;
        }
    };
    tokio::time::timeout(ms(20_000), all_are_back()).await.unwrap();
    let first = process_of(&ledger, "1", "SELECT 1").await;
    assert_eq!(process_of(&ledger, "2", "SELECT pg_sleep(1)").await, first);
    assert_ne!(process_of(&ledger, "3", "SELECT 1").await, first, "it has been out too long");
    tokio::time::timeout(ms(20_000), all_are_back()).await.unwrap();
    for mut connection in join_all((0..pool.size()).map(|_| pool.acquire())).await {
        Postgres::execute(connection.as_mut().unwrap(), EFFECT).await.unwrap();
    }
    assert_eq!(effects(&store.open(patient()).await).await, i64::from(pool.size()));

    let releases = Arc::new(AtomicU32::new(0));
    let counted = releases.clone();
    let users = PoolOptions::new().max_connections(1).after_release(move |_, _| {
        counted.fetch_add(1, SeqCst);
        Box::pin(async { Ok(true) })
    });
    let ledger = patient().open(users.connect_lazy(&store.url).unwrap()).await.unwrap();
    process_of(&ledger, "4", "SELECT 1").await;
    let before = releases.load(SeqCst);
    process_of(&ledger, "5", "SELECT 1").await;
    assert!(releases.load(SeqCst) > before);
}

#[tokio::test]
async fn a_request_runs_once_if_the_connection_that_it_is_handed_has_died() {
    let store = Store::<Postgres>::new();
    let ledger = store.open(patient()).await;
    let first = process_of(&ledger, "1", "SET idle_in_transaction_session_timeout = 1000").await;
    // Blocking keeps the connection from going back to the pool.
    std::thread::sleep(ms(1_500));
    assert_ne!(process_of(&ledger, "2", EFFECT).await, first);
    assert_eq!(effects(&ledger).await, 1);
}

#[tokio::test]
async fn a_handler_keeps_the_users_limit_on_silence_if_that_is_the_shorter() {
    const SETTING: &str = "idle_in_transaction_session_timeout";
    let store = Store::<Postgres>::new();
    for (users, expected) in [("0", "30s"), ("20s", "20s"), ("1h", "30s")] {
        let url = format!("{}?options[{SETTING}]={users}", store.url);
        let ledger = patient().postgres(&url).await.unwrap();
        let mut transaction = running(ledger.begin(&id(users), tea()).await);
        let limit = sqlx::query_scalar::<_, String>("SELECT current_setting($1)").bind(SETTING);
        assert_eq!(limit.fetch_one(&mut *transaction).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn a_search_path_that_outlasts_its_transaction_hides_no_record() {
    let store = Store::<Postgres>::new();
    let ledger = on_one_connection(&store.open(patient()).await).await;
    order(&ledger, &id("k")).await.unwrap();
    run(&ledger, "CREATE SCHEMA acme; SET search_path = acme").await;
    assert!(order(&ledger, &id("k")).await.unwrap().is_replay);
    let calls =
        counting(&ledger, ledger.pool().clone(), "SELECT COUNT(*) FROM indoubt.indoubt_calls")
            .await;
    assert_eq!(calls.call("k", &1).await.unwrap().into_value(), Some(1));
}

#[tokio::test(flavor = "multi_thread")]
async fn keys_do_not_conflict_at_a_strict_default_level_which_the_users_code_keeps() {
    const KEYS: usize = 8;
    for level in ["serializable", "repeatable read"] {
        let store = Store::<Postgres>::new();
        let name = store.url.rsplit('/').next().unwrap();
        let alter = format!("ALTER DATABASE {name} SET default_transaction_isolation = '{level}'");
        run(&store.open(patient()).await, String::leak(alter)).await;
        let ledger = store.open(patient()).await;
        let effect: &str = String::leak(format!(
            "{EFFECT}; SELECT 1 / (current_setting('transaction_isolation') = '{level}')::int"
        ));
        // Every transaction is open before any of them commits.
        let together = Arc::new(Barrier::new(KEYS));
        let keys = || (0..KEYS).map(|key| key.to_string());

        let handle = async |key: String| {
            let mut transaction = running(ledger.begin(&id(&key), tea()).await);
            Postgres::execute(&mut transaction, effect).await.unwrap();
            together.wait().await;
            transaction.commit(b"").await.unwrap();
            assert!(order(&ledger, &id(&key)).await.unwrap().is_replay);
        };
        join_all(keys().map(handle)).await;

        let hook = move |_, mut transaction: HookTransaction<Postgres>| {
            let together = together.clone();
            async move {
                Postgres::execute(&mut transaction, effect).await?;
                together.wait().await;
                Ok(())
            }
        };
        let note = ledger.define("note", client("")).run(async |_: u32, _| Ok::<_, Signal>(()));
        let note = note.on_settled(hook).await.unwrap();
        for outcome in join_all(keys().map(|key| note.call(&key, &1))).await {
            assert_eq!(outcome.unwrap().report().stage, Stage::Ended);
        }
        assert_eq!(effects(&ledger).await, 2 * KEYS as i64);
    }
}
