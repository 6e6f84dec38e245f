//! The promises about what would happen next. Each is judged by playing that out on a copy.

use policy_core::call::Recap;
use policy_core::evidence::{Assessment, Finding, Reason, RetryAdvice, TerminalClass};
use policy_core::serving::durable::{self, Action, Definition, Event, Machine};
use policy_core::serving::{Horizons, Operation, Record, RecordPhase, Refusal, Request, Upkeep};
use policy_core::{Span, Time};

use super::log::Log;
use super::store::Store;
use super::table::{Table, moment};

/// Far more than one operation needs, since its lookups grow further apart.
const MAX_DUTIES: usize = 2_000;
/// The same, for a durable call and its hook.
const MAX_TURNS: usize = 100;

/// Whether the ending that the engine names is the true one. `landed` is each destination after
/// everything in flight has reached it.
pub(super) fn ending_is_true(assessment: Assessment, landed: &[Store]) -> bool {
    let some_stand = landed.iter().any(|store| store.applied > 0);
    let all_stand = landed.iter().all(Store::holds_effect);
    match assessment.terminal_class {
        Some(TerminalClass::Succeeded) => all_stand,
        Some(TerminalClass::CanceledAfterEffect) => some_stand && !all_stand,
        Some(TerminalClass::Indeterminate) if assessment.reason == Reason::PartlyCommitted => {
            some_stand && !all_stand
        }
        Some(TerminalClass::Failed | TerminalClass::Rejected | TerminalClass::CanceledNoEffect) => {
            !some_stand
        }
        _ => true,
    }
}

/// Whether a caller that presents the operation again, as advised, gets what the advice promised
/// and causes no duplicate.
pub(super) fn advice_can_be_followed(operation: &Operation, landed: &[Store], now: Time) -> bool {
    let advice = operation.evidence().assess().retry_advice;
    if !matches!(advice, RetryAdvice::ReplacementPermitted | RetryAdvice::RecoverSameOperation) {
        return true;
    }
    let mut operation = operation.clone();
    operation.present(&Request::new(*operation.intent()), now);
    let Ok(lease) = operation.claim(now) else {
        return advice != RetryAdvice::ReplacementPermitted;
    };
    landed.iter().cloned().enumerate().all(|(effect, mut store)| {
        match operation.dispatch(lease.generation, effect, now) {
            Ok(()) => _ = store.write(lease.generation, now, &mut Log::default()),
            Err(Refusal::AlreadyCommitted) if store.holds_effect() => {}
            Err(_) => return false,
        }
        store.applied <= 1
    })
}

/// Whether maintenance alone brings an operation to an ending or to review, and then has nothing
/// left to do but retention: with true lookups, with lookups that fail, and with none.
pub(super) fn comes_to_rest(operation: &Operation, stores: &[Store], now: Time) -> bool {
    let retention = Horizons::default().retention();
    let truly =
        |effect: usize, generation: u32, now: Time| stores[effect].clone().look(generation, now);
    rests(operation, Upkeep::new(retention, true), &truly, now)
        && rests(operation, Upkeep::new(retention, true), &|_, _, _| Finding::Unknown, now)
        && rests(operation, Upkeep::new(retention, false), &|_, _, _| Finding::Unknown, now)
}

type Look<'a> = &'a dyn Fn(usize, u32, Time) -> Finding;

fn rests(operation: &Operation, upkeep: Upkeep, look: Look<'_>, mut now: Time) -> bool {
    let mut record = Record::new(operation.clone(), now);
    record.change(&upkeep, now, |_| ());
    for _ in 0..MAX_DUTIES {
        let schedule = record.schedule(&upkeep);
        let Some(due) = schedule.due_at else { return schedule.needs_review };
        now = now.max(due);
        if record.maintain(&upkeep, now) == RecordPhase::Forgotten {
            return true;
        }
        reconcile(&mut record, &upkeep, now, |effect, generation| look(effect, generation, now));
    }
    false
}

/// Whether workers alone bring a durable call to its end or to review: if they always crash, if they
/// can send nothing and learn nothing, and if none defines it.
pub(super) fn call_comes_to_rest(
    table: &Table,
    definition: &Definition,
    store: &Store,
    now: Time,
) -> bool {
    let rests = |is_defined: bool, answer: &dyn Fn(Action, Time) -> Option<Event>| {
        let (mut table, mut now) = (table.clone(), now);
        (0..MAX_TURNS).any(|_| {
            let Some(row) = table.row.clone() else { return true };
            let schedule = row.call.schedule();
            let Some(last) = schedule.abandoned_at else { return true };
            // The workers are slow, so that a day takes only a few turns.
            now = schedule.due_at.unwrap_or(now).max(now + last.since(now).divided_by(2));
            now = if last.since(now) < Span::from_secs(3_600) { now.max(last) } else { now };
            let machine = match is_defined {
                true => Machine::work(definition, row, moment(now)),
                false => Machine::command(durable::Command::Abandon),
            };
            table.take(machine, now, &|action| answer(action, now));
            false
        })
    };
    let crashing = |action: Action, now: Time| {
        let Action::Look(lookup) = action else { return None };
        Some(Event::Found(store.clone().look(lookup.generation(), now), None))
    };
    let failing = |action: Action, _: Time| match action {
        Action::Send(_) => Some(Event::Sent {
            recap: Recap::unsent(),
            result: None,
            reference: None,
            detail: None,
        }),
        Action::Look(_) => Some(Event::Found(Finding::Unknown, None)),
        Action::ReplaceAndRunHook => Some(Event::HookFailed),
        _ => None,
    };
    rests(true, &crashing) && rests(true, &failing) && rests(false, &crashing)
}

/// Asks once about each effect that is in doubt, as a ledger does.
pub(super) fn reconcile(
    record: &mut Record,
    upkeep: &Upkeep,
    now: Time,
    mut look: impl FnMut(usize, u32) -> Finding,
) {
    let effects: Vec<_> =
        record.operation.effects_to_look_for().filter(|_| upkeep.can_look).collect();
    for effect in effects {
        record.change(upkeep, now, |record| {
            let lookup = record.operation.begin_lookup(effect, now).expect("it named this effect");
            record.finish_lookup(lookup, look(effect, lookup.generation()), None, now);
        });
    }
}
