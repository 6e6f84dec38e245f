//! Where the reader is in a story, and the commands that move them or change it.

use std::rc::Rc;

use policy_core::Destination;
use policy_sim::{Frame, Move, Run};
use serde::{Deserialize, Serialize};

use super::guide::{self, Choice, Guide};
use super::story::{Fork, PlayedEnding, Script, Story};
use crate::cursor::{Cursor, Motion};
use crate::shell::link;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Go(Motion),
    /// An index into [`Story::endings`].
    ChooseEnding(usize),
    /// Extends the reader's fork from its last step, and starts a new one from any other.
    Make(Move),
    UndoMove,
    DiscardFork,
    ChangeDestination(Option<Destination>),
    ToggleTruth,
    ToggleTakeover,
    /// Starts the guided telling, which every command but `Go` and `Choose` leaves.
    StartGuide,
    Choose(Choice),
    LeaveGuide,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    story: Rc<Story>,
    ending: usize,
    cursor: Cursor,
    hides_truth: bool,
    takes_over: bool,
    guide: Option<Guide>,
}

/// A player, as a link stores it.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    scenario: Script,
    /// An ending's id, unless the reader is in a fork.
    #[serde(default)]
    ending: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fork: Option<usize>,
    #[serde(default)]
    step: usize,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    hides_truth: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    takes_over: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    guide: Option<GuideMark>,
}

#[derive(Serialize, Deserialize)]
struct GuideMark {
    choice: Option<Choice>,
}

impl Player {
    pub fn restore(state: &str) -> Result<Self, String> {
        let mark: Bookmark = link::parse(state)?;
        let story = Story::play(mark.scenario).map_err(|error| error.to_string())?;
        let is_meant = |ending: &PlayedEnding| {
            ending.fork == mark.fork && (mark.fork.is_some() || ending.id == mark.ending)
        };
        let ending = story.endings.iter().position(is_meant).ok_or("it names no known ending")?;
        let Bookmark { hides_truth, takes_over, .. } = mark;
        let guide = mark.guide.filter(|_| ending == 0 && story == Self::guided().story);
        let mut player = Self { hides_truth, takes_over, ..Self::new(story) };
        match guide {
            Some(GuideMark { choice }) => player.follow(Guide::at(mark.step, choice)),
            None => player.go_to(ending, mark.step),
        }
        Ok(player)
    }

    pub fn save(&self) -> serde_json::Result<String> {
        let PlayedEnding { id, fork, .. } = self.ending();
        serde_json::to_string(&Bookmark {
            scenario: self.story.script.clone(),
            ending: if fork.is_some() { String::new() } else { id.clone() },
            fork: *fork,
            step: self.guide.map_or(self.cursor, |guide| guide.cursor).step(),
            hides_truth: self.hides_truth,
            takes_over: self.takes_over,
            guide: self.guide.map(|guide| GuideMark { choice: guide.choice }),
        })
    }

    pub fn new(story: Rc<Story>) -> Self {
        let cursor = Cursor::new(0, story.endings[0].run.frames.len());
        Self { story, ending: 0, cursor, hides_truth: false, takes_over: false, guide: None }
    }

    pub fn guided() -> Self {
        let story = Story::built_in(guide::SCENARIO).expect("it is built in");
        Self { guide: Some(Guide::at(0, None)), ..Self::new(story) }
    }

    pub fn guide(&self) -> Option<Guide> {
        self.guide
    }

    pub fn story(&self) -> &Rc<Story> {
        &self.story
    }

    pub fn ending_index(&self) -> usize {
        self.ending
    }

    pub fn ending(&self) -> &PlayedEnding {
        &self.story.endings[self.ending]
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    pub fn step(&self) -> usize {
        self.cursor.step()
    }

    pub fn shows_truth(&self) -> bool {
        !self.hides_truth
    }

    pub fn takes_over(&self) -> bool {
        self.takes_over
    }

    pub fn run(&self) -> &Run {
        &self.ending().run
    }

    pub fn frame(&self) -> &Frame {
        &self.run().frames[self.step()]
    }

    pub fn previous_frame(&self) -> Option<&Frame> {
        self.run().frames.get(self.step().checked_sub(1)?)
    }

    /// Whether a move now would add to the reader's fork, rather than start another.
    pub fn is_at_tip_of_fork(&self) -> bool {
        self.ending().fork.is_some() && self.cursor.is_at_end()
    }

    /// A command that fails changes nothing.
    pub fn obey(&mut self, command: Command) -> Result<(), String> {
        match command {
            Command::Go(motion) => match self.guide {
                Some(guide) => self.follow(guide.after(motion)),
                None => self.cursor = self.cursor.after(motion),
            },
            Command::ChooseEnding(ending) if ending == self.ending => {}
            Command::ChooseEnding(ending) => {
                // Staying put shows the same evidence over another truth, which is the point.
                let last_alike = self.story.steps_alike(self.ending, ending).saturating_sub(1);
                self.go_to(ending, self.step().min(last_alike));
            }
            Command::Make(chosen) => self.make(chosen)?,
            Command::UndoMove => self.take_back(1)?,
            Command::DiscardFork => self.take_back(usize::MAX)?,
            Command::ChangeDestination(destination) => {
                self.replay(Script { destination, ..self.story.script.clone() })?;
                self.go_to(self.ending, self.step());
            }
            Command::ToggleTruth => self.hides_truth ^= true,
            Command::ToggleTakeover => {
                self.takes_over ^= true;
                self.go_to(self.ending, self.step());
            }
            Command::StartGuide => *self = Self::guided(),
            Command::Choose(choice) if self.guide.is_some() => self.follow(Guide::playing(choice)),
            Command::Choose(_) | Command::LeaveGuide => {}
        }
        if !matches!(command, Command::Go(_) | Command::StartGuide | Command::Choose(_)) {
            self.guide = None;
        }
        Ok(())
    }

    fn make(&mut self, chosen: Move) -> Result<(), String> {
        let (mut script, step) = (self.story.script.clone(), self.step());
        let current = self.ending().fork;
        let mut fork = current.map_or_else(
            || Fork { ending: self.ending().id.clone(), after: step, moves: Vec::new() },
            |index| script.forks[index].clone(),
        );
        fork.after = fork.after.min(step);
        fork.moves.truncate(step - fork.after);
        fork.moves.push(chosen);
        let ending = match current.filter(|_| self.is_at_tip_of_fork()) {
            Some(index) => {
                script.forks[index] = fork;
                self.ending
            }
            None => {
                script.forks.push(fork);
                self.story.endings.len()
            }
        };
        self.replay(script)?;
        self.go_to(ending, step + 1);
        Ok(())
    }

    /// A fork with no moves left is gone, and the reader is back where it began.
    fn take_back(&mut self, count: usize) -> Result<(), String> {
        let Some(index) = self.ending().fork else { return Ok(()) };
        let mut script = self.story.script.clone();
        let fork = &mut script.forks[index];
        fork.moves.truncate(fork.moves.len().saturating_sub(count));
        let (mut ending, step) = (self.ending, fork.after + fork.moves.len());
        if fork.moves.is_empty() {
            let origin = script.forks.remove(index).ending;
            ending = self.story.endings.iter().position(|it| it.id == origin).unwrap_or(0);
        }
        self.replay(script)?;
        self.go_to(ending, step);
        Ok(())
    }

    fn replay(&mut self, script: Script) -> Result<(), String> {
        self.story = Story::play(script).map_err(|why| format!("That was not done: {why}"))?;
        Ok(())
    }

    /// The guide has steps of its own after its question, so the full view waits there.
    fn follow(&mut self, guide: Guide) {
        self.guide = Some(guide);
        self.go_to(0, guide.cursor.step().min(guide::QUESTION));
    }

    fn go_to(&mut self, ending: usize, step: usize) {
        self.ending = ending;
        self.cursor = Cursor::new(step, self.run().frames.len());
    }
}

#[cfg(test)]
mod tests {
    use super::Command::*;
    use super::*;
    use crate::cursor::Motion::GoTo;

    fn after(commands: &[Command]) -> Player {
        let mut player = Player::new(Story::built_in("lost-response").unwrap());
        commands.iter().for_each(|command| player.obey(*command).unwrap());
        player
    }

    fn make(text: &str) -> Command {
        Make(text.parse().unwrap())
    }

    #[test]
    fn a_new_ending_keeps_the_place_while_the_evidence_is_the_same() {
        let player = after(&[Go(GoTo(2)), ChooseEnding(1)]);
        assert_eq!((player.ending_index(), player.step()), (1, 2));
    }

    #[test]
    fn a_new_ending_rewinds_to_the_branch_but_the_same_one_does_not() {
        assert_eq!(after(&[Go(GoTo(4)), ChooseEnding(0)]).step(), 4);
        assert_eq!(after(&[Go(GoTo(4)), ChooseEnding(2)]).step(), 3);
    }

    #[test]
    fn acting_in_the_past_of_a_fork_keeps_that_fork() {
        let (write, lose, deliver) =
            (make("worker 1 dispatches"), make("drop write 1"), make("deliver write 1"));
        let player = after(&[write, lose, Go(GoTo(1)), deliver]);
        let moves = player.story.script.forks.iter().flat_map(|fork| &fork.moves);
        assert!(moves.map(|made| Make(*made)).eq([write, lose, write, deliver]));
        assert_eq!((player.ending().fork, player.frame().effects[0].count), (Some(1), 1));
    }

    #[test]
    fn undoing_every_move_returns_to_where_the_fork_began() {
        let start = [ChooseEnding(1), Go(GoTo(2))];
        let undone = [make("look"), make("wait 1s"), UndoMove, UndoMove];
        assert_eq!(after(&[&start[..], &undone].concat()), after(&start));
    }

    #[test]
    fn one_fork_too_many_is_refused_and_changes_nothing() {
        let mut player = after(&[[make("cancel"), Go(GoTo(0))]; 8].concat());
        let before = player.clone();
        assert!(player.obey(make("cancel")).unwrap_err().contains("8 forks"));
        assert_eq!(player, before);
    }
}
