//! `indoubt probe`, judged by what each server's handler really ran. The servers are in
//! `tests/probe`.

mod claims;
mod doubt;
mod input;
mod real_servers;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use policy_core::policy::Document;
use policy_core::protocol::http::Reply;
use policy_core::{Policy, Signal};
use serde_json::Value;

use crate::{Folder, Output};

const SAMPLE: &str = r#"--json {"cents":100} --settle 20ms"#;

struct Server {
    process: Child,
    url: String,
}

fn servers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/probe")
}

impl Server {
    fn node(name: &str) -> Self {
        Self::start(Command::new("node").args(["serve.js", name]))
    }

    fn start(command: &mut Command) -> Self {
        let command = command.current_dir(servers()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("./dev test installs the servers");
        let mut port = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut port).unwrap();
        assert!(!port.is_empty(), "the server did not start");
        Self { process, url: format!("http://127.0.0.1:{}", port.trim()) }
    }

    /// The arguments of a probe that counts the effects.
    fn counted(&self, more: &str) -> String {
        self.uncounted(&format!("--count {}/charges#/total {more}", self.url))
    }

    fn uncounted(&self, more: &str) -> String {
        format!("probe {}/charges {SAMPLE} --format json --yes {more}", self.url)
    }

    fn truth(&self, part: &str) -> Vec<Value> {
        let request = ureq::get(format!("{}/truth", self.url)).config().proxy(None).build();
        let text = request.call().unwrap().body_mut().read_to_string().unwrap();
        serde_json::from_str::<Value>(&text).unwrap()[part].as_array().unwrap().clone()
    }

    fn writes(&self) -> Vec<Value> {
        self.truth("requests").into_iter().filter(|it| it["method"] != "GET").collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn answer<'a>(report: &'a Value, code: &str) -> &'a str {
    let questions = report["questions"].as_array().unwrap();
    questions.iter().find(|it| it["code"] == code).unwrap()["answer"].as_str().unwrap()
}

fn answers<'a, const N: usize>(report: &'a Value, codes: [&str; N]) -> [&'a str; N] {
    codes.map(|code| answer(report, code))
}

/// `ran` has the key of each run of the handler.
#[track_caller]
fn assert_agrees_with_the_handler(report: &Value, ran: &[Value]) {
    let trials = report["trials"].as_array().unwrap();
    // A later trial can continue an earlier one's key, and then counts the effects of both.
    for last in trials.iter().filter_map(|it| trials.iter().rfind(|last| last["key"] == it["key"]))
    {
        let runs = ran.iter().filter(|key| **key == last["key"]).count();
        assert_eq!(last["effects"], runs, "{last}");
    }
    let ran_twice = BTreeSet::from_iter(ran.iter().map(Value::as_str)).len() < ran.len();
    assert_eq!(report["conclusion"], if ran_twice { "duplicates" } else { "deduplicates" });
    assert!(report["writes"].as_u64().unwrap() <= 30);
}

fn learned(report: &Value) -> Policy {
    Document::from_bytes(report["policy"].as_str().unwrap().as_bytes()).unwrap().policy().clone()
}

fn meaning(policy: &Policy, status: u16, body: &str) -> Signal {
    policy_sim::read_reply(policy, &Reply::new("POST", status), &[], Some(body), 0).signal()
}

/// Probes with `--save`, and has `lint` pass the file.
fn learn(arguments: &str) -> Value {
    let folder = Folder::new();
    let report = folder.indoubt(&format!("{arguments} --save policy.toml"), "").exits(0).json();
    assert_eq!(report["policy"], folder.read("policy.toml"));
    let lint = folder.indoubt("lint policy.toml --json", "").exits(0).json();
    let mut findings = lint["findings"].as_array().unwrap().iter();
    assert!(findings.all(|it| it["code"] == "key_retention_assumed"), "{lint}");
    report
}

/// The search takes seconds, so only some tests ask for it.
fn assert_check_proves_the_policy(report: &Value) {
    let check = crate::indoubt("check - --json", report["policy"].as_str().unwrap());
    assert_eq!(check.exits(0).json()["conclusion"], "holds");
}

fn probe(arguments: &str) -> Output {
    crate::indoubt(arguments, "")
}
