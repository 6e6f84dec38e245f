//! The one thing to do after a call. Every line of a summary that advises is worded from this.

use policy_core::call::{Call, Suppression, Trace};
use policy_core::evidence::{Reason, RetryAdvice, Verdict};
use serde::Serialize;

/// The engine's advice says what is safe. This also weighs what the server asked for, and whether
/// the trace can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Instruction {
    /// It succeeded.
    Nothing,
    /// The trace ends before the call did.
    FindTheRest,
    Retry,
    /// A retry is safe, but would get the same answer.
    FixThenRetry,
    /// Ask the destination again later, and send nothing.
    AskAgain,
    /// It was turned down or called off, with no effect.
    StartAfresh,
    /// A person has to look at the destination.
    Check,
}

impl Instruction {
    /// `call` is the machine after the trace's last entry.
    pub(super) fn after(trace: &Trace, call: &Call) -> Self {
        let assessment = call.evidence().assess();
        let Some(outcome) = call.outcome() else { return Self::FindTheRest };
        let is_futile = matches!(
            outcome.stopped_by,
            Some(
                Suppression::PermanentFailure
                    | Suppression::ServerSaidStop
                    | Suppression::KeyRefused
                    | Suppression::UnreadableResult
            )
        );
        match assessment.retry_advice {
            _ if assessment.verdict == Verdict::Succeeded => Self::Nothing,
            _ if super::summary::rests_on_other_rules(trace, call) => Self::Check,
            _ if call.hint_outlasts_key(trace.policy()) => Self::Check,
            _ if assessment.reason == Reason::IdentityConflict => Self::Check,
            RetryAdvice::DoNotRepeat if assessment.verdict == Verdict::Failed => Self::StartAfresh,
            RetryAdvice::DoNotRepeat | RetryAdvice::ManualReview => Self::Check,
            RetryAdvice::Wait | RetryAdvice::PollAfter => Self::AskAgain,
            _ if is_futile => Self::FixThenRetry,
            _ => Self::Retry,
        }
    }

    pub(super) fn permits_a_retry(self) -> bool {
        matches!(self, Self::Retry | Self::FixThenRetry)
    }
}
