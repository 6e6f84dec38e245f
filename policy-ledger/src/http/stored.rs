//! Responses, to and from the core's messages.

use axum::body::{Body, Bytes};
use axum::http::HeaderValue;
use axum::http::response::Parts;
use axum::response::Response;
use policy_core::serving::store::Message;

/// The result that replays as this response, for a reconciler's
/// [`Answer::committed`](crate::Answer::committed).
pub fn result_of(response: Response<Bytes>) -> Vec<u8> {
    let (head, body) = response.into_parts();
    encode(&head, &body)
}

pub fn encode(head: &Parts, body: &[u8]) -> Vec<u8> {
    let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
    let headers = head.headers.iter().map(|(name, value)| (name.to_string(), text(value)));
    let (status, body) = (head.status.as_u16(), body.into());
    Message { status, headers: headers.collect(), body }.into_result()
}

/// `None` if a stored header is malformed.
pub fn response_of(Message { status, headers, body }: Message) -> Option<Response> {
    let mut response = Response::builder().status(status);
    for (name, value) in headers {
        response =
            response.header(name, value.chars().map(|letter| letter as u8).collect::<Vec<_>>());
    }
    response.body(Body::from(body)).ok()
}
