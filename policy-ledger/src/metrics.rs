//! What a ledger has done in this process.

use std::time::Duration;

/// Totals since the ledger was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metrics {
    /// Transactions, workers and durable calls that were allowed to run an effect.
    pub runs: u64,
    /// Requests answered from an operation that had ended.
    pub replays: u64,
    /// Requests whose key was bound to another intent.
    pub conflicts: u64,
    /// Requests turned away because their operation was running or unsettled.
    pub in_progress: u64,
    /// Results deleted on the short schedule.
    pub results_expired: u64,
    /// Records deleted altogether.
    pub identities_expired: u64,
    /// Questions put to the reconciler.
    pub lookups: u64,
    /// Time spent waiting for its answers.
    pub reconcile_time: Duration,
    /// Runs of a durable call's hook that did not commit.
    pub hook_failures: u64,
}
