//! Compares what a policy claims with what the API did.

use policy_core::evidence::{Evidence, Fact, FactKind, Observer, Verdict};
use policy_core::protocol::http::options_for;
use policy_core::{Contract, Destination, Policy, Time};
use serde::Serialize;

use super::questions::{Findings, endings};
use super::sample::Sample;
use super::trials::{Kind, Trial};
use super::wire::Attempt;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Supported,
    Contradicted,
    CouldNotTell,
}

#[derive(Serialize)]
pub struct Claim {
    pub conclusion: Conclusion,
    pub destination: Destination,
    /// The setting that the API contradicts.
    pub setting: Option<&'static str>,
    pub message: String,
}

impl Claim {
    pub fn check(policy: &Policy, sample: &Sample, findings: &Findings) -> Self {
        use Conclusion::*;
        let contract = contract(policy, sample);
        let destination = contract.destination();
        let is_keyed = destination == Destination::IdempotencyKey;
        let contradiction = duplicate(contract, findings).or_else(|| {
            let trial = findings.trials().find(|trial| is_misread(policy, sample, trial))?;
            let message = format!("a write took effect, yet {} reads as `failed`", endings(trial));
            Some(("replies", message))
        });
        let (conclusion, message) = match &contradiction {
            Some((_, message)) => (Contradicted, message.clone()),
            None if findings.record.stop.is_some() => {
                (CouldNotTell, "the probe stopped".to_owned())
            }
            None if destination == Destination::Opaque => {
                (Supported, "an `opaque` destination promises nothing about repeats".to_owned())
            }
            None if !is_keyed => {
                (CouldNotTell, format!("the probe can only refute the destination `{destination}`"))
            }
            None if findings.supports_keys() => {
                let claimed = contract.key_retention();
                let is_tested = findings.retention.is_some_and(|waited| waited >= claimed);
                let gap = format!(", but key_retention was not tested to its full {claimed}");
                (Supported, format!("every key ran once{}", if is_tested { "" } else { &gap }))
            }
            None => (CouldNotTell, "not every trial showed that its key ran once".to_owned()),
        };
        Self { conclusion, destination, setting: contradiction.map(|it| it.0), message }
    }
}

fn contract(policy: &Policy, sample: &Sample) -> Contract {
    options_for(policy, sample.method(), sample.path(), true).contract(policy)
}

fn duplicate(contract: Contract, findings: &Findings) -> Option<(&'static str, String)> {
    let destination = contract.destination();
    let promises_once = destination.absorbs_repeats() || destination.guards_identity();
    findings.duplicates().filter(|_| promises_once).find_map(|trial| match trial.kind {
        Kind::Retention if destination == Destination::IdempotencyKey => {
            let waited = findings.retention.filter(|it| !contract.key_may_have_expired(*it))?;
            let claimed = contract.key_retention();
            Some(("key_retention", format!("a key was forgotten within {waited}, not {claimed}")))
        }
        Kind::ChangedBody if !destination.guards_identity() => None,
        _ => Some(("destination", format!("`{destination}` allows a retry, and one ran again"))),
    })
}

fn is_misread(policy: &Policy, sample: &Sample, trial: &Trial) -> bool {
    let took_effect = trial.effects.map_or(trial.attempts[0].succeeded(), |effects| effects > 0);
    // A changed body is another request, which may truly have failed.
    let mut attempts =
        trial.attempts.iter().enumerate().filter(|_| trial.kind != Kind::ChangedBody);
    took_effect
        && attempts.any(|(index, attempt)| {
            let is_retry = index > 0 || trial.kind == Kind::Concurrent;
            reads_as_failed(policy, sample, attempt, is_retry)
        })
}

/// Whether a client would report `failed`: at once, or when it retries its key after a crash.
pub fn reads_as_failed(
    policy: &Policy,
    sample: &Sample,
    attempt: &Attempt,
    is_retry: bool,
) -> bool {
    let mut evidence = Evidence::new(contract(policy, sample));
    if is_retry {
        let reused = Fact::new(Observer::Caller, Time::default(), FactKind::KeyMayBeReused);
        evidence.record(reused).expect("a caller can report this");
    }
    evidence.record_attempt(attempt.ending.read(policy, sample), Time::default());
    evidence.assess().verdict == Verdict::Failed
}
