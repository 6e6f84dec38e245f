//! The ledger's own responses. Each is chosen so that a client draws only a true conclusion.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use policy_core::evidence::RetryAdvice;
use policy_core::protocol::http::IDEMPOTENT_RESULT;
use serde_json::json;

use super::stored;
use crate::{Ended, Error, Refusal, Status, Verdict};

const REPLAYED: HeaderName = HeaderName::from_static("idempotent-replayed");
pub const RESULT: HeaderName = HeaderName::from_static(IDEMPOTENT_RESULT);

pub fn problem(status: StatusCode, code: &str, detail: &str) -> Response {
    problem_about(status, code, detail, None)
}

fn problem_about(
    status: StatusCode,
    code: &str,
    detail: &str,
    operation: Option<&Status>,
) -> Response {
    let title = status.canonical_reason();
    let mut body =
        json!({ "title": title, "status": status.as_u16(), "code": code, "detail": detail });
    if let Some(operation) = operation {
        body["operation"] = json!(operation);
    }
    (status, [(CONTENT_TYPE, "application/problem+json")], body.to_string()).into_response()
}

pub fn misconfigured(detail: &str) -> Response {
    problem(StatusCode::INTERNAL_SERVER_ERROR, "misconfigured", detail)
}

/// `Retry-After` has only whole seconds.
pub fn paced(mut response: Response, millis: Option<u64>) -> Response {
    response.headers_mut().insert(RETRY_AFTER, millis.unwrap_or(1).div_ceil(1_000).into());
    response
}

/// Vouches for a status, such as 408, that a gateway also sends after a commit.
pub fn without_effect(response: Response) -> Response {
    ([(RESULT, "none")], response).into_response()
}

/// Says how the operation ended, where the handler's status alone would leave a client in doubt.
pub fn vouched(response: Response, ended: &Ended) -> Response {
    match ended.verdict {
        Verdict::Failed => without_effect(response),
        Verdict::Succeeded => ([(RESULT, "committed")], response).into_response(),
        _ => response,
    }
}

fn replayed(mut response: Response) -> Response {
    response.headers_mut().insert(REPLAYED, HeaderValue::from_static("true"));
    response
}

/// Marks a 409 as the ledger's own, which says "not yet" where a handler's would say "never".
#[derive(Clone)]
pub struct NotYet;

fn in_progress(detail: &str, status: Option<&Status>) -> Response {
    let mut response = problem_about(StatusCode::CONFLICT, "in_progress", detail, status);
    response.extensions_mut().insert(NotYet);
    paced(response, status.and_then(|status| status.poll_after_ms))
}

fn needs_review(status: &Status) -> Response {
    let detail = format!("A person has to settle this operation. {}", status.reason.sentence());
    replayed(problem_about(
        StatusCode::INTERNAL_SERVER_ERROR,
        "manual_review",
        &detail,
        Some(status),
    ))
}

/// The stored response, or else what is known without it.
pub fn replay(ended: &Ended) -> Response {
    if let Some(response) = ended.result.as_deref().and_then(stored::decode) {
        return replayed(vouched(response, ended));
    }
    let reason = ended.status.reason.sentence();
    let told = |status: StatusCode, code: &str, detail: &str| {
        replayed(problem_about(status, code, detail, Some(&ended.status)))
    };
    // Most 4xx tell a client that its request had no effect, and to a DELETE a 410 means success.
    match ended.verdict {
        Verdict::Failed => told(StatusCode::UNPROCESSABLE_ENTITY, "ended_without_effect", reason),
        Verdict::Succeeded => {
            let detail =
                "The operation succeeded, and its response is not on record. It was not run again.";
            ([(RESULT, "gone")], told(StatusCode::INTERNAL_SERVER_ERROR, "result_gone", detail))
                .into_response()
        }
        _ if ended.status.retry_advice == RetryAdvice::ManualReview => needs_review(&ended.status),
        _ => told(StatusCode::INTERNAL_SERVER_ERROR, "partly_committed", reason),
    }
}

/// For a request whose own handler has run. A 409 could be read as "this request did nothing".
pub fn unsettled(error: Error) -> Response {
    let (detail, status) = match &error {
        Error::Unfinished(status) if status.retry_advice != RetryAdvice::ManualReview => {
            (error.to_string(), Some(&**status))
        }
        Error::Busy | Error::NotFound => {
            ("The ledger could not record how the request ended.".into(), None)
        }
        _ => return error.into_response(),
    };
    let response = problem_about(StatusCode::SERVICE_UNAVAILABLE, "unsettled", &detail, status);
    paced(response, status.and_then(|status| status.poll_after_ms))
}

/// A handler can return one of these with `?`.
impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let detail = self.to_string();
        let plain = |status: StatusCode, code: &str| problem(status, code, &detail);
        match self {
            Self::Conflict => plain(StatusCode::UNPROCESSABLE_ENTITY, "key_reused"),
            Self::Busy => in_progress(&detail, None),
            Self::Unfinished(status) if status.retry_advice == RetryAdvice::ManualReview => {
                needs_review(&status)
            }
            Self::Unfinished(status) => in_progress(&detail, Some(&status)),
            Self::Expired => without_effect(plain(StatusCode::REQUEST_TIMEOUT, "no_time_left")),
            Self::NotFound => plain(StatusCode::NOT_FOUND, "not_found"),
            Self::Invalid(_) => plain(StatusCode::BAD_REQUEST, "invalid"),
            Self::ResultTooLarge(_) => {
                plain(StatusCode::INTERNAL_SERVER_ERROR, "response_too_large")
            }
            Self::Refused(refusal) => {
                plain(StatusCode::SERVICE_UNAVAILABLE, Refusal::name(refusal))
            }
            Self::CannotCompensate(refusal) => {
                plain(StatusCode::SERVICE_UNAVAILABLE, refusal.name())
            }
            _ => {
                // The database's words are for the operator, and may name its address.
                tracing::error!(error = detail, "the ledger failed");
                let detail =
                    "The ledger could not confirm this request. Send it again with the same key.";
                paced(problem(StatusCode::SERVICE_UNAVAILABLE, "ledger_unavailable", detail), None)
            }
        }
    }
}
