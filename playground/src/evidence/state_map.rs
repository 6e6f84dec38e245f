//! The 26 states by what they are about, with those that hold lit.

use policy_core::evidence::State::{self, *};
use policy_sim::Frame;
use yew::prelude::*;

use crate::widgets::panel;

const REGIONS: [(&str, &[State]); 7] = [
    ("Deadline", &[Waiting, CallerBudgetExpired]),
    (
        "Admission",
        &[RequestTransmissionIncomplete, RequestReceiptUnknown, IntentAdmitted, IdentityConflict],
    ),
    ("Execution", &[Queued, Running, NewEffectsFenced, WorkerStopped]),
    (
        "Cancellation",
        &[CancellationRequested, CancellationDelivered, CancellationDeferred, CancellationObserved],
    ),
    ("Effect", &[EffectNotStarted, EffectInFlight, EffectCommitted, EffectAbsent]),
    (
        "Ending",
        &[Succeeded, CanceledNoEffect, CanceledAfterEffect, FailedTerminally, Indeterminate],
    ),
    ("Recovery", &[Reconciling, CompensationProposed, TerminalResultRetained]),
];

pub fn state_map(frame: &Frame) -> Html {
    let state = |state: &State| {
        let holds = frame.states.contains(state);
        html! {
            <li class={classes!(holds.then_some("lit"))} title={state.sentence()}>
                <code>{ state.name() }</code>
                if holds {
                    <span class="unseen">{ " holds" }</span>
                }
            </li>
        }
    };
    let regions = REGIONS.iter().map(|(name, states)| {
        html! { <div><h3 class="eyebrow">{ *name }</h3><ul>{ for states.iter().map(state) }</ul></div> }
    });
    let meanings = frame.states.iter().map(|state| {
        html! { <li><code>{ state.name() }</code>{ " " }{ scope(frame, *state) }{ state.sentence() }</li> }
    });
    let content = html! {
        <>
            <div class="regions">{ for regions }</div>
            <ul class="states meanings">{ for meanings }</ul>
        </>
    };
    panel("The 26 states", "state-map", content)
}

/// Which of several effects a state is about.
fn scope(frame: &Frame, state: State) -> String {
    let effects = &frame.status.effects;
    let holders = (1..).zip(effects.iter()).filter(|(_, effect)| {
        effects.len() > 1 && state.name().strip_prefix("effect_") == Some(effect.state.name())
    });
    holders.map(|(number, _)| format!("(effect {number}) ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_state_of_an_effect_names_it_where_there_are_several() {
        let story = crate::scenarios::Story::built_in("write-plus-email").unwrap();
        for frame in &story.endings[0].run.frames {
            let named: String = frame.states.iter().map(|state| scope(frame, *state)).collect();
            assert!(["1", "2"].iter().all(|number| named.matches(number).count() == 1), "{named}");
        }
    }

    #[test]
    fn every_state_is_on_the_map_once() {
        let mut mapped = REGIONS.map(|(_, states)| states).concat();
        mapped.sort();
        assert_eq!(mapped, State::ALL);
    }
}
