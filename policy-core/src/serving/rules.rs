//! A service's limits for one kind of operation.

use crate::Span;

/// A service's limits for one kind of operation. Start from the default, as in
/// `Rules::default().with_lease(Duration::from_secs(10))`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Rules {
    /// How long a claim or a renewal gives a worker authority. Default 30 s.
    pub lease: Span,
    /// How many attempts may outlive their lease or end with an unknown outcome. One that its
    /// worker ended does not count once its outcome is known, as after a 429. Default 3.
    pub max_attempts: u32,
    /// The most of a caller's budget that is honoured. Default 5 minutes.
    pub max_budget: Span,
    /// The longest that a worker may defer a cancellation. Default 1 s.
    pub max_region: Span,
    /// How long reconciliation goes on before a person is needed. Default 15 minutes.
    pub reconcile_window: Span,
    /// How long callers wait between polls, and the shortest wait between lookups. Default 1 s.
    pub poll_after: Span,
    /// Whether a request with no key may run an effect that a repeat would duplicate. Such an
    /// operation cannot be recovered. Default no.
    pub allow_keyless: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            lease: Span::from_secs(30),
            max_attempts: 3,
            max_budget: Span::from_secs(300),
            max_region: Span::from_secs(1),
            reconcile_window: Span::from_secs(900),
            poll_after: Span::from_secs(1),
            allow_keyless: false,
        }
    }
}
