//! Sends the sample in each of several ways, and records the replies and the effects.

use std::sync::Barrier;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use policy_core::{AttemptEffect, Policy, Signal, Span};
use serde::Serialize;

use super::body::Body;
use super::sample::Sample;
use super::wire::{Attempt, Wire};
use crate::progress;

pub const RACES: usize = 5;
/// When each connection is cut, in thirds of the quickest reply, and whether its retry waits.
pub const CUTS: [(u32, bool); 3] = [(0, true), (1, true), (1, false)];
const RETRIES_AFTER_A_CUT: usize = 3;
const LONGEST_RETRY_AFTER: Span = Span::from_secs(10);
const _: () = assert!(most_writes(true, true) <= 30);

pub const fn most_writes(changes_body: bool, tests_retention: bool) -> usize {
    let new_keys_and_repeat = 4;
    let pairs = RACES + changes_body as usize + tests_retention as usize;
    new_keys_and_repeat + 2 * pairs + CUTS.len() * (1 + RETRIES_AFTER_A_CUT)
}

#[derive(Clone, Copy)]
pub struct Waits {
    pub settle: Span,
    pub retention: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NewKey,
    Repeat,
    Concurrent,
    ChangedBody,
    Cut,
    Retention,
}

/// Some writes under one key.
#[derive(Clone)]
pub struct Trial {
    pub kind: Kind,
    pub key: String,
    /// The write that came first, or that won a race, is first.
    pub attempts: Vec<Attempt>,
    /// How many effects they had between them, if there is a counter.
    pub effects: Option<i64>,
    pub committed_before_retry: Option<bool>,
}

#[derive(Default)]
pub struct Record {
    pub trials: Vec<Trial>,
    pub writes: usize,
    pub stop: Option<Stop>,
}

/// Why the probe ended early.
#[derive(Serialize)]
pub struct Stop {
    pub code: StopCode,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StopCode {
    SampleRefused,
    CounterUnreadable,
    /// It moved with no write on its way, or by an odd amount, so no count can be trusted.
    CounterMoved,
    CounterStuck,
}

fn stop<T>(code: StopCode, message: impl Into<String>) -> Result<T, Stop> {
    Err(Stop { code, message: message.into() })
}

struct Prober<'a> {
    sample: &'a Sample,
    policy: &'a Policy,
    wire: Wire,
    settle: Duration,
    record: Record,
    /// The counter's last value, and how far one effect moves it.
    level: Option<i64>,
    step: Option<i64>,
    /// How long each write under a new key took.
    latencies: Vec<Duration>,
    progress: ProgressBar,
}

pub fn run(sample: &Sample, policy: &Policy, waits: Waits) -> Record {
    let mut prober = Prober {
        sample,
        policy,
        wire: Wire::new(),
        settle: waits.settle.into(),
        record: Record::default(),
        level: None,
        step: None,
        latencies: Vec::new(),
        progress: progress::counter("Probing".to_owned(), "writes"),
    };
    let stop = prober.all_trials(waits.retention).err();
    Record { stop, ..prober.record }
}

impl Prober<'_> {
    fn all_trials(&mut self, retention: Option<Span>) -> Result<(), Stop> {
        let body = &self.sample.body;
        self.watch_counter(2)?;
        let first = self.new_key()?;
        // It goes before the repeat, so that a clock in the reply cannot make the two look alike.
        let second = self.new_key()?;
        self.repeat(Kind::Repeat, first, body)?;
        (0..RACES).try_for_each(|_| self.race())?;
        if let Some((changed, _)) = &self.sample.changed {
            self.change_body(second, changed)?;
        }
        CUTS.into_iter().try_for_each(|(thirds, waits)| self.cut(thirds, waits))?;
        let has_duplicates = self.record.trials.iter().any(|trial| trial.effects > Some(1));
        if let Some(retention) = retention.filter(|_| !has_duplicates) {
            let sent = Instant::now();
            let kept = self.new_key()?;
            self.wait_out(retention, sent);
            self.watch_counter(0)?;
            self.repeat(Kind::Retention, kept, body)?;
        }
        // A list that has filled its page, or a credential that has expired, would hide duplicates.
        self.new_key()?;
        self.watch_counter(10)
    }

    fn new_key(&mut self) -> Result<Trial, Stop> {
        let mut trial = self.begin(Kind::NewKey);
        let sent = Instant::now();
        self.send(&mut trial, &self.sample.body, None);
        self.latencies.push(sent.elapsed());
        let trial = self.finish_expecting_success(trial)?;
        if trial.effects == Some(0) {
            let message = "A write under a new key succeeded, but the count did not move. It may \
                count something else, lag (raise --settle) or be one page of a list. Or the API \
                may ignore an identical body.";
            return stop(StopCode::CounterStuck, message);
        }
        Ok(trial)
    }

    fn repeat(&mut self, kind: Kind, earlier: Trial, body: &Body) -> Result<(), Stop> {
        let mut trial = Trial { kind, ..earlier };
        let signal = self.send(&mut trial, body, None).seen.signal();
        let trial = self.finish(trial)?;
        // Either comes before the key is looked at, so it is the sample that is refused.
        let is_refused =
            kind != Kind::ChangedBody && matches!(signal, Signal::Denied | Signal::Refused);
        if is_refused { expect_success(&trial.attempts[1..]) } else { Ok(()) }
    }

    fn race(&mut self) -> Result<(), Stop> {
        let mut trial = self.begin(Kind::Concurrent);
        let start = Barrier::new(2);
        let racer = || {
            start.wait();
            self.attempt(&trial.key, &self.sample.body, None)
        };
        trial.attempts = scope(|threads| {
            let racers = [threads.spawn(racer), threads.spawn(racer)];
            racers.map(|racer| racer.join().expect("sending does not panic")).into()
        });
        trial.attempts.sort_by_key(|it| (!it.succeeded(), it.ending.is_marked_as_replay()));
        self.count_writes(2);
        self.finish_expecting_success(trial).map(drop)
    }

    /// Refusing the changed body says something about the key only if a new key gets it accepted.
    fn change_body(&mut self, earlier: Trial, changed: &Body) -> Result<(), Stop> {
        let mut control = self.begin(Kind::NewKey);
        self.send(&mut control, changed, None);
        let moved = self.counter_movement()?;
        if control.attempts[0].succeeded() && moved != Some(0) {
            self.repeat(Kind::ChangedBody, earlier, changed)?;
        }
        Ok(())
    }

    fn cut(&mut self, thirds: u32, waits: bool) -> Result<(), Stop> {
        let quickest = self.latencies.iter().min().copied().unwrap_or_default();
        let patience = self.latencies.iter().max().copied().unwrap_or_default() * 2 + self.settle;
        let mut trial = self.begin(Kind::Cut);
        self.send(&mut trial, &self.sample.body, Some(quickest * thirds / 3));
        if waits {
            sleep(patience);
            let level = self.read_counter()?;
            trial.committed_before_retry = level.map(|_| level != self.level);
        }
        for retries_left in (0..RETRIES_AFTER_A_CUT).rev() {
            let retry = self.send(&mut trial, &self.sample.body, None);
            if retries_left == 0 || !self.is_worth_retrying(&retry) {
                break;
            }
            let hint = retry.seen.hint().delay().unwrap_or_default().min(LONGEST_RETRY_AFTER);
            sleep(patience.max(hint.into()));
        }
        // The request that was cut may still be running beside its retry.
        sleep(patience);
        let trial = self.finish(trial)?;
        if trial.effects.unwrap_or(0) == 0 { expect_success(&trial.attempts) } else { Ok(()) }
    }

    /// It is if the core leaves the attempt open, or if the loser of a race got the same status.
    fn is_worth_retrying(&self, retry: &Attempt) -> bool {
        let mut races = self.record.trials.iter().filter(|it| it.kind == Kind::Concurrent);
        let is_busy = races.any(|race| race.attempts[1].ending.status() == retry.ending.status());
        !retry.succeeded() && (is_busy || retry.seen.signal().effect() == AttemptEffect::Unknown)
    }

    fn wait_out(&self, retention: Span, since: Instant) {
        let bar = progress::percentage(format!("Waiting {retention} to repeat a key"));
        if bar.is_hidden() && retention >= Span::from_secs(10) {
            crate::answer::aside(&format!("{}.\n", bar.message()));
        }
        self.progress.finish_and_clear();
        for percent in 1..=100 {
            sleep((Duration::from(retention) * percent / 100).saturating_sub(since.elapsed()));
            bar.set_position(percent.into());
        }
    }

    fn begin(&self, kind: Kind) -> Trial {
        let key = uuid::Uuid::new_v4().to_string();
        let effects = self.level.map(|_| 0);
        Trial { kind, key, attempts: Vec::new(), effects, committed_before_retry: None }
    }

    fn attempt(&self, key: &str, body: &Body, cut_after: Option<Duration>) -> Attempt {
        let ending = self.wire.send(self.sample.write(self.policy, body, key), cut_after);
        Attempt { seen: ending.read(self.policy, self.sample), ending }
    }

    fn send(&mut self, trial: &mut Trial, body: &Body, cut_after: Option<Duration>) -> Attempt {
        let attempt = self.attempt(&trial.key, body, cut_after);
        self.count_writes(1);
        trial.attempts.push(attempt.clone());
        attempt
    }

    fn count_writes(&mut self, writes: usize) {
        self.record.writes += writes;
        self.progress.set_position(self.record.writes as u64);
    }

    /// Adds the effects since the last trial to this one's, and records it.
    fn finish(&mut self, mut trial: Trial) -> Result<Trial, Stop> {
        if let Some(moved) = self.counter_movement()?.filter(|moved| *moved != 0) {
            let step = *self.step.get_or_insert(moved);
            // The counter may be a total, which another body moves by another amount.
            let is_changed = trial.kind == Kind::ChangedBody;
            let is_whole = moved.checked_rem(step) == Some(0) && moved / step > 0;
            let added = if is_whole && !is_changed { moved / step } else { 1 };
            let effects = trial.effects.unwrap_or(0).saturating_add(added);
            if !(is_whole || is_changed) || effects > trial.attempts.len() as i64 {
                let message = format!(
                    "The count moved by {moved}, where the first write moved it by {step}. \
                     Count something that only the probe changes."
                );
                return stop(StopCode::CounterMoved, message);
            }
            trial.effects = Some(effects);
        }
        self.record.trials.push(trial.clone());
        Ok(trial)
    }

    fn finish_expecting_success(&mut self, trial: Trial) -> Result<Trial, Stop> {
        let trial = self.finish(trial)?;
        expect_success(&trial.attempts).map(|()| trial)
    }

    fn counter_movement(&mut self) -> Result<Option<i64>, Stop> {
        let Some(before) = self.level else { return Ok(None) };
        sleep(self.settle);
        self.level = self.read_counter()?;
        self.watch_counter(2)?;
        Ok(self.level.map(|after| after.saturating_sub(before)))
    }

    /// Sends no write for some multiple of the settle time, in which the count must not move.
    fn watch_counter(&mut self, settle_times: u32) -> Result<(), Stop> {
        if self.level.is_none() {
            self.level = self.read_counter()?;
        }
        if self.level.is_some() {
            sleep(self.settle * settle_times);
        }
        if self.read_counter()? == self.level {
            return Ok(());
        }
        let message = "The count moved while no write was being sent. Count something that only \
            the probe changes, or raise --settle if effects show late.";
        stop(StopCode::CounterMoved, message)
    }

    fn read_counter(&self) -> Result<Option<i64>, Stop> {
        let count = self.sample.counter.as_ref().map(|counter| self.wire.count(counter));
        count.transpose().or_else(|message| stop(StopCode::CounterUnreadable, message))
    }
}

fn expect_success(attempts: &[Attempt]) -> Result<(), Stop> {
    let Some(last) = attempts.last().filter(|_| !attempts.iter().any(Attempt::succeeded)) else {
        return Ok(());
    };
    let meaning = match last.seen.signal() {
        Signal::ConnectionLost => "",
        Signal::Redirected => "The probe follows no redirect.",
        signal => signal.sentence(),
    };
    stop(StopCode::SampleRefused, format!("The sample got {}. {meaning}", last.ending).trim_end())
}
