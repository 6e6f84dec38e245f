//! Durable calls as rows: reading one, and storing it if nobody else has.

use policy_core::serving::durable::{Action, DurableCall, Event, Machine, Row};
use policy_core::serving::store::json;
use policy_core::{Span, Time};
use tokio::sync::OwnedMutexGuard;

use super::clock::{Reading, Stopwatch};
use super::driver::Driver;
use crate::store::{On, Value, present};
use crate::{Backend, Error, Ledger, OperationId};

/// For this long, a new call is dated from the last reading of the database's clock.
const READING_LASTS: Span = Span::from_secs(1);

impl<DB: Backend> Driver<'_, DB> {
    pub async fn read(&mut self) -> Result<Option<Row>, Error> {
        let found = self.ledger.read_call(self.on.again(), self.id).await?;
        self.reading = found.as_ref().map_or(self.reading, |(_, reading)| *reading);
        Ok(found.map(|(row, _)| row))
    }

    pub async fn write(&mut self, machine: &Machine) -> Result<Event, Error> {
        let ledger = self.ledger;
        let _turn = ledger.turn_to_write_on(self.on.again()).await?;
        let Some((reading, pause)) = ledger.write_call(self.on.again(), self.id, machine).await?
        else {
            return Ok(Event::RivalWon);
        };
        self.reading = reading;
        if machine.wakes_a_worker() {
            ledger.0.calls.enqueued.notify_waiters();
        }
        Ok(pause.map_or(Event::Landed, Event::LandedInPause))
    }

    pub async fn book(&mut self, from: Time, until: Time, interval: Span) -> Result<Event, Error> {
        let [from, until, interval] = [from, until, Time::ZERO + interval].map(Value::time);
        let values = [Value::text(&self.id.operation), from, until, interval];
        let booked = self.ledger.write_alone(DB::SQL.pauses.book, &values).await?.pop();
        Ok(Event::Booked(booked.map(|row| DB::time(&row, 0)).transpose()?.flatten()))
    }

    pub async fn set_pause(
        &mut self,
        from: Option<Time>,
        until: Option<Time>,
    ) -> Result<Event, Error> {
        let sql = match (from, until) {
            (None, _) => DB::SQL.pauses.extend,
            (_, Some(_)) => DB::SQL.pauses.replace,
            (_, None) => DB::SQL.pauses.end,
        };
        let mut values = vec![Value::text(&self.id.operation), Value::text(&self.id.tenant)];
        values.extend(until.into_iter().chain(from).map(Value::time));
        let changed = self.ledger.write_alone(sql, &values).await?;
        Ok(if changed.is_empty() { Event::RivalWon } else { Event::Landed })
    }
}

impl<DB: Backend> Ledger<DB> {
    pub(super) async fn read_clock(&self, on: On<'_, DB>) -> Result<Reading, Error> {
        let recent = self.0.calls.last_reading().filter(|it| it.asked.elapsed() < READING_LASTS);
        if let Some(reading) = recent {
            return Ok(reading);
        }
        let asked = Stopwatch::start();
        self.reading_in(&self.0.database.fetch(on, DB::SQL.now, &[]).await?[0], 0, asked)
    }

    /// A transaction has its turn already.
    pub(super) async fn turn_to_write_on(
        &self,
        on: On<'_, DB>,
    ) -> Result<Option<OwnedMutexGuard<()>>, Error> {
        if matches!(on, On::Pool) { self.turn_to_write().await } else { Ok(None) }
    }

    pub(crate) async fn read_call(
        &self,
        on: On<'_, DB>,
        id: &OperationId,
    ) -> Result<Option<(Row, Reading)>, Error> {
        let asked = Stopwatch::start();
        let rows = self.0.database.fetch(on, DB::SQL.calls.read, &id.values()).await?;
        rows.first().map(|row| self.call_in(row, asked)).transpose()
    }

    /// Writes the row that `machine` proposes, and gives the time and the end of any pause. Gives
    /// `None` if another writer got there first.
    pub(super) async fn write_call(
        &self,
        on: On<'_, DB>,
        id: &OperationId,
        machine: &Machine,
    ) -> Result<Option<(Reading, Option<Time>)>, Error> {
        let row = machine.proposed().ok_or(Error::NotFound)?;
        let Row { created_at, revision, call, unfinished_turns } = row;
        let last_reply = call.last_reply.as_ref().map(json);
        let (schedule, record) = (call.schedule(), json(call));
        // A payload is written once, and afterwards only kept or deleted.
        let keeps_payload = Value::number(call.payload.is_some());
        let is_alone = matches!(on, On::Pool);
        let (sql, payload) = match machine.action() {
            Action::Insert if is_alone => {
                (DB::SQL.calls.insert_alone, Value::Text(call.payload.as_deref()))
            }
            Action::Insert => (DB::SQL.calls.insert, Value::Text(call.payload.as_deref())),
            Action::ReplaceAndRunHook => (DB::SQL.calls.replace_without_reading, keeps_payload),
            _ if is_alone => (DB::SQL.calls.replace_alone, keeps_payload),
            _ => (DB::SQL.calls.replace, keeps_payload),
        };
        let values = [
            Value::time(*created_at),
            Value::number(*revision),
            Value::text(&record),
            Value::Text(call.result.as_deref()),
            Value::text(schedule.stored_stage),
            Value::time(schedule.due_at),
            Value::time(schedule.abandoned_at),
            Value::time(schedule.expires_at),
            Value::number(row.queue() as i64),
            Value::number(*unfinished_turns),
            Value::Text(last_reply.as_deref()),
            payload,
            Value::number(machine.wakes_a_worker()),
        ];
        let (asked, values) = (Stopwatch::start(), [&id.values()[..], &values].concat());
        match self.0.database.fetch(on, sql, &values).await?.pop() {
            Some(row) if DB::time(&row, 0)?.is_some() => {
                Ok(Some((self.reading_in(&row, 0, asked)?, DB::time(&row, 1)?)))
            }
            _ => Ok(None),
        }
    }

    /// `row` has the columns of [`Calls::read`](crate::store::sql::Calls::read).
    pub(super) fn call_in(&self, row: &DB::Row, asked: Stopwatch) -> Result<(Row, Reading), Error> {
        let machine = present(DB::text(row, 5)?)?;
        let call = DurableCall::from_columns(
            &machine,
            DB::text(row, 6)?,
            DB::text(row, 7)?,
            DB::text(row, 8)?.as_deref(),
        );
        let (created_at, revision) = (present(DB::time(row, 3)?)?, present(DB::number(row, 4)?)?);
        let unfinished_turns = present(DB::number(row, 9)?)? as u32;
        let stored =
            Row { created_at, revision, call: call.map_err(Error::Damaged)?, unfinished_turns };
        Ok((stored, self.reading_in(row, 10, asked)?))
    }

    pub(super) fn reading_in(
        &self,
        row: &DB::Row,
        column: usize,
        asked: Stopwatch,
    ) -> Result<Reading, Error> {
        let time = self.0.settings.time(present(DB::time(row, column)?)?);
        Ok(self.0.calls.note_reading(Reading { time, asked }))
    }
}

/// `row` starts with the tenant, the key and the operation.
pub fn id_in<DB: Backend>(row: &DB::Row) -> Result<OperationId, Error> {
    let text = |column: usize| present(DB::text(row, column)?);
    Ok(OperationId { tenant: text(0)?, key: text(1)?, operation: text(2)? })
}
