//! What the probe would send, and what it found.

use policy_core::Policy;
use serde_json::{Value, json};

use super::claim::{Claim, Conclusion};
use super::questions::{Findings, Told};
use super::sample::{Sample, title};
use super::trials::{CUTS, RACES, Trial, Waits, most_writes};
use crate::answer::{Answer, Status};
use crate::text::{count, hanging, paragraph, table};

pub fn plan(sample: &Sample, policy: &Policy, waits: Waits, has_claim: bool) -> Answer {
    let most = most_writes(sample.changed.is_some(), waits.retention.is_some());
    let key = policy.key_field().unwrap_or(policy.key_header());
    let mut steps = vec![
        "under 3 new keys, and once more under the first".to_owned(),
        format!("twice at once, {RACES} times"),
        format!("with the connection cut, {} times, each followed by its retries", CUTS.len()),
    ];
    let changed = sample.changed.iter().map(|(_, how)| how);
    steps.extend(changed.map(|how| format!("{how}, under a new key and a used one")));
    steps.extend(waits.retention.map(|wait| format!("under one more key, and again after {wait}")));
    let counter = sample.counter.as_ref().map(|counter| title(&counter.request));

    let headers = sample.header_names();
    let mut text = paragraph(&format!(
        "{} would be sent with a body of {}, the key in {key}, and the headers [{}]:",
        sample.title(),
        count(sample.body.bytes.len(), "byte"),
        headers.join(", "),
    ));
    text.extend(steps.iter().map(|step| hanging("  - ", step)));
    text += &paragraph(
        &counter.as_ref().map_or(WEAKER.to_owned(), |it| format!("{it} would count the effects.")),
    );
    text += &paragraph(&format!(
        "That is at most {most} real writes, and so up to {most} effects. Nothing was sent: add \
         --yes to send them."
    ));
    let json = json!({
        "request": sample.title(), "writes": 0, "most_writes": most, "most_effects": most,
        "headers": headers, "key": key, "steps": steps, "count": counter,
    });
    // A claim that was not tested must not pass in CI.
    Answer { status: Status::of(false, has_claim), text, json }
}

const WEAKER: &str = "Without --count the probe can only compare replies, which is weaker: a \
    handler can run twice behind one reply.";

pub struct Report<'a> {
    pub sample: &'a Sample,
    pub findings: Findings<'a>,
    pub claim: Option<Claim>,
    pub learned: Option<String>,
    /// The file's name, or why it could not be written.
    pub saved: Option<Result<String, String>>,
}

impl Report<'_> {
    pub fn answer(&self) -> Answer {
        let findings = &self.findings;
        let has_duplicates = findings.duplicates().next().is_some();
        let conclusion = match (has_duplicates, findings.supports_keys()) {
            (true, _) => "duplicates",
            (false, true) => "deduplicates",
            (false, false) => "could_not_tell",
        };
        let status = match self.claim.as_ref().map(|claim| claim.conclusion) {
            Some(Conclusion::Supported) => Status::Fine,
            Some(Conclusion::Contradicted) => Status::Fault,
            Some(Conclusion::CouldNotTell) => Status::NoAnswer,
            None if findings.record.stop.is_some() || matches!(self.saved, Some(Err(_))) => {
                Status::NoAnswer
            }
            None => Status::of(false, !has_duplicates && !findings.supports_keys()),
        };
        let json = json!({
            "request": self.sample.title(),
            "conclusion": conclusion,
            "counted": findings.is_counted,
            "writes": findings.record.writes,
            "questions": findings.questions(),
            "trials": findings.trials().map(trial_json).collect::<Vec<_>>(),
            "stopped": findings.record.stop,
            "claim": self.claim,
            "policy": self.learned,
            "save_error": self.saved.as_ref().and_then(|saved| saved.as_ref().err()),
        });
        Answer { status, text: self.text(), json }
    }

    fn text(&self) -> String {
        let record = self.findings.record;
        let rows = self.findings.questions().map(|question| {
            let answer = match question.answer {
                Told::Yes => "yes",
                Told::No => "NO",
                Told::CouldNotTell => "could not tell",
                Told::NotAsked => "not asked",
            };
            [question.question.to_owned(), answer.to_owned(), question.saw]
        });
        let writes = count(record.writes, "write");
        let mut text = format!("{}: {writes}\n\n{}\n", self.sample.title(), table(&rows, 3));
        text.extend(record.stop.iter().map(|stop| hanging("Stopped: ", &stop.message)));
        text.extend((!self.findings.is_counted).then(|| paragraph(WEAKER)));
        if let Some(Claim { conclusion, message, .. }) = &self.claim {
            let lead = match conclusion {
                Conclusion::Supported => "The API supports the policy",
                Conclusion::Contradicted => "The API contradicts the policy",
                Conclusion::CouldNotTell => "Could not tell whether the policy holds",
            };
            text += &paragraph(&format!("{lead}: {message}."));
        }
        let learned = self.learned.as_deref().unwrap_or_default();
        text + &match &self.saved {
            Some(Ok(name)) => format!("The policy is in {name}.\n"),
            Some(Err(why)) => format!("{why}\n\n{learned}"),
            None if learned.is_empty() => String::new(),
            None => format!("--save FILE would write this policy:\n\n{learned}"),
        }
    }
}

fn trial_json(trial: &Trial) -> Value {
    let attempts = trial.attempts.iter();
    let attempts =
        attempts.map(|it| json!({ "status": it.ending.status(), "signal": it.seen.signal() }));
    json!({
        "kind": trial.kind,
        "key": trial.key,
        "attempts": attempts.collect::<Vec<_>>(),
        "effects": trial.effects,
    })
}
