//! One deadline through a caller, a service and the service's own dependency.

use axum::Router;
use axum::routing::post as route;
use policy_tokio::http::{DeadlineLayer, PolicyLayer};
use policy_tokio::policy_core::protocol::AttemptMetadata;

use crate::destination::{Destination, Step};
use crate::over_hyper::{post, send};
use crate::{client, policy, serve};

async fn middle_hop(cap: &str) -> (String, Destination) {
    let last = Destination::start(false, &[Step::Commit(0)]).await;
    let (onward, url) = (PolicyLayer::new(client(&["propagate_budget = true"])), last.url.clone());
    let handler = |attempt: Option<axum::Extension<AttemptMetadata>>| async move {
        send(onward, post(&url)).await.unwrap();
        format!("{:?}", attempt.map(|attempt| attempt.ordinal))
    };
    let app = Router::new().route("/", route(handler)).layer(DeadlineLayer::new(policy(&[cap])));
    (serve(app).await, last)
}

#[tokio::test]
async fn a_handlers_calls_inherit_the_shorter_of_the_budget_and_the_local_cap() {
    for (caller, cap) in
        [("deadline = '5s'", "deadline = '1h'"), ("deadline = '1h'", "deadline = '5s'")]
    {
        let (url, last) = middle_hop(cap).await;
        let layer = PolicyLayer::new(client(&[caller, "propagate_budget = true"]));
        assert_eq!(send(layer, post(&url)).await.unwrap().body().as_bytes().unwrap(), "Some(1)");
        let budget: u64 = last.sent("request-budget-ms")[0].parse().unwrap();
        assert!((1..5_000).contains(&budget), "{budget}");
    }
}

#[tokio::test]
async fn expired_work_is_refused_before_it_runs_and_nonsense_is_ignored() {
    let (url, last) = middle_hop("").await;
    for (budget, status, requests) in
        [("0", 408, 0), ("soon", 200, 1), ("9".repeat(40).as_str(), 200, 2)]
    {
        let mut request = post(&url);
        request.headers_mut().insert("request-budget-ms", budget.parse().unwrap());
        let response = send(PolicyLayer::new(client(&[])), request).await.unwrap();
        assert_eq!((response.status().as_u16(), last.truth().requests.len()), (status, requests));
    }
}
