//! Gathers a storm's counts into windows, in memory that does not grow with its operations.

use hdrhistogram::Histogram;
use policy_core::evidence::Verdict;
use policy_core::{Span, Time};

use super::report::recovered_after;
use super::{Counts, Latency, Report, Setup, Window};

const SIGNIFICANT_DIGITS: u8 = 2;

pub(super) struct Recorder {
    /// The closed windows and their totals, with the figures that belong to no window.
    pub(super) so_far: Report,
    /// The open window's counts or, after the last window, those of the work left in flight.
    pub(super) counts: Counts,
    window_start: Span,
    window_waits: Histogram<u64>,
    all_waits: Histogram<u64>,
}

impl Recorder {
    pub(super) fn new() -> Self {
        let empty = Histogram::new(SIGNIFICANT_DIGITS).expect("up to five digits are supported");
        Self {
            so_far: Report::default(),
            counts: Counts::default(),
            window_start: Span::ZERO,
            window_waits: empty.clone(),
            all_waits: empty,
        }
    }

    pub(super) fn close_windows_before(&mut self, setup: &Setup, now: Time, in_service: u64) {
        while self.window_start < setup.duration {
            let start = self.window_start;
            let length = setup.interval.min(setup.duration - start);
            if now.elapsed() < start + length {
                return;
            }
            let counts = std::mem::take(&mut self.counts);
            let latency = percentiles(&self.window_waits);
            self.so_far.windows.push(Window { start, length, counts, in_service, latency });
            self.so_far.totals = self.so_far.totals + counts;
            self.window_waits.reset();
            self.window_start += length;
        }
    }

    pub(super) fn call_ended(&mut self, verdict: Verdict, waited: Span) {
        *match verdict {
            Verdict::Succeeded => &mut self.counts.succeeded,
            Verdict::Failed => &mut self.counts.failed,
            Verdict::Indeterminate => &mut self.counts.indeterminate,
        } += 1;
        for waits in [&mut self.window_waits, &mut self.all_waits] {
            waits.record(waited.as_micros()).expect("the histogram grows to fit any deadline");
        }
    }

    pub(super) fn judge(&mut self, verdict: Verdict, applied: bool) {
        let truth = &mut self.so_far.truth;
        match (verdict, applied) {
            (Verdict::Succeeded, false) | (Verdict::Failed, true) => truth.false_verdicts += 1,
            (Verdict::Indeterminate, true) => truth.indeterminate_but_applied += 1,
            _ => {}
        }
    }

    pub(super) fn report(&self, setup: &Setup) -> Report {
        let trouble_ends = setup.trouble_ends().filter(|_| self.window_start == setup.duration);
        Report {
            totals: self.so_far.totals + self.counts,
            latency: percentiles(&self.all_waits),
            recovered_after: trouble_ends.and_then(|at| recovered_after(&self.so_far.windows, at)),
            ..self.so_far.clone()
        }
    }
}

fn percentiles(waits: &Histogram<u64>) -> Option<Latency> {
    // The bottom of each bucket, so that no wait appears to pass its deadline.
    let at = |share| Span::from_micros(waits.lowest_equivalent(waits.value_at_quantile(share)));
    (!waits.is_empty()).then(|| Latency { p50: at(0.5), p90: at(0.9), p99: at(0.99) })
}
