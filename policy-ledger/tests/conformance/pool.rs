//! The pool is the user's, and any of its connections can go silent or read-only.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use policy_ledger::durable::{Durable, HookTransaction};
use policy_ledger::{Error, Ledger, Rules, Settings, Signal, Verdict};
use rig::{Fault, Toward};
use sqlx::Postgres;
use sqlx::postgres::PgPoolOptions;
use tokio::time::{sleep, timeout};

use crate::calls::client;
use crate::store::{EFFECT, effects, order, run};
use crate::{Db, Store, id, ms, running, tea};

const FAR_TOO_LONG: Duration = Duration::from_secs(25);

fn brief() -> Settings {
    let mut rules = Rules::default();
    rules.lease = ms(2_000).into();
    rules.poll_after = ms(20).into();
    Settings::new().rules(rules)
}

async fn on_pool_of(size: u32, url: &str, settings: Settings) -> Ledger<Postgres> {
    let pool = PgPoolOptions::new().max_connections(size).connect_lazy(url).unwrap();
    settings.open(pool).await.unwrap()
}

/// Its hook writes one effect.
async fn note(ledger: &Ledger<Postgres>, policy: &str) -> Durable<Postgres, u32, ()> {
    let hook = async |_, mut transaction: HookTransaction<Postgres>| {
        Ok(Postgres::execute(&mut transaction, EFFECT).await?)
    };
    let note = ledger.define("note", client(policy)).run(async |_: u32, _| Ok::<_, Signal>(()));
    note.on_settled(hook).await.unwrap()
}

async fn enqueue(ledger: &Ledger<Postgres>, note: &Durable<Postgres, u32, ()>, key: &str) {
    let mut transaction = ledger.pool().begin().await.unwrap();
    note.enqueue(&mut transaction, key, &1).await.unwrap();
    transaction.commit().await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn hooks_and_handlers_can_read_through_the_pool() {
    let store = Store::<Postgres>::new();
    let other = store.open(Settings::new()).await;
    let ledger = on_pool_of(3, &store.url, Settings::new().wait(ms(30_000))).await;
    let pool = ledger.pool().clone();
    let hook = move |_, mut transaction: HookTransaction<Postgres>| {
        let pool = pool.clone();
        async move {
            Postgres::count(&pool, "SELECT 1::bigint").await;
            Ok(Postgres::execute(&mut transaction, EFFECT).await?)
        }
    };
    let note = ledger.define("note", client("")).run(async |_: u32, _| Ok::<_, Signal>(()));
    let note = note.on_settled(hook).await.unwrap();
    let call_and_handle = async |key: String| {
        assert_eq!(note.call(&key, &1).await.unwrap().verdict(), Verdict::Succeeded);
        let mut transaction = running(ledger.begin(&id(&key), tea()).await);
        effects(&ledger).await;
        Postgres::execute(&mut transaction, EFFECT).await.unwrap();
        transaction.commit(b"").await.unwrap();
    };
    let all = join_all((0..16).map(|key| call_and_handle(key.to_string())));
    timeout(FAR_TOO_LONG, all).await.unwrap();
    assert_eq!(effects(&other).await, 32);
}

/// The database's URL through a proxy. The connection that first sends `text` goes silent, at the
/// first chunk from then on that is going `toward`.
async fn going_silent(store: &Store<Postgres>, text: &'static str, toward: Toward) -> String {
    let target = store.server.as_ref().unwrap().address;
    let has_seen = AtomicBool::new(false);
    let has_struck = AtomicBool::new(false);
    let proxy = rig::proxy(target, move |going, chunk| {
        has_seen.fetch_or(String::from_utf8_lossy(chunk).contains(text), Ordering::SeqCst);
        let is_due = going == toward && has_seen.load(Ordering::SeqCst);
        if is_due && !has_struck.swap(true, Ordering::SeqCst) {
            Fault::Silence
        } else {
            Fault::None
        }
    });
    store.url.replace(&target.to_string(), &proxy.await.to_string())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_outlasts_a_connection_that_goes_silent() {
    const IDEMPOTENT: &str = "destination = 'idempotent'";
    let trial = async |(text, toward): (&'static str, Toward)| {
        let store = Store::<Postgres>::new();
        let other = store.open(brief()).await;
        enqueue(&other, &note(&other, IDEMPOTENT).await, "k").await;
        let ledger = on_pool_of(1, &going_silent(&store, text, toward).await, brief()).await;
        note(&ledger, IDEMPOTENT).await;
        let has_ended = async {
            while effects(&other).await == 0 {
                sleep(ms(20)).await;
            }
        };
        timeout(FAR_TOO_LONG, ledger.clone().settle(has_ended)).await.expect(text);
        assert!(!order(&ledger, &id("k")).await.unwrap().is_replay);
        assert_eq!(effects(&other).await, 2, "{text}");
    };
    let faults = [
        ("SKIP LOCKED", Toward::Server),
        ("DECLARE indoubt", Toward::Client),
        (EFFECT, Toward::Client),
        ("CLOSE indoubt", Toward::Server),
    ];
    join_all(faults.map(trial)).await;
}

#[tokio::test]
async fn a_connection_that_is_read_only_is_dropped() {
    let store = Store::<Postgres>::new();
    let other = store.open(Settings::new()).await;
    let ledger = on_pool_of(1, &store.url, Settings::new()).await;
    let note = note(&ledger, "").await;
    run(&ledger, "SET default_transaction_read_only = on").await;
    assert!(matches!(note.call("k", &1).await, Err(Error::Database(_))));
    assert_eq!(note.call("k", &1).await.unwrap().verdict(), Verdict::Succeeded);

    // The ledger does not see a handler's own error.
    let name = store.url.rsplit('/').next().unwrap();
    let alter = |how: &str| &*format!("ALTER DATABASE {name} {how}").leak();
    run(&other, alter("SET default_transaction_read_only = on")).await;
    let ledger = on_pool_of(1, &store.url, Settings::new()).await;
    run(&ledger, "BEGIN READ WRITE").await;
    run(&ledger, alter("RESET ALL; COMMIT")).await;
    order(&ledger, &id("k")).await.unwrap_err();
    order(&ledger, &id("k")).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn callers_of_a_key_that_an_idle_transaction_holds_return_on_time() {
    let store = Store::<Postgres>::new();
    let patient = || Settings::new().wait(ms(600_000));
    let other = store.open(patient()).await;
    let hasty = note(&other, "deadline = '300ms'").await;
    let slow = note(&on_pool_of(3, &store.url, patient()).await, "deadline = '10m'").await;
    let mut idle = other.pool().begin().await.unwrap();
    slow.enqueue(&mut idle, "k", &1).await.unwrap();

    let waiting = tokio::spawn(join_all((0..10).map(|_| slow.call("k", &1))));
    let refused = timeout(FAR_TOO_LONG, hasty.call("k", &1)).await.unwrap();
    assert!(matches!(refused, Err(Error::Busy)), "{refused:?}");
    assert_eq!(slow.call("another", &1).await.unwrap().verdict(), Verdict::Succeeded);
    idle.commit().await.unwrap();
    for outcome in waiting.await.unwrap() {
        assert_eq!(outcome.unwrap().verdict(), Verdict::Succeeded);
    }
    assert_eq!(effects(&other).await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hook_that_a_frozen_process_is_in_is_run_by_another_worker() {
    let store = Store::<Postgres>::new();
    let ledger = store.open(brief()).await;
    let (has_frozen, mut frozen) = tokio::sync::mpsc::unbounded_channel();
    let url = store.url.clone();
    // Its runtime has one thread, so none of its timers fires.
    let freeze = async move {
        let hook = move |_, transaction: HookTransaction<Postgres>| {
            let (thaw, thawed) = std::sync::mpsc::channel::<()>();
            has_frozen.send(thaw).unwrap();
            thawed.recv().unwrap_err();
            drop(transaction);
            async { Ok(()) }
        };
        let ledger = brief().postgres(&url).await.unwrap();
        let note = ledger.define("note", client("")).run(async |_: u32, _| Ok::<_, Signal>(()));
        note.on_settled(hook).await.unwrap().call("k", &1).await.map(drop)
    };
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    std::thread::spawn(move || runtime().block_on(freeze));
    let _thaw = frozen.recv().await.unwrap();

    let repeat = note(&ledger, "deadline = '100ms'").await.call("k", &1).await;
    assert_eq!(repeat.unwrap().verdict(), Verdict::Succeeded);
    let has_run = async {
        while effects(&ledger).await == 0 {
            sleep(ms(20)).await;
        }
    };
    timeout(FAR_TOO_LONG, ledger.clone().settle(has_run)).await.unwrap();
    assert_eq!(effects(&ledger).await, 1);
}
