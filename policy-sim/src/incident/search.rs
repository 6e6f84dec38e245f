//! Finds a trace in whatever a logger has wrapped around it.

use policy_core::files::{File, FileError};
use serde_json::{Deserializer, Value};

/// A trace in a string, in a log line that is itself a string in another, and one to spare.
const DEEPEST_QUOTING: usize = 3;

/// The one trace in a file, which may be a trace, an outcome, an error that holds one, or lines of
/// a log. The trace may be JSON within a line of text, or be quoted as a string.
///
/// # Errors
/// There is none, or there are several that differ.
pub fn find_trace(file: &File) -> Result<Value, FileError> {
    let mut found = Vec::new();
    let whole = file.parse::<Value>();
    match whole.clone() {
        Ok(document) => search_value(document, 0, &mut found),
        Err(_) => search_text(file.text(), 0, &mut found),
    }
    let refuse = |message: &str| Err(FileError::new(message, None));
    match (found.pop(), whole) {
        (Some(trace), _) if found.is_empty() => Ok(trace),
        (Some(_), _) => refuse("it holds the traces of several calls; give only the line for one"),
        (None, _) if file.text().contains("entries: [") => {
            refuse("this trace was printed for debugging, not as JSON; log it as JSON instead")
        }
        (None, Err(error)) if file.text().trim_start().starts_with('{') => Err(error),
        (None, Err(error)) => {
            let message =
                format!("this is not a trace, nor a log that holds one ({})", error.message);
            Err(FileError::new(message, error.position))
        }
        (None, _) => refuse("this is not a trace, because it has no `entries`"),
    }
}

fn search_value(value: Value, quoting: usize, found: &mut Vec<Value>) {
    match value {
        Value::Object(ref fields) if is_trace(fields) => {
            // Two are enough to refuse, and a logger may well write one error twice.
            if found.len() < 2 && !found.contains(&value) {
                found.push(value);
            }
        }
        Value::Object(fields) => {
            fields.into_values().for_each(|it| search_value(it, quoting, found))
        }
        Value::Array(items) => items.into_iter().for_each(|it| search_value(it, quoting, found)),
        Value::String(text) if quoting < DEEPEST_QUOTING => search_text(&text, quoting + 1, found),
        _ => {}
    }
}

/// Other things in a log have `entries` too.
fn is_trace(fields: &serde_json::Map<String, Value>) -> bool {
    fields.contains_key("entries") && ["policy", "seed"].iter().any(|it| fields.contains_key(*it))
}

fn search_text(text: &str, quoting: usize, found: &mut Vec<Value>) {
    let mut rest = text.as_bytes();
    while let Some(brace) = rest.iter().position(|byte| *byte == b'{') {
        let is_quoted = brace > 0 && rest[brace - 1] == b'"' && rest.get(brace + 1) == Some(&b'\\');
        rest = &rest[brace - usize::from(is_quoted)..];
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
                (before + error.column()).saturating_sub(1)
            }
            None => return,
        };
        rest = rest.get(used.max(1)..).unwrap_or_default();
    }
}
