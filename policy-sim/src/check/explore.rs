//! Breadth-first search of one world, so that the first violation found is a shortest one.

use std::collections::{HashSet, VecDeque};

use foldhash::quality::FixedState;
use policy_core::evidence::Verdict;

use super::choice::Choice;
use super::doubt::{Doubts, History};
use super::fingerprint::fingerprint;
use super::plan::{Focus, Plan};
use super::report::{Reached, WorldReport};
use super::{
    caller_moves, durable_moves, paired_moves, report_moves, service_moves, storage_moves,
};
use crate::world::{Log, World};
use crate::{Move, Plain, Property};

/// A state that waits to be expanded, with what it owns on the heap.
const WAITING_BYTES: usize = 3_000;
/// A state's hashes and edge, in tables that may be half empty.
const SEEN_BYTES: usize = 64;

pub(super) enum Progress {
    Continuing,
    Exhausted,
    Broke(Property, u32),
}

#[derive(Clone, Hash)]
struct State {
    world: World,
    history: History,
}

/// How a state was first reached.
struct Edge {
    from: u32,
    /// A position in that state's choices.
    choice: u16,
    high_jitter: bool,
}

pub(super) struct Exploration {
    pub(super) plan: Plan,
    pub(super) doubts: Doubts,
    pub(super) has_succeeded: bool,
    seen: HashSet<u64, FixedState>,
    /// The records that are known to come to rest. Many states share each.
    resting: HashSet<u64, FixedState>,
    edges: Vec<Edge>,
    frontier: VecDeque<(u32, State)>,
}

impl Exploration {
    pub(super) fn new(plan: Plan) -> Self {
        let root = Edge { from: 0, choice: 0, high_jitter: false };
        let frontier = VecDeque::from([(0, initial_state(&plan))]);
        Self {
            plan,
            doubts: Doubts::default(),
            has_succeeded: false,
            seen: HashSet::default(),
            resting: HashSet::default(),
            edges: vec![root],
            frontier,
        }
    }

    pub(super) fn states(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.frontier.len() * WAITING_BYTES + self.states() * SEEN_BYTES
    }

    pub(super) fn summary(&self, exhausted: bool) -> WorldReport {
        WorldReport {
            name: self.plan.focus.name(),
            destination: self.plan.destination,
            states: self.states(),
            exhausted,
        }
    }

    pub(super) fn expand_one(&mut self, reached: &mut Reached) -> Progress {
        let Some((from, state)) = self.frontier.pop_front() else { return Progress::Exhausted };
        for (index, choice) in choices(&state.world, &self.plan).into_iter().enumerate() {
            for high_jitter in [false, true] {
                let Some(mut next) = take(&state, choice, high_jitter) else { break };
                let edge = Edge { from, choice: index as u16, high_jitter };
                let mut drew_jitter = false;
                let mut withheld = None;
                if let World::Direct(world) = &next.world {
                    drew_jitter = world.caller.latest.may_have_drawn_jitter;
                    withheld = next.history.withheld(world);
                    reached.signals.extend(world.caller.latest.signal);
                }
                let assessment = next.world.evidence().assess();
                reached.note(assessment);
                self.has_succeeded |= assessment.verdict == Verdict::Succeeded;
                let mut broken = next.world.broken().iter().next();
                let durable = next.world.durable().map(|durable| fingerprint(durable.record()));
                let stored = durable.or(next.world.stored().map(fingerprint));
                if stored.is_some_and(|stored| self.resting.insert(stored)) {
                    broken = broken.or(next.world.broken_if_left().iter().next());
                }

                forget_what_cannot_matter(&mut next, &self.plan);
                let node = self.edges.len() as u32;
                let is_new_doubt =
                    withheld.is_some_and(|withheld| self.doubts.note(withheld, node));
                let is_new = self.seen.insert(fingerprint(&next));
                if is_new || is_new_doubt || broken.is_some() {
                    self.edges.push(edge);
                }
                if let Some(property) = broken {
                    return Progress::Broke(property, node);
                }
                if is_new {
                    self.frontier.push_back((node, next));
                }
                if !drew_jitter {
                    break;
                }
            }
        }
        Progress::Continuing
    }

    /// The moves from an empty world to a state, in groups that happen together.
    pub(super) fn moves_to(&self, mut node: u32) -> Vec<Vec<Move>> {
        let mut path = Vec::new();
        while node != 0 {
            path.push(&self.edges[node as usize]);
            node = self.edges[node as usize].from;
        }
        let mut state = initial_state(&self.plan);
        let mut groups = vec![self.plan.opening.clone()];
        for edge in path.into_iter().rev() {
            let choice = choices(&state.world, &self.plan)[usize::from(edge.choice)];
            groups.push(moves(choice, edge.high_jitter).collect());
            state = take(&state, choice, edge.high_jitter).expect("this choice was taken before");
            forget_what_cannot_matter(&mut state, &self.plan);
        }
        groups
    }
}

fn initial_state(plan: &Plan) -> State {
    let mut world = World::new(&plan.scenario).expect("a plan has a policy or a service");
    for opening in &plan.opening {
        world.apply(*opening, &mut Log::default()).expect("any world allows its opening");
    }
    let mut state = State { world, history: History::default() };
    forget_what_cannot_matter(&mut state, plan);
    state
}

fn choices(world: &World, plan: &Plan) -> Vec<Choice> {
    match world {
        World::Direct(world) if matches!(plan.focus, Focus::Paired { .. }) => {
            paired_moves::choices(world, plan)
        }
        World::Direct(world) => match &world.durable {
            Some(durable) if plan.focus == Focus::Storage => storage_moves::choices(world, durable),
            Some(durable) if plan.focus == Focus::Reports => report_moves::choices(world, durable),
            Some(durable) => durable_moves::choices(world, durable, plan),
            None => caller_moves::choices(world, plan),
        },
        World::Served(world) => service_moves::choices(world, plan),
    }
}

fn moves(Choice(first, second): Choice, high_jitter: bool) -> impl Iterator<Item = Move> {
    let pin = |plain: Plain| high_jitter.then_some(Move::Plain(plain));
    [pin(Plain::JitterHigh), Some(first), second, pin(Plain::JitterLow)].into_iter().flatten()
}

fn take(state: &State, choice: Choice, high_jitter: bool) -> Option<State> {
    let mut next = state.clone();
    for chosen in moves(choice, high_jitter) {
        next.world.apply(chosen, &mut Log::default()).ok()?;
    }
    if let World::Direct(world) = &next.world {
        next.history.extend(world);
    }
    Some(next)
}

fn forget_what_cannot_matter(state: &mut State, plan: &Plan) {
    match &mut state.world {
        World::Direct(world) => {
            if matches!(plan.focus, Focus::Storage | Focus::Reports) {
                storage_moves::forget_what_cannot_matter(world);
            }
            caller_moves::forget_what_cannot_matter(world, plan);
            if world.caller.call.is_none() {
                state.history = History::default();
            }
        }
        World::Served(world) => service_moves::forget_what_cannot_matter(world),
    }
}
