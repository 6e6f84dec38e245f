//! Why a call ended as it did.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use policy_core::call::{self, Recap, Suppression, Trace};
use policy_core::evidence::{Reason, RetryAdvice, TerminalClass, Verdict};
use policy_core::protocol::Key;
use serde::{Serialize, Serializer};

use crate::identity::Identity;

/// What a call proved, and what is safe next. It displays as plain sentences, and serialises with the
/// fields of a TypeScript outcome, which `indoubt explain` reads.
#[derive(Clone)]
pub struct Report {
    pub(crate) outcome: call::Outcome,
    pub(crate) identity: Identity,
    pub(crate) trace: Option<Arc<Trace>>,
}

impl Report {
    /// Committed, provably without effect, or neither.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.outcome.verdict
    }

    /// What is safe to do next.
    pub fn retry_advice(&self) -> RetryAdvice {
        self.outcome.retry_advice
    }

    /// The rule that gave the advice.
    pub fn reason(&self) -> Reason {
        self.outcome.reason
    }

    /// How the operation ended, if it has. A call can end before its operation does.
    pub fn terminal_class(&self) -> Option<TerminalClass> {
        self.outcome.terminal_class
    }

    /// Why nothing more was sent, unless evidence settled the call first.
    pub fn stopped_by(&self) -> Option<Suppression> {
        self.outcome.stopped_by
    }

    /// How many requests were sent.
    pub fn attempts(&self) -> u32 {
        self.outcome.attempts
    }

    /// How many of them may still reach the destination.
    pub fn may_still_land(&self) -> u32 {
        self.outcome.may_still_land
    }

    /// The rest of the server's hint, or the pace to poll at.
    pub fn retry_after(&self) -> Option<Duration> {
        self.outcome.retry_after.map(Into::into)
    }

    /// The operation's idempotency key.
    pub fn key(&self) -> Key {
        self.identity.key()
    }

    /// What the call proved, for a stored operation's record to take in.
    pub fn recap(&self) -> Recap {
        self.trace().map_or(Recap::succeeded(), Recap::of_trace)
    }

    /// What `indoubt explain` reads, as JSON. A call that simply succeeded has none.
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(stopped_by) = self.stopped_by() {
            write!(f, "{} ", stopped_by.sentence())?;
        }
        f.write_str(self.reason().sentence())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Report");
        fields.field("key", &self.identity).field("outcome", &self.outcome).finish_non_exhaustive()
    }
}

#[derive(Serialize)]
struct Fields<'a> {
    kind: Verdict,
    retry_advice: RetryAdvice,
    reason: Reason,
    terminal_class: Option<TerminalClass>,
    stopped_by: Option<Suppression>,
    message: String,
    attempts: u32,
    may_still_land: u32,
    retry_after_ms: Option<f64>,
    key: &'a str,
    trace: Option<&'a Trace>,
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let key = self.key();
        let fields = Fields {
            kind: self.verdict(),
            retry_advice: self.retry_advice(),
            reason: self.reason(),
            terminal_class: self.terminal_class(),
            stopped_by: self.stopped_by(),
            message: self.to_string(),
            attempts: self.attempts(),
            may_still_land: self.may_still_land(),
            retry_after_ms: self.outcome.retry_after.map(|span| span.as_millis_f64()),
            key: key.as_str(),
            trace: self.trace(),
        };
        fields.serialize(serializer)
    }
}
