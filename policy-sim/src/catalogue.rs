//! The scenarios that ship with Indoubt.

use crate::Scenario;

macro_rules! catalogue {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../scenarios/", $name, ".toml")))),+]
    };
}

/// Each built-in scenario's name and file, in reading order. A group's scenarios are adjacent.
pub const BUILT_IN: &[(&str, &str)] = catalogue![
    "lost-response",
    "evt-4821",
    "evt-4821-repaired",
    "reset-before-write",
    "partial-write",
    "overload-hint-fits",
    "overload-hint-too-long",
    "validation-rejection",
    "late-success",
    "both-hedges-commit",
    "retry-budget-exhausted",
    "clock-jump-and-pause",
    "caller-dies",
    "crash-keyed",
    "crash-lookup",
    "crash-opaque",
    "late-answer",
    "lost-cancellation",
    "ignored-cancellation",
    "deferred-cancellation",
    "canceled-no-effect",
    "deadline-during-commit",
    "late-compensation",
    "racing-replacements",
    "stale-worker",
    "attempts-run-out",
    "write-plus-email",
    "destination-outage",
    "lagging-replica",
    "contradictory-state",
    "changed-intent",
    "admission-unknown",
    "record-retired",
    "no-stable-key",
];

/// Every built-in scenario and its name, in reading order.
pub fn catalogue() -> impl Iterator<Item = (&'static str, Scenario)> {
    BUILT_IN.iter().map(|(name, _)| (*name, built_in(name).expect("a built-in scenario is valid")))
}

/// Finds a built-in scenario, whatever the case and separators of `name`.
pub fn built_in(name: &str) -> Option<Scenario> {
    let (_, text) = BUILT_IN.iter().find(|(known, _)| policy_core::same_name(known, name))?;
    Scenario::from_bytes(text.as_bytes()).ok()
}
