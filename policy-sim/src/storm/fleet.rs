//! The driver: it carries out each call's actions and moves messages. It decides nothing.

use std::collections::BTreeMap;

use policy_core::call::{Action, Call, Event};
use policy_core::evidence::Verdict;
use policy_core::{Policy, Rng, Shared, Span, Time};
use slab::Slab;

use super::agenda::{Agenda, Ticket};
use super::arrivals::Arrivals;
use super::dice::Dice;
use super::layers::Layers;
use super::recorder::Recorder;
use super::server::{Admission, Record, Request, Server};
use super::setup::seconds;
use super::{Premises, Report, Setup, SetupError};

/// A storm is cut short once more callers than this are waiting.
pub const MAX_OPEN_CALLS: u64 = 250_000;
/// A storm is cut short once the network and the server hold more requests than this.
pub const MAX_REQUESTS_IN_FLIGHT: u64 = 2_000_000;

type OperationId = usize;

enum Due {
    Begin {
        client: usize,
    },
    Timer(OperationId),
    /// The declared layers may send this attempt again.
    Resend(OperationId, u32, Span),
    Arrival(OperationId, Request),
    Service(OperationId, Request),
    Reply(OperationId, Request, Event),
}

struct Client {
    shared: Shared,
    /// Calls that wait for the concurrency limit, oldest first.
    queue: BTreeMap<u64, OperationId>,
}

/// Kept until its call has ended and its last request has landed.
struct Operation {
    client: usize,
    began: Time,
    caller: Caller,
    timer: Option<Ticket>,
    place_in_queue: u64,
    /// Attempts time out in the order they were sent, and so do lookups.
    attempts_abandoned_through: u32,
    lookups_abandoned_through: u32,
    requests_in_flight: u32,
    record: Record,
    layers: Layers,
}

enum Caller {
    Waiting(Box<Call>),
    Told(Verdict),
}

impl Operation {
    fn awaits(&self, request: Request) -> bool {
        matches!(self.caller, Caller::Waiting(_))
            && match request {
                Request::Attempt(attempt) => attempt > self.attempts_abandoned_through,
                Request::Lookup { lookup, .. } => lookup > self.lookups_abandoned_through,
            }
    }
}

/// One simulation. The same policy and setup give the same report, however it is sliced.
///
/// ```
/// use policy_core::Policy;
/// use policy_sim::storm::{Setup, Storm};
///
/// let mut storm = Storm::new(&Policy::default(), Setup::spike())?;
/// while !storm.advance(1_000) {
///     assert!(storm.progress() <= 1.0);
/// }
/// assert_eq!(storm.report().totals.duplicates, 0);
/// # Ok::<(), policy_sim::storm::SetupError>(())
/// ```
pub struct Storm {
    policy: Policy,
    setup: Setup,
    premises: Premises,
    now: Time,
    agenda: Agenda<Due>,
    arrivals: Arrivals,
    network: Dice,
    server: Server,
    clients: Vec<Client>,
    operations: Slab<Operation>,
    open_calls: u64,
    requests_in_flight: u64,
    recorder: Recorder,
}

impl Storm {
    /// [`Premises`] says what it assumes.
    pub fn new(policy: &Policy, setup: Setup) -> Result<Self, SetupError> {
        setup.validate()?;
        let premises = Premises::of(policy, &setup);
        let mut seeds = Rng::new(setup.seed.into());
        let mut storm = Self {
            policy: policy.clone(),
            now: Time::ZERO,
            agenda: Agenda::new(),
            arrivals: Arrivals::new(Dice::split_from(&mut seeds)),
            network: Dice::split_from(&mut seeds),
            server: Server::new(premises.actual, Dice::split_from(&mut seeds)),
            clients: (0..setup.clients)
                .map(|_| Shared::new(policy, seeds.next_u64()))
                .map(|shared| Client { shared, queue: BTreeMap::new() })
                .collect(),
            operations: Slab::new(),
            open_calls: 0,
            requests_in_flight: 0,
            recorder: Recorder::new(),
            premises,
            setup,
        };
        storm.schedule_next_operation();
        Ok(storm)
    }

    /// Runs a whole storm in one go.
    pub fn run(policy: &Policy, setup: Setup) -> Result<Report, SetupError> {
        let mut storm = Self::new(policy, setup)?;
        while !storm.advance(usize::MAX) {}
        Ok(storm.report())
    }

    /// Handles up to `events` events, and says whether the storm is over.
    pub fn advance(&mut self, events: usize) -> bool {
        for _ in 0..events {
            if self.recorder.so_far.cut_short_at.is_some() {
                return true;
            }
            let next = self.agenda.pop();
            self.now = next.as_ref().map_or(Time::MAX, |(at, _)| *at);
            self.recorder.close_windows_before(&self.setup, self.now, self.server.in_service());
            let Some((_, due)) = next else { return true };
            self.handle(due);
            self.measure_work_in_flight();
        }
        false
    }

    /// The share of the duration that has been simulated, from 0 to 1.
    pub fn progress(&self) -> f64 {
        seconds(self.now.elapsed().min(self.setup.duration)) / seconds(self.setup.duration)
    }

    pub fn premises(&self) -> &Premises {
        &self.premises
    }

    /// What has been measured so far.
    pub fn report(&self) -> Report {
        self.recorder.report(&self.setup)
    }

    fn handle(&mut self, due: Due) {
        match due {
            Due::Begin { client } => self.begin(client),
            Due::Timer(id) => {
                self.operations[id].timer = None;
                self.tell(id, Event::Wake);
            }
            Due::Resend(id, attempt, gap) => {
                let operation = &mut self.operations[id];
                if operation.awaits(Request::Attempt(attempt)) && operation.layers.resend(attempt) {
                    self.send_attempt(id, attempt, Some(gap));
                }
                self.land(id, None);
            }
            Due::Arrival(id, request) => match self.server.admit(&self.setup, self.now, request) {
                Admission::ServedAt(at) => _ = self.agenda.schedule(at, Due::Service(id, request)),
                Admission::TurnedAway(reply) => self.transmit(Due::Reply(id, request, reply)),
                Admission::Lost => self.land(id, None),
            },
            Due::Service(id, request) => self.serve(id, request),
            // Abandoning a request closes its connection, so a late reply reaches nobody.
            Due::Reply(id, request, reply) => {
                let operation = &mut self.operations[id];
                let reply = operation.awaits(request).then(|| operation.layers.pass_on(reply));
                self.land(id, reply.flatten().map(|reply| self.premises.read(reply)));
            }
        }
    }

    fn schedule_next_operation(&mut self) {
        if let Some((at, client)) = self.arrivals.next(&self.setup) {
            self.agenda.schedule(at, Due::Begin { client });
        }
    }

    fn begin(&mut self, client: usize) {
        let shared = &mut self.clients[client].shared;
        let call = Call::new(&self.policy, shared, self.premises.options, self.now);
        let id = self.operations.insert(Operation {
            client,
            began: self.now,
            caller: Caller::Waiting(Box::new(call)),
            timer: None,
            place_in_queue: 0,
            attempts_abandoned_through: 0,
            lookups_abandoned_through: 0,
            requests_in_flight: 0,
            record: Record::default(),
            layers: Layers::of(&self.policy),
        });
        self.open_calls += 1;
        self.recorder.counts.operations += 1;
        self.tell(id, Event::Wake);
        self.schedule_next_operation();
    }

    fn serve(&mut self, id: OperationId, request: Request) {
        let operation = &mut self.operations[id];
        let applied_before = operation.record.applied;
        let reply = self.server.serve(&self.setup, self.now, request, &mut operation.record);
        if applied_before > 0 && operation.record.applied > applied_before {
            self.recorder.counts.duplicates += 1;
        }
        if operation.awaits(request) {
            self.transmit(Due::Reply(id, request, reply));
        } else {
            self.recorder.counts.wasted += 1;
            self.land(id, None);
        }
    }

    fn land(&mut self, id: OperationId, reply: Option<Event>) {
        self.operations[id].requests_in_flight -= 1;
        self.requests_in_flight -= 1;
        match reply {
            Some(reply) => self.tell(id, reply),
            None => self.retire_if_over(id),
        }
    }

    /// Steps a call, and then any that it made room for.
    fn tell(&mut self, id: OperationId, event: Event) {
        let client = self.operations[id].client;
        self.step(id, event);
        while self.clients[client].shared.queue_can_advance(&self.policy)
            && let Some((_, oldest)) = self.clients[client].queue.pop_first()
        {
            self.step(oldest, Event::Wake);
        }
    }

    fn step(&mut self, id: OperationId, event: Event) {
        let operation = &mut self.operations[id];
        let Caller::Waiting(call) = &mut operation.caller else { return };
        let client = &mut self.clients[operation.client];
        let queued_before = client.shared.queued();
        let step = call.handle(&self.policy, &mut client.shared, self.now, event);
        if client.shared.queued() < queued_before {
            client.queue.remove(&operation.place_in_queue);
        }
        let wake = step.wake.map(|wake| wake.at);
        if operation.timer.map(|timer| timer.at) != wake {
            if let Some(stale) = operation.timer {
                self.agenda.cancel(stale);
            }
            operation.timer = wake.map(|at| self.agenda.schedule(at, Due::Timer(id)));
        }
        for action in step.actions.iter() {
            self.perform(id, *action);
        }
        self.retire_if_over(id);
    }

    fn perform(&mut self, id: OperationId, action: Action) {
        let operation = &mut self.operations[id];
        match action {
            Action::Send(attempt) => {
                let gap = operation.layers.take(attempt.number, attempt.timeout);
                self.send_attempt(id, attempt.number, gap);
            }
            Action::Reconcile { lookup, attempt, .. } => {
                self.recorder.counts.lookups += 1;
                self.send(id, Request::Lookup { lookup, latest_attempt: attempt });
            }
            Action::Abandon { attempt, .. } => operation.attempts_abandoned_through = attempt,
            Action::AbandonLookup { lookup, .. } => operation.lookups_abandoned_through = lookup,
            Action::Queue => {
                let queue = &mut self.clients[operation.client].queue;
                operation.place_in_queue = queue.last_key_value().map_or(0, |(last, _)| last + 1);
                queue.insert(operation.place_in_queue, id);
            }
            Action::Finish(outcome) => {
                operation.caller = Caller::Told(outcome.verdict);
                self.open_calls -= 1;
                self.recorder.call_ended(outcome.verdict, self.now.since(operation.began));
            }
            // The rest are for logs, or for a cancel hook that these clients do not have.
            _ => {}
        }
    }

    /// `gap` is the time until the layers send another copy, if they would.
    fn send_attempt(&mut self, id: OperationId, attempt: u32, gap: Option<Span>) {
        self.recorder.counts.attempts += 1;
        self.send(id, Request::Attempt(attempt));
        if let Some(gap) = gap {
            self.hold(id);
            self.agenda.schedule(self.now + gap, Due::Resend(id, attempt, gap));
        }
    }

    fn send(&mut self, id: OperationId, request: Request) {
        self.hold(id);
        self.transmit(Due::Arrival(id, request));
    }

    /// Keeps an operation until one more thing has landed.
    fn hold(&mut self, id: OperationId) {
        self.operations[id].requests_in_flight += 1;
        self.requests_in_flight += 1;
    }

    fn transmit(&mut self, message: Due) {
        let at = self.now + self.network.exponential_span(self.setup.hop);
        self.agenda.schedule(at, message);
    }

    /// Only now is the truth about an operation final.
    fn retire_if_over(&mut self, id: OperationId) {
        let operation = &self.operations[id];
        if let (Caller::Told(verdict), 0) = (&operation.caller, operation.requests_in_flight) {
            if self.server.has_effects() {
                self.recorder.judge(*verdict, operation.record.applied > 0);
            }
            self.operations.remove(id);
        }
    }

    fn measure_work_in_flight(&mut self) {
        let report = &mut self.recorder.so_far;
        report.peak_open_calls = report.peak_open_calls.max(self.open_calls);
        report.peak_requests_in_flight =
            report.peak_requests_in_flight.max(self.requests_in_flight);
        if self.open_calls > MAX_OPEN_CALLS || self.requests_in_flight > MAX_REQUESTS_IN_FLIGHT {
            report.cut_short_at = Some(self.now.elapsed());
        }
    }
}
