//! What a policy costs, drawn: its deadline, its delays and its load.

use policy_core::policy::SegmentKind;
use policy_core::{Destination, Policy, Span};
use policy_sim::unknown_destination;
use yew::prelude::*;

use crate::budget_bar::{Part, budget_bar};
use crate::widgets::{hint, panel};
use crate::words::{brief, counted, grouped, percent};

const CALLERS: u64 = 1_000;
const MOST_RETRIES_DRAWN: u32 = 6;
const BINS: usize = 60;
const BIN_HEIGHT: usize = 20;

pub fn deadline(policy: &Policy) -> Html {
    let parts = policy.worst_case().map(|segment| {
        let kind = match segment.kind {
            SegmentKind::Attempt => "attempts",
            SegmentKind::Backoff => "backoff",
            SegmentKind::Reserve => "reserve",
            _ => "unused",
        };
        Part { kind, start: segment.start, length: segment.length }
    });
    let parts: Vec<_> = parts.collect();
    let ending = policy.worst_outcome(Destination::Idempotent);
    let attempts = ending.map_or(0, |outcome| outcome.attempts);
    let stop = policy.early_stop();
    let assumed = match policy.destination() {
        None => unknown_destination(policy),
        Some(destination) if destination.can_prove_absence() && !destination.absorbs_repeats() => {
            "This assumes a client with no reconcile hook. With one, attempt_timeout caps each attempt if it is the shorter, and a lookup decides whether another follows."
        }
        Some(_) => "",
    };
    let caption = format!(
        "If each attempt times out and each delay is its longest, a client that has saved up its retry budget makes {attempts} of {}. {} Queueing, hedges and lookups would come out of the same time. {assumed}",
        counted(policy.max_attempts().into(), "attempt"),
        stop.map_or("", |why| why.sentence()),
    );
    let content = html! { <>{ budget_bar(policy.timing().deadline, &parts) }{ hint(&caption) }</> };
    panel("How the deadline is spent", "", content)
}

pub fn delays(policy: &Policy) -> Html {
    let retries = (policy.max_attempts() - 1).min(MOST_RETRIES_DRAWN) as usize;
    let mut drawn = vec![Vec::new(); retries];
    for seed in 0..CALLERS {
        let delays = policy.backoff().delays(seed);
        drawn.iter_mut().zip(delays).for_each(|(row, delay)| row.push(delay));
    }
    let longest = drawn.iter().flatten().copied().max().unwrap_or_default();
    let bins: Vec<_> = drawn.iter().map(|delays| binned(delays, longest)).collect();
    let tallest = bins.iter().flatten().copied().max().unwrap_or(1);
    let rows = drawn.iter().enumerate().map(|(index, delays)| {
        let [least, most] = [delays.iter().min(), delays.iter().max()]
            .map(|delay| brief(delay.copied().unwrap_or_default()));
        let range = if least == most { format!("all {most}") } else { format!("{least} to {most}") };
        let bars = html! {
            <svg viewBox={format!("0 0 {BINS} {BIN_HEIGHT}")} preserveAspectRatio="none" aria-hidden="true">
                <path d={histogram(bins[index], tallest)} />
            </svg>
        };
        row(&format!("Retry {}", index + 1), bars, &range)
    });
    let caption = match retries {
        0 => "There is one attempt, so there are no delays.".to_owned(),
        _ => format!(
            "The delays that {} callers draw after failing together, from 0 to {}. Flatter is kinder to the server. A call stops at the first delay that its deadline has no room for.",
            grouped(CALLERS),
            brief(longest),
        ),
    };
    let content = html! { <><ul class="rows">{ for rows }</ul>{ hint(&caption) }</> };
    panel("The spread of delays", "delays", content)
}

fn binned(delays: &[Span], longest: Span) -> [usize; BINS] {
    let mut bins = [0; BINS];
    for delay in delays {
        bins[(delay.as_micros() * BINS as u64 / (longest.as_micros() + 1)) as usize] += 1;
    }
    bins
}

fn histogram(bins: [usize; BINS], tallest: usize) -> String {
    let bar = |(bin, count): (usize, usize)| {
        let height = (count * BIN_HEIGHT).div_ceil(tallest);
        format!("M{bin} {BIN_HEIGHT}v-{height}h.8v{height}z")
    };
    bins.into_iter().enumerate().map(bar).collect()
}

pub fn amplification(policy: &Policy) -> Html {
    let total = policy.amplification();
    let (attempts, polls) = (policy.max_attempts(), policy.most_polls());
    let own = [("One operation", 1), ("This policy", u64::from(attempts + polls))];
    let stages = own.into_iter().chain(policy.layers().map(|it| (it.name(), it.amplification())));
    let mut requests = 1_u64;
    let rows = stages.map(|(name, factor)| {
        let before = requests;
        requests = requests.saturating_mul(factor);
        let style = format!("width:{}", percent(requests as f64, total as f64));
        let sum = match before {
            1 => grouped(requests),
            _ => format!("× {} = {}", grouped(factor), grouped(requests)),
        };
        row(name, html! { <i {style} /> }, &sum)
    });
    let bound = if total == u64::MAX { "more than" } else { "up to" };
    let more = match policy.layers().next() {
        None => " Add the other layers that retry to see them multiply.",
        Some(_) => "",
    };
    let polling = match polls {
        0 => String::new(),
        _ => format!(
            " This policy sends up to {} and {}. A server that answers “in progress” to everything gets {}.",
            counted(attempts.into(), "attempt"),
            counted(polls.into(), "poll"),
            polls + 1,
        ),
    };
    let total = counted(total, "request");
    let caption = format!(
        "One operation can become {bound} {total}, apart from lookups. That counts every attempt that max_attempts allows, though the deadline or the retry budget may stop a call sooner.{polling}{more}"
    );
    let content = html! { <><ul class="rows">{ for rows }</ul>{ hint(&caption) }</> };
    panel("Amplification", "amplification", content)
}

fn row(name: &str, drawing: Html, figure: &str) -> Html {
    html! { <li><span>{ name }</span><div>{ drawing }</div><span>{ figure }</span></li> }
}
