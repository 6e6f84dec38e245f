//! A scenario with every ending already played, so that moving through it cannot fail.

use std::rc::Rc;

use policy_core::Time;
use policy_core::files::{File, FileError};
use policy_sim::{BUILT_IN, Frame, MAX_SCENARIO_BYTES, Mismatch, Move, Run, Scenario, Step};

// Every ending is played and laid out on the page's one thread, so a story has to be small.
const MAX_ENDINGS: usize = 12;
const MAX_STEPS: usize = 100;
const MAX_MESSAGES: usize = 100;
const MAX_MARKS: usize = 300;
/// An error can quote its file, at any length.
const LONGEST_CAUSE: usize = 600;

/// A story, or a message that says why there is none.
pub type Opened = Result<Rc<Story>, String>;

#[derive(Debug, PartialEq)]
pub struct Story {
    /// `None` for the reader's own file.
    pub built_in_name: Option<&'static str>,
    pub title: String,
    pub question: String,
    /// Never empty. A scenario without endings has one, with no id.
    pub endings: Vec<PlayedEnding>,
}

#[derive(Debug, PartialEq)]
pub struct PlayedEnding {
    pub id: String,
    pub title: String,
    /// Has at least one frame.
    pub run: Rc<Run>,
    pub mismatches: Vec<Mismatch>,
}

impl Story {
    pub fn built_in(name: &str) -> Opened {
        let (name, text) = (BUILT_IN.iter().find(|(known, _)| *known == name))
            .ok_or_else(|| format!("no scenario is named {name}"))?;
        let story = Self::read(name, text.as_bytes()).map_err(|error| refusal(name, &error))?;
        Ok(Rc::new(Self { built_in_name: Some(name), ..story }))
    }

    /// `name` stands for the file in errors, and as the title if it has none.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Opened {
        Self::read(name, bytes).map(Rc::new).map_err(|error| refusal(name, &error))
    }

    fn read(name: &str, bytes: &[u8]) -> Result<Self, FileError> {
        let file = File::decode(bytes, MAX_SCENARIO_BYTES)?;
        let scenario = Scenario::from_file(&file)?;
        check_size(scenario.endings.len(), MAX_ENDINGS, "endings")?;
        let mut endings: Vec<PlayedEnding> = Vec::new();
        for (index, id) in scenario.ending_ids().into_iter().enumerate() {
            if let Some(id) = id
                && endings.iter().any(|earlier| earlier.id.eq_ignore_ascii_case(id))
            {
                let position = file.locate(&format!("endings.{index}.id"));
                return Err(FileError::new(format!("two endings have the id `{id}`"), position));
            }
            let run = play(&scenario, id, &file)?;
            let ending = scenario.endings.get(index);
            endings.push(PlayedEnding {
                id: id.unwrap_or_default().to_owned(),
                title: ending.map(|ending| ending.title.clone()).unwrap_or_default(),
                mismatches: scenario.mismatches(id, &run),
                run: Rc::new(run),
            });
        }
        let title = if scenario.title.is_empty() { name.to_owned() } else { scenario.title };
        Ok(Self { built_in_name: None, title, question: scenario.question, endings })
    }

    /// For how many steps two endings look the same to the caller. The truth may already differ.
    pub fn steps_alike(&self, one: usize, other: usize) -> usize {
        let frames = |ending: usize| self.endings[ending].run.frames.iter();
        let alike = |(a, b): &(&Frame, &Frame)| {
            a.at == b.at && a.status == b.status && a.states == b.states
        };
        frames(one).zip(frames(other)).take_while(alike).count()
    }

    /// Another ending with the same evidence up to `step`, and a different truth.
    pub fn lookalike(&self, ending: usize, step: usize) -> Option<&PlayedEnding> {
        let truth = &self.endings[ending].run.frames[step].effects;
        (0..self.endings.len())
            .filter(|&other| self.steps_alike(ending, other) > step)
            .map(|other| &self.endings[other])
            .find(|other| other.run.frames[step].effects != *truth)
    }
}

fn play(scenario: &Scenario, ending: Option<&str>, file: &File) -> Result<Run, FileError> {
    let steps = scenario.steps_of(ending).map_err(|error| error.in_file(file))?;
    check_size(steps.len(), MAX_STEPS, "steps")?;
    let mut run = scenario.run(ending).map_err(|error| error.in_file(file))?;
    check_size(run.messages.len(), MAX_MESSAGES, "messages")?;
    check_size(run.marks.len(), MAX_MARKS, "events")?;
    for (frame, (_, step)) in run.frames.iter_mut().zip(steps) {
        if frame.say.is_empty() {
            frame.say = moves_in_words(step);
        }
    }
    Ok(run)
}

fn check_size(count: usize, limit: usize, things: &str) -> Result<(), FileError> {
    if count <= limit {
        return Ok(());
    }
    let cause = format!("it has {count} {things}, and the playground draws at most {limit}");
    Err(FileError::new(format!("{cause}; use `indoubt run`"), None))
}

fn moves_in_words(step: &Step) -> String {
    let moves: Vec<_> = step.moves.iter().map(Move::to_string).collect();
    if moves.is_empty() { "Time passes.".to_owned() } else { moves.join(", ") }
}

fn refusal(name: &str, error: &FileError) -> String {
    format!("{name} cannot be opened: {}", shortened(&error.to_string(), LONGEST_CAUSE))
}

pub fn shortened(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A time in whole hours, or else in seconds with only the decimals it needs.
pub fn clock(at: Time) -> String {
    const HOUR: u64 = 3_600_000;
    let millis = at.elapsed().as_millis();
    if millis > 0 && millis.is_multiple_of(HOUR) {
        return format!("{} h", millis / HOUR);
    }
    let decimal = format!("{}.{:03}", millis / 1_000, millis % 1_000);
    format!("{} s", decimal.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_scenario_is_named_in_the_error() {
        assert_eq!(Story::built_in("nonesuch").unwrap_err(), "no scenario is named nonesuch");
    }

    #[test]
    fn a_lookalike_lasts_from_the_write_until_the_destination_answers() {
        let story = Story::built_in("lost-response").unwrap();
        let ids = [0, 1, 2, 3, 4].map(|step| story.lookalike(0, step).map(|other| &*other.id));
        assert_eq!(ids, [None, Some("B"), Some("B"), Some("B"), None]);
    }

    #[test]
    fn times_keep_only_the_decimals_they_need() {
        let shown = [0, 4_090, 20_000, 7_200_000].map(|millis| clock(Time::from_millis(millis)));
        assert_eq!(shown, ["0 s", "4.09 s", "20 s", "2 h"]);
    }
}
