//! Turns the core's answers into responses.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use policy_core::evidence::Verdict;
use policy_core::protocol::http::{Answer, IDEMPOTENT_RESULT, Problem, Source};
use serde_json::json;

use super::stored;
use crate::{Ended, Error, Status};

const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");
pub const RESULT: HeaderName = HeaderName::from_static(IDEMPOTENT_RESULT);

/// Marks a 409 as the ledger's own, which says "not yet" where a handler's would say "never".
#[derive(Clone)]
pub struct NotYet;

pub fn problem(problem: Problem, detail: &str) -> Response {
    marked(document(problem, problem.name(), detail, None), problem.into(), None)
}

pub fn misconfigured(detail: &str) -> Response {
    problem(Problem::Misconfigured, detail)
}

pub fn busy() -> Response {
    let detail = "The database was busy with other requests, and this one was not run.";
    problem(Problem::LedgerBusy, detail)
}

/// For an operation that has ended. `own` is the response of this request's handler, if it ran.
pub fn ended(ended: &Ended, own: Option<Response>) -> Response {
    let own = own.filter(|_| !ended.is_replay && ended.result.is_some());
    let result = own.or_else(|| {
        let result = ended.result.as_deref()?;
        // A result that was not stored as a response is the body of one.
        let plain =
            || (ended.verdict == Verdict::Succeeded).then(|| result.to_vec().into_response());
        stored::decode(result).or_else(plain)
    });
    let advice = ended.status.retry_advice;
    respond(
        Answer::ended(ended.verdict, advice, result.is_some(), ended.is_replay),
        &ended.status,
        result,
    )
}

/// For one that has not.
pub fn unfinished(status: &Status, own: Option<Response>) -> Response {
    let handled = own.as_ref().map(|response| response.status().as_u16());
    respond(Answer::unfinished(status, handled), status, own)
}

/// For a request whose handler has run. A 409 or a 404 could be read as "this request did nothing".
pub fn unrecorded(error: Error) -> Response {
    match error {
        Error::Busy | Error::NotFound => {
            problem(Problem::Unsettled, "The ledger could not record how the request ended.")
        }
        _ => error.into_response(),
    }
}

/// `Retry-After` has only whole seconds.
pub fn paced(mut response: Response, millis: Option<u64>) -> Response {
    response.headers_mut().insert(RETRY_AFTER, millis.unwrap_or(1).div_ceil(1_000).into());
    response
}

fn respond(answer: Answer, status: &Status, result: Option<Response>) -> Response {
    let response = match answer.source {
        Source::Problem(problem) => {
            let lead = match problem {
                Problem::ManualReview => "A person has to settle this operation. ",
                Problem::ResultGone => "Its response is not on record, and it was not run again. ",
                Problem::InProgress | Problem::Unsettled => "The operation has not ended. ",
                _ => "",
            };
            let detail = format!("{lead}{}", status.reason.sentence());
            document(problem, problem.name(), &detail, Some(status))
        }
        _ => result.expect("only a response that exists is chosen"),
    };
    marked(response, answer, status.poll_after_ms)
}

fn document(problem: Problem, code: &str, detail: &str, operation: Option<&Status>) -> Response {
    let status = StatusCode::from_u16(problem.status()).expect("each problem has a valid status");
    let title = status.canonical_reason();
    let mut body =
        json!({ "title": title, "status": status.as_u16(), "code": code, "detail": detail });
    if let Some(operation) = operation {
        body["operation"] = json!(operation);
    }
    (status, [(CONTENT_TYPE, "application/problem+json")], body.to_string()).into_response()
}

fn marked(mut response: Response, answer: Answer, poll_after_ms: Option<u64>) -> Response {
    if let Some(mark) = answer.result_mark {
        response.headers_mut().insert(RESULT, HeaderValue::from_static(mark));
    }
    if answer.is_replay {
        response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
    }
    if answer.source == Source::Problem(Problem::InProgress) {
        response.extensions_mut().insert(NotYet);
    }
    if answer.invites_retry { paced(response, poll_after_ms) } else { response }
}

/// A handler can return one of these with `?`.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let detail = self.to_string();
        let refused = |code: &str| document(Problem::Unsettled, code, &detail, None);
        match self {
            Self::Conflict => problem(Problem::KeyReused, &detail),
            Self::Busy => {
                problem(Problem::InProgress, "a request with this key may still be running")
            }
            Self::Unfinished(status) => unfinished(&status, None),
            Self::Expired => problem(Problem::NoTimeLeft, &detail),
            Self::NotFound => problem(Problem::NotFound, &detail),
            Self::Invalid(_) => problem(Problem::Invalid, &detail),
            Self::ResultTooLarge(_) => problem(Problem::ResponseTooLarge, &detail),
            Self::Refused(refusal) => refused(refusal.name()),
            Self::CannotCompensate(refusal) => refused(refusal.name()),
            _ => {
                // The database's words are for the operator, and may name its address.
                tracing::error!(error = detail, "the ledger failed");
                let detail =
                    "The ledger could not confirm this request. Send it again with the same key.";
                problem(Problem::LedgerUnavailable, detail)
            }
        }
    }
}
