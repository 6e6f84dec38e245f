//! Keys that work wherever the focus is.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use yew::prelude::*;

use crate::player::{Command, Player};

#[hook]
pub fn use_arrow_keys(player: UseReducerDispatcher<Player>) {
    use_effect_with(player, |player| {
        let player = player.clone();
        let on_key = move |event: &Event| {
            if let Some(command) = event.dyn_ref().and_then(command_for) {
                event.prevent_default();
                player.dispatch(command);
            }
        };
        let options = EventListenerOptions::enable_prevent_default();
        let listener = web_sys::window()
            .map(|window| EventListener::new_with_options(&window, "keydown", options, on_key));
        move || drop(listener)
    });
}

fn command_for(event: &KeyboardEvent) -> Option<Command> {
    // With a modifier, the arrows belong to the browser: history and text selection.
    if event.alt_key() || event.ctrl_key() || event.meta_key() || event.shift_key() {
        return None;
    }
    match event.key().as_str() {
        "ArrowRight" => Some(Command::Step),
        "ArrowLeft" => Some(Command::Back),
        _ => None,
    }
}
