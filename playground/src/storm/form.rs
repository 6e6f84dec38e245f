//! The fleet, its trouble, and the policies to compare.

use policy_core::Destination;
use policy_sim::storm::Setup;
use yew::prelude::*;

use super::plan::{MAX_POLICIES, OUTAGE_KINDS, Plan, RIVALS, fields_of, policy_name};
use crate::editor::Editor;
use crate::field::{Field, Note, choices};
use crate::policy::{Draft, source};
use crate::widgets::{checkbox, fleeting_button, hint, panel, toggle};

/// Each field's path and label.
type Labels = &'static [(&'static str, &'static str)];

const FLEET: Labels =
    &[("clients", "Clients"), ("rate", "Operations a second"), ("duration", "Duration")];
const OUTAGE: Labels =
    &[("outage.kind", "Outage"), ("outage.at", "Outage starts"), ("outage.length", "Outage lasts")];
const SPIKE: Labels = &[
    ("spike.rate", "Spike, a second"),
    ("spike.at", "Spike starts"),
    ("spike.length", "Spike lasts"),
];
const SERVER: Labels = &[
    ("service_time", "Service time"),
    ("slowdown", "Added per request"),
    ("hop", "One-way trip"),
    ("failure_rate", "Random failures"),
    ("interval", "Window"),
    ("seed", "Seed"),
    ("actual_destination", "Really behaves as"),
];

pub fn fleet(plan: &Editor<Plan>) -> Html {
    let faults = plan.value.faults();
    let field = |&(path, label): &(&'static str, &'static str)| {
        let fault = faults.iter().filter(|fault| fault.field == path);
        let notes: Vec<_> =
            fault.map(|it| Note::error(format!("It must be {}.", it.requirement))).collect();
        let choices = match path {
            "outage.kind" => choices("none", &OUTAGE_KINDS.map(|(name, _)| name)),
            "actual_destination" => choices("declared", Destination::NAMES),
            _ => Vec::new(),
        };
        // Without a key, the box being typed in would become another field as the row grows.
        html! {
            <Field key={path} {label} value={plan.value.text(path).to_owned()} {choices} {notes}
                placeholder={if path == "spike.rate" { "none" } else { "" }}
                on_change={plan.edit(move |plan, text| plan.set(path, text))} />
        }
    };
    let row = |labels: &[_]| html! { <div class="fields">{ for labels.iter().map(field) }</div> };
    // The first field switches the others on.
    let trouble = |labels: Labels| {
        row(if plan.value.text(labels[0].0).trim().is_empty() { &labels[..1] } else { labels })
    };
    let models =
        [("Outage", Setup::outage()), ("Spike", Setup::spike()), ("Steady", Setup::steady())];
    let models = models.map(|(name, setup)| {
        let fields = fields_of(&setup);
        let is_current = fields.iter().all(|(path, text)| plan.value.text(path) == text);
        toggle(
            name,
            is_current,
            plan.undoable("choosing a model", move |plan, ()| plan.fields = fields.clone()),
        )
    });
    let content = html! {
        <>
            <div class="buttons corner" role="group" aria-label="Start from">{ for models }</div>
            { row(FLEET) }{ trouble(OUTAGE) }{ trouble(SPIKE) }{ row(SERVER) }
        </>
    };
    panel("The fleet", "fleet", content)
}

pub fn contenders(plan: &Editor<Plan>) -> Html {
    let Plan { policies, rivals, .. } = &*plan.value;
    let editors = policies.iter().enumerate().map(|(index, text)| {
        let (name, findings) = (policy_name(index), Draft::of(text).read().findings);
        let remove = plan.undoable("removing a policy", move |plan, ()| {
            if plan.policies.len() > index.max(1) {
                plan.policies.remove(index);
            }
        });
        let on_change =
            plan.edit(move |plan, text| _ = plan.policies.get_mut(index).map(|old| *old = text));
        html! {
            <div>
                <div class="heading">
                    <h3 class="eyebrow">{ &name }</h3>
                    if policies.len() > 1 {
                        { fleeting_button("Remove", format!("Remove {name}"), remove) }
                    }
                </div>
                { source(name, text, &findings, on_change) }
            </div>
        }
    });
    let rivals = RIVALS.iter().map(|rival| {
        let id = rival.id;
        let on_change = plan.edit(move |plan, is_in: bool| {
            plan.rivals.retain(|other| other != id);
            plan.rivals.extend(is_in.then(|| id.to_owned()));
        });
        let label = format!("{}: {}", rival.name, rival.about);
        checkbox(&label, rivals.iter().any(|other| other == id), on_change)
    });
    let add = plan.edit(|plan, ()| {
        plan.policies.resize((plan.policies.len() + 1).min(MAX_POLICIES), plan.policies[0].clone());
    });
    let content = html! {
        <>
            { for editors }
            if policies.len() < MAX_POLICIES {
                { fleeting_button("Add a policy", "Add a policy".to_owned(), add) }
            }
            <div>{ hint("The usual ways, with Policy 1's timeouts and attempts:") }{ for rivals }</div>
        </>
    };
    panel("Policies to compare", "", content)
}
