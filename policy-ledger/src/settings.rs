//! A ledger's limits, and opening one.

use std::sync::Arc;
use std::time::Duration;

use policy_core::Time;
use policy_core::serving::Upkeep;
use policy_core::serving::store::{TimeLimits, defaults};
use sqlx::Pool;

use crate::store::Database;
use crate::testing::Clock;
use crate::{Answer, Backend, BoxFuture, Error, Horizons, Ledger, Lookup, Rules, store};

type Reconciler = Arc<dyn Fn(Lookup) -> BoxFuture<'static, Answer> + Send + Sync>;

/// How a ledger behaves. Every instance of a service should have the same settings.
#[derive(Clone)]
#[must_use]
pub struct Settings {
    pub(crate) rules: Rules,
    pub(crate) horizons: Horizons,
    pub(crate) wait: Duration,
    pub(crate) max_result_bytes: usize,
    pub(crate) schema: Option<String>,
    #[cfg(feature = "durable")]
    pub(crate) max_payload_bytes: usize,
    #[cfg(feature = "durable")]
    pub(crate) concurrency: usize,
    #[cfg(feature = "durable")]
    pub(crate) on_review: Option<crate::durable::OnReview>,
    pub(crate) reconciler: Option<Reconciler>,
    clock: Option<Arc<dyn Fn() -> Time + Send + Sync>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rules: Rules::default(),
            horizons: Horizons::default(),
            wait: defaults::WAIT.into(),
            max_result_bytes: defaults::MAX_BYTES,
            #[cfg(feature = "durable")]
            max_payload_bytes: defaults::MAX_BYTES,
            #[cfg(feature = "durable")]
            concurrency: defaults::CONCURRENCY,
            #[cfg(feature = "durable")]
            on_review: None,
            schema: None,
            reconciler: None,
            clock: None,
        }
    }
}

impl Settings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leases, attempts and the reconciliation window, for new operations.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// What decides how long results and identities are kept. By default both last 24 hours.
    pub fn horizons(self, horizons: Horizons) -> Self {
        Self { horizons, ..self }
    }

    /// How long a request waits for a duplicate's transaction, and a write for a locked row. The
    /// default is 2 s. On Postgres a statement may take this long, or a third of a lease if that is more.
    pub fn wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// The Postgres schema of the ledger's tables. By default that is wherever they already are, and
    /// for a new ledger the current schema, or `indoubt` in place of `public`.
    pub fn schema(self, schema: impl Into<String>) -> Self {
        Self { schema: Some(schema.into()), ..self }
    }

    /// The largest result that is stored. The default is 1 MiB.
    pub fn max_result_bytes(self, max_result_bytes: usize) -> Self {
        Self { max_result_bytes, ..self }
    }

    /// The largest payload of a durable call, as JSON. The default is 1 MiB.
    #[cfg(feature = "durable")]
    pub fn max_payload_bytes(self, max_payload_bytes: usize) -> Self {
        Self { max_payload_bytes, ..self }
    }

    /// How many durable calls [`Ledger::settle`] runs at once. The default is 16, and the least is 1.
    #[cfg(feature = "durable")]
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency: concurrency.max(1), ..self }
    }

    /// Asks a destination about an effect whose outcome is unknown. Without one, a retry sends a
    /// keyed or conditional effect again, and any other effect goes to review. A panic, or an
    /// answer that takes longer than a lease, counts as unknown.
    pub fn reconciler<Fut>(self, look: impl Fn(Lookup) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Answer> + Send + 'static,
    {
        Self { reconciler: Some(Arc::new(move |lookup: Lookup| Box::pin(look(lookup)))), ..self }
    }

    /// Replaces the database's clock, so that a test can pass a lease or a day at once.
    pub fn clock(self, clock: &Clock) -> Self {
        let clock = clock.clone();
        self.time_source(move || clock.now())
    }

    #[doc(hidden)]
    pub fn time_source(self, now: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        Self { clock: Some(Arc::new(now)), ..self }
    }

    pub(crate) fn time(&self, in_database: Time) -> Time {
        self.clock.as_ref().map_or(in_database, |now| now())
    }

    pub(crate) fn time_limits(&self) -> TimeLimits {
        TimeLimits::new(self.rules.lease, self.wait.into())
    }

    /// Opens a ledger on your own pool. It creates or migrates its two tables if they need that.
    ///
    /// # Errors
    /// The database failed, its schema is newer than this crate or cannot be migrated by this role,
    /// or a pooler loses prepared statements.
    pub async fn open<DB: Backend>(self, pool: Pool<DB>) -> Result<Ledger<DB>, Error> {
        let database = Database::locate(pool, DB::GUARD, &self).await?;
        self.open_on(database).await
    }

    async fn open_on<DB: Backend>(self, database: Database<DB>) -> Result<Ledger<DB>, Error> {
        store::OPERATIONS.migrate(&database).await?;
        let upkeep = Upkeep::new(self.horizons.retention(), self.reconciler.is_some());
        Ok(Ledger::new(database, self, upkeep))
    }

    /// Opens or creates a SQLite file, in WAL mode and syncing every commit.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    #[cfg(feature = "sqlite")]
    pub async fn sqlite(
        self,
        path: impl AsRef<std::path::Path>,
    ) -> Result<Ledger<sqlx::Sqlite>, Error> {
        use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
        let options = SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Extra)
            // Keys are scattered over their index, so fewer checkpoints write far fewer pages.
            .pragma("wal_autocheckpoint", "10000")
            .busy_timeout(self.wait);
        // A connection to a file does not go stale, and a ping costs as much as a statement.
        let pool = self.pool_options().connect_lazy_with(options);
        let database =
            Database::locate(pool, <sqlx::Sqlite as store::Dialect>::OWN_GUARD, &self).await?;
        self.open_on(database).await
    }

    /// Connects to Postgres. For TLS, turn on one of sqlx's TLS features.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    #[cfg(feature = "postgres")]
    pub async fn postgres(self, url: &str) -> Result<Ledger<sqlx::Postgres>, Error> {
        use sqlx::Connection;
        // PgBouncer refuses this start-up parameter, and Postgres 12 made it needless.
        let options = url.parse::<sqlx::postgres::PgConnectOptions>()?.extra_float_digits(None);
        // A pool would report a refused connection only as a timeout.
        let limits = self.time_limits();
        let connect = async { sqlx::PgConnection::connect_with(&options).await?.close().await };
        store::within(Some(limits.statement.into()), connect).await?;
        // This takes the place of the pool's ping, so it costs no round trip of its own.
        let pool = self.pool_options().before_acquire(|connection, _| {
            Box::pin(async { store::make_idle::<sqlx::Postgres>(connection).await.map(|()| true) })
        });
        let pool = pool.connect_lazy_with(options);
        let database =
            Database::locate(pool, <sqlx::Postgres as store::Dialect>::OWN_GUARD, &self).await?;
        self.open_on(Database { lends_idle: true, ..database }).await
    }

    #[cfg(any(feature = "sqlite", feature = "postgres"))]
    fn pool_options<DB: Backend>(&self) -> sqlx::pool::PoolOptions<DB> {
        sqlx::pool::PoolOptions::new()
            .acquire_timeout(self.time_limits().connection.into())
            .test_before_acquire(false)
    }
}
