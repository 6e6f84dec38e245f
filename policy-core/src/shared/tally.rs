//! Counting calls in batches, so that those which succeed need no lock.

use super::Shared;
use crate::policy::Setting;
use crate::{Policy, Span};

/// Calls that [`FirstAttempt::begin_unshared`](crate::call::FirstAttempt::begin_unshared) began,
/// and that a [`Shared`] has not counted yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many have begun.
    pub begun: u64,
    /// How many have succeeded. Each has begun in this tally or an earlier one.
    pub succeeded: u64,
    /// How long the successful attempts took in all.
    pub attempt_time: Span,
}

impl Shared {
    /// Whether this policy's shared state never refuses a first attempt, and does not depend on
    /// when one ends. A breaker, a concurrency limit or a budget that grows with time rules it out.
    #[inline]
    pub fn only_counts(policy: &Policy) -> bool {
        !policy.flag(Setting::BreakerEnabled)
            && !policy.flag(Setting::ConcurrencyEnabled)
            && policy.count(Setting::HedgePercentile) == 0
            && policy.ratio(Setting::RetryBudgetPerSecond).millionths() == 0
    }

    /// Counts these calls as if each had used this state. Do so before every other use of it.
    pub fn add(&mut self, policy: &Policy, Tally { begun, succeeded, attempt_time }: Tally) {
        self.count_operations(policy, begun);
        let in_flight = u64::from(self.in_flight).saturating_add(begun).saturating_sub(succeeded);
        self.in_flight = in_flight.try_into().unwrap_or(u32::MAX);
        self.metrics.attempts = self.metrics.attempts.saturating_add(begun);
        self.metrics.attempt_time += attempt_time;
        if succeeded > 0 {
            self.count_successes(succeeded);
        }
    }
}
