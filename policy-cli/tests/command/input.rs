//! What every subcommand does with bad input and with awkward output.

use std::io::Write;

use crate::{Folder, Output, indoubt};

const COMMANDS: [&str; 5] = ["lint", "check", "run", "explain", "storm"];

#[test]
fn an_unusable_file_gets_its_cause_in_words_and_in_json() {
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    for (input, cause) in [
        (String::new(), "the file is empty"),
        ("{\"deadline\": \"1".to_owned(), "the JSON is cut short"),
        ("deadline = \"1".to_owned(), "not valid TOML"),
        ("\0\0\0\0".to_owned(), "the file is not text"),
        (format!("{{\"a\": {deep}}}"), "nested"),
        (format!("a = {deep}"), "nested"),
    ] {
        // Only JSON can be a trace, so other text is not read as TOML.
        let is_toml = input.contains(" = ");
        for command in COMMANDS.into_iter().filter(|it| !is_toml || *it != "explain") {
            let output = indoubt(&format!("{command} -"), &input);
            assert!(output.err.len() < 500, "{}", output.err);
            output.refuses(cause);
            let report = indoubt(&format!("{command} - --json"), &input).exits(2).json();
            assert!(report["error"]["message"].as_str().unwrap().contains(cause), "{report}");
        }
    }
}

#[test]
fn endless_input_refuses() {
    let folder = Folder::new();
    for command in COMMANDS {
        let mut child = folder.start(&format!("{command} -"));
        let mut input = child.stdin.take().unwrap();
        while input.write_all(&[b'#'; 4_096]).is_ok() {}
        Output::of(child).refuses("over the limit");
    }
}

#[test]
fn a_missing_file_or_a_folder_is_named() {
    for command in COMMANDS {
        indoubt(&format!("{command} no.toml"), "").refuses("no.toml: error: cannot read it");
        indoubt(&format!("{command} ."), "").refuses(".: error: cannot read it");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let policy = "deadline = '1s'\n[backoff]\njitter = 'none'\n";
    let windows = format!("\u{FEFF}{}", policy.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(indoubt("lint -", utf16).exits(0).out, indoubt("lint -", policy).out);
}

#[test]
fn a_mistake_on_the_command_line_is_unusable_input() {
    indoubt("lnit", "").refuses("lint");
    let report = indoubt("lint --json", "").exits(2).json();
    assert!(report["error"]["message"].as_str().unwrap().contains("<POLICY>"));
    indoubt("--help", "").exits(0).prints("Exit codes:");
}

#[test]
fn a_closed_pipe_changes_nothing() {
    let folder = Folder::new();
    let mut child = folder.start("lint -");
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"cleanup_reserve = '1h'").unwrap();
    assert_eq!(Output::of(child).exits(1).err, "");
}

#[test]
fn users_text_never_reaches_the_terminal_as_control_codes() {
    let (raw, escaped) = ("\u{1b}[2J\u{9b}\u{7f}\u{202e}", r"\u001b[2J\u009b\u007f\u202e");
    let scenario = include_str!("../../../policy-sim/scenarios/lost-response.toml")
        .replace("The lost response", escaped)
        .replace("export object", escaped);
    for (arguments, input) in [
        ("run -".to_owned(), scenario.clone()),
        ("lint -".to_owned(), format!("deadline = {raw}")),
        (format!("lint - --class {raw}"), "{}".to_owned()),
        (format!("lint {raw}"), String::new()),
        (format!("storm - --duration {raw}"), String::new()),
    ] {
        for json in ["", "--json"] {
            let Output { out, err, .. } = indoubt(&format!("{arguments} {json}"), &input);
            let shown = out + &err;
            assert!(!shown.is_empty());
            assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}']), "{shown:?}");
        }
    }
    assert_eq!(indoubt("run - --json", scenario).json()["title"], raw);
}
