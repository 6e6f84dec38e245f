//! Asking a keyed destination again about work that it said is in progress.
//!
//! A poll is the same request under the same key. It is no sign of trouble, so it has a pace and a
//! bound of its own, and spends neither `max_attempts` nor the retry budget.

use super::{Call, Turn};
use crate::policy::Setting;
use crate::{Destination, Policy, Signal, Span, Time};

const SHORTEST_DEFAULT_WAIT: Span = Span::from_millis(50);

impl Call {
    /// A 202 is not polled, because many servers answer every repeat with the same one.
    pub(super) fn next_is_poll(&self, policy: &Policy) -> bool {
        self.heard.last_signal == Some(Signal::InProgress)
            && self.flights.is_empty()
            && self.evidence.first_effect().destination() == Destination::IdempotencyKey
            && policy.max_attempts() > 1
    }

    /// The sends that count toward `max_attempts`.
    pub(super) fn counted_attempts(&self) -> u32 {
        self.attempts.saturating_sub(self.pace.polls)
    }

    /// By default the wait is a third of the call's age, so a few polls cover any deadline. One
    /// that would come too late to be sent is brought forward.
    pub(super) fn poll_time(&self, turn: &Turn<'_>) -> Time {
        let growing = turn.now.since(self.started_at()).divided_by(3).max(SHORTEST_DEFAULT_WAIT);
        let wanted =
            self.quiet_since + turn.policy.maybe_span(Setting::PollInterval).unwrap_or(growing);
        // The margin allows for a timer that fires late.
        let last_chance = self.last_useful_start() - self.timing.min_attempt_time.divided_by(4);
        if turn.now < last_chance { wanted.min(last_chance) } else { wanted }
    }
}
