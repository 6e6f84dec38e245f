//! One response, reported as the facts that the engine classifies.

use std::task::{Context, Poll};

use bytes::Bytes;
use http::header::RETRY_AFTER;
use http::{Method, Response};
use policy_core::evidence::Verdict;
use policy_core::protocol::http::{Reply, observe};
use policy_core::{Destination, Observation, Signal};

use super::body::{Reader, Unread};
use super::cause::observe_transport;
use super::{Body, BoxError, Cause, Error, PolicyLayer};
use crate::driver::Ending;
use crate::options::unix_ms;
use crate::{Outcome, work};

pub type Progress<B> = work::Progress<Response<Body<B>>, Cause>;

/// A response whose body is still arriving.
pub type Receiving<B> = Response<Reader<B>>;

/// What a response is judged against.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub layer: &'a PolicyLayer,
    pub method: &'a Method,
    pub assumed: Destination,
}

pub fn broken<B>(error: BoxError) -> Progress<B> {
    Progress::Ended(observe_transport(&error), Err(Cause::Transport(error)))
}

/// Starts on a response, and leaves it in `place` if its body has not all arrived.
#[inline(always)]
pub fn receive<B>(
    place: &mut Option<Box<Receiving<B>>>,
    response: Response<B>,
    asked: Asked<'_>,
    cx: &mut Context<'_>,
) -> Progress<B>
where
    B: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    let mut seen = Seen::of(&response, asked);
    if response.body().is_end_stream() {
        return Progress::Ended(seen.observe(), Ok(response.map(|_| Bytes::new().into())));
    }
    // Only a result is streamed. Anything else is drained, or it would hold its connection.
    if asked.layer.stream && seen.observe().signal() == Signal::Success {
        return Progress::Ended(seen.observe(), Ok(response.map(Body::streaming)));
    }
    let mut receiving = response.map(Reader::new);
    match receiving.body_mut().poll_to_end(asked.layer.max_body_bytes, cx) {
        Poll::Ready(read) => seen.end(receiving, read),
        Poll::Pending => {
            *place = Some(Box::new(receiving));
            seen.reply.body_lost = true;
            Progress::Status(seen.observe())
        }
    }
}

/// Goes on with the response in `place`, or gives `None` if there is none yet.
pub fn poll_body<B>(
    place: &mut Option<Box<Receiving<B>>>,
    asked: Asked<'_>,
    cx: &mut Context<'_>,
) -> Option<Poll<Progress<B>>>
where
    B: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    let reader = place.as_mut()?.body_mut();
    let Poll::Ready(read) = reader.poll_to_end(asked.layer.max_body_bytes, cx) else {
        return Some(Poll::Pending);
    };
    let receiving = *place.take()?;
    Some(Poll::Ready(Seen::of(&receiving, asked).end(receiving, read)))
}

/// What a response's head says.
struct Seen<'a> {
    layer: &'a PolicyLayer,
    reply: Reply<'a>,
}

impl<'a> Seen<'a> {
    #[inline]
    fn of<B>(response: &Response<B>, Asked { layer, method, assumed }: Asked<'a>) -> Self {
        let headers = response.headers();
        let mut reply = Reply::new(method.as_str(), response.status().as_u16());
        reply.assumed_destination = Some(assumed);
        if !headers.is_empty() {
            // Only a hint needs the wall clock, which is slow to read.
            let now = if headers.contains_key(RETRY_AFTER) { unix_ms() } else { 0 };
            reply = reply.with_headers(|name| headers.get(name)?.to_str().ok(), now);
        }
        Self { layer, reply }
    }

    #[inline]
    fn observe(&self) -> Observation {
        observe(self.layer.client.policy(), &self.reply)
    }

    fn end<B>(mut self, receiving: Receiving<B>, read: Result<(), Unread<B::Error>>) -> Progress<B>
    where
        B: http_body::Body<Error: Into<BoxError>> + Unpin,
    {
        self.reply.body_lost = matches!(read, Err(Unread::Broken(_)));
        self.reply.body_too_large = matches!(read, Err(Unread::TooLarge));
        let result = match read {
            Ok(()) => Ok(receiving.map(|reader| reader.into_body(true))),
            Err(Unread::Broken(error)) => Err(Cause::Transport(error.into())),
            Err(Unread::TooLarge) => Err(Cause::BodyTooLarge(self.layer.max_body_bytes)),
        };
        Progress::Ended(self.observe(), result)
    }
}

/// What a plain service would have answered, unless that would misreport a write.
#[inline(always)]
pub fn response_of<B, E: From<Error>>(
    ending: Ending<Response<Body<B>>, Cause>,
) -> Result<Response<Body<B>>, E> {
    match (ending.report.outcome.verdict, ending.latest) {
        (Verdict::Succeeded, Some(Ok(response))) => Ok(response),
        (Verdict::Failed, Some(Ok(mut response))) => {
            response.extensions_mut().insert(ending.report);
            Ok(response)
        }
        (_, latest) => Ok(success_of(Ending { latest, ..ending })?),
    }
}

/// The response if the call succeeded. Any other response becomes the error's cause.
pub fn success_of<B>(
    mut ending: Ending<Response<Body<B>>, Cause>,
) -> Result<Response<Body<B>>, Error> {
    if ending.report.outcome.verdict != Verdict::Succeeded {
        let as_cause = |response: Response<Body<B>>| {
            let response = response.map(|body| body.as_bytes().cloned().unwrap_or_default());
            Err(Cause::Status(Box::new(response)))
        };
        ending.latest = ending.latest.map(|latest| latest.and_then(as_cause));
    }
    Outcome::of(ending).into_result()
}
