use policy_ledger::{Error, Ledger, OperationId, Settings};

use crate::store::run;
use crate::{Db, Store, id};

on_both!(
    many_instances_can_open_a_new_database_at_once,
    a_newer_schema_is_refused,
    a_damaged_record_is_an_error_and_is_not_run_again
);

async fn many_instances_can_open_a_new_database_at_once<DB: Db>(store: Store<DB>) {
    let opening = (0..6).map(|_| DB::open(Settings::new(), &store.url));
    let ledgers = futures_util::future::try_join_all(opening).await.unwrap();
    assert_eq!(DB::count(ledgers[0].pool(), "SELECT COUNT(*) FROM indoubt_schema").await, 1);
}

async fn a_newer_schema_is_refused<DB: Db>(store: Store<DB>) {
    run(&store.open(Settings::new()).await, "INSERT INTO indoubt_schema VALUES (99)").await;
    let error = DB::open(Settings::new(), &store.url).await.unwrap_err();
    assert!(
        error.to_string().contains("version 99, and this program knows only up to 1"),
        "{error}"
    );
}

async fn a_damaged_record_is_an_error_and_is_not_run_again<DB: Db>(store: Store<DB>) {
    let ledger = store.open(Settings::new()).await;
    crate::store::order(&ledger, &id("k")).await.unwrap();
    run(&ledger, "UPDATE indoubt_operations SET machine = '{', ended_at = NULL, expires_at = NULL, due_at = 0").await;
    assert!(matches!(crate::store::order(&ledger, &id("k")).await, Err(Error::Damaged(_))));
    assert_eq!(ledger.maintain(10).await.unwrap().advanced, 0);
}

#[test]
fn an_identity_is_refused_just_past_its_limits() {
    let new = |tenant: usize, operation: usize, key: usize| {
        OperationId::new(&"t".repeat(tenant), &"o".repeat(operation), &"k".repeat(key)).is_ok()
    };
    assert!(new(255, 1_024, 255));
    assert!(!(new(256, 1, 1) || new(1, 1_025, 1) || new(1, 1, 256) || new(0, 1, 1)));
    assert!(OperationId::new("a\0b", "order", "k").is_err());
}

#[tokio::test]
async fn a_new_ledger_stays_out_of_public_and_can_be_given_a_schema() {
    let store = Store::<sqlx::Postgres>::new();
    store.open(Settings::new()).await;
    let url = format!("{}?options=-csearch_path%3Dpublic", store.url);
    for (schema, is_replay) in [(None, false), (Some("Our shop"), false), (None, true)] {
        let settings = schema.map_or(Settings::new(), |name| Settings::new().schema(name));
        let ledger = settings.postgres(&url).await.unwrap();
        assert_eq!(crate::store::order(&ledger, &id("k")).await.unwrap().is_replay, is_replay);
        let visit = Ledger::visit_in(ledger.pool().clone(), schema).await.unwrap();
        let table = format!("\"{}\".indoubt_operations", schema.unwrap_or("indoubt"));
        let count = String::leak(format!("SELECT COUNT(*) FROM {table}"));
        assert_eq!(sqlx::Postgres::count(visit.pool(), count).await, 1);
    }
}
