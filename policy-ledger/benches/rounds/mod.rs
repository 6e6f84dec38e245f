//! Two ways to do a write, measured in interleaved rounds.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use policy_ledger::OperationId;

const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(200);

/// Keys are scattered over the index, as UUIDs would be.
pub fn new_id() -> OperationId {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let [high, low] =
        [0, 1].map(|_| COUNT.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    OperationId::new("acme", "POST /events", &format!("{high:016x}{low:016x}")).unwrap()
}

async fn per_second(writers: usize, write: impl AsyncFn()) -> f64 {
    let began = Instant::now();
    let writer = async || {
        let mut count = 0;
        while began.elapsed() < ROUND {
            write().await;
            count += 1;
        }
        count
    };
    f64::from(join_all((0..writers).map(|_| writer())).await.into_iter().sum::<u32>())
        / began.elapsed().as_secs_f64()
}

/// Prints the medians of interleaved rounds.
pub async fn compare(
    name: &str,
    writers: usize,
    ours: impl AsyncFn(),
    (peer, theirs): (&str, impl AsyncFn()),
) {
    let mut rates = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        rates[0].push(per_second(writers, &ours).await);
        rates[1].push(per_second(writers, &theirs).await);
    }
    let [ours, theirs] = rates.map(|mut rates| {
        rates.sort_by(f64::total_cmp);
        rates[ROUNDS / 2]
    });
    println!(
        "{name:10} {writers} at once  {:.2}×  {ours:6.0}/s against {theirs:6.0}/s {peer}",
        ours / theirs
    );
}
