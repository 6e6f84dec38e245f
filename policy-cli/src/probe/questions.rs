//! Answers each question from the record of the trials. A duplicate in one trial is an answer; that
//! there is none needs every trial to show it.

use std::collections::BTreeSet;

use policy_core::Signal;
use serde::Serialize;

use super::body::json_fields;
use super::trials::{CUTS, Kind, Probe, RACES, Trial};
use super::wire::{Attempt, CUT};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Yes,
    No,
    CouldNotTell,
    NotAsked,
}

/// An answer, and what it rests on.
type Finding = (Told, String);

impl Probe<'_> {
    /// Each question's code and words, and its finding.
    pub fn questions(&self) -> [(&str, &str, Finding); 8] {
        let is_marked = |trial: &Trial| trial.attempts[1].is_marked_as_replay();
        [
            ("repeat", "Is a repeat deduplicated?", self.once(Kind::Repeat, 1)),
            (
                "replayed",
                "Is the reply replayed?",
                self.has(is_replayed, "the same status and body"),
            ),
            (
                "marked",
                "Is it marked as a replay?",
                self.has(is_marked, "Idempotent-Replayed: true"),
            ),
            ("concurrent", "Do two at once commit once?", self.once(Kind::Concurrent, RACES)),
            ("changed_body", "Is a changed body refused?", self.changed_body()),
            ("cut_commits", "Does a cut request commit?", self.cut_commits()),
            ("cut_retry", "Is its retry safe?", self.once(Kind::Cut, CUTS.len())),
            ("retention", "Is the key still known?", self.retention()),
        ]
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(move |trial| trial.kind == kind)
    }

    pub fn duplicates(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| self.ran_once(trial) == Some(false))
    }

    /// Whether every trial was made, and showed that its key had one effect.
    pub fn supports_keys(&self) -> bool {
        let mut repeats = self.trials.iter().filter(|trial| trial.attempts.len() > 1);
        self.stop.is_none()
            && self.of_kind(Kind::ChangedBody).count() == self.sample.changed.iter().count()
            && repeats.all(|trial| self.ran_once(trial) == Some(true))
    }

    /// Whether all of a kind's trials had one effect each.
    fn once(&self, kind: Kind, planned: usize) -> Finding {
        let with = |once| self.of_kind(kind).filter(|it| self.ran_once(it) == Some(once)).count();
        let endings = BTreeSet::from_iter(self.of_kind(kind).map(endings));
        let (answer, keys, effects) = match (with(true), with(false)) {
            _ if endings.is_empty() => return not_reached(),
            (_, several @ 1..) => (Told::No, several, "ran again"),
            (once, _) if once == planned => (Told::Yes, once, "ran once"),
            (once, _) => (Told::CouldNotTell, planned - once, "unclear"),
        };
        let share = if planned > 1 { format!(" in {keys} of {planned}") } else { String::new() };
        (answer, format!("{effects}{share}; got {}", Vec::from_iter(endings).join(" or ")))
    }

    /// Whether the repeat's reply had something.
    fn has(&self, holds: impl Fn(&Trial) -> bool, what: &str) -> Finding {
        let Some(trial) = self.of_kind(Kind::Repeat).next() else { return not_reached() };
        match self.ran_once(trial) {
            Some(false) => (Told::No, "the repeat ran again".to_owned()),
            _ if !self.reached_the_key(&trial.attempts[1]) => (Told::CouldNotTell, endings(trial)),
            _ if holds(trial) => (Told::Yes, format!("got {what}")),
            _ => (Told::No, format!("did not get {what}")),
        }
    }

    fn changed_body(&self) -> Finding {
        let reply = self.of_kind(Kind::ChangedBody).next().map(|trial| &trial.attempts[1]);
        match (self.once(Kind::ChangedBody, 1), reply) {
            _ if self.sample.changed.is_none() => {
                (Told::NotAsked, "--changed-body asks this".into())
            }
            (_, None) if self.stop.is_none() => {
                (Told::CouldNotTell, "it fails under a new key; give --changed-body".to_owned())
            }
            ((Told::Yes, _), Some(reply)) if reply.succeeded() => {
                (Told::No, format!("it got {}, as a success, and did not run", reply.ending))
            }
            (finding, _) => finding,
        }
    }

    fn cut_commits(&self) -> Finding {
        let cuts = self.of_kind(Kind::Cut).filter(|trial| trial.attempts[0].ending == CUT);
        let commits: Vec<_> = cuts.filter_map(|trial| trial.committed_before_retry).collect();
        let committed = commits.iter().filter(|committed| **committed).count();
        let saw = format!("{committed} of {} did before a retry", commits.len());
        match committed {
            _ if self.sample.counter.is_none() => (Told::NotAsked, "--count asks this".to_owned()),
            _ if commits.is_empty() => not_reached(),
            0 => (Told::No, saw),
            _ => (Told::Yes, saw),
        }
    }

    fn retention(&self) -> Finding {
        let is_skipped = self.of_kind(Kind::Retention).count() == 0 && self.stop.is_none();
        match (self.sample.given.retention, self.once(Kind::Retention, 1)) {
            (None, _) => (Told::NotAsked, "--retention asks this".to_owned()),
            _ if is_skipped => (Told::NotAsked, "a key has already run twice".to_owned()),
            (Some(wait), (answer, saw)) => (answer, format!("after {wait}: {saw}")),
        }
    }

    /// `None` if the trial does not show how often its writes took effect.
    fn ran_once(&self, trial: &Trial) -> Option<bool> {
        let [first, .., last] = &trial.attempts[..] else { return None };
        // The loser of a race often gets a 500 from a unique index, which is the key at work.
        let lost_a_race =
            trial.kind == Kind::Concurrent && last.seen.signal() == Signal::ServerError;
        match trial.effects {
            Some(2..) => Some(false),
            _ if first.response.is_none() && first.ending != CUT => None,
            Some(1) if self.reached_the_key(last) || lost_a_race => Some(true),
            None if self.reached_the_key(last) => self.ran_once_by_replies(trial, first, last),
            _ => None,
        }
    }

    /// A rate limit, an outage or silence stops a repeat whatever its key, so it shows nothing.
    fn reached_the_key(&self, attempt: &Attempt) -> bool {
        use Signal::*;
        match attempt.seen.signal() {
            Refused | ServerError | ConnectionLost | Redirected | Unrecognised => false,
            // Unless later writes were let in, the credential may have expired.
            Denied => self.stop.is_none(),
            _ => true,
        }
    }

    /// With no counter, a reply shows a new effect if it differs as those of two new keys do.
    fn ran_once_by_replies(&self, trial: &Trial, first: &Attempt, last: &Attempt) -> Option<bool> {
        let [one, other, ..] = &self.trials[..] else { return None };
        let telling = differing([(one, &one.attempts[0]), (other, &other.attempts[0])]);
        let differing = differing([(trial, first), (trial, last)]);
        match (first.succeeded(), last.succeeded()) {
            _ if telling.is_empty() => None,
            (true, false) => Some(true),
            (true, true) if differing.is_empty() => Some(true),
            (_, true) if last.is_marked_as_replay() => Some(true),
            (true, true) if telling.is_subset(&differing) => Some(false),
            _ => None,
        }
    }
}

fn is_replayed(trial: &Trial) -> bool {
    let replies = [0, 1].map(|index| (trial, &trial.attempts[index]));
    replies[0].1.ending == replies[1].1.ending && differing(replies).is_empty()
}

/// The fields in which two replies differ. An echo of the key does not tell two effects apart.
fn differing(replies: [(&Trial, &Attempt); 2]) -> BTreeSet<String> {
    let [one, other] = replies.map(|(trial, attempt)| {
        let text = String::from_utf8_lossy(attempt.body()).replace(&trial.key, "");
        let fields = json_fields(text.as_bytes()).into_iter().map(|(at, it)| (at, it.to_string()));
        let fields = BTreeSet::from_iter(fields);
        if fields.is_empty() { [(String::new(), text)].into() } else { fields }
    });
    one.symmetric_difference(&other).map(|(pointer, _)| pointer.clone()).collect()
}

pub fn endings(trial: &Trial) -> String {
    format!("[{}]", Vec::from_iter(trial.attempts.iter().map(|it| &it.ending[..])).join(", "))
}

fn not_reached() -> Finding {
    (Told::CouldNotTell, "the probe stopped".to_owned())
}
