//! A deadline drawn to scale, split by what it is spent on.

use policy_core::{Span, Time};
use policy_sim::{Activity, Spending};
use yew::prelude::*;

use crate::words::{brief, percent};

/// These are listed even at zero, so that the key holds still from step to step.
const ALWAYS_LISTED: [&str; 4] = ["queue", "attempts", "backoff", "reserve"];
const LISTED_IF_PRESENT: [&str; 3] = ["lookups", "cancel", "unused"];

pub struct Part {
    /// Its name in the key and in the stylesheet.
    pub kind: &'static str,
    pub start: Span,
    pub length: Span,
}

/// What a call has spent by `now`.
pub fn spent(spending: &Spending, now: Time) -> Html {
    let Spending { deadline, reserve, .. } = *spending;
    let stretches = spending.until(now).into_iter().map(|stretch| {
        let kind = match stretch.activity {
            Activity::Queue => "queue",
            Activity::Attempt => "attempts",
            Activity::Backoff => "backoff",
            Activity::Lookup => "lookups",
            Activity::Cancel => "cancel",
        };
        Part { kind, start: stretch.start, length: stretch.length }
    });
    let reserve = Part { kind: "reserve", start: deadline - reserve, length: reserve };
    budget_bar(deadline, &[reserve].into_iter().chain(stretches).collect::<Vec<_>>())
}

pub fn budget_bar(deadline: Span, parts: &[Part]) -> Html {
    let share = |span: Span| percent(span.as_millis_f64(), deadline.as_millis_f64());
    let pieces = parts.iter().filter(|part| !part.length.is_zero()).map(|part| {
        let style = format!("left:{};width:{}", share(part.start), share(part.length));
        html! { <i data-spent={part.kind} {style} /> }
    });
    let totals = ALWAYS_LISTED.into_iter().chain(LISTED_IF_PRESENT).filter_map(|kind| {
        let of_kind = parts.iter().filter(|part| part.kind == kind);
        let total = of_kind.fold(Span::ZERO, |total, part| total + part.length);
        (ALWAYS_LISTED.contains(&kind) || !total.is_zero()).then(
            || html! { <li><i data-spent={kind} />{ format!("{kind} {}", brief(total)) }</li> },
        )
    });
    html! {
        <div class="budget" data-testid="budget">
            <strong>{ format!("Deadline {}", brief(deadline)) }</strong>
            <div class="budget-bar">{ for pieces }</div>
            <ul>{ for totals }</ul>
        </div>
    }
}
