//! How the engine's answer differs from the frame before.

use policy_core::evidence::State;
use policy_sim::Frame;
use yew::prelude::*;

use crate::advice_badge::badge;

/// `unseen` says that the truth changed with no evidence of it.
pub fn changes(frame: &Frame, previous: Option<&Frame>, unseen: bool) -> Html {
    let before = previous.map_or(&[][..], |previous| &previous.states);
    let gained = only_in(&frame.states, before).map(|state| {
        html! { <li><ins>{ format!("+ {state}") }</ins>{ " " }{ state.sentence() }</li> }
    });
    let lost: Vec<_> = only_in(before, &frame.states).map(|state| state.name()).collect();
    html! {
        <section class="panel changes" data-testid="changes">
            <h2 class="eyebrow">{ "What just changed" }</h2>
            { for previous.map(|previous| advice_change(frame, previous, unseen)) }
            <ul class="states">{ for gained }</ul>
            if !lost.is_empty() {
                <p class="states-lost">{ "No longer " }<code>{ lost.join(", ") }</code></p>
            }
        </section>
    }
}

fn only_in<'a>(these: &'a [State], those: &'a [State]) -> impl Iterator<Item = &'a State> {
    these.iter().filter(|state| !those.contains(state))
}

fn advice_change(frame: &Frame, previous: &Frame, unseen: bool) -> Html {
    let (now, before) = (frame.assessment.retry_advice, previous.assessment.retry_advice);
    if now != before {
        html! { <p>{ badge(before) }{ " → " }{ badge(now) }</p> }
    } else if unseen {
        html! { <p>{ "The truth changed, but no evidence of it arrived." }</p> }
    } else {
        html! { <p>{ "The advice is the same." }</p> }
    }
}
