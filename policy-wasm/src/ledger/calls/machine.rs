//! The core's turn at a durable call, and what the TypeScript tells it. `ts/ledger/rules.ts`
//! declares the same shapes.

use std::rc::Rc;

use policy_core::call::Recap;
use policy_core::evidence::Finding;
use policy_core::serving::durable::{
    self, Action, DurableCall, Event, Moment, Obstacle, Row, Sample,
};
use policy_core::serving::store::{Failure, parsed};
use policy_core::{Policy, Span};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use super::view::{ActionView, Outcome, Send};
use crate::ledger::{LedgerError, damaged, error, from_js, time, to_js};

#[wasm_bindgen]
pub struct Machine {
    pub(super) machine: durable::Machine,
    pub(super) policy: Option<Rc<Policy>>,
    pub(super) max_result_bytes: usize,
}

/// The earliest and the latest time, and the caller's patience, in microseconds.
#[derive(Deserialize)]
pub struct Now(f64, f64, Option<f64>);

/// The payload stays in JavaScript, since no decision reads it.
#[derive(Deserialize)]
pub struct Stored {
    created_at: f64,
    revision: f64,
    machine: String,
    has_payload: bool,
    result: Option<String>,
    last_reply: Option<String>,
    unfinished_turns: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Told {
    Landed,
    LandedInPause(f64),
    Booked(Option<f64>),
    RivalWon,
    Unanswered,
    Read(Option<Stored>),
    Sent {
        ending: Ending,
        result: Option<String>,
        reference: Option<String>,
        detail: Option<String>,
    },
    Found(Finding, Option<String>),
    HookFailed,
    Woke,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Unsent,
    Unknown,
    /// Its one attempt succeeded, which saves building a trace.
    Succeeded,
    Trace(String),
}

#[wasm_bindgen]
impl Machine {
    pub fn action(&self) -> Result<JsValue, JsValue> {
        to_js(&ActionView::of(&self.machine, self.policy.as_deref())?)
    }

    /// Null unless the write in hand is a worker's claim of a send.
    pub fn upcoming_send(&self) -> Result<JsValue, JsValue> {
        let upcoming = self.machine.upcoming_send().zip(self.policy.as_deref());
        to_js(&upcoming.map(|(terms, policy)| Send::of(&self.machine, terms, policy)).transpose()?)
    }

    pub fn handle(&mut self, event: JsValue, now: JsValue) -> Result<(), JsValue> {
        let kept = |result: Option<String>| result.filter(|it| it.len() <= self.max_result_bytes);
        let event = match from_js(event)? {
            Told::Landed => Event::Landed,
            Told::LandedInPause(ends_at) => Event::LandedInPause(time(ends_at)),
            Told::Booked(at) => Event::Booked(at.map(time)),
            Told::RivalWon => Event::RivalWon,
            Told::Unanswered => Event::Unanswered,
            Told::Read(row) => Event::Read(row.map(Row::try_from).transpose()?),
            Told::Sent { ending, result, reference, detail } => {
                Event::Sent { recap: ending.recap(), result: kept(result), reference, detail }
            }
            Told::Found(finding, result) => Event::Found(finding, kept(result)),
            Told::HookFailed => Event::HookFailed,
            Told::Woke => Event::Woke,
        };
        self.machine.handle(event, from_js::<Now>(now)?.into());
        Ok(())
    }

    /// Null until a row is known to be stored.
    pub fn outcome(&self) -> Result<JsValue, JsValue> {
        to_js(&self.machine.stored().map(|call| Outcome::of(call, self.machine.is_replay())))
    }

    /// The error that cut it short, unless that was the database's own.
    pub fn obstacle(&self) -> JsValue {
        let (Action::Fail(obstacle) | Action::LeaveToWorker(obstacle)) = self.machine.action()
        else {
            return JsValue::UNDEFINED;
        };
        match obstacle {
            Obstacle::Unanswered => JsValue::UNDEFINED,
            Obstacle::Busy => error(Failure::Busy),
            Obstacle::NotFound => error(Failure::NotFound),
            Obstacle::Conflict => error(Failure::Conflict),
            Obstacle::Refused(refusal) => LedgerError::new("refused", refusal.sentence()).into(),
        }
    }
}

/// The outcome of a row that has been listed.
#[wasm_bindgen]
pub fn outcome_of(stored: JsValue) -> Result<JsValue, JsValue> {
    to_js(&Outcome::of(&Row::try_from(from_js::<Stored>(stored)?)?.call, true))
}

/// What has happened to a row that has been listed, in order.
#[wasm_bindgen]
pub fn steps_of(stored: JsValue) -> Result<JsValue, JsValue> {
    to_js(&Row::try_from(from_js::<Stored>(stored)?)?.call.steps)
}

/// A ready-made outcome, for a user's test.
#[wasm_bindgen]
pub fn sample_outcome(state: &JsValue, result: Option<String>) -> Result<JsValue, JsValue> {
    let sample: Sample = crate::typed::read("state", state)?;
    to_js(&sample.call(result).as_ref().map(|call| Outcome::of(call, false)))
}

impl From<Now> for Moment {
    fn from(Now(earliest, latest, patience): Now) -> Self {
        let patience = patience.map(|micros| Span::from_micros(micros as u64));
        Self { earliest: time(earliest), latest: time(latest), patience }
    }
}

impl TryFrom<Stored> for Row {
    type Error = JsValue;

    fn try_from(stored: Stored) -> Result<Self, JsValue> {
        let payload = stored.has_payload.then(String::new);
        let call = DurableCall::from_columns(
            &stored.machine,
            payload,
            stored.result,
            stored.last_reply.as_deref(),
        );
        let (created_at, revision) = (time(stored.created_at), stored.revision as i64);
        Ok(Self {
            created_at,
            revision,
            call: call.map_err(damaged)?,
            unfinished_turns: stored.unfinished_turns,
        })
    }
}

impl Ending {
    fn recap(&self) -> Recap {
        match self {
            Self::Unsent => Recap::unsent(),
            Self::Unknown => Recap::unknown(),
            Self::Succeeded => Recap::succeeded(),
            Self::Trace(trace) => parsed(trace).map_or(Recap::unknown(), |it| Recap::of_trace(&it)),
        }
    }
}
