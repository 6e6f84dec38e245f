//! New scenarios from old: one ending alone, another destination, or a fork with other moves.

use std::collections::VecDeque;
use std::ops::Range;

use policy_core::policy::PolicyBuilder;
use policy_core::{Destination, Time};

use crate::sequel::{arrives, has_ended, sequel};
use crate::world::{Log, Target, World};
use crate::{Fault, MessageId, Move, Scenario, ScenarioError, Step};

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
    sent: Vec<Sent>,
}

struct Sent {
    target: Target,
    /// From the step that sent it to the last that moved it, or to the end if none did.
    steps: Range<usize>,
    /// The first timer that was set when it left.
    timer: Option<Time>,
    /// It was left in flight until that had fired, which is a fault too.
    is_late: bool,
    /// The moves on it that the rerun has yet to make.
    faults: VecDeque<Move>,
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
        let step = self.steps.len();
        let hit = if let Move::Message { id, .. } = chosen { world.target_of(id) } else { None };
        if let Some(sent) = hit.and_then(|target| self.find(target)) {
            sent.is_late &=
                !sent.faults.is_empty() || sent.timer.is_some_and(|it| it <= world.now());
            sent.steps.end = step;
            sent.faults.push_back(chosen);
        }
        world.try_move(chosen);
        for (_, target) in world.targets() {
            let (steps, timer) = (step..usize::MAX, world.next_timer());
            if self.find(target).is_none() {
                self.sent.push(Sent {
                    target,
                    steps,
                    timer,
                    is_late: true,
                    faults: VecDeque::new(),
                });
            }
        }
        hit
    }

    fn find(&mut self, target: Target) -> Option<&mut Sent> {
        self.sent.iter_mut().find(|sent| sent.target == target)
    }

    /// Makes the script's next move on a message, if it has one left and that is still possible.
    fn hit(&mut self, id: MessageId, world: &mut World) -> Option<Move> {
        let Move::Message { fault, hint, .. } =
            self.find(world.target_of(id)?)?.faults.pop_front()?
        else {
            return None;
        };
        let chosen = Move::Message { fault, id, hint };
        std::iter::once(chosen).chain(answered_at_once(chosen)).find(|it| world.try_move(*it))
    }

    /// A message that leaves earlier or later than in the script meets its faults at once, so that
    /// the wait for their step does not become a delay that nobody wrote.
    fn hurry(&mut self, step: usize, id: MessageId, world: &mut World) -> Option<Move> {
        if let Some(Sent { steps, is_late, faults, .. }) = self.find(world.target_of(id)?) {
            let is_off_schedule = step >= steps.end || (step < steps.start && !*is_late);
            if !is_off_schedule || faults.is_empty() {
                return None;
            }
        }
        self.hit(id, world).or_else(|| arrives(world, id).filter(|it| world.try_move(*it)))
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
        let mut script = Script::of(self)?;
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
        let steps = std::mem::take(&mut script.steps);
        for (step, (Step { at, .. }, moves)) in self.steps.iter().zip(steps).enumerate() {
            if let Some(at) = at {
                world.try_move(Move::Wait(at.since(world.now())));
            }
            let mut made =
                Vec::from_iter(moves.into_iter().filter_map(|(chosen, target)| match chosen {
                    Move::Message { .. } => script.hit(world.message_at(target?)?, &mut world),
                    Move::Look { .. } if destination == Destination::Opaque => None,
                    _ => world.try_move(chosen).then_some(chosen),
                }));
            let hurried = std::iter::from_fn(|| {
                world.in_flight().into_iter().find_map(|id| script.hurry(step, id, &mut world))
            });
            made.extend(hurried.take(MOST_UNSCRIPTED_DELIVERIES));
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
        fork.steps.extend(moves.iter().map(|&chosen| match world.attempt(chosen) {
            Ok(()) => Step { moves: vec![chosen], ..Step::default() },
            Err(why) => Step {
                say: format!("Here, “{chosen}” is not possible: {why}."),
                ..Step::default()
            },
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
