//! The stored record of one durable call, and what time and a changed policy do to it.

use alloc::string::String;
use alloc::vec::Vec;

use super::definition::{NEVER, is_a_week};
use super::{Definition, LastReply, Limits, ReviewCause, Stage};
use crate::evidence::{Evidence, FactKind, Verdict};
use crate::policy::Delivery;
use crate::protocol::Key;
use crate::serving::{Intent, Milestone, Operation, Request, Rules};
use crate::support::version::Version;
use crate::{Span, Time};

/// The record of one durable call. A [`Machine`](super::Machine) makes every change to it.
///
/// The payload, the result and the last reply are not serialised with the rest, so that a store can keep them apart
/// and delete them sooner.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DurableCall {
    /// What to send, as JSON. It is deleted once no send or hook can need it.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub payload: Option<String>,
    /// What the destination answered when it committed or rejected the call, as JSON.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub result: Option<String>,
    /// How its latest send ended. It is deleted with the result.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub last_reply: Option<LastReply>,
    /// Whether workers take it up only when its operation has nothing more urgent.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub has_low_priority: bool,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    traceparent: Option<String>,
    /// What has happened, in order.
    pub steps: Vec<Milestone>,
    pub(super) format: Version<2>,
    pub(super) operation: Operation,
    wire_key: String,
    key_place: String,
    /// Something other than this record may have sent the key.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub(super) key_may_be_used: bool,
    /// How version 1 stored [`FactKind::DestinationChanged`].
    #[cfg_attr(feature = "serde", serde(default, skip_serializing))]
    only_looks: bool,
    /// A rejection came while the outcome was unknown, and one more send was allowed for it.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub(super) was_declined: bool,
    /// The destination's own ID for the latest request that it took on.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub(super) reference: Option<String>,
    /// The latest generation that is known to have made no more than one request.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub(super) single_request: Option<u32>,
    /// A report has cleared a send that the destination took on, so its copy must not clear another.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "crate::is_default"))]
    pub(super) has_rejected_send: bool,
    pub(super) limits: Limits,
    pub(super) keeps_result_for: Span,
    /// The longest that privacy allows the payload and the result to be kept.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub(super) detail_limit: Option<Span>,
    pub(super) not_before: Time,
    /// The end of `give_up_after`, or while it waits for an answer, of `answer_within`.
    pub(super) gives_up_at: Time,
    /// How many times it has waited, which sets the length of the next wait.
    pub(super) waits: u32,
    pub(super) hook: Hook,
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub(super) closed_by: Option<ReviewCause>,
    pub(super) ended_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Hook {
    /// The last program to work on the call had a hook for it.
    pub(super) is_defined: bool,
    /// The version of the latest ending that needs no hook any more.
    pub(super) done_through: u32,
    pub(super) failures: u32,
}

impl DurableCall {
    /// Notes the W3C `traceparent` of the request that made the call. One that is malformed is
    /// ignored, as that standard asks, since it may have come straight from a client.
    pub fn follow_trace(&mut self, traceparent: Option<&str>) {
        let is_hex = |part: &str| part.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
        let is_valid = |text: &&str| {
            text.split('-')
                .map(|part| is_hex(part).then_some(part.len()))
                .eq([2, 32, 16, 2].map(Some))
        };
        self.traceparent = traceparent.filter(is_valid).map(Into::into);
    }

    /// What [`follow_trace`](Self::follow_trace) noted.
    pub fn traceparent(&self) -> Option<&str> {
        self.traceparent.as_deref()
    }

    /// A call that has sent nothing. `intent` is the payload's fingerprint.
    pub fn new(
        definition: &Definition,
        intent: Intent,
        wire_key: &Key,
        payload: String,
        now: Time,
    ) -> Self {
        let mut evidence = Evidence::new(definition.contract);
        evidence.amend(definition.contract, definition.delivery);
        // A durable call closes its own window, because it may outwait an outage of many hours.
        let rules = Rules { reconcile_window: NEVER, max_attempts: u32::MAX, ..definition.rules };
        let mut call = Self {
            payload: Some(payload),
            result: None,
            last_reply: None,
            has_low_priority: false,
            traceparent: None,
            steps: Vec::new(),
            format: Version::FIRST,
            operation: Operation::new(rules, evidence, &Request::new(intent), now),
            wire_key: wire_key.as_str().into(),
            key_place: definition.key_place.clone(),
            key_may_be_used: false,
            only_looks: false,
            was_declined: false,
            reference: None,
            single_request: None,
            has_rejected_send: false,
            limits: Limits {
                keep_for: definition.keeps_key_for(),
                rate: None,
                concurrency: None,
                ..definition.limits
            },
            keeps_result_for: definition.retention.detail,
            detail_limit: definition.retention.detail_limit,
            not_before: now,
            gives_up_at: now + definition.limits.give_up_after,
            waits: 0,
            hook: Hook { is_defined: definition.has_hook, ..Hook::default() },
            closed_by: None,
            ended_at: None,
        };
        if definition.names_its_references() || !is_a_week(&definition.limits.answer_within) {
            call.expect_reports();
        }
        call.note("recorded", "", None);
        call
    }

    /// The call that a store holds in these columns.
    ///
    /// # Errors
    /// `machine` is damaged, or from a newer release.
    #[cfg(feature = "store")]
    pub fn from_columns(
        machine: &str,
        payload: Option<String>,
        result: Option<String>,
        last_reply: Option<&str>,
    ) -> Result<Self, String> {
        use crate::serving::store::parsed;
        let last_reply = last_reply.map(parsed).transpose()?;
        let mut call = Self { payload, result, last_reply, ..parsed(machine)? };
        if core::mem::take(&mut call.only_looks) {
            call.operation.note(FactKind::DestinationChanged);
        }
        Ok(call)
    }

    /// Says that the key on the wire may already have been sent some other way. The call then
    /// cannot fail until the destination has checked the key.
    #[must_use]
    pub fn with_used_key(self) -> Self {
        Self { key_may_be_used: true, ..self }
    }

    /// The idempotency key that every request carries.
    pub fn wire_key(&self) -> &str {
        &self.wire_key
    }

    /// The destination's own ID for it, once a reply has given one.
    pub fn reference(&self) -> Option<&str> {
        self.reference.as_deref()
    }

    /// Its evidence, and the intent that its key is bound to.
    pub const fn operation(&self) -> &Operation {
        &self.operation
    }

    /// Applies what has expired by `now`, for a reader. Every other method does this by itself.
    pub fn advance(&mut self, now: Time) {
        self.change(now, |_| ());
    }

    /// Makes a change, and then does the bookkeeping that any change can call for.
    pub(super) fn change<T>(&mut self, now: Time, change: impl FnOnce(&mut Self) -> T) -> T {
        let (ending_before, review_before) = (self.operation.result(), self.review_cause());
        if let Some(lease) = self.operation.lease().filter(|lease| lease.expires_at <= now) {
            self.operation.advance(lease.expires_at);
            self.note("lease_expired", "", None);
        }
        self.operation.advance(now);
        let output = change(self);
        if let Some(ending) = self.operation.result().filter(|it| Some(*it) != ending_before) {
            self.note("ended", self.operation.evidence.assess().reason.name(), None);
            self.result.take_if(|_| ending.is_withdrawn());
            self.start_afresh();
            if self.payload.is_none() && self.hook.is_defined {
                self.hook.failures = u32::MAX;
            }
        }
        if let Some(cause) = self.review_cause().filter(|it| Some(*it) != review_before) {
            self.note("review", cause.name(), None);
        }
        self.begin_retention_if_ended();
        output
    }

    /// Gives it the whole of its time and its tries again.
    pub(super) fn start_afresh(&mut self) {
        let now = self.operation.now;
        let Limits { answer_within, give_up_after, .. } = self.limits;
        self.not_before = now;
        self.gives_up_at = now + if self.is_waiting() { answer_within } else { give_up_after };
        (self.waits, self.hook.failures, self.closed_by, self.was_declined) = (0, 0, None, false);
    }

    pub(super) fn begin_retention_if_ended(&mut self) {
        let has_ended = self.stage() == Stage::Ended;
        self.ended_at = has_ended.then(|| self.ended_at.unwrap_or(self.operation.now));
        // A report or a paused worker can overturn an ending, and the hook then runs again.
        let may_be_overturned = self.effect().was_found()
            || self.effect().was_read_absent()
            || self.hook_expects_reports();
        self.payload.take_if(|_| has_ended && !may_be_overturned);
    }

    /// Keeps `result` if the call has ended as `claimed`, and has none.
    pub(super) fn keep_result(&mut self, claimed: Verdict, result: Option<&str>) {
        if self.result.is_none() && self.operation.evidence.assess().verdict == claimed {
            self.result = result.map(Into::into);
        }
    }

    /// Takes the more cautious of the record's terms and the running program's.
    pub(super) fn adopt(&mut self, definition: &Definition) {
        self.hook.is_defined = definition.has_hook;
        self.limits.keep_for = self.limits.keep_for.max(definition.keeps_key_for());
        self.detail_limit = definition.retention.detail_limit;
        if self.operation.lease().is_some() || self.operation.result().is_some() {
            return;
        }
        let evidence = &self.operation.evidence;
        let (earlier, is_in_doubt) =
            (*evidence.first_effect().contract, evidence.first_effect().is_in_doubt());
        let has_moved = earlier.destination() != definition.contract.destination()
            || self.key_place != definition.key_place;
        let declared = evidence.delivery.unwrap_or(Delivery::Safe);
        let delivery = declared.stricter(definition.delivery);
        let contract = match (has_moved, is_in_doubt) {
            (true, true) => earlier,
            (true, false) => definition.contract,
            (false, _) => definition.cautious_contract(earlier),
        };
        let is_stranded = has_moved && is_in_doubt && !evidence.first_effect().was_sent_elsewhere();
        if is_stranded || (contract, delivery) != (earlier, declared) {
            self.note("policy_changed", "", None);
        }
        if is_stranded {
            self.operation.note(FactKind::DestinationChanged);
        }
        if !is_in_doubt {
            self.key_place.clone_from(&definition.key_place);
        }
        self.operation.evidence.amend(contract, delivery);
        self.operation.rules.lease = definition.rules.lease;
        self.operation.advance(self.operation.now);
    }
}
