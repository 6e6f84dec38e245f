//! What a request says about its call, and what each attempt adds to it.

#![allow(missing_docs)]

use std::borrow::Cow;

use http::header::CONTENT_TYPE;
use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode};
use policy_core::call::{Attempt, CallOptions, KeyOrigin};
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

    /// The key in the request's own header or body.
    #[inline(always)]
    pub fn carried_key<'a>(
        &self,
        policy: &Policy,
        Asking { method, path, headers, body, .. }: Asking<'a>,
    ) -> Result<Option<Cow<'a, str>>, KeyError> {
        let takes_key = || {
            let implied = options_for(policy, method.as_str(), path, false);
            implied.contract(policy).destination() == Destination::IdempotencyKey
        };
        if let Some(pointer) = policy.key_field().filter(|_| takes_key()) {
            return key_in_body(body, pointer).map(Some);
        }
        // Comparing a request's few names costs less than hashing this one.
        let Some((_, value)) = headers.iter().find(|(name, _)| **name == self.key_header) else {
            return Ok(None);
        };
        let value = str::from_utf8(value.as_bytes()).map_err(|_| KeyError::NotPrintableAscii)?;
        Key::text_from_header(value).map(Some)
    }

    /// Fills in what the caller, and the request itself, say about the call.
    pub fn terms(
        &self,
        policy: &Policy,
        asking: Asking<'_>,
        extensions: &Extensions,
        given: &mut Options,
        options: &mut CallOptions,
    ) -> Result<KeyHeader, KeyError> {
        let carried = self.carried_key(policy, asking)?;
        let key_header =
            Self::terms_but_key(policy, asking, carried.as_deref(), extensions, given, options)?;
        given.key = given.key.take().or(carried.map(Into::into));
        Ok(key_header)
    }

    /// The same, for a driver that leaves the [carried key](Self::carried_key) in its request
    /// until the call needs it.
    #[inline(always)]
    pub fn terms_but_key(
        policy: &Policy,
        Asking { method, path, body, .. }: Asking<'_>,
        carried: Option<&str>,
        extensions: &Extensions,
        given: &mut Options,
        options: &mut CallOptions,
    ) -> Result<KeyHeader, KeyError> {
        if let Some(own) = extensions.get::<Options>() {
            given.clone_from(own);
        }
        given.check_key(policy, carried)?;
        given.is_checked = true;

        let has_key = given.key.is_some() || carried.is_some();
        *options = options_for(policy, method.as_str(), path, has_key);
        options.replayable = body.is_some();
        options.owns_connection = true;
        if carried.is_some() {
            options.key = KeyOrigin::Supplied;
        }
        if given.terms.as_ref().is_some_and(|terms| terms.forbids(options)) {
            return Err(KeyError::OutsideKeyPaths);
        }
        let is_needed = carried.is_none() && (has_key || !is_read(policy, options));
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

/// The body is never rewritten to add a key, because it may be signed.
fn key_in_body(body: Option<&[u8]>, pointer: &str) -> Result<Cow<'static, str>, KeyError> {
    match Buffered::new(|_| None, body, || 0).field(pointer) {
        Field::Value(key) => Ok(Key::new(&key)?.to_string().into()),
        _ => Err(KeyError::MissingFromBody),
    }
}
