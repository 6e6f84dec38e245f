//! The policy as a form, with each finding beside its field.

use policy_core::policy::{Kind, MAX_LAYERS, Node, Setting};
use policy_core::{Destination, Policy, same_name};
use yew::prelude::*;

use super::draft::Draft;
use super::edit::{shown, typed};
use super::reading::{Finding, Reading};
use super::settings::settings_of;
use crate::editor::Editor;
use crate::field::{Field, Note, choices};
use crate::widgets::{fleeting_button, hint};
use crate::words::brief;

const ESSENTIALS: [Setting; 7] = [
    Setting::Api,
    Setting::Deadline,
    Setting::AttemptTimeout,
    Setting::MaxAttempts,
    Setting::CleanupReserve,
    Setting::Destination,
    Setting::Delivery,
];
/// Each table, and its heading.
const SECTIONS: [(&str, &str); 9] = [
    ("backoff", "Backoff"),
    ("retry_budget", "Retry budget"),
    ("hedge", "Hedging"),
    ("breaker", "Circuit breaker"),
    ("concurrency", "Concurrency limit"),
    ("poll", "Polling work in progress"),
    ("reconcile", "Reconciliation"),
    ("retention", "Retention"),
    ("", "Keys, statuses and the rest"),
];
const LAYER_FIELDS: [Setting; 3] =
    [Setting::LayerName, Setting::LayerAttempts, Setting::LayerHedges];

struct Form<'a> {
    draft: &'a Editor<Draft>,
    reading: &'a Reading,
    /// What each setting comes to if it is left blank.
    in_force: Vec<(Setting, String)>,
    /// The findings that no field has shown yet.
    unplaced: Vec<&'a Finding>,
}

/// `policy` is the last that was valid.
pub fn form(draft: &Editor<Draft>, reading: &Reading, policy: &Policy) -> Html {
    let unplaced = reading.findings.iter().collect();
    let mut form = Form { draft, reading, in_force: in_force(policy), unplaced };
    let fields = reading.tree.is_some().then(|| {
        let essentials = ESSENTIALS.map(|setting| form.field(setting, setting.name()).0);
        let sections = SECTIONS.map(|(table, title)| form.section(table, title));
        html! { <><div class="fields">{ for essentials }</div>{ form.layers() }{ for sections }</> }
    });
    html! {
        <>
            <div aria-live="polite">{ for form.unplaced.iter().map(|it| it.with_line().draw()) }</div>
            { fields.unwrap_or_else(|| hint("Fix the TOML to use the form.")) }
        </>
    }
}

impl Form<'_> {
    /// The field, and whether it is set or has a finding.
    fn field(&mut self, setting: Setting, name: &str) -> (Html, bool) {
        let (path, kind) = (self.reading.path_to(name), setting.kind());
        let value = self.reading.node_at(&path).map(shown).unwrap_or_default();
        let notes = self.take_notes(&path);
        let blank = self.in_force.iter().find(|(known, _)| *known == setting && value.is_empty());
        let placeholder = blank.map(|(_, words)| words.clone()).unwrap_or_default();
        let unset =
            if placeholder.is_empty() { "not set".to_owned() } else { format!("({placeholder})") };
        let choices = match kind {
            Kind::Choice(names) => choices(&unset, names),
            Kind::Flag => choices(&unset, &["true", "false"]),
            _ => Vec::new(),
        };
        let is_notable = !value.is_empty() || !notes.is_empty();
        let on_change =
            self.draft.edit(move |draft, text: String| draft.type_in(&path, typed(&text, kind)));
        let field = html! {
            <Field label={name.to_owned()} {value} {placeholder} {choices} {notes} {on_change}
                hint={setting.sentence()} />
        };
        (field, is_notable)
    }

    fn take_notes(&mut self, path: &[String]) -> Vec<Note> {
        let path = path.join(".");
        let here = self.unplaced.extract_if(.., |finding| same_name(&finding.path, &path));
        here.map(|finding| finding.note.clone()).collect()
    }

    fn section(&mut self, table: &str, title: &'static str) -> Html {
        let settings = (Setting::ALL.iter())
            .filter(|setting| setting.table_and_key().0 == table && !ESSENTIALS.contains(setting));
        let fields: Vec<_> = settings.map(|setting| self.field(*setting, setting.name())).collect();
        let is_notable = fields.iter().any(|(_, is_notable)| *is_notable);
        html! {
            <Section {title} {is_notable}>
                <div class="fields">{ for fields.into_iter().map(|(field, _)| field) }</div>
            </Section>
        }
    }

    fn layers(&mut self) -> Html {
        let count = match self.reading.node_at(&self.reading.path_to("layers")) {
            Some(Node::List(layers)) => layers.len().min(MAX_LAYERS + 1),
            _ => 0,
        };
        let notes = self.take_notes(&self.reading.path_to(Setting::LayerAttempts.name()));
        let (draft, reading) = (self.draft, self.reading);
        let is_inheriting = reading.class.is_some()
            && reading.node_at(&reading.path_to("layers")).is_none()
            && reading.policy.as_ref().is_some_and(|policy| policy.layers().next().is_some());
        let rows: Vec<_> = (0..count)
            .map(|index| {
                let fields = LAYER_FIELDS.map(|setting| {
                    self.field(setting, &format!("layers.{index}.{}", setting.table_and_key().1)).0
                });
                let name = format!("Remove layer {index}");
                let path = reading.path_to(&format!("layers.{index}"));
                let remove =
                    draft.undoable("removing a layer", move |draft, ()| draft.set(&path, None));
                let remove = fleeting_button("Remove", name, remove);
                html! { <div class="layer">{ for fields }{ remove }</div> }
            })
            .collect();
        html! {
            <Section title="Other layers that retry" is_notable={count > 0 || !notes.is_empty()}>
                if is_inheriting {
                    { hint("This class inherits the top level's layers. Adding one keeps them.") }
                }
                { for rows }
                <div aria-live="polite">{ for notes.iter().map(Note::draw) }</div>
                if count < MAX_LAYERS {
                    { fleeting_button("Add a layer", "Add a layer".to_owned(), draft.edit(|draft, ()| draft.add_layer())) }
                }
            </Section>
        }
    }
}

fn in_force(policy: &Policy) -> Vec<(Setting, String)> {
    let timing = policy.timing();
    let derived = [
        (Setting::AttemptTimeout, brief(timing.attempt_timeout)),
        (Setting::CleanupReserve, brief(timing.cleanup_reserve)),
        (Setting::MinAttemptTime, brief(timing.min_attempt_time)),
        (Setting::KeyRetention, brief(policy.contract(Destination::Opaque).key_retention())),
        (Setting::KeyHeader, policy.key_header().to_owned()),
    ];
    let written = settings_of(policy).into_iter().map(|(setting, value)| {
        (setting, value.to_string().replace(['"', '[', ']'], "").replace(',', ", "))
    });
    written.chain(derived).collect()
}

#[derive(PartialEq, Properties)]
struct SectionProps {
    title: &'static str,
    is_notable: bool,
    children: Html,
}

/// It opens when it has something to show, and only the reader closes it.
#[component]
fn Section(SectionProps { title, is_notable, children }: &SectionProps) -> Html {
    let details = use_node_ref();
    use_effect_with((*is_notable, details.clone()), |(is_notable, details)| {
        if let Some(details) = details.cast::<web_sys::Element>().filter(|_| *is_notable) {
            details.set_attribute("open", "").ok();
        }
    });
    html! {
        <details ref={details}>
            <summary>{ *title }</summary>
            <div tabindex="-1">{ children.clone() }</div>
        </details>
    }
}
