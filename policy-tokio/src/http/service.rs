//! The client layer's service: each attempt goes to a clone that has been made ready.

use std::any::type_name;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use http::request::Parts;
use http::{Request, Response};
use pin_project_lite::pin_project;
use policy_caller::driving::{Asking, Identity, KeyHeader, Machine, Repeat, Requests, is_read};
use policy_core::call::{Attempt, CallOptions};
use policy_core::{Destination, Observation, Signal};
use tower_service::Service;

use super::body::Used;
use super::exchange::{self, Asked, Ended, Receiving};
use super::{Body, BoxError, Cause, PolicyLayer};
use crate::driver::{Driver, Setup};
use crate::work::Work;
use crate::{Client, Options};

/// The service that [`PolicyLayer`] makes.
///
/// A request body that is all in memory is repeated, and any other is sent once. The service's
/// error is an [`Error`](super::Error), or a `KeyError` or the inner service's own if the call
/// never began.
#[derive(Clone)]
pub struct PolicyService<S> {
    pub(super) inner: S,
    pub(super) layer: Arc<PolicyLayer>,
}

impl<S, In, Out> Service<Request<In>> for PolicyService<S>
where
    S: Service<Request<Body<In>>, Response = Response<Out>, Error: Into<BoxError>> + Clone,
    In: http_body::Body<Error: Into<BoxError>> + Unpin,
    Out: http_body::Body<Error: Into<BoxError>> + Unpin + 'static,
{
    type Response = Response<Body<Out>>;
    type Error = BoxError;
    type Future = ResponseFuture<Exchanges<S, In, Out>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(cx).map_err(Into::into)
    }

    // Inlined, this and `poll` make several more copies of the request, which cost more than a call.
    #[inline(never)]
    fn call(&mut self, request: Request<In>) -> Self::Future {
        // The call takes the service that was made ready, and with it whatever that reserved.
        let unready = self.inner.clone();
        let service = std::mem::replace(&mut self.inner, unready);
        let (head, body) = request.into_parts();
        let work = Exchanges {
            service,
            may_send_others: false,
            is_replayable: false,
            layer: self.layer.clone(),
            assumed: Destination::Opaque,
            key_header: KeyHeader::Leave,
            repeat: None,
            head,
            body: Body::streaming(body),
            response: PhantomData,
        };
        ResponseFuture { driver: Driver::new(work, Options::new(), CallOptions::default(), None) }
    }
}

impl<S: Service<Request<Body<In>>>, In, Out: 'static> Exchanges<S, In, Out>
where
    In: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    /// Reads what the request says about its call. This waits for the first poll, so that a request
    /// that is never polled leaves any write in doubt for the next one to continue.
    #[inline(always)]
    fn set_up(&mut self, setup: Setup<'_, 'static, Response<Body<Out>>>) -> Result<(), BoxError> {
        let Self { layer, head, body, .. } = self;
        body.read_if_ready()?;
        let (policy, asking) = (layer.client.policy(), asking(head, body));
        let carried = layer.requests.carried_key(policy, asking)?;
        let carried = carried.as_deref();
        let Setup { given, options, hooks } = setup;
        self.key_header =
            Requests::terms_but_key(policy, asking, carried, &head.extensions, given, options)?;
        *hooks = layer.hooks(|| Request::from_parts(head.clone(), body.as_bytes().cloned()));
        self.repeat = layer.writes_in_doubt.begin(&layer.client.0, given, carried, asking);
        self.may_send_others = !is_read(policy, options) && !is_bare_client::<S::Future>();
        self.is_replayable = options.replayable;
        self.assumed = options.assumed_destination;
        Ok(())
    }
}

#[inline]
fn asking<'a, B>(head: &'a Parts, body: &'a Body<B>) -> Asking<'a> {
    let Parts { method, uri, headers, .. } = head;
    let body = body.as_bytes().map(|bytes| &bytes[..]);
    Asking { method, url: uri, path: uri.path(), headers, body }
}

/// Whether the inner service is hyper's client itself, so that any error is about our request.
/// `TypeId` would need a `'static` bound on every service.
#[inline]
fn is_bare_client<F>() -> bool {
    #[cfg(feature = "hyper")]
    let client = Some(type_name::<hyper_util::client::legacy::ResponseFuture>());
    #[cfg(not(feature = "hyper"))]
    let client = None;
    client == Some(type_name::<F>())
}

pub struct Exchanges<S, In, Out> {
    service: S,
    /// The service could let our request commit, and then fail to connect somewhere else.
    may_send_others: bool,
    is_replayable: bool,
    layer: Arc<PolicyLayer>,
    assumed: Destination,
    key_header: KeyHeader,
    repeat: Option<Repeat>,
    head: Parts,
    body: Body<In>,
    response: PhantomData<fn() -> Out>,
}

pin_project! {
    pub struct Exchange<S, In, Out, F> {
        unsent: Option<Box<Unsent<S, In>>>,
        body_used: Option<Used>,
        #[pin]
        sending: Option<F>,
        receiving: Option<Box<Receiving<Out>>>,
    }
}

struct Unsent<S, In> {
    service: S,
    request: Request<Body<In>>,
    /// The engine has been told that abandoning this attempt cannot leave a write behind.
    is_known_unsent: bool,
    is_ready: bool,
}

impl<S, In, Out> Work for Exchanges<S, In, Out>
where
    S: Service<Request<Body<In>>, Response = Response<Out>, Error: Into<BoxError>> + Clone,
    Out: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    type Flight = Exchange<S, In, Out, S::Future>;
    type Value = Response<Body<Out>>;
    type Error = Cause;

    fn client(&self) -> &Client {
        &self.layer.client
    }

    #[inline(always)]
    fn start(&mut self, attempt: Attempt, identity: &Identity) -> Self::Flight {
        assert!(attempt.number == 1 || self.is_replayable, "the engine sends a stream once");
        let body_used = self.may_send_others.then(Used::default);
        let mut head = self.head.clone();
        let policy = self.layer.client.policy();
        self.layer.requests.stamp(policy, &mut head.headers, self.key_header, &attempt, identity);
        let request = Request::from_parts(head, self.body.for_attempt(body_used.clone()));
        let (mut unsent, mut sending) = (None, None);
        if attempt.number == 1 {
            sending = Some(self.service.call(request));
        } else {
            let service = self.service.clone();
            unsent = Some(Box::new(Unsent {
                service,
                request,
                is_known_unsent: false,
                is_ready: false,
            }));
        }
        Exchange { unsent, body_used, sending, receiving: None }
    }

    #[inline(always)]
    fn poll(
        &mut self,
        flight: Pin<&mut Self::Flight>,
        cx: &mut Context<'_>,
        result: &mut Ended<Out>,
    ) -> Poll<Observation> {
        let mut flight = flight.project();
        if let Some(unsent) = flight.unsent
            && let Some(seen) = ready!(unsent.poll_ready(cx, result))
        {
            return Poll::Ready(seen);
        }
        if let Some(mut unsent) = flight.unsent.take() {
            flight.sending.set(Some(unsent.service.call(unsent.request)));
        }
        let asked = Asked {
            layer: &self.layer,
            method: &self.head.method,
            path: self.head.uri.path(),
            assumed: self.assumed,
            moved: false,
            sends: 1,
        };
        if let Some(seen) = exchange::poll_body(flight.receiving, asked, cx, result) {
            return seen;
        }
        let sending = flight.sending.as_mut().as_pin_mut().expect("an attempt ends once");
        let response = ready!(sending.poll(cx));
        flight.sending.set(None);
        Poll::Ready(match response {
            Ok(response) => exchange::receive(flight.receiving, response, asked, cx, result),
            Err(error) => {
                let is_only_send = !flight.body_used.as_ref().is_some_and(Used::get);
                exchange::broken(error.into(), is_only_send, result)
            }
        })
    }

    fn carried_key(&self) -> Option<Arc<str>> {
        let request = asking(&self.head, &self.body);
        let carried = self.layer.requests.carried_key(self.layer.client.policy(), request);
        carried.expect("it was read when the call was set up").map(Into::into)
    }

    fn ended_without_result(&mut self, machine: &Machine) {
        if let Some(repeat) = self.repeat.take() {
            let PolicyLayer { writes_in_doubt, client, .. } = &*self.layer;
            writes_in_doubt.remember(&client.0, repeat, machine, asking(&self.head, &self.body));
        }
    }
}

impl<S: Service<Request<Body<In>>, Error: Into<BoxError>>, In> Unsent<S, In> {
    /// Gives `None` once the request may be sent, and until then anything that the engine must hear.
    fn poll_ready<Out>(
        &mut self,
        cx: &mut Context<'_>,
        result: &mut Ended<Out>,
    ) -> Poll<Option<Observation>> {
        if !self.is_ready {
            match self.service.poll_ready(cx) {
                Poll::Ready(Ok(())) => self.is_ready = true,
                Poll::Ready(Err(error)) => {
                    let seen = exchange::failed(Signal::Denied, error.into(), result);
                    return Poll::Ready(Some(seen));
                }
                Poll::Pending if self.is_known_unsent => return Poll::Pending,
                Poll::Pending => {}
            }
        }
        let was_known_unsent = std::mem::replace(&mut self.is_known_unsent, !self.is_ready);
        let signal = if self.is_ready { Signal::TimedOut } else { Signal::NotSent };
        Poll::Ready((was_known_unsent || !self.is_ready).then(|| signal.into()))
    }
}

pin_project! {
    /// A request in progress. Dropping it stops every attempt and gives back its permits.
    pub struct ResponseFuture<W: Work> {
        #[pin]
        driver: Driver<'static, W>,
    }
}

impl<S, In, Out> Future for ResponseFuture<Exchanges<S, In, Out>>
where
    S: Service<Request<Body<In>>, Response = Response<Out>, Error: Into<BoxError>> + Clone,
    In: http_body::Body<Error: Into<BoxError>> + Unpin,
    Out: http_body::Body<Error: Into<BoxError>> + Unpin + 'static,
{
    type Output = Result<Response<Body<Out>>, BoxError>;

    #[inline(never)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut driver = self.project().driver;
        if let Some((work, setup)) = driver.as_mut().unbegun() {
            work.set_up(setup)?;
        }
        driver.poll_answer(cx, exchange::response_of)
    }
}
