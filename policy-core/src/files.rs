//! Reads TOML and JSON as people really save them.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

/// A place in a file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The character within the line.
    pub column: usize,
}

impl Position {
    fn of(text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: before.split('\n').count(),
            column: last_line.chars().count().saturating_add(1),
        }
    }
}

/// Why a file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct FileError {
    /// The cause, in plain words.
    pub message: String,
    /// Where, if the cause has a place.
    pub position: Option<Position>,
}

impl FileError {
    /// An error with a cause and perhaps a place.
    pub fn new(message: impl Into<String>, position: Option<Position>) -> Self {
        Self { message: message.into(), position }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, .. }) = self.position {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl core::error::Error for FileError {}

/// The text of a TOML or JSON file. It is JSON if it starts with `{`.
///
/// ```
/// use policy_core::files::File;
///
/// let file = File::decode(b"\xEF\xBB\xBF[backoff]\r\nbase = 25\r\n", 1_024)?;
/// assert_eq!(file.locate("backoff.base").map(|position| position.line), Some(2));
/// # Ok::<(), policy_core::files::FileError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    text: String,
}

impl File {
    /// Decodes UTF-8, UTF-16 or Latin-1, with or without a byte order mark, and any line ending.
    ///
    /// # Errors
    /// The file is empty, is not text, or has more than `max_bytes`.
    pub fn decode(bytes: &[u8], max_bytes: usize) -> Result<Self, FileError> {
        if bytes.len() > max_bytes {
            return Err(FileError::new(
                format!("the file is over the limit of {max_bytes} bytes"),
                None,
            ));
        }
        let text = match bytes {
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes)?,
            _ => core::str::from_utf8(bytes)
                .map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Cow::Borrowed),
        };
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
        if text.contains('\0') {
            return Err(FileError::new("the file is not text", None));
        }
        let text = unfenced(&text).unwrap_or(text);
        if text.trim().is_empty() {
            return Err(FileError::new("the file is empty", None));
        }
        Ok(Self { text })
    }

    /// The decoded text, with `\n` line endings.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses the file.
    ///
    /// # Errors
    /// It is malformed, cut short, nested past what its parser allows, or not a `T`.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, FileError> {
        if self.is_json() {
            return serde_json::from_str(&self.text)
                .map_err(|error| self.blame_lookalike(json_error(&self.text, &error)));
        }
        toml::from_str(&self.text).map_err(|error| {
            let position = error.span().map(|span| Position::of(&self.text, span.start));
            self.blame_lookalike(FileError::new(describe("TOML", error.message()), position))
        })
    }

    /// Where a dotted path such as `backoff.base` or `steps.2.do` is set, or else its nearest
    /// parent. Names match whatever their case and separators.
    pub fn locate(&self, path: &str) -> Option<Position> {
        let names: Vec<&str> = path.split('.').collect();
        let offset = if self.is_json() {
            locate_json(&self.text, &names)
        } else {
            locate_toml(&self.text, &names)
        };
        offset.map(|offset| Position::of(&self.text, offset))
    }

    /// Word processors and chat put in characters that look like the right ones.
    fn blame_lookalike(&self, mut error: FileError) -> FileError {
        let line = error.position.and_then(|at| self.text.lines().nth(at.line.checked_sub(1)?));
        let lookalike = line.unwrap_or_default().chars().find_map(|character| match character {
            '\u{2018}' | '\u{2019}' | '\u{201C}' | '\u{201D}' => Some("a curly quote"),
            '\u{A0}' | '\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{3000}' => {
                Some("an unusual space")
            }
            _ => None,
        });
        if let Some(lookalike) = lookalike {
            error.message = format!("{} (this line has {lookalike})", error.message);
        }
        error
    }

    fn is_json(&self) -> bool {
        ["{", "//", "/*"].iter().any(|start| self.text.trim_start().starts_with(start))
    }
}

/// The inside of a Markdown code block, on the same lines.
fn unfenced(text: &str) -> Option<String> {
    let (above, rest) = text.split_once("```")?;
    let inside = rest.split_once('\n')?.1.trim_end().strip_suffix("```")?;
    above.trim().is_empty().then(|| format!("{above}\n{inside}"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, FileError> {
    let (pairs, odd) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>();
    text.ok().filter(|_| odd.is_empty()).ok_or_else(|| FileError::new("the file is not text", None))
}

fn describe(format: &str, message: &str) -> String {
    if message.contains("recurs") {
        "the file is nested too deeply".into()
    } else {
        format!("not valid {format}: {}", message.trim_end())
    }
}

fn json_error(text: &str, error: &serde_json::Error) -> FileError {
    let position = Some(Position { line: error.line().max(1), column: error.column().max(1) });
    let full = error.to_string();
    let message = full.rsplit_once(" at line ").map_or(full.as_str(), |(message, _)| message);
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    if error.is_eof() {
        FileError::new("the JSON is cut short", position)
    } else if error.is_syntax()
        && line.as_bytes().get(error.column().saturating_sub(1)) == Some(&b'/')
    {
        FileError::new("JSON cannot have comments; remove them, or use TOML", position)
    } else {
        FileError::new(describe("JSON", message), position)
    }
}

fn locate_toml(text: &str, names: &[&str]) -> Option<usize> {
    use toml::de::{DeTable, DeValue};
    let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut offset) = (&root, None);
    for name in names {
        let child = match value {
            DeValue::Table(table) => table
                .iter()
                .find(|(key, _)| crate::same_name(key.get_ref(), name))
                .map(|(key, child)| (key.span().start, child)),
            DeValue::Array(items) => name
                .parse::<usize>()
                .ok()
                .and_then(|index| items.get(index))
                .map(|child| (child.span().start, child)),
            _ => None,
        };
        let Some((start, child)) = child else { break };
        (value, offset) = (child.get_ref(), Some(start));
    }
    offset
}

/// Raw values borrow from the text, so their addresses give their offsets.
fn locate_json(text: &str, names: &[&str]) -> Option<usize> {
    use alloc::collections::BTreeMap;
    use serde_json::value::RawValue;
    let (mut value, mut offset) = (text, None);
    for name in names {
        let child = match serde_json::from_str::<BTreeMap<String, &RawValue>>(value) {
            Ok(table) => {
                table.into_iter().find(|(key, _)| crate::same_name(key, name)).map(|e| e.1)
            }
            Err(_) => serde_json::from_str::<Vec<&RawValue>>(value)
                .ok()
                .and_then(|items| items.get(name.parse::<usize>().ok()?).copied()),
        };
        let Some(child) = child else { break };
        value = child.get();
        offset = value.as_ptr().addr().checked_sub(text.as_ptr().addr());
    }
    offset
}
