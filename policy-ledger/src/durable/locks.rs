//! Waiting for a row that another transaction has locked, without holding a connection.

use policy_core::protocol::postgres::LOCK_NOT_AVAILABLE;
use policy_core::serving::durable::{Action, Event, Machine};
use policy_core::serving::store::LOCK_POLL;
use tokio::time::{Instant, sleep};

use super::driver::Driver;
use crate::store::{On, has_code};
use crate::{Backend, Error};

impl<DB: Backend> Driver<'_, DB> {
    /// It waits for the ledger's `wait`, or until its caller's deadline if that is sooner.
    pub async fn write_when_unlocked(&mut self, machine: &Machine) -> Result<Event, Error> {
        let began = Instant::now();
        // In the user's transaction, the error has aborted that.
        let is_alone = matches!(self.on, On::Pool);
        loop {
            let written = match machine.action() {
                Action::ReplaceAndRunHook => self.run_hook(machine).await,
                _ => self.write(machine).await,
            };
            match written {
                Err(Error::Database(error))
                    if is_alone && has_code(&error, &[LOCK_NOT_AVAILABLE]) => {}
                written => return written,
            }
            // An insert also waits for a transaction that only changes the row, as a hook's does.
            if machine.action() == Action::Insert && self.read().await?.is_some() {
                return Ok(Event::RivalWon);
            }
            let (called, patience) = self.patience;
            let is_late = !patience.is_zero() && called.elapsed() >= patience;
            if is_late || began.elapsed() >= self.ledger.0.settings.wait {
                return Err(Error::Busy);
            }
            sleep(LOCK_POLL.into()).await;
        }
    }
}
