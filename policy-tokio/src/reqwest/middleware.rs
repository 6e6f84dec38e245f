//! Runs each request as a call, with the rest of the middleware once for each attempt.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::{Extensions, Method};
use policy_caller::driving::{Asking, Identity, KeyHeader, Machine, Repeat, is_read};
use policy_core::call::Attempt;
use policy_core::{Destination, Observation, Signal};
use reqwest::{Request, Response, ResponseBuilderExt, Url};
use reqwest_middleware::{Error, Next};

use super::wire::{WIRE, Wire};
use crate::Client;
use crate::driver::Driver;
use crate::hooks::BoxFuture;
use crate::http::exchange::{self, Asked, Ended, Receiving};
use crate::http::{Body, Cause, Original, PolicyLayer};
use crate::work::Work;

/// Asks for a failure as an error even if it has a response.
#[derive(Clone)]
pub struct WantsOutcome;

pub struct Middleware(pub PolicyLayer);

#[async_trait::async_trait]
impl reqwest_middleware::Middleware for Middleware {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let own = extensions.remove::<PolicyLayer>();
        let (layer, method) = (own.as_ref().unwrap_or(&self.0), request.method().clone());
        let policy = layer.client.policy();
        let (mut given, mut options) = Default::default();
        let key_header = layer
            .requests
            .terms(policy, asking(&request), extensions, &mut given, &mut options)
            .map_err(Error::middleware)?;
        // A caller that asks for the outcome is told of doubt, and decides for itself what follows.
        let repeat = match extensions.get() {
            Some(WantsOutcome) => None,
            None => {
                layer.writes_in_doubt.begin(&layer.client.0, &mut given, None, asking(&request))
            }
        };
        let hooks = layer.hooks(|| original(&request));
        let (is_read, assumed) = (is_read(policy, &options), options.assumed_destination);
        let work = Exchanges {
            layer,
            next,
            is_read,
            assumed,
            key_header,
            repeat,
            method,
            url: request.url().clone(),
            request: Some(request),
            extensions,
        };
        let ending = {
            let mut driver = pin!(Driver::new(work, given, options, hooks));
            poll_fn(|cx: &mut Context<'_>| driver.as_mut().poll_answer(cx, std::convert::identity))
                .await
        };

        let report = ending.report.clone();
        let result = match extensions.get() {
            Some(WantsOutcome) => exchange::success_of(ending),
            None => exchange::response_of(ending),
        };
        let mut response = result.map_err(Error::middleware)?;
        response.extensions_mut().insert(report);
        Ok(response.map(|body| body.into_unread().unwrap_or_else(Into::into)).into())
    }
}

type Buffered = http::Response<Body<reqwest::Body>>;

fn original(request: &Request) -> Original {
    let (mut head, ()) = http::Request::new(()).into_parts();
    head.method = request.method().clone();
    head.uri = request.url().as_str().parse().unwrap_or_default();
    head.headers = request.headers().clone();
    Original::from_parts(head, bytes_of(request).map(Bytes::copy_from_slice))
}

fn asking(request: &Request) -> Asking<'_> {
    Asking {
        method: request.method(),
        url: request.url(),
        path: request.url().path(),
        headers: request.headers(),
        body: bytes_of(request),
    }
}

/// `None` for a stream.
fn bytes_of(request: &Request) -> Option<&[u8]> {
    request.body().map_or(Some(&[]), reqwest::Body::as_bytes)
}

struct Exchanges<'a> {
    layer: &'a PolicyLayer,
    next: Next<'a>,
    is_read: bool,
    assumed: Destination,
    key_header: KeyHeader,
    repeat: Option<Repeat>,
    method: Method,
    url: Url,
    request: Option<Request>,
    extensions: &'a Extensions,
}

struct Exchange<'a> {
    sending: BoxFuture<'a, reqwest_middleware::Result<Response>>,
    wire: Arc<Wire>,
    receiving: Option<Box<Receiving<reqwest::Body>>>,
}

impl Exchanges<'_> {
    fn asked(&self, wire: &Wire) -> Asked<'_> {
        Asked {
            layer: self.layer,
            method: &self.method,
            path: self.url.path(),
            assumed: self.assumed,
            moved: wire.has_moved(),
            sends: wire.sends(),
        }
    }
}

impl<'a> Work for Exchanges<'a> {
    type Flight = Exchange<'a>;
    type Value = Buffered;
    type Error = Cause;

    fn client(&self) -> &Client {
        &self.layer.client
    }

    fn start(&mut self, attempt: Attempt, identity: &Identity) -> Exchange<'a> {
        let request =
            self.request.as_ref().and_then(Request::try_clone).or_else(|| self.request.take());
        let mut request = request.expect("the engine sends a stream once");
        let policy = self.layer.client.policy();
        self.layer.requests.stamp(
            policy,
            request.headers_mut(),
            self.key_header,
            &attempt,
            identity,
        );
        let (next, mut extensions) = (self.next.clone(), self.extensions.clone());
        let wire = Wire::new(self.is_read);
        let sending =
            WIRE.scope(wire.clone(), async move { next.run(request, &mut extensions).await });
        Exchange { sending: Box::pin(sending), wire, receiving: None }
    }

    fn poll(
        &mut self,
        mut flight: Pin<&mut Exchange<'a>>,
        cx: &mut Context<'_>,
        result: &mut Ended<reqwest::Body>,
    ) -> Poll<Observation> {
        let asked = self.asked(&flight.wire);
        if let Some(seen) = exchange::poll_body(&mut flight.receiving, asked, cx, result) {
            return seen;
        }
        Poll::Ready(match ready!(flight.sending.as_mut().poll(cx)) {
            Ok(response) => {
                let asked = self.asked(&flight.wire);
                exchange::receive(&mut flight.receiving, with_url(response), asked, cx, result)
            }
            Err(Error::Reqwest(mut error)) => {
                // Another middleware can pass on the error of a request of its own.
                let is_only_send = error.url() == Some(&self.url) && !flight.wire.has_sent();
                // The error is logged, and some APIs take their credential in the query.
                error.url_mut().into_iter().for_each(|url| url.set_query(None));
                if is_only_send && error.is_builder() {
                    exchange::failed(Signal::Denied, error.into(), result)
                } else {
                    exchange::broken(error.into(), is_only_send, result)
                }
            }
            // Another middleware can fail before or after the send, for reasons of its own.
            Err(error) => exchange::failed(Signal::Unrecognised, error.into(), result),
        })
    }

    fn ended_without_result(&mut self, machine: &Machine) {
        if let (Some(repeat), Some(request)) = (self.repeat.take(), &self.request) {
            let PolicyLayer { writes_in_doubt, client, .. } = self.layer;
            writes_in_doubt.remember(&client.0, repeat, machine, asking(request));
        }
    }
}

/// Keeps the URL where reqwest looks for it when the response is converted back.
fn with_url(response: Response) -> http::Response<reqwest::Body> {
    let mut carrier = http::Response::builder().url(response.url().clone());
    let mut response = http::Response::from(response);
    response
        .extensions_mut()
        .extend(carrier.extensions_mut().map(std::mem::take).unwrap_or_default());
    response
}
