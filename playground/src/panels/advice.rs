//! The advice, the rule behind it, and the evidence that would overturn it.

use policy_core::evidence::Change;
use policy_sim::Frame;
use yew::prelude::*;

use crate::advice_badge::{badge, icon};

pub fn advice(frame: &Frame) -> Html {
    let (advice, reason) = (frame.assessment.retry_advice, frame.assessment.reason);
    html! {
        <section class="panel advice">
            <div class="advice-now" data-advice={advice.name()} aria-live="polite" aria-atomic="true">
                <h2 class="eyebrow">{ "Advice" }</h2>
                <p class="advice-name">
                    { icon(advice) }
                    <code data-testid="retry-advice">{ advice.name() }</code>
                </p>
                <p>{ advice.sentence() }</p>
            </div>
            <div class="advice-grounds">
                <h3 class="eyebrow">{ "Why" }</h3>
                <p>{ reason.sentence() }</p>
                <h3 class="eyebrow">{ "What would change it" }</h3>
                if frame.would_change.is_empty() {
                    <p>{ "No further report can change this advice." }</p>
                } else {
                    <ul class="clues">{ for frame.would_change.iter().map(clue) }</ul>
                }
            </div>
        </section>
    }
}

fn clue(change: &Change) -> Html {
    html! {
        <li><span>{ change.clue.sentence() }</span>{ " " }{ badge(change.retry_advice) }</li>
    }
}
