//! Poolers, restricted roles and backlogs.

use std::time::Duration;

use policy_ledger::{Error, Settings, schema_sql};
use rig::PgBouncer;
use sqlx::Postgres;

use crate::clock::{Clock, HOUR};
use crate::store::{self, effects, order, run};
use crate::{Db, Store, id};

on_both!(the_schema_can_come_from_the_users_own_migrations, maintenance_rests_between_batches);

#[tokio::test]
async fn pgbouncer_in_transaction_mode_is_refused_with_the_setting_to_change() {
    let store = Store::<Postgres>::new();
    for order_of_servers in ["server_round_robin = 0", "server_round_robin = 1"] {
        let pooler =
            PgBouncer::new(store.server.as_ref().unwrap(), "transaction", order_of_servers);
        let error = Settings::new().postgres(&pooler.url_of(&store.url)).await.unwrap_err();
        assert!(matches!(error, Error::TransactionPooler), "{error}");
        assert!(error.to_string().contains("max_prepared_statements"));
    }
}

#[tokio::test]
async fn pgbouncer_in_session_mode_works() {
    let store = Store::<Postgres>::new();
    let pooler = PgBouncer::new(store.server.as_ref().unwrap(), "session", "");
    let ledger = store::open::<Postgres>(Settings::new(), &pooler.url_of(&store.url)).await;
    for is_replay in [false, true] {
        assert_eq!(order(&ledger, &id("k")).await.unwrap().is_replay, is_replay);
    }
}

#[tokio::test]
async fn a_role_that_cannot_create_tables_opens_a_migrated_database() {
    let store = Store::<Postgres>::new();
    let owner = store.open(Settings::new()).await;
    let as_app = store.url.replace("test@", "app@");
    run(&owner, "CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC").await;
    run(&owner, "DROP TABLE indoubt_operations, indoubt_schema").await;
    let error = Settings::new().postgres(&as_app).await.unwrap_err();
    assert!(error.to_string().contains("schema_sql()"), "{error}");

    run(&owner, String::leak(schema_sql().collect())).await;
    let grants = "GRANT SELECT ON indoubt_schema TO app; \
        GRANT SELECT, INSERT, UPDATE, DELETE ON indoubt_operations, effects TO app";
    run(&owner, grants).await;
    let ledger = Settings::new().postgres(&as_app).await.unwrap();
    order(&ledger, &id("k")).await.unwrap();
    assert_eq!(effects(&ledger).await, 1);
}

async fn the_schema_can_come_from_the_users_own_migrations<DB: Db>(store: Store<DB>) {
    store.restore(&schema_sql().collect::<String>()).await;
    let ledger = store.open(Settings::new()).await;
    assert!(!order(&ledger, &id("k")).await.unwrap().is_replay);
    assert_eq!(DB::count(ledger.pool(), "SELECT COUNT(*) FROM indoubt_schema").await, 1);
}

/// A clock that takes 50 ms to read stands in for a batch that is hard work.
async fn maintenance_rests_between_batches<DB: Db>(store: Store<DB>) {
    let (sender, mut batches) = tokio::sync::mpsc::unbounded_channel();
    let clock = Clock::new();
    order(&store.open(clock.drives(Settings::new())).await, &id("k")).await.unwrap();
    let slow = move || {
        let _ = sender.send(std::time::Instant::now());
        std::thread::sleep(Duration::from_millis(50));
        clock.now() + HOUR
    };
    let maintaining = tokio::spawn(
        store.open(Settings::new().time_source(slow)).await.keep_maintained(Duration::ZERO),
    );
    let (first, second) = (batches.recv().await.unwrap(), batches.recv().await.unwrap());
    maintaining.abort();
    assert!(second - first >= Duration::from_millis(200));
}
