use indoubt_tests::for_all;
use policy_core::evidence::FactKind::*;
use policy_core::evidence::{
    CancelCause, CancelStep, Evidence, Fact, FactKind, LookupBasis, Observer, Reason, RetryAdvice,
    Verdict,
};
use policy_core::{Contract, Destination};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{at, ms, test};

const PLAIN: &[FactKind] = &[
    RequestIncomplete,
    ReceiptUnknown,
    IntentAdmitted,
    IdentityConflict,
    Rejected,
    FailedForGood,
    NoStableKey,
    RecordRetired,
    CompensationProposed,
    AttemptStarted,
    AttemptFenced,
    WorkerStopped,
    InProgress,
    ReconciliationStarted,
    ReconciliationClosed,
    EffectSent,
    EffectNotApplied,
    EffectCommitted,
    EffectFound,
    EffectBarred,
    RepeatUninformative,
    KeyMayBeReused,
    KeyChecked,
    KeyExpired,
    DoubtResumed,
    AnswerAwaited,
    CommitReported,
    RejectionReported,
];

fn kind() -> impl Strategy<Value = FactKind> {
    let cause = prop_oneof![
        Just(CancelCause::Explicit),
        (0..4_u32).prop_map(|call| CancelCause::Deadline { call })
    ];
    let basis = LookupBasis::UNSETTLED;
    prop_oneof![
        12 => select(PLAIN),
        1 => (0..4_u32).prop_map(|call| Presented { call }),
        1 => (0..4_u32).prop_map(|call| WaitEnded { call }),
        1 => (0..3_u32).prop_map(|version| ResultRetained { version }),
        2 => (select(CancelStep::ALL), cause).prop_map(|(step, cause)| Cancellation { step, cause }),
        3 => select(vec![basis, basis.after_fence(), basis.after_commit(), basis.quiet_for(ms(900))]).prop_map(EffectAbsent),
    ]
}

fn facts() -> impl Strategy<Value = Vec<Fact>> {
    let generation = prop_oneof![8 => 0..4_u32, 1 => 31..36_u32, 1 => any::<u32>()];
    let fact = (select(Observer::ALL), 0..9_000_u64, kind(), generation, 0..3_usize).prop_map(
        |(observer, time, kind, generation, effect)| {
            Fact::new(observer, at(time), kind).generation(generation).effect(effect)
        },
    );
    vec(fact, 0..20)
}

fn blank() -> impl Strategy<Value = Evidence> {
    let contract =
        select(Destination::ALL).prop_map(|kind| Contract::new(kind).with_settle_time(ms(500)));
    vec(contract, 1..3).prop_map(|contracts| Evidence::with_effects(&contracts).unwrap())
}

fn fold<'a>(blank: &Evidence, facts: impl IntoIterator<Item = &'a Fact>) -> Evidence {
    let mut evidence = blank.clone();
    for fact in facts {
        let before = evidence.clone();
        if evidence.record(*fact).is_err() {
            assert_eq!(evidence, before);
        }
    }
    evidence
}

#[test]
fn order_and_repeats_never_matter() {
    let orders =
        facts().prop_flat_map(|facts| (Just(facts.clone()), Just(facts.repeat(2)).prop_shuffle()));
    for_all(1_000, (blank(), orders), |(blank, (facts, shuffled))| {
        assert_eq!(fold(&blank, &facts), fold(&blank, &shuffled));
    });
}

#[test]
fn merging_two_observers_equals_hearing_both() {
    for_all(500, (blank(), facts(), facts()), |(blank, ours, theirs)| {
        let mut merged = fold(&blank, &ours);
        merged.merge(&fold(&blank, &theirs)).unwrap();
        assert_eq!(merged, fold(&blank, ours.iter().chain(&theirs)));
    });
}

#[test]
fn only_a_contradiction_takes_a_success_back() {
    for_all(1_000, (blank(), facts(), facts()), |(mut evidence, early, late)| {
        for effect in 0..evidence.effect_count() {
            let commit = Fact::new(Observer::Worker, at(0), EffectCommitted).generation(1);
            evidence.record(commit.effect(effect)).unwrap();
        }
        let reason = fold(&evidence, early.iter().chain(&late)).assess().reason;
        assert!(matches!(reason, Reason::Committed | Reason::EvidenceContradicts), "{reason}");
    });
}

#[test]
fn an_unanswered_send_is_never_called_failed_or_replaceable() {
    let writes = select(&Destination::ALL[1..]);
    for_all(1_000, (writes, facts()), |(destination, mut facts)| {
        facts.retain(|fact| match fact.kind {
            EffectAbsent(_) | EffectBarred => false,
            EffectNotApplied => fact.generation != 1,
            _ => true,
        });
        facts.push(Fact::new(Observer::Worker, at(0), EffectSent).generation(1));
        let assessment = fold(&Evidence::new(destination), &facts).assess();
        assert_ne!(assessment.verdict, Verdict::Failed);
        assert_ne!(assessment.retry_advice, RetryAdvice::ReplacementPermitted);
    });
}

#[test]
fn the_status_agrees_with_the_assessment() {
    for_all(500, (blank(), facts()), |(blank, facts)| {
        let evidence = fold(&blank, &facts);
        let status = evidence.status((), 1, ms(100));
        assert!(evidence.states().contains(status.state), "{}", status.state);
        assert_eq!(status.poll_after_ms.is_some(), status.retry_advice == RetryAdvice::PollAfter);
        assert!(
            evidence.what_would_change().all(|change| change.retry_advice != status.retry_advice)
        );
    });
}
