//! Keys that work wherever the focus is, outside a dialog.

use wasm_bindgen::JsCast;
use yew::prelude::*;

use crate::player::{Command, Player};
use crate::window_event::{is_within, use_window_event};

#[hook]
pub fn use_arrow_keys(player: UseReducerDispatcher<Player>) {
    use_window_event("keydown", player, |event, player| {
        if let Some(command) = event.dyn_ref().and_then(command_for)
            && !is_within(event, "dialog[open]")
        {
            event.prevent_default();
            player.dispatch(command);
        }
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
