//! Calls in each state, for the tests of code that only consumes their outcomes.

use alloc::string::String;

use super::duties::{Next, Sent};
use super::{Definition, DurableCall, Limits};
use crate::call::{Call, CallOptions, Event, Recap};
use crate::serving::{Horizons, Intent, Rules};
use crate::shared::Shared;
use crate::support::names::named_enum;
use crate::{Policy, Signal, Time};

named_enum! {
    /// What became of a call that was sent once, to a destination that does not deduplicate.
    pub enum Sample {
        /// The effect committed.
        Succeeded = "succeeded",
        /// The destination rejected it.
        Failed = "failed",
        /// The destination refused it for now, so a worker will send it again.
        Pending = "pending",
        /// The destination accepted it, and will answer later.
        Waiting = "waiting",
        /// Its reply was lost, so it needs a person.
        InReview = "review",
    }
}

impl Sample {
    /// The record of a real call that went this way, so its fields agree with one another.
    pub fn call(self, result: Option<String>) -> Option<DurableCall> {
        let now = Time::ZERO;
        let policy = Policy::builder().max_attempts(1).build().ok()?;
        let retention = Horizons::default().retention();
        let definition =
            Definition::new(&policy, Rules::default(), retention, Limits::default()).ok()?;
        let key = "00000000-0000-8000-8000-000000000000".parse().ok()?;
        let mut call =
            DurableCall::new(&definition, Intent::new([0; 32], 1), &key, String::new(), now);
        let Next::Send(terms) = call.next(&definition, false, now) else { return None };

        let mut shared = Shared::new(&policy, 0);
        let mut send =
            Call::new(&policy, &mut shared, terms.options(&policy, CallOptions::default()), now);
        for event in [Event::Wake, Event::ended(1, self.signal())] {
            let _ = send.handle(&policy, &mut shared, now, event);
        }
        let sent = Sent {
            generation: terms.generation(),
            recap: Recap::of(&send),
            result,
            reference: None,
            detail: None,
        };
        call.take_recap(&definition, &sent, now);
        Some(call)
    }

    const fn signal(self) -> Signal {
        match self {
            Self::Succeeded => Signal::Success,
            Self::Failed => Signal::Rejected,
            Self::Pending => Signal::Refused,
            Self::Waiting => Signal::Accepted,
            Self::InReview => Signal::ConnectionLost,
        }
    }
}
