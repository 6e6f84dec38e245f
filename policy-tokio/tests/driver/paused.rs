//! Timing, hooks and the release of local guards, on a paused clock.

use std::future::{pending, ready};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use policy_tokio::{Answer, Attempt, Error, Key, Outcome, ResumeToken, Signal, Suppression};
use tokio::time::{Instant, sleep, timeout};

use crate::{BRISK, KEYED, client, kind, ms};

async fn hang(_: Attempt) -> Result<(), Signal> {
    pending().await
}

fn always(signal: Signal) -> impl Fn(Attempt) -> std::future::Ready<Result<(), Signal>> {
    move |_| ready(Err(signal))
}

#[tokio::test(start_paused = true)]
async fn attempts_and_backoff_spend_one_deadline_under_one_key() {
    let (client, began, mut seen) = (client(&[BRISK, KEYED]), Instant::now(), Vec::new());
    let outcome = client
        .run(|attempt| {
            seen.push((began.elapsed(), attempt.timeout(), attempt.budget(), attempt.key()));
            hang(attempt)
        })
        .await;
    let key = outcome.report().key();
    let expected = [(0, 300, 900), (350, 300, 550), (750, 150, 150)];
    assert_eq!(
        seen,
        expected.map(|(at, timeout, budget)| (ms(at), ms(timeout), ms(budget), key.clone()))
    );
    assert_eq!((kind(&outcome), began.elapsed()), ("indeterminate", ms(900)));
    assert_ne!(client.run(hang).await.report().key(), key);
}

#[tokio::test(start_paused = true)]
async fn a_calls_first_timeout_does_not_depend_on_the_calls_before_it() {
    let timeout = |attempt: Attempt| ready(Ok::<_, Signal>(attempt.timeout()));
    for first in 0..3 {
        let client = client(&[BRISK, "destination = 'lookup'"]);
        for kind in (0..3).cycle().skip(first).take(6) {
            let run = client.run(timeout);
            let (run, expected) = match kind {
                0 => (run, 900),
                1 => (run.reconcile(|_| ready(Answer::Unknown)), 300),
                _ => (run.budget(ms(600)), 500),
            };
            assert_eq!(run.await.into_result().unwrap(), ms(expected), "{first} {kind}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_unknown_error_is_doubt_and_a_result_keeps_the_distinction() {
    let client = client(&[]);
    let unknown = client.run(|_| ready(Err::<(), _>("odd"))).await.into_result();
    assert!(matches!(unknown, Err(Error::Indeterminate { error: Some("odd"), .. })));
    let classified = client.run(|_| ready(Err::<(), _>(7))).classify(|_| Signal::Rejected).await;
    assert!(matches!(classified.into_result(), Err(Error::Failed { error: Some(7), .. })));
    let cut = client.run(always(Signal::BodyLost)).await.into_result();
    assert!(matches!(cut, Err(Error::ResultLost { .. })));
}

#[tokio::test(start_paused = true)]
async fn a_hedges_loser_is_dropped_before_the_call_returns() {
    let client = client(&[BRISK, KEYED, "hedge = { after = 50, max = 2 }"]);
    let alive = Arc::new(());
    let outcome = client.run(|attempt| {
        let (held, _sent) = (alive.clone(), attempt.key());
        async move {
            sleep(ms(if attempt.number() == 2 { 70 } else { 250 })).await;
            Ok::<_, Signal>((attempt.number(), Arc::strong_count(&held)))
        }
    });
    assert_eq!(outcome.await.into_result().unwrap(), (2, 4));
    assert_eq!((Arc::strong_count(&alive), client.metrics().totals.losers_canceled), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn dropping_a_call_gives_back_its_place_in_flight_and_in_the_queue() {
    let client = client(&[BRISK, "concurrency.max_in_flight = 1"]);
    let began = Instant::now();
    let (_, _, third) = tokio::join!(
        timeout(ms(200), client.run(hang)),
        timeout(ms(100), client.run(hang)),
        client.run(|_| ready(Ok::<_, Signal>(began.elapsed()))),
    );
    assert_eq!(third.into_result().unwrap(), ms(200));
    assert_eq!((client.metrics().in_flight, client.metrics().queued), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn the_queue_is_served_in_order() {
    let (client, order) = (client(&["concurrency.max_in_flight = 2"]), &Mutex::new(Vec::new()));
    let calls = (0..20).map(|index| {
        let work = move |_| async move {
            order.lock().unwrap().push(index);
            sleep(ms(10)).await;
            Ok::<_, Signal>(())
        };
        client.run(work).into_future()
    });
    let began = Instant::now();
    join_all(calls).await;
    assert_eq!((order.lock().unwrap().clone(), began.elapsed()), ((0..20).collect(), ms(100)));
}

#[tokio::test(start_paused = true)]
async fn a_dropped_probe_gives_back_its_permit() {
    let client = client(&["breaker = { min_attempts = 1, open_for = '1s' }"]);
    let _ = client.run(always(Signal::ServerError)).await;
    let refused = client.run(hang).await;
    assert_eq!(kind(&refused), "failed");
    assert_eq!(refused.report().stopped_by(), Some(Suppression::BreakerOpen));
    sleep(ms(1_000)).await;
    assert!(timeout(ms(10), client.run(hang)).await.is_err());
    assert_eq!(kind(&client.run(|_| ready(Ok::<_, Signal>(()))).await), "succeeded");
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_the_work_gives_back_its_permit() {
    let client = client(&["concurrency.max_in_flight = 1"]);
    async fn buggy(_: Attempt) -> Result<(), Signal> {
        panic!("the work has a bug")
    }
    let spawned = client.clone();
    let panicking = async move { spawned.run(buggy).await };
    assert!(tokio::spawn(panicking).await.is_err());
    assert_eq!(client.metrics().in_flight, 0);
}

#[tokio::test(start_paused = true)]
async fn an_abort_during_a_backoff_returns_at_once() {
    let client = client(&["backoff = { base = '5s', max = '5s', jitter = 'none' }"]);
    let began = Instant::now();
    let outcome = client.run(always(Signal::Refused)).abort_on(sleep(ms(800))).await;
    assert_eq!(kind(&outcome), "failed");
    assert_eq!(outcome.report().attempts(), 1);
    assert_eq!(began.elapsed(), ms(800));
    assert_eq!(client.run(hang).abort_on(ready(())).await.report().attempts(), 0);
}

#[tokio::test(start_paused = true)]
async fn the_cancel_hook_runs_inside_the_reserve() {
    for (abort_after, ends_at, explicit) in [(5_000, 980, false), (200, 300, true)] {
        let (client, began, mut asked) = (client(&[BRISK]), Instant::now(), Vec::new());
        let outcome = client.run(hang).abort_on(sleep(ms(abort_after))).cancel(|request| {
            asked.push(request.explicit);
            pending()
        });
        assert_eq!(kind(&outcome.await), "indeterminate");
        assert_eq!((began.elapsed(), asked), (ms(ends_at), vec![explicit]));
    }
}

#[tokio::test(start_paused = true)]
async fn reconcile_adopts_a_commit_permits_a_replacement_or_proves_nothing() {
    let client = client(&[BRISK, "destination = 'lookup'; settle_time = 100"]);
    let lost_once = |attempt: Attempt| {
        ready(if attempt.number() == 1 { Err(Signal::ConnectionLost) } else { Ok("replaced") })
    };
    for (answer, value) in
        [(Answer::Committed(Some("found")), "found"), (Answer::Absent, "replaced")]
    {
        let outcome = client.run(lost_once).reconcile(|_| ready(answer.clone())).await;
        assert_eq!(outcome.into_result().unwrap(), value);
    }
    let began = Instant::now();
    assert_eq!(kind(&client.run(lost_once).reconcile(|_| pending()).await), "indeterminate");
    assert!(began.elapsed() <= ms(1_000));
}

#[tokio::test(start_paused = true)]
async fn a_supplied_key_blocks_failed_unless_it_is_fresh() {
    let (client, key) = (client(&[KEYED]), "order-7".parse::<Key>().unwrap());
    assert_eq!(kind(&client.run(always(Signal::NotSent)).key(key.clone()).await), "indeterminate");
    assert_eq!(kind(&client.run(always(Signal::NotSent)).fresh_key(key).await), "failed");
}

#[tokio::test(start_paused = true)]
async fn a_token_never_sends_where_a_repeat_would_duplicate() {
    let client = client(&[]);
    let Outcome::Indeterminate { resume, .. } = client.run(hang).await else { panic!("it hung") };
    let saved: ResumeToken =
        serde_json::from_str(&serde_json::to_string(&resume).unwrap()).unwrap();
    let again = client.run(hang).resume(saved).key("another".parse().unwrap()).await;
    assert_eq!((again.report().attempts(), again.report().key().as_str()), (0, resume.key()));
    let damaged = serde_json::to_string(&resume).unwrap().replace(resume.key(), "");
    assert!(serde_json::from_str::<ResumeToken>(&damaged).is_err());
}

#[tokio::test]
async fn work_that_is_always_busy_cannot_starve_the_timer() {
    let busy = |_| async {
        loop {
            tokio::task::consume_budget().await;
        }
    };
    let outcome: Outcome<(), Signal> = client(&["deadline = 50"]).run(busy).await;
    assert_eq!(kind(&outcome), "indeterminate");
}

#[tokio::test(start_paused = true)]
async fn a_hedge_that_wins_as_the_first_attempt_times_out_keeps_its_value() {
    let client = client(&[BRISK, KEYED, "hedge.after = 100"]);
    let outcome = client.run(|attempt| async move {
        let _sent = attempt.key();
        sleep(ms(if attempt.number() == 2 { 200 } else { 5_000 })).await;
        Ok::<_, Signal>(attempt.number())
    });
    assert_eq!(outcome.await.into_result().unwrap(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_token_from_before_the_send_resumes_only_what_is_safe_to_repeat() {
    for (settings, expected, sends) in [(&[KEYED][..], "succeeded", 1), (&[], "indeterminate", 0)] {
        let client = client(settings);
        let token = client.resume_token(&"order-7".parse().unwrap());
        let outcome =
            client.run(|attempt| ready(Ok::<_, Signal>(attempt.key()))).resume(token).await;
        assert_eq!((kind(&outcome), outcome.report().attempts()), (expected, sends));
        assert_eq!(outcome.report().key().as_str(), "order-7");
    }
}
