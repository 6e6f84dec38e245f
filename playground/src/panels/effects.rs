//! The true count of effects, beside what the evidence says of them.

use policy_core::evidence::TerminalClass;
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
    let known = frame.status.effects.iter().map(|effect| {
        html! { <p class="tally"><code>{ effect.state.name() }</code></p> }
    });
    html! {
        <section class="effects">
            <div class="panel known">
                <h2 class="eyebrow">{ "Effect, by the evidence" }</h2>
                { for known }
            </div>
            <div class="panel truth">
                <h2 class="eyebrow">{ "True count of effects" }</h2>
                { for counts }
            </div>
            <p class="moral" data-testid="moral">{ moral(player) }</p>
        </section>
    }
}

/// How the two boxes relate. At its best, this is one body of evidence fitting two truths.
fn moral(player: &Player) -> Html {
    let frame = player.frame();
    let (lead, rest) = if let Some(other) = player.story().lookalike(player.ending(), player.step())
    {
        let effects = &other.run.frames[player.step()].effects;
        let counts: Vec<_> = effects.iter().map(|effect| effect.count.to_string()).collect();
        let comparison = format!(
            "Ending {} has the same evidence so far, and a true count of {}. Switch to compare.",
            other.id,
            counts.join(" and "),
        );
        ("The caller cannot tell.", comparison)
    } else if frame.assessment.terminal_class == Some(TerminalClass::Conflicted) {
        let scope = "The status answers the refused request. The count is the original's.";
        ("Two different requests.", scope.to_owned())
    } else {
        let lead = match frame.effects.len() {
            1 => "What the evidence says of the effect:",
            _ => "What the evidence says of the weakest effect:",
        };
        (lead, frame.status.effect_state.sentence().to_owned())
    };
    html! { <><strong>{ lead }</strong>{ " " }{ rest }</> }
}
