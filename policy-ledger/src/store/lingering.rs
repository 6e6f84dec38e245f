//! Connections that wait a moment for the next transaction before they go back to the pool.
//!
//! sqlx pings each connection that it is given back, which under load is one round trip in six.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

const LINGER: Duration = Duration::from_millis(5);

type Held<Connection> = Mutex<Vec<Connection>>;

/// A task owns the connections, so they are dropped when it ends or when its runtime does.
pub struct Lingering<Connection>(Mutex<Weak<Held<Connection>>>);

impl<Connection: Send + 'static> Lingering<Connection> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn keep(&self, connection: Connection) {
        let mut current = lock(&self.0);
        let held = current.upgrade().unwrap_or_else(|| {
            let held = Arc::default();
            *current = Arc::downgrade(&held);
            let owned = held.clone();
            tokio::spawn(async move {
                tokio::time::sleep(LINGER).await;
                drop(owned);
            });
            held
        });
        lock(&held).push(connection);
    }

    pub fn take(&self) -> Option<Connection> {
        let held = lock(&self.0).upgrade()?;
        lock(&held).pop()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
