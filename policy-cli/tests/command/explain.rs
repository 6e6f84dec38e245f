use serde_json::Value;

use crate::{Folder, indoubt};

const TRACE: &str = include_str!("../../../tests/fixtures/trace-v1.json");

fn with_entries(edit: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut trace: Value = serde_json::from_str(TRACE).unwrap();
    trace["rules_version"] = 2.into();
    edit(trace["entries"].as_array_mut().unwrap());
    trace.to_string()
}

#[test]
fn a_trace_is_told_step_by_step_with_no_claim_to_the_truth() {
    let output = indoubt("explain -", TRACE)
        .exits(0)
        .prints("no lane for what really happened")
        .prints("Verdict: succeeded")
        .prints("1 attempt could still land");
    assert!(output.has_in_lane(0, "lookup 1 finds: absent"));
    assert!(output.has_in_lane(1, "send attempt 2 (retry)"));
    assert_eq!(indoubt("explain - --json", TRACE).json()["outcome"]["attempts"], 2);
}

#[test]
fn an_edited_trace_gets_no_verdict() {
    let edited = with_entries(|entries| entries[1]["at"] = "200ms".into());
    let output =
        indoubt("explain -", &edited).exits(1).prints("at step 2 this engine decides otherwise");
    assert!(!output.out.contains("Verdict"));
    let report = indoubt("explain - --json", &edited).exits(1).json();
    assert_eq!((report["diverges_at_step"].as_u64(), report.get("outcome")), (Some(2), None));
}

#[test]
fn an_unfinished_trace_says_so() {
    indoubt("explain -", with_entries(|entries| entries.truncate(2)))
        .exits(0)
        .prints("Verdict: indeterminate")
        .prints("The trace ends before the call did.");
    indoubt("explain -", with_entries(Vec::clear)).refuses("the trace has no steps");
}

#[test]
fn another_kind_of_file_is_named_as_such() {
    indoubt("explain -", "deadline = '1s'").refuses("this is not a trace");
}

#[test]
fn a_scenario_can_save_a_trace_to_explain() {
    let folder = Folder::new();
    folder.indoubt("run reset-before-write --trace call.json", "").exits(0);
    folder.indoubt("explain call.json", "").exits(0).prints("not_sent");
    folder.indoubt("run lost-response --trace none.json", "").refuses("there is no trace to save");
}

#[test]
fn a_whole_saved_outcome_is_explained_by_its_trace() {
    let trace = include_str!("../../../tests/fixtures/trace-v1.json");
    let outcome = format!(r#"{{ "kind": "indeterminate", "trace": {trace} }}"#);
    assert_eq!(indoubt("explain -", outcome).exits(0).out, indoubt("explain -", trace).out);
}

#[test]
fn a_trace_from_other_rules_is_told_to_its_end_with_a_note() {
    let trace = include_str!("../../../tests/fixtures/trace-v1-in-progress.json");
    indoubt("explain -", trace)
        .exits(0)
        .prints("3 attempts")
        .prints("Another release made this trace");
}

#[test]
fn the_status_and_the_rule_that_judged_it_are_named() {
    let output =
        indoubt("explain -", include_str!("../../../tests/fixtures/trace-v1-profile.json"));
    assert!(output.exits(0).has_in_lane(0, "HTTP 402"));
}
