//! The work that the page hands to its worker, and what comes back. Both travel as JSON.

mod run;

use policy_core::{Destination, Policy};
use policy_sim::Property;
use policy_sim::storm::Setup;
pub use run::{MAX_STATES, run};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    Check { policy: Box<Policy>, actual_destination: Option<Destination>, ignore_settle_time: bool },
    Faults { policy: Box<Policy> },
    Storm { setup: Setup, contenders: Vec<(String, Policy)> },
}

/// How far a job has got, and what it has found so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// From 0 to 1.
    pub share: f64,
    pub is_last: bool,
    pub states: u64,
    pub checked: Option<Checked>,
    pub trials: Vec<Trial>,
    /// A scenario file that plays a policy under faults, or why there is none.
    pub played: Option<String>,
    pub complaint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// Whether each promise holds, where the search could say.
    pub properties: Vec<(Property, Option<bool>)>,
    pub assumptions: Vec<String>,
    /// A scenario file.
    pub counterexample: Option<String>,
}

/// How one policy fares in a storm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub name: String,
    /// What the storm assumes of this policy's client and its server.
    pub premises: String,
    /// Goodput, load and duplicates a second, in each window that has passed.
    pub windows: Vec<[f64; 3]>,
    /// Operations, attempts, succeeded, failed, in doubt and duplicates, in all.
    pub totals: [u64; 6],
    /// The duplicates made by the work that was still in flight when the last window ended.
    pub late_duplicates: u64,
    pub ending: String,
}
