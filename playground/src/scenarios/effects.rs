//! What the evidence says of the effects, beside their true count and a naive loop's.

use policy_core::Destination;
use policy_core::evidence::{EffectState, TerminalClass};
use policy_sim::NaiveTally;
use yew::prelude::*;

use super::Player;
use crate::widgets::hint;
use crate::words::counted;

pub fn effects(player: &Player) -> Html {
    let frame = player.frame();
    let known = frame.status.effects.iter().map(|effect| {
        html! { <p class="tally"><code>{ effect.state.name() }</code></p> }
    });
    let counts = (frame.effects.iter())
        .map(|effect| tally(effect.count, "true-effects", format!(" × {}", effect.name)));
    let naive = (player.ending().naive[player.step()].iter())
        .map(|naive| tally(naive.effects, "naive-effects", standing(naive)));
    let (lead, rest) = moral(player);
    html! {
        <section class="effects">
            { card("known", "By the evidence", known.collect()) }
            if player.shows_truth() {
                { card("truth", "True count", counts.collect()) }
                { card("naive", "With naive retries", naive.collect()) }
            }
            <p class="moral" data-testid="moral"><strong>{ lead }</strong>{ " " }{ rest }</p>
            if player.shows_truth() && player.ending().fork.is_some() {
                { hint("The naive loop meets your faults. A retry that it sends before this caller sends one gets through by itself.") }
            }
        </section>
    }
}

fn card(class: &'static str, title: &'static str, tallies: Html) -> Html {
    html! { <div class={classes!("panel", class)}><h2 class="eyebrow">{ title }</h2>{ tallies }</div> }
}

fn tally(count: u32, id: &'static str, words: String) -> Html {
    html! { <p class="tally"><strong data-testid={id}>{ count }</strong>{ words }</p> }
}

fn standing(naive: &NaiveTally) -> String {
    let report = match naive.reports_success {
        Some(true) => "says “done”",
        Some(false) => "says “failed”",
        None if naive.has_crashed => "crashed",
        None => "waiting",
    };
    format!(" from {}, {report}", counted(naive.attempts.into(), "send"))
}

/// How the boxes relate. At its best, this is one body of evidence fitting two truths.
fn moral(player: &Player) -> (&'static str, String) {
    let frame = player.frame();
    let lookalike = player.story().lookalike(player.ending_index(), player.step());
    let committed_yet_gone =
        frame.status.effects.iter().zip(&frame.effects).find_map(|(seen, truth)| {
            (seen.state == EffectState::Committed && truth.count == 0).then_some(seen.destination)
        });
    match (lookalike, committed_yet_gone) {
        _ if !player.shows_truth() => {
            ("This is all that the caller knows.", frame.status.effect_state.sentence().to_owned())
        }
        (Some(other), _) => {
            let effects = &other.run.frames[player.step()].effects;
            let counts: Vec<_> = effects.iter().map(|effect| effect.count.to_string()).collect();
            let (name, counts) = (other.name(), counts.join(" and "));
            let comparison = format!("{name} has the same evidence, and a true count of {counts}.");
            ("The caller cannot tell.", comparison)
        }
        _ if frame.assessment.terminal_class == Some(TerminalClass::Conflicted) => {
            let scope = "The status answers the refused request. The count is the original's.";
            ("Two different requests.", scope.to_owned())
        }
        (_, Some(Destination::ReadOnly)) => (
            "The read was answered.",
            "It changes nothing, so there is nothing to count.".to_owned(),
        ),
        (_, Some(_)) => {
            ("It did commit.", "That stays true, though it was later reversed or lost.".to_owned())
        }
        (None, None) => {
            let lead = if frame.effects.len() == 1 { "The effect:" } else { "The weakest effect:" };
            (lead, frame.status.effect_state.sentence().to_owned())
        }
    }
}
