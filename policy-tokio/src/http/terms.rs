//! What a request says about its call, and what each attempt adds to it.

use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Method};
use policy_core::Destination;
use policy_core::call::{Attempt, CallOptions, KeyOrigin};
use policy_core::protocol::http::{Buffered, Content, Field, assumed_for};
use policy_core::protocol::{AttemptMetadata, Key, KeyError};

use super::PolicyLayer;
use crate::Options;
use crate::identity::Identity;

pub const REQUEST_BUDGET: HeaderName = HeaderName::from_static("request-budget-ms");
pub const REQUEST_ATTEMPT: HeaderName = HeaderName::from_static("request-attempt");

impl PolicyLayer {
    /// What the caller, and the request itself, say about the call. `body` is `None` for a stream.
    #[inline]
    pub(crate) fn terms(
        &self,
        method: &Method,
        headers: &HeaderMap,
        extensions: &Extensions,
        body: Option<&[u8]>,
    ) -> Result<(Options, CallOptions, KeyHeader), KeyError> {
        let policy = self.client.policy();
        let mut given = extensions.get::<Options>().cloned().unwrap_or_default();
        let mut options = CallOptions::default();
        (options.replayable, options.owns_connection) = (body.is_some(), true);
        options.assumed_destination = assumed_for(policy, method.as_str(), false);
        let carried = match policy.key_field().filter(|_| !self.is_read(&options)) {
            Some(pointer) => Some(key_in_body(body, pointer)?),
            None => headers.get(&self.key_header).map(key_in).transpose()?,
        };
        given.check_key(policy, carried.as_ref())?;

        let is_carried = carried.is_some();
        if let Some(key) = carried {
            given.key.get_or_insert_with(|| (key.into(), KeyOrigin::Supplied));
        }
        let has_key = given.key.is_some();
        options.assumed_destination = assumed_for(policy, method.as_str(), has_key);
        let is_needed = !is_carried && (has_key || !self.is_read(&options));
        Ok((given, options, if is_needed { KeyHeader::Set } else { KeyHeader::Leave }))
    }

    #[inline]
    pub(crate) fn is_read(&self, options: &CallOptions) -> bool {
        let contract = self.client.policy().contract(options.assumed_destination);
        contract.destination() == Destination::ReadOnly
    }

    /// Adds the key, and the budget if the policy asks for that.
    #[inline]
    pub(crate) fn stamp(
        &self,
        headers: &mut HeaderMap,
        key_header: KeyHeader,
        attempt: &Attempt,
        identity: &Identity,
    ) {
        let value = |text: String| HeaderValue::try_from(text).expect("it is printable ASCII");
        if key_header == KeyHeader::Set {
            headers.insert(&self.key_header, value(identity.key().header_value().to_string()));
        }
        let policy = self.client.policy();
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

fn key_in(header: &HeaderValue) -> Result<Key, KeyError> {
    Key::from_header(str::from_utf8(header.as_bytes()).map_err(|_| KeyError::NotPrintableAscii)?)
}

/// The body is never rewritten to add a key, because it may be signed.
fn key_in_body(body: Option<&[u8]>, pointer: &str) -> Result<Key, KeyError> {
    match Buffered::new(|_| None, body, || 0).field(pointer) {
        Field::Value(key) => Key::new(&key),
        _ => Err(KeyError::MissingFromBody),
    }
}
