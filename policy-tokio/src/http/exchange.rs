//! One response, reported as the facts that the engine classifies.

use std::task::{Context, Poll};

use bytes::Bytes;
use http::{Method, Response};
use policy_caller::driving::{Ending, text, unix_ms};
use policy_caller::errors::was_unprocessed;
use policy_core::evidence::Verdict;
use policy_core::protocol::http::{Buffered, Reply, Sighted, judge, observe_failure};
use policy_core::{Destination, Observation, Signal};

use super::body::{Reader, Unread};
use super::{Body, BoxError, Cause, Error, PolicyLayer};
use crate::Outcome;

/// Where an attempt leaves its result, once it has one.
pub type Ended<B> = Option<Result<Response<Body<B>>, Cause>>;

/// A response whose body is still arriving.
pub type Receiving<B> = Response<Reader<B>>;

/// What a response is judged against.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub layer: &'a PolicyLayer,
    pub method: &'a Method,
    pub path: &'a str,
    pub assumed: Destination,
    /// A redirect was followed on the way.
    pub moved: bool,
    /// How many requests the attempt is known to have made.
    pub sends: u32,
}

/// `is_only_send` says that the error is about our own request, and that nothing went before it.
pub fn broken<B>(error: BoxError, is_only_send: bool, result: &mut Ended<B>) -> Observation {
    failed(observe_failure(was_unprocessed(error.as_ref()), !is_only_send), error, result)
}

pub fn failed<B>(
    seen: impl Into<Observation>,
    error: BoxError,
    result: &mut Ended<B>,
) -> Observation {
    *result = Some(Err(Cause::Transport(error)));
    seen.into()
}

/// Starts on a response, and leaves it in `place` if its body has not all arrived.
#[inline(always)]
pub fn receive<B>(
    place: &mut Option<Box<Receiving<B>>>,
    response: Response<B>,
    asked: Asked<'_>,
    cx: &mut Context<'_>,
    result: &mut Ended<B>,
) -> Observation
where
    B: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    if response.body().is_end_stream() {
        return asked.end_whole(response.map(|_| Bytes::new().into()), result);
    }
    // Only what its head proves a success is streamed. The rest is read, to judge or to drain it.
    if asked.layer.stream {
        let seen = asked.judge_head(&response, |reply| reply.streamed = true);
        if seen.signal() == Signal::Success {
            *result = Some(Ok(response.map(Body::streaming)));
            return seen;
        }
    }
    let mut receiving = response.map(Reader::new);
    match receiving.body_mut().poll_to_end(asked.layer.max_body_bytes, cx) {
        Poll::Ready(read) => asked.end(receiving, read, result),
        Poll::Pending => {
            let seen = asked.judge_head(&receiving, |reply| reply.body_lost = true);
            *place = Some(Box::new(receiving));
            seen
        }
    }
}

/// Goes on with the response in `place`, or gives `None` if there is none yet.
#[inline(always)]
pub fn poll_body<B>(
    place: &mut Option<Box<Receiving<B>>>,
    asked: Asked<'_>,
    cx: &mut Context<'_>,
    result: &mut Ended<B>,
) -> Option<Poll<Observation>>
where
    B: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    let reader = place.as_mut()?.body_mut();
    let Poll::Ready(read) = reader.poll_to_end(asked.layer.max_body_bytes, cx) else {
        return Some(Poll::Pending);
    };
    Some(Poll::Ready(asked.end(*place.take()?, read, result)))
}

impl<'a> Asked<'a> {
    #[inline]
    fn reply<B>(self, response: &Response<B>) -> Reply<'a> {
        let mut reply = Reply::new(self.method.as_str(), response.status().as_u16());
        reply.path = Some(self.path);
        reply.assumed_destination = Some(self.assumed);
        reply.moved = self.moved;
        reply.needs_body = self.layer.classify_result.is_some();
        reply
    }

    /// `why` says why the body is not in hand.
    fn judge_head<B>(self, response: &Response<B>, why: fn(&mut Reply<'a>)) -> Observation {
        let mut reply = self.reply(response);
        why(&mut reply);
        let content = Buffered::new(|name| text(response.headers(), name), None, unix_ms);
        self.qualified(judge(self.layer.client.policy(), &reply, &content))
    }

    #[inline]
    fn qualified(self, seen: Observation) -> Observation {
        Sighted::Writes(self.sends).qualify(self.layer.client.policy(), seen)
    }

    fn end<B>(
        self,
        receiving: Receiving<B>,
        read: Result<(), Unread<B::Error>>,
        result: &mut Ended<B>,
    ) -> Observation
    where
        B: http_body::Body<Error: Into<BoxError>> + Unpin,
    {
        match read {
            Ok(()) => self.end_whole(receiving.map(|reader| reader.into_body(true)), result),
            Err(Unread::Broken(error)) => failed(
                self.judge_head(&receiving, |reply| reply.body_lost = true),
                error.into(),
                result,
            ),
            Err(Unread::TooLarge) => {
                *result = Some(Err(Cause::BodyTooLarge(self.layer.max_body_bytes)));
                self.judge_head(&receiving, |reply| reply.body_too_large = true)
            }
        }
    }

    #[inline(always)]
    fn end_whole<B>(self, response: Response<Body<B>>, result: &mut Ended<B>) -> Observation {
        let Ok(response) = &*result.insert(Ok(response)) else { unreachable!() };
        if let Some(seen) = self.classify_result(response) {
            return self.qualified(seen);
        }
        let body = response.body();
        let trailer = |name: &str| text(body.trailers()?, name);
        let bytes = body.as_bytes().map(|bytes| &bytes[..]);
        let content = Buffered::new(|name| text(response.headers(), name), bytes, unix_ms);
        let content = content.with_trailers(&trailer);
        self.qualified(judge(self.layer.client.policy(), &self.reply(response), &content))
    }

    #[inline]
    fn classify_result<B>(self, response: &Response<Body<B>>) -> Option<Observation> {
        let classify = self.layer.classify_result.as_ref()?;
        let mut copy = Response::new(response.body().as_bytes()?.clone());
        (*copy.status_mut(), *copy.headers_mut()) = (response.status(), response.headers().clone());
        Some(classify(&copy)?.with_source(response.status().as_u16(), 0))
    }
}

/// What a plain service would have answered, unless that would misreport a write.
#[inline(always)]
pub fn response_of<B, E: From<Error>>(
    ending: Ending<Response<Body<B>>, Cause>,
) -> Result<Response<Body<B>>, E> {
    match (ending.report.verdict(), ending.latest) {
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
    if ending.report.verdict() != Verdict::Succeeded {
        let as_cause = |response: Response<Body<B>>| {
            let response = response.map(|body| body.as_bytes().cloned().unwrap_or_default());
            Err(Cause::Status(Box::new(response)))
        };
        ending.latest = ending.latest.map(|latest| latest.and_then(as_cause));
    }
    Outcome::of(ending).into_result()
}
