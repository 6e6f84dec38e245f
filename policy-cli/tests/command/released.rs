//! Scripts written against the first release: each flag, exit code, file and JSON field.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Folder;

/// Recorded from that release's binary.
const RUNS: &str = include_str!("../../../tests/fixtures/command-v1.json");
const TRACE: &str = include_str!("../../../tests/fixtures/trace-v1.json");

/// Each field as `PATH TYPE`, with `*` for a place in a list. A field that was null is `any`.
fn fields_of(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    found.insert(format!("{path} any"));
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| fields_of(it, &format!("{path}/{name}"), found));
        }
        Value::Array(items) => {
            items.iter().for_each(|it| fields_of(it, &format!("{path}/*"), found));
        }
        Value::Bool(_) => _ = found.insert(format!("{path} boolean")),
        Value::Number(_) => _ = found.insert(format!("{path} number")),
        Value::String(_) => _ = found.insert(format!("{path} string")),
        Value::Null => {}
    }
}

#[test]
fn every_run_keeps_its_exit_code_files_and_fields() {
    let mut lost = Vec::new();
    for run in serde_json::from_str::<Vec<Value>>(RUNS).unwrap() {
        let [arguments, input] = ["arguments", "input"].map(|name| run[name].as_str().unwrap());
        let (folder, mut found) = (Folder::new(), BTreeSet::new());
        let output =
            folder.indoubt(&format!("--json {arguments}"), input.replace("trace-v1.json", TRACE));
        assert_eq!(output.code, run["exits"], "{arguments}: {}", output.out);
        for (name, start) in run["writes"].as_object().unwrap() {
            assert!(folder.read(name).starts_with(start.as_str().unwrap()), "{arguments}: {name}");
        }
        fields_of(&output.json(), "", &mut found);
        let fields = run["fields"].as_array().unwrap().iter().filter_map(Value::as_str);
        lost.extend(
            fields.filter(|it| !found.contains(*it)).map(|it| format!("{arguments}: {it}")),
        );
    }
    assert!(lost.is_empty(), "{lost:#?}");
}
