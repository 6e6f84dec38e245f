//! What the evidence shows besides its advice: the states that hold, and what would change it.

use policy_core::Contract;
use policy_core::Destination::*;
use policy_core::evidence::FactKind::*;
use policy_core::evidence::{Clue, Evidence, TRACKED_GENERATIONS};

use crate::evidence::{examples, given, in_doubt};
use crate::{ms, test};

fn changes(evidence: &Evidence) -> String {
    let all = evidence.what_would_change().map(|it| format!("{}>{}", it.clue, it.reason));
    all.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_answer_names_exactly_the_clues_that_would_change_it() {
    let table = examples().into_iter().map(|(reason, it)| format!("{reason}: {}", changes(&it)));
    let expected = [
        "evidence_contradicts: ",
        "committed: ",
        "identity_conflict: ",
        "canceled_no_effect: commit_surfaces>evidence_contradicts",
        "canceled_after_effect: commit_denied>evidence_contradicts commit_surfaces>evidence_contradicts",
        "partly_committed: commit_denied>evidence_contradicts commit_surfaces>evidence_contradicts",
        "rejected: commit_surfaces>evidence_contradicts",
        "failed_for_good: commit_surfaces>evidence_contradicts",
        "record_retired: commit_confirmed>committed",
        "reconciliation_closed: commit_confirmed>committed",
        "safe_absence: commit_confirmed>committed wait_ends>repeat_harmless attempt_starts>attempt_running",
        "reconciling: commit_confirmed>committed window_closes>reconciliation_closed",
        "in_progress_elsewhere: commit_confirmed>committed window_closes>reconciliation_closed",
        "attempt_running: commit_confirmed>committed attempt_refused>nothing_applied wait_ends>no_route_left",
        "not_started_yet: wait_ends>nothing_applied",
        "nothing_applied: attempt_starts>attempt_running",
        "identity_protects: commit_confirmed>committed presented_again>attempt_running",
        "repeat_harmless: commit_confirmed>committed attempt_starts>attempt_running",
        "no_stable_key: commit_confirmed>committed absence_proven>safe_absence",
        "key_expired: commit_confirmed>committed",
        "no_route_left: commit_confirmed>committed",
        "lookup_needed: commit_confirmed>committed window_closes>reconciliation_closed",
        "awaiting_answer: commit_confirmed>committed window_closes>reconciliation_closed",
    ];
    assert_eq!(table.collect::<Vec<_>>(), expected);
}

#[test]
fn each_answer_lights_exactly_its_states() {
    let table = examples().into_iter().map(|(reason, evidence)| {
        let states: Vec<_> = evidence.states().iter().map(|state| state.name()).collect();
        format!("{reason}: {}", states.join(" "))
    });
    let expected = [
        "evidence_contradicts: worker_stopped indeterminate",
        "committed: worker_stopped effect_committed succeeded terminal_result_retained",
        "identity_conflict: effect_not_started identity_conflict",
        "canceled_no_effect: cancellation_observed worker_stopped effect_absent canceled_no_effect",
        "canceled_after_effect: intent_admitted cancellation_observed worker_stopped effect_not_started effect_committed compensation_proposed canceled_after_effect",
        "partly_committed: intent_admitted worker_stopped effect_not_started effect_committed indeterminate",
        "rejected: worker_stopped effect_absent failed_terminally",
        "failed_for_good: worker_stopped effect_absent failed_terminally",
        "record_retired: effect_in_flight indeterminate",
        "reconciliation_closed: worker_stopped effect_in_flight indeterminate",
        "safe_absence: waiting new_effects_fenced worker_stopped effect_absent",
        "reconciling: waiting request_receipt_unknown worker_stopped effect_in_flight reconciling",
        "in_progress_elsewhere: waiting worker_stopped effect_in_flight",
        "attempt_running: waiting running cancellation_requested cancellation_delivered cancellation_deferred effect_not_started",
        "not_started_yet: waiting intent_admitted queued effect_not_started",
        "nothing_applied: caller_budget_expired request_transmission_incomplete worker_stopped effect_absent",
        "identity_protects: caller_budget_expired intent_admitted running effect_in_flight",
        "repeat_harmless: waiting worker_stopped effect_in_flight",
        "no_stable_key: worker_stopped effect_in_flight indeterminate",
        "key_expired: worker_stopped effect_in_flight indeterminate",
        "no_route_left: worker_stopped effect_in_flight indeterminate",
        "lookup_needed: caller_budget_expired request_receipt_unknown worker_stopped effect_in_flight",
        "awaiting_answer: waiting worker_stopped effect_in_flight",
    ];
    assert_eq!(table.collect::<Vec<_>>(), expected);
}

#[test]
fn only_a_read_that_was_sent_and_is_still_open_awaits_an_answer() {
    let confirms = |evidence: Evidence| changes(&evidence).contains("commit_confirmed");
    assert!(confirms(given(ReadOnly, &[(1, EffectSent)])));
    assert!(!confirms(given(ReadOnly, &[])));
    assert!(!confirms(in_doubt(ReadOnly, &[(1, FailedForGood)])));
    assert!(!confirms(given(Opaque, &[(1, EffectSent), (1, EffectNotApplied)])));
}

#[test]
fn absence_is_offered_only_where_the_destination_can_prove_it() {
    let offers = |evidence: Evidence| changes(&evidence).contains("absence_proven>safe_absence");
    assert!(offers(in_doubt(Fenced, &[])));
    assert!(offers(in_doubt(Contract::new(Lookup).with_settle_time(ms(1)), &[])));
    assert!(!offers(in_doubt(Lookup, &[])));
}

#[test]
fn a_proof_of_absence_ends_an_attempt_past_the_tracked_ones_too() {
    let latest = TRACKED_GENERATIONS + 1;
    let evidence = given(Fenced, &[(latest, EffectSent)]);
    let change = evidence.what_would_change().find(|it| it.clue == Clue::AbsenceProven).unwrap();
    let mut fenced = Vec::new();
    evidence.facts_behind(change, |it| {
        fenced.extend((it.kind == AttemptFenced).then_some(it.generation))
    });
    assert_eq!(fenced.last(), Some(&latest));
}
