//! Forks, other destinations, the naive loop and the deadline's split, over the whole catalogue.

use policy_core::evidence::RetryAdvice;
use policy_core::{Destination, Rng, Span};
use policy_sim::{
    Activity, Lane, MarkKind, Move, NaiveTally, Party, Plain, Scenario, Step, blind_retries,
    built_in, catalogue,
};

fn ending(name: &str, id: Option<&str>) -> Scenario {
    built_in(name).unwrap().along(id).unwrap()
}

fn every_ending() -> impl Iterator<Item = (&'static str, Scenario)> {
    catalogue().flat_map(|(name, scenario)| {
        let ids = scenario.ending_ids().into_iter();
        ids.map(|id| (name, scenario.along(id).unwrap())).collect::<Vec<_>>()
    })
}

fn naive(scenario: &Scenario) -> Vec<Vec<NaiveTally>> {
    scenario.naive_loop().unwrap()
}

/// Of the last effect, at each step.
fn naive_counts(scenario: &Scenario) -> Vec<u32> {
    naive(scenario).iter().map(|step| step.last().unwrap().effects).collect()
}

fn true_counts(scenario: &Scenario) -> Vec<u32> {
    scenario.run(None).unwrap().frames.iter().map(|frame| frame.effects[0].count).collect()
}

fn duplicates_on_purpose(scenario: &Scenario) -> bool {
    scenario.steps.iter().any(|step| step.expect.as_ref().is_some_and(|it| it.breaks.is_some()))
}

#[test]
fn a_fork_keeps_the_past_and_says_when_a_move_is_impossible() {
    let original = ending("lost-response", None);
    let made = ["worker 1 dispatches", "drop ack 1", "drop write 1"].map(|it| it.parse().unwrap());
    let run = original.forked(0, &made).unwrap().run(None).unwrap();
    assert_eq!(run.frames[0], original.run(None).unwrap().frames[0]);
    assert!(run.frames[2].say.starts_with("Here, “drop ack 1” is not possible: "));
    assert_eq!(run.frames[3].say, "Write 1 is lost. No new evidence.");
    assert!(original.forked(5, &made).is_err());
}

#[test]
fn every_move_on_offer_can_be_made_and_none_breaks_a_promise() {
    let mut rng = Rng::new(6);
    let mut pick = |count: usize| rng.between(0, count as u64 - 1) as usize;
    for (name, scenario) in every_ending() {
        for step in 0..scenario.steps.len() {
            let mut fork = scenario.forked(step, &[]).unwrap();
            for last in step..step + 20 {
                let mut openings = fork.openings(last).unwrap();
                openings.moves.extend(openings.next_timer.map(Move::Wait));
                let chosen = openings.moves[pick(openings.moves.len())];
                fork = fork.forked(last, &[chosen]).unwrap();
                assert_eq!(fork.steps[last + 1].moves, [chosen], "{name}");
            }
            let run = fork.run(None).unwrap();
            assert!(
                duplicates_on_purpose(&scenario) || run.violations.is_empty(),
                "{}",
                fork.to_toml()
            );
            assert_eq!(naive(&fork).len(), run.frames.len());
        }
    }
}

#[test]
fn every_scenario_plays_safely_against_every_destination() {
    for (name, scenario) in every_ending() {
        for destination in Destination::ALL {
            let run = scenario.with_destination(*destination).unwrap().run(None).unwrap();
            assert!(run.frames.len() >= scenario.steps.len());
            let mut judged = run.frames.iter().flat_map(|frame| frame.status.effects.iter());
            assert!(judged.any(|effect| effect.destination == *destination), "{name}");
            assert!(
                duplicates_on_purpose(&scenario) || run.violations.is_empty(),
                "{name} {destination}"
            );
        }
    }
}

#[test]
fn another_destination_changes_the_ending() {
    let last = |name, destination| {
        let varied = ending(name, None).with_destination(destination).unwrap();
        varied.run(None).unwrap().frames.pop().unwrap()
    };
    assert_eq!(last("evt-4821", Destination::IdempotencyKey).effects[0].count, 1);
    let advice = last("lost-response", Destination::Opaque).assessment.retry_advice;
    assert_ne!(advice, RetryAdvice::DoNotRepeat);
}

#[test]
fn a_rerun_delays_no_message_that_the_story_delivered_at_once() {
    for name in ["crash-lookup", "crash-opaque"] {
        for destination in Destination::ALL {
            let varied = ending(name, Some("A")).with_destination(*destination).unwrap();
            for message in varied.run(None).unwrap().messages {
                assert_eq!(
                    message.end.map(|it| it.1.at),
                    Some(message.sent.at),
                    "{name} {destination}"
                );
            }
            assert_eq!(naive(&varied).pop().unwrap()[0].attempts, 1, "{name} {destination}");
        }
    }
}

#[test]
fn a_reply_that_a_durable_call_ignores_is_not_drawn_as_a_success() {
    let late = ["worker 1 steps", "deliver request 1", "wait 5s", "deliver reply 1"];
    let fork = ending("crash-keyed", None).forked(0, &late.map(|it| it.parse().unwrap())).unwrap();
    let run = fork.run(None).unwrap();
    assert_eq!(Vec::from_iter(run.marks_at(4, Lane::Known).map(|it| it.kind)), [MarkKind::Step]);
}

#[test]
fn a_fault_follows_its_write_when_another_destination_renumbers_it() {
    // With no replacement, the frozen worker's write is the first to be sent, and not the second.
    let opaque = ending("stale-worker", None).with_destination(Destination::Opaque).unwrap();
    assert_eq!(true_counts(&opaque), [0, 0, 0, 0, 1]);
    assert_eq!(naive_counts(&opaque), [0, 0, 1, 1, 2]);
}

#[test]
fn the_naive_loop_duplicates_only_where_a_write_had_landed() {
    let counts = |name, id| naive_counts(&ending(name, id));
    assert_eq!(counts("lost-response", Some("A")), [0, 1, 2, 2, 2]);
    assert_eq!(counts("lost-response", Some("B")), [0, 0, 1, 1, 1, 1, 1]);
    for (name, expected) in [
        ("evt-4821-repaired", 2),
        ("write-plus-email", 2),
        ("retry-budget-exhausted", 2),
        ("reset-before-write", 1),
        ("overload-hint-fits", 1),
        ("validation-rejection", 0),
        ("canceled-no-effect", 0),
    ] {
        assert_eq!(counts(name, None).pop(), Some(expected), "{name}");
    }
}

#[test]
fn the_naive_loop_starts_again_after_a_crash() {
    assert_eq!(naive_counts(&ending("caller-dies", Some("A"))), [0, 1, 2]);
    assert_eq!(naive_counts(&ending("caller-dies", Some("B"))), [0, 1, 2, 2]);
    for name in ["crash-keyed", "crash-lookup", "crash-opaque"] {
        let last = |id| naive_counts(&ending(name, Some(id))).pop().unwrap();
        assert_eq!(["A", "B", "C"].map(last), [1, 2, 2], "{name}");
    }
}

/// Adds `count` seeded moves, as a reader who takes over would.
fn taken_over(scenario: &Scenario, step: usize, count: usize, rng: &mut Rng) -> Scenario {
    (step..step + count).fold(scenario.forked(step, &[]).unwrap(), |fork, last| {
        let mut openings = fork.openings(last).unwrap();
        openings.moves.push(Move::Wait(openings.next_timer.unwrap_or(Span::from_secs(1))));
        let chosen = openings.moves[rng.between(0, openings.moves.len() as u64 - 1) as usize];
        fork.forked(last, &[chosen]).unwrap()
    })
}

#[test]
fn a_later_move_changes_no_earlier_step() {
    let mut rng = Rng::new(27);
    for (_, scenario) in every_ending() {
        for step in 0..scenario.steps.len() {
            let whole = taken_over(&scenario, step, 8, &mut rng);
            let (run, tallies) = (whole.run(None).unwrap(), naive(&whole));
            for shown in 0..whole.steps.len() {
                let earlier = whole.forked(shown, &[]).unwrap();
                let early = earlier.run(None).unwrap();
                assert!(run.frames.starts_with(&early.frames), "{}", whole.to_toml());
                assert!(run.marks.starts_with(&early.marks), "{}", whole.to_toml());
                assert_eq!(naive(&earlier), tallies[..=shown], "{}", whole.to_toml());
            }
        }
    }
}

/// If the two meet the same world, a client that is itself naive must get the same count.
#[test]
fn a_naive_client_is_counted_as_the_naive_loop_is() {
    let file = r#"
        format = 1
        steps = [{ do = ["call"] }]
        [policy]
        deadline = "1h"
        attempt_timeout = "1s"
        destination = "opaque""#;
    let mut scenario = Scenario::from_bytes(file.as_bytes()).unwrap();
    scenario.policy = scenario.policy.as_ref().map(blind_retries);
    let mut rng = Rng::new(4);
    let mut duplicates = 0;
    for _ in 0..200 {
        let mut fork = taken_over(&scenario, 0, 10, &mut rng);
        // The loop holds no token, and its retries leave at once.
        let resumes = |step: &Step| step.moves.contains(&Move::Plain(Plain::Resume));
        fork.steps.truncate(fork.steps.iter().position(resumes).unwrap_or(usize::MAX));
        fork.steps.iter_mut().for_each(|step| step.moves.push(Move::Wait(Span::ZERO)));
        if fork.run(None).is_ok() {
            assert_eq!(naive_counts(&fork), true_counts(&fork), "{}", fork.to_toml());
            duplicates += u32::from(true_counts(&fork).contains(&2));
        }
    }
    assert!(duplicates > 0);
}

#[test]
fn a_deadline_is_split_by_what_the_engine_did() {
    let frame = ending("overload-hint-fits", None).run(None).unwrap().frames.pop().unwrap();
    let spent = frame.spending.unwrap().until(frame.at);
    let activities: Vec<_> = spent.iter().map(|stretch| stretch.activity).collect();
    assert_eq!(activities, [Activity::Attempt, Activity::Backoff, Activity::Attempt]);
    assert!(spent[1].length >= Span::from_millis(400));
    assert_eq!(spent[2].start + spent[2].length, frame.at.elapsed());
}

#[test]
fn a_gateway_answers_the_caller_and_a_later_call_is_named() {
    let run = ending("retry-budget-exhausted", None).run(None).unwrap();
    let answer = run.messages.iter().find(|message| message.name == "504").unwrap();
    assert_eq!((answer.from, answer.to), (Party::Gateway, Party::Caller));
    assert!(run.marks.iter().any(|mark| mark.label == "call 2, attempt 1 sent"));
}

#[test]
fn a_request_that_was_queued_is_answered_at_once_if_it_is_only_a_read() {
    let read = ending("late-answer", Some("A")).with_destination(Destination::ReadOnly).unwrap();
    let frames = read.run(None).unwrap().frames;
    assert_eq!(frames[1].assessment.retry_advice, RetryAdvice::DoNotRepeat);
}

#[test]
fn a_late_request_lands_even_within_a_short_settle_time() {
    let policy = policy_core::Policy::builder().destination(Destination::Lookup);
    let policy = policy.settle_time(Span::from_millis(400)).build().unwrap();
    let run = Scenario::under_faults(&policy).unwrap().run(Some("B")).unwrap();
    let (fate, arrived) = run.messages[0].end.unwrap();
    assert!(fate == policy_sim::Fate::Delivered && arrived.at > run.messages[0].sent.at);
}

#[test]
fn a_hedged_call_under_a_fault_plays_until_the_naive_loop_has_duplicated() {
    let policy = policy_core::Policy::builder().destination(Destination::IdempotencyKey);
    let policy = policy.hedge_after(Span::from_millis(100)).build().unwrap();
    let lost_reply = Scenario::under_faults(&policy).unwrap().along(Some("A")).unwrap();
    assert_eq!(naive_counts(&lost_reply).pop(), Some(2));
}

#[test]
fn a_retry_gives_the_advice_that_was_predicted_for_it_under_any_destination() {
    for destination in [Destination::Opaque, Destination::ConditionalWrite, Destination::Lookup] {
        let varied = ending("lost-response", None).with_destination(destination).unwrap();
        let frames = varied.run(None).unwrap().frames;
        let mut changes = frames[2].would_change.iter();
        let retry = changes.find(|it| it.clue == policy_core::evidence::Clue::PresentedAgain);
        assert_eq!(retry.unwrap().retry_advice, frames[3].assessment.retry_advice, "{destination}");
    }
}

#[test]
fn a_durable_call_shows_its_lease_ending_and_predicts_nothing_of_its_caller() {
    let waited = ending("crash-opaque", None).forked(0, &[Move::Wait(Span::from_secs(5))]).unwrap();
    let run = waited.run(None).unwrap();
    let predicted = Vec::from_iter(run.frames[0].would_change.iter().map(|it| it.clue));
    assert!(!predicted.is_empty() && !predicted.contains(&policy_core::evidence::Clue::WaitEnds));
    assert_eq!(Vec::from_iter(run.marks_at(1, Lane::Known).map(|it| it.kind)), [MarkKind::Timeout]);
}
