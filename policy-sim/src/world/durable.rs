//! A durable call: its table, and three processes that share it. One runs at a time, and the others
//! are paused meanwhile.

use std::sync::Arc;

use policy_core::evidence::Verdict;
use policy_core::policy::PolicyBuilder;
use policy_core::serving::durable::{Definition, DefinitionError, DurableCall, Limits, Machine};
use policy_core::serving::{Horizons, Rules};
use policy_core::{Destination, Policy, Time};

use super::caller::Caller;
use super::table::Table;
use super::webhooks::Webhooks;
use crate::CallerSetup;

pub(crate) const WORKERS: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Durable {
    pub(crate) table: Table,
    /// Which worker the world's caller is. Worker 1 is the one that makes the call.
    pub(crate) running: u8,
    pub(crate) workers: [Worker; WORKERS as usize],
    /// How many times a worker has taken the call up.
    pub(crate) turns: u16,
    /// How many times a write or its answer was lost, or time passed with no send running.
    pub(crate) setbacks: u16,
    /// What the latest `call` returned.
    pub(super) returned: Option<Verdict>,
    pub(crate) webhooks: Webhooks,
    /// A person or a webhook has told it something that may be false, so its verdict is not judged.
    pub(crate) was_misled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Worker {
    pub(crate) machine: Option<Arc<Machine>>,
    /// Its turn is a `call`, whose outcome someone will act on.
    pub(super) is_calling: bool,
    /// Each action of its turn waits for a move.
    pub(super) is_stepping: bool,
    /// Its client, while another worker is running.
    pub(crate) parked: Option<Arc<Caller>>,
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
    definition.expect_references(None)?;
    Ok(definition)
}

impl Durable {
    pub(super) fn new(caller: &Caller) -> Self {
        let idle = Worker { parked: Some(caller.clone().into()), ..Worker::default() };
        let workers = [Worker::default(), idle.clone(), idle];
        Self {
            table: Table::default(),
            running: 1,
            workers,
            turns: 0,
            setbacks: 0,
            returned: None,
            webhooks: Webhooks::default(),
            was_misled: false,
        }
    }

    pub(crate) fn record(&self) -> Option<&DurableCall> {
        self.table.row.as_ref().map(|row| &row.call)
    }

    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.record().is_some_and(|record| record.is_due(now))
    }

    pub(crate) fn due_after(&self, now: Time) -> Option<Time> {
        let schedule = self.record()?.schedule();
        schedule.due_at.filter(|at| schedule.stage.is_for_workers() && *at > now)
    }

    /// The paused worker that has claimed a send and not reported it, if there is one.
    pub(crate) fn paused_sender(&self) -> Option<&Caller> {
        self.workers.iter().filter_map(|it| it.parked.as_deref()).find(|it| it.terms.is_some())
    }

    pub(super) fn worker(&mut self) -> &mut Worker {
        &mut self.workers[usize::from(self.running) - 1]
    }
}
