//! Sends the sample in each of several ways, and records the replies and the effects.

use std::sync::Barrier;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use policy_core::{AttemptEffect, Signal, Span};
use serde::Serialize;

use super::sample::Sample;
use super::wire::{self, Attempt};
use crate::progress;

pub const RACES: usize = 5;
/// When each connection is cut, in thirds of the quickest reply, and whether its retry waits.
pub const CUTS: [(u32, bool); 3] = [(0, true), (1, true), (1, false)];
const RETRIES_AFTER_A_CUT: usize = 3;
const LONGEST_RETRY_AFTER: Span = Span::from_secs(10);
/// A changed body and a test of retention each add two.
pub const MOST_BASIC_WRITES: usize = 4 + 2 * RACES + CUTS.len() * (1 + RETRIES_AFTER_A_CUT);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NewKey,
    Repeat,
    Concurrent,
    /// The changed body under a new key, which shows whether it is valid.
    Control,
    ChangedBody,
    Cut,
    Retention,
}

/// All the writes under one key.
pub struct Trial {
    pub kind: Kind,
    pub key: String,
    /// The write that came first, or that won a race, is first.
    pub attempts: Vec<Attempt>,
    /// How many effects they had between them, if there is a counter.
    pub effects: Option<i64>,
    pub committed_before_retry: Option<bool>,
}

/// Why the probe ended early.
#[derive(Serialize)]
pub struct Stop {
    code: &'static str,
    pub message: String,
}

fn stop<T>(code: &'static str, message: &str) -> Result<T, Stop> {
    Err(Stop { code, message: message.to_owned() })
}

pub struct Probe<'a> {
    pub sample: &'a Sample<'a>,
    pub trials: Vec<Trial>,
    pub stop: Option<Stop>,
    /// Its position is the number of writes.
    pub progress: ProgressBar,
    /// The counter's last value, and how far one effect moves it.
    level: Option<i64>,
    step: Option<i64>,
    /// How long each write under a new key took.
    latencies: Vec<Duration>,
}

pub fn run<'a>(sample: &'a Sample) -> Probe<'a> {
    let progress = progress::counter("Probing".to_owned(), "writes");
    let mut probe = Probe {
        sample,
        trials: vec![],
        stop: None,
        progress,
        level: None,
        step: None,
        latencies: vec![],
    };
    probe.stop = probe.all_trials().err();
    probe
}

impl Probe<'_> {
    /// Each step names its trial by its place in `trials`.
    fn all_trials(&mut self) -> Result<(), Stop> {
        self.level = self.count()?;
        self.expect_still(2)?;
        let first = self.new_key()?;
        // It goes before the repeat, so that a clock in the reply cannot make the two look alike.
        let second = self.new_key()?;
        self.repeat(first, Kind::Repeat)?;
        (0..RACES).try_for_each(|_| self.race())?;
        if self.sample.changed.is_some() {
            let control = self.begin(Kind::Control);
            let is_accepted = self.send(control, None).succeeded();
            if self.add_effects(control)? != Some(0) && is_accepted {
                self.repeat(second, Kind::ChangedBody)?;
            }
        }
        CUTS.into_iter().try_for_each(|(thirds, waits)| self.cut(thirds, waits))?;
        let has_duplicates = self.trials.iter().any(|trial| trial.effects > Some(1));
        if let Some(retention) = self.sample.given.retention.filter(|_| !has_duplicates) {
            let sent = Instant::now();
            let kept = self.new_key()?;
            self.progress.finish_and_clear();
            wait_out(retention, sent);
            self.expect_still(0)?;
            self.repeat(kept, Kind::Retention)?;
        }
        // A list that has filled its page, or a credential that has expired, would hide duplicates.
        self.new_key()?;
        self.expect_still(10)
    }

    fn new_key(&mut self) -> Result<usize, Stop> {
        let trial = self.begin(Kind::NewKey);
        let sent = Instant::now();
        self.send(trial, None);
        self.latencies.push(sent.elapsed());
        let effects = self.add_effects(trial)?;
        expect_success(&self.trials[trial].attempts)?;
        let stuck = "A write under a new key succeeded, but the count did not move. It may count \
            something else, lag (raise --settle) or be one page of a list. Or the API may ignore \
            an identical body.";
        if effects == Some(0) { stop("counter_stuck", stuck) } else { Ok(trial) }
    }

    fn repeat(&mut self, trial: usize, kind: Kind) -> Result<(), Stop> {
        self.trials[trial].kind = kind;
        // Either comes before the key is looked at, so it is the sample that is refused.
        let is_refused =
            matches!(self.send(trial, None).seen.signal(), Signal::Denied | Signal::Refused);
        self.add_effects(trial)?;
        let repeat = &self.trials[trial].attempts[1..];
        if is_refused && kind != Kind::ChangedBody { expect_success(repeat) } else { Ok(()) }
    }

    fn race(&mut self) -> Result<(), Stop> {
        let trial = self.begin(Kind::Concurrent);
        let start = Barrier::new(2);
        let racer = || {
            let write = self.sample.with_key(&self.trials[trial].key, false);
            start.wait();
            wire::send(self.sample, write, None)
        };
        let mut pair = scope(|threads| {
            [threads.spawn(racer), threads.spawn(racer)].map(|it| it.join().expect("it returns"))
        });
        pair.sort_by_key(|attempt| (!attempt.succeeded(), attempt.is_marked_as_replay()));
        self.trials[trial].attempts = pair.into();
        self.progress.inc(2);
        self.add_effects(trial)?;
        expect_success(&self.trials[trial].attempts)
    }

    fn cut(&mut self, thirds: u32, waits: bool) -> Result<(), Stop> {
        self.latencies.sort();
        let slowest = self.latencies[self.latencies.len() - 1];
        let patience = slowest * 2 + self.sample.given.settle.into();
        let races = self.trials.iter().filter(|trial| trial.kind == Kind::Concurrent);
        let busy: Vec<_> = races.map(|race| race.attempts[1].status()).collect();
        let trial = self.begin(Kind::Cut);
        self.send(trial, Some(self.latencies[0] * thirds / 3));
        if waits {
            sleep(patience);
            self.trials[trial].committed_before_retry =
                self.count()?.map(|it| Some(it) != self.level);
        }
        for _ in 0..RETRIES_AFTER_A_CUT {
            let retry = self.send(trial, None);
            let is_open = retry.seen.signal().effect() == AttemptEffect::Unknown;
            let hint = retry.seen.hint().delay().unwrap_or_default().min(LONGEST_RETRY_AFTER);
            // The request that was cut may still be running beside its retry.
            sleep(patience.max(hint.into()));
            if retry.succeeded() || !(is_open || busy.contains(&retry.status())) {
                break;
            }
        }
        let has_effect = self.add_effects(trial)? > Some(0);
        if has_effect { Ok(()) } else { expect_success(&self.trials[trial].attempts) }
    }

    fn begin(&mut self, kind: Kind) -> usize {
        let key = uuid::Uuid::new_v4().to_string();
        let effects = self.level.map(|_| 0);
        self.trials.push(Trial {
            kind,
            key,
            attempts: vec![],
            effects,
            committed_before_retry: None,
        });
        self.trials.len() - 1
    }

    fn send(&mut self, trial: usize, cut_after: Option<Duration>) -> &Attempt {
        let Trial { kind, key, attempts, .. } = &mut self.trials[trial];
        let write = self.sample.with_key(key, matches!(kind, Kind::Control | Kind::ChangedBody));
        self.progress.inc(1);
        attempts.push_mut(wire::send(self.sample, write, cut_after))
    }

    /// Adds the effects since the counter was last read to the trial's, and gives its total.
    fn add_effects(&mut self, trial: usize) -> Result<Option<i64>, Stop> {
        let Some(before) = self.level else { return Ok(None) };
        sleep(self.sample.given.settle.into());
        self.level = self.count()?;
        self.expect_still(2)?;
        let Trial { kind, attempts, effects, .. } = &mut self.trials[trial];
        let added = match self.level.unwrap_or(before).saturating_sub(before) {
            0 => Some(0),
            // The counter may be a total, which another body moves by another amount.
            _ if matches!(kind, Kind::Control | Kind::ChangedBody) => Some(1),
            moved => {
                let step = *self.step.get_or_insert(moved);
                moved.checked_div(step).filter(|whole| *whole > 0 && whole * step == moved)
            }
        };
        let total = added.and_then(|added| added.checked_add((*effects)?));
        *effects = total.filter(|total| *total <= attempts.len() as i64);
        effects.map(Some).ok_or_else(|| self.distrust("by more or less than the writes explain"))
    }

    /// Sends no write for some multiple of the settle time, in which the count must not move.
    fn expect_still(&mut self, settle_times: u32) -> Result<(), Stop> {
        if self.level.is_some() {
            sleep(Duration::from(self.sample.given.settle) * settle_times);
        }
        let is_still = self.count()? == self.level;
        is_still.then_some(()).ok_or_else(|| self.distrust("while no write was being sent"))
    }

    /// No trial can be trusted once the counter has moved by itself.
    fn distrust(&mut self, how: &str) -> Stop {
        self.trials.clear();
        let advice =
            "Count something that only the probe changes, or raise --settle if effects show late.";
        Stop { code: "counter_moved", message: format!("The count moved {how}. {advice}") }
    }

    fn count(&self) -> Result<Option<i64>, Stop> {
        let Some((request, pointer)) = &self.sample.counter else { return Ok(None) };
        let reply = wire::send(self.sample, request.clone(), None);
        let found = reply.field(pointer).filter(|_| matches!(reply.status(), Some(200..300)));
        let count = found.and_then(|it| it.as_i64().or(it.as_array().map(|it| it.len() as i64)));
        let problem =
            format!("--count got {}, and no JSON integer or list at #{pointer}.", reply.ending);
        if count.is_some() { Ok(count) } else { stop("counter_unreadable", &problem) }
    }
}

fn wait_out(retention: Span, since: Instant) {
    let bar = progress::percentage(format!("Waiting {retention} to repeat a key"));
    if bar.is_hidden() && retention >= Span::from_secs(10) {
        crate::answer::aside(&format!("{}.\n", bar.message()));
    }
    for percent in bar.wrap_iter(1..=100) {
        sleep((Duration::from(retention) * percent / 100).saturating_sub(since.elapsed()));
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
    stop("sample_refused", format!("The sample got {}. {meaning}", last.ending).trim_end())
}
