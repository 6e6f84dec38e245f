//! What people write first.

use std::error::Error;

use axum::http::StatusCode;
use axum::routing::post;
use policy_tokio::{Attempt, Outcome, RetryAdvice, Signal, Suppression, Verdict};

use crate::over_reqwest::wrapped;
use crate::{KEYED, client, plain};

/// Answers with the status that is posted to it as JSON.
async fn serve() -> String {
    let answer = async |axum::Json(status): axum::Json<u16>| StatusCode::from_u16(status).unwrap();
    crate::serve(axum::Router::new().route("/", post(answer))).await
}

#[tokio::test]
async fn a_plain_response_is_judged_by_its_status() {
    let (url, http) = (serve().await, plain().build().unwrap());
    for (status, verdict) in [(201, Verdict::Succeeded), (500, Verdict::Indeterminate)] {
        let outcome = client(&[]).run(|_| http.post(&url).json(&status).send()).await;
        assert_eq!(outcome.verdict(), verdict);
    }
    assert_eq!(wrapped(client(&[])).post(&url).json(&201).send().await.unwrap().status(), 201);
}

#[tokio::test]
async fn anyhow_and_boxed_errors_leave_doubt_and_pass_through_a_question_mark() {
    async fn with_anyhow() -> anyhow::Result<()> {
        Ok(client(&[]).run(async |_| Err(anyhow::anyhow!("lost"))).await.into_boxed_result()?)
    }
    async fn with_a_box() -> Result<(), Box<dyn Error>> {
        let lost = async |_| Err(Box::<dyn Error>::from("lost"));
        Ok(client(&[]).run(lost).await.into_boxed_result()?)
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

#[tokio::test]
async fn work_that_hides_a_response_is_not_run_unless_its_result_is_classified() {
    let (url, http) = (serve().await, plain().build().unwrap());
    let client = client(&[]);
    let in_a_tuple = async |_| http.post(&url).json(&500).send().await.map(|it| (7, it));
    let of_hyper = async |_| Ok::<_, String>(http::Response::new(String::new()));
    for report in [client.run(in_a_tuple).await.report(), client.run(of_hyper).await.report()] {
        assert_eq!((report.verdict(), report.attempts()), (Verdict::Failed, 0));
        assert_eq!(report.stopped_by(), Some(Suppression::UnreadableResult));
    }
    let classified = client.run(in_a_tuple).classify_result(|(_, response)| {
        response.status().is_server_error().then_some(Signal::ServerError)
    });
    assert_eq!(classified.await.verdict(), Verdict::Indeterminate);
}

#[tokio::test]
async fn a_returned_status_or_json_that_says_no_is_no_success() {
    async fn verdict<T: Clone>(value: T) -> Verdict {
        client(&[]).run(async |_| Ok::<_, String>(value.clone())).await.verdict()
    }
    assert_eq!(verdict(StatusCode::BAD_GATEWAY).await, Verdict::Indeterminate);
    assert_eq!(verdict(serde_json::json!({ "ok": false })).await, Verdict::Indeterminate);
    assert_eq!(verdict(r#"{"error": "no"}"#.to_owned()).await, Verdict::Indeterminate);
    assert_eq!(verdict(StatusCode::CREATED).await, Verdict::Succeeded);
    assert_eq!(verdict(serde_json::json!({ "id": 7 })).await, Verdict::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn keyed_work_is_repeated_after_doubt_only_if_it_has_its_key() {
    let client = client(&[KEYED, "retry_budget = false"]);
    let careless = async |_| Err::<(), _>(Signal::ConnectionLost);
    let silent = async |_| std::future::pending::<Result<(), Signal>>().await;
    let reads_only_an_inner_key = async |_| {
        drop(client.run(async |inner: Attempt| Ok::<_, Signal>(inner.key())).await);
        Err::<(), _>(Signal::ConnectionLost)
    };
    for outcome in [
        client.run(careless).await,
        client.run(silent).await,
        client.run(reads_only_an_inner_key).await,
    ] {
        let Outcome::Indeterminate { report, resume, .. } = outcome else { panic!("{outcome:?}") };
        assert_eq!((report.attempts(), report.stopped_by()), (1, Some(Suppression::KeyUnused)));
        assert_eq!(report.retry_advice(), RetryAdvice::ManualReview);
        assert_eq!(client.run(careless).resume(resume).await.report().attempts(), 0);
    }
    let aborted = client.run(silent).abort_on(tokio::time::sleep(crate::ms(10))).await;
    assert_eq!(aborted.report().retry_advice(), RetryAdvice::ManualReview);
    let reads_it = async |attempt: Attempt| Err::<(), _>(attempt.key().to_string());
    assert_eq!(client.run(reads_it).await.report().attempts(), 3);
    assert_eq!(client.run(careless).key("its own".parse().unwrap()).await.report().attempts(), 3);
    assert_eq!(client.run(async |_| Err::<(), _>(Signal::Refused)).await.report().attempts(), 3);
}

#[tokio::test]
async fn an_error_prints_no_credential_from_its_url() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let http = wrapped(client(&["max_attempts = 1"]));
    let error = http.post(format!("http://{closed}/orders?api_key=s3cr3t")).send().await;
    let printed = format!("{:?}", error.unwrap_err());
    assert!(printed.contains("/orders") && !printed.contains("s3cr3t"), "{printed}");
}
