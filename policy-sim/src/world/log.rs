//! Collects a run's marks and messages. A search uses a silent log, which formats nothing.

use std::fmt::Display;

use policy_core::Time;
use policy_core::call::Trace;

use crate::{Fate, Frame, Lane, Mark, MarkKind, Message, MessageId, Moment, Party, Run, Violation};

#[derive(Default)]
pub(crate) struct Log {
    recording: bool,
    step: usize,
    next_order: usize,
    /// The effect that the destination's marks are about, where there are several.
    pub(crate) effect_name: Option<String>,
    marks: Vec<Mark>,
    messages: Vec<Message>,
    pub(super) trace: Option<Trace>,
}

impl Log {
    pub(crate) fn recording() -> Self {
        Self { recording: true, ..Self::default() }
    }

    pub(crate) fn begin_step(&mut self, step: usize) {
        (self.step, self.next_order) = (step, 0);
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
            let sent = self.next_moment(at);
            self.messages.push(Message { name: id.to_string(), from, to, sent, end: None });
        }
    }

    pub(super) fn ended(&mut self, at: Time, id: MessageId, fate: Fate) {
        if let Some(index) = self.position(id) {
            self.messages[index].end = Some((fate, self.next_moment(at)));
        }
    }

    /// A duplicate arrives, and the original stays in flight.
    pub(crate) fn copied(&mut self, at: Time, id: MessageId) {
        if let Some(index) = self.position(id) {
            let Message { from, to, .. } = self.messages[index];
            let (sent, end) = (self.next_moment(at), Some((Fate::Delivered, self.next_moment(at))));
            self.messages.push(Message { name: format!("copy of {id}"), from, to, sent, end });
        }
    }

    /// A message gets no further than `party`.
    pub(crate) fn intercepted(&mut self, id: MessageId, party: Party) {
        if let Some(index) = self.position(id) {
            self.messages[index].to = party;
        }
    }

    fn position(&self, id: MessageId) -> Option<usize> {
        let name = self.recording.then(|| id.to_string())?;
        self.messages.iter().rposition(|message| message.name == name)
    }

    fn mark(&mut self, at: Time, lane: Lane, party: Party, kind: MarkKind, label: &dyn Display) {
        if self.recording {
            let label = match &self.effect_name {
                Some(effect) if party == Party::Destination => format!("{effect}: {label}"),
                _ => label.to_string(),
            };
            let moment = self.next_moment(at);
            self.marks.push(Mark { moment, lane, party, kind, label });
        }
    }

    fn next_moment(&mut self, at: Time) -> Moment {
        self.next_order += 1;
        Moment { step: self.step, at, order: self.next_order - 1 }
    }
}
