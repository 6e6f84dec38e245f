//! "Check this policy": the exhaustive search, in the worker.

use std::rc::Rc;

use jobs::{Checked, Job, MAX_STATES};
use yew::prelude::*;

use super::draft::Draft;
use super::reading::Reading;
use crate::background::{Phase, Runner};
use crate::editor::Editor;
use crate::field::{Note, destination_field};
use crate::shell::Request;
use crate::widgets::{button, checkbox, hint, panel, with_code};
use crate::words::{counted, grouped};

pub fn check(
    draft: &Editor<Draft>,
    reading: &Reading,
    runner: &Runner,
    ask: &Callback<Request>,
) -> Html {
    let Draft { actual_destination, ignore_settle_time, .. } = *draft.value;
    let job = reading.policy.as_ref().map(|policy| {
        Rc::new(Job::Check {
            policy: policy.clone().into(),
            actual_destination,
            ignore_settle_time,
        })
    });
    let states = runner.task.as_ref().map_or(0, |task| task.update.states);
    let finished = runner.task.as_ref().filter(|task| task.phase == Phase::Done);
    let current = finished.filter(|task| Some(&task.job) == job.as_ref());
    let checked = current.and_then(|task| task.update.checked.as_ref());
    let refusal = reading.refusal();
    let on_destination = draft.edit(|draft, chosen| draft.actual_destination = chosen);
    let on_settle_time = draft.edit(|draft, ignored| draft.ignore_settle_time = ignored);
    let content = html! {
        <>
            { hint("Runs the real engine through every ordering of faults, deliveries and timers, within bounds.") }
            <div class="what-if">
                { destination_field("The destination really behaves as", "declared", actual_destination, on_destination) }
                { checkbox("Requests land after settle_time", ignore_settle_time, on_settle_time) }
            </div>
            { runner.controls("Check this policy", job.clone(), &counted(states, "state")) }
            <div role="status" data-testid="conclusion">
                if let Some(checked) = checked {
                    { for refusal.as_ref().map(Note::draw) }
                    { conclusion(checked, states, refusal.is_some()) }
                    { for reading.scope().map(|scope| hint(&scope)) }
                } else if runner.task.as_ref().is_some_and(|task| Some(&task.job) != job.as_ref()) {
                    { hint("The policy, or what the check supposes, has changed since this check began.") }
                }
            </div>
            { for checked.map(|checked| details(checked, ask)) }
        </>
    };
    panel("The exhaustive check", "check", content)
}

fn conclusion(checked: &Checked, states: u64, is_refused: bool) -> Html {
    let broken = checked.properties.iter().find(|(_, holds)| *holds == Some(false));
    let states = counted(states, "state");
    let (class, lead, rest) = match broken {
        Some((property, _)) => {
            ("error", "Broken", format!("After {states}, it found that {}.", property.breach()))
        }
        // A search that was cut short decides no promise.
        None if checked.properties.iter().any(|(_, holds)| *holds == Some(true)) => {
            let (class, lead) =
                if is_refused { ("warning", "Apart from that") } else { ("good", "Holds") };
            (class, lead, format!("Every promise is kept in all {states}."))
        }
        None => {
            let limit = grouped(MAX_STATES as u64);
            let rest = format!(
                "The limit here is {limit} states, so this proves nothing. `indoubt check` goes further."
            );
            ("warning", "Cut short", rest)
        }
    };
    html! { <p class={classes!("note", class)}><strong>{ lead }</strong>{ " " }{ with_code(&rest) }</p> }
}

fn details(checked: &Checked, ask: &Callback<Request>) -> Html {
    let promises = checked.properties.iter().map(|(property, holds)| {
        let standing = match holds {
            Some(true) => "kept",
            Some(false) => "broken",
            None => "undecided",
        };
        html! { <li><strong class={standing}>{ standing }</strong>{ " " }<span>{ property.promise() }</span></li> }
    });
    let open = checked.counterexample.clone().map(|file| {
        let on_press = ask.reform(move |()| Request::open("Counterexample", &file));
        button("Open the counterexample", "primary", on_press)
    });
    html! {
        <>
            { for open }
            <ul class="promises">{ for promises }</ul>
            <details>
                <summary>{ "What this assumes" }</summary>
                { for checked.assumptions.iter().map(|assumption| hint(assumption)) }
            </details>
        </>
    }
}
