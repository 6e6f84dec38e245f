//! What the reader would do after the timeout, played against both truths.

use policy_sim::Frame;
use serde::{Deserialize, Serialize};
use yew::prelude::*;

use super::QUESTION;
use super::picture::picture;
use crate::scenarios::story::PlayedEnding;
use crate::scenarios::{Command, Story};
use crate::widgets::toggle;
use crate::words::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Retry,
    ReportFailure,
    RetryWithKey,
}

const CHOICES: [(Choice, &str); 3] = [
    (Choice::Retry, "Retry as a new request"),
    (Choice::ReportFailure, "Report failure"),
    (Choice::RetryWithKey, "Retry with the same key"),
];
/// Endings A and B.
const TRUTHS: [&str; 2] = ["If the answer was lost", "If the write was lost"];

impl Choice {
    /// How many files then exist, and whether the reader's own user is told that it worked.
    fn played(self, ending: &PlayedEnding) -> (u32, bool) {
        let (frames, files) = (&ending.run.frames, |frame: &Frame| frame.effects[0].count);
        let last = frames.len() - 1;
        match self {
            Self::Retry => {
                (ending.naive[last][0].effects, ending.naive[last][0].reports_success == Some(true))
            }
            Self::ReportFailure => (files(&frames[QUESTION]), false),
            Self::RetryWithKey => (
                files(&frames[last]),
                frames[last].assessment.verdict == policy_core::evidence::Verdict::Succeeded,
            ),
        }
    }
}

pub fn question(story: &Story, chosen: Option<Choice>, on_command: &Callback<Command>) -> Html {
    let buttons = CHOICES.map(|(choice, label)| {
        toggle(label, chosen == Some(choice), on_command.reform(move |()| Command::Choose(choice)))
    });
    let costs = chosen.into_iter().flat_map(|choice| {
        TRUTHS.iter().zip(&story.endings).map(move |(title, ending)| cost(title, ending, choice))
    });
    html! {
        <section class="question">
            <h2>{ "What do you do?" }</h2>
            <div class="offers">{ for buttons }</div>
            <div aria-live="polite">
                if chosen.is_some() {
                    <p>{ "One of these two happened. Both sound like silence to you, so your choice has to be right for both." }</p>
                }
                <div class="costs">{ for costs }</div>
            </div>
        </section>
    }
}

fn cost(title: &str, ending: &PlayedEnding, choice: Choice) -> Html {
    let (files, says_done) = choice.played(ending);
    let (class, lead, rest) = match (files, says_done) {
        (2.., _) => ("wrong", "A duplicate.", "You pay for each."),
        (1, true) => ("right", "Right.", "You report success."),
        (0, false) => ("", "Right, by luck.", "You report failure, and the work is still to do."),
        (1, false) => {
            ("wrong", "A false report.", "You say that it failed, so someone orders it again.")
        }
        (0, true) => ("wrong", "A false report.", "You say that it worked."),
    };
    html! {
        <div class={classes!("cost", class)}>
            <h3>{ title }</h3>
            { picture(&ending.run, QUESTION, true) }
            <p data-testid="cost"><strong class="verdict">{ lead }</strong>{ format!(" Storage ends up with {}. {rest}", counted(files.into(), "file")) }</p>
        </div>
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenarios::Player;

    #[test]
    fn only_the_same_key_is_right_for_both_truths() {
        let player = Player::guided();
        let played =
            CHOICES.map(|(choice, _)| [0, 1].map(|at| choice.played(&player.story().endings[at])));
        assert_eq!(
            played,
            [[(2, true), (1, true)], [(1, false), (0, false)], [(1, true), (1, true)]]
        );
    }
}
