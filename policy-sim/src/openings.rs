//! The moves that a reader can make next.

use policy_core::Span;
use policy_core::call::KeyOrigin;

use crate::world::World;
use crate::world::direct::Direct;
use crate::world::served::{MAX_WORKERS, Served};
use crate::{Fault, Health, Move, Plain, Scenario, ScenarioError, WorkerMove};

/// No caller can keep its promises on a network that copies requests, so that is not on offer.
const FAULTS: [Fault; 8] = [
    Fault::Deliver,
    Fault::Drop,
    Fault::TimeOut,
    Fault::Reset,
    Fault::Refuse,
    Fault::Overload,
    Fault::Reject,
    Fault::Truncate,
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Openings {
    /// Each is possible. Letting time pass always is, and is not listed.
    pub moves: Vec<Move>,
    /// How long until a timeout, backoff, lease or deadline next ends.
    pub next_timer: Option<Span>,
}

impl Scenario {
    /// What can happen after the index `step` of a scenario with no endings.
    pub fn openings(&self, step: usize) -> Result<Openings, ScenarioError> {
        let world = self.world_after(step)?;
        let on_messages =
            world.in_flight().into_iter().flat_map(|id| FAULTS.map(|fault| Move::on(id, fault)));
        let own = match &world {
            World::Direct(direct) => caller_moves(direct),
            World::Served(served) => service_moves(served),
        };
        let timer = world.next_timer();
        let on_destinations = (0..self.effects.len().max(1)).flat_map(|effect| {
            [Health::GoesDown, Health::Lags, Health::Recovers]
                .map(|change| Move::Destination { change, effect })
        });
        let is_worth_making = |chosen: &Move| {
            let mut after = world.clone();
            // A worker that is refused changes nothing, and the refusal is the lesson.
            let asks_the_record = matches!(
                chosen,
                Move::Worker { does: WorkerMove::Claims | WorkerMove::Dispatches, .. }
            );
            after.try_move(*chosen) && (asks_the_record || after != world)
        };
        Ok(Openings {
            moves: on_messages.chain(own).chain(on_destinations).filter(is_worth_making).collect(),
            next_timer: timer.map(|at| at.since(world.now())).filter(|span| !span.is_zero()),
        })
    }
}

fn caller_moves(world: &Direct) -> Vec<Move> {
    use Plain::*;
    let caller = &world.caller;
    // Any other second call would vouch for its key as fresh, and the engine would believe it.
    let may_call = caller.calls == 0
        || ((world.setup.options.key == KeyOrigin::Supplied || caller.has_crashed())
            && world.store.contract.destination().absorbs_repeats());
    let moves: &[Plain] = match caller.wake {
        _ if caller.paused => &[CallerWakes, CallerCrashes],
        Some(_) => &[Cancel, CallerPauses, CallerCrashes],
        None if world.durable.is_some() => &[CallDurably, Cancel, PersonResolves],
        None if may_call => &[Call, Resume],
        None => &[Resume],
    };
    let mut moves: Vec<_> = moves.iter().copied().map(Move::Plain).collect();
    if !world.jobs.is_empty() {
        moves.extend([PersonGivesUp, WebhookArrives, WebhookArrivesByKey].map(Move::Plain));
    }
    if let Some(durable) = world.durable.as_ref().filter(|_| caller.wake.is_none()) {
        let worker = durable.running;
        let duties: &[WorkerMove] = match durable.workers[usize::from(worker) - 1].machine {
            Some(_) => &[WorkerMove::Steps, WorkerMove::Crashes],
            None => &[WorkerMove::Claims],
        };
        moves.extend(duties.iter().map(|&does| Move::Worker { worker, does, effect: 0 }));
    }
    moves
}

pub(crate) fn service_moves(world: &Served) -> Vec<Move> {
    use WorkerMove::*;
    let effects = 0..world.stores.len();
    let mut moves: Vec<_> = [Plain::Call, Plain::CallWithAnotherIntent, Plain::Cancel]
        .map(Move::Plain)
        .into_iter()
        .chain([Move::Plain(Plain::StoreRecovers)])
        .chain(effects.clone().map(|effect| Move::Look { effect }))
        .collect();
    // Each attempt gets a worker of its own while there are any, which keeps the drawing clear.
    let attempts = world.operation.as_ref().map_or(0, |it| it.evidence().generation() as usize);
    let next = (attempts..attempts + MAX_WORKERS)
        .map(|index| index % MAX_WORKERS)
        .find(|index| world.workers[*index].generation.is_none());
    for (index, state) in world.workers.iter().enumerate() {
        let act = |does, effect| Move::Worker { worker: index as u8 + 1, does, effect };
        if next == Some(index) {
            moves.push(act(Claims, 0));
        }
        if state.generation.is_some() {
            moves.extend(effects.clone().map(|effect| act(Dispatches, effect)));
            moves.extend([Checks, LeavesRegion, Stops, Pauses, Crashes].map(|does| act(does, 0)));
        }
        moves.extend([act(Wakes, 0), act(Sends, 0)]);
    }
    moves
}
