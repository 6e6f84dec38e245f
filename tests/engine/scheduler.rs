//! A worker's choices.

use policy_core::serving::Rules;
use policy_core::serving::durable::{Limits, Peek, Queue, Rate, Scheduler};
use policy_core::{Span, Time};

use crate::driver::policy;
use crate::durable::definition;
use crate::{at, ms, test};

const NOW: u64 = 10_000;

fn peek(due: &[Queue]) -> Peek {
    let mut first_due = [None; 4];
    due.iter().for_each(|queue| first_due[*queue as usize] = Some(at(NOW)));
    Peek { now: at(NOW), first_due, next_send: None }
}

fn worker(slots: usize, operations: &[(&str, Peek)], change: impl Fn(&mut Limits)) -> Scheduler {
    let mut scheduler = Scheduler::new(slots, &Rules::default());
    for (name, peek) in operations {
        scheduler.saw(name, &definition(&policy(""), &change), *peek);
    }
    scheduler
}

/// Takes all that it chooses, from queues that never run out.
fn round(scheduler: &mut Scheduler) -> String {
    let takes = std::iter::from_fn(|| {
        let take = scheduler.next_take(Span::MAX)?;
        scheduler.took(&take, take.count);
        Some(format!("{} {:?} {}", take.operation, take.queue, take.count))
    });
    takes.take(20).collect::<Vec<_>>().join(", ")
}

#[test]
fn operations_share_the_slots_and_leave_the_last_for_a_newcomer() {
    use Queue::*;
    for (slots, due, taken) in [
        (8, &[&[Normal][..]][..], "a Normal 8"),
        (8, &[&[Low]], "a Low 7"),
        (1, &[&[Low]], "a Low 1"),
        (8, &[&[Hooks, Normal, Low]], "a Hooks 8"),
        (8, &[&[Normal], &[]], "a Normal 7"),
        (8, &[&[Normal, Low], &[Low]], "a Normal 4, b Low 2, b Low 1"),
        (8, &[&[Normal], &[Alone]], "b Alone 1"),
    ] {
        let operations: Vec<_> =
            ["a", "b"].into_iter().zip(due.iter().map(|it| peek(it))).collect();
        assert_eq!(round(&mut worker(slots, &operations, |_| ())), taken, "{due:?}");
    }
}

#[test]
fn a_batch_leaves_a_slot_for_its_own_operation_and_one_for_another() {
    use Queue::*;
    let mut scheduler = worker(8, &[("a", peek(&[Low])), ("b", peek(&[]))], |_| ());
    assert_eq!(round(&mut scheduler), "a Low 6");
    for (name, due, taken) in
        [("a", &[Normal, Low][..], "a Normal 1"), ("b", &[Normal], "b Normal 1")]
    {
        scheduler.saw(name, &definition(&policy(""), |_| ()), peek(due));
        assert_eq!(round(&mut scheduler), taken);
    }
    let due = [("a", peek(&[Low])), ("b", peek(&[]))];
    assert_eq!(round(&mut worker(2, &due, |_| ())), "a Low 1");
}

#[test]
fn a_rival_takes_nothing_when_no_slot_is_free_or_its_rate_holds_it_back() {
    let both = [("a", peek(&[Queue::Low])), ("b", peek(&[Queue::Normal]))];
    assert_eq!(round(&mut worker(1, &both, |_| ())), "a Low 1");
    let mut scheduler = worker(8, &both, |_| ());
    let rated = definition(&policy(""), |limits| limits.rate = "20/s".parse().ok());
    scheduler.saw("b", &rated, Peek { next_send: Some(at(NOW + 300)), ..peek(&[Queue::Normal]) });
    assert_eq!(round(&mut scheduler), "a Low 6");
}

#[test]
fn an_operation_that_is_defined_again_has_its_new_limits() {
    let due = peek(&[Queue::Normal]);
    let mut scheduler = worker(8, &[("a", due)], |_| ());
    let slower = definition(&policy("deadline = '5s'"), |limits| limits.concurrency = Some(3));
    scheduler.saw("a", &slower, due);
    assert_eq!(scheduler.next_take(ms(2_000)), None);
    assert_eq!(round(&mut scheduler), "a Normal 3");
}

#[test]
fn a_suspect_waits_until_it_can_run_alone_and_a_round_until_half_are_over() {
    let mut scheduler = worker(4, &[("a", peek(&[Queue::Normal]))], |_| ());
    round(&mut scheduler);
    scheduler.saw("a", &definition(&policy(""), |_| ()), peek(&[Queue::Normal, Queue::Alone]));
    for calls_for_round in [false, true, true, true] {
        assert_eq!((round(&mut scheduler), scheduler.ended("a")), (String::new(), calls_for_round));
    }
    assert_eq!((round(&mut scheduler), scheduler.running()), ("a Alone 1".into(), 1));
}

#[test]
fn an_operation_takes_no_more_than_its_own_limits_allow() {
    let due = [("a", peek(&[Queue::Normal]))];
    assert_eq!(round(&mut worker(8, &due, |it| it.concurrency = Some(3))), "a Normal 3");
    let rated = |limits: &mut Limits| limits.rate = "20/s".parse().ok();
    assert_eq!(round(&mut worker(8, &due, rated)), "a Normal 3");
    let booked = |queue| [("a", Peek { next_send: Some(at(NOW + 300)), ..peek(&[queue]) })];
    let mut held = worker(8, &booked(Queue::Normal), rated);
    assert_eq!((round(&mut held), held.rest()), (String::new(), ms(200)));
    assert_eq!([1_200, 1_201].map(|left| held.is_held_by_rate(ms(left))), [false, true]);
    assert!(!worker(8, &due, rated).is_held_by_rate(Span::MAX));
    assert_eq!(round(&mut worker(8, &booked(Queue::Hooks), rated)), "a Hooks 8");
}

#[test]
fn nothing_starts_that_could_outlast_the_time_left() {
    let scheduler = worker(8, &[("a", peek(&[Queue::Normal])), ("b", peek(&[]))], |_| ());
    assert_eq!([1_000, 1_001].map(|left| scheduler.next_take(ms(left)).is_some()), [false, true]);
    assert_eq!(scheduler.operations_due().collect::<Vec<_>>(), ["a"]);
}

#[test]
fn it_rests_until_a_call_is_due_and_looks_again_soon_after_a_wake_up() {
    let soon = Peek { first_due: [None, Some(at(NOW + 40)), None, None], ..peek(&[]) };
    assert_eq!(worker(8, &[("a", soon)], |_| ()).rest(), ms(40));
    let mut idle = worker(8, &[("a", peek(&[]))], |_| ());
    assert_eq!(idle.rest(), ms(250));
    idle.woken();
    assert_eq!([(); 6].map(|()| idle.rest().as_millis()), [2, 6, 18, 54, 162, 250]);
}

#[test]
fn a_call_that_was_announced_is_taken_with_no_look_first() {
    let mut scheduler = worker(8, &[("a", peek(&[])), ("b", peek(&[]))], |_| ());
    scheduler.woken();
    assert_eq!([scheduler.expect("c", ms(5)), scheduler.expect("b", ms(5))], [false, true]);
    let take = scheduler.next_take(Span::MAX).unwrap();
    assert_eq!((&*take.operation, take.queue, take.now), ("b", Queue::Normal, at(NOW + 5)));
    scheduler.took(&take, 1);
    assert!(!scheduler.expect("b", ms(5)) && round(&mut scheduler).is_empty());
    assert_eq!(scheduler.rest(), ms(6));
}

#[test]
fn a_batch_that_is_paused_is_left_alone_for_a_while() {
    let mut scheduler = worker(8, &[("a", peek(&[Queue::Low]))], |_| ());
    scheduler.took(&scheduler.next_take(Span::MAX).unwrap(), 0);
    let mut takes_at = |now: Time| {
        scheduler.saw("a", &definition(&policy(""), |_| ()), Peek { now, ..peek(&[Queue::Low]) });
        scheduler.next_take(Span::MAX).is_some()
    };
    assert_eq!([takes_at(at(NOW + 999)), takes_at(at(NOW + 1_000))], [false, true]);
}

#[test]
fn a_rate_is_a_count_and_a_length_of_time() {
    let rate = |text: &str| text.parse::<Rate>().ok();
    assert!(rate("2/s").is_some());
    assert_eq!([rate("120/m"), rate(" 20 / 10s ")], [rate("2/s"); 2]);
    for text in ["", "20", "0/s", "-1/s", "1.5/s", "20/", "20/5", "20/0s", "20/fortnight"] {
        assert_eq!(rate(text), None, "{text}");
    }
}
