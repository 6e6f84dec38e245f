//! The built-in scenarios, by group, each with the question that it answers.

use policy_sim::{BUILT_IN, Scenario};
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct PickerProps {
    pub current: Option<String>,
    /// Is given the scenario's name.
    pub on_open: Callback<&'static str>,
}

#[component]
pub fn Picker(PickerProps { current, on_open }: &PickerProps) -> Html {
    let groups = use_memo((), |()| groups());
    let entry = |(name, scenario): &(&'static str, Scenario)| {
        let name = *name;
        html! {
            <li>
                <button type="button" aria-current={(current.as_deref() == Some(name)).then_some("true")}
                    onclick={on_open.reform(move |_| name)}>
                    <strong>{ &scenario.title }</strong>{ " " }<span>{ &scenario.question }</span>
                </button>
            </li>
        }
    };
    let sections = groups.iter().map(|group| {
        html! {
            <section aria-label={group.name.clone()}>
                <h3 class="eyebrow">{ &group.name }</h3>
                <ul>{ for group.scenarios.iter().map(entry) }</ul>
            </section>
        }
    });
    html! { <div class="picker">{ for sections }</div> }
}

struct Group {
    name: String,
    scenarios: Vec<(&'static str, Scenario)>,
}

/// In the catalogue's reading order.
fn groups() -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (name, _) in BUILT_IN {
        let Some(scenario) = policy_sim::built_in(name) else { continue };
        match groups.iter_mut().find(|group| group.name == scenario.group) {
            Some(group) => group.scenarios.push((name, scenario)),
            None => groups
                .push(Group { name: scenario.group.clone(), scenarios: vec![(name, scenario)] }),
        }
    }
    groups
}
