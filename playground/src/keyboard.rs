//! Keys that work wherever the focus is, outside a dialog or a text box. A menu keeps ↑ and ↓.

use wasm_bindgen::JsCast;
use yew::prelude::*;

use crate::cursor::Motion;
use crate::window_event::{is_within, use_window_event};

#[hook]
pub fn use_arrow_keys(on_motion: Callback<Motion>) {
    use_window_event("keydown", on_motion, |event, on_motion| {
        if let Some(motion) = event.dyn_ref().and_then(motion_for)
            && !is_within(event, "dialog[open], input, textarea")
        {
            event.prevent_default();
            on_motion.emit(motion);
        }
    });
}

fn motion_for(event: &KeyboardEvent) -> Option<Motion> {
    // With a modifier, the arrows belong to the browser: history and text selection.
    if event.alt_key() || event.ctrl_key() || event.meta_key() || event.shift_key() {
        return None;
    }
    match event.key().as_str() {
        "ArrowRight" => Some(Motion::Step),
        "ArrowLeft" => Some(Motion::Back),
        _ => None,
    }
}
