//! The address bar and the browser's history.

use wasm_bindgen::JsValue;
use web_sys::PerformanceNavigation;

use super::View;
use crate::words::capitalised;

/// Browsers refuse a page that rewrites its address more than ten times a second.
pub const SHORTEST_GAP_MS: f64 = 120.0;

pub fn fragment() -> String {
    fragment_of(&current())
}

pub fn with_fragment(fragment: &str) -> String {
    format!("{}#{fragment}", current().split('#').next().unwrap_or_default())
}

pub fn fragment_of(address: &str) -> String {
    address.split_once('#').map_or("", |(_, fragment)| fragment).to_owned()
}

/// Whether the page itself wrote this address, so that Back or a reload has brought the reader here.
pub fn is_own() -> bool {
    let state = web_sys::window().and_then(|window| window.history().ok()?.state().ok());
    state.is_some_and(|state| state.is_truthy())
}

/// A reload that races with [`set`] loses the mark that [`is_own`] reads.
pub fn was_reloaded() -> bool {
    let performance = web_sys::window().and_then(|window| window.performance());
    performance.is_some_and(|it| it.navigation().type_() == PerformanceNavigation::TYPE_RELOAD)
}

pub fn set(link: &str, is_new_place: bool, view: View) -> Option<()> {
    let window = web_sys::window()?;
    window.document()?.set_title(&format!("{} · Indoubt playground", capitalised(view.name())));
    let (history, address) = (window.history().ok()?, format!("#{link}"));
    match fragment() == link {
        true if is_own() => Some(()),
        false if is_new_place => {
            history.push_state_with_url(&JsValue::TRUE, "", Some(&address)).ok()
        }
        _ => history.replace_state_with_url(&JsValue::TRUE, "", Some(&address)).ok(),
    }
}

fn current() -> String {
    web_sys::window().and_then(|window| window.location().href().ok()).unwrap_or_default()
}
