//! Work that a destination queues: it answers 202 now, and commits or declines later.

use policy_core::evidence::Finding;
use policy_core::{Destination, Signal, Time};

use super::direct::{Body, Direct, Origin, Stage};
use super::impossible::Impossible;
use super::log::Log;
use crate::{Fate, Fault, MarkKind, MessageId, Party};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Job {
    /// The number of its request, which is also its reference.
    pub(crate) request: u16,
    pub(super) generation: u32,
    queued_at: Time,
    /// `None` while it is under way.
    pub(crate) has_committed: Option<bool>,
}

impl Direct {
    pub(crate) fn has_queued(&self, request: u16) -> bool {
        self.jobs.iter().any(|job| job.request == request)
    }

    pub(super) fn queue(&mut self, id: MessageId, origin: Origin, log: &mut Log) {
        let now = self.network.now;
        log.ended(now, id, Fate::Delivered);
        log.truth(now, Party::Destination, MarkKind::Step, "queues the work");
        self.update_request(origin, |_, stage| *stage = Stage::Queued);
        let generation = origin.generation;
        self.jobs.push(Job { request: id.number, generation, queued_at: now, has_committed: None });
        let route = (Party::Destination, Party::Caller);
        self.network.respond(
            id.response(),
            route,
            Body::Reply(origin, Signal::Accepted.into()),
            log,
        );
    }

    /// Commits a job, or declines it.
    pub(super) fn finish_job(
        &mut self,
        fault: Fault,
        id: MessageId,
        origin: Origin,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let now = self.network.now;
        let answer = match fault {
            _ if self.store.is_down() => return Err("the destination is down".to_owned()),
            Fault::Deliver => self.store.write(origin.generation, now, log),
            Fault::Reject => self.store.reject(origin.generation, now, log),
            _ => return Err("it is queued, so it can only be delivered or rejected".to_owned()),
        };
        let has_committed = Some(answer == Signal::Success);
        for job in self.jobs.iter_mut().filter(|job| job.request == id.number) {
            job.has_committed = has_committed;
        }
        self.network.take(id, Fate::Delivered, log).map(drop)
    }

    /// The job whose 202 a keyed destination would replay now.
    pub(super) fn job_under_key(&self) -> Option<&Job> {
        let contract = self.store.contract;
        self.jobs.last().filter(|job| {
            contract.destination() == Destination::IdempotencyKey
                && job.has_committed.is_none()
                && self.network.now < job.queued_at + contract.key_retention()
        })
    }

    /// A lookup sees work that is queued.
    pub(super) fn look(&mut self, generation: u32) -> Finding {
        let finding = self.store.look(generation, self.network.now);
        let is_working = self.jobs.iter().any(|job| job.has_committed.is_none());
        let is_absent = matches!(finding, Finding::Absent | Finding::AbsentBehindFence);
        if is_working && is_absent { Finding::InProgress } else { finding }
    }
}
