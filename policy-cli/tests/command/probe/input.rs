//! How the request is given, and what is kept out of the output.

use std::io::ErrorKind;
use std::net::TcpListener;

use policy_core::Signal;
use serde_json::json;

use super::{SAMPLE, Server, assert_agrees_with_the_handler, learn, learned, meaning, probe};
use crate::Folder;

/// An address to which nothing may be sent.
struct Untouched(TcpListener);

impl Untouched {
    fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn url(&self) -> String {
        format!("http://{}/charges", self.0.local_addr().unwrap())
    }

    fn assert_no_connection(&self) {
        self.0.set_nonblocking(true).unwrap();
        assert_eq!(self.0.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn without_yes_nothing_is_sent_and_no_claim_passes() {
    let (address, folder) = (Untouched::new(), Folder::new());
    let arguments = format!("probe {0} {SAMPLE} --count {0}#/total --format json", address.url());
    let plan = folder.indoubt(&format!("{arguments} --retention 10m --save new.toml"), "");
    assert_eq!(plan.exits(0).json()["most_effects"], 30);
    assert!(!folder.0.path().join("new.toml").exists());
    folder.indoubt(&format!("{arguments} --policy -"), "api = 'stripe'").exits(2);
    address.assert_no_connection();
}

#[test]
fn bad_input_is_refused_by_name_before_any_write() {
    let (address, folder) = (Untouched::new(), Folder::new());
    folder.write("mine.toml", "# mine");
    folder.write("large.json", vec![b'1'; (1 << 20) + 1]);
    for (arguments, cause) in [
        ("--save mine.toml", "mine.toml"),
        ("--save nowhere/new.toml", "nowhere"),
        ("-X GET", "-X"),
        ("-H SECRET", "header 1"),
        ("-H Authorization: Bearer SECRET", "quotes"),
        ("--json {SECRET", "--json"),
        ("--json {} -d a=SECRET", "-d"),
        ("--json @large.json", "1 MiB"),
        ("--json @missing.json", "missing.json"),
        ("--json {} --changed-body {}", "--changed-body"),
        ("--json {} --key-field /meta/key", "/meta/key"),
        ("--key-header a:b", "key_header"),
        ("--count SECRET", "--count"),
        ("--retention 2d", "--retention"),
    ] {
        let output = folder.indoubt(&format!("probe {} --yes {arguments}", address.url()), "");
        assert!(!output.err.contains("SECRET"), "{}", output.err);
        output.refuses(cause);
    }
    assert_eq!(folder.read("mine.toml"), "# mine");
    address.assert_no_connection();
}

#[test]
fn json_is_the_body_and_format_chooses_the_report() {
    probe("probe --json {}").refuses("<URL>");
    assert!(probe("probe --format json").exits(2).json()["error"]["message"].is_string());
    probe(&format!("--json probe {}", Untouched::new().url())).refuses("--format json");
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn credentials_are_sent_and_never_shown() {
    let server = Server::node("echoes-credentials");
    let url = server.url.replace("//", "//SECRETuser:SECRET%2Fword@");
    let arguments = format!(
        "probe {url}/charges/SECRET1234567?token=SECRETquery -H X-Token:SECRETheader --settle 20ms \
         --json {{\"password\":\"SECRETbody\",\"cents\":1}} --count {url}/charges?t=SECRET#/total"
    );
    let report = learn(&format!("{arguments} --format json --yes"));
    assert_eq!(meaning(&learned(&report), 423, "{}"), Signal::InProgress);
    let texts = ["", "--format json", "--yes"].map(|more| probe(&format!("{arguments} {more}")));
    let shown = format!("{report}{:?}", texts.map(|output| output.exits(0)));
    assert!(!shown.contains("SECRET") && !shown.contains("U0VDUkVU"), "{shown}");

    let headers = &server.writes()[0]["headers"];
    assert_eq!(headers["authorization"], "Basic U0VDUkVUdXNlcjpTRUNSRVQvd29yZA==");
    assert_eq!(headers["x-token"], "SECRETheader");
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_counter_gets_the_headers_only_on_the_same_server() {
    let (server, other) = (Server::node("refuses-all"), Server::node("keyed"));
    for counter in [&server, &other] {
        let more = format!("-H Authorization:SECRET --count {}/charges#/list", counter.url);
        assert!(!probe(&server.uncounted(&more)).exits(2).out.contains("SECRET"));
    }
    let credential =
        |server: &Server| server.truth("requests")[0]["headers"]["authorization"].clone();
    assert_eq!([&server, &other].map(credential), [json!("SECRET"), json!(null)]);
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn the_key_goes_in_the_field_that_is_named() {
    let server = Server::node("keyed");
    let arguments = server.counted("--key-field /meta/key");
    let report = learn(&arguments.replace("100}", r#"100,"meta":{}}"#));
    assert_agrees_with_the_handler(&report, &server.truth("ran"));
    assert_eq!(learned(&report).key_field(), Some("/meta/key"));
    assert!(server.writes().iter().all(|it| it["headers"]["idempotency-key"].is_null()));
}

#[test]
#[ignore = "needs the servers that ./dev test installs"]
fn a_form_is_sent_with_its_method_and_only_its_amount_is_changed() {
    let server = Server::node("keyed");
    let report = learn(&format!(
        "probe {0}/charges -X DELETE -d user_id=7 -d account=8 -d cents=100 --key-header X-Request-Key \
         --count {0}/charges#/list --settle 20ms --format json --yes",
        server.url
    ));
    assert_agrees_with_the_handler(&report, &server.truth("ran"));
    assert_eq!(learned(&report).key_header(), "X-Request-Key");
    let writes = server.writes();
    assert!(writes.iter().all(|it| it["method"] == "DELETE" && it["body"]["user_id"] == "7"));
    assert_eq!(writes.iter().filter(|it| it["body"]["cents"] == "101").count(), 2);
}
