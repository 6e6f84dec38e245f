//! A scenario with every ending already played, so that moving through it cannot fail.

use std::rc::Rc;

use policy_core::Time;
use policy_sim::{Frame, Run};

#[derive(Debug, PartialEq)]
pub struct Story {
    pub title: String,
    pub question: String,
    /// Never empty.
    pub endings: Vec<PlayedEnding>,
}

#[derive(Debug, PartialEq)]
pub struct PlayedEnding {
    pub id: String,
    pub title: String,
    /// Has at least one frame.
    pub run: Rc<Run>,
}

impl Story {
    pub fn built_in(name: &str) -> Result<Rc<Self>, String> {
        let scenario =
            policy_sim::built_in(name).ok_or_else(|| format!("no scenario is named {name}"))?;
        let mut endings = Vec::new();
        for ending in &scenario.endings {
            let run = scenario.run(Some(&ending.id)).map_err(|error| error.to_string())?;
            let (id, title) = (ending.id.clone(), ending.title.clone());
            endings.push(PlayedEnding { id, title, run: Rc::new(run) });
        }
        if endings.is_empty() || endings.iter().any(|ending| ending.run.frames.is_empty()) {
            return Err(format!("{name} has nothing to play"));
        }
        Ok(Rc::new(Self { title: scenario.title, question: scenario.question, endings }))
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

/// A time in seconds, with only the decimals it needs.
pub fn seconds(at: Time) -> String {
    let millis = at.elapsed().as_millis();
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
        let shown = [0, 4_090, 4_800, 20_000].map(|millis| seconds(Time::from_millis(millis)));
        assert_eq!(shown, ["0 s", "4.09 s", "4.8 s", "20 s"]);
    }
}
