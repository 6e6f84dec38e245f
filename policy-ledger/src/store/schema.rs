//! Versioned migrations. They keep their own tables, so they cannot collide with the host's.

use std::time::Duration;

use super::namespaces::{CREATE_NAMESPACE, ENTER_NAMESPACE};
use super::sql::{OPERATIONS, Schema};
use super::{Backend, Database, On, Value, has_code, is_busy};
use crate::Error;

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
    OPERATIONS.scripts()
}

/// Says what to grant, if the role lacks a right.
pub fn unless_forbidden(error: sqlx::Error) -> Error {
    let is_forbidden = has_code(&error, &[INSUFFICIENT_PRIVILEGE]);
    if is_forbidden { Error::CannotMigrate(error) } else { Error::Database(error) }
}

impl Schema {
    pub async fn migrate<DB: Backend>(&self, database: &Database<DB>) -> Result<(), Error> {
        // Even `CREATE TABLE IF NOT EXISTS` needs the right to create one.
        match self.version(database, On::Pool).await {
            Ok(found) if found == self.known() => return Ok(()),
            Err(newer @ Error::NewerSchema { .. }) => return Err(newer),
            _ => {}
        }
        // SQLite does not wait for another process that is putting a new file into WAL mode.
        for _ in 1..TRIES {
            match self.apply(database).await {
                Err(Error::Database(error)) if is_busy(&error) => {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
                Err(Error::Database(error)) => return Err(unless_forbidden(error)),
                done => return done,
            }
        }
        self.apply(database).await
    }

    /// Whether the table is there, in a version that this crate reads. It changes nothing.
    #[cfg(feature = "durable")]
    pub async fn exists<DB: Backend>(&self, database: &Database<DB>) -> Result<bool, Error> {
        let name = database.namespaces.qualify(&format!(" {}", self.versions));
        let found =
            database.fetch(On::Pool, DB::SQL.find_table, &[Value::text(name.trim_start())]).await?;
        Ok(!found.is_empty() && self.version(database, On::Pool).await? > 0)
    }

    async fn apply<DB: Backend>(&self, database: &Database<DB>) -> Result<(), Error> {
        let mut transaction = database.pool.begin_with(DB::SQL.begin_migration).await?;
        if let Some(namespace) = database.namespaces.of(self.versions) {
            DB::fetch(&mut transaction, ENTER_NAMESPACE, &[Value::text(namespace)]).await?;
            DB::script(&mut transaction, CREATE_NAMESPACE).await?;
        }
        DB::script(&mut transaction, self.create_versions).await?;
        let found = self.version(database, On::Transaction(&mut *transaction)).await?;
        for (version, migration) in (1_i64..).zip(self.migrations).skip(found as usize) {
            DB::script(&mut transaction, *migration).await?;
            DB::fetch(&mut transaction, self.add_version, &[Value::number(version)]).await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn version<DB: Backend>(
        &self,
        database: &Database<DB>,
        on: On<'_, DB>,
    ) -> Result<i64, Error> {
        let rows = database.fetch(on, self.read_version, &[]).await?;
        let (found, known) = (DB::number(&rows[0], 0)?.unwrap_or(0), self.known());
        if found > known { Err(Error::NewerSchema { found, known }) } else { Ok(found) }
    }

    fn known(&self) -> i64 {
        self.migrations.len() as i64
    }
}
