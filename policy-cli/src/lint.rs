//! `indoubt lint`: findings, and what a policy can cost.

use policy_core::policy::Segment;
use policy_core::{Destination, Policy};
use serde_json::{Value, json};

use crate::answer::{Answer, Failure, Status};
use crate::findings::{Finding, findings};
use crate::policy_file::{PolicyArguments, Subject};
use crate::text::{count, hanging, table};

/// A longer worst case is shown by its two ends.
const MAX_SEGMENTS_SHOWN: usize = 16;
const BAR_WIDTH: u64 = 40;

pub fn lint(arguments: &PolicyArguments) -> Result<Answer, Failure> {
    let policies = arguments.read()?;
    let findings = findings(&policies);
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    let warnings = findings.len() - errors;

    let mut text: String = findings.iter().map(Finding::text).collect();
    text.extend(policies.subjects.iter().map(worst_case));
    text += &format!("{}, {}.\n", count(errors, "error"), count(warnings, "warning"));
    let costs: Vec<_> = policies.subjects.iter().map(costs).collect();
    Ok(Answer {
        status: Status::of(errors > 0, false),
        text,
        json: json!({ "errors": errors, "warnings": warnings, "findings": findings, "policies": costs }),
    })
}

fn costs(Subject { class, policy }: &Subject) -> Value {
    json!({
        "class": class,
        "deadline": policy.timing().deadline,
        "worst_case": policy.worst_case().collect::<Vec<_>>(),
        "amplification": policy.amplification(),
    })
}

fn worst_case(subject: &Subject) -> String {
    let policy = &subject.policy;
    let mut rows: Vec<_> = policy.worst_case().map(|segment| row(policy, segment)).collect();
    if rows.len() > MAX_SEGMENTS_SHOWN {
        let hidden = MAX_SEGMENTS_SHOWN / 2..rows.len() - MAX_SEGMENTS_SHOWN / 2;
        let gap = [format!("({} more)", hidden.len()), String::new(), String::new(), String::new()];
        rows.splice(hidden, [gap]);
    }
    format!(
        "How {} spends its {} deadline if every attempt times out:\n{}{}{}\n",
        subject.title(),
        policy.timing().deadline,
        table(&rows, 4),
        caveats(policy).map(|caveat| hanging("  ", caveat)).collect::<String>(),
        hanging("  ", &amplification(policy)),
    )
}

fn caveats(policy: &Policy) -> impl Iterator<Item = &'static str> {
    let looks = matches!(policy.destination(), Some(Destination::Lookup | Destination::Fenced));
    let stop = policy.early_stop();
    [
        (policy.destination().is_none(), policy_sim::unknown_destination(policy)),
        (stop.is_some(), stop.map_or("", |why| why.sentence())),
        (looks, "This is without a reconcile hook. With one, attempt_timeout caps the attempt and lookups follow."),
        (policy.hedges() > 0, "Hedges are not drawn. They send some of these attempts sooner."),
    ]
    .into_iter()
    .filter_map(|(applies, caveat)| applies.then_some(caveat))
}

fn row(policy: &Policy, segment: Segment) -> [String; 4] {
    let deadline = policy.timing().deadline.as_micros().max(1);
    let column = |micros: u64| (micros * BAR_WIDTH / deadline) as usize;
    let start = column(segment.start.as_micros());
    let end = column((segment.start + segment.length).as_micros()).max(start + 1);
    [
        segment.kind.to_string(),
        format!("at {}", segment.start),
        format!("for {}", segment.length),
        " ".repeat(start) + &"#".repeat(end - start),
    ]
}

fn amplification(policy: &Policy) -> String {
    let layers: String = policy
        .layers()
        .map(|layer| format!(" × {} ({})", layer.amplification(), layer.name()))
        .collect();
    let requests = match policy.amplification() {
        u64::MAX => "more requests than can be counted".to_owned(),
        requests => count(requests, "request"),
    };
    let attempts = count(policy.max_attempts(), "attempt");
    let sends = match policy.most_polls() {
        0 => attempts,
        polls if layers.is_empty() => format!("{attempts} + {}", count(polls, "poll")),
        polls => format!("({attempts} + {})", count(polls, "poll")),
    };
    format!("One operation can become {requests}: {sends}{layers}.")
}
