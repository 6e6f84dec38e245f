//! The service's own tables. A service with one database needs no such trait.

use policy_ledger::Backend;
use sqlx::{Pool, Postgres, Sqlite};

pub trait Tables: Backend {
    fn create(pool: &Pool<Self>) -> impl Future<Output = sqlx::Result<()>>;
    /// Runs a statement whose parameters are text, and gives the one column of text that it returns.
    fn query(
        on: &mut Self::Connection,
        sql: &'static str,
        values: &[&str],
    ) -> impl Future<Output = sqlx::Result<Vec<String>>> + Send;
}

macro_rules! tables {
    ($database:ty, $begin:literal, $id:literal) => {
        impl Tables for $database {
            async fn create(pool: &Pool<Self>) -> sqlx::Result<()> {
                let schema = concat!(
                    $begin,
                    "; CREATE TABLE IF NOT EXISTS events (id ",
                    $id,
                    " PRIMARY KEY, tenant TEXT NOT NULL, event TEXT NOT NULL);
                    CREATE INDEX IF NOT EXISTS events_by_tenant ON events (tenant, id);
                    CREATE TABLE IF NOT EXISTS orders (tenant TEXT, key TEXT, status TEXT NOT NULL,
                        PRIMARY KEY (tenant, key));
                    COMMIT"
                );
                sqlx::raw_sql(schema).execute(pool).await.map(drop)
            }

            async fn query(on: &mut Self::Connection, sql: &'static str, values: &[&str]) -> sqlx::Result<Vec<String>> {
                let query = values.iter().fold(sqlx::query_scalar(sql), |query, it| query.bind(*it));
                query.fetch_all(on).await
            }
        }
    };
}
tables!(Sqlite, "BEGIN IMMEDIATE", "INTEGER");
tables!(Postgres, "BEGIN; SELECT pg_advisory_xact_lock(1)", "BIGSERIAL");
