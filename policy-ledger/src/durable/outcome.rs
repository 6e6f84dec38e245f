//! The three answers, as a durable call's record gives them.

use std::fmt;
use std::ops::Deref;

use policy_core::serving::durable::DurableCall;
use serde::de::DeserializeOwned;

use super::driver::Finished;
use super::{LastReply, Standing};
use crate::{OperationId, Verdict};

/// What the record of a durable call proves.
#[derive(Clone, Debug)]
#[must_use = "the call may have failed, or be in doubt"]
pub enum Outcome<T> {
    /// The effect committed.
    #[non_exhaustive]
    Succeeded {
        /// `None` if only the commit is known, or the result has been deleted.
        value: Option<T>,
        /// The advice and its reasons.
        report: Report,
    },
    /// It had no effect, and will not be sent again.
    #[non_exhaustive]
    Failed {
        /// The destination's rejection, if that was a response or a result.
        returned: Option<T>,
        /// The advice and its reasons.
        report: Report,
    },
    /// It may have happened, or may yet. A worker or a person will settle it.
    #[non_exhaustive]
    Indeterminate {
        /// The advice and its reasons.
        report: Report,
    },
}

/// Why a durable call has its verdict and advice. It dereferences to the [`Standing`], and displays
/// as a plain sentence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The idempotency key that the destination is sent.
    pub wire_key: String,
    /// The destination's own ID for the call, once a reply has given one.
    pub reference: Option<String>,
    /// How its latest send ended, such as why a card was declined. It is deleted with the result.
    pub last_reply: Option<LastReply>,
    /// Whether this was only read from the record.
    pub is_replay: bool,
    /// How the last attempt went wrong, if this very call made it. It is not stored.
    pub error: Option<String>,
    standing: Standing,
}

impl<T> Outcome<T> {
    pub(super) fn of(id: &OperationId, Finished { call, is_replay, error }: Finished) -> Self
    where
        T: DeserializeOwned,
    {
        let report = Report::of(&call, is_replay, error);
        let result = call.result.as_deref().map(serde_json::from_str).and_then(|read| {
            let operation = id.operation();
            read.inspect_err(|_| {
                tracing::warn!(operation, key = id.key(), "a stored result has another type")
            })
            .ok()
        });
        Self::with(report, result)
    }

    pub(super) fn with(report: Report, result: Option<T>) -> Self {
        match report.verdict {
            Verdict::Succeeded => Self::Succeeded { value: result, report },
            Verdict::Failed => Self::Failed { returned: result, report },
            Verdict::Indeterminate => Self::Indeterminate { report },
        }
    }

    /// Which of the three it is.
    pub fn verdict(&self) -> Verdict {
        self.report().verdict
    }

    /// The advice and its reasons.
    pub fn report(&self) -> &Report {
        let (Self::Succeeded { report, .. }
        | Self::Failed { report, .. }
        | Self::Indeterminate { report }) = self;
        report
    }

    /// The result of a success. `None` does not mean that the call failed.
    pub fn into_value(self) -> Option<T> {
        if let Self::Succeeded { value, .. } = self { value } else { None }
    }
}

impl Report {
    pub(super) fn of(call: &DurableCall, is_replay: bool, error: Option<String>) -> Self {
        let reference = call.reference().map(Into::into);
        Self {
            wire_key: call.wire_key().into(),
            reference,
            last_reply: call.last_reply.clone(),
            is_replay,
            error,
            standing: call.standing(),
        }
    }
}

impl Deref for Report {
    type Target = Standing;

    fn deref(&self) -> &Standing {
        &self.standing
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.sentence())
    }
}
