//! The address bar and the browser's history.

use wasm_bindgen::JsValue;
use web_sys::PerformanceNavigation;

use super::View;
use crate::words::capitalised;

/// Browsers refuse a page that rewrites its address more than ten times a second.
pub const SHORTEST_GAP_MS: f64 = 120.0;

/// What the page keeps in a history entry, out of sight. It names the work and does not hold it,
/// so that Back can never bring an older copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub document: usize,
    /// Where the reader was, if the document is a scenario.
    pub ending: usize,
    pub step: usize,
}

pub fn fragment() -> String {
    fragment_of(&current())
}

pub fn with_fragment(fragment: &str) -> String {
    format!("{}#{fragment}", current().split('#').next().unwrap_or_default())
}

pub fn fragment_of(address: &str) -> String {
    address.split_once('#').map_or("", |(_, fragment)| fragment).to_owned()
}

/// `None` if the page has not written this entry, so that a link has brought the reader here.
pub fn entry() -> Option<Entry> {
    let state = web_sys::window()?.history().ok()?.state().ok()?.as_string()?;
    let mut numbers = state.split(' ').map(|number| number.parse().ok());
    Some(Entry { document: numbers.next()??, ending: numbers.next()??, step: numbers.next()?? })
}

/// A reload that races with [`set`] loses the [`entry`].
pub fn was_reloaded() -> bool {
    let performance = web_sys::window().and_then(|window| window.performance());
    performance.is_some_and(|it| it.navigation().type_() == PerformanceNavigation::TYPE_RELOAD)
}

/// Adds an entry, or replaces the current one.
pub fn set(link: &str, new: Entry, is_added: bool) -> Option<()> {
    let (history, address) = (web_sys::window()?.history().ok()?, format!("#{link}"));
    let state = JsValue::from(format!("{} {} {}", new.document, new.ending, new.step));
    if is_added {
        history.push_state_with_url(&state, "", Some(&address)).ok()
    } else if fragment() == link && entry() == Some(new) {
        Some(())
    } else {
        history.replace_state_with_url(&state, "", Some(&address)).ok()
    }
}

pub fn set_title(view: View) {
    if let Some(document) = web_sys::window().and_then(|window| window.document()) {
        document.set_title(&format!("{} · Indoubt playground", capitalised(view.name())));
    }
}

fn current() -> String {
    web_sys::window().and_then(|window| window.location().href().ok()).unwrap_or_default()
}
