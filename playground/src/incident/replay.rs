//! A call's trace, fed through the engine again.

use std::rc::Rc;

use policy_core::call::{Divergence, KeyOrigin, MAX_TRACE_BYTES, Trace};
use policy_core::files::File;
use policy_core::{Span, Time};
use policy_sim::incident::{Summary, find_incident, is_stored_operation, read_trace};
use policy_sim::{Frame, Spending};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stored::Stored;
use crate::cursor::Cursor;
use crate::shell::link;
use crate::words::refusal;

const MAX_STEPS: usize = 2_000;
/// A call opens on how it ended.
const AT_THE_END: usize = usize::MAX;
const TRACE_FIELDS: [&str; 7] =
    ["format", "rules_version", "policy", "class", "options", "seed", "entries"];
/// Recorded by the TypeScript client, against a server that hung, then sent a 504 and a 429.
const EXAMPLE: &str = include_str!("example.json");

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    pub subject: Subject,
    pub cursor: Cursor,
    /// A later input was refused, so this one's answer is not shown until it is asked for.
    pub is_set_aside: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Call(Rc<Replay>),
    Stored(Rc<Stored>),
}

#[derive(Debug)]
pub struct Replay {
    /// `None` for the example.
    pub name: Option<String>,
    pub trace: Trace,
    /// The trace as it was read, which spares the wasm the code to write one.
    document: Value,
    /// One for each of the trace's entries, of which there is at least one.
    pub frames: Vec<Frame>,
    pub spending: Spending,
    /// `None` after a divergence.
    pub summary: Option<Summary>,
    pub divergence: Option<Divergence>,
    /// Where this release would first decide otherwise than the one that made the trace.
    pub changed: Option<Divergence>,
}

/// Everything else follows from these.
impl PartialEq for Replay {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.document == other.document
    }
}

/// An incident, as a link stores it.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    trace: Value,
    #[serde(default)]
    step: usize,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_set_aside: bool,
}

impl Incident {
    pub fn save(&self) -> serde_json::Result<String> {
        let (name, trace) = match &self.subject {
            Subject::Call(replay) => (replay.name.clone(), replay.document.clone()),
            Subject::Stored(stored) => (None, stored.document()),
        };
        let step = self.cursor.step();
        serde_json::to_string(&Bookmark { name, trace, step, is_set_aside: self.is_set_aside })
    }

    pub fn restore(state: &str) -> Result<Self, String> {
        let Bookmark { name, trace, step, is_set_aside } = link::parse(state)?;
        Ok(Self { is_set_aside, ..Self::new(name, trace, step)? })
    }

    pub fn example() -> Self {
        let document = serde_json::from_str(EXAMPLE).unwrap_or_default();
        Self::new(None, document, AT_THE_END).expect("the example is a trace")
    }

    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let document = File::decode(bytes, MAX_TRACE_BYTES).and_then(|file| find_incident(&file));
        let document = document.map_err(|why| refusal(name, &why))?;
        Self::new(Some(name.to_owned()), document, AT_THE_END).map_err(|why| refusal(name, &why))
    }

    fn new(name: Option<String>, mut document: Value, step: usize) -> Result<Self, String> {
        if is_stored_operation(&document) {
            let subject = Subject::Stored(Stored::read(&document)?.into());
            return Ok(Self { subject, cursor: Cursor::new(0, 1), is_set_aside: false });
        }
        // Whatever a logger put beside the trace's own fields must not reach a link.
        if let Some(fields) = document.as_object_mut() {
            fields.retain(|name, _| TRACE_FIELDS.contains(&name.as_str()));
        }
        let trace = read_trace(document.clone())?;
        let count = trace.entries().len();
        if count > MAX_STEPS {
            return Err(format!(
                "it has {count} steps, and the playground shows at most {MAX_STEPS}; use `indoubt explain`"
            ));
        }
        let (mut frames, mut deadline) = (Vec::new(), Span::ZERO);
        let replayed = trace.explain(|entry, call| {
            let mut outcome = call.outcome().copied();
            // Only the summary says whether to come back, and when.
            let pace = outcome.as_mut().and_then(|it| it.retry_after.take()).unwrap_or_default();
            frames.push(Frame {
                outcome,
                is_mid_call: outcome.is_none(),
                ..Frame::of(call.evidence(), Time::ZERO + entry.at, pace)
            });
            deadline = call.deadline().elapsed();
        });
        let reserve = trace.policy().timing_within(deadline).cleanup_reserve;
        let mut spending = Spending::new(Time::ZERO, deadline, reserve.min(deadline));
        for entry in trace.entries() {
            entry.actions.iter().for_each(|action| spending.follow(Time::ZERO + entry.at, action));
        }
        let cursor = Cursor::new(step, frames.len());
        let changed = replayed.as_ref().ok().and_then(|(_, changed)| *changed);
        let summary = replayed.as_ref().ok().map(|(call, _)| Summary::of(&trace, call));
        let divergence = replayed.err();
        let replay =
            Replay { name, trace, document, frames, spending, summary, divergence, changed };
        Ok(Self { subject: Subject::Call(replay.into()), cursor, is_set_aside: false })
    }
}

impl Replay {
    /// Why the call was in doubt before it sent anything, if it was.
    pub fn inherited_doubt(&self) -> Option<&'static str> {
        let options = self.trace.options();
        if options.is_resumed() {
            Some("resumed from a token")
        } else {
            (options.key == KeyOrigin::Supplied)
                .then_some("under a supplied key, which may have been sent before")
        }
    }

    /// After a divergence the replayed evidence is not the recorded call's, so it proves nothing.
    pub fn trusted_frame(&self, step: usize) -> Option<&Frame> {
        self.frames.get(step).filter(|_| self.divergence.is_none_or(|at| step < at.entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_replays_and_a_link_keeps_the_whole_of_it() {
        let Subject::Call(replay) = Incident::example().subject else { panic!() };
        let Replay { trace, document, divergence, .. } = &*replay;
        assert_eq!(*divergence, None);
        let written = serde_json::to_value(trace.clone().in_class("a")).unwrap();
        assert!(written.as_object().unwrap().keys().all(|name| TRACE_FIELDS.contains(&&**name)));
        assert_eq!(*document, serde_json::from_str::<Value>(EXAMPLE).unwrap());
    }
}
