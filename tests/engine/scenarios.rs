use indoubt_tests::for_all;
use policy_core::evidence::RetryAdvice::{self, *};
use policy_core::evidence::TerminalClass;
use policy_core::files::File;
use policy_sim::{BUILT_IN, Lane, MessageKind, Scenario, WorkerMove, built_in};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::test;

#[test]
fn every_built_in_scenario_turns_out_as_its_file_says() {
    for (name, text) in BUILT_IN {
        let scenario =
            Scenario::from_bytes(text.as_bytes()).unwrap_or_else(|e| panic!("{name}: {e}"));
        for ending in scenario.ending_ids() {
            let run = scenario.run(ending).unwrap_or_else(|e| panic!("{name}: {e}"));
            assert_eq!(scenario.mismatches(ending, &run), [], "{name} {ending:?}");
            let steps = scenario.steps_of(ending).unwrap();
            let expected = steps.iter().filter_map(|(_, step)| step.expect.as_ref()?.breaks);
            assert!(
                run.violations.iter().map(|seen| seen.property).eq(expected),
                "{name}: {:?}",
                run.violations
            );
            for (path, step) in steps {
                let stated =
                    step.expect.as_ref().is_some_and(|e| e.advice.is_some() && e.effects.is_some());
                assert!(stated && !step.say.is_empty(), "{name}: {path}");
            }
        }
    }
}

#[test]
fn the_lost_response_walk_has_four_endings() {
    let scenario = built_in("lost-response").unwrap();
    for (ending, tail) in [
        ("A", vec![DoNotRepeat]),
        ("B", vec![ReplacementPermitted, Wait, DoNotRepeat]),
        ("C", vec![DoNotRepeat]),
        ("D", vec![PollAfter, ManualReview]),
    ] {
        let run = scenario.run(Some(ending)).unwrap();
        let advice: Vec<_> = run.frames.iter().map(|frame| frame.assessment.retry_advice).collect();
        assert_eq!(advice, [vec![Wait, Wait, RecoverSameOperation, PollAfter], tail].concat());
        assert_eq!(run.frames.last().unwrap().effects[0].count, 1);
    }
}

#[test]
fn the_engine_cannot_tell_a_lost_reply_from_a_lost_write() {
    let scenario = built_in("lost-response").unwrap();
    let [committed, lost] = ["A", "B"].map(|ending| scenario.run(Some(ending)).unwrap());
    for step in 1..4 {
        assert_eq!(committed.frames[step].status, lost.frames[step].status);
        assert_ne!(committed.frames[step].effects, lost.frames[step].effects);
    }
    let known = |run: policy_sim::Run| -> Vec<_> {
        run.marks
            .into_iter()
            .filter(|mark| mark.lane == Lane::Known && mark.moment.step < 4)
            .collect()
    };
    assert_eq!(known(committed), known(lost));
}

#[test]
fn advice_comes_from_the_engine_and_not_from_the_file() {
    let honest = built_in("lost-response").unwrap();
    let mut lying = honest.clone();
    lying.steps[0].expect.as_mut().unwrap().advice = Some(ManualReview);
    let run = lying.run(None).unwrap();
    assert_eq!(run, honest.run(None).unwrap());
    assert_eq!(
        lying.mismatches(None, &run)[0].to_string(),
        "step 1: expected advice manual_review, got wait"
    );
}

#[test]
fn the_catalogue_reaches_every_advice_and_terminal_class() {
    let scenarios: Vec<_> = BUILT_IN.iter().map(|(name, _)| built_in(name).unwrap()).collect();
    let runs =
        scenarios.iter().flat_map(|s| s.ending_ids().into_iter().map(|id| s.run(id).unwrap()));
    let seen: Vec<_> = runs.flat_map(|run| run.frames).map(|frame| frame.assessment).collect();
    for advice in RetryAdvice::ALL {
        assert!(seen.iter().any(|seen| seen.retry_advice == *advice), "{advice}");
    }
    for class in TerminalClass::ALL {
        assert!(seen.iter().any(|seen| seen.terminal_class == Some(*class)), "{class}");
    }
}

/// Both targets compare with the same file, so they are identical to each other.
#[test]
fn one_seed_gives_the_same_bytes_natively_and_in_wasm() {
    let mut scenario = built_in("late-success").unwrap();
    let bytes = |scenario: &Scenario| {
        serde_json::to_string_pretty(&scenario.run(None).unwrap()).unwrap() + "\n"
    };
    let seeded = bytes(&scenario);
    assert_eq!(seeded, include_str!("../golden/late-success.json"));
    scenario.seed += 1;
    assert_ne!(seeded, bytes(&scenario));
}

#[test]
fn every_scenario_survives_being_written_as_toml_or_json() {
    for (name, _) in BUILT_IN {
        let scenario = built_in(name).unwrap();
        assert_eq!(Scenario::from_bytes(scenario.to_toml().as_bytes()).as_ref(), Ok(&scenario));
        assert_eq!(Scenario::from_bytes(&serde_json::to_vec(&scenario).unwrap()), Ok(scenario));
    }
}

#[test]
fn a_scenario_as_people_type_it_plays_the_same() {
    let (_, text) = BUILT_IN[0];
    let typed = text
        .replace("reconcile_window", "reconcileWindow")
        .replace("deliver", "Deliver ")
        .replace("\"wait\"", "\"WAIT\"")
        .replace('\n', "\r\n");
    let read = Scenario::from_bytes(format!("\u{FEFF}{typed}").as_bytes());
    assert_eq!(read.ok(), built_in("lost-response"));
}

#[test]
fn a_fault_in_a_scenario_is_named_with_its_line() {
    let error = |text: &str| {
        let file = File::decode(text.as_bytes(), 999).unwrap();
        let played = Scenario::from_file(&file)
            .and_then(|s| s.run(None).map_err(|error| error.in_file(&file)));
        played.unwrap_err().to_string()
    };
    let steps = |steps: &str| error(&format!("format = 1\n[policy]\n[[steps]]\n{steps}"));
    assert_eq!(error("format = 2\nnew = 1"), "line 1: format: this version reads format 1, not 2");
    assert_eq!(
        error("format = 1\nsteps = []"),
        "a scenario has a [policy] table, a [service] table, or both"
    );
    assert!(steps("do = ['fly']").starts_with("line 4: steps.0.do.0: `fly` is not a move"));
    assert!(steps("sya = ''").starts_with("line 4: steps.0.sya: unknown key `sya`"));
    assert_eq!(
        steps("do = [\n'call',\n'deliver reply 1']"),
        "line 6: steps.0.do.1: `deliver reply 1`: reply 1 is not in flight at 0s; in flight: request 1"
    );
    assert_eq!(
        steps("at = 5\n[[steps]]\nat = 4"),
        "line 6: steps.1.at: time cannot go back from 5ms to 4ms"
    );
}

#[test]
fn any_moves_are_played_or_refused_and_break_no_promise() {
    let words = |options: &[&'static str]| select(options.to_vec());
    let faults = words(&[
        "deliver", "deliver", "deliver", "drop", "refuse", "reset", "overload", "reject", "hold",
        "truncate",
    ]);
    let message = (faults, select(MessageKind::ALL), 0..4_u8)
        .prop_map(|(fault, kind, n)| format!("{fault} {} {n}", kind.phrase()));
    let worker = (0..3_u8, select(WorkerMove::ALL), 1..4_u8)
        .prop_map(|(n, does, e)| format!("worker {n} {} effect {e}", does.phrase()));
    let other = words(&[
        "look",
        "cancel",
        "resume",
        "wait 150ms",
        "wait 3s",
        "wait 1h",
        "compensate",
        "retire record",
        "destination lags",
    ]);
    let any_move = prop_oneof![4 => message, 3 => worker, 2 => other.prop_map(String::from)];
    let worlds = words(&[
        "stale-worker",
        "write-plus-email",
        "both-hedges-commit",
        "partial-write",
        "deadline-during-commit",
    ]);
    for_all(150, (worlds, vec(any_move, 60)), |(name, moves)| {
        let mut scenario = built_in(name).unwrap();
        scenario.steps.truncate(1);
        for text in moves {
            scenario.steps[0].moves.push(text.parse().unwrap());
            match scenario.run(None) {
                Ok(run) => assert_eq!(run.violations, []),
                Err(_) => drop(scenario.steps[0].moves.pop()),
            }
        }
    });
}

#[test]
fn a_stored_scenario_plays() {
    for (text, ending) in [
        (include_str!("../fixtures/scenario-v1.toml"), None),
        (include_str!("../fixtures/scenario-v1-durable.toml"), Some("B")),
    ] {
        let scenario = Scenario::from_bytes(text.as_bytes()).unwrap();
        assert_eq!(scenario.mismatches(ending, &scenario.run(ending).unwrap()), []);
    }
}
