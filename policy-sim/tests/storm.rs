//! The simulator's own behaviour: repeatability, bookkeeping, ground truth and limits.

use policy_core::policy::{Delivery, PolicyBuilder};
use policy_core::{Destination, Policy, Span};
use policy_sim::storm::{MAX_OPEN_CALLS, Outage, OutageKind, Report, Setup, Spike, Storm};

const fn secs(seconds: u64) -> Span {
    Span::from_secs(seconds)
}

/// Enough of a stall that abandoned writes land after their retries have been sent.
fn short_stall() -> Setup {
    let outage = Outage { at: secs(2), length: secs(2), kind: OutageKind::Stall };
    Setup {
        rate: 200.0,
        duration: secs(10),
        interval: secs(1),
        outage: Some(outage),
        ..Setup::steady()
    }
}

fn hasty() -> PolicyBuilder {
    Policy::builder()
        .destination(Destination::IdempotencyKey)
        .deadline(secs(3))
        .attempt_timeout(Span::from_millis(500))
}

fn run(policy: PolicyBuilder, setup: Setup) -> Report {
    Storm::run(&policy.build().unwrap(), setup).unwrap()
}

#[test]
fn a_seed_gives_one_report_however_it_is_sliced() {
    let whole = run(hasty(), short_stall());
    let mut storm = Storm::new(&hasty().build().unwrap(), short_stall()).unwrap();
    let mut progress = 0.0;
    while !storm.advance(7) {
        assert!(storm.progress() >= progress);
        progress = storm.progress();
    }
    assert_eq!((storm.report(), storm.progress()), (whole.clone(), 1.0));
    assert!(storm.advance(1));
    assert_ne!(run(hasty(), Setup { seed: 2, ..short_stall() }), whole);
}

#[test]
fn every_destination_keeps_the_promises_and_every_call_ends_in_time() {
    for &destination in Destination::ALL {
        let report = run(hasty().destination(destination), short_stall());
        let totals = report.totals;
        assert_eq!(totals.finished(), totals.operations, "{destination}");
        assert_eq!((totals.duplicates, report.truth.false_verdicts), (0, 0), "{destination}");
        assert!(totals.succeeded * 10 > totals.operations * 7, "{destination}: {totals:?}");
        assert!(report.latency.unwrap().p99 <= secs(3), "{destination}");
    }
}

#[test]
fn abandoned_work_still_runs_and_still_commits() {
    let report = run(hasty().max_attempts(1), short_stall());
    assert!(report.windows[3].in_service > 300);
    assert!(report.totals.wasted > 300);
    assert_eq!(report.truth.indeterminate_but_applied, report.totals.indeterminate);
}

#[test]
fn duplicates_show_where_the_destination_applies_every_copy() {
    let opted_in = hasty().destination(Destination::Opaque).delivery(Delivery::AtLeastOnce);
    let totals = run(opted_in, short_stall()).totals;
    assert!(totals.duplicates > 0);
    assert_eq!(totals.duplicates, totals.attempts - totals.operations);

    let ignores_keys = Setup { actual_destination: Some(Destination::Opaque), ..short_stall() };
    assert!(run(hasty(), ignores_keys).totals.duplicates > 0);
}

#[test]
fn a_settle_time_that_the_server_breaks_gives_false_verdicts() {
    let policy = hasty().destination(Destination::Lookup).settle_time(Span::from_millis(1));
    // Trips this uneven let a lookup overtake the write that it asks about.
    let setup = Setup { hop: Span::from_millis(300), outage: None, ..short_stall() };
    assert!(run(policy.max_attempts(1), setup).truth.false_verdicts > 0);
}

#[test]
fn a_refused_connection_fails_and_an_error_leaves_doubt() {
    let during = |kind| {
        let outage = short_stall().outage.map(|outage| Outage { kind, ..outage });
        run(hasty(), Setup { outage, ..short_stall() }).totals
    };
    let (refusal, errors) = (during(OutageKind::Refusal), during(OutageKind::Errors));
    assert!(refusal.failed > 300 && refusal.indeterminate == 0, "{refusal:?}");
    assert!(errors.indeterminate > 300 && errors.failed == 0, "{errors:?}");
}

#[test]
fn queued_calls_are_woken_as_soon_as_there_is_room() {
    let limited = || hasty().concurrency_max_in_flight(20);
    let calm = run(limited(), Setup { clients: 1, rate: 250.0, outage: None, ..short_stall() });
    assert_eq!(calm.peak_requests_in_flight, 20);
    assert!(calm.peak_open_calls > 20);
    assert_eq!(calm.totals.succeeded, calm.totals.operations);

    let stalled = run(limited(), Setup { clients: 1, rate: 1_000.0, ..short_stall() }).totals;
    assert!(stalled.failed > 0);
    assert_eq!(stalled.finished(), stalled.operations);
}

#[test]
fn hedges_and_breakers_change_the_load() {
    let calm = Setup { outage: None, ..short_stall() };
    let hedged = run(hasty().hedge_after(Span::from_millis(20)), calm).totals;
    assert!(hedged.attempts > hedged.operations && hedged.wasted > 0);
    assert_eq!((hedged.succeeded, hedged.duplicates), (hedged.operations, 0));

    let broken = Setup { clients: 1, failure_rate: 1.0, ..short_stall() };
    let guarded = run(hasty().breaker_enabled(true), broken).totals;
    assert!(guarded.attempts * 10 < guarded.operations, "{guarded:?}");
}

#[test]
fn windows_tile_the_duration_and_follow_the_spike() {
    let spike = Some(Spike { at: secs(4), length: secs(4), rate: 1_500.0 });
    let report = run(hasty(), Setup { interval: secs(4), outage: None, spike, ..short_stall() });
    let lengths: Vec<_> = report.windows.iter().map(|window| window.length).collect();
    assert_eq!(lengths, [secs(4), secs(4), secs(2)]);
    for (window, rate) in report.windows.iter().zip([200.0, 1_500.0, 200.0]) {
        assert!((window.offered() / rate - 1.0).abs() < 0.15, "{window:?}");
    }
}

#[test]
fn latency_is_the_time_that_callers_waited() {
    let exact = Setup { hop: Span::ZERO, slowdown: Span::ZERO, outage: None, ..short_stall() };
    let latency = run(hasty(), exact).latency.unwrap();
    assert_eq!(latency.p50, latency.p99);
    assert!((49.5..=50.0).contains(&latency.p50.as_millis_f64()), "{latency:?}");
}

#[test]
fn too_much_work_in_flight_cuts_the_storm_short() {
    let report = run(Policy::builder(), Setup { rate: 1e6, ..short_stall() });
    assert!(report.cut_short_at.is_some_and(|at| at < secs(1)));
    assert_eq!((report.peak_open_calls, report.recovered_after), (MAX_OPEN_CALLS + 1, None));
}

#[test]
fn a_setting_out_of_bounds_is_named() {
    let base = short_stall;
    let spike = Some(Spike { at: secs(1), length: secs(1), rate: f64::INFINITY });
    for (setup, message) in [
        (Setup { clients: 0, ..base() }, "clients must be from 1 to 100000"),
        (Setup { rate: f64::NAN, ..base() }, "rate must be from 0.001 to 1000000"),
        (Setup { spike, ..base() }, "spike.rate must be from"),
        (Setup { interval: Span::ZERO, ..base() }, "interval must be from 1ms"),
        (Setup { failure_rate: 1.5, ..base() }, "failure_rate must be from 0 to 1"),
        (Setup { duration: secs(3), ..base() }, "at least 4s, which is when the outage ends"),
        (Setup { rate: 1e6, duration: secs(101), ..base() }, "at most 100000000 operations"),
    ] {
        let error = Storm::run(&Policy::default(), setup).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
