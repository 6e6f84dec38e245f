//! What can happen next to a caller that runs a policy.
//!
//! There is no move to drop a message, because one that is never delivered has been dropped.

use std::sync::Arc;

use policy_core::{Destination, Rng, Signal, Span, Time};

use super::choice::Choice;
use super::plan::{Focus, Plan};
use crate::world::direct::{Body, Direct, Stage};
use crate::{Fault, MessageId, MessageKind, Move, Plain};

/// The smallest step of time.
const TICK: Span = Span::from_millis(1);

pub(super) fn choices(world: &Direct, plan: &Plan) -> Vec<Choice> {
    let (caller, now) = (&world.caller, world.network.now);
    let is_running = caller.wake.is_some();
    let may_resume = plan.focus == Focus::Resume && caller.calls == 1 && caller.token.is_some();
    // Waiting comes first, so that of equally short counterexamples the one with a timeout wins.
    let mut choices: Vec<Choice> =
        stops(world, plan, may_resume).map(|stop| Move::Wait(stop.since(now)).into()).collect();
    // The first call has every fault in other worlds. Here it only has to end in doubt, and the
    // resumed call is followed until it sends a second time.
    let has_faults = plan.focus != Focus::Resume || caller.calls > 1;
    if caller.calls > 1 && plan.focus == Focus::Resume && world.evidence().generation() > 1 {
        return Vec::new();
    }
    for packet in &world.network.in_flight {
        let id = packet.id;
        let on = |fault: Fault| Choice::from(Move::on(id, fault));
        match packet.body {
            Body::Request { origin, ended, stage } => {
                if plan.focus == Focus::Hooks {
                    // Slow replies are covered without hooks. Here one is prompt or lost.
                    let fates =
                        [Fault::Drop].into_iter().chain(ended.is_none().then_some(Fault::Deliver));
                    choices.extend(fates.map(|fate| Choice::answered(id, Fault::Deliver, fate)));
                } else {
                    choices.push(on(Fault::Deliver));
                }
                if plan.focus == Focus::Layers && stage == Stage::Travelling && id.number == 1 {
                    choices.push(on(Fault::Duplicate));
                }
                if has_faults
                    && (stage == Stage::Travelling
                        || (stage, plan.focus) == (Stage::Copied, Focus::Layers))
                    && is_running
                    && origin.call == caller.calls
                {
                    request_faults(world, plan, id, ended.is_none(), &mut choices);
                }
                if plan.duplicates
                    && plan.focus == Focus::Faults
                    && stage == Stage::Travelling
                    && world.store.would_apply(origin.generation, now)
                {
                    choices.push(on(Fault::Duplicate));
                }
            }
            Body::Reply(_, reply)
                if reply.signal() == Signal::Success && plan.focus == Focus::Faults =>
            {
                choices.extend([on(Fault::Deliver), on(Fault::Truncate)]);
            }
            Body::Reply(..) if plan.focus == Focus::Replies => {
                choices.extend([Fault::Deliver, Fault::Stall, Fault::Bloat, Fault::Garble].map(on));
            }
            _ => choices.push(on(Fault::Deliver)),
        }
    }
    if is_running && plan.focus == Focus::Faults {
        choices.push(Move::Plain(Plain::Cancel).into());
    }
    if may_resume {
        choices.push(Move::Plain(Plain::Resume).into());
    }
    choices
}

fn request_faults(
    world: &Direct,
    plan: &Plan,
    id: MessageId,
    is_awaited: bool,
    choices: &mut Vec<Choice>,
) {
    let on = |fault: Fault| Move::on(id, fault);
    let reply = Some(Move::on(id.response(), Fault::Deliver));
    if plan.focus == Focus::Replies {
        use Fault::*;
        let unanswered = [BreakOff, Cut, Reset, Accept].map(on).map(Choice::from);
        let answered =
            [RollBack, Redirect, Botch, Miss, Usurp].map(|it| Choice::answered(id, it, Deliver));
        return choices.extend(unanswered.into_iter().chain(answered).filter(|_| is_awaited));
    }
    if is_awaited {
        choices.extend([on(Fault::Refuse), on(Fault::TimeOut)].map(Choice::from));
    }
    // These two leave the destination as it was, so only when their reply arrives can matter.
    if matches!(plan.focus, Focus::Faults | Focus::Layers) {
        let hint = Some(world.setup.policy.timing().attempt_timeout);
        choices.push(Choice(Move::Message { fault: Fault::Overload, id, hint }, reply));
    }
    if is_awaited && matches!(plan.focus, Focus::Faults | Focus::Restart | Focus::Layers) {
        choices.push(Choice(on(Fault::Deny), reply));
    }
    let is_keyed = world.store.contract.destination() == Destination::IdempotencyKey;
    if is_awaited && is_keyed && matches!(plan.focus, Focus::Restart | Focus::Layers) {
        choices.push(Choice(on(Fault::Invalidate), reply));
    }
    if is_awaited && plan.focus != Focus::Hooks {
        choices.push(on(Fault::Reject).into());
    }
    if is_awaited && is_keyed && !matches!(plan.focus, Focus::Resume | Focus::Layers) {
        choices.push(on(Fault::Hold).into());
    }
}

/// The moments that time can move on to: the caller's timer, and the edge of the key's retention.
fn stops(world: &Direct, plan: &Plan, may_resume: bool) -> impl Iterator<Item = Time> {
    let now = world.network.now;
    let can_still_land = plan.focus != Focus::Hooks && !world.network.in_flight.is_empty();
    let expiry =
        world.store.key_expires.filter(|expiry| *expiry > now && (may_resume || can_still_land));
    let edge = expiry.map(|expiry| expiry - TICK).filter(|edge| may_resume && *edge > now);
    [world.caller.wake, edge, expiry]
        .into_iter()
        .flatten()
        .filter(move |stop| *stop > now && world.caller.wake.is_none_or(|wake| *stop <= wake))
}

/// Drops what can no longer affect a verdict or a count, so that equal futures share a state.
pub(super) fn forget_what_cannot_matter(world: &mut Direct, plan: &Plan) {
    if plan.focus == Focus::Hooks {
        world.store.forget_expiry_beyond(world.setup.policy.timing().deadline);
    }
    if let Some(record) = world.service.as_mut().and_then(|service| service.record.as_mut()) {
        record.steps.clear();
        (record.created_at, record.ended_at) = (Time::ZERO, record.ended_at.and(Some(Time::ZERO)));
    }
    let mut paused = None;
    if let Some(durable) = &mut world.durable {
        durable.setbacks = if matches!(plan.focus, Focus::Storage | Focus::Reports) {
            durable.setbacks
        } else {
            0
        };
        let is_quiet = durable.workers.iter().all(|worker| worker.machine.is_none());
        if let Some(row) = &mut durable.table.row {
            row.call.steps.retain(|step| step.by.is_some());
            row.call.last_reply = None;
            row.revision = if is_quiet { 0 } else { row.revision };
        }
        let parked = durable.workers.iter_mut().filter_map(|worker| worker.parked.as_mut());
        let idle = parked.filter(|it| it.terms.is_none() && it.calls > 0).map(Arc::make_mut);
        for idle in idle.chain([&mut world.caller]).filter(|it| it.terms.is_none()) {
            idle.restart(&world.setup.policy);
        }
        paused = durable.paused_sender().filter(|it| it.wake.is_some()).map(|it| it.calls);
    }
    let caller = &mut world.caller;
    caller.shared.take_metrics();
    caller.latest = Default::default();
    match &mut caller.call {
        Some(call) if caller.wake.is_some() => call.replace_rng(Rng::LOWEST),
        _ => caller.call = None,
    }
    let listening = caller.call.as_ref().map(|_| caller.calls);
    let (now, latest_lookup) = (world.network.now, world.network.issued(MessageKind::Lookup));
    world.network.in_flight.retain(|packet| match packet.body {
        Body::Request { origin, ended: Some(_), .. } if plan.focus == Focus::Hooks => {
            world.store.would_apply(origin.generation, now)
        }
        Body::Request { .. } | Body::Write(_) | Body::Ack(..) => true,
        Body::Lookup { origin, .. }
            if packet.id.number < latest_lookup || origin.number > plan.bounds.lookups.into() =>
        {
            false
        }
        Body::Reply(origin, _) | Body::Answer(origin, _) | Body::Lookup { origin, .. } => {
            [listening, paused].contains(&Some(origin.call))
        }
        Body::Cancel { call, .. } => listening == Some(call),
    });
}
