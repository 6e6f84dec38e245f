//! Files that users may have stored. Every later version must open these, so never edit one.

use policy_core::call::{CallOptions, ResumeToken, Trace};
use policy_core::evidence::{RetryAdvice, Verdict};
use policy_core::policy::Document;
use policy_core::protocol::http::{Buffered, Reply, judge};
use policy_core::serving::{Duty, Operation};
use policy_core::{RetryHint, Signal, Span};

use crate::driver::{KEYED, start_with};
use crate::test;

const TRACE: &str = include_str!("../fixtures/trace-v1.json");
const TOKEN: &str = include_str!("../fixtures/resume-token-v1.json");

#[test]
fn a_stored_policy_opens() {
    let document = Document::from_bytes(include_bytes!("../fixtures/policy-v1.toml")).unwrap();
    assert_eq!(document.policy().version(), Some("2026-12"));
    assert_eq!(
        document.policy().amplification(),
        2 * (4 + u64::from(document.policy().most_polls()))
    );
    assert_eq!(document.class("probe").unwrap().max_attempts(), 1);
}

#[test]
fn a_stored_policy_with_reply_rules_judges_as_it_did() {
    let text = include_bytes!("../fixtures/policy-v1-replies.toml");
    let document = Document::from_bytes(text).unwrap();
    let policy = document.policy();
    assert_eq!((policy.key_field(), policy.max_polls()), (Some("/request/key"), 5));
    for (status, body, signal, hint) in [
        (201, r#"{"error":{"code":704}}"#, Signal::Rejected, RetryHint::Absent),
        (418, "", Signal::Refused, RetryHint::After(Span::from_secs(2))),
        (500, "stored", Signal::ServerError, RetryHint::Stop),
    ] {
        let header = |name: &str| (name == "x-reason").then_some("throttled");
        let content = Buffered::new(header, Some(body.as_bytes()), || 0);
        let seen = judge(policy, &Reply::new("POST", status), &content);
        assert_eq!((seen.signal(), seen.hint()), (signal, hint));
    }
}

#[test]
fn a_stored_trace_replays() {
    let trace: Trace = serde_json::from_str(TRACE).unwrap();
    let outcome = *trace.replay(|_, _| ()).unwrap().outcome().unwrap();
    assert_eq!(outcome.verdict, Verdict::Succeeded);
    assert_eq!(outcome.attempts, 2);
    assert_eq!(trace.policy().version(), Some("2026-12"));
}

#[test]
fn an_edited_trace_is_noticed() {
    let edited: Trace =
        serde_json::from_str(&TRACE.replace("\"absent\"", "\"committed\"")).unwrap();
    assert_eq!(edited.replay(|_, _| ()).unwrap_err().entry, 2);
}

#[test]
fn a_trace_whose_decisions_have_since_changed_is_explained_to_its_end() {
    let trace: Trace =
        serde_json::from_str(include_str!("../fixtures/trace-v1-in-progress.json")).unwrap();
    let mut steps = 0;
    let (call, changed) = trace.explain(|_, _| steps += 1).unwrap();
    assert!(changed.is_some() && steps == trace.entries().len());
    let outcome = call.outcome().unwrap();
    assert_eq!((outcome.verdict, outcome.attempts), (Verdict::Indeterminate, 3));
}

#[test]
fn a_trace_keeps_its_profile_as_it_was_resolved() {
    let text = include_str!("../fixtures/trace-v1-profile.json");
    let trace: Trace = serde_json::from_str(text).unwrap();
    let (call, _) = trace.explain(|_, _| ()).unwrap();
    assert_eq!(call.outcome().unwrap().verdict, Verdict::Failed);
    let stored: serde_json::Value = serde_json::from_str(text).unwrap();
    let policy = serde_json::to_value(trace.policy()).unwrap();
    assert_eq!(policy["api_replies"], stored["policy"]["api_replies"]);
}

#[test]
fn a_stored_token_resumes_and_a_newer_one_is_refused() {
    let token: ResumeToken = serde_json::from_str(TOKEN).unwrap();
    let resumed = start_with(KEYED, CallOptions::default().resuming(&token, 1_800_000_060_000));
    assert_eq!(resumed.sends(), [0]);
    let newer =
        serde_json::from_str::<ResumeToken>(&TOKEN.replace("\"format\": 1", "\"format\": 2"));
    assert!(newer.unwrap_err().to_string().starts_with("this version reads format 1, not 2"));
}

#[test]
fn a_stored_operation_opens() {
    let operation: Operation =
        serde_json::from_str(include_str!("../fixtures/operation-v1.json")).unwrap();
    assert_eq!(operation.duty(), Duty::Reconcile { effect: 0 });
    assert_eq!(operation.status(()).retry_advice, RetryAdvice::PollAfter);
}
