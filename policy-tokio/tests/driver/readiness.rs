//! The layer over services that panic if they are called before they are ready.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use http::{Request, Response};
use policy_tokio::http::{Body, BoxError, Error, PolicyLayer};
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tower::limit::ConcurrencyLimit;
use tower::util::BoxCloneService;
use tower::{Layer, Service, ServiceExt};

use crate::{BRISK, KEYED, client, ms};

type Inner = BoxCloneService<Request<Body<String>>, Response<String>, BoxError>;

/// Answers each request after a delay and with a status, and counts them.
fn scripted(script: &'static [(u64, u16)]) -> (Inner, Arc<AtomicU32>) {
    let calls = Arc::new(AtomicU32::new(0));
    let counted = calls.clone();
    let service = tower::service_fn(move |_| {
        let (delay, status) = script[counted.fetch_add(1, SeqCst) as usize];
        async move {
            sleep(ms(delay)).await;
            Ok(Response::builder().status(status).body(String::new())?)
        }
    });
    (BoxCloneService::new(service), calls)
}

fn post() -> Request<String> {
    Request::post("/orders").body("one order".into()).unwrap()
}

#[tokio::test(start_paused = true)]
async fn every_clone_is_readied_before_it_is_called() {
    let (inner, calls) = scripted(&[(5, 429), (400, 201), (5, 201)]);
    let limited = tower::buffer::Buffer::new(ConcurrencyLimit::new(inner, 1), 1);
    let response = PolicyLayer::new(client(&[BRISK, KEYED])).layer(limited).oneshot(post()).await;
    assert_eq!((response.unwrap().status().as_u16(), calls.load(SeqCst)), (201, 3));
}

#[tokio::test(start_paused = true)]
async fn a_hedge_reserves_nothing_until_it_fires() {
    let permits = Arc::new(Semaphore::new(2));
    let limited =
        ConcurrencyLimit::with_semaphore(scripted(&[(290, 201), (50, 201)]).0, permits.clone());
    let mut service = PolicyLayer::new(client(&[BRISK, KEYED, "hedge.after = 100"])).layer(limited);
    let call = tokio::spawn(service.ready().await.unwrap().call(post()));
    for (wait, free) in [(90, 1), (20, 0), (50, 2)] {
        sleep(ms(wait)).await;
        assert_eq!(permits.available_permits(), free);
    }
    assert!(call.await.unwrap().is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_retry_that_waits_for_readiness_is_in_doubt_only_once_it_is_sent() {
    for (held_for, is_sent) in [(5_000, false), (100, true)] {
        let permits = Arc::new(Semaphore::new(1));
        let (inner, calls) = scripted(&[(5, 429), (5_000, 201)]);
        let limited = ConcurrencyLimit::with_semaphore(inner, permits.clone());
        let call = tokio::spawn(PolicyLayer::new(client(&[BRISK])).layer(limited).oneshot(post()));
        sleep(ms(10)).await;
        let held = permits.acquire().await.unwrap();
        sleep(ms(held_for)).await;
        drop(held);
        let error: Error = *call.await.unwrap().unwrap_err().downcast().unwrap();
        assert_eq!(calls.load(SeqCst), 1 + u32::from(is_sent));
        assert_eq!(matches!(error, Error::Indeterminate { .. }), is_sent);
    }
}
