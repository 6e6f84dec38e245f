//! Every fact that can be added, each with the advice that it would lead to.

use policy_core::evidence::{Evidence, Observer};
use yew::prelude::*;

use super::case::{Case, MAX_FACTS, NUMBERS, Report};
use super::facts::{About, GROUPS, Template};
use crate::advice_badge::icon;
use crate::editor::Editor;
use crate::field::{Field, choices};
use crate::widgets::{hint, panel};

/// What the next fact will be about, and who reports it if not its usual observer.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Aim {
    /// The call, the attempt and the effect, each counted from 0.
    indices: [usize; 3],
    observer: Option<Observer>,
}

pub fn palette(case: &Editor<Case>, evidence: &Evidence, aim: &UseStateHandle<Aim>) -> Html {
    let (effects, advice) = (case.value.destinations.len(), evidence.assess().retry_advice);
    let [call, attempt, effect] = aim.indices;
    let effect = effect.min(effects - 1);
    let is_full = case.value.facts.len() >= MAX_FACTS;
    let offer = |template: &Template| {
        let number = 1 + if template.about == About::Call { call } else { attempt };
        let usual = Report::of(template, number as u32, effect);
        let report = Report { observer: aim.observer.unwrap_or(usual.observer), ..usual };
        let is_known = case.value.facts.contains(&report);
        let then = case.value.advice_with(&report);
        let undo_as = if is_known { "removing a fact" } else { "adding a fact" };
        let onclick = case.undoable(undo_as, move |case, _: MouseEvent| {
            case.facts.retain(|known| *known != report);
            case.facts.extend((!is_known).then(|| report.clone()));
        });
        html! {
            <button type="button" class="small" aria-pressed={is_known.to_string()}
                disabled={is_full && !is_known} {onclick}>
                { template.words }
                if then != advice {
                    <span class="badge" data-advice={then.name()} title={format!("leads to {then}")}
                        role="img" aria-label={format!("leads to {then}")}>{ icon(then) }</span>
                }
            </button>
        }
    };
    let groups = GROUPS.iter().map(|(name, templates)| {
        html! {
            <div role="group" aria-label={*name}>
                <h3 class="eyebrow">{ *name }</h3>
                <div class="buttons">{ for templates.iter().map(offer) }</div>
            </div>
        }
    });
    let change = |change: Reaim| {
        let aim = aim.clone();
        Callback::from(move |text: String| {
            let mut changed = *aim;
            change(&mut changed, &text);
            aim.set(changed);
        })
    };
    let number = |label: &'static str, which: usize, current: usize, count: usize| {
        let on_change = change(Box::new(move |aim, text| {
            aim.indices[which] = NUMBERS.iter().position(|number| *number == text).unwrap_or(0);
        }));
        html! { <Field {label} value={NUMBERS[current]} choices={choices("", &NUMBERS[..count])} {on_change} /> }
    };
    let content = html! {
        <>
            <div class="fields aim">
                { number("Call", 0, call, NUMBERS.len()) }
                { number("Attempt", 1, attempt, NUMBERS.len()) }
                if effects > 1 {
                    { number("Effect", 2, effect, effects) }
                }
                <Field label="Reported by" value={aim.observer.map_or("", Observer::name)}
                    choices={choices("whoever would know", Observer::NAMES)}
                    on_change={change(Box::new(|aim, name| aim.observer = Observer::from_name(name)))} />
            </div>
            if is_full {
                { hint(&format!("That is the limit of {MAX_FACTS} facts.")) }
            } else {
                { hint("A fact with a sign beside it would change the advice.") }
            }
            { for groups }
        </>
    };
    panel("Add a fact", "palette", content)
}

type Reaim = Box<dyn Fn(&mut Aim, &str)>;
