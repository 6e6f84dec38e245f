//! Durable calls: a call that is recorded before it is sent, and settled after a crash.
//!
//! A workflow engine records a step after it ran, so a crash in between runs the step again. A
//! [`DurableCall`] is stored first, and what a worker finds after a crash is evidence like any other.
//! It is an [`Operation`](super::Operation) with one effect, which also keeps its payload. Each
//! generation runs one [`Call`](crate::call::Call), and only the record gives the verdict.
//! A [`Machine`] holds the order of work, which Rust, Node and the simulator all drive.
//!
//! ```text
//!               ┌─ refused, or safe to repeat: wait ─┐
//!               ▼                                    │
//! recorded ─► send ─► in doubt ─► look ──────────────┴─► review ─► a person
//!               │                   │                      ▲          │
//!               ├─► accepted: wait for a report, or ask ───┘          │
//!               │                   │                                 │
//!               └───────────────────┴──────► ending ─► hook ◄─────────┘
//! ```
//!
//! # Generations
//!
//! Each time a process takes a call up is a *generation*: it holds a lease, and makes one ordinary
//! call with that as its budget. A caller's generation retries as its policy says. A worker's makes
//! one attempt, and leaves the retry to the next, so that a failing call holds no slot while it
//! waits. A caller that repeats a key waits up to the policy's deadline for the process that is
//! sending it. Any worker applies `give_up_after`, even to an operation that no program defines any
//! more.
//!
//! # Writes
//!
//! The machine sends, looks up and runs a hook only after a write that is known to have committed,
//! and its outcome is a row that is known to be stored. What a send or a lookup proved exists only
//! in memory, so that write is retried for a whole lease. A claim that got no answer is never
//! retried, because a rival's claim could look the same.
//!
//! # What is kept
//!
//! A payload is nested at most 64 deep, and a name has at most 255 bytes. In Rust a payload must
//! read back as its own type; serde writes `NaN` as `null`, so `Some(f64::NAN)` arrives as `None`.
//! No reference is read from a result that is too large to keep.
//!
//! The payload is deleted once the hook has run. If the outcome rests on a lookup or a person, it
//! is kept as long as the result, because the hook may have to run again.
//!
//! A call may expect reports: it was accepted or reported on, or its operation sets `reference` or
//! `answer_within`. If it has a hook, its payload and result are kept for another `answer_within`,
//! within the `privacy_maximum`. A report that contradicts any other call sends it straight to
//! review, and the hook does not run.
//!
//! `keep_for` applies to calls that are made after it is set. With `identity_is_sensitive`, its
//! default is the `privacy_maximum`.

mod call;
mod definition;
mod duties;
mod history;
mod last_reply;
mod machine;
mod pacing;
mod protocol;
mod reference;
mod reports;
mod review;
mod sample;
mod scheduler;
mod standing;
mod waiting;

pub use call::DurableCall;
pub use definition::{DEFAULT_TENANT, Definition, DefinitionError, Limits, NO_DATABASE_ID};
pub use last_reply::LastReply;
pub use machine::Machine;
pub use pacing::{Rate, RateError};
pub use protocol::{Action, Command, Event, Moment, Obstacle, Row};
pub use reference::Reference;
pub use reports::{MAX_UNMATCHED_REPORTS, ReportedAs, Subject, keep_unmatched};
pub use review::ReviewCause;
pub use sample::Sample;
pub use scheduler::{DEATHS_BEFORE_RUNNING_ALONE, Peek, Queue, Scheduler, Take};
pub use standing::{Schedule, Stage, Standing};
