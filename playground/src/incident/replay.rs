//! A call's trace, fed through the engine again.

use std::rc::Rc;

use policy_core::call::{Divergence, MAX_TRACE_BYTES, Trace};
use policy_core::files::{File, FileError};
use policy_core::{Span, Time};
use policy_sim::{Frame, Spending};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cursor::Cursor;
use crate::words::refusal;

const MAX_STEPS: usize = 2_000;
/// The scenario whose trace stands in until the reader opens their own.
const EXAMPLE: &str = "evt-4821-repaired";

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    pub replay: Rc<Replay>,
    pub cursor: Cursor,
}

#[derive(Debug, PartialEq)]
pub struct Replay {
    /// `None` for the example.
    pub name: Option<String>,
    pub trace: Trace,
    /// One for each of the trace's entries, of which there is at least one.
    pub frames: Vec<Frame>,
    pub spending: Spending,
    pub divergence: Option<Divergence>,
}

/// An incident, as a link stores it.
#[derive(Serialize, Deserialize)]
pub struct Bookmark {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    trace: Value,
    #[serde(default)]
    step: usize,
}

impl Incident {
    pub fn example() -> Self {
        let run = policy_sim::built_in(EXAMPLE).and_then(|scenario| scenario.run(None).ok());
        let incident = run.and_then(|run| Self::new(None, run.trace?, 0).ok());
        incident.expect("this scenario has a caller that runs a policy")
    }

    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let document = File::decode(bytes, MAX_TRACE_BYTES).and_then(|file| file.parse());
        let trace = document.map_err(|error: FileError| error.to_string()).and_then(trace_in);
        let incident = trace.and_then(|trace| Self::new(Some(name.to_owned()), trace, 0));
        incident.map_err(|why| refusal(name, &why))
    }

    pub fn from_bookmark(Bookmark { name, trace, step }: Bookmark) -> Result<Self, String> {
        Self::new(name, trace_in(trace)?, step)
    }

    /// It is written from the parsed trace, so nothing else that the file held gets into a link.
    pub fn bookmark(&self) -> Bookmark {
        let trace = serde_json::to_value(&self.replay.trace).unwrap_or_default();
        Bookmark { name: self.replay.name.clone(), trace, step: self.cursor.step() }
    }

    fn new(name: Option<String>, trace: Trace, step: usize) -> Result<Self, String> {
        match trace.entries().len() {
            0 => return Err("the trace has no steps".to_owned()),
            1..=MAX_STEPS => {}
            count => {
                return Err(format!(
                    "it has {count} steps, and the playground shows at most {MAX_STEPS}; use `indoubt explain`"
                ));
            }
        }
        let (mut frames, mut deadline) = (Vec::new(), Span::ZERO);
        let replayed = trace.replay(|entry, call| {
            let outcome = call.outcome().copied();
            let pace = outcome.and_then(|outcome| outcome.retry_after).unwrap_or_default();
            frames
                .push(Frame { outcome, ..Frame::of(call.evidence(), Time::ZERO + entry.at, pace) });
            deadline = call.deadline().elapsed();
        });
        let reserve = trace.policy().timing_within(deadline).cleanup_reserve;
        let mut spending = Spending::new(Time::ZERO, deadline, reserve.min(deadline));
        for entry in trace.entries() {
            entry.actions.iter().for_each(|action| spending.follow(Time::ZERO + entry.at, action));
        }
        let cursor = Cursor::new(step, frames.len());
        let replay = Replay { name, trace, frames, spending, divergence: replayed.err() };
        Ok(Self { replay: replay.into(), cursor })
    }
}

impl Replay {
    /// After a divergence the replayed evidence is not the recorded call's, so it proves nothing.
    pub fn trusted_frame(&self, step: usize) -> Option<&Frame> {
        self.frames.get(step).filter(|_| self.divergence.is_none_or(|at| step < at.entry))
    }
}

/// People log the whole outcome as often as its trace.
fn trace_in(mut document: Value) -> Result<Trace, String> {
    if let Some(inner) = document.get_mut("trace") {
        document = inner.take();
    }
    if document.get("entries").is_none() {
        return Err("this is not a trace, because it has no `entries`".to_owned());
    }
    serde_json::from_value(document).map_err(|error| format!("the trace is not valid: {error}"))
}
