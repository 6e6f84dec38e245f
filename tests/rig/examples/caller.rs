//! Makes one call with a Rust client and prints how it ended, so that the Node tests can put the
//! same cases to both languages. Its argument is a [`Call`], as JSON.

use std::collections::BTreeMap;

use bytes::Bytes;
use http_body_util::Full;
use hyper_util::rt::TokioExecutor;
use policy_tokio::http::{BoxError, Error, PolicyLayer};
use policy_tokio::policy_core::protocol::KeyError;
use policy_tokio::reqwest::{SendForOutcome, wrap};
use policy_tokio::{Client, Options, Outcome, Policy, ResumeToken};
use serde::Deserialize;
use serde_json::{Value, json};
use tower::{Layer, ServiceExt};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Call {
    driver: String,
    policy: Policy,
    url: String,
    method: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    key: Option<String>,
    resume: Option<ResumeToken>,
    #[serde(default)]
    stream: bool,
    max_body_bytes: Option<usize>,
    #[serde(default)]
    status_routes: bool,
    #[serde(default)]
    http2: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let call: Call = serde_json::from_str(&std::env::args().nth(1).ok_or("give a call")?)?;
    let told = call.make().await.unwrap_or_else(|error| {
        let message = error.to_string();
        json!({ "refused": KeyError::from_name(&message).map_or(&*message, |it| it.sentence()) })
    });
    println!("{told}");
    Ok(())
}

impl Call {
    async fn make(&self) -> Result<Value, BoxError> {
        let client = Client::new(self.policy.clone())?;
        let mut layer = PolicyLayer::new(client.clone()).stream(self.stream);
        if self.status_routes {
            layer =
                layer.status_routes(reqwest::Client::builder().no_proxy().build()?, "/operations");
        }
        if let Some(limit) = self.max_body_bytes {
            layer = layer.max_body_bytes(limit);
        }
        let mut options = Options::new();
        if let Some(key) = &self.key {
            options = options.key(key.parse()?);
        }
        if let Some(token) = &self.resume {
            options = options.resume(token.clone());
        }
        let mut request = http::Request::builder().method(&*self.method).uri(&self.url);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let request = request.body(Bytes::from(self.body.clone().unwrap_or_default()))?;
        let mut told = match &*self.driver {
            "reqwest" => self.with_reqwest(layer, request, options).await?,
            _ => self.with_tower(layer, request, options).await?,
        };
        told["attempts"] = client.metrics().totals.attempts.into();
        Ok(told)
    }

    async fn with_reqwest(
        &self,
        layer: PolicyLayer,
        request: http::Request<Bytes>,
        options: Options,
    ) -> Result<Value, BoxError> {
        let builder = reqwest::Client::builder().no_proxy();
        let builder = if self.http2 { builder.http2_prior_knowledge() } else { builder };
        let http = wrap(builder, layer)?.build();
        let (head, body) = request.into_parts();
        let request = http.request(head.method, &self.url).headers(head.headers).body(body);
        let outcome = request.with_extension(options).send_for_outcome().await?;
        let status = match &outcome {
            Outcome::Succeeded { value: Some(response), .. } => Some(response.status().as_u16()),
            _ => None,
        };
        Ok(summary(&outcome, status))
    }

    #[allow(deprecated, reason = "no handshake succeeds here, and ring is the quickest to build")]
    async fn with_tower(
        &self,
        layer: PolicyLayer,
        mut request: http::Request<Bytes>,
        options: Options,
    ) -> Result<Value, BoxError> {
        let tls = hyper_rustls::HttpsConnectorBuilder::new()
            .with_provider_and_webpki_roots(rustls::crypto::ring::default_provider())?;
        let hyper = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .http2_only(self.http2)
            .build(tls.https_or_http().enable_http1().build());
        request.extensions_mut().insert(options);
        match layer.layer(hyper).oneshot(request.map(Full::new)).await {
            Ok(response) => Ok(match response.extensions().get() {
                Some(report) => described("failed", report),
                None => json!({
                    "kind": "succeeded",
                    "retry_advice": "do_not_repeat",
                    "status": response.status().as_u16(),
                }),
            }),
            Err(error) => Ok(summary(&error.downcast::<Error>()?.into_outcome::<()>(), None)),
        }
    }
}

fn summary<T, E>(outcome: &Outcome<T, E>, status: Option<u16>) -> Value {
    let (kind, resume) = match outcome {
        Outcome::Succeeded { .. } => ("succeeded", None),
        Outcome::Failed { .. } => ("failed", None),
        Outcome::Indeterminate { resume, .. } => ("indeterminate", Some(resume)),
    };
    let mut told = described(kind, outcome.report());
    (told["status"], told["resume"]) = (status.into(), json!(resume));
    told
}

fn described(kind: &str, report: &policy_tokio::Report) -> Value {
    json!({
        "kind": kind,
        "reason": report.reason(),
        "retry_advice": report.retry_advice(),
        "stopped_by": report.stopped_by(),
        "retry_after_ms": report.retry_after().map(|wait| wait.as_millis() as u64),
    })
}
