//! A place in a sequence of steps, and the ways to move it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Step,
    Back,
    Reset,
    /// Counted from 0.
    GoTo(usize),
    PlayOrPause,
    /// The timer's step, which unlike the reader's does not pause.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    step: usize,
    last: usize,
    playing: bool,
}

impl Cursor {
    /// Paused at `step`, or at the last of `count` steps.
    pub fn new(step: usize, count: usize) -> Self {
        let last = count.saturating_sub(1);
        Self { step: step.min(last), last, playing: false }
    }

    pub fn step(self) -> usize {
        self.step
    }

    pub fn count(self) -> usize {
        self.last + 1
    }

    pub fn is_playing(self) -> bool {
        self.playing
    }

    pub fn is_at_end(self) -> bool {
        self.step == self.last
    }

    /// Playing from here, unless this is the end.
    #[must_use]
    pub fn resumed(self) -> Self {
        Self { playing: !self.is_at_end(), ..self }
    }

    #[must_use]
    pub fn after(self, motion: Motion) -> Self {
        let paused_at = |step| Self::new(step, self.count());
        let playing_from = |step| paused_at(step).resumed();
        match motion {
            Motion::Step => paused_at(self.step + 1),
            Motion::Back => paused_at(self.step.saturating_sub(1)),
            Motion::Reset => paused_at(0),
            Motion::GoTo(step) => paused_at(step),
            Motion::PlayOrPause if self.playing => paused_at(self.step),
            Motion::PlayOrPause if self.is_at_end() || self.step == 0 => playing_from(0),
            Motion::Tick if !self.playing => self,
            Motion::PlayOrPause | Motion::Tick => playing_from(self.step + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Motion::*;
    use super::*;

    fn after(motions: &[Motion]) -> Cursor {
        motions.iter().copied().fold(Cursor::new(0, 3), Cursor::after)
    }

    #[test]
    fn stepping_stops_at_both_ends() {
        assert_eq!([after(&[Back]).step(), after(&[Step; 50]).step()], [0, 2]);
    }

    #[test]
    fn play_stops_at_the_end_and_then_starts_over() {
        let ended = after(&[PlayOrPause, Tick, Tick]);
        assert!(ended.is_at_end() && !ended.is_playing());
        let again = ended.after(PlayOrPause);
        assert_eq!((again.step(), again.is_playing()), (0, true));
    }

    #[test]
    fn a_late_tick_does_not_move_a_paused_cursor() {
        assert_eq!(after(&[PlayOrPause, Reset, Tick]).step(), 0);
    }
}
