//! A driver for the core's turn at a durable call, on the simulated table and network.

use std::sync::Arc;

use policy_core::Time;
use policy_core::call::{KeyOrigin, Recap};
use policy_core::evidence::{Reason, Verdict};
use policy_core::serving::durable::{
    Action, Command, DurableCall, Event, Machine, Moment, Obstacle, Stage,
};
use policy_core::serving::{Intent, Resolution};

use super::direct::Direct;
use super::durable::{Durable, WORKERS, Worker};
use super::foresight::ending_is_true;
use super::impossible::Impossible;
use super::log::Log;
use super::store::describe;
use super::table::moment;
use crate::MarkKind::{Commit, Fault, Step};
use crate::property::{Properties, Property};
use crate::{Guard, Party, Plain, WorkerMove};

impl Direct {
    pub(super) fn command_durable(
        &mut self,
        plain: Plain,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        match plain {
            Plain::CallDurably => {
                self.begin(true, false, log)?;
                self.send_if_claimed(log)
            }
            Plain::Call | Plain::Resume => {
                Err("the call is on record, so `call durably` again".to_owned())
            }
            Plain::Cancel => self.ask(Command::Cancel, log),
            Plain::PersonResolves => self.resolve(log),
            Plain::PersonGivesUp => {
                self.decide(Resolution::Absent, log)?;
                self.durable().was_misled = true;
                Ok(())
            }
            Plain::WebhookArrives
            | Plain::WebhookArrivesByKey
            | Plain::FirstWebhookArrives
            | Plain::FirstWebhookArrivesByKey
            | Plain::StaleWebhookArrives
            | Plain::FalseWebhookArrives => self.webhook(plain, log),
            Plain::CallerWakes if self.caller.call.is_none() => {
                self.caller.paused = false;
                Ok(())
            }
            Plain::CallerPauses | Plain::CallerCrashes => {
                self.leave_requests_to_the_lease();
                self.durable().worker().machine.take_if(|_| plain == Plain::CallerCrashes);
                self.command(plain, log)
            }
            _ => self.command(plain, log),
        }
    }

    pub(super) fn work(
        &mut self,
        worker: u8,
        does: WorkerMove,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        if !(1..=WORKERS).contains(&worker) {
            return Err(format!("a durable call has workers 1 to {WORKERS}"));
        }
        self.switch_to(worker, log);
        match does {
            WorkerMove::Begins => self.begin(worker == 1, true, log),
            WorkerMove::Prepares => self.begin(false, false, log),
            WorkerMove::Claims => {
                self.begin(false, false, log)?;
                self.send_if_claimed(log)
            }
            WorkerMove::Steps if self.caller.terms.is_some() => self.send(log),
            WorkerMove::Steps | WorkerMove::LosesWrite | WorkerMove::LosesAck => {
                self.step(does, log)
            }
            WorkerMove::Sends => self.send(log),
            WorkerMove::Wakes => Ok(()),
            WorkerMove::Pauses => self.command_durable(Plain::CallerPauses, log),
            WorkerMove::Crashes => self.command_durable(Plain::CallerCrashes, log),
            _ => Err(format!("a durable call's worker never {}", does.phrase())),
        }
    }

    /// The generation's call has finished.
    pub(super) fn report(&mut self, log: &mut Log) {
        let recap = self.caller.call.as_ref().map_or(Recap::unknown(), Recap::of);
        let generation = self.caller.terms.take().map_or(0, |terms| terms.generation());
        let reference = self.reference_heard(generation, self.caller.latest.signal);
        self.tell(Event::Sent { recap, result: None, reference, detail: None }, log);
    }

    pub(super) fn broken_by(&self, durable: &Durable) -> Properties {
        let assessment = self.evidence().assess();
        let standing = self.standing();
        let is_false = |verdict: Verdict| match verdict {
            Verdict::Succeeded => !self.store.holds_effect(),
            Verdict::Failed => self.store.applied > 0,
            Verdict::Indeterminate => false,
        };
        let mut verdicts = standing.map(|_| assessment.verdict).into_iter().chain(durable.returned);
        let is_judged = self.store.is_as_declared() && !durable.was_misled;
        let was_altered = self.store.was_altered || durable.was_misled;
        let is_contradicted = assessment.reason == Reason::EvidenceContradicts
            && !self.has_unclear_rejection(durable);
        let has_lost_hook = standing
            .is_some_and(|it| it.stage == Stage::Ended && !durable.table.has_run_hook(it.version));
        Properties::default()
            .with(
                Property::NoDuplicate,
                self.store.applied > 1 || durable.table.has_repeated_hook(),
            )
            .with(Property::NoFalseVerdict, verdicts.any(is_false) && !was_altered)
            .with(Property::NoReportLost, self.has_lost_a_report(durable, assessment))
            .with(Property::NoLateAttempt, self.caller.overran)
            .with(Property::NoNeedlessDoubt, is_judged && is_contradicted)
            .with(
                Property::AdviceIsSafe,
                has_lost_hook || (is_judged && !ending_is_true(assessment, &[self.landed()])),
            )
    }

    /// The first move of a durable call sets its world up.
    pub(super) fn durable(&mut self) -> &mut Durable {
        self.durable.get_or_insert_with(|| Durable::new(&self.caller).into())
    }

    fn switch_to(&mut self, worker: u8, log: &mut Log) {
        if self.durable().running != worker {
            if self.caller.terms.is_some() && !self.caller.paused {
                log.truth(self.network.now, Party::Caller, Fault, "pauses");
            }
            self.leave_requests_to_the_lease();
            let Self { caller, durable: Some(durable), .. } = self else { return };
            let Some(next) = durable.workers[usize::from(worker) - 1].parked.take() else { return };
            let mut next = Arc::unwrap_or_clone(next);
            next.jitter.clone_from(&caller.jitter);
            durable.worker().parked = Some(std::mem::replace(caller, next).into());
            (durable.running, log.trace, log.spending) = (worker, None, None);
        }
        self.caller.paused = false;
    }

    /// The request of a worker that has stopped can land until a settle time after its lease.
    fn leave_requests_to_the_lease(&mut self) {
        if let Some(terms) = self.caller.terms {
            self.end_requests(Time::ZERO + terms.budget(Time::ZERO));
        }
    }

    /// Begins a turn as the call's caller, or as a worker that finds it due.
    fn begin(
        &mut self,
        is_calling: bool,
        is_stepping: bool,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let (now, setup) = (self.network.now, self.setup.clone());
        let definition = setup.definition.as_ref().map_err(|why| why.sentence())?;
        let (durable, key) = (self.durable(), "key".parse().expect("it is a key"));
        if durable.worker().machine.is_some() {
            return Err("that worker is busy with a generation".to_owned());
        }
        let due = durable.table.row.clone().filter(|row| row.call.is_due(now));
        if due.is_none() && durable.table.row.is_some() {
            log.known(now, Party::Caller, Step, "record says nothing is due");
        }
        let machine = if is_calling {
            let new =
                DurableCall::new(definition, Intent::new([1; 32], 1), &key, String::new(), now);
            let is_supplied = setup.options.key == KeyOrigin::Supplied;
            Machine::call(
                definition,
                if is_supplied { new.with_used_key() } else { new },
                moment(now),
            )
        } else {
            let Some(row) = due else { return Ok(()) };
            Machine::work(definition, row, moment(now))
        };
        durable.turns = durable.turns.saturating_add(1);
        let worker = durable.worker();
        (worker.is_calling, worker.is_stepping) = (is_calling, is_stepping);
        self.follow(machine, log);
        Ok(())
    }

    /// Carries out the turn's action. `fate` says whether a write or its acknowledgement is lost.
    fn step(&mut self, fate: WorkerMove, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        let machine =
            self.durable().worker().machine.clone().ok_or("that worker has begun nothing")?;
        let event = match machine.action() {
            Action::Insert | Action::Replace | Action::ReplaceAndRunHook => {
                self.write(&machine, fate, log)
            }
            Action::Index if fate == WorkerMove::Steps => {
                self.index(machine.new_reference().expect("it has one to index"), log);
                Event::Landed
            }
            _ if fate != WorkerMove::Steps => return Err("it is not about to write".to_owned()),
            Action::Look(lookup) => {
                let finding = self.look(lookup.generation());
                let (kind, label) = describe(finding);
                let is_down = self.store.is_down();
                let asked = if is_down { Party::Gateway } else { Party::Destination };
                log.delivered_at_once(now, "lookup", Party::Caller, asked);
                log.delivered_at_once(now, "answer", asked, Party::Caller);
                log.known(now, Party::Caller, kind, label);
                Event::Found(finding, None)
            }
            Action::Sleep(_) => Event::Woke,
            // With one call, nobody else would heed a pause.
            Action::SetPause { .. } => Event::Landed,
            _ => Event::Read(self.durable().table.row.clone()),
        };
        self.tell(event, log);
        Ok(())
    }

    fn write(&mut self, machine: &Machine, fate: WorkerMove, log: &mut Log) -> Event {
        let (now, without, action) = (self.network.now, self.setup.without, machine.action());
        if without == Some(Guard::StoreBeforeSend) && is_claim(machine, now) {
            return Event::Landed;
        }
        let durable = self.durable();
        let answer =
            (fate != WorkerMove::LosesWrite).then(|| durable.table.write(machine, without));
        durable.setbacks = durable.setbacks.saturating_add((fate != WorkerMove::Steps).into());
        if fate != WorkerMove::Steps {
            log.truth(now, Party::Caller, Fault, fate.phrase());
        }
        self.note_write(log);
        if action == Action::ReplaceAndRunHook && answer == Some(Event::Landed) {
            log.known(now, Party::Record, Commit, "hook commits");
        }
        match answer {
            Some(answer) if fate == WorkerMove::Steps => answer,
            _ if without == Some(Guard::Acknowledgement) => Event::Landed,
            _ if action == Action::ReplaceAndRunHook => Event::HookFailed,
            _ => Event::Unanswered,
        }
    }

    fn tell(&mut self, event: Event, log: &mut Log) {
        let (now, worker) = (moment(self.network.now), self.durable().worker());
        let Some(mut machine) = worker.machine.take().map(Arc::unwrap_or_clone) else { return };
        // One `claims` does one duty, so that a scenario can put a step between a lookup and a send.
        let has_more_time = worker.is_stepping || matches!(event, Event::Read(_));
        machine.handle(event, Moment { patience: now.patience.filter(|_| has_more_time), ..now });
        self.follow(machine, log);
    }

    /// Keeps the turn until it is over. Unless it is stepping, it goes on by itself as far as a send.
    fn follow(&mut self, machine: Machine, log: &mut Log) {
        let (without, action, durable) = (self.setup.without, machine.action(), self.durable());
        let has_outcome = matches!(action, Action::Done | Action::LeaveToWorker(_));
        let outcome = match machine.proposed() {
            Some(row) if without == Some(Guard::StoredOutcome) => Some(&row.call),
            _ => machine.stored().filter(|_| has_outcome),
        };
        if let Some(call) = outcome.filter(|_| durable.worker().is_calling) {
            let verdict = call.standing().verdict;
            durable.returned =
                (verdict != Verdict::Indeterminate).then_some(verdict).or(durable.returned);
        }
        if has_outcome || matches!(action, Action::Fail(_)) {
            *durable.worker() = Worker::default();
            return;
        }
        let worker = durable.worker();
        worker.machine = Some(machine.into());
        if let Action::Send(terms) = action {
            (self.caller.terms, self.caller.call) = (Some(terms), None);
        } else if !worker.is_stepping {
            self.step(WorkerMove::Steps, log).expect("any action can be carried out");
        }
    }

    fn send_if_claimed(&mut self, log: &mut Log) -> Result<(), Impossible> {
        if self.caller.terms.is_some() { self.send(log) } else { Ok(()) }
    }

    fn send(&mut self, log: &mut Log) -> Result<(), Impossible> {
        let terms = self.caller.terms.filter(|_| self.caller.wake.is_none());
        let terms = terms.ok_or("it has prepared nothing")?;
        let mut options = terms.options(&self.setup.policy, self.setup.options);
        options.budget = Some(terms.budget(self.network.now));
        self.start(terms.generation(), options, log)
    }

    pub(super) fn ask(&mut self, command: Command, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        let last = self.durable().table.take(Machine::command(command), now, &|_| None);
        self.note_write(log);
        match last {
            Action::Fail(Obstacle::Refused(refusal)) => Err(refusal.sentence().to_owned()),
            Action::Fail(_) => Err("the call is not on record".to_owned()),
            _ => Ok(()),
        }
    }

    /// A person finds out the truth, once nothing can change it, and has it sent if it is absent.
    fn resolve(&mut self, log: &mut Log) -> Result<(), Impossible> {
        let is_sending = self.caller.terms.is_some() || self.durable().paused_sender().is_some();
        if is_sending || self.requests().next().is_some() {
            return Err("a request could still land, so nobody can know".to_owned());
        }
        let resolution =
            if self.store.applied > 0 { Resolution::Committed } else { Resolution::Retry };
        self.decide(resolution, log)
    }

    fn decide(&mut self, resolution: Resolution, log: &mut Log) -> Result<(), Impossible> {
        let now = self.network.now;
        log.known(now, Party::Caller, Step, format_args!("a person resolves it: {resolution}"));
        self.ask(Command::Resolve { resolution, result: None, by: "a person".into() }, log)?;
        self.durable().webhooks.heard.clear();
        Ok(())
    }
}

/// Whether a send would follow the turn's write.
fn is_claim(machine: &Machine, now: Time) -> bool {
    let mut ahead = machine.clone();
    ahead.handle(Event::Landed, moment(now));
    matches!(ahead.action(), Action::Send(_))
}
