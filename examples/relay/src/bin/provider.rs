//! A stand-in for a card API that deduplicates by key, and a mail API that does not.
//!
//! It declines the card `declined`, and answers an email to `bounce@…` with a 500. It answers the card
//! `debit` with a 202, and later a webhook. It prints each charge and email that it carries out.

#[path = "../signature.rs"]
mod signature;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use clap::Parser;
use hmac::Mac;
use policy_ledger::Span;
use serde_json::{Value, json};

#[derive(Parser)]
#[command(about = "A stand-in for the card and mail APIs that relay calls")]
struct Arguments {
    /// The address to serve on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:3001")]
    listen: SocketAddr,
    /// How long it takes to answer after doing the work, which leaves time to kill the caller
    #[arg(long, value_name = "TIME", default_value = "0s")]
    delay: Span,
    /// Where it sends its webhooks
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:3000/webhooks")]
    webhook: String,
}

struct Provider {
    delay: Duration,
    webhook: String,
    answers: Mutex<HashMap<String, StatusCode>>,
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let Arguments { listen, delay, webhook } = Arguments::parse();
    let provider = Arc::new(Provider { delay: delay.into(), webhook, answers: Mutex::default() });
    let app = Router::new().route("/charges", post(charge)).route("/emails", post(email));
    let listener = tokio::net::TcpListener::bind(listen).await?;
    println!("listening on http://{}", listener.local_addr()?);
    axum::serve(listener, app.with_state(provider)).await
}

async fn charge(
    State(provider): State<Arc<Provider>>,
    headers: HeaderMap,
    Json(charge): Json<Value>,
) -> impl IntoResponse {
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok()).unwrap_or("none");
    let (verb, status) = match charge["card"].as_str() {
        Some("declined") => ("declined", StatusCode::PAYMENT_REQUIRED),
        Some("debit") => ("accepted", StatusCode::ACCEPTED),
        _ => ("charged", StatusCode::CREATED),
    };
    let earlier = {
        let mut answers = provider.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = answers.get(key).copied();
        answers.entry(key.into()).or_insert(status);
        earlier
    };
    let id = format!("ch_{key}");
    if earlier.is_none() {
        println!("{verb} {charge} under the key {key}");
        if status == StatusCode::ACCEPTED {
            tokio::spawn(pay_later(provider.webhook.clone(), id.clone()));
        }
        tokio::time::sleep(provider.delay).await;
    }
    let replayed = [("idempotent-replayed", earlier.is_some().to_string())];
    (earlier.unwrap_or(status), replayed, Json(json!({ "id": id })))
}

/// Sends the webhook each second, until it gets a 200.
async fn pay_later(url: String, charge: String) -> reqwest::Result<()> {
    let body =
        json!({ "id": format!("evt_{charge}"), "charge": charge, "status": "paid" }).to_string();
    let signature = hex::encode(signature::of(body.as_bytes()).finalize().into_bytes());
    let http = reqwest::Client::builder().no_proxy().build()?;
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let sent = http.post(&url).header("signature", &signature).body(body.clone()).send().await;
        if sent.is_ok_and(|response| response.status().is_success()) {
            return Ok(());
        }
    }
}

async fn email(State(provider): State<Arc<Provider>>, Json(email): Json<Value>) -> StatusCode {
    if email["to"].as_str().is_none_or(|to| to.starts_with("bounce@")) {
        return StatusCode::INTERNAL_SERVER_ERROR;
    }
    println!("emailed {email}");
    tokio::time::sleep(provider.delay).await;
    StatusCode::OK
}
