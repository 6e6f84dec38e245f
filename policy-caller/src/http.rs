//! What a request says about its call, and what each attempt adds to it.

#![allow(missing_docs)]

use std::sync::Arc;

use http::header::CONTENT_TYPE;
use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode};
use policy_core::call::{Attempt, CallOptions};
use policy_core::protocol::http::{Buffered, Content, Field, Reply, judge, options_for};
use policy_core::protocol::{AttemptMetadata, Key, KeyError};
use policy_core::{Destination, Observation, Policy};

use crate::Options;
use crate::identity::Identity;
use crate::options::unix_ms;

pub const REQUEST_BUDGET: HeaderName = HeaderName::from_static("request-budget-ms");
pub const REQUEST_ATTEMPT: HeaderName = HeaderName::from_static("request-attempt");

pub const DEFAULT_MAX_BODY_BYTES: usize = 16 * 1024 * 1024;

/// The parts of a request that decide its call.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub method: &'a Method,
    pub url: &'a dyn std::fmt::Display,
    pub path: &'a str,
    pub headers: &'a HeaderMap,
    /// `None` for a stream.
    pub body: Option<&'a [u8]>,
}

/// One client's way with requests.
#[derive(Clone)]
pub struct Requests {
    key_header: HeaderName,
}

impl Requests {
    pub fn new(policy: &Policy) -> Self {
        Self {
            key_header: policy.key_header().parse().expect("a policy holds a valid header name"),
        }
    }

    pub fn key_header(&self) -> &HeaderName {
        &self.key_header
    }

    /// Fills in what the caller, and the request itself, say about the call.
    #[inline(always)]
    pub fn terms(
        &self,
        policy: &Policy,
        Asking { method, path, headers, body, .. }: Asking<'_>,
        extensions: &Extensions,
        given: &mut Options,
        options: &mut CallOptions,
    ) -> Result<KeyHeader, KeyError> {
        if let Some(own) = extensions.get::<Options>() {
            given.clone_from(own);
        }
        let takes_key = || {
            let implied = options_for(policy, method.as_str(), path, false);
            implied.contract(policy).destination() == Destination::IdempotencyKey
        };
        let carried = match policy.key_field().filter(|_| takes_key()) {
            Some(pointer) => Some(key_in_body(body, pointer)?),
            None => headers.get(&self.key_header).map(key_in).transpose()?,
        };
        given.check_key(policy, carried.as_deref())?;
        given.is_checked = true;

        let is_carried = carried.is_some();
        given.key = given.key.take().or(carried);
        let has_key = given.key.is_some();
        *options = options_for(policy, method.as_str(), path, has_key);
        options.replayable = body.is_some();
        options.owns_connection = true;
        if given.terms.as_ref().is_some_and(|terms| terms.forbids(options)) {
            return Err(KeyError::OutsideKeyPaths);
        }
        let is_needed = !is_carried && (has_key || !is_read(policy, options));
        Ok(if is_needed { KeyHeader::Set } else { KeyHeader::Leave })
    }

    /// The same as [`stamp`](Self::stamp), from inside a run's work.
    pub fn stamp_for(
        &self,
        policy: &Policy,
        headers: &mut HeaderMap,
        key_header: KeyHeader,
        attempt: &crate::Attempt,
    ) {
        // Reading it shows the run that the key is in use.
        let _ = attempt.key();
        self.stamp(policy, headers, key_header, &attempt.decided, &attempt.identity);
    }

    /// Adds the key, and the budget if the policy asks for that.
    #[inline]
    pub fn stamp(
        &self,
        policy: &Policy,
        headers: &mut HeaderMap,
        key_header: KeyHeader,
        attempt: &Attempt,
        identity: &Identity,
    ) {
        let value = |text: String| HeaderValue::try_from(text).expect("it is printable ASCII");
        if key_header == KeyHeader::Set {
            headers.insert(&self.key_header, value(identity.key().header_value().to_string()));
        }
        if policy.propagates_budget() {
            headers.insert(REQUEST_BUDGET, attempt.budget.as_millis().into());
            let metadata = AttemptMetadata::new(policy, attempt);
            headers.insert(REQUEST_ATTEMPT, value(metadata.to_string()));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyHeader {
    Set,
    /// The request is a read with no key, or it carries its key already. A caller's own spelling
    /// is kept, in case the server compares bytes.
    Leave,
}

#[inline]
pub fn is_read(policy: &Policy, options: &CallOptions) -> bool {
    options.contract(policy).destination() == Destination::ReadOnly
}

#[inline(always)]
pub fn text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    // Nearly every reply is asked for this one, and a name in text has to be parsed.
    let value = if name == "content-type" { headers.get(CONTENT_TYPE) } else { headers.get(name) };
    value?.to_str().ok()
}

/// Judges a response that a plain client got: as a write's, and perhaps from after a redirect.
pub fn observe_head(policy: &Policy, status: StatusCode, headers: &HeaderMap) -> Observation {
    let mut reply = Reply::new("POST", status.as_u16());
    reply.moved = true;
    reply.streamed = true;
    reply.head_only = true;
    judge(policy, &reply, &Buffered::new(|name| text(headers, name), None, unix_ms))
}

/// The same, for one whose body has been read.
pub(crate) fn observe_whole(policy: &Policy, response: &Response<Vec<u8>>) -> Observation {
    let mut reply = Reply::new("POST", response.status().as_u16());
    reply.moved = true;
    let header = |name: &str| text(response.headers(), name);
    judge(policy, &reply, &Buffered::new(header, Some(response.body()), unix_ms))
}

fn key_in(header: &HeaderValue) -> Result<Arc<str>, KeyError> {
    let value = str::from_utf8(header.as_bytes()).map_err(|_| KeyError::NotPrintableAscii)?;
    Key::text_from_header(value)
}

/// The body is never rewritten to add a key, because it may be signed.
fn key_in_body(body: Option<&[u8]>, pointer: &str) -> Result<Arc<str>, KeyError> {
    match Buffered::new(|_| None, body, || 0).field(pointer) {
        Field::Value(key) => Ok(Key::new(&key)?.as_str().into()),
        _ => Err(KeyError::MissingFromBody),
    }
}
