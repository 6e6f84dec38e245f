//! `indoubt explain`: a real call's trace, replayed.

use std::path::PathBuf;

use policy_core::call::{Action, Call, Entry, Event, MAX_TRACE_BYTES, Trace};
use policy_core::evidence::Assessment;
use policy_core::files::FileError;
use policy_core::{Policy, Span, Time};
use policy_sim::Frame;
use policy_sim::incident::{
    Summary, find_incident, is_echo_of_giving_up, is_stored_operation, meaning, read_trace,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::answer::{Answer, Failure, Status};
use crate::files::Source;
use crate::text::{count, hanging, paragraph};
use crate::timeline::{Timeline, grounds, verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// A call's trace or a log line that holds one, or - for standard input
    trace: PathBuf,
}

/// One entry, and what the evidence proved after it.
#[derive(Serialize)]
struct Step {
    #[serde(flatten)]
    entry: Entry,
    assessment: Assessment,
}

pub fn explain(arguments: &Arguments) -> Result<Answer, Failure> {
    let source = Source::read(&arguments.trace, MAX_TRACE_BYTES)?;
    let trace = parse(&source)?;
    let (mut steps, mut call) = (Vec::new(), None);
    let replayed = trace.explain(|entry, after| {
        steps.push(Step { entry: entry.clone(), assessment: after.evidence().assess() });
        call = Some(after.clone());
    });
    let call = call.expect("a trace has a step");
    let last = Frame::of(call.evidence(), Time::ZERO, Span::ZERO);
    let summary = Summary::of(&trace, &call);
    let changed = replayed.as_ref().ok().and_then(|(_, changed)| *changed);
    let divergence = replayed.err();

    // After a divergence the replayed evidence is not the recorded call's, so it proves nothing.
    let mut text = if divergence.is_none() { opening(&summary) } else { String::new() };
    text += &(heading(&trace, &call) + &timeline(&trace, &steps));
    text += &match divergence {
        Some(divergence) => hanging("Diverged: ", &divergence.to_string()),
        None => verdict(&last) + &grounds(&last) + &ending(&call),
    };
    text.extend(
        changed.map(|changed| hanging("Note:     ", &changed.under_other_rules().to_string())),
    );
    let json = match divergence {
        Some(divergence) => json!({ "diverges_at_step": divergence.entry + 1, "steps": steps }),
        None => json!({
            "diverges_at_step": null,
            "rules_differ_at_step": changed.map(|changed| changed.entry + 1),
            "steps": steps,
            "outcome": call.outcome(),
            "assessment": last.assessment,
            "would_change": last.would_change,
            "summary": summary,
        }),
    };
    Ok(Answer { status: Status::of(divergence.is_some(), false), text, json })
}

fn parse(source: &Source) -> Result<Trace, Failure> {
    let document = find_incident(&source.file).map_err(|error| source.failure(error))?;
    if is_stored_operation(&document) {
        let cause = "this is an operation's story, which has no trace; `indoubt operations show KEY` prints it as text, and the playground opens it";
        return Err(source.failure(FileError::new(cause, None)));
    }
    // A file that is only a trace can have its fault located.
    let is_whole_file = source.file.parse().is_ok_and(|whole: Value| whole == document);
    read_trace(document).map_err(|cause| {
        let located = source.file.parse::<Trace>().err().filter(|_| is_whole_file);
        source.failure(FileError::new(cause, located.and_then(|error| error.position)))
    })
}

fn opening(summary: &Summary) -> String {
    let answers =
        summary.answers().map(|(question, answer)| hanging(&format!("{question:23}"), answer));
    answers.concat() + "\n"
}

fn heading(trace: &Trace, call: &Call) -> String {
    let mut facts = vec![format!("deadline {}", call.deadline())];
    facts.extend(call.evidence().contracts().map(|to| format!("destination {}", to.destination())));
    facts.extend(trace.policy().version().map(|version| format!("policy version {version}")));
    facts.extend(trace.class().map(|class| format!("class {class}")));
    paragraph(&format!("One call: {}.", facts.join(", ")))
        + &paragraph(
            "A trace holds only what the caller saw, so there is no lane for what really happened.",
        )
        + "\n"
}

fn timeline(trace: &Trace, steps: &[Step]) -> String {
    let mut timeline = Timeline::new("What the caller saw", "What the engine decided");
    for (index, Step { entry, assessment }) in steps.iter().enumerate() {
        let seen = if index == 0 && entry.event == Event::Wake {
            "the call starts".to_owned()
        } else if is_echo_of_giving_up(trace, index) {
            "the client closes the connection that it gave up on".to_owned()
        } else {
            event(trace.policy(), entry.event)
        };
        let mut decisions = entry.actions.iter().map(action);
        let first = decisions.next().unwrap_or_default();
        timeline.row(&entry.at.to_string(), &format!("{}. {seen}", index + 1), &first);
        decisions.for_each(|decision| timeline.row("", "", &decision));
        timeline.row("", "", &format!("=> {} ({})", assessment.retry_advice, assessment.reason));
    }
    timeline.text + "\n"
}

fn event(policy: &Policy, event: Event) -> String {
    match event {
        Event::Wake => "time passes".to_owned(),
        Event::Ended { attempt, observation } => {
            let source = policy.source_of(observation).map(|it| format!(" ({it})"));
            let ending = format!("{}{}", observation.signal(), source.unwrap_or_default());
            format!("attempt {attempt} ends: {ending}. {}", meaning(observation))
        }
        Event::StatusSeen { attempt, observation } => {
            format!("attempt {attempt} has a status; without its body: {}", observation.signal())
        }
        Event::Answered { lookup, finding } => {
            format!("lookup {lookup} finds: {finding}. {}", finding.sentence())
        }
        Event::LookupFailed { lookup } => format!("lookup {lookup} fails, which proves nothing"),
        Event::KeyUse { is_used: true } => "the work has now read the key".to_owned(),
        Event::KeyUse { .. } => {
            "the work is not sending the key, so that cannot make a retry safe".to_owned()
        }
        Event::CancelReturned => "the cancel hook returns, which proves nothing".to_owned(),
        Event::Abort => "the caller gives up".to_owned(),
        newer => format!("{newer:?}"),
    }
}

fn action(action: &Action) -> String {
    match *action {
        Action::Send(attempt) => {
            format!(
                "send attempt {} ({}), for up to {}",
                attempt.number, attempt.kind, attempt.timeout
            )
        }
        Action::Abandon { attempt, why, .. } => format!("abandon attempt {attempt}: {why}"),
        Action::Queue => "queue for the concurrency limit".to_owned(),
        Action::Sleep(delay) => format!("wait {delay}"),
        Action::Reconcile { lookup, timeout, .. } => {
            format!("send lookup {lookup}, for up to {timeout}")
        }
        Action::AbandonLookup { lookup, .. } => format!("abandon lookup {lookup}"),
        Action::RequestCancel { .. } => "ask the far side to stop".to_owned(),
        Action::Suppress { kind, reason, .. } => format!("withhold a send ({kind}): {reason}"),
        Action::Finish(outcome) => format!("finish: {}", outcome.verdict),
        newer => format!("{newer:?}"),
    }
}

fn ending(call: &Call) -> String {
    let Some(outcome) = call.outcome() else {
        return hanging("Note:     ", "The trace ends before the call did.");
    };
    let mut text = hanging("Sent:     ", &count(outcome.attempts, "attempt"));
    if let Some(reason) = outcome.stopped_by {
        text += &hanging("Stopped:  ", &format!("{reason}. {}", reason.sentence()));
    }
    if outcome.may_still_land > 0 {
        let attempts = count(outcome.may_still_land, "attempt");
        text +=
            &hanging("Note:     ", &format!("When the call ended, {attempts} could still land."));
    }
    if outcome.verdict != call.evidence().assess().verdict {
        let note = format!("The caller was told {}. The rest came afterwards.", outcome.verdict);
        text += &hanging("Note:     ", &note);
    }
    text
}
