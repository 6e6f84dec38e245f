//! What can befall a caller's messages, and how the destination answers each.

use policy_core::call::Event;
use policy_core::evidence::Finding;
use policy_core::protocol::http::Reply;
use policy_core::{AttemptEffect, Destination, Observation, Signal, Span};

use super::direct::{Body, Direct, Origin, Stage};
use super::impossible::Impossible;
use super::log::Log;
use super::store;
use crate::reading::{error_reply, read_reply};
use crate::{Fate, Fault, MarkKind, MessageId, Party};

impl Direct {
    pub(super) fn message(
        &mut self,
        fault: Fault,
        id: MessageId,
        hint: Option<Span>,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, body) = (self.network.now, self.network.peek(id)?);
        match (fault, body) {
            (_, Body::Request { origin, stage: Stage::Queued, .. }) => {
                return self.finish_job(fault, id, origin, log);
            }
            (Fault::Drop, _) => return self.network.take(id, Fate::Lost, log).map(drop),
            (_, Body::Request { origin, ended, stage }) => {
                return match self.obstacle(fault, origin, ended.is_some(), stage) {
                    Some(obstacle) => Err(obstacle.to_owned()),
                    None => self.request(fault, id, origin, hint, log),
                };
            }
            (_, Body::Write(_) | Body::Ack(..)) => return self.behind_service(fault, id, log),
            (Fault::Duplicate, _) | (Fault::Stall, Body::Reply(..)) => {}
            (Fault::Deliver, _)
            | (Fault::Truncate | Fault::Bloat | Fault::Garble, Body::Reply(..)) => {
                _ = self.network.take(id, Fate::Delivered, log)?
            }
            _ => return Err("that cannot happen to this kind of message".to_owned()),
        }
        match body {
            Body::Reply(origin, observation) => {
                let seen = match (fault, observation.signal()) {
                    (Fault::Truncate | Fault::Stall, Signal::Success) => Signal::BodyLost.into(),
                    (Fault::Bloat, Signal::Success) => Signal::ResultUnavailable.into(),
                    (Fault::Garble, _) => Signal::Unrecognised.into(),
                    _ => observation,
                };
                if fault != Fault::Stall {
                    return self.hear(origin, seen, log);
                }
                if origin.call != self.caller.calls {
                    return Ok(());
                }
                log.known(now, Party::Caller, MarkKind::Step, "status arrives");
                self.feed(Event::StatusSeen { attempt: origin.number, observation: seen }, log)
            }
            Body::Lookup { origin, generation } => {
                let finding = if let Some(service) = &mut self.service {
                    service.status(now)
                } else if self.is_busy() {
                    Finding::InProgress
                } else {
                    self.look(generation)
                };
                let answer = Body::Answer(origin, finding);
                self.network.respond(id.response(), (self.far_side(), Party::Caller), answer, log);
                Ok(())
            }
            Body::Answer(origin, finding) if origin.call == self.caller.calls => {
                let (kind, label) = store::describe(finding);
                log.known(now, Party::Caller, kind, label);
                self.feed(Event::Answered { lookup: origin.number, finding }, log)
            }
            Body::Cancel { call, explicit } => {
                if let Some(service) = &mut self.service {
                    service.cancel(explicit, now);
                }
                if call == self.caller.calls {
                    self.feed(Event::CancelReturned, log)
                } else {
                    Ok(())
                }
            }
            _ => Ok(()),
        }
    }

    /// Why `fault` cannot befall this request now, if it cannot.
    fn obstacle(
        &self,
        fault: Fault,
        origin: Origin,
        is_over: bool,
        stage: Stage,
    ) -> Option<&'static str> {
        use Fault::*;
        let destination = self.store.contract.destination();
        let is_new_work = !self.is_busy()
            && self.job_under_key().is_none()
            && self.store.would_apply(origin.generation, self.network.now);
        Some(match fault {
            Truncate | Stall | Bloat | Garble => "that can happen only to a reply",
            Refuse | BreakOff | Cut | Reset | TimeOut if is_over => "its attempt is over",
            Reject | Hold | RollBack | Accept | Queue | Redirect | Botch | Miss | Usurp
                if self.service.is_some() =>
            {
                "the service decides how to answer it"
            }
            Deliver | Duplicate | Cut | Reset | TimeOut => return None,
            _ if matches!(stage, Stage::Held | Stage::Accepted) => "it is being worked on",
            Queue if self.store.is_down() => "the destination is down",
            Hold | Accept | Queue | Redirect | Botch | Usurp if !is_new_work => {
                "there is no work to start"
            }
            Usurp if destination != Destination::IdempotencyKey => "the destination keeps no keys",
            Miss if destination != Destination::Idempotent || is_new_work => {
                "nothing has been deleted"
            }
            _ => return None,
        })
    }

    fn request(
        &mut self,
        fault: Fault,
        id: MessageId,
        origin: Origin,
        hint: Option<Span>,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let now = self.network.now;
        match fault {
            Fault::Refuse | Fault::BreakOff => _ = self.network.take(id, Fate::Lost, log)?,
            Fault::Duplicate if !self.is_busy() => {
                self.update_request(origin, |_, stage| *stage = Stage::Copied)
            }
            Fault::Duplicate
            | Fault::Cut
            | Fault::Reset
            | Fault::TimeOut
            | Fault::Hold
            | Fault::Accept
            | Fault::Queue => {}
            _ => _ = self.network.take(id, Fate::Delivered, log)?,
        }
        let (from, signal) = match fault {
            Fault::Deliver | Fault::Duplicate if self.service.is_some() => {
                self.serve(origin, id.number, log);
                return Ok(());
            }
            Fault::Refuse => return self.hear(origin, Signal::NotSent.into(), log),
            Fault::BreakOff => return self.hear(origin, Signal::FrameDiscarded.into(), log),
            Fault::Cut => return self.hear(origin, Signal::PartialWrite.into(), log),
            Fault::Reset => return self.hear(origin, Signal::ConnectionLost.into(), log),
            Fault::TimeOut => {
                let (status, observation) = self.gateway_error();
                log.truth(now, Party::Gateway, MarkKind::Timeout, format_args!("answers {status}"));
                log.delivered_at_once(now, status, Party::Gateway, Party::Caller);
                return self.hear(origin, observation, log);
            }
            Fault::Hold => {
                log.truth(now, Party::Destination, MarkKind::Step, "starts work");
                self.update_request(origin, |_, stage| *stage = Stage::Held);
                return Ok(());
            }
            // The caller must hear this, or the destination would have broken its settle time.
            Fault::Accept => {
                log.truth(now, Party::Destination, MarkKind::Step, "accepts the work");
                log.delivered_at_once(now, "202", Party::Destination, Party::Caller);
                self.update_request(origin, |_, stage| *stage = Stage::Accepted);
                return self.hear(origin, Signal::Accepted.into(), log);
            }
            Fault::Overload => {
                let seen = error_reply(&self.setup.policy, &self.setup.options, 429, hint);
                let route = (self.far_side(), Party::Caller);
                self.network.respond(id.response(), route, Body::Reply(origin, seen), log);
                return Ok(());
            }
            Fault::Queue => {
                self.queue(id, origin, log);
                return Ok(());
            }
            Fault::RollBack => (Party::Destination, Signal::RolledBack),
            Fault::Miss => (Party::Destination, Signal::AlreadyGone),
            Fault::Usurp => {
                self.store.keep_under_key(Signal::IdentityConflict, now);
                (Party::Destination, Signal::IdentityConflict)
            }
            Fault::Redirect => {
                self.store.write(origin.generation, now, log);
                (Party::Destination, Signal::Redirected)
            }
            Fault::Botch => {
                self.store.write(origin.generation, now, log);
                self.store.keep_under_key(Signal::ReplayedError, now);
                (Party::Destination, Signal::ServerError)
            }
            Fault::Invalidate => (Party::Destination, Signal::Invalid),
            Fault::Deny => (Party::Gateway, Signal::Denied),
            Fault::Deliver | Fault::Duplicate | Fault::Reject if self.is_busy() => {
                (Party::Destination, Signal::InProgress)
            }
            Fault::Deliver | Fault::Duplicate | Fault::Reject if self.job_under_key().is_some() => {
                (Party::Destination, Signal::Accepted)
            }
            Fault::Reject => (Party::Destination, self.store.reject(origin.generation, now, log)),
            _ => (Party::Destination, self.store.write(origin.generation, now, log)),
        };
        if fault != Fault::Duplicate {
            let route = (from, Party::Caller);
            self.network.respond(id.response(), route, Body::Reply(origin, signal.into()), log);
        }
        Ok(())
    }

    /// A gateway that gives up can send any of these, so it sends one that the policy misreads if
    /// there is one.
    fn gateway_error(&self) -> (&'static str, Observation) {
        let read =
            |status: u16| read_reply(&self.setup.policy, &Reply::new("POST", status), &[], None, 0);
        let errors =
            [("504", read(504)), ("502", read(502)), ("500", read(500)), ("408", read(408))];
        errors
            .into_iter()
            .find(|(_, seen)| seen.signal().effect() == AttemptEffect::Absent)
            .unwrap_or(errors[0])
    }

    /// A keyed destination turns others away while it works on a request.
    fn is_busy(&self) -> bool {
        self.store.contract.destination() == Destination::IdempotencyKey
            && self.requests().any(|(_, stage)| matches!(stage, Stage::Held | Stage::Accepted))
    }
}
