//! The usual ways to retry, to set beside a policy.

use policy_core::policy::PolicyBuilder;
use policy_core::{Backoff, Jitter, Policy, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// Retry at once, every time.
    Naive,
    /// Retry every time, after the default backoff with full jitter.
    Backoff,
}

impl Baseline {
    pub const ALL: [Self; 2] = [Self::Naive, Self::Backoff];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Naive => "naive",
            Self::Backoff => "backoff",
        }
    }

    /// Keeps the policy's deadline, timeouts, attempts and destination, so that only the pacing
    /// of its retries differs.
    pub fn of(self, policy: &Policy) -> Policy {
        let backoff = match self {
            Self::Naive => Backoff::new(Span::ZERO, Span::ZERO, Jitter::None),
            Self::Backoff => Backoff::DEFAULT,
        };
        PolicyBuilder::from(policy.clone())
            .backoff(backoff)
            .retry_budget_enabled(false)
            .hedge_enabled(false)
            .breaker_enabled(false)
            .concurrency_enabled(false)
            .build()
            .expect("these settings are within their bounds")
    }
}
