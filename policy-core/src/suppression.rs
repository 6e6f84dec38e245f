//! The reasons for which a request is not sent.

use crate::support::names::explained_enum;

explained_enum! {
    /// Why a send was withheld.
    #[non_exhaustive]
    pub enum Suppression {
        UnsafeToRepeat = "unsafe_to_repeat" => "An attempt may have taken effect, so a retry could duplicate it.",
        AtMostOnce = "at_most_once" => "An attempt may have taken effect, and the policy says at most once.",
        KeyExpired = "key_expired" => "The destination could forget the idempotency key before a retry finished.",
        KeyUnused = "key_unused" => "The work never read the attempt's key, or made a request that the key does not cover, so a retry could duplicate it.",
        ClockWentBack = "clock_went_back" => "The clock reads earlier than the first send, so the key's age is unknown.",
        ResumedLookOnly = "resumed_look_only" => "A resumed call sends again only where a duplicate is impossible, because its token may have been copied.",
        InProgress = "in_progress" => "The server is already working on this request.",
        NotReplayable = "not_replayable" => "The request's body can be sent only once.",
        PermanentFailure = "permanent_failure" => "Another attempt would get the same answer.",
        ServerSaidStop = "server_said_stop" => "The reply shows that a retry would not help.",
        AttemptsExhausted = "attempts_exhausted" => "Every attempt has been used.",
        NoTimeLeft = "no_time_left" => "Too little of the deadline is left for another attempt.",
        HintTooLong = "hint_too_long" => "The server asked for a longer wait than the deadline allows.",
        RetryBudgetSpent = "retry_budget_spent" => "The shared retry budget is empty.",
        HedgeBudgetSpent = "hedge_budget_spent" => "The shared hedge budget is empty.",
        BreakerOpen = "breaker_open" => "The circuit breaker is open.",
        ConcurrencyLimit = "concurrency_limit" => "The call could not get past the concurrency limit in time.",
        Aborted = "aborted" => "The caller gave up.",
        KeyRefused = "key_refused" => "The key differs from the resume token's, or is longer than key_max_length.",
        UnreadableResult = "unreadable_result" => "The work returns an HTTP response of a type that the client cannot read, so a 500 would pass for a success. Give the call classify_result.",
    }
}
