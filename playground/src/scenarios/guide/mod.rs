//! A guided telling of the lost response, for a first visit. Its opening words are in `index.html`,
//! so that they are there before the wasm is.

mod onward;
mod picture;
mod worlds;

pub use onward::way_on;
use picture::Picture;
pub use worlds::Choice;
use worlds::WORLDS;
use yew::prelude::*;

use super::{Command, Story};
use crate::controls::{Playback, READING_PACE_MS};
use crate::cursor::{Cursor, Motion};
use crate::widgets::toggle;

pub const SCENARIO: &str = "lost-response";
/// The step at which the deadline passes. The next shows both worlds, and the choice then plays.
pub const QUESTION: usize = 2;
const REVEAL: usize = QUESTION + 1;
/// To step past the question is to follow the advice.
const ADVISED: Choice = Choice::RetryWithKey;
const REVEAL_PACE_MS: u32 = 2_400;
const MESSAGE_PACE_MS: u32 = 1_400;

/// Each says only what the reader could know by then.
const OPENING: [&str; REVEAL + 1] = [
    "You send the request, with a key that names it.",
    "The service has to write the file to storage. No answer comes back.",
    "Your deadline passes in silence. The file may exist, or it may not.",
    "One of these two happened. They sound the same to you, so your choice has to be right in both.",
];
const TITLES: [&str; 2] = ["If the answer was lost", "If the write was lost"];

impl Choice {
    const ALL: [Self; 3] = [Self::Retry, Self::ReportFailure, Self::RetryWithKey];

    /// Its button, and the narration while it plays and once it has.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Retry => [
                "Retry as a new request",
                "You send the request again under a new key, as most retry loops do.",
                "You hear “done” in both worlds, so you cannot even tell that one went wrong. Try another choice.",
            ],
            Self::ReportFailure => [
                "Report failure",
                "You tell your user that it failed.",
                "You tell your user that it failed, but a timeout does not prove that. Try another choice.",
            ],
            Self::RetryWithKey => [
                "Retry with the same key",
                "You follow Indoubt's advice, and send the request again under the same key.",
                "There is one file in both worlds. You never had to know which one you were in.",
            ],
        }
    }
}

/// The reader's place. There is a choice exactly when the question is behind them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guide {
    pub choice: Option<Choice>,
    pub cursor: Cursor,
}

impl Guide {
    pub fn at(step: usize, choice: Option<Choice>) -> Self {
        let choice = (step > QUESTION).then_some(choice.unwrap_or(ADVISED));
        let [one, other] = WORLDS.each_ref().map(|it| it.future(choice.unwrap_or(ADVISED)).len());
        Self { choice, cursor: Cursor::new(step, REVEAL + 1 + one.max(other)) }
    }

    pub fn playing(choice: Choice) -> Self {
        Self::at(REVEAL, Some(choice)).resumed()
    }

    /// Play stops at the question.
    #[must_use]
    pub fn after(self, motion: Motion) -> Self {
        let cursor = self.cursor.after(motion);
        let guide = Self::at(cursor.step(), self.choice);
        if cursor.is_playing() && cursor.step() != QUESTION { guide.resumed() } else { guide }
    }

    fn resumed(self) -> Self {
        Self { cursor: self.cursor.resumed(), ..self }
    }

    fn pictures(self) -> Vec<Picture> {
        let step = self.cursor.step();
        let Some(choice) = self.choice else {
            let events = WORLDS[0].known_past().take(step + 1).collect();
            let title = "What you know";
            return vec![Picture { title, events, moving: Some(step), shows_truth: false }];
        };
        let pictures = TITLES.into_iter().zip(&*WORLDS).map(|(title, world)| {
            let mut events = world.past.clone();
            events.extend(world.future(choice).iter().take(step - REVEAL));
            let moving = match step {
                REVEAL => events.iter().position(|event| event.is_lost),
                _ => Some(world.past.len() + step - REVEAL - 1),
            };
            Picture { title, events, moving, shows_truth: true }
        });
        pictures.collect()
    }
}

pub fn view(
    guide: Guide,
    story: &Story,
    on_command: &Callback<Command>,
    on_open: &Callback<&'static str>,
) -> Html {
    let Guide { choice, cursor } = guide;
    let step = cursor.step();
    let pictures = guide.pictures();
    let at = pictures.iter().flat_map(|picture| &picture.events).map(|event| event.at).max();
    let (say, pace_ms) = match choice.map(Choice::words) {
        None => (OPENING[step], READING_PACE_MS),
        Some(_) if step == REVEAL => (OPENING[step], REVEAL_PACE_MS),
        Some([_, during, after]) => {
            (if cursor.is_at_end() { after } else { during }, MESSAGE_PACE_MS)
        }
    };
    let buttons = Choice::ALL.map(|offered| {
        let on_press = on_command.reform(move |()| Command::Choose(offered));
        toggle(offered.words()[0], choice == Some(offered), on_press)
    });
    html! {
        <main class={classes!("guide", (step > 0).then_some("begun"))}>
            <Playback {cursor} at={at.unwrap_or_default()} {say} {pace_ms} awaits_reader={step == QUESTION}
                on_motion={on_command.reform(Command::Go)} />
            <div class="question" role="group" aria-labelledby="question" hidden={step < QUESTION}>
                <h2 id="question">{ "What do you do?" }</h2>
                { for buttons }
            </div>
            <div class="worlds">{ for pictures.iter().map(|picture| picture.draw(step)) }</div>
            if cursor.is_at_end() {
                { onward::onward(story, on_command, on_open) }
            }
        </main>
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cursor::Motion::{Back, PlayOrPause, Reset, Step, Tick};

    #[test]
    fn play_waits_at_the_question_and_a_step_follows_the_advice() {
        let waiting =
            [Tick; 9].into_iter().fold(Guide::at(0, None).after(PlayOrPause), Guide::after);
        assert_eq!(waiting, Guide::at(QUESTION, None));
        assert_eq!(waiting.after(Step).choice, Some(Choice::RetryWithKey));
    }

    #[test]
    fn a_choice_plays_to_its_end_and_going_back_takes_it_back() {
        for choice in Choice::ALL {
            let ended = [Tick; 20].into_iter().fold(Guide::playing(choice), Guide::after);
            assert!(ended.cursor.is_at_end() && ended.choice == Some(choice));
            assert_eq!(ended.after(Reset), Guide::at(0, None));
            assert_eq!(Guide::playing(choice).after(Back), Guide::at(QUESTION, None));
        }
    }
}
