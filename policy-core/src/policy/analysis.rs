//! What a policy can cost in the worst case.

use super::{Layer, Policy, PolicyBuilder, Setting};
use crate::call::{Action, Call, CallOptions, Event, Outcome, Suppression};
use crate::evidence::{Repeat, Sender};
use crate::support::names::named_enum;
use crate::{
    BudgetFit, Destination, Observation, RetryHint, Rng, Room, Shared, Signal, Span, Time,
};

named_enum! {
    /// What a stretch of the deadline is spent on.
    pub enum SegmentKind {
        /// An attempt that runs to its timeout.
        Attempt = "attempt",
        /// The longest delay that the backoff can draw.
        Backoff = "backoff",
        /// Time that no attempt can use.
        Unused = "unused",
        /// The cleanup reserve.
        Reserve = "reserve",
    }
}

/// One stretch of the deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Segment {
    /// What it is spent on.
    pub kind: SegmentKind,
    /// When it starts, from the start of the call.
    pub start: Span,
    /// How long it lasts.
    pub length: Span,
}

impl Policy {
    /// How the whole deadline is spent if every attempt times out and every delay is its longest.
    /// It runs a call with no hedge and no reconcile hook, on a client that has saved up its retry
    /// budget. If no destination is declared, it assumes that a repeat is harmless.
    ///
    /// ```
    /// use policy_core::policy::SegmentKind;
    /// use policy_core::{Policy, Span};
    ///
    /// let attempts: Vec<Span> = Policy::default()
    ///     .worst_case()
    ///     .filter(|segment| segment.kind == SegmentKind::Attempt)
    ///     .map(|segment| segment.length)
    ///     .collect();
    /// assert_eq!(attempts, [10_000, 10_000, 8_350].map(Span::from_millis));
    /// ```
    pub fn worst_case(&self) -> impl Iterator<Item = Segment> {
        let segments = self.in_silence(Destination::Idempotent).map(|(segment, _)| segment);
        segments.filter(|segment| !segment.length.is_zero())
    }

    /// How the [worst case](Self::worst_case) ends, and why. `assumed` applies if the policy
    /// declares no destination.
    pub fn worst_outcome(&self, assumed: Destination) -> Option<Outcome> {
        self.in_silence(assumed).find_map(|(_, outcome)| outcome)
    }

    /// What ends the [worst case](Self::worst_case) before it has made `max_attempts`, if anything.
    pub fn early_stop(&self) -> Option<Suppression> {
        let outcome = self.worst_outcome(Destination::Idempotent)?;
        outcome.stopped_by.filter(|_| outcome.attempts < self.max_attempts())
    }

    fn in_silence(&self, assumed: Destination) -> impl Iterator<Item = (Segment, Option<Outcome>)> {
        let unhedged = PolicyBuilder::from(self.warmed_up()).hedge_enabled(false).finish();
        let mut options = CallOptions::default();
        options.assumed_destination = assumed;
        let mut shared = Shared::new(&unhedged, 0);
        let mut call = Call::new(&unhedged, &mut shared, options, Time::ZERO);
        let timing = self.timing();
        let usable = timing.deadline - timing.cleanup_reserve;
        let mut start = Span::ZERO;
        core::iter::from_fn(move || {
            (start < timing.deadline).then_some(())?;
            call.replace_rng(Rng::HIGHEST);
            let step = call.handle(&unhedged, &mut shared, Time::ZERO + start, Event::Wake);
            let sends = step.actions.iter().any(|action| matches!(action, Action::Send(_)));
            let (kind, end) = match step.wake.map(|wake| wake.at.elapsed()) {
                Some(end) if sends => (SegmentKind::Attempt, end),
                Some(end) => (SegmentKind::Backoff, end),
                None if start < usable => (SegmentKind::Unused, usable),
                None => (SegmentKind::Reserve, timing.deadline),
            };
            let segment = Segment { kind, start, length: end - start };
            start = end;
            Some((segment, call.outcome().copied()))
        })
    }

    /// The most attempts that can start: each is refused at once, and each delay is its shortest.
    pub(crate) fn attempts_that_can_fit(&self) -> u32 {
        let timing = self.timing();
        let (mut left, mut delay) = (timing.deadline - timing.cleanup_reserve, Span::ZERO);
        for made in 0..self.max_attempts() {
            if let Some(retry) = made.checked_sub(1) {
                delay = self.backoff().range(retry, delay).0;
            }
            if Room::new(1, left, timing.min_attempt_time).fit(delay, RetryHint::Absent)
                != BudgetFit::Fits
            {
                return made;
            }
            left = left - delay;
        }
        self.max_attempts()
    }

    /// The most requests that one operation can become at the far end of every layer: its
    /// attempts and its [polls](Self::most_polls). This policy's hedges count toward `max_attempts`,
    /// so they add nothing.
    ///
    /// ```
    /// use policy_core::Policy;
    ///
    /// let stacked = Policy::builder().max_attempts(3).layer("proxy", 2, 0).layer("sdk", 4, 0);
    /// assert_eq!(stacked.build().map(|policy| policy.amplification()), Ok(24));
    /// ```
    pub fn amplification(&self) -> u64 {
        let sends = self.max_attempts().saturating_add(self.most_polls());
        self.layers().map(Layer::amplification).fold(sends.into(), u64::saturating_mul)
    }

    /// How many polls a call makes if the server answers "in progress" to everything, at once. The
    /// deadline can allow fewer than `poll.max`.
    pub fn most_polls(&self) -> u32 {
        if self.destination() != Some(Destination::IdempotencyKey) {
            return 0;
        }
        let call = self.rehearse(CallOptions::default(), Signal::InProgress.into());
        call.outcome().map_or(0, |outcome| outcome.attempts.saturating_sub(1))
    }

    /// Runs a new client's first call to its end, with every attempt ending at once as `seen`.
    /// `options` must declare no hook.
    ///
    /// ```
    /// use policy_core::call::CallOptions;
    /// use policy_core::{Policy, Signal};
    ///
    /// let sends = |signal: Signal| {
    ///     let call = Policy::default().rehearse(CallOptions::default(), signal.into());
    ///     call.outcome().map(|outcome| outcome.attempts)
    /// };
    /// assert_eq!([Signal::Refused, Signal::ServerError].map(sends), [Some(3), Some(1)]);
    /// ```
    pub fn rehearse(&self, options: CallOptions, seen: Observation) -> Call {
        let mut shared = Shared::new(self, 0);
        let mut call = Call::new(self, &mut shared, options, Time::ZERO);
        let mut next = Some((Time::ZERO, Event::Wake));
        while let Some((now, event)) = next {
            let step = call.handle(self, &mut shared, now, event);
            let reply = step.actions.iter().find_map(|action| match action {
                Action::Send(attempt) => Some((now, Event::ended(attempt.number, seen))),
                _ => None,
            });
            next = reply.or(step.wake.map(|wake| (wake.at, Event::Wake)));
        }
        call
    }

    /// A policy under which a new client can do what this one's can once it has been running: it
    /// has earned retries and hedges, and has the samples for a percentile. For a model checker.
    #[doc(hidden)]
    #[must_use]
    pub fn warmed_up(&self) -> Self {
        let earns = |setting: Setting| self.count(setting) > 0;
        let mut warm = PolicyBuilder::from(self.clone());
        if earns(Setting::RetryBudgetRatio) || earns(Setting::RetryBudgetPerSecond) {
            let initial = self.count(Setting::RetryBudgetInitial);
            let enough = self.max_attempts().min(self.count(Setting::RetryBudgetMax));
            warm = warm.retry_budget_initial(initial.max(enough));
        }
        if self.hedges() > 0 && earns(Setting::HedgeRatio) {
            warm = warm.hedge_initial(self.count(Setting::HedgeInitial).max(1));
        }
        let timeout = self.timing().attempt_timeout;
        let is_in_time = self.maybe_span(Setting::HedgeAfter).is_some_and(|after| after < timeout);
        if self.hedges() > 0 && earns(Setting::HedgePercentile) && !is_in_time {
            warm = warm.hedge_after(timeout.divided_by(2));
        }
        warm.build().unwrap_or_else(|_| self.clone())
    }

    /// Whether an attempt that may have committed can be followed by another without a lookup.
    #[cfg_attr(not(target_arch = "wasm32"), inline(always))]
    pub(crate) fn repeats_in_doubt(&self, destination: Destination) -> bool {
        Repeat::after_silence(Sender::Call(self.delivery()), destination).ruling().permits()
    }

    /// The default cap only saves time for a later attempt, so the last has none.
    #[inline]
    pub(crate) fn caps_attempt(&self, number: u32) -> bool {
        number < self.max_attempts() || self.maybe_span(Setting::AttemptTimeout).is_some()
    }
}
