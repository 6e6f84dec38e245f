//! Retry storms: a fleet of clients, each driving the real engine, against one server.
//!
//! The server never learns that a caller gave up, so abandoned work still costs it. That feedback
//! is what lets retries keep a system down after the cause has gone.

mod agenda;
mod arrivals;
mod baseline;
pub mod contention;
mod dice;
mod fleet;
mod layers;
mod premises;
mod recorder;
mod report;
mod server;
mod setup;

pub use baseline::Baseline;
pub use fleet::{MAX_OPEN_CALLS, MAX_REQUESTS_IN_FLIGHT, Storm};
pub use premises::Premises;
pub use report::{Counts, Latency, Report, Truth, Window};
pub use setup::{MAX_CLIENTS, Outage, OutageKind, Setup, SetupError, Spike};
