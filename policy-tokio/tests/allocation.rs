//! Counters build their labels on the heap, so this runs without that feature.
#![cfg(not(feature = "metrics"))]

use policy_tokio::{Client, Policy};

#[test]
fn a_call_that_succeeds_at_its_first_attempt_allocates_nothing() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let client = Client::new(Policy::default()).unwrap();
    let call = || {
        let work = |attempt: policy_tokio::Attempt| async move {
            tokio::task::yield_now().await;
            Ok::<_, String>(attempt.key().as_str().len())
        };
        assert_eq!(runtime.block_on(client.run(work).into_future()).into_result().unwrap(), 36);
    };
    call();
    assert_eq!(allocation_counter::measure(call).count_total, 0);
}
