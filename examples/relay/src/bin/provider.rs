//! A stand-in for a card API that deduplicates by key, and a mail API that does not.
//!
//! It declines the card `declined`, and answers an email to `bounce@…` with a 500. It prints each
//! charge and email that it carries out.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use clap::Parser;
use policy_ledger::Span;
use serde_json::Value;

#[derive(Parser)]
#[command(about = "A stand-in for the card and mail APIs that relay calls")]
struct Arguments {
    /// The address to serve on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:3001")]
    listen: SocketAddr,
    /// How long it takes to answer after doing the work, which leaves time to kill the caller
    #[arg(long, value_name = "TIME", default_value = "0s")]
    delay: Span,
}

struct Provider {
    delay: Duration,
    answers: Mutex<HashMap<Option<HeaderValue>, StatusCode>>,
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let Arguments { listen, delay } = Arguments::parse();
    let provider = Arc::new(Provider { delay: delay.into(), answers: Mutex::default() });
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
    let (key, mut is_replay) = (headers.get("idempotency-key").cloned(), true);
    let status =
        *provider.answers.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(
            || {
                is_replay = false;
                let is_declined = charge["card"] == "declined";
                let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
                let verb = if is_declined { "declined" } else { "charged" };
                println!("{verb} {charge} under the key {}", key.unwrap_or("none"));
                if is_declined { StatusCode::PAYMENT_REQUIRED } else { StatusCode::CREATED }
            },
        );
    if !is_replay {
        tokio::time::sleep(provider.delay).await;
    }
    (status, [("idempotent-replayed", is_replay.to_string())])
}

async fn email(State(provider): State<Arc<Provider>>, Json(email): Json<Value>) -> StatusCode {
    if email["to"].as_str().is_none_or(|to| to.starts_with("bounce@")) {
        return StatusCode::INTERNAL_SERVER_ERROR;
    }
    println!("emailed {email}");
    tokio::time::sleep(provider.delay).await;
    StatusCode::OK
}
