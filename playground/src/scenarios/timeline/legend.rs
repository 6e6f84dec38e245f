//! The key to the timeline's shapes.

use policy_sim::MarkKind;
use yew::prelude::*;

use super::geometry::Point;
use super::shapes::glyph;

const MEANINGS: [(MarkKind, &str); 4] = [
    (MarkKind::Commit, "commit"),
    (MarkKind::Timeout, "time ran out"),
    (MarkKind::Refusal, "refused, fenced or absent"),
    (MarkKind::Fault, "lost or down"),
];

pub fn legend() -> Html {
    let entries = MEANINGS.into_iter().map(|(kind, meaning)| {
        html! {
            <span>
                <svg viewBox="-8 -8 16 16" aria-hidden="true">{ glyph(kind, Point { x: 0.0, y: 0.0 }) }</svg>
                { meaning }
            </span>
        }
    });
    html! {
        <figcaption class="legend">
            { for entries }
            <span>
                <svg class="in-flight" viewBox="-8 -8 16 16" aria-hidden="true">
                    <path class="shaft" d="M-8 0H2" /><path class="head" d="M8 0L2-3v6z" />
                </svg>
                { "in flight" }
            </span>
            <span class="legend-note">{ "One column per step, not to scale" }</span>
        </figcaption>
    }
}
