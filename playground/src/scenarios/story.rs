//! A scenario with every ending and fork already played, so that moving through it cannot fail.

use std::rc::Rc;

use policy_core::Destination;
use policy_core::files::{File, FileError};
use policy_sim::{
    BUILT_IN, Frame, MAX_SCENARIO_BYTES, Mismatch, Move, NaiveTally, Run, Scenario, ScenarioError,
};
use serde::{Deserialize, Serialize};

use crate::words::refusal;

// Every ending is played and laid out on the page's one thread, so a story has to be small.
const MAX_ENDINGS: usize = 12;
const MAX_FORKS: usize = 8;
const MAX_STEPS: usize = 100;
const MAX_MESSAGES: usize = 100;
const MAX_MARKS: usize = 300;

/// A story, or a message that says why there is none.
pub type Opened = Result<Rc<Story>, String>;

/// Everything that a story is played from. Links store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// A built-in scenario's name, or the name of `file`.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Replaces every destination.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destination: Option<Destination>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forks: Vec<Fork>,
}

/// The reader's own moves, each of which is a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    /// The id of the ending that it leaves.
    pub ending: String,
    /// The last step that it shares with that ending, counted from 0.
    pub after: usize,
    pub moves: Vec<Move>,
}

#[derive(Debug)]
pub struct Story {
    pub script: Script,
    pub title: String,
    pub question: String,
    /// The scenario's own, and then the forks. A scenario without endings has one, with no id.
    pub endings: Vec<PlayedEnding>,
}

/// Everything else follows from the script, and comparing it at every step would be slow.
impl PartialEq for Story {
    fn eq(&self, other: &Self) -> bool {
        self.script == other.script
    }
}

#[derive(Debug)]
pub struct PlayedEnding {
    pub id: String,
    pub title: String,
    /// Its place in [`Script::forks`], if it is the reader's.
    pub fork: Option<usize>,
    /// These steps alone.
    pub scenario: Scenario,
    /// Has at least one frame.
    pub run: Run,
    /// For each step, and then each effect.
    pub naive: Vec<Vec<NaiveTally>>,
    pub mismatches: Vec<Mismatch>,
}

impl Story {
    pub fn built_in(name: &str) -> Opened {
        Self::open(name, None)
    }

    /// `name` stands for the file in errors, and as the title if it has none.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Opened {
        let file = File::decode(bytes, MAX_SCENARIO_BYTES).map_err(|why| refusal(name, &why))?;
        // The text alone does not show that a byte was replaced.
        Scenario::from_file(&file).map_err(|why| refusal(name, &why))?;
        Self::open(name, Some(file.text().to_owned()))
    }

    fn open(name: &str, file: Option<String>) -> Opened {
        let script = Script { name: name.to_owned(), file, destination: None, forks: Vec::new() };
        Self::play(script).map_err(|why| refusal(name, &why))
    }

    pub fn play(script: Script) -> Result<Rc<Self>, FileError> {
        let built_in = || Some(BUILT_IN.iter().find(|(known, _)| *known == script.name)?.1);
        let text = (script.file.as_deref().or_else(built_in))
            .ok_or_else(|| plain(format!("no scenario is named {}", script.name)))?;
        let file = File::decode(text.as_bytes(), MAX_SCENARIO_BYTES)?;
        let scenario = Scenario::from_file(&file)?;
        let mut endings = written_endings(&scenario, &file, script.destination)?;
        if script.forks.len() > MAX_FORKS {
            return Err(plain(format!("a scenario can have {MAX_FORKS} forks; discard one first")));
        }
        for (index, fork) in script.forks.iter().enumerate() {
            let origin = (endings.iter().find(|it| it.fork.is_none() && it.id == fork.ending))
                .ok_or_else(|| plain(format!("there is no ending `{}`", fork.ending)))?;
            check_size(fork.after.saturating_add(1 + fork.moves.len()), MAX_STEPS, "steps")?;
            let forked = origin.scenario.forked(fork.after, &fork.moves).map_err(plain)?;
            let played = PlayedEnding::new((index + 1).to_string(), "Your fork", forked, &file)?;
            endings.push(PlayedEnding { fork: Some(index), ..played });
        }
        let title = if scenario.title.is_empty() { script.name.clone() } else { scenario.title };
        // The author's question can rest on the destination that was replaced.
        let question = match script.destination {
            Some(destination) => {
                format!("What do the same faults do if the destination is {destination}?")
            }
            None => scenario.question,
        };
        Ok(Rc::new(Self { script, title, question, endings }))
    }

    pub fn built_in_name(&self) -> Option<&str> {
        self.script.file.is_none().then_some(&self.script.name)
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

impl PlayedEnding {
    fn new(id: String, title: &str, scenario: Scenario, file: &File) -> Result<Self, FileError> {
        let in_file = |error: ScenarioError| error.in_file(file);
        let mut run = scenario.run(None).map_err(in_file)?;
        check_size(run.messages.len(), MAX_MESSAGES, "messages")?;
        check_size(run.marks.len(), MAX_MARKS, "events")?;
        for (step, frame) in run.frames.iter_mut().enumerate() {
            if frame.say.is_empty() {
                frame.say = scenario.step_in_words(step);
            }
        }
        Ok(Self {
            id,
            title: title.to_owned(),
            fork: None,
            naive: scenario.naive_loop().map_err(in_file)?,
            mismatches: scenario.mismatches(None, &run),
            run,
            scenario,
        })
    }

    /// What a sentence calls it.
    pub fn name(&self) -> String {
        match (self.fork, self.id.as_str()) {
            (Some(_), id) => format!("Fork {id}"),
            (None, "") => "The run as written".to_owned(),
            (None, id) => format!("Ending {id}"),
        }
    }
}

fn written_endings(
    scenario: &Scenario,
    file: &File,
    destination: Option<Destination>,
) -> Result<Vec<PlayedEnding>, FileError> {
    let in_file = |error: ScenarioError| error.in_file(file);
    check_size(scenario.endings.len(), MAX_ENDINGS, "endings")?;
    let mut endings: Vec<PlayedEnding> = Vec::new();
    for (index, id) in scenario.ending_ids().into_iter().enumerate() {
        if let Some(id) = id
            && endings.iter().any(|earlier| earlier.id.eq_ignore_ascii_case(id))
        {
            let position = file.locate(&format!("endings.{index}.id"));
            return Err(FileError::new(format!("two endings have the id `{id}`"), position));
        }
        let mut alone = scenario.along(id).map_err(in_file)?;
        check_size(alone.steps.len(), MAX_STEPS, "steps")?;
        // Played whole first, so that an impossible move is blamed on its own line.
        scenario.run(id).map_err(in_file)?;
        if let Some(destination) = destination {
            alone = alone.with_destination(destination).map_err(in_file)?;
        }
        let title = scenario.endings.get(index).map_or("As written", |ending| &ending.title);
        endings.push(PlayedEnding::new(id.unwrap_or_default().to_owned(), title, alone, file)?);
    }
    Ok(endings)
}

fn check_size(count: usize, limit: usize, things: &str) -> Result<(), FileError> {
    if count <= limit {
        return Ok(());
    }
    let cause = format!("it has {count} {things}, and the playground draws at most {limit}");
    Err(plain(format!("{cause}; use `indoubt run`")))
}

fn plain(cause: impl ToString) -> FileError {
    FileError::new(cause.to_string(), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_scenario_is_named_in_the_error() {
        assert!(
            Story::built_in("nonesuch").unwrap_err().ends_with("no scenario is named nonesuch")
        );
    }

    #[test]
    fn a_lookalike_lasts_from_the_write_until_the_destination_answers() {
        let story = Story::built_in("lost-response").unwrap();
        let ids = [0, 1, 2, 3, 4].map(|step| story.lookalike(0, step).map(|other| &*other.id));
        assert_eq!(ids, [None, Some("B"), Some("B"), Some("B"), None]);
    }
}
