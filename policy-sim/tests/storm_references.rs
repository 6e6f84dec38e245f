//! The simulator against results that come from elsewhere: two of Marc Brooker's public
//! simulators, and a closed form. Run with `--nocapture` to see the figures.

use policy_core::{Backoff, Destination, Jitter, Policy, Rng, Span};
use policy_sim::storm::contention::contend;
use policy_sim::storm::{Setup, Storm};

const TRIALS: u32 = 100;

fn assert_near(what: &str, measured: f64, reference: f64, tolerance: f64) {
    println!("{what}: {measured:.4} against {reference:.4}");
    let error = (measured / reference - 1.0).abs();
    assert!(error <= tolerance, "{what}: {measured} is not within {tolerance} of {reference}");
}

const CAP: Span = Span::from_secs(2);

/// The mean writes and milliseconds for 100 clients.
fn contention<Delays: Iterator<Item = Span>>(backoff: impl Fn(u64) -> Delays) -> (f64, f64) {
    let costs: Vec<_> = (0..TRIALS).map(|seed| contend(&backoff, 100, seed).unwrap()).collect();
    let writes: u64 = costs.iter().map(|cost| cost.writes).sum();
    let millis: f64 = costs.iter().map(|cost| cost.time.as_millis_f64()).sum();
    (writes as f64 / f64::from(TRIALS), millis / f64::from(TRIALS))
}

#[test]
fn contention_matches_the_reference() {
    for (name, base, jitter, reference_writes, reference_millis) in [
        ("no backoff", 0, Jitter::None, 2_426.0, 2_031.0),
        ("exponential", 10, Jitter::None, 1_846.0, 63_309.0),
        ("equal", 10, Jitter::Equal, 813.0, 6_540.0),
        ("full", 10, Jitter::Full, 796.0, 4_909.0),
    ] {
        let backoff = Backoff::new(Span::from_millis(base), CAP, jitter);
        let (writes, millis) = contention(|seed| backoff.delays(seed));
        assert_near(&format!("{name}, writes"), writes, reference_writes, 0.03);
        assert_near(&format!("{name}, ms"), millis, reference_millis, 0.10);
    }
}

#[test]
fn our_decorrelated_jitter_finishes_sooner_than_the_reference_for_the_same_work() {
    let base = Span::from_millis(5);
    // The reference caps each draw, so many delays are exactly the cap. Ours caps the range.
    let (their_writes, their_millis) = contention(|seed| {
        let (mut rng, mut delay) = (Rng::new(seed), base);
        std::iter::repeat_with(move || {
            let drawn = rng.between(base.as_micros(), delay.times(3).as_micros());
            delay = Span::from_micros(drawn).min(CAP);
            delay
        })
    });
    assert_near("capped draw, writes", their_writes, 999.0, 0.03);
    assert_near("capped draw, ms", their_millis, 4_780.0, 0.10);

    let ours = Backoff::new(base, CAP, Jitter::Decorrelated);
    let (writes, millis) = contention(|seed| ours.delays(seed));
    assert_near("capped range, writes", writes, 999.0, 0.03);
    println!("capped range, ms: {millis:.0}");
    assert!(millis < their_millis, "{millis} against {their_millis}");
}

/// How many runs end with under one success a second over their last ten seconds.
fn collapses(name: &str, policy: &Policy) -> usize {
    let collapsed = |seed: &u32| {
        let report = Storm::run(policy, Setup { seed: *seed, ..Setup::spike() }).unwrap();
        report.during(Span::from_secs(70)..Span::from_secs(80)).succeeded < 10
    };
    let count = (0..TRIALS).filter(collapsed).count();
    println!("{name}: {count} of {TRIALS} runs collapse");
    count
}

/// The reference has no overall deadline, so this one is too long to matter.
fn reference_client(backoff: Backoff) -> Policy {
    Policy::builder()
        .destination(Destination::IdempotencyKey)
        .deadline(Span::from_secs(600))
        .attempt_timeout(Span::from_secs(3))
        .max_attempts(3)
        .backoff(backoff)
        .retry_budget_enabled(false)
        .build()
        .unwrap()
}

#[test]
fn immediate_retries_collapse_as_often_as_in_the_reference() {
    let at_once = reference_client(Backoff::new(Span::ZERO, Span::ZERO, Jitter::None));
    // The reference's 78 is a sample too. Two such samples differ with a deviation of about 6.
    assert!((66..=90).contains(&collapses("immediate retries", &at_once)));
}

#[test]
fn a_long_backoff_never_collapses_as_in_the_reference() {
    let long = Backoff::new(Span::from_secs(20), Span::from_secs(40), Jitter::Full);
    assert_eq!(collapses("long backoff", &reference_client(long)), 0);
}

#[test]
fn independent_failures_match_the_closed_form() {
    let policy = Policy::builder()
        .destination(Destination::IdempotencyKey)
        .max_attempts(4)
        .retry_budget_enabled(false)
        .build()
        .unwrap();
    for f in [0.1, 0.5, 0.9] {
        let setup = Setup { failure_rate: f, slowdown: Span::ZERO, ..Setup::steady() };
        let totals = Storm::run(&policy, setup).unwrap().totals;
        let success = totals.succeeded as f64 / totals.operations as f64;
        let load = totals.attempts_per_operation().unwrap();
        assert_near(&format!("success at {f}"), success, 1.0 - f * f * f * f, 0.02);
        assert_near(&format!("load at {f}"), load, 1.0 + f + f * f + f * f * f, 0.01);
    }
}
