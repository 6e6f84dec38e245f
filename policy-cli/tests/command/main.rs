//! Runs the real `indoubt` binary.

mod check;
mod explain;
mod input;
mod lint;
mod operations;
mod probe;
mod released;
mod run;
mod storm;

use std::io::Write;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A folder of its own, in which the command runs.
struct Folder(TempDir);

#[derive(Debug)]
struct Output {
    code: i32,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The arguments are split at spaces.
    fn start(&self, arguments: &str) -> Child {
        Command::new(env!("CARGO_BIN_EXE_indoubt"))
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    fn indoubt(&self, arguments: &str, input: impl AsRef<[u8]>) -> Output {
        let mut child = self.start(arguments);
        // It may rightly stop reading, or never start.
        _ = child.stdin.take().unwrap().write_all(input.as_ref());
        Output::of(child)
    }
}

fn indoubt(arguments: &str, input: impl AsRef<[u8]>) -> Output {
    Folder::new().indoubt(arguments, input)
}

impl Output {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code().expect("it was not killed by a signal"),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    /// However the words were wrapped.
    #[track_caller]
    fn prints(self, words: &str) -> Self {
        let flowing = self.out.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(flowing.contains(words), "no `{words}` in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn refuses(self, words: &str) {
        assert!(self.err.contains(words), "no `{words}` in:\n{}{}", self.out, self.err);
        assert_eq!((self.code, self.out.as_str()), (2, ""));
    }

    /// Standard error is a pipe here, so this also shows that no progress was drawn.
    #[track_caller]
    fn json(&self) -> Value {
        assert_eq!(self.err, "");
        serde_json::from_str(&self.out).unwrap()
    }

    /// Whether some line of a timeline has `words` in the lane, counted from 0.
    fn has_in_lane(&self, lane: usize, words: &str) -> bool {
        let rows = self.out.lines().filter(|line| line.contains('│'));
        rows.filter_map(|row| row.split('│').nth(lane)).any(|cell| cell.contains(words))
    }
}
