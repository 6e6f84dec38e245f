//! Writes the policy that the findings support, with a comment on what each setting rests on.

use policy_core::policy::{PolicyBuilder, ReplyRule};
use policy_core::{AttemptEffect, Destination, Policy, Signal};
use serde_json::Value;
use toml::Table;

use super::body::text_of;
use super::claim::{Claim, Conclusion, reads_as_failed};
use super::questions::Findings;
use super::sample::{Sample, path_pattern};
use super::trials::{CUTS, Kind, RACES};
use super::wire::Attempt;
use crate::text::wrap;

/// Where APIs put the code of an error.
const CODE_FIELDS: [&str; 6] =
    ["/code", "/error/code", "/errors/0/code", "/errorCode", "/error_code", "/error/type"];

pub fn policy_text(keyed: &Policy, sample: &Sample, findings: &Findings) -> String {
    let basis = if findings.is_counted {
        "The effects were counted."
    } else {
        "Only replies were compared, which is weaker than counting the effects."
    };
    let text = comment(&format!("Written by indoubt probe, for {}. {basis}", sample.title()));
    let body = findings.supports_keys().then(|| keyed_text(keyed, sample, findings)).flatten();
    text + &body.unwrap_or_else(|| opaque_text(findings))
}

fn opaque_text(findings: &Findings) -> String {
    let why = match findings.duplicates().count() {
        0 => "The probe could not tell that a retry is safe".to_owned(),
        trials => format!("A key ran twice in {trials} of the trials"),
    };
    let policy = Policy::builder().destination(Destination::Opaque).build();
    let why = format!("{why}, so a write in doubt is never sent again.");
    setting(&table(&policy.expect("the defaults suit any destination")), "destination", &why)
}

/// `None` if even the rules that were learned would leave a reply misread.
fn keyed_text(keyed: &Policy, sample: &Sample, findings: &Findings) -> Option<String> {
    let rules = rules(keyed, sample, findings);
    let draft = PolicyBuilder::from(keyed.clone()).key_paths(&[&path_pattern(sample.path())]);
    let draft = rules.iter().fold(draft, |draft, (rule, _)| draft.reply(rule.clone()));
    let with_retention = findings.retention.and_then(|waited| {
        draft.clone().key_retention(waited).build().ok().filter(|it| it.validate().is_ok())
    });
    let policy = with_retention.or_else(|| draft.build().ok())?;
    (Claim::check(&policy, sample, findings).conclusion == Conclusion::Supported).then_some(())?;

    let written = table(&policy);
    let cuts = CUTS.len();
    let mut once = format!(
        "Each key ran once: in a repeat, {RACES} pairs at once and {cuts} retries after a cut."
    );
    if findings.of_kind(Kind::ChangedBody).any(|trial| trial.attempts[1].succeeded()) {
        once +=
            " A changed body under a used key got a success without running, so never reuse one.";
    }
    let mut text = setting(&written, "destination", &once);
    for place in ["key_header", "key_field"] {
        text += &setting(&written, place, "The probe sent its keys here.");
    }
    text += &setting(&written, "key_paths", "Only this was probed. Add others that take a key.");
    text += &match findings.retention.filter(|_| written.contains_key("key_retention")) {
        Some(_) => setting(&written, "key_retention", "A key was still known after this long."),
        None => "\n".to_owned() + &comment(UNTESTED_RETENTION),
    };
    let replies = written.get("replies").and_then(toml::Value::as_array);
    for (rule, (_, why)) in replies.into_iter().flatten().zip(&rules) {
        text += &format!("\n{}[[replies]]\n{}", comment(why), rule.as_table()?);
    }
    Some(text)
}

const UNTESTED_RETENTION: &str = "key_retention is left at its default, because no key was tested \
    for as long as a call can last. Set it from the API's documents, or probe with --retention.";

/// Rules for the 4xx replies that the defaults would not understand. Where two kinds of reply look
/// alike the earlier decides, so the one rule that says "no effect" is the last.
fn rules(keyed: &Policy, sample: &Sample, findings: &Findings) -> Vec<(ReplyRule, &'static str)> {
    let lessons = [
        (Kind::Repeat, Signal::Unrecognised, "A repeat got this after its key had committed."),
        (Kind::Concurrent, Signal::InProgress, "The second of two requests at once got this."),
        (Kind::ChangedBody, Signal::IdentityConflict, "A changed body under a used key got this."),
    ];
    let mut seen: Vec<(u16, Option<(&str, String)>)> = Vec::new();
    let mut rules = Vec::new();
    for (kind, meaning, why) in lessons {
        for attempt in findings.of_kind(kind).map(|trial| &trial.attempts[1]) {
            let Some(status @ 400..500) = attempt.ending.status() else { continue };
            let code = code_of(attempt, sample);
            let is_distinct = seen.iter().all(|(other_status, other_code)| {
                *other_status != status
                    || (code.is_some() && other_code.is_some() && *other_code != code)
            });
            let signal = attempt.seen.signal();
            let is_needed = match kind {
                Kind::Repeat => reads_as_failed(keyed, sample, attempt, true),
                // A status alone must not turn doubt into proof.
                Kind::ChangedBody => code.is_some() || signal.effect() == AttemptEffect::Absent,
                _ => true,
            };
            if is_distinct && is_needed && signal != meaning {
                let mut rule = ReplyRule::means(meaning).status(status);
                if let Some((pointer, code)) = &code {
                    rule = rule.field(pointer).equals(code);
                }
                rules.push((if kind == Kind::Repeat { rule.retry(false) } else { rule }, why));
            }
            seen.push((status, code));
        }
    }
    rules
}

/// The reply's error code, unless it could be a message, an ID or a credential.
fn code_of(attempt: &Attempt, sample: &Sample) -> Option<(&'static str, String)> {
    let json: Value = serde_json::from_slice(attempt.ending.body()).ok()?;
    CODE_FIELDS.into_iter().find_map(|pointer| {
        let code = text_of(json.pointer(pointer).filter(|it| it.is_string() || it.is_u64())?);
        let is_name = code.chars().all(|it| it.is_ascii_alphabetic() || "_-.".contains(it));
        let is_code = (is_name && (1..=64).contains(&code.len())) || code.parse::<u16>().is_ok();
        (is_code && !sample.may_be_echoed_in(&code)).then_some((pointer, code))
    })
}

fn table(policy: &Policy) -> Table {
    Table::try_from(policy).expect("every setting has a TOML form")
}

/// One setting as the core writes it, under its comment. Nothing if the policy leaves it out.
fn setting(written: &Table, name: &str, why: &str) -> String {
    written.get(name).map_or(String::new(), |value| format!("\n{}{name} = {value}\n", comment(why)))
}

fn comment(text: &str) -> String {
    wrap(text, 98).iter().map(|line| format!("# {line}\n")).collect()
}
