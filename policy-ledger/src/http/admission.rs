//! Reads a request into an identity, an intent and a budget.

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use policy_core::Span;
use policy_core::protocol::{Key, KeyError, REQUEST_BUDGET, received_budget};
use policy_core::serving::fingerprint;
use policy_core::serving::store::{Failure, MAX_DISCARDED_BYTES};

use super::Tenant;
use super::responses::problem;
use crate::{Intent, OperationId};

pub struct Asked {
    pub id: OperationId,
    /// If not, the identity has a key that was made up for it.
    pub has_key: bool,
    pub intent: Intent,
    pub budget: Option<Span>,
    pub body: Bytes,
}

pub async fn read(
    head: &mut Parts,
    body: Body,
    key_header: &HeaderName,
    max_bytes: usize,
    allow_keyless: bool,
) -> Result<Asked, Response> {
    let tenant = Tenant::from_request_parts(head, &()).await?;
    let body = read_body(body, max_bytes).await?;
    let given = key_of(head, key_header).map_err(|error| problem(Failure::KeyInvalid(error)))?;
    let has_key = given.is_some();
    let key = given.map(|key| key.to_string()).or_else(|| allow_keyless.then(made_up_key));
    let key = key.ok_or_else(|| problem(Failure::KeyRequired(key_header.as_str())))?;
    let uri = head.extensions.get::<OriginalUri>().map_or(&head.uri, |original| &original.0);
    let operation = format!("{} {}", head.method, uri.path());
    let id =
        OperationId::new(tenant.name(), &operation, &key).map_err(IntoResponse::into_response)?;
    let intent = intent_of(uri.query().unwrap_or_default(), &head.headers, &body);
    let budget =
        head.headers.get(REQUEST_BUDGET).and_then(|value| received_budget(value.to_str().ok()?));
    Ok(Asked { id, has_key, intent, budget, body })
}

pub async fn read_body(mut body: Body, max_bytes: usize) -> Result<Bytes, Response> {
    match whole(&mut body, max_bytes).await {
        Ok(bytes) => Ok(bytes),
        Err(false) => Err(problem(Failure::RequestIncomplete)),
        Err(true) => {
            discard(body).await;
            Err(problem(Failure::RequestTooLarge(max_bytes)))
        }
    }
}

async fn discard(body: Body) {
    if body.size_hint().lower() <= MAX_DISCARDED_BYTES as u64 {
        let mut body = Limited::new(body, MAX_DISCARDED_BYTES);
        while let Some(Ok(_)) = body.frame().await {}
    }
}

pub fn intent_of(query: &str, headers: &HeaderMap, body: &[u8]) -> Intent {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    fingerprint::request(query, content_type.unwrap_or_default(), body)
}

/// The error says whether the body was too large, rather than broken.
pub async fn whole(body: &mut Body, max_bytes: usize) -> Result<Bytes, bool> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(true);
    }
    let collected = Limited::new(body, max_bytes).collect().await;
    collected.map(|whole| whole.to_bytes()).map_err(|error| error.is::<LengthLimitError>())
}

fn key_of(head: &Parts, name: &HeaderName) -> Result<Option<Key>, KeyError> {
    let values = head.headers.get_all(name).iter().map(|value| value.to_str());
    Key::from_headers(
        values.collect::<Result<Vec<_>, _>>().map_err(|_| KeyError::NotPrintableAscii)?,
    )
}

fn made_up_key() -> String {
    format!("keyless-{}", uuid::Uuid::new_v4())
}
