//! What the reconcile and cancel hooks are asked, and what they answer.

use std::time::Duration;

use policy_core::call::Event;
use policy_core::evidence::Finding;
use policy_core::protocol::Key;

/// A request to find out what the destination holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lookup {
    /// The operation's idempotency key.
    pub key: Key,
    /// The latest attempt. A destination that can fence bars it, and those before it, first.
    pub attempt: u32,
    /// How long the call will wait for the answer.
    pub timeout: Duration,
    /// For a durable call, the destination's own ID for it, once a reply has given one.
    pub reference: Option<String>,
}

impl Lookup {
    /// A request made outside a call, as by a ledger's worker.
    pub fn new(key: Key, attempt: u32, timeout: Duration) -> Self {
        Self { key, attempt, timeout, reference: None }
    }
}

/// A request to ask the server to stop.
#[derive(Clone, Debug)]
pub struct CancelRequest {
    /// The operation's idempotency key.
    pub key: Key,
    /// The caller gave up, rather than the call running out of budget.
    pub explicit: bool,
    /// How long the call will wait for the hook.
    pub timeout: Duration,
}

/// What a lookup found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer<T> {
    /// It committed, and perhaps this is its result.
    Committed(Option<T>),
    /// The destination's primary copy says that it has never committed. A 404 from a status route is [`Self::Unknown`].
    Absent,
    /// The destination first barred every attempt so far, and then found nothing.
    AbsentBehindFence,
    /// The server is still working on it.
    InProgress,
    /// The key is bound to another intent.
    Conflict,
    /// The destination answered, and could not say.
    Unknown,
    /// The lookup itself failed. Unlike [`Self::Unknown`], this holds back the first send under a
    /// key that you supplied.
    Unreachable,
    /// The server's record of the operation has ended, with no effect.
    EndedWithoutEffect,
    /// That record has ended with only some of its effects.
    PartlyCommitted,
    /// The server cannot tell either, and has left the operation for a person.
    ManualReview,
}

impl<T> Answer<T> {
    /// Changes the result's type.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Committed(result) => Answer::Committed(result.map(change)),
            Self::Unreachable => Answer::Unreachable,
            other => other.finding().into(),
        }
    }

    #[doc(hidden)]
    pub fn event(&self, lookup: u32) -> Event {
        match self {
            Self::Unreachable => Event::LookupFailed { lookup },
            answer => Event::Answered { lookup, finding: answer.finding() },
        }
    }

    /// What it says, without its result.
    pub fn finding(&self) -> Finding {
        match self {
            Self::Committed(_) => Finding::Committed,
            Self::Absent => Finding::Absent,
            Self::AbsentBehindFence => Finding::AbsentBehindFence,
            Self::InProgress => Finding::InProgress,
            Self::Conflict => Finding::Conflict,
            Self::Unknown | Self::Unreachable => Finding::Unknown,
            Self::EndedWithoutEffect => Finding::EndedWithoutEffect,
            Self::PartlyCommitted => Finding::PartlyCommitted,
            Self::ManualReview => Finding::ManualReview,
        }
    }
}

impl<T> From<Finding> for Answer<T> {
    fn from(finding: Finding) -> Self {
        match finding {
            Finding::Committed => Self::Committed(None),
            Finding::Absent => Self::Absent,
            Finding::AbsentBehindFence => Self::AbsentBehindFence,
            Finding::InProgress => Self::InProgress,
            Finding::Conflict => Self::Conflict,
            Finding::EndedWithoutEffect => Self::EndedWithoutEffect,
            Finding::PartlyCommitted => Self::PartlyCommitted,
            Finding::ManualReview => Self::ManualReview,
            _ => Self::Unknown,
        }
    }
}
