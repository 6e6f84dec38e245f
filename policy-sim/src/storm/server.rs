//! The server, and the destination behind it that knows what was really applied.

use policy_core::call::Event;
use policy_core::evidence::Finding;
use policy_core::{Contract, Destination, Signal, Time};

use super::dice::Dice;
use super::{OutageKind, Setup};

/// What a client sends.
#[derive(Clone, Copy, Debug)]
pub(super) enum Request {
    Attempt(u32),
    Lookup { lookup: u32, latest_attempt: u32 },
}

impl Request {
    fn failing_with(self, signal: Signal) -> Event {
        match self {
            Self::Attempt(attempt) => Event::ended(attempt, signal),
            Self::Lookup { lookup, .. } => Event::Answered { lookup, finding: Finding::Unknown },
        }
    }
}

/// What the destination holds for one operation.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Record {
    pub(super) applied: u32,
    last_applied_at: Time,
    fenced_through: u32,
}

pub(super) enum Admission {
    ServedAt(Time),
    TurnedAway(Event),
    Lost,
}

pub(super) struct Server {
    contract: Contract,
    dice: Dice,
    in_service: u64,
}

impl Server {
    pub(super) fn new(contract: Contract, dice: Dice) -> Self {
        Self { contract, dice, in_service: 0 }
    }

    pub(super) fn in_service(&self) -> u64 {
        self.in_service
    }

    /// A repeat or a lookup costs as much as a first attempt, which is the worst case for a key.
    pub(super) fn admit(&mut self, setup: &Setup, now: Time, request: Request) -> Admission {
        let outage = setup.outage.filter(|down| (down.at..down.ends()).contains(&now.elapsed()));
        let turn_away = |signal| Admission::TurnedAway(request.failing_with(signal));
        let starts = match outage.map(|outage| (outage.kind, outage.ends())) {
            None => now,
            Some((OutageKind::Stall, ends)) => Time::ZERO + ends,
            Some((OutageKind::Silence, _)) => return Admission::Lost,
            Some((OutageKind::Errors, _)) => return turn_away(Signal::ServerError),
            Some((OutageKind::Refusal, _)) => return turn_away(Signal::NotSent),
        };
        self.in_service += 1;
        Admission::ServedAt(starts + setup.service_time + setup.slowdown.times(self.in_service))
    }

    /// Finishes a request, whether or not anyone still waits for it, and gives the reply.
    pub(super) fn serve(
        &mut self,
        setup: &Setup,
        now: Time,
        request: Request,
        record: &mut Record,
    ) -> Event {
        self.in_service -= 1;
        match request {
            _ if self.dice.chance(setup.failure_rate) => request.failing_with(Signal::ServerError),
            Request::Attempt(attempt) => Event::ended(attempt, self.write(now, attempt, record)),
            Request::Lookup { lookup, latest_attempt } => {
                Event::Answered { lookup, finding: self.look(latest_attempt, record) }
            }
        }
    }

    fn write(&self, now: Time, attempt: u32, record: &mut Record) -> Signal {
        let forgotten = self.contract.key_may_have_expired(now.since(record.last_applied_at));
        let is_repeat = record.applied > 0 && !forgotten;
        match self.contract.destination() {
            _ if attempt <= record.fenced_through => Signal::Denied,
            Destination::ReadOnly => Signal::Success,
            Destination::ConditionalWrite if is_repeat => Signal::PreconditionFailed,
            destination if is_repeat && destination.absorbs_repeats() => Signal::Success,
            _ => {
                record.applied += 1;
                record.last_applied_at = now;
                Signal::Success
            }
        }
    }

    fn look(&self, latest_attempt: u32, record: &mut Record) -> Finding {
        match self.contract.destination() {
            destination if !destination.can_prove_absence() => Finding::Unknown,
            _ if record.applied > 0 => Finding::Committed,
            Destination::Fenced => {
                record.fenced_through = record.fenced_through.max(latest_attempt);
                Finding::AbsentBehindFence
            }
            _ => Finding::Absent,
        }
    }

    pub(super) fn has_effects(&self) -> bool {
        self.contract.destination() != Destination::ReadOnly
    }
}
