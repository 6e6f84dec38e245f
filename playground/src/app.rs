//! The frame around the views: navigation, dialogs and messages.

use policy_sim::BUILT_IN;
use yew::prelude::*;

use crate::background::use_runner;
use crate::copy_button::CopyButton;
use crate::dialog::Dialog;
use crate::editor::Editor;
use crate::evidence::EvidenceView;
use crate::incident::incident_view;
use crate::intake::use_drop_and_paste;
use crate::link::{self, address};
use crate::opener::Opener;
use crate::page::{Action, Chooser, Page, View};
use crate::policy::PolicyView;
use crate::scenarios::{Picker, ScenarioView};
use crate::storm::StormView;
use crate::widgets::{button, scroll_to_top};
use crate::words::capitalised;

#[component]
pub fn App() -> Html {
    let page = use_reducer(|| {
        let mut page = Page::new();
        page.obey(Action::Follow(address::fragment()));
        page
    });
    let dispatcher = page.dispatcher();
    let act = use_callback((), move |action, ()| dispatcher.dispatch(action));
    // These stay the same from one render to the next, so that the closed dialogs are not redrawn.
    let on_pick = (*use_memo((), |()| act.reform(Action::OpenBuiltIn))).clone();
    use_drop_and_paste(act.clone());
    let is_too_large = address::use_address(&page, &act);
    // What was opened starts at the top, wherever its button was.
    use_effect_with(page.openings, |openings| {
        if *openings > 0 {
            scroll_to_top();
        }
    });
    // Held here, so that work goes on while the reader looks at another view.
    let (check, storm) = (use_runner(), use_runner());

    let view = match page.view {
        View::Scenarios => html! {
            <ScenarioView player={page.player.clone()} on_command={act.reform(Action::Play)} />
        },
        View::Evidence => {
            let case = Editor { value: page.case.clone(), on_change: act.reform(Action::Weigh) };
            html! { <EvidenceView {case} /> }
        }
        View::Policy => {
            let draft = Editor { value: page.draft.clone(), on_change: act.reform(Action::Draft) };
            html! { <PolicyView {draft} runner={check} act={&act} /> }
        }
        View::Storm => {
            let plan = Editor { value: page.plan.clone(), on_change: act.reform(Action::Plan) };
            html! { <StormView {plan} runner={storm} arrivals={page.openings + page.links_followed} /> }
        }
        View::Incident => incident_view(&page.incident, &act),
    };
    let dialog = |chooser, title: &'static str, content: Html| {
        html! {
            <Dialog {title} open={page.chooser == Some(chooser)}
                on_close={act.reform(move |()| Action::Hide(chooser))}>
                { problem(&page, Some(chooser), &act) }
                { content }
            </Dialog>
        }
    };
    let current = page.player.story().built_in_name().map(str::to_owned);
    html! {
        <>
            { navigation(&page, &act) }
            { dialog(Chooser::Catalogue, "Scenarios", html! { <Picker {current} on_open={on_pick} /> }) }
            { dialog(Chooser::File, "Open a file", html! { <Opener act={&act} /> }) }
            { problem(&page, None, &act) }
            if is_too_large {
                <p class="note warning" role="status">{ link::too_large() }</p>
            }
            { view }
        </>
    }
}

fn navigation(page: &UseReducerHandle<Page>, act: &Callback<Action>) -> Html {
    let views = View::ALL.map(|view| {
        html! {
            <a href={format!("#{}", link::to_view(view))}
                aria-current={(view == page.view).then_some("page")}>{ capitalised(view.name()) }</a>
        }
    });
    let opens = |chooser, label: String| {
        let onclick = act.reform(move |_| Action::Show(chooser));
        html! { <button type="button" aria-haspopup="dialog" {onclick}>{ label }</button> }
    };
    let text = {
        let page = page.clone();
        Callback::from(move |()| {
            let fragment = link::write(&page);
            if fragment.is_none() {
                page.dispatch(Action::Complain(link::too_large()));
            }
            fragment.map(|fragment| address::with_fragment(&fragment))
        })
    };
    html! {
        <nav aria-label="Playground">
            <div class="views">{ for views }</div>
            <div class="toolbar">
                if page.view == View::Scenarios {
                    { opens(Chooser::Catalogue, format!("All {} scenarios", BUILT_IN.len())) }
                }
                { opens(Chooser::File, "Open a file".to_owned()) }
                <CopyButton label="Copy link" {text} />
            </div>
        </nav>
    }
}

/// An open dialog hides the page, so the message goes wherever the reader is looking.
fn problem(page: &Page, place: Option<Chooser>, act: &Callback<Action>) -> Html {
    html! {
        if let Some(problem) = page.problem.as_ref().filter(|_| page.chooser == place) {
            <div class="problem">
                <p role="alert">{ problem }</p>
                { button("Dismiss", "", act.reform(|()| Action::DismissProblem)) }
            </div>
        }
    }
}
