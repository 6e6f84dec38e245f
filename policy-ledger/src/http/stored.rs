//! A response as a result: one line of JSON with the status and headers, and then the body.

use axum::body::{Body, Bytes};
use axum::http::header::{self, HeaderName};
use axum::http::response::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use serde::{Deserialize, Serialize};

/// Only these are kept, because any other header could be a credential.
const STORED_HEADERS: [HeaderName; 11] = [
    header::CACHE_CONTROL,
    header::CONTENT_DISPOSITION,
    header::CONTENT_ENCODING,
    header::CONTENT_LANGUAGE,
    header::CONTENT_LOCATION,
    header::CONTENT_TYPE,
    header::ETAG,
    header::LAST_MODIFIED,
    header::LINK,
    header::LOCATION,
    header::VARY,
];

#[derive(Serialize, Deserialize)]
struct Head {
    status: u16,
    /// A value's bytes are written as Latin-1, so that none is lost.
    headers: Vec<(String, String)>,
}

/// The result that replays as this response, for a reconciler's
/// [`Answer::committed`](crate::Answer::committed).
pub fn result_of(response: Response<Bytes>) -> Vec<u8> {
    let (head, body) = response.into_parts();
    encode(&head, &body)
}

pub fn encode(head: &Parts, body: &[u8]) -> Vec<u8> {
    let kept = head.headers.iter().filter(|(name, _)| STORED_HEADERS.contains(name));
    let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
    let headers = kept.map(|(name, value)| (name.to_string(), text(value))).collect();
    let line = serde_json::to_vec(&Head { status: head.status.as_u16(), headers });
    [&line.expect("a head is plain data"), &b"\n"[..], body].concat()
}

pub fn decode(result: &[u8]) -> Option<Response> {
    let end = result.iter().position(|byte| *byte == b'\n')?;
    let head: Head = serde_json::from_slice(&result[..end]).ok()?;
    let mut response = Response::builder().status(StatusCode::from_u16(head.status).ok()?);
    for (name, value) in head.headers {
        response =
            response.header(name, value.chars().map(|letter| letter as u8).collect::<Vec<_>>());
    }
    response.body(Body::from(result[end + 1..].to_vec())).ok()
}
