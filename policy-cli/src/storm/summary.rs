//! A storm's report as tables.

use policy_core::{Destination, Span};
use policy_sim::storm::{
    Counts, MAX_OPEN_CALLS, MAX_REQUESTS_IN_FLIGHT, OutageKind, Report, Setup, Window,
};

use super::Trial;
use crate::policy_file::Subject;
use crate::text::{count, paragraph, table};

pub(super) fn tables(subject: &Subject, setup: &Setup, trials: &[Trial]) -> String {
    let mut text = paragraph(&situation(subject, setup));
    for Trial { name, report } in trials {
        text += &format!("\nOver time, {name}:\n{}", over_time(report));
    }
    text + &format!("\nIn all:\n{}", totals(trials))
}

/// What the tables do not show: recovery, and the verdicts beside the truth.
pub(super) fn remarks(setup: &Setup, trials: &[Trial]) -> String {
    let lines = trials.iter().flat_map(|Trial { name, report }| {
        remarks_on(setup, report).into_iter().map(move |remark| format!("{name}: {remark}"))
    });
    lines.map(|line| paragraph(&line)).collect()
}

fn situation(subject: &Subject, setup: &Setup) -> String {
    let declared = subject.policy.destination().unwrap_or(Destination::IdempotencyKey);
    let mut text = format!(
        "Under {}: {}, {} a second in all, for {}, seed {}. The destination behaves as {}.",
        subject.title(),
        count(setup.clients, "client"),
        count(setup.rate, "operation"),
        seconds(setup.duration),
        setup.seed,
        setup.actual_destination.unwrap_or(declared),
    );
    if let Some(outage) = setup.outage {
        let fault = match outage.kind {
            OutageKind::Stall => "stalls",
            OutageKind::Silence => "is silent",
            OutageKind::Errors => "answers with errors",
            OutageKind::Refusal => "refuses connections",
        };
        text += &format!(
            " The server {fault} from {} to {}.",
            seconds(outage.at),
            seconds(outage.ends())
        );
    }
    if let Some(spike) = setup.spike {
        text += &format!(
            " The rate is {} from {} to {}.",
            spike.rate,
            seconds(spike.at),
            seconds(spike.ends())
        );
    }
    text
}

fn over_time(report: &Report) -> String {
    let header = [
        "from",
        "offered/s",
        "load/s",
        "goodput/s",
        "attempts/op",
        "failed",
        "in doubt",
        "duplicates",
        "p50",
        "p99",
    ];
    let row = |window: &Window| {
        [
            seconds(window.start),
            rate(window.offered()),
            rate(window.load()),
            rate(window.goodput()),
            attempts_per_operation(window.counts),
            window.counts.failed.to_string(),
            window.counts.indeterminate.to_string(),
            window.counts.duplicates.to_string(),
            wait(window.latency.map(|latency| latency.p50)),
            wait(window.latency.map(|latency| latency.p99)),
        ]
    };
    let mut rows = vec![header.map(String::from)];
    rows.extend(report.windows.iter().map(row));
    table(&rows, 0)
}

fn totals(trials: &[Trial]) -> String {
    let header = [
        "",
        "operations",
        "attempts/op",
        "succeeded",
        "failed",
        "in doubt",
        "duplicates",
        "wasted",
        "p50",
        "p99",
    ];
    let row = |Trial { name, report }: &Trial| {
        [
            name.to_string(),
            report.totals.operations.to_string(),
            attempts_per_operation(report.totals),
            report.totals.succeeded.to_string(),
            report.totals.failed.to_string(),
            report.totals.indeterminate.to_string(),
            report.totals.duplicates.to_string(),
            report.totals.wasted.to_string(),
            wait(report.latency.map(|latency| latency.p50)),
            wait(report.latency.map(|latency| latency.p99)),
        ]
    };
    let mut rows = vec![header.map(String::from)];
    rows.extend(trials.iter().map(row));
    table(&rows, 1)
}

fn remarks_on(setup: &Setup, report: &Report) -> Vec<String> {
    let mut remarks = Vec::new();
    match (report.cut_short_at, report.recovered_after) {
        (Some(at), _) => remarks.push(format!(
            "cut short at {}, past the limit of {MAX_OPEN_CALLS} open calls or {MAX_REQUESTS_IN_FLIGHT} requests in flight. Lower --rate or --duration.",
            seconds(at)
        )),
        (None, Some(after)) if after.is_zero() => {
            remarks.push("was healthy as soon as the trouble ended.".to_owned());
        }
        (None, Some(after)) => remarks.push(format!("recovered {} after the trouble ended.", seconds(after))),
        (None, None) if setup.trouble_ends().is_some() => {
            remarks.push("had not recovered by the end.".to_owned());
        }
        (None, None) => {}
    }
    for (number, noun, remark) in [
        (
            report.truth.indeterminate_but_applied,
            "call",
            "left in doubt had in truth taken effect.",
        ),
        (report.totals.duplicates, "duplicate", "reached the destination and took effect."),
        (report.truth.false_verdicts, "verdict", "turned out to be false."),
    ] {
        if number > 0 {
            remarks.push(format!("{} {remark}", count(number, noun)));
        }
    }
    remarks
}

fn attempts_per_operation(counts: Counts) -> String {
    counts.attempts_per_operation().map_or("-".to_owned(), |ratio| format!("{ratio:.2}"))
}

fn rate(per_second: f64) -> String {
    format!("{per_second:.1}")
}

/// Always in seconds, so that a column does not switch to minutes and back.
fn seconds(span: Span) -> String {
    format!("{}s", span.as_micros() as f64 / 1e6)
}

fn wait(span: Option<Span>) -> String {
    match span.map(Span::as_millis_f64) {
        None => "-".to_owned(),
        Some(millis) if millis < 10.0 => format!("{millis:.1}ms"),
        Some(millis) if millis < 1_000.0 => format!("{millis:.0}ms"),
        Some(millis) => format!("{:.1}s", millis / 1_000.0),
    }
}
