//! Calls that wait for their answer, and the reports and webhooks that bring it. The decisions are
//! the core's, so `tests/ledger/reports.test.js` has the rarer cases.

use std::future::ready;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Request;
use axum::http::HeaderMap;
use policy_ledger::durable::{By, Durable, HookTransaction, ReportedAs, Sending, Settled, Stage};
use policy_ledger::http::{InTransaction, webhook};
use policy_ledger::operations::Filter;
use policy_ledger::{Error, Ledger, Resolution, Settings, Signal, Span};
use policy_tokio::{Answer, Lookup};
use tower::ServiceExt;

use super::{LOOKUP, OPAQUE, client, settle_for, summary};
use crate::clock::{Clock, HOUR, MINUTE};
use crate::store::{EFFECT, effects, run};
use crate::{Db, Store};

on_both!(
    a_report_ends_a_waiting_call_under_any_of_its_names,
    a_report_that_overtakes_the_202_counts,
    a_waiting_call_is_looked_up_by_its_reference_until_review,
    a_report_against_a_person_runs_the_hook_again,
    a_webhook_runs_once_for_each_verified_event,
    stored_calls_of_the_second_format_open,
);

const KEPT: &str = "SELECT COUNT(*) FROM indoubt_reports";

/// A bank that accepts every payout, under the reference `po_` and its key.
struct Payouts<DB: Db> {
    ledger: Ledger<DB>,
    clock: Clock,
    payout: Durable<DB, u32, String>,
    asked_about: Arc<Mutex<Vec<Option<String>>>>,
}

impl<DB: Db> Payouts<DB> {
    async fn open(store: &Store<DB>, policy: &str) -> Self {
        let clock = Clock::new();
        let ledger = store.open(clock.drives(Settings::new())).await;
        let send =
            |_: u32, sending: Sending| ready(Ok::<_, Signal>(format!("po_{}", sending.id.key())));
        let hook = async |_: Settled<u32, String>, mut transaction: HookTransaction<DB>| {
            Ok(DB::execute(&mut transaction, EFFECT).await?)
        };
        let mut definition = (ledger.define("payout", client(policy)).run(send))
            .classify_result(|_| Some(Signal::Accepted))
            .reference_with(|reply| Some(reply.clone()))
            .on_settled(hook);
        let asked_about = Arc::<Mutex<Vec<_>>>::default();
        if policy == LOOKUP {
            let asked_about = asked_about.clone();
            definition = definition.reconcile(move |_, lookup: Lookup| {
                asked_about.lock().unwrap().push(lookup.reference);
                ready(Answer::InProgress)
            });
        }
        Self { payout: definition.await.unwrap(), ledger, clock, asked_about }
    }

    async fn call(&self, key: &str) -> String {
        summary(&self.payout.call(key, &12).await.unwrap())
    }

    async fn after(&self, span: Span, key: &str) -> String {
        settle_for(&self.ledger, &self.clock, span).await;
        summary(&self.payout.outcome(key).await.unwrap())
    }
}

async fn a_report_ends_a_waiting_call_under_any_of_its_names<DB: Db>(store: Store<DB>) {
    let Payouts { ledger, payout, .. } = &Payouts::open(&store, OPAQUE).await;
    for key in ["a", "b", "c"] {
        let outcome = payout.call(key, &12).await.unwrap();
        let report = outcome.report();
        assert_eq!((report.stage, report.is_running), (Stage::Waiting, false));
        let reference = report.reference.as_deref().unwrap();
        assert_eq!(ledger.backlog().await.unwrap().waiting, 1);
        for name in [reference, &report.wire_key] {
            let mut filter = Filter::default();
            filter.destination_id = Some(name.into());
            assert_eq!(ledger.list(&filter, 2).await.unwrap()[0].id.key(), key);
        }
        let by = match key {
            "a" => By::Key(key),
            "b" => By::WireKey(&report.wire_key),
            _ => By::Reference(reference),
        };
        let paid = || ledger.report("payout", by, ReportedAs::Committed).result(&"paid");
        assert_eq!(paid().tenant("another").await.unwrap(), None);
        let mut transaction = ledger.pool().begin().await.unwrap();
        paid().transaction(&mut transaction).await.unwrap().unwrap();
        transaction.rollback().await.unwrap();
        let idle = paid().transaction(&mut ledger.pool().acquire().await.unwrap()).await;
        assert!(matches!(idle, Err(Error::NoTransaction)));

        let briefly = payout.outcome_within(key, Duration::from_millis(30)).await.unwrap();
        assert_eq!(briefly.report().stage, Stage::Waiting);
        let (ended, _) = tokio::join!(payout.outcome_within(key, Duration::MAX), paid());
        assert_eq!(summary(&ended.unwrap()), "succeeded: paid");
    }
    ledger.settle_due().await.unwrap();
    assert_eq!(effects(ledger).await, 3);
}

async fn a_report_that_overtakes_the_202_counts<DB: Db>(store: Store<DB>) {
    let shop = Payouts::open(&store, OPAQUE).await;
    for reference in ["po_k", "another system's"] {
        let early = shop.ledger.report("payout", By::Reference(reference), ReportedAs::Rejected);
        assert_eq!(early.await.unwrap(), None);
    }
    assert_eq!(shop.call("k").await, "failed: rejected");
    assert_eq!(DB::count(shop.ledger.pool(), KEPT).await, 1);

    // As if the report's transaction had committed just after the worker looked.
    shop.call("late").await;
    run(&shop.ledger, "UPDATE indoubt_reports SET reference = 'po_late'").await;
    assert_eq!(shop.after(MINUTE, "late").await, "failed: rejected");

    shop.ledger.report("payout", By::Reference("never"), ReportedAs::Committed).await.unwrap();
    shop.clock.skip(HOUR.times(25));
    shop.ledger.settle_due().await.unwrap();
    assert_eq!(DB::count(shop.ledger.pool(), KEPT).await, 0);
}

async fn a_waiting_call_is_looked_up_by_its_reference_until_review<DB: Db>(store: Store<DB>) {
    let shop = Payouts::open(&store, LOOKUP).await;
    shop.call("k").await;
    assert!(shop.asked_about.lock().unwrap().is_empty());
    assert_eq!(shop.after(HOUR.times(167), "k").await, "indeterminate: poll_after");
    assert_eq!(shop.after(HOUR.times(2), "k").await, "indeterminate: no_answer");
    let asked_about = shop.asked_about.lock().unwrap();
    assert!((168..220).contains(&asked_about.len()), "{}", asked_about.len());
    assert!(asked_about.iter().all(|it| it.as_deref() == Some("po_k")));
}

async fn a_report_against_a_person_runs_the_hook_again<DB: Db>(store: Store<DB>) {
    let shop = Payouts::open(&store, OPAQUE).await;
    shop.call("k").await;
    shop.ledger
        .resolve_call(&shop.payout.id("k").unwrap(), Resolution::Absent, "ann")
        .await
        .unwrap();
    assert_eq!(shop.after(HOUR.times(48), "k").await, "failed: failed_for_good");
    shop.ledger.report("payout", By::Reference("po_k"), ReportedAs::Committed).await.unwrap();
    assert_eq!(shop.after(MINUTE, "k").await, "indeterminate: contradicted");
    assert_eq!(effects(&shop.ledger).await, 2);
}

async fn a_webhook_runs_once_for_each_verified_event<DB: Db>(store: Store<DB>) {
    let Payouts { ledger, clock, .. } = Payouts::open(&store, OPAQUE).await;
    let verify = |headers: &HeaderMap, body: &[u8]| match headers.contains_key("signature") {
        true => Ok((String::from_utf8_lossy(body).trim().to_owned(), ())),
        false => Err("unsigned"),
    };
    let runs = Arc::new(AtomicU32::new(0));
    let handler = move |(), mut transaction: InTransaction<DB>| {
        let run = runs.fetch_add(1, SeqCst);
        async move {
            DB::execute(&mut transaction, EFFECT).await?;
            assert!(run != 0, "the first run panics");
            if run == 1 { Err("the second fails".into()) } else { Ok(()) }
        }
    };
    let hook = axum::Router::new().route("/", webhook(ledger.clone(), "bank", verify, handler));
    let deliver = async |header: &str, body: &str| {
        let request = Request::post("/").header(header, "1").body(body.to_owned()).unwrap();
        let status = hook.clone().oneshot(request).await.unwrap().status().as_u16();
        (status, effects(&ledger).await)
    };
    assert_eq!(deliver("forged", "evt_1").await, (400, 0));
    assert_eq!(DB::count(ledger.pool(), "SELECT COUNT(*) FROM indoubt_operations").await, 0);
    for expected in [(500, 0), (500, 0), (200, 1), (200, 1)] {
        assert_eq!(deliver("signature", "evt_1").await, expected);
    }
    clock.maintain_for(&ledger, HOUR.times(30 * 24 - 1)).await;
    assert_eq!(deliver("signature", "evt_1 ").await, (200, 1));
    assert_eq!(deliver("signature", "evt_2").await, (200, 2));
}

/// Users may have stored this. Every later version must open it, so never edit the fixture.
async fn stored_calls_of_the_second_format_open<DB: Db>(store: Store<DB>) {
    let shop = Payouts::open(&store, OPAQUE).await;
    run(&shop.ledger, include_str!("../../../../tests/fixtures/calls-v2.sql")).await;
    shop.ledger.report("payout", By::Reference("po_waiting"), ReportedAs::Rejected).await.unwrap();
    for (key, expected) in [
        ("waiting", "failed: rejected"),
        ("hook owed", "succeeded: paid"),
        ("ended", "succeeded: paid"),
        ("no answer", "indeterminate: no_answer"),
        ("contradicted", "indeterminate: contradicted"),
    ] {
        assert_eq!(shop.after(MINUTE, key).await, expected, "{key}");
    }
}
