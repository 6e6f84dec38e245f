//! What can happen next to a service and its workers.
//!
//! A worker that pauses or crashes is one that is not chosen, and one that pauses between its
//! dispatch and its send is a write that is delivered late.

use policy_core::Time;
use policy_core::serving::Duty;

use super::choice::Choice;
use super::plan::{Focus, Plan};
use crate::world::served::{Body, Served};
use crate::{Fault, MessageId, MessageKind, Move, Plain, WorkerMove};

pub(super) fn choices(world: &Served, plan: &Plan) -> Vec<Choice> {
    let Some(operation) = &world.operation else { return Vec::new() };
    let (network, bounds) = (&world.network, plan.bounds);
    let next = |kind: MessageKind| MessageId { kind, number: network.issued(kind) + 1 };
    let at_once = |plain: Plain, kind: MessageKind| {
        Choice(Move::Plain(plain), Some(Move::on(next(kind), Fault::Deliver)))
    };
    let mut choices: Vec<Choice> = Vec::new();

    let settles = world
        .ended_at
        .last()
        .zip(world.stores[0].contract.settle_time())
        .map(|(ended, time)| *ended + time);
    let stops = [operation.next_expiry(), settles].into_iter().flatten();
    if let Some(stop) = stops.filter(|stop| *stop > network.now).min() {
        choices.push(Move::Wait(stop.since(network.now)).into());
    }
    for packet in &network.in_flight {
        // Stale answers are covered where workers are replaced. Here each is prompt or lost.
        if plan.focus == Focus::Outage && matches!(packet.body, Body::Answer(..) | Body::Ack(..)) {
            let fates = [Fault::Deliver, Fault::Garble, Fault::Drop];
            return fates.map(|fate| Move::on(packet.id, fate).into()).into();
        }
        choices.push(Move::on(packet.id, Fault::Deliver).into());
        if matches!(packet.body, Body::Write(_)) && packet.id.number == 1 {
            choices.push(Choice::answered(packet.id, Fault::Reject, Fault::Deliver));
        }
    }
    let work = |worker: u8, does: WorkerMove, effect: usize| {
        Choice::from(Move::Worker { worker, does, effect })
    };
    for (worker, state) in (1..=bounds.workers).zip(&world.workers) {
        if state.generation.is_some() {
            if network.issued(MessageKind::Write) < bounds.writes
                && state.next_effect < bounds.effects
            {
                choices.push(work(worker, WorkerMove::Dispatches, state.next_effect));
            }
            // Stopping early is the same as a lease running out, but for the time.
            if state.next_effect == bounds.effects || plan.focus.cancels() {
                choices.push(work(worker, WorkerMove::Stops, 0));
            }
            if plan.focus == Focus::Regions {
                let is_in_region = world.granted.is_some_and(|grant| grant.region_ends.is_some());
                let region =
                    if is_in_region { WorkerMove::LeavesRegion } else { WorkerMove::EntersRegion };
                // Only until the first deadline, or a worker could go on for ever.
                let is_early = network.now.elapsed() <= world.rules.lease.divided_by(2);
                let moves = [WorkerMove::Finishes, region, WorkerMove::Renews];
                choices.extend(
                    moves.into_iter().filter(|_| is_early).map(|does| work(worker, does, 0)),
                );
            }
        }
    }
    // Workers are alike, so they take turns, and the one before stays stale.
    let turn = operation.evidence().generation() % u32::from(bounds.workers);
    let is_canceling = plan.focus.cancels();
    let attempts = if is_canceling { 1 } else { bounds.attempts };
    if network.issued(MessageKind::Write) < bounds.writes
        && operation.evidence().generation() < attempts
    {
        choices.push(work(turn as u8 + 1, WorkerMove::Claims, 0));
    }

    if let Duty::Reconcile { effect } = operation.duty()
        && network.issued(MessageKind::Lookup) < bounds.lookups
    {
        // The earliest reading gives the stalest answer.
        choices.push(Choice(
            Move::Look { effect },
            Some(Move::on(next(MessageKind::Lookup), Fault::Deliver)),
        ));
    }
    if plan.focus == Focus::Outage && operation.duty() == Duty::Review {
        choices.push(Move::Plain(Plain::PersonResolves).into());
        // Once, or the windows would never end.
        let is_first_window = network.now.elapsed() < world.rules.reconcile_window.times(2);
        choices.extend(is_first_window.then(|| Choice::from(Move::Plain(Plain::PersonReopens))));
    }
    if is_canceling && operation.result().is_none() {
        if network.issued(MessageKind::Request) == 1
            && operation.evidence().cancellation().is_some()
        {
            choices.push(at_once(Plain::Call, MessageKind::Request));
        }
        if network.issued(MessageKind::Cancel) == 0 {
            choices.push(at_once(Plain::Cancel, MessageKind::Cancel));
        }
    }
    choices
}

/// Drops the answers that no worker is left to hear, and times that bound nothing.
pub(super) fn forget_what_cannot_matter(world: &mut Served) {
    let can_land = |generation: u32| {
        world.network.in_flight.iter().any(
            |packet| matches!(packet.body, Body::Write(write) if write.generation == generation),
        )
    };
    let (rules, latest) = (world.rules, world.ended_at.len() as u32);
    let settle_time = world.stores[0].contract.settle_time();
    let round = rules.lease + rules.reconcile_window + settle_time.unwrap_or_default();
    let longest_run = round.times(u64::from(rules.max_attempts) + 1);
    world.stores.iter_mut().for_each(|store| store.forget_expiry_beyond(longest_run));
    let keys_can_expire = world.stores[0].contract.key_retention() <= longest_run;
    for (generation, ended) in (1..).zip(&mut world.ended_at) {
        let bounds_a_write = can_land(generation) && (settle_time.is_some() || keys_can_expire);
        let bounds_a_lookup = generation == latest && settle_time.is_some();
        if !bounds_a_write && !bounds_a_lookup {
            *ended = Time::ZERO;
        }
    }
    let workers = &world.workers;
    world.network.in_flight.retain(|packet| match packet.body {
        Body::Ack(write, _) => {
            workers[usize::from(write.worker) - 1].generation == Some(write.generation)
        }
        _ => true,
    });
}
