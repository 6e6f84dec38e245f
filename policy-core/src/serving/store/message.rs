//! A response as a result: one line of JSON with the status and headers, and then the body.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::json;

/// Only these are kept, because any other header could be a credential.
const STORED_HEADERS: [&str; 11] = [
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-location",
    "content-type",
    "etag",
    "last-modified",
    "link",
    "location",
    "vary",
];

/// An HTTP response, in memory. The body is not serialised with the rest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// The status code.
    pub status: u16,
    /// Names are in lower case. A value's bytes are written as Latin-1, so that none is lost.
    pub headers: Vec<(String, String)>,
    /// The whole body.
    #[serde(skip)]
    pub body: Vec<u8>,
}

impl Message {
    /// The result that replays as this response.
    pub fn into_result(mut self) -> Vec<u8> {
        self.headers.retain(|(name, _)| STORED_HEADERS.contains(&name.as_str()));
        [json(&self).as_bytes(), b"\n", &self.body].concat()
    }

    /// `None` if the result was not stored as a response.
    pub fn from_result(result: &[u8]) -> Option<Self> {
        let (head, body) = result.split_at(memchr::memchr(b'\n', result)?.saturating_add(1));
        let head: Self = serde_json::from_slice(head).ok()?;
        (100..1_000).contains(&head.status).then(|| Self { body: body.into(), ..head })
    }

    pub(super) fn typed(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = [("content-type".into(), content_type.into())].into();
        Self { status, headers, body: body.into() }
    }
}
