//! The schema and the statements. `indoubt/ledger` compiles this file too, so it uses nothing else
//! in this crate.

#![allow(dead_code, reason = "each ledger runs only what its features need")]

use policy_core::postgres_refuse_commit;
use serde::Serialize;

/// A table's migrations, and the table that says which of them have run.
#[derive(Serialize)]
pub struct Schema {
    /// Add to the end, and never edit one that has been released.
    pub migrations: &'static [&'static str],
    pub versions: &'static str,
    pub create_versions: &'static str,
    pub read_version: &'static str,
    pub add_version: &'static str,
}

macro_rules! schema {
    ($versions:literal, $($migration:literal),+) => {
        Schema {
            migrations: &[$(include_str!(concat!("../../migrations/", $migration))),+],
            versions: $versions,
            create_versions: concat!("CREATE TABLE IF NOT EXISTS ", $versions, " (version BIGINT PRIMARY KEY)"),
            read_version: concat!("SELECT MAX(version) FROM ", $versions),
            add_version: concat!("INSERT INTO ", $versions, " VALUES ($1)"),
        }
    };
}

pub const OPERATIONS: Schema = schema!("indoubt_schema", "1.sql");
/// It has a version of its own, because a release refuses a version that it does not know.
pub const CALLS: Schema =
    schema!("indoubt_calls_schema", "calls/1.sql", "calls/2.sql", "calls/3.sql");

impl Schema {
    pub fn scripts(&self) -> impl Iterator<Item = String> + use<> {
        let Self { migrations, versions, create_versions, .. } = *self;
        (1..).zip(migrations).map(move |(version, migration): (i64, &&str)| {
            format!("{create_versions};\n{migration}INSERT INTO {versions} VALUES ({version});\n")
        })
    }
}

/// Leaves no transaction open, or else fails and must be followed by `ROLLBACK`. It fails on SQLite
/// if one is open, and on Postgres if that one has had an error.
pub const MAKE_IDLE: &str = "BEGIN; ROLLBACK";

/// SQLite syncs a commit in every journal mode only at `EXTRA`. In WAL mode that is the same as `FULL`.
pub const RAISE_SYNC: &str = "PRAGMA synchronous = EXTRA";
pub const READ_SYNC: &str = "PRAGMA synchronous";
/// For each lower level that `READ_SYNC` can give.
pub const RESTORE_SYNC: [&str; 3] =
    ["PRAGMA synchronous = OFF", "PRAGMA synchronous = NORMAL", "PRAGMA synchronous = FULL"];

/// All that a ledger says to one kind of database. `$1` to `$3` are usually the tenant, the key and
/// the operation.
#[derive(Serialize)]
pub struct Statements {
    /// Begins a transaction that the user's code also runs in, at the default isolation level.
    pub begin: &'static str,
    /// Fails unless the transaction is still the one that `begin` began, and can commit. `COMMIT`
    /// must follow it.
    pub check_transaction: &'static str,
    /// Begins one that only the ledger's statements run in.
    pub begin_own: &'static str,
    pub begin_migration: &'static str,
    /// Gives a row if there is a table of this name.
    pub find_table: &'static str,
    pub now: &'static str,
    pub served: Served,
    pub calls: Calls,
    pub reports: Reports,
    pub pauses: Pauses,
}

/// The statements on served operations.
#[derive(Serialize)]
pub struct Served {
    /// The record's columns, null if there is none, then the time and a 1.
    pub read: &'static str,
    /// The same, with a 0 if another transaction holds the key. It marks the transaction for
    /// `insert_or_fail`.
    pub lock_and_read: &'static str,
    /// The same, as if there were no record. At `SERIALIZABLE`, a transaction that read the table
    /// would conflict with those of other keys.
    pub lock: &'static str,
    /// Gives a row if it was inserted, rather than another record having the identity.
    pub insert: &'static str,
    /// It fails if the marked transaction has ended or there is another record, so the
    /// commit need not wait for its answer.
    pub insert_or_fail: &'static str,
    /// Gives a row if it was written, rather than the record having changed since it was read.
    pub replace: &'static str,
    /// Up to two of the operations for which a tenant has used a key.
    pub operations_of_key: &'static str,
    /// The time, and the earliest at which maintenance has something to do.
    pub next_due: &'static str,
    pub delete_expired: &'static str,
    pub delete_details: &'static str,
}

/// The statements on durable calls. Each that gives a call's columns gives the time after them.
#[derive(Serialize)]
pub struct Calls {
    /// It fails if the role lacks a right to the tables that only an accepted call needs.
    pub database_id: &'static str,
    pub read: &'static str,
    /// Gives the time and the end of any pause if it was inserted, rather than another record having
    /// the identity. It sends the operation's name to the channel `indoubt` if its last value is 1.
    pub insert: &'static str,
    /// The same if it was written, rather than the record having changed since it was read.
    pub replace: &'static str,
    /// As `insert` and `replace`, outside any transaction. They soon fail if the row is locked.
    pub insert_alone: &'static str,
    pub replace_alone: &'static str,
    /// As `replace_alone`, for a hook's transaction, which must not read the table: see
    /// [`Served::lock`]. A null for the time says that the record had expired, and the transaction
    /// must roll back.
    pub replace_without_reading: &'static str,
    /// Gives the time, and marks the user's transaction for `insert_joined`.
    pub join: &'static str,
    /// As `insert`, but it fails unless the transaction that `join` marked is still open.
    pub insert_joined: &'static str,
    /// Fails unless that transaction is still open.
    pub prove_joined: &'static str,
    /// The time, when the first call in each of an operation's queues is due, and its next free send.
    pub peek: &'static str,
    /// Takes up to `$3` calls of the queue `$5` out of other workers' way until `$4`, without waiting
    /// for any of them. A call that reaches `$6` unfinished turns will run alone the next time.
    /// Its commit is not synced, since nothing is sent until a claim's is.
    pub reserve: &'static str,
    /// The time, and when a person is next to be told of a call in review.
    pub next_untold: &'static str,
    /// Takes up to `$2` such calls out of other workers' way until `$3`.
    pub reserve_untold: &'static str,
    /// `$4` is the revision that the person was told of.
    pub told: &'static str,
    /// `$1` of them from the `$2`th, of the stage `$3`, the operation `$4` and the tenant `$5` if given.
    pub unfinished: &'static str,
    /// For each operation and stage: those two, how many, and the age of the oldest.
    pub backlog: &'static str,
    pub overdue: &'static str,
    /// A person has to mend or delete a record that cannot be read.
    pub set_aside: &'static str,
    /// The time, and when retention next has something to do.
    pub next_expiry: &'static str,
    pub delete_expired: &'static str,
    pub delete_details: &'static str,
}

/// The statements on references and reports. `$1` to `$3` are usually a reference or a wire key, the
/// operation, and the tenant, which is empty for any.
#[derive(Serialize)]
pub struct Reports {
    /// These two give each call's tenant, key and operation, and the generation that is named.
    pub calls_by_reference: &'static str,
    pub calls_by_wire_key: &'static str,
    /// `$4` and `$5` are the key and the generation.
    pub index: &'static str,
    /// `$4` to `$6` are the finding, the result and the expiry.
    pub keep: &'static str,
    /// Gives `$1` to `$5` of `keep`, for up to `$1` reports that a call now has the reference of.
    pub matched: &'static str,
    /// The same, for one reference and operation.
    pub matched_under: &'static str,
    pub delete: &'static str,
    /// Gives a row if a report has expired by `$1`, or there are more than `$2`.
    pub any_to_drop: &'static str,
    pub drop: &'static str,
}

/// The statements on rates and pauses. `$1` is the operation. Each gives a row if it changed one.
#[derive(Serialize)]
pub struct Pauses {
    /// Gives the time of a send from `$2` to `$3`, and has the next come `$4` later.
    pub book: &'static str,
    /// In these three, `$2` is the tenant, and `$3` and `$4` are the new end and the old.
    pub extend: &'static str,
    pub replace: &'static str,
    /// This has only the old end.
    pub end: &'static str,
}

const PAUSES: Pauses = Pauses {
    book: "INSERT INTO indoubt_pauses AS rate VALUES ($1, '', CAST($2 AS BIGINT) + CAST($4 AS BIGINT)) \
        ON CONFLICT (operation, tenant) DO UPDATE \
        SET ends_at = CASE WHEN rate.ends_at > $2 THEN rate.ends_at ELSE $2 END + $4 \
        WHERE rate.ends_at <= $3 RETURNING ends_at - $4",
    extend: "INSERT INTO indoubt_pauses AS pause VALUES ($1, $2, $3) ON CONFLICT (operation, tenant) \
        DO UPDATE SET ends_at = $3 WHERE pause.ends_at < $3 RETURNING ends_at",
    replace: "UPDATE indoubt_pauses SET ends_at = $3 \
        WHERE operation = $1 AND tenant = $2 AND ends_at = $4 RETURNING ends_at",
    end: "DELETE FROM indoubt_pauses WHERE operation = $1 AND tenant = $2 AND ends_at = $3 RETURNING ends_at",
};

macro_rules! columns {
    () => {
        "tenant, key, operation, fingerprint, intent_version, created_at, revision, state, machine, \
         effects, steps, result, ended_at"
    };
    (of_call, $now:literal) => {
        concat!("tenant, key, operation, created_at, revision, machine, payload, result, last_reply, unfinished_turns, ", $now)
    };
}

macro_rules! insert_served {
    ($($after_revision:literal)?) => {
        concat!(
            "INSERT INTO indoubt_operations (tenant, key, operation, created_at, revision, \
             state, retry_advice, generation, lease_expires_at, machine, effects, steps, result, ended_at, \
             expires_at, due_at, fingerprint, intent_version) VALUES ($1, $2, $3, $4, $5",
            $($after_revision,)?
            ", $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)"
        )
    };
}

/// The endings that are swept in bulk. One that left only some effects standing has another state,
/// and the core is asked about it, because an earlier release scheduled it for deletion.
macro_rules! plain_ending {
    () => {
        "(ended_at IS NOT NULL AND state NOT IN ('canceled_after_effect', 'indeterminate'))"
    };
}

/// These two are spelt as in the indexes, which a database otherwise does not use.
macro_rules! for_workers {
    () => {
        "(stage = 'pending' OR stage = 'pending_2' OR stage = 'waiting')"
    };
}

macro_rules! wire_key {
    () => {
        "(CASE WHEN machine LIKE '{\"%}' THEN json(machine) ->> 'wire_key' END)"
    };
}

#[allow(unused_imports, reason = "the Rust ledger has more statements that use them")]
pub(crate) use {columns, for_workers, insert_served, plain_ending, wire_key};

macro_rules! served {
    (read, $now:literal, $lock:literal) => {
        concat!(
            "SELECT ", columns!(), ", ", $now, ", ", $lock, " FROM (SELECT 1) AS one ",
            "LEFT JOIN indoubt_operations ON tenant = $1 AND key = $2 AND operation = $3"
        )
    };
    ($now:literal, $lock:literal, $if_guarded:literal, $synced:literal) => {
        Served {
            read: served!(read, $now, "CAST(1 AS BIGINT)"),
            lock_and_read: served!(read, $now, $lock),
            lock: concat!(served!(read, $now, $lock), " AND false"),
            insert: concat!(insert_served!(), " ON CONFLICT DO NOTHING RETURNING revision", $synced),
            insert_or_fail: insert_served!($if_guarded),
            replace: concat!("UPDATE indoubt_operations SET revision = revision + 1, state = $6, \
                retry_advice = $7, generation = $8, lease_expires_at = $9, machine = $10, effects = $11, \
                steps = $12, result = $13, ended_at = $14, expires_at = $15, due_at = $16 \
                WHERE tenant = $1 AND key = $2 AND operation = $3 AND created_at = $4 AND revision = $5 \
                AND fingerprint = $17 AND intent_version = $18 RETURNING revision", $synced),
            operations_of_key: "SELECT operation FROM indoubt_operations WHERE tenant = $1 AND key = $2 LIMIT 2",
            next_due: concat!("SELECT ", $now, ", MIN(due_at) FROM indoubt_operations"),
            delete_expired: concat!(
                "DELETE FROM indoubt_operations WHERE (tenant, key, operation) IN \
                (SELECT tenant, key, operation FROM indoubt_operations WHERE due_at <= $1 AND expires_at <= $1 AND ",
                plain_ending!(), " LIMIT $2) AND expires_at <= $1 RETURNING revision"
            ),
            delete_details: concat!(
                "UPDATE indoubt_operations \
                SET result = NULL, effects = NULL, due_at = expires_at, revision = revision + 1 WHERE (tenant, key, operation) IN \
                (SELECT tenant, key, operation FROM indoubt_operations WHERE due_at <= $1 AND expires_at > $1 AND ",
                plain_ending!(), " LIMIT $2) AND due_at <= $1 AND expires_at > $1 RETURNING revision"
            ),
        }
    };
}

macro_rules! insert_call {
    ($payload:literal $(, $after_revision:literal)?) => {
        concat!(
            "INSERT INTO indoubt_calls AS stored (tenant, key, operation, created_at, revision, machine, \
             result, stage, due_at, abandoned_at, expires_at, queue, unfinished_turns, last_reply, payload) \
             VALUES ($1, $2, $3, $4, $5",
            $($after_revision,)?
            ", $6, $7, $8, $9, $10, $11, $12, $13, $14, ", $payload, ") ON CONFLICT (tenant, key, operation) DO "
        )
    };
}

macro_rules! set_call {
    () => {
        " SET revision = stored.revision + 1, machine = $6, result = $7, stage = $8, due_at = $9, \
         abandoned_at = $10, expires_at = $11, queue = $12, unfinished_turns = $13, last_reply = $14, \
         payload = CASE WHEN $15 = 1 THEN stored.payload END \
         WHERE stored.created_at = $4 AND stored.revision = $5"
    };
}

macro_rules! replace_call {
    ($after_revision:literal) => {
        concat!(
            "UPDATE indoubt_calls AS stored",
            set_call!(),
            $after_revision,
            " AND tenant = $1 AND key = $2 AND operation = $3"
        )
    };
}

/// The time, and the end of any pause.
macro_rules! written {
    ($now:literal, $notify:literal, $synced:literal) => {
        concat!(
            " RETURNING ", $now,
            ", (SELECT ends_at FROM indoubt_pauses AS pause WHERE pause.operation = $3 AND pause.tenant = $1)",
            $notify, $synced
        )
    };
}

/// Each half reads an index that holds no ended call.
macro_rules! unfinished {
    ($only_if:literal) => {
        concat!(
            " FROM (SELECT *, CASE stage WHEN 'waiting' THEN stage ELSE 'pending' END AS standing \
             FROM indoubt_calls WHERE ",
            for_workers!(),
            $only_if,
            " UNION ALL SELECT *, stage FROM indoubt_calls WHERE stage = 'review') AS unfinished"
        )
    };
}

macro_rules! first_due {
    ($queue:literal) => {
        concat!(
            ", (SELECT MIN(due_at) FROM indoubt_calls WHERE ",
            for_workers!(),
            " AND operation = $1 AND queue = ",
            $queue,
            ")"
        )
    };
}

macro_rules! calls {
    ($now:literal, $some_rows:literal, $unlocked:literal, $synced:literal, $join:literal, $if_joined:literal, $hasty:literal, $unhurried:literal, $notify:literal, $unsynced:literal) => {
        Calls {
            database_id: "SELECT MIN(id) FROM indoubt_database \
                WHERE NOT EXISTS (SELECT 1 FROM indoubt_references CROSS JOIN indoubt_reports \
                CROSS JOIN indoubt_pauses WHERE 1 = 0)",
            read: concat!(
                "SELECT ", columns!(of_call, $now),
                " FROM indoubt_calls WHERE tenant = $1 AND key = $2 AND operation = $3"
            ),
            insert: concat!(insert_call!("$15"), "NOTHING", written!($now, $notify, $synced)),
            replace: concat!(replace_call!(""), written!($now, $notify, $synced)),
            insert_alone: concat!(insert_call!("$15", $hasty), "NOTHING", written!($now, $notify, $synced)),
            replace_alone: concat!(replace_call!($hasty), written!($now, $notify, $synced)),
            replace_without_reading: concat!(
                insert_call!("NULL", $hasty), "UPDATE", set_call!(),
                " RETURNING CASE WHEN revision > $5 THEN ", $now, " END, CAST(NULL AS BIGINT)", $notify, $unhurried
            ),
            join: concat!("SELECT ", $now, $join),
            insert_joined: concat!(insert_call!("$15", $if_joined), "NOTHING RETURNING ", $now, ", CAST(NULL AS BIGINT)", $notify, $synced),
            prove_joined: concat!("SELECT 1", $if_joined),
            peek: concat!(
                "SELECT ", $now, first_due!(0), first_due!(1), first_due!(2), first_due!(3),
                ", (SELECT ends_at FROM indoubt_pauses WHERE operation = $1 AND tenant = '')"
            ),
            reserve: concat!(
                "UPDATE indoubt_calls SET due_at = $4, unfinished_turns = unfinished_turns + 1, \
                 queue = CASE WHEN unfinished_turns + 1 >= $6 THEN 3 ELSE queue END WHERE ", $some_rows,
                " FROM indoubt_calls WHERE ", for_workers!(), " AND operation = $1 AND queue = $5 AND due_at <= $2 \
                 AND (queue IN (0, 3) OR tenant NOT IN \
                 (SELECT tenant FROM indoubt_pauses WHERE operation = $1 AND ends_at > $2)) \
                 ORDER BY due_at LIMIT $3", $unlocked, " RETURNING ", columns!(of_call, $now), $unsynced
            ),
            next_untold: concat!(
                "SELECT ", $now, ", MIN(due_at) FROM indoubt_calls WHERE stage = 'review' AND due_at IS NOT NULL"
            ),
            reserve_untold: concat!(
                "UPDATE indoubt_calls SET due_at = $3 WHERE ", $some_rows,
                " FROM indoubt_calls WHERE stage = 'review' AND due_at <= $1 LIMIT $2", $unlocked,
                " RETURNING ", columns!(of_call, $now)
            ),
            told: "UPDATE indoubt_calls SET due_at = NULL \
                WHERE tenant = $1 AND key = $2 AND operation = $3 AND revision = $4 RETURNING revision",
            unfinished: concat!(
                "SELECT ", columns!(of_call, $now), unfinished!(" AND COALESCE($3, '') <> 'review'"),
                " WHERE standing = COALESCE($3, standing) AND operation = COALESCE($4, operation) \
                 AND tenant = COALESCE($5, tenant) ORDER BY created_at, tenant, key, operation LIMIT $1 OFFSET $2"
            ),
            backlog: concat!(
                "SELECT operation, standing, COUNT(*), ", $now, " - MIN(created_at)", unfinished!(""),
                " GROUP BY operation, standing"
            ),
            overdue: "SELECT tenant, key, operation FROM indoubt_calls \
                WHERE abandoned_at <= $1 AND stage <> 'review' LIMIT $2",
            set_aside: "UPDATE indoubt_calls SET stage = 'review' \
                WHERE tenant = $1 AND key = $2 AND operation = $3 RETURNING revision",
            next_expiry: concat!("SELECT ", $now, ", MIN(due_at) FROM indoubt_calls WHERE stage = 'ended'"),
            delete_expired: concat!(
                "DELETE FROM indoubt_calls WHERE ", $some_rows,
                " FROM indoubt_calls WHERE stage = 'ended' AND due_at <= $1 AND expires_at <= $1 LIMIT $2",
                $unlocked, " RETURNING revision"
            ),
            delete_details: concat!(
                "UPDATE indoubt_calls SET payload = NULL, result = NULL, last_reply = NULL, due_at = expires_at, \
                 revision = revision + 1 WHERE ", $some_rows,
                " FROM indoubt_calls WHERE stage = 'ended' AND due_at <= $1 AND expires_at > $1 LIMIT $2",
                $unlocked, " RETURNING revision"
            ),
        }
    };
}

macro_rules! reports {
    (matched) => {
        "SELECT reference, operation, tenant, finding, result FROM indoubt_reports AS kept WHERE EXISTS \
         (SELECT 1 FROM indoubt_references WHERE reference = kept.reference \
         AND operation = kept.operation AND kept.tenant IN ('', tenant))"
    };
    (surplus) => {
        " FROM indoubt_reports WHERE expires_at <= $1 OR expires_at <= \
         (SELECT expires_at FROM indoubt_reports ORDER BY expires_at DESC LIMIT 1 OFFSET $2)"
    };
    ($synced:literal) => {
        Reports {
            calls_by_reference: "SELECT tenant, key, operation, generation FROM indoubt_references \
                WHERE reference = $1 AND operation = $2 AND $3 IN ('', tenant)",
            calls_by_wire_key: concat!(
                "SELECT tenant, key, operation, CAST(0 AS BIGINT) FROM indoubt_calls WHERE ",
                wire_key!(), " = $1 AND operation = $2 AND $3 IN ('', tenant)"
            ),
            index: "INSERT INTO indoubt_references VALUES ($1, $2, $3, $4, $5) \
                ON CONFLICT (reference, operation, tenant, key) DO UPDATE SET generation = $5",
            keep: concat!(
                "INSERT INTO indoubt_reports VALUES ($1, $2, $3, $4, $5, $6) \
                 ON CONFLICT DO NOTHING RETURNING 1", $synced
            ),
            matched: concat!(reports!(matched), " LIMIT $1"),
            matched_under: concat!(reports!(matched), " AND reference = $1 AND operation = $2"),
            delete: "DELETE FROM indoubt_reports \
                WHERE reference = $1 AND operation = $2 AND tenant = $3 AND finding = $4",
            any_to_drop: concat!("SELECT 1", reports!(surplus), " LIMIT 1"),
            drop: concat!("DELETE", reports!(surplus)),
        }
    };
}

macro_rules! statements {
    (now: $now:literal, lock: $lock:literal, if_guarded: $if_guarded:literal, synced: $synced:literal, unsynced: $unsynced:literal, notify: $notify:literal, joined: [$join:literal, $if_joined:literal], lock_wait: [$hasty:literal, $unhurried:literal], some_rows: [$some:literal, $unlocked:literal], $($name:ident: $sql:expr,)+) => {
        Statements {
            now: concat!("SELECT ", $now),
            served: served!($now, $lock, $if_guarded, $synced),
            calls: calls!($now, $some, $unlocked, $synced, $join, $if_joined, $hasty, $unhurried, $notify, $unsynced),
            reports: reports!($synced),
            pauses: PAUSES,
            $($name: $sql),+
        }
    };
}

pub const SQLITE: Statements = statements! {
    now: "CAST(unixepoch('subsec') * 1000000 AS BIGINT)",
    lock: "CAST(1 AS BIGINT)",
    if_guarded: "",
    synced: "",
    unsynced: "",
    notify: ", $16",
    joined: ["", ""],
    lock_wait: ["", ""],
    some_rows: ["rowid IN (SELECT rowid", ")"],
    begin: "BEGIN IMMEDIATE; SAVEPOINT indoubt",
    check_transaction: "RELEASE indoubt",
    begin_own: "BEGIN IMMEDIATE",
    begin_migration: "BEGIN IMMEDIATE",
    find_table: "SELECT 1 FROM sqlite_schema WHERE name = $1",
};

/// Does for a transaction that an ORM began what `begin` does for the ledger's own. It is one
/// statement, since not every ORM can run several.
pub fn guard_joined(silence_ms: u32) -> String {
    format!(
        "DO $$ BEGIN EXECUTE $guard${}{}$guard$; END $$",
        postgres_refuse_commit!(),
        limit_silence(silence_ms)
    )
}

/// The same statement, with each row as a JSON array in the column `cells`.
pub fn rows_as_json(sql: &str) -> String {
    format!(
        "WITH answer AS ({sql}) SELECT \
         (SELECT json_agg(value) FROM json_each(row_to_json(answer)))::text AS cells FROM answer"
    )
}

/// [`Calls::replace_alone`] for many rows in one commit. Each value is an array, with an element for
/// each row. It gives the position from 1 of each row that it wrote, after the usual columns.
pub fn replace_many() -> String {
    const TYPES: &str =
        "text text text int8 int8 text text text int8 int8 int8 int8 int8 text int8 int8";
    let mut sql = String::from(POSTGRES.calls.replace_alone);
    let (mut arrays, mut names) = (String::new(), String::new());
    // From the last, so that `$1` does not match the start of `$16`.
    for (at, kind) in TYPES.split(' ').enumerate().collect::<Vec<_>>().into_iter().rev() {
        let number = at + 1;
        sql = sql.replace(&format!("${number}"), &format!("new.v{number}"));
        arrays = format!(", ${number}::{kind}[]{arrays}");
        names = format!("v{number}, {names}");
    }
    let from = format!(" FROM unnest({}) WITH ORDINALITY AS new ({names}at) WHERE ", &arrays[2..]);
    sql.replacen(" WHERE ", &from, 1) + ", new.at"
}

pub const NAME_TRANSACTION: &str = "SELECT txid_current()";
/// Gives a row if the transaction of that name has committed.
pub const HAS_COMMITTED: &str = "SELECT 1 WHERE txid_status($1) = 'committed'";

/// Added to `begin`, it has Postgres end the transaction if its client is silent for so long. A
/// frozen or unreachable process would otherwise keep its locks.
pub fn limit_silence(millis: u32) -> String {
    format!("; SET LOCAL idle_in_transaction_session_timeout = {millis}")
}

pub const POSTGRES: Statements = statements! {
    now: "(date_part('epoch', clock_timestamp()) * 1000000)::bigint",
    lock: "pg_try_advisory_xact_lock(hashtextextended(concat_ws(chr(31), $1::text, $2::text, $3::text), 0))::int \
        * set_config('indoubt.is_guarded', '1', true)::bigint",
    // A setting that was local reads as empty text once its transaction has ended.
    if_guarded: " * current_setting('indoubt.is_guarded')::bigint",
    // The setting lasts until the statement's transaction has committed. Every other value syncs.
    synced: ", CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END",
    unsynced: ", set_config('synchronous_commit', 'off', true)",
    notify: ", CASE WHEN $16 = 1 THEN pg_notify('indoubt', $3)::text END",
    joined: [", set_config('indoubt.is_joined', '1', true)", " * current_setting('indoubt.is_joined')::bigint"],
    // The first shortens the statement's own wait for a lock. The second puts the user's back.
    lock_wait: [
        " + 0::bigint * length(set_config('indoubt.lock_timeout', current_setting('lock_timeout'), true) \
         || set_config('lock_timeout', '100ms', true))",
        ", set_config('lock_timeout', current_setting('indoubt.lock_timeout'), true)"
    ],
    some_rows: ["ctid = ANY (ARRAY (SELECT ctid", " FOR UPDATE SKIP LOCKED))"],
    begin: concat!("BEGIN; ", postgres_refuse_commit!()),
    check_transaction: "CLOSE indoubt",
    begin_own: "BEGIN ISOLATION LEVEL READ COMMITTED",
    begin_migration: "BEGIN ISOLATION LEVEL READ COMMITTED; \
        SELECT pg_advisory_xact_lock(hashtextextended('indoubt_schema', 0))",
    find_table: "SELECT 1 WHERE to_regclass($1::text) IS NOT NULL",
};
