//! Everything that a screen shows comes from one run, so its parts must agree. These hold at every
//! step of every scenario under every destination, and through seeded takeovers.

use std::cell::Cell;
use std::ops::RangeInclusive;

use policy_core::call::Suppression;
use policy_core::evidence::{
    DeadlineState, EffectState, Reason, RetryAdvice, State, TerminalClass, Verdict,
};
use policy_core::policy::Document;
use policy_core::serving::durable::Stage;
use policy_core::{Destination, Rng, Span};
use policy_sim::{
    Frame, Lane, Mark, MarkKind, MessageKind, Move, Party, Plain, Run, Scenario, built_in,
    catalogue,
};

/// Each ending as written, and under each destination.
fn variations() -> Vec<Scenario> {
    let mut all = Vec::new();
    for (_, scenario) in catalogue() {
        for id in scenario.ending_ids() {
            let ending = scenario.along(id).unwrap();
            all.extend(Destination::ALL.iter().map(|it| ending.with_destination(*it).unwrap()));
            all.push(ending);
        }
    }
    all
}

fn takeovers() -> Vec<Scenario> {
    let mut rng = Rng::new(14);
    let mut below = |count: usize| rng.between(0, count as u64 - 1) as usize;
    let take_over = |scenario: &Scenario| {
        let step = below(scenario.steps.len());
        (step..step + 8).fold(scenario.forked(step, &[]).unwrap(), |fork, last| {
            let mut openings = fork.openings(last).unwrap();
            openings.moves.push(Move::Wait(openings.next_timer.unwrap_or(Span::from_secs(1))));
            fork.forked(last, &[openings.moves[below(openings.moves.len())]]).unwrap()
        })
    };
    variations().iter().map(take_over).collect()
}

fn at_every_step(holds: impl Fn(&Scenario, &Run, usize) -> bool) {
    for scenario in variations().into_iter().chain(takeovers()) {
        let run = scenario.run(None).unwrap();
        for step in 0..run.frames.len() {
            let frame = &run.frames[step];
            assert!(
                holds(&scenario, &run, step),
                "step {step}: {frame:#?}\n{}",
                scenario.to_toml()
            );
        }
    }
}

/// `premise` must be met at some step, so that a property cannot pass by never applying.
fn whenever(premise: impl Fn(&Frame) -> bool, holds: impl Fn(&Run, usize) -> bool) {
    let met = Cell::new(0);
    at_every_step(|_, run, step| {
        let applies = premise(&run.frames[step]);
        met.set(met.get() + u32::from(applies));
        !applies || holds(run, step)
    });
    assert!(met.get() > 0);
}

fn has_ended(frame: &Frame) -> bool {
    frame.outcome.is_some() || frame.assessment.terminal_class.is_some()
}

#[test]
fn nothing_calls_a_repeat_safe_while_the_advice_forbids_it() {
    use Reason::{IdentityProtects, NothingApplied, RepeatHarmless, SafeAbsence};
    let calls_it_safe = |frame: &Frame| {
        [NothingApplied, SafeAbsence, RepeatHarmless, IdentityProtects]
            .contains(&frame.assessment.reason)
    };
    whenever(calls_it_safe, |run, step| {
        let Frame { assessment, states, outcome, .. } = &run.frames[step];
        let permits = matches!(
            assessment.retry_advice,
            RetryAdvice::RecoverSameOperation | RetryAdvice::ReplacementPermitted
        );
        let has_an_ending = TerminalClass::ALL
            .iter()
            .any(|it| *it != TerminalClass::Conflicted && states.contains(&(*it).into()));
        let was_held_back = outcome.is_some_and(|outcome| {
            outcome.reason == assessment.reason
                && outcome.stopped_by == Some(Suppression::UnsafeToRepeat)
        });
        permits && !has_an_ending && !was_held_back
    });
}

#[test]
fn the_status_the_advice_and_the_count_agree() {
    at_every_step(|scenario, run, step| {
        let Frame { status, assessment, effects, .. } = &run.frames[step];
        let mut moves = scenario.steps.iter().flat_map(|step| &step.moves).map(Move::to_string);
        let was_altered = moves.any(|it| it == "compensate" || it.contains("loses data"));
        let counts = status.effects.iter().zip(effects).all(|(seen, truth)| match seen.state {
            EffectState::Committed => truth.count > 0 || seen.destination == Destination::ReadOnly,
            EffectState::NotStarted => truth.count == 0,
            _ => true,
        });
        let is_about_another = assessment.terminal_class == Some(TerminalClass::Conflicted);
        (status.retry_advice, status.reason) == (assessment.retry_advice, assessment.reason)
            && (counts || was_altered || is_about_another)
    });
}

#[test]
fn nothing_is_called_sent_that_the_world_did_not_send() {
    let sent_in = |run: &Run, steps: RangeInclusive<usize>| {
        let is_write = |kind| matches!(kind, MessageKind::Request | MessageKind::Write);
        let writes = run.messages.iter().filter(|it| it.id.is_some_and(|id| is_write(id.kind)));
        writes.filter(|it| steps.contains(&it.sent.step)).count()
    };
    let marks = Cell::new(0);
    at_every_step(|_, run, step| {
        let is_of_a_send = |label: &str| label.ends_with(" sent") && !label.contains(':');
        let said = run.marks.iter().filter(|it| it.moment.step == step && is_of_a_send(&it.label));
        let said = said.count();
        marks.set(marks.get() + said);
        said <= sent_in(run, step..=step)
    });
    assert!(marks.get() > 0, "no mark is worded as a send");
    whenever(
        |frame| frame.states.contains(&State::EffectCommitted),
        |run, step| sent_in(run, 0..=step) > 0,
    );
    whenever(
        |frame| frame.outcome.is_some(),
        |run, step| run.frames[step].outcome.unwrap().attempts as usize <= sent_in(run, 0..=step),
    );
}

#[test]
fn the_deadline_has_expired_only_if_its_bar_is_spent() {
    at_every_step(|_, run, step| {
        let frame = &run.frames[step];
        let has_expired = frame.status.deadline_state == DeadlineState::Expired;
        let is_spent = frame.spending.as_ref().map(|spending| {
            let end = spending.until(frame.at).last().map(|last| last.start + last.length);
            end.unwrap_or_default() + spending.reserve >= spending.deadline
        });
        has_expired == frame.states.contains(&State::CallerBudgetExpired)
            && (!has_expired || is_spent.unwrap_or(frame.outcome.is_none()))
    });
}

#[test]
fn a_repeat_is_not_called_harmless_by_a_call_that_doubts_its_key() {
    let doubts_its_key = |frame: &Frame| {
        frame.outcome.is_some_and(|it| it.stopped_by == Some(Suppression::ClockWentBack))
    };
    whenever(doubts_its_key, |run, step| {
        !run.frames[step].why().contains(Reason::RepeatHarmless.sentence())
    });
}

#[test]
fn a_move_is_narrated_as_a_send_only_if_something_was_sent() {
    let claims = Cell::new(0);
    at_every_step(|scenario, run, step| {
        let says_so = scenario.step_in_words(step).contains(" sends");
        claims.set(claims.get() + u32::from(says_so));
        !says_so || run.messages.iter().any(|message| message.sent.step == step)
    });
    assert!(claims.get() > 0);
}

#[test]
fn a_crash_at_any_point_leaves_one_effect_and_one_run_of_the_hook() {
    for name in ["crash-keyed", "crash-lookup", "crash-opaque"] {
        let scenario = built_in(name).unwrap();
        let runs = ["A", "B", "C"].map(|id| scenario.run(Some(id)).unwrap());
        // Before the send and after it, the record is the same and the truth is not.
        let [unsent, sent] = [0, 1].map(|ending| &runs[ending].frames[1]);
        assert_eq!((&unsent.status, unsent.stage), (&sent.status, sent.stage), "{name}");
        assert_ne!(unsent.effects, sent.effects, "{name}");
        // The ending is stored, and the hook is still owed.
        let owed = &runs[2].frames[1];
        assert_eq!(
            (owed.assessment.verdict, owed.stage),
            (Verdict::Succeeded, Some(Stage::Pending))
        );
        for run in &runs {
            let last = run.frames.last().unwrap();
            assert_eq!((last.effects[0].count, last.stage), (1, Some(Stage::Ended)), "{name}");
            let commits = |it: &&Mark| (it.party, it.kind) == (Party::Record, MarkKind::Commit);
            assert_eq!(
                run.marks.iter().filter(commits).count(),
                2,
                "{name}: the success and its hook"
            );
        }
    }
}

#[test]
fn a_destination_that_is_down_answers_nothing() {
    let run = built_in("destination-outage").unwrap().run(None).unwrap();
    let routes = |step| {
        let sent = run.messages.iter().filter(move |it| it.sent.step == step);
        sent.map(|it| (it.from, it.to)).collect::<Vec<_>>()
    };
    use Party::{Destination, Gateway, Service};
    assert_eq!(routes(2), [(Service, Gateway), (Gateway, Service)]);
    assert_eq!(routes(4), [(Service, Destination), (Destination, Service)]);
    let cut = built_in("partial-write").unwrap().run(None).unwrap();
    assert_eq!(cut.messages[0].name, "part of request 1");
}

#[test]
fn every_run_ends_on_an_outcome() {
    for scenario in variations() {
        let last = scenario.run(None).unwrap().frames.pop().unwrap();
        assert!(has_ended(&last), "{:?}\n{}", last.assessment, scenario.to_toml());
    }
}

#[test]
fn advice_that_no_report_could_change_stands_until_its_evidence_is_replaced() {
    at_every_step(|scenario, run, step| {
        let (frame, Some(next)) = (&run.frames[step], run.frames.get(step + 1)) else {
            return true;
        };
        let replaces_it = |made: &Move| {
            use Plain::*;
            let is_request =
                matches!(made, Move::Message { id, .. } if id.kind == MessageKind::Request);
            matches!(
                made,
                Move::Plain(
                    RetireRecord | Call | Resume | CallerCrashes | PersonResolves | PersonGivesUp
                )
            ) || (is_request && scenario.service.is_some())
        };
        !frame.would_change.is_empty()
            || frame.assessment.retry_advice == next.assessment.retry_advice
            || scenario.steps[step + 1].moves.iter().any(replaces_it)
    });
}

#[test]
fn advice_to_present_it_again_can_be_followed() {
    at_every_step(|scenario, run, step| {
        let frame = &run.frames[step];
        let has_crashed = scenario.steps[step].moves.contains(&Move::Plain(Plain::CallerCrashes));
        let presents =
            |it: &Move| matches!(it, Move::Plain(Plain::Call | Plain::CallDurably | Plain::Resume));
        !has_crashed
            || frame.assessment.retry_advice != RetryAdvice::RecoverSameOperation
            || scenario.openings(step).unwrap().moves.iter().any(presents)
    });
}

#[test]
fn what_the_caller_knows_holds_nothing_of_the_truth_or_the_future() {
    let scenario = built_in("lost-response").unwrap();
    let [committed, lost] = ["A", "B"].map(|id| scenario.run(Some(id)).unwrap());
    for step in 0..4 {
        assert_eq!(committed.known_until(step), lost.known_until(step));
    }
    at_every_step(|_, run, step| {
        let known = run.known_until(step);
        known.frames.len() == step + 1
            && known.marks.iter().all(|mark| mark.lane == Lane::Known && !mark.label.contains('_'))
    });
}

#[test]
fn a_policy_meets_each_fault_and_returns() {
    let verdicts = |text: &str| {
        let policy = Document::from_bytes(text.as_bytes()).unwrap().policy().clone();
        let file = Scenario::under_faults(&policy).unwrap().to_toml();
        let scenario = Scenario::from_bytes(file.as_bytes()).unwrap();
        ["A", "B", "C", "D"].map(|id| {
            let mut run = scenario.run(Some(id)).unwrap();
            assert_eq!(run.violations, [], "{text} {id}");
            let last = run.frames.pop().unwrap();
            (last.outcome.unwrap().verdict, last.effects[0].count)
        })
    };
    use Verdict::{Indeterminate as Unknown, Succeeded};
    let keyed = verdicts("destination = 'idempotency_key'");
    assert_eq!(keyed, [(Succeeded, 1), (Succeeded, 1), (Unknown, 0), (Succeeded, 1)]);
    let opaque = verdicts("destination = 'opaque'");
    assert_eq!(opaque, [(Unknown, 1), (Unknown, 1), (Unknown, 0), (Succeeded, 1)]);
    for destination in Destination::ALL {
        for rest in
            ["", "max_attempts = 1", "max_attempts = 20\nsettle_time = '1s'", "api = 'stripe'"]
        {
            verdicts(&format!("destination = '{destination}'\n{rest}"));
        }
    }
}

#[test]
fn an_unknown_admission_claims_nothing_of_the_destination() {
    for destination in Destination::ALL {
        let scenario =
            built_in("admission-unknown").unwrap().with_destination(*destination).unwrap();
        let reason = scenario.run(None).unwrap().frames[0].assessment.reason;
        assert_eq!(reason, Reason::RepeatHarmless, "{destination}");
        assert!(!reason.sentence().contains("destination"));
    }
}
