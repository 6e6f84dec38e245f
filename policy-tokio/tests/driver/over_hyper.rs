use std::io;

use axum::body::Body;
use futures_util::stream;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::rt::TokioExecutor;
use policy_tokio::http::{self as layer, BoxError, Cause, PolicyLayer};
use policy_tokio::policy_core::protocol::KeyError;
use policy_tokio::{Answer, Client, Error, Options, Report, Suppression};
use tower::{Layer, ServiceExt};

use crate::destination::Step::*;
use crate::destination::{Destination, dead_url, every_fault};
use crate::{KEYED, client, kind, policy, until};

type Answered = Result<Response<layer::Body<Incoming>>, BoxError>;

pub async fn send(layer: PolicyLayer, request: Request<Body>) -> Answered {
    let hyper = hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build_http();
    layer.layer(hyper).oneshot(request).await
}

pub fn post(url: &str) -> Request<Body> {
    Request::post(url).body("one order".into()).unwrap()
}

pub fn kind_of<B>(answered: Result<Response<B>, BoxError>) -> &'static str {
    match answered {
        Ok(response) if response.extensions().get::<Report>().is_some() => "failed",
        Ok(_) => "succeeded",
        Err(error) => kind(&error.downcast::<layer::Error>().unwrap().into_outcome::<()>()),
    }
}

fn error_of(answered: Answered) -> layer::Error {
    *answered.unwrap_err().downcast().unwrap()
}

#[tokio::test]
async fn a_write_is_never_misreported() {
    every_fault(
        |client, url| async move { kind_of(send(PolicyLayer::new(client), post(&url)).await) },
    )
    .await;
}

#[tokio::test]
async fn a_streaming_body_is_sent_once() {
    let server = Destination::start(true, &[CommitAndClose, Commit(0)]).await;
    let body = Body::from_stream(stream::iter(["one ", "order"].map(Ok::<_, io::Error>)));
    let request = Request::post(&server.url).body(body).unwrap();
    let error = error_of(send(PolicyLayer::new(client(&[KEYED])), request).await);
    assert_eq!(error.report().stopped_by(), Some(Suppression::NotReplayable));
    assert!(matches!(&server.truth().requests[..], [(_, body)] if body == "one order"));
}

#[tokio::test]
async fn a_supplied_key_is_sent_as_given_and_may_have_been_used_before() {
    let layer = PolicyLayer::new(client(&[KEYED]));
    let with_key = |url: &str, key: &[u8]| {
        let mut request = post(url);
        request.headers_mut().insert("idempotency-key", key.try_into().unwrap());
        request
    };
    let server = Destination::start(true, &[CommitAndClose, Commit(0)]).await;
    send(layer.clone(), with_key(&server.url, b"\"order-7\"")).await.unwrap();
    assert_eq!(server.sent("idempotency-key"), ["\"order-7\"", "\"order-7\""]);

    let unreachable = error_of(send(layer.clone(), with_key(&dead_url(), b"order-7")).await);
    assert!(matches!(unreachable, Error::Indeterminate { .. }));
    let malformed = send(layer, with_key(&server.url, b"caf\xE9")).await.unwrap_err();
    assert_eq!(malformed.downcast_ref(), Some(&KeyError::NotPrintableAscii));
}

#[tokio::test]
async fn a_key_in_the_request_is_the_calls_key_on_and_off_the_short_cut() {
    let settings = [KEYED, "max_attempts = 1"];
    let listening = Client::builder(policy(&settings)).on_event(|_| {}).build().unwrap();
    for client in [client(&settings), listening] {
        let timeout = CommitAnd(504, "via", "a".into());
        let server = Destination::start(true, &[timeout.clone(), timeout.clone(), timeout]).await;
        let layer = PolicyLayer::new(client);
        // The writes are otherwise identical, so only their keys tell them apart.
        for (header, key) in [("order-7", "order-7"), ("\"order 8\"", "order 8"), ("9", "9")] {
            let mut request = post(&server.url);
            request.headers_mut().insert("idempotency-key", header.try_into().unwrap());
            let Error::Indeterminate { resume, report, .. } =
                error_of(send(layer.clone(), request).await)
            else {
                panic!("a 504 proves nothing");
            };
            assert_eq!([resume.key(), report.key().as_str()], [key; 2]);
        }
    }
}

#[tokio::test]
async fn a_token_resumes_under_the_same_key() {
    let server = Destination::start(true, &[CommitAnd(504, "via", "a".into()), Commit(0)]).await;
    let layer = PolicyLayer::new(client(&[KEYED, "max_attempts = 1"]));
    let Error::Indeterminate { resume, error: Some(Cause::Status(response)), .. } =
        error_of(send(layer.clone(), post(&server.url)).await)
    else {
        panic!("a 504 proves nothing");
    };
    assert_eq!(response.status(), 504);
    let mut again = post(&server.url);
    again.extensions_mut().insert(Options::new().resume(resume.clone()));
    assert_eq!(send(layer, again).await.unwrap().status(), 201);
    assert_eq!(server.sent("idempotency-key"), [resume.key(), resume.key()]);
    assert_eq!(server.truth().commits, 1);
}

#[tokio::test]
async fn a_hedge_wins_and_no_connection_is_left_open() {
    let server = Destination::start(true, &[CommitAndHang, Commit(0)]).await;
    let client = client(&[KEYED, "hedge.after = 200"]);
    send(PolicyLayer::new(client.clone()), post(&server.url)).await.unwrap();
    assert_eq!((client.metrics().totals.hedges_won, server.truth().commits), (1, 1));
    until(|| server.truth().open_connections == 0).await;
}

#[tokio::test]
async fn a_body_is_read_up_to_the_limit_unless_it_is_streamed() {
    let server = Destination::start(false, &[AnswerLarge(200)]).await;
    let layer = |limit| PolicyLayer::new(client(&[])).max_body_bytes(limit);
    let whole = send(layer(1 << 20), post(&server.url)).await.unwrap();
    assert_eq!(whole.body().as_bytes().unwrap().len(), 1 << 20);
    let over = error_of(send(layer((1 << 20) - 1), post(&server.url)).await);
    assert!(matches!(over, Error::ResultLost { .. }));
    let streamed = send(layer(0).stream(true), post(&server.url)).await.unwrap().into_body();
    assert_eq!(streamed.collect().await.unwrap().to_bytes().len(), 1 << 20);
}

#[tokio::test]
async fn reconcile_is_shown_the_request_and_can_supply_the_response() {
    let server = Destination::start(false, &[CommitAndClose]).await;
    let layer = PolicyLayer::new(client(&["destination = 'lookup'"])).reconcile(|_, request| {
        let found = Response::new(request.uri().path().to_owned().into());
        async { Answer::Committed(Some(found)) }
    });
    let response = send(layer, post(&server.url)).await.unwrap();
    assert_eq!(response.body().as_bytes().unwrap(), "/orders");
    assert_eq!(server.truth().requests.len(), 1);
}
