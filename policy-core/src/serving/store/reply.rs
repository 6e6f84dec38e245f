//! The responses that a service makes itself, and the headers that it adds to a handler's.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;

use super::{Failure, Message, json};
use crate::evidence::{Status, Verdict};
use crate::protocol::http::{Answer, IDEMPOTENT_RESULT, Problem, Source};
use crate::serving::{Ending, Intent, Record, Request, Rules, Stored, admit};

/// What to send to a caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// `None` for the response of this request's own handler.
    pub message: Option<Message>,
    /// Headers to set on either.
    pub marks: Vec<(&'static str, String)>,
    /// It is the ledger's own 409, which says "not yet" where a handler's would say "never".
    pub is_not_yet: bool,
}

#[derive(Serialize)]
struct ProblemDocument<'a> {
    code: &'a str,
    detail: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<&'a Status<String>>,
    status: u16,
    title: &'a str,
}

#[derive(Serialize)]
struct StatusDocument<'a> {
    operation: &'a str,
    #[serde(flatten)]
    status: &'a Status<String>,
}

impl From<Failure<'_>> for Reply {
    fn from(failure: Failure<'_>) -> Self {
        Self::problem(failure.problem(), &failure.to_string())
    }
}

impl Reply {
    /// A problem document. What the database said is left out, since it may name its address.
    pub fn problem(problem: Problem, detail: &str) -> Self {
        let unavailable = Failure::Unavailable.to_string();
        let detail = match problem {
            Problem::LedgerUnavailable => &unavailable,
            Problem::LedgerBusy => {
                "The database was busy with other requests, and this one was not run."
            }
            _ => detail,
        };
        Self::marked(Some(document(problem, problem.name(), detail, None)), problem.into(), None)
    }

    /// For a handler whose worker was refused, with the refusal's code.
    pub fn refused(code: &str, detail: &str) -> Self {
        Self::plain(document(Problem::Unsettled, code, detail, None))
    }

    /// For an operation that has ended. `is_replay` is false only for the request that ended it,
    /// and `has_own` says that its handler's response is at hand.
    pub fn ended(
        ending: Ending<'_>,
        status: &Status<String>,
        is_replay: bool,
        has_own: bool,
    ) -> Self {
        let is_own = has_own && !is_replay && ending.result.is_some();
        let stored = ending.result.filter(|_| !is_own).and_then(|result| {
            // A result that was not stored as a response is the body of one.
            let plain = || Message::typed(200, "application/octet-stream", result);
            let has_succeeded = ending.verdict == Verdict::Succeeded;
            Message::from_result(result).or_else(|| has_succeeded.then(plain))
        });
        let has_result = is_own || stored.is_some();
        let answer = Answer::ended(ending.verdict, status.retry_advice, has_result, is_replay);
        Self::answering(answer, status, stored)
    }

    /// Whether an answer that was made anew from a stored value keeps one of the record's marks. Only
    /// a success may be called committed, and a 202 that was called a replay would tell its caller
    /// that asking again is of no use.
    pub fn keeps_mark(mark: &str, status: u16) -> bool {
        status != 202 && status < if mark == IDEMPOTENT_RESULT { 300 } else { 500 }
    }

    /// For a webhook's event that is on record, whether or not its first response still is.
    pub fn event_received() -> Self {
        Self::plain(Message { status: 200, headers: Vec::new(), body: Vec::new() })
    }

    /// For an operation that has not ended. `handled` is the status that this request's handler gave, if it ran.
    pub fn unfinished(status: &Status<String>, handled: Option<u16>) -> Self {
        Self::answering(Answer::unfinished(status, handled), status, None)
    }

    /// A status route's document, under the HTTP status `code`.
    pub fn status(code: u16, operation: &str, status: &Status<String>, rules: &Rules) -> Self {
        let document = json(&StatusDocument { operation, status });
        let mut reply = Self::plain(Message::typed(code, "application/json", document));
        if status.terminal_class.is_none() {
            reply.pace(Some(rules.poll_after.as_millis()));
        }
        reply
    }

    /// The status of one request. Its key may be bound to another request, whose success must not
    /// pass for this one's.
    pub fn status_of_request(
        intent: Intent,
        operation: &str,
        key: &str,
        record: &Record,
        rules: &Rules,
    ) -> Self {
        let (blank, stored) = (Record::own_database(), Stored::Found(&record.operation));
        let admission = admit(rules, &blank, &Request::new(intent), stored);
        let status = match admission.refusal_evidence(&blank, record.created_at) {
            None => record.operation.status(key.into()),
            Some(refusal) => refusal.status(key.into(), intent.version(), rules.poll_after),
        };
        Self::status(200, operation, &status, rules)
    }

    fn answering(answer: Answer, status: &Status<String>, stored: Option<Message>) -> Self {
        let Source::Problem(problem) = answer.source else {
            return Self::marked(stored, answer, status.poll_after_ms);
        };
        let lead = match problem {
            Problem::ManualReview => "A person has to settle this operation. ",
            Problem::ResultGone => "Its response is not on record, and it was not run again. ",
            Problem::InProgress | Problem::Unsettled => "The operation has not ended. ",
            _ => "",
        };
        let detail = format!("{lead}{}", status.reason.sentence());
        let document = document(problem, problem.name(), &detail, Some(status));
        Self::marked(Some(document), answer, status.poll_after_ms)
    }

    fn plain(message: Message) -> Self {
        Self { message: Some(message), marks: Vec::new(), is_not_yet: false }
    }

    fn marked(message: Option<Message>, answer: Answer, poll_after_ms: Option<u64>) -> Self {
        let result = answer.result_mark.map(|mark| (IDEMPOTENT_RESULT, mark.into()));
        let replayed = answer.is_replay.then(|| ("idempotent-replayed", "true".into()));
        let is_not_yet = answer.source == Source::Problem(Problem::InProgress);
        let mut reply =
            Self { message, marks: result.into_iter().chain(replayed).collect(), is_not_yet };
        if answer.invites_retry {
            reply.pace(poll_after_ms);
        }
        reply
    }

    /// `Retry-After` has only whole seconds.
    fn pace(&mut self, millis: Option<u64>) {
        self.marks.push(("retry-after", millis.unwrap_or(1).div_ceil(1_000).to_string()));
    }
}

fn document(
    problem: Problem,
    code: &str,
    detail: &str,
    operation: Option<&Status<String>>,
) -> Message {
    let status = problem.status();
    let title = match status {
        400 => "Bad Request",
        404 => "Not Found",
        408 => "Request Timeout",
        409 => "Conflict",
        413 => "Payload Too Large",
        422 => "Unprocessable Entity",
        503 => "Service Unavailable",
        _ => "Internal Server Error",
    };
    let document = json(&ProblemDocument { code, detail, operation, status, title });
    Message::typed(status, "application/problem+json", document)
}
