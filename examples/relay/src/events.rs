//! Events, appended in the ledger's own transaction.

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use policy_ledger::http::{InTransaction, Tenant};
use policy_ledger::{Backend, Error, Ledger};
use serde_json::json;
use serde_json::value::RawValue;
use sqlx::{Pool, Postgres, Sqlite};

/// A service with one database needs no such trait.
pub trait EventTable: Backend {
    fn create(pool: &Pool<Self>) -> impl Future<Output = sqlx::Result<()>>;
    fn insert(
        on: &mut Self::Connection,
        tenant: &str,
        event: &str,
    ) -> impl Future<Output = sqlx::Result<i64>> + Send;
    fn select(
        pool: &Pool<Self>,
        tenant: &str,
    ) -> impl Future<Output = sqlx::Result<Vec<String>>> + Send;
}

macro_rules! event_table {
    ($database:ty, $begin:literal, $id:literal) => {
        impl EventTable for $database {
            async fn create(pool: &Pool<Self>) -> sqlx::Result<()> {
                let schema = concat!(
                    $begin,
                    "; CREATE TABLE IF NOT EXISTS events (id ",
                    $id,
                    " PRIMARY KEY, tenant TEXT NOT NULL, event TEXT NOT NULL);
                    CREATE INDEX IF NOT EXISTS events_by_tenant ON events (tenant, id); COMMIT"
                );
                sqlx::raw_sql(schema).execute(pool).await.map(drop)
            }

            async fn insert(
                on: &mut Self::Connection,
                tenant: &str,
                event: &str,
            ) -> sqlx::Result<i64> {
                let insert = sqlx::query_scalar(
                    "INSERT INTO events (tenant, event) VALUES ($1, $2) RETURNING id",
                );
                insert.bind(tenant).bind(event).fetch_one(on).await
            }

            async fn select(pool: &Pool<Self>, tenant: &str) -> sqlx::Result<Vec<String>> {
                let select =
                    sqlx::query_scalar("SELECT event FROM events WHERE tenant = $1 ORDER BY id");
                select.bind(tenant).fetch_all(pool).await
            }
        }
    };
}
event_table!(Sqlite, "BEGIN IMMEDIATE", "INTEGER");
event_table!(Postgres, "BEGIN; SELECT pg_advisory_xact_lock(1)", "BIGSERIAL");

/// The text of a JSON document, exactly as it was written.
pub fn json_text(body: &[u8]) -> Result<&str, Error> {
    let body = body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body);
    let parsed = serde_json::from_slice::<&RawValue>(body);
    parsed
        .map(RawValue::get)
        .map_err(|error| Error::Invalid(format!("the body is not JSON: {error}")))
}

pub async fn append<DB: EventTable>(
    tenant: Tenant,
    mut transaction: InTransaction<DB>,
    body: Bytes,
) -> Result<Response, Error> {
    let id = DB::insert(&mut transaction, tenant.name(), json_text(&body)?).await?;
    Ok((StatusCode::CREATED, Json(json!({ "id": id }))).into_response())
}

pub async fn list<DB: EventTable>(
    State(ledger): State<Ledger<DB>>,
    tenant: Tenant,
) -> Result<Response, Error> {
    let events = DB::select(ledger.pool(), tenant.name()).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], format!("[{}]", events.join(",")))
        .into_response())
}
