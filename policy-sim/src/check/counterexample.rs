//! Turns a path through a world into a scenario that a person can read and replay.

use crate::{Expectation, Fault, MessageKind, Move, Property, Scenario, Step};

pub(super) fn write(world: &Scenario, groups: &[Vec<Move>], property: Property) -> Scenario {
    let mut scenario = world.clone();
    scenario.title = format!("Counterexample: {}", property.breach());
    scenario.question = format!("{}. Can that be broken?", property.promise());
    scenario.steps =
        groups.iter().map(|moves| Step { moves: moves.clone(), ..Step::default() }).collect();
    if property == Property::AdviceIsSafe {
        land_requests(&mut scenario);
    }
    let run = scenario.run(None).expect("the search has already made these moves");
    for (index, (step, frame)) in scenario.steps.iter_mut().zip(&run.frames).enumerate() {
        step.expect = Some(Expectation {
            advice: Some(frame.assessment.retry_advice),
            effects: Some(frame.effects.iter().map(|effect| effect.count).sum()),
            breaks: run
                .violations
                .iter()
                .find(|seen| seen.step == index + 1)
                .map(|seen| seen.property),
            ..Expectation::default()
        });
    }
    scenario.narrated_from(0).expect("it has just been run")
}

/// Advice is judged by what could still land, so a reader has to see it land.
fn land_requests(scenario: &mut Scenario) {
    let last = scenario.steps.len().saturating_sub(1);
    let Ok(mut world) = scenario.world_after(last) else { return };
    let requests = world.in_flight().into_iter().filter(|id| id.kind == MessageKind::Request);
    let landings = requests.map(|id| Move::on(id, Fault::Deliver));
    scenario.steps[last].moves.extend(landings.filter(|it| world.try_move(*it)));
}
