//! Sends one request on a connection of its own, and has the core read the reply.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, UNIX_EPOCH};

use policy_core::protocol::http::{self, Buffered, Content, Reply};
use policy_core::{AttemptEffect, Observation, Policy};
use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Error, Timeout};

use super::sample::Sample;

/// How an attempt ended if the probe closed the connection after the request had left.
pub const CUT: &str = "cut";

/// One request, and what came of it.
pub struct Attempt {
    /// The status, or why there is none. Never the reply's own text, which can repeat a credential.
    pub ending: String,
    pub response: Option<Response<Vec<u8>>>,
    /// What it means under the sample's policy.
    pub seen: Observation,
}

fn agent() -> Agent {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    #[allow(deprecated, reason = "the post-quantum provider is a long C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::from(roots));
    let config = Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
        .proxy(None)
        .max_redirects(0)
        .max_idle_connections(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .user_agent(concat!("indoubt/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(Duration::from_secs(30)));
    config.build().into()
}

/// With `cut_after`, closes the connection if no reply has begun that long after the request.
pub fn send(
    sample: &Sample,
    request: Request<impl AsSendBody>,
    cut_after: Option<Duration>,
) -> Attempt {
    static AGENT: LazyLock<Agent> = LazyLock::new(agent);
    let request = AGENT.configure_request(request).timeout_recv_response(cut_after).build();
    let received = AGENT.run(request).map(Response::into_parts).and_then(|(head, body)| {
        Ok(Response::from_parts(head, body.into_with_config().limit(16 << 20).read_to_vec()?))
    });
    let ending = match &received {
        Ok(response) => response.status().as_str().to_owned(),
        Err(Error::Timeout(Timeout::RecvResponse)) => CUT.to_owned(),
        Err(Error::Timeout(_)) => "no whole reply within 30 s".to_owned(),
        Err(Error::BodyExceedsLimit(_)) => "a reply of over 16 MiB".to_owned(),
        Err(error @ (Error::Io(_) | Error::HostNotFound | Error::Rustls(_))) => {
            format!("no reply ({error})")
        }
        // The other errors can quote the request or the reply.
        Err(_) => "no valid HTTP reply".to_owned(),
    };
    let lost = http::observe_failure(false, false);
    let attempt = Attempt { ending, response: received.ok(), seen: lost };
    Attempt { seen: attempt.read(&sample.policy, sample), ..attempt }
}

impl Attempt {
    pub fn succeeded(&self) -> bool {
        self.seen.signal().effect() == AttemptEffect::Committed
    }

    pub fn status(&self) -> Option<u16> {
        Some(self.response.as_ref()?.status().as_u16())
    }

    pub fn body(&self) -> &[u8] {
        self.response.as_ref().map_or(&[], |response| response.body())
    }

    pub fn field(&self, pointer: &str) -> Option<Value> {
        Some(serde_json::from_slice::<Value>(self.body()).ok()?.pointer_mut(pointer)?.take())
    }

    pub fn is_marked_as_replay(&self) -> bool {
        self.response.as_ref().is_some_and(|it| http::is_marked_as_replay(&content(it)))
    }

    /// What a client under `policy` would make of it.
    pub fn read(&self, policy: &Policy, sample: &Sample) -> Observation {
        let Some(response) = &self.response else { return self.seen };
        let (method, path) = sample.method_and_path();
        let mut reply = Reply::new(method, response.status().as_u16());
        reply.path = Some(path);
        reply.assumed_destination =
            Some(http::options_for(policy, method, path, true).assumed_destination);
        http::judge(policy, &reply, &content(response))
    }
}

fn content(response: &Response<Vec<u8>>) -> impl Content {
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let unix_ms = || UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    Buffered::new(header, Some(response.body()), unix_ms)
}
