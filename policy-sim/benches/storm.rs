//! How a storm's time and memory grow: `cargo bench -p policy-sim --bench storm`.

use std::time::{Duration, Instant};

use peak_alloc::PeakAlloc;
use policy_core::{Destination, Policy, Span};
use policy_sim::storm::{Baseline, Setup, Storm};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ROUNDS: usize = 5;

struct Case {
    name: &'static str,
    policy: Policy,
    setup: Setup,
}

#[derive(Clone, Copy)]
struct Measurement {
    time: Duration,
    peak_bytes: usize,
    operations: u64,
    peak_requests: u64,
}

fn measure(case: &Case) -> Measurement {
    HEAP.reset_peak_usage();
    let (held_before, start) = (HEAP.current_usage(), Instant::now());
    let report = Storm::run(&case.policy, case.setup.clone()).expect("the setup is valid");
    Measurement {
        time: start.elapsed(),
        peak_bytes: HEAP.peak_usage() - held_before,
        operations: report.totals.operations,
        peak_requests: report.peak_requests_in_flight,
    }
}

/// One request in twenty fails, so that retries are part of the cost.
fn keyed_defaults() -> Policy {
    Policy::builder().destination(Destination::IdempotencyKey).build().unwrap()
}

fn steady(name: &'static str, seconds: u64, rate: f64) -> Case {
    let duration = Span::from_secs(seconds);
    let slowdown = Span::from_micros((500_000.0 / rate) as u64);
    let setup = Setup { duration, rate, slowdown, failure_rate: 0.05, ..Setup::steady() };
    Case { name, policy: keyed_defaults(), setup }
}

fn main() {
    let defaults = keyed_defaults();
    let cases = [
        steady("steady", 100, 1_000.0),
        steady("ten times as long", 1_000, 1_000.0),
        steady("ten times the rate", 100, 10_000.0),
        Case { name: "outage, defaults", policy: defaults.clone(), setup: Setup::outage() },
        Case {
            name: "outage, naive",
            policy: Baseline::Naive.of(&defaults),
            setup: Setup::outage(),
        },
    ];
    // Rounds are interleaved, so that a busy spell does not fall on one case alone.
    let rounds: Vec<_> = (0..ROUNDS).map(|_| cases.each_ref().map(measure)).collect();
    let best = |index: usize| {
        let runs = rounds.iter().map(|round| round[index]);
        runs.min_by_key(|run| run.time).expect("there is a round")
    };

    println!("Best of {ROUNDS}. Ratios are to the first row.");
    println!("case                operations  seconds  ratio  peak requests  peak heap, KiB");
    for (index, case) in cases.iter().enumerate() {
        let Measurement { time, peak_bytes, operations, peak_requests } = best(index);
        println!(
            "{:<18} {operations:>11} {:>8.3} {:>6.1} {peak_requests:>14} {:>15}",
            case.name,
            time.as_secs_f64(),
            time.div_duration_f64(best(0).time),
            peak_bytes / 1_024,
        );
    }
}
