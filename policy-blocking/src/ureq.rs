//! HTTP requests through ureq.

use std::fmt;

use policy_caller::driving::{Asking, DEFAULT_MAX_BODY_BYTES, Requests, is_read, text, unix_ms};
use policy_caller::errors::observe_ureq;
use policy_core::protocol::KeyError;
use policy_core::protocol::http::{Buffered, Reply, judge};
use policy_core::{Observation, Policy};
use ureq::http::{self, Request};
use ureq::{Agent, Body};

use crate::{Attempt, Classify, Client, Run};

/// A response, with its whole body.
pub type Response = http::Response<Vec<u8>>;

type Sent = Result<Response, SendError>;

/// Why an attempt got no whole response.
#[derive(Debug)]
pub struct SendError {
    /// What ureq said.
    pub error: ureq::Error,
    seen: Observation,
}

/// A request as a call. Each attempt carries the key, is held to its timeout, and is judged by the
/// policy's reply rules. A write follows no redirect, and a body can be up to 16 MiB.
///
/// # Errors
/// The request's own key is malformed, or disagrees with its [`Options`](crate::Options) extension.
pub fn send<'a>(
    client: &'a Client,
    agent: &'a Agent,
    request: Request<impl Into<Vec<u8>>>,
) -> Result<Run<'a, impl FnMut(Attempt) -> Sent, Response>, KeyError> {
    let (policy, request) = (client.policy(), request.map(Into::into));
    let requests = Requests::new(policy);
    let asking = Asking {
        method: request.method(),
        url: request.uri(),
        path: request.uri().path(),
        headers: request.headers(),
        body: Some(request.body()),
    };
    let (mut given, mut implied) = Default::default();
    let key_header =
        requests.terms(policy, asking, request.extensions(), &mut given, &mut implied)?;
    let work = move |attempt: Attempt| {
        let mut copy = request.clone();
        requests.stamp_for(policy, copy.headers_mut(), key_header, &attempt);
        let config = agent
            .configure_request(copy)
            .http_status_as_error(false)
            .timeout_global(Some(attempt.timeout()));
        let copy = if is_read(policy, &implied) { config } else { config.max_redirects(0) }.build();
        // ureq refuses even an empty body on a GET.
        let has_no_body = copy.body().is_empty() && copy.method().is_safe();
        let sent = if has_no_body { agent.run(copy.map(drop)) } else { agent.run(copy) };
        let response =
            sent.map_err(|error| SendError { seen: observe_ureq(policy, &error, false), error })?;
        let mut reply = Reply::new(request.method().as_str(), response.status().as_u16());
        reply.path = Some(request.uri().path());
        reply.assumed_destination = Some(implied.assumed_destination);
        receive(policy, reply, response)
    };
    Ok(Run::implying(client, work, implied).options(given))
}

fn receive(policy: &Policy, mut reply: Reply<'_>, response: http::Response<Body>) -> Sent {
    let (mut head, body) = response.into_parts();
    let read = body.into_with_config().limit(DEFAULT_MAX_BODY_BYTES as u64).read_to_vec();
    reply.body_too_large = matches!(read, Err(ureq::Error::BodyExceedsLimit(_)));
    reply.body_lost = read.is_err() && !reply.body_too_large;
    let content = Buffered::new(|name| text(&head.headers, name), read.as_deref().ok(), unix_ms);
    let seen = judge(policy, &reply, &content);
    // The run finds it there, unless `classify_result` answers first.
    head.extensions.insert(seen);
    read.map(|body| Response::from_parts(head, body)).map_err(|error| SendError { error, seen })
}

impl Classify for SendError {
    fn classify(&self) -> Observation {
        self.seen
    }
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for SendError {}
