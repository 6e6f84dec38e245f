//! Keeps the page in step with the address bar and the browser's storage.

use gloo_timers::callback::Timeout;
use wasm_bindgen::JsCast;
use web_sys::HashChangeEvent;
use yew::prelude::*;

use super::{Action, Page};
use crate::shell::address::{self, SHORTEST_GAP_MS};
use crate::shell::{Request, View, link, storage};
use crate::window_event::use_window_event;

const NOT_KEPT: &str =
    "The browser would not store this work, so only its link will bring it back.";

impl Page {
    /// The page as the reader left it, with whatever the address brings.
    pub fn resumed() -> Self {
        let (mut page, fragment) = (Self::new(), address::fragment());
        let is_restored = |view: &View| {
            storage::read(*view).is_some_and(|state| page.work.restore(*view, &state).is_ok())
        };
        let restored: Vec<_> = View::ALL.into_iter().filter(is_restored).collect();
        match link::read(&fragment) {
            // After a reload the storage has the last few keystrokes, and the address may not.
            Ok((view, _))
                if (address::is_own() || address::was_reloaded()) && restored.contains(&view) =>
            {
                page.view = view
            }
            _ => page.obey(Action::Ask(Request::Follow(fragment))),
        }
        page.undos.retain(|replaced| restored.contains(&replaced.views[0]));
        page
    }
}

/// Returns a warning if the work is too large for a link, or could not be stored.
#[hook]
pub fn use_keeping(page: &UseReducerHandle<Page>, act: &Callback<Action>) -> Option<String> {
    use_window_event("hashchange", act.clone(), |event, act| {
        let fragment = address::fragment_of(&event.unchecked_ref::<HashChangeEvent>().new_url());
        act.emit(match address::is_own() {
            true => Action::Return(fragment),
            false => Action::Ask(Request::Follow(fragment)),
        });
    });
    let (is_too_large, is_unkept) = (use_state_eq(|| false), use_state_eq(|| false));
    let written = use_mut_ref(|| (0.0, page.openings));
    let stored = use_mut_ref(|| None::<Page>);
    let (page, too_large, unkept) = (page.clone(), is_too_large.setter(), is_unkept.setter());
    // After every render, because following a link can change the address and not the page.
    use_effect(move || {
        let last = stored.replace(Some(Page::clone(&page)));
        if let Some(is_kept) = store(&page, last.as_ref()) {
            unkept.set(!is_kept);
        }
        let wait = written.borrow().0 + SHORTEST_GAP_MS - js_sys::Date::now();
        let timer = Timeout::new(wait.clamp(0.0, SHORTEST_GAP_MS) as u32, move || {
            let link = page.link();
            let (_, openings) = written.replace((js_sys::Date::now(), page.openings));
            too_large.set(link.is_none());
            let link = link.unwrap_or_else(|| link::to_view(page.view));
            address::set(&link, openings != page.openings, page.view);
        });
        move || drop(timer)
    });
    is_too_large.then(link::too_large).or_else(|| is_unkept.then(|| NOT_KEPT.to_owned()))
}

/// Stores each view that has changed since `last`. Says whether that worked, if any had.
fn store(page: &Page, last: Option<&Page>) -> Option<bool> {
    let is_own = last.is_some_and(|last| last.links_followed == page.links_followed);
    let is_worked_on = |view| page.work.differs(view, &page.pristine);
    let has_changed = |view: &View| match last {
        Some(last) => last.clearings != page.clearings || last.work.differs(*view, &page.work),
        None => is_worked_on(*view),
    };
    let write = |view| {
        storage::write(view, is_worked_on(view).then(|| page.work.save(view)).as_deref(), is_own)
    };
    View::ALL.into_iter().filter(has_changed).map(write).min()
}
