use policy_ledger::{Error, OperationId, Settings};

use crate::store::run;
use crate::{Db, Store, id};

on_both!(
    many_instances_can_open_a_new_database_at_once,
    a_newer_schema_is_refused,
    a_stored_ledger_opens,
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

/// Users may have stored this. Every later version must open it, so never edit the fixture.
async fn a_stored_ledger_opens<DB: Db>(store: Store<DB>) {
    store.restore(include_str!("../../../tests/fixtures/ledger-v1.sql")).await;
    let ledger = store.open(Settings::new()).await;
    let routes = policy_ledger::http::status_routes(ledger.clone());
    let app: axum::Router = routes.layer(axum::Extension(policy_ledger::http::Tenant::new("acme")));
    for (method, path, body, status, expected) in [
        ("GET", "order-7/result", "", 201, r#"{"id":1}"#),
        ("POST", "order-7", r#"{"amount":12.5,"item":"tea"}"#, 200, r#""reason":"committed""#),
        ("GET", "order-8/result", "", 400, "not JSON"),
        ("GET", "export-1/result", "", 201, ".json"),
        ("GET", "export-2", "", 200, r#""attempt_generation":1"#),
    ] {
        let request =
            axum::http::Request::builder().method(method).uri(format!("/operations/{path}"));
        let request =
            request.header("content-type", "application/json").body(body.to_owned()).unwrap();
        let (head, body) =
            tower::ServiceExt::oneshot(app.clone(), request).await.unwrap().into_parts();
        let body =
            String::from_utf8(axum::body::to_bytes(body, 1 << 20).await.unwrap().into()).unwrap();
        assert!(head.status == status && body.contains(expected), "{path}: {} {body}", head.status);
    }
    let crashed =
        ledger.record(&OperationId::new("acme", "POST /exports", "export-2").unwrap()).await;
    assert!(crashed.unwrap().steps().iter().any(|step| step.step == "effect_in_flight"));
}
