//! The worker, which carries on every durable call that is due. The core's scheduler makes its choices.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::FutureExt;
use policy_core::serving::durable::{DEATHS_BEFORE_RUNNING_ALONE, Machine, Peek, Scheduler, Take};
use tokio::task::{Id, JoinSet};
use tokio::time::{Instant, sleep};

use super::clock::Stopwatch;
use super::driver::Driver;
use super::rows::id_in;
use crate::store::Value;
use crate::{Backend, Error, Ledger};

/// The calls that one worker is running.
struct Worker<DB: Backend> {
    ledger: Ledger<DB>,
    scheduler: Scheduler,
    running: JoinSet<()>,
    operations: HashMap<Id, String>,
    is_stopping: Arc<AtomicBool>,
    began: Instant,
    /// How long after that it has to return.
    within: Duration,
}

/// What [`Ledger::settle_due_within`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// How many times it took up a call.
    pub started: usize,
    /// Whether more was due.
    pub remains: bool,
}

impl<DB: Backend> Ledger<DB> {
    /// The worker. Spawn one in each instance, after defining your operations. It sends what was
    /// enqueued, carries on what a crash or an outage left, runs owed hooks, and deletes old calls.
    ///
    /// When `shutdown` completes it starts nothing more, not even a retry, and returns once what was
    /// on the wire has been recorded. Errors are logged through `tracing`, and it goes on.
    pub async fn settle(self, shutdown: impl Future<Output = ()>) {
        let rules = self.0.settings.rules;
        let mut worker = Worker::new(self.clone(), Duration::MAX);
        let is_stopping = worker.is_stopping.clone();
        let shutdown = shutdown.map(|()| is_stopping.store(true, Relaxed));
        let wake = || self.0.calls.enqueued.notify_waiters();
        #[cfg(feature = "metrics")]
        let gauges = self.repeat(rules.lease.into(), || self.export_backlog());
        #[cfg(not(feature = "metrics"))]
        let gauges = async {};
        // The chores and the work hold several records, which is too much for a caller's stack.
        let chores = Box::pin(async {
            tokio::join!(
                gauges,
                DB::listen(self.pool(), &wake),
                self.repeat(rules.lease.into(), || self.sweep_calls()),
                self.repeat(rules.poll_after.into(), || self.tell_of_reviews()),
            )
        });
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        // The rounds are never dropped half way, which would leave reserved calls behind.
        tokio::join!(Box::pin(worker.work(stopped.map(drop))), async {
            tokio::select! { () = shutdown => {}, _ = chores => {} }
            drop(stop);
        });
    }

    /// Does all that [`settle`](Self::settle) would do now, and returns when nothing is due. It is
    /// for a scheduled job or a test. Gives how many times it took up a call.
    ///
    /// # Errors
    /// The database failed.
    pub async fn settle_due(&self) -> Result<usize, Error> {
        Ok(self.settle_due_within(Duration::MAX).await?.started)
    }

    /// As [`settle_due`](Self::settle_due), but it starts no call that could outlast `within`. A call
    /// can take as long as its policy's deadline, so `within` has to be longer than that.
    ///
    /// # Errors
    /// The database failed.
    pub async fn settle_due_within(&self, within: Duration) -> Result<Progress, Error> {
        let mut worker = Worker::new(self.clone(), within);
        let began = worker.began;
        self.migrate_calls().await?;
        let mut remains = false;
        // Calls matter more than a long sweep, so it gets only a quarter of the time.
        while !remains && self.sweep_calls().await? {
            remains = began.elapsed() >= within / 4;
        }
        let mut started = 0;
        loop {
            let count = worker.round().await;
            started += count.as_ref().unwrap_or(&0);
            let is_limited = count.is_ok() && within < Duration::MAX;
            if is_limited && worker.scheduler.is_held_by_rate(worker.time_left().into()) {
                sleep(worker.scheduler.rest().into()).await;
                continue;
            }
            if count.is_err() || worker.running.is_empty() {
                std::mem::take(&mut worker.running).join_all().await;
                count?;
                break;
            }
            worker.has_room().await;
        }
        for operation in worker.scheduler.operations_due() {
            remains = true;
            if self.0.calls.named(operation)?.terms.longest_try() >= within.into() {
                tracing::warn!(operation, "its deadline never fits in `within`, so it is not sent");
            }
        }
        while self.tell_of_reviews().await? {
            if began.elapsed() >= within {
                return Ok(Progress { started, remains: true });
            }
        }
        Ok(Progress { started, remains })
    }

    /// Does a chore for ever, and pauses whenever it has no more to do.
    async fn repeat<Done>(&self, pause: Duration, chore: impl Fn() -> Done)
    where
        Done: Future<Output = Result<bool, Error>>,
    {
        loop {
            let done = async {
                self.migrate_calls().await?;
                chore().await
            }
            .await;
            match done.inspect_err(|error| tracing::warn!(%error, "the worker's upkeep failed")) {
                Ok(true) => tokio::task::yield_now().await,
                _ => sleep(pause.max(Duration::from_millis(50))).await,
            }
        }
    }
}

impl<DB: Backend> Worker<DB> {
    fn new(ledger: Ledger<DB>, within: Duration) -> Self {
        let scheduler = Scheduler::new(ledger.0.settings.concurrency, &ledger.0.settings.rules);
        let (running, operations, is_stopping) = Default::default();
        Self { ledger, scheduler, running, operations, is_stopping, began: Instant::now(), within }
    }

    fn time_left(&self) -> Duration {
        self.within.saturating_sub(self.began.elapsed())
    }

    async fn work(&mut self, stopped: impl Future<Output = ()>) {
        let (ledger, mut stopped) = (self.ledger.clone(), pin!(stopped));
        loop {
            // It counts from here, so that a call enqueued during the round is not missed.
            let enqueued = ledger.0.calls.enqueued.notified();
            let rest = match self.round().await {
                Ok(_) => self.scheduler.rest(),
                Err(error) => {
                    tracing::warn!(%error, "the worker cannot read its calls");
                    ledger.0.settings.rules.poll_after
                }
            };
            tokio::select! {
                biased;
                () = &mut stopped => break,
                () = enqueued => self.scheduler.woken(),
                () = self.has_room(), if !self.running.is_empty() => {}
                () = sleep(rest.into()) => {}
            }
        }
        while self.running.join_next().await.is_some() {}
    }

    /// Waits until enough calls are over for another round to be worth its statements.
    async fn has_room(&mut self) {
        while let Some(over) = self.running.join_next_with_id().await {
            if self.note_ending(over) {
                return;
            }
        }
    }

    fn note_ending(&mut self, over: Result<(Id, ()), tokio::task::JoinError>) -> bool {
        let task = over.map_or_else(|panic| panic.id(), |(task, ())| task);
        self.scheduler.ended(&self.operations.remove(&task).unwrap_or_default())
    }

    /// Starts what the scheduler chooses, and gives how many calls that was.
    async fn round(&mut self) -> Result<usize, Error> {
        while let Some(over) = self.running.try_join_next_with_id() {
            self.note_ending(over);
        }
        // An idle worker takes no write lock.
        for defined in self.ledger.0.calls.all() {
            let asked = Stopwatch::start();
            let row = self
                .ledger
                .fetch(DB::SQL.calls.peek, &[Value::text(&defined.name)])
                .await?
                .remove(0);
            let now = self.ledger.reading_in(&row, 0, asked)?.time;
            let [hooks, normal, low, alone, next_send] =
                [1, 2, 3, 4, 5].map(|at| DB::time(&row, at));
            let peek =
                Peek { now, first_due: [hooks?, normal?, low?, alone?], next_send: next_send? };
            self.scheduler.saw(&defined.name, &defined.terms, peek);
        }
        let before = self.running.len();
        while let Some(take) = self
            .scheduler
            .next_take(self.time_left().into())
            .filter(|_| !self.is_stopping.load(Relaxed))
        {
            let count = self.start(&take).await?;
            self.scheduler.took(&take, count);
        }
        Ok(self.running.len() - before)
    }

    async fn start(&mut self, take: &Take) -> Result<usize, Error> {
        let defined = self.ledger.0.calls.named(&take.operation)?;
        let values = [
            Value::text(&take.operation),
            Value::time(take.now),
            Value::number(take.count as i64),
            // If this process dies before it claims them, they are due again after a lease.
            Value::time(take.now + self.ledger.0.settings.rules.lease),
            Value::number(take.queue as i64),
            Value::number(DEATHS_BEFORE_RUNNING_ALONE),
        ];
        let turn = self.ledger.turn_to_write().await?;
        let asked = Stopwatch::start();
        let reserved = self.ledger.fetch(DB::SQL.calls.reserve, &values).await?;
        drop(turn);
        let calls =
            reserved.iter().map(|row| Ok((id_in::<DB>(row)?, self.ledger.call_in(row, asked))));
        let calls: Vec<_> = calls.collect::<Result<_, Error>>()?;
        for (id, read) in calls {
            let (ledger, defined, is_stopping) =
                (self.ledger.clone(), defined.clone(), self.is_stopping.clone());
            let (began, within) = (self.began, self.within);
            let task = self.running.spawn(async move {
                let time_left = || match is_stopping.load(Relaxed) {
                    true => None,
                    false => Some(within.saturating_sub(began.elapsed())),
                };
                let work = async {
                    let ((row, reading), mut driver) = (read?, Driver::new(&ledger, &id));
                    driver.reading = reading;
 driver.worker = Some((&time_left, defined.terms.longest_try().into()));
                    let machine = Machine::work(&defined.terms, row, driver.now());
                    driver.run(machine).await
                };
                if let Err(error) = work.await {
                    tracing::warn!(%error, operation = id.operation, key = id.key, "a durable call was set aside");
                }
            });
            self.operations.insert(task.id(), take.operation.clone());
        }
        Ok(reserved.len())
    }
}
