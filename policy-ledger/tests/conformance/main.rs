//! One suite, which runs on SQLite and on Postgres.

/// Turns each generic test into one for each database.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() { super::$test(crate::Store::<sqlx::Sqlite>::new()).await })+
        }
        mod postgres {
            $(#[tokio::test(flavor = "multi_thread")]
            async fn $test() { super::$test(crate::Store::<sqlx::Postgres>::new()).await })+
        }
    };
}

mod app;
mod calls;
mod clock;
mod connections;
mod crashes;
mod endings;
mod errors;
mod http;
mod misbehaviour;
mod outages;
mod pool;
mod production;
mod released;
mod retention;
mod schema;
mod soak;
mod store;
mod transactions;
mod workers;

use std::fmt::Debug;
use std::net::SocketAddr;
use std::time::Duration;

use policy_ledger::{Admitted, Ended, Error, Intent, OperationId, Rules, Settings, fingerprint};
use policy_tokio::{Client, Document};
use store::{Db, Store};

fn id(key: &str) -> OperationId {
    OperationId::new("acme", "order", key).unwrap()
}

fn tea() -> Intent {
    fingerprint::raw(b"tea")
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn client_for(policy: &str) -> Client {
    Client::new(Document::from_bytes(policy.as_bytes()).unwrap().policy().clone()).unwrap()
}

async fn serve(router: axum::Router) -> SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    address
}

/// Long enough for a few writes on a busy machine.
const LEASE: Duration = Duration::from_millis(4_000);

fn brief_leases() -> Settings {
    let mut rules = Rules::default();
    (rules.lease, rules.poll_after) = (LEASE.into(), ms(50).into());
    Settings::new().rules(rules)
}

#[track_caller]
fn running<T: Debug>(admitted: Result<Admitted<T>, Error>) -> T {
    let Ok(Admitted::Run(running)) = admitted else { panic!("{admitted:?}") };
    running
}

#[track_caller]
fn replayed<T: Debug>(admitted: Result<Admitted<T>, Error>) -> Ended {
    let Ok(Admitted::Replay(ended)) = admitted else { panic!("{admitted:?}") };
    ended
}

/// The reason code of an operation that may not run now.
#[track_caller]
fn unfinished<T: Debug>(answer: Result<T, Error>) -> &'static str {
    let Err(Error::Unfinished(status)) = answer else { panic!("{answer:?}") };
    status.reason.name()
}
