//! For the person on call: the served operations and durable calls that are not finished.
//!
//! Nothing here changes a record. `indoubt operations` is built on it.

mod backlog;
mod listing;
mod overview;

pub use listing::{Backlog, Filter, Kind, Listed};
pub use overview::Overview;
use policy_core::serving::Upkeep;
use sqlx::Pool;

use crate::{Backend, Error, Ledger, Settings, store};

impl<DB: Backend> Ledger<DB> {
    /// Opens another program's ledger, to read it and to settle what needs a person. It never
    /// creates or migrates a table, and leaves retention to that program's own settings.
    ///
    /// # Errors
    /// The database holds no ledger, holds a newer one, or failed.
    pub async fn visit(pool: Pool<DB>) -> Result<Self, Error> {
        Self::visit_in(pool, None).await
    }

    /// The same, for a ledger that may have been given a [`schema`](Settings::schema).
    ///
    /// # Errors
    /// As for [`visit`](Self::visit).
    pub async fn visit_in(pool: Pool<DB>, schema: Option<&str>) -> Result<Self, Error> {
        // A person is watching, and a listing of a large table can be slow.
        let mut patient = Settings::new().wait(std::time::Duration::from_secs(600));
        patient.schema = schema.map(Into::into);
        let database = store::Database::locate(pool, DB::GUARD, &patient).await?;
        if !store::OPERATIONS.exists(&database).await? {
            return Err(Error::Invalid(
                "this database holds no ledger: it has no indoubt_schema".into(),
            ));
        }
        Ok(Self::new(database, Settings::new(), Upkeep::visiting()))
    }
}
