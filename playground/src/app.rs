//! Which scenario is on the page, and the ways to change it.

use std::rc::Rc;

use policy_sim::BUILT_IN;
use yew::prelude::*;

use crate::dialog::Dialog;
use crate::intake::use_drop_and_paste;
use crate::opener::Opener;
use crate::picker::Picker;
use crate::scenario_view::ScenarioView;
use crate::story::{Opened, Story};

const OPENING_SCENARIO: &str = "lost-response";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Chooser {
    Catalogue,
    File,
}

enum Action {
    Show(Chooser),
    Hide(Chooser),
    Open(Opened),
    DismissProblem,
}

#[derive(Clone, Default, PartialEq)]
struct Page {
    story: Option<Rc<Story>>,
    /// How many stories have been opened. Each gets a new player, even if it is the same story.
    openings: usize,
    chooser: Option<Chooser>,
    /// Why the last thing offered was not opened.
    problem: Option<String>,
}

impl Page {
    fn obey(&mut self, action: Action) {
        match action {
            Action::Show(chooser) => (self.chooser, self.problem) = (Some(chooser), None),
            Action::Hide(chooser) if self.chooser == Some(chooser) => {
                (self.chooser, self.problem) = (None, None)
            }
            Action::Hide(_) => {}
            Action::Open(Ok(story)) => {
                *self = Self { story: Some(story), openings: self.openings + 1, ..Self::default() }
            }
            Action::Open(Err(problem)) => self.problem = Some(problem),
            Action::DismissProblem => self.problem = None,
        }
    }
}

impl Reducible for Page {
    type Action = Action;

    fn reduce(mut self: Rc<Self>, action: Action) -> Rc<Self> {
        Rc::make_mut(&mut self).obey(action);
        self
    }
}

fn send<Input>(
    page: &UseReducerHandle<Page>,
    action: impl Fn(Input) -> Action + 'static,
) -> Callback<Input> {
    let page = page.dispatcher();
    Callback::from(move |input| page.dispatch(action(input)))
}

#[component]
pub fn App() -> Html {
    let page = use_reducer(|| {
        let mut page = Page::default();
        page.obey(Action::Open(Story::built_in(OPENING_SCENARIO)));
        page
    });
    let on_open = (*use_memo((), |()| send(&page, Action::Open))).clone();
    use_drop_and_paste(on_open.clone());

    let show = |chooser| send(&page, move |_: MouseEvent| Action::Show(chooser));
    let dialog = |chooser, title: &'static str, content: Html| {
        html! {
            <Dialog {title} open={page.chooser == Some(chooser)}
                on_close={send(&page, move |()| Action::Hide(chooser))}>
                { problem(&page, Some(chooser)) }
                { content }
            </Dialog>
        }
    };
    let current = page.story.as_ref().and_then(|story| story.built_in_name);
    html! {
        <>
            <nav class="toolbar" aria-label="Scenarios">
                <button type="button" aria-haspopup="dialog" onclick={show(Chooser::Catalogue)}>
                    { format!("All {} scenarios", BUILT_IN.len()) }
                </button>
                <button type="button" aria-haspopup="dialog" onclick={show(Chooser::File)}>
                    { "Open a file" }
                </button>
            </nav>
            { dialog(Chooser::Catalogue, "Scenarios", html! { <Picker {current} on_open={&on_open} /> }) }
            { dialog(Chooser::File, "Open a scenario", html! { <Opener on_open={&on_open} /> }) }
            { problem(&page, None) }
            if let Some(story) = &page.story {
                <ScenarioView key={page.openings} story={story.clone()} />
            }
        </>
    }
}

/// An open dialog hides the page, so the message goes wherever the reader is looking.
fn problem(page: &UseReducerHandle<Page>, place: Option<Chooser>) -> Html {
    html! {
        if let Some(problem) = page.problem.as_ref().filter(|_| page.chooser == place) {
            <div class="problem">
                <p role="alert">{ problem }</p>
                <button type="button" onclick={send(page, |_| Action::DismissProblem)}>{ "Dismiss" }</button>
            </div>
        }
    }
}
