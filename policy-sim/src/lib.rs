//! A simulated world that knows the truth, and gives the engine only what each party could see.
//!
//! This API is internal to Indoubt and may change. The scenario file format is stable.

mod catalogue;
pub mod check;
pub mod incident;
mod moves;
mod naive;
mod narration;
mod openings;
mod ordeals;
mod play;
mod property;
mod reading;
mod run;
mod scenario;
mod sequel;
mod spending;
pub mod storm;
mod variation;
mod world;

pub use catalogue::{BUILT_IN, built_in, catalogue};
pub use moves::{Fault, Health, MessageId, MessageKind, Move, Plain, WorkerMove};
pub use naive::{NaiveTally, blind_retries};
pub use openings::Openings;
pub use play::Mismatch;
pub use property::{Property, Violation};
pub use reading::{read_reply, unknown_destination};
pub use run::{EffectCount, Fate, Frame, Lane, Mark, MarkKind, Message, Moment, Party, Run};
pub use scenario::{
    CallerSetup, EffectSetup, Ending, Expectation, Guard, MAX_SCENARIO_BYTES, Scenario,
    ScenarioError, Step,
};
pub use spending::{Activity, Spending, Stretch};
