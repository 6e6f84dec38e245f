//! The Rust and TypeScript clients, each making a list of calls.

use std::collections::BTreeMap;
use std::sync::Mutex;

use futures_util::{StreamExt, stream};
use policy_tokio::http::PolicyLayer;
use policy_tokio::reqwest::{SendForOutcome, wrap};
use policy_tokio::{Client, Document, Options, Outcome};
use rig::{Fault, Toward};
use serde_json::{Value, json};

use crate::{Relay, both_databases, plain};

const AT_ONCE: usize = 96;

/// Each call is `{ path, body, resume }`, and each outcome `{ kind, resume, id }`.
pub async fn from_rust(policy: &str, url: &str, calls: Vec<Value>) -> Vec<Value> {
    let client =
        Client::new(Document::from_bytes(policy.as_bytes()).unwrap().policy().clone()).unwrap();
    let layer = PolicyLayer::new(client).status_routes(plain(), "/operations");
    let http = &wrap(reqwest::Client::builder().no_proxy(), layer).unwrap().build();
    let outcomes = stream::iter(calls).map(|call| async move {
        let token = serde_json::from_value(call["resume"].clone()).ok();
        let options = token.map_or(Options::new(), |token| Options::new().resume(token));
        let [path, body] = ["path", "body"].map(|name| call[name].as_str().unwrap().to_owned());
        let request = http.post(format!("{url}{path}")).bearer_auth("acme").body(body);
        let request = request.header("content-type", "application/json");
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

pub async fn from_typescript(policy: &str, url: &str, calls: Vec<Value>) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Value::from(calls).to_string()).unwrap();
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
