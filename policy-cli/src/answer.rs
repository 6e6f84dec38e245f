//! What a subcommand has to say, and the one place that prints it.

use std::io::{self, Write};
use std::process::ExitCode;

use policy_core::files::Position;
use serde::Serialize;
use serde_json::{Value, json};

use crate::text::{is_unprintable, printable};

/// Each is its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    Fault = 1,
    NoAnswer = 2,
}

impl Status {
    /// A fault that was found stands, even if the rest of the work was cut short.
    pub fn of(found_fault: bool, cut_short: bool) -> Self {
        match (found_fault, cut_short) {
            (true, _) => Self::Fault,
            (false, true) => Self::NoAnswer,
            (false, false) => Self::Fine,
        }
    }
}

pub struct Answer {
    pub status: Status,
    pub text: String,
    pub json: Value,
}

/// Input that cannot be used.
#[derive(Debug, Default, Serialize)]
pub struct Failure {
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
}

/// Where a message points.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Place {
    pub file: Option<String>,
    pub position: Option<Position>,
    /// The line itself, with a caret under it.
    #[serde(skip)]
    pub excerpt: String,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: Place::default() }
    }
}

impl Place {
    /// The message as compilers write it, so that editors can jump to the line.
    pub fn annotate(&self, message: &str) -> String {
        let prefix = match (&self.file, self.position) {
            (Some(file), Some(at)) => format!("{file}:{}:{}: ", at.line, at.column),
            (Some(file), None) => format!("{file}: "),
            (None, _) => String::new(),
        };
        format!("{prefix}{message}\n{}", self.excerpt)
    }
}

pub fn deliver(result: Result<Answer, Failure>, json: bool) -> ExitCode {
    match result {
        Ok(answer) if json => print(io::stdout(), &json_text(&answer.json), answer.status),
        Ok(answer) => print(io::stdout(), &printable(&answer.text), answer.status),
        Err(failure) if json => {
            print(io::stdout(), &json_text(&json!({ "error": failure })), Status::NoAnswer)
        }
        Err(Failure { message, place }) => {
            let text = place.annotate(&format!("error: {message}"));
            print(io::stderr(), &printable(&text), Status::NoAnswer)
        }
    }
}

/// Words for a person, while standard output carries data for a program.
pub fn aside(text: &str) {
    _ = io::stderr().write_all(printable(text).as_bytes());
}

/// Help, the version, or a mistake on the command line.
pub fn deliver_usage(error: &clap::Error, json: bool) -> ExitCode {
    let text = error.render().to_string();
    match (error.use_stderr(), json) {
        (false, _) => print(io::stdout(), &printable(&text), Status::Fine),
        (true, false) => print(io::stderr(), &printable(&text), Status::NoAnswer),
        (true, true) => deliver(Err(Failure::new(text.trim_start_matches("error: ").trim())), json),
    }
}

/// JSON lets some control characters stand in a string. Escaping them changes no value.
pub fn json_text(value: &Value) -> String {
    let mut text = String::new();
    for letter in format!("{value:#}\n").chars() {
        if is_unprintable(letter) {
            text += &format!("\\u{:04x}", u32::from(letter));
        } else {
            text.push(letter);
        }
    }
    text
}

fn print(mut stream: impl Write, text: &str, status: Status) -> ExitCode {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        // A reader such as `head` that has seen enough does not change the answer.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
            ExitCode::from(Status::NoAnswer as u8)
        }
        _ => ExitCode::from(status as u8),
    }
}
