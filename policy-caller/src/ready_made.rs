//! Outcomes for tests. Each is that of a real call, so its parts agree with one another.

use std::convert::identity;
use std::time::{Duration, Instant};

use policy_core::call::{CallOptions, Event};
use policy_core::{Destination, Policy, Signal, Span};

use crate::machine::Machine;
use crate::{ClientBuilder, Outcome};

impl<T, E> Outcome<T, E> {
    /// For a test: the one attempt returned `value`.
    pub fn succeeded(value: T) -> Self {
        Self::ended_by(Signal::Success, Ok(value))
    }

    /// For a test: the destination rejected the request.
    pub fn failed(error: E) -> Self {
        Self::ended_by(Signal::Rejected, Err(error))
    }

    /// For a test: a keyed destination's reply was lost.
    pub fn indeterminate(error: E) -> Self {
        Self::ended_by(Signal::ConnectionLost, Err(error))
    }

    fn ended_by(signal: Signal, result: Result<T, E>) -> Self {
        let keyed = Policy::builder().destination(Destination::IdempotencyKey);
        let policy = keyed.key_retention(Span::from_hours(24)).max_attempts(1).build();
        let builder = ClientBuilder::new(policy.expect("it is valid"), Instant::now, identity);
        let client = builder.build().expect("it is valid");
        let mut machine = Machine::begin(&client, None, CallOptions::default(), Duration::ZERO);
        for event in [Event::Wake, Event::ended(1, signal)] {
            let _ = machine.step(event);
        }
        Self::of(machine.ending(Some(result), None))
    }
}
