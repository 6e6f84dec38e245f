//! Both clients, through a network that drops and delays, judged by the table.
//!
//! `OPERATIONS` sets how many each client makes on each database. `./dev soak` makes 10,000.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use policy_core::Rng;
use policy_tokio::http::PolicyLayer;
use policy_tokio::reqwest::{SendForOutcome, wrap};
use policy_tokio::{Client, Document, Options, Outcome};
use rig::{Fault, Toward};
use serde_json::{Value, json};

use crate::{Relay, both_databases, plain};

const AT_ONCE: usize = 32;
/// Two attempts and few lookups, so that some calls do end in doubt.
const HASTY: &str = r#"{ "destination": "idempotency_key", "deadline": "2s", "attempt_timeout": "400ms",
    "max_attempts": 2, "propagate_budget": true, "retry_budget": { "ratio": 1 }, "reconcile": { "max_lookups": 1 } }"#;
const PATIENT: &str = r#"{ "destination": "idempotency_key", "deadline": "1m" }"#;

fn operations() -> usize {
    std::env::var("OPERATIONS").map_or(300, |count| count.parse().unwrap())
}

/// Every twentieth is not JSON, so that some calls fail.
fn body(number: usize) -> String {
    if number % 20 == 7 { "{".into() } else { number.to_string() }
}

async fn unreliable(relay: &Relay) -> String {
    let (dice, late) = (Mutex::new(Rng::new(4_821)), Duration::from_millis(500));
    let proxy = rig::proxy(relay.address, move |toward, _| {
        match (toward, dice.lock().unwrap().between(0, 99)) {
            (Toward::Server, 0..5) | (Toward::Client, 0..35) => Fault::Cut,
            (Toward::Server, 5..8) => Fault::CutThenDeliver(late),
            (Toward::Client, 35..40) => Fault::Delay(late),
            _ => Fault::None,
        }
    });
    format!("http://{}/events", proxy.await)
}

/// Each call is `{ body, resume }`, and each outcome `{ kind, resume, id }`.
async fn from_rust(policy: &str, url: &str, calls: Vec<Value>) -> Vec<Value> {
    let client =
        Client::new(Document::from_bytes(policy.as_bytes()).unwrap().policy().clone()).unwrap();
    let layer = PolicyLayer::new(client).status_routes(plain(), "/operations");
    let http = &wrap(reqwest::Client::builder().no_proxy(), layer).unwrap().build();
    let outcomes = stream::iter(calls).map(|call| async move {
        let token = serde_json::from_value(call["resume"].clone()).ok();
        let options = token.map_or(Options::new(), |token| Options::new().resume(token));
        let request =
            http.post(url).bearer_auth("acme").body(call["body"].as_str().unwrap().to_owned());
        match request.with_extension(options).send_for_outcome().await.unwrap() {
            Outcome::Succeeded { value: Some(response), .. } => {
                let created: Value =
                    serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
                json!({ "kind": "succeeded", "id": created["id"] })
            }
            Outcome::Succeeded { .. } => json!({ "kind": "succeeded" }),
            Outcome::Failed { .. } => json!({ "kind": "failed" }),
            Outcome::Indeterminate { resume, .. } => {
                json!({ "kind": "indeterminate", "resume": resume })
            }
        }
    });
    let numbered =
        outcomes.enumerate().map(|(number, outcome)| async move { (number, outcome.await) });
    numbered.buffer_unordered(AT_ONCE).collect::<BTreeMap<_, _>>().await.into_values().collect()
}

async fn from_typescript(policy: &str, url: &str, calls: Vec<Value>) -> Vec<Value> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&mut file, &calls).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/service/client.js");
    let output = tokio::process::Command::new("node")
        .args([script, policy, url])
        .arg(file.path())
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// What `first` leaves in doubt, `second` resumes on a sound network.
async fn judge(
    name: &str,
    first: impl AsyncFn(&str, &str, Vec<Value>) -> Vec<Value>,
    second: impl AsyncFn(&str, &str, Vec<Value>) -> Vec<Value>,
) {
    for database in both_databases() {
        let relay = Relay::start(&database, &[]).await;
        let calls = (0..operations()).map(|number| json!({ "body": body(number) })).collect();
        let mut outcomes = first(HASTY, &unreliable(&relay).await, calls).await;
        let tally = |outcomes: &[Value]| {
            let count =
                |kind: &str| outcomes.iter().filter(|outcome| outcome["kind"] == kind).count();
            ["succeeded", "failed", "indeterminate"].map(count)
        };
        let at_first = tally(&outcomes);
        assert!(at_first[2] > 0, "nothing was left in doubt");

        for _ in 0..5 {
            let in_doubt: Vec<usize> = (0..outcomes.len())
                .filter(|number| outcomes[*number]["kind"] == "indeterminate")
                .collect();
            let calls = in_doubt.iter().map(
                |number| json!({ "body": body(*number), "resume": outcomes[*number]["resume"] }),
            );
            let resumed =
                second(PATIENT, &format!("http://{}/events", relay.address), calls.collect()).await;
            in_doubt
                .into_iter()
                .zip(resumed)
                .for_each(|(number, outcome)| outcomes[number] = outcome);
        }
        assert!(
            matches!(tally(&outcomes), [yes, no, 0] if yes > 0 && no > 0),
            "{:?}",
            tally(&outcomes)
        );
        // Requests that were held up land now, if they ever will.
        tokio::time::sleep(Duration::from_secs(1)).await;
        let mut rows = BTreeMap::new();
        for event in relay.get("acme", "/events").await.as_array().unwrap() {
            *rows.entry(event.as_u64().unwrap() as usize).or_insert(0) += 1;
        }
        for (number, outcome) in outcomes.iter().enumerate() {
            assert_eq!(
                rows.get(&number),
                (outcome["kind"] == "succeeded").then_some(&1),
                "{number}: {outcome}"
            );
        }
        let mut ids: Vec<u64> =
            outcomes.iter().filter_map(|outcome| outcome["id"].as_u64()).collect();
        let with_result = ids.len();
        ids.sort();
        ids.dedup();
        assert_eq!(ids.len(), with_result, "two calls were given one result");
        let kind = database.url.split(':').next().unwrap();
        println!(
            "{name} on {kind}: succeeded, failed, in doubt {at_first:?}, then {:?}",
            tally(&outcomes)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_rust_client_agrees_with_the_table() {
    judge("Rust", from_rust, from_rust).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Node and ./dev package"]
async fn each_client_agrees_with_the_table_and_resumes_the_others_tokens() {
    judge("TypeScript, then Rust", from_typescript, from_rust).await;
    judge("Rust, then TypeScript", from_rust, from_typescript).await;
}

#[tokio::test]
async fn the_ready_made_hook_recovers_a_lost_response_without_a_second_send() {
    let [database, _] = both_databases();
    let relay = Relay::start(&database, &[]).await;
    let is_first = Mutex::new(true);
    let proxy = rig::proxy(relay.address, move |toward, _| {
        if toward == Toward::Client && std::mem::take(&mut *is_first.lock().unwrap()) {
            Fault::Cut
        } else {
            Fault::None
        }
    });
    let policy =
        policy_tokio::Policy::builder().destination(policy_tokio::Destination::IdempotencyKey);
    let layer = PolicyLayer::new(Client::new(policy.build().unwrap()).unwrap())
        .status_routes(plain(), "/operations/");
    let http = wrap(reqwest::Client::builder().no_proxy(), layer).unwrap().build();
    let request = http.post(format!("http://{}/events", proxy.await)).bearer_auth("acme").body("1");
    let options = Options::new().key("a/b?c#d %".parse().unwrap());
    let outcome = request.with_extension(options.clone()).send_for_outcome().await.unwrap();
    assert_eq!(outcome.report().attempts(), 1);
    assert_eq!(outcome.into_result().unwrap().text().await.unwrap(), r#"{"id":1}"#);

    let too_large = http
        .post(format!("http://{}/events", relay.address))
        .bearer_auth("acme")
        .body("2".repeat((1 << 20) + 1));
    let outcome = too_large.with_extension(options).send_for_outcome().await.unwrap();
    assert!(
        !matches!(outcome, Outcome::Succeeded { .. }),
        "that key's success was another request's"
    );
}
