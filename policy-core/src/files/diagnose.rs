//! Says what is wrong with a file in its author's terms. A parser speaks of tokens and Rust types.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::Display;

use super::{FileError, Position};

const TOO_DEEP: &str = "the file is nested too deeply";

/// Rewords what serde says of a value that does not fit its type. Other messages are unchanged.
///
/// ```
/// let error = serde_json::from_value::<u32>("three".into()).unwrap_err();
/// assert_eq!(policy_core::files::in_plain_words(&error), "a value must be a whole number");
/// ```
pub fn in_plain_words(error: &dyn Display) -> String {
    let message = error.to_string();
    let (fault, wanted) = message.rsplit_once(", expected ").unwrap_or((&message, ""));
    let name = fault.split('`').nth(1).unwrap_or_default();
    let is = |start: &str| fault.starts_with(start);
    if is("missing field") {
        format!("`{name}` is missing")
    } else if is("duplicate field") {
        format!("`{name}` is set twice")
    } else if is("unknown field") {
        format!("unknown key `{name}`; use {wanted}")
    } else if is("unknown variant") {
        format!("unknown value `{name}`; use {wanted}")
    } else if is("invalid type") || is("invalid value") || is("invalid length") {
        format!("a value must be {}", kind_of_value(wanted))
    } else if fault.ends_with("overflowed") {
        "a number is too large".into()
    } else {
        message
    }
}

fn kind_of_value(wanted: &str) -> &str {
    match wanted {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a string" | "string or map" => "text in quotes",
        "a sequence" => "a list",
        _ if wanted == "a map" || wanted.starts_with("struct ") => "a table",
        _ if wanted.contains("variant") || wanted.contains("enum") => "the name of one choice",
        _ => wanted,
    }
}

pub(super) fn toml_error(text: &str, error: &toml::de::Error) -> FileError {
    let span = error.span().unwrap_or_default();
    let message = error.message();
    let cause = if toml::de::DeTable::parse(text).is_ok() {
        in_plain_words(&message.trim_end())
    } else if message.contains("recurs") {
        TOO_DEEP.into()
    } else if message.contains("duplicate key") || message.contains("cannot extend") {
        format!("`{}` is set twice", text.get(span.clone()).unwrap_or_default())
    } else {
        format!("not valid TOML: {}", toml_remedy(text, span.start, message))
    };
    FileError::new(cause, error.span().map(|span| Position::of(text, span.start)))
}

fn toml_remedy(text: &str, offset: usize, message: &str) -> String {
    let (before, after) = text.split_at_checked(offset).unwrap_or((text, ""));
    let start = before.rfind(['\n', '=', ',', '[', '{']).map_or(0, |at| at.saturating_add(1));
    let (lead, rest) = text.split_at_checked(start).unwrap_or(("", text));
    let word = rest.split(['\n', ',', ']', '}', '#']).next().unwrap_or_default().trim();
    let line_so_far = before.rsplit('\n').next().unwrap_or_default();
    let is_value = (line_so_far.contains('=') || message.contains("quoted"))
        && !lead.ends_with('{')
        && !word.contains('=');
    let is_quoted = word.contains(['"', '\'', '\u{201C}', '\u{2018}']);
    let is_split_number =
        word.starts_with(|it: char| it.is_ascii_digit()) && after.starts_with(',');
    let lacks_comma =
        lead.ends_with(['[', ',']) && word.contains(' ') && !word.contains('=') && is_value;
    let remedy = if message.contains("escape") || message.contains("unicode") {
        "write a backslash twice, or put the text in single quotes"
    } else if message.contains("unclosed") {
        "a bracket is not closed"
    } else if message.contains("comma between") || message.contains("extra comma") || lacks_comma {
        "put one comma between items"
    } else if format!("{line_so_far}{}", after.lines().next().unwrap_or_default())
        .contains('\u{A0}')
    {
        "use plain spaces"
    } else if is_split_number {
        "write a number with no comma, as in 1000 or 1.5"
    } else if !is_value {
        "a line must be `key = value`, a [table] heading or a # comment"
    } else if word.is_empty() || is_quoted {
        "give one value after the =, with any text between two straight quotes"
    } else {
        return format!("put text in quotes, as in \"{word}\"");
    };
    remedy.into()
}

pub(super) fn json_error(text: &str, error: &serde_json::Error) -> FileError {
    let position = Position { line: error.line().max(1), column: error.column().max(1) };
    let full = error.to_string();
    let message = full.rsplit_once(" at line ").map_or(full.as_str(), |(message, _)| message);
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let cause = if error.is_eof() {
        "the JSON is cut short".into()
    } else if !error.is_syntax() {
        in_plain_words(&message)
    } else if message.contains("recurs") {
        TOO_DEEP.into()
    } else if line.as_bytes().get(error.column().saturating_sub(1)) == Some(&b'/') {
        "JSON cannot have comments; remove them, or use TOML".into()
    } else {
        format!("not valid JSON: {}", json_remedy(message))
    };
    FileError::new(cause, Some(position))
}

fn json_remedy(message: &str) -> &'static str {
    const REMEDIES: [(&str, &str); 7] = [
        ("trailing comma", "remove the comma after the last item"),
        ("trailing", "there is more text after its closing brace"),
        ("key must", "put each key in double quotes"),
        ("`:`", "put a colon between a key and its value"),
        ("`,`", "put commas between items, and text in double quotes"),
        ("escape", "write a backslash twice"),
        ("control", "text must end with a double quote, on the same line"),
    ];
    let known = REMEDIES.iter().find(|(sign, _)| message.contains(sign));
    known.map_or("a value must be a plain number, true, false, or text in double quotes", |it| it.1)
}
