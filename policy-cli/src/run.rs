//! `indoubt run`: a scenario, step by step.

use std::path::{Path, PathBuf};

use policy_core::files::FileError;
use policy_core::same_name;
use policy_sim::{
    BUILT_IN, Fate, Frame, Lane, MAX_SCENARIO_BYTES, Mark, Moment, Party, Run, Scenario,
};
use serde_json::json;

use crate::answer::{Answer, Failure, Status, json_text};
use crate::files::{self, Source};
use crate::text::{hanging, paragraph, table};
use crate::timeline::{Timeline, conclusion};

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML or JSON scenario, a built-in one's name, or - for standard input
    #[arg(required_unless_present = "list")]
    scenario: Option<PathBuf>,
    /// Play this ending instead of the first
    #[arg(long, value_name = "ID")]
    ending: Option<String>,
    /// Save the caller's trace, for `indoubt explain`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// List the built-in scenarios
    #[arg(long, conflicts_with_all = ["scenario", "ending", "trace"])]
    list: bool,
}

pub fn run(arguments: &Arguments) -> Result<Answer, Failure> {
    let Some(path) = &arguments.scenario else { return Ok(list()) };
    files::check_output(arguments.trace.as_deref(), path)?;
    let source = find(path)?;
    let scenario = Scenario::from_file(&source.file).map_err(|error| source.failure(error))?;
    let wanted = arguments.ending.as_deref();
    let run = scenario.run(wanted).map_err(|error| source.failure(error.in_file(&source.file)))?;
    if let Some(output) = &arguments.trace {
        let why = "there is no trace to save: only a caller that runs a [policy] and draws its own jitter has one";
        let trace = run.trace.as_ref().ok_or_else(|| source.failure(FileError::new(why, None)))?;
        files::write(output, &json_text(&json!(trace)))?;
    }
    let mismatches = scenario.mismatches(wanted, &run);
    let is_played = |id: &str| wanted.is_none_or(|wanted| id.eq_ignore_ascii_case(wanted));
    let ending = scenario.endings.iter().find(|ending| is_played(&ending.id));

    let mut text: String = [&scenario.title, &scenario.question]
        .into_iter()
        .filter(|words| !words.is_empty())
        .map(|words| paragraph(words))
        .collect();
    if let Some(ending) = ending {
        let ids: Vec<_> = scenario.ending_ids().into_iter().flatten().collect();
        let (id, title, ids) = (&ending.id, &ending.title, ids.join(", "));
        text += &paragraph(&format!("Ending {id}: {title} (--ending chooses from {ids})"));
    }
    text += &format!("\n{}", story(&run));
    text.extend(mismatches.iter().map(|mismatch| hanging("Mismatch: ", &mismatch.to_string())));
    Ok(Answer {
        status: Status::of(!mismatches.is_empty() || !run.violations.is_empty(), false),
        text,
        json: json!({
            "title": scenario.title,
            "ending": ending.map(|ending| &ending.id),
            "mismatches": mismatches,
            "run": run,
        }),
    })
}

/// A run's timeline, its last answer, and the promises that it broke.
pub fn story(run: &Run) -> String {
    let mut timeline = Timeline::new("What is known", "What really happened");
    let mut events = events(run).into_iter().peekable();
    for (step, frame) in run.frames.iter().enumerate() {
        timeline.text += &hanging(&format!("{}. ", step + 1), &frame.say);
        while let Some((moment, lane, words)) = events.next_if(|(moment, ..)| moment.step <= step) {
            match lane {
                Lane::Known => timeline.row(&moment.at.to_string(), &words, ""),
                Lane::Truth => timeline.row(&moment.at.to_string(), "", &words),
            }
        }
        let (advice, reason) = (frame.assessment.retry_advice, frame.assessment.reason);
        let known = format!("=> {advice} ({reason})");
        timeline.row(&frame.at.to_string(), &known, &format!("=> {}", effects(frame)));
        timeline.text.push('\n');
    }
    let mut text = timeline.text;
    if let Some(last) = run.frames.last() {
        text += &conclusion(last);
        if let Some(reason) = last.outcome.and_then(|outcome| outcome.stopped_by) {
            text += &hanging("Stopped:  ", &format!("{reason}. {}", reason.sentence()));
        }
        text += &hanging("Truth:    ", &effects(last));
    }
    text.extend(run.violations.iter().map(|broken| hanging("Broken:   ", &broken.to_string())));
    text
}

/// The marks, and the lost messages, which leave none.
fn events(run: &Run) -> Vec<(Moment, Lane, String)> {
    let marks = run.marks.iter().map(|mark| (mark.moment, mark.lane, describe(mark)));
    let losses = run.messages.iter().filter_map(|message| {
        let (_, moment) = message.end.filter(|(fate, _)| *fate == Fate::Lost)?;
        Some((moment, Lane::Truth, format!("network: {} is lost", message.name)))
    });
    let mut events: Vec<_> = marks.chain(losses).collect();
    events.sort_by_key(|(moment, ..)| (moment.step, moment.at));
    events
}

fn describe(mark: &Mark) -> String {
    let label = &mark.label;
    match mark.party {
        Party::Caller => format!("caller: {label}"),
        Party::Gateway => format!("gateway: {label}"),
        Party::Service => format!("service: {label}"),
        Party::Worker(number) => format!("worker {number}: {label}"),
        Party::Destination => format!("destination: {label}"),
        Party::Record => format!("record: {label}"),
    }
}

fn effects(frame: &Frame) -> String {
    let each = frame.effects.iter().map(|effect| match effect.count {
        0 => format!("{} not applied", effect.name),
        1 => format!("{} applied once", effect.name),
        times => format!("{} applied {times} times", effect.name),
    });
    each.collect::<Vec<_>>().join(", ")
}

/// A file wins over a built-in scenario of the same name.
fn find(path: &Path) -> Result<Source, Failure> {
    let name = path.to_string_lossy();
    let is_bare_name = !name.contains(['.', '/', '\\']) && !files::is_standard_stream(path);
    if path.is_file() || !is_bare_name {
        return Source::read(path, MAX_SCENARIO_BYTES);
    }
    if let Some((name, text)) = BUILT_IN.iter().find(|(known, _)| same_name(known, &name)) {
        return Source::decode(name.to_string(), text.as_bytes(), MAX_SCENARIO_BYTES);
    }
    let likeness = |known: &str| strsim::jaro_winkler(known, &name.to_lowercase());
    let closest = BUILT_IN
        .iter()
        .map(|(known, _)| *known)
        .filter(|known| likeness(known) > 0.8)
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = closest.map(|known| format!("did you mean `{known}`? ")).unwrap_or_default();
    Err(Failure::new(format!(
        "`{name}` is not a file or a built-in scenario; {hint}`indoubt run --list` names them"
    )))
}

fn list() -> Answer {
    let mut rows = vec![["name", "title", "endings"].map(String::from)];
    let mut entries = Vec::new();
    for (name, scenario) in policy_sim::catalogue() {
        let endings: Vec<_> = scenario.ending_ids().into_iter().flatten().collect();
        rows.push([name.to_string(), scenario.title.clone(), endings.join(", ")]);
        entries.push(json!({
            "name": name,
            "title": scenario.title,
            "question": scenario.question,
            "group": scenario.group,
            "endings": endings,
        }));
    }
    Answer { status: Status::Fine, text: table(&rows, 3), json: json!({ "scenarios": entries }) }
}
