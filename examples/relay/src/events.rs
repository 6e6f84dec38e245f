//! Events, appended in the ledger's own transaction.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use policy_ledger::http::{InTransaction, Tenant};
use policy_ledger::{Error, Ledger};
use serde_json::value::RawValue;

use crate::tables::Tables;

const JSON: [(HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/json")];

/// The text of a JSON document, exactly as it was written.
pub fn json_text(body: &[u8]) -> Result<&str, Error> {
    let body = body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body);
    let parsed = serde_json::from_slice::<&RawValue>(body);
    parsed
        .map(RawValue::get)
        .map_err(|error| Error::Invalid(format!("the body is not JSON: {error}")))
}

pub async fn append<DB: Tables>(
    tenant: Tenant,
    mut transaction: InTransaction<DB>,
    body: Bytes,
) -> Result<Response, Error> {
    let insert = "INSERT INTO events (tenant, event) VALUES ($1, $2) RETURNING CAST(id AS TEXT)";
    let id =
        DB::query(&mut transaction, insert, &[tenant.name(), json_text(&body)?]).await?.concat();
    Ok((StatusCode::CREATED, JSON, format!(r#"{{"id":{id}}}"#)).into_response())
}

pub async fn list<DB: Tables>(
    State(ledger): State<Ledger<DB>>,
    tenant: Tenant,
) -> Result<Response, Error> {
    let select = "SELECT event FROM events WHERE tenant = $1 ORDER BY id";
    let events = DB::query(&mut *ledger.pool().acquire().await?, select, &[tenant.name()]).await?;
    Ok((JSON, format!("[{}]", events.join(","))).into_response())
}
