//! Compares what a policy claims with what the API did.

use policy_core::evidence::{Evidence, Fact, FactKind, Observer, Verdict};
use policy_core::protocol::http::options_for;
use policy_core::{Contract, Destination, Policy, Time};

use super::questions::endings;
use super::trials::{Kind, Probe, Trial};
use super::wire::Attempt;

#[derive(serde::Serialize)]
#[serde(tag = "conclusion", rename_all = "snake_case")]
pub enum Claim {
    Supported { message: String },
    Contradicted { destination: Destination, setting: &'static str, message: String },
    CouldNotTell { message: &'static str },
}

impl Probe<'_> {
    pub fn check(&self, policy: &Policy) -> Claim {
        let contract = self.contract(policy);
        let (destination, claimed) = (contract.destination(), contract.key_retention());
        let is_keyed = destination == Destination::IdempotencyKey;
        let waited = self.sample.given.retention.unwrap_or_default();
        let is_broken = |trial: &&Trial| match trial.kind {
            Kind::Retention if is_keyed => !contract.key_may_have_expired(waited),
            Kind::ChangedBody => destination.guards_identity(),
            _ => destination.absorbs_repeats() || destination.guards_identity(),
        };
        let contradicted = |setting, message| Claim::Contradicted { destination, setting, message };
        let misread = self.trials.iter().find(|trial| self.is_misread(policy, trial));
        match (self.duplicates().find(is_broken), misread) {
            (Some(trial), _) if trial.kind == Kind::Retention && is_keyed => contradicted(
                "key_retention",
                format!("a key was forgotten within {waited}, not {claimed}"),
            ),
            (Some(_), _) => contradicted(
                "destination",
                format!("`{destination}` allows a retry, and one ran again"),
            ),
            (_, Some(trial)) => contradicted(
                "replies",
                format!("a write took effect, yet {} reads as `failed`", endings(trial)),
            ),
            _ if self.stop.is_some() => Claim::CouldNotTell { message: "the probe stopped" },
            _ if destination == Destination::Opaque => {
                Claim::Supported { message: "`opaque` promises nothing about repeats".to_owned() }
            }
            _ if !is_keyed => {
                Claim::CouldNotTell { message: "this destination can only be refuted" }
            }
            _ if self.supports_keys() => {
                let gap = format!(", but key_retention was not tested to its full {claimed}");
                let gap = if waited >= claimed { "" } else { &gap };
                Claim::Supported { message: format!("every key ran once{gap}") }
            }
            _ => Claim::CouldNotTell { message: "not every trial showed that its key ran once" },
        }
    }

    fn contract(&self, policy: &Policy) -> Contract {
        let (method, path) = self.sample.method_and_path();
        options_for(policy, method, path, true).contract(policy)
    }

    fn is_misread(&self, policy: &Policy, trial: &Trial) -> bool {
        let took_effect = trial.effects.map_or(trial.attempts[0].succeeded(), |it| it > 0);
        let is_retry = |index| index > 0 || trial.kind == Kind::Concurrent;
        let mut attempts = trial.attempts.iter().enumerate();
        took_effect
            // A changed body is another request, which may truly have failed.
            && trial.kind != Kind::ChangedBody
            && attempts.any(|(index, it)| self.reads_as_failed(policy, it, is_retry(index)))
    }

    /// Whether a client would report `failed`: at once, or when it retries its key after a crash.
    pub fn reads_as_failed(&self, policy: &Policy, attempt: &Attempt, is_retry: bool) -> bool {
        let mut evidence = Evidence::new(self.contract(policy));
        if is_retry {
            let reused = Fact::new(Observer::Caller, Time::default(), FactKind::KeyMayBeReused);
            evidence.record(reused).expect("a caller can report this");
        }
        evidence.record_attempt(attempt.read(policy, self.sample), Time::default());
        evidence.assess().verdict == Verdict::Failed
    }
}
