//! The promises that a run breaks, and where it departs from its file's expectations.

use policy_sim::{Mismatch, Violation};
use yew::prelude::*;

use super::Player;
use crate::cursor::Motion;

pub fn findings(player: &Player, on_motion: &Callback<Motion>) -> Html {
    let violations = player.run().violations.iter().filter(|_| player.shows_truth());
    let violations = violations.map(|broken| violation(broken, player, on_motion));
    let mismatches = player.ending().mismatches.iter();
    let mismatches =
        mismatches.filter(|mismatch| player.shows_truth() && mismatch.step == player.step() + 1);
    html! {
        <div class="findings" aria-live="polite">
            { for violations }
            { for mismatches.map(mismatch) }
        </div>
    }
}

fn violation(violation: &Violation, player: &Player, on_motion: &Callback<Motion>) -> Html {
    let Violation { property, step } = *violation;
    if player.step() + 1 < step {
        return html! {
            <section class="panel violation ahead" data-testid="violation-ahead">
                <p>{ "This run breaks " }<code>{ property.to_string() }</code>{ format!(" at step\u{a0}{step}.") }</p>
                <button type="button" onclick={on_motion.reform(move |_| Motion::GoTo(step - 1))}>{ "Go there" }</button>
            </section>
        };
    }
    html! {
        <section class="panel violation" data-testid="violation">
            <h2 class="eyebrow">{ format!("Promise broken at step {step}") }</h2>
            <p class="breach">{ property.breach() }</p>
            <p><code>{ property.to_string() }</code>{ format!(" promises: “{}.”", property.promise()) }</p>
        </section>
    }
}

fn mismatch(Mismatch { field, expected, actual, .. }: &Mismatch) -> Html {
    html! {
        <p class="panel mismatch" data-testid="mismatch">
            { format!("The file expects {field} ") }<code>{ expected }</code>
            { " here, but the run gives " }<code>{ actual }</code>{ "." }
        </p>
    }
}
