//! The frame around the views: navigation, dialogs and messages.

use policy_sim::BUILT_IN;
use yew::prelude::*;

use crate::background::use_runner;
use crate::copy_button::CopyButton;
use crate::dialog::Dialog;
use crate::editor::Editor;
use crate::evidence::EvidenceView;
use crate::field::leave_text_box;
use crate::incident::{incident_view, set_aside_view};
use crate::page::keeping::use_keeping;
use crate::page::{Action, Page, Replaced};
use crate::policy::PolicyView;
use crate::scenarios::{Command, Picker, ScenarioView};
use crate::shell::intake::use_drop_and_paste;
use crate::shell::opener::Opener;
use crate::shell::{Chooser, Request, View, address, link};
use crate::storm::StormView;
use crate::widgets::{button, scroll_to_top, with_code};
use crate::words::capitalised;

#[component]
pub fn App() -> Html {
    let page = use_reducer(Page::resumed);
    let dispatcher = page.dispatcher();
    let act = use_callback((), move |action, ()| dispatcher.dispatch(action));
    // These stay the same from one render to the next, so that the closed dialogs are not redrawn.
    let on_pick = (*use_memo((), |()| act.reform(Action::OpenBuiltIn))).clone();
    let ask = (*use_memo((), |()| act.reform(Action::Ask))).clone();
    use_drop_and_paste(ask.clone());
    let warning = use_keeping(&page, &act);
    // A box is not rewritten while it is typed in, so new work takes the focus from it.
    use_effect_with(page.arrivals, |_| leave_text_box());
    // What was opened starts at the top, wherever its button was.
    use_effect_with(page.openings, |openings| {
        if *openings > 0 {
            scroll_to_top();
        }
    });
    // Held here, so that work goes on while the reader looks at another view.
    let (check, storm) = (use_runner(), use_runner());

    let busy = [(View::Policy, check.is_running()), (View::Storm, storm.is_running())];

    let work = &page.work;
    let view = match page.view {
        View::Scenarios => html! {
            <ScenarioView player={work.player.clone()} on_command={act.reform(Action::Play)} on_open={&on_pick} />
        },
        View::Evidence => {
            let case = Editor { value: work.case.clone(), on_edit: act.reform(Action::Weigh) };
            html! { <EvidenceView {case} /> }
        }
        View::Policy => {
            let draft = Editor { value: work.draft.clone(), on_edit: act.reform(Action::Draft) };
            html! { <PolicyView {draft} runner={check} ask={&ask} /> }
        }
        View::Storm => {
            let plan = Editor { value: work.plan.clone(), on_edit: act.reform(Action::Plan) };
            html! { <StormView {plan} runner={storm} arrivals={page.arrivals} /> }
        }
        View::Incident if work.incident.is_set_aside => {
            set_aside_view(&work.incident, act.reform(|()| Action::RecallIncident), &ask)
        }
        View::Incident => incident_view(&work.incident, &act.reform(Action::Replay), &ask),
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
    let current = work.player.story().built_in_name().map(str::to_owned);
    html! {
        <>
            { navigation(&page, &busy, &act) }
            { dialog(Chooser::Catalogue, "Scenarios", html! { <Picker {current} on_open={on_pick} /> }) }
            { dialog(Chooser::File, "Open a file", html! { <Opener act={&ask} arrivals={page.arrivals} /> }) }
            { problem(&page, None, &act) }
            if let Some(warning) = warning {
                <p class="note warning" role="status">{ warning }</p>
            }
            <p class="undone" role="status">{ page.notice.clone() }</p>
            { view }
        </>
    }
}

/// `busy` says of each view that has a worker whether it is at work.
fn navigation(
    page: &UseReducerHandle<Page>,
    busy: &[(View, bool)],
    act: &Callback<Action>,
) -> Html {
    let views = View::ALL.map(|view| {
        let act = act.clone();
        // The page adds the history entry, as for any other move. A key asks for another tab.
        let onclick = move |event: MouseEvent| {
            if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
                event.prevent_default();
                act.emit(Action::Ask(Request::Follow(link::to_view(view))));
            }
        };
        html! {
            <a href={format!("#{}", link::to_view(view))} {onclick}
                title={busy.contains(&(view, true)).then_some("Still running")}
                aria-current={(view == page.view).then_some("page")}>{ capitalised(view.name()) }</a>
        }
    });
    let opens = |chooser, label: String| {
        let onclick = act.reform(move |_| Action::Ask(Request::Show(chooser)));
        html! { <button type="button" aria-haspopup="dialog" {onclick}>{ label }</button> }
    };
    // A disabled button would lose the focus.
    let history = |label: &'static str, next: Option<&Replaced>, action: fn() -> Action| {
        let onclick = act.reform(move |_| action());
        let title = next.map(|replaced| format!("{label} {}", replaced.by));
        html! { <button type="button" aria-disabled={next.is_none().then_some("true")} {title} {onclick}>{ label }</button> }
    };
    let text = {
        let page = page.clone();
        Callback::from(move |()| {
            let Some(fragment) = page.link() else {
                page.dispatch(Action::Report(Some(link::too_large())));
                return None;
            };
            address::set(&fragment, page.entry(), false);
            Some(address::with_fragment(&fragment))
        })
    };
    html! {
        <nav aria-label="Playground">
            <div class="views">{ for views }</div>
            <div class="toolbar">
                if !page.undos.is_empty() || !page.redos.is_empty() {
                    { history("Undo", page.undos.last(), || Action::Undo) }
                    { history("Redo", page.redos.last(), || Action::Redo) }
                }
                if page.view == View::Scenarios && page.work.player.guide().is_some() {
                    { button("Show everything", "", act.reform(|()| Action::Play(Command::LeaveGuide))) }
                } else {
                    { button("Clear saved work", "", act.reform(|()| Action::Clear)) }
                    if page.view == View::Scenarios {
                        { opens(Chooser::Catalogue, format!("All {} scenarios", BUILT_IN.len())) }
                    }
                    { opens(Chooser::File, "Open a file".to_owned()) }
                }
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
                <p role="alert">{ with_code(problem) }</p>
                { button("Dismiss", "", act.reform(|()| Action::Report(None))) }
            </div>
        }
    }
}
