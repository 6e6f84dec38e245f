//! Reads TOML and JSON as people really save them.

mod decode;
mod diagnose;
mod error;
mod locate;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use diagnose::in_plain_words;
pub use error::{FileError, Position};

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
    /// The first byte outside a comment that was not UTF-8.
    stray_byte: Option<Position>,
}

impl File {
    /// Decodes UTF-8, or UTF-16 that has a byte order mark, with any line ending.
    ///
    /// # Errors
    /// The file is empty, is not text, or has more than `max_bytes`.
    pub fn decode(bytes: &[u8], max_bytes: usize) -> Result<Self, FileError> {
        decode::file(bytes, max_bytes)
    }

    /// The decoded text, with `\n` line endings.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses the file.
    ///
    /// # Errors
    /// It is malformed, cut short, nested past what its parser allows, or not a `T`; or it has a byte
    /// outside a comment that is not UTF-8.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, FileError> {
        if self.stray_byte.is_some() {
            let message = "this has a byte that is not UTF-8; save the file as UTF-8";
            return Err(FileError::new(message, self.stray_byte));
        }
        let text = &self.text;
        let parsed = if self.is_json() {
            serde_json::from_str(text).map_err(|error| diagnose::json_error(text, &error))
        } else {
            toml::from_str(text).map_err(|error| diagnose::toml_error(text, &error))
        };
        parsed.map_err(|error| self.blame_lookalike(error))
    }

    /// Where a dotted path such as `backoff.base` or `steps.2.do` is set, or else its nearest
    /// parent. Names match whatever their case and separators.
    pub fn locate(&self, path: &str) -> Option<Position> {
        let names: Vec<&str> = path.split('.').collect();
        let offset = if self.is_json() {
            locate::in_json(&self.text, &names)
        } else {
            locate::in_toml(&self.text, &names)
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
