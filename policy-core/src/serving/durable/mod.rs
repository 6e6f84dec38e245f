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
