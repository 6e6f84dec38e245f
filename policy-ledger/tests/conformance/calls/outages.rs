use policy_ledger::{Settings, Signal};

use super::Fate::{Answers, ReplyLost, RequestLost};
use super::{KEYED, LOOKUP, OPAQUE, Shop, summary};
use crate::clock::{HOUR, MINUTE};
use crate::store::effects;
use crate::{Db, Store};

on_both!(
    an_outage_of_many_generations_leaves_no_doubt,
    an_outage_that_outlasts_the_limit_is_a_failure_only_if_nothing_can_land,
    each_ending_of_a_generation_leads_where_it_should,
    a_lookup_outwaits_an_outage_and_then_replaces_an_absent_write,
    a_call_that_no_worker_defines_still_ends,
);

async fn an_outage_of_many_generations_leaves_no_doubt<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, OPAQUE).await;
    shop.bank.held().is_down = true;
    assert_eq!(shop.call().await, "indeterminate: poll_after");
    assert_eq!(shop.after(HOUR.times(6)).await, "indeterminate: poll_after");
    let overview = shop.overview().await;
    // The waits double from a second, and then lie between 150 and 300 seconds.
    assert!((75..155).contains(&overview.status.attempt_generation), "{overview:?}");
    assert_eq!(overview.steps.len(), 2);
    assert_eq!(overview.status.effects.iter().next().unwrap().may_still_land, 0);

    shop.bank.held().is_down = false;
    assert_eq!(shop.after(MINUTE.times(5)).await, "succeeded: charged 12");
    assert_eq!((shop.bank.counts().1, effects(&shop.ledger).await), (1, 1));
}

async fn an_outage_that_outlasts_the_limit_is_a_failure_only_if_nothing_can_land<DB: Db>(
    store: Store<DB>,
) {
    let shop = Shop::open(&store, "destination = 'idempotency_key'\nkey_retention = '72h'").await;
    shop.bank.will(&[ReplyLost]);
    shop.charge.call("doubt", &1).await.unwrap().into_value();
    shop.bank.held().is_down = true;
    shop.call().await;
    assert_eq!(shop.after(HOUR.times(24) + MINUTE).await, "failed: failed_for_good");
    assert_eq!(summary(&shop.charge.outcome("doubt").await.unwrap()), "indeterminate: gave_up");
    assert_eq!(shop.bank.held().endings, [(1, "failed")]);

    shop.bank.held().is_down = false;
    shop.ledger.reopen_call(&shop.charge.id("doubt").unwrap(), "on-call").await.unwrap();
    shop.after(MINUTE).await;
    assert_eq!(summary(&shop.charge.outcome("doubt").await.unwrap()), "succeeded: charged 1");
    assert_eq!(shop.bank.counts().1, 1);
}

async fn each_ending_of_a_generation_leads_where_it_should<DB: Db>(_: Store<DB>) {
    use Signal::*;
    const CONDITIONAL: &str = "destination = 'conditional_write'";
    const ONCE: &str = "destination = 'idempotency_key'\ndelivery = 'at_most_once'";
    const AGAIN: &str = "destination = 'opaque'\ndelivery = 'at_least_once'";
    const CHARGED: &str = "succeeded: charged 12";
    const UNKNOWN: &str = "indeterminate: cannot_repeat";
    for (policy, fates, ending, counts) in [
        (OPAQUE, &[Answers(Denied), Answers(NotSent), Answers(RolledBack)][..], CHARGED, (4, 1)),
        (OPAQUE, &[Answers(Refused), Answers(Rejected)], "failed: rejected", (2, 0)),
        (OPAQUE, &[RequestLost], UNKNOWN, (1, 0)),
        (OPAQUE, &[Answers(Accepted)], "indeterminate: poll_after", (1, 0)),
        (AGAIN, &[ReplyLost], CHARGED, (2, 2)),
        (ONCE, &[ReplyLost], UNKNOWN, (1, 1)),
        (KEYED, &[ReplyLost, Answers(Denied), Answers(InProgress)], CHARGED, (4, 1)),
        (KEYED, &[Answers(IdentityConflict)], "failed: rejected", (1, 0)),
        (KEYED, &[ReplyLost, Answers(IdentityConflict)], UNKNOWN, (2, 1)),
        (KEYED, &[ReplyLost, Answers(Rejected)], CHARGED, (3, 1)),
        (
            KEYED,
            &[RequestLost, Answers(Rejected), Answers(ReplayedRejection)],
            "failed: rejected",
            (3, 0),
        ),
        (KEYED, &[RequestLost, Answers(Rejected), Answers(Rejected)], UNKNOWN, (3, 0)),
        (KEYED, &[ReplyLost, Answers(ReplayedError)], UNKNOWN, (2, 1)),
        (KEYED, &[RequestLost, Answers(ReplayedRejection)], "failed: rejected", (2, 0)),
        (KEYED, &[Answers(ResultUnavailable)], "succeeded: no result", (1, 0)),
        (CONDITIONAL, &[Answers(PreconditionFailed)], "failed: rejected", (1, 0)),
        (CONDITIONAL, &[ReplyLost, Answers(PreconditionFailed)], UNKNOWN, (2, 1)),
        (LOOKUP, &[ReplyLost], "succeeded: found", (1, 1)),
        (LOOKUP, &[RequestLost], CHARGED, (2, 1)),
        ("destination = 'lookup'", &[RequestLost], "indeterminate: absence_unproven", (1, 0)),
    ] {
        let store = Store::<DB>::new();
        let shop = Shop::open(&store, policy).await;
        shop.bank.will(fates);
        shop.call().await;
        assert_eq!(shop.after(HOUR).await, ending, "{policy} {fates:?}");
        assert_eq!(shop.bank.counts(), counts, "{policy} {fates:?}");
    }
}

async fn a_lookup_outwaits_an_outage_and_then_replaces_an_absent_write<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, LOOKUP).await;
    shop.bank.will(&[RequestLost]);
    shop.call().await;
    assert_eq!(shop.after(MINUTE.divided_by(2)).await, "indeterminate: poll_after");
    shop.bank.held().is_down = true;
    assert_eq!(shop.after(HOUR.times(3)).await, "indeterminate: poll_after");
    shop.bank.held().is_down = false;
    assert_eq!(shop.after(MINUTE.times(5)).await, "succeeded: charged 12");
    assert_eq!(shop.bank.counts(), (2, 1));
    // A paused worker could still contradict the lookup, and the hook would then run again.
    assert_eq!(shop.overview().await.payload.as_deref(), Some("12"));
}

async fn a_call_that_no_worker_defines_still_ends<DB: Db>(store: Store<DB>) {
    let shop = Shop::open(&store, KEYED).await;
    shop.enqueue().await;
    let stranger = store.open(shop.clock.drives(Settings::new())).await;
    for (hours, expected) in [
        (23, "indeterminate: poll_after"),
        (1, "failed: failed_for_good"),
        (24, "failed: hook_failed"),
    ] {
        shop.clock.skip(HOUR.times(hours));
        assert_eq!(stranger.settle_due().await.unwrap(), 0);
        assert_eq!(summary(&shop.charge.outcome("k").await.unwrap()), expected);
    }
    assert_eq!(shop.bank.counts(), (0, 0));
}
