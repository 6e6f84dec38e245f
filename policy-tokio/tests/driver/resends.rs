//! Other layers that retry, above ours and beneath it.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use policy_tokio::Verdict;
use policy_tokio::http::{Body, PolicyLayer};
use policy_tokio::reqwest::reqwest_middleware::{Middleware, Next, Result as Sent};
use policy_tokio::reqwest::{SendForOutcome, wrap};
use tower::{Layer, Service, ServiceExt, service_fn};

use crate::{KEYED, client, ms, serve};

/// Sends each body in turn through one layer, and gives how many effects a server that deduplicates
/// by key then has. The first request commits, and gets a 504 or else no answer.
async fn effects_of(settings: &str, is_silent: bool, sends: &[(&'static str, Duration)]) -> usize {
    let keys = Arc::new(Mutex::new(Vec::new()));
    let server = service_fn(|request: Request<Body<Full<Bytes>>>| {
        let mut keys = keys.lock().unwrap();
        keys.push(request.headers()["idempotency-key"].clone());
        let is_first = keys.len() == 1;
        async move {
            if is_first && is_silent {
                std::future::pending::<()>().await;
            }
            let response = Response::builder().status(if is_first { 504 } else { 201 });
            Ok::<_, Infallible>(response.body(Full::<Bytes>::default()).unwrap())
        }
    });
    let service = PolicyLayer::new(client(&[settings, "max_attempts = 1"])).layer(server);
    for (try_number, (body, wait)) in sends.iter().enumerate() {
        tokio::time::sleep(*wait).await;
        let request = Request::post("/orders").header("x-retry-count", try_number);
        let sending = service.clone().oneshot(request.body(Full::from(*body)).unwrap());
        // As a timeout layer above ours would.
        drop(tokio::time::timeout(ms(100), sending).await);
    }
    keys.lock().unwrap().iter().collect::<HashSet<_>>().len()
}

#[tokio::test(start_paused = true)]
async fn a_retry_from_above_continues_the_write_that_is_in_doubt() {
    let (tea, later) = (("tea", ms(1)), |minutes: u64| ("tea", Duration::from_mins(minutes)));
    for is_silent in [false, true] {
        for (settings, sends, effects) in [
            ("", &[tea, tea, tea][..], 1),
            ("", &[tea, later(4)], 1),
            ("", &[tea, later(4), later(2)], 2),
            ("", &[tea, ("coffee", ms(1))], 2),
            ("delivery = 'at_least_once'", &[tea, tea], 2),
            (KEYED, &[tea, tea], 1),
            (KEYED, &[tea, tea, tea], 2),
        ] {
            let made = effects_of(settings, is_silent, sends).await;
            assert_eq!(made, effects, "{settings} {sends:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_that_is_never_polled_leaves_the_write_in_doubt() {
    for key in [None, Some("order-7"), Some("\"order-7\"")] {
        let sends = AtomicU32::new(0);
        let server = service_fn(|_: Request<Body<Full<Bytes>>>| {
            sends.fetch_add(1, Ordering::Relaxed);
            let response = Response::builder().status(504).body(Full::<Bytes>::default());
            std::future::ready(response)
        });
        let mut service = PolicyLayer::new(client(&[])).layer(server);
        let write = || {
            let mut request = Request::post("/orders").body(Full::from("tea")).unwrap();
            let header = key.map(|key| ("idempotency-key".parse().unwrap(), key.parse().unwrap()));
            request.headers_mut().extend::<Option<(http::HeaderName, _)>>(header);
            request
        };
        assert!(service.ready().await.unwrap().call(write()).await.is_err());
        drop(service.ready().await.unwrap().call(write()));
        assert!(service.ready().await.unwrap().call(write()).await.is_err());
        assert_eq!(sends.into_inner(), 1, "{key:?}");
    }
}

struct RetryServerErrors;

#[async_trait::async_trait]
impl Middleware for RetryServerErrors {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut http::Extensions,
        next: Next<'_>,
    ) -> Sent<reqwest::Response> {
        let first = next.clone().run(request.try_clone().unwrap(), extensions).await?;
        if first.status().is_server_error() {
            next.run(request, extensions).await
        } else {
            Ok(first)
        }
    }
}

#[tokio::test]
async fn a_refusal_of_a_middlewares_second_copy_proves_nothing() {
    for (statuses, verdict) in
        [(vec![400, 504], Verdict::Indeterminate), (vec![400], Verdict::Failed)]
    {
        let statuses = Arc::new(Mutex::new(statuses));
        let answer =
            async move || StatusCode::from_u16(statuses.lock().unwrap().pop().unwrap()).unwrap();
        let url = serve(axum::Router::new().fallback(answer)).await;
        let http = wrap(reqwest::Client::builder().no_proxy(), PolicyLayer::new(client(&[])));
        let http = http.unwrap().with(RetryServerErrors).build();
        assert_eq!(http.post(url).send_for_outcome().await.unwrap().verdict(), verdict);
    }
}
