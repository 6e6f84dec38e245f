//! The buttons that move through a story and choose its ending.

use web_sys::HtmlElement;
use yew::prelude::*;

use crate::player::{Command, Player};

#[derive(PartialEq, Properties)]
pub struct ControlProps {
    pub player: UseReducerHandle<Player>,
}

pub fn send(player: &UseReducerHandle<Player>, command: Command) -> Callback<MouseEvent> {
    let player = player.dispatcher();
    Callback::from(move |_| player.dispatch(command))
}

fn icon(path: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
}

#[component]
pub fn Transport(ControlProps { player }: &ControlProps) -> Html {
    let group = use_node_ref();
    let (at_start, at_end) = (player.step() == 0, player.is_at_end());
    use_effect_with((at_start, at_end), {
        let group = group.clone();
        move |_| rescue_focus(&group)
    });
    let (play_label, play_icon) =
        if player.is_playing() { ("Pause", "M5 3v10M11 3v10") } else { ("Play", "M4 3l9 5-9 5z") };
    html! {
        <div class="transport" role="group" aria-label="Playback" tabindex="-1" ref={group}>
            <button type="button" disabled={at_start} aria-keyshortcuts="ArrowLeft"
                onclick={send(player, Command::Back)}>
                { icon("M13 8H3m4-4L3 8l4 4") }{ "Back" }
            </button>
            <button type="button" class="primary" disabled={at_end} aria-keyshortcuts="ArrowRight"
                onclick={send(player, Command::Step)}>
                { "Step" }{ icon("M3 8h10M9 4l4 4-4 4") }
            </button>
            <button type="button" class="play" onclick={send(player, Command::PlayOrPause)}>
                { icon(play_icon) }{ play_label }
            </button>
            <button type="button" onclick={send(player, Command::Reset)}>
                { icon("M3 2.5V6h3.5M3.3 6a5.2 5.2 0 1 1-.1 4") }{ "Reset" }
            </button>
        </div>
    }
}

/// A button that is disabled while focused swallows keys, or loses the reader's place in the page.
fn rescue_focus(group: &NodeRef) {
    if let Some(group) = group.cast::<HtmlElement>()
        && let Ok(Some(_)) = group.query_selector(":disabled:focus")
    {
        group.focus().ok();
    }
}

#[component]
pub fn EndingChoice(ControlProps { player }: &ControlProps) -> Html {
    // Radio buttons would take the arrow keys away from stepping.
    let endings = player.story().endings.iter().enumerate().map(|(index, ending)| {
        html! {
            <button type="button" aria-pressed={(index == player.ending()).to_string()}
                onclick={send(player, Command::ChooseEnding(index))}>
                <span class="ending-id">{ &ending.id }</span>{ " " }<span>{ &ending.title }</span>
            </button>
        }
    });
    html! {
        <div class="endings" role="group" aria-labelledby="endings-label">
            <span id="endings-label" class="eyebrow">{ "Ending" }</span>
            { for endings }
        </div>
    }
}
