//! The fleet, the server and what goes wrong.

use std::fmt;

use policy_core::{Destination, Span};
use serde::{Deserialize, Serialize};

pub const MAX_CLIENTS: u32 = 100_000;
const MIN_RATE: f64 = 0.001;
const MAX_RATE: f64 = 1e6;
const MAX_OPERATIONS: f64 = 1e8;
const MAX_WINDOWS: u64 = 10_000;
const MAX_DURATION: Span = Span::from_hours(24);
const MAX_DELAY: Span = Span::from_hours(1);

/// Everything about a storm but the policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    pub seed: u32,
    /// Each lives for the whole storm, with its own budgets, breaker and limit.
    pub clients: u32,
    /// Operations a second, over the whole fleet.
    pub rate: f64,
    /// How long operations keep arriving. Whatever is in flight then runs to its end.
    pub duration: Span,
    /// The length of one window in the report.
    pub interval: Span,
    /// The mean of each one-way trip, which is exponential.
    pub hop: Span,
    /// What a request takes on an idle server.
    pub service_time: Span,
    /// Added to that for each request in service. Its inverse is the server's capacity.
    pub slowdown: Span,
    /// The share of requests that are served and then answered with an error, with no effect.
    pub failure_rate: f64,
    pub outage: Option<Outage>,
    pub spike: Option<Spike>,
    /// What the destination really does, if that is not what the policy declares.
    pub actual_destination: Option<Destination>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outage {
    pub at: Span,
    pub length: Span,
    pub kind: OutageKind,
}

/// What becomes of a request that arrives during an outage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutageKind {
    /// It is held, and served once the outage ends.
    Stall,
    /// It vanishes.
    Silence,
    /// It is answered at once with an error that does not say what was done.
    Errors,
    /// Its connection is refused.
    Refusal,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spike {
    pub at: Span,
    pub length: Span,
    /// Operations a second while it lasts.
    pub rate: f64,
}

impl Outage {
    pub fn ends(&self) -> Span {
        self.at + self.length
    }
}

impl Spike {
    pub fn ends(&self) -> Span {
        self.at + self.length
    }
}

/// A setting that is out of its bounds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError {
    /// Its dotted path in [`Setup`].
    pub field: &'static str,
    /// What it must be.
    pub requirement: String,
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} must be {}", self.field, self.requirement)
    }
}

impl std::error::Error for SetupError {}

impl Setup {
    /// 100 clients at 10 operations a second each use half of a server's capacity.
    pub fn steady() -> Self {
        Self {
            seed: 1,
            clients: 100,
            rate: 1_000.0,
            duration: Span::from_secs(60),
            interval: Span::from_secs(10),
            hop: Span::from_millis(5),
            service_time: Span::from_millis(50),
            slowdown: Span::from_micros(500),
            failure_rate: 0.0,
            outage: None,
            spike: None,
            actual_destination: None,
        }
    }

    /// The steady fleet's server stalls for a minute, and then has two minutes to recover.
    pub fn outage() -> Self {
        let (at, length) = (Span::from_secs(30), Span::from_secs(60));
        Self {
            duration: Span::from_secs(210),
            outage: Some(Outage { at, length, kind: OutageKind::Stall }),
            ..Self::steady()
        }
    }

    /// Marc Brooker's collapse model: the load on a slow server doubles for five seconds.
    pub fn spike() -> Self {
        Self {
            rate: 40.0,
            duration: Span::from_secs(80),
            interval: Span::from_secs(5),
            hop: Span::from_millis(100),
            service_time: Span::from_secs(1),
            slowdown: Span::from_millis(10),
            spike: Some(Spike { at: Span::from_secs(20), length: Span::from_secs(5), rate: 80.0 }),
            ..Self::steady()
        }
    }

    /// When the last outage or spike is over.
    pub fn trouble_ends(&self) -> Option<Span> {
        self.outage.map(|outage| outage.ends()).max(self.spike.map(|spike| spike.ends()))
    }

    /// Names the first setting that is out of its bounds.
    pub fn validate(&self) -> Result<(), SetupError> {
        let shortest = Span::from_millis(1);
        within("clients", self.clients, 1, MAX_CLIENTS)?;
        within("rate", self.rate, MIN_RATE, MAX_RATE)?;
        within("duration", self.duration, shortest, MAX_DURATION)?;
        let finest = Span::from_micros(self.duration.as_micros().div_ceil(MAX_WINDOWS));
        within("interval", self.interval, finest.max(shortest), MAX_DURATION)?;
        within("hop", self.hop, Span::ZERO, MAX_DELAY)?;
        within("service_time", self.service_time, Span::ZERO, MAX_DELAY)?;
        within("slowdown", self.slowdown, Span::ZERO, MAX_DELAY)?;
        within("failure_rate", self.failure_rate, 0.0, 1.0)?;
        if let Some(outage) = self.outage {
            within("outage.length", outage.length, shortest, MAX_DURATION)?;
            self.lasts_until(outage.ends(), "outage")?;
        }
        let mut operations = self.rate * seconds(self.duration);
        if let Some(spike) = self.spike {
            within("spike.rate", spike.rate, MIN_RATE, MAX_RATE)?;
            within("spike.length", spike.length, shortest, MAX_DURATION)?;
            self.lasts_until(spike.ends(), "spike")?;
            operations += (spike.rate - self.rate) * seconds(spike.length);
        }
        require("duration", operations <= MAX_OPERATIONS, || {
            format!("short enough for at most {MAX_OPERATIONS} operations, not {operations:.0}")
        })
    }

    fn lasts_until(&self, end: Span, trouble: &str) -> Result<(), SetupError> {
        require("duration", end <= self.duration, || {
            format!("at least {end}, which is when the {trouble} ends")
        })
    }
}

pub(super) fn seconds(span: Span) -> f64 {
    span.as_micros() as f64 / 1e6
}

pub(super) fn within<T: PartialOrd + fmt::Display>(
    field: &'static str,
    value: T,
    least: T,
    most: T,
) -> Result<(), SetupError> {
    require(field, value >= least && value <= most, || format!("from {least} to {most}"))
}

fn require(
    field: &'static str,
    holds: bool,
    requirement: impl FnOnce() -> String,
) -> Result<(), SetupError> {
    if holds { Ok(()) } else { Err(SetupError { field, requirement: requirement() }) }
}
