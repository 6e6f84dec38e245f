//! One call, which stays on the engine's short cut for as long as it can.

use alloc::boxed::Box;

use policy_core::call::{Action, Call, CallOptions, Event, FirstAttempt};
use policy_core::shared::Conditions;
use policy_core::{Policy, Shared, Time};

pub enum Running {
    /// The driver has yet to be told to send.
    Unsent(FirstAttempt, CallOptions),
    Sent(FirstAttempt, CallOptions),
    /// Boxed, or each step of the short cut would copy its room.
    Whole(Box<Call>),
    Succeeded,
}

/// What a step tells the driver, besides its actions.
pub struct Stepped {
    pub at: Time,
    pub wake: Option<Time>,
    pub conditions: Conditions,
    pub is_queued: bool,
}

impl Running {
    /// Gives the seed too. Unless `is_aborted`, the first event must be [`Event::Wake`].
    pub fn begin(
        policy: &Policy,
        shared: &mut Shared,
        options: CallOptions,
        is_aborted: bool,
        now: Time,
    ) -> (u64, Self) {
        if !is_aborted && let Some(first) = FirstAttempt::begin(policy, shared, &options, now) {
            return (first.seed(), Self::Unsent(first, options));
        }
        let call = Call::new(policy, shared, options, now);
        (call.seed(), Self::Whole(call.into()))
    }

    pub fn step(
        &mut self,
        policy: &Policy,
        shared: &mut Shared,
        now: Time,
        event: Event,
        act: &mut dyn FnMut(&Action),
    ) -> Stepped {
        let mut wake = None;
        if !matches!(self, Self::Whole(_)) {
            *self = match core::mem::replace(self, Self::Succeeded) {
                Self::Unsent(first, options) => {
                    act(&Action::Send(first.attempt()));
                    wake = Some(first.wake());
                    Self::Sent(first, options)
                }
                Self::Sent(first, _) if event.is_first_success() => {
                    act(&Action::Finish(first.succeed(policy, shared, now)));
                    Self::Succeeded
                }
                Self::Sent(first, options) => Self::Whole(first.into_call(policy, options).into()),
                ended => ended,
            };
        }
        let Self::Whole(call) = self else {
            return Stepped { at: now, wake, conditions: Conditions::default(), is_queued: false };
        };
        let step = call.handle(policy, shared, now, event);
        step.actions.iter().for_each(act);
        let wake = step.wake.map(|wake| wake.at);
        Stepped { at: step.at, wake, conditions: step.conditions, is_queued: call.is_queued() }
    }
}
