use policy_core::evidence::RetryAdvice::*;
use policy_sim::{BUILT_IN, Lane, Scenario, built_in};

use crate::test;

#[test]
fn every_built_in_scenario_turns_out_as_its_file_says() {
    for (name, text) in BUILT_IN {
        let scenario =
            Scenario::from_bytes(text.as_bytes()).unwrap_or_else(|e| panic!("{name}: {e}"));
        for ending in scenario.ending_ids() {
            let run = scenario.run(ending).unwrap_or_else(|e| panic!("{name}: {e}"));
            assert_eq!(scenario.mismatches(ending, &run), [], "{name} {ending:?}");
            for (path, step) in scenario.steps_of(ending).unwrap() {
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
