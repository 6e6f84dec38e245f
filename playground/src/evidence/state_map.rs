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
        html! { <li><code>{ state.name() }</code>{ " " }{ state.sentence() }</li> }
    });
    let content = html! {
        <>
            <div class="regions">{ for regions }</div>
            <ul class="states meanings">{ for meanings }</ul>
        </>
    };
    panel("The 26 states", "state-map", content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_state_is_on_the_map_once() {
        let mut mapped = REGIONS.map(|(_, states)| states).concat();
        mapped.sort();
        assert_eq!(mapped, State::ALL);
    }
}
