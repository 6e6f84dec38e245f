//! Stops the second click of a double click from landing on a different action.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent};

/// A second click counts only on the very same control, unchanged by the first. A fleeting button
/// is never the same, because its neighbour takes its place.
pub fn guard() {
    let mut first: Option<(Element, String)> = None;
    let on_click = move |event: &web_sys::Event| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let control = target.and_then(|target| target.closest("button, a, summary").ok()?);
        let is_fleeting = control.as_ref().is_some_and(|it| it.has_attribute("data-fleeting"));
        let control = control.map(|control| (control.clone(), control.outer_html()));
        if event.unchecked_ref::<MouseEvent>().detail() <= 1 {
            first = control;
        } else if control.is_some() && (is_fleeting || control != first) {
            event.prevent_default();
            event.stop_propagation();
        }
    };
    let options = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    if let Some(window) = web_sys::window() {
        EventListener::new_with_options(&window, "click", options, on_click).forget();
    }
}
