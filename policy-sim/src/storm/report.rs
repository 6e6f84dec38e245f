//! What a storm measured.

use std::ops::{Add, Range};

use policy_core::Span;
use serde::Serialize;

use super::setup::{Setup, seconds};
use super::{MAX_OPEN_CALLS, MAX_REQUESTS_IN_FLIGHT};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// One for each interval of the storm's duration that has passed.
    pub windows: Vec<Window>,
    /// The windows, and the work that was still in flight when they ended.
    pub totals: Counts,
    pub latency: Option<Latency>,
    pub truth: Truth,
    pub peak_open_calls: u64,
    pub peak_requests_in_flight: u64,
    /// How long after the outage or spike nine calls in ten were succeeding again, in every window
    /// to the end. `None` if they were not, or if nothing went wrong.
    pub recovered_after: Option<Span>,
    /// When the work in flight passed the simulator's limits, if it did. Nothing later is known.
    pub cut_short_at: Option<Span>,
}

/// What happened in one stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Window {
    pub start: Span,
    pub length: Span,
    #[serde(flatten)]
    pub counts: Counts,
    /// Requests on the server at the window's end, abandoned ones included.
    pub in_service: u64,
    /// Of the calls that ended here, if any did.
    pub latency: Option<Latency>,
}

/// Each thing is counted when it happens, so a call can begin in one window and end in another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub operations: u64,
    pub attempts: u64,
    pub lookups: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub indeterminate: u64,
    /// Effects that the destination applied again.
    pub duplicates: u64,
    /// Requests that the server finished after their caller had stopped waiting.
    pub wasted: u64,
}

/// How long callers waited, whatever their verdict, to within 1%.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Latency {
    pub p50: Span,
    pub p90: Span,
    pub p99: Span,
}

/// Verdicts beside what the destination held once all of an operation's requests had landed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Truth {
    /// `failed` with an effect, or `succeeded` without one.
    pub false_verdicts: u64,
    /// Calls that a library with only two verdicts would have wrongly reported as failures.
    pub indeterminate_but_applied: u64,
}

impl Counts {
    pub fn finished(&self) -> u64 {
        self.succeeded + self.failed + self.indeterminate
    }

    /// `None` if no operation began.
    pub fn attempts_per_operation(&self) -> Option<f64> {
        (self.operations > 0).then(|| self.attempts as f64 / self.operations as f64)
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            operations: self.operations + other.operations,
            attempts: self.attempts + other.attempts,
            lookups: self.lookups + other.lookups,
            succeeded: self.succeeded + other.succeeded,
            failed: self.failed + other.failed,
            indeterminate: self.indeterminate + other.indeterminate,
            duplicates: self.duplicates + other.duplicates,
            wasted: self.wasted + other.wasted,
        }
    }
}

impl Window {
    /// Operations begun each second.
    pub fn offered(&self) -> f64 {
        self.counts.operations as f64 / seconds(self.length)
    }

    /// Attempts and lookups sent each second.
    pub fn load(&self) -> f64 {
        (self.counts.attempts + self.counts.lookups) as f64 / seconds(self.length)
    }

    /// Successes each second.
    pub fn goodput(&self) -> f64 {
        self.counts.succeeded as f64 / seconds(self.length)
    }
}

impl Report {
    /// How the fleet fared, as the rest of a sentence about it.
    pub fn ending(&self, setup: &Setup) -> String {
        let words = match (self.cut_short_at, self.recovered_after) {
            (Some(at), _) => &format!(
                "was cut short at {}s, past the limit of {MAX_OPEN_CALLS} open calls or {MAX_REQUESTS_IN_FLIGHT} requests in flight: lower the rate or the duration",
                seconds(at)
            ),
            _ if setup.failure_rate >= 1.0 => "never succeeded: every request was set to fail",
            _ if self.totals.succeeded == 0 && self.totals.wasted > 0 => {
                "never succeeded: the server finished requests after their callers had given up"
            }
            _ if self.totals.succeeded == 0 && self.totals.operations > 0 => "never succeeded",
            (_, Some(after)) if after.is_zero() => {
                "was healthy as soon as the trouble ended, to within a window"
            }
            (_, Some(after)) => {
                &format!("recovered within {}s of the trouble's end", seconds(after))
            }
            _ if self.windows.last().map(|last| last.start) < setup.trouble_ends() => {
                "had no whole window after the trouble, so its recovery cannot be judged"
            }
            _ if setup.trouble_ends().is_some() => "had not recovered by its last window",
            _ => match self.totals.operations - self.totals.succeeded {
                0 => "succeeded in every operation",
                others => &format!("succeeded in all but {others} of its operations"),
            },
        };
        words.to_owned()
    }

    /// The sum of the windows that start in `period`.
    pub fn during(&self, period: Range<Span>) -> Counts {
        let inside = self.windows.iter().filter(|window| period.contains(&window.start));
        inside.map(|window| window.counts).fold(Counts::default(), Add::add)
    }
}

/// A window in which no call ended is evidence neither way.
pub(super) fn recovered_after(windows: &[Window], trouble_ends: Span) -> Option<Span> {
    windows
        .iter()
        .rev()
        .take_while(|window| window.start + window.length > trouble_ends)
        .filter(|window| window.counts.finished() > 0)
        .take_while(|window| window.counts.succeeded * 10 >= window.counts.finished() * 9)
        .last()
        .map(|window| window.start - trouble_ends)
}
