use policy_ledger::fingerprint::{json, of_parts, raw};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn of(text: &str) -> policy_ledger::Intent {
    json(text.as_bytes()).unwrap()
}

#[test]
fn spelling_does_not_matter() {
    for same in [
        &[r#"{"a":1,"b":{"c":2,"d":[]}}"#, "\n{ \"b\": {\"d\": [ ], \"c\": 2},\r\n \"a\": 1 }"][..],
        &[r#""é/""#, r#""\u00e9\/""#],
        &["100", "1e2", "100.00", "1E+2", "0.001e5", "1000e-1"],
        &["0", "-0", "0.0", "0e99999999999999999999"],
    ] {
        assert!(same.iter().all(|text| of(text) == of(same[0])), "{same:?}");
    }
}

#[test]
fn meaning_does() {
    let different = [
        "[1,2]",
        "[2,1]",
        "[12]",
        "[[1],2]",
        "[[1,2]]",
        "1",
        "-1",
        "10",
        "0.1",
        "\"1\"",
        "\"1e0\"",
        "true",
        "\"true\"",
        "null",
        "{}",
        "[]",
        r#"{"a":null}"#,
        r#"{"a":1,"a":2}"#,
        r#"{"a":2,"a":1}"#,
        r#"{"a":2}"#,
        "0.10000000000000000001",
        "18446744073709551616",
        "18446744073709551617",
        "1e400",
        "1e401",
        "1e-400",
        "0",
        "1e99999999999999999999",
    ];
    let intents: std::collections::HashSet<_> = different.map(of).into();
    assert_eq!(intents.len(), different.len());
    assert_ne!(raw(b"{}"), raw(b"{ }"));
    assert_ne!(of_parts(&[b"a", b"bc"]), of_parts(&[b"ab", b"c"]));
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let nested = |depth: usize| json(("[".repeat(depth) + &"]".repeat(depth)).as_bytes());
    assert!(nested(64).is_ok() && json(format!(r#""\"{}""#, "[".repeat(99)).as_bytes()).is_ok());
    for depth in [65, 500_000] {
        assert!(nested(depth).unwrap_err().to_string().contains("nested more than 64 deep"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn numbers_are_one_intent_exactly_when_they_are_equal(a in -300i64..300, b in -300i64..300, zeros in 0usize..4) {
        let scaled = format!("{}e-{zeros}", b * 10i64.pow(zeros as u32));
        prop_assert_eq!(of(&a.to_string()) == of(&scaled), a == b);
        prop_assert_eq!(of(&b.to_string()), of(&scaled));
    }
}
