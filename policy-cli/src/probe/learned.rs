//! Writes the policy that the findings support, with a comment on what each setting rests on.

use policy_core::policy::Document;
use policy_core::{AttemptEffect, Signal};

use super::body::text_of;
use super::claim::Claim;
use super::sample::{path_pattern, title};
use super::trials::{Kind, Probe};
use super::wire::Attempt;
use crate::text::wrap;

/// Where APIs put the code of an error.
const CODE_FIELDS: [&str; 6] =
    ["/code", "/error/code", "/errors/0/code", "/errorCode", "/error_code", "/error/type"];
/// Where two kinds of reply look alike the earlier decides, so the one that says "no effect" is last.
const LESSONS: [(Kind, Signal, &str); 3] = [
    (Kind::Repeat, Signal::Unrecognised, "A repeat got this after its key had committed."),
    (Kind::Concurrent, Signal::InProgress, "The second of two requests at once got this."),
    (Kind::ChangedBody, Signal::IdentityConflict, "A changed body under a used key got this."),
];
const UNTESTED_RETENTION: &str = "key_retention is left at its default, because no key was tested \
    for as long as a call can last. Set it from the API's documents, or probe with --retention.";

impl Probe<'_> {
    /// The first draft that is valid and reads every reply rightly, or else `opaque`.
    pub fn learned(&self) -> String {
        let basis = match self.sample.counter {
            Some(_) => "The effects were counted.",
            None => "Only replies were compared, which is weaker than counting the effects.",
        };
        let tested = self.sample.given.retention.map(|waited| {
            setting("A key was still known after this long.", "key_retention", waited.to_string())
        });
        let retentions = tested.into_iter().chain([format!("\n{}", comment(UNTESTED_RETENTION))]);
        let mut drafts = retentions.map(|retention| self.keyed() + &retention + &self.rules());
        let holds = |text: &String| {
            let document = Document::from_bytes(text.as_bytes()).ok();
            let valid =
                document.filter(|it| self.supports_keys() && it.policy().validate().is_ok());
            valid.is_some_and(|it| matches!(self.check(it.policy()), Claim::Supported { .. }))
        };
        let why = match self.duplicates().count() {
            0 => "The probe could not tell that a retry is safe".to_owned(),
            trials => format!("A key ran twice in {trials} of the trials"),
        };
        let why = format!("{why}, so a write in doubt is never sent again.");
        comment(&format!("Written by indoubt probe, for {}. {basis}", title(&self.sample.write)))
            + &drafts.find(holds).unwrap_or_else(|| setting(&why, "destination", "opaque"))
    }

    fn keyed(&self) -> String {
        let mut once =
            "Each key ran once: repeated, sent twice at once, and retried after a cut.".to_owned();
        if self.of_kind(Kind::ChangedBody).any(|trial| trial.attempts[1].succeeded()) {
            once += " A changed body under a used key got a success without running, so never reuse one.";
        }
        let policy = &self.sample.policy;
        let (place, name) =
            policy.key_field().map_or(("key_header", policy.key_header()), |it| ("key_field", it));
        let path = path_pattern(self.sample.write.uri().path());
        setting(&once, "destination", "idempotency_key")
            + &setting("The probe sent its keys here.", place, name)
            + &setting("Only this was probed. Add others that take a key.", "key_paths", vec![path])
    }

    /// Rules for the 4xx replies that the defaults would not understand.
    fn rules(&self) -> String {
        let mut seen = Vec::new();
        let mut text = String::new();
        for (kind, meaning, why) in LESSONS {
            for attempt in self.of_kind(kind).map(|trial| &trial.attempts[1]) {
                let Some(status @ 400..500) = attempt.status() else { continue };
                let code = self.code_of(attempt);
                let is_alike = |(other_status, other): &(u16, Option<String>)| {
                    *other_status == status && (code.is_none() || other.is_none() || *other == code)
                };
                let signal = attempt.seen.signal();
                let is_needed = match kind {
                    Kind::Repeat => self.reads_as_failed(&self.sample.policy, attempt, true),
                    // A status alone must not turn doubt into proof.
                    Kind::ChangedBody => code.is_some() || signal.effect() == AttemptEffect::Absent,
                    _ => true,
                };
                if is_needed && signal != meaning && !seen.iter().any(is_alike) {
                    text += &format!("\n{}[[replies]]\nstatus = {status}\n", comment(why));
                    text += code.as_deref().unwrap_or_default();
                    text += &format!("means = \"{meaning}\"\n");
                    text += if kind == Kind::Repeat { "retry = false\n" } else { "" };
                }
                seen.push((status, code));
            }
        }
        text
    }

    /// The lines that match the reply's error code, unless it could be a message, an ID or a credential.
    fn code_of(&self, attempt: &Attempt) -> Option<String> {
        CODE_FIELDS.into_iter().find_map(|pointer| {
            let code = text_of(&attempt.field(pointer).filter(|it| it.is_string() || it.is_u64())?);
            let is_name = code.chars().all(|it| it.is_ascii_alphabetic() || "_-.".contains(it));
            let is_code = (is_name && code.len() <= 64) || code.parse::<u16>().is_ok();
            (is_code && !self.sample.may_be_echoed_in(&code))
                .then(|| format!("field = \"{pointer}\"\nequals = \"{code}\"\n"))
        })
    }
}

fn setting(why: &str, name: &str, value: impl Into<toml::Value>) -> String {
    format!("\n{}{name} = {}\n", comment(why), value.into())
}

fn comment(text: &str) -> String {
    wrap(text, 98).iter().map(|line| format!("# {line}\n")).collect()
}
