use indoubt_tests::for_all;
use policy_core::{Ratio, Span, SpanError};
use proptest::prelude::*;

use crate::{ms, test};

#[test]
fn durations_are_read_as_people_write_them() {
    for (text, millis) in [
        ("250ms", 250),
        ("250", 250),
        (" 1 s ", 1_000),
        ("1\u{A0}s", 1_000),
        ("1.5s", 1_500),
        (".5 Seconds", 500),
        ("2m", 120_000),
        ("2 MIN", 120_000),
        ("1h 30m", 5_400_000),
        ("1m30s", 90_000),
        ("1d", 86_400_000),
        ("3000µs", 3),
    ] {
        assert_eq!(text.parse(), Ok(ms(millis)), "{text}");
    }
}

#[test]
fn a_bad_duration_names_its_fault() {
    for (text, error) in [
        ("", SpanError::Empty),
        ("-1s", SpanError::Negative),
        ("1,5s", SpanError::Comma),
        ("soon", SpanError::BadNumber),
        ("1.2.3s", SpanError::BadNumber),
        ("1 fortnight", SpanError::BadUnit),
        ("1m30", SpanError::BadUnit),
        ("1 000", SpanError::BadUnit),
    ] {
        assert_eq!(text.parse::<Span>(), Err(error), "{text}");
    }
}

#[test]
fn every_span_survives_being_written_and_read() {
    for_all(500, prop_oneof![any::<u64>(), (0..100_000_u64).prop_map(|n| n * 500_000)], |micros| {
        let span = Span::from_micros(micros);
        assert_eq!(span.to_string().parse(), Ok(span));
    });
}

#[test]
fn a_ratio_of_a_span_is_exact() {
    for_all(500, (any::<u64>(), any::<u32>()), |(micros, millionths)| {
        let exact = u128::from(micros) * u128::from(millionths) / 1_000_000;
        let share = Ratio::from_millionths(millionths).of(Span::from_micros(micros));
        assert_eq!(share.as_micros(), u64::try_from(exact).unwrap_or(u64::MAX));
    });
}
