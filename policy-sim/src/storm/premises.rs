//! What a storm takes from its policy, and what it has to assume.

use std::fmt;

use policy_core::call::{CallOptions, Event};
use policy_core::{Contract, Destination, Observation, Policy, Signal};

use super::Setup;
use crate::reading::error_reply;
use crate::variation::needs_reconcile_hook;

const ERROR_STATUS: u16 = 503;

/// It displays as the sentences to put beside the storm's results.
pub struct Premises {
    pub(super) options: CallOptions,
    /// What the server really does.
    pub(super) actual: Contract,
    declared: Option<Destination>,
    /// The server's error reply, as the policy reads it.
    error: Observation,
}

impl Premises {
    pub fn of(policy: &Policy, setup: &Setup) -> Self {
        let mut options = CallOptions::default();
        let declared = options.contract(policy);
        options.can_reconcile = needs_reconcile_hook(declared.destination());
        // A client that sends no key or condition gives the destination nothing to go by.
        let is_usable = |actual: &Destination| {
            declared.destination() != Destination::Opaque || !actual.guards_identity()
        };
        let actual = setup.actual_destination.filter(is_usable).unwrap_or(declared.destination());
        Self {
            options,
            actual: Contract::new(actual).with_key_retention(declared.key_retention()),
            declared: policy.destination(),
            error: error_reply(policy, &options, ERROR_STATUS, None),
        }
    }

    /// What the client makes of a reply.
    pub(super) fn read(&self, reply: Event) -> Event {
        match reply {
            Event::Ended { attempt, observation }
                if observation.signal() == Signal::ServerError =>
            {
                Event::ended(attempt, self.error)
            }
            other => other,
        }
    }
}

impl fmt::Display for Premises {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let client = match self.declared {
            None => ", with no key, because the policy names no destination",
            Some(_) if self.options.can_reconcile => ", from a client with a reconcile hook",
            Some(_) => "",
        };
        write!(
            f,
            "Each request is a POST{client}. The destination behaves as {}. Any error is a {ERROR_STATUS} with no details, which the policy reads as {}.",
            self.actual.destination(),
            self.error.signal(),
        )
    }
}
