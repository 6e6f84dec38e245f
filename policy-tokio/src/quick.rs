//! A call that is still on the engine's short cut, and so has allocated nothing.

use std::sync::Arc;
use std::time::Duration;

use policy_core::call::{Action, CallOptions, Event, FirstAttempt};
use policy_core::protocol::Key;
use policy_core::{Signal, Time};

use crate::Report;
use crate::client::Inner;
use crate::identity::Identity;
use crate::telemetry::Telemetry;

pub struct Quick {
    pub first: FirstAttempt,
    pub identity: Identity,
    pub telemetry: Telemetry,
}

impl Quick {
    /// Takes the key only if it succeeds. A listener is told every step, so it rules this out.
    #[inline]
    pub fn begin(
        client: &Inner,
        key: &mut Option<Arc<Key>>,
        options: &CallOptions,
        now: Duration,
    ) -> Option<Self> {
        client.on_event.is_none().then_some(())?;
        let first = FirstAttempt::begin(
            &client.policy,
            &mut client.lock().shared,
            options,
            Time::ZERO + now.into(),
        )?;
        let (identity, telemetry) =
            (Identity::new(key.take(), client, first.seed(), now), Telemetry::begin(client));
        telemetry.step(client, Event::Wake, [Action::Send(first.attempt())].iter());
        Some(Self { first, identity, telemetry })
    }

    #[inline]
    pub fn succeed(self, client: &Inner) -> Report {
        let (now, mut state) = (client.now(), client.lock());
        let outcome = self.first.succeed(&client.policy, &mut state.shared, now);
        client.unlock_and_wake(state);
        self.telemetry.step(
            client,
            Event::ended(1, Signal::Success),
            [Action::Finish(outcome)].iter(),
        );
        Report { outcome, identity: self.identity, trace: None }
    }
}
