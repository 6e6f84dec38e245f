//! A served operation whose effects go through a client.

use std::future::ready;

use policy_ledger::policy_core::serving::fingerprint::wire_key;
use policy_ledger::{Effect, Error, Finding, Ledger, Refusal, Settings, Signal, Worker};
use policy_tokio::Client;

use super::Fate::{Answers, ReplyLost};
use super::{Bank, KEYED, OPAQUE, client};
use crate::clock::{Clock, MINUTE};
use crate::store::{EFFECT, effects};
use crate::{Db, Store, id, replayed, running, tea, unfinished};

on_both!(
    a_call_reports_for_its_effect,
    two_databases_send_two_keys,
    an_effect_that_an_earlier_release_sent_keeps_its_key,
    a_worker_finishes_with_the_transaction_or_not_at_all
);

async fn claim<DB: Db>(ledger: &Ledger<DB>, key: &str, clients: &[&Client]) -> Worker<DB> {
    let effect = |client: &&Client| {
        Effect::new(client.policy().contract(policy_ledger::Destination::Opaque), key)
    };
    let effects: Vec<_> = clients.iter().map(effect).collect();
    running(ledger.claim(&id(key), tea(), &effects, None).await)
}

/// The call's verdict, if it was made.
async fn send<DB: Db>(
    worker: &Worker<DB>,
    effect: usize,
    client: &Client,
    bank: &Bank,
) -> Option<&'static str> {
    let work =
        |attempt: policy_tokio::Attempt| ready(bank.take(effect == 0, attempt.key().as_str(), 1));
    let outcome = worker.send(effect, |options| client.run(work).options(options)).await.unwrap();
    outcome.map(|outcome| outcome.report().reason().name())
}

async fn a_call_reports_for_its_effect<DB: Db>(store: Store<DB>) {
    let (bank, [cards, mail]) = (Bank::default(), [KEYED, OPAQUE].map(client));
    let looking = bank.clone();
    let look = move |lookup: policy_ledger::Lookup| {
        assert!(looking.held().applied.contains_key(lookup.key().as_str()));
        ready(Finding::Unknown.into())
    };
    let ledger = store.open(Settings::new().reconciler(look)).await;
    bank.will(&[ReplyLost]);
    let first = claim(&ledger, "k", &[&cards, &mail]).await;
    assert_eq!(send(&first, 0, &cards, &bank).await, Some("repeat_harmless"));
    assert_eq!(unfinished(first.release().await), "reconciling");

    let second = claim(&ledger, "k", &[&cards, &mail]).await;
    assert_eq!(send(&second, 0, &cards, &bank).await, Some("committed"));
    bank.will(&[Answers(Signal::Refused)]);
    assert_eq!(send(&second, 1, &mail, &bank).await, Some("nothing_applied"));
    second.release().await.unwrap_err();

    let third = claim(&ledger, "k", &[&cards, &mail]).await;
    assert_eq!(send(&third, 0, &cards, &bank).await, None);
    assert_eq!(send(&third, 1, &mail, &bank).await, Some("committed"));
    assert_eq!(third.finish(b"done").await.unwrap().verdict.name(), "succeeded");
    assert_eq!(bank.counts(), (4, 2));
    assert_eq!(ledger.metrics().lookups, 1);
}

async fn two_databases_send_two_keys<DB: Db>(store: Store<DB>) {
    let (bank, cards) = (Bank::default(), client(KEYED));
    for store in [store, Store::new()] {
        let worker = claim(&store.open(Settings::new()).await, "k", &[&cards]).await;
        assert_eq!(send(&worker, 0, &cards, &bank).await, Some("committed"));
    }
    assert_eq!(bank.counts(), (2, 2));
}

async fn an_effect_that_an_earlier_release_sent_keeps_its_key<DB: Db>(store: Store<DB>) {
    const UNREADABLE_THEN: &str =
        r#"SELECT COUNT(*) FROM indoubt_operations WHERE machine LIKE '{"format":2,%'"#;
    let (bank, cards) = (Bank::default(), client(KEYED));
    let ledger = store.open(Settings::new()).await;
    let first = claim(&ledger, "k", &[&cards, &cards]).await;
    first.dispatch(0).await.unwrap();
    bank.take(true, wire_key(&["acme", "order", "k", "0"]).as_str(), 1).unwrap();
    first.release().await.unwrap_err();

    let second = claim(&ledger, "k", &[&cards, &cards]).await;
    send(&second, 0, &cards, &bank).await.unwrap();
    assert_eq!((bank.counts(), DB::count(ledger.pool(), UNREADABLE_THEN).await), ((2, 1), 0));
    send(&second, 1, &cards, &bank).await.unwrap();
    assert_eq!(DB::count(ledger.pool(), UNREADABLE_THEN).await, 1);
}

async fn a_worker_finishes_with_the_transaction_or_not_at_all<DB: Db>(store: Store<DB>) {
    let (bank, cards, clock) = (Bank::default(), client(KEYED), Clock::new());
    let ledger = store.open(clock.drives(Settings::new())).await;
    let finish = async |worker: &Worker<DB>, commits: bool| {
        let mut transaction = ledger.pool().begin().await.unwrap();
        DB::execute(&mut transaction, EFFECT).await.unwrap();
        let ended = worker.finish_in(&mut transaction, b"done").await;
        if commits { transaction.commit().await } else { transaction.rollback().await }.unwrap();
        ended
    };
    let stale = claim(&ledger, "k", &[&cards]).await;
    clock.skip(MINUTE);
    let worker = claim(&ledger, "k", &[&cards]).await;
    send(&worker, 0, &cards, &bank).await.unwrap();
    assert!(matches!(finish(&stale, true).await, Err(Error::Refused(Refusal::Stale))));
    finish(&worker, false).await.unwrap();
    assert_eq!(ledger.record(&id("k")).await.unwrap().result(), None);

    finish(&worker, true).await.unwrap();
    assert!(matches!(finish(&worker, true).await, Err(Error::Refused(Refusal::Stale))));
    let ended = replayed(ledger.begin(&id("k"), tea()).await);
    assert_eq!((ended.result.as_deref(), effects(&ledger).await), (Some(&b"done"[..]), 1));
}
