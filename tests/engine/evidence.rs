use std::collections::BTreeSet;

use policy_core::Destination::*;
use policy_core::evidence::FactKind::*;
use policy_core::evidence::{
    CancelCause, CancelStep, CancellationState, Clue, EffectState, Evidence, Fact, FactError,
    FactKind, LookupBasis, Observer, Reason, RetryAdvice, State, TRACKED_GENERATIONS,
    TerminalClass, Verdict,
};
use policy_core::{Contract, Destination};

use crate::{at, ms, test};

const ABSENT: FactKind = EffectAbsent(LookupBasis::UNSETTLED);
const ABSENT_BEHIND_FENCE: FactKind = EffectAbsent(LookupBasis::UNSETTLED.after_fence());
const EXPIRED: FactKind = WaitEnded { call: 1 };
const LOST: [(u32, FactKind); 2] = [(1, EffectSent), (1, WorkerStopped)];

fn cancel(step: CancelStep) -> FactKind {
    Cancellation { step, cause: CancelCause::Explicit }
}

fn fact(generation: u32, kind: FactKind) -> Fact {
    Fact::new(Observer::Destination, at(0), kind).generation(generation)
}

fn know(mut evidence: Evidence, facts: &[(u32, FactKind)]) -> Evidence {
    for (generation, kind) in facts {
        evidence.record(fact(*generation, *kind)).unwrap();
    }
    evidence
}

pub fn given(contract: impl Into<Contract>, facts: &[(u32, FactKind)]) -> Evidence {
    know(Evidence::new(contract), facts)
}

pub fn in_doubt(contract: impl Into<Contract>, then: &[(u32, FactKind)]) -> Evidence {
    know(given(contract, &LOST), then)
}

/// The first effect has committed, and the second is in the state that `then` gives it.
fn write_and_email(then: &[FactKind]) -> Evidence {
    let both = Evidence::with_effects(&[IdempotencyKey.into(), Opaque.into()]).unwrap();
    let mut evidence = know(both, &[(0, IntentAdmitted), (1, EffectCommitted), (1, WorkerStopped)]);
    for kind in then {
        evidence.record(fact(1, *kind).effect(1)).unwrap();
    }
    evidence
}

pub fn examples() -> Vec<(Reason, Evidence)> {
    let observed = cancel(CancelStep::Observed);
    let refused = [(1, EffectSent), (1, EffectNotApplied), (1, WorkerStopped)];
    let deferred = [CancelStep::Requested, CancelStep::Delivered, CancelStep::Deferred]
        .map(|step| (1, cancel(step)));
    vec![
        (
            Reason::EvidenceContradicts,
            in_doubt(Fenced, &[(1, EffectCommitted), (1, ABSENT_BEHIND_FENCE)]),
        ),
        (
            Reason::Committed,
            in_doubt(Opaque, &[(1, EffectCommitted), (0, ResultRetained { version: 1 })]),
        ),
        (Reason::IdentityConflict, given(IdempotencyKey, &[(0, IdentityConflict)])),
        (Reason::CanceledNoEffect, know(given(Opaque, &refused), &[(1, observed)])),
        (
            Reason::CanceledAfterEffect,
            write_and_email(&[EffectNotApplied, observed, CompensationProposed]),
        ),
        (Reason::PartlyCommitted, write_and_email(&[EffectNotApplied, FailedForGood])),
        (Reason::Rejected, know(given(Opaque, &refused), &[(1, Rejected)])),
        (Reason::FailedForGood, know(given(Opaque, &refused), &[(1, FailedForGood)])),
        (Reason::RecordRetired, given(IdempotencyKey, &[(0, RecordRetired)])),
        (Reason::ReconciliationClosed, in_doubt(IdempotencyKey, &[(1, ReconciliationClosed)])),
        (Reason::SafeAbsence, in_doubt(ConditionalWrite, &[(1, AttemptFenced), (1, ABSENT)])),
        (Reason::Reconciling, in_doubt(Lookup, &[(1, ReconciliationStarted), (1, ReceiptUnknown)])),
        (Reason::InProgressElsewhere, in_doubt(Opaque, &[(1, InProgress)])),
        (Reason::AttemptRunning, given(Opaque, &deferred)),
        (Reason::NotStartedYet, given(Opaque, &[(0, IntentAdmitted)])),
        (
            Reason::NothingApplied,
            know(given(Opaque, &refused), &[(1, RequestIncomplete), (0, EXPIRED)]),
        ),
        (
            Reason::IdentityProtects,
            given(Opaque, &[(0, IntentAdmitted), (1, EffectSent), (0, EXPIRED)]),
        ),
        (Reason::RepeatHarmless, in_doubt(Idempotent, &[])),
        (Reason::NoStableKey, in_doubt(IdempotencyKey, &[(0, NoStableKey)])),
        (Reason::KeyExpired, in_doubt(IdempotencyKey, &[(0, KeyExpired)])),
        (Reason::NoRouteLeft, in_doubt(Opaque, &[])),
        (Reason::LookupNeeded, {
            let mut call = crate::driver::start_with_lookups("destination = 'lookup'");
            call.silence();
            call.call.evidence().clone()
        }),
        (Reason::AwaitingAnswer, in_doubt(Opaque, &[(0, AnswerAwaited)])),
    ]
}

#[test]
fn every_rule_state_advice_and_terminal_class_is_reachable() {
    let examples = examples();
    assert!(examples.iter().map(|(_, e)| e.assess().reason).eq(Reason::ALL.iter().copied()));
    let states: BTreeSet<_> = examples.iter().flat_map(|(_, e)| e.states().iter()).collect();
    let advice: BTreeSet<_> = examples.iter().map(|(_, e)| e.assess().retry_advice).collect();
    let classes: BTreeSet<_> =
        examples.iter().filter_map(|(_, e)| e.assess().terminal_class).collect();
    assert!(states.iter().eq(State::ALL), "{states:?}");
    assert_eq!((states.len(), advice.len(), classes.len()), (26, 6, 7));
}

#[test]
fn every_answer_but_a_contradiction_says_what_would_change_it() {
    for (reason, evidence) in examples() {
        let changes = evidence.what_would_change().count();
        // An email that was never sent has no reader that could deny it.
        let unchallengeable = matches!(
            reason,
            Reason::EvidenceContradicts | Reason::Committed | Reason::IdentityConflict
        );
        assert!(changes > 0 || unchallengeable, "{reason}");
    }
    let changes: Vec<_> = in_doubt(ConditionalWrite, &[(1, ReconciliationStarted)])
        .what_would_change()
        .map(|change| (change.clue, change.retry_advice))
        .collect();
    assert_eq!(
        changes,
        [
            (Clue::CommitConfirmed, RetryAdvice::DoNotRepeat),
            (Clue::AbsenceProven, RetryAdvice::ReplacementPermitted),
            (Clue::WindowCloses, RetryAdvice::ManualReview),
        ]
    );
}

#[test]
fn each_destination_allows_only_what_it_can_back() {
    use RetryAdvice::{
        ManualReview as Review, RecoverSameOperation as Recover, ReplacementPermitted as Replace,
    };
    let settled = EffectAbsent(LookupBasis::UNSETTLED.quiet_for(ms(500)));
    let table = [
        (ReadOnly, [Recover, Recover, Recover, Recover]),
        (Idempotent, [Recover, Recover, Recover, Recover]),
        (IdempotencyKey, [Recover, Replace, Replace, Replace]),
        (ConditionalWrite, [Recover, Replace, Replace, Replace]),
        (Fenced, [Review, Review, Replace, Replace]),
        (Lookup, [Review, Review, Review, Replace]),
        (Opaque, [Review, Review, Review, Review]),
    ];
    assert!(table.iter().map(|row| &row.0).eq(Destination::ALL));
    for (destination, expected) in table {
        let contract = Contract::new(destination).with_settle_time(ms(500));
        let advice = [EffectSent, ABSENT, ABSENT_BEHIND_FENCE, settled]
            .map(|kind| in_doubt(contract, &[(1, kind)]).assess().retry_advice);
        assert_eq!(advice, expected, "{destination}");
    }
}

#[test]
fn absence_is_no_verdict_while_a_request_may_still_land() {
    let verdict = |contract: Contract, quiet| {
        in_doubt(contract, &[(1, EffectAbsent(LookupBasis::UNSETTLED.quiet_for(ms(quiet))))])
            .assess()
            .verdict
    };
    let settling = Contract::new(IdempotencyKey).with_settle_time(ms(500));
    assert_eq!(verdict(IdempotencyKey.into(), 60_000), Verdict::Indeterminate);
    assert_eq!(verdict(settling, 499), Verdict::Indeterminate);
    assert_eq!(verdict(settling, 500), Verdict::Failed);
}

#[test]
fn stopping_or_fencing_a_worker_does_not_recall_what_it_sent() {
    // Not even when the report of the send has yet to arrive.
    let stopped = [(1, AttemptFenced), (1, WorkerStopped), (1, cancel(CancelStep::Observed))];
    assert_eq!(given(Opaque, &stopped).assess().verdict, Verdict::Indeterminate);
    assert_eq!(given(Opaque, &stopped).assess().terminal_class, Some(TerminalClass::Indeterminate));
}

#[test]
fn a_later_refusal_never_erases_earlier_doubt() {
    for &destination in &Destination::ALL[1..] {
        let refused = [(2, EffectSent), (2, EffectNotApplied), (2, WorkerStopped), (2, Rejected)];
        assert_eq!(in_doubt(destination, &refused).assess().verdict, Verdict::Indeterminate);
    }
}

#[test]
fn a_later_send_voids_an_absence_and_uses_the_permission_up() {
    let replaced = in_doubt(Fenced, &[(1, ABSENT_BEHIND_FENCE), (2, AttemptStarted)]);
    assert_eq!(replaced.assess().retry_advice, RetryAdvice::Wait);
    let lost_again = know(replaced, &[(2, EffectSent), (2, WorkerStopped)]);
    assert_eq!(lost_again.assess().retry_advice, RetryAdvice::ManualReview);
}

#[test]
fn a_replacement_needs_current_authority() {
    let advice = |then: &[_]| {
        know(given(ConditionalWrite, &[(1, EffectSent), (1, ABSENT)]), then).assess().retry_advice
    };
    assert_eq!(advice(&[(1, AttemptFenced)]), RetryAdvice::ReplacementPermitted);
    assert_eq!(advice(&[]), RetryAdvice::Wait);
    assert_eq!(advice(&[(1, AttemptFenced), (0, EXPIRED)]), RetryAdvice::RecoverSameOperation);
    let once_canceled = advice(&[(1, AttemptFenced), (0, cancel(CancelStep::Requested))]);
    assert_ne!(once_canceled, RetryAdvice::ReplacementPermitted);
}

#[test]
fn absent_then_committed_is_ordinary_and_the_reverse_is_a_contradiction() {
    let denial = EffectAbsent(LookupBasis::UNSETTLED.after_commit());
    let reason = |kind| in_doubt(ConditionalWrite, &[(1, kind), (1, EffectFound)]).assess().reason;
    assert_eq!(reason(ABSENT), Reason::Committed);
    assert_eq!(reason(denial), Reason::EvidenceContradicts);
    assert_eq!(reason(EffectNotApplied), Reason::EvidenceContradicts);
    assert_eq!(reason(EffectBarred), Reason::EvidenceContradicts);
}

#[test]
fn a_replica_proves_presence_but_never_absence() {
    let after = |kind| {
        let mut evidence = in_doubt(Fenced, &[]);
        evidence.record(Fact::new(Observer::Replica, at(0), kind).generation(1)).unwrap();
        evidence
    };
    assert_eq!(after(ABSENT_BEHIND_FENCE), in_doubt(Fenced, &[]));
    assert_eq!(after(EffectFound).assess().verdict, Verdict::Succeeded);
}

#[test]
fn presenting_again_supersedes_only_a_deadline_cancellation() {
    let after = |cause| {
        let request = Cancellation { step: CancelStep::Requested, cause };
        given(Opaque, &[(0, request), (0, Presented { call: 2 })])
            .status((), 1, ms(0))
            .cancellation_state
    };
    assert_eq!(after(CancelCause::Deadline { call: 1 }), CancellationState::Superseded);
    assert_eq!(after(CancelCause::Explicit), CancellationState::Requested);
}

#[test]
fn a_commit_outranks_a_cancellation_and_a_conflicting_request() {
    let evidence = in_doubt(
        IdempotencyKey,
        &[(1, cancel(CancelStep::Observed)), (0, IdentityConflict), (1, EffectFound)],
    );
    assert_eq!(evidence.assess().terminal_class, Some(TerminalClass::Succeeded));
    let running =
        given(IdempotencyKey, &[(0, IntentAdmitted), (1, AttemptStarted), (0, IdentityConflict)]);
    assert_eq!(running.assess().retry_advice, RetryAdvice::Wait);
}

#[test]
fn an_operation_is_as_doubtful_as_its_weakest_effect() {
    let status = write_and_email(&[EffectSent]).status((), 1, ms(0));
    assert_eq!(status.retry_advice, RetryAdvice::ManualReview);
    assert_eq!(status.effect_state, EffectState::InFlight);
    let states: Vec<_> = status.effects.iter().map(|effect| effect.state).collect();
    assert_eq!(states, [EffectState::Committed, EffectState::InFlight]);

    let partial = write_and_email(&[EffectNotApplied, FailedForGood]).assess();
    assert_eq!(partial.verdict, Verdict::Indeterminate);
    assert_eq!(partial.retry_advice, RetryAdvice::DoNotRepeat);
}

#[test]
fn attempts_past_the_tracked_number_degrade_to_doubt() {
    let all_refused = |attempts: u32| {
        let facts: Vec<_> =
            (1..=attempts).flat_map(|g| [(g, EffectNotApplied), (g, WorkerStopped)]).collect();
        given(Opaque, &facts).assess().verdict
    };
    assert_eq!(all_refused(TRACKED_GENERATIONS), Verdict::Failed);
    assert_eq!(all_refused(TRACKED_GENERATIONS + 2), Verdict::Indeterminate);
    let fenced = given(Fenced, &[(u32::MAX, WorkerStopped), (u32::MAX, ABSENT_BEHIND_FENCE)]);
    assert_eq!(fenced.assess().verdict, Verdict::Failed);
}

#[test]
fn a_malformed_fact_is_refused_and_changes_nothing() {
    let before = in_doubt(Lookup, &[]);
    for (malformed, error) in [
        (fact(9, EffectSent).effect(1), FactError::UnknownEffect),
        (fact(0, EffectCommitted), FactError::MissingGeneration),
        (fact(9, WaitEnded { call: 0 }), FactError::ZeroOrdinal),
        (
            Fact::new(Observer::Gateway, at(9), WorkerStopped).generation(1),
            FactError::WrongObserver,
        ),
        (Fact::new(Observer::Caller, at(9), ABSENT), FactError::WrongObserver),
    ] {
        let mut evidence = before.clone();
        assert_eq!(evidence.record(malformed), Err(error));
        assert_eq!(evidence, before);
    }
    assert_eq!(Evidence::with_effects(&[]), Err(FactError::EffectCount));
    assert_eq!(Evidence::with_effects(&[Opaque.into(); 5]), Err(FactError::EffectCount));
    assert_eq!(before.clone().merge(&Evidence::new(Opaque)), Err(FactError::DifferentOperation));
}

#[test]
fn the_status_document_has_its_published_shape() {
    let evidence = in_doubt(ConditionalWrite, &[(0, IntentAdmitted), (1, ReconciliationStarted)]);
    assert_eq!(
        serde_json::to_value(evidence.status("op_42", 3, ms(250))).unwrap(),
        serde_json::json!({
            "operation_id": "op_42", "intent_version": 3, "state": "reconciling",
            "attempt_generation": 1, "deadline_state": "open", "cancellation_state": "none",
            "effect_state": "in_flight", "terminal_class": null, "result_version": null,
            "retry_advice": "poll_after", "evidence_observed_at": 0, "reason": "reconciling",
            "poll_after_ms": 250,
            "effects": [{ "destination": "conditional_write", "state": "in_flight", "may_still_land": 1 }],
        })
    );
}

#[test]
fn a_request_that_may_have_arrived_is_doubt_though_no_attempt_is_known() {
    let stray = given(Opaque, &[(0, ReceiptUnknown), (0, EXPIRED)]).assess();
    assert_eq!(stray.verdict, Verdict::Indeterminate);
    assert_eq!(given(Opaque, &[(0, EXPIRED)]).assess().verdict, Verdict::Failed);
}

#[test]
fn only_an_explicit_cancel_that_was_observed_is_an_ending() {
    let by_deadline =
        Cancellation { step: CancelStep::Observed, cause: CancelCause::Deadline { call: 1 } };
    for kind in [cancel(CancelStep::Requested), by_deadline] {
        assert_eq!(given(Opaque, &[(0, kind)]).assess().terminal_class, None, "{kind:?}");
    }
}

#[test]
fn a_replacement_needs_every_other_effect_to_be_settled_or_harmless_to_repeat() {
    for (other, kind, is_permitted) in [
        (Opaque, EffectCommitted, true),
        (IdempotencyKey, EffectSent, true),
        (Opaque, EffectSent, false),
    ] {
        let both = Evidence::with_effects(&[ConditionalWrite.into(), other.into()]).unwrap();
        let mut evidence = know(know(both, &LOST), &[(1, ABSENT)]);
        evidence.record(fact(1, kind).effect(1)).unwrap();
        assert_eq!(
            evidence.assess().reason == Reason::SafeAbsence,
            is_permitted,
            "{other} {kind:?}"
        );
    }
}

#[test]
fn an_absence_ends_reconciliation_only_for_an_operation_that_is_still_wanted() {
    let reason = |last: FactKind| {
        let facts = [(0, IntentAdmitted), (1, ReconciliationStarted), (1, ABSENT), (0, last)];
        in_doubt(ConditionalWrite, &facts).assess().reason
    };
    assert_eq!(reason(EXPIRED), Reason::IdentityProtects);
    assert_eq!(reason(FailedForGood), Reason::Reconciling);
    assert_eq!(reason(cancel(CancelStep::Requested)), Reason::Reconciling);
}

#[test]
fn recovery_needs_a_harmless_repeat_or_a_record_that_can_be_reconciled() {
    let reason =
        |destination, kind| in_doubt(destination, &[(0, kind), (0, EXPIRED)]).assess().reason;
    assert_eq!(reason(Idempotent, NoStableKey), Reason::RepeatHarmless);
    assert_eq!(reason(Lookup, IntentAdmitted), Reason::IdentityProtects);
}

#[test]
fn a_services_status_proves_to_its_caller_only_what_it_has_settled() {
    use policy_core::evidence::Finding;
    let with = |finding| -> Vec<_> {
        Reason::ALL.iter().filter(|it| it.finding() == finding).map(|it| it.name()).collect()
    };
    assert_eq!(with(Finding::Committed), ["committed"]);
    assert_eq!(with(Finding::Conflict), ["identity_conflict"]);
    let ended = ["canceled_no_effect", "rejected", "failed_for_good"];
    assert_eq!(with(Finding::EndedWithoutEffect), ended);
    assert_eq!(with(Finding::PartlyCommitted), ["canceled_after_effect", "partly_committed"]);
    assert!(with(Finding::Absent).is_empty());
    let running = [
        "reconciling",
        "in_progress_elsewhere",
        "attempt_running",
        "lookup_needed",
        "awaiting_answer",
    ];
    assert_eq!(with(Finding::InProgress), running);
}

#[test]
fn a_reported_rejection_disputes_a_commit() {
    let evidence = in_doubt(Opaque, &[(1, EffectCommitted), (0, RejectionReported)]);
    assert_eq!(evidence.assess().reason, Reason::EvidenceContradicts);
}

#[test]
fn a_change_of_destination_strands_only_what_was_in_doubt_before_it() {
    let reason = |first: FactKind| {
        let moved = [(1, first), (1, DestinationChanged), (2, EffectSent), (2, WorkerStopped)];
        in_doubt(IdempotencyKey, &moved).assess().reason
    };
    assert_eq!(reason(EffectNotApplied), Reason::RepeatHarmless);
    assert_eq!(reason(EffectSent), Reason::NoRouteLeft);
}

#[test]
fn a_retired_record_hides_nothing_once_every_attempt_is_settled() {
    let settled = |generation| {
        let mut evidence = given(Fenced, &[(0, RecordRetired)]);
        if generation > 0 {
            evidence = know(evidence, &LOST);
        }
        know(evidence, &[(generation, ABSENT_BEHIND_FENCE)]).assess().reason
    };
    assert_eq!(settled(0), Reason::RecordRetired);
    assert_ne!(settled(1), Reason::RecordRetired);
}

#[test]
fn without_a_stable_key_a_repeat_cannot_end_an_operation_that_was_called_off() {
    let admitted = in_doubt(Idempotent, &[(0, IntentAdmitted), (0, NoStableKey)]);
    assert_eq!(admitted.assess().reason, Reason::RepeatHarmless);
    let called_off = know(admitted, &[(1, cancel(CancelStep::Observed))]);
    assert_eq!(called_off.assess().reason, Reason::NoStableKey);
}

#[test]
fn only_the_service_speaks_for_its_record() {
    for kind in [IntentAdmitted, AttemptFenced, RecordRetired, ResultRetained { version: 1 }] {
        assert!(
            Observer::Service.can_report(kind) && !Observer::Worker.can_report(kind),
            "{kind:?}"
        );
    }
}

#[test]
fn an_unused_key_matters_only_where_the_key_is_the_protection() {
    assert_eq!(in_doubt(Idempotent, &[(1, KeyUnused)]).assess().reason, Reason::RepeatHarmless);
    assert_eq!(in_doubt(IdempotencyKey, &[(1, KeyUnused)]).assess().reason, Reason::NoRouteLeft);
}
