//! A worker's choices: which operation gets its free slots, how many, and when to look again.

use alloc::string::String;
use alloc::vec::Vec;

use super::pacing::BOOKING_HORIZON;
use super::{Definition, Limits};
use crate::serving::Rules;
use crate::{Span, Time};

/// A call that was running in this many processes when they died may be what killed them.
pub const DEATHS_BEFORE_RUNNING_ALONE: u32 = 2;
pub(super) const DEATHS_BEFORE_REVIEW: u32 = 5;
const SHORTEST_REST: Span = Span::from_millis(2);

/// Which of an operation's queues a call is in. A store keeps it as this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// It has ended, and only its hook is left. No rate or pause holds that back.
    Hooks = 0,
    /// It goes before any call of low priority.
    Normal = 1,
    /// A batch, or a question about a call that is waiting.
    Low = 2,
    /// It may have killed its process, so it runs with no other call beside it.
    Alone = 3,
}

/// What a store holds for one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peek {
    /// The store's clock.
    pub now: Time,
    /// When the first call in each [`Queue`] is due.
    pub first_due: [Option<Time>; 4],
    /// The next send that the operation's rate has free.
    pub next_send: Option<Time>,
}

/// Calls for a driver to reserve and run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Take {
    /// Their operation.
    pub operation: String,
    /// Their queue. The oldest that are due go first, apart from those of a tenant that is paused.
    pub queue: Queue,
    /// At most this many.
    pub count: usize,
    /// They are due by this time.
    pub now: Time,
}

/// One worker's slots. In each round, a driver shows it each operation with [`saw`](Self::saw), takes
/// what [`next_take`](Self::next_take) says until that is nothing, and then [rests](Self::rest).
#[derive(Clone, Debug)]
pub struct Scheduler {
    slots: usize,
    poll_after: Span,
    operations: Vec<Tracked>,
    is_running_alone: bool,
    /// After a wake-up it looks again soon, since the enqueue's transaction may not have committed.
    eager_rest: Span,
}

#[derive(Clone, Debug)]
struct Tracked {
    name: String,
    limits: Limits,
    longest_try: Span,
    peek: Peek,
    running: usize,
    /// How many were running after the last take.
    high_water: usize,
    /// How many more sends its rate allows in this round.
    sends_left: usize,
    /// Its batch was due and none of it could be had, as in a pause. Asking again soon would be costly.
    is_blocked_until: Time,
}

impl Scheduler {
    /// A worker that runs up to `slots` calls at once.
    pub fn new(slots: usize, rules: &Rules) -> Self {
        let (operations, poll_after) = (Vec::new(), rules.poll_after);
        Self { slots, poll_after, operations, is_running_alone: false, eager_rest: Span::MAX }
    }

    /// Takes in what the store holds for an operation.
    pub fn saw(&mut self, name: &str, definition: &Definition, peek: Peek) {
        let limits = definition.limits;
        let sends_left = limits.rate.map_or(usize::MAX, |rate| {
            let (first, last) =
                (peek.next_send.unwrap_or_default().max(peek.now), peek.now + BOOKING_HORIZON);
            let more = last.since(first).as_micros().checked_div(rate.interval.as_micros());
            if first <= last { (more.unwrap_or(0) as usize).saturating_add(1) } else { 0 }
        });
        let longest_try = definition.longest_try();
        match self.operations.iter_mut().find(|it| it.name == name) {
            Some(known) => {
                let name = core::mem::take(&mut known.name);
                *known = Tracked { name, limits, longest_try, peek, sends_left, ..*known };
            }
            None => self.operations.push(Tracked {
                name: name.into(),
                limits,
                longest_try,
                peek,
                running: 0,
                high_water: 0,
                sends_left,
                is_blocked_until: Time::ZERO,
            }),
        }
    }

    /// What to reserve now. The operation with the fewest calls running goes first. A worker that has
    /// only so much `time_left` starts nothing that could take longer.
    pub fn next_take(&self, time_left: Span) -> Option<Take> {
        let (running, free) = (self.running(), self.slots.saturating_sub(self.running()));
        if self.is_running_alone {
            return None;
        }
        let operations = self.operations.iter().filter(|it| it.longest_try < time_left);
        if let Some(suspect) = operations.clone().find(|it| it.is_due(Queue::Alone)) {
            return (running == 0).then(|| suspect.take(Queue::Alone, 1));
        }
        let is_contested = operations.clone().filter_map(Tracked::wish).count() > 1;
        let wanting = operations.filter_map(|it| {
            let (queue, most) = it.wish()?;
            // One slot is kept for another operation, and one for a call of higher priority. A batch
            // that kept the second beside a busy rival would lose its whole share, slot by slot.
            let kept = usize::from(self.operations.len() > 1)
                .saturating_add(usize::from(queue == Queue::Low && !is_contested));
            let least = usize::from(it.running == 0 && free > 0);
            let room = free.saturating_sub(kept).max(least);
            Some((it, queue, most.min(room))).filter(|wish| wish.2 > 0)
        });
        let share = free.div_ceil(wanting.clone().count().max(1));
        let (first, queue, most) = wanting.min_by_key(|(it, ..)| it.running)?;
        Some(first.take(queue, most.min(share)))
    }

    /// Takes in how many of those it got, and is now running.
    pub fn took(&mut self, take: &Take, count: usize) {
        self.is_running_alone = take.queue == Queue::Alone && count > 0;
        let Some(at) = self.operations.iter().position(|it| it.name == take.operation) else {
            return;
        };
        // It goes to the back, so that operations with as many running take turns.
        let mut operation = self.operations.remove(at);
        operation.running = operation.running.saturating_add(count);
        operation.high_water = operation.running;
        if take.queue != Queue::Hooks {
            operation.sends_left = operation.sends_left.saturating_sub(count);
        }
        if let Some(due) = operation.peek.first_due.get_mut(take.queue as usize) {
            due.take_if(|_| count < take.count);
        }
        if count == 0 && take.queue == Queue::Low {
            operation.is_blocked_until = take.now + self.poll_after;
        }
        self.operations.push(operation);
    }

    /// Takes in that a call is over, and says whether to begin a round at once. That is when half of
    /// the operation's calls are over, so that one statement fills several slots.
    pub fn ended(&mut self, name: &str) -> bool {
        self.is_running_alone = false;
        let Some(operation) = self.operations.iter_mut().find(|it| it.name == name) else {
            return true;
        };
        operation.running = operation.running.saturating_sub(1);
        operation.is_blocked_until = Time::ZERO;
        operation.running <= operation.high_water / 2
    }

    /// Takes in that a call has been enqueued.
    pub fn woken(&mut self) {
        self.eager_rest = SHORTEST_REST;
    }

    /// Takes in that another process has just committed a call of this operation, at most `since`
    /// after the last round began. If none of its calls is running, the next take is for that call,
    /// which saves the round a statement. It says whether that is so.
    pub fn expect(&mut self, name: &str, since: Span) -> bool {
        let is_it = |it: &&mut Tracked| it.name == name && it.running == 0;
        let Some(Tracked { peek, .. }) = self.operations.iter_mut().find(is_it) else {
            return false;
        };
        peek.now = peek.now + since;
        let [_, normal, ..] = &mut peek.first_due;
        *normal = Some(peek.now);
        // That commit needs no waiting for, and a round so soon would only hold up its send.
        self.eager_rest = self.eager_rest.max(SHORTEST_REST.times(3));
        true
    }

    /// How long to wait before the next round, unless a call ends or is enqueued.
    pub fn rest(&mut self) -> Span {
        let eager = self.eager_rest;
        self.eager_rest = eager.times(3);
        let waits = self.operations.iter().flat_map(|it| {
            let Peek { now, first_due, next_send } = it.peek;
            let booking = it.is_held().then(|| {
                let reopens = next_send.unwrap_or(now).since(now) - BOOKING_HORIZON;
                reopens.max(BOOKING_HORIZON.divided_by(2))
            });
            let later = first_due.into_iter().flatten().filter(move |due| *due > now);
            later.map(move |due| due.since(now)).chain(booking)
        });
        waits.fold(self.poll_after.divided_by(4).min(eager), Span::min).max(SHORTEST_REST)
    }

    /// The operations that had calls due in the last round, which it did not take.
    pub fn operations_due(&self) -> impl Iterator<Item = &str> {
        let queues = [Queue::Hooks, Queue::Normal, Queue::Low, Queue::Alone];
        let due = self.operations.iter().filter(move |it| queues.iter().any(|q| it.is_due(*q)));
        due.map(|it| it.name.as_str())
    }

    /// Whether only a rate holds back a call that could still end within `time_left`.
    pub fn is_held_by_rate(&self, time_left: Span) -> bool {
        self.operations.iter().any(|it| {
            let wait = it.peek.next_send.unwrap_or_default().since(it.peek.now) - BOOKING_HORIZON;
            it.is_held() && it.longest_try + wait < time_left
        })
    }

    /// How many calls it is running.
    pub fn running(&self) -> usize {
        self.operations.iter().map(|it| it.running).sum()
    }
}

impl Tracked {
    fn is_due(&self, queue: Queue) -> bool {
        let due = self.peek.first_due.get(queue as usize).copied().flatten();
        due.is_some_and(|due| due <= self.peek.now)
    }

    fn is_held(&self) -> bool {
        self.sends_left == 0 && (self.is_due(Queue::Normal) || self.is_due(Queue::Low))
    }

    /// The queue that it would take from, and how many its own limits allow, if any.
    fn wish(&self) -> Option<(Queue, usize)> {
        let limit = self.limits.concurrency.map_or(usize::MAX, |limit| limit as usize);
        let room = limit.saturating_sub(self.running);
        let is_open =
            |queue: &Queue| *queue != Queue::Low || self.peek.now >= self.is_blocked_until;
        let mut queues = [Queue::Hooks, Queue::Normal, Queue::Low].into_iter().filter(is_open);
        let queue = queues.find(|queue| self.is_due(*queue))?;
        let most = if queue == Queue::Hooks { room } else { room.min(self.sends_left) };
        (most > 0).then_some((queue, most))
    }

    fn take(&self, queue: Queue, count: usize) -> Take {
        Take { operation: self.name.clone(), queue, count, now: self.peek.now }
    }
}
