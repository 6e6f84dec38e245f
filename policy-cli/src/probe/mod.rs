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

use std::path::{Path, PathBuf};

use policy_core::Span;

use crate::answer::{Answer, Failure};
use crate::files::is_standard_stream;
use sample::Sample;

/// The request's parts are taken as text, because clap's errors would quote a credential.
#[derive(clap::Args)]
#[command(after_help = "Exit codes:
  0  The probe could tell, and nothing contradicts --policy
  1  The API contradicts --policy
  2  Could not tell, or unusable input")]
pub struct Arguments {
    /// Where to send the writes. Use a sandbox
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// The method
    #[arg(short = 'X', long = "request", default_value = "POST")]
    method: String,
    /// A header, as 'Name: value'
    #[arg(short = 'H', long)]
    header: Vec<String>,
    /// A form body, or @FILE. Several are joined with &
    #[arg(short, long, value_name = "BODY")]
    data: Vec<String>,
    /// A JSON body, or @FILE
    // It has the name and type of the other commands' flag, which makes clap use this one instead.
    #[arg(long, value_name = "BODY", conflicts_with = "data")]
    json: Option<String>,
    /// Another valid body, or @FILE [default: the same, with one field changed]
    #[arg(long, value_name = "BODY")]
    changed_body: Option<String>,
    /// A GET whose JSON, at the pointer, is the number or the list of the effects
    #[arg(long, value_name = "URL#POINTER")]
    count: Option<String>,
    /// The header that carries the key
    #[arg(long, value_name = "NAME", default_value = "Idempotency-Key", conflicts_with = "policy")]
    key_header: String,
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
    pub format: String,
    /// Send the writes. Without it, only say what would be sent
    #[arg(long)]
    yes: bool,
}

fn up_to(limit: Span) -> impl Fn(&str) -> Result<Span, String> + Clone {
    move |text| match text.parse::<Span>().map_err(|error| error.to_string())? {
        span if span.is_zero() || span > limit => Err(format!("it must be above 0, up to {limit}")),
        span => Ok(span),
    }
}

pub fn probe(given: &Arguments) -> Result<Answer, Failure> {
    let sample = Sample::new(given)?;
    given.save.as_deref().map(check_is_new).transpose()?;
    Ok(if given.yes { report::of(&trials::run(&sample)) } else { report::plan(&sample) })
}

/// Before any write is sent, so that a mistake here costs no effects.
fn check_is_new(path: &Path) -> Result<(), Failure> {
    if is_standard_stream(path) {
        return Err(Failure::new("--save needs a file name; without it, the policy is printed"));
    }
    let tried = std::fs::File::create_new(path).and_then(|_| std::fs::remove_file(path));
    tried.map_err(|error| Failure::new(format!("--save cannot create {}: {error}", path.display())))
}
