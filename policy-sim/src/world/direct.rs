//! A caller that runs a policy, a gateway, and one destination.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use policy_core::call::{CallOptions, Event, KeyOrigin};
use policy_core::evidence::{Evidence, Fact, FactKind, Finding, Observer, Verdict};
use policy_core::protocol::http::{Reply, observe};
use policy_core::{AttemptEffect, Destination, Observation, Policy, RetryHint, Signal, Span, Time};

use super::caller::Caller;
use super::network::Network;
use super::store::{self, Store};
use super::{Impossible, Log};
use crate::property::{Properties, Property};
use crate::{
    EffectSetup, Fate, Fault, MarkKind, MessageId, MessageKind, Move, Party, Scenario,
    ScenarioError,
};

/// What never changes in a world, so it is shared between copies and left out of their hashes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Setup {
    pub(crate) policy: Policy,
    pub(crate) options: CallOptions,
}

impl Hash for Setup {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// Which call a message belongs to, and its attempt or lookup number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub(crate) call: u32,
    pub(crate) number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Travelling,
    /// A copy of it has arrived.
    Copied,
    /// The destination is working on it.
    Held,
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
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Direct {
    pub(crate) setup: Arc<Setup>,
    pub(crate) network: Network<Body>,
    pub(crate) store: Store,
    pub(crate) caller: Caller,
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
            .zip(policy.destination())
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
        options.assumed_destination = effect.destination.unwrap_or(Destination::Opaque);
        options.can_reconcile = scenario.caller.reconciles;
        options.can_cancel = scenario.caller.cancels;
        options.key =
            if scenario.caller.supplies_key { KeyOrigin::Supplied } else { KeyOrigin::Fresh };
        Ok(Self {
            setup: Arc::new(Setup { policy: policy.clone(), options }),
            network: Network::new(),
            store: Store::new(effect, policy.contract(options.assumed_destination)),
            caller: Caller::new(policy, scenario.seed.into()),
        })
    }

    pub(crate) fn evidence(&self) -> Evidence {
        let Setup { policy, options } = &*self.setup;
        if let Some(call) = &self.caller.call {
            return call.evidence().clone();
        }
        let mut evidence = Evidence::new(policy.contract(options.assumed_destination));
        // A process that crashed left no evidence, which is not evidence that it did nothing.
        if self.caller.calls > 0 && self.caller.verdict.is_none() {
            let lost = Fact::new(Observer::Caller, self.network.now, FactKind::KeyMayBeReused);
            evidence.record(lost).expect("a caller can report this");
        }
        evidence
    }

    /// The promises that the truth shows to be broken.
    pub(crate) fn broken(&self) -> Properties {
        let false_verdict = match self.caller.verdict.filter(|_| !self.store.was_altered) {
            Some(Verdict::Succeeded) => !self.store.holds_effect(),
            Some(Verdict::Failed) => self.store.applied > 0,
            _ => false,
        };
        Properties::default()
            .with(Property::NoDuplicate, self.store.applied > 1)
            .with(Property::NoFalseVerdict, false_verdict)
            .with(Property::NoLateAttempt, self.caller.overran)
    }

    /// Whether one more request, and everything in flight, could all land without a duplicate.
    pub(crate) fn repeat_is_safe(&self) -> bool {
        let (mut store, now, log) = (self.store.clone(), self.network.now, &mut Log::default());
        for (origin, _) in self.requests() {
            store.write(origin.number, now, log);
        }
        store.write(u32::MAX, now, log);
        store.applied <= 1
    }

    pub(crate) fn apply(&mut self, chosen: Move, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        match chosen {
            Move::Plain(plain) => self.command(plain, log)?,
            Move::Wait(span) => self.pass_time(now + span, log)?,
            Move::Message { fault, id, hint } => self.message(fault, id, hint, log)?,
            Move::Destination { change, effect: 0 } => self.store.change(change, now, log),
            Move::Destination { .. } => return Err("there is no such effect".to_owned()),
            Move::ClockJumps { by, back } => self.jump_clock(by, back, log),
            Move::Worker { .. } | Move::Look { .. } => return Err(NEEDS_A_SERVICE.to_owned()),
        }
        self.lose_late_requests(log);
        Ok(())
    }

    /// A paused caller's timer does not fire.
    pub(crate) fn next_timer(&self) -> Option<Time> {
        self.caller.wake.filter(|_| !self.caller.paused)
    }

    fn pass_time(&mut self, until: Time, log: &mut Log) -> Result<(), Impossible> {
        while let Some(wake) = self.next_timer().filter(|wake| *wake <= until) {
            self.network.now = self.network.now.max(wake);
            self.lose_late_requests(log);
            self.feed(Event::Wake, log)?;
        }
        self.network.now = until;
        Ok(())
    }

    fn message(
        &mut self,
        fault: Fault,
        id: MessageId,
        hint: Option<Span>,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, body) = (self.network.now, self.network.peek(id)?);
        match (fault, body) {
            (Fault::Drop, _) => return self.network.take(id, Fate::Lost, log).map(drop),
            (_, Body::Request { origin, ended, stage }) => {
                let cannot_be = match fault {
                    Fault::Refuse | Fault::Cut | Fault::Reset | Fault::TimeOut
                        if ended.is_some() =>
                    {
                        "its attempt is over"
                    }
                    Fault::Refuse | Fault::Overload | Fault::Reject | Fault::Deny
                        if stage == Stage::Held =>
                    {
                        "it is being worked on"
                    }
                    Fault::Hold
                        if self.is_busy() || !self.store.would_apply(origin.number, now) =>
                    {
                        "there is no work to start"
                    }
                    _ => return self.request(fault, id, origin, hint, log),
                };
                return Err(cannot_be.to_owned());
            }
            (Fault::Duplicate, _) => {}
            (Fault::Deliver, _) | (Fault::Truncate, Body::Reply(..)) => {
                _ = self.network.take(id, Fate::Delivered, log)?
            }
            _ => return Err("that can happen only to a request".to_owned()),
        }
        match body {
            Body::Reply(origin, observation) => {
                let cut = fault == Fault::Truncate && observation.signal() == Signal::Success;
                self.hear(origin, if cut { Signal::BodyLost.into() } else { observation }, log)
            }
            Body::Lookup { origin, generation } => {
                let finding = if self.is_busy() {
                    Finding::InProgress
                } else {
                    self.store.look(generation, now)
                };
                let answer = MessageId { kind: MessageKind::Answer, ..id };
                self.network.respond(
                    answer,
                    (Party::Destination, Party::Caller),
                    Body::Answer(origin, finding),
                    log,
                );
                Ok(())
            }
            Body::Answer(origin, finding) if origin.call == self.caller.calls => {
                let (kind, label) = store::describe(finding);
                log.known(now, Party::Caller, kind, label);
                self.feed(Event::Answered { lookup: origin.number, finding }, log)
            }
            Body::Cancel { call } if call == self.caller.calls => {
                self.feed(Event::CancelReturned, log)
            }
            _ => Ok(()),
        }
    }

    fn request(
        &mut self,
        fault: Fault,
        id: MessageId,
        origin: Origin,
        hint: Option<Span>,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let now = self.network.now;
        match fault {
            Fault::Refuse => _ = self.network.take(id, Fate::Lost, log)?,
            Fault::Deliver | Fault::Overload | Fault::Reject | Fault::Deny => {
                _ = self.network.take(id, Fate::Delivered, log)?
            }
            Fault::Duplicate if !self.is_busy() => {
                self.update_request(origin, |_, stage| *stage = Stage::Copied)
            }
            _ => {}
        }
        let (from, signal) = match fault {
            Fault::Refuse => return self.hear(origin, Signal::NotSent.into(), log),
            Fault::Cut => return self.hear(origin, Signal::PartialWrite.into(), log),
            Fault::Reset => return self.hear(origin, Signal::ConnectionLost.into(), log),
            Fault::TimeOut => {
                let (status, observation) = self.gateway_error();
                log.truth(now, Party::Gateway, MarkKind::Timeout, format_args!("answers {status}"));
                log.delivered_at_once(now, status, Party::Gateway, Party::Caller);
                return self.hear(origin, observation, log);
            }
            Fault::Hold => {
                log.truth(now, Party::Destination, MarkKind::Step, "starts work");
                self.update_request(origin, |_, stage| *stage = Stage::Held);
                return Ok(());
            }
            Fault::Overload => (Party::Destination, Signal::Refused),
            Fault::Deny => (Party::Gateway, Signal::Denied),
            Fault::Deliver | Fault::Duplicate | Fault::Reject if self.is_busy() => {
                (Party::Destination, Signal::InProgress)
            }
            Fault::Reject => (Party::Destination, self.store.reject(origin.number, now, log)),
            Fault::Deliver | Fault::Duplicate => {
                (Party::Destination, self.store.write(origin.number, now, log))
            }
            Fault::Drop | Fault::Truncate => return Err("only a reply can be truncated".to_owned()),
        };
        if fault != Fault::Duplicate {
            let reply = Observation::new(signal)
                .with_hint(hint.map_or(RetryHint::Absent, RetryHint::After));
            let id = MessageId { kind: MessageKind::Reply, ..id };
            self.network.respond(id, (from, Party::Caller), Body::Reply(origin, reply), log);
        }
        Ok(())
    }

    /// A gateway that gives up can send any of these, so it sends one that the policy misreads if
    /// there is one.
    fn gateway_error(&self) -> (&'static str, Observation) {
        let read = |status: u16| observe(&self.setup.policy, &Reply::new("POST", status));
        let errors =
            [("504", read(504)), ("502", read(502)), ("500", read(500)), ("408", read(408))];
        errors
            .into_iter()
            .find(|(_, seen)| seen.signal().effect() == AttemptEffect::Absent)
            .unwrap_or(errors[0])
    }

    /// A keyed destination turns others away while it works on a request.
    fn is_busy(&self) -> bool {
        self.store.contract.destination() == Destination::IdempotencyKey
            && self.requests().any(|(_, stage)| stage == Stage::Held)
    }

    fn requests(&self) -> impl Iterator<Item = (Origin, Stage)> {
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

    fn lose_late_requests(&mut self, log: &mut Log) {
        let (now, margin) = (self.network.now, self.setup.policy.timing().attempt_timeout);
        let too_late = |ended: Time| self.store.is_too_late(ended, margin, now);
        self.network.lose(
            |packet| matches!(packet.body, Body::Request { ended: Some(at), .. } if too_late(at)),
            log,
        );
    }
}

pub(super) const NEEDS_A_SERVICE: &str = "this move is for a scenario with a [service]";
