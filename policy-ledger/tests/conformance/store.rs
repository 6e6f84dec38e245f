//! A throwaway database, with a table of effects to judge by.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use policy_ledger::{Backend, Error, Ledger, Settings};
use sqlx::{Pool, Postgres, Sqlite};

pub trait Db: Backend + Debug {
    fn create(folder: &std::path::Path) -> (String, Option<Arc<rig::Postgres>>);
    fn open(
        settings: Settings,
        url: &str,
    ) -> impl Future<Output = Result<Ledger<Self>, Error>> + Send;
    /// For many writes, where no crash of the machine is being tested.
    fn open_unsynced(settings: Settings, url: &str) -> impl Future<Output = Ledger<Self>> + Send;
    fn execute(
        on: &mut Self::Connection,
        sql: &'static str,
    ) -> impl Future<Output = sqlx::Result<()>> + Send;
    fn count(pool: &Pool<Self>, sql: &'static str) -> impl Future<Output = i64> + Send;
}

macro_rules! queries {
    () => {
        async fn execute(on: &mut Self::Connection, sql: &'static str) -> sqlx::Result<()> {
            sqlx::Executor::execute(on, sql).await.map(drop)
        }

        async fn count(pool: &Pool<Self>, sql: &'static str) -> i64 {
            sqlx::query_scalar(sql).fetch_one(pool).await.unwrap()
        }
    };
}

impl Db for Sqlite {
    fn create(folder: &std::path::Path) -> (String, Option<Arc<rig::Postgres>>) {
        (folder.join("ledger.db").display().to_string(), None)
    }

    async fn open(settings: Settings, url: &str) -> Result<Ledger<Self>, Error> {
        settings.sqlite(url).await
    }

    async fn open_unsynced(settings: Settings, url: &str) -> Ledger<Self> {
        let options =
            sqlx::sqlite::SqliteConnectOptions::new().filename(url).create_if_missing(true);
        let options = options.pragma("journal_mode", "wal").pragma("synchronous", "off");
        settings.open(Pool::connect_lazy_with(options)).await.unwrap()
    }

    queries!();
}

impl Db for Postgres {
    fn create(_: &std::path::Path) -> (String, Option<Arc<rig::Postgres>>) {
        let server = rig::Postgres::shared();
        (server.database(), Some(server))
    }

    async fn open(settings: Settings, url: &str) -> Result<Ledger<Self>, Error> {
        settings.postgres(url).await
    }

    async fn open_unsynced(settings: Settings, url: &str) -> Ledger<Self> {
        settings.postgres(&format!("{url}?options[synchronous_commit]=off")).await.unwrap()
    }

    queries!();
}

pub const EFFECT: &str = "INSERT INTO effects VALUES (1)";
pub const EFFECTS: &str = "SELECT COUNT(*) FROM effects";

pub struct Store<DB> {
    pub url: String,
    pub server: Option<Arc<rig::Postgres>>,
    folder: tempfile::TempDir,
    database: PhantomData<DB>,
}

impl<DB: Db> Store<DB> {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (url, server) = DB::create(folder.path());
        Self { url, server, folder, database: PhantomData }
    }

    pub async fn open(&self, settings: Settings) -> Ledger<DB> {
        open(settings, &self.url).await
    }

    /// Replaces the ledger's tables with a dump from SQLite.
    pub async fn restore(&self, dump: &str) {
        let dump = if DB::NAME == "SQLite" { dump.into() } else { dump.replace("X'", "'\\x") };
        let ledger = self.open(Settings::new()).await;
        run(&ledger, "DROP TABLE indoubt_operations; DROP TABLE indoubt_schema").await;
        run(&ledger, String::leak(dump)).await;
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

pub async fn open<DB: Db>(settings: Settings, url: &str) -> Ledger<DB> {
    let ledger = DB::open(settings, url).await.unwrap();
    run(&ledger, "CREATE TABLE IF NOT EXISTS effects (n BIGINT)").await;
    ledger
}

pub async fn run<DB: Db>(ledger: &Ledger<DB>, sql: &'static str) {
    DB::execute(&mut ledger.pool().acquire().await.unwrap(), sql).await.unwrap();
}

pub async fn effects<DB: Db>(ledger: &Ledger<DB>) -> i64 {
    DB::count(ledger.pool(), EFFECTS).await
}

/// Runs the effect in the ledger's transaction, or replays it.
pub async fn order<DB: Db>(
    ledger: &Ledger<DB>,
    id: &policy_ledger::OperationId,
) -> Result<policy_ledger::Ended, Error> {
    match ledger.begin(id, crate::tea()).await? {
        policy_ledger::Admitted::Run(mut transaction) => {
            DB::execute(&mut transaction, EFFECT).await?;
            transaction.commit(b"ordered").await
        }
        policy_ledger::Admitted::Replay(ended) => Ok(ended),
    }
}
