//! Keeps the address bar and the page in step.

use gloo_timers::callback::Timeout;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::HashChangeEvent;
use yew::prelude::*;

use crate::page::{Action, Page};
use crate::window_event::use_window_event;
use crate::words::capitalised;

/// Browsers refuse a page that rewrites its address more than ten times a second.
const SHORTEST_GAP_MS: f64 = 120.0;

pub fn fragment() -> String {
    fragment_of(&current())
}

pub fn with_fragment(fragment: &str) -> String {
    format!("{}#{fragment}", current().split('#').next().unwrap_or_default())
}

/// Returns whether the view is too large for a link.
#[hook]
pub fn use_address(page: &UseReducerHandle<Page>, act: &Callback<Action>) -> bool {
    use_window_event("hashchange", act.clone(), |event, act| {
        if let Some(event) = event.dyn_ref::<HashChangeEvent>() {
            act.emit(Action::Follow(fragment_of(&event.new_url())));
        }
    });
    let is_too_large = use_state_eq(|| false);
    let written = use_mut_ref(|| (0.0, page.openings));
    let (page, report) = (page.clone(), is_too_large.setter());
    // After every render, because following a link can change the address and not the page.
    use_effect(move || {
        let wait = written.borrow().0 + SHORTEST_GAP_MS - js_sys::Date::now();
        let timer = Timeout::new(wait.clamp(0.0, SHORTEST_GAP_MS) as u32, move || {
            let link = super::write(&page);
            let (_, openings) = written.replace((js_sys::Date::now(), page.openings));
            report.set(link.is_none());
            let link = link.unwrap_or_else(|| super::to_view(page.view));
            set_address(&link, openings != page.openings, page.view.name());
        });
        move || drop(timer)
    });
    *is_too_large
}

fn set_address(link: &str, is_new_place: bool, view: &str) -> Option<()> {
    let window = web_sys::window()?;
    window.document()?.set_title(&format!("{} · Indoubt playground", capitalised(view)));
    let (history, address) = (window.history().ok()?, format!("#{link}"));
    if fragment() == link {
        Some(())
    } else if is_new_place {
        history.push_state_with_url(&JsValue::NULL, "", Some(&address)).ok()
    } else {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&address)).ok()
    }
}

fn current() -> String {
    web_sys::window().and_then(|window| window.location().href().ok()).unwrap_or_default()
}

fn fragment_of(address: &str) -> String {
    address.split_once('#').map_or("", |(_, fragment)| fragment).to_owned()
}
