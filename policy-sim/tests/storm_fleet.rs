//! What the defaults do for a fleet. Run with `--nocapture` to see the figures.

use policy_core::policy::PolicyBuilder;
use policy_core::{Destination, Policy, Span};
use policy_sim::storm::{Baseline, Outage, OutageKind, Report, Setup, Storm};

const fn secs(seconds: u64) -> Span {
    Span::from_secs(seconds)
}

fn keyed_defaults() -> Policy {
    Policy::builder().destination(Destination::IdempotencyKey).build().unwrap()
}

#[test]
fn the_defaults_add_at_most_a_fifth_to_the_load_in_the_second_half_of_an_outage() {
    for kind in [OutageKind::Stall, OutageKind::Silence, OutageKind::Errors, OutageKind::Refusal] {
        // By then every client has saved up as many retries as it can hold.
        let outage = Outage { at: secs(110), length: secs(60), kind };
        let setup = Setup { duration: outage.ends(), outage: Some(outage), ..Setup::steady() };
        let report = Storm::run(&keyed_defaults(), setup).unwrap();
        let load = report.during(secs(140)..secs(170)).attempts_per_operation().unwrap();
        println!("{kind:?}: {load:.3} times the offered load");
        assert!(load > 1.05 && load <= 1.2, "{kind:?}: {load}");
    }
}

#[test]
fn only_the_defaults_recover_from_a_stall() {
    let defaults = keyed_defaults();
    let ours = Storm::run(&defaults, Setup::outage()).unwrap();
    // The server has a minute's requests to work off, and spare capacity for about as many again.
    let recovered_after = ours.recovered_after.expect("the fleet recovers");
    assert!(recovered_after <= secs(80), "{recovered_after}");
    assert_eq!((ours.totals.duplicates, ours.truth.false_verdicts), (0, 0));
    assert!(ours.truth.indeterminate_but_applied > 0);

    for baseline in Baseline::ALL {
        let theirs = Storm::run(&baseline.of(&defaults), Setup::outage()).unwrap();
        assert_eq!(theirs.totals.operations, ours.totals.operations);
        assert!(theirs.during(secs(60)..secs(90)).attempts_per_operation().unwrap() > 2.9);
        assert_eq!(theirs.during(secs(200)..secs(210)).succeeded, 0, "{baseline:?}");
        assert_eq!((theirs.recovered_after, theirs.cut_short_at), (None, None));
    }
}

fn recoveries(name: &str, policy: &Policy, clients: u32) -> usize {
    let run = |seed| Storm::run(policy, Setup { seed, clients, ..Setup::spike() }).unwrap();
    let reports: Vec<Report> = (0..100).map(run).collect();
    let times: Vec<Span> = reports.iter().filter_map(|report| report.recovered_after).collect();
    let slowest = times.iter().max();
    println!("{name}, {clients} clients: {} of 100 recover, slowest {slowest:?}", times.len());
    times.len()
}

/// The default timeout of 10 s outlasts the spike's latency. The model's own 3 s is the real test.
fn impatient() -> Policy {
    PolicyBuilder::from(keyed_defaults()).attempt_timeout(secs(3)).build().unwrap()
}

#[test]
fn the_defaults_recover_from_the_spike() {
    assert_eq!(recoveries("defaults", &keyed_defaults(), 100), 100);
    assert_eq!(recoveries("3 s timeout", &impatient(), 10), 100);
    assert_eq!(recoveries("3 s timeout", &impatient(), 100), 100);
}

#[test]
fn a_short_backoff_without_a_budget_mostly_does_not() {
    assert!(recoveries("no budget", &Baseline::Backoff.of(&impatient()), 100) < 50);
}

#[test]
fn a_budget_cannot_restrain_clients_that_each_make_only_a_few_calls() {
    assert!(recoveries("3 s timeout", &impatient(), 1_000) < 50);
}

fn totals_under(policy: &str, setup: Setup) -> policy_sim::storm::Counts {
    let document = policy_core::policy::Document::from_bytes(policy.as_bytes()).unwrap();
    Storm::run(document.policy(), setup).unwrap().totals
}

#[test]
fn a_declared_layer_adds_load_and_repeats_what_the_policy_would_not() {
    let setup = Setup { failure_rate: 0.2, duration: Span::from_secs(10), ..Setup::steady() };
    let layer = "[[layers]]\nname = 'proxy'\nattempts = 3";
    let alone = totals_under("destination = 'opaque'", setup.clone());
    let layered = totals_under(&format!("destination = 'opaque'\n{layer}"), setup);
    assert_eq!(alone.attempts, alone.operations);
    let expected = 1.0 + 0.2 + 0.2 * 0.2;
    assert!((layered.attempts_per_operation().unwrap() - expected).abs() < 0.03, "{layered:?}");

    let slow = Setup { service_time: Span::from_secs(7), rate: 5.0, ..Setup::steady() };
    let duplicates = |kind| {
        totals_under(&format!("destination = '{kind}'\ndeadline = '10s'\n{layer}"), slow.clone())
            .duplicates
    };
    assert!(duplicates("opaque") > 0 && duplicates("idempotency_key") == 0);
}

#[test]
fn a_client_with_no_key_gains_nothing_from_a_server_that_honours_keys() {
    let blind = "destination = 'opaque'\ndelivery = 'at_least_once'\nattempt_timeout = '1s'";
    let slow = Setup { service_time: Span::from_secs(2), rate: 5.0, ..Setup::steady() };
    let keyed = Setup { actual_destination: Some(Destination::IdempotencyKey), ..slow.clone() };
    assert_eq!(totals_under(blind, keyed), totals_under(blind, slow));
}

#[test]
fn a_storm_sends_what_the_client_would_send_after_a_503() {
    let failing = Setup { failure_rate: 1.0, rate: 5.0, ..Setup::steady() };
    for (policy, sends, is_in_doubt) in [
        ("", 1, true),
        ("destination = 'idempotency_key'", 3, true),
        ("refusal_statuses = [503]", 3, false),
        ("replies = [{ status = 503, means = 'rejected' }]", 1, false),
    ] {
        let totals = totals_under(&format!("retry_budget = false\n{policy}"), failing.clone());
        assert_eq!(totals.attempts, totals.operations * sends, "{policy}");
        assert_eq!(totals.indeterminate, totals.operations * u64::from(is_in_doubt), "{policy}");
    }
}
