//! Reading the files that users name, and writing the ones they ask for.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use policy_core::files::{File, FileError, Position};
use textwrap::core::display_width;

use crate::answer::{Failure, Place};
use crate::text::printable;

/// How much of a long line is shown on each side of the place.
const EXCERPT_REACH: usize = 45;
/// A parser's message can quote a value of any length.
const MAX_MESSAGE_CHARS: usize = 600;

/// A decoded file, and what to call it.
pub struct Source {
    pub name: String,
    pub file: File,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Source {
    /// Reads one byte past the limit and no more, so endless input is refused too.
    pub fn read(path: &Path, max_bytes: usize) -> Result<Self, Failure> {
        let (name, opened): (_, io::Result<Box<dyn Read>>) = if is_standard_stream(path) {
            ("<stdin>".to_owned(), Ok(Box::new(io::stdin())))
        } else {
            (path.display().to_string(), fs::File::open(path).map(|file| Box::new(file) as _))
        };
        let mut bytes = Vec::new();
        opened
            .and_then(|stream| stream.take(max_bytes as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| failure_in(&name, format!("cannot read it: {error}")))?;
        Self::decode(name, &bytes, max_bytes)
    }

    pub fn decode(name: String, bytes: &[u8], max_bytes: usize) -> Result<Self, Failure> {
        match File::decode(bytes, max_bytes) {
            Ok(file) => Ok(Self { name, file }),
            Err(error) => Err(failure_in(&name, error.message)),
        }
    }

    pub fn failure(&self, error: FileError) -> Failure {
        let mut message = error.message;
        if let Some((end, _)) = message.char_indices().nth(MAX_MESSAGE_CHARS) {
            message.replace_range(end.., "...");
        }
        Failure { message, place: self.place(error.position) }
    }

    pub fn place(&self, position: Option<Position>) -> Place {
        let excerpt = position.and_then(|at| self.excerpt(at)).unwrap_or_default();
        Place { file: Some(self.name.clone()), position, excerpt }
    }

    fn excerpt(&self, at: Position) -> Option<String> {
        let line = self.file.text().lines().nth(at.line.checked_sub(1)?)?;
        let letters: Vec<char> = printable(line).chars().collect();
        let place = at.column.saturating_sub(1).min(letters.len());
        let start = place.saturating_sub(EXCERPT_REACH);
        let end = letters.len().min(start + 2 * EXCERPT_REACH);
        let cut = |is_cut| if is_cut { "..." } else { "" };
        let before = cut(start > 0).to_owned() + &String::from_iter(&letters[start..place]);
        let after = String::from_iter(&letters[place..end]) + cut(end < letters.len());
        let gap = " ".repeat(display_width(&before));
        Some(format!("{:>5} | {before}{after}\n      | {gap}^\n", at.line))
    }
}

/// Refuses, before any long work, an output that has no name or would replace the input.
pub fn check_output(output: Option<&Path>, input: &Path) -> Result<(), Failure> {
    let Some(output) = output else { return Ok(()) };
    if is_standard_stream(output) {
        return Err(Failure::new("this option needs a file name; --json prints the same data"));
    }
    let input = if is_standard_stream(input) { Path::new("/dev/stdin") } else { input };
    match (fs::canonicalize(output), fs::canonicalize(input)) {
        (Ok(written), Ok(read)) if written == read => Err(failure_in(
            &output.display().to_string(),
            "this is the input; write to another file",
        )),
        _ => Ok(()),
    }
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    fs::write(path, text).map_err(|error| {
        failure_in(&path.display().to_string(), format!("cannot write it: {error}"))
    })
}

fn failure_in(name: &str, message: impl Into<String>) -> Failure {
    let place = Place { file: Some(name.to_owned()), ..Place::default() };
    Failure { message: message.into(), place }
}
