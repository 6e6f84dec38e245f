//! New scenarios from old: one ending alone, another destination, or a fork with other moves.

use policy_core::Destination;
use policy_core::policy::PolicyBuilder;

use crate::sequel::{arrives, has_ended, sequel};
use crate::world::{Log, Target, World};
use crate::{Fault, Move, Scenario, ScenarioError, Step};

/// A lookup can prompt another as soon as it is answered, so prompt delivery has to stop somewhere.
const MOST_UNSCRIPTED_DELIVERIES: usize = 16;

/// These destinations are of no use without a reconcile hook. A key needs none.
pub(crate) fn needs_reconcile_hook(destination: Destination) -> bool {
    destination.can_prove_absence() && destination != Destination::IdempotencyKey
}

/// A request that was accepted has arrived, even where it now leaves no work for later.
fn answered_at_once(chosen: Move) -> Option<Move> {
    match chosen {
        Move::Message { id, fault: Fault::Accept | Fault::Queue, .. } => {
            Some(Move::on(id, Fault::Deliver))
        }
        _ => None,
    }
}

/// A scenario's moves, with what each one hit.
struct Script {
    steps: Vec<Vec<(Move, Option<Target>)>>,
    /// Every message that was ever in flight.
    sent: Vec<Target>,
}

impl Script {
    fn of(scenario: &Scenario) -> Result<Self, ScenarioError> {
        let mut world = World::new(scenario)?;
        let mut script = Self { steps: Vec::new(), sent: Vec::new() };
        for Step { at, moves, .. } in &scenario.steps {
            if let Some(at) = at {
                script.make(Move::Wait(at.since(world.now())), &mut world);
            }
            let aimed = moves.iter().map(|&chosen| (chosen, script.make(chosen, &mut world)));
            let aimed = aimed.collect();
            script.steps.push(aimed);
        }
        Ok(script)
    }

    fn make(&mut self, chosen: Move, world: &mut World) -> Option<Target> {
        let hit = if let Move::Message { id, .. } = chosen { world.target_of(id) } else { None };
        world.try_move(chosen);
        self.sent.extend(world.targets().into_iter().map(|(_, target)| target));
        hit
    }
}

impl Scenario {
    /// The shared steps and one ending, as a scenario with no endings.
    pub fn along(&self, ending: Option<&str>) -> Result<Self, ScenarioError> {
        let steps = self.steps_of(ending)?.into_iter().map(|(_, step)| step.clone()).collect();
        Ok(Self { steps, endings: Vec::new(), ..self.clone() })
    }

    /// The same faults against another kind of destination, in a scenario with no endings.
    ///
    /// The engine then sends other messages. A fault hits the same attempt as before, or is left
    /// out if that is no longer made. A message that the script never knew arrives within its step.
    /// If that leaves the call open, more steps carry it to an outcome.
    pub fn with_destination(&self, destination: Destination) -> Result<Self, ScenarioError> {
        let script = Script::of(self)?;
        let mut varied = Self { steps: Vec::new(), ..self.clone() };
        for effect in &mut varied.effects {
            (effect.destination, effect.behaves_as) = (Some(destination), None);
        }
        if let Some(policy) = self.direct_policy().cloned() {
            let policy = PolicyBuilder::from(policy).destination(destination).build();
            varied.policy = Some(policy.map_err(|error| ScenarioError::new("policy", error))?);
            varied.caller.reconciles |= needs_reconcile_hook(destination);
        }
        let mut world = World::new(&varied)?;
        for (Step { at, .. }, moves) in self.steps.iter().zip(script.steps) {
            if let Some(at) = at {
                world.try_move(Move::Wait(at.since(world.now())));
            }
            let mut made = Vec::new();
            for (mut chosen, target) in moves {
                if let Move::Message { id, .. } = &mut chosen {
                    let Some(same) = target.and_then(|it| world.message_at(it)) else { continue };
                    *id = same;
                }
                if world.try_move(chosen) {
                    made.push(chosen);
                } else {
                    made.extend(answered_at_once(chosen).filter(|it| world.try_move(*it)));
                }
            }
            for _ in 0..MOST_UNSCRIPTED_DELIVERIES {
                let unscripted =
                    world.targets().into_iter().filter(|(_, it)| !script.sent.contains(it));
                let mut deliveries = unscripted.map(|(id, _)| Move::on(id, Fault::Deliver));
                let Some(delivery) = deliveries.find(|m| world.try_move(*m)) else { break };
                made.push(delivery);
            }
            varied.steps.push(Step { at: *at, moves: made, ..Step::default() });
        }
        if !has_ended(&world) {
            varied.steps.extend(sequel(&mut world, arrives));
        }
        varied.narrated_from(0)
    }

    /// Keeps the steps up to the index `step` of a scenario with no endings, and then makes each of
    /// `moves` as a step of its own. One that is not possible is a step that says so.
    pub fn forked(&self, step: usize, moves: &[Move]) -> Result<Self, ScenarioError> {
        let mut world = self.world_after(step)?;
        let mut fork = Self { steps: self.steps[..=step].to_vec(), ..self.clone() };
        fork.steps.extend(moves.iter().map(|&chosen| {
            if world.try_move(chosen) {
                Step { moves: vec![chosen], ..Step::default() }
            } else {
                Step { say: format!("Here, “{chosen}” is not possible."), ..Step::default() }
            }
        }));
        fork.narrated_from(step + 1)
    }

    pub(crate) fn world_after(&self, step: usize) -> Result<World, ScenarioError> {
        let missing = || ScenarioError::new("", "the run does not have that many steps");
        let mut world = World::new(self)?;
        for Step { at, moves, .. } in self.steps.get(..=step).ok_or_else(missing)? {
            let wait = at.map(|at| Move::Wait(at.since(world.now())));
            for chosen in wait.iter().chain(moves) {
                let made = world.apply(*chosen, &mut Log::default());
                made.map_err(|why| ScenarioError::new("steps", why))?;
            }
        }
        Ok(world)
    }

    pub(crate) fn narrated_from(mut self, first: usize) -> Result<Self, ScenarioError> {
        let run = self.run(None)?;
        for step in first..self.steps.len() {
            if self.steps[step].say.is_empty() {
                let say = format!("{} {}", self.step_in_words(step), run.evidence_in_words(step));
                self.steps[step].say = say;
            }
        }
        Ok(self)
    }
}
