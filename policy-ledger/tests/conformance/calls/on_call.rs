//! What the person on call is told.

use std::sync::{Arc, Mutex};

use policy_ledger::durable::{InReview, Sending};
use policy_ledger::{Settings, Signal, Span};

use super::{Bank, Fate, KEYED, OPAQUE, Shop, client, settle_for};
use crate::clock::Clock;
use crate::{Db, Store};

on_both!(
    the_program_is_told_of_a_review_until_it_has_listened,
    a_call_that_has_killed_five_workers_goes_to_review,
    the_backlog_is_counted_for_each_operation,
    a_send_has_the_traceparent_of_its_enqueue,
);

const HOUR: Span = Span::from_secs(3_600);

async fn the_program_is_told_of_a_review_until_it_has_listened<DB: Db>(store: Store<DB>) {
    let (clock, bank, told) = (Clock::new(), Bank::default(), Arc::new(Mutex::new(Vec::new())));
    let noted = told.clone();
    let page = move |call: InReview| {
        let mut told = noted.lock().unwrap();
        told.push(call.to_string());
        std::future::ready(if told.len() == 1 { Err("no pager".into()) } else { Ok(()) })
    };
    let ledger = store.open(clock.drives(Settings::new().on_review(page))).await;
    let charge = bank.will(&[Fate::ReplyLost]).define(&ledger, OPAQUE).await.unwrap();
    assert!(charge.call("k", &12).await.unwrap().report().last_reply.is_some());
    settle_for(&ledger, &clock, HOUR).await;
    let told = told.lock().unwrap();
    assert_eq!((told.len(), &told[0]), (2, &told[1]));
    assert!(told[0].starts_with("`charge` under the key `k` needs a person (cannot_repeat)"));
    assert!(told[0].contains("Its last reply was connection_lost"), "{told:?}");
}

async fn a_call_that_has_killed_five_workers_goes_to_review<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, KEYED).await;
    shop.bank.will(&[Fate::ReplyLost]);
    let _ = shop.charge.call("k", &12).await.unwrap();
    let died = "UPDATE indoubt_calls SET unfinished_turns = 5, queue = 3";
    DB::execute(&mut shop.ledger.pool().acquire().await.unwrap(), died).await.unwrap();
    assert_eq!(
        (&*shop.after(HOUR).await, shop.bank.counts()),
        ("indeterminate: kills_workers", (1, 1))
    );
    let _ = shop.ledger.reopen_call(&shop.charge.id("k").unwrap(), "on-call").await.unwrap();
    assert_eq!(shop.after(HOUR).await, "succeeded: charged 12");
}

async fn the_backlog_is_counted_for_each_operation<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, OPAQUE).await;
    shop.bank.will(&[
        Fate::ReplyLost,
        Fate::Answers(Signal::Denied),
        Fate::Answers(Signal::Denied),
    ]);
    for key in ["a", "b", "c", "d"] {
        let _ = shop.charge.call(key, &12).await.unwrap();
    }
    let backlog = shop.ledger.backlog_of_calls().await.unwrap()["charge"];
    assert_eq!((backlog.pending, backlog.waiting, backlog.in_review), (2, 0, 1));
    assert_eq!((backlog.oldest_pending.is_some(), backlog.oldest_waiting), (true, None));
    let reply = shop.charge.outcome("b").await.unwrap().report().last_reply.clone().unwrap();
    assert_eq!(reply.signal, "denied");
}

async fn a_send_has_the_traceparent_of_its_enqueue<DB: Db>(store: Store<DB>) {
    const PARENT: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    let ledger = store.open(Settings::new()).await;
    let echo =
        async |(), sending: Sending| Ok::<_, Signal>(sending.traceparent.unwrap_or_default());
    let email = ledger.define("email", client("")).run(echo).await.unwrap();
    for (given, seen) in [(PARENT, PARENT), ("00-zz\r\n", "")] {
        let (mut transaction, key) =
            (ledger.pool().begin().await.unwrap(), given.len().to_string());
        email.with_traceparent(given).enqueue(&mut transaction, &key, &()).await.unwrap();
        transaction.commit().await.unwrap();
        ledger.settle_due().await.unwrap();
        assert_eq!(email.outcome(&key).await.unwrap().into_value().unwrap(), seen);
    }
}

#[cfg(feature = "metrics")]
#[tokio::test]
async fn a_worker_exports_the_backlog() {
    use metrics_util::debugging::{DebugValue, DebuggingRecorder};

    let folder = tempfile::tempdir().unwrap();
    let ledger = Settings::new().sqlite(folder.path().join("shop.db")).await.unwrap();
    let charge = Bank::default().will(&[Fate::ReplyLost]).define(&ledger, OPAQUE).await.unwrap();
    let _ = charge.call("k", &12).await.unwrap();
    let recorder = DebuggingRecorder::new();
    let _recording = metrics::set_default_local_recorder(&recorder);
    let has_exported = || {
        recorder.snapshotter().snapshot().into_vec().into_iter().any(|(key, .., value)| {
            let labels: Vec<_> = key.key().labels().map(|label| label.value()).collect();
            (key.key().name(), &labels[..]) == ("indoubt_backlog_calls", &["charge", "review"])
                && value == DebugValue::Gauge(1.0.into())
        })
    };
    let waiting = async {
        while !has_exported() {
            tokio::time::sleep(crate::ms(5)).await;
        }
    };
    tokio::time::timeout(crate::ms(20_000), ledger.settle(waiting)).await.unwrap();
}
