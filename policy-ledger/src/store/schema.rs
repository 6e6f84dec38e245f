//! Versioned migrations. They keep their own table, so they cannot collide with the host's.

use std::time::Duration;

use sqlx::Pool;

use super::{Backend, Value, has_code, is_busy};
use crate::Error;

/// Add to the end, and never edit one that has been released.
const MIGRATIONS: [&str; 1] = [include_str!("../../migrations/1.sql")];
const KNOWN: i64 = MIGRATIONS.len() as i64;
const CREATE_VERSIONS: &str =
    "CREATE TABLE IF NOT EXISTS indoubt_schema (version BIGINT PRIMARY KEY)";
const INSUFFICIENT_PRIVILEGE: &str = "42501";
const TRIES: u32 = 50;

/// The ledger's schema as SQL for either database, for your own migrations. There is one script
/// for each version, starting at 1, and a released one never changes.
///
/// ```
/// let first = policy_ledger::schema_sql().next().unwrap();
/// assert!(first.contains("CREATE TABLE indoubt_operations"));
/// ```
pub fn schema_sql() -> impl Iterator<Item = String> {
    (1..).zip(MIGRATIONS).map(|(version, migration): (i64, &str)| {
        format!("{CREATE_VERSIONS};\n{migration}INSERT INTO indoubt_schema VALUES ({version});\n")
    })
}

pub async fn migrate<DB: Backend>(pool: &Pool<DB>) -> Result<(), Error> {
    // Even `CREATE TABLE IF NOT EXISTS` needs the right to create one.
    if let Ok(mut connection) = pool.acquire().await {
        match version::<DB>(&mut connection).await {
            Ok(KNOWN) => return Ok(()),
            Err(newer @ Error::NewerSchema { .. }) => return Err(newer),
            _ => {}
        }
    }
    // SQLite does not wait for another process that is putting a new file into WAL mode.
    for _ in 1..TRIES {
        match apply(pool).await {
            Err(Error::Database(error)) if is_busy(&error) => {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Err(Error::Database(error)) if has_code(&error, &[INSUFFICIENT_PRIVILEGE]) => {
                return Err(Error::CannotMigrate(error));
            }
            done => return done,
        }
    }
    apply(pool).await
}

async fn apply<DB: Backend>(pool: &Pool<DB>) -> Result<(), Error> {
    let mut transaction = pool.begin_with(DB::BEGIN_MIGRATION).await?;
    DB::script(&mut transaction, CREATE_VERSIONS).await?;
    let found = version::<DB>(&mut transaction).await?;
    for (version, migration) in (1_i64..).zip(MIGRATIONS).filter(|(version, _)| *version > found) {
        DB::script(&mut transaction, migration).await?;
        DB::fetch(
            &mut transaction,
            "INSERT INTO indoubt_schema VALUES ($1)",
            &[Value::number(version)],
        )
        .await?;
    }
    Ok(transaction.commit().await?)
}

async fn version<DB: Backend>(on: &mut DB::Connection) -> Result<i64, Error> {
    let rows = DB::fetch(on, "SELECT MAX(version) FROM indoubt_schema", &[]).await?;
    let found = DB::number(&rows[0], 0)?.unwrap_or(0);
    if found > KNOWN { Err(Error::NewerSchema { found, known: KNOWN }) } else { Ok(found) }
}
