//! Listening to the whole window for as long as a component is mounted.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

#[hook]
pub fn use_window_event<Context>(name: &'static str, context: Context, handle: fn(&Event, &Context))
where
    Context: Clone + PartialEq + 'static,
{
    use_effect_with(context, move |context| {
        let context = context.clone();
        let on_event = move |event: &Event| handle(event, &context);
        let options = EventListenerOptions::enable_prevent_default();
        let listener = web_sys::window()
            .map(|window| EventListener::new_with_options(&window, name, options, on_event));
        move || drop(listener)
    });
}

/// Whether an event came from inside an element that matches `selector`.
pub fn is_within(event: &Event, selector: &str) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))))
}
