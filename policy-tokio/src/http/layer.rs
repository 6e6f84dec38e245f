//! The client layer's settings, and what they make of one request.

use std::sync::Arc;

use bytes::Bytes;
use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Method, Request, Response};
use policy_core::Destination;
use policy_core::call::{Attempt, CallOptions, KeyOrigin};
use policy_core::protocol::{AttemptMetadata, Key, KeyError, http as protocol};

use super::{Body, PolicyService};
use crate::hooks::{BoxFuture, Hooks};
use crate::identity::Identity;
use crate::{Answer, CancelRequest, Client, Lookup, Options};

const DEFAULT_MAX_BODY_BYTES: usize = 16 * 1024 * 1024;
pub const REQUEST_BUDGET: HeaderName = HeaderName::from_static("request-budget-ms");
pub const REQUEST_ATTEMPT: HeaderName = HeaderName::from_static("request-attempt");

/// The request that a hook is asked about. Its body is `None` if that is a stream.
pub type Original = Request<Option<Bytes>>;

type Hook<Given, T> = Arc<dyn Fn(Given, &Original) -> BoxFuture<'static, T> + Send + Sync>;

/// Runs each request as a call. Put it beneath any layer that follows redirects, and do not add
/// another that retries.
///
/// A request's key is its [`Options`] extension's, else its key header's, else a new one.
#[derive(Clone)]
#[must_use]
pub struct PolicyLayer {
    pub(crate) client: Client,
    pub(crate) key_header: HeaderName,
    pub(crate) max_body_bytes: usize,
    pub(crate) stream: bool,
    reconcile: Option<Hook<Lookup, Answer<Response<Bytes>>>>,
    cancel: Option<Hook<CancelRequest, ()>>,
}

impl PolicyLayer {
    /// A layer whose requests share this client's budgets.
    pub fn new(client: Client) -> Self {
        let key_header = client.policy().key_header().parse();
        Self {
            key_header: key_header.expect("a policy holds a valid header name"),
            client,
            max_body_bytes: DEFAULT_MAX_BODY_BYTES,
            stream: false,
            reconcile: None,
            cancel: None,
        }
    }

    /// The largest response body that is read within the deadline. The default is 16 MiB.
    pub fn max_body_bytes(self, max_body_bytes: usize) -> Self {
        Self { max_body_bytes, ..self }
    }

    /// Returns a success at its headers. The deadline then does not cover its body.
    pub fn stream(self, stream: bool) -> Self {
        Self { stream, ..self }
    }

    /// Asks the destination what it holds, before repeating or giving up.
    pub fn reconcile<Fut>(
        self,
        hook: impl Fn(Lookup, &Original) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Answer<Response<Bytes>>> + Send + 'static,
    {
        Self { reconcile: Some(boxed(hook)), ..self }
    }

    /// Asks the far side to stop, when the call stops waiting. Returning proves nothing.
    pub fn cancel<Fut>(
        self,
        hook: impl Fn(CancelRequest, &Original) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = ()> + Send + 'static,
    {
        Self { cancel: Some(boxed(hook)), ..self }
    }

    /// What the caller, and the request itself, say about the call.
    #[inline]
    pub(crate) fn terms(
        &self,
        method: &Method,
        headers: &HeaderMap,
        extensions: &Extensions,
    ) -> Result<(Options, CallOptions, KeyHeader), KeyError> {
        let mut given = extensions.get::<Options>().cloned().unwrap_or_default();
        let mut is_in_header = false;
        if given.key.is_none()
            && let Some(header) = headers.get(&self.key_header)
        {
            given.key = Some((key_in(header)?.into(), KeyOrigin::Supplied));
            is_in_header = given.resume.is_none();
        }
        let (mut options, has_key) = (CallOptions::default(), given.key.is_some());
        options.assumed_destination =
            protocol::assumed_for(self.client.policy(), method.as_str(), has_key);
        let is_needed = !is_in_header && (has_key || !self.is_read(&options));
        let key_header = if is_needed { KeyHeader::Set } else { KeyHeader::Leave };
        Ok((given, options, key_header))
    }

    #[inline]
    pub(crate) fn is_read(&self, options: &CallOptions) -> bool {
        let contract = self.client.policy().contract(options.assumed_destination);
        contract.destination() == Destination::ReadOnly
    }

    pub(crate) fn hooks<'a, B: 'a>(
        &self,
        request: impl FnOnce() -> Original,
    ) -> Option<Box<Hooks<'a, Response<Body<B>>>>> {
        (self.reconcile.is_some() || self.cancel.is_some()).then_some(())?;
        let (mut hooks, request) = (Box::<Hooks<'a, _>>::default(), Arc::new(request()));
        if let Some(reconcile) = self.reconcile.clone() {
            let request = request.clone();
            hooks.reconcile = Some(Box::new(move |lookup: Lookup| {
                let looking = reconcile(lookup, &request);
                Box::pin(async { looking.await.map(|response| response.map(Body::from)) })
            }));
        }
        if let Some(cancel) = self.cancel.clone() {
            hooks.cancel = Some(Box::new(move |asked: CancelRequest| cancel(asked, &request)));
        }
        Some(hooks)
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
            let key = identity.key();
            // A caller's own spelling is kept, in case the server compares bytes.
            if headers.get(&self.key_header).is_none_or(|sent| key_in(sent).as_ref() != Ok(&key)) {
                headers.insert(&self.key_header, value(key.header_value().to_string()));
            }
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
    /// The request is a read with no key, or its key came from that header.
    Leave,
}

fn key_in(header: &HeaderValue) -> Result<Key, KeyError> {
    Key::from_header(str::from_utf8(header.as_bytes()).map_err(|_| KeyError::NotPrintableAscii)?)
}

fn boxed<Given, Fut: Future + Send + 'static>(
    hook: impl Fn(Given, &Original) -> Fut + Send + Sync + 'static,
) -> Hook<Given, Fut::Output> {
    Arc::new(move |given: Given, request: &Original| Box::pin(hook(given, request)))
}

impl<S> tower_layer::Layer<S> for PolicyLayer {
    type Service = PolicyService<S>;

    fn layer(&self, inner: S) -> PolicyService<S> {
        PolicyService { inner, layer: Arc::new(self.clone()) }
    }
}
