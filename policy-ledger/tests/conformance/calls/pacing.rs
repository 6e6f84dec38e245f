//! What goes first, and what is held back.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use policy_ledger::durable::{Durable, Limits, Sending};
use policy_ledger::policy_core::serving::Rules;
use policy_ledger::policy_core::{Observation, RetryHint};
use policy_ledger::{Ledger, Settings, Signal, Span};

use super::{client, settle_for};
use crate::clock::Clock;
use crate::store::run;
use crate::{Db, Store, client_for, ms};

on_both!(
    a_single_call_goes_before_a_batch_and_beside_another_operation,
    a_rate_holds_across_workers,
    retry_after_pauses_the_operation_and_then_one_call_tries_first,
    a_worker_that_is_told_to_stop_starts_no_retry,
    an_enqueue_wakes_an_idle_worker,
    a_scheduled_worker_waits_for_a_rate_and_starts_only_what_can_end,
);

#[derive(Debug, thiserror::Error)]
#[error("come back in a minute")]
struct TooMany;

impl policy_tokio::Classify for TooMany {
    fn classify(&self) -> Observation {
        Observation::new(Signal::Refused).with_hint(RetryHint::After(Span::from_secs(60)))
    }
}

type Log<T> = Arc<Mutex<Vec<T>>>;

async fn logging<DB: Db>(ledger: &Ledger<DB>, name: &str, log: &Log<u32>) -> Durable<DB, u32, ()> {
    let log = log.clone();
    let send = move |number: u32, _| {
        log.lock().unwrap().push(number);
        async { Ok::<_, Signal>(()) }
    };
    ledger.define(name, client("")).run(send).await.unwrap()
}

async fn enqueue<DB: Db>(
    ledger: &Ledger<DB>,
    to: &Durable<DB, u32, ()>,
    numbers: std::ops::Range<u32>,
) {
    let mut transaction = ledger.pool().begin().await.unwrap();
    for number in numbers {
        to.enqueue(&mut transaction, &number.to_string(), &number).await.unwrap();
    }
    transaction.commit().await.unwrap();
}

async fn has_reached<T>(log: &Log<T>, length: usize) {
    let began = Instant::now();
    while log.lock().unwrap().len() < length {
        assert!(began.elapsed() < ms(20_000), "only {} were sent", log.lock().unwrap().len());
        tokio::time::sleep(ms(5)).await;
    }
}

async fn a_single_call_goes_before_a_batch_and_beside_another_operation<DB: Db>(store: Store<DB>) {
    let (ledger, log) = (store.open(Settings::new().concurrency(4)).await, Log::default());
    let (invoice, email) = (logging(&ledger, "a", &log).await, logging(&ledger, "b", &log).await);
    enqueue(&ledger, &invoice, 0..50).await;
    let mut transaction = ledger.pool().begin().await.unwrap();
    let batch = (100..150).map(|number: u32| (number.to_string(), number));
    assert_eq!(email.enqueue_many(&mut transaction, batch).await.unwrap(), 50);
    transaction.commit().await.unwrap();
    enqueue(&ledger, &email, 999..1000).await;
    assert_eq!(ledger.settle_due().await.unwrap(), 101);
    assert!(log.lock().unwrap()[..20].contains(&999), "{log:?}");
}

async fn a_rate_holds_across_workers<DB: Db>(store: Store<DB>) {
    let (times, mut instances) = (Log::default(), Vec::new());
    for _ in 0..2 {
        let (ledger, times) = (store.open(Settings::new()).await, times.clone());
        let send = move |_: u32, _| {
            times.lock().unwrap().push(Instant::now());
            async { Ok::<_, Signal>(()) }
        };
        let mut limits = Limits::default();
        limits.rate = "20/s".parse().ok();
        let email = ledger.define("email", client("")).run(send).limits(limits).await.unwrap();
        instances.push((ledger, email));
    }
    enqueue(&instances[0].0, &instances[0].1, 0..40).await;
    let began = Instant::now();
    let work = |at: usize| instances[at].0.clone().settle(has_reached(&times, 40));
    tokio::join!(work(0), work(1));
    // A process knows the database's clock only to within a round trip.
    for (index, time) in (0..).zip(times.lock().unwrap().iter()) {
        assert!(*time - began + ms(400) >= ms(50) * index, "send {index} came early");
    }
}

async fn retry_after_pauses_the_operation_and_then_one_call_tries_first<DB: Db>(store: Store<DB>) {
    let (clock, log) = (Clock::new(), Log::default());
    let ledger = store.open(clock.drives(Settings::new().concurrency(4))).await;
    let (noted, back_at) = (log.clone(), clock.now() + Span::from_secs(100));
    let time = clock.clone();
    let send = move |number: u32, _| {
        noted.lock().unwrap().push(number);
        std::future::ready(if time.now() < back_at { Err(TooMany) } else { Ok(()) })
    };
    enqueue(&ledger, &ledger.define("email", client("")).run(send).await.unwrap(), 0..50).await;
    let sent_in = async |seconds: u64| {
        for _ in 0..seconds / 5 {
            ledger.settle_due().await.unwrap();
            clock.skip(Span::from_secs(5));
        }
        log.lock().unwrap().drain(..).count()
    };
    assert!((1..=4).contains(&sent_in(55).await));
    assert_eq!(sent_in(55).await, 1);
    assert_eq!(sent_in(120).await, 50);
    settle_for(&ledger, &clock, Span::from_secs(1)).await;
    assert_eq!(ledger.backlog().await.unwrap().pending, 0);
}

async fn a_worker_that_is_told_to_stop_starts_no_retry<DB: Db>(store: Store<DB>) {
    let (ledger, keys) = (store.open(Settings::new().concurrency(4)).await, Log::default());
    let noted = keys.clone();
    let send = move |_: u32, sending: Sending| {
        noted.lock().unwrap().push(sending.id);
        std::future::pending::<Result<(), Signal>>()
    };
    let policy =
        "destination = 'idempotent'\ndeadline = '25s'\nattempt_timeout = '1s'\nmax_attempts = 9";
    let email = ledger.define("email", client_for(policy)).run(send).await.unwrap();
    enqueue(&ledger, &email, 0..10).await;
    ledger.clone().settle(has_reached(&keys, 4)).await;
    assert_eq!(keys.lock().unwrap().len(), 4);
    for number in 0..10 {
        let outcome = email.outcome(&number.to_string()).await.unwrap();
        assert_ne!(outcome.report().reason.name(), "attempt_running");
    }
}

async fn an_enqueue_wakes_an_idle_worker<DB: Db>(store: Store<DB>) {
    let mut rules = Rules::default();
    rules.poll_after = Span::from_hours(1);
    let settings = || Settings::new().rules(rules);
    let (ledger, log) = (store.open(settings()).await, Log::default());
    let mut email = logging(&ledger, "email", &log).await;
    // Only Postgres can wake another process.
    if DB::NAME == "PostgreSQL" {
        email = logging(&store.open(settings()).await, "email", &log).await;
    }
    let enqueuing = async {
        tokio::time::sleep(ms(1_000)).await;
        enqueue(&ledger, &email, 0..1).await;
    };
    tokio::join!(ledger.clone().settle(has_reached(&log, 1)), enqueuing);
    assert_eq!(*log.lock().unwrap(), [0]);
}

async fn a_scheduled_worker_waits_for_a_rate_and_starts_only_what_can_end<DB: Db>(
    store: Store<DB>,
) {
    let ledger = store.open(Settings::new()).await;
    let mut limits = Limits::default();
    limits.rate = "4/s".parse().ok();
    let send = async |_: u32, _| Ok::<_, Signal>(());
    let email = ledger.define("email", client_for("deadline = '20s'")).run(send).limits(limits);
    enqueue(&ledger, &email.await.unwrap(), 0..3).await;
    let short = ledger.settle_due_within(ms(20_000)).await.unwrap();
    assert_eq!((short.started, short.remains), (0, true));
    assert!(!ledger.settle_due_within(ms(60_000)).await.unwrap().remains);
    assert_eq!(ledger.backlog().await.unwrap().pending, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_that_no_longer_fits_once_reserved_is_not_counted_as_started() {
    const SLOW_UPDATES: &str = "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql \
        AS $$ BEGIN PERFORM pg_sleep(0.5); RETURN NEW; END $$; \
        CREATE TRIGGER slow BEFORE UPDATE ON indoubt_calls FOR EACH ROW EXECUTE FUNCTION dawdle()";
    let store = Store::<sqlx::Postgres>::new();
    let ledger = store.open(Settings::new()).await;
    let send = async |_: u32, _| Ok::<_, Signal>(());
    let email = ledger.define("email", client_for("deadline = '20s'")).run(send);
    enqueue(&ledger, &email.await.unwrap(), 0..1).await;
    run(&ledger, SLOW_UPDATES).await;
    let short = ledger.settle_due_within(ms(20_500)).await.unwrap();
    assert_eq!((short.started, short.remains), (0, true));
    run(&ledger, "DROP TRIGGER slow ON indoubt_calls").await;
    let long = ledger.settle_due_within(ms(60_000)).await.unwrap();
    assert_eq!((long.started, long.remains), (1, false));
}
