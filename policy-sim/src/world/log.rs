//! Collects a run's marks and messages. A search uses a silent log, which formats nothing.

use std::fmt::Display;

use policy_core::Time;
use policy_core::call::Trace;

use crate::{Fate, Frame, Lane, Mark, MarkKind, Message, MessageId, Moment, Party, Run, Violation};

#[derive(Default)]
pub(crate) struct Log {
    recording: bool,
    step: usize,
    marks: Vec<Mark>,
    messages: Vec<Message>,
    pub(super) trace: Option<Trace>,
}

impl Log {
    pub(crate) fn recording() -> Self {
        Self { recording: true, ..Self::default() }
    }

    pub(crate) fn begin_step(&mut self, step: usize) {
        self.step = step;
    }

    pub(crate) fn into_run(self, frames: Vec<Frame>, violations: Vec<Violation>) -> Run {
        Run { frames, marks: self.marks, messages: self.messages, violations, trace: self.trace }
    }

    pub(super) fn is_recording(&self) -> bool {
        self.recording
    }

    /// Something that the engine was told.
    pub(super) fn known(&mut self, at: Time, party: Party, kind: MarkKind, label: impl Display) {
        self.mark(at, Lane::Known, party, kind, &label);
    }

    /// Something that happened out of the engine's sight.
    pub(super) fn truth(&mut self, at: Time, party: Party, kind: MarkKind, label: impl Display) {
        self.mark(at, Lane::Truth, party, kind, &label);
    }

    pub(super) fn sent(&mut self, at: Time, id: MessageId, from: Party, to: Party) {
        if self.recording {
            let sent = Moment { step: self.step, at };
            self.messages.push(Message { name: id.to_string(), from, to, sent, end: None });
        }
    }

    pub(super) fn ended(&mut self, at: Time, id: MessageId, fate: Fate) {
        if self.recording {
            let name = id.to_string();
            if let Some(message) = self.messages.iter_mut().rfind(|message| message.name == name) {
                message.end = Some((fate, Moment { step: self.step, at }));
            }
        }
    }

    fn mark(&mut self, at: Time, lane: Lane, party: Party, kind: MarkKind, label: &dyn Display) {
        if self.recording {
            let moment = Moment { step: self.step, at };
            self.marks.push(Mark { moment, lane, party, kind, label: label.to_string() });
        }
    }
}
