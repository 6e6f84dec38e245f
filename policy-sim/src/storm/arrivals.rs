//! When operations begin. They come whether or not earlier ones have finished.

use policy_core::{Span, Time};

use super::Setup;
use super::dice::Dice;

/// A Poisson process whose rate steps up for the spike.
pub(super) struct Arrivals {
    dice: Dice,
    /// Fractional microseconds, since rounding each gap would bias a high rate.
    clock: f64,
}

impl Arrivals {
    pub(super) fn new(dice: Dice) -> Self {
        Self { dice, clock: 0.0 }
    }

    /// The next operation's start and its client, until the storm's duration is up.
    pub(super) fn next(&mut self, setup: &Setup) -> Option<(Time, usize)> {
        while self.clock < micros(setup.duration) {
            let (rate, until) = self.stretch(setup);
            let at = self.clock + self.dice.exponential(1e6 / rate);
            // The process has no memory, so a draw past a change of rate is made again from there.
            self.clock = at.min(micros(until));
            if at < micros(until) {
                return Some((Time::from_micros(at as u64), self.dice.index_below(setup.clients)));
            }
        }
        None
    }

    /// The present rate, and when it ends.
    fn stretch(&self, setup: &Setup) -> (f64, Span) {
        match setup.spike {
            Some(spike) if self.clock < micros(spike.at) => (setup.rate, spike.at),
            Some(spike) if self.clock < micros(spike.ends()) => (spike.rate, spike.ends()),
            _ => (setup.rate, setup.duration),
        }
    }
}

fn micros(span: Span) -> f64 {
    span.as_micros() as f64
}
