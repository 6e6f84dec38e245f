//! The statements on durable calls that need the database's clock or its row locks.

#![cfg_attr(not(feature = "durable"), allow(dead_code))]

/// Each that gives a call's columns gives the time after them.
pub struct Sql {
    pub now: &'static str,
    pub read: &'static str,
    /// Gives the time if it was inserted, rather than another record having the identity.
    pub insert: &'static str,
    /// Gives the time if it was written, rather than the record having changed since it was read.
    pub replace: &'static str,
    /// The time, and when the first pending call of an operation is due.
    pub next_due: &'static str,
    /// Takes calls that are due out of other workers' way, without waiting for any of them.
    pub reserve: &'static str,
    pub delete_expired: &'static str,
    pub delete_details: &'static str,
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
macro_rules! sql {
    ($now:literal, $some_rows:literal, $unlocked:literal) => {
        calls::Sql {
            now: concat!("SELECT ", $now),
            read: concat!(
                "SELECT tenant, key, operation, created_at, revision, machine, payload, result, ", $now,
                " FROM indoubt_calls WHERE tenant = $1 AND key = $2 AND operation = $3"
            ),
            insert: concat!(
                "INSERT INTO indoubt_calls (tenant, key, operation, created_at, revision, machine, \
                 result, stage, due_at, abandoned_at, expires_at, payload) \
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) \
                 ON CONFLICT DO NOTHING RETURNING ", $now
            ),
            replace: concat!(
                "UPDATE indoubt_calls SET revision = revision + 1, machine = $6, result = $7, \
                 stage = $8, due_at = $9, abandoned_at = $10, expires_at = $11, \
                 payload = CASE WHEN $12 = 1 THEN payload END \
                 WHERE tenant = $1 AND key = $2 AND operation = $3 AND created_at = $4 AND revision = $5 \
                 RETURNING ", $now
            ),
            next_due: concat!(
                "SELECT ", $now, ", MIN(due_at) FROM indoubt_calls WHERE stage = 'pending' AND operation = $1"
            ),
            reserve: concat!(
                "UPDATE indoubt_calls SET due_at = $4 WHERE ", $some_rows,
                " FROM indoubt_calls WHERE stage = 'pending' AND operation = $1 AND due_at <= $2 \
                 ORDER BY due_at LIMIT $3", $unlocked,
                " RETURNING tenant, key, operation, created_at, revision, machine, payload, result, ", $now
            ),
            delete_expired: concat!(
                "DELETE FROM indoubt_calls WHERE ", $some_rows,
                " FROM indoubt_calls WHERE stage = 'ended' AND due_at <= $1 AND expires_at <= $1 LIMIT $2",
                $unlocked, " RETURNING revision"
            ),
            delete_details: concat!(
                "UPDATE indoubt_calls SET payload = NULL, result = NULL, due_at = expires_at, \
                 revision = revision + 1 WHERE ", $some_rows,
                " FROM indoubt_calls WHERE stage = 'ended' AND due_at <= $1 AND expires_at > $1 LIMIT $2",
                $unlocked, " RETURNING revision"
            ),
        }
    };
}
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(super) use sql;
