//! Plays a scenario's steps in a world, and compares the result with what the file expects.

use std::fmt;

use serde::Serialize;

use crate::world::served::Body;
use crate::world::{Log, World};
use crate::{
    Expectation, Fault, Frame, Move, Party, Run, Scenario, ScenarioError, Step, Violation,
    WorkerMove,
};

/// A step that did not turn out as its file says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mismatch {
    /// Counted from 1.
    pub step: usize,
    pub field: &'static str,
    pub expected: String,
    pub actual: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, field, expected, actual } = self;
        write!(f, "step {step}: expected {field} {expected}, got {actual}")
    }
}

impl Scenario {
    /// Plays the shared steps and one ending, by default the first.
    pub fn run(&self, ending: Option<&str>) -> Result<Run, ScenarioError> {
        let mut world = World::new(self)?;
        let names = self.effects.iter().map(|effect| effect.name.clone());
        let mut log = Log::recording(names.filter(|_| self.effects.len() > 1).collect());
        let (mut frames, mut violations) = (Vec::new(), Vec::new());
        for (path, step) in self.steps_of(ending)? {
            log.begin_step(frames.len());
            if let Some(at) = step.at {
                let fail = |message: String| ScenarioError::new(format!("{path}.at"), message);
                if at < world.now() {
                    return Err(fail(format!("time cannot go back from {} to {at}", world.now())));
                }
                world.apply(Move::Wait(at.since(world.now())), &mut log).map_err(fail)?;
            }
            for (index, chosen) in step.moves.iter().enumerate() {
                annotate(*chosen, &world, &mut log);
                world.apply(*chosen, &mut log).map_err(|why| {
                    ScenarioError::new(format!("{path}.do.{index}"), format!("`{chosen}`: {why}"))
                })?;
                if let Move::Message { id, .. } = chosen
                    && world.is_down(log.effect)
                {
                    log.answered_by_gateway(*id);
                }
            }
            for property in world.broken().and(world.broken_if_left()).iter() {
                if violations.iter().all(|seen: &Violation| seen.property != property) {
                    violations.push(Violation { property, step: frames.len() + 1 });
                }
            }
            frames.push(world.frame(self, &step.say, &log));
        }
        if frames.is_empty() {
            return Err(ScenarioError::new("steps", "a scenario needs at least one step"));
        }
        Ok(log.into_run(frames, violations))
    }

    /// Where a run of this scenario differs from the file's expectations.
    pub fn mismatches(&self, ending: Option<&str>, run: &Run) -> Vec<Mismatch> {
        let steps = self.steps_of(ending).unwrap_or_default();
        let compared = steps.iter().zip(&run.frames).enumerate();
        compared
            .filter_map(|(index, ((_, step), frame))| {
                Some(step.expect.as_ref()?.compare(index + 1, frame, run))
            })
            .flatten()
            .collect()
    }

    /// The ways through the scenario: each ending's id, or a single `None`.
    pub fn ending_ids(&self) -> Vec<Option<&str>> {
        let ids: Vec<_> = self.endings.iter().map(|ending| Some(ending.id.as_str())).collect();
        if ids.is_empty() { vec![None] } else { ids }
    }

    /// Each step on the way to an ending, with its path in the file.
    pub fn steps_of(&self, ending: Option<&str>) -> Result<Vec<(String, &Step)>, ScenarioError> {
        let wanted = |id: &str| ending.is_none_or(|wanted| id.eq_ignore_ascii_case(wanted));
        let found = self.endings.iter().enumerate().find(|(_, ending)| wanted(&ending.id));
        if let (Some(id), None) = (ending, found) {
            let known: Vec<_> = self.ending_ids().into_iter().flatten().collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(ScenarioError::new(
                "",
                format!("there is no ending `{id}`; the endings are: {known}"),
            ));
        }
        let shared = self.steps.iter().enumerate().map(|(n, step)| (format!("steps.{n}"), step));
        let own = found.into_iter().flat_map(|(index, ending)| {
            let numbered = ending.steps.iter().enumerate();
            numbered.map(move |(n, step)| (format!("endings.{index}.steps.{n}"), step))
        });
        Ok(shared.chain(own).collect())
    }
}

/// Records what a reader needs to follow a move, and a search has no use for.
fn annotate(chosen: Move, world: &World, log: &mut Log) {
    log.effect = effect_of(chosen, world).unwrap_or(0);
    match chosen {
        Move::Message { fault: Fault::Duplicate, id, .. } => log.copied(world.now(), id),
        Move::Message { fault: Fault::Deny, id, .. } => log.intercepted(id, Party::Gateway),
        Move::Message { fault: Fault::Cut | Fault::BreakOff, id, .. } => log.cut_short(id),
        _ => {}
    }
}

/// The effect whose destination a move reaches.
fn effect_of(chosen: Move, world: &World) -> Option<usize> {
    let World::Served(world) = world else { return None };
    match chosen {
        Move::Worker { worker, does: WorkerMove::Sends, .. } => {
            Some(world.workers.get(usize::from(worker).checked_sub(1)?)?.prepared?.effect)
        }
        Move::Destination { effect, .. } | Move::Look { effect } | Move::Worker { effect, .. } => {
            Some(effect)
        }
        Move::Message { id, .. } => {
            match world.network.in_flight.iter().find(|packet| packet.id == id)?.body {
                Body::Write(write) | Body::Ack(write, _) => Some(write.effect),
                Body::Lookup(lookup) | Body::Answer(lookup, _) => Some(lookup.effect()),
                Body::Request(..) | Body::Cancel => None,
            }
        }
        _ => None,
    }
}

impl Expectation {
    fn compare(&self, step: usize, frame: &Frame, run: &Run) -> Vec<Mismatch> {
        fn text(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        let seen = frame.assessment;
        let held = self.state.filter(|state| frame.states.contains(state));
        let broken = run.violations.iter().filter(|violation| violation.step <= step);
        let broken = broken.map(|violation| violation.property).find(|p| Some(*p) == self.breaks);
        let stopped_by = frame.outcome.and_then(|outcome| outcome.stopped_by);
        let effects: u32 = frame.effects.iter().map(|effect| effect.count).sum();
        [
            ("advice", text(self.advice), text(Some(seen.retry_advice))),
            ("reason", text(self.reason), text(Some(seen.reason))),
            ("state", text(self.state), text(held.or(Some(frame.status.state)))),
            ("terminal_class", text(self.terminal_class), text(seen.terminal_class)),
            ("stopped_by", text(self.stopped_by), text(stopped_by)),
            ("breaks", text(self.breaks), text(broken)),
            ("verdict", text(self.verdict), text(Some(seen.verdict))),
            ("effects", text(self.effects), text(Some(effects))),
        ]
        .into_iter()
        .filter(|(_, expected, actual)| expected != actual)
        .filter_map(|(field, expected, actual)| {
            let actual = actual.unwrap_or_else(|| "none".to_owned());
            Some(Mismatch { step, field, expected: expected?, actual })
        })
        .collect()
    }
}
