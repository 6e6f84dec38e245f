//! The record of one run: what each step showed, and everything needed to draw it.

use policy_core::call::{Outcome, Trace};
use policy_core::evidence::{Assessment, Change, Evidence, State, Status};
use policy_core::serving::durable::Stage;
use policy_core::{Span, Time};
use serde::Serialize;

use crate::{MessageId, Spending, Violation};

const OPERATION_ID: &str = "op_example_42";

/// A scenario played to its end. To show step `n`, draw what has `step <= n`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Run {
    /// One for each step.
    pub frames: Vec<Frame>,
    /// In the order they happened.
    pub marks: Vec<Mark>,
    /// In the order they were sent.
    pub messages: Vec<Message>,
    /// The promises that were broken, judged against the truth.
    pub violations: Vec<Violation>,
    /// The last call's trace, if the caller ran a policy and drew its own jitter.
    pub trace: Option<Trace>,
}

/// The engine's answer, and the truth, after one step.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frame {
    pub at: Time,
    /// The scenario's own sentence for the step.
    pub say: String,
    pub assessment: Assessment,
    /// What the latest call returned, once a caller that runs a policy has finished.
    pub outcome: Option<Outcome>,
    /// A caller that runs a policy is still at work, and has been told nothing.
    #[serde(skip)]
    pub is_mid_call: bool,
    pub status: Status<String>,
    /// Every state that holds.
    pub states: Vec<State>,
    pub would_change: Vec<Change>,
    /// What the destinations really hold. The engine never sees this.
    pub effects: Vec<EffectCount>,
    /// The latest call's use of its deadline, if it has one.
    #[serde(skip)]
    pub spending: Option<Spending>,
    /// Who a durable call's stored row is waiting for, once there is one.
    #[serde(skip)]
    pub stage: Option<Stage>,
}

impl Frame {
    /// The engine's answer to some evidence, with no truth beside it.
    pub fn of(evidence: &Evidence, at: Time, poll_after: Span) -> Self {
        Self {
            at,
            say: String::new(),
            assessment: evidence.assess(),
            outcome: None,
            is_mid_call: false,
            status: evidence.status(OPERATION_ID.to_owned(), 1, poll_after),
            states: evidence.states().iter().collect(),
            would_change: evidence.what_would_change().collect(),
            effects: Vec::new(),
            spending: None,
            stage: None,
        }
    }
}

/// How many times one effect has really been applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EffectCount {
    pub name: String,
    pub count: u32,
}

/// A point in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Moment {
    /// An index into [`Run::frames`].
    pub step: usize,
    /// No later than that frame's time.
    pub at: Time,
    /// Counts the step's marks, sends and message ends together, from 0. A cause comes before its
    /// effect, even within one instant.
    pub order: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Party {
    Caller,
    Gateway,
    Service,
    /// Counted from 1.
    Worker(u8),
    Destination,
    /// A durable call's stored row. Its marks are the writes that landed.
    Record,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Lane {
    /// Evidence that reached the engine.
    Known,
    /// What happened, whether or not anyone saw it.
    Truth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MarkKind {
    /// Ordinary progress.
    Step,
    /// A deadline, lease or window ran out.
    Timeout,
    /// In the truth lane, the commit point. In the known lane, proof of it.
    Commit,
    /// A refusal, a fence, or a lookup that found nothing.
    Refusal,
    /// A crash, an outage or a loss.
    Fault,
}

/// One event on the timeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mark {
    pub moment: Moment,
    pub lane: Lane,
    pub party: Party,
    pub kind: MarkKind,
    /// A few words, such as "deadline expires".
    pub label: String,
    /// Whose destination, if that is the party.
    #[serde(skip)]
    pub effect: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Delivered,
    Lost,
}

/// One message between two parties.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    /// Its name in scenario files, such as "write 1". A duplicate is "copy of write 1".
    pub name: String,
    pub from: Party,
    pub to: Party,
    pub sent: Moment,
    /// `None` if it is still in flight when the run ends.
    pub end: Option<(Fate, Moment)>,
    /// `None` for what no move can name: a duplicate, or a gateway's 504.
    #[serde(skip)]
    pub id: Option<MessageId>,
    /// Whose destination, if one is at either end.
    #[serde(skip)]
    pub effect: usize,
}
