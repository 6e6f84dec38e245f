//! Finds a trace in whatever a logger, and the log's shipper, have wrapped around it.

use policy_core::call::Trace;
use policy_core::files::{File, FileError, in_plain_words};
use serde_json::{Deserializer, Value};

use super::what_to_give_instead;

const SEVERAL: &str = "it holds the traces of several calls; give only the line for one";
const ONE_IS_CUT: &str =
    "it holds several traces, and one is cut short; give only the whole line for one call";
/// Wherever a trace is cut, and in whatever order its keys are, one of these comes early.
const TRACE_KEYS: [&str; 3] =
    [r#""rules_version":"#, r#""assumed_destination":"#, r#""event":"wake""#];
/// A trace in a string, in a log line that is itself a string in another, and one to spare.
const DEEPEST_QUOTING: usize = 3;
/// How CSV, nginx and HTML write a quote.
const OTHER_QUOTES: [&str; 3] = ["\"\"", "\\x22", "&quot;"];
/// What Kubernetes puts between the time and each part of a line.
const CONTAINER_MARKS: [&str; 4] = [" stdout P ", " stdout F ", " stderr P ", " stderr F "];

#[derive(Default)]
struct Found {
    whole: Vec<Value>,
    /// Of whole ones, repeats included.
    sightings: usize,
    has_cut_trace: bool,
}

/// The one trace in a file, or the one [stored operation](is_stored_operation). The file may be an
/// outcome, an error that holds one, or lines of a log. The JSON may be within a line of text, be
/// quoted, or be split over lines.
///
/// # Errors
/// There is none, or there are several that differ.
pub fn find_incident(file: &File) -> Result<Value, FileError> {
    let (text, mut found) = (file.text(), Found::default());
    let whole = file.parse::<Value>();
    match whole.clone() {
        Ok(document) => search_value(document, 0, &mut found),
        Err(_) => {
            search_text(text, 0, &mut found);
            // What was only split is whole again.
            found.has_cut_trace = false;
            search_text(&rejoined(text), 0, &mut found);
        }
    }
    let broken_json = whole.err().filter(|_| text.trim_start().starts_with('{'));
    let refusal = match (found.whole.pop(), what_to_give_instead(text), broken_json) {
        (Some(_), ..) if found.has_cut_trace => ONE_IS_CUT.to_owned(),
        (Some(incident), ..) if found.whole.is_empty() => return Ok(incident),
        (Some(_), ..) => SEVERAL.to_owned(),
        (None, Some(remedy), _) => remedy,
        (None, None, Some(error)) => return Err(error),
        (None, None, None) => "this is not a trace, nor a log that holds one".into(),
    };
    Err(FileError::new(refusal, None))
}

/// Whether this is the JSON from `indoubt operations show`.
pub fn is_stored_operation(document: &Value) -> bool {
    document.get("story").is_some() && document.get("summary").is_some()
}

/// A trace with at least one step.
pub fn read_trace(document: Value) -> Result<Trace, String> {
    let trace: Trace = serde_json::from_value(document)
        .map_err(|error| format!("the trace is not valid: {}", in_plain_words(&error)))?;
    if trace.entries().is_empty() { Err("the trace has no steps".to_owned()) } else { Ok(trace) }
}

/// Other things in a log have `entries` too.
fn is_trace(value: &Value) -> bool {
    let has = |name: &str| value.get(name).is_some();
    has("entries") && (has("policy") || has("seed"))
}

/// Undoes the splitting of a long line by a terminal, Docker or Kubernetes.
fn rejoined(text: &str) -> String {
    let mut whole = String::new();
    for line in text.lines() {
        let record: Value = serde_json::from_str(line).unwrap_or_default();
        let marked = CONTAINER_MARKS.iter().find_map(|mark| Some(line.split_once(mark)?.1));
        whole += record["log"].as_str().or(marked).unwrap_or(line);
    }
    whole
}

fn search_value(value: Value, quoting: usize, found: &mut Found) {
    match value {
        _ if is_trace(&value) || is_stored_operation(&value) => {
            found.sightings += 1;
            // Two are enough to refuse, and a logger may well write one error twice.
            if found.whole.len() < 2 && !found.whole.contains(&value) {
                found.whole.push(value);
            }
        }
        Value::Object(fields) => {
            fields.into_values().for_each(|it| search_value(it, quoting, found))
        }
        Value::Array(items) => items.into_iter().for_each(|it| search_value(it, quoting, found)),
        Value::String(text) => search_text(&text, quoting + 1, found),
        _ => {}
    }
}

/// Searches the text as it is, and then with one layer of quoting taken off.
fn search_text(text: &str, quoting: usize, found: &mut Found) {
    if quoting > DEEPEST_QUOTING {
        return;
    }
    search_braces(text, quoting, found);
    let is_quoted_with = |quote: &&str| text.contains(&format!("entries{quote}"));
    if let Some(quote) = OTHER_QUOTES.into_iter().find(is_quoted_with) {
        search_text(&text.replace(quote, "\""), quoting + 1, found);
    } else if is_quoted_with(&"\\") {
        search_text(&unescaped(text), quoting + 1, found);
    }
}

/// logfmt and most languages' printed strings escape as JSON does.
fn unescaped(text: &str) -> String {
    let parts = text.split("\\\\").map(|part| part.replace("\\\"", "\"").replace("\\n", "\n"));
    parts.collect::<Vec<_>>().join("\\")
}

fn search_braces(text: &str, quoting: usize, found: &mut Found) {
    let mut rest = text.as_bytes();
    while let Some(brace) = rest.iter().position(|byte| *byte == b'{') {
        rest = &rest[brace..];
        let mut values = Deserializer::from_slice(rest).into_iter::<Value>();
        // Going on from a fault, rather than from the next brace, reads each byte once.
        let used = match values.next() {
            Some(Ok(value)) => {
                search_value(value, quoting, found);
                values.byte_offset()
            }
            Some(Err(error)) => {
                let lines = rest.split_inclusive(|byte| *byte == b'\n');
                let before: usize =
                    lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
                let read =
                    String::from_utf8_lossy(rest.get(..before + error.column()).unwrap_or(rest));
                if TRACE_KEYS.iter().any(|key| read.contains(key)) {
                    // It may be only what is around the trace that is broken.
                    let sightings = found.sightings;
                    search_braces(&read[1..], quoting, found);
                    found.has_cut_trace |= found.sightings == sightings;
                }
                // The fault may be the first letter of an object that was a string: `"{"format"`.
                (before + error.column()).saturating_sub("{\"f".len())
            }
            None => return,
        };
        rest = rest.get(used.max(1)..).unwrap_or_default();
    }
}
