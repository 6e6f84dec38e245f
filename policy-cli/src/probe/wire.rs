//! Sends one request on a connection of its own, and has the core read the reply.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use policy_core::protocol::http::{
    Buffered, Content, Reply, is_marked_as_replay, judge, observe_failure, options_for,
};
use policy_core::{AttemptEffect, Observation, Policy};
use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Error, Timeout};

use super::sample::{Counter, Sample};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: u64 = 16 << 20;

pub struct Wire(Agent);

/// How one write ended.
#[derive(Clone)]
pub enum Ending {
    Replied(Arc<Response<Vec<u8>>>),
    /// The probe closed the connection after the request had left.
    Cut,
    Failed(String),
}

impl Wire {
    pub fn new() -> Self {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
        #[allow(deprecated, reason = "the post-quantum provider is a long C build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::from(roots))
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(0)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .user_agent(concat!("indoubt/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(TIMEOUT));
        Self(config.build().into())
    }

    /// With `cut_after`, closes the connection if no reply has begun that long after the request.
    pub fn send(&self, request: Request<impl AsSendBody>, cut_after: Option<Duration>) -> Ending {
        let request = self.0.configure_request(request).timeout_recv_response(cut_after).build();
        let received = self.0.run(request).and_then(|response| {
            let (head, body) = response.into_parts();
            let body = body.into_with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
            Ok(Response::from_parts(head, body))
        });
        Ending::Failed(match received {
            Ok(response) => return Ending::Replied(Arc::new(response)),
            Err(Error::Timeout(Timeout::RecvResponse)) => return Ending::Cut,
            Err(Error::Timeout(_)) => format!("no whole reply within {} s", TIMEOUT.as_secs()),
            Err(Error::BodyExceedsLimit(_)) => "a reply of over 16 MiB".to_owned(),
            Err(Error::Io(error)) => format!("no reply ({error})"),
            Err(error @ (Error::HostNotFound | Error::ConnectionFailed | Error::Rustls(_))) => {
                format!("no reply ({error})")
            }
            // The other errors can quote the request or the reply.
            Err(_) => "no valid HTTP reply".to_owned(),
        })
    }

    pub fn count(&self, counter: &Counter) -> Result<i64, String> {
        let ending = self.send(counter.request.clone(), None);
        let Some(response) = ending.response().filter(|it| it.status().is_success()) else {
            return Err(format!("--count got {ending}."));
        };
        let json: Value = serde_json::from_slice(response.body())
            .map_err(|_| "The reply to --count is not JSON.".to_owned())?;
        let pointer = &counter.pointer;
        let found = json.pointer(pointer).and_then(|value| match value {
            Value::Array(items) => items.len().try_into().ok(),
            value => value.as_i64(),
        });
        found.ok_or_else(|| format!("The reply to --count has no integer or list at #{pointer}."))
    }
}

impl Ending {
    pub fn response(&self) -> Option<&Response<Vec<u8>>> {
        if let Self::Replied(response) = self { Some(response) } else { None }
    }

    pub fn status(&self) -> Option<u16> {
        self.response().map(|response| response.status().as_u16())
    }

    pub fn body(&self) -> &[u8] {
        self.response().map_or(&[], |response| response.body())
    }

    pub fn is_marked_as_replay(&self) -> bool {
        self.response().is_some_and(|response| is_marked_as_replay(&content(response)))
    }

    /// What a client under `policy` would make of it.
    pub fn read(&self, policy: &Policy, sample: &Sample) -> Observation {
        let Some(response) = self.response() else { return observe_failure(false, false) };
        let implied = options_for(policy, sample.method(), sample.path(), true);
        let mut reply = Reply::new(sample.method(), response.status().as_u16());
        reply.path = Some(sample.path());
        reply.assumed_destination = Some(implied.assumed_destination);
        judge(policy, &reply, &content(response))
    }
}

/// An ending, and what it means under the policy that the probe was given or assumed.
#[derive(Clone)]
pub struct Attempt {
    pub ending: Ending,
    pub seen: Observation,
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.seen.signal().effect() == AttemptEffect::Committed
    }
}

fn content(response: &Response<Vec<u8>>) -> impl Content {
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let unix_ms = || UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    Buffered::new(header, Some(response.body()), unix_ms)
}

/// Never the reply's own text, which can repeat a credential.
impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Replied(response) => write!(f, "{}", response.status().as_u16()),
            Self::Cut => f.write_str("cut"),
            Self::Failed(why) => f.write_str(why),
        }
    }
}
