//! `indoubt probe`: what an API really does with a repeated write.
//!
//! [`trials`] sends the [`sample`] in several ways and records what happened. [`questions`] answers
//! from that record, [`claim`] compares it with a given policy, and [`learned`] writes a new one.
//! What a reply means is always asked of `policy-core`.

mod body;
mod claim;
mod learned;
mod questions;
mod report;
mod sample;
mod trials;
mod wire;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use policy_core::{Destination, Policy, Span};

use crate::answer::{Answer, Failure};
use crate::files::is_standard_stream;
use crate::policy_file::PolicyArguments;
use claim::Claim;
use questions::Findings;
use report::Report;
use sample::{RequestArguments, Sample};
use trials::Waits;

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(flatten)]
    request: RequestArguments,
    /// The header that carries the key [default: Idempotency-Key]
    #[arg(long, value_name = "NAME", conflicts_with = "policy")]
    key_header: Option<String>,
    /// The key's place in a JSON body instead, such as /idempotency_key
    #[arg(long, value_name = "POINTER", conflicts_with_all = ["policy", "key_header"])]
    key_field: Option<String>,
    /// Also ask whether a key is still known after this long, up to 24h
    #[arg(long, value_name = "DURATION", value_parser = up_to(Span::from_hours(24)))]
    retention: Option<Span>,
    /// How long an effect can take to show in the count, up to 1m
    #[arg(long, value_name = "DURATION", default_value = "300ms", value_parser = up_to(Span::from_secs(60)))]
    settle: Span,
    /// Write the policy that the findings support to this new file
    #[arg(long, value_name = "FILE", conflicts_with = "policy")]
    save: Option<PathBuf>,
    /// Check what this policy claims, and put the key where it says
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Check this class of the policy
    #[arg(long, value_name = "NAME", requires = "policy")]
    class: Option<String>,
    /// How to print the report
    #[arg(long, default_value = "text", value_parser = ["text", "json"])]
    format: String,
    /// Send the writes. Without it, only say what would be sent
    #[arg(long)]
    yes: bool,
}

const EXIT_CODES: &str = "Exit codes:
  0  The probe could tell, and nothing contradicts --policy
  1  The API contradicts --policy
  2  Could not tell, or unusable input";

fn up_to(limit: Span) -> impl Fn(&str) -> Result<Span, String> + Clone {
    move |text| match text.parse::<Span>() {
        Ok(span) if span.is_zero() || span > limit => {
            Err(format!("it must be above zero, and at most {limit}"))
        }
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

impl Arguments {
    pub fn wants_json(&self) -> bool {
        self.format == "json"
    }

    /// The policy under which requests are made and replies are read.
    fn policy(&self) -> Result<Policy, Failure> {
        if let Some(path) = &self.policy {
            let file = PolicyArguments { path: path.clone(), class: self.class.clone() }.read()?;
            return Ok(file.subjects[0].policy.clone());
        }
        let keyed = Policy::builder().destination(Destination::IdempotencyKey);
        let keyed = match (&self.key_header, &self.key_field) {
            (Some(name), _) => keyed.key_header(name),
            (_, Some(pointer)) => keyed.key_field(pointer),
            _ => keyed,
        };
        keyed.build().map_err(|error| Failure::new(error.to_string()))
    }
}

pub fn probe(arguments: &Arguments) -> Result<Answer, Failure> {
    let policy = arguments.policy()?;
    let sample = Sample::new(&arguments.request, &policy)?;
    let save = arguments.save.as_deref();
    save.map(check_is_new).transpose()?;
    let waits = Waits { settle: arguments.settle, retention: arguments.retention };
    if !arguments.yes {
        return Ok(report::plan(&sample, &policy, waits, arguments.policy.is_some()));
    }

    let record = trials::run(&sample, &policy, waits);
    let findings = Findings::of(&record, &sample, waits);
    let claim = arguments.policy.is_some().then(|| Claim::check(&policy, &sample, &findings));
    // A probe that stopped has learned nothing, and its file would be in the way of the next.
    let is_learning = claim.is_none() && record.stop.is_none();
    let learned = is_learning.then(|| learned::policy_text(&policy, &sample, &findings));
    let saved = save.zip(learned.as_deref()).map(|(path, text)| write_new(path, text));
    Ok(Report { sample: &sample, findings, claim, learned, saved }.answer())
}

/// Before any write is sent, so that a mistake here costs no effects.
fn check_is_new(path: &Path) -> Result<(), Failure> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let problem = if is_standard_stream(path) {
        "it needs a file name; without --save, the policy is printed"
    } else if path.symlink_metadata().is_ok() {
        "it exists already; remove it, or name another file"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "its folder does not exist"
    } else {
        return Ok(());
    };
    Err(Failure::new(format!("--save {}: {problem}", path.display())))
}

/// Gives the file's name, or why it could not be written.
fn write_new(path: &Path, text: &str) -> Result<String, String> {
    let name = path.display().to_string();
    let written = fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| format!("Cannot write {name}: {error}.")).map(|()| name)
}
