use std::collections::HashMap;

use policy_ledger::durable::Limits;
use policy_ledger::{Error, Rules, Settings, Signal, Span};
use serde_json::{Value, json};

use super::{Bank, Fate, KEYED, OPAQUE, Shop, client, summary};
use crate::clock::HOUR;
use crate::store::{EFFECT, effects, run};
use crate::{Db, Store};

on_both!(
    a_repeat_replays_and_another_payload_conflicts,
    two_databases_share_no_wire_key,
    a_key_is_remembered_for_good,
    a_key_is_trusted_for_five_minutes_unless_the_policy_says,
    work_that_does_not_send_its_key_is_not_repeated,
    a_success_makes_two_writes,
    an_enqueued_call_commits_or_rolls_back_with_its_transaction,
    a_payload_that_cannot_be_kept_is_refused_before_anything_is_stored,
    a_store_that_is_down_sends_nothing,
    a_key_is_remembered_for_as_long_as_the_destination_keeps_it,
    a_key_that_was_sent_some_other_way_blocks_failure_until_it_is_checked,
    a_definition_that_could_never_send_is_refused,
    racing_callers_send_once_and_all_get_the_result,
    a_stored_call_opens,
);

const CALLS: &str = "SELECT COUNT(*) FROM indoubt_calls";

async fn a_repeat_replays_and_another_payload_conflicts<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, OPAQUE).await;
    for is_replay in [false, true] {
        let outcome = shop.charge.call("k", &12).await.unwrap();
        assert_eq!(summary(&outcome), "succeeded: charged 12");
        assert_eq!(outcome.report().is_replay, is_replay);
    }
    assert!(matches!(shop.charge.call("k", &13).await, Err(Error::Conflict)));
    assert_eq!((shop.bank.counts(), effects(&shop.ledger).await), ((1, 1), 1));
    assert_eq!(shop.overview().await.payload, None);

    let other = shop.charge.for_tenant("zenith").call("k", &13).await.unwrap();
    assert_eq!(summary(&other), "succeeded: charged 13");
    assert_eq!(shop.bank.held().applied.len(), 2);
}

async fn two_databases_share_no_wire_key<DB: Db>(store: Store<DB>) {
    let (shop, other_store) = (Shop::open(&store, KEYED).await, Store::<DB>::new());
    shop.call().await;
    shop.beside(&other_store, KEYED).await.call().await;
    assert_eq!(shop.bank.counts(), (2, 2));

    // Within one database the key outlives its record, as when a backup is restored.
    run(&shop.ledger, "DELETE FROM indoubt_calls").await;
    shop.beside(&store, KEYED).await.call().await;
    assert_eq!(shop.bank.counts(), (3, 2));
}

async fn a_key_is_remembered_for_good<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, OPAQUE).await;
    shop.call().await;
    assert_eq!(shop.after(HOUR.times(24 * 365)).await, "succeeded: no result");
    assert_eq!((shop.call().await, shop.bank.counts()), ("succeeded: no result".into(), (1, 1)));
}

async fn a_key_is_trusted_for_five_minutes_unless_the_policy_says<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, "destination = 'idempotency_key'").await;
    shop.bank.will(&[Fate::ReplyLost; 100]);
    shop.call().await;
    shop.after(Span::from_secs(300)).await;
    shop.bank.held().applied.values_mut().for_each(|count| *count = 0);
    assert_eq!(shop.after(HOUR).await, "indeterminate: key_expired");
    assert_eq!(shop.bank.counts().1, 0, "it was sent after the bank had forgotten its key");
}

async fn work_that_does_not_send_its_key_is_not_repeated<DB: Db>(store: Store<DB>) {
    let Shop { ledger, clock, bank, .. } = &Shop::open(&store, KEYED).await;
    let sending = bank.will(&[Fate::ReplyLost]).clone();
    let send = move |amount: u32, _| std::future::ready(sending.take(false, "", amount));
    let keyless = ledger.define("keyless", client(KEYED)).run(send).await.unwrap();
    assert_eq!(summary(&keyless.call("k", &12).await.unwrap()), "indeterminate: cannot_repeat");
    super::settle_for(ledger, clock, HOUR).await;
    assert_eq!(bank.counts(), (1, 1));
}

async fn a_success_makes_two_writes<DB: Db>(store: Store<DB>) {
    let ledger = store.open(Settings::new()).await;
    let echo = ledger.define("echo", client(OPAQUE)).run(async |it: Value, _| Ok::<_, Signal>(it));
    let payload = json!({ "text": "'); \0 \u{1F600}", "third": 1.0 / 3.0, "large": u64::MAX });
    let outcome = echo.await.unwrap().call("k", &payload).await.unwrap();
    assert_eq!(outcome.into_value(), Some(payload));
    assert_eq!(DB::count(ledger.pool(), "SELECT revision + 1 FROM indoubt_calls").await, 2);
}

async fn an_enqueued_call_commits_or_rolls_back_with_its_transaction<DB: Db>(store: Store<DB>) {
    let Shop { ledger, charge, bank, .. } = &Shop::open(&store, OPAQUE).await;
    for commits in [false, true] {
        let mut transaction = ledger.pool().begin().await.unwrap();
        assert!(charge.enqueue(&mut transaction, "k", &12).await.unwrap());
        assert!(!charge.enqueue(&mut transaction, "k", &12).await.unwrap());
        assert!(matches!(charge.enqueue(&mut transaction, "k", &13).await, Err(Error::Conflict)));
        DB::execute(&mut transaction, EFFECT).await.unwrap();
        if commits { transaction.commit().await } else { transaction.rollback().await }.unwrap();
        assert_eq!(bank.counts(), (0, 0));
        ledger.settle_due().await.unwrap();
        assert_eq!(bank.counts(), (commits.into(), commits.into()));
    }
    assert_eq!((bank.counts(), effects(ledger).await), ((1, 1), 2));
}

async fn a_payload_that_cannot_be_kept_is_refused_before_anything_is_stored<DB: Db>(
    store: Store<DB>,
) {
    type Payload = (String, f64, HashMap<(u8, u8), u8>);
    let ledger = store.open(Settings::new().max_payload_bytes(100)).await;
    let note = ledger.define("note", client(OPAQUE)).run(async |_: Payload, _| Ok::<_, Signal>(()));
    let note = note.await.unwrap();
    let of_length =
        |length: usize| ("x".repeat(length - r#"["",0.0,{}]"#.len()), 0.0, HashMap::new());
    for (key, payload, cause) in [
        ("k", of_length(101), "over the limit of 100 bytes"),
        ("k", (String::new(), f64::NAN, HashMap::new()), "does not read back"),
        ("k", (String::new(), 0.0, [((1, 1), 1)].into()), "not JSON"),
        ("", of_length(20), "cannot be empty"),
    ] {
        let mut transaction = ledger.pool().begin().await.unwrap();
        let enqueued = note.enqueue(&mut transaction, key, &payload).await.unwrap_err();
        transaction.commit().await.unwrap();
        for error in [enqueued, note.call(key, &payload).await.unwrap_err()] {
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
    assert_eq!(DB::count(ledger.pool(), CALLS).await, 0);
    assert_eq!(note.call("k", &of_length(100)).await.unwrap().into_value(), Some(()));
}

async fn a_store_that_is_down_sends_nothing<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, OPAQUE).await;
    shop.charge.call("warm", &1).await.unwrap().into_value().unwrap();
    run(&shop.ledger, "ALTER TABLE indoubt_calls RENAME TO elsewhere").await;
    assert!(matches!(shop.charge.call("k", &12).await, Err(Error::Database(_))));
    shop.ledger.pool().close().await;
    assert!(matches!(shop.charge.call("k", &12).await, Err(Error::Database(_))));
    assert!(shop.ledger.settle_due().await.is_err());
    assert_eq!(shop.bank.counts(), (1, 1));
}

async fn a_key_is_remembered_for_as_long_as_the_destination_keeps_it<DB: Db>(store: Store<DB>) {
    let (mut shop, mut limits) = (Shop::open(&store, OPAQUE).await, Limits::default());
    limits.keep_for = HOUR;
    shop.ledger = store.open(shop.clock.drives(Settings::new())).await;
    let policy = "destination = 'idempotency_key'\nkey_retention = '72h'";
    shop.charge = shop.bank.define(&shop.ledger, policy).limits(limits).await.unwrap();
    shop.call().await;
    assert_eq!(shop.after(HOUR.times(23)).await, "succeeded: charged 12");
    assert_eq!(shop.after(HOUR.times(48)).await, "succeeded: no result");
    assert_eq!((shop.call().await, shop.bank.counts()), ("succeeded: no result".into(), (1, 1)));
    super::settle_for(&shop.ledger, &shop.clock, HOUR.times(2)).await;
    assert_eq!(DB::count(shop.ledger.pool(), CALLS).await, 0);
}

async fn a_key_that_was_sent_some_other_way_blocks_failure_until_it_is_checked<DB: Db>(
    store: Store<DB>,
) {
    let shop = Shop::open(&store, KEYED).await;
    shop.bank.will(&[Fate::Answers(Signal::Rejected), Fate::Answers(Signal::Denied)]);
    let declined = shop.charge.with_wire_key("order-6".parse().unwrap()).call("j", &12).await;
    assert_eq!(summary(&declined.unwrap()), "failed: rejected");

    let charge = shop.charge.with_wire_key("order-7".parse().unwrap());
    charge.call("k", &12).await.unwrap().into_value();
    assert_eq!(summary(&shop.charge.cancel("k").await.unwrap()), "indeterminate: poll_after");
    assert_eq!(shop.after(HOUR).await, "indeterminate: cannot_repeat");
    assert_eq!(shop.overview().await.identities, ["order-7"]);
}

async fn a_definition_that_could_never_send_is_refused<DB: Db>(store: Store<DB>) {
    let (mut rules, mut limits, bank) = (Rules::default(), Limits::default(), Bank::default());
    (rules.lease, limits.hook_tries) = (Span::from_secs(1), 0);
    let ledger = store.open(Settings::new().rules(rules)).await;
    bank.define(&ledger, OPAQUE).await.unwrap();
    for (definition, cause) in [
        (bank.define(&ledger, OPAQUE), "`charge` is already defined"),
        (bank.define(&ledger, &format!("{OPAQUE}\nmin_attempt_time = '2s'")), "lease is too short"),
        (bank.define(&ledger, OPAQUE).limits(limits), "hook_tries"),
    ] {
        let error = definition.await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

async fn racing_callers_send_once_and_all_get_the_result<DB: Db>(store: Store<DB>) {
    let (bank, mut charges) = (Bank::default(), Vec::new());
    for _ in 0..2 {
        let ledger = store.open(Settings::new().wait(crate::ms(30_000))).await;
        charges.push(bank.define(&ledger, &format!("{OPAQUE}\ndeadline = '30s'")).await.unwrap());
    }
    let racers = (0..16).map(|racer| tokio::spawn(charges[racer % 2].call("k", &12)));
    for outcome in futures_util::future::join_all(racers).await {
        assert_eq!(summary(&outcome.unwrap().unwrap()), "succeeded: charged 12");
    }
    assert_eq!(bank.counts(), (1, 1));
}

/// Users may have stored this. Every later version must open it, so never edit the fixture.
async fn a_stored_call_opens<DB: Db>(store: Store<DB>) {
    let dump = concat!(
        include_str!("../../../../tests/fixtures/calls-v1.sql"),
        include_str!("../../../../tests/fixtures/calls-v1-moved.sql"),
    );
    run(&store.open(Settings::new()).await, dump).await;
    let shop = Shop::open(&store, KEYED).await;
    shop.after(HOUR).await;
    for (key, expected) in [
        ("k", "succeeded: charged 12"),
        ("ended", "succeeded: charged 1"),
        ("enqueued", "succeeded: charged 2"),
        ("review", "indeterminate: cannot_repeat"),
        ("moved", "indeterminate: policy_changed"),
    ] {
        assert_eq!(summary(&shop.charge.outcome(key).await.unwrap()), expected, "{key}");
    }
    assert_eq!(shop.bank.counts(), (2, 2));
}
