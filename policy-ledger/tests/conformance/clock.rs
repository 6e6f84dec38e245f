//! A ledger's clock that moves only when a test says so.

use policy_ledger::policy_core::Time;
use policy_ledger::{Ledger, Maintained, Settings, Span, testing};

use crate::Db;

pub const MINUTE: Span = Span::from_secs(60);
pub const HOUR: Span = Span::from_hours(1);

#[derive(Clone)]
pub struct Clock(testing::Clock);

impl Clock {
    /// It starts after every time in the fixtures.
    pub fn new() -> Self {
        Self::at(1_900_000_000_000)
    }

    pub fn at(unix_ms: u64) -> Self {
        Self(testing::Clock::at(Time::from_millis(unix_ms)))
    }

    pub fn drives(&self, settings: Settings) -> Settings {
        settings.clock(&self.0)
    }

    pub fn now(&self) -> Time {
        self.0.now()
    }

    pub fn skip(&self, span: Span) {
        self.0.advance(span);
    }

    /// Lets `span` pass, doing all maintenance as it falls due. Gives how many records that advanced.
    pub async fn maintain_for<DB: Db>(&self, ledger: &Ledger<DB>, span: Span) -> usize {
        let (until, mut advanced) = (self.now() + span, 0);
        loop {
            let done = ledger.maintain(500).await.unwrap();
            advanced += done.advanced;
            if done != Maintained::default() {
                continue;
            }
            let next = "SELECT COALESCE(MIN(due_at), 9000000000000000000) FROM indoubt_operations";
            let next = Time::from_micros(DB::count(ledger.pool(), next).await as u64);
            assert!(next > self.now(), "a record is due, and maintenance does nothing about it");
            self.skip(next.min(until).since(self.now()));
            if next > until {
                return advanced;
            }
        }
    }
}
