//! Where the probe must stop, or say that it could not tell.

use policy_core::Destination;

use super::{Server, answer, answers, learned, probe};
use crate::{Folder, indoubt};

const KEYED: &str = "destination = 'idempotency_key'";

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_refused_or_redirected_sample_is_the_last_write() {
    for name in ["refuses-all", "redirects"] {
        let (server, folder) = (Server::node(name), Folder::new());
        let report = folder.indoubt(&server.counted("--save policy.toml"), "").exits(2).json();
        assert_eq!(report["stopped"]["code"], "sample_refused");
        assert_eq!(server.writes().len(), 1);
        assert!(!folder.0.path().join("policy.toml").exists());
    }
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_credential_that_expires_is_not_taken_for_deduplication() {
    let server = Server::node("refuses-from-the-third");
    let report = probe(&server.counted("")).exits(2).json();
    assert_eq!(answer(&report, "repeat"), "could_not_tell");
    assert_eq!(server.writes().len(), 3);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_counter_that_cannot_be_trusted_neither_passes_nor_fails_a_claim() {
    for (name, code) in [("busy-counter", "counter_moved"), ("one-page", "counter_stuck")] {
        let report = indoubt(&Server::node(name).counted("--policy -"), KEYED).exits(2).json();
        assert_eq!(report["stopped"]["code"], code);
        assert_eq!(report["claim"]["conclusion"], "could_not_tell");
    }
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_counter_that_cannot_be_read_costs_no_write() {
    let server = Server::node("keyed");
    for count in ["charges#/missing", "charges", "nowhere#/total"] {
        let arguments = server.uncounted(&format!("--count {}/{count}", server.url));
        assert_eq!(probe(&arguments).exits(2).json()["stopped"]["code"], "counter_unreadable");
    }
    assert_eq!(server.writes().len(), 0);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn an_outage_is_not_taken_for_deduplication() {
    let server = Server::node("repeat-as-503");
    let report = probe(&server.counted("--retention 50ms")).exits(2).json();
    assert_eq!(answers(&report, ["repeat", "cut_retry", "retention"]), ["could_not_tell"; 3]);
    assert_eq!(learned(&report).destination(), Some(Destination::Opaque));
    // Every retry was used, so this is the most that the probe ever sends.
    assert_eq!(server.writes().len(), 30);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_changed_body_that_is_invalid_shows_nothing_about_the_key() {
    let server = Server::node("takes-only-100");
    let report = probe(&server.counted("")).exits(2).json();
    assert_eq!(answer(&report, "changed_body"), "could_not_tell");
    let report = probe(&server.counted(r#"--changed-body {"cents":200}"#)).exits(0).json();
    assert_eq!(answer(&report, "changed_body"), "yes");
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn without_a_counter_only_replies_that_tell_effects_apart_count() {
    for (name, code, expected) in [
        ("unprotected", 0, ["no", "no", "could_not_tell"]),
        ("keyed", 2, ["yes", "yes", "could_not_tell"]),
        ("same-reply", 2, ["could_not_tell"; 3]),
    ] {
        let report = probe(&Server::node(name).uncounted("")).exits(code).json();
        assert_eq!(answers(&report, ["repeat", "concurrent", "cut_retry"]), expected, "{name}");
        assert_eq!(report["counted"], false);
        assert_eq!(learned(&report).destination(), Some(Destination::Opaque));
    }
}
