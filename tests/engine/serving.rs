use policy_core::Destination::{ConditionalWrite, IdempotencyKey, Idempotent, Lookup, Opaque};
use policy_core::evidence::{
    CancellationState, Evidence, Finding, Reason, RetryAdvice, State, TerminalClass,
};
use policy_core::protocol::http::may_pass_on;
use policy_core::serving::{
    Admission, Compensation, CompensationRefusal, Duty, Horizons, Intent, Operation, RecordPhase,
    Refusal, Request, Resolution, Rules, Stored, admit,
};
use policy_core::{Contract, Signal, Span};

use crate::{at, ms, test};

const INTENT: Intent = Intent::new([1; 32], 1);
const REQUEST: Request = Request::new(INTENT);
const LEASE_END: u64 = 30_000;

fn admitted(contracts: &[Contract], request: Request) -> Operation {
    Operation::new(Rules::default(), Evidence::with_effects(contracts).unwrap(), &request, at(0))
}

fn running(contracts: &[Contract]) -> Operation {
    let mut operation = admitted(contracts, REQUEST);
    operation.claim(at(0)).unwrap();
    operation
}

fn sent(contract: impl Into<Contract>) -> Operation {
    let mut operation = running(&[contract.into()]);
    operation.dispatch(1, 0, at(0)).unwrap();
    operation
}

fn look(operation: &mut Operation, finding: Finding, now: u64) {
    let lookup = operation.begin_lookup(0, at(now)).unwrap();
    operation.finish_lookup(lookup, finding, at(now));
}

fn class(operation: &Operation) -> Option<TerminalClass> {
    operation.result().map(|result| result.class)
}

fn decide(request: Request, stored: Stored<'_>) -> Admission {
    admit(&Rules::default(), &Evidence::new(Opaque), &request, stored)
}

fn advice(refusal: Admission) -> RetryAdvice {
    refusal.refusal_evidence(&Evidence::new(Opaque), at(0)).unwrap().assess().retry_advice
}

#[test]
fn a_lookup_covers_an_attempt_once_it_has_sent_or_is_over() {
    let covers = |mut it: Operation, now| it.begin_lookup(0, at(now)).unwrap().generation();
    assert_eq!(covers(running(&[Lookup.into()]), 1), 0);
    assert_eq!(covers(sent(Lookup), 1), 1);
    assert_eq!(covers(running(&[Lookup.into()]), LEASE_END + 1), 1);
}

#[test]
fn a_request_without_an_identity_or_time_is_refused_before_any_work() {
    let keyless = REQUEST.without_key();
    assert_eq!(decide(keyless, Stored::Missing), Admission::KeyRequired);
    assert_eq!(decide(REQUEST.with_budget(Span::ZERO), Stored::Missing), Admission::Expired);
    let put = Evidence::new(Idempotent);
    assert_eq!(admit(&Rules::default(), &put, &keyless, Stored::Missing), Admission::Create);
}

#[test]
fn admission_creates_or_reads_one_immutable_binding() {
    let mut operation = sent(Opaque);
    assert_eq!(decide(REQUEST, Stored::Missing), Admission::Create);
    assert_eq!(decide(REQUEST, Stored::Found(&operation)), Admission::Join);
    for other in [Intent::new([2; 32], 1), Intent::new([1; 32], 2)].map(Request::new) {
        assert_eq!(decide(other, Stored::Found(&operation)), Admission::Conflict);
        let before = operation.clone();
        operation.present(&other, at(0));
        assert_eq!(operation, before);
    }
    assert_eq!(decide(REQUEST, Stored::Unreadable), Admission::Unknown);
    assert_eq!(advice(Admission::Unknown), RetryAdvice::RecoverSameOperation);
}

#[test]
fn one_bounded_generation_is_claimed_before_work() {
    let mut operation = admitted(&[Opaque.into()], REQUEST);
    assert_eq!(operation.dispatch(1, 0, at(0)), Err(Refusal::Stale));
    assert_eq!(operation.duty(), Duty::Claim);
    let lease = operation.claim(at(0)).unwrap();
    assert_eq!((lease.generation, lease.expires_at), (1, at(LEASE_END)));
    assert_eq!(operation.claim(at(1)), Err(Refusal::Leased));
    assert_eq!(operation.renew(1, at(10)).unwrap().expires_at, at(LEASE_END + 10));
    assert_eq!(operation.claim(at(LEASE_END + 10)).unwrap().generation, 2);
}

#[test]
fn a_checkpoint_stops_cancelled_work() {
    let mut operation = running(&[Opaque.into()]);
    assert_eq!(operation.checkpoint(1, at(1)), Ok(()));
    operation.request_cancel(at(2));
    assert_eq!(operation.checkpoint(1, at(3)), Err(Refusal::Canceled));
    assert_eq!(class(&operation), Some(TerminalClass::CanceledNoEffect));
}

#[test]
fn every_effect_is_its_own_checkpoint() {
    let mut operation = running(&[IdempotencyKey.into(), Opaque.into()]);
    operation.dispatch(1, 0, at(1)).unwrap();
    operation.report(1, 0, Signal::Success, at(2)).unwrap();
    operation.request_cancel(at(3));
    assert_eq!(operation.dispatch(1, 1, at(4)), Err(Refusal::Canceled));
    assert_eq!(class(&operation), Some(TerminalClass::CanceledAfterEffect));
}

#[test]
fn each_effect_is_bound_by_its_own_destination() {
    let duty = |contract: Contract| {
        let mut operation = sent(contract);
        operation.advance(at(LEASE_END));
        operation.duty()
    };
    assert_eq!(duty(Idempotent.into()), Duty::Claim);
    assert_eq!(duty(IdempotencyKey.into()), Duty::Reconcile { effect: 0 });
    assert_eq!(duty(Opaque.into()), Duty::Review);
}

#[test]
fn a_recorded_dispatch_is_not_a_completion() {
    let mut operation = sent(Opaque);
    assert_eq!((operation.status(()).state, operation.result()), (State::EffectInFlight, None));
    assert_eq!(operation.dispatch(1, 0, at(1)), Err(Refusal::AlreadySent));
    let mut unsent = running(&[Opaque.into()]);
    assert_eq!(unsent.report(1, 0, Signal::Success, at(1)), Err(Refusal::NotSent));
}

#[test]
fn a_timeout_preserves_what_was_admitted_running_and_uncertain() {
    let mut operation = admitted(&[Opaque.into()], REQUEST.with_budget(ms(5_000)));
    operation.claim(at(0)).unwrap();
    operation.dispatch(1, 0, at(4_800)).unwrap();
    operation.advance(at(5_000));
    let states = operation.evidence().states();
    for state in
        [State::CallerBudgetExpired, State::IntentAdmitted, State::Running, State::EffectInFlight]
    {
        assert!(states.contains(state), "{state}");
    }
    assert_eq!(operation.result(), None);
}

#[test]
fn each_step_of_a_cancellation_is_recorded_apart() {
    let mut operation = admitted(&[Opaque.into()], REQUEST.with_budget(ms(500)));
    operation.claim(at(0)).unwrap();
    operation.enter_region(1, ms(1_000), at(0)).unwrap();
    operation.advance(at(500));
    assert_eq!(operation.status(()).cancellation_state, CancellationState::Requested);
    operation.dispatch(1, 0, at(600)).unwrap();
    assert_eq!(operation.status(()).cancellation_state, CancellationState::Deferred);
    assert_eq!(operation.leave_region(1, at(700)), Err(Refusal::Canceled));
    assert_eq!(operation.status(()).cancellation_state, CancellationState::Observed);
    assert_eq!(class(&operation), None);
}

#[test]
fn an_expired_attempt_is_fenced_and_its_writes_refused() {
    let mut operation = running(&[Opaque.into()]);
    operation.claim(at(LEASE_END)).unwrap();
    let before = operation.clone();
    assert_eq!(operation.dispatch(1, 0, at(LEASE_END)), Err(Refusal::Stale));
    assert_eq!(operation.release(1, at(LEASE_END)), Err(Refusal::Stale));
    assert_eq!(operation.fail(1, at(LEASE_END)), Err(Refusal::Stale));
    assert_eq!(operation.renew(1, at(0)), Err(Refusal::Stale));
    assert_eq!(operation, before);
}

#[test]
fn a_missing_reply_means_look_before_any_repeat() {
    let mut operation = sent(Lookup);
    operation.release(1, at(1)).unwrap();
    assert_eq!(operation.claim(at(2)), Err(Refusal::NeedsReconciliation));
    look(&mut operation, Finding::Unknown, 3);
    assert_eq!(operation.claim(at(4)), Err(Refusal::NeedsReconciliation));
    assert_eq!(operation.claim(at(900_001)), Err(Refusal::NeedsReview));
}

#[test]
fn a_matching_effect_is_adopted_and_a_contradiction_quarantined() {
    let mut operation = sent(ConditionalWrite);
    look(&mut operation, Finding::Committed, 1);
    assert_eq!(class(&operation), Some(TerminalClass::Succeeded));
    look(&mut operation, Finding::Absent, 2);
    assert_eq!(operation.duty(), Duty::Review);
    let result = operation.result().map(|r| (r.class, r.version));
    assert_eq!(result, Some((TerminalClass::Indeterminate, 2)));
}

#[test]
fn a_person_settles_a_contradiction_and_only_a_later_commit_reopens_it() {
    use TerminalClass::{Failed, Indeterminate, Succeeded};
    let result = |operation: &Operation| operation.result().map(|r| (r.class, r.version));
    for (resolution, settled, later, then) in [
        (Resolution::Committed, Succeeded, Finding::Absent, (Succeeded, 3)),
        (Resolution::Absent, Failed, Finding::Committed, (Indeterminate, 4)),
    ] {
        let mut operation = sent(ConditionalWrite);
        look(&mut operation, Finding::Committed, 1);
        look(&mut operation, Finding::Absent, 2);
        assert_eq!(operation.resolve(0, resolution, at(3)), Err(Refusal::Leased));
        operation.resolve(0, resolution, at(LEASE_END)).unwrap();
        assert_eq!((result(&operation), operation.duty()), (Some((settled, 3)), Duty::Done));
        assert_eq!(operation.resolve(0, resolution, at(LEASE_END)), Err(Refusal::Finished));
        look(&mut operation, later, LEASE_END);
        assert_eq!(result(&operation), Some(then));
    }
}

#[test]
fn upholding_a_commit_does_not_reopen_the_attempts_before_it() {
    let mut operation = running(&[Opaque.into()]);
    operation.release(1, at(0)).unwrap();
    operation.claim(at(0)).unwrap();
    operation.dispatch(2, 0, at(0)).unwrap();
    operation.report(2, 0, Signal::Rejected, at(0)).unwrap();
    operation.fail(2, at(0)).unwrap();
    operation.report(2, 0, Signal::Success, at(0)).unwrap_err();
    operation.resolve(0, Resolution::Committed, at(0)).unwrap();
    assert!(operation.status(()).effects.iter().all(|effect| effect.may_still_land == 0));
}

#[test]
fn a_send_can_still_be_reported_after_a_person_has_ruled_it_absent() {
    let mut operation = sent(Opaque);
    operation.report(1, 0, Signal::Rejected, at(0)).unwrap();
    operation.fail(1, at(0)).unwrap();
    operation.report(1, 0, Signal::Success, at(0)).unwrap_err();
    operation.resolve(0, Resolution::Absent, at(0)).unwrap();
    assert_eq!(operation.report(1, 0, Signal::Success, at(0)), Err(Refusal::Stale));
    assert_eq!(operation.status(()).reason, Reason::EvidenceContradicts);
}

#[test]
fn only_an_operation_that_nothing_else_will_move_awaits_its_caller() {
    let mut operation = running(&[Opaque.into()]);
    assert!(!operation.awaits_its_caller());
    operation.release(1, at(1)).unwrap();
    assert!(operation.awaits_its_caller());
    let mut in_review = sent(Opaque);
    in_review.release(1, at(1)).unwrap();
    assert!(!in_review.awaits_its_caller());
}

#[test]
fn a_handlers_refusal_is_passed_on_only_if_nothing_was_sent() {
    let passed_on = |mut operation: Operation| {
        operation.release(1, at(1)).unwrap();
        [201, 400, 429, 500].map(|status| may_pass_on(status, &operation.status(())))
    };
    assert_eq!(passed_on(running(&[Opaque.into()])), [false, false, true, true]);
    assert_eq!(passed_on(sent(ConditionalWrite)), [false, false, false, true]);
    assert_eq!(passed_on(sent(Opaque)), [false; 4]);
}

#[test]
fn a_replacement_needs_safe_absence_and_current_authority() {
    let mut operation = sent(Contract::new(Lookup).with_settle_time(ms(2_000)));
    let early = operation.begin_lookup(0, at(LEASE_END + 1_999)).unwrap();
    operation.finish_lookup(early, Finding::Absent, at(LEASE_END + 5_000));
    assert_eq!(operation.claim(at(LEASE_END + 5_000)), Err(Refusal::NeedsReconciliation));
    look(&mut operation, Finding::Absent, LEASE_END + 5_000);
    assert_eq!(operation.status(()).retry_advice, RetryAdvice::ReplacementPermitted);
    assert!(operation.claim(at(LEASE_END + 5_000)).is_ok());
    assert_eq!(operation.claim(at(LEASE_END + 5_000)), Err(Refusal::Leased));
}

#[test]
fn compensation_is_a_separate_authorised_intent_that_cannot_race_the_original() {
    use CompensationRefusal::*;
    let reverse = Compensation::new("export", "undo").authorised();
    let mut operation = sent(Contract::new(ConditionalWrite).with_settle_time(ms(9_000)));
    for (compensation, refusal) in [
        (Compensation::new("export", "export").authorised(), SameIdentity),
        (Compensation::new("export", "undo"), NotAuthorised),
        (reverse, OriginalUnsettled),
    ] {
        assert_eq!(operation.compensate(compensation, at(0)), Err(refusal));
    }

    look(&mut operation, Finding::Absent, LEASE_END);
    operation.claim(at(LEASE_END)).unwrap();
    operation.dispatch(2, 0, at(LEASE_END)).unwrap();
    operation.report(2, 0, Signal::Success, at(LEASE_END)).unwrap();
    operation.release(2, at(LEASE_END)).unwrap();
    assert_eq!(operation.compensate(reverse, at(LEASE_END + 8_999)), Err(OriginalMayStillLand));
    assert!(operation.compensate(reverse, at(LEASE_END + 9_000)).unwrap().into_iter().eq([0]));

    let mut untouched = admitted(&[Opaque.into()], REQUEST);
    untouched.request_cancel(at(0));
    assert_eq!(untouched.compensate(reverse, at(0)), Err(NothingToUndo));
}

#[test]
fn one_terminal_result_is_kept_and_replayed() {
    let mut operation = sent(Opaque);
    operation.report(1, 0, Signal::Success, at(1)).unwrap();
    let result = operation.result().unwrap();
    operation.request_cancel(at(2));
    operation.fail(1, at(3)).unwrap();
    assert_eq!(decide(REQUEST, Stored::Found(&operation)), Admission::Replay(result));
    assert_eq!(result.class, TerminalClass::Succeeded);
    assert_eq!(operation.status(()).result_version, Some(1));
    assert_eq!(operation.claim(at(4)), Err(Refusal::Finished));
}

#[test]
fn identity_outlives_detail_and_a_retired_key_is_not_new() {
    let mut horizons = Horizons::default();
    (horizons.caller_offline, horizons.duplicate_risk) =
        (Span::from_hours(2), Span::from_hours(48));
    let phase = |hours| horizons.retention().phase(Span::from_hours(hours));
    assert_eq!(phase(1), RecordPhase::Full);
    assert_eq!([2, 47].map(phase), [RecordPhase::IdentityOnly; 2]);
    assert_eq!(phase(48), RecordPhase::Forgotten);
    assert_eq!(decide(REQUEST, Stored::Retired(Some(INTENT))), Admission::Retired);
    assert_eq!(
        decide(REQUEST, Stored::Retired(Some(Intent::new([2; 32], 1)))),
        Admission::Conflict
    );
    assert_eq!(advice(Admission::Retired), RetryAdvice::ManualReview);
}

#[test]
fn each_of_the_eight_safety_horizons_extends_the_identity() {
    let fields: [fn(&mut Horizons) -> &mut Span; 8] = [
        |h| &mut h.caller_offline,
        |h| &mut h.queue,
        |h| &mut h.execution,
        |h| &mut h.late_response,
        |h| &mut h.uncertain_effect,
        |h| &mut h.duplicate_risk,
        |h| &mut h.compensation,
        |h| &mut h.audit,
    ];
    for field in fields {
        let mut horizons = Horizons::default();
        *field(&mut horizons) = Span::from_hours(100);
        assert_eq!(horizons.retention().identity, Span::from_hours(100));
    }
}

#[test]
fn a_privacy_limit_shorter_than_the_duplicate_risk_narrows_the_promise() {
    let mut horizons = Horizons::default();
    horizons.privacy_maximum = Some(Span::from_hours(6));
    assert_eq!(horizons.retention().unprotected, None);
    horizons.identity_is_sensitive = true;
    let retention = horizons.retention();
    assert_eq!(retention.identity, Span::from_hours(6));
    assert_eq!(retention.unprotected, Some(Span::from_hours(18)));
}

#[test]
fn a_region_is_bounded() {
    let mut operation = running(&[Opaque.into()]);
    assert_eq!(operation.enter_region(1, ms(1_001), at(0)), Err(Refusal::RegionTooLong));
    operation.enter_region(1, ms(1_000), at(0)).unwrap();
    assert_eq!(operation.enter_region(1, ms(1_000), at(900)), Err(Refusal::RegionTooLong));
    assert_eq!(operation.dispatch(1, 0, at(1_000)), Err(Refusal::Stale));
}

#[test]
fn a_new_call_revives_an_expired_operation_but_not_a_cancelled_one() {
    let mut operation = admitted(&[Opaque.into()], REQUEST.with_budget(ms(100)));
    assert_eq!(operation.claim(at(100)), Err(Refusal::Canceled));
    operation.present(&REQUEST, at(200));
    assert!(operation.claim(at(200)).is_ok());
    operation.request_cancel(at(300));
    operation.present(&REQUEST, at(400));
    assert_eq!(operation.checkpoint(1, at(400)), Err(Refusal::Canceled));
}

#[test]
fn a_handler_error_after_a_send_is_not_proof_of_absence() {
    let mut operation = sent(Opaque);
    operation.fail(1, at(1)).unwrap();
    assert_eq!((class(&operation), operation.duty()), (None, Duty::Review));
    operation.resolve(0, Resolution::Absent, at(2)).unwrap();
    assert_eq!(class(&operation), Some(TerminalClass::Failed));
    assert_eq!(operation.resolve(0, Resolution::Committed, at(3)), Err(Refusal::Finished));
}

#[test]
fn a_stale_workers_success_is_refused_as_a_write_and_kept_as_evidence() {
    let mut operation = sent(Opaque);
    assert_eq!(operation.report(1, 0, Signal::Success, at(LEASE_END)), Err(Refusal::Stale));
    assert_eq!(class(&operation), Some(TerminalClass::Succeeded));
}

#[test]
fn a_replacement_skips_what_has_committed_and_attempts_run_out() {
    let mut operation = running(&[Opaque.into(), Opaque.into()]);
    operation.dispatch(1, 0, at(0)).unwrap();
    operation.report(1, 0, Signal::Success, at(0)).unwrap();
    operation.claim(at(LEASE_END)).unwrap();
    assert_eq!(operation.dispatch(2, 0, at(LEASE_END)), Err(Refusal::AlreadyCommitted));
    operation.claim(at(2 * LEASE_END)).unwrap();
    assert_eq!(operation.claim(at(3 * LEASE_END)), Err(Refusal::Finished));
    assert_eq!(operation.status(()).reason, Reason::PartlyCommitted);
}

#[test]
fn an_absence_near_the_end_of_key_retention_permits_nothing() {
    let mut operation = sent(Contract::new(IdempotencyKey).with_key_retention(ms(90_000)));
    look(&mut operation, Finding::Absent, LEASE_END);
    assert_eq!(operation.claim(at(LEASE_END)), Err(Refusal::NeedsReconciliation));
}

#[test]
fn an_operation_survives_being_stored() {
    let operation = sent(Contract::new(Lookup).with_settle_time(ms(1_500)));
    let stored = serde_json::to_string(&operation).unwrap();
    assert_eq!(serde_json::from_str::<Operation>(&stored).unwrap(), operation);
}

#[test]
fn a_replacement_that_outlives_the_key_may_not_dispatch() {
    let mut operation = sent(Contract::new(IdempotencyKey).with_key_retention(ms(300_000)));
    look(&mut operation, Finding::Absent, LEASE_END);
    operation.claim(at(LEASE_END)).unwrap();
    for now in (40_000..=400_000).step_by(20_000) {
        operation.renew(2, at(now)).unwrap();
    }
    assert_eq!(operation.dispatch(2, 0, at(400_000)), Err(Refusal::NeedsReview));
}

#[test]
fn a_late_proof_of_absence_reopens_a_closed_window() {
    let mut operation = sent(policy_core::Destination::Fenced);
    operation.advance(at(1_000_000));
    assert_eq!(operation.duty(), Duty::Review);
    look(&mut operation, Finding::AbsentBehindFence, 1_000_000);
    operation.claim(at(1_000_000)).unwrap();
    assert_eq!(operation.dispatch(2, 0, at(1_000_000)), Ok(()));
}

#[test]
fn accepted_work_is_not_resent_and_goes_to_review_in_the_end() {
    for contract in
        [Opaque.into(), Idempotent.into(), Contract::new(Lookup).with_settle_time(ms(1))]
    {
        let mut operation = sent(contract);
        operation.report(1, 0, Signal::Accepted, at(1)).unwrap();
        operation.release(1, at(1)).unwrap();
        look(&mut operation, Finding::Absent, 9);
        assert_eq!(operation.claim(at(9)), Err(Refusal::NeedsReconciliation));
        operation.advance(at(1_000_000));
        assert_eq!(operation.duty(), Duty::Review);
    }
}

#[test]
fn an_admitted_operation_has_not_failed_while_it_may_still_run() {
    let verdict = admitted(&[Opaque.into()], REQUEST).evidence().assess().verdict;
    assert_eq!(verdict, policy_core::evidence::Verdict::Indeterminate);
}
