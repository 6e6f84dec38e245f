//! The true count of effects, beside what the evidence says of them.

use policy_sim::EffectCount;
use yew::prelude::*;

use crate::player::Player;

pub fn effects(player: &Player) -> Html {
    let frame = player.frame();
    let counts = frame.effects.iter().map(|effect| {
        html! {
            <p class="tally">
                <strong data-testid="true-effects">{ effect.count }</strong>
                { format!(" × {}", effect.name) }
            </p>
        }
    });
    let known = frame.status.effect_state;
    html! {
        <section class="effects">
            <div class="panel known" title={known.sentence()}>
                <h2 class="eyebrow">{ "Effect, by the evidence" }</h2>
                <p class="tally"><code>{ known.name() }</code></p>
            </div>
            <div class="panel truth">
                <h2 class="eyebrow">{ "True count of effects" }</h2>
                { for counts }
            </div>
            { lookalike(player) }
        </section>
    }
}

/// The lesson itself: one body of evidence fits two different truths.
fn lookalike(player: &Player) -> Html {
    let Some(other) = player.story().lookalike(player.ending(), player.step()) else {
        return html! { <p class="lookalike">{ player.frame().status.effect_state.sentence() }</p> };
    };
    let describe = |effect: &EffectCount| effect.count.to_string();
    let counts: Vec<_> = other.run.frames[player.step()].effects.iter().map(describe).collect();
    html! {
        <p class="lookalike" data-testid="lookalike">
            <strong>{ "The caller cannot tell. " }</strong>
            { format!(
                "Ending {} has the same evidence so far, and a true count of {}. Switch to compare.",
                other.id,
                counts.join(" and "),
            ) }
        </p>
    }
}
