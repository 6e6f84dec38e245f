//! A turn's action and outcome, as the TypeScript is given them. `ts/ledger/rules.ts` declares the
//! same shapes.

use policy_core::call::{CallOptions, KeyOrigin, ResumeToken, Terms};
use policy_core::evidence::{Reason, RetryAdvice, TerminalClass, Verdict};
use policy_core::protocol::Key;
use policy_core::serving::durable::{
    Action, DurableCall, LastReply, Machine, ReviewCause, Row, Stage,
};
use policy_core::serving::store::json;
use policy_core::{Destination, Policy, Time};
use serde::Serialize;
use wasm_bindgen::JsValue;

use crate::ledger::{damaged, micros, millis};

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ActionView<'a> {
    Insert(Write<'a>),
    Replace(Write<'a>),
    Hook(Write<'a>),
    Index { reference: &'a str, generation: u32 },
    Book { values: [u64; 3] },
    SetPause { from: Option<u64>, until: Option<u64> },
    Read,
    Send(Send<'a>),
    Look { key: &'a str, attempt: u32, reference: Option<&'a str> },
    Sleep { ms: f64 },
    Done { is_cut_short: bool, was_put_back: bool, complaint: Option<&'static str> },
    Fail,
}

#[derive(Serialize)]
pub struct Write<'a> {
    columns: Columns<'a>,
    keeps_payload: bool,
    wakes_a_worker: bool,
    has_upcoming_send: bool,
}

/// A statement's values, from `created_at` to `last_reply`.
type Columns<'a> = (
    u64,
    i64,
    String,
    Option<&'a str>,
    &'static str,
    Option<u64>,
    Option<u64>,
    Option<u64>,
    u8,
    u32,
    Option<String>,
);

#[derive(Serialize)]
pub struct Outcome<'a> {
    kind: Verdict,
    retry_advice: RetryAdvice,
    reason: Reason,
    terminal_class: Option<TerminalClass>,
    message: &'static str,
    retry_after_ms: Option<f64>,
    stage: Stage,
    review_cause: Option<ReviewCause>,
    waits_until_ms: Option<u64>,
    generation: u32,
    version: u32,
    reference: Option<&'a str>,
    last_reply: Option<&'a LastReply>,
    wire_key: &'a str,
    is_replay: bool,
    json: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Send<'a> {
    key: &'a str,
    terms: SendTerms,
    traceparent: Option<&'a str>,
}

#[derive(Serialize)]
struct SendTerms {
    generation: u32,
    lease_ends_at: u64,
    is_fresh: bool,
    has_record: bool,
    has_one_attempt: bool,
    /// Whether the call may make lookups, if it may repeat.
    may_look: bool,
    /// Whether a request that the key does not cover must not be sent.
    needs_key: bool,
    doubt: Option<(ResumeToken, u64)>,
    /// Whether the call may repeat by itself, if its request implies nothing, is idempotent, or is
    /// a read.
    may_repeat: [bool; 3],
}

impl<'a> ActionView<'a> {
    pub fn of(machine: &'a Machine, policy: Option<&Policy>) -> Result<Self, JsValue> {
        let key = machine.stored().map_or("", DurableCall::wire_key);
        let reference = machine.stored().and_then(DurableCall::reference);
        Ok(match (machine.action(), Write::of(machine), policy) {
            (Action::Insert, Some(write), _) => Self::Insert(write),
            (Action::Replace, Some(write), _) => Self::Replace(write),
            (Action::ReplaceAndRunHook, Some(write), _) => Self::Hook(write),
            (Action::Index, ..) if let Some(new) = machine.new_reference() => {
                Self::Index { reference: &new.text, generation: new.generation }
            }
            (Action::Book { from, until, interval }, ..) => {
                Self::Book { values: [from, until, Time::ZERO + interval].map(micros) }
            }
            (Action::SetPause { from, until }, ..) => {
                Self::SetPause { from: from.map(micros), until: until.map(micros) }
            }
            (Action::Read, ..) => Self::Read,
            (Action::Send(terms), _, Some(policy)) => Self::Send(Send::of(machine, terms, policy)?),
            (Action::Look(lookup), ..) => {
                Self::Look { key, attempt: lookup.generation(), reference }
            }
            (Action::Sleep(span), ..) => Self::Sleep { ms: millis(span) },
            (Action::Done, ..) => {
                let complaint = machine.has_sent_in_vain().then_some("has not ended");
                Self::Done { is_cut_short: false, was_put_back: machine.was_put_back(), complaint }
            }
            (Action::LeaveToWorker(_), ..) => Self::Done {
                is_cut_short: true,
                was_put_back: false,
                complaint: Some("was left to a worker"),
            },
            _ => Self::Fail,
        })
    }
}

impl<'a> Write<'a> {
    fn of(machine: &'a Machine) -> Option<Self> {
        let row = machine.proposed()?;
        let Row { created_at, revision, call, unfinished_turns } = row;
        let (schedule, result) = (call.schedule(), call.result.as_deref());
        let [due, abandoned, expires] =
            [schedule.due_at, schedule.abandoned_at, schedule.expires_at].map(|at| at.map(micros));
        let (created, stage) = (micros(*created_at), schedule.stored_stage);
        let columns = (
            created,
            *revision,
            json(call),
            result,
            stage,
            due,
            abandoned,
            expires,
            row.queue() as u8,
            *unfinished_turns,
            call.last_reply.as_ref().map(json),
        );
        Some(Self {
            columns,
            keeps_payload: call.payload.is_some(),
            wakes_a_worker: machine.wakes_a_worker(),
            has_upcoming_send: machine.upcoming_send().is_some(),
        })
    }
}

impl<'a> Outcome<'a> {
    pub fn of(call: &'a DurableCall, is_replay: bool) -> Self {
        let standing = call.standing();
        Self {
            kind: standing.verdict,
            retry_advice: standing.retry_advice,
            reason: standing.reason,
            terminal_class: standing.terminal_class,
            message: standing.sentence(),
            retry_after_ms: standing.retry_after.map(millis),
            stage: standing.stage,
            review_cause: standing.review_cause,
            waits_until_ms: standing.waits_until.map(|until| micros(until) / 1_000),
            reference: call.reference(),
            generation: standing.generation,
            version: standing.version,
            last_reply: call.last_reply.as_ref(),
            wire_key: call.wire_key(),
            is_replay,
            json: call.result.as_deref(),
        }
    }
}

impl<'a> Send<'a> {
    pub fn of(machine: &'a Machine, terms: Terms, policy: &Policy) -> Result<Self, JsValue> {
        let key = machine.stored().map_or("", DurableCall::wire_key);
        let parsed = Key::new(key).map_err(|why| damaged(why.sentence()))?;
        let traceparent = machine.stored().and_then(DurableCall::traceparent);
        Ok(Self { key, terms: SendTerms::under(terms, policy, &parsed), traceparent })
    }
}

impl SendTerms {
    fn under(terms: Terms, policy: &Policy, key: &Key) -> Self {
        let assuming = |destination: Destination| {
            let mut options = CallOptions::default();
            (options.assumed_destination, options.can_reconcile) = (destination, true);
            terms.options(policy, options)
        };
        let options =
            [Destination::Opaque, Destination::Idempotent, Destination::ReadOnly].map(assuming);
        let mut unkeyed = CallOptions::default();
        unkeyed.overrides_destination = true;
        Self {
            has_record: options[0].has_record,
            has_one_attempt: options[0].has_one_attempt,
            may_look: options.iter().any(|options| options.can_reconcile),
            needs_key: terms.forbids(&unkeyed),
            generation: terms.generation(),
            lease_ends_at: micros(Time::ZERO + terms.budget(Time::ZERO)),
            is_fresh: options[0].key == KeyOrigin::Fresh,
            doubt: terms.token(key),
            may_repeat: options.map(|options| options.replayable),
        }
    }
}
