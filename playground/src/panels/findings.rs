//! The promises that a run breaks, and where it departs from its file's expectations.

use policy_sim::{Mismatch, Violation};
use yew::prelude::*;

use crate::controls::send;
use crate::player::{Command, Player};

pub fn findings(player: &UseReducerHandle<Player>) -> Html {
    let violations = player.run().violations.iter().map(|broken| violation(broken, player));
    let mismatches = player.story().endings[player.ending()].mismatches.iter();
    let mismatches = mismatches.filter(|mismatch| mismatch.step == player.step() + 1);
    html! {
        <div class="findings" aria-live="polite">
            { for violations }
            { for mismatches.map(mismatch) }
        </div>
    }
}

fn violation(violation: &Violation, player: &UseReducerHandle<Player>) -> Html {
    let Violation { property, step } = *violation;
    if player.step() + 1 < step {
        return html! {
            <section class="panel violation ahead" data-testid="violation-ahead">
                <p>{ "This run breaks " }<code>{ property.to_string() }</code>{ format!(" at step\u{a0}{step}.") }</p>
                <button type="button" onclick={send(player, Command::GoTo(step - 1))}>{ "Go there" }</button>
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
