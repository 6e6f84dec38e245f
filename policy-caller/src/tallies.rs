//! Counters for quick calls. Each thread writes its own, so threads do not slow each other down.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use policy_core::shared::Tally;
use policy_core::{Rng, Span};

/// Further threads share these. A call that is not quick reads them all at each step.
const LANES: usize = 16;

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static LANE: usize = THREADS.fetch_add(1, Relaxed) % LANES;
}

/// It fills a cache line, and the one that the processor fetches with it.
#[derive(Default)]
#[repr(align(128))]
struct Lane {
    begun: AtomicU64,
    succeeded: AtomicU64,
    micros: AtomicU64,
}

pub struct Tallies {
    seed: u64,
    lanes: [Lane; LANES],
}

impl Tallies {
    pub fn new(seed: u64) -> Self {
        Self { seed, lanes: Default::default() }
    }

    /// Counts a call, and gives it a seed that no other quick call has.
    #[inline]
    pub fn begin(&self) -> u64 {
        let lane = LANE.with(usize::clone);
        let serial = self.lanes[lane].begun.fetch_add(1, Relaxed) * LANES as u64 + lane as u64;
        Rng::new(self.seed ^ serial).next_u64()
    }

    #[inline]
    pub fn succeed(&self, took: Span) {
        let lane = &self.lanes[LANE.with(usize::clone)];
        if !took.is_zero() {
            lane.micros.fetch_add(took.as_micros(), Relaxed);
        }
        lane.succeeded.fetch_add(1, Release);
    }

    /// What has been counted since `seen`, which it brings up to date.
    pub fn since(&self, seen: &mut Tally) -> Tally {
        let sum = |counter: fn(&Lane) -> &AtomicU64| {
            self.lanes.iter().map(|lane| counter(lane).load(Acquire)).fold(0, u64::saturating_add)
        };
        // Successes are read first, so that no call is seen to end before it is seen to begin.
        let succeeded = sum(|lane| &lane.succeeded);
        let (begun, micros) = (sum(|lane| &lane.begun), sum(|lane| &lane.micros));
        let total = Tally { begun, succeeded, attempt_time: Span::from_micros(micros) };
        let before = std::mem::replace(seen, total);
        Tally {
            begun: begun - before.begun,
            succeeded: succeeded - before.succeeded,
            attempt_time: total.attempt_time - before.attempt_time,
        }
    }
}
