//! One measure over time, with a line for each policy.

use jobs::Trial;
use policy_core::Span;
use policy_sim::storm::Setup;
use yew::prelude::*;

use super::plan::{seconds, series_of};
use crate::words::{grouped, percent};

/// Each measure's name and meaning, in the order of [`Trial::windows`].
pub const MEASURES: [(&str, &str); 3] = [
    ("Goodput", "calls that succeed, a second"),
    ("Load", "requests sent, a second"),
    ("Duplicates", "effects applied again, a second"),
];
/// The drawing is stretched to fit, and its text is HTML, so only precision depends on this.
const SIDE: f64 = 1_000.0;

pub fn chart(measure: usize, setup: &Setup, trials: &[Trial]) -> Html {
    let (name, meaning) = MEASURES[measure];
    let peak = |trial: &Trial| trial.windows.iter().map(|it| it[measure]).fold(0.0, f64::max);
    let top = round_above(trials.iter().map(peak).fold(0.0, f64::max));
    let duration = setup.duration.as_millis_f64();
    // The reader's own policy is drawn last, so that it is never covered.
    let lines = trials.iter().rev().map(|trial| {
        let points = trial.windows.iter().enumerate().map(|(index, window)| {
            let start = setup.interval.times(index as u64);
            let middle = start + setup.interval.min(setup.duration - start).divided_by(2);
            let x = middle.as_millis_f64() / duration * SIDE;
            format!("{} {} ", x as u32, (SIDE - window[measure] / top as f64 * SIDE) as u32)
        });
        let mut points: Vec<_> = points.collect();
        if let [only] = points.as_slice() {
            let y = only.split(' ').nth(1).unwrap_or_default();
            points = vec![format!("0 {y} {SIDE} {y}")];
        }
        html! { <polyline data-series={series_of(&trial.name).to_string()} points={points.concat()} /> }
    });
    let outage = setup.outage.map(|outage| ("outage", outage.at, outage.length));
    let spike = setup.spike.map(|spike| ("spike", spike.at, spike.length));
    let troubles = outage.into_iter().chain(spike).map(|(name, at, length)| {
        let [left, width] = [at, length].map(|span| percent(span.as_millis_f64(), duration));
        html! { <span class="trouble" style={format!("left:{left};width:{width}")}><span class="trouble-name">{ name }</span></span> }
    });
    let peaks = trials.iter().map(|it| format!(" {} peaks at {}.", it.name, peak(it).round()));
    let summary = format!("{name} over time.{}", peaks.collect::<String>());
    let label = |text: String| html! { <span>{ text }</span> };
    let times = [Span::ZERO, setup.duration.divided_by(2), setup.duration];
    html! {
        <figure class="chart">
            <figcaption><strong>{ name }</strong>{ " " }{ meaning }</figcaption>
            <div class="y-axis" aria-hidden="true">{ for [top, top / 2, 0].map(grouped).map(label) }</div>
            <div class="area" role="img" aria-label={summary}>
                { for troubles }
                <svg viewBox={format!("0 0 {SIDE} {SIDE}")} preserveAspectRatio="none">{ for lines }</svg>
            </div>
            <div class="x-axis" aria-hidden="true">{ for times.map(seconds).map(label) }</div>
        </figure>
    }
}

/// A sample of a policy's line. Each has its own dashes as well as its own colour.
pub fn swatch(series: usize) -> Html {
    html! {
        <svg class="swatch" viewBox="0 0 28 8" aria-hidden="true">
            <polyline data-series={series.to_string()} points="0 4 28 4" />
        </svg>
    }
}

/// The top of an axis whose middle is also a round, whole number.
fn round_above(peak: f64) -> u64 {
    let steps = (0..18).flat_map(|power| [2, 4, 6, 8, 10, 12, 16].map(|it| it * 10_u64.pow(power)));
    steps.into_iter().find(|top| *top as f64 >= peak).unwrap_or(u64::MAX)
}
