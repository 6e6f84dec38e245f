//! No needless doubt: compares every world that looks the same to the caller.

use std::collections::BTreeMap;

use policy_core::call::{Event, Suppression};
use policy_core::{Signal, Span};

use super::Exception;
use super::explore::fingerprint;
use crate::MessageKind;
use crate::world::direct::Direct;

/// Everything that the caller has heard. It is kept apart from the engine's state, because an
/// engine that forgot evidence would otherwise make its own doubt look justified.
#[derive(Clone, Copy, Default, Hash)]
pub(super) struct History {
    digest: u64,
    heard_a_final_answer: bool,
}

/// A repeat that the budgets allowed and the engine did not make.
pub(super) struct Withheld {
    evidence: u64,
    reason: Suppression,
    was_safe: bool,
}

impl History {
    pub(super) fn extend(&mut self, world: &Direct) {
        let Some(event) = world.caller.latest.heard else { return };
        // Where a repeat is safe in any world, which worlds look alike makes no difference.
        if !world.store.contract.destination().absorbs_repeats() {
            self.digest = self.digest.wrapping_add(fingerprint((world.network.now, event)));
        }
        if let Event::Ended { observation, .. } = event {
            self.heard_a_final_answer |= matches!(
                observation.signal(),
                Signal::Rejected
                    | Signal::Denied
                    | Signal::PreconditionFailed
                    | Signal::ReplayedRejection
            );
        }
    }

    pub(super) fn withheld(&self, world: &Direct) -> Option<Withheld> {
        use Suppression::*;
        let (reason, policy, now) =
            (world.caller.latest.withheld?, &world.setup.policy, world.network.now);
        let timing = policy.timing();
        let sent = u32::from(world.network.issued(MessageKind::Request));
        let longest_wait = policy.backoff().range(sent, Span::MAX).1;
        let needs = longest_wait + timing.min_attempt_time + timing.cleanup_reserve;
        let budgets_allow = sent < policy.max_attempts()
            && now + needs < world.caller.deadline
            && !matches!(
                reason,
                RetryBudgetSpent | BreakerOpen | ConcurrencyLimit | HintTooLong | Aborted
            );
        let evidence = fingerprint((self.digest, now, world.caller.calls, sent, reason));
        let has_result =
            world.evidence().assess().verdict == policy_core::evidence::Verdict::Succeeded;
        let is_wanted = budgets_allow && !self.heard_a_final_answer && !has_result;
        is_wanted.then(|| Withheld { evidence, reason, was_safe: world.repeat_is_safe() })
    }
}

struct Class {
    reason: Suppression,
    always_safe: bool,
    first_node: u32,
}

/// Each body of evidence on which a repeat was withheld.
#[derive(Default)]
pub(super) struct Doubts(BTreeMap<u64, Class>);

impl Doubts {
    /// Returns whether this evidence is new, in which case `node` is remembered as its example.
    pub(super) fn note(&mut self, withheld: Withheld, node: u32) -> bool {
        let known = self.0.len();
        let fresh = Class { reason: withheld.reason, always_safe: true, first_node: node };
        self.0.entry(withheld.evidence).or_insert(fresh).always_safe &= withheld.was_safe;
        self.0.len() > known
    }

    /// Counts the deliberate exceptions, and returns the earliest case that is not one.
    pub(super) fn judge(&self, exceptions: &mut Vec<Exception>) -> Option<u32> {
        let mut unexcused = Vec::new();
        for class in self.0.values().filter(|class| class.always_safe) {
            match (
                excuse(class.reason),
                exceptions.iter_mut().find(|known| known.reason == class.reason),
            ) {
                (None, _) => unexcused.push(class.first_node),
                (Some(_), Some(known)) => known.cases += 1,
                (Some(why), None) => {
                    exceptions.push(Exception { reason: class.reason, why, cases: 1 })
                }
            }
        }
        exceptions.sort_by_key(|exception| exception.reason);
        unexcused.into_iter().min()
    }
}

fn excuse(reason: Suppression) -> Option<&'static str> {
    Some(match reason {
        Suppression::AtMostOnce => "The policy forbids a repeat in doubt, even a harmless one.",
        Suppression::ResumedLookOnly => {
            "A copy of the token may be in use elsewhere, which these worlds do not include."
        }
        Suppression::KeyExpired => {
            "The engine leaves a margin for clock skew and for a repeat that lands late."
        }
        _ => return None,
    })
}
