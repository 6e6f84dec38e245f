//! Every window as CSV. No cell holds users' text, so none needs quoting.

use policy_sim::storm::Window;

use super::Trial;

const HEADER: &str = "run,start_s,length_s,operations,attempts,lookups,succeeded,failed,\
indeterminate,duplicates,wasted,in_service,offered_per_s,load_per_s,goodput_per_s,\
attempts_per_operation,p50_ms,p90_ms,p99_ms\n";

pub(super) fn windows(trials: &[Trial]) -> String {
    let rows = trials
        .iter()
        .flat_map(|trial| trial.report.windows.iter().map(|window| row(trial.name, window)));
    HEADER.to_owned() + &rows.collect::<String>()
}

fn row(name: &str, window: &Window) -> String {
    let (counts, latency) = (window.counts, window.latency);
    let times =
        [window.start, window.length].map(|span| (span.as_micros() as f64 / 1e6).to_string());
    let whole = [
        counts.operations,
        counts.attempts,
        counts.lookups,
        counts.succeeded,
        counts.failed,
        counts.indeterminate,
        counts.duplicates,
        counts.wasted,
        window.in_service,
    ]
    .map(|number| number.to_string());
    let fractional = [
        Some(window.offered()),
        Some(window.load()),
        Some(window.goodput()),
        counts.attempts_per_operation(),
        latency.map(|latency| latency.p50.as_millis_f64()),
        latency.map(|latency| latency.p90.as_millis_f64()),
        latency.map(|latency| latency.p99.as_millis_f64()),
    ]
    .map(|number| number.map(|number| format!("{number:.3}")).unwrap_or_default());
    format!("{name},{},{},{}\n", times.join(","), whole.join(","), fractional.join(","))
}
