//! Where the reader is in a story, and the commands that move them.

use std::rc::Rc;

use policy_sim::{Frame, Run};
use yew::Reducible;

use crate::story::Story;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Step,
    Back,
    Reset,
    /// An index into [`Run::frames`].
    GoTo(usize),
    PlayOrPause,
    /// The timer's step, which unlike the reader's does not pause.
    Tick,
    /// An index into [`Story::endings`].
    ChooseEnding(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    story: Rc<Story>,
    ending: usize,
    step: usize,
    playing: bool,
}

impl Player {
    pub fn new(story: Rc<Story>) -> Self {
        Self { story, ending: 0, step: 0, playing: false }
    }

    pub fn story(&self) -> &Story {
        &self.story
    }

    pub fn ending(&self) -> usize {
        self.ending
    }

    pub fn step(&self) -> usize {
        self.step
    }

    pub fn is_playing(&self) -> bool {
        self.playing
    }

    pub fn run(&self) -> &Rc<Run> {
        &self.story.endings[self.ending].run
    }

    pub fn frame(&self) -> &Frame {
        &self.run().frames[self.step]
    }

    pub fn previous_frame(&self) -> Option<&Frame> {
        self.run().frames.get(self.step.checked_sub(1)?)
    }

    pub fn is_at_end(&self) -> bool {
        self.step == self.last_step()
    }

    fn last_step(&self) -> usize {
        self.run().frames.len() - 1
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Step => self.pause_at(self.step + 1),
            Command::Back => self.pause_at(self.step.saturating_sub(1)),
            Command::Reset => self.pause_at(0),
            Command::GoTo(step) => self.pause_at(step),
            Command::PlayOrPause if self.playing => self.playing = false,
            Command::PlayOrPause => {
                self.play_from(if self.is_at_end() { 0 } else { self.step + 1 })
            }
            Command::Tick if self.playing => self.play_from(self.step + 1),
            Command::ChooseEnding(ending) if ending != self.ending => {
                // Staying put shows the same evidence over another truth, which is the point.
                let last_alike = self.story.steps_alike(self.ending, ending).saturating_sub(1);
                self.ending = ending;
                self.pause_at(self.step.min(last_alike));
            }
            Command::Tick | Command::ChooseEnding(_) => {}
        }
    }

    fn pause_at(&mut self, step: usize) {
        self.step = step.min(self.last_step());
        self.playing = false;
    }

    fn play_from(&mut self, step: usize) {
        self.pause_at(step);
        self.playing = !self.is_at_end();
    }
}

impl Reducible for Player {
    type Action = Command;

    fn reduce(mut self: Rc<Self>, command: Command) -> Rc<Self> {
        Rc::make_mut(&mut self).obey(command);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::Command::*;
    use super::*;

    fn after(commands: &[Command]) -> Player {
        let mut player = Player::new(Story::built_in("lost-response").unwrap());
        commands.iter().for_each(|command| player.obey(*command));
        player
    }

    #[test]
    fn stepping_stops_at_both_ends() {
        assert_eq!(after(&[Back]).step(), 0);
        assert!(after(&[Step; 50]).is_at_end());
    }

    #[test]
    fn a_new_ending_keeps_the_place_while_the_evidence_is_the_same() {
        let player = after(&[Step, Step, ChooseEnding(1)]);
        assert_eq!((player.ending(), player.step()), (1, 2));
    }

    #[test]
    fn a_new_ending_rewinds_to_the_branch_but_the_same_one_does_not() {
        let mut player = after(&[Step; 50]);
        player.obey(ChooseEnding(0));
        assert!(player.is_at_end());
        player.obey(ChooseEnding(2));
        assert_eq!(player.step(), 3);
    }

    #[test]
    fn play_stops_at_the_end_and_then_starts_over() {
        let mut player = after(&[PlayOrPause]);
        (0..50).for_each(|_| player.obey(Tick));
        assert!(player.is_at_end() && !player.is_playing());
        player.obey(PlayOrPause);
        assert_eq!((player.step(), player.is_playing()), (0, true));
    }

    #[test]
    fn a_late_tick_does_not_move_a_paused_player() {
        assert_eq!(after(&[PlayOrPause, Reset, Tick]).step(), 0);
    }
}
