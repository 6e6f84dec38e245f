//! Collects a run's marks and messages. A search uses a silent log, which formats nothing.

use std::fmt::Display;

use policy_core::Time;
use policy_core::call::Trace;
use policy_core::serving::durable::Standing;

use crate::{
    Fate, Frame, Lane, Mark, MarkKind, Message, MessageId, Moment, Party, Run, Spending, Violation,
};

#[derive(Default)]
pub(crate) struct Log {
    recording: bool,
    step: usize,
    next_order: usize,
    /// The effect whose destination the current move concerns.
    pub(crate) effect: usize,
    /// Each effect's name, where there are several to tell apart.
    effect_names: Vec<String>,
    marks: Vec<Mark>,
    messages: Vec<Message>,
    pub(super) trace: Option<Trace>,
    pub(super) spending: Option<Spending>,
    /// A durable call's row, as of its last write.
    pub(super) standing: Option<Standing>,
}

impl Log {
    pub(crate) fn recording(effect_names: Vec<String>) -> Self {
        Self { recording: true, effect_names, ..Self::default() }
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
            let (name, id, effect) = (id.to_string(), Some(id), self.effect);
            self.messages.push(Message { name, from, to, sent, end: None, id, effect });
        }
    }

    /// Only the first ending counts: a queued request has arrived long before its work ends.
    pub(super) fn ended(&mut self, at: Time, id: MessageId, fate: Fate) {
        if let Some(index) = self.position(id).filter(|it| self.messages[*it].end.is_none()) {
            self.messages[index].end = Some((fate, self.next_moment(at)));
        }
    }

    /// A duplicate arrives, and the original stays in flight.
    pub(crate) fn copied(&mut self, at: Time, id: MessageId) {
        if let Some(index) = self.position(id) {
            let Message { from, to, .. } = self.messages[index];
            self.delivered_at_once(at, format_args!("copy of {id}"), from, to);
        }
    }

    pub(super) fn delivered_at_once(
        &mut self,
        at: Time,
        name: impl Display,
        from: Party,
        to: Party,
    ) {
        if self.recording {
            let (sent, end) = (self.next_moment(at), Some((Fate::Delivered, self.next_moment(at))));
            let (name, effect) = (name.to_string(), self.effect);
            self.messages.push(Message { name, from, to, sent, end, id: None, effect });
        }
    }

    /// A message gets no further than `party`.
    pub(crate) fn intercepted(&mut self, id: MessageId, party: Party) {
        if let Some(index) = self.position(id) {
            self.messages[index].to = party;
        }
    }

    /// Only the start of a message was written.
    pub(crate) fn cut_short(&mut self, id: MessageId) {
        if let Some(index) = self.position(id) {
            self.messages[index].name = format!("part of {id}");
        }
    }

    /// A destination that is down takes nothing in. The gateway in front of it answers instead.
    pub(crate) fn answered_by_gateway(&mut self, id: MessageId) {
        let Some(index) = self.position(id) else { return };
        let Message { to: Party::Destination, end: Some((Fate::Delivered, _)), from, .. } =
            self.messages[index]
        else {
            return;
        };
        self.messages[index].to = Party::Gateway;
        let is_answer = |it: &&mut Message| {
            (it.from, it.to) == (Party::Destination, from)
                && it.id.is_some_and(|its| its.number == id.number)
        };
        if let Some(answer) = self.messages[index..].last_mut().filter(is_answer) {
            answer.from = Party::Gateway;
        }
    }

    fn position(&self, id: MessageId) -> Option<usize> {
        self.messages.iter().rposition(|message| message.id == Some(id))
    }

    fn mark(&mut self, at: Time, lane: Lane, party: Party, kind: MarkKind, label: &dyn Display) {
        if self.recording {
            // The engine's codes read as words once their underscores are gone.
            let label = label.to_string().replace('_', " ");
            let label = match self.effect_names.get(self.effect) {
                Some(effect) if party == Party::Destination => format!("{effect}: {label}"),
                _ => label,
            };
            let moment = self.next_moment(at);
            self.marks.push(Mark { moment, lane, party, kind, label, effect: self.effect });
        }
    }

    fn next_moment(&mut self, at: Time) -> Moment {
        self.next_order += 1;
        Moment { step: self.step, at, order: self.next_order - 1 }
    }
}
