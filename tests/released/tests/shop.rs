//! A service and its client, written against the first release. Never edit this file.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::http::{HeaderName, StatusCode};
use axum::routing::post;
use axum::{Extension, Router};
use policy_ledger::http::{InTransaction, LedgerLayer, Tenant, status_routes};
use policy_ledger::{Backend, Effect, Finding, Horizons, Ledger, Rules, Settings, Worker};
use policy_tokio::http::{DeadlineLayer, PolicyLayer};
use policy_tokio::reqwest::{SendForOutcome, wrap};
use policy_tokio::{
    Answer, Classify, Client, Destination, Observation, Options, Outcome, Policy, RunFuture, Signal,
};
use serde_json::{Value, json};
use sqlx::Sqlite;

fn keyed() -> Policy {
    Policy::builder().destination(Destination::IdempotencyKey).build().unwrap()
}

fn plain() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

async fn order(
    mut transaction: InTransaction<Sqlite>,
    item: String,
) -> Result<(StatusCode, String), policy_ledger::Error> {
    sqlx::query("INSERT INTO orders VALUES ($1)").bind(&item).execute(&mut *transaction).await?;
    Ok((if item == "sold out" { StatusCode::BAD_REQUEST } else { StatusCode::CREATED }, item))
}

async fn export<DB: Backend>(worker: Worker<DB>, ending: String) -> StatusCode {
    assert!(worker.dispatch(0).await.unwrap());
    worker.report(0, Signal::from_name(&ending).unwrap()).await.unwrap();
    StatusCode::CREATED
}

async fn open_shop() -> (String, Ledger<Sqlite>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new()
        .rules(Rules::default())
        .horizons(Horizons::default())
        .wait(Duration::from_secs(10))
        .max_result_bytes(4_096)
        .reconciler(|_| async { Finding::Unknown.into() });
    let ledger = settings.sqlite(folder.path().join("shop.db")).await.unwrap();
    sqlx::query("CREATE TABLE orders (item TEXT)").execute(ledger.pool()).await.unwrap();
    let orders = LedgerLayer::in_transaction(ledger.clone()).max_request_bytes(64);
    let exports = LedgerLayer::with_effects(ledger.clone(), |id, _| {
        vec![Effect::new(Destination::Lookup, id.key())]
    });
    let exports = exports.key_header(HeaderName::from_static("request-id"));
    let app = Router::new()
        .route("/orders", post(order).route_layer(orders))
        .route("/exports", post(export::<Sqlite>).route_layer(exports))
        .merge(status_routes(ledger.clone()))
        .layer(DeadlineLayer::new(keyed()))
        .layer(Extension(Tenant::new("acme")));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    (url, ledger, folder)
}

#[tokio::test]
async fn a_client_orders_once() {
    let (url, ledger, _folder) = open_shop().await;
    let steps = Arc::new(AtomicU32::new(0));
    let counted = steps.clone();
    let client = Client::builder(keyed()).name("shop").on_event(move |event| {
        counted.fetch_add(event.actions().count() as u32, Ordering::Relaxed);
    });
    let layer = PolicyLayer::new(client.build().unwrap())
        .max_body_bytes(4_096)
        .stream(false)
        .status_routes(plain(), "/operations");
    let http = wrap(reqwest::Client::builder().no_proxy(), layer).unwrap().build();
    let send = async |key: &str, item: &'static str| {
        let options = Options::new().fresh_key(key.parse().unwrap()).budget(Duration::from_secs(9));
        let request = http.post(format!("{url}/orders")).body(item).with_extension(options);
        request.send_for_outcome().await.unwrap()
    };
    for _ in 0..2 {
        assert_eq!(send("1", "tea").await.into_result().unwrap().text().await.unwrap(), "tea");
    }
    assert!(matches!(send("2", "sold out").await, Outcome::Failed { .. }));
    let rows = sqlx::query_scalar::<_, String>("SELECT item FROM orders").fetch_all(ledger.pool());
    assert_eq!(rows.await.unwrap(), ["tea"]);
    assert_eq!((ledger.metrics().replays, steps.load(Ordering::Relaxed) >= 6), (1, true));
}

#[tokio::test]
async fn every_route_answers_with_its_status_and_fields() {
    let (url, _, _folder) = open_shop().await;
    let large = "x".repeat(65);
    let committed = json!({ "state": "succeeded", "retry_advice": "do_not_repeat" });
    for (request, header, body, status, expected) in [
        ("POST /orders", "", "1", 400, json!({ "code": "key_required", "status": 400 })),
        ("POST /orders", "idempotency-key: \"", "1", 400, json!({ "code": "key_invalid" })),
        ("POST /orders", "idempotency-key: a", &large, 413, json!({ "code": "request_too_large" })),
        ("POST /orders?to=x", "idempotency-key: a", r#"{"n":1}"#, 201, json!({ "n": 1 })),
        ("POST /orders", "idempotency-key: a", "2", 422, json!({ "code": "key_reused" })),
        ("GET /operations/a", "", "", 200, committed.clone()),
        ("GET /operations/a?operation=POST%20/orders", "", "", 200, committed.clone()),
        ("POST /operations/a?query=to%3Dx", "", r#"{"n":1}"#, 200, committed.clone()),
        ("POST /operations/a", "", "2", 200, json!({ "state": "identity_conflict" })),
        ("GET /operations/a/result", "", "", 201, json!({ "n": 1 })),
        ("POST /operations/a/cancel", "", "", 202, committed.clone()),
        ("GET /operations/none", "", "", 404, json!({ "status": 404 })),
        ("POST /exports", "request-id: b", "timed_out", 503, json!({ "code": "unsettled" })),
        ("GET /operations/b", "", "", 200, json!({ "retry_advice": "poll_after" })),
        ("POST /operations/b/cancel?cause=deadline", "", "", 202, json!({ "operation_id": "b" })),
    ] {
        let (method, path) = request.split_once(' ').unwrap();
        let mut sending = plain().request(method.parse().unwrap(), format!("{url}{path}"));
        if let Some((name, value)) = header.split_once(": ") {
            sending = sending.header(name, value);
        }
        let response = sending.body(body.to_owned()).send().await.unwrap();
        assert_eq!(response.status(), status, "{request}");
        let answer: Value = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&answer[field], value, "{request}: {answer}");
        }
    }
}

#[derive(Debug)]
struct Declined;

impl Classify for Declined {
    fn classify(&self) -> Observation {
        Signal::Rejected.into()
    }
}

#[tokio::test]
async fn any_work_is_classified_looked_up_and_resumed() {
    let client = Client::new(keyed()).unwrap();
    let declined: RunFuture<'_, _> = client.run(|_| async { Err::<(), _>(Declined) }).into_future();
    assert!(matches!(declined.await, Outcome::Failed { error: Some(Declined), .. }));

    let once = Policy::builder().destination(Destination::IdempotencyKey).max_attempts(1);
    let once = Client::new(once.build().unwrap()).unwrap();
    let lost = once.run(|_| async { Err::<u32, _>(504) }).classify(|_| Signal::TimedOut);
    let Outcome::Indeterminate { resume, .. } = lost.cancel(|_| async {}).await else { panic!() };
    let found = client
        .run(|_| async { Err::<u32, _>("down") })
        .resume(resume)
        .budget(Duration::from_secs(9))
        .abort_on(std::future::pending())
        .reconcile(|_| async { Answer::Committed(Some(7)) });
    assert_eq!(found.await.into_result().unwrap(), 7);
}
