//! The loop that most code has, run beside a scenario's own client.
//!
//! It is the real engine under a policy that repeats at once after any error or timeout, sends no
//! key or condition, and starts again after a crash. The two clients share a clock, and each fault
//! hits both: the first write, its reply, the caller. An attempt that the scenario's client has not
//! made gets through. Nothing here looks ahead, so a later move cannot change an earlier count.

use policy_core::evidence::Verdict;
use policy_core::policy::{Delivery, PolicyBuilder};
use policy_core::{Destination, Policy, Signal, Span, Time};

use crate::storm::Baseline;
use crate::world::World;
use crate::world::direct::Direct;
use crate::{
    EffectSetup, Fault, MessageId, MessageKind, Move, Plain, Scenario, ScenarioError, Step,
    WorkerMove,
};

/// The loop has no deadline of its own, so it gets the longest that there is.
const NO_DEADLINE: Span = Span::from_hours(7 * 24);
const MOST_ATTEMPTS: u32 = 10;

/// How the loop stands with one effect after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NaiveTally {
    pub attempts: u32,
    /// How many times the effect really stands.
    pub effects: u32,
    /// Whether it reports success, once it has stopped. It calls anything else a failure.
    pub reports_success: Option<bool>,
    /// Its process has died, and has not started again.
    pub has_crashed: bool,
}

/// `policy` with immediate retries after any doubt, and nothing to mark them as repeats.
pub fn blind_retries(policy: &Policy) -> Policy {
    let kept = policy.destination().filter(|declared| declared.is_safe_without_identity());
    PolicyBuilder::from(Baseline::Naive.of(policy))
        .delivery(Delivery::AtLeastOnce)
        .destination(kept.unwrap_or(Destination::Opaque))
        .build()
        .expect("these settings are within their bounds")
}

impl Scenario {
    /// For each step of a scenario with no endings, a tally for each effect.
    pub fn naive_loop(&self) -> Result<Vec<Vec<NaiveTally>>, ScenarioError> {
        let tally = |effect| {
            let mut naive = Loop::new(self, effect)?;
            Ok(self.steps.iter().map(|step| naive.play(step)).collect())
        };
        let effects = 0..self.effects.len().max(1);
        let tallies: Vec<Vec<_>> = effects.map(tally).collect::<Result<_, ScenarioError>>()?;
        let at = |step: usize| tallies.iter().map(|effect| effect[step]).collect();
        Ok((0..self.steps.len()).map(at).collect())
    }
}

struct Loop {
    /// The world with the scenario's own client in it.
    real: World,
    /// The same world, with the loop as its client and only one effect.
    naive: World,
    effect: usize,
    /// Faults on the loop's attempts. One waits here if its attempt has yet to be made.
    faults: Vec<Move>,
    /// Time has passed since it returned, so its result is saved and a crash cannot repeat it.
    is_done: bool,
}

impl Loop {
    fn new(scenario: &Scenario, effect: usize) -> Result<Self, ScenarioError> {
        let (timeout, attempts) = match &scenario.policy {
            Some(policy) => (policy.timing().attempt_timeout, policy.max_attempts()),
            None => (
                scenario.caller.deadline.unwrap_or(scenario.service.unwrap_or_default().lease),
                Policy::default().max_attempts(),
            ),
        };
        let setup = scenario.effects.get(effect);
        let declared = scenario.direct_policy().and_then(Policy::destination);
        let actual = setup.and_then(|it| it.behaves_as.or(declared).or(it.destination));
        let paced = Policy::builder()
            .deadline(NO_DEADLINE)
            .attempt_timeout(timeout.clamp(Span::from_millis(1), NO_DEADLINE))
            .max_attempts(attempts.min(MOST_ATTEMPTS))
            .destination(actual.or(declared).unwrap_or(Destination::Opaque))
            .build()
            .map_err(|error| ScenarioError::new("", error))?;
        let alone = Scenario {
            policy: Some(blind_retries(&paced)),
            effects: vec![EffectSetup::default()],
            ..Scenario::default()
        };
        Ok(Self {
            real: World::new(scenario)?,
            naive: World::new(&alone)?,
            effect,
            faults: Vec::new(),
            is_done: false,
        })
    }

    fn own(&self) -> &Direct {
        let World::Direct(world) = &self.naive else { unreachable!("the loop has a policy") };
        world
    }

    fn play(&mut self, step: &Step) -> NaiveTally {
        if let Some(at) = step.at {
            self.pass_time(at);
        }
        for &chosen in &step.moves {
            match chosen {
                Move::Wait(span) => self.pass_time(self.real.now() + span),
                _ => self.follow(chosen),
            }
        }
        self.deliver_extra_attempts();
        let Direct { network, store, caller, .. } = self.own();
        let got_a_202 = caller.latest.signal == Some(Signal::Accepted);
        NaiveTally {
            attempts: network.issued(MessageKind::Request).into(),
            effects: store.applied,
            reports_success: caller
                .verdict
                .map(|verdict| verdict == Verdict::Succeeded || got_a_202),
            has_crashed: caller.has_crashed(),
        }
    }

    /// Makes a move in the real world, and hits the same thing in the loop's.
    fn follow(&mut self, chosen: Move) {
        use Plain::*;
        let before = self.real.clone();
        self.real.try_move(chosen);
        let is_durable = self.real.durable().is_some();
        match chosen {
            Move::Message { fault, id, .. } => self.hit_attempt(fault, id, &before),
            Move::Plain(Call | CallDurably | CallWithAnotherIntent | CallWithoutKey | Resume) => {
                self.start();
            }
            Move::Plain(Cancel | CallerPauses | CallerWakes) => _ = self.naive.try_move(chosen),
            Move::Plain(CallerCrashes) => self.crash(),
            // A durable call's workers are the caller's own processes.
            Move::Worker { does: WorkerMove::Crashes, .. } if is_durable => self.crash(),
            Move::Worker { does: WorkerMove::Claims, .. } if is_durable => self.start(),
            Move::Worker { .. } if self.real.attempts_begun() > before.attempts_begun() => {
                self.start();
            }
            Move::Destination { change, effect } if effect == self.effect => {
                self.naive.try_move(Move::Destination { change, effect: 0 });
            }
            _ => {}
        }
        self.meet_faults();
    }

    /// The loop has its own retries, so it takes up the job only at first and after a crash.
    fn start(&mut self) {
        let caller = &self.own().caller;
        if caller.calls == 0 || caller.has_crashed() {
            self.naive.try_move(Move::Plain(Plain::Call));
        }
    }

    fn crash(&mut self) {
        if !self.is_done {
            self.naive.try_move(Move::Plain(Plain::CallerCrashes));
        }
    }

    /// The loop's request stands for the whole way to the destination, and its reply for the way back.
    fn hit_attempt(&mut self, fault: Fault, id: MessageId, before: &World) {
        use MessageKind::{Ack, Reply, Request, Write};
        let Some(target) = before.target_of(id) else { return };
        let on = |kind, fault| Move::on(MessageId { kind, number: target.attempt }, fault);
        let has_ledger = matches!(before, World::Direct(world) if world.service.is_some());
        let hits: &[Move] = match (before, target.kind) {
            (World::Served(world), Request) if world.operation.is_none() => match fault {
                Fault::Drop => &[Move::on(MessageId { kind: Request, number: 1 }, fault)],
                _ => &[],
            },
            _ if target.effect != self.effect => &[],
            (World::Served(world), Ack) if !world.is_at_work(target.attempt.into()) => {
                &[on(Reply, Fault::Drop)]
            }
            (World::Served(_), Ack) => &[on(Reply, fault)],
            (_, Write) => &[on(Request, fault)],
            (World::Served(_), _) => &[],
            (_, Request) if has_ledger && fault == Fault::Deliver => &[],
            (_, Request) => &[on(Request, fault)],
            (_, Ack) if fault == Fault::Drop => &[on(Reply, fault)],
            (World::Direct(world), Reply) if world.has_queued(id.number) => &[on(Reply, fault)],
            // A request that a key or a ledger turned away would have been carried out.
            (_, Reply) => &[on(Request, Fault::Deliver), on(Reply, fault)],
            _ => &[],
        };
        self.faults.extend(hits);
    }

    /// Advances both worlds from one timer to the next, so that each sees the other's attempts.
    fn pass_time(&mut self, until: Time) {
        self.real.try_move(Move::Wait(Span::ZERO));
        let mut now = self.real.now();
        while now < until {
            self.deliver_extra_attempts();
            self.is_done |= self.own().caller.verdict.is_some();
            let timers = self.real.next_timer().into_iter().chain(self.naive.next_timer());
            let next = timers.filter(|at| *at > now).fold(until, Time::min);
            self.real.try_move(Move::Wait(next.since(now)));
            self.naive.try_move(Move::Wait(next.since(now)));
            self.meet_faults();
            now = next;
        }
    }

    /// Makes each fault that has become possible, and any retry that follows from it.
    fn meet_faults(&mut self) {
        loop {
            self.naive.try_move(Move::Wait(Span::ZERO));
            match self.faults.iter().position(|fault| self.naive.try_move(*fault)) {
                Some(met) => _ = self.faults.remove(met),
                None => return,
            }
        }
    }

    fn deliver_extra_attempts(&mut self) {
        let shared = self.real.attempts_begun();
        let is_extra = |id: &MessageId| id.number > shared;
        while (self.naive.in_flight().into_iter().filter(is_extra))
            .any(|id| self.naive.try_move(Move::on(id, Fault::Deliver)))
        {
            self.meet_faults();
        }
    }
}
