//! Finding operations, across both tables.

use std::time::Duration;

use policy_core::Time;
use serde::{Deserialize, Serialize};

use crate::durable::rows::id_in;
use crate::store::{self, Value, present, sql};
use crate::{Backend, Error, Ledger, OperationId};

/// Which side of a call a record is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The application made the call.
    Call,
    /// The application was called.
    Served,
}

/// Which operations to list. Start from the default, which is all that have not ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Only those that need a person.
    pub in_review: bool,
    /// Only this kind.
    pub kind: Option<Kind>,
    /// Only this tenant's.
    pub tenant: Option<String>,
    /// Only those of this name.
    pub operation: Option<String>,
    /// Only those under this key, and then even if they have ended.
    pub key: Option<String>,
    /// Only the durable calls that have this wire key or reference, even if they have ended.
    pub destination_id: Option<String>,
    /// Only those that come after this one, to get the next page.
    pub after: Option<Listed>,
}

/// One line of a list, and a place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// When it was recorded, on the database's clock.
    pub created_at: Time,
    /// Which table it is in.
    pub kind: Kind,
    /// Its identity.
    pub id: OperationId,
}

/// How much is unfinished, across every instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backlog {
    /// Operations that have not ended, and need only a worker or a caller.
    pub pending: u64,
    /// Durable calls that their destination has accepted, and has yet to answer.
    pub waiting: u64,
    /// Operations that need a person.
    pub in_review: u64,
    /// The age of the oldest that is pending.
    pub oldest_pending: Option<Duration>,
    /// The age of the oldest that is waiting.
    pub oldest_waiting: Option<Duration>,
    /// The age of the oldest in review.
    pub oldest_in_review: Option<Duration>,
}

/// Gives the statement on the served operations alone, and on both tables. `urgency` is 1 in review,
/// 0 while pending, and -1 while waiting.
macro_rules! on_the_tables {
    ($select:literal, $served:expr, [$($calls:expr),+], $rest:expr) => {
        [
            concat!($select, " FROM (", on_the_tables!(served $served), ") AS found ", $rest),
            concat!($select, " FROM (", on_the_tables!(served $served), $(
                " UNION ALL SELECT tenant, key, operation, created_at, 'call', \
                 CASE stage WHEN 'review' THEN 1 WHEN 'waiting' THEN -1 ELSE 0 END FROM indoubt_calls WHERE ", $calls,
            )+ ") AS found ", $rest),
        ]
    };
    (served $which:expr) => {
        concat!(
            "SELECT tenant, key, operation, created_at, 'served' AS kind, \
             CASE retry_advice WHEN 'manual_review' THEN 1 ELSE 0 END AS urgency \
             FROM indoubt_operations WHERE ", $which
        )
    };
    (unfinished $select:literal, $rest:expr) => {
        on_the_tables!($select, "retry_advice = 'manual_review' OR (ended_at IS NULL AND retry_advice <> 'do_not_repeat')", [sql::for_workers!(), "stage = 'review'"], $rest)
    };
}

macro_rules! filtered {
    () => {
        "WHERE urgency >= $1 AND kind = COALESCE($2, kind) AND tenant = COALESCE($3, tenant) \
         AND operation = COALESCE($4, operation) AND key = COALESCE($5, key) \
         AND (created_at, kind, tenant, operation, key) > ($6, $7, $8, $9, $10) \
         ORDER BY created_at, kind, tenant, operation, key LIMIT $11"
    };
}

const UNFINISHED: [&str; 2] = on_the_tables!(unfinished "SELECT *", filtered!());
const UNDER_KEY: [&str; 2] = on_the_tables!("SELECT *", "key = $5", ["key = $5"], filtered!());
const NAMED_BY_DESTINATION: &str = on_the_tables!(
    "SELECT *",
    "1 = 0",
    [concat!(
        "(tenant, key, operation) IN (SELECT tenant, key, operation FROM indoubt_references \
         WHERE reference = $12 UNION SELECT tenant, key, operation FROM indoubt_calls WHERE ",
        sql::wire_key!(),
        " = $12)"
    )],
    filtered!()
)[1];
const BACKLOG: [&str; 2] = on_the_tables!(unfinished "SELECT CAST(urgency AS BIGINT), COUNT(*), MIN(created_at)", "GROUP BY urgency");

impl Kind {
    /// `call` or `served`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Served => "served",
        }
    }
}

impl<DB: Backend> Ledger<DB> {
    /// Up to `limit` operations, oldest first.
    ///
    /// # Errors
    /// The database failed.
    pub async fn list(&self, filter: &Filter, limit: u32) -> Result<Vec<Listed>, Error> {
        let after = filter.after.as_ref();
        let place = |part: fn(&Listed) -> &str| Value::text(after.map_or("", part));
        let values = [
            Value::number(if filter.in_review { 1 } else { -1 }),
            Value::Text(filter.kind.map(Kind::name)),
            Value::Text(filter.tenant.as_deref()),
            Value::Text(filter.operation.as_deref()),
            Value::Text(filter.key.as_deref()),
            Value::time(after.map_or(Time::ZERO, |it| it.created_at)),
            place(|it| it.kind.name()),
            place(|it| it.id.tenant()),
            place(|it| it.id.operation()),
            place(|it| it.id.key()),
            Value::number(limit),
        ];
        let rows = match (&filter.destination_id, &filter.key) {
            (Some(_), _) if !store::CALLS.exists(&self.0.database).await? => Vec::new(),
            (Some(id), _) => {
                self.fetch(NAMED_BY_DESTINATION, &[&values[..], &[Value::text(id)]].concat())
                    .await?
            }
            (_, Some(_)) => self.fetch_from_the_tables(UNDER_KEY, &values).await?,
            _ => self.fetch_from_the_tables(UNFINISHED, &values).await?,
        };
        let listed = |row: &DB::Row| {
            let is_call = DB::text(row, 4)?.as_deref() == Some(Kind::Call.name());
            let kind = if is_call { Kind::Call } else { Kind::Served };
            Ok(Listed { created_at: present(DB::time(row, 3)?)?, kind, id: id_in::<DB>(row)? })
        };
        rows.iter().map(listed).collect()
    }

    /// Counts what is unfinished. It reads every served operation, so call it about once a minute.
    ///
    /// # Errors
    /// The database failed.
    pub async fn backlog(&self) -> Result<Backlog, Error> {
        let now = present(DB::time(&self.fetch(DB::SQL.now, &[]).await?.remove(0), 0)?)?;
        let (now, mut backlog) = (self.0.settings.time(now), Backlog::default());
        for row in self.fetch_from_the_tables(BACKLOG, &[]).await? {
            let (count, oldest) = match DB::number(&row, 0)? {
                Some(1) => (&mut backlog.in_review, &mut backlog.oldest_in_review),
                Some(-1) => (&mut backlog.waiting, &mut backlog.oldest_waiting),
                _ => (&mut backlog.pending, &mut backlog.oldest_pending),
            };
            *count = present(DB::number(&row, 1)?)? as u64;
            *oldest = DB::time(&row, 2)?.map(|created_at| now.since(created_at).into());
        }
        Ok(backlog)
    }

    async fn fetch_from_the_tables(
        &self,
        sql: [&'static str; 2],
        values: &[Value<'_>],
    ) -> Result<Vec<DB::Row>, Error> {
        let has_calls = store::CALLS.exists(&self.0.database).await?;
        self.fetch(sql[usize::from(has_calls)], values).await
    }
}
