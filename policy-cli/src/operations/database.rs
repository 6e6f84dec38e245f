//! Opening a ledger's database, without creating or changing anything in it.

use std::path::Path;
use std::time::Duration;

use policy_ledger::Ledger;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{Connection, PgConnection, Pool, Postgres, Sqlite};

use crate::answer::Failure;

const PATIENCE: Duration = Duration::from_secs(10);

pub enum Opened {
    Sqlite(Ledger<Sqlite>),
    Postgres(Ledger<Postgres>),
}

pub async fn open(url: &str, schema: Option<&str>) -> Result<Opened, Failure> {
    match url.split_once("://") {
        Some(("sqlite", path)) => sqlite(path).await,
        Some(("postgres" | "postgresql", _)) => postgres(url, schema).await,
        _ => Err(Failure::new("--database must be sqlite://PATH or postgres://...")),
    }
}

async fn sqlite(path: &str) -> Result<Opened, Failure> {
    if !Path::new(path).is_file() {
        return Err(Failure::new(format!("there is no database file at `{path}`")));
    }
    let options = SqliteConnectOptions::new().filename(path).busy_timeout(PATIENCE);
    Ok(Opened::Sqlite(Ledger::visit(Pool::connect_lazy_with(options)).await?))
}

async fn postgres(url: &str, schema: Option<&str>) -> Result<Opened, Failure> {
    let failure = |why: &dyn ToString| {
        Failure::new(format!("cannot connect to Postgres: {}", why.to_string()))
    };
    // PgBouncer refuses this start-up parameter.
    let options =
        url.parse::<PgConnectOptions>().map_err(|why| failure(&why))?.extra_float_digits(None);
    // A pool would report a refused connection only as a timeout.
    let connecting = tokio::time::timeout(PATIENCE, PgConnection::connect_with(&options)).await;
    connecting.map_err(|_| failure(&"it did not answer in 10 s"))?.map_err(|why| failure(&why))?;
    Ok(Opened::Postgres(Ledger::visit_in(Pool::connect_lazy_with(options), schema).await?))
}
