//! The evt-4821 incident, over real sockets. A write commits just after its caller has timed out,
//! and a lookup in between finds nothing.

use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::routing::get;
use policy_tokio::{Answer, Client, Destination, Policy};
use tokio::time::{sleep, timeout};

const TIMEOUT: Duration = Duration::from_millis(400);
const SLOW_COMMIT: Duration = Duration::from_millis(700);
const SETTLE_TIME: Duration = Duration::from_secs(2);

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Default)]
struct Table {
    requests: u32,
    records: u32,
}

/// A store that can be queried, and does not deduplicate.
struct Store {
    http: reqwest::Client,
    url: String,
}

impl Store {
    async fn start() -> Result<Self, Failure> {
        async fn append(State(table): State<Arc<Mutex<Table>>>) {
            table.lock().unwrap().requests += 1;
            let delay =
                if table.lock().unwrap().requests == 1 { SLOW_COMMIT } else { Duration::ZERO };
            // As in a real database, the commit does not care that its caller has gone.
            let commit = tokio::spawn(async move {
                sleep(delay).await;
                table.lock().unwrap().records += 1;
                println!("  store:  commits evt-4821");
            });
            commit.await.unwrap();
        }
        async fn count(State(table): State<Arc<Mutex<Table>>>) -> String {
            table.lock().unwrap().records.to_string()
        }
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/events", listener.local_addr()?);
        let app = axum::Router::new().route("/events", get(count).post(append));
        tokio::spawn(axum::serve(listener, app.with_state(Arc::default())).into_future());
        Ok(Self { http: reqwest::Client::builder().no_proxy().build()?, url })
    }

    async fn append(&self) -> reqwest::Result<()> {
        println!("  caller: sends evt-4821");
        self.http.post(&self.url).body("evt-4821").send().await?.error_for_status().map(drop)
    }

    async fn records(&self) -> Result<u32, Failure> {
        let records = self.http.get(&self.url).send().await?.text().await?.parse()?;
        println!("  caller: looks, and finds {records}");
        Ok(records)
    }
}

async fn with_a_naive_loop() -> Result<u32, Failure> {
    println!("A loop that looks, and then retries:");
    let store = Store::start().await?;
    while timeout(TIMEOUT, store.append()).await.is_err() && store.records().await? == 0 {}
    sleep(SLOW_COMMIT).await;
    store.records().await
}

async fn with_indoubt() -> Result<u32, Failure> {
    println!("Indoubt, which knows that a request can land up to {SETTLE_TIME:?} late:");
    let store = Store::start().await?;
    let policy = Policy::builder()
        .attempt_timeout(TIMEOUT)
        .destination(Destination::Lookup)
        .settle_time(SETTLE_TIME)
        .build()?;
    let outcome = Client::new(policy)?
        .run(|_| store.append())
        .reconcile(|_| async {
            match store.records().await {
                Ok(0) => Answer::Absent,
                Ok(_) => Answer::Committed(Some(())),
                Err(_) => Answer::Unknown,
            }
        })
        .await;
    println!("  caller: {}", outcome.report());
    outcome.into_result()?;
    sleep(SLOW_COMMIT).await;
    store.records().await
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let (naive, ours) = (with_a_naive_loop().await?, with_indoubt().await?);
    println!("Records: {naive} with the loop, {ours} with Indoubt.");
    Ok(())
}

#[tokio::test]
async fn the_loop_duplicates_and_indoubt_does_not() {
    let (naive, ours) = tokio::join!(with_a_naive_loop(), with_indoubt());
    assert_eq!((naive.unwrap(), ours.unwrap()), (2, 1));
}
