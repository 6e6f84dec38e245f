//! What can happen next to a caller and the service that it calls.
//!
//! A handler that crashes is one whose write is never answered.

use super::choice::Choice;
use super::plan::Plan;
use crate::world::direct::{Body, Direct};
use crate::{Fault, MessageKind, Move, Plain};

pub(super) fn choices(world: &Direct, plan: &Plan) -> Vec<Choice> {
    let (caller, now) = (&world.caller, world.network.now);
    let record = world.service.as_ref().and_then(|service| service.record.as_ref());
    let expiry = record.and_then(|record| record.operation.next_expiry()).filter(|at| *at > now);
    let wait = caller.wake.or(expiry).filter(|at| *at > now);
    let mut choices: Vec<Choice> =
        wait.map(|at| Move::Wait(at.since(now)).into()).into_iter().collect();
    let is_resumed = caller.calls > 1;
    // The resumed call is followed until it sends a second time.
    if is_resumed && world.evidence().generation() > 1 {
        return Vec::new();
    }
    // A call whose lookups are past the bound hears nothing more, so all else can wait for its end.
    let is_deaf = caller.wake.is_some()
        && world.network.issued(MessageKind::Lookup) > plan.bounds.lookups * 2;
    let has_lease =
        record.and_then(|record| record.operation.lease()).is_some_and(|it| it.expires_at > now);
    for packet in &world.network.in_flight {
        let id = packet.id;
        let on = |fault: Fault| Choice::from(Move::on(id, fault));
        match packet.body {
            // Slow replies are covered without a service. Here each is prompt or lost.
            Body::Reply(..) | Body::Cancel { .. } => {
                return vec![on(Fault::Deliver), on(Fault::Drop)];
            }
            Body::Lookup { .. } => {
                return vec![Choice::answered(id, Fault::Deliver, Fault::Deliver), on(Fault::Drop)];
            }
            _ if is_deaf => {}
            Body::Request { .. }
                if world.network.issued(MessageKind::Write) >= plan.bounds.writes => {}
            Body::Write(_) => {
                choices.extend([
                    on(Fault::Deliver),
                    Choice::answered(id, Fault::Deliver, Fault::Deliver),
                ]);
                if id.number == 1 {
                    let faults = [Fault::Overload, Fault::Reject];
                    choices.extend(faults.map(|fault| Choice::answered(id, fault, Fault::Deliver)));
                    choices.push(Choice::answered(id, Fault::Deliver, Fault::Garble));
                }
            }
            // One that was not prompt comes after the lease.
            Body::Ack(..) if has_lease => {}
            _ => choices.push(on(Fault::Deliver)),
        }
    }
    if !is_resumed && caller.token.is_some() {
        choices.push(Move::Plain(Plain::Resume).into());
    }
    choices
}
