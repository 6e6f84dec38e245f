//! Each view's work in the browser's own storage, in the same JSON as its link.
//!
//! A tab keeps its own copy, so two tabs never disturb each other. A new tab starts from the latest
//! work of any. A trace comes from production, so it is kept only in its tab.

use web_sys::Storage;

use super::View;

pub fn read(view: View) -> Option<String> {
    stores(view, true).into_iter().flatten().find_map(|store| store.get_item(&key(view)).ok()?)
}

/// Keeps `state`, or with `None` forgets it. Says whether the browser allowed that. Only the
/// reader's own work outlasts the tab, so that opening a link replaces nothing for good.
pub fn write(view: View, state: Option<&str>, is_own: bool) -> bool {
    let (key, mut is_kept) = (key(view), state.is_none());
    for store in stores(view, is_own).into_iter().flatten() {
        // Older work must not come back in place of work that did not fit.
        store.remove_item(&key).ok();
        is_kept |= state.is_some_and(|state| store.set_item(&key, state).is_ok());
    }
    is_kept
}

fn key(view: View) -> String {
    format!("indoubt/v1/{}", view.name())
}

fn stores(view: View, outlasts_tab: bool) -> [Option<Storage>; 2] {
    let Some(window) = web_sys::window() else { return [None, None] };
    let lasting =
        window.local_storage().ok().flatten().filter(|_| outlasts_tab && view != View::Incident);
    [window.session_storage().ok().flatten(), lasting]
}
