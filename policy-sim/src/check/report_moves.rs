//! What can happen next to a durable call whose destination queues its work, and reports later.
//!
//! One process runs at a time, and can die after a send. A webhook can come between any two of its
//! actions. `storage_moves` has the races between processes.

use policy_core::Time;
use policy_core::serving::durable::{Action, Stage};

use super::choice::Choice;
use crate::world::direct::{self, Body, Direct};
use crate::world::durable::Durable;
use crate::{Fault, MessageId, MessageKind, Move, Plain, WorkerMove};

const MAX_WEBHOOKS: u8 = 2;
/// The caller's, and two more to ask, to give up, to send again or to run the hook.
const MAX_TURNS: u16 = 3;

pub(super) fn choices(world: &Direct, durable: &Durable) -> Vec<Choice> {
    let does = |does: WorkerMove| Choice::from(Move::Worker { worker: 1, does, effect: 0 });
    let mut choices = match durable.workers[0].machine.as_deref().map(|it| it.action()) {
        _ if world.caller.wake.is_some() => during_a_send(world),
        // Put off, these would only see what they could have seen in a later turn.
        Some(Action::Read | Action::Sleep(_) | Action::Send(_)) => {
            return vec![does(WorkerMove::Steps)];
        }
        Some(_) if durable.turns == 1 => vec![does(WorkerMove::Steps), does(WorkerMove::Crashes)],
        Some(_) => vec![does(WorkerMove::Steps)],
        None => between_turns(world, durable),
    };
    for job in world.jobs.iter().filter(|job| job.has_committed.is_none()) {
        let id = MessageId { kind: MessageKind::Request, number: job.request };
        choices.extend([Fault::Deliver, Fault::Reject].map(|end| Choice::from(Move::on(id, end))));
    }
    if durable.webhooks.count < MAX_WEBHOOKS {
        use Plain::*;
        let webhooks: &[Plain] = match world.jobs.len() {
            0 => &[],
            1 if durable.was_misled => &[WebhookArrives, WebhookArrivesByKey],
            1 => &[WebhookArrives, WebhookArrivesByKey, StaleWebhookArrives, FalseWebhookArrives],
            _ => &[
                WebhookArrives,
                WebhookArrivesByKey,
                FirstWebhookArrives,
                FirstWebhookArrivesByKey,
            ],
        };
        choices.extend(webhooks.iter().map(|webhook| Choice::from(Move::Plain(*webhook))));
    }
    choices
}

fn during_a_send(world: &Direct) -> Vec<Choice> {
    let next = world.network.in_flight.iter().find_map(|packet| {
        let on = |fault: Fault| Choice::from(Move::on(packet.id, fault));
        Some(match packet.body {
            Body::Request { ended: None, stage: direct::Stage::Travelling, .. } => {
                vec![on(Fault::Queue), Choice::answered(packet.id, Fault::Deliver, Fault::Deliver)]
            }
            Body::Reply(..) => vec![on(Fault::Deliver), on(Fault::Drop)],
            Body::Lookup { .. } => {
                vec![Choice::answered(packet.id, Fault::Deliver, Fault::Deliver)]
            }
            _ => return None,
        })
    });
    next.unwrap_or_else(|| world.caller.wake.into_iter().map(|at| wait(world, at)).collect())
}

fn between_turns(world: &Direct, durable: &Durable) -> Vec<Choice> {
    let Some(record) = durable.record().filter(|_| durable.turns < MAX_TURNS) else {
        return Vec::new();
    };
    let (now, standing) = (world.network.now, record.standing());
    let works = Move::Worker { worker: 1, does: WorkerMove::Claims, effect: 0 };
    let stops = durable.due_after(now).into_iter().chain(standing.waits_until);
    let mut choices: Vec<_> = stops
        .filter(|at| *at > now)
        .map(|at| Choice(Move::Wait(at.since(now)), Some(works)))
        .collect();
    choices.extend(durable.is_due(now).then(|| Choice::from(works)));
    if matches!(standing.stage, Stage::Waiting | Stage::Review) && !durable.was_misled {
        let people = [Plain::PersonResolves, Plain::PersonGivesUp];
        choices.extend(people.map(|person| Choice::from(Move::Plain(person))));
    }
    choices
}

fn wait(world: &Direct, until: Time) -> Choice {
    Move::Wait(until.since(world.network.now)).into()
}
