//! A driver for the real call machine, on the simulated network.

use std::fmt::Display;
use std::sync::Arc;

use policy_core::call::{
    Abandoned, Action, AttemptKind, Call, CallOptions, Event, KeyOrigin, Suppression, Trace,
};
use policy_core::evidence::Verdict;
use policy_core::{AttemptEffect, Observation, Rng, Signal, Span};

use super::direct::{Body, Direct, Origin, Stage};
use super::impossible::{Impossible, NEEDS_A_SERVICE};
use super::log::Log;
use crate::MarkKind::{self, Commit, Fault, Refusal, Step, Timeout};
use crate::{MessageKind, Party, Plain, Spending};

/// Keeps a scenario that waits a week on a hasty policy from running for ever.
const MAX_MESSAGES: u16 = 500;

/// The engine counts attempts afresh in each call, so a later call's attempts name their call.
struct CallPrefix(u32);

impl Display for CallPrefix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0 > 1 { write!(f, "call {}, ", self.0) } else { Ok(()) }
    }
}

impl Direct {
    pub(super) fn command(&mut self, plain: Plain, log: &mut Log) -> Result<(), Impossible> {
        let (now, caller) = (self.network.now, &mut self.caller);
        match plain {
            Plain::Call | Plain::Resume => return self.begin_call(plain == Plain::Resume, log),
            Plain::Cancel => return self.feed(Event::Abort, log),
            Plain::JitterLow | Plain::JitterHigh => {
                caller.jitter =
                    Some(if plain == Plain::JitterLow { Rng::LOWEST } else { Rng::HIGHEST });
                log.trace = None;
            }
            Plain::CallerPauses => {
                (caller.paused, caller.was_paused) = (true, true);
                log.truth(now, Party::Caller, Fault, "pauses");
            }
            Plain::CallerWakes => {
                caller.paused = false;
                log.truth(now, Party::Caller, Step, "wakes");
                return self.feed(Event::Wake, log);
            }
            Plain::CallerCrashes => {
                caller.restart(&self.setup.policy);
                // A durable call's settle time runs from the end of its lease.
                if self.durable.is_none() {
                    self.end_requests(now);
                }
                log.spending = None;
                log.truth(now, Party::Caller, Fault, "crashes");
            }
            _ => return Err(NEEDS_A_SERVICE.to_owned()),
        }
        Ok(())
    }

    pub(super) fn jump_clock(&mut self, by: Span, back: bool, log: &mut Log) {
        let origin = self.caller.wall_origin;
        self.caller.wall_origin = if back { origin - by } else { origin + by };
        log.truth(self.network.now, Party::Caller, Fault, "wall clock jumps");
    }

    /// An attempt's ending reaches the caller, if it is still the same call.
    pub(super) fn hear(
        &mut self,
        origin: Origin,
        observation: Observation,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let now = self.network.now;
        self.end_request(origin, now);
        if origin.call != self.caller.calls || self.caller.call.is_none() {
            return Ok(());
        }
        // A durable call's send has stopped listening once its ending is on its way to the record.
        let is_ignored = self.durable.is_some() && self.caller.terms.is_none();
        let kind = match observation.signal().effect() {
            _ if is_ignored => Step,
            _ if matches!(observation.signal(), Signal::Accepted | Signal::InProgress) => Step,
            AttemptEffect::Committed => Commit,
            AttemptEffect::Absent => Refusal,
            AttemptEffect::Unknown => Fault,
        };
        let (call, number) = (CallPrefix(origin.call), origin.number);
        let heard: &dyn Display =
            if is_ignored { &"too late, ignored" } else { &observation.signal() };
        log.known(now, Party::Caller, kind, format_args!("{call}attempt {number}: {heard}"));
        self.feed(Event::ended(origin.number, observation), log)
    }

    pub(super) fn feed(&mut self, event: Event, log: &mut Log) -> Result<(), Impossible> {
        let (now, caller) = (self.network.now, &mut self.caller);
        if caller.paused {
            return Err("the caller is paused".to_owned());
        }
        let call = caller.call.as_mut().ok_or("no call has been made")?;
        if let Some(jitter) = &caller.jitter {
            call.replace_rng(jitter.clone());
        }
        let step = call.handle(&self.setup.policy, &mut caller.shared, now, event);
        if let Some(trace) = &mut log.trace {
            trace.record(call, event, &step);
        }
        caller.wake = step.wake.map(|wake| wake.at);
        caller.latest.heard = Some(event).filter(|event| *event != Event::Wake);
        if let Event::Ended { observation, .. } = event {
            caller.latest.signal = Some(observation.signal());
        }
        let stops = |action: &Action| matches!(action, Action::Suppress { kind, .. } if *kind != AttemptKind::Hedge);
        if step.actions.iter().any(stops) {
            caller.latest.stopped_under = Some(step.conditions);
        }
        let was_running = caller.verdict.is_none();
        step.actions.into_iter().for_each(|action| self.perform(action, log));
        self.caller.was_misadvised |= was_running && !self.advice_is_true();
        let issued =
            self.network.issued(MessageKind::Request).max(self.network.issued(MessageKind::Lookup));
        if issued > MAX_MESSAGES {
            return Err(format!(
                "the caller has sent more than {MAX_MESSAGES} requests or lookups"
            ));
        }
        Ok(())
    }

    fn begin_call(&mut self, resuming: bool, log: &mut Log) -> Result<(), Impossible> {
        let (now, caller) = (self.network.now, &self.caller);
        if caller.wake.is_some() {
            return Err("the last call has not finished".to_owned());
        }
        let mut options = self.setup.options;
        if resuming {
            let token = caller.token.as_ref().ok_or("no call has ended in doubt")?;
            options = options.resuming(token, caller.unix_ms(now));
        } else if caller.has_crashed() {
            // To present the same identity, the new process has to bring the key with it.
            options.key = KeyOrigin::Supplied;
        }
        self.start(self.caller.calls + 1, options, log)
    }

    pub(super) fn start(
        &mut self,
        number: u32,
        options: CallOptions,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, caller, policy) = (self.network.now, &mut self.caller, &self.setup.policy);
        let call = Call::new(policy, &mut caller.shared, options, now);
        log.trace =
            (log.is_recording() && caller.jitter.is_none()).then(|| Trace::new(policy, &call));
        (caller.call, caller.calls, caller.verdict) = (Some(call), number, None);
        let timing = policy.timing_within(options.budget.unwrap_or(Span::MAX));
        (caller.deadline, caller.reserve) = (now + timing.deadline, timing.cleanup_reserve);
        log.spending =
            log.is_recording().then(|| Spending::new(now, timing.deadline, timing.cleanup_reserve));
        self.feed(Event::Wake, log)
    }

    fn perform(&mut self, action: Action, log: &mut Log) {
        let (now, call) = (self.network.now, self.caller.calls);
        let generation = self.caller.terms.map(|terms| terms.generation());
        let origin =
            |number: u32| Origin { call, number, generation: generation.unwrap_or(number) };
        let route = (Party::Caller, self.far_side());
        if let Some(spending) = &mut log.spending {
            spending.follow(now, &action);
        }
        let mut note = |kind: MarkKind, label: std::fmt::Arguments<'_>| {
            log.known(now, Party::Caller, kind, label)
        };
        let caller = &mut self.caller;
        match action {
            Action::Send(attempt) => {
                let what = if attempt.kind == AttemptKind::Hedge { "hedge" } else { "attempt" };
                note(Step, format_args!("{}{what} {} sent", CallPrefix(call), attempt.number));
                caller.overran |= now + attempt.timeout + caller.reserve > caller.deadline;
                caller.latest.may_have_drawn_jitter |= attempt.kind == AttemptKind::Retry;
                let request = Body::Request {
                    origin: origin(attempt.number),
                    ended: None,
                    stage: Stage::Travelling,
                };
                self.network.send(MessageKind::Request, route, request, log);
            }
            Action::Abandon { attempt, why, .. } => {
                let (kind, how) = if why == Abandoned::TimedOut {
                    caller.latest.signal.get_or_insert(Signal::TimedOut);
                    (Timeout, "times out")
                } else {
                    (Step, "cancelled")
                };
                note(kind, format_args!("{}attempt {attempt} {how}", CallPrefix(call)));
                self.end_request(origin(attempt), now);
            }
            Action::Sleep(wait) => {
                note(Step, format_args!("waits {wait}"));
                caller.latest.may_have_drawn_jitter = true;
            }
            Action::Reconcile { lookup, attempt, .. } => {
                let lookup = Body::Lookup { origin: origin(lookup), generation: attempt };
                self.network.send(MessageKind::Lookup, route, lookup, log);
            }
            Action::AbandonLookup { .. } => note(Timeout, format_args!("lookup abandoned")),
            Action::RequestCancel { explicit, .. } => {
                let cancel = Body::Cancel { call, explicit };
                self.network.send(MessageKind::Cancel, route, cancel, log);
            }
            Action::Suppress { kind, reason, .. } => {
                let kind = if kind == AttemptKind::First { "attempt" } else { kind.name() };
                let why = if reason == Suppression::KeyExpired {
                    "key could expire first"
                } else {
                    reason.name()
                };
                note(Refusal, format_args!("no {kind}: {why}"));
                caller.latest.may_have_drawn_jitter = true;
            }
            Action::Finish(_) if caller.terms.is_some() => self.report(log),
            Action::Finish(outcome) => {
                let kind = if outcome.verdict == Verdict::Succeeded { Commit } else { Step };
                note(kind, format_args!("returns {}", outcome.verdict));
                caller.overran |= now > caller.deadline && !caller.was_paused;
                caller.verdict = Some(outcome.verdict);
                let token = caller
                    .call
                    .as_ref()
                    .and_then(|call| call.resume_token("key", now, caller.unix_ms(now)));
                caller.token = token.map(Arc::new);
            }
            _ => {}
        }
    }
}
