use policy_core::Policy;
use policy_core::policy::LintCode::{self, *};
use policy_core::policy::{SegmentKind, Severity};

use crate::driver::{KEYED, policy, start};
use crate::test;

fn codes(changes: &str) -> Vec<LintCode> {
    let jittered = if changes.contains("jitter") { "" } else { "backoff.jitter = 'equal'" };
    policy(&format!("{changes}; {jittered}")).lint().map(|lint| lint.code()).collect()
}

#[test]
fn each_finding_appears_just_past_its_bound() {
    let table = [
        (
            NoRoomForAttempt,
            "attempt_timeout = 999; min_attempt_time = 901",
            "attempt_timeout = 999; min_attempt_time = 900; max_attempts = 1",
        ),
        (
            UnsafeHedge,
            "destination = 'fenced'; hedge.after = 9",
            "destination = 'idempotent'; hedge.after = 9",
        ),
        (
            EffectivelyOnceUnsupported,
            "destination = 'lookup'; delivery = 'effectively_once'",
            "destination = 'lookup'; delivery = 'effectively_once'; settle_time = 900",
        ),
        (
            KeyRetentionTooShort,
            "destination = 'idempotency_key'; key_retention = 1299",
            "destination = 'idempotency_key'; key_retention = 1300",
        ),
        (AttemptsNeverFit, "max_attempts = 7", "max_attempts = 6"),
        (NoJitter, "backoff.jitter = 'none'", "backoff.jitter = 'none'; max_attempts = 1"),
        (NoRetryBudget, "retry_budget = false", "retry_budget = false; max_attempts = 1"),
        (
            StackedRetries,
            "destination = 'idempotent'; layers = [{ attempts = 2 }]",
            "destination = 'idempotent'; layers = [{ attempts = 2 }]; max_attempts = 1",
        ),
        (
            AtMostOnceInBrowser,
            "browser = true; delivery = 'at_most_once'",
            "browser = true; destination = 'idempotency_key'; key_retention = '1h'",
        ),
        (
            DuplicatesAccepted,
            "delivery = 'at_least_once'",
            "delivery = 'at_least_once'; destination = 'idempotent'",
        ),
        (HedgeNeverFires, "hedge.after = 300", "hedge.after = 299"),
        (DoubtfulRefusal, "refusal_statuses = [429, 504]", "refusal_statuses = [429, 503]"),
        (AttemptTimeoutIgnored, "attempt_timeout = 1001", "attempt_timeout = 1000"),
        (BackoffNeverGrows, "backoff.max = 49", "backoff.max = 50"),
        (
            PrivacyCutsRetention,
            "retention = { duplicate_risk = 9, privacy_maximum = 8, identity_is_sensitive = true }",
            "retention = { duplicate_risk = 9, privacy_maximum = 8 }",
        ),
        (
            LayerRepeatsBlindly,
            "layers = [{ attempts = 2 }]; max_attempts = 1",
            "layers = [{ attempts = 1 }]; max_attempts = 1",
        ),
        (SettleTimeTooShort, "settle_time = 99", "settle_time = 100"),
        (KeyRetentionAssumed, KEYED, "api = 'stripe'"),
        (
            ReplyRuleNeverMatches,
            "replies = [{ status = '4xx', means = 'rejected' }, { status = 409, means = 'refused' }]",
            "replies = [{ status = 409, means = 'refused' }, { status = '4xx', means = 'rejected' }]",
        ),
        (
            ReplyRuleTrustsServerError,
            "replies = [{ field = '/error', means = 'rejected' }]",
            "replies = [{ status = 200, field = '/error', means = 'rejected' }]",
        ),
    ];
    assert!(table.iter().map(|row| &row.0).eq(LintCode::ALL));
    for (code, bad, good) in table {
        assert_eq!((codes(bad), codes(good)), (vec![code], vec![]));
        assert_eq!(policy(bad).validate().is_err(), code.severity() == Severity::Error);
    }
    assert_eq!(codes("cleanup_reserve = '1s'"), [NoRoomForAttempt]);
    assert_eq!(Policy::default().lint().count(), 0);
}

#[test]
fn key_retention_must_cover_redelivery_too() {
    let finding =
        policy(&format!("{KEYED}; key_retention = '1h'; retention.duplicate_risk = '3d'"))
            .validate()
            .unwrap_err();
    assert_eq!(
        finding.to_string(),
        "The destination may forget a key while repeats can still arrive. It has 1h and needs 72h."
    );
}

#[test]
fn layers_and_their_hedges_multiply() {
    assert_eq!(policy("layers = [{ attempts = 2 }, { attempts = 4 }]").amplification(), 24);
    let hedged = policy("layers = [{ attempts = 2, hedges = 1 }]; hedge.after = 9");
    assert_eq!(hedged.amplification(), 12);
    let polling =
        |more: &str| policy(&format!("destination = 'idempotency_key'\n{more}")).amplification();
    assert_eq!(
        polling(
            "deadline = '30s'; poll = { interval = '1s', max = 15 }\nlayers = [{ attempts = 2 }]"
        ),
        (3 + 15) * 2
    );
    // Polls go at 1 s, 2 s and 3 s, and one more at the last moment that leaves it time.
    assert_eq!(polling("poll.interval = '1s'\ndeadline = '4s'"), 3 + 4);
    assert_eq!(polling("max_attempts = 1"), 1);
}

#[test]
fn the_worst_case_spends_the_deadline_on_timeouts_and_delays_as_a_silent_call_does() {
    // Of 1 s, 100 ms is in reserve. The delays are 50, 100, 200 and 400 ms.
    for (changes, expected) in [
        (KEYED, &[(0, 300), (350, 300), (750, 150)][..]),
        ("destination = 'opaque'", &[(0, 900)]),
        (
            "destination = 'read_only'; max_attempts = 9; attempt_timeout = 70",
            &[(0, 70), (120, 70), (290, 70), (560, 70)],
        ),
    ] {
        let mut driver = start(changes);
        driver.silence();
        let timeouts = driver.attempts().into_iter().map(|it| it.timeout.as_millis());
        assert_eq!(driver.sends().into_iter().zip(timeouts).collect::<Vec<_>>(), expected);
        let attempts = driver.policy.worst_case().filter(|it| it.kind == SegmentKind::Attempt);
        let drawn = attempts.map(|it| (it.start.as_millis(), it.length.as_millis()));
        assert_eq!(drawn.collect::<Vec<_>>(), expected, "{changes}");
    }
}

#[test]
fn a_rule_that_reads_the_body_of_a_reply_with_none_never_matches() {
    let rules = "replies = [{ status = 400, means = 'denied' }, { status = 204, field = '/ok', means = 'rejected' }]";
    let lint = policy(&format!("{rules}; backoff.jitter = 'full'")).lint().next().unwrap();
    assert_eq!((lint.code(), lint.path().to_string()), (ReplyRuleNeverMatches, "replies.1".into()));
}

#[test]
fn a_count_that_is_too_large_to_hold_is_not_printed_as_exact() {
    let layers = format!("layers = [{}]", "{ attempts = 1000, hedges = 100 },".repeat(8));
    let stacked = policy(&layers).lint().find(|lint| lint.code() == StackedRetries).unwrap();
    assert!(!stacked.to_string().contains(&u64::MAX.to_string()), "{stacked}");
}

#[test]
fn the_worst_case_makes_no_retry_that_could_outlast_the_key() {
    let attempts = |retention: &str| {
        let text = format!("destination = 'idempotency_key'\ndeadline = '10m'\n{retention}");
        let document = policy_core::policy::Document::from_bytes(text.as_bytes()).unwrap();
        document.policy().worst_case().filter(|it| it.kind == SegmentKind::Attempt).count()
    };
    assert_eq!(["", "key_retention = '24h'"].map(attempts), [1, 3]);
}

#[test]
fn the_worst_case_says_why_it_stops_and_whether_a_post_is_repeated() {
    use policy_core::call::Suppression::{AtMostOnce, AttemptsExhausted, UnsafeToRepeat};
    let post = |delivery: &str| {
        let text = format!("delivery = '{delivery}'");
        let document = policy_core::policy::Document::from_bytes(text.as_bytes()).unwrap();
        let outcome = document.policy().worst_outcome(policy_core::Destination::Opaque).unwrap();
        (outcome.attempts, outcome.stopped_by.unwrap())
    };
    assert_eq!(
        ["safe", "at_most_once", "at_least_once"].map(post),
        [(1, UnsafeToRepeat), (1, AtMostOnce), (3, AttemptsExhausted)]
    );
}
