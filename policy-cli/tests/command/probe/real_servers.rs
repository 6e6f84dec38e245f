//! The findings in docs/comparison.md.

use std::process::Command;
use std::time::Duration;

use axum::extract::Extension;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use policy_core::{Destination, Signal};
use policy_ledger::Settings;
use policy_ledger::http::{InTransaction, LedgerLayer, Tenant};
use serde_json::Value;

use super::{
    SAMPLE, Server, answer, answers, assert_agrees_with_the_handler,
    assert_check_proves_the_policy, learn, learned, meaning, probe, servers,
};
use crate::Folder;

const QUESTIONS: [&str; 7] =
    ["repeat", "replayed", "marked", "concurrent", "changed_body", "cut_commits", "cut_retry"];

fn learn_from(server: &Server) -> Value {
    let report = learn(&server.counted(""));
    assert_agrees_with_the_handler(&report, &server.truth("ran"));
    report
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn express_idempotency_deduplicates_and_its_417_is_learned() {
    let report = learn_from(&Server::node("express-idempotency"));
    assert_eq!(answers(&report, QUESTIONS), ["yes", "yes", "no", "yes", "yes", "yes", "yes"]);
    let policy = learned(&report);
    assert_eq!(policy.destination(), Some(Destination::IdempotencyKey));
    assert_eq!(meaning(&policy, 417, ""), Signal::IdentityConflict);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_handler_that_runs_behind_a_replayed_reply_is_caught_by_the_count() {
    let report = learn_from(&Server::node("express-idempotency-unchecked"));
    assert_eq!(answers(&report, ["repeat", "concurrent", "cut_retry"]), ["no", "yes", "no"]);
    assert_eq!(learned(&report).destination(), Some(Destination::Opaque));
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn node_idempotency_deduplicates_and_its_code_is_learned() {
    let report = learn_from(&Server::node("node-idempotency"));
    assert_eq!(answers(&report, QUESTIONS), ["yes", "yes", "no", "yes", "yes", "yes", "yes"]);
    let policy = learned(&report);
    let mismatch = r#"{"code": "IDEMPOTENCY_FINGERPRINT_MISSMATCH"}"#;
    assert_eq!(meaning(&policy, 422, mismatch), Signal::IdentityConflict);
    assert_eq!(meaning(&policy, 422, r#"{"code": "other"}"#), Signal::Invalid);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn asgi_idempotency_header_replays_for_a_changed_body() {
    let python = servers().join(".venv/bin/python");
    let report = learn_from(&Server::start(Command::new(python).arg("asgi.py")));
    assert_eq!(answers(&report, QUESTIONS), ["yes", "yes", "yes", "yes", "no", "yes", "yes"]);
    assert_eq!(learned(&report).destination(), Some(Destination::IdempotencyKey));
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_server_with_no_protection_gets_no_keyed_destination() {
    let server = Server::node("unprotected");
    let report = learn_from(&server);
    assert_eq!(answers(&report, QUESTIONS), ["no", "no", "no", "no", "no", "yes", "no"]);
    assert_eq!(learned(&report).destination(), Some(Destination::Opaque));
    assert_check_proves_the_policy(&report);
    assert_eq!(report["writes"], server.writes().len());
}

async fn charge(
    headers: HeaderMap,
    mut transaction: InTransaction<sqlx::Sqlite>,
) -> (StatusCode, Json<i64>) {
    let key = headers["idempotency-key"].to_str().unwrap();
    let insert = sqlx::query("INSERT INTO charges VALUES ($1)").bind(key);
    let id = insert.execute(&mut *transaction).await.unwrap().last_insert_rowid();
    tokio::time::sleep(Duration::from_millis(100)).await;
    (StatusCode::CREATED, Json(id))
}

/// It takes the write lock, and so waits for a handler that is running.
async fn charges(pool: sqlx::SqlitePool) -> Vec<Value> {
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await.unwrap();
    let keys = sqlx::query_scalar::<_, String>("SELECT key FROM charges");
    keys.fetch_all(&mut *transaction).await.unwrap().into_iter().map(Value::from).collect()
}

#[test]
fn our_ledger_deduplicates_and_needs_no_rule() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let folder = Folder::new();
        let ledger = Settings::new().sqlite(folder.0.path().join("shop.db")).await.unwrap();
        let pool = ledger.pool().clone();
        sqlx::query("CREATE TABLE charges (key TEXT)").execute(&pool).await.unwrap();
        let app = Router::new()
            .route("/charges", post(charge).route_layer(LedgerLayer::in_transaction(ledger)))
            .route("/list", get(async |Extension(pool)| Json(charges(pool).await)))
            .layer(Extension(pool.clone()))
            .layer(Extension(Tenant::new("acme")));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app).into_future());

        let arguments =
            format!("probe {url}/charges {SAMPLE} --count {url}/list --format json --yes");
        let report = tokio::task::spawn_blocking(move || learn(&arguments)).await.unwrap();
        assert_agrees_with_the_handler(&report, &charges(pool).await);
        for question in QUESTIONS.into_iter().filter(|it| *it != "cut_commits") {
            assert_eq!(answer(&report, question), "yes", "{question}");
        }
        assert!(!learned(&report).has_reply_rules());
    });
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn https_works_with_a_trusted_certificate_alone() {
    let folder = Folder::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=probe \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
        -keyout key.pem -out certificate.pem";
    let mut openssl = Command::new("openssl");
    let made = openssl.args(request.split_whitespace()).current_dir(folder.0.path()).output();
    assert!(made.unwrap().status.success());
    let files = ["certificate.pem", "key.pem"].map(|name| folder.0.path().join(name));
    let mut server = Server::start(Command::new("node").args(["serve.js", "keyed"]).args(&files));
    server.url = server.url.replace("http:", "https:");

    let distrusted = probe(&server.uncounted("")).exits(2).json();
    assert_eq!(distrusted["trials"][0]["attempts"][0]["status"], Value::Null);

    let mut command = Command::new(env!("CARGO_BIN_EXE_indoubt"));
    command.args(server.counted("").split_whitespace()).env("SSL_CERT_FILE", &files[0]);
    let report: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert_eq!(answers(&report, ["concurrent", "cut_commits", "cut_retry"]), ["yes"; 3]);
}
