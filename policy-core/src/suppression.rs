//! The reasons for which a request is not sent.

use crate::names::explained_enum;

explained_enum! {
    /// Why a send was withheld.
    #[non_exhaustive]
    pub enum Suppression {
        UnsafeToRepeat = "unsafe_to_repeat" => "An attempt may have taken effect, and the destination would apply another.",
        AtMostOnce = "at_most_once" => "An attempt may have taken effect, and the policy says at most once.",
        KeyExpired = "key_expired" => "The destination might forget the key before another attempt settled.",
        ClockWentBack = "clock_went_back" => "The clock reads earlier than the first send, so the key's age is unknown.",
        ResumedLookOnly = "resumed_look_only" => "A token can be copied, so a resumed call only looks unless a repeat is harmless.",
        InProgress = "in_progress" => "The far side already has the work.",
        NotReplayable = "not_replayable" => "The request's body can be sent only once.",
        PermanentFailure = "permanent_failure" => "Another attempt would get the same answer.",
        ServerSaidStop = "server_said_stop" => "The server asked not to be retried.",
        AttemptsExhausted = "attempts_exhausted" => "Every attempt has been used.",
        NoTimeLeft = "no_time_left" => "No useful attempt fits before the cleanup reserve.",
        HintTooLong = "hint_too_long" => "The server asked for a longer wait than the deadline allows.",
        RetryBudgetSpent = "retry_budget_spent" => "The shared retry budget is empty.",
        HedgeBudgetSpent = "hedge_budget_spent" => "The shared hedge budget is empty.",
        BreakerOpen = "breaker_open" => "The circuit breaker is open.",
        ConcurrencyLimit = "concurrency_limit" => "The concurrency limit had no place in time.",
        Aborted = "aborted" => "The caller gave up.",
        KeyRefused = "key_refused" => "The key differs from the resume token's, or is longer than key_max_length.",
    }
}
