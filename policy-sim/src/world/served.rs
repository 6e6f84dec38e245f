//! A caller, a service that keeps a durable record, workers, and their destinations.

use policy_core::evidence::{Evidence, Finding, Lookup, MAX_EFFECTS, Reason, State, Verdict};
use policy_core::serving::{
    Admission, Compensation, Intent, Operation, Request, Resolution, Rules, Stored, admit,
};
use policy_core::{Signal, Span, Time};

use super::foresight::{advice_can_be_followed, ending_is_true};
use super::impossible::{Impossible, NEEDS_A_POLICY};
use super::log::Log;
use super::network::{Network, Packet};
use super::store::{self, Store};
use super::worker::{Grant, Worker, Write};
use crate::MarkKind::{Commit, Fault as Trouble, Refusal, Step, Timeout};
use crate::Party::{Caller, Destination, Service};
use crate::property::{Properties, Property};
use crate::{
    Activity, Fate, Fault, MessageId, MessageKind, Move, Party, Plain, Scenario, ScenarioError,
    Spending,
};

const INTENT: Intent = Intent::new([1; 32], 1);
const OTHER_INTENT: Intent = Intent::new([2; 32], 1);
pub(crate) const MAX_WORKERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Body {
    /// A request, and when its caller stops waiting.
    Request(Plain, Option<Time>),
    Cancel,
    Write(Write),
    Ack(Write, Signal),
    Lookup(Lookup),
    Answer(Lookup, Finding),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Served {
    pub(crate) network: Network<Body>,
    pub(crate) rules: Rules,
    pub(crate) stores: Vec<Store>,
    pub(crate) workers: [Worker; MAX_WORKERS],
    pub(crate) operation: Option<Operation>,
    /// When each generation's authority ended, for the destinations' settle times.
    pub(crate) ended_at: Vec<Time>,
    pub(crate) granted: Option<Grant>,
    /// The record let a worker act without a grant, or gave two at once.
    pub(super) has_unfenced_worker: bool,
    blank: Evidence,
    budget: Option<Span>,
    /// The service's answer to the latest request, if it turned it away.
    refused: Option<Admission>,
    store_is_down: bool,
    retired: bool,
}

impl Served {
    pub(crate) fn new(scenario: &Scenario, rules: Rules) -> Result<Self, ScenarioError> {
        let declared: Vec<_> = scenario.effects.iter().map(|effect| effect.declared()).collect();
        let blank = Evidence::with_effects(&declared)
            .map_err(|error| ScenarioError::new("effects", error.sentence()))?;
        Ok(Self {
            network: Network::new(),
            rules,
            stores: scenario
                .effects
                .iter()
                .map(|effect| Store::new(effect, effect.declared()))
                .collect(),
            workers: Default::default(),
            operation: None,
            ended_at: Vec::new(),
            granted: None,
            has_unfenced_worker: false,
            blank,
            budget: scenario.caller.deadline,
            refused: None,
            store_is_down: false,
            retired: false,
        })
    }

    /// What the service would tell the caller about its latest request.
    pub(crate) fn evidence(&self) -> Evidence {
        let refusal = self
            .refused
            .and_then(|refusal| refusal.refusal_evidence(&self.blank, self.network.now));
        let stored = || self.operation.as_ref().map_or(&self.blank, Operation::evidence).clone();
        refusal.unwrap_or_else(stored)
    }

    pub(crate) fn apply(&mut self, chosen: Move, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        match chosen {
            Move::Plain(plain) => self.plain(plain, log)?,
            Move::Wait(span) => self.pass_time(now + span, log),
            Move::Message { fault, id, .. } => self.message(fault, id, log)?,
            Move::Worker { worker, does, effect } => self.work(worker, does, effect, log)?,
            Move::Look { effect } => {
                let lookup =
                    self.record()?.begin_lookup(effect, now).map_err(|no| no.sentence())?;
                self.network.send(
                    MessageKind::Lookup,
                    (Service, Destination),
                    Body::Lookup(lookup),
                    log,
                );
            }
            Move::Destination { change, effect } => {
                self.stores
                    .get_mut(effect)
                    .ok_or("there is no such effect")?
                    .change(change, now, log);
            }
            Move::ClockJumps { .. } => return Err(NEEDS_A_POLICY.to_owned()),
        }
        self.settle(log);
        Ok(())
    }

    /// The promises that the truth shows to be broken.
    pub(crate) fn broken(&self) -> Properties {
        let judged = self.stores.iter().all(|store| !store.was_altered);
        let assessment = self.operation.as_ref().map(|operation| operation.evidence().assess());
        let assessment = assessment.filter(|_| judged);
        let false_verdict = match assessment.map(|assessment| assessment.verdict) {
            Some(Verdict::Succeeded) => !self.stores.iter().all(Store::holds_effect),
            Some(Verdict::Failed) => self.stores.iter().any(|store| store.applied > 0),
            _ => false,
        };
        let false_alarm = assessment.is_some_and(|seen| seen.reason == Reason::EvidenceContradicts);
        Properties::default()
            .with(Property::NoDuplicate, self.stores.iter().any(|store| store.applied > 1))
            .with(Property::NoFalseVerdict, false_verdict)
            .with(Property::NoFencedEffect, self.has_unfenced_worker)
            .with(Property::NoNeedlessDoubt, false_alarm)
            .with(Property::AdviceIsSafe, !self.advice_is_true())
    }

    fn advice_is_true(&self) -> bool {
        let operation =
            self.operation.as_ref().filter(|_| self.stores.iter().all(Store::is_as_declared));
        let Some(operation) = operation else { return true };
        let (now, mut landed) = (self.network.now, self.stores.clone());
        let mut can_land = [0; MAX_EFFECTS];
        for write in self.writes_on_their_way() {
            can_land[write.effect] +=
                u32::from(self.stores[write.effect].would_apply(write.generation, now));
            landed[write.effect].write(write.generation, now, &mut Log::default());
        }
        let are_counted = || {
            let effects = operation.status(()).effects;
            effects.iter().zip(can_land).all(|(effect, truly)| effect.may_still_land >= truly)
        };
        ending_is_true(operation.evidence().assess(), &landed)
            && (can_land == [0; MAX_EFFECTS] || are_counted())
            && advice_can_be_followed(operation, &landed, now)
    }

    fn writes_on_their_way(&self) -> impl Iterator<Item = Write> {
        let sent = self.network.in_flight.iter().filter_map(|packet| match packet.body {
            Body::Write(write) => Some(write),
            _ => None,
        });
        sent.chain(self.workers.iter().filter_map(|worker| worker.prepared))
    }

    /// Whether the worker of this attempt is still there to hear an answer.
    pub(crate) fn is_at_work(&self, generation: u32) -> bool {
        self.workers.iter().any(|worker| worker.generation == Some(generation))
    }

    pub(super) fn end_grant(&mut self, at: Time) {
        self.ended_at.extend(self.granted.take().map(|_| at));
    }

    /// A person who finds nothing also makes sure that nothing more arrives.
    fn resolve(&mut self, log: &mut Log) -> Result<(), Impossible> {
        let (now, mut has_resolved) = (self.network.now, false);
        for effect in 0..self.stores.len() {
            let stands = self.stores[effect].applied > 0;
            let resolution = if stands { Resolution::Committed } else { Resolution::Absent };
            if self.record()?.resolve(effect, resolution, now).is_err() {
                continue;
            }
            has_resolved = true;
            log.known(now, Service, Step, format_args!("a person finds it {resolution}"));
            self.lose_writes(|write| write.effect == effect, log);
        }
        if has_resolved {
            Ok(())
        } else {
            Err("there is nothing for a person to resolve".to_owned())
        }
    }

    fn lose_writes(&mut self, is_lost: impl Fn(&Write) -> bool, log: &mut Log) {
        self.network
            .lose(|packet| matches!(&packet.body, Body::Write(write) if is_lost(write)), log);
        for worker in &mut self.workers {
            worker.prepared.take_if(|write| is_lost(write));
        }
    }

    pub(super) fn record(&mut self) -> Result<&mut Operation, Impossible> {
        if self.store_is_down {
            return Err("the service's store is down".to_owned());
        }
        self.operation
            .as_mut()
            .ok_or_else(|| "the service has no record of the operation".to_owned())
    }

    fn plain(&mut self, plain: Plain, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        match plain {
            Plain::CallWithoutKey if self.operation.is_some() => {
                return Err("that would be a second operation, and a scenario has one".to_owned());
            }
            Plain::Call | Plain::CallWithAnotherIntent | Plain::CallWithoutKey => {
                let body = Body::Request(plain, self.budget.map(|budget| now + budget));
                self.network.send(MessageKind::Request, (Caller, Service), body, log);
                if log.spending.is_none() {
                    self.begin_spending(now, log);
                }
            }
            Plain::Cancel => {
                self.network.send(MessageKind::Cancel, (Caller, Service), Body::Cancel, log);
            }
            Plain::StoreGoesDown | Plain::StoreRecovers => {
                self.store_is_down = plain == Plain::StoreGoesDown;
                log.truth(
                    now,
                    Service,
                    if self.store_is_down { Trouble } else { Step },
                    plain.phrase(),
                );
            }
            Plain::ServiceReplies => {
                self.record()?.result().ok_or("the operation has no result yet")?;
                log.delivered_at_once(now, "reply", Service, Caller);
            }
            Plain::RetireRecord => {
                self.record()?;
                (self.operation, self.retired, self.refused) =
                    (None, true, Some(Admission::Retired));
                log.known(now, Service, Timeout, "record retired");
            }
            Plain::PersonResolves => self.resolve(log)?,
            Plain::PersonReopens => {
                self.record()?.reopen(now).map_err(|refusal| refusal.sentence())?;
                log.known(now, Service, Step, "a person reopens it");
            }
            Plain::Compensate => {
                let request = Compensation::new("original", "reversal").authorised();
                match self.record()?.compensate(request, now) {
                    Ok(effects) => {
                        log.known(now, Service, Step, "reversal allowed");
                        for effect in effects {
                            log.effect = effect;
                            self.stores[effect].reverse(now, log);
                        }
                    }
                    Err(refusal) => log.known(
                        now,
                        Service,
                        Refusal,
                        format_args!("reversal refused: {refusal}"),
                    ),
                }
            }
            _ => return Err(NEEDS_A_POLICY.to_owned()),
        }
        Ok(())
    }

    fn message(&mut self, fault: Fault, id: MessageId, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        let body = match (fault, self.network.peek(id)?) {
            (Fault::Drop, _) => return self.network.take(id, Fate::Lost, log).map(drop),
            (Fault::Duplicate, Body::Write(write)) => {
                self.stores[write.effect].write(write.generation, now, log);
                return Ok(());
            }
            (Fault::Duplicate, body) => body,
            (Fault::Deliver, _) | (Fault::Overload | Fault::Reject, Body::Write(_)) => {
                self.network.take(id, Fate::Delivered, log)?
            }
            (Fault::Garble, Body::Answer(lookup, _)) => {
                self.network.take(id, Fate::Delivered, log)?;
                Body::Answer(lookup, Finding::Unknown)
            }
            _ => return Err("with a service, that cannot happen to this message".to_owned()),
        };
        match body {
            Body::Request(kind, deadline) => self.receive(kind, deadline, log),
            Body::Cancel => {
                self.record()?.request_cancel(now);
                log.known(now, Service, Step, "cancel recorded");
            }
            Body::Write(write) => {
                let signal = match fault {
                    Fault::Overload => Signal::Refused,
                    Fault::Reject => self.stores[write.effect].reject(write.generation, now, log),
                    _ => self.stores[write.effect].write(write.generation, now, log),
                };
                let route = (Destination, Party::Worker(write.worker));
                self.network.respond(id.response(), route, Body::Ack(write, signal), log);
            }
            Body::Ack(write, signal) => self.acknowledge(write, signal, log)?,
            Body::Lookup(lookup) => {
                let finding = self.stores[lookup.effect()].look(lookup.generation(), now);
                let answer = Body::Answer(lookup, finding);
                self.network.respond(id.response(), (Destination, Service), answer, log);
            }
            Body::Answer(lookup, finding) => {
                self.record()?.finish_lookup(lookup, finding, now);
                let (kind, label) = store::describe(finding);
                log.known(now, Service, kind, label);
            }
        }
        Ok(())
    }

    fn receive(&mut self, kind: Plain, deadline: Option<Time>, log: &mut Log) {
        let now = self.network.now;
        let request = match kind {
            Plain::CallWithAnotherIntent => Request::new(OTHER_INTENT),
            Plain::CallWithoutKey => Request::new(INTENT).without_key(),
            _ => Request::new(INTENT),
        };
        let request = deadline.map_or(request, |deadline| request.with_budget(deadline.since(now)));
        let stored = match &self.operation {
            _ if self.store_is_down => Stored::Unreadable,
            Some(operation) => Stored::Found(operation),
            None if self.retired => Stored::Retired(Some(INTENT)),
            None => Stored::Missing,
        };
        let admission = admit(&self.rules, &self.blank, &request, stored);
        let (mark, label) = match (admission, &mut self.operation) {
            (Admission::Create, slot) => {
                *slot = Some(Operation::new(self.rules, self.blank.clone(), &request, now));
                (Step, "intent admitted")
            }
            (Admission::Join, Some(operation)) => {
                operation.present(&request, now);
                (Step, "same key, same intent")
            }
            (Admission::Replay(_), _) => (Commit, "result replayed"),
            (Admission::Conflict, _) => (Refusal, "same key, other intent"),
            (Admission::Retired, _) => (Refusal, "key was retired"),
            (Admission::KeyRequired, _) => (Refusal, "key required"),
            (Admission::Expired, _) => (Timeout, "arrived too late"),
            _ => (Trouble, "admission unknown"),
        };
        // The status of an operation that has ended still speaks of the call that it ended under.
        let has_ended = self.operation.as_ref().is_some_and(|it| it.result().is_some());
        let is_replayed = has_ended && admission.refusal_evidence(&self.blank, now).is_none();
        if let Some((deadline, budget)) = deadline.zip(self.budget).filter(|_| !is_replayed) {
            self.begin_spending(deadline - budget, log);
        }
        self.refused = admission.refusal_evidence(&self.blank, now).map(|_| admission);
        log.known(now, Service, mark, label);
    }

    fn pass_time(&mut self, until: Time, log: &mut Log) {
        while let Some(operation) = &mut self.operation
            && let Some(due) = operation.next_expiry().filter(|due| *due <= until)
        {
            let before = operation.evidence().states();
            operation.advance(due);
            let evidence = operation.evidence();
            let after = evidence.states();
            let began = |state: State| after.contains(state) && !before.contains(state);
            if began(State::CallerBudgetExpired) {
                log.known(due, Caller, Timeout, "deadline expires");
            }
            if began(State::NewEffectsFenced) {
                log.known(
                    due,
                    Service,
                    Refusal,
                    format_args!("attempt {} fenced", evidence.generation()),
                );
            }
            if began(State::Indeterminate)
                && evidence.assess().reason == Reason::ReconciliationClosed
            {
                log.known(due, Service, Timeout, "window closes");
            }
            self.network.now = self.network.now.max(due);
            self.settle(log);
        }
        self.network.now = until;
        if let Some(operation) = &mut self.operation {
            operation.advance(until);
        }
    }

    fn begin_spending(&self, sent: Time, log: &mut Log) {
        log.spending = self.budget.filter(|_| log.is_recording()).map(|budget| {
            let mut spending = Spending::new(sent, budget, Span::ZERO);
            spending.turn(sent, Some(Activity::Queue));
            spending
        });
    }

    /// What the caller is waiting on, if anything.
    fn activity(&self) -> Option<Activity> {
        let is_request = |packet: &Packet<Body>| packet.id.kind == MessageKind::Request;
        let evidence = self.evidence();
        let states = evidence.states();
        if states.contains(State::Reconciling) {
            Some(Activity::Lookup)
        } else if states.contains(State::Running) {
            Some(Activity::Attempt)
        } else {
            // A caller whose operation is in review has no result, and waits out its deadline.
            let is_open = self.refused.is_none()
                && self.operation.as_ref().is_none_or(|operation| operation.result().is_none());
            (is_open || self.network.in_flight.iter().any(is_request)).then_some(Activity::Queue)
        }
    }

    /// Holds the world to each declared settle time: a write that old can no longer land.
    fn settle(&mut self, log: &mut Log) {
        let now = self.network.now;
        if let Some(spending) = &mut log.spending {
            spending.turn(now, self.activity());
        }
        if let Some(ends) = self.granted.map(|grant| grant.ends()).filter(|ends| *ends <= now) {
            self.end_grant(ends);
        }
        let is_too_late = |write: &Write| {
            let ended = self.ended_at.get(write.generation as usize - 1);
            ended.is_some_and(|ended| {
                self.stores[write.effect].is_too_late(*ended, self.rules.lease, now)
            })
        };
        let late: Vec<_> = self.writes_on_their_way().filter(is_too_late).collect();
        self.lose_writes(|write| late.contains(write), log);
    }
}
