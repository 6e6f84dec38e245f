//! Records as rows.

use policy_core::Time;
use policy_core::evidence::{RetryAdvice, State};
use policy_core::serving::{self, Upkeep};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Backend, Value, insert_sql};
use crate::{Error, Intent, OperationId, Record};

/// The positions in `columns!`, and then those that a read adds.
enum Column {
    Tenant,
    Key,
    Operation,
    Fingerprint,
    IntentVersion,
    CreatedAt,
    Revision,
    State,
    Machine,
    Effects,
    Steps,
    Result,
    EndedAt,
    Now,
    IsLocked,
}

const REPLACE: &str = "UPDATE indoubt_operations SET revision = revision + 1, state = $6, \
    retry_advice = $7, generation = $8, lease_expires_at = $9, machine = $10, effects = $11, \
    steps = $12, result = $13, ended_at = $14, expires_at = $15, due_at = $16 \
    WHERE tenant = $1 AND key = $2 AND operation = $3 AND created_at = $4 AND revision = $5 \
    AND fingerprint = $17 AND intent_version = $18 RETURNING revision";

pub struct Read {
    pub record: Option<Record>,
    pub now: Time,
    pub is_locked: bool,
}

/// `sql` is the dialect's `READ` or `LOCK_AND_READ`.
pub async fn read<DB: Backend>(
    on: &mut DB::Connection,
    sql: &'static str,
    id: &OperationId,
) -> Result<Read, Error> {
    let rows = DB::fetch(on, sql, &id.values()).await?;
    let row = present(rows.first())?;
    let is_found = DB::number(row, Column::Revision as usize)?.is_some();
    Ok(Read {
        record: is_found.then(|| record_of::<DB>(row)).transpose()?,
        now: present(DB::time(row, Column::Now as usize)?)?,
        is_locked: DB::number(row, Column::IsLocked as usize)? == Some(1),
    })
}

/// Says whether it was inserted, rather than another record having the identity.
pub async fn insert<DB: Backend>(
    on: &mut DB::Connection,
    record: &Record,
    upkeep: &Upkeep,
) -> Result<bool, Error> {
    Ok(write::<DB>(on, insert_sql!(if_new), record, upkeep).await?)
}

/// The same, as the last statement of a handler's transaction.
pub async fn conclude<DB: Backend>(
    on: &mut DB::Connection,
    record: &Record,
    upkeep: &Upkeep,
) -> sqlx::Result<bool> {
    write::<DB>(on, DB::CONCLUDE, record, upkeep).await
}

/// Says whether it was written, rather than the record having changed since it was read.
pub async fn replace<DB: Backend>(
    on: &mut DB::Connection,
    record: &Record,
    upkeep: &Upkeep,
) -> Result<bool, Error> {
    Ok(write::<DB>(on, REPLACE, record, upkeep).await?)
}

async fn write<DB: Backend>(
    on: &mut DB::Connection,
    sql: &'static str,
    record: &Record,
    upkeep: &Upkeep,
) -> sqlx::Result<bool> {
    let Record { id, revision, kept } = record;
    let serving::Record { operation, effects, steps, .. } = kept;
    let (status, schedule) = (operation.status(()), kept.schedule(upkeep));
    // The review index is on this column.
    let advice =
        if schedule.needs_review { RetryAdvice::ManualReview } else { status.retry_advice };
    let machine = (!kept.is_one_transaction).then(|| json(operation));
    let effects = (!effects.is_empty()).then(|| json(effects));
    let steps = (!steps.is_empty()).then(|| json(steps));
    let values = [
        Value::text(&id.tenant),
        Value::text(&id.key),
        Value::text(&id.operation),
        Value::time(kept.created_at),
        Value::number(*revision),
        Value::text(status.state.name()),
        Value::text(advice.name()),
        Value::number(status.attempt_generation),
        Value::time(operation.lease().map(|lease| lease.expires_at)),
        Value::Text(machine.as_deref()),
        Value::Text(effects.as_deref()),
        Value::Text(steps.as_deref()),
        Value::Bytes(kept.result.as_deref()),
        Value::time(kept.ended_at),
        Value::time(schedule.expires_at),
        Value::time(schedule.due_at),
        Value::Bytes(Some(operation.intent().fingerprint())),
        Value::number(operation.intent().version()),
    ];
    Ok(!DB::fetch(on, sql, &values).await?.is_empty())
}

pub fn record_of<DB: Backend>(row: &DB::Row) -> Result<Record, Error> {
    let text = |column: Column| DB::text(row, column as usize);
    let number = |column: Column| present(DB::number(row, column as usize)?);
    let time = |column: Column| DB::time(row, column as usize);
    let id = OperationId {
        tenant: present(text(Column::Tenant)?)?,
        operation: present(text(Column::Operation)?)?,
        key: present(text(Column::Key)?)?,
    };
    let created_at = present(time(Column::CreatedAt)?)?;
    let mut record = if let Some(operation) = parsed(text(Column::Machine)?)? {
        serving::Record::new(operation, created_at)
    } else {
        let fingerprint = present(DB::bytes(row, Column::Fingerprint as usize)?)?;
        let intent = Intent::new(
            present(fingerprint.try_into().ok())?,
            number(Column::IntentVersion)? as u32,
        );
        let committed = match text(Column::State)?.as_deref().and_then(State::from_name) {
            Some(State::Succeeded) => true,
            Some(State::FailedTerminally) => false,
            _ => return Err(Error::Damaged("it has neither a machine nor an ending".into())),
        };
        serving::Record::of_transaction(intent, committed, created_at)
    };
    record.effects = parsed(text(Column::Effects)?)?.unwrap_or_default();
    record.steps = parsed(text(Column::Steps)?)?.unwrap_or_default();
    record.result = DB::bytes(row, Column::Result as usize)?;
    record.ended_at = time(Column::EndedAt)?;
    Ok(Record { id, revision: number(Column::Revision)?, kept: record })
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("these types are plain data")
}

pub fn parsed<T: DeserializeOwned>(text: Option<String>) -> Result<Option<T>, Error> {
    let value = text.map(|text| serde_json::from_str(&text)).transpose();
    value.map_err(|error| Error::Damaged(error.to_string()))
}

pub fn present<T>(value: Option<T>) -> Result<T, Error> {
    value.ok_or_else(|| Error::Damaged("a column is missing or malformed".into()))
}
