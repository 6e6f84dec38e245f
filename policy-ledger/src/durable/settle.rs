//! The worker, which carries on every durable call that is due. The core's scheduler makes its choices.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::FutureExt;
use policy_core::serving::durable::{DEATHS_BEFORE_RUNNING_ALONE, Machine, Peek, Scheduler, Take};
use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::{Instant, sleep};

use super::clock::Stopwatch;
use super::driver::Driver;
use super::rows::id_in;
use crate::store::Value;
use crate::{Backend, Error, Ledger, OperationId, Span};

/// The calls that one worker is running.
struct Worker<DB: Backend> {
    ledger: Ledger<DB>,
    scheduler: Scheduler,
    /// Each gives whether its call was only put back.
    running: JoinSet<bool>,
    operations: HashMap<Id, String>,
    time_limit: Arc<TimeLimit>,
    /// How many calls it has finished a turn at, apart from those that it only put back.
    started: usize,
}

/// When a worker has to return.
pub(super) struct TimeLimit {
    began: Instant,
    within: Duration,
    is_stopping: AtomicBool,
}

impl TimeLimit {
    /// `None` once the worker is told to stop.
    pub fn left(&self) -> Option<Duration> {
        let left = self.within.saturating_sub(self.began.elapsed());
        (!self.is_stopping.load(Relaxed)).then_some(left)
    }
}

/// What [`Ledger::settle_due_within`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// How many times it started work on a call. A retry or a hook can count that call again.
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
        let time_limit = worker.time_limit.clone();
        let shutdown = shutdown.map(|()| time_limit.is_stopping.store(true, Relaxed));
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
    /// for a scheduled job or a test. Gives the count that is in [`Progress::started`].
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
        let began = worker.time_limit.began;
        self.migrate_calls().await?;
        let mut remains = false;
        // Calls matter more than a long sweep, so it gets only a quarter of the time.
        while !remains && self.sweep_calls().await? {
            remains = began.elapsed() >= within / 4;
        }
        loop {
            let round = worker.round().await;
            let is_limited = round.is_ok() && within < Duration::MAX;
            if is_limited && worker.scheduler.is_held_by_rate(worker.time_left()) {
                sleep(worker.scheduler.rest().into()).await;
                continue;
            }
            if round.is_err() || worker.running.is_empty() {
                std::mem::take(&mut worker.running).join_all().await;
                round?;
                break;
            }
            worker.has_room().await;
        }
        let started = worker.started;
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
        let time_limit = TimeLimit { began: Instant::now(), within, is_stopping: false.into() };
        Self {
            ledger,
            scheduler,
            running: JoinSet::new(),
            operations: HashMap::new(),
            time_limit: Arc::new(time_limit),
            started: 0,
        }
    }

    fn time_left(&self) -> Span {
        self.time_limit.left().unwrap_or_default().into()
    }

    async fn work(&mut self, stopped: impl Future<Output = ()>) {
        let (ledger, mut stopped) = (self.ledger.clone(), pin!(stopped));
        loop {
            // It counts from here, so that a call enqueued during the round is not missed.
            let enqueued = ledger.0.calls.enqueued.notified();
            let rest = match self.round().await {
                Ok(()) => self.scheduler.rest(),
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

    fn note_ending(&mut self, over: Result<(Id, bool), JoinError>) -> bool {
        let (task, was_put_back) = over.unwrap_or_else(|panic| (panic.id(), false));
        self.started += usize::from(!was_put_back);
        self.scheduler.ended(&self.operations.remove(&task).unwrap_or_default())
    }

    /// Starts what the scheduler chooses.
    async fn round(&mut self) -> Result<(), Error> {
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
        while let Some(take) = self.scheduler.next_take(self.time_left()) {
            let count = self.start(&take).await?;
            self.scheduler.took(&take, count);
        }
        Ok(())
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
            let (ledger, defined) = (self.ledger.clone(), defined.clone());
            let time_limit = self.time_limit.clone();
            let task = self.running.spawn(async move {
                let work = async {
                    let (row, reading) = read?;
                    let mut driver = Driver::new(&ledger, &id);
                    driver.reading = reading;
                    driver.worker = Some((&time_limit, defined.terms.longest_try().into()));
                    let mut machine = Machine::work(&defined.terms, row, driver.now());
                    driver.drive(&mut machine).await.map(|()| machine.was_put_back())
                };
                work.await.unwrap_or_else(|error| {
                    let OperationId { operation, key, .. } = &id;
                    tracing::warn!(%error, operation, key, "a durable call was set aside");
                    false
                })
            });
            self.operations.insert(task.id(), take.operation.clone());
        }
        Ok(reserved.len())
    }
}
