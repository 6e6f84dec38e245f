//! A guided telling of the lost response, for a first visit. Its opening words are in `index.html`,
//! so that they are there before the wasm is.

mod choices;
mod onward;
mod picture;

pub use choices::Choice;
pub use onward::way_on;
use serde::{Deserialize, Serialize};
use yew::prelude::*;

use super::{Command, Player};
use crate::controls::Playback;
use crate::panels::advice_now;
use crate::terms::explained;

pub const SCENARIO: &str = "lost-response";
/// The step at which the deadline passes.
const QUESTION: usize = 2;

/// One line for each step of ending A, which says only what the reader could know by then.
const LINES: [&str; 5] = [
    "You send the request, with a key that names it. The service starts work.",
    "The service writes the file to storage. No answer has come back.",
    "Your deadline passes in silence. The file may exist, or it may not.",
    "Indoubt's advice was to retry with the same key, so you do. The service recognises it, and asks storage instead of writing again.",
    "Storage has the file. The write did commit, and only its answer was lost. There is exactly one file, and the service can now tell you so.",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guide {
    pub choice: Option<Choice>,
}

pub fn view(
    player: &Player,
    Guide { choice }: Guide,
    on_command: &Callback<Command>,
    on_open: &Callback<&'static str>,
) -> Html {
    let (step, frame, is_over) = (player.step(), player.frame(), player.cursor().is_at_end());
    let advice = html! {
        <section class="panel advice">
            { advice_now(frame.assessment.retry_advice) }
            if step > 0 {
                <p class="why"><strong>{ "Why" }</strong>{ explained(frame.assessment.reason.sentence()) }</p>
            }
        </section>
    };
    html! {
        <main class="guide">
            <Playback cursor={player.cursor()} at={frame.at} say={LINES[step]} on_motion={on_command.reform(Command::Go)} />
            if step == QUESTION {
                { choices::question(player.story(), choice, on_command) }
            }
            if step != QUESTION || choice.is_none() {
                { picture::picture(player.run(), step, is_over) }
            }
            if step == QUESTION {
                <details open={choice.is_some()}><summary>{ "What Indoubt advises" }</summary>{ advice }</details>
            } else {
                { advice }
            }
            <p class="total" hidden={!is_over}>
                { "Files written: " }<strong data-testid="true-effects">{ frame.effects[0].count }</strong>
            </p>
            if is_over {
                { onward::onward(player, on_command, on_open) }
            }
        </main>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_has_a_line_and_the_question_comes_while_the_truths_look_alike() {
        let player = Player::guided();
        assert_eq!(player.run().frames.len(), LINES.len());
        assert!(player.story().lookalike(0, QUESTION).is_some());
    }
}
