//! The advice, the rule behind it, and the evidence that would overturn it.

use policy_core::evidence::{Change, RetryAdvice};
use policy_sim::Frame;
use yew::prelude::*;

use crate::advice_badge::{badge, icon, in_plain_words};
use crate::terms::explained;
use crate::widgets::fleeting_button;

/// With `on_try`, each change has a button that tries it.
pub fn advice(frame: &Frame, on_try: Option<&Callback<Change>>) -> Html {
    let clue = |&change: &Change| {
        let words = frame.change_in_words(&change);
        let button = on_try.map(|on_try| {
            fleeting_button("Try", format!("Try: {words}"), on_try.reform(move |()| change))
        });
        html! { <li><span>{ words }</span>{ " " }{ badge(change.retry_advice) }{ for button }</li> }
    };
    html! {
        <section class="panel advice">
            { advice_now(frame.assessment.retry_advice) }
            <div class="advice-grounds" tabindex="-1">
                <h3 class="eyebrow">{ "Why" }</h3>
                <p>{ explained(&frame.why()) }</p>
                <h3 class="eyebrow">{ "What would change it" }</h3>
                if frame.would_change.is_empty() {
                    <p>{ "None of the usual reports would change it." }</p>
                } else {
                    <ul class="clues">{ for frame.would_change.iter().map(clue) }</ul>
                }
            </div>
        </section>
    }
}

fn advice_now(advice: RetryAdvice) -> Html {
    html! {
        <div class="advice-now" data-advice={advice.name()} aria-live="polite" aria-atomic="true">
            <h2 class="eyebrow">{ "Indoubt's " }<code>{ "retry_advice" }</code></h2>
            <p class="advice-name">
                { icon(advice) }<span>{ in_plain_words(advice) }</span>{ " " }
                <code data-testid="retry-advice">{ advice.name() }</code>
            </p>
            <p>{ advice.sentence() }</p>
        </div>
    }
}
