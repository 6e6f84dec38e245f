//! The durable machine's order of work, against one row in memory. Each turn is told as its actions.

use policy_core::call::{CallOptions, Recap};
use policy_core::evidence::{Finding, Verdict};
use policy_core::serving::durable::{
    Action, Command, Definition, DurableCall, Event, Limits, Machine, Moment, Queue, Reference,
    ReportedAs, ReviewCause, Row, Stage, Subject,
};
use policy_core::serving::{Horizons, Intent, Resolution, Rules};
use policy_core::{Observation, Policy, RetryHint, Shared, Signal, Span, Time};

use crate::driver::{Driver, KEYED, policy};
use crate::{at, ms, test};

const OPAQUE: &str = "destination = 'opaque'";
const LEASE: u64 = 30_000;

/// What goes wrong at one action of a turn.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Lost,
    Unacknowledged,
    Rival,
    /// Another process takes the call up just before, and dies.
    RivalDies,
    HookFails,
    IsToldToStop,
    Death,
}
use Fault::*;

struct Shop {
    policy: Policy,
    definition: Definition,
    row: Option<Row>,
    now: Time,
    patience: Option<Span>,
    pause: Option<Time>,
    next_send: Time,
    reply: Observation,
    /// Whether the first attempt of each send gets no reply.
    is_slow: bool,
    ignores_key: bool,
    detail: &'static str,
    finding: Finding,
    /// By the number of the action in the next turn.
    faults: Vec<(usize, Fault)>,
    last: Machine,
    indexed: Vec<Reference>,
}

pub fn definition(policy: &Policy, change: impl FnOnce(&mut Limits)) -> Definition {
    let mut limits = Limits::default();
    change(&mut limits);
    Definition::new(policy, Rules::default(), Horizons::default().retention(), limits).unwrap()
}

fn shop(changes: &str) -> Shop {
    shop_with(&format!("{changes}; max_attempts = 1"), |_| ())
}

fn shop_with(changes: &str, change: impl FnOnce(&mut Limits)) -> Shop {
    let policy = policy(changes);
    Shop {
        definition: definition(&policy, change),
        policy,
        row: None,
        now: at(1_000),
        patience: Some(Span::ZERO),
        pause: None,
        next_send: Time::ZERO,
        reply: Signal::Success.into(),
        is_slow: false,
        ignores_key: false,
        detail: "",
        finding: Finding::Unknown,
        faults: Vec::new(),
        last: Machine::read(),
        indexed: Vec::new(),
    }
}

fn too_many(seconds: u64) -> Observation {
    Observation::new(Signal::Refused).with_hint(RetryHint::After(Span::from_secs(seconds)))
}

impl Shop {
    fn moment(&self) -> Moment {
        Moment { earliest: self.now, latest: self.now, patience: self.patience }
    }

    fn new_call(&self, intent: u8) -> DurableCall {
        let (intent, key) = (Intent::new([intent; 32], 1), "k".parse().unwrap());
        DurableCall::new(&self.definition, intent, &key, "1".into(), self.now)
    }

    fn will(&mut self, faults: &[(usize, Fault)]) -> &mut Self {
        self.faults = faults.to_vec();
        self
    }

    fn answers(&mut self, reply: impl Into<Observation>) -> &mut Self {
        self.reply = reply.into();
        self
    }

    fn after(&mut self, millis: u64) -> &mut Self {
        self.now = self.now + ms(millis);
        self
    }

    fn call(&mut self) -> String {
        self.drive(Machine::call(&self.definition, self.new_call(1), self.moment()))
    }

    fn enqueue(&mut self) -> String {
        self.drive(Machine::enqueue(self.new_call(1)))
    }

    fn work(&mut self) -> String {
        let row = self.row.as_mut().unwrap();
        row.unfinished_turns += 1;
        let row = row.clone();
        self.drive(Machine::work(&self.definition, row, self.moment()))
    }

    fn ask(&mut self, command: Command) -> String {
        self.drive(Machine::command(command))
    }

    fn report(&mut self, finding: ReportedAs) -> String {
        self.ask(Command::Report { finding, subject: Subject::of(0, 1), result: None })
    }

    fn row(&self) -> &Row {
        self.row.as_ref().unwrap()
    }

    fn state(&self) -> (Verdict, Stage, u32) {
        let standing = self.row().call.standing();
        (standing.verdict, standing.stage, self.row().unfinished_turns)
    }

    fn drive(&mut self, mut machine: Machine) -> String {
        let (mut told, faults) = (Vec::new(), std::mem::take(&mut self.faults));
        loop {
            let action = machine.action();
            let fault = faults.iter().find(|(at, _)| *at == told.len()).map(|(_, fault)| *fault);
            told.push(match action {
                Action::Sleep(span) => format!("sleep({})", span.as_millis()),
                Action::Fail(_) | Action::LeaveToWorker(_) => format!("{action:?}"),
                Action::ReplaceAndRunHook => "hook".into(),
                _ => format!("{action:?}").split(['(', ' ']).next().unwrap().to_lowercase(),
            });
            assert!(told.len() < 2_000, "it does not end: {:?}", &told[..20]);
            let event = match (action, fault) {
                (Action::Done | Action::Fail(_) | Action::LeaveToWorker(_), _)
                | (_, Some(Death)) => {
                    if fault.is_none() {
                        machine.handle(Event::Unanswered, self.moment());
                        assert_eq!(machine.action(), action, "a turn that is over stays over");
                    }
                    self.last = machine;
                    return told.join(" ");
                }
                (_, Some(Lost)) => Event::Unanswered,
                (_, Some(Rival)) => Event::RivalWon,
                (_, Some(RivalDies)) => {
                    let row = self.row.as_mut().unwrap();
                    (row.revision, row.unfinished_turns) =
                        (row.revision + 1, row.unfinished_turns + 1);
                    self.carry_out(&machine)
                }
                (_, Some(IsToldToStop)) => {
                    self.patience = None;
                    self.carry_out(&machine)
                }
                (_, Some(HookFails)) => Event::HookFailed,
                _ => self.carry_out(&machine),
            };
            let event = if fault == Some(Unacknowledged) { Event::Unanswered } else { event };
            machine.handle(event, self.moment());
        }
    }

    fn carry_out(&mut self, machine: &Machine) -> Event {
        match machine.action() {
            Action::Read => Event::Read(self.row.clone()),
            Action::Look(_) => Event::Found(self.finding, None),
            Action::Index => {
                self.indexed.extend(machine.new_reference().cloned());
                Event::Landed
            }
            Action::Sleep(span) => {
                self.now = self.now + span;
                self.patience = self.patience.map(|left| left - span);
                Event::Woke
            }
            Action::Send(terms) => {
                let options = terms.options(&self.policy, CallOptions::default());
                let shared = Shared::new(&self.policy, 1);
                let mut call = Driver::begin(&self.policy, shared, options, Time::ZERO);
                if self.ignores_key {
                    call.feed(policy_core::call::Event::KeyUse { is_used: false });
                }
                if self.is_slow {
                    call.end(1, Signal::TimedOut);
                }
                call.always(self.reply);
                let (result, detail) = (Some(r#"{"id":"r"}"#.into()), Some(self.detail.into()));
                Event::Sent {
                    recap: Recap::of(&call.call),
                    result,
                    reference: Some("r".into()),
                    detail,
                }
            }
            Action::Book { from, until, interval } => {
                let booked = Some(self.next_send.max(from)).filter(|booked| *booked <= until);
                self.next_send = booked.map_or(self.next_send, |booked| booked + interval);
                Event::Booked(booked)
            }
            Action::SetPause { from, until } => {
                let may = if from.is_some() { from == self.pause } else { until > self.pause };
                self.pause = if may { until } else { self.pause };
                if may { Event::Landed } else { Event::RivalWon }
            }
            write => {
                let mut row = machine.proposed().unwrap().clone();
                let expected = (write != Action::Insert).then_some(row.revision);
                if self.row.as_ref().map(|it| it.revision) != expected {
                    return Event::RivalWon;
                }
                row.revision += i64::from(expected.is_some());
                self.row = Some(row);
                self.pause.map_or(Event::Landed, Event::LandedInPause)
            }
        }
    }
}

const SUCCEEDED: (Verdict, Stage, u32) = (Verdict::Succeeded, Stage::Ended, 0);
const PENDING: (Verdict, Stage, u32) = (Verdict::Indeterminate, Stage::Pending, 0);
const IN_REVIEW: (Verdict, Stage, u32) = (Verdict::Indeterminate, Stage::Review, 0);

#[test]
fn a_call_is_stored_before_it_is_sent_and_its_ending_before_its_hook() {
    let mut shop = shop(OPAQUE);
    shop.definition.has_hook = true;
    assert_eq!(shop.call(), "insert send replace hook done");
    assert_eq!((shop.state(), shop.last.is_replay()), (SUCCEEDED, false));
    assert!(!shop.last.has_sent_in_vain());
    assert_eq!((shop.call(), shop.last.is_replay()), ("insert read done".into(), true));
    assert_eq!(shop.last.clone().into_stored().unwrap().result.unwrap(), r#"{"id":"r"}"#);
    let other = Machine::call(&shop.definition, shop.new_call(2), shop.moment());
    assert_eq!(shop.drive(other), "insert read Fail(Conflict)");
}

#[test]
fn only_a_worker_knows_its_send_before_the_claim_has_landed() {
    let mut shop = shop(OPAQUE);
    let caller = Machine::call(&shop.definition, shop.new_call(1), shop.moment());
    assert_eq!(caller.upcoming_send(), None);
    shop.enqueue();
    let mut worker = Machine::work(&shop.definition, shop.row().clone(), shop.moment());
    let upcoming = worker.upcoming_send();
    worker.handle(Event::Landed, shop.moment());
    assert_eq!((Some(worker.action()), worker.upcoming_send()), (upcoming.map(Action::Send), None));
}

#[test]
fn only_what_leaves_work_for_another_process_wakes_one() {
    let mut shop = shop(OPAQUE);
    assert!(Machine::enqueue(shop.new_call(1)).wakes_a_worker());
    shop.patience = None;
    assert!(!Machine::call(&shop.definition, shop.new_call(1), shop.moment()).wakes_a_worker());
    assert!(!Machine::read().wakes_a_worker());
    assert_eq!((shop.call(), shop.state()), ("insert done".into(), PENDING));
    assert!(!shop.last.is_replay() && !shop.last.has_sent_in_vain());
}

#[test]
fn a_claim_that_is_not_known_to_have_landed_sends_nothing() {
    for fault in [Lost, Unacknowledged] {
        assert_eq!(shop(KEYED).will(&[(0, fault)]).call(), "insert Fail(Unanswered)");
    }
    // The row that had the key expired between the two statements.
    assert_eq!(shop(KEYED).will(&[(0, Rival)]).call(), "insert read insert send replace done");
}

#[test]
fn what_a_send_proved_is_written_again_for_a_whole_lease() {
    for fault in [Lost, Unacknowledged] {
        let mut shop = shop(OPAQUE);
        assert_eq!(
            shop.will(&[(2, fault)]).call(),
            "insert send replace sleep(100) read replace done"
        );
        assert_eq!(shop.state(), SUCCEEDED);
    }
    let mut shop = shop(OPAQUE);
    let outage: Vec<_> = (2..1_000).step_by(2).map(|action| (action, Lost)).collect();
    assert!(shop.will(&outage).call().ends_with("read LeaveToWorker(Unanswered)"));
    assert_eq!(shop.now, at(1_000 + LEASE - 100));
}

#[test]
fn a_command_gives_up_on_a_crowd_and_on_a_row_that_is_gone() {
    let mut shop = shop(KEYED);
    assert_eq!(shop.ask(Command::Cancel), "read Fail(NotFound)");
    shop.enqueue();
    let crowd: Vec<_> = (1..1_000).step_by(2).map(|action| (action, Rival)).collect();
    let told = shop.will(&crowd).ask(Command::Cancel);
    assert_eq!((told.matches("replace").count(), told.ends_with("Fail(Busy)")), (256, true));
    assert_eq!(shop.will(&[(1, Rival)]).ask(Command::Cancel), "read replace read replace done");
    assert_eq!((shop.state().0, shop.last.is_replay()), (Verdict::Failed, false));
    assert!(shop.ask(Command::Acknowledge { by: "ann".into() }).starts_with("read Fail(Refused"));
}

#[test]
fn after_a_crash_the_destination_decides_what_a_worker_does() {
    let lookup = "destination = 'lookup'; settle_time = '0s'";
    for (changes, finding, told, state) in [
        (KEYED, None, "replace send replace done", SUCCEEDED),
        (OPAQUE, None, "replace done", IN_REVIEW),
        (lookup, Some(Finding::Committed), "replace look replace done", SUCCEEDED),
        (lookup, Some(Finding::Unknown), "replace look replace done", PENDING),
        (
            lookup,
            Some(Finding::Absent),
            "replace look replace replace send replace done",
            SUCCEEDED,
        ),
    ] {
        let mut shop = shop(changes);
        shop.definition.can_look = finding.is_some();
        shop.finding = finding.unwrap_or(Finding::Unknown);
        shop.will(&[(1, Death)]).call();
        assert_eq!((shop.after(LEASE + 1).work(), shop.state()), (told.into(), state), "{changes}");
    }
}

#[test]
fn a_record_ends_only_on_a_reply_that_settles_it() {
    const FAILED: (Verdict, Stage, u32) = (Verdict::Failed, Stage::Ended, 0);
    for (signal, opaque, keyed) in [
        (Signal::Rejected, FAILED, FAILED),
        (Signal::Invalid, FAILED, FAILED),
        (Signal::IdentityConflict, FAILED, FAILED),
        (Signal::Denied, PENDING, PENDING),
        (Signal::Refused, PENDING, PENDING),
        (Signal::TimedOut, IN_REVIEW, PENDING),
        (Signal::ReplayedError, IN_REVIEW, PENDING),
        (Signal::ResultUnavailable, SUCCEEDED, SUCCEEDED),
    ] {
        for (changes, state) in [(OPAQUE, opaque), (KEYED, keyed)] {
            let mut shop = shop(changes);
            shop.answers(signal).call();
            assert_eq!(shop.state(), state, "{signal} {changes}");
        }
    }
    // A repeat would only get the stored error again.
    let mut shop = shop(KEYED);
    shop.answers(Signal::ReplayedError).call();
    assert_eq!((shop.after(LEASE).work(), shop.state()), ("replace done".into(), IN_REVIEW));
}

#[test]
fn a_key_that_the_work_never_sent_protects_nothing() {
    for (signal, state) in [(Signal::TimedOut, IN_REVIEW), (Signal::Success, SUCCEEDED)] {
        let mut shop = shop(KEYED);
        shop.ignores_key = true;
        shop.answers(signal).call();
        assert_eq!(shop.state(), state);
    }
}

#[test]
fn a_call_that_a_person_has_sent_again_no_longer_waits_for_its_first_answer() {
    let mut shop = shop(OPAQUE);
    shop.definition.expect_references(None).unwrap();
    shop.answers(Signal::Accepted).call();
    shop.ask(Command::Resolve { resolution: Resolution::Retry, result: None, by: "ann".into() });
    shop.answers(Signal::TimedOut).work();
    assert_eq!((shop.row().call.standing().generation, shop.state()), (2, IN_REVIEW));
}

#[test]
fn a_caller_waits_for_another_process_and_a_reader_for_the_ending() {
    let mut shop = shop(KEYED);
    shop.will(&[(1, Death)]).call();
    shop.patience = Some(ms(60));
    assert_eq!(shop.call(), "insert read sleep(25) read sleep(25) read done");
    shop.patience = Some(ms(1_500));
    let sleeps = shop.drive(Machine::watch()).replace("read ", "").replace("sleep", "");
    assert_eq!(sleeps, "(25) (50) (100) (200) (400) (400) (325) done");
    shop.report(ReportedAs::Committed);
    shop.patience = Some(ms(1_500));
    assert_eq!(shop.drive(Machine::watch()), "read done");
}

#[test]
fn a_worker_that_is_stopping_gives_back_its_reservation() {
    let mut shop = shop(KEYED);
    shop.definition.has_hook = true;
    shop.enqueue();
    shop.patience = None;
    assert_eq!((shop.work(), shop.state()), ("replace done".into(), PENDING));
    assert_eq!((shop.row().call.standing().generation, shop.row().queue()), (0, Queue::Normal));
    assert!(shop.last.was_put_back());
    assert_eq!(shop.will(&[(0, Rival)]).work(), "replace read replace done");
    shop.report(ReportedAs::Committed);
    assert_eq!((shop.work(), shop.row().queue()), ("replace done".into(), Queue::Hooks));
    assert_eq!(shop.will(&[(0, RivalDies)]).work(), "replace read done");
    shop.patience = Some(Span::ZERO);
    assert_eq!((shop.work(), shop.last.was_put_back()), ("hook done".into(), false));
}

#[test]
fn a_call_that_a_worker_sends_to_review_was_not_put_back() {
    let mut shop = shop(OPAQUE);
    shop.will(&[(0, Unacknowledged)]).call();
    shop.now = shop.now + Rules::default().lease;
    assert_eq!((shop.work(), shop.state()), ("replace done".into(), IN_REVIEW));
    assert!(!shop.last.was_put_back());
}

#[test]
fn a_worker_that_gives_a_call_up_runs_its_hook_in_the_same_turn() {
    let mut shop = shop(OPAQUE);
    shop.definition.has_hook = true;
    shop.answers(Signal::Refused).call();
    assert_eq!(shop.after(Limits::default().give_up_after.as_millis()).work(), "replace hook done");
    assert_eq!(shop.state(), (Verdict::Failed, Stage::Ended, 0));
}

#[test]
fn a_hook_that_is_due_is_run_by_a_stopping_worker_that_sent_and_by_a_caller_that_has_gone() {
    let mut shop = shop(KEYED);
    shop.definition.has_hook = true;
    shop.enqueue();
    assert_eq!(shop.will(&[(1, IsToldToStop)]).work(), "replace send replace hook done");
    shop.row = None;
    shop.enqueue();
    shop.ask(Command::Cancel);
    assert_eq!(shop.call(), "insert read hook done");
}

#[test]
fn a_caller_retries_within_its_turn_and_a_worker_does_not() {
    let mut shop = shop_with(KEYED, |_| ());
    shop.is_slow = true;
    shop.enqueue();
    assert_eq!((shop.work(), shop.state()), ("replace send replace done".into(), PENDING));
    shop.row = None;
    assert_eq!((shop.call(), shop.state()), ("insert send replace done".into(), SUCCEEDED));
}

#[test]
fn a_hook_that_fails_is_tried_again_and_sends_nothing() {
    let mut shop = shop_with(OPAQUE, |limits| limits.hook_tries = 2);
    shop.definition.has_hook = true;
    assert_eq!(shop.will(&[(3, HookFails)]).call(), "insert send replace hook replace done");
    assert_eq!(shop.after(LEASE).will(&[(0, HookFails)]).work(), "hook replace done");
    assert_eq!(shop.row().call.standing().review_cause, Some(ReviewCause::HookFailed));
    shop.ask(Command::Reopen { by: "ann".into() });
    assert_eq!((shop.work(), shop.state()), ("hook done".into(), SUCCEEDED));
}

#[test]
fn a_call_that_kills_its_process_runs_alone_and_then_goes_to_review() {
    for changes in [KEYED, "destination = 'idempotent'", "destination = 'read_only'"] {
        let mut shop = shop(&format!("{changes}; key_retention = '24h'"));
        shop.enqueue();
        shop.row.as_mut().unwrap().call.has_low_priority = true;
        assert_eq!(shop.row().queue(), Queue::Low);
        for deaths in 1..=5 {
            assert_eq!(
                shop.after(2 * LEASE).will(&[(1, Death)]).work(),
                "replace send",
                "{changes}"
            );
            assert_eq!(shop.row().queue(), if deaths < 2 { Queue::Normal } else { Queue::Alone });
        }
        assert_eq!(shop.after(2 * LEASE).work(), "replace done", "{changes}");
        let standing = shop.row().call.standing();
        let ending = match changes.contains("read_only") {
            true => (Verdict::Failed, None),
            false => (Verdict::Indeterminate, Some(ReviewCause::KillsWorkers)),
        };
        assert_eq!((standing.verdict, standing.review_cause), ending);
    }
}

#[test]
fn an_accepted_call_is_indexed_before_it_waits() {
    let mut shop = shop(OPAQUE);
    shop.definition.expect_references(None).unwrap();
    assert_eq!(shop.answers(Signal::Accepted).call(), "insert send index replace done");
    assert_eq!((shop.row().call.reference(), shop.row().queue()), (Some("r"), Queue::Low));
    assert!(!shop.last.has_sent_in_vain());
    assert_eq!(shop.indexed, [Reference { text: "r".into(), generation: 1 }]);
    shop.ask(Command::Resolve { resolution: Resolution::Absent, result: None, by: "ann".into() });
    shop.report(ReportedAs::Committed);
    assert_eq!(shop.row().call.standing().review_cause, Some(ReviewCause::Contradicted));
}

#[test]
fn a_reference_names_its_send_unless_that_made_several_effects() {
    let at_least_once = "destination = 'opaque'; delivery = 'at_least_once'";
    for (changes, generation) in [(KEYED, 1), (at_least_once, 0)] {
        let mut shop = shop_with(changes, |_| ());
        shop.definition.expect_references(None).unwrap();
        shop.is_slow = true;
        shop.answers(Signal::Accepted).call();
        assert_eq!(shop.indexed, [Reference { text: "r".into(), generation }], "{changes}");
    }
}

#[test]
fn a_turn_that_looks_and_then_sends_counts_as_one_death() {
    let mut shop = shop("destination = 'lookup'; settle_time = '0s'");
    (shop.definition.can_look, shop.finding) = (true, Finding::Absent);
    shop.will(&[(1, Death)]).call();
    assert_eq!(
        shop.after(LEASE + 1).will(&[(4, Death)]).work(),
        "replace look replace replace send"
    );
    assert_eq!(shop.row().unfinished_turns, 2);
}

#[test]
fn a_death_stays_counted_through_a_pause_a_report_and_a_rivals_wait() {
    let mut shop = shop(KEYED);
    shop.will(&[(1, Death)]).call();
    shop.pause = Some(at(10 * LEASE));
    assert_eq!(shop.after(LEASE + 1).work(), "replace replace done");
    assert_eq!(shop.row().unfinished_turns, 1);
    shop.report(ReportedAs::InProgress);
    assert_eq!(shop.row().unfinished_turns, 1);

    let mut shop = shop_with(KEYED, |limits| limits.rate = "2/s".parse().ok());
    (shop.next_send, shop.patience) = (at(1_400), Some(ms(900)));
    let told = shop.will(&[(3, RivalDies), (5, Death)]).call();
    assert_eq!(told, "insert book sleep(400) read replace send");
    assert_eq!(shop.row().unfinished_turns, 2);
}

#[test]
fn a_caller_sits_out_each_pause_that_leaves_it_time_until_its_attempts_are_spent() {
    for (patience, sends) in [(60_000, 2), (5_001, 2), (5_000, 1)] {
        let mut shop = shop_with(&format!("{OPAQUE}; max_attempts = 2"), |_| ());
        shop.patience = Some(ms(patience));
        let told = shop.answers(too_many(5)).call();
        assert_eq!(told.matches("send").count(), sends, "{patience}: {told}");
    }
}

#[test]
fn a_rate_books_each_send_before_it_is_claimed() {
    let mut shop = shop_with(KEYED, |limits| limits.rate = "2/s".parse().ok());
    shop.next_send = at(1_400);
    assert_eq!((shop.call(), shop.state()), ("insert book done".into(), PENDING));
    shop.patience = Some(ms(900));
    assert_eq!(shop.call(), "insert read book sleep(400) read replace send replace done");
    assert_eq!((shop.next_send, shop.state()), (at(1_900), SUCCEEDED));
    shop.row = None;
    assert_eq!(shop.after(500).call(), "insert book replace send replace done");
}

#[test]
fn retry_after_pauses_every_send_and_one_call_then_tries_first() {
    let mut shop = shop(OPAQUE);
    assert_eq!(shop.answers(too_many(5)).call(), "insert send setpause replace done");
    assert_eq!(
        (shop.pause, shop.state(), shop.last.has_sent_in_vain()),
        (Some(at(6_000)), PENDING, true)
    );

    shop.row = None;
    assert_eq!((shop.call(), shop.state()), ("insert replace done".into(), PENDING));
    shop.row = None;
    assert_eq!(shop.after(5_000).will(&[(1, Rival)]).call(), "insert setpause replace done");
    shop.row = None;
    assert_eq!(shop.answers(Signal::Refused).call(), "insert setpause send setpause replace done");
    assert_eq!(shop.pause, Some(at(7_000)));
    shop.row = None;
    shop.patience = Some(ms(20_000));
    let told = shop.answers(Signal::Success).call();
    assert!(told.starts_with("insert replace sleep("), "{told}");
    assert!(told.ends_with("read replace setpause send setpause replace done"), "{told}");
    assert_eq!((shop.pause, shop.state()), (None, SUCCEEDED));

    shop.row = None;
    shop.answers(too_many(3_600)).call();
    assert_eq!(shop.pause, Some(shop.now + Limits::default().longest_wait));
}

#[test]
fn a_last_reply_keeps_its_reason_and_no_credential() {
    for (said, kept) in [
        ("card_declined:\n  insufficient funds", "card_declined: insufficient funds"),
        ("Bearer abc is revoked", "Bearer [redacted] is revoked"),
        (r#"{"client_secret": "abc"}"#, r#"{"client_secret": "[redacted]"}"#),
        ("invalid_token: expired", "invalid_token: expired"),
        ("no key sk_live_abc", "no key [redacted]"),
        ("key 0123456789abcdefghij", "key [redacted]"),
        ("at https://ann:pw@host/a", "at [redacted]"),
        ("at https://host/a?sig=1", "at https://host/a"),
    ] {
        let mut shop = shop(OPAQUE);
        shop.detail = said;
        shop.answers(Signal::Denied).call();
        assert_eq!(shop.row().call.last_reply.clone().unwrap().detail.unwrap(), kept);
    }
    let mut shop = shop(OPAQUE);
    shop.detail = "a customer's address";
    shop.call();
    assert_eq!(shop.row().call.last_reply.as_ref().unwrap().to_string(), "success");
}
