//! The `indoubt` command. Each subcommand returns an [`Answer`] or a [`Failure`], and only
//! [`answer`] prints them.

mod answer;
mod check;
mod explain;
mod files;
mod findings;
mod lint;
mod operations;
mod policy_file;
mod probe;
mod progress;
mod run;
mod storm;
mod text;
mod timeline;

use std::process::ExitCode;

use answer::{Answer, Failure};
use clap::{Parser, Subcommand};

/// Lint, check and simulate retry policies, and settle the operations that need a person.
#[derive(Parser)]
#[command(name = "indoubt", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document, errors included
    // It holds text because `probe` has a `--json BODY`, and clap shares one value between the two.
    #[arg(long, global = true, num_args = 0, default_missing_value = "", display_order = 100)]
    json: Option<String>,
}

const EXIT_CODES: &str = "Exit codes:
  0  Fine, though there may be warnings
  1  An error-level finding, a counterexample or a broken promise
  2  Unusable input, or work that was cut short";

#[derive(Subcommand)]
enum Command {
    /// Find settings that are wrong together, and show a policy's worst case
    Lint(policy_file::PolicyArguments),
    /// Search every ordering of faults for a duplicate or a false verdict
    Check(check::Arguments),
    /// Play a scenario, with what is known beside what really happened
    Run(run::Arguments),
    /// Replay a real call's trace, and say why it ended as it did
    Explain(explain::Arguments),
    /// Simulate a fleet of clients through an outage or a spike
    Storm(Box<storm::Arguments>),
    /// Find out what an API really does with a repeated write
    Probe(Box<probe::Arguments>),
    /// List, read and settle the unfinished operations in a ledger's database
    #[command(subcommand)]
    Operations(operations::Command),
}

fn main() -> ExitCode {
    match Arguments::try_parse() {
        Ok(Arguments { command, json }) => {
            let json = match &command {
                Command::Probe(arguments) => arguments.format == "json",
                _ => json.is_some(),
            };
            answer::deliver(perform(command, json), json)
        }
        Err(error) => answer::deliver_usage(&error, seems_to_want_json()),
    }
}

/// For a command line that could not be parsed.
fn seems_to_want_json() -> bool {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    if words.first().is_some_and(|command| command == "probe") {
        has("--format=json") || words.windows(2).any(|pair| pair == ["--format", "json"])
    } else {
        has("--json")
    }
}

fn perform(command: Command, json: bool) -> Result<Answer, Failure> {
    match command {
        Command::Lint(arguments) => lint::lint(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Explain(arguments) => explain::explain(&arguments),
        Command::Storm(arguments) => storm::storm(&arguments, json),
        Command::Probe(arguments) => probe::probe(&arguments),
        Command::Operations(command) => operations::perform(&command),
    }
}
