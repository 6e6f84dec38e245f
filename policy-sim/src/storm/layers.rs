//! The layers that a policy declares, as one proxy between an operation and the server.
//!
//! It spreads its copies of an attempt evenly over the attempt's timeout, until one is answered
//! without an error. The caller hears one reply for each attempt.

use policy_core::call::Event;
use policy_core::{Policy, Signal, Span};

/// Layers that multiply past this are run as this many, so that a storm ends in reasonable time.
const MOST_COPIES: u64 = 100;

pub(super) struct Layers {
    copies: u64,
    /// Each attempt that has no reply yet, and how many more copies of it may be sent.
    open: Vec<(u32, u64)>,
}

impl Layers {
    pub(super) fn of(policy: &Policy) -> Self {
        let copies =
            policy.layers().map(|layer| layer.amplification()).fold(1, u64::saturating_mul);
        Self { copies: copies.min(MOST_COPIES), open: Vec::new() }
    }

    /// Takes an attempt from the caller, and gives the time between its copies if it will have any.
    pub(super) fn take(&mut self, attempt: u32, timeout: Span) -> Option<Span> {
        (self.copies > 1).then(|| {
            self.open.push((attempt, self.copies - 1));
            timeout.divided_by(self.copies as _)
        })
    }

    /// Whether another copy goes now.
    pub(super) fn resend(&mut self, attempt: u32) -> bool {
        let open = self.open.iter_mut().find(|(its, left)| *its == attempt && *left > 0);
        open.map(|(_, left)| *left -= 1).is_some()
    }

    /// What the caller hears of a reply from the server.
    pub(super) fn pass_on(&mut self, reply: Event) -> Option<Event> {
        let Event::Ended { attempt, observation } = reply else { return Some(reply) };
        if self.copies <= 1 {
            return Some(reply);
        }
        let place = self.open.iter().position(|(its, _)| *its == attempt)?;
        let is_error = matches!(observation.signal(), Signal::ServerError | Signal::NotSent);
        if is_error && self.open[place].1 > 0 {
            return None;
        }
        self.open.remove(place);
        // A proxy that cannot connect answers with an error, which does not say what its other copies did.
        Some(if is_error { Event::ended(attempt, Signal::ServerError) } else { reply })
    }
}
