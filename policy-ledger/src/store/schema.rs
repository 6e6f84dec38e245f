//! Versioned migrations. They keep their own table, so they cannot collide with the host's.

use std::time::Duration;

use sqlx::Pool;

use super::{Backend, Value, is_busy};
use crate::Error;

/// Add to the end, and never edit one that has been released.
const MIGRATIONS: [&str; 1] = [include_str!("../../migrations/1.sql")];
const TRIES: u32 = 50;

pub async fn migrate<DB: Backend>(pool: &Pool<DB>) -> Result<(), Error> {
    // SQLite does not wait for another process that is putting a new file into WAL mode.
    for _ in 1..TRIES {
        match apply(pool).await {
            Err(Error::Database(error)) if is_busy(&error) => {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            done => return done,
        }
    }
    apply(pool).await
}

async fn apply<DB: Backend>(pool: &Pool<DB>) -> Result<(), Error> {
    let mut transaction = pool.begin_with(DB::BEGIN_MIGRATION).await?;
    DB::script(
        &mut transaction,
        "CREATE TABLE IF NOT EXISTS indoubt_schema (version BIGINT PRIMARY KEY)",
    )
    .await?;
    let rows = DB::fetch(&mut transaction, "SELECT MAX(version) FROM indoubt_schema", &[]).await?;
    let (found, known) = (DB::number(&rows[0], 0)?.unwrap_or(0), MIGRATIONS.len() as i64);
    if found > known {
        return Err(Error::NewerSchema { found, known });
    }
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
