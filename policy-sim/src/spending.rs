//! What one call has spent its deadline on.

use policy_core::call::Action;
use policy_core::{Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Queue,
    Attempt,
    Backoff,
    Lookup,
    Cancel,
}

/// A stretch of the deadline. Times run from the start of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub activity: Activity,
    pub start: Span,
    pub length: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spending {
    pub deadline: Span,
    pub reserve: Span,
    started: Time,
    /// When each activity began. `None` is the end of the call.
    turns: Vec<(Span, Option<Activity>)>,
}

impl Spending {
    pub fn new(started: Time, deadline: Span, reserve: Span) -> Self {
        Self { deadline, reserve, started, turns: Vec::new() }
    }

    /// Notes what the engine decided to do next.
    pub fn follow(&mut self, at: Time, action: &Action) {
        let activity = match action {
            Action::Queue => Some(Activity::Queue),
            Action::Send(_) => Some(Activity::Attempt),
            Action::Sleep(_) => Some(Activity::Backoff),
            Action::Reconcile { .. } => Some(Activity::Lookup),
            Action::RequestCancel { .. } => Some(Activity::Cancel),
            Action::Finish(_) => None,
            _ => return,
        };
        self.turn(at, activity);
    }

    pub(crate) fn turn(&mut self, at: Time, activity: Option<Activity>) {
        let latest = self.turns.last().map(|(_, latest)| *latest);
        // A service's attempt can go on over many moves, and nothing follows the end of a call.
        if latest != Some(activity) && latest != Some(None) {
            self.turns.push((at.since(self.started), activity));
        }
    }

    /// What has been spent by `now`, in order. Nothing is counted past the deadline.
    pub fn until(&self, now: Time) -> Vec<Stretch> {
        let limit = now.since(self.started).min(self.deadline);
        let ends = self.turns.iter().skip(1).map(|(start, _)| *start).chain([limit]);
        let stretches = self.turns.iter().zip(ends).filter_map(|(&(start, activity), end)| {
            Some(Stretch { activity: activity?, start, length: end.min(limit) - start })
        });
        stretches.filter(|stretch| !stretch.length.is_zero()).collect()
    }
}
