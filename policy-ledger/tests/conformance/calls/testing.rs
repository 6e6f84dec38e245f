//! What a user's own tests are given.

use std::future::pending;
use std::time::Duration;

use policy_ledger::durable::{Outcome, Sending, Stage};
use policy_ledger::testing::Clock;
use policy_ledger::{Settings, Signal, Verdict};

use super::{Bank, OPAQUE, client, summary};
use crate::{Db, Store};

on_both!(a_process_dies_and_a_day_passes);

async fn a_process_dies_and_a_day_passes<DB: Db>(store: Store<DB>) {
    let clock = Clock::new();
    let dying = store.open(Settings::new().clock(&clock)).await;
    let (has_sent, mut sent) = tokio::sync::mpsc::unbounded_channel();
    let hang = move |_: u32, _: Sending| {
        has_sent.send(()).unwrap();
        pending::<Result<String, Signal>>()
    };
    let charge = dying.define("charge", client(OPAQUE)).run(hang).await.unwrap();
    tokio::spawn(charge.call("k", &12));
    sent.recv().await.unwrap();

    let ledger = store.open(Settings::new().clock(&clock)).await;
    let charge = Bank::default().define(&ledger, OPAQUE).await.unwrap();
    assert_eq!(ledger.settle_due().await.unwrap(), 0);
    clock.advance(Duration::from_secs(24 * 3_600));
    ledger.settle_due().await.unwrap();
    assert_eq!(charge.outcome("k").await.unwrap().report().stage, Stage::Review);
}

#[test]
fn ready_made_outcomes_agree_with_their_names() {
    for (outcome, stage, expected) in [
        (Outcome::succeeded("paid".to_owned()), Stage::Ended, "succeeded: paid"),
        (Outcome::failed(None), Stage::Ended, "failed: rejected"),
        (Outcome::pending(), Stage::Pending, "indeterminate: poll_after"),
        (Outcome::waiting(), Stage::Waiting, "indeterminate: poll_after"),
        (Outcome::in_review(), Stage::Review, "indeterminate: cannot_repeat"),
    ] {
        assert_eq!((outcome.report().stage, &*summary(&outcome)), (stage, expected));
    }
    let declined = Outcome::failed(Some(402));
    assert_eq!(declined.verdict(), Verdict::Failed);
    assert!(matches!(declined, Outcome::Failed { returned: Some(402), .. }));
}
