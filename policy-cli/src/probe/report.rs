//! What the probe would send, and what it found.

use std::io::Write;

use serde_json::{Value, json};

use super::claim::Claim;
use super::questions::Told;
use super::sample::{Sample, title};
use super::trials::{CUTS, MOST_BASIC_WRITES, Probe, RACES, Trial};
use crate::answer::{Answer, Status};
use crate::text::{count, hanging, paragraph, table};

const WEAKER: &str = "Without --count the probe can only compare replies, which is weaker: a \
    handler can run twice behind one reply.";

pub fn plan(sample: &Sample) -> Answer {
    let changed =
        sample.changed.iter().map(|it| format!("{}, under a new key and a used one", it.1));
    let kept =
        sample.given.retention.map(|wait| format!("under a new key, and again after {wait}"));
    let mut steps = Vec::from_iter(changed.chain(kept));
    let most = MOST_BASIC_WRITES + 2 * steps.len();
    steps.push("under 3 new keys, and once more under the first".to_owned());
    steps.push(format!("twice at once, {RACES} times"));
    steps.push(format!("with the connection cut, {} times, each followed by retries", CUTS.len()));
    let request = title(&sample.write);
    let size = count(sample.write.body().len(), "byte");
    let key = sample.policy.key_field().unwrap_or(sample.policy.key_header());
    let headers = Vec::from_iter(sample.write.headers().keys().map(|name| name.as_str()));
    let counter = sample.counter.as_ref().map(|(request, _)| title(request));
    let json = json!({
        "request": request, "writes": 0, "most_effects": most,
        "headers": headers, "key": key, "steps": steps, "count": counter,
    });
    let mut text = paragraph(&format!(
        "{request} would be sent with a body of {size}, the key in {key}, and the headers [{}]:",
        headers.join(", ")
    ));
    text.extend(steps.iter().map(|step| hanging("  - ", step)));
    text += &paragraph(&counter.map_or(WEAKER.into(), |it| it + " would count the effects."));
    text += &format!("That is at most {most} real writes, and so up to {most} effects.\n");
    text += "Nothing was sent: add --yes to send them.\n";
    // A claim that was not tested must not pass in CI.
    Answer { status: Status::of(false, sample.given.policy.is_some()), text, json }
}

pub fn of(probe: &Probe) -> Answer {
    let Sample { given, policy, write, counter, .. } = probe.sample;
    let questions = probe.questions();
    let rows = questions.clone().map(|(_, question, (answer, saw))| {
        let answer = match answer {
            Told::Yes => "yes",
            Told::No => "NO",
            Told::CouldNotTell => "could not tell",
            Told::NotAsked => "not asked",
        };
        [question.to_owned(), answer.to_owned(), saw]
    });
    let writes = probe.progress.position();
    let mut text = format!("{}: {}\n\n{}\n", title(write), count(writes, "write"), table(&rows, 3));
    text.extend(probe.stop.iter().map(|stop| hanging("Stopped: ", &stop.message)));
    text.extend(counter.is_none().then(|| paragraph(WEAKER)));

    let conclusion = match probe.duplicates().count() {
        1.. => "duplicates",
        0 if probe.supports_keys() => "deduplicates",
        0 => "could_not_tell",
    };
    let mut status = Status::of(false, probe.stop.is_some() || conclusion == "could_not_tell");
    let claim = given.policy.is_some().then(|| probe.check(policy));
    if let Some(claim) = &claim {
        let (lead, message);
        (status, lead, message) = match claim {
            Claim::Supported { message } => (Status::Fine, "The API supports", &message[..]),
            Claim::Contradicted { message, .. } => {
                (Status::Fault, "The API contradicts", &message[..])
            }
            Claim::CouldNotTell { message } => (Status::NoAnswer, "Could not test", *message),
        };
        text += &paragraph(&format!("{lead} the policy: {message}."));
    }
    // A probe that stopped has learned nothing, and its file would be in the way of the next.
    let learned = (claim.is_none() && probe.stop.is_none()).then(|| probe.learned());
    let mut save_error = None;
    if let Some((learned, path)) = learned.as_ref().zip(given.save.as_ref()) {
        let saved =
            std::fs::File::create_new(path).and_then(|mut it| it.write_all(learned.as_bytes()));
        save_error = saved.err().map(|error| format!("Cannot write {}: {error}.", path.display()));
        text += &save_error.clone().unwrap_or(format!("Saved this policy in {}:", path.display()));
    } else if learned.is_some() {
        text += "--save FILE would write this policy:";
    }
    text.extend(learned.iter().map(|learned| format!("\n\n{learned}")));
    let questions = questions.map(|(code, question, (answer, saw))| {
        json!({ "code": code, "question": question, "answer": answer, "saw": saw })
    });
    let json = json!({
        "request": title(write), "conclusion": conclusion, "counted": counter.is_some(),
        "writes": writes, "questions": questions, "stopped": probe.stop, "claim": claim,
        "trials": Value::from_iter(probe.trials.iter().map(trial_json)),
        "policy": learned, "save_error": save_error,
    });
    Answer { status: if save_error.is_some() { Status::NoAnswer } else { status }, text, json }
}

fn trial_json(Trial { kind, key, attempts, effects, .. }: &Trial) -> Value {
    let attempts =
        attempts.iter().map(|it| json!({ "status": it.status(), "signal": it.seen.signal() }));
    json!({ "kind": kind, "key": key, "attempts": Value::from_iter(attempts), "effects": effects })
}
