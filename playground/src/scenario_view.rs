//! The page for one scenario: controls, narration, timeline and panels.

use std::rc::Rc;

use gloo_timers::callback::Interval;
use yew::prelude::*;

use crate::controls::{EndingChoice, Transport};
use crate::keyboard::use_arrow_keys;
use crate::panels;
use crate::player::{Command, Player};
use crate::story::{Story, clock};
use crate::timeline::Timeline;

/// Long enough to read a step's sentence.
const PLAY_INTERVAL_MS: u32 = 4_000;

#[derive(PartialEq, Properties)]
pub struct ScenarioViewProps {
    pub story: Rc<Story>,
}

#[component]
pub fn ScenarioView(ScenarioViewProps { story }: &ScenarioViewProps) -> Html {
    let player = use_reducer(|| Player::new(story.clone()));
    use_arrow_keys(player.dispatcher());
    use_effect_with((player.is_playing(), player.dispatcher()), |(playing, player)| {
        let player = player.clone();
        let tick = move || player.dispatch(Command::Tick);
        let timer = playing.then(|| Interval::new(PLAY_INTERVAL_MS, tick));
        move || drop(timer)
    });

    let (frame, previous) = (player.frame(), player.previous_frame());
    html! {
        <main class="scenario">
            <div class="stage">
                <div class="intro">
                    <h1>{ &story.title }</h1>
                    <p>{ &story.question }</p>
                </div>
                if story.endings.len() > 1 {
                    <EndingChoice player={player.clone()} />
                }
                <div class="playback">
                    { narration(&player) }
                    <Transport player={player.clone()} />
                </div>
                <Timeline run={player.run().clone()} step={player.step()} />
                { panels::effects(&player) }
            </div>
            <div class="panels">
                { panels::advice(frame) }
                { panels::findings(&player) }
                { panels::outcome(frame) }
                { panels::changes(&player) }
                { panels::status(frame, previous) }
            </div>
        </main>
    }
}

fn narration(player: &Player) -> Html {
    let frame = player.frame();
    let position = format!("{} of {}", player.step() + 1, player.run().frames.len());
    html! {
        <div class="narration" aria-live="polite" aria-atomic="true">
            <p class="clock">
                <strong>{ clock(frame.at) }</strong>{ " " }
                <span data-testid="position">{ position }</span>
            </p>
            <p class="say">{ &frame.say }</p>
        </div>
    }
}
