use serde_json::Value;

use crate::{Folder, indoubt};

const TRACE: &str = include_str!("../../../tests/fixtures/trace-v1.json");

fn with_entries(edit: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut trace: Value = serde_json::from_str(TRACE).unwrap();
    trace["rules_version"] = 3.into();
    edit(trace["entries"].as_array_mut().unwrap());
    trace.to_string()
}

fn trace_of(scenario: &str) -> String {
    let folder = Folder::new();
    folder.indoubt("run - --trace call.json", scenario).exits(0);
    folder.read("call.json")
}

fn summary_of(trace: &str) -> Value {
    indoubt("explain - --json", trace).exits(0).json()["summary"].take()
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
fn a_trace_is_found_however_it_was_wrapped_or_quoted() {
    let trace: Value = serde_json::from_str(TRACE).unwrap();
    let (plain, quoted) = (trace.to_string(), Value::from(trace.to_string()).to_string());
    let expected = indoubt("explain -", TRACE).out;
    for log in [
        quoted.clone(),
        format!(r#"{{ "kind": "indeterminate", "trace": {TRACE} }}"#),
        format!("starting {{ not JSON\nWARN in doubt trace={quoted} user=7\ndone"),
        format!(
            "{{\"entries\":[1]}}\n{{\"err\":{{\"outcome\":{{\"trace\":{plain}}}}},\"again\":{quoted}}}"
        ),
    ] {
        assert_eq!(indoubt("explain -", log).exits(0).out, expected);
    }
    let other = with_entries(|entries| entries.truncate(2));
    indoubt("explain -", format!("{plain}\n{other}")).refuses("the traces of several calls");
    indoubt("explain -", "x{\"a\":".repeat(500_000)).refuses("this is not a trace");
}

#[test]
fn a_trace_is_found_in_what_tracing_logs() {
    let (folder, trace) =
        (tempfile::tempdir().unwrap(), serde_json::from_str::<Value>(TRACE).unwrap());
    let (path, expected) = (folder.path().join("service.log"), indoubt("explain -", TRACE).out);
    let logger = || tracing_subscriber::fmt().with_writer(std::fs::File::create(&path).unwrap());
    let as_text = || tracing::warn!(order = 7, %trace, "in doubt");
    let as_string = || tracing::warn!(trace = trace.to_string(), "in doubt");
    let events: [&dyn Fn(); 2] = [&as_text, &as_string];
    for event in events {
        for format in ["full", "pretty", "json"] {
            let subscriber: tracing::Dispatch = match format {
                "full" => logger().with_ansi(true).into(),
                "pretty" => logger().pretty().into(),
                _ => logger().json().into(),
            };
            tracing::dispatcher::with_default(&subscriber, event);
            let log = std::fs::read(&path).unwrap();
            assert_eq!(indoubt("explain -", log).exits(0).out, expected, "{format}");
        }
    }
}

#[test]
fn the_summary_says_until_when_the_key_protects_a_retry() {
    let scenario = "format = 1\nsteps = [{ do = ['call', 'wait 1m'] }]\n[policy]\ndestination = 'idempotency_key'\nkey_retention = '1h'";
    let trace = trace_of(scenario);
    let summary = summary_of(&trace);
    assert_eq!(summary["happened"], "Unknown. Do not treat it as failed.");
    let until = summary["safe_until"].as_str().unwrap();
    assert!(until.starts_with("Until 59 min"), "{until}");
    assert!(indoubt("explain -", trace).out.starts_with("How the call ended"));
}

#[test]
fn the_time_that_the_call_took_counts_toward_a_wait_that_outlasts_the_key() {
    // The key protects a retry until 41.7 s, and the server's hint arrives at 3 s.
    for (hint, instruction) in [("38s", "retry"), ("39s", "check")] {
        let scenario = format!(
            "format = 1
            steps = [{{ do = ['call', 'reset request 1', 'wait 3s', 'overload request 2 for {hint}', 'deliver reply 2'] }}]
            policy = {{ destination = 'idempotency_key', key_retention = '1m', deadline = '10s' }}"
        );
        let summary = summary_of(&trace_of(&scenario));
        assert_eq!(summary["instruction"], instruction);
        let names_a_time = summary["safe_until"].as_str().unwrap().contains("41.6");
        assert_eq!(names_a_time, instruction == "retry", "{summary}");
    }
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
fn a_408_that_the_first_release_took_for_a_refusal_is_not_called_safe_to_retry() {
    let trace = include_str!("../../../tests/fixtures/trace-v1-408.json");
    let summary = summary_of(trace);
    assert!(summary["happened"].as_str().unwrap().contains("check the statuses"), "{summary}");
    assert_eq!(summary["instruction"], "check");
}

#[test]
fn the_status_and_the_rule_that_judged_it_are_named() {
    let output =
        indoubt("explain -", include_str!("../../../tests/fixtures/trace-v1-profile.json"));
    assert!(output.exits(0).has_in_lane(0, "HTTP 402"));
}

#[test]
fn the_summary_fits_a_read_a_rejection_and_a_risked_duplicate() {
    let (lost, answered) =
        ("'reset request 1', 'wait 1s'", "'deliver request 2', 'deliver reply 2'");
    let (repeated, rejected) =
        (format!("{lost}, {answered}"), "'reject request 1', 'deliver reply 1'");
    for (policy, moves, field, words) in [
        ("destination = 'read_only'", &*repeated, "happened", "only reads"),
        ("delivery = 'at_least_once'", &repeated, "happened", "perhaps more than once"),
        ("", rejected, "instruction", "start_afresh"),
        ("", lost, "safe_until", "Not on this evidence"),
    ] {
        let scenario =
            format!("format = 1\nsteps = [{{ do = ['call', {moves}] }}]\n[policy]\n{policy}");
        let summary = summary_of(&trace_of(&scenario));
        assert!(summary[field].as_str().unwrap().contains(words), "{summary}");
    }
}

#[test]
fn a_retry_is_called_safe_only_where_the_instruction_is_to_retry() {
    let summary_after = |moves: &str, attempts: u32| {
        let policy =
            format!("[policy]\ndestination = 'idempotency_key'\nmax_attempts = {attempts}");
        summary_of(&trace_of(&format!(
            "format = 1\nsteps = [{{ do = ['call', {moves}] }}]\n{policy}"
        )))
    };
    let safe = summary_after("'refuse request 1'", 1);
    assert_eq!(safe["instruction"], "retry");
    for (fault, instruction) in
        [("deliver", "nothing"), ("reject", "start_afresh"), ("usurp", "check")]
    {
        let summary = summary_after(&format!("'{fault} request 1', 'deliver reply 1'"), 1);
        assert_eq!(summary["instruction"], instruction);
        assert_ne!(summary["safe_until"], safe["safe_until"]);
    }
    let denied = "'reset request 1', 'wait 1s', 'deny request 2', 'deliver reply 2'";
    assert_eq!(summary_after(denied, 2)["instruction"], "fix_then_retry");
}

#[test]
fn a_trace_is_found_however_a_log_shipper_escaped_or_split_it() {
    let line = format!("in doubt: {}", serde_json::from_str::<Value>(TRACE).unwrap());
    let logfmt = format!("level=warn msg={} user=7", Value::from(line.as_str()));
    let split = |text: &str, dress: fn(&str) -> String| -> String {
        text.as_bytes()
            .chunks(200)
            .map(|part| dress(str::from_utf8(part).unwrap()) + "\n")
            .collect()
    };
    let expected = indoubt("explain -", TRACE).out;
    for log in [
        logfmt.clone(),
        format!("msg={}", Value::from(format!("in doubt: {TRACE}"))),
        format!("msg={}", Value::from(logfmt.as_str())),
        serde_json::json!({ "message": logfmt }).to_string(),
        format!("time,message\n12:00,\"{}\"", line.replace('"', "\"\"")),
        line.replace('"', "\\x22"),
        split(&line, str::to_owned),
        split(&logfmt, |part| format!("2027-01-01T00:00:00Z stdout P {part}")),
        split(&line, |part| serde_json::json!({ "log": part, "stream": "stdout" }).to_string()),
    ] {
        assert_eq!(indoubt("explain -", &log).out, expected, "{log}");
    }
    let other = with_entries(|entries| entries.truncate(2));
    indoubt("explain -", format!("{other}\n{logfmt}")).refuses("several calls");
    indoubt("explain -", &logfmt[..logfmt.len() - 100]).refuses("cut short");
    for cut in
        [&logfmt[..logfmt.len() - 100], &other[..other.len() - 30], &other[..other.len() / 2]]
    {
        for log in [format!("{cut}\n{logfmt}"), format!("{logfmt}\nWARN {cut}")] {
            indoubt("explain -", log).refuses("cut short");
        }
    }
}
