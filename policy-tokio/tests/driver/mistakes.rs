//! What people write first.

use std::error::Error;

use axum::http::StatusCode;
use axum::routing::post;
use policy_tokio::http::PolicyLayer;
use policy_tokio::reqwest::{ClientWithMiddleware, wrap};
use policy_tokio::{Outcome, RetryAdvice, Verdict};

use crate::client;

/// Answers with the status that is posted to it as JSON.
async fn serve() -> String {
    let answer = async |axum::Json(status): axum::Json<u16>| StatusCode::from_u16(status).unwrap();
    crate::serve(axum::Router::new().route("/", post(answer))).await
}

#[tokio::test]
async fn a_plain_response_is_judged_by_its_status() {
    let (url, http) = (serve().await, reqwest::Client::builder().no_proxy().build().unwrap());
    for (status, verdict) in [(201, Verdict::Succeeded), (500, Verdict::Indeterminate)] {
        assert_eq!(
            client(&[]).run(|_| http.post(&url).json(&status).send()).await.verdict(),
            verdict
        );
    }
    let wrapped: ClientWithMiddleware =
        wrap(reqwest::Client::builder().no_proxy(), PolicyLayer::new(client(&[]))).unwrap().build();
    assert_eq!(wrapped.post(&url).json(&201).send().await.unwrap().status(), 201);
}

#[tokio::test]
async fn anyhow_and_boxed_errors_leave_doubt_and_pass_through_a_question_mark() {
    async fn with_anyhow() -> anyhow::Result<()> {
        Ok(client(&[]).run(async |_| Err(anyhow::anyhow!("lost"))).await.into_boxed_result()?)
    }
    async fn with_a_box() -> Result<(), Box<dyn Error>> {
        Ok(client(&[])
            .run(async |_| Err(Box::<dyn Error>::from("lost")))
            .await
            .into_boxed_result()?)
    }
    for error in [with_anyhow().await.unwrap_err().into(), with_a_box().await.unwrap_err()] {
        assert!(error.to_string().starts_with("The outcome is unknown"));
        assert_eq!(error.source().unwrap().to_string(), "lost");
    }
}

#[test]
fn a_test_can_make_each_outcome() {
    assert_eq!(Outcome::<_, ()>::succeeded(7).into_result().unwrap(), 7);
    assert!(matches!(Outcome::<(), _>::failed(7), Outcome::Failed { error: Some(7), .. }));
    let unknown = Outcome::<(), _>::indeterminate(7);
    assert_eq!(unknown.report().retry_advice(), RetryAdvice::RecoverSameOperation);
}
