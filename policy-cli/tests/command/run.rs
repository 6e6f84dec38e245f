use crate::{Folder, indoubt};

const LOST_RESPONSE: &str = include_str!("../../../policy-sim/scenarios/lost-response.toml");

#[test]
fn the_truth_stays_in_its_own_lane() {
    let output = indoubt("run lost-response", "").exits(0).prints("Verdict: succeeded");
    for truth in ["destination: commits", "ack 1 is lost", "applied once"] {
        assert!(output.has_in_lane(1, truth) && !output.has_in_lane(0, truth), "{truth}");
    }
    assert!(output.has_in_lane(0, "recover_same_operation"));
    assert!(output.out.lines().all(|line| line.chars().count() <= 100));
}

#[test]
fn an_ending_can_be_chosen() {
    indoubt("run Lost_Response --ending d", "").exits(0).prints("Advice: manual_review");
    assert_eq!(indoubt("run - --ending b --json", LOST_RESPONSE).exits(0).json()["ending"], "B");
    indoubt("run lost-response --ending z", "").refuses("the endings are: A, B, C, D");
}

#[test]
fn every_listed_scenario_plays_and_fails_only_for_a_broken_promise() {
    let list = indoubt("run --list --json", "").exits(0).json();
    let scenarios = list["scenarios"].as_array().unwrap();
    assert_eq!(scenarios.len(), policy_sim::BUILT_IN.len());
    for scenario in scenarios {
        let name = scenario["name"].as_str().unwrap();
        let output = indoubt(&format!("run {name} --json"), "");
        let played = output.json();
        assert_eq!(played["mismatches"], serde_json::json!([]), "{name}");
        let broke_a_promise = played["run"]["violations"] != serde_json::json!([]);
        assert_eq!(output.code, i32::from(broke_a_promise), "{name}");
    }
    indoubt("run evt-4821", "").exits(1).prints("an effect happened twice");
}

#[test]
fn a_wrong_expectation_fails() {
    let wrong = LOST_RESPONSE.replacen("advice = \"wait\"", "advice = \"poll_after\"", 1);
    indoubt("run -", wrong).exits(1).prints("step 1: expected advice poll_after, got wait");
}

#[test]
fn an_impossible_move_refuses_with_its_line() {
    let impossible = LOST_RESPONSE.replacen("deliver request 1", "deliver request 9", 1);
    let line = impossible.lines().position(|line| line.contains("request 9")).unwrap() + 1;
    indoubt("run -", impossible).refuses(&format!("<stdin>:{line}:"));
}

#[test]
fn a_file_wins_over_a_built_in_name_and_a_slip_gets_a_suggestion() {
    let folder = Folder::new();
    folder.write("lost-response", LOST_RESPONSE.replace("The lost response", "My own"));
    folder.indoubt("run lost-response", "").exits(0).prints("My own");
    indoubt("run lost-respons", "").refuses("did you mean `lost-response`?");
    indoubt("run missing.toml", "").refuses("missing.toml: error: cannot read it");
}

#[test]
fn a_caller_that_crashed_has_no_verdict_of_failure() {
    let scenario =
        "format = 1\n[policy]\n[[steps]]\ndo = ['call', 'deliver request 1', 'caller crashes']";
    indoubt("run -", scenario).exits(0).prints("Verdict: indeterminate");
}

#[test]
fn a_setting_that_would_be_ignored_or_misread_is_refused_at_its_line() {
    for (scenario, words) in [
        (
            "[policy]\ndestination = 'opaque'\n[[effects]]\nname = 'a'\ndestination = 'lookup'",
            "behaves_as",
        ),
        ("[policy]\n[caller]\ndeadline = '1s'", "set the deadline there"),
        ("[policy]\n[[steps]]\ndo = ['wait 2']", "`wait 2s`"),
        ("[policy]\ndeadline = '1s'\nmax_atempts = 2", "max_atempts = 2"),
    ] {
        indoubt("run -", format!("format = 1\n{scenario}\n[[steps]]\ndo = ['call']"))
            .refuses(words);
    }
}

#[test]
fn a_scenario_can_have_only_endings() {
    let scenario = "format = 1\n[policy]\n[[endings]]\nid = 'a'\nsteps = [{ do = ['call'] }]";
    indoubt("run -", scenario).exits(0).prints("attempt 1 sent");
}
