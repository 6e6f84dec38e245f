//! A worker that sends payouts to a bank which answers 202, and the route for the bank's webhooks.
//!
//! `tests/ledger/payouts.soak.js` has the bank, and kills this program at random. Its arguments are
//! the database's URL and the bank's.

use std::error::Error;
use std::time::Duration;

use axum::http::HeaderMap;
use policy_core::policy::Document;
use policy_ledger::durable::{By, Limits, ReportedAs};
use policy_ledger::http::webhook;
use policy_ledger::{Finding, Rules, Settings, Span};
use policy_tokio::Client;

/// The same bank, described in three ways.
const POLICIES: [(&str, &str); 3] = [
    ("keyed", "destination = 'idempotency_key'\nkey_retention = '24h'"),
    ("lookup", "destination = 'lookup'\nsettle_time = '10s'"),
    ("opaque", ""),
];

#[derive(serde::Deserialize)]
struct Event {
    id: String,
    operation: String,
    payout: String,
    status: ReportedAs,
}

fn verify(headers: &HeaderMap, body: &[u8]) -> Result<(String, Event), Box<dyn Error>> {
    headers.get("authorization").filter(|it| *it == "Bearer the-bank").ok_or("not the bank")?;
    let event: Event = serde_json::from_slice(body)?;
    Ok((event.id.clone(), event))
}

async fn look(http: reqwest::Client, url: String) -> Option<Finding> {
    Finding::from_name(&http.get(url).send().await.ok()?.text().await.ok()?)
}

/// A macro, so that its SQL can run on either database.
macro_rules! serve {
    ($ledger:expr, $bank:expr) => {{
        let (ledger, direct) = ($ledger, || reqwest::Client::builder().no_proxy());
        let mut limits = Limits::default();
        limits.answer_within = Span::from_secs(20);
        for (name, policy) in POLICIES {
            let policy = Document::from_bytes(format!("deadline = '3s'\n{policy}").as_bytes())?;
            let url = format!("{}/{name}", $bank);
            let (status_url, http) = (url.clone(), direct().build()?);
            let mut payout = ledger
                .define(name, Client::new(policy.policy().clone())?)
                .request_with(direct(), move |http, number: u32, _| {
                    http.post(format!("{url}/{number}"))
                })
                .reference("/id")
                .limits(limits)
                .on_settled(async |settled, mut transaction| {
                    let insert = sqlx::query("INSERT INTO endings VALUES ($1, $2)");
                    let insert = insert.bind(settled.id.key()).bind(i64::from(settled.version));
                    Ok(insert.execute(&mut *transaction).await.map(drop)?)
                });
            if name == "lookup" {
                payout = payout.reconcile(move |number, _| {
                    let looking = look(http.clone(), format!("{status_url}/{number}"));
                    async { looking.await.unwrap_or(Finding::Unknown).into() }
                });
            }
            payout.await?;
        }
        tokio::spawn(ledger.clone().settle(std::future::pending()));

        let hook = webhook(ledger.clone(), "bank", verify, move |event: Event, mut transaction| {
            let ledger = ledger.clone();
            async move {
                let report =
                    ledger.report(&event.operation, By::Reference(&event.payout), event.status);
                Ok(report.transaction(&mut transaction).await.map(drop)?)
            }
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        println!("listening on http://{}", listener.local_addr()?);
        Ok(axum::serve(listener, axum::Router::new().route("/hook", hook)).await?)
    }};
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, database, bank]: [String; 3] =
        Vec::from_iter(std::env::args()).try_into().map_err(|_| "usage: payouts DATABASE BANK")?;
    let rules = Rules::default().with_lease(Duration::from_secs(4));
    let settings = Settings::new().rules(rules).wait(Duration::from_secs(30));
    match database.strip_prefix("sqlite://") {
        Some(path) => serve!(settings.sqlite(path).await?, bank),
        None => serve!(settings.postgres(&database).await?, bank),
    }
}
