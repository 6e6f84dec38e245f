use crate::{Folder, indoubt};

const OPAQUE: &str = "destination = 'opaque'";
const AT_LEAST_ONCE: &str = "destination = 'opaque'\ndelivery = 'at_least_once'";

#[test]
fn a_safe_policy_holds_and_the_answer_says_how_far_it_looked() {
    indoubt("check -", OPAQUE)
        .exits(0)
        .prints("up to 3 attempts")
        .prints("Assumptions:")
        .prints("Holds:");
    let report = indoubt("check - --json --attempts 2", OPAQUE).exits(0).json();
    assert_eq!(report["conclusion"], "holds");
    assert_eq!(report["checks"][0]["bounds"]["attempts"], 2);
    assert!(report["checks"][0]["states"].as_u64().unwrap() > 100);
}

#[test]
fn a_saved_counterexample_plays_and_shows_the_duplicate() {
    let folder = Folder::new();
    for name in ["found.toml", "found.json"] {
        let checked = folder.indoubt(&format!("check - --save {name}"), AT_LEAST_ONCE).exits(1);
        assert!(checked.prints("Violated:").has_in_lane(1, "applied 2 times"));
        let played = folder.indoubt(&format!("run {name} --json"), "").exits(1).json();
        assert_eq!(played["run"]["violations"][0]["property"], "no_duplicate");
        assert_eq!(played["mismatches"], serde_json::json!([]));
    }
    assert!(folder.read("found.json").starts_with('{'));
}

#[test]
fn a_weaker_destination_than_declared_breaks_a_promise() {
    let keyed = "destination = 'idempotency_key'";
    indoubt("check - --actual-destination opaque", keyed).exits(1).prints("Violated:");
    indoubt("check - --actual-destination kafka", keyed).refuses("the destinations are");

    let settles = "destination = 'lookup'\nsettle_time = '1s'";
    indoubt("check - --ignore-settle-time", settles).exits(1).prints("Violated:");
}

#[test]
fn a_search_that_is_cut_short_is_no_proof() {
    let output = indoubt("check - --max-states 50", OPAQUE).exits(2);
    let output = output.prints("nothing is proven").prints("Raise --max-states from 50");
    assert!(!output.out.to_lowercase().contains("holds"), "{}", output.out);
    let report = indoubt("check - --max-states 50 --json", OPAQUE).exits(2).json();
    assert_eq!(report["conclusion"], "cut_short");
}

#[test]
fn every_class_is_checked_unless_one_is_named() {
    let policy = format!(
        "{OPAQUE}\n[classes.mail]\ndelivery = 'at_least_once'\n[classes.once]\nmax_attempts = 1"
    );
    indoubt("check -", &policy).exits(1).prints("Violated: under class mail");
    indoubt("check - --class once", &policy).exits(0).prints("Holds: class once");
}

#[test]
fn a_lint_error_fails_the_check() {
    let policy = format!("{OPAQUE}\ndelivery = 'effectively_once'");
    indoubt("check -", policy).exits(1).prints("error[effectively_once_unsupported]");
}

#[test]
fn the_policy_is_never_overwritten() {
    let folder = Folder::new();
    folder.write("policy.toml", AT_LEAST_ONCE);
    folder.indoubt("check policy.toml --save ./policy.toml", "").refuses("this is the input");
    assert_eq!(folder.read("policy.toml"), AT_LEAST_ONCE);
}
