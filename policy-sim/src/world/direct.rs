//! A caller that runs a policy, a gateway, and one destination. A service can stand in front of it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use policy_core::call::{CallOptions, Event, KeyOrigin};
use policy_core::evidence::{Evidence, Fact, FactKind, Finding, Observer, RetryAdvice, Verdict};
use policy_core::serving::durable::{Definition, DefinitionError};
use policy_core::{Destination, Observation, Policy, Signal, Time};

use super::caller::Caller;
use super::durable::{Durable, definition};
use super::foresight::ending_is_true;
use super::impossible::{Impossible, NEEDS_A_SERVICE};
use super::jobs::Job;
use super::log::Log;
use super::network::{Network, Packet};
use super::service::Service;
use super::store::Store;
use crate::property::{Properties, Property};
use crate::{
    EffectSetup, Guard, MarkKind, Move, Party, Plain, Scenario, ScenarioError, WorkerMove,
};

/// What never changes in a world, so it is shared between copies and left out of their hashes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Setup {
    pub(crate) policy: Policy,
    pub(crate) options: CallOptions,
    /// For a call that is made durably.
    pub(crate) definition: Result<Definition, DefinitionError>,
    pub(crate) without: Option<Guard>,
}

impl Hash for Setup {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Which call a message belongs to, and its attempt or lookup number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) call: u32,
    pub(crate) number: u32,
    /// What a destination that fences goes by.
    pub(crate) generation: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Travelling,
    /// A copy of it has arrived.
    Copied,
    /// The destination is working on it.
    Held,
    /// It has said so with a 202, and is no longer bound by its settle time.
    Accepted,
    /// It is a [`Job`], and gets no further reply.
    Queued,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Body {
    /// `ended` is when the caller stopped waiting.
    Request {
        origin: Origin,
        ended: Option<Time>,
        stage: Stage,
    },
    Reply(Origin, Observation),
    Lookup {
        origin: Origin,
        generation: u32,
    },
    Answer(Origin, Finding),
    Cancel {
        call: u32,
        explicit: bool,
    },
    /// From the service's handler for this request, and the answer to that.
    Write(Handler),
    Ack(Handler, Signal),
}

/// One run of the service's handler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handler {
    pub(crate) origin: Origin,
    /// The number of the request that it answers.
    pub(crate) request: u16,
    pub(crate) generation: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Direct {
    pub(crate) setup: Arc<Setup>,
    pub(crate) network: Network<Body>,
    pub(crate) store: Store,
    pub(crate) jobs: Vec<Job>,
    pub(crate) caller: Caller,
    pub(crate) service: Option<Box<Service>>,
    pub(crate) durable: Option<Box<Durable>>,
}

impl Direct {
    pub(crate) fn new(scenario: &Scenario, policy: &Policy) -> Result<Self, ScenarioError> {
        let unnamed = EffectSetup::default();
        let effect = match scenario.effects.as_slice() {
            [] => &unnamed,
            [effect] => effect,
            _ => {
                return Err(ScenarioError::new(
                    "effects",
                    "a policy has one effect; use a [service] for more",
                ));
            }
        };
        if effect
            .destination
            .zip(policy.destination().filter(|_| scenario.service.is_none()))
            .is_some_and(|(its, declared)| its != declared)
        {
            let message = "it differs from the policy's; for what the destination really does, use behaves_as";
            return Err(ScenarioError::new("effects.0.destination", message));
        }
        if scenario.caller.deadline.is_some() {
            return Err(ScenarioError::new(
                "caller.deadline",
                "with a [policy], set the deadline there",
            ));
        }
        let mut options = CallOptions::default();
        let service = scenario.service.map(|rules| Service::new(rules, effect)).transpose()?;
        let (assumed, declared) = match service {
            Some(_) => (Destination::IdempotencyKey, effect.declared()),
            None => {
                let assumed = effect.destination.unwrap_or(Destination::Opaque);
                (assumed, policy.contract(assumed))
            }
        };
        options.assumed_destination = assumed;
        options.can_reconcile = scenario.caller.reconciles;
        options.can_cancel = scenario.caller.cancels;
        options.key =
            if scenario.caller.supplies_key { KeyOrigin::Supplied } else { KeyOrigin::Fresh };
        Ok(Self {
            setup: Arc::new(Setup {
                policy: policy.clone(),
                options,
                definition: definition(policy, &scenario.caller, assumed),
                without: scenario.caller.without,
            }),
            network: Network::new(),
            store: Store::new(effect, declared),
            jobs: Vec::new(),
            caller: Caller::new(policy, scenario.seed.into()),
            service: service.map(Box::new),
            durable: None,
        })
    }

    pub(crate) fn evidence(&self) -> Evidence {
        let Setup { policy, options, .. } = &*self.setup;
        if let Some(mut record) = self.durable.as_ref().and_then(|it| it.record()).cloned() {
            record.advance(self.network.now);
            return record.operation().evidence().clone();
        }
        if let Some(call) = &self.caller.call {
            return call.evidence().clone();
        }
        let mut evidence = Evidence::new(policy.contract(options.assumed_destination));
        // A process that crashed left no evidence, which is not evidence that it did nothing.
        if self.caller.has_crashed() && self.caller.verdict.is_none() {
            let lost = Fact::new(Observer::Caller, self.network.now, FactKind::KeyMayBeReused);
            evidence.record(lost).expect("a caller can report this");
        }
        evidence
    }

    /// The promises that the truth shows to be broken.
    pub(crate) fn broken(&self) -> Properties {
        if let Some(durable) = &self.durable {
            return self.broken_by(durable);
        }
        let false_verdict = match self.caller.verdict.filter(|_| !self.store.was_altered) {
            Some(Verdict::Succeeded) => !self.store.holds_effect(),
            Some(Verdict::Failed) => self.store.applied > 0,
            _ => false,
        };
        Properties::default()
            .with(Property::NoDuplicate, self.store.applied > 1)
            .with(Property::NoFalseVerdict, false_verdict)
            .with(Property::NoLateAttempt, self.caller.overran)
            .with(Property::AdviceIsSafe, self.caller.was_misadvised)
    }

    /// Whether one more request, and everything in flight, could all land without a duplicate.
    pub(crate) fn repeat_is_safe(&self) -> bool {
        let mut store = self.landed();
        store.write(u32::MAX, self.network.now, &mut Log::default());
        store.applied <= 1
    }

    /// The destination, once everything that is on its way there has arrived.
    pub(super) fn landed(&self) -> Store {
        let mut store = self.store.clone();
        for packet in &self.network.in_flight {
            let generation = match packet.body {
                Body::Request { origin, .. } if self.service.is_none() => origin.generation,
                Body::Write(handler) => handler.generation,
                _ => continue,
            };
            store.write(generation, self.network.now, &mut Log::default());
        }
        store
    }

    /// Whether what the call says now agrees with the truth.
    pub(super) fn advice_is_true(&self) -> bool {
        let call = self.caller.call.as_ref().filter(|_| self.store.is_as_declared());
        let Some(call) = call.filter(|_| self.durable.is_none()) else { return true };
        let assessment = call.evidence().assess();
        if !ending_is_true(assessment, &[self.landed()]) {
            return false;
        }
        // What a repeat does behind a service is found by making one.
        if self.service.is_some() {
            return true;
        }
        let invites_repeat = matches!(
            assessment.retry_advice,
            RetryAdvice::RecoverSameOperation | RetryAdvice::ReplacementPermitted
        );
        let can_land = |(origin, stage): &(Origin, Stage)| {
            let overwrites = self.store.contract.destination() == Destination::Idempotent;
            origin.call == self.caller.calls
                && *stage != Stage::Copied
                && (overwrites || self.store.would_apply(origin.generation, self.network.now))
        };
        let is_counted =
            |counted: u32| self.requests().filter(can_land).count() <= counted as usize;
        (!invites_repeat || self.repeat_is_safe())
            && call.outcome().is_none_or(|outcome| is_counted(outcome.may_still_land))
    }

    /// Whom the caller talks to.
    pub(super) fn far_side(&self) -> Party {
        if self.service.is_some() { Party::Service } else { Party::Destination }
    }

    pub(crate) fn apply(&mut self, chosen: Move, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        let makes_durable = matches!(
            chosen,
            Move::Plain(Plain::CallDurably) | Move::Worker { does: WorkerMove::Begins, .. }
        );
        if makes_durable
            && self.durable.is_none()
            && (self.caller.calls > 0 || self.service.is_some())
        {
            return Err("only a first call, with no [service], can be durable".to_owned());
        }
        let is_durable = makes_durable || self.durable.is_some();
        match chosen {
            Move::Plain(plain) if is_durable => self.command_durable(plain, log)?,
            Move::Worker { worker, does, effect: 0 } if is_durable => {
                self.work(worker, does, log)?
            }
            Move::Plain(plain) => self.command(plain, log)?,
            Move::Wait(span) => self.pass_time(now + span, log)?,
            Move::Message { fault, id, hint } => self.message(fault, id, hint, log)?,
            Move::Destination { change, effect: 0 } => self.store.change(change, now, log),
            Move::Destination { .. } => return Err("there is no such effect".to_owned()),
            Move::ClockJumps { by, back } => self.jump_clock(by, back, log),
            Move::Look { effect: 0 } if self.service.is_some() => self.maintain(log),
            Move::Worker { .. } | Move::Look { .. } => return Err(NEEDS_A_SERVICE.to_owned()),
        }
        self.lose_late_requests(log);
        Ok(())
    }

    pub(crate) fn next_timer(&self) -> Option<Time> {
        let due = self.durable.as_ref().and_then(|durable| durable.due_after(self.network.now));
        self.callers_timer().or(due)
    }

    /// A paused caller's timer does not fire.
    fn callers_timer(&self) -> Option<Time> {
        self.caller.wake.filter(|_| !self.caller.paused)
    }

    fn pass_time(&mut self, until: Time, log: &mut Log) -> Result<(), Impossible> {
        if let Some(durable) = self.durable.as_mut().filter(|_| self.caller.wake.is_none()) {
            durable.setbacks = durable.setbacks.saturating_add(1);
        }
        let from = self.network.now;
        while let Some(wake) = self.callers_timer().filter(|wake| *wake <= until) {
            self.network.now = self.network.now.max(wake);
            self.lose_late_requests(log);
            self.feed(Event::Wake, log)?;
        }
        self.network.now = until;
        let lease = self.durable.as_ref().and_then(|it| it.record()?.operation().lease());
        if let Some(lease) = lease.filter(|it| from < it.expires_at && it.expires_at <= until) {
            log.known(lease.expires_at, Party::Caller, MarkKind::Timeout, "lease runs out");
        }
        Ok(())
    }

    pub(super) fn requests(&self) -> impl Iterator<Item = (Origin, Stage)> {
        self.network.in_flight.iter().filter_map(|packet| match packet.body {
            Body::Request { origin, stage, .. } => Some((origin, stage)),
            _ => None,
        })
    }

    pub(super) fn update_request(
        &mut self,
        which: Origin,
        update: impl Fn(&mut Option<Time>, &mut Stage),
    ) {
        for packet in &mut self.network.in_flight {
            if let Body::Request { origin, ended, stage } = &mut packet.body
                && *origin == which
            {
                update(ended, stage);
            }
        }
    }

    /// Notes that the attempt behind a request is over by `at`.
    pub(super) fn end_request(&mut self, which: Origin, at: Time) {
        self.update_request(which, |ended, _| *ended = Some(ended.map_or(at, |it| it.min(at))));
    }

    /// The same, for every request of the latest call.
    pub(super) fn end_requests(&mut self, at: Time) {
        let own: Vec<_> = self.requests().filter(|(it, _)| it.call == self.caller.calls).collect();
        own.into_iter().for_each(|(origin, _)| self.end_request(origin, at));
    }

    fn lose_late_requests(&mut self, log: &mut Log) {
        let (now, margin) = (self.network.now, self.setup.policy.timing().attempt_timeout);
        let is_too_late = |packet: &Packet<Body>| match packet.body {
            Body::Request { ended: Some(ended), stage, .. } if stage != Stage::Queued => {
                (stage != Stage::Accepted || self.store.has_forgotten_key(now))
                    && self.store.is_too_late(ended, margin, now)
            }
            _ => false,
        };
        self.network.lose(is_too_late, log);
    }
}
