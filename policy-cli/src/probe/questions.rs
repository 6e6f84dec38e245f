//! Answers each question from the record of the trials. A duplicate in one trial is an answer; that
//! there is none needs every trial to show it.

use std::collections::BTreeSet;

use policy_core::{Signal, Span};
use serde::Serialize;
use serde_json::Value;

use super::body::json_fields;
use super::sample::Sample;
use super::trials::{CUTS, Kind, RACES, Record, StopCode, Trial, Waits};
use super::wire::{Attempt, Ending};
use crate::text::count;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Yes,
    No,
    CouldNotTell,
    NotAsked,
}

#[derive(Serialize)]
pub struct Question {
    pub code: &'static str,
    pub question: &'static str,
    pub answer: Told,
    pub saw: String,
}

/// How many times the writes under one key took effect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Once,
    Several,
    Unknown,
}

pub struct Findings<'a> {
    pub record: &'a Record,
    pub retention: Option<Span>,
    pub is_counted: bool,
    has_changed_body: bool,
}

impl<'a> Findings<'a> {
    pub fn of(record: &'a Record, sample: &Sample, waits: Waits) -> Self {
        Self {
            record,
            retention: waits.retention,
            is_counted: sample.counter.is_some(),
            has_changed_body: sample.changed.is_some(),
        }
    }

    /// There is none to go by once the counter has been seen to move by itself.
    pub fn trials(&self) -> impl Iterator<Item = &'a Trial> + Clone + use<'a> {
        let stop = self.record.stop.as_ref();
        let is_trusted = stop.is_none_or(|stop| stop.code != StopCode::CounterMoved);
        self.record.trials.iter().filter(move |_| is_trusted)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &'a Trial> + Clone + use<'a> {
        self.trials().filter(move |trial| trial.kind == kind)
    }

    pub fn duplicates(&self) -> impl Iterator<Item = &'a Trial> {
        self.trials().filter(|trial| self.runs(trial) == Runs::Several)
    }

    /// Whether every trial was made, and showed that its key had one effect.
    pub fn supports_keys(&self) -> bool {
        let has_changed_body = self.of_kind(Kind::ChangedBody).next().is_some();
        let mut repeats = self.trials().filter(|trial| trial.kind != Kind::NewKey);
        self.record.stop.is_none()
            && has_changed_body == self.has_changed_body
            && repeats.all(|trial| self.runs(trial) == Runs::Once)
    }

    pub fn questions(&self) -> [Question; 8] {
        let replayed = self.about_the_repeat(
            is_replayed,
            "the same status and body",
            "another status or body",
        );
        let marked = self.about_the_repeat(
            |trial| trial.attempts[1].ending.is_marked_as_replay(),
            "Idempotent-Replayed: true",
            "no Idempotent-Replayed: true",
        );
        let retention = match self.retention {
            Some(_)
                if self.duplicates().any(|trial| trial.kind != Kind::Retention)
                    && self.is_counted =>
            {
                (Told::NotAsked, "a key has already run twice".to_owned())
            }
            Some(wait) => {
                let (answer, saw) = self.once(Kind::Retention, 1);
                (answer, format!("after {wait}: {saw}"))
            }
            None => (Told::NotAsked, "--retention asks this".to_owned()),
        };
        [
            ("repeat", "Is a repeat deduplicated?", self.once(Kind::Repeat, 1)),
            ("replayed", "Is the reply replayed?", replayed),
            ("marked", "Is it marked as a replay?", marked),
            ("concurrent", "Do two at once commit once?", self.once(Kind::Concurrent, RACES)),
            ("changed_body", "Is a changed body refused?", self.changed_body()),
            ("cut_commits", "Does a cut request commit?", self.cut_commits()),
            ("cut_retry", "Is its retry safe?", self.once(Kind::Cut, CUTS.len())),
            ("retention", "Is the key still known?", retention),
        ]
        .map(|(code, question, (answer, saw))| Question { code, question, answer, saw })
    }

    /// Whether all of a kind's trials had one effect each.
    fn once(&self, kind: Kind, planned: usize) -> (Told, String) {
        let trials = self.of_kind(kind);
        let with = |runs| trials.clone().filter(|trial| self.runs(trial) == runs).count();
        let (once, several) = (with(Runs::Once), with(Runs::Several));
        let (answer, keys, effects) = match trials.clone().count() {
            0 => return not_reached(),
            _ if several > 0 => (Told::No, several, "ran again"),
            _ if once == planned => (Told::Yes, once, "ran once"),
            _ => (Told::CouldNotTell, planned - once, "unclear"),
        };
        let share = if planned > 1 { format!(" in {keys} of {planned}") } else { String::new() };
        let endings: BTreeSet<_> = trials.map(endings).collect();
        (answer, format!("{effects}{share}; got {}", Vec::from_iter(endings).join(" or ")))
    }

    fn about_the_repeat(
        &self,
        holds: impl Fn(&Trial) -> bool,
        yes: &str,
        no: &str,
    ) -> (Told, String) {
        let Some(trial) = self.of_kind(Kind::Repeat).next() else { return not_reached() };
        match self.runs(trial) {
            Runs::Several => (Told::No, "the repeat ran again".to_owned()),
            _ if !self.reached_the_key(&trial.attempts[1]) => (Told::CouldNotTell, endings(trial)),
            _ if holds(trial) => (Told::Yes, format!("got {yes}")),
            _ => (Told::No, format!("got {no}")),
        }
    }

    fn changed_body(&self) -> (Told, String) {
        let Some(trial) = self.of_kind(Kind::ChangedBody).next() else {
            return match self.record.stop {
                _ if !self.has_changed_body => (Told::NotAsked, "--changed-body asks this".into()),
                Some(_) => not_reached(),
                None => {
                    (Told::CouldNotTell, "it fails under a new key; give --changed-body".into())
                }
            };
        };
        match self.once(Kind::ChangedBody, 1) {
            (Told::Yes, _) if trial.attempts[1].succeeded() => {
                let status = &trial.attempts[1].ending;
                (Told::No, format!("it got {status}, as a success, and did not run"))
            }
            answer => answer,
        }
    }

    fn cut_commits(&self) -> (Told, String) {
        let cuts =
            self.of_kind(Kind::Cut).filter(|it| matches!(it.attempts[0].ending, Ending::Cut));
        let commits: Vec<_> = cuts.filter_map(|trial| trial.committed_before_retry).collect();
        let committed = commits.iter().filter(|committed| **committed).count();
        let saw = format!("{committed} of {} did before a retry", count(commits.len(), "request"));
        match committed {
            _ if !self.is_counted => (Told::NotAsked, "--count asks this".to_owned()),
            _ if commits.is_empty() => not_reached(),
            0 => (Told::No, saw),
            _ => (Told::Yes, saw),
        }
    }

    fn runs(&self, trial: &Trial) -> Runs {
        let [first, .., last] = &trial.attempts[..] else { return Runs::Unknown };
        // The loser of a race often gets a 500 from a unique index, which is the key at work.
        let lost_a_race =
            trial.kind == Kind::Concurrent && last.seen.signal() == Signal::ServerError;
        match trial.effects {
            Some(2..) => Runs::Several,
            _ if matches!(first.ending, Ending::Failed(_)) => Runs::Unknown,
            Some(1) if self.reached_the_key(last) || lost_a_race => Runs::Once,
            None if self.reached_the_key(last) => self.runs_by_replies(trial, last),
            _ => Runs::Unknown,
        }
    }

    /// A rate limit, an outage or silence stops a repeat whatever its key, so it shows nothing.
    fn reached_the_key(&self, attempt: &Attempt) -> bool {
        use Signal::*;
        match attempt.seen.signal() {
            Refused | ServerError | ConnectionLost | Redirected | Unrecognised => false,
            // Unless later writes were let in, the credential may have expired.
            Denied => self.record.stop.is_none(),
            _ => true,
        }
    }

    /// With no counter, a reply shows a new effect if it differs as those of two new keys do.
    fn runs_by_replies(&self, trial: &Trial, last: &Attempt) -> Runs {
        let first = &trial.attempts[0];
        let new_keys: Vec<_> = self.of_kind(Kind::NewKey).collect();
        let [one, other, ..] = new_keys[..] else { return Runs::Unknown };
        let telling = differing(&fields(one, &one.attempts[0]), &fields(other, &other.attempts[0]));
        let differing = differing(&fields(trial, first), &fields(trial, last));
        match (first.succeeded(), last.succeeded()) {
            _ if telling.is_empty() => Runs::Unknown,
            (true, false) => Runs::Once,
            (true, true) if differing.is_empty() => Runs::Once,
            (_, true) if last.ending.is_marked_as_replay() => Runs::Once,
            (true, true) if telling.is_subset(&differing) => Runs::Several,
            _ => Runs::Unknown,
        }
    }
}

fn is_replayed(trial: &Trial) -> bool {
    let [first, repeat] = [0, 1].map(|index| &trial.attempts[index]);
    first.ending.status() == repeat.ending.status() && fields(trial, first) == fields(trial, repeat)
}

/// The reply's fields, or its whole text. An echo of the key does not tell two effects apart.
fn fields(trial: &Trial, attempt: &Attempt) -> Vec<(String, Value)> {
    let text = String::from_utf8_lossy(attempt.ending.body()).replace(&trial.key, "");
    let fields = json_fields(text.as_bytes());
    if fields.is_empty() { vec![(String::new(), text.into())] } else { fields }
}

fn differing(one: &[(String, Value)], other: &[(String, Value)]) -> BTreeSet<String> {
    let [one, other] = [one, other].map(|fields| {
        BTreeSet::from_iter(fields.iter().map(|(pointer, value)| (pointer, value.to_string())))
    });
    one.symmetric_difference(&other).map(|(pointer, _)| pointer.to_string()).collect()
}

pub fn endings(trial: &Trial) -> String {
    let endings: Vec<_> = trial.attempts.iter().map(|it| it.ending.to_string()).collect();
    format!("[{}]", endings.join(", "))
}

fn not_reached() -> (Told, String) {
    (Told::CouldNotTell, "the probe stopped".to_owned())
}
