//! A durable call as the TypeScript holds it. `ts/ledger/rules.ts` declares the same shapes.

use policy_core::call::{CallOptions, KeyOrigin, ResumeToken, Terms};
use policy_core::evidence::{Lookup, Reason, RetryAdvice, TerminalClass, Verdict};
use policy_core::protocol::Key;
use policy_core::serving::durable::{DurableCall, Next, ReviewCause, Stage};
use policy_core::serving::store::json;
use policy_core::{Destination, Policy, Time};
use serde::Serialize;
use wasm_bindgen::JsValue;

use crate::ledger::{damaged, micros, millis, to_js};

#[derive(Serialize)]
struct View<'a> {
    machine: String,
    has_payload: bool,
    result: Option<&'a str>,
    /// The stage and the three times, as columns.
    schedule: (Stage, Option<u64>, Option<u64>, Option<u64>),
    is_due: bool,
    is_hook_due: bool,
    is_worth_awaiting: bool,
    standing: Standing<'a>,
    send: Option<Send>,
    look: Option<(Lookup, u32)>,
}

#[derive(Serialize)]
struct Standing<'a> {
    kind: Verdict,
    retry_advice: RetryAdvice,
    reason: Reason,
    terminal_class: Option<TerminalClass>,
    message: &'static str,
    retry_after_ms: Option<f64>,
    stage: Stage,
    review_cause: Option<ReviewCause>,
    generation: u32,
    version: u32,
    wire_key: &'a str,
}

#[derive(Serialize)]
struct Send {
    generation: u32,
    lease_ends_at: u64,
    is_fresh: bool,
    doubt: Option<(ResumeToken, u64)>,
    /// Whether the call may repeat by itself, if its request implies nothing, is idempotent, or is
    /// a read.
    may_repeat: [bool; 3],
}

pub fn view(
    call: &DurableCall,
    next: Option<(Next, &Policy)>,
    now: Time,
) -> Result<JsValue, JsValue> {
    let (schedule, standing) = (call.schedule(), call.standing());
    let (send, look) = match next {
        Some((Next::Send(terms), policy)) => {
            let key = Key::new(call.wire_key()).map_err(|why| damaged(why.sentence()))?;
            (Some(Send::under(terms, policy, &key)), None)
        }
        Some((Next::Look(lookup), _)) => (None, Some((lookup, lookup.generation()))),
        _ => (None, None),
    };
    let [due_at, abandoned_at, expires_at] =
        [schedule.due_at, schedule.abandoned_at, schedule.expires_at].map(|at| at.map(micros));
    to_js(&View {
        machine: json(call),
        has_payload: call.payload.is_some(),
        result: call.result.as_deref(),
        schedule: (schedule.stage, due_at, abandoned_at, expires_at),
        is_due: call.is_due(now),
        is_hook_due: call.is_hook_due(now),
        is_worth_awaiting: standing.is_worth_awaiting(),
        standing: Standing {
            kind: standing.verdict,
            retry_advice: standing.retry_advice,
            reason: standing.reason,
            terminal_class: standing.terminal_class,
            message: standing.sentence(),
            retry_after_ms: standing.retry_after.map(millis),
            stage: standing.stage,
            review_cause: standing.review_cause,
            generation: standing.generation,
            version: standing.version,
            wire_key: call.wire_key(),
        },
        send,
        look,
    })
}

impl Send {
    fn under(terms: Terms, policy: &Policy, key: &Key) -> Self {
        let assuming = |destination: Destination| {
            let mut options = CallOptions::default();
            options.assumed_destination = destination;
            terms.options(policy, options)
        };
        let options =
            [Destination::Opaque, Destination::Idempotent, Destination::ReadOnly].map(assuming);
        Self {
            generation: terms.generation(),
            lease_ends_at: micros(Time::ZERO + terms.budget(Time::ZERO)),
            is_fresh: options[0].key == KeyOrigin::Fresh,
            doubt: terms.token(key),
            may_repeat: options.map(|options| options.replayable),
        }
    }
}
