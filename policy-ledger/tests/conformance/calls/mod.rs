//! Durable calls, judged by what a destination really holds.

mod effects;
mod hooks;
mod kills;
mod on_call;
mod outages;
mod pacing;
mod people;
mod policies;
mod recording;
mod reports;
mod requests;
mod soak;
mod testing;
mod worker;

use std::collections::{HashMap, VecDeque};
use std::future::ready;
use std::sync::{Arc, Mutex};

use policy_ledger::durable::{
    Definition, Durable, HookTransaction, Outcome, Sending, Settled, Stage,
};
use policy_ledger::operations::{Kind, Overview};
use policy_ledger::policy_core::Time;
use policy_ledger::{Destination, Ledger, Settings, Signal, Span};
use policy_tokio::{Answer, Client, Lookup};

use crate::clock::Clock;
use crate::store::EFFECT;
use crate::{Db, Store, client_for};

const KEYED: &str = "destination = 'idempotency_key'\nkey_retention = '24h'";
const LOOKUP: &str = "destination = 'lookup'\nsettle_time = '1m'";
const OPAQUE: &str = "destination = 'opaque'";

/// One attempt for each generation, so that a test can count them.
pub fn client(policy: &str) -> Client {
    client_for(&format!("max_attempts = 1\nreconcile.max_lookups = 1\n{policy}"))
}

#[derive(Clone, Copy, Debug)]
enum Fate {
    /// It answers this, and does nothing.
    Answers(Signal),
    ReplyLost,
    RequestLost,
}

#[derive(Default)]
struct Held {
    applied: HashMap<String, u32>,
    requests: u32,
    fates: VecDeque<Fate>,
    is_down: bool,
    endings: Vec<(u32, &'static str)>,
}

/// A destination, and the endings that the hook was given.
#[derive(Clone, Default)]
struct Bank(Arc<Mutex<Held>>);

impl Bank {
    fn held(&self) -> std::sync::MutexGuard<'_, Held> {
        self.0.lock().unwrap()
    }

    fn will(&self, fates: &[Fate]) -> &Self {
        self.held().fates.extend(fates);
        self
    }

    /// How many requests it has had, and how many effects stand.
    fn counts(&self) -> (u32, u32) {
        let held = self.held();
        (held.requests, held.applied.values().sum())
    }

    fn take(&self, deduplicates: bool, key: &str, amount: u32) -> Result<String, Signal> {
        let mut held = self.held();
        held.requests += 1;
        let fate = held.fates.pop_front();
        match fate {
            _ if held.is_down => return Err(Signal::Refused),
            Some(Fate::Answers(signal)) => return Err(signal),
            Some(Fate::RequestLost) => return Err(Signal::ConnectionLost),
            _ => {}
        }
        let applied = held.applied.entry(key.into()).or_default();
        *applied = if deduplicates { 1 } else { *applied + 1 };
        fate.map_or(Ok(format!("charged {amount}")), |_| Err(Signal::ConnectionLost))
    }

    fn look(&self, key: &str) -> Answer<String> {
        match self.held() {
            held if held.is_down => Answer::Unknown,
            held if held.applied.contains_key(key) => Answer::Committed(Some("found".into())),
            _ => Answer::Absent,
        }
    }

    /// Its hook writes one effect for each ending.
    fn define<DB: Db>(&self, ledger: &Ledger<DB>, policy: &str) -> Definition<DB, u32, String> {
        let (client, [sending, looking, told]) = (client(policy), [(); 3].map(|()| self.clone()));
        let destination = client.policy().destination().unwrap();
        let send = move |amount: u32, attempt: Sending| {
            ready(sending.take(destination.absorbs_repeats(), attempt.key().as_str(), amount))
        };
        let hook = move |settled: Settled<u32, String>, mut transaction: HookTransaction<DB>| {
            told.held().endings.push((settled.version, settled.outcome.verdict().name()));
            async move { Ok(DB::execute(&mut transaction, EFFECT).await?) }
        };
        let definition = ledger.define("charge", client).run(send).on_settled(hook);
        match destination {
            Destination::Lookup => definition
                .reconcile(move |_, lookup: Lookup| ready(looking.look(lookup.key.as_str()))),
            _ => definition,
        }
    }
}

/// One instance of an application, on a clock that the test moves.
struct Shop<DB: Db> {
    ledger: Ledger<DB>,
    clock: Clock,
    bank: Bank,
    charge: Durable<DB, u32, String>,
}

impl<DB: Db> Shop<DB> {
    async fn open(store: &Store<DB>, policy: &str) -> Self {
        Self::with(store, Clock::new(), Bank::default(), policy).await
    }

    /// Another instance, or the same one after a restart.
    async fn beside(&self, store: &Store<DB>, policy: &str) -> Self {
        Self::with(store, self.clock.clone(), self.bank.clone(), policy).await
    }

    async fn with(store: &Store<DB>, clock: Clock, bank: Bank, policy: &str) -> Self {
        let ledger = store.open(clock.drives(Settings::new())).await;
        Self { charge: bank.define(&ledger, policy).await.unwrap(), ledger, clock, bank }
    }

    async fn call(&self) -> String {
        summary(&self.charge.call("k", &12).await.unwrap())
    }

    async fn enqueue(&self) {
        let mut transaction = self.ledger.pool().begin().await.unwrap();
        self.charge.enqueue(&mut transaction, "k", &12).await.unwrap();
        transaction.commit().await.unwrap();
    }

    async fn after(&self, span: Span) -> String {
        settle_for(&self.ledger, &self.clock, span).await;
        summary(&self.charge.outcome("k").await.unwrap())
    }

    async fn overview(&self) -> Overview {
        self.ledger.overview(Kind::Call, &self.charge.id("k").unwrap()).await.unwrap()
    }
}

/// Lets `span` pass, with a worker doing all that falls due.
async fn settle_for<DB: Db>(ledger: &Ledger<DB>, clock: &Clock, span: Span) {
    const NEXT: &str = "SELECT COALESCE(MIN(due_at), 9000000000000000000) FROM indoubt_calls";
    let until = clock.now() + span;
    loop {
        ledger.settle_due().await.unwrap();
        let next = Time::from_micros(DB::count(ledger.pool(), NEXT).await as u64);
        assert!(next > clock.now(), "a call is due, and the worker does nothing about it");
        clock.skip(next.min(until).since(clock.now()));
        if next > until {
            return;
        }
    }
}

/// The verdict, and then the result, the advice or why a person is needed.
fn summary(outcome: &Outcome<String>) -> String {
    let report = outcome.report();
    let detail = match outcome {
        _ if report.stage == Stage::Review => report.review_cause.unwrap().name(),
        Outcome::Succeeded { value, .. } => value.as_deref().unwrap_or("no result"),
        Outcome::Failed { .. } => report.reason.name(),
        Outcome::Indeterminate { .. } => report.retry_advice.name(),
    };
    format!("{}: {detail}", report.verdict)
}
