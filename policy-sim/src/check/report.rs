//! What a check found, and how far it looked.

use std::collections::BTreeSet;

use policy_core::call::Suppression;
use policy_core::evidence::{Assessment, RetryAdvice, TerminalClass};
use policy_core::{Destination, Policy, Signal};
use serde::Serialize;

use super::options::{Bounds, Options, can_judge_doubt};
use super::plan::MAX_POLLS;
use crate::{Property, Scenario};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// Every state within the bounds was explored, and none breaks a promise.
    Holds,
    Violated,
    /// The search stopped early. This is not a proof.
    CutShort,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    pub conclusion: Conclusion,
    pub states: usize,
    /// It was cut short at [`MAX_MEMORY_BYTES`](super::MAX_MEMORY_BYTES).
    pub ran_out_of_memory: bool,
    pub bounds: Bounds,
    pub worlds: Vec<WorldReport>,
    pub properties: Vec<PropertyResult>,
    /// Safe repeats that the engine withholds on purpose.
    pub exceptions: Vec<Exception>,
    /// What the conclusion rests on.
    pub assumptions: Vec<String>,
    pub reached: Reached,
    /// A shortest run that breaks a promise, in the first world that has one.
    pub counterexample: Option<Scenario>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct WorldReport {
    pub name: &'static str,
    pub destination: Destination,
    pub states: usize,
    /// Whether every state was explored.
    pub exhausted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PropertyResult {
    pub property: Property,
    pub promise: &'static str,
    /// `None` if the search ended before it could say, or could not judge it.
    pub holds: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Exception {
    pub reason: Suppression,
    pub why: &'static str,
    /// How many different bodies of evidence it applied to.
    pub cases: usize,
}

/// What some state showed, so that an engine that does nothing cannot pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Reached {
    pub advice: BTreeSet<RetryAdvice>,
    pub terminal_classes: BTreeSet<TerminalClass>,
    /// How the callers' attempts ended.
    pub signals: BTreeSet<Signal>,
}

impl Reached {
    pub(super) fn note(&mut self, assessment: Assessment) {
        self.advice.insert(assessment.retry_advice);
        self.terminal_classes.extend(assessment.terminal_class);
    }
}

impl Report {
    pub(super) fn new(policy: &Policy, options: &Options) -> Self {
        let undecided = |property: Property| PropertyResult {
            property,
            promise: property.promise(),
            holds: None,
        };
        Self {
            conclusion: Conclusion::CutShort,
            states: 0,
            ran_out_of_memory: false,
            bounds: options.bounds,
            worlds: Vec::new(),
            properties: Property::ALL.map(undecided).into(),
            exceptions: Vec::new(),
            assumptions: assumptions(policy, options),
            reached: Reached::default(),
            counterexample: None,
        }
    }

    /// The promise that was broken, if one was.
    pub fn violated(&self) -> Option<Property> {
        self.properties
            .iter()
            .find(|result| result.holds == Some(false))
            .map(|result| result.property)
    }

    pub(super) fn add_world(&mut self, world: WorldReport) {
        self.states += world.states;
        self.worlds.push(world);
    }

    pub(super) fn hold(&mut self, judged_doubt: bool) {
        self.conclusion = Conclusion::Holds;
        for result in &mut self.properties {
            result.holds =
                (judged_doubt || result.property != Property::NoNeedlessDoubt).then_some(true);
        }
    }

    pub(super) fn violate(&mut self, property: Property, counterexample: Scenario) {
        (self.conclusion, self.counterexample) = (Conclusion::Violated, Some(counterexample));
        self.properties[property as usize].holds = Some(false);
    }
}

fn assumptions(policy: &Policy, options: &Options) -> Vec<String> {
    let contract = policy.contract(Destination::Opaque);
    let mut assumptions = vec![match (options.actual_destination, policy.destination()) {
        (Some(actual), _) => format!("The destination really behaves as {actual}."),
        (None, Some(declared)) => format!("The destination keeps the {declared} contract."),
        (None, None) => {
            "No destination is declared, so each one that an HTTP method implies is checked."
                .to_owned()
        }
    }];
    assumptions.push(match contract.settle_time().filter(|_| !options.ignore_settle_time) {
        Some(settle_time) => format!("No request lands more than {settle_time} after its attempt ends."),
        None if contract.destination() == Destination::IdempotencyKey => {
            "A request can land at any time, but not once its key is forgotten and its attempt has been over for an attempt's timeout.".to_owned()
        }
        None => "A request can land at any time after it is sent.".to_owned(),
    });
    if policy.max_attempts() > options.bounds.attempts {
        let (allowed, bound) = (policy.max_attempts(), options.bounds.attempts);
        assumptions.push(format!(
            "The policy allows {allowed} attempts, and is checked as if it allowed {bound}."
        ));
    }
    if contract.destination() == Destination::IdempotencyKey && policy.max_polls() > MAX_POLLS {
        let allowed = policy.max_polls();
        assumptions.push(format!(
            "The policy allows {allowed} polls, and is checked as if it allowed {MAX_POLLS}."
        ));
    }
    if !can_judge_doubt(policy) {
        assumptions.push(
            "Needless doubt is not judged, because with a settle time of zero no request is ever late."
                .to_owned(),
        );
    }
    assumptions
        .push("The client has been running, so it has earned its retries and hedges.".to_owned());
    assumptions.push(match policy.has_unseen_resends() {
        true => "The policy's other layers send one more copy of a request, and the caller hears of only one.",
        false => "Nothing else on the path resends a request, unless the destination is keyed or idempotent; and a request is not refused after a copy of it has arrived.",
    }.to_owned());
    assumptions.push("Events happen when a timer fires or at once after another event, and each backoff is its shortest or its longest.".to_owned());
    assumptions
}
