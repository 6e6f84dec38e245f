//! A service whose writes are safe to retry. `POST /events` writes in the ledger's transaction,
//! `POST /exports` creates a file outside it, and `POST /orders` makes durable calls, which
//! `POST /webhooks` can settle.

mod events;
mod exports;
mod orders;
mod signature;
mod tables;
mod webhooks;

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use clap::Parser;
use policy_ledger::http::{LedgerLayer, Tenant, status_routes};
use policy_ledger::{Ledger, Rules, Settings, Span};

use exports::Exports;
use orders::Orders;
use tables::Tables;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// The address to serve on, such as 127.0.0.1:3000
    #[arg(long, value_name = "ADDRESS")]
    listen: SocketAddr,
    /// sqlite://PATH, which is created if it is missing, or postgres://...
    #[arg(long, value_name = "URL")]
    database: String,
    /// The folder that exports are created in
    #[arg(long, value_name = "FOLDER", default_value = "exports")]
    exports: PathBuf,
    /// Where orders' charges and receipts are sent. The `provider` program stands in for one
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:3001")]
    provider: String,
    /// How long the worker of an export, a charge or a receipt has authority
    #[arg(long, value_name = "TIME", default_value = "10s")]
    lease: Span,
    /// How long an order waits for its charge, before it answers 202
    #[arg(long, value_name = "TIME", default_value = "5s")]
    patience: Span,
    /// Die as soon as an export's file exists, before the ledger or the caller has heard
    #[arg(long)]
    crash_after_export: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .init();
    match start(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("relay: {error}");
            ExitCode::from(2)
        }
    }
}

async fn start(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let exports =
        Exports { folder: arguments.exports.clone(), crashes: arguments.crash_after_export };
    let rules = Rules::default().with_lease(arguments.lease);
    let looking = exports.clone();
    let settings =
        Settings::new().rules(rules).reconciler(move |lookup| looking.clone().look(lookup));
    match arguments.database.split_once("://") {
        Some(("sqlite", path)) if !path.is_empty() => {
            serve(settings.sqlite(path).await?, exports, &arguments).await
        }
        Some(("postgres" | "postgresql", _)) => {
            serve(settings.postgres(&arguments.database).await?, exports, &arguments).await
        }
        _ => Err("--database must be sqlite://PATH or postgres://...".into()),
    }
}

async fn serve<DB: Tables>(
    ledger: Ledger<DB>,
    exports: Exports,
    Arguments { listen: address, provider, patience, .. }: &Arguments,
) -> Result<(), Box<dyn Error>> {
    DB::create(ledger.pool()).await?;
    tokio::spawn(ledger.clone().keep_maintained(Duration::from_secs(1)));
    let orders = Arc::new(Orders::new(&ledger, provider, (*patience).into()).await?);
    let worker = tokio::spawn(ledger.clone().settle(interrupted()));

    let events = get(events::list::<DB>).post(events::append::<DB>).with_state(ledger.clone());
    let export = post(exports::create::<DB>).with_state(exports);
    let app = Router::new()
        .route("/events", events.route_layer(LedgerLayer::in_transaction(ledger.clone())))
        .route(
            "/exports",
            export.route_layer(LedgerLayer::with_effects(ledger.clone(), exports::effects)),
        )
        .route("/orders", post(orders::create::<DB>).with_state(orders.clone()))
        .route("/orders/{key}", get(orders::read::<DB>).with_state(orders))
        .merge(status_routes(ledger.clone(), |request| request.extensions.get().cloned()))
        .layer(middleware::from_fn(authenticate))
        .route("/webhooks", webhooks::route(ledger));

    let listener = tokio::net::TcpListener::bind(address).await;
    let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    println!("listening on http://{}", listener.local_addr()?);
    axum::serve(listener, app).with_graceful_shutdown(interrupted()).await?;
    Ok(worker.await?)
}

async fn interrupted() {
    tokio::signal::ctrl_c().await.expect("a process can listen for Ctrl-C");
}

/// For the demonstration, the bearer token is the tenant's name. A real service verifies it.
async fn authenticate(mut request: Request, next: Next) -> Response {
    let credentials =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let bearer = credentials
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let Some(tenant) = bearer.map(|(_, token)| Tenant::new(token.trim())) else {
        let advice = "send Authorization: Bearer TENANT\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice)
            .into_response();
    };
    request.extensions_mut().insert(tenant);
    next.run(request).await
}
