//! One policy against the four faults that every client meets.

use policy_core::{Destination, Policy, Span, Time};

use crate::sequel::{arrives, has_ended, sequel};
use crate::variation::needs_reconcile_hook;
use crate::world::World;
use crate::{
    CallerSetup, Ending, Fault, Health, MessageId, MessageKind, Move, Plain, Scenario,
    ScenarioError, Step,
};

const FIRST_REQUEST: MessageId = MessageId { kind: MessageKind::Request, number: 1 };
const FIRST_REPLY: MessageId = MessageId { kind: MessageKind::Reply, number: 1 };

type Ordeal = fn(&mut World, &Policy) -> Vec<Step>;

impl Scenario {
    /// A call under `policy`, with an ending for a lost reply, a late request, an outage and a
    /// throttle. Apart from that one fault, every message arrives at once.
    pub fn under_faults(policy: &Policy) -> Result<Self, ScenarioError> {
        let destination = policy.destination().unwrap_or(Destination::Opaque);
        let reconciles = needs_reconcile_hook(destination);
        let hook = if reconciles { ", and has a reconcile hook" } else { "" };
        let layers = match policy.has_unseen_resends() {
            true => {
                " Another layer can resend, so a refusal proves less. Its copies are not drawn."
            }
            false => "",
        };
        let opening = Step {
            say: format!(
                "The caller sends a POST to a destination of kind {destination}{hook}.{layers}"
            ),
            moves: vec![Move::Plain(Plain::Call)],
            ..Step::default()
        };
        let mut scenario = Self {
            format: crate::scenario::FORMAT,
            title: "Your policy, under a fault".to_owned(),
            question: "What does it send, and what does it report?".to_owned(),
            caller: CallerSetup { reconciles, ..CallerSetup::default() },
            policy: Some(policy.clone()),
            steps: vec![opening],
            ..Self::default()
        };
        let ordeals: [(_, _, Ordeal); 4] = [
            ("A", "A lost reply", lost_reply),
            ("B", "A late request", late_request),
            ("C", "An outage", outage),
            ("D", "A throttle", throttle),
        ];
        let mut endings = Vec::new();
        for (id, title, ordeal) in ordeals {
            let mut alone = scenario.clone();
            alone.steps.extend(ordeal(&mut scenario.world_after(0)?, policy));
            alone.wait_for_the_naive_loop(policy)?;
            let steps = alone.narrated_from(1)?.steps.split_off(1);
            endings.push(Ending { id: id.to_owned(), title: title.to_owned(), steps });
        }
        scenario.endings = endings;
        Ok(scenario)
    }

    /// A hedge can end a call before the loop's first timeout, and so before its duplicate.
    fn wait_for_the_naive_loop(&mut self, policy: &Policy) -> Result<(), ScenarioError> {
        if self.naive_loop()?.last().is_some_and(|tallies| tallies[0].reports_success.is_none()) {
            let now = self.world_after(self.steps.len() - 1)?.now();
            self.steps
                .push(Step { at: Some(now + policy.timing().attempt_timeout), ..Step::default() });
        }
        Ok(())
    }
}

fn lost_reply(world: &mut World, _: &Policy) -> Vec<Step> {
    sequel(world, |_, id| {
        Some(Move::on(id, if id == FIRST_REPLY { Fault::Drop } else { Fault::Deliver }))
    })
}

/// The first request lands after the call has returned, or just before its settle time would end.
fn late_request(world: &mut World, _: &Policy) -> Vec<Step> {
    let can_wait = |world: &World| {
        let mut later = world.clone();
        later.try_move(Move::Wait(
            world.next_timer().map_or(Span::ZERO, |at| at.since(world.now())),
        ));
        later.in_flight().contains(&FIRST_REQUEST)
    };
    let mut steps = sequel(world, |world, id| {
        arrives(world, id).filter(|_| id != FIRST_REQUEST || !can_wait(world))
    });
    steps.extend(sequel(world, arrives));
    steps
}

/// The destination is down for the first half of the deadline.
fn outage(world: &mut World, policy: &Policy) -> Vec<Step> {
    let ends = Time::ZERO + policy.timing().deadline.divided_by(2);
    let [down, up] =
        [Health::GoesDown, Health::Recovers].map(|change| Move::Destination { change, effect: 0 });
    world.try_move(down);
    let mut steps = vec![Step { moves: vec![down], ..Step::default() }];
    steps.extend(sequel(world, |world, id| {
        let is_over = world.now() >= ends && world.is_down(0) && !has_ended(world);
        if is_over { Some(up) } else { arrives(world, id) }
    }));
    steps
}

/// The first request gets a 429 that asks for a quarter of the deadline.
fn throttle(world: &mut World, policy: &Policy) -> Vec<Step> {
    let hint = Some(policy.timing().deadline.divided_by(4));
    sequel(world, |world, id| match id {
        FIRST_REQUEST => Some(Move::Message { fault: Fault::Overload, id, hint }),
        _ => arrives(world, id),
    })
}
