//! What a finished call tells a stored operation. A fact too many or too few changes its verdict.

use policy_core::Signal;
use policy_core::call::{Event, Recap};
use policy_core::evidence::Finding;

use crate::driver::{Driver, KEYED, start, start_with_lookups};
use crate::test;

/// Only the record reads them, so they are taken from the printed form.
fn facts(call: &Driver) -> String {
    let printed = format!("{:?}", Recap::of(&call.call));
    printed.split(['[', ']']).nth(1).unwrap().to_owned()
}

#[test]
fn a_commit_leaves_no_worry_about_the_key() {
    let forgetful = format!("{KEYED}; key_retention = '400ms'");
    let mut call = start(&forgetful);
    call.always(Signal::Success);
    assert_eq!(facts(&call), "EffectCommitted");
    let mut call = start(&forgetful);
    call.silence();
    assert_eq!(facts(&call), "KeyExpired");

    for (signal, expected) in
        [(Signal::Success, "EffectCommitted"), (Signal::TimedOut, "KeyUnused")]
    {
        let mut call = start(KEYED);
        call.feed(Event::KeyUse { is_used: false }).always(signal);
        assert_eq!(facts(&call), expected);
    }
}

#[test]
fn a_lookup_passes_on_what_it_found() {
    for (finding, expected) in [
        (Finding::Committed, "EffectFound"),
        (Finding::ManualReview, "ReconciliationClosed"),
        (Finding::PartlyCommitted, "ReconciliationClosed"),
        (Finding::EndedWithoutEffect, "EffectNotApplied, EndedWithoutEffect"),
    ] {
        let mut call = start_with_lookups("destination = 'lookup'");
        call.play_out(None, Some(finding));
        assert_eq!(facts(&call), expected, "{finding}");
    }
}

#[test]
fn a_lookup_under_a_key_that_was_never_sent_proves_no_absence() {
    let mut call = start_with_lookups(KEYED);
    call.feed(Event::KeyUse { is_used: false }).play_out(None, Some(Finding::EndedWithoutEffect));
    assert_eq!(facts(&call), "KeyUnused");
}

#[test]
fn accepted_work_is_in_progress() {
    let mut call = start("destination = 'opaque'");
    call.always(Signal::Accepted);
    assert_eq!(facts(&call), "InProgress");
}

#[test]
fn another_request_under_the_key_may_be_the_callers_own_so_it_clears_nothing() {
    let mut call = start_with_lookups(KEYED);
    call.play_out(None, Some(Finding::Conflict));
    assert_eq!(facts(&call), "Rejected");
}
