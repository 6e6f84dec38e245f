//! The two worlds that fit a timeout, and what each choice does in them, from runs of the simulator.

use std::sync::LazyLock;

use policy_core::Time;
use policy_core::evidence::{Assessment, Verdict};
use policy_sim::{Fate, MarkKind, MessageKind, Move, Party, Run, Scenario, Step, built_in};
use serde::{Deserialize, Serialize};

use super::SCENARIO;

/// A new key names a new operation, which meets no fault.
const NEW_OPERATION: [&str; 7] = [
    "call",
    "deliver request 1",
    "worker 1 claims",
    "worker 1 dispatches",
    "deliver write 1",
    "deliver ack 1",
    "service replies",
];

/// The answer was lost, and the write was lost.
pub static WORLDS: LazyLock<[World; 2]> = LazyLock::new(|| ["A", "B"].map(World::of_ending));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Retry,
    ReportFailure,
    RetryWithKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Request,
    SameRequest,
    NewRequest,
    Write,
    Ack,
    Lookup,
    Found,
    NotFound,
    Success,
    Deadline,
    /// The reader reports a failure. Nothing is sent.
    Failure,
}

/// One row of the picture, and how things stand after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: Kind,
    pub is_lost: bool,
    pub at: Time,
    pub files: u32,
    /// Of the first request, whatever the reader has sent since.
    pub assessment: Assessment,
}

pub struct World {
    /// Up to the deadline.
    pub past: Vec<Event>,
    /// What follows each [`Choice`].
    futures: [Vec<Event>; 3],
}

impl World {
    fn of_ending(id: &str) -> Self {
        let scenario = built_in(SCENARIO).and_then(|it| it.along(Some(id)).ok());
        let scenario = scenario.expect("it is built in");
        let mut past = events(&scenario);
        let deadline = past.iter().position(|event| event.kind == Kind::Deadline);
        let same_key = past.split_off(deadline.expect("the caller times out") + 1);
        let timeout = past[past.len() - 1];

        let moves = NEW_OPERATION.iter().filter_map(|text| text.parse().ok()).collect();
        let steps = vec![Step { at: Some(timeout.at), moves, ..Step::default() }];
        let mut new_key = events(&Scenario { steps, ..scenario });
        new_key[0].kind = Kind::NewRequest;
        for event in &mut new_key {
            event.files += timeout.files;
            event.assessment = timeout.assessment;
        }
        Self { past, futures: [new_key, vec![Event { kind: Kind::Failure, ..timeout }], same_key] }
    }

    pub fn future(&self, choice: Choice) -> &[Event] {
        &self.futures[choice as usize]
    }

    /// The past, without what only storage knows.
    pub fn known_past(&self) -> impl Iterator<Item = Event> {
        let known = self.past.iter().filter(|event| event.kind != Kind::Ack);
        known.map(|event| Event { is_lost: false, files: 0, ..*event })
    }
}

/// Plays one move at a time, so that each change is put down to the message that caused it.
fn events(scenario: &Scenario) -> Vec<Event> {
    let mut slowed = Scenario { steps: Vec::new(), ..scenario.clone() };
    for step in &scenario.steps {
        slowed.steps.push(Step { at: step.at, ..Step::default() });
        let alone = |chosen: &Move| Step { moves: vec![*chosen], ..Step::default() };
        slowed.steps.extend(step.moves.iter().map(alone));
    }
    let run = slowed.run(None).expect("these moves are possible");
    (0..run.frames.len()).filter_map(|step| event(&run, step)).collect()
}

fn event(run: &Run, step: usize) -> Option<Event> {
    let frame = &run.frames[step];
    let has_mark = |party, kind| {
        run.marks.iter().any(|it| (it.moment.step, it.party, it.kind) == (step, party, kind))
    };
    let message = run.messages.iter().find(|it| it.end.is_some_and(|(_, end)| end.step == step));
    let kind = match message.map(|message| message.id.map(|id| (id.kind, id.number))) {
        Some(Some((MessageKind::Request, 1))) => Kind::Request,
        Some(Some((MessageKind::Request, _))) => Kind::SameRequest,
        Some(Some((MessageKind::Write, _))) => Kind::Write,
        Some(Some((MessageKind::Ack, _))) => Kind::Ack,
        Some(Some((MessageKind::Lookup, _))) => Kind::Lookup,
        Some(Some(_)) if has_mark(Party::Service, MarkKind::Commit) => Kind::Found,
        Some(Some(_)) => Kind::NotFound,
        Some(None) if frame.assessment.verdict == Verdict::Succeeded => Kind::Success,
        None if has_mark(Party::Caller, MarkKind::Timeout) => Kind::Deadline,
        _ => return None,
    };
    Some(Event {
        kind,
        is_lost: message.is_some_and(|message| matches!(message.end, Some((Fate::Lost, _)))),
        at: frame.at,
        files: frame.effects[0].count,
        assessment: frame.assessment,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endings(choice: Choice) -> [(u32, Kind); 2] {
        WORLDS.each_ref().map(|it| it.future(choice).last().map(|it| (it.files, it.kind)).unwrap())
    }

    #[test]
    fn only_the_same_key_is_right_in_both_worlds() {
        use Kind::{Failure, Success};
        assert_eq!(endings(Choice::Retry), [(2, Success), (1, Success)]);
        assert_eq!(endings(Choice::ReportFailure), [(1, Failure), (0, Failure)]);
        assert_eq!(endings(Choice::RetryWithKey), [(1, Success), (1, Success)]);
    }

    #[test]
    fn what_is_shown_before_the_choice_is_true_of_both_worlds() {
        let [saved, unsaved] = &*WORLDS;
        assert_ne!(saved.past, unsaved.past);
        assert!(saved.known_past().eq(unsaved.known_past()));
        assert_eq!(saved.known_past().count(), super::super::QUESTION + 1);
    }
}
