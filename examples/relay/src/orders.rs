//! Orders: write a row, charge a card, and send a receipt. The charge and the receipt are durable calls.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use policy_ledger::durable::{self, Durable};
use policy_ledger::http::Tenant;
use policy_ledger::{Error, Ledger, Verdict};
use policy_tokio::{Client, Destination, Key, Policy};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::tables::Tables;

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    card: String,
    cents: u32,
    email: String,
}

pub struct Orders<DB: Tables> {
    ledger: Ledger<DB>,
    charge: Durable<DB, Order, durable::Response>,
    patience: Duration,
}

impl<DB: Tables> Orders<DB> {
    pub async fn new(
        ledger: &Ledger<DB>,
        provider: &str,
        patience: Duration,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        // Nothing is declared about the mail API, so an email that may have gone is not sent again.
        let emails = format!("{provider}/emails");
        let receipt = ledger
            .define("receipt", Client::new(Policy::default())?)
            .request(move |http, to: String, _| http.post(&emails).json(&json!({ "to": to })))
            .await?;

        let keyed = Policy::builder().destination(Destination::IdempotencyKey);
        let keyed = keyed.key_retention(Duration::from_secs(24 * 3_600)).build()?;
        let charges = format!("{provider}/charges");
        let charge = ledger
            .define("charge", Client::new(keyed)?)
            .request(move |http, order: Order, _| {
                http.post(&charges).json(&json!({ "card": order.card, "cents": order.cents }))
            })
            .reference("/id")
            .on_settled(move |settled, mut transaction| {
                let receipt = receipt.for_tenant(settled.id.tenant());
                async move {
                    let (id, verdict) = (settled.id, settled.outcome.verdict());
                    let update = "UPDATE orders SET status = $3 WHERE tenant = $1 AND key = $2";
                    DB::query(&mut transaction, update, &[id.tenant(), id.key(), status(verdict)])
                        .await?;
                    if verdict == Verdict::Succeeded {
                        receipt.enqueue(&mut transaction, id.key(), &settled.payload.email).await?;
                    }
                    Ok(())
                }
            })
            .await?;
        Ok(Self { ledger: ledger.clone(), charge, patience })
    }
}

const fn status(charge: Verdict) -> &'static str {
    match charge {
        Verdict::Succeeded => "paid",
        Verdict::Failed => "declined",
        Verdict::Indeterminate => "pending",
    }
}

pub async fn create<DB: Tables>(
    State(orders): State<Arc<Orders<DB>>>,
    tenant: Tenant,
    headers: HeaderMap,
    Json(order): Json<Order>,
) -> Result<Response, Error> {
    let (key, charge) = (key_in(&headers)?, orders.charge.for_tenant(tenant.name()));
    let key = key.as_str();

    // The row and the record of the charge commit together, before anything is sent.
    let mut transaction = orders.ledger.pool().begin().await?;
    if charge.enqueue(&mut transaction, key, &order).await? {
        let insert = "INSERT INTO orders VALUES ($1, $2, 'pending')";
        DB::query(&mut transaction, insert, &[tenant.name(), key]).await?;
    }
    transaction.commit().await?;

    // This runs after the commit, and again for each retry, so a retry gets the current answer.
    Ok(respond(key, charge.outcome_within(key, orders.patience).await?.verdict()))
}

fn respond(key: &str, charge: Verdict) -> Response {
    let code = match charge {
        Verdict::Succeeded => StatusCode::CREATED,
        Verdict::Failed => StatusCode::PAYMENT_REQUIRED,
        Verdict::Indeterminate => StatusCode::ACCEPTED,
    };
    (code, Json(json!({ "order": key, "status": status(charge) }))).into_response()
}

pub async fn read<DB: Tables>(
    State(orders): State<Arc<Orders<DB>>>,
    tenant: Tenant,
    Path(key): Path<String>,
) -> Result<Response, Error> {
    let select = "SELECT status FROM orders WHERE tenant = $1 AND key = $2";
    let on = &mut *orders.ledger.pool().acquire().await?;
    let status =
        DB::query(on, select, &[tenant.name(), &key]).await?.pop().ok_or(Error::NotFound)?;
    Ok(Json(json!({ "order": key, "status": status })).into_response())
}

fn key_in(headers: &HeaderMap) -> Result<Key, Error> {
    let given = headers.get("idempotency-key").and_then(|value| value.to_str().ok());
    let key = Key::from_header(given.unwrap_or_default());
    key.map_err(|why| Error::Invalid(format!("Idempotency-Key: {}", why.sentence())))
}
