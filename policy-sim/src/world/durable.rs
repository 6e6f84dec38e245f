//! A durable call: the real record, and two processes that share it. One runs at a time, and the
//! other is paused meanwhile.

use policy_core::call::{KeyOrigin, Recap};
use policy_core::evidence::{Reason, Verdict};
use policy_core::policy::PolicyBuilder;
use policy_core::serving::durable::{
    Definition, DefinitionError, DurableCall, Limits, Next, Stage,
};
use policy_core::serving::{Horizons, Intent, Resolution, Rules};
use policy_core::{Destination, Policy, Time};

use super::caller::Caller;
use super::direct::Direct;
use super::foresight::ending_is_true;
use super::impossible::Impossible;
use super::log::Log;
use super::store::describe;
use crate::MarkKind::{Commit, Fault, Step};
use crate::property::{Properties, Property};
use crate::{CallerSetup, Party, Plain, WorkerMove};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Durable {
    pub(crate) record: DurableCall,
    /// Which worker the world's caller is: 1, which made the call, or 2.
    pub(crate) running: u8,
    pub(crate) other: Caller,
    /// How many times a worker has taken the call up.
    pub(crate) turns: u16,
}

pub(super) fn definition(
    policy: &Policy,
    caller: &CallerSetup,
    assumed: Destination,
) -> Result<Definition, DefinitionError> {
    let (mut rules, mut limits) = (Rules::default(), Limits::default());
    rules.lease = caller.lease.unwrap_or(policy.timing().deadline);
    limits.give_up_after = caller.give_up_after.unwrap_or(limits.give_up_after);
    let declared = PolicyBuilder::from(policy.clone())
        .destination(policy.contract(assumed).destination())
        .build();
    let mut definition = Definition::new(
        declared.as_ref().unwrap_or(policy),
        rules,
        Horizons::default().retention(),
        limits,
    )?;
    (definition.can_look, definition.has_hook) = (caller.reconciles, true);
    Ok(definition)
}

impl Durable {
    pub(crate) fn as_of(&self, now: Time) -> DurableCall {
        let mut record = self.record.clone();
        record.advance(now);
        record
    }

    pub(crate) fn due_after(&self, now: Time) -> Option<Time> {
        let schedule = self.record.schedule();
        schedule.due_at.filter(|at| schedule.stage == Stage::Pending && *at > now)
    }
}

impl Direct {
    pub(super) fn call_durably(&mut self, log: &mut Log) -> Result<(), Impossible> {
        let (now, definition) =
            (self.network.now, self.setup.definition.as_ref().map_err(|why| why.sentence())?);
        if self.durable.is_none() {
            if self.caller.calls > 0 || self.service.is_some() {
                return Err("only a first call, with no [service], can be durable".to_owned());
            }
            let key = "key".parse().expect("it is a key");
            let mut record =
                DurableCall::new(definition, Intent::new([1; 32], 1), &key, String::new(), now);
            if self.setup.options.key == KeyOrigin::Supplied {
                record = record.with_used_key();
            }
            self.durable =
                Some(Durable { record, running: 1, other: self.caller.clone(), turns: 0 }.into());
            log.known(now, Party::Caller, Step, "call recorded");
        }
        let running = self.durable().running;
        self.work(running, WorkerMove::Claims, log)
    }

    pub(super) fn command_durable(
        &mut self,
        plain: Plain,
        log: &mut Log,
    ) -> Result<(), Impossible> {
        let now = self.network.now;
        match plain {
            Plain::Call | Plain::Resume => {
                Err("the call is on record, so `call durably` again".to_owned())
            }
            Plain::Cancel => {
                self.durable().record.cancel(now);
                Ok(())
            }
            Plain::PersonResolves => self.resolve(log),
            Plain::CallerWakes if self.caller.call.is_none() => {
                self.caller.paused = false;
                Ok(())
            }
            Plain::CallerPauses | Plain::CallerCrashes => {
                self.leave_requests_to_the_lease();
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
        if !(1..=2).contains(&worker) {
            return Err("a durable call has workers 1 and 2".to_owned());
        }
        self.switch_to(worker, log);
        match does {
            WorkerMove::Prepares => self.take_up(log),
            WorkerMove::Claims => {
                self.take_up(log)?;
                if self.caller.terms.is_some() { self.send(log) } else { Ok(()) }
            }
            WorkerMove::Sends => self.send(log),
            WorkerMove::Wakes => Ok(()),
            WorkerMove::Pauses => self.command_durable(Plain::CallerPauses, log),
            WorkerMove::Crashes => self.command_durable(Plain::CallerCrashes, log),
            _ => Err("a durable call's worker claims, prepares, sends, pauses, wakes or crashes"
                .to_owned()),
        }
    }

    /// The generation's call has finished, and its ending is stored.
    pub(super) fn report(&mut self, log: &mut Log) {
        let (now, caller) = (self.network.now, &mut self.caller);
        let (Some(terms), Some(recap)) = (caller.terms.take(), caller.call.as_ref().map(Recap::of))
        else {
            return;
        };
        self.durable().record.report(terms.generation(), &recap, None, now);
        self.note_standing(log);
    }

    pub(super) fn broken_by(&self, durable: &Durable) -> Properties {
        let assessment = self.evidence().assess();
        let is_false = match assessment.verdict {
            Verdict::Succeeded => !self.store.holds_effect(),
            Verdict::Failed => self.store.applied > 0,
            Verdict::Indeterminate => false,
        };
        let (is_judged, was_altered) = (self.store.is_as_declared(), self.store.was_altered);
        let is_contradicted = assessment.reason == Reason::EvidenceContradicts;
        Properties::default()
            .with(Property::NoDuplicate, self.store.applied > 1)
            .with(Property::NoFalseVerdict, is_false && !was_altered)
            .with(Property::NoLateAttempt, self.caller.overran || durable.other.overran)
            .with(Property::NoNeedlessDoubt, is_judged && is_contradicted)
            .with(
                Property::AdviceIsSafe,
                is_judged && !ending_is_true(assessment, &[self.landed()]),
            )
    }

    fn durable(&mut self) -> &mut Durable {
        self.durable.as_mut().expect("only a durable call's moves come here")
    }

    fn switch_to(&mut self, worker: u8, log: &mut Log) {
        if self.durable().running != worker {
            if self.caller.terms.is_some() && !self.caller.paused {
                log.truth(self.network.now, Party::Caller, Fault, "pauses");
            }
            self.leave_requests_to_the_lease();
            let Self { caller, durable: Some(durable), .. } = self else { return };
            durable.other.jitter.clone_from(&caller.jitter);
            std::mem::swap(caller, &mut durable.other);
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

    /// Does what the record says is due, except that a send is only claimed.
    fn take_up(&mut self, log: &mut Log) -> Result<(), Impossible> {
        let (now, setup) = (self.network.now, self.setup.clone());
        let (Self { durable: Some(durable), caller, store, .. }, Ok(definition)) =
            (&mut *self, &setup.definition)
        else {
            return Ok(());
        };
        if caller.terms.is_some() {
            return Err("that worker is busy with a generation".to_owned());
        }
        if !durable.record.is_due(now) {
            log.known(now, Party::Caller, Step, "record says nothing is due");
            return Ok(());
        }
        durable.turns = durable.turns.saturating_add(1);
        match durable.record.next(definition, now) {
            Next::Send(terms) => (caller.terms, caller.call) = (Some(terms), None),
            Next::Look(lookup) => {
                let finding = store.look(lookup.generation(), now);
                durable.record.found(definition, lookup, finding, None, now);
                let (kind, label) = describe(finding);
                log.known(now, Party::Caller, kind, label);
            }
            Next::Hook => {
                durable.record.hook_ran(now);
                log.known(now, Party::Caller, Step, "hook runs");
            }
            Next::Wait => self.note_standing(log),
        }
        Ok(())
    }

    fn send(&mut self, log: &mut Log) -> Result<(), Impossible> {
        let terms = self
            .caller
            .terms
            .filter(|_| self.caller.wake.is_none())
            .ok_or("it has prepared nothing")?;
        let mut options = terms.options(&self.setup.policy, self.setup.options);
        options.budget = Some(terms.budget(self.network.now));
        self.start(terms.generation(), options, log)
    }

    /// A person finds out the truth, once nothing can change it, and has it sent if it is absent.
    fn resolve(&mut self, log: &mut Log) -> Result<(), Impossible> {
        if self.requests().next().is_some()
            || self.caller.terms.or(self.durable().other.terms).is_some()
        {
            return Err("a request could still land, so nobody can know".to_owned());
        }
        let (now, is_there) = (self.network.now, self.store.applied > 0);
        let resolution = if is_there { Resolution::Committed } else { Resolution::Retry };
        self.durable()
            .record
            .resolve(resolution, None, "a person", now)
            .map_err(|why| why.sentence())?;
        log.known(now, Party::Caller, Step, format_args!("a person resolves it: {resolution}"));
        Ok(())
    }

    fn note_standing(&mut self, log: &mut Log) {
        let standing = self.durable().record.standing();
        let kind = if standing.verdict == Verdict::Succeeded { Commit } else { Step };
        log.known(
            self.network.now,
            Party::Caller,
            kind,
            format_args!("record says {}", standing.retry_advice),
        );
    }
}
