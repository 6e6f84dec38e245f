//! The loop that most code has, run through a scenario's faults.
//!
//! It is the real engine under a policy that repeats at once after any error or timeout, and it
//! sends no key or condition. Its nth request meets whatever befell the scenario's nth write: at
//! once for a retry that met it as it was sent, and otherwise no sooner than in the scenario. A
//! retry that the scenario never sent gets through.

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
            self.steps.iter().enumerate().map(|(index, step)| {
                loops.iter_mut().map(|naive| naive.play(index, step)).collect()
            });
        Ok(tallies.collect())
    }
}

struct Loop {
    world: World,
    effect: usize,
    /// The kinds of message that carry the effect and its answer in the scenario.
    carriers: [MessageKind; 2],
    /// The number and step of each of the scenario's writes of this effect, in order.
    writes: Vec<(u16, usize)>,
    /// Faults that wait for the loop to send the message that they befall.
    due: Vec<Move>,
    has_called: bool,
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
        let writes = sent.filter_map(|message| {
            message.id.filter(|id| id.kind == carriers[0]).map(|id| (id.number, message.sent.step))
        });
        let mut naive = Self {
            world: World::new(&alone)?,
            effect,
            carriers,
            writes: writes.collect(),
            due: Vec::new(),
            has_called: false,
        };
        for (index, step) in scenario.steps.iter().enumerate() {
            let faults = step.moves.iter().filter_map(|chosen| naive.counterpart(*chosen, index));
            let prompt: Vec<_> = faults.filter(|(_, is_prompt)| *is_prompt).collect();
            naive.due.extend(prompt.into_iter().map(|(fault, _)| fault));
        }
        Ok(naive)
    }

    fn play(&mut self, index: usize, step: &Step) -> NaiveTally {
        if let Some(at) = step.at {
            self.pass_time(at);
        }
        for &chosen in &step.moves {
            self.follow(chosen, index);
            self.catch_up();
        }
        let World::Direct(world) = &self.world else { unreachable!("the loop has a policy") };
        NaiveTally {
            attempts: world.network.issued(MessageKind::Request).into(),
            effects: world.store.applied,
            reports_success: world.caller.verdict.map(|verdict| verdict == Verdict::Succeeded),
        }
    }

    fn follow(&mut self, chosen: Move, step: usize) {
        use Plain::*;
        match chosen {
            Move::Wait(span) => self.pass_time(self.world.now() + span),
            // A later call is the scenario's way of retrying, and the loop has its own.
            Move::Plain(Call | CallWithAnotherIntent | CallWithoutKey) if !self.has_called => {
                self.has_called = self.world.try_move(Move::Plain(Call));
            }
            Move::Plain(Cancel | CallerPauses | CallerWakes | CallerCrashes) => {
                self.world.try_move(chosen);
            }
            Move::Destination { change, effect } if effect == self.effect => {
                self.world.try_move(Move::Destination { change, effect: 0 });
            }
            _ => {
                let delayed = self.counterpart(chosen, step).filter(|(_, is_prompt)| !is_prompt);
                self.due.extend(delayed.map(|(fault, _)| fault));
            }
        }
    }

    /// The same fault on the loop's own message, and whether it met a retry as that was sent.
    fn counterpart(&self, chosen: Move, step: usize) -> Option<(Move, bool)> {
        let Move::Message { fault, id, .. } = chosen else { return None };
        let direction = self.carriers.iter().position(|kind| *kind == id.kind)?;
        let nth = self.writes.iter().position(|(number, _)| *number == id.number)?;
        let kind = [MessageKind::Request, MessageKind::Reply][direction];
        let own = MessageId { kind, number: nth as u16 + 1 };
        Some((Move::on(own, fault), nth > 0 && self.writes[nth].1 == step))
    }

    fn pass_time(&mut self, until: Time) {
        while let World::Direct(world) = &self.world
            && let Some(timer) = world.next_timer().filter(|timer| *timer <= until)
            && self.world.try_move(Move::Wait(timer.since(self.world.now())))
        {
            self.catch_up();
        }
        self.world.try_move(Move::Wait(until.since(self.world.now())));
    }

    /// Makes every move that has become possible, including a retry that is due at once.
    fn catch_up(&mut self) {
        // The first attempt takes as long as the scenario's does, even if that never writes.
        let scripted = self.writes.len().max(1);
        loop {
            self.world.try_move(Move::Wait(Span::ZERO));
            if let Some(made) = self.due.iter().position(|due| self.world.try_move(*due)) {
                self.due.remove(made);
                continue;
            }
            let in_flight = self.world.in_flight().into_iter();
            let mut unscripted = in_flight.filter(|id| usize::from(id.number) > scripted);
            if !unscripted.any(|id| self.world.try_move(Move::on(id, Fault::Deliver))) {
                return;
            }
        }
    }
}
