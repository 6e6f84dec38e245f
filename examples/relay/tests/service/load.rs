//! Both clients, through lost replies, killed servers and a database that crashes, judged by what
//! really happened.
//!
//! `OPERATIONS` sets how many each client makes on each database. `./dev soak load` makes 250,000.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use policy_core::Rng;
use policy_ledger::operations::{Filter, Listed};
use policy_ledger::{Backend, Ledger};
use rig::{Fault, Toward};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::clients::{from_rust, from_typescript};
use crate::programs::{Database, Provider, Relay};

/// Two attempts and one lookup, so that some calls do end in doubt.
const HASTY: &str = r#"{ "destination": "idempotency_key", "deadline": "2s", "attempt_timeout": "600ms",
    "max_attempts": 2, "propagate_budget": true, "retry_budget": { "ratio": 1 }, "reconcile": { "max_lookups": 1 } }"#;
const PATIENT: &str =
    r#"{ "destination": "idempotency_key", "key_retention": "24h", "deadline": "1m" }"#;

fn operations() -> usize {
    std::env::var("OPERATIONS").map_or(300, |count| count.parse().unwrap())
}

/// Of every forty, one is an export, one is an order, and two are not JSON, so that some calls fail.
fn call(number: usize) -> Value {
    let order = json!({ "card": "visa", "cents": number, "email": number.to_string() });
    let (path, body) = match number % 40 {
        3 => ("/exports", number.to_string()),
        23 => ("/orders", order.to_string()),
        7 | 27 => ("/events", "{".into()),
        _ => ("/events", number.to_string()),
    };
    json!({ "path": path, "body": body })
}

/// Loses one reply in ten, and loses or holds up a few more messages.
async fn unreliable(relay: SocketAddr, requests: Arc<AtomicUsize>) -> String {
    let (dice, late) = (Mutex::new(Rng::new(4_821)), Duration::from_millis(700));
    let proxy = rig::proxy(relay, move |toward, _| {
        requests.fetch_add(usize::from(toward == Toward::Server), Relaxed);
        match (toward, dice.lock().unwrap().between(0, 199)) {
            (Toward::Server, 0..4) | (Toward::Client, 0..20) => Fault::Cut,
            (Toward::Server, 4) => Fault::CutThenDeliver(late),
            (Toward::Client, 20) => Fault::Delay(late),
            _ => Fault::None,
        }
    });
    format!("http://{}", proxy.await)
}

/// What `first` leaves in doubt, `second` resumes once all is well again.
async fn judge(
    name: &str,
    first: impl AsyncFn(&str, &str, Vec<Value>) -> Vec<Value>,
    second: impl AsyncFn(&str, &str, Vec<Value>) -> Vec<Value>,
) {
    for database in [None, Some(Arc::new(rig::Postgres::new()))].map(Database::on) {
        let (port, provider, began) =
            (rig::reserved_port(), Provider::start("0s").await, Instant::now());
        let address = port.local_addr().unwrap();
        let flags = ["--provider", &provider.url.clone(), "--lease", "3s"];
        let (done, stop) = tokio::sync::oneshot::channel::<()>();
        let provided = tokio::spawn(provider.lines_until(stop));
        let mut relay = Relay::start_at(address, &database, &flags).await;

        let (requests, is_over) = (Arc::new(AtomicUsize::new(0)), AtomicBool::new(false));
        let url = unreliable(address, requests.clone()).await;
        let calling = async {
            let outcomes = first(HASTY, &url, (0..operations()).map(call).collect()).await;
            is_over.store(true, Relaxed);
            outcomes
        };
        let (mut kills, mut crashes) = (0, 0);
        let wrecking = async {
            while !is_over.load(Relaxed) {
                sleep(Duration::from_millis(5)).await;
                if requests.load(Relaxed) < (operations() / 4).min(5_000) {
                    continue;
                }
                match database.server.clone().filter(|_| kills > crashes * 5) {
                    Some(server) => {
                        let crash = move || (server.stop("immediate"), server.start());
                        tokio::task::spawn_blocking(crash).await.unwrap();
                        crashes += 1;
                    }
                    None => {
                        relay.process.kill().await.unwrap();
                        relay = Relay::start_at(address, &database, &flags).await;
                        kills += 1;
                    }
                }
                requests.store(0, Relaxed);
            }
        };
        let (mut outcomes, ()) = tokio::join!(calling, wrecking);
        let at_first = tally(&outcomes);
        assert!(at_first[2] > 0 && kills > 0, "nothing was left in doubt");

        for _ in 0..8 {
            let is_in_doubt = |number: &usize| outcomes[*number]["kind"] == "indeterminate";
            let in_doubt: Vec<usize> = (0..outcomes.len()).filter(is_in_doubt).collect();
            let calls = in_doubt.iter().map(|number| {
                let mut call = call(*number);
                call["resume"] = outcomes[*number]["resume"].clone();
                call
            });
            // Leases run out, and requests that were held up land, if they ever will.
            sleep(Duration::from_secs(1)).await;
            let resumed = second(PATIENT, &format!("http://{address}"), calls.collect()).await;
            if resumed.is_empty() {
                break;
            }
            in_doubt.into_iter().zip(resumed).for_each(|(number, it)| outcomes[number] = it);
        }
        let at_last = tally(&outcomes);
        assert!(matches!(at_last, [yes, no, 0] if yes > 0 && no > 0), "{at_last:?}");

        let in_review = left_for_a_person(&database).await;
        drop(done);
        let provided = provided.await.unwrap();
        assert_each_happened_as_reported(&outcomes, &effects(&relay, &database, &provided).await);
        assert_each_paid_order_has_a_receipt(&provided, &in_review);
        println!(
            "{name} on {}: succeeded, failed, unknown {at_first:?}, then {at_last:?}; {kills} kills, \
             {crashes} database crashes, {} receipts in review, {:.0?}",
            database.url.split(':').next().unwrap(),
            in_review.len(),
            began.elapsed(),
        );
    }
}

fn tally(outcomes: &[Value]) -> [usize; 3] {
    let count = |kind: &str| outcomes.iter().filter(|outcome| outcome["kind"] == kind).count();
    ["succeeded", "failed", "indeterminate"].map(count)
}

/// Waits until nothing else is unfinished.
async fn left_for_a_person(database: &Database) -> Vec<Listed> {
    async fn drained<DB: Backend>(pool: sqlx::Result<sqlx::Pool<DB>>) -> Vec<Listed> {
        let (ledger, began) = (Ledger::visit(pool.unwrap()).await.unwrap(), Instant::now());
        loop {
            let pending = ledger.backlog().await.unwrap().pending;
            let unfinished = ledger.list(&Filter::default(), 10_000).await.unwrap();
            if pending == 0 {
                return unfinished;
            }
            assert!(began.elapsed().as_secs() < 120, "these have no owner: {unfinished:?}");
            sleep(Duration::from_millis(250)).await;
        }
    }
    match database.url.strip_prefix("sqlite://") {
        Some(path) => {
            let file = sqlx::sqlite::SqliteConnectOptions::new().filename(path);
            drained(sqlx::SqlitePool::connect_with(file).await).await
        }
        None => drained(sqlx::PgPool::connect(&database.url).await).await,
    }
}

/// The number in `field` of each request that the provider carried out as `verb`.
fn carried_out(provided: &[String], verb: &str, field: &str) -> Vec<usize> {
    let bodies = provided.iter().filter_map(|line| line.strip_prefix(verb)?.split(' ').nth(1));
    let number = |body: &str| serde_json::from_str::<Value>(body).unwrap()[field].to_string();
    bodies.map(|body| number(body).trim_matches('"').parse().unwrap()).collect()
}

/// The number of each row, file and charge.
async fn effects(relay: &Relay, database: &Database, provided: &[String]) -> Vec<usize> {
    let mut numbers: Vec<usize> =
        serde_json::from_value(relay.get("acme", "/events").await).unwrap();
    // A kill can leave a draft behind, which is not an export.
    let files = database.exports().into_iter().filter(|file| file.extension().is_some());
    numbers
        .extend(files.map(|file| std::fs::read_to_string(file).unwrap().parse::<usize>().unwrap()));
    numbers.extend(carried_out(provided, "charged", "cents"));
    numbers
}

fn assert_each_happened_as_reported(outcomes: &[Value], effects: &[usize]) {
    let mut times = vec![0; outcomes.len()];
    effects.iter().for_each(|number| times[*number] += 1);
    let mut results = BTreeMap::new();
    for (number, outcome) in outcomes.iter().enumerate() {
        assert_eq!(times[number], u32::from(outcome["kind"] == "succeeded"), "{number}: {outcome}");
        let other = outcome["id"].as_u64().and_then(|id| results.insert(id, number));
        assert_eq!(other, None, "{number} was given another call's result");
    }
}

/// An email cannot be repeated, so one that a kill left in doubt waits for a person.
fn assert_each_paid_order_has_a_receipt(provided: &[String], in_review: &[Listed]) {
    assert!(in_review.iter().all(|it| it.id.operation() == "receipt"), "{in_review:?}");
    let (mut paid, emailed): (BTreeSet<_>, _) = (
        carried_out(provided, "charged", "cents").into_iter().collect(),
        carried_out(provided, "emailed", "to"),
    );
    assert!(emailed.iter().all(|number| paid.remove(number)), "an email was not owed");
    assert!(paid.len() <= in_review.len(), "these have no receipt: {paid:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rust_client_agrees_with_what_happened() {
    judge("Rust", from_rust, from_rust).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Node and ./dev package"]
async fn each_client_agrees_with_what_happened_and_resumes_the_others_tokens() {
    judge("TypeScript, then Rust", from_typescript, from_rust).await;
    judge("Rust, then TypeScript", from_rust, from_typescript).await;
}
