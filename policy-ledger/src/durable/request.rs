//! An operation that is an HTTP request, whose replies are read as the wrapped reqwest client reads them.

use std::sync::Arc;

use policy_core::protocol::KeyError;
use policy_tokio::http::{Cause, Original, PolicyLayer};
use policy_tokio::reqwest::SendForOutcome;
use policy_tokio::{Answer, Key, Lookup, Outcome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::defined::{Generation, Sent};
use super::definition::{Hooks, Sender, decode};
use super::json::storable;
use super::{Definition, Draft};
use crate::{Backend, Error};

/// The response that ended a call, as it is stored. Headers are left out, since any could be a
/// credential.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The body, read as UTF-8.
    pub body: String,
}

impl Response {
    /// A response for a reconciler or a person to supply.
    pub fn new(status: u16, body: impl Into<String>) -> Self {
        Self { status, body: body.into() }
    }

    /// Parses the body.
    ///
    /// # Errors
    /// It is not the JSON of a `T`.
    pub fn json<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.body)
    }

    fn of(response: &http::Response<impl AsRef<[u8]>>) -> Self {
        Self::new(response.status().as_u16(), String::from_utf8_lossy(response.body().as_ref()))
    }

    fn into_http<B: From<String>>(self) -> http::Response<B> {
        let mut response = http::Response::new(self.body.into());
        *response.status_mut() = self.status.try_into().unwrap_or_default();
        response
    }
}

impl<DB: Backend> Draft<DB> {
    /// Sends it as the request that `build` makes from the payload. Add credentials there, so that
    /// they are never stored. The key is added as a header, and is given for an API that wants it
    /// in the body. A request that carries another key is not sent.
    pub fn request<P>(
        self,
        build: impl Fn(&reqwest::Client, P, &Key) -> reqwest::RequestBuilder + Send + Sync + 'static,
    ) -> Definition<DB, P, Response>
    where
        P: DeserializeOwned + Clone + Send + Sync + 'static,
    {
        self.request_with(reqwest::Client::builder(), build)
    }

    /// As [`request`](Self::request), with your own settings for reqwest, such as a proxy.
    pub fn request_with<P>(
        self,
        builder: reqwest::ClientBuilder,
        build: impl Fn(&reqwest::Client, P, &Key) -> reqwest::RequestBuilder + Send + Sync + 'static,
    ) -> Definition<DB, P, Response>
    where
        P: DeserializeOwned + Clone + Send + Sync + 'static,
    {
        let (layer, build) = (PolicyLayer::new(self.client.clone()), Arc::new(build));
        let wrapped = policy_tokio::reqwest::wrap(builder, layer.clone());
        let wrapped = wrapped.map_err(|why| Error::Invalid(format!("reqwest's client: {why}")));
        self.sent_by(wrapped.map(|wrapped| -> Sender<P, Response> {
            let http = wrapped.build();
            Box::new(move |given: Generation<'_>, hooks: &Hooks<P, Response>| {
                let (http, layer, build) = (http.clone(), layer.clone(), build.clone());
                Box::pin(async move {
                    let sending = async {
                        let payload: P = decode(given.payload)?;
                        let request = build(http.as_ref(), payload.clone(), &given.key).build();
                        let mut request = request.map_err(|error| causes(&error))?;
                        if let Some(Ok(parent)) = given.traceparent.map(http::HeaderValue::from_str)
                        {
                            request.headers_mut().entry("traceparent").or_insert(parent);
                        }
                        let request = reqwest_middleware::RequestBuilder::from_parts(http, request)
                            .with_extension(given.options)
                            .with_extension(with_hooks(layer, hooks, payload));
                        request.send_for_outcome().await.map_err(why_unsent)
                    };
                    match sending.await {
                        Ok(outcome) => sent(outcome, hooks.max_result_bytes).await,
                        Err(why) => Sent::nothing(why),
                    }
                })
            })
        }))
    }
}

fn with_hooks<P>(mut layer: PolicyLayer, hooks: &Hooks<P, Response>, payload: P) -> PolicyLayer
where
    P: Clone + Send + Sync + 'static,
{
    if let Some(classify) = hooks.classify_result.clone() {
        layer = layer.classify_result(move |response| classify(&Response::of(response)));
    }
    if let Some(reconcile) = hooks.reconcile.clone() {
        layer = layer.reconcile(move |lookup: Lookup, _: &Original| {
            let looking = reconcile(payload.clone(), lookup);
            async { Answer::map(looking.await, Response::into_http) }
        });
    }
    layer
}

async fn sent(outcome: Outcome<reqwest::Response, Cause>, limit: usize) -> Sent {
    let recap = outcome.report().recap();
    let (response, error) = match outcome {
        Outcome::Succeeded { value: Some(response), .. } => {
            let status = response.status().as_u16();
            let body = response.bytes().await.ok().filter(|body| body.len() <= limit);
            (body.map(|body| Response::new(status, String::from_utf8_lossy(&body))), None)
        }
        Outcome::Succeeded { .. } => (None, None),
        Outcome::Failed { error, .. } | Outcome::Indeterminate { error, .. } => {
            let why = error.as_ref().map(|error| causes(error));
            (if let Some(Cause::Status(it)) = error { Some(Response::of(&it)) } else { None }, why)
        }
    };
    let result = storable(limit, response.as_ref());
    Sent { recap, result, error, body: response.map(|it| it.body).filter(|it| !it.is_empty()) }
}

fn why_unsent(error: reqwest_middleware::Error) -> String {
    let reqwest_middleware::Error::Middleware(refusal) = &error else { return causes(&error) };
    let about_key = refusal.downcast_ref::<KeyError>();
    about_key
        .map_or(causes(&error), |why| format!("the call's key was refused. {}", why.sentence()))
}

fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
