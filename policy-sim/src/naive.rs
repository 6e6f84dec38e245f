//! The loop that most code has, run through a scenario's faults.
//!
//! It is the real engine under a policy that repeats at once after any error or timeout, and it
//! sends no key or condition. Its nth request meets whatever befell the scenario's nth write. The
//! first meets it when the scenario's did, and a retry meets it as long after being sent. A retry
//! that met no fault in the scenario, or was never sent there, gets through.

use policy_core::evidence::Verdict;
use policy_core::policy::{Delivery, PolicyBuilder};
use policy_core::{Destination, Policy, Span, Time};

use crate::storm::Baseline;
use crate::world::World;
use crate::{
    EffectSetup, Fault, MessageId, MessageKind, Move, Plain, Run, Scenario, ScenarioError, Step,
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
    /// For each step of `run`, which is of a scenario with no endings, a tally for each effect.
    pub fn naive_loop(&self, run: &Run) -> Result<Vec<Vec<NaiveTally>>, ScenarioError> {
        let effects = 0..self.effects.len().max(1);
        let mut loops: Vec<_> =
            effects.map(|effect| Loop::new(self, run, effect)).collect::<Result<_, _>>()?;
        let tallies =
            self.steps.iter().map(|step| loops.iter_mut().map(|it| it.play(step)).collect());
        Ok(tallies.collect())
    }
}

struct Loop {
    world: World,
    effect: usize,
    /// The scenario's faults, on the loop's own messages. Each waits until it is due and possible.
    waiting: Vec<Waiting>,
    /// How many of the loop's requests have a counterpart in the scenario.
    scripted: usize,
    /// When each of the loop's requests was sent.
    sent_at: Vec<Time>,
    /// How many of the scenario's moves have been followed.
    followed: usize,
    has_called: bool,
}

struct Waiting {
    id: MessageId,
    fault: Fault,
    due: Due,
}

enum Due {
    /// Once this many of the scenario's moves have been followed.
    Moves(usize),
    /// This long after the request was sent.
    After(Span),
}

impl Loop {
    fn new(scenario: &Scenario, run: &Run, effect: usize) -> Result<Self, ScenarioError> {
        let (timeout, attempts, carriers) = match (scenario.direct_policy(), scenario.service) {
            (Some(policy), _) => (
                policy.timing().attempt_timeout,
                policy.max_attempts(),
                [MessageKind::Request, MessageKind::Reply],
            ),
            (None, rules) => (
                scenario.caller.deadline.unwrap_or(rules.unwrap_or_default().lease),
                Policy::default().max_attempts(),
                [MessageKind::Write, MessageKind::Ack],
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
        let sent = run.messages.iter().filter(|message| message.effect == effect);
        let writes: Vec<_> = sent
            .filter_map(|it| it.id.filter(|id| id.kind == carriers[0]).map(|id| (id, it.sent.at)))
            .collect();
        Ok(Self {
            world: World::new(&alone)?,
            effect,
            waiting: counterparts(scenario, carriers, &writes, paced.timing().attempt_timeout),
            // The first attempt takes as long as the scenario's does, even if that never writes.
            scripted: writes.len().max(1),
            sent_at: Vec::new(),
            followed: 0,
            has_called: false,
        })
    }

    fn play(&mut self, step: &Step) -> NaiveTally {
        if let Some(at) = step.at {
            self.pass_time(at);
        }
        for &chosen in &step.moves {
            self.follow(chosen);
            self.followed += 1;
            self.catch_up();
        }
        let World::Direct(world) = &self.world else { unreachable!("the loop has a policy") };
        NaiveTally {
            attempts: world.network.issued(MessageKind::Request).into(),
            effects: world.store.applied,
            reports_success: world.caller.verdict.map(|verdict| verdict == Verdict::Succeeded),
        }
    }

    fn follow(&mut self, chosen: Move) {
        use Plain::*;
        match chosen {
            Move::Wait(span) => self.pass_time(self.world.now() + span),
            // A later call is the scenario's way of retrying, and the loop has its own.
            Move::Plain(Call | CallDurably | CallWithAnotherIntent | CallWithoutKey)
                if !self.has_called =>
            {
                self.has_called = self.world.try_move(Move::Plain(Call));
            }
            Move::Plain(Cancel | CallerPauses | CallerWakes | CallerCrashes) => {
                self.world.try_move(chosen);
            }
            Move::Destination { change, effect } if effect == self.effect => {
                self.world.try_move(Move::Destination { change, effect: 0 });
            }
            _ => {}
        }
    }

    fn time_of(&self, waiting: &Waiting) -> Option<Time> {
        match waiting.due {
            Due::Moves(count) => (self.followed >= count).then_some(Time::ZERO),
            Due::After(delay) => {
                Some(*self.sent_at.get(usize::from(waiting.id.number) - 1)? + delay)
            }
        }
    }

    fn pass_time(&mut self, until: Time) {
        loop {
            let now = self.world.now();
            let faults = self.waiting.iter().filter_map(|waiting| self.time_of(waiting));
            let next = faults.chain(self.world.next_timer()).filter(|at| *at > now).min();
            let next = next.map_or(until, |next| next.min(until));
            if next <= now || !self.world.try_move(Move::Wait(next.since(now))) {
                return;
            }
            self.catch_up();
        }
    }

    /// Makes every move that has become possible, including a retry that is due at once.
    fn catch_up(&mut self) {
        loop {
            self.world.try_move(Move::Wait(Span::ZERO));
            let (now, World::Direct(world)) = (self.world.now(), &self.world) else { return };
            self.sent_at.resize(world.network.issued(MessageKind::Request).into(), now);
            let made = (0..self.waiting.len()).find(|&index| {
                let waiting @ &Waiting { id, fault, .. } = &self.waiting[index];
                self.time_of(waiting).is_some_and(|due| due <= now)
                    && self.world.try_move(Move::on(id, fault))
            });
            if let Some(made) = made {
                self.waiting.remove(made);
                continue;
            }
            let in_flight = self.world.in_flight().into_iter();
            let mut unscripted = in_flight.filter(|id| usize::from(id.number) > self.scripted);
            if !unscripted.any(|id| self.world.try_move(Move::on(id, Fault::Deliver))) {
                return;
            }
        }
    }
}

/// What befell `writes` and their answers, which are messages of the kinds in `carriers`.
fn counterparts(
    scenario: &Scenario,
    carriers: [MessageKind; 2],
    writes: &[(MessageId, Time)],
    timeout: Span,
) -> Vec<Waiting> {
    const OWN: [MessageKind; 2] = [MessageKind::Request, MessageKind::Reply];
    let (mut waiting, mut now, mut count) = (Vec::new(), Time::ZERO, 0);
    for step in &scenario.steps {
        now = step.at.unwrap_or(now);
        for chosen in &step.moves {
            count += 1;
            if let Move::Wait(span) = *chosen {
                now = now + span;
            } else if let Move::Message { fault, id, .. } = *chosen
                && let Some(direction) = carriers.iter().position(|kind| *kind == id.kind)
                && let Some(nth) = writes.iter().position(|(write, _)| write.number == id.number)
            {
                let id = MessageId { kind: OWN[direction], number: nth as u16 + 1 };
                let due =
                    if nth == 0 { Due::Moves(count) } else { Due::After(now.since(writes[nth].1)) };
                waiting.push(Waiting { id, fault, due });
            }
        }
    }
    // The loop retries sooner, so it must not time out on a write that has only just left.
    for (number, (_, sent)) in (1..).zip(writes).skip(1) {
        let is_sound = |it: &Waiting| it.id.number != number || it.fault == Fault::Deliver;
        if now.since(*sent) < timeout && waiting.iter().all(is_sound) {
            waiting.extend(OWN.map(|kind| Waiting {
                id: MessageId { kind, number },
                fault: Fault::Deliver,
                due: Due::After(now.since(*sent)),
            }));
        }
    }
    waiting
}
