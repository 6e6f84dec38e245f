//! A durable call beside the two commits that it cannot do without, and a backlog beside a tenth of it.
//! With `waiting`, a call beside one in a ledger where no other call is waiting.

mod rounds;

use std::convert::Infallible;
use std::time::Instant;

use futures_util::future::try_join_all;
use policy_ledger::durable::Durable;
use policy_ledger::{Backend, Ledger, Settings, Signal};
use policy_tokio::{Client, Policy};
use rounds::{compare, new_id};
use serde_json::{Value, json};
use sqlx::Executor;

const CREATE: &str = "CREATE TABLE jobs (key TEXT PRIMARY KEY, payload TEXT, result TEXT)";
const INSERT: &str = "INSERT INTO jobs VALUES ($1, $2, NULL)";
const UPDATE: &str = "UPDATE jobs SET result = '\"charged\"' WHERE key = $1";
const SMALL_BACKLOG: usize = 10_000;
const WAITING: usize = 100_000;

fn payload() -> Value {
    json!({ "account": 4821, "kind": "deposit", "amount": "12.50", "currency": "EUR" })
}

async fn define<DB: Backend>(ledger: &Ledger<DB>) -> Durable<DB, Value, String> {
    let charge = ledger.define("charge", Client::new(Policy::default()).unwrap());
    charge.run(async |_, _| Ok::<_, Infallible>("charged".to_owned())).await.unwrap()
}

/// Prints how long a worker takes over a backlog, and the most memory that the process has held.
async fn drain<DB: Backend>(name: &str, ledger: Ledger<DB>, count: usize) -> f64 {
    let (charge, mut transaction) = (define(&ledger).await, ledger.pool().begin().await.unwrap());
    for _ in 0..count {
        charge.enqueue(&mut transaction, new_id().key(), &payload()).await.unwrap();
    }
    transaction.commit().await.unwrap();
    let began = Instant::now();
    assert_eq!(ledger.settle_due().await.unwrap(), count);
    let (took, status) = (began.elapsed(), std::fs::read_to_string("/proc/self/status"));
    let peak = status.iter().flat_map(|it| it.lines()).find_map(|it| it.strip_prefix("VmHWM:"));
    println!(
        "{name:10} a backlog of {count} drains in {took:.1?}; peak {}",
        peak.unwrap_or("unknown").trim()
    );
    ledger.pool().close().await;
    took.as_secs_f64()
}

/// Leaves `count` calls waiting for a webhook, and a worker running.
async fn with_waiting<DB: Backend>(ledger: Ledger<DB>, count: usize) -> Durable<DB, Value, String> {
    let payout = ledger.define("payout", Client::new(Policy::default()).unwrap());
    let payout =
        payout.run(async |_: Value, _| Ok::<_, Infallible>(json!({ "id": new_id().key() })));
    let payout = payout.classify_result(|_| Some(Signal::Accepted)).reference("/id").await.unwrap();
    for _ in 0..count / 8 {
        try_join_all([(); 8].map(|()| payout.call(new_id().key(), &payload()))).await.unwrap();
    }
    assert_eq!(ledger.backlog().await.unwrap().waiting, count as u64);
    let charge = define(&ledger).await;
    tokio::spawn(ledger.settle(std::future::pending()));
    charge
}

async fn beside_waiting<DB: Backend>(name: &str, open: impl AsyncFn() -> Ledger<DB>) {
    let crowded = with_waiting(open().await, WAITING).await;
    let empty = with_waiting(open().await, 0).await;
    let call = async |charge: &Durable<DB, Value, String>| {
        assert!(charge.call(new_id().key(), &payload()).await.unwrap().into_value().is_some())
    };
    let peer = format!("with none waiting, not {WAITING}");
    compare(name, 1, async || call(&crowded).await, (&peer, async || call(&empty).await)).await;
}

macro_rules! measure {
    ($name:literal, $open:expr, $writers:expr, $drains:literal) => {{
        let ledger = $open.await.unwrap();
        let (charge, pool) = (define(&ledger).await, ledger.pool());
        pool.execute(CREATE).await.unwrap();
        let durable = async || {
            assert!(charge.call(new_id().key(), &payload()).await.unwrap().into_value().is_some())
        };
        let bare = async || {
            let id = new_id();
            sqlx::query(INSERT)
                .bind(id.key())
                .bind(payload().to_string())
                .execute(pool)
                .await
                .unwrap();
            sqlx::query(UPDATE).bind(id.key()).execute(pool).await.unwrap();
        };
        for writers in $writers {
            compare($name, writers, &durable, ("for a bare insert and update", &bare)).await;
        }
        if $drains {
            let small = drain($name, $open.await.unwrap(), SMALL_BACKLOG).await;
            let large = drain($name, $open.await.unwrap(), SMALL_BACKLOG * 10).await;
            println!("{:10} ten times the backlog takes {:.1}× the time", $name, large / small);
        }
    }};
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (folder, server) = (tempfile::tempdir().unwrap(), rig::Postgres::new());
    if std::env::args().any(|argument| argument == "waiting") {
        let file = || folder.path().join(new_id().key());
        beside_waiting("SQLite", async || Settings::new().sqlite(file()).await.unwrap()).await;
        let open = async || Settings::new().postgres(&server.database()).await.unwrap();
        return beside_waiting("Postgres", open).await;
    }
    measure!("SQLite", Settings::new().sqlite(folder.path().join(new_id().key())), [1], true);
    measure!("Postgres", Settings::new().postgres(&server.database()), [1, 8], true);
    // A sync here can be quicker than a round trip, which is not so on a networked disk.
    let slow_sync = "?options[commit_delay]=1000&options[commit_siblings]=0";
    measure!("+1 ms sync", Settings::new().postgres(&(server.database() + slow_sync)), [1], false);
}
