//! The order of work for a durable call, as a machine with no I/O.

use alloc::string::String;

use super::duties::{Next, Sent};
use super::pacing::Pacing;
use super::scheduler::DEATHS_BEFORE_REVIEW;
use super::{
    Action, Command, Definition, DurableCall, Event, Moment, Obstacle, Reference, Row, Stage,
};
use crate::call::{Recap, Terms};
use crate::evidence::{FactKind, Finding, Lookup};
use crate::serving::{MAX_RACES, Refusal};
use crate::{Span, Time};

/// How often a caller reads the record while another process is sending its call.
const POLL: Span = Span::from_millis(25);
/// The same while it waits for an ending, which can take far longer.
const LONGEST_POLL: Span = Span::from_millis(400);
const PAUSE_BEFORE_REWRITING: Span = Span::from_millis(100);
/// A lookup, and the send that it permits.
const MAX_CLAIMS: u8 = 2;

/// One process's turn at one durable call. A driver carries out its [`action`](Self::action), and
/// tells [`handle`](Self::handle) how that ended, until the turn is over.
///
/// It sends, looks and runs a hook only on the strength of a write that is known to have landed, and
/// its outcome is a row that is known to be stored.
///
/// ```
/// use policy_core::serving::durable::{Action, Definition, DurableCall, Event, Limits};
/// use policy_core::serving::durable::{Moment, Stage, Machine};
/// use policy_core::serving::{Horizons, Intent, Rules};
/// use policy_core::{Policy, Span, Time};
///
/// let at = |now: Time| Moment { earliest: now, latest: now, patience: Some(Span::ZERO) };
/// let (rules, retention) = (Rules::default(), Horizons::default().retention());
/// let email = Definition::new(&Policy::default(), rules, retention, Limits::default())?;
/// let (intent, key) = (Intent::new([1; 32], 1), "receipt-7".parse()?);
/// let call = DurableCall::new(&email, intent, &key, "{}".into(), Time::ZERO);
///
/// let mut caller = Machine::call(&email, call, at(Time::ZERO));
/// assert_eq!(caller.action(), Action::Insert);
/// let row = caller.proposed().unwrap().clone();
/// caller.handle(Event::Landed, at(Time::ZERO));
/// assert!(matches!(caller.action(), Action::Send(_)));
///
/// // The caller dies. The email may have gone, so no worker sends it again.
/// let later = at(Time::ZERO + rules.lease);
/// let mut worker = Machine::work(&email, row, later);
/// worker.handle(Event::Landed, later);
/// assert_eq!(worker.action(), Action::Done);
/// assert_eq!(worker.stored().unwrap().standing().stage, Stage::Review);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// Without one, it takes on no duty.
    pub(super) definition: Option<Definition>,
    action: Action,
    stored: Option<Row>,
    /// The row that is being written, and the duty that it claims.
    proposed: Option<(Row, Next)>,
    /// What is still to be stored, in whichever row wins.
    edit: Option<Edit>,
    /// It is indexed before the edit is stored, so that no crash leaves reports without a call.
    new_reference: Option<Reference>,
    /// For a reader that waits for an ending, how long to sleep next.
    watch_interval: Option<Span>,
    /// While the edit is evidence: when it was last tried, and when to give up.
    rewriting: Option<(Time, Time)>,
    races: u32,
    claims: u8,
    progress: Progress,
    pub(super) pacing: Pacing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Progress {
    /// It recorded the call, or made a command's change.
    has_changed: bool,
    /// It has begun a send, a lookup or a hook.
    has_acted: bool,
    has_sent: bool,
    has_run_hook: bool,
    is_worker: bool,
    /// The row is reserved, and stays out of other workers' reach until it is written.
    is_reserved: bool,
    /// It ended its reservation with nothing done.
    has_put_back: bool,
    /// The row's unfinished turns include this one.
    is_counted: bool,
    /// A caller whose send was cut short has waited, and may claim again.
    may_send_again: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "a machine holds only one")]
enum Edit {
    Sent(Sent),
    Found(Lookup, Finding, Option<String>),
    HookFailed,
    Command(Command),
}

impl Machine {
    /// Records a new call and sends it. If its key is on record, it joins that call.
    pub fn call(definition: &Definition, mut new: DurableCall, now: Moment) -> Self {
        let created_at = new.operation.now;
        // Under a rate, the send is booked first, and a repeat of the call must not spend that.
        let claims = now.patience.is_some() && definition.limits.rate.is_none();
        let duty = if claims { new.next(definition, false, created_at) } else { Next::Wait };
        let row = Row { created_at, revision: 0, call: new, unfinished_turns: claims.into() };
        let definition = Some(definition.clone());
        Self { definition, proposed: Some((row, duty)), ..Self::new(Action::Insert) }
    }

    /// Records a new call, unless its key is on record, for a worker to send.
    pub fn enqueue(new: DurableCall) -> Self {
        let row =
            Row { created_at: new.operation.now, revision: 0, call: new, unfinished_turns: 0 };
        Self { proposed: Some((row, Next::Wait)), ..Self::new(Action::Insert) }
    }

    /// Does what is due for a row that a worker has reserved. It writes the row even if nothing is,
    /// which ends the reservation.
    pub fn work(definition: &Definition, row: Row, now: Moment) -> Self {
        let definition = Some(definition.clone());
        let mut machine = Self { definition, stored: Some(row), ..Self::read() };
        let progress = &mut machine.progress;
        (progress.is_worker, progress.is_reserved, progress.is_counted) = (true, true, true);
        machine.action =
            if now.patience.is_some() { machine.decide(now) } else { machine.plan(now) };
        machine
    }

    /// Makes one change to a call.
    pub fn command(command: Command) -> Self {
        Self { edit: Some(Edit::Command(command)), ..Self::read() }
    }

    /// Only reads a call.
    pub fn read() -> Self {
        Self::new(Action::Read)
    }

    /// Reads a call until it has an ending or needs a person, for as long as its caller waits.
    pub fn watch() -> Self {
        Self { watch_interval: Some(POLL), ..Self::read() }
    }

    fn new(action: Action) -> Self {
        Self {
            definition: None,
            action,
            stored: None,
            proposed: None,
            edit: None,
            new_reference: None,
            watch_interval: None,
            rewriting: None,
            races: 0,
            claims: 0,
            progress: Progress::default(),
            pacing: Pacing::default(),
        }
    }

    /// What to do now.
    pub const fn action(&self) -> Action {
        self.action
    }

    /// The row to write, with the revision that it replaces.
    pub fn proposed(&self) -> Option<&Row> {
        self.proposed.as_ref().map(|(row, _)| row)
    }

    /// Whether the proposed row leaves work for a worker at once, which is worth waking one for.
    pub fn wakes_a_worker(&self) -> bool {
        let is_due = |row: &Row| row.call.is_due(row.call.operation.now);
        self.definition.is_none() && self.proposed().is_some_and(is_due)
    }

    /// The send that a worker is claiming. A driver may prepare it while the claim is being written,
    /// and must still wait for [`Action::Send`]. A caller has none, since its call may be a repeat.
    pub fn upcoming_send(&self) -> Option<Terms> {
        match self.proposed {
            Some((_, Next::Send(terms))) if self.progress.is_reserved => Some(terms),
            _ => None,
        }
    }

    /// The reference to [index](Action::Index).
    pub const fn new_reference(&self) -> Option<&Reference> {
        self.new_reference.as_ref()
    }

    /// The call as it is last known to have been stored.
    pub fn stored(&self) -> Option<&DurableCall> {
        self.stored.as_ref().map(|row| &row.call)
    }

    /// The same, once the turn is over.
    pub fn into_stored(self) -> Option<DurableCall> {
        self.stored.map(|row| row.call)
    }

    /// Whether the call was on record already, and this turn has neither sent it nor changed it.
    pub const fn is_replay(&self) -> bool {
        !self.progress.has_changed && !self.progress.has_sent
    }

    /// Whether a worker only gave back the call that it had reserved, as when its time ran out.
    pub const fn was_put_back(&self) -> bool {
        self.progress.has_put_back && !self.progress.has_acted
    }

    /// Whether it sent the call, and the call has neither ended nor been accepted.
    pub fn has_sent_in_vain(&self) -> bool {
        let is_open = |call: &DurableCall| call.version() == 0 && !call.is_waiting();
        self.progress.has_sent && self.stored().is_some_and(is_open)
    }

    /// Takes in how the action ended, and chooses the next.
    pub fn handle(&mut self, event: Event, now: Moment) {
        use Action::{Insert, Replace, ReplaceAndRunHook};
        self.action = match (self.action, event) {
            (Action::Done | Action::LeaveToWorker(_) | Action::Fail(_), _) => return,
            (Insert | Replace | ReplaceAndRunHook, Event::Landed) => self.follow_write(None, now),
            (Insert | Replace | ReplaceAndRunHook, Event::LandedInPause(ends_at)) => {
                self.follow_write(Some(ends_at), now)
            }
            (Action::Book { .. }, Event::Booked(at)) => self.follow_booking(at, now),
            (Action::SetPause { .. }, answer) => match (self.pacing.probe, answer) {
                (Some(terms), Event::Landed) => self.send(terms),
                (Some(terms), _) => self.give_back(terms, now),
                // The send's ending matters more than the pause.
                (None, _) => self.carry_on(now),
            },
            (Insert | Replace | ReplaceAndRunHook, Event::RivalWon) => self.follow_rival(now),
            (ReplaceAndRunHook, Event::HookFailed) => {
                self.progress.has_run_hook = true;
                self.store(Edit::HookFailed, now)
            }
            (Action::Read, Event::Read(row)) => self.follow_read(row, now),
            (Action::Send(terms), Event::Sent { recap, result, reference, detail }) => self
                .follow_send(
                    Sent { generation: terms.generation(), recap, result, reference, detail },
                    now,
                ),
            (Action::Index, Event::Landed) => {
                self.new_reference = None;
                self.carry_on(now)
            }
            (Action::Look(lookup), Event::Found(finding, result)) => {
                self.store_evidence(Edit::Found(lookup, finding, result), now)
            }
            (Action::Sleep(_), Event::Woke) => Action::Read,
            // A claim that may have landed is left to its lease: a rival's could look the same.
            _ => self.stop(Obstacle::Unanswered, now),
        };
    }

    fn follow_write(&mut self, pause_ends_at: Option<Time>, now: Moment) -> Action {
        let Some((mut row, duty)) = self.proposed.take() else { return Action::Read };
        let progress = &mut self.progress;
        progress.has_changed |=
            self.action == Action::Insert || matches!(self.edit, Some(Edit::Command(_)));
        progress.has_run_hook |= self.action == Action::ReplaceAndRunHook;
        (progress.is_reserved, progress.is_counted) = (false, row.unfinished_turns > 0);
        row.revision = row.revision.saturating_add((self.action != Action::Insert).into());
        self.claims = self.claims.saturating_add(self.edit.is_none().into());
        (self.stored, self.edit, self.rewriting, self.races) = (Some(row), None, None, 0);
        match duty {
            Next::Send(terms) => match pause_ends_at {
                Some(ends_at) => self.meet_pause(terms, ends_at, now),
                None => self.send(terms),
            },
            Next::Look(lookup) => {
                progress.has_acted = true;
                Action::Look(lookup)
            }
            Next::Hook | Next::Wait => self.plan(now),
        }
    }

    fn follow_booking(&mut self, at: Option<Time>, now: Moment) -> Action {
        self.pacing.has_booking = at.is_some();
        match at.map(|at| at.since(now.latest)) {
            Some(wait) if !wait.is_zero() => return Action::Sleep(wait),
            Some(_) => {}
            None => self.claims = MAX_CLAIMS,
        }
        self.plan(now)
    }

    fn send(&mut self, terms: Terms) -> Action {
        let progress = &mut self.progress;
        (progress.has_acted, progress.has_sent, progress.may_send_again) = (true, true, false);
        self.pacing.sends = self.pacing.sends.saturating_add(1);
        Action::Send(terms)
    }

    fn follow_send(&mut self, mut sent: Sent, now: Moment) -> Action {
        if let (Some(definition), Some(call)) = (&self.definition, self.stored()) {
            sent.reference =
                definition.reference_of(&sent.recap, sent.result.as_deref(), sent.reference);
            let is_keyed = call.deduplicates() && !sent.recap.says(FactKind::KeyUnused);
            let generation =
                if is_keyed || sent.recap.is_one_request { sent.generation } else { 0 };
            let new = sent.reference.clone().filter(|text| call.reference() != Some(text));
            self.new_reference = new.map(|text| Reference { text, generation });
        }
        let pause = self.pause_after(&sent.recap, now);
        let next = self.store_send(sent, now);
        pause.unwrap_or(next)
    }

    pub(super) fn store_send(&mut self, sent: Sent, now: Moment) -> Action {
        self.store_evidence(Edit::Sent(sent), now)
    }

    fn follow_rival(&mut self, now: Moment) -> Action {
        self.races = self.races.saturating_add(1);
        if self.races < MAX_RACES { Action::Read } else { self.stop(Obstacle::Busy, now) }
    }

    fn follow_read(&mut self, row: Option<Row>, now: Moment) -> Action {
        let new = self.proposed().filter(|_| self.stored.is_none());
        let Some(row) = row else {
            // The call that had the key has just expired.
            return if new.is_some() { Action::Insert } else { self.stop(Obstacle::NotFound, now) };
        };
        if new.is_some_and(|new| new.call.operation.intent() != row.call.operation.intent()) {
            return self.stop(Obstacle::Conflict, now);
        }
        // Ours has expired, and its key has been used again.
        if self.stored.as_ref().is_some_and(|ours| ours.created_at != row.created_at) {
            return self.stop(Obstacle::NotFound, now);
        }
        self.progress.is_reserved &=
            self.stored.as_ref().is_some_and(|it| it.revision == row.revision);
        (self.stored, self.proposed) = (Some(row), None);
        self.carry_on(now)
    }

    fn carry_on(&mut self, now: Moment) -> Action {
        match self.edit.take() {
            Some(edit) => self.store(edit, now),
            None => self.plan(now),
        }
    }

    /// Chooses what follows from the stored row.
    fn plan(&mut self, now: Moment) -> Action {
        let Some(row) = &mut self.stored else { return Action::Read };
        let Progress { has_acted, has_sent, has_run_hook, may_send_again, is_reserved, .. } =
            self.progress;
        let is_working = self.definition.is_some() && !has_run_hook;
        let patience = now.patience.filter(|_| is_working && (!has_sent || may_send_again));
        let may_claim = patience.is_some() && self.claims < MAX_CLAIMS;
        let is_stopping = self.progress.is_worker && now.patience.is_none();
        let call = &mut row.call;
        if let Some(at) = self.pacing.retry_at.take().filter(|_| call.is_for_a_retry()) {
            let wait = at.max(call.not_before).since(now.earliest);
            if now.patience.is_some_and(|left| wait < left) {
                (self.progress.may_send_again, self.claims) = (true, 0);
                return Action::Sleep(wait);
            }
        }
        if (is_working && (has_acted || !is_stopping) && call.is_hook_due(now.earliest))
            || (may_claim && call.is_due(now.earliest))
        {
            self.decide(now)
        } else if is_reserved {
            self.progress.has_put_back = true;
            let unfinished_turns = row.unfinished_turns.saturating_sub(1);
            self.proposed = Some((Row { unfinished_turns, ..row.clone() }, Next::Wait));
            Action::Replace
        } else if patience.is_some_and(|left| left >= POLL) && call.standing().is_worth_awaiting() {
            self.claims = 0;
            Action::Sleep(POLL)
        } else {
            call.advance(now.earliest);
            let is_open = call.version() == 0 && call.stage() != Stage::Review;
            let left = now.patience.filter(|left| is_open && !left.is_zero());
            let Some((interval, left)) = self.watch_interval.zip(left) else { return Action::Done };
            self.watch_interval = Some(interval.times(2).min(LONGEST_POLL));
            Action::Sleep(interval.min(left))
        }
    }

    /// Asks the record what is due. The answer counts for nothing until it is stored.
    fn decide(&mut self, now: Moment) -> Action {
        let (Some(definition), Some(stored)) = (&self.definition, &self.stored) else {
            return Action::Read;
        };
        let mut row = stored.clone();
        let deaths = row.unfinished_turns.saturating_sub(self.progress.is_counted.into());
        if deaths >= DEATHS_BEFORE_REVIEW {
            row.call.set_aside(now.earliest);
        }
        // A worker's slot is never spent on a backoff, and a rate has to see every send.
        let has_one_attempt = self.progress.is_worker || definition.limits.rate.is_some();
        let duty = row.call.next(definition, has_one_attempt, now.earliest);
        // A hook is told only of an ending that is stored already.
        let runs_hook = duty == Next::Hook && row.call.version() == stored.call.version();
        if runs_hook {
            row.call.hook_ran(now.latest);
            self.progress.has_acted = true;
        }
        if matches!(duty, Next::Send(_))
            && let Some(book) = self.book(now)
        {
            return book;
        }
        let is_over = runs_hook || duty == Next::Wait;
        row.unfinished_turns = if is_over { 0 } else { deaths.saturating_add(1) };
        self.proposed = Some((row, duty));
        if runs_hook { Action::ReplaceAndRunHook } else { Action::Replace }
    }

    /// What the destination said exists only here, so the store has a whole lease to come back.
    fn store_evidence(&mut self, edit: Edit, now: Moment) -> Action {
        self.rewriting =
            self.definition.as_ref().map(|it| (now.latest, now.latest + it.rules.lease));
        self.store(edit, now)
    }

    fn store(&mut self, edit: Edit, now: Moment) -> Action {
        if self.new_reference.is_some() {
            self.edit = Some(edit);
            return Action::Index;
        }
        let Some(mut row) = self.stored.clone() else { return Action::Read };
        if let Err(refusal) = self.apply(&edit, &mut row.call, now) {
            return self.stop(Obstacle::Refused(refusal), now);
        }
        row.unfinished_turns = match &edit {
            Edit::Sent(sent) if sent.recap.ending == Recap::PAUSED => {
                row.unfinished_turns.saturating_sub(1)
            }
            // A send follows, or another process's turn goes on.
            Edit::Found(..) if row.call.is_due(now.latest) => row.unfinished_turns,
            Edit::Command(Command::Report { .. } | Command::Cancel) => row.unfinished_turns,
            _ => 0,
        };
        (self.proposed, self.edit) = (Some((row, Next::Wait)), Some(edit));
        Action::Replace
    }

    fn apply(&self, edit: &Edit, call: &mut DurableCall, now: Moment) -> Result<(), Refusal> {
        match (edit, &self.definition) {
            (Edit::Sent(sent), Some(definition)) => call.take_recap(definition, sent, now.latest),
            (Edit::Found(lookup, finding, result), Some(definition)) => {
                call.found(definition, *lookup, *finding, result.as_deref(), now.latest);
            }
            (Edit::Sent(_) | Edit::Found(..), None) => {}
            (Edit::HookFailed, _) => call.hook_failed(now.latest),
            (Edit::Command(command), _) => call.grant(command, now.earliest)?,
        }
        Ok(())
    }

    fn stop(&mut self, obstacle: Obstacle, now: Moment) -> Action {
        let may_pass = matches!(obstacle, Obstacle::Unanswered | Obstacle::Busy);
        if let Some((tried_at, gives_up_at)) = self.rewriting.as_mut().filter(|_| may_pass) {
            *tried_at = now.latest.max(*tried_at + PAUSE_BEFORE_REWRITING);
            if tried_at < gives_up_at {
                self.races = 0;
                return Action::Sleep(PAUSE_BEFORE_REWRITING);
            }
        }
        if self.progress.has_acted {
            Action::LeaveToWorker(obstacle)
        } else {
            Action::Fail(obstacle)
        }
    }
}
