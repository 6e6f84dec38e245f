//! What a [`Machine`](super::Machine) and its driver say to each other.

use alloc::string::String;

use super::{DEATHS_BEFORE_RUNNING_ALONE, DurableCall, Queue, ReportedAs, Subject};
use crate::call::{Recap, Terms};
use crate::evidence::{Finding, Lookup};
use crate::serving::{Refusal, Resolution};
use crate::{Span, Time};

/// A durable call as its store holds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    /// It tells this call from an earlier one under the same key.
    pub created_at: Time,
    /// Every write compares and raises it.
    pub revision: i64,
    /// The record.
    pub call: DurableCall,
    /// How many processes in a row have taken it up and not finished. Reserving it adds one.
    pub unfinished_turns: u32,
}

impl Row {
    /// The queue that it belongs in.
    pub fn queue(&self) -> Queue {
        match () {
            () if self.unfinished_turns >= DEATHS_BEFORE_RUNNING_ALONE => Queue::Alone,
            () if self.call.owes_hook() => Queue::Hooks,
            // If its process dies, its key could expire while it waited behind the rest of a batch.
            () if self.unfinished_turns > 0 => Queue::Normal,
            () if self.call.has_low_priority || self.call.is_waiting() => Queue::Low,
            () => Queue::Normal,
        }
    }
}

/// The store's clock, as far as a driver knows it, and how long the turn is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// It is at least this late. A decision goes by this.
    pub earliest: Time,
    /// It is at most this late. What a send or a lookup did is dated by this.
    pub latest: Time,
    /// How much longer a caller will wait for another process's send. `None` says that it has gone,
    /// or that the worker is stopping, so the turn finishes what it has claimed, and claims no more.
    pub patience: Option<Span>,
}

/// What a driver is to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Store the [proposed](super::Machine::proposed) row, unless there is one under its key.
    Insert,
    /// Store the proposed row and raise its revision, unless that has changed.
    Replace,
    /// The same, in one transaction with the hook, which runs only if the row was replaced.
    ReplaceAndRunHook,
    /// Store that the [new reference](super::Machine::new_reference) names this call. Then pass on
    /// the reports that were kept under it, each as a [`Command::Report`].
    Index,
    /// Book the operation's next free send, unless that is later than `until`.
    Book {
        /// The earliest time that it may be given.
        from: Time,
        /// The latest.
        until: Time,
        /// How long after it the next is free.
        interval: Span,
    },
    /// Change the pause of this operation and tenant.
    SetPause {
        /// Only if the pause still ends then. With `None`, only if this makes it longer.
        from: Option<Time>,
        /// When it is to end. `None` ends it now.
        until: Option<Time>,
    },
    /// Read the row.
    Read,
    /// Run one call under these terms.
    Send(Terms),
    /// Ask the destination.
    Look(Lookup),
    /// Wait.
    Sleep(Span),
    /// The turn is over, and the [stored](super::Machine::stored) call is its outcome.
    Done,
    /// The same, but it was cut short, and a worker will carry on from what was stored.
    LeaveToWorker(Obstacle),
    /// The turn is over, with no outcome. It has sent nothing, and run no hook.
    Fail(Obstacle),
}

/// How an [`Action`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "an event is passed once, and never kept")]
pub enum Event {
    /// The write has committed.
    Landed,
    /// The same, and a pause is on record for the operation and tenant, with this end.
    LandedInPause(Time),
    /// The time of the send that was booked, if one was.
    Booked(Option<Time>),
    /// The write changed nothing, because another writer got there first.
    RivalWon,
    /// The store failed. If this was a write, it may have committed even so.
    Unanswered,
    /// What a read found.
    Read(Option<Row>),
    /// A call has ended.
    Sent {
        /// What it proved.
        recap: Recap,
        /// Its result, as JSON.
        result: Option<String>,
        /// The reference in that result, if the driver is to find it.
        reference: Option<String>,
        /// The error's message, or its reply's body.
        detail: Option<String>,
    },
    /// The destination's answer, and the result that it holds as JSON.
    Found(Finding, Option<String>),
    /// The hook ran, and its transaction is not known to have committed.
    HookFailed,
    /// The sleep is over.
    Woke,
}

/// Why a turn could not finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// The store failed, and the driver knows how.
    Unanswered,
    /// Other writers kept getting there first.
    Busy,
    /// There is no such call, or it has expired.
    NotFound,
    /// The key is on record with another payload.
    Conflict,
    /// The record does not permit the [`Command`].
    Refused(Refusal),
}

/// A change that needs no definition of the call. `by` names a person.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants explain their fields")]
pub enum Command {
    /// Stops any further generation. The call fails only if nothing that it sent can take effect.
    Cancel,
    /// Ends a call that no worker defines, once it is [overdue](super::Schedule::abandoned_at).
    Abandon,
    /// Records what a person established. If the call has then succeeded, `result` is kept.
    Resolve { resolution: Resolution, result: Option<String>, by: String },
    /// Takes in what the destination said by itself. If the call has then ended so, `result` is kept.
    Report { finding: ReportedAs, subject: Subject, result: Option<String> },
    /// Has workers take it up again, for another `give_up_after`. This never permits a send that
    /// the evidence forbids.
    Reopen { by: String },
    /// Records that a person has done the work of a hook that kept failing.
    Acknowledge { by: String },
}
