//! What a call costs when nothing goes wrong, beside backon and tower with the same timeouts.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder, Retryable};
use bytes::Bytes;
use http::{HeaderName, Request, Response};
use http_body_util::Empty;
use policy_core::evidence::{Evidence, Fact, FactKind, Observer};
use policy_core::{Backoff, Time};
use policy_tokio::http::PolicyLayer;
use policy_tokio::{Client, Destination, Policy};
use tokio::runtime::Runtime;
use tokio::time::timeout;
use tower::retry::budget::{Budget, TpsBudget};
use tower::{BoxError, Layer, Service, ServiceBuilder, ServiceExt};

/// Many short rounds, so that a change in the machine's speed falls on both sides.
const ROUNDS: usize = 101;
const CALLS: u32 = 20_000;
const KEY_HEADER: HeaderName = HeaderName::from_static("idempotency-key");
const DEADLINE: Duration = Duration::from_secs(30);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);

fn runtime() -> Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap()
}

/// Nanoseconds for each call.
fn time(mut call: impl AsyncFnMut()) -> f64 {
    runtime().block_on(async {
        let began = Instant::now();
        for _ in 0..CALLS {
            call().await;
        }
        began.elapsed().as_nanos() as f64 / f64::from(CALLS)
    })
}

/// Prints the medians of interleaved rounds. An argument picks comparisons by name, for a profiler.
fn compare(name: &str, ours: impl Fn() -> f64, (peer, theirs): (&str, impl Fn() -> f64)) {
    if std::env::args().skip(1).any(|wanted| wanted != "--bench" && !name.contains(&wanted)) {
        return;
    }
    let (mut ours, mut theirs): (Vec<f64>, Vec<f64>) =
        (0..ROUNDS).map(|_| (ours(), theirs())).unzip();
    let [ours, theirs] = [&mut ours, &mut theirs].map(|times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("{name:28} {:.2}×  {ours:6.1} ns against {theirs:6.1} ns for {peer}", ours / theirs);
}

async fn work(waits: bool) -> Result<u32, Infallible> {
    if waits {
        tokio::task::yield_now().await;
    }
    Ok(black_box(7))
}

fn with_indoubt(client: &Client, waits: bool) -> f64 {
    time(async || drop(black_box(client.run(|_| work(waits)).await.into_result())))
}

fn with_backon(waits: bool) -> f64 {
    time(async || {
        let attempt = || timeout(ATTEMPT_TIMEOUT, work(waits));
        let retrying = attempt.retry(ExponentialBuilder::default().with_jitter());
        let _ = black_box(timeout(DEADLINE, retrying).await);
    })
}

type Message = Request<Empty<Bytes>>;

#[derive(Clone)]
struct Budgeted(Arc<TpsBudget>);

impl<R> tower::retry::Policy<Message, R, BoxError> for Budgeted {
    type Future = Ready<()>;

    fn retry(&mut self, _: &mut Message, result: &mut Result<R, BoxError>) -> Option<Ready<()>> {
        if result.is_ok() {
            self.0.deposit();
            return None;
        }
        self.0.withdraw().then(|| ready(()))
    }

    fn clone_request(&mut self, request: &Message) -> Option<Message> {
        Some(request.clone())
    }
}

fn respond<B>(_: Request<B>) -> Ready<Result<Response<Empty<Bytes>>, Infallible>> {
    ready(Ok(Response::default()))
}

fn through(
    mut service: impl Service<Message, Error = BoxError>,
    request: impl Fn() -> Message,
) -> f64 {
    time(async || drop(black_box(service.ready().await.unwrap().call(request()).await)))
}

/// A write that brings its own key, as tower's layers would need.
fn keyed_write() -> Message {
    let request = Request::post("https://payments.example/charges")
        .header("authorization", "Bearer token")
        .header("content-type", "application/json")
        .header(KEY_HEADER, "4f0c7a52-9a1e-4c0b-8d55-2f6b1f3f4821");
    request.body(Empty::new()).unwrap()
}

fn on_two_threads(calls: impl Fn() -> f64 + Sync) -> f64 {
    std::thread::scope(|scope| {
        let other = scope.spawn(&calls);
        calls().max(other.join().unwrap())
    })
}

fn per_delay<D: Iterator>(delays: impl Fn() -> D) -> f64 {
    time(async || delays().take(8).for_each(|delay| drop(black_box(delay)))) / 8.0
}

fn main() {
    let policy = Policy::builder().destination(Destination::IdempotencyKey).build().unwrap();
    let client = Client::new(policy).unwrap();
    compare("no-op", || with_indoubt(&client, false), ("backon", || with_backon(false)));
    compare(
        "work that yields once",
        || with_indoubt(&client, true),
        ("backon", || with_backon(true)),
    );

    let reading = |attempt: policy_tokio::Attempt| ready(Ok::<_, Infallible>(attempt.key()));
    let with_key = || time(async || drop(black_box(client.run(reading).await.into_result())));
    compare("reading the key", with_key, ("not reading it", || with_indoubt(&client, false)));
    let shared = || on_two_threads(|| with_indoubt(&client, false));
    compare("two threads, one client", shared, ("one thread", || with_indoubt(&client, false)));

    let layer = PolicyLayer::new(Client::new(Policy::default()).unwrap());
    let stack = ServiceBuilder::new()
        .timeout(DEADLINE)
        .retry(Budgeted(Arc::default()))
        .timeout(ATTEMPT_TIMEOUT);
    let (ours, theirs) = (layer.layer(tower::service_fn(respond)), stack.service_fn(respond));
    for (name, request) in
        [("GET", Request::default as fn() -> Message), ("keyed POST", keyed_write)]
    {
        let peer = ("tower", || through(theirs.clone(), request));
        compare(&format!("tower layer, {name}"), || through(ours.clone(), request), peer);
    }

    let jittered = ExponentialBuilder::default().with_jitter().without_max_times();
    let ours = || per_delay(|| black_box(Backoff::DEFAULT).delays(black_box(7)));
    compare("backoff step", ours, ("backon", || per_delay(|| black_box(jittered).build())));

    let sent = Fact::new(Observer::Caller, Time::ZERO, FactKind::EffectSent).generation(1);
    let mut evidence = Evidence::new(Destination::IdempotencyKey);
    let decision = time(async || {
        evidence.record(black_box(sent)).unwrap();
        black_box(black_box(&evidence).assess());
    });
    println!("{:28} {decision:.1} ns", "one fact and one decision");
}
