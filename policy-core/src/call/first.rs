//! A short cut for the commonest call: one attempt, sent at once, that succeeds.

use super::permission::attempt_timeout;
use super::{Attempt, AttemptKind, Call, CallOptions, Event, Outcome};
use crate::evidence::{Ground, Reason, Verdict};
#[cfg(doc)]
use crate::shared::Tally;
use crate::shared::{Conditions, Health};
use crate::{BudgetFit, Policy, RetryHint, Room, Shared, Span, Time};

/// A call whose first attempt is in flight, without the cost of a [`Call`].
///
/// It is optional, and decides exactly as a `Call` would. End it with [`succeed`](Self::succeed),
/// or on any other event go on with [`into_call`](Self::into_call).
///
/// ```
/// use policy_core::call::{CallOptions, FirstAttempt};
/// use policy_core::{Policy, Shared, Time};
///
/// let policy = Policy::default();
/// let mut shared = Shared::new(&policy, 7);
/// let first = FirstAttempt::begin(&policy, &mut shared, &CallOptions::default(), Time::ZERO);
/// let outcome = first.unwrap().succeed(&policy, &mut shared, Time::from_millis(5));
/// assert_eq!((outcome.attempts, shared.metrics().succeeded), (1, 1));
/// ```
#[derive(Debug, PartialEq, Eq)]
#[must_use = "it holds a place under the concurrency limit"]
pub struct FirstAttempt {
    seed: u64,
    began: Time,
    timeout: Span,
    budget: Span,
}

impl FirstAttempt {
    /// Begins a call and its first attempt. Gives `None`, and changes nothing, if the call has
    /// more to do than send and wait.
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub fn begin(
        policy: &Policy,
        shared: &mut Shared,
        options: &CallOptions,
        now: Time,
    ) -> Option<Self> {
        shared.is_clear(policy, now).then_some(())?;
        Self::seeded_by(policy, options, now, || {
            let seed = shared.begin_operation(policy);
            shared.refill(policy, now);
            // The breaker is closed, so there is no probe to time out.
            shared.begin_attempt(now, Time::MAX);
            seed
        })
    }

    /// As [`begin`](Self::begin), for threads that would otherwise wait for each other's lock on a
    /// [`Shared`]. Also gives `None` unless [`Shared::only_counts`] holds for the policy.
    ///
    /// `count` is called if the call begins. It must add the call to a [`Tally`], and give its seed.
    #[inline(always)]
    pub fn begin_unshared(
        policy: &Policy,
        options: &CallOptions,
        now: Time,
        count: impl FnOnce() -> u64,
    ) -> Option<Self> {
        Shared::only_counts(policy).then_some(())?;
        Self::seeded_by(policy, options, now, count)
    }

    #[inline(always)]
    fn seeded_by(
        policy: &Policy,
        options: &CallOptions,
        now: Time,
        seed: impl FnOnce() -> u64,
    ) -> Option<Self> {
        let timing = policy.timing_within(options.budget.unwrap_or(Span::MAX));
        let budget = (now + timing.deadline - timing.cleanup_reserve).since(now);
        let room = Room::new(policy.max_attempts(), budget, timing.min_attempt_time);
        let fits = room.fit(Span::ZERO, RetryHint::After(Span::ZERO)) == BudgetFit::Fits;
        let destination = options.contract(policy).destination();
        let only_sends = options.resumed.is_none()
            && options.refusal().is_none()
            && !options.looks_first(destination)
            && policy.hedges() == 0;
        (fits && only_sends).then_some(())?;
        let timeout = attempt_timeout(policy, &timing, options, (destination, 1), budget);
        Some(Self { seed: seed(), began: now, timeout, budget })
    }

    /// Another call with the same policy and options as one from
    /// [`begin_unshared`](Self::begin_unshared), without working its times out again.
    #[inline(always)]
    pub const fn again(&self, now: Time, seed: u64) -> Self {
        Self { seed, began: now, ..*self }
    }

    /// The request to send.
    #[inline]
    pub const fn attempt(&self) -> Attempt {
        let (timeout, budget) = (self.timeout, self.budget);
        let (kind, permitted_by) = (AttemptKind::First, Ground::NothingApplied);
        Attempt { number: 1, kind, timeout, budget, previous: None, permitted_by }
    }

    /// When the call began.
    pub const fn began(&self) -> Time {
        self.began
    }

    /// When to go on with [`Event::Wake`] if nothing else happens first.
    pub fn wake(&self) -> Time {
        self.began + self.timeout
    }

    /// As [`Call::seed`].
    pub const fn seed(&self) -> u64 {
        self.seed
    }

    /// Ends the call, for an attempt that ended with a plain [`Signal::Success`](crate::Signal::Success).
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub fn succeed(self, policy: &Policy, shared: &mut Shared, now: Time) -> Outcome {
        let now = now.max(self.began);
        shared.metrics.attempt_time += now.since(self.began);
        shared.end_attempt(policy, now, None, Health::Good);
        shared.record_latency(policy, now.since(self.began));
        shared.refill(policy, now);
        shared.count_successes(1);
        self.succeed_unshared()
    }

    /// As [`succeed`](Self::succeed), after [`begin_unshared`](Self::begin_unshared). The driver
    /// adds the success, and the time that it took, to a [`Tally`].
    #[inline(always)]
    pub fn succeed_unshared(self) -> Outcome {
        let reason = Reason::Committed;
        Outcome {
            verdict: Verdict::Succeeded,
            retry_advice: reason.advice(),
            reason,
            terminal_class: reason.terminal_class(),
            stopped_by: None,
            attempts: 1,
            result_from: Some(1),
            may_still_land: 0,
            retry_after: None,
        }
    }

    /// The call as it would be after its first step, which was [`Event::Wake`] under the default
    /// [`Conditions`]. `options` are those that it began with.
    pub fn into_call(self, policy: &Policy, options: CallOptions) -> Call {
        let mut call = Call::seeded(policy, options, self.seed, self.began);
        // The real shared state has already been charged for this step.
        let (mut unused, conditions) = (Shared::new(policy, 0), Some(Conditions::default()));
        let _ = call.step(policy, &mut unused, self.began, Event::Wake, conditions);
        call
    }
}
