//! `--policy`, and the policies that the probe writes for APIs with one flaw each.

use policy_core::{Destination, Signal, Span};
use serde_json::Value;

use super::{
    Server, answer, assert_agrees_with_the_handler, assert_check_proves_the_policy, learn, learned,
    meaning, probe,
};
use crate::indoubt;

const KEYED: &str = "destination = 'idempotency_key'\nkey_retention = '1h'";

fn check_claim(server: &Server, policy: &str, more: &str, code: i32) -> Value {
    indoubt(&server.counted(&format!("--policy - {more}")), policy).exits(code).json()
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_duplicate_in_any_one_trial_contradicts_a_keyed_policy() {
    for (name, question) in [
        ("no-lock", "concurrent"),
        ("unlocks-on-close", "cut_retry"),
        ("runs-changed-body", "changed_body"),
    ] {
        let server = Server::node(name);
        let report = check_claim(&server, KEYED, "", 1);
        assert_agrees_with_the_handler(&report, &server.truth("ran"));
        assert_eq!([answer(&report, "repeat"), answer(&report, question)], ["yes", "no"], "{name}");
        assert_eq!(report["claim"]["setting"], "destination");
    }
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_key_that_is_forgotten_early_contradicts_key_retention() {
    let report = check_claim(&Server::node("forgets"), KEYED, "--retention 50ms", 1);
    assert_eq!(answer(&report, "retention"), "no");
    assert_eq!(report["claim"]["setting"], "key_retention");

    let brief = "destination = 'idempotency_key'\nkey_retention = '40ms'";
    let report = check_claim(&Server::node("forgets"), brief, "--retention 50ms", 2);
    assert_eq!(report["claim"]["conclusion"], "could_not_tell");
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_put_that_duplicates_contradicts_the_default_but_not_opaque() {
    let server = Server::node("unprotected");
    let report = check_claim(&server, "deadline = '5s'", "-X PUT", 1);
    assert_eq!(report["claim"]["destination"], "idempotent");
    check_claim(&server, "[classes.mail]\ndestination = 'opaque'", "-X PUT --class mail", 0);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_reply_that_would_be_misread_contradicts_a_policy_until_its_rule_is_learned() {
    let server = Server::node("busy-as-402");
    assert_eq!(check_claim(&server, KEYED, "", 1)["claim"]["setting"], "replies");

    let report = learn(&server.counted("--retention 50ms"));
    assert_eq!(answer(&report, "retention"), "yes");
    let policy = learned(&report);
    let meaning_of = |code| meaning(&policy, 402, &format!(r#"{{"error":{{"code":"{code}"}}}}"#));
    assert_eq!(
        ["still_running", "key_in_use", "declined"].map(meaning_of),
        [Signal::InProgress, Signal::IdentityConflict, Signal::Rejected]
    );
    assert_check_proves_the_policy(&report);
    check_claim(&server, report["policy"].as_str().unwrap(), "", 0);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_rejection_of_a_repeat_is_not_left_to_read_as_no_effect() {
    let report = learn(&Server::node("repeat-as-402").counted(""));
    assert_eq!([answer(&report, "repeat"), answer(&report, "replayed")], ["yes", "no"]);
    let policy = learned(&report);
    assert_eq!(policy.destination(), Some(Destination::IdempotencyKey));
    assert_eq!(meaning(&policy, 402, "{}"), Signal::Unrecognised);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_retention_that_outlasts_a_call_is_written_to_the_policy() {
    let output = probe(&Server::node("keyed").counted("--retention 40s"));
    assert!(!output.err.is_empty(), "a long wait is announced");
    let report = serde_json::from_str(&output.out).unwrap();
    let contract = learned(&report).contract(Destination::Opaque);
    assert_eq!(contract.key_retention(), Span::from_secs(40));
}
