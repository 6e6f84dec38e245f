//! The exhaustive check, on the real engine. The largest searches run only natively.

use std::collections::BTreeSet;

use policy_core::call::Suppression;
use policy_core::{Destination, Signal};
use policy_sim::check::{Bounds, Conclusion, Options, Report, Search, check};
use policy_sim::{Property, Scenario};

use crate::driver::{KEYED, policy};
use crate::test;

fn checked(changes: &str, change: impl FnOnce(&mut Options)) -> Report {
    let mut options = Options::default();
    change(&mut options);
    check(&policy(&format!("backoff.jitter = 'full'; {changes}")), options)
}

/// Checks the policy against a destination other than the one that it declares.
fn against(changes: &str, actual: Destination) -> Report {
    checked(changes, |options| options.actual_destination = Some(actual))
}

fn assert_holds(changes: &str) -> Report {
    let report = checked(changes, |_| ());
    let story = report.counterexample.as_ref().map(Scenario::to_toml).unwrap_or_default();
    assert_eq!(report.conclusion, Conclusion::Holds, "{changes}\n{story}");
    assert!(report.worlds.iter().all(|world| world.exhausted && world.states > 1));
    report
}

fn exceptions(report: &Report) -> Vec<Suppression> {
    report.exceptions.iter().map(|exception| exception.reason).collect()
}

/// The counterexample, once it has been saved, read back, and seen to break the promise.
fn assert_breaks(report: Report, property: Property) -> Scenario {
    assert_eq!((report.conclusion, report.violated()), (Conclusion::Violated, Some(property)));
    let scenario =
        Scenario::from_bytes(report.counterexample.unwrap().to_toml().as_bytes()).unwrap();
    let run = scenario.run(None).unwrap();
    assert_eq!(scenario.mismatches(None, &run), []);
    assert!(
        run.violations
            .iter()
            .any(|seen| (seen.property, seen.step) == (property, run.frames.len()))
    );
    scenario
}

fn moves_of(scenario: &Scenario) -> String {
    let moves = scenario.steps.iter().flat_map(|step| &step.moves);
    moves.map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_promises_hold_for_each_destination_that_an_http_method_implies() {
    assert_eq!(exceptions(&assert_holds("")), [Suppression::InProgress]);
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn the_promises_hold_under_a_key_with_a_hedge() {
    let report = assert_holds(&format!("{KEYED}; hedge.after = 150"));
    assert_eq!(report.reached.advice.len(), 6);
    assert!(report.exceptions.iter().all(|exception| exception.reason == Suppression::KeyExpired));
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn the_promises_hold_when_keys_expire_during_the_call() {
    assert_holds(&format!("{KEYED}; key_retention = 960"));
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn the_promises_hold_for_a_conditional_write() {
    let report = assert_holds("destination = 'conditional_write'");
    assert_eq!(exceptions(&report), [Suppression::InProgress]);
}

#[test]
fn the_promises_hold_behind_a_fence() {
    assert_holds("destination = 'fenced'");
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn the_promises_hold_for_a_lookup_that_settles() {
    assert_holds("destination = 'lookup'; settle_time = 100");
}

#[test]
fn at_most_once_is_listed_as_an_exception() {
    let report = assert_holds("destination = 'idempotent'; delivery = 'at_most_once'");
    assert_eq!(report.exceptions[0].reason, Suppression::AtMostOnce);
}

#[test]
fn at_least_once_rediscovers_evt_4821() {
    let report = checked("destination = 'lookup'; delivery = 'at_least_once'", |_| ());
    let moves = moves_of(&assert_breaks(report, Property::NoDuplicate));
    assert_eq!(moves, "jitter low, call, wait 300ms, deliver request 1, deliver request 2");
}

#[test]
fn a_destination_weaker_than_declared_is_caught() {
    for (declared, actual) in
        [("idempotency_key", Destination::Lookup), ("idempotent", Destination::Opaque)]
    {
        let weaker = against(&format!("destination = '{declared}'"), actual);
        assert_breaks(weaker, Property::NoDuplicate);
    }
    let writes = against("destination = 'read_only'", Destination::Idempotent);
    assert_breaks(writes, Property::NoFalseVerdict);
}

#[test]
fn a_settle_time_that_does_not_hold_is_caught() {
    let late = checked("destination = 'lookup'; settle_time = 50", |options| {
        options.ignore_settle_time = true
    });
    assert_breaks(late, Property::NoFalseVerdict);
}

#[test]
fn understating_a_destination_shows_up_as_needless_doubt() {
    let modest = against("destination = 'opaque'", Destination::Idempotent);
    assert_eq!(modest.violated(), Some(Property::NoNeedlessDoubt));
}

#[test]
fn a_policy_that_does_nothing_cannot_pass() {
    let report = checked("cleanup_reserve = '1s'", |_| ());
    assert_eq!(report.violated(), Some(Property::SuccessIsReachable));
}

#[test]
fn a_search_that_is_cut_short_proves_nothing() {
    let limited = checked(KEYED, |options| options.max_states = 500);
    let mut paused = Search::new(&policy(KEYED), Options::default());
    assert!(!paused.advance(10));
    for report in [limited, paused.report()] {
        assert_eq!(report.conclusion, Conclusion::CutShort);
        assert!(report.properties.iter().all(|result| result.holds.is_none()));
        assert!(!report.worlds[0].exhausted);
    }
}

#[test]
fn a_client_that_starts_with_no_retries_is_checked_with_those_that_it_will_earn() {
    let changes = "destination = 'opaque'; delivery = 'at_least_once'; retry_budget.initial = 0";
    assert_breaks(checked(changes, |_| ()), Property::NoDuplicate);
    // With none to earn, only a durable call's next generation can make the second copy.
    let report = checked(&format!("{changes}; retry_budget.ratio = 0"), |_| ());
    assert!(report.worlds.last().unwrap().name.starts_with("durable call"));
    assert_breaks(report, Property::NoDuplicate);
}

#[test]
fn a_durable_call_is_checked_against_requests_that_outlast_its_lease() {
    // No settled lookup fits in one call, so only a later generation can replace the write.
    let slow = "destination = 'lookup'; settle_time = '1m'";
    assert_holds(slow);
    let report = checked(slow, |options| options.ignore_settle_time = true);
    assert!(report.worlds.last().unwrap().name.starts_with("durable call"));
    assert_breaks(report, Property::NoDuplicate);
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn each_guard_of_a_durable_call_is_needed() {
    use policy_sim::Guard::*;
    let sent = |n: u8| format!("deliver request {n}, deliver reply {n}");
    let (first, second) = (sent(1), sent(2));
    let hook_twice = format!("1 steps, 1 steps, {first}, 1 steps, 2 begins, 1 steps, 2 steps");
    let sent_again = format!("{first}, 1 steps, 1 steps, 1 begins, 1 steps, 1 steps, {second}");
    let too_hasty = format!(
        "1 steps, 1 steps, refuse request 1, 1 steps, wait 599.999s, 2 begins, wait 1ms, 1 begins, \
         1 steps, 1 steps, 2 steps, 1 steps, 1 steps, 2 steps, {second}"
    );
    for (guard, property, story) in [
        (RevisionTest, Property::NoDuplicate, hook_twice.clone()),
        (HookInWrite, Property::NoDuplicate, hook_twice),
        (StoreBeforeSend, Property::NoDuplicate, format!("1 steps, 1 steps, {sent_again}")),
        (
            Acknowledgement,
            Property::NoDuplicate,
            format!("1 loses its write, 1 steps, {sent_again}"),
        ),
        (StoredOutcome, Property::NoFalseVerdict, too_hasty),
    ] {
        let report = checked("destination = 'opaque'", |options| options.without = Some(guard));
        let moves = moves_of(&assert_breaks(report, property)).replace("worker ", "");
        assert_eq!(moves, format!("jitter low, 1 begins, {story}"), "{guard:?}");
    }
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn a_report_that_overtakes_its_reference_must_be_kept() {
    let guard = Some(policy_sim::Guard::EarlyReports);
    let report = checked("destination = 'opaque'", |options| options.without = guard);
    let moves = moves_of(&assert_breaks(report, Property::NoReportLost));
    let story = ["queue request 1", "deliver request 1", "webhook arrives"];
    assert!(story.iter().all(|it| moves.contains(it)), "{moves}");
}

#[test]
fn a_hedge_that_has_only_a_percentile_is_explored() {
    // With no retries, only a hedge can make the second copy.
    let changes = "destination = 'idempotent'; retry_budget = { initial = 0, ratio = 0 }; \
        hedge = { percentile = 95, initial = 0 }";
    let report = against(changes, Destination::Opaque);
    let counterexample = assert_breaks(report, Property::NoDuplicate);
    assert!(
        counterexample.run(None).unwrap().marks.iter().any(|mark| mark.label == "hedge 2 sent")
    );
}

#[test]
fn calling_a_gateways_error_a_refusal_is_caught() {
    for status in [500, 502, 504] {
        let report =
            checked(&format!("destination = 'opaque'; refusal_statuses = [429, {status}]"), |_| ());
        assert_eq!(report.conclusion, Conclusion::Violated, "{status}");
    }
}

#[test]
fn a_hook_that_trusts_a_weaker_destination_is_caught() {
    for (changes, actual) in [
        ("destination = 'fenced'", Destination::Lookup),
        ("destination = 'lookup'; settle_time = 100", Destination::Opaque),
    ] {
        let report = against(changes, actual);
        let broken = report.violated().unwrap();
        assert!([Property::NoDuplicate, Property::NoFalseVerdict].contains(&broken), "{changes}");
        assert_breaks(report, broken);
    }
}

#[test]
fn doubt_is_not_called_needless_only_because_nothing_is_ever_late() {
    let report = assert_holds("destination = 'opaque'; settle_time = 0");
    assert_eq!(report.properties[Property::NoNeedlessDoubt as usize].holds, None);
}

#[test]
fn every_signal_is_produced() {
    let reached = |destination: &str| {
        let one_of_each = Bounds { attempts: 2, lookups: 0, workers: 1, effects: 1, writes: 1 };
        let report =
            checked(&format!("destination = '{destination}'"), |it| it.bounds = one_of_each);
        assert_eq!(report.conclusion, Conclusion::Holds);
        report.reached.signals
    };
    let signals =
        ["idempotency_key", "idempotent", "conditional_write"].into_iter().flat_map(reached);
    assert!(BTreeSet::from_iter(signals).iter().eq(Signal::ALL));
}

#[test]
fn a_declared_layer_that_resends_is_simulated() {
    let layer = "layers = [{ name = 'proxy', attempts = 2 }]";
    let scenario = assert_breaks(
        checked(&format!("destination = 'opaque'; {layer}"), |_| ()),
        Property::NoDuplicate,
    );
    assert!(scenario.to_toml().contains("duplicate request 1"));
    let report =
        checked(&format!("destination = 'conditional_write'; {layer}"), |it| it.bounds.effects = 1);
    assert_eq!(report.conclusion, Conclusion::Holds);
    assert!(report.worlds.iter().any(|world| world.name.contains("layer") && world.exhausted));
}

#[cfg(not(target_arch = "wasm32"))]
#[test]
fn a_search_too_large_for_its_memory_is_refused() {
    let report = checked(&format!("{KEYED}; deadline = '1m'; max_attempts = 1000"), |it| {
        it.bounds.attempts = 1_000
    });
    assert_eq!((report.conclusion, report.ran_out_of_memory), (Conclusion::CutShort, true));
}

#[test]
fn a_caller_and_a_service_meet_in_one_scenario() {
    let text = r#"
        format = 1
        policy = { deadline = "10s", attempt_timeout = "1s", backoff = { base = 100, jitter = "none" } }
        service = { lease = "500ms" }
        effects = [{ name = "export", destination = "conditional_write" }]
        [[steps]]
        do = ["call", "deliver request 1", "deliver write 1", "drop ack 1", "wait 1100ms"]
        expect = { verdict = "indeterminate", effects = 1 }
        [[steps]]
        do = ["deliver request 2", "deliver reply 2"]
        expect = { verdict = "succeeded", effects = 1 }
    "#;
    let scenario = Scenario::from_bytes(text.as_bytes()).unwrap();
    let run = scenario.run(None).unwrap();
    assert_eq!((scenario.mismatches(None, &run), run.violations), (vec![], vec![]));
}

#[test]
fn a_counterexample_shows_the_request_that_lands_after_a_failure() {
    let report = checked(&format!("{KEYED}; refusal_statuses = [504]"), |_| ());
    let last = report.counterexample.unwrap().run(None).unwrap().frames.pop().unwrap();
    assert_eq!(last.effects[0].count, 1);
}
