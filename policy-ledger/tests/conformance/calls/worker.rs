//! The worker, in real time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use policy_ledger::durable::Durable;
use policy_ledger::{Ledger, Settings, Signal};
use tokio::sync::{Semaphore, oneshot};

use super::client;
use crate::{Db, Store, brief_leases, ms};

on_both!(
    a_worker_runs_a_bounded_number_and_finishes_them_before_it_stops,
    a_caller_that_goes_away_leaves_no_doubt,
);

/// Each send waits for a permit.
struct Gate {
    arrived: AtomicUsize,
    permits: Semaphore,
}

impl Gate {
    fn new() -> Arc<Self> {
        Arc::new(Self { arrived: 0.into(), permits: Semaphore::new(0) })
    }

    async fn define<DB: Db>(self: &Arc<Self>, ledger: &Ledger<DB>) -> Durable<DB, u32, ()> {
        let gate = self.clone();
        let send = move |_, _| {
            let gate = gate.clone();
            async move {
                gate.arrived.fetch_add(1, Relaxed);
                gate.permits.acquire().await.unwrap().forget();
                Ok::<_, Signal>(())
            }
        };
        ledger.define("email", client("deadline = '30s'")).run(send).await.unwrap()
    }

    async fn has_seen(&self, count: usize) {
        while self.arrived.load(Relaxed) < count {
            tokio::time::sleep(ms(5)).await;
        }
    }
}

async fn enqueue<DB: Db>(ledger: &Ledger<DB>, email: &Durable<DB, u32, ()>, count: u32) {
    let mut transaction = ledger.pool().begin().await.unwrap();
    for number in 0..count {
        email.enqueue(&mut transaction, &number.to_string(), &number).await.unwrap();
    }
    transaction.commit().await.unwrap();
}

async fn a_worker_runs_a_bounded_number_and_finishes_them_before_it_stops<DB: Db>(
    store: Store<DB>,
) {
    let (ledger, gate) = (store.open(Settings::new().concurrency(3)).await, Gate::new());
    enqueue(&ledger, &gate.define(&ledger).await, 10).await;
    let (stop, stopped) = oneshot::channel::<()>();
    let worker = tokio::spawn(ledger.clone().settle(async { _ = stopped.await }));
    gate.has_seen(3).await;
    tokio::time::sleep(ms(600)).await;
    drop(stop);
    tokio::time::sleep(ms(100)).await;
    assert!(!worker.is_finished());

    gate.permits.add_permits(10);
    worker.await.unwrap();
    let backlog = ledger.backlog().await.unwrap();
    assert_eq!((gate.arrived.load(Relaxed), backlog.pending, backlog.in_review), (3, 7, 0));
}

async fn a_caller_that_goes_away_leaves_no_doubt<DB: Db>(store: Store<DB>) {
    let (ledger, gate) = (store.open(Settings::new()).await, Gate::new());
    let email = gate.define(&ledger).await;
    tokio::select! {
        _ = email.call("k", &1) => panic!("the gate is shut"),
        () = gate.has_seen(1) => gate.permits.add_permits(1),
    }
    assert_eq!(email.call("k", &1).await.unwrap().into_value(), Some(()));
    assert_eq!(gate.arrived.load(Relaxed), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn on_postgres_a_worker_passes_over_a_call_that_another_has_locked() {
    let store = Store::<sqlx::Postgres>::new();
    let (ledger, gate) = (store.open(brief_leases()).await, Gate::new());
    enqueue(&ledger, &gate.define(&ledger).await, 5).await;
    gate.permits.add_permits(5);
    let mut other = ledger.pool().begin().await.unwrap();
    let lock = "SELECT 1 FROM indoubt_calls WHERE key = '0' FOR UPDATE";
    sqlx::query(lock).execute(&mut *other).await.unwrap();
    assert_eq!(ledger.settle_due().await.unwrap(), 4);
    other.rollback().await.unwrap();
    assert_eq!(ledger.settle_due().await.unwrap(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_outlives_a_crash_of_postgres_and_nothing_is_sent_meanwhile() {
    let (server, gate) = (rig::Postgres::new(), Gate::new());
    let ledger = Settings::new().postgres(&server.database()).await.unwrap();
    let email = gate.define(&ledger).await;
    let calling = tokio::spawn(email.call("k", &1));
    gate.has_seen(1).await;
    server.stop("immediate");
    gate.permits.add_permits(2);
    assert!(email.call("j", &1).await.is_err());
    server.start();
    assert_eq!(calling.await.unwrap().unwrap().into_value(), Some(()));
    assert_eq!(gate.arrived.load(Relaxed), 1);
}
