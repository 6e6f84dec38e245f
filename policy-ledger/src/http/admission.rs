//! Reads a request into an identity, an intent and a budget.

use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts, OriginalUri};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use policy_core::Span;
use policy_core::protocol::{Key, KeyError, REQUEST_BUDGET, received_budget};

use super::Tenant;
use super::answers::{problem, without_effect};
use crate::{Intent, OperationId, fingerprint};

pub struct Asked {
    pub id: OperationId,
    pub intent: Intent,
    pub budget: Option<Span>,
    pub body: Bytes,
}

pub async fn read(
    head: &mut Parts,
    body: Body,
    key_header: &HeaderName,
    max_bytes: usize,
) -> Result<Asked, Response> {
    let tenant = Tenant::from_request_parts(head, &()).await?;
    let key = key_of(head, key_header)
        .map_err(|(code, detail)| problem(StatusCode::BAD_REQUEST, code, &detail))?;
    let uri = head.extensions.get::<OriginalUri>().map_or(&head.uri, |original| &original.0);
    let operation = format!("{} {}", head.method, uri.path());
    let id = OperationId::new(tenant.name(), &operation, key.as_str())
        .map_err(IntoResponse::into_response)?;
    let body = read_body(body, max_bytes).await?;
    let intent = intent_of(uri.query().unwrap_or_default(), &head.headers, &body);
    let budget =
        head.headers.get(REQUEST_BUDGET).and_then(|value| received_budget(value.to_str().ok()?));
    Ok(Asked { id, intent, budget, body })
}

pub async fn read_body(body: Body, max_bytes: usize) -> Result<Bytes, Response> {
    whole(body, max_bytes).await.map_err(|is_too_large| {
        let too_large = format!("the request's body is over the limit of {max_bytes} bytes");
        match is_too_large {
            true => problem(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", &too_large),
            false => without_effect(problem(
                StatusCode::REQUEST_TIMEOUT,
                "request_incomplete",
                "the request's body was cut short",
            )),
        }
    })
}

pub fn intent_of(query: &str, headers: &HeaderMap, body: &[u8]) -> Intent {
    let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let content = structured(content_type.unwrap_or_default(), body);
    let content = content.unwrap_or_else(|| fingerprint::raw(body));
    fingerprint::of_parts(&[query.as_bytes(), content.fingerprint()])
}

/// The intent of a body that a client may spell otherwise when it builds the request again.
///
/// The `mime` crate is not used, because it refuses headers that handlers accept.
fn structured(content_type: &str, body: &[u8]) -> Option<Intent> {
    let mut parts = content_type.split(';').map(str::trim);
    let media_type = parts.next()?.to_ascii_lowercase();
    if media_type.starts_with("multipart/") {
        let mut parameters = parts.filter_map(|parameter| parameter.split_once('='));
        let (_, boundary) =
            parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("boundary"))?;
        return Some(fingerprint::multipart(body, boundary.trim().trim_matches('"')));
    }
    let is_json = media_type.ends_with("/json") || media_type.ends_with("+json");
    // Malformed JSON is the handler's to reject.
    is_json.then(|| fingerprint::json(body).ok())?
}

/// The error says whether the body was too large, rather than broken.
pub async fn whole(body: Body, max_bytes: usize) -> Result<Bytes, bool> {
    if axum::body::HttpBody::size_hint(&body).lower() > max_bytes as u64 {
        return Err(true);
    }
    let collected = Limited::new(body, max_bytes).collect().await;
    collected.map(|whole| whole.to_bytes()).map_err(|error| error.is::<LengthLimitError>())
}

fn key_of(head: &Parts, name: &HeaderName) -> Result<Key, (&'static str, String)> {
    let mut values = head.headers.get_all(name).iter();
    match (values.next(), values.next()) {
        (None, _) => Err(("key_required", format!("this request needs the {name} header"))),
        (Some(_), Some(_)) => Err(("key_invalid", format!("the {name} header is given twice"))),
        (Some(value), None) => {
            let key =
                value.to_str().map_err(|_| KeyError::NotPrintableAscii).and_then(Key::from_header);
            key.map_err(|error| ("key_invalid", error.sentence().into()))
        }
    }
}
