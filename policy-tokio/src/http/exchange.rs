//! One response, reported as the facts that the engine classifies.

use std::task::{Context, Poll};

use http::{Method, Response, response};
use policy_core::evidence::Verdict;
use policy_core::protocol::http::{Reply, observe};
use policy_core::{Observation, Signal};

use super::body::{Reader, Unread};
use super::cause::observe_transport;
use super::{Body, BoxError, Cause, Error, PolicyLayer};
use crate::Outcome;
use crate::driver::{self, Ending};
use crate::options::unix_ms;

pub type Progress<B> = driver::Progress<Response<Body<B>>, Cause>;

/// A response whose body is still arriving.
pub struct Receiving<B> {
    head: response::Parts,
    reader: Reader<B>,
}

pub fn broken<B>(error: BoxError) -> Progress<B> {
    Progress::Ended(observe_transport(&error), Err(Cause::Transport(error)))
}

/// Starts on a response, and leaves it in `place` if its body has not all arrived.
pub fn receive<B>(
    place: &mut Option<Box<Receiving<B>>>,
    response: Response<B>,
    (layer, method): (&PolicyLayer, &Method),
    cx: &mut Context<'_>,
) -> Progress<B>
where
    B: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    let (head, body) = response.into_parts();
    // Only a result is streamed. Anything else is drained, or it would hold its connection.
    let streamed = layer.stream.then(|| observed(&head, layer, method, |_| ()));
    if let Some(seen) = streamed.filter(|seen| seen.signal() == Signal::Success) {
        return Progress::Ended(seen, Ok(Response::from_parts(head, Body::streaming(body))));
    }
    let mut receiving = Receiving { head, reader: Reader::new(body) };
    match receiving.reader.poll_to_end(layer.max_body_bytes, cx) {
        Poll::Ready(read) => receiving.end(read, layer, method),
        Poll::Pending => {
            let seen = observed(&receiving.head, layer, method, |reply| reply.body_lost = true);
            *place = Some(Box::new(receiving));
            Progress::Status(seen)
        }
    }
}

/// Goes on with the response in `place`, or gives `None` if there is none yet.
pub fn poll_body<B>(
    place: &mut Option<Box<Receiving<B>>>,
    (layer, method): (&PolicyLayer, &Method),
    cx: &mut Context<'_>,
) -> Option<Poll<Progress<B>>>
where
    B: http_body::Body<Error: Into<BoxError>> + Unpin,
{
    let Poll::Ready(read) = place.as_mut()?.reader.poll_to_end(layer.max_body_bytes, cx) else {
        return Some(Poll::Pending);
    };
    Some(Poll::Ready(place.take()?.end(read, layer, method)))
}

impl<B: http_body::Body<Error: Into<BoxError>> + Unpin> Receiving<B> {
    fn end(
        self,
        read: Result<(), Unread<B::Error>>,
        layer: &PolicyLayer,
        method: &Method,
    ) -> Progress<B> {
        let seen = observed(&self.head, layer, method, |reply| {
            reply.body_lost = matches!(read, Err(Unread::Broken(_)));
            reply.body_too_large = matches!(read, Err(Unread::TooLarge));
        });
        let result = match read {
            Ok(()) => Ok(Response::from_parts(self.head, self.reader.into_body(true))),
            Err(Unread::Broken(error)) => Err(Cause::Transport(error.into())),
            Err(Unread::TooLarge) => Err(Cause::BodyTooLarge(layer.max_body_bytes)),
        };
        Progress::Ended(seen, result)
    }
}

fn observed(
    head: &response::Parts,
    layer: &PolicyLayer,
    method: &Method,
    describe_body: impl FnOnce(&mut Reply<'_>),
) -> Observation {
    let mut reply = Reply::new(method.as_str(), head.status.as_u16());
    if !head.headers.is_empty() {
        reply = reply.with_headers(|name| head.headers.get(name)?.to_str().ok(), unix_ms());
    }
    describe_body(&mut reply);
    observe(layer.client.policy(), &reply)
}

/// What a plain service would have answered, unless that would misreport a write.
pub fn response_of<B>(
    ending: Ending<Response<Body<B>>, Cause>,
) -> Result<Response<Body<B>>, Error> {
    let Ending { report, latest, resume } = ending;
    match (report.outcome.verdict, latest) {
        (Verdict::Succeeded, Some(Ok(response))) => Ok(response),
        (Verdict::Failed, Some(Ok(mut response))) => {
            response.extensions_mut().insert(report);
            Ok(response)
        }
        (_, latest) => {
            let latest = latest.map(|latest| latest.and_then(|response| Err(status_of(response))));
            Outcome::of(Ending { report, latest, resume }).into_result()
        }
    }
}

pub fn status_of<B>(response: Response<Body<B>>) -> Cause {
    Cause::Status(Box::new(response.map(|body| body.as_bytes().cloned().unwrap_or_default())))
}
