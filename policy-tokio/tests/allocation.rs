//! Counters build their labels on the heap, so this runs without that feature.
#![cfg(not(feature = "metrics"))]

use std::task::Poll;

use policy_tokio::{Client, Policy};

#[test]
fn a_call_that_succeeds_at_its_first_attempt_allocates_nothing() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let client = Client::new(Policy::default()).unwrap();
    let call = || {
        let work = |attempt: policy_tokio::Attempt| async move {
            // This makes the call set its timer. tokio's `yield_now` would allocate by itself.
            let mut has_waited = false;
            std::future::poll_fn(|cx| {
                cx.waker().wake_by_ref();
                if std::mem::replace(&mut has_waited, true) {
                    Poll::Ready(())
                } else {
                    Poll::Pending
                }
            })
            .await;
            Ok::<_, String>(attempt.key().as_str().len())
        };
        assert_eq!(runtime.block_on(client.run(work).into_future()).into_result().unwrap(), 36);
    };
    call();
    assert_eq!(allocation_counter::measure(call).count_total, 0);
}
