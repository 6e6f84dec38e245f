//! A call that is still on the engine's short cut, and so has allocated nothing.
//!
//! Its functions are always inlined, because copying what they return costs as much as their work.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use policy_core::call::{Action, CallOptions, Event, FirstAttempt, KeyOrigin};
use policy_core::{Destination, Signal, Time};

use crate::Report;
use crate::dependency::Dependency;
use crate::identity::Identity;
use crate::telemetry::Telemetry;

/// What the engine said of the first call of each kind, for later calls with the very same options.
#[derive(Default)]
pub struct UsualStarts(
    [[OnceLock<(CallOptions, FirstAttempt)>; KeyOrigin::ALL.len()]; Destination::ALL.len()],
);

impl UsualStarts {
    #[inline(always)]
    fn find(&self, options: &CallOptions) -> Option<&FirstAttempt> {
        self.place(options).get().filter(|(usual, _)| usual == options).map(|(_, first)| first)
    }

    /// A call with a budget of its own is like no other.
    fn keep(&self, options: &CallOptions, first: &FirstAttempt) {
        if options.budget.is_none() {
            self.place(options).get_or_init(|| (*options, first.again(Time::ZERO, 0)));
        }
    }

    #[inline(always)]
    fn place(&self, options: &CallOptions) -> &OnceLock<(CallOptions, FirstAttempt)> {
        &self.0[options.assumed_destination as usize][options.key as usize]
    }
}

#[doc(hidden)]
pub struct Quick {
    pub first: FirstAttempt,
    pub identity: Identity,
    pub telemetry: Telemetry,
}

impl Quick {
    /// Takes the key only if it succeeds. A listener is told every step, so it rules this out.
    #[inline(always)]
    pub fn begin(
        client: &Dependency,
        key: &mut Option<Arc<str>>,
        options: &CallOptions,
        now: Duration,
    ) -> Option<Self> {
        client.on_event.is_none().then_some(())?;
        let (policy, began) = (&client.policy, Time::ZERO + now.into());
        let first = match (&client.tallies, client.usual.find(options)) {
            (Some(tallies), Some(usual)) => usual.again(began, tallies.begin()),
            (Some(tallies), None) => {
                let first =
                    FirstAttempt::begin_unshared(policy, options, began, || tallies.begin())?;
                client.usual.keep(options, &first);
                first
            }
            (None, _) => FirstAttempt::begin(policy, &mut client.lock().shared, options, began)?,
        };
        let (identity, telemetry) =
            (Identity::new(key.take(), client, first.seed(), now), Telemetry::begin(client));
        telemetry.step(client, Event::Wake, [Action::Send(first.attempt())].iter());
        Some(Self { first, identity, telemetry })
    }

    #[inline(always)]
    pub fn succeed(place: &mut Option<Self>, client: &Dependency, now: Time) -> Report {
        let Self { first, identity, telemetry } = place.take().expect("a call succeeds once");
        let outcome = if let Some(tallies) = &client.tallies {
            tallies.succeed(now.since(first.began()));
            first.succeed_unshared()
        } else {
            let mut state = client.lock();
            let outcome = first.succeed(&client.policy, &mut state.shared, now);
            client.unlock_and_wake(state);
            outcome
        };
        telemetry.step(client, Event::ended(1, Signal::Success), [Action::Finish(outcome)].iter());
        Report { outcome, identity, trace: None }
    }
}
