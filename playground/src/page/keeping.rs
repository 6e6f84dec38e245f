//! Keeps the page in step with the browser's history and storage.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use yew::prelude::*;

use super::history::Visit;
use super::{Action, Page};
use crate::shell::address::{self, SHORTEST_GAP_MS};
use crate::shell::storage::Store;
use crate::shell::{View, link};
use crate::window_event::use_window_event;

const NOT_KEPT: &str =
    "The browser would not store this work, so copy its link if you want it back.";
/// The number of each view's document, and then the highest number used.
const NUMBERS: &str = "documents";
/// Browsers keep about this many history entries.
const MOST_SHELVED: usize = 50;

impl Page {
    /// The page as the reader left it, with whatever the address brings.
    pub fn resumed() -> Self {
        let mut page = Self::new();
        let numbers = Store::Tab.read(NUMBERS).unwrap_or_default();
        let slots = page.work.documents.iter_mut().chain([&mut page.latest_document]);
        slots.zip(numbers.split(' ').flat_map(str::parse)).for_each(|(slot, it)| *slot = it);
        let is_restored = |view: &View| {
            let state = Store::Tab.read(view.name()).or_else(|| Store::Browser.read(view.name()));
            state.is_some_and(|state| page.work.restore(*view, &state).is_ok())
        };
        let restored: Vec<_> = View::ALL.into_iter().filter(is_restored).collect();
        let as_left = page.clone();
        let visit = current_visit();
        let is_kept = |view: View| match visit.entry {
            Some(entry) => entry.document == page.work.document(view),
            None => address::was_reloaded(),
        };
        match link::read(&visit.fragment) {
            // The storage has the last few steps, and the entry may not.
            Ok((view, _)) if is_kept(view) && restored.contains(&view) => page.view = view,
            // With nothing in storage, the address is all that there is.
            Ok((view, _)) if is_kept(view) => {
                page.obey(Action::Visit(Visit { entry: None, ..visit }))
            }
            _ => page.obey(Action::Visit(visit)),
        }
        shelve(&page, &as_left, MOST_SHELVED);
        page.is_unkept = store(&page, None) == Some(false);
        page.undos.retain(|replaced| restored.contains(&replaced.views[0]));
        page
    }

    fn write_entry(&self, is_added: bool) {
        // A link that the reader opened or asked for stays in the address until the work changes.
        let may_show =
            |link: &String| self.work.is_built_in(self.view) || *link == address::fragment();
        let link = self.link().filter(may_show);
        address::set(&link.unwrap_or_else(|| link::to_view(self.view)), self.entry(), is_added);
    }
}

impl Reducible for Page {
    type Action = Action;

    /// It stores the work at once, because a reload can come before the next render.
    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut page = Self::clone(&self);
        page.obey(action);
        page.is_unkept = store(&page, Some(&self)).map_or(self.is_unkept, |is_kept| !is_kept);
        page.into()
    }
}

fn current_visit() -> Visit {
    let entry = address::entry();
    let shelved = entry.and_then(|entry| Store::Tab.read(&shelf(entry.document)));
    Visit { fragment: address::fragment(), entry, shelved }
}

/// Where a document waits for Back or Forward, once another has taken its view.
fn shelf(document: usize) -> String {
    format!("shelf/{document}")
}

/// Returns a warning if the work could not be stored.
#[hook]
pub fn use_keeping(page: &UseReducerHandle<Page>, act: &Callback<Action>) -> Option<&'static str> {
    use_window_event("popstate", act.clone(), |_, act| act.emit(Action::Visit(current_visit())));
    let written_at = use_mut_ref(|| 0.0);
    let drawn = use_mut_ref(|| None::<Page>);
    let warning = page.is_unkept.then_some(NOT_KEPT);
    let page = page.clone();
    // After every render, because following a link can change the address and not the page.
    use_effect(move || {
        let last = drawn.replace(Some(Page::clone(&page)));
        // At once, or a quick Back would leave the site.
        if let Some(last) = last.filter(|last| last.entries_added != page.entries_added) {
            last.write_entry(false);
            page.write_entry(true);
        }
        address::set_title(page.view);
        let wait = *written_at.borrow() + SHORTEST_GAP_MS - js_sys::Date::now();
        let timer = Timeout::new(wait.clamp(0.0, SHORTEST_GAP_MS) as u32, move || {
            written_at.replace(js_sys::Date::now());
            page.write_entry(false);
        });
        move || drop(timer)
    });
    warning
}

/// Stores each view that has changed since `last`. Says whether that worked, if any had.
fn store(page: &Page, last: Option<&Page>) -> Option<bool> {
    let is_cleared = last.is_some_and(|last| last.clearings != page.clearings);
    if let Some(last) = last {
        shelve(page, last, if is_cleared { 0 } else { MOST_SHELVED });
    }
    // Only the reader's own work outlasts the tab, so that opening a link replaces nothing for good.
    let is_own = last.is_some_and(|last| last.links_followed == page.links_followed);
    let is_worked_on = |view| page.work.differs(view, &page.pristine);
    let has_changed = |view: &View| match last {
        Some(last) => is_cleared || last.work.differs(*view, &page.work),
        None => is_worked_on(*view),
    };
    let write = |view: View| {
        // A trace comes from production.
        if is_own && view != View::Incident {
            let state = is_worked_on(view).then(|| page.work.shared(view));
            Store::Browser.write(view.name(), state.as_deref());
        }
        Store::Tab.write(view.name(), (!is_cleared).then(|| page.work.save(view)).as_deref())
    };
    View::ALL.into_iter().filter(has_changed).map(write).min()
}

/// Shelves each document that has left its view, and keeps at most the latest `kept`.
fn shelve(page: &Page, last: &Page, kept: usize) {
    if last.work.documents == page.work.documents {
        return;
    }
    let has_left = |view: &View| last.work.document(*view) != page.work.document(*view);
    for view in View::ALL.into_iter().filter(has_left) {
        Store::Tab.write(&shelf(last.work.document(view)), Some(&last.work.save(view)));
    }
    for document in 0..page.latest_document.saturating_sub(kept) {
        Store::Tab.write(&shelf(document), None);
    }
    let numbers = page.work.documents.iter().chain([&page.latest_document]);
    Store::Tab.write(NUMBERS, Some(&numbers.map(|it| format!("{it} ")).collect::<String>()));
}
