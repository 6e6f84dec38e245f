//! "Play it under a fault": the worker writes a scenario for the policy, and the page opens it.

use std::rc::Rc;

use jobs::Job;
use yew::prelude::*;

use super::reading::Reading;
use crate::background::{Phase, use_runner};
use crate::shell::Request;
use crate::widgets::{button, hint, panel};

#[hook]
pub fn use_faults(reading: &Reading, ask: &Callback<Request>) -> Html {
    let (runner, ask) = (use_runner(), ask.clone());
    use_effect_with(runner.task.clone(), move |task| {
        let Some(task) = task.as_ref().filter(|task| task.phase != Phase::Running) else { return };
        let cause = task.update.complaint.as_deref().unwrap_or("the worker could not load");
        ask.emit(match &task.update.played {
            Some(file) => Request::open("Your policy", file),
            None => Request::Complain(format!("This policy cannot be played: {cause}")),
        });
    });
    let job = reading.policy.clone().map(|policy| Rc::new(Job::Faults { policy: policy.into() }));
    let content = html! {
        <>
            { hint("Step through a lost reply, a late request, an outage and a throttle, in the timeline. The request is a POST, to one of the key_paths if there are any. The outage lasts for half of the deadline. The throttle is a 429 whose Retry-After asks for a quarter of it.") }
            { for reading.refusal().map(|it| it.draw()) }
            if let Some(job) = job {
                { button("Play it under a fault", "", runner.start.reform(move |()| job.clone())) }
            } else {
                { hint("Fix the settings to play them.") }
            }
        </>
    };
    panel("Under a fault", "", content)
}
