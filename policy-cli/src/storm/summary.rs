//! A storm's report as tables.

use policy_core::Span;
use policy_sim::storm::{Counts, OutageKind, Premises, Report, Setup, Window};

use super::Trial;
use crate::policy_file::Subject;
use crate::text::{Column, count, paragraph, table, tabulate};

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
    let mut text = format!(
        "Under {}: {}, {} a second in all, for {}, seed {}. {}",
        subject.title(),
        count(setup.clients, "client"),
        count(setup.rate, "operation"),
        seconds(setup.duration),
        setup.seed,
        Premises::of(&subject.policy, setup),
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
    let columns: [Column<Window>; _] = [
        ("from", |it| seconds(it.start)),
        ("offered/s", |it| rate(it.offered())),
        ("load/s", |it| rate(it.load())),
        ("goodput/s", |it| rate(it.goodput())),
        ("attempts/op", |it| attempts_per_operation(it.counts)),
        ("failed", |it| it.counts.failed.to_string()),
        ("in doubt", |it| it.counts.indeterminate.to_string()),
        ("duplicates", |it| it.counts.duplicates.to_string()),
        ("p50", |it| wait(it.latency.map(|latency| latency.p50))),
        ("p99", |it| wait(it.latency.map(|latency| latency.p99))),
    ];
    table(&tabulate(&report.windows, columns), 0)
}

fn totals(trials: &[Trial]) -> String {
    let columns: [Column<Trial>; _] = [
        ("", |it| it.name.to_owned()),
        ("operations", |it| it.report.totals.operations.to_string()),
        ("attempts/op", |it| attempts_per_operation(it.report.totals)),
        ("succeeded", |it| it.report.totals.succeeded.to_string()),
        ("failed", |it| it.report.totals.failed.to_string()),
        ("in doubt", |it| it.report.totals.indeterminate.to_string()),
        ("duplicates", |it| it.report.totals.duplicates.to_string()),
        ("wasted", |it| it.report.totals.wasted.to_string()),
        ("p50", |it| wait(it.report.latency.map(|latency| latency.p50))),
        ("p99", |it| wait(it.report.latency.map(|latency| latency.p99))),
    ];
    table(&tabulate(trials, columns), 1)
}

fn remarks_on(setup: &Setup, report: &Report) -> Vec<String> {
    let mut remarks = vec![report.ending(setup) + "."];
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
