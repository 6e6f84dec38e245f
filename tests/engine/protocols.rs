use indoubt_tests::for_all;
use policy_core::Signal::{self, *};
use policy_core::protocol::http::{self, Head, Reply};
use policy_core::protocol::postgres::{self, Phase};
use policy_core::protocol::{AttemptMetadata, Key, KeyError, grpc, received_budget};
use policy_core::{AttemptEffect, Destination, Observation, Policy, RetryHint, Span};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::driver::{KEYED, policy, start};
use crate::{ms, test};

/// Sun, 06 Nov 1994 08:49:37 GMT.
const THEN: u64 = 784_111_777_000;

fn seen(changes: &str, method: &str, status: u16, change: impl FnOnce(&mut Reply<'_>)) -> Signal {
    let mut reply = Reply::new(method, status);
    change(&mut reply);
    judged(&policy(changes), &reply, &[], 0).signal()
}

fn judged(
    policy: &Policy,
    reply: &Reply<'_>,
    headers: &[(&str, &str)],
    unix_ms: u64,
) -> Observation {
    let header = |name: &str| headers.iter().find(|it| it.0 == name).map(|it| it.1);
    http::judge(policy, reply, &Head { header, unix_ms })
}

#[test]
fn a_success_is_judged_alike_with_and_without_the_short_cut() {
    // Any rule turns the short cut off.
    let policies = ["", KEYED, "destination = 'read_only'"].map(|changes| {
        [changes.into(), format!("{changes}\nreplies = [{{ status = 418, means = 'refused' }}]")]
            .map(|text: String| policy(&text))
    });
    let headers = [
        ("content-type", "application/grpc"),
        ("content-type", "text/html"),
        ("idempotent-result", "none"),
        ("retry-after", "5"),
        ("x-should-retry", "false"),
    ];
    let reply = (select(&["GET", "POST"]), select(&[200, 201, 202, 204]), 0..256_u32);
    let content = (vec(select(headers.to_vec()), 0..3), select(&["", "{}", r#"{"ok":false}"#]));
    let inputs = (0..policies.len(), reply, content);
    for_all(3_000, inputs, |(at, (method, status, bits), (headers, body))| {
        let mut reply = Reply::new(method, status);
        // Each is mostly unset, or few replies would take the short cut.
        let is_set = |flag: u32| bits % 16 == flag || bits / 16 == flag;
        reply.redirected = is_set(0);
        reply.moved = is_set(1);
        reply.body_lost = is_set(2);
        reply.body_too_large = is_set(3);
        reply.streamed = is_set(4);
        reply.needs_body = is_set(5);
        let header = |name: &str| headers.iter().find(|it| it.0 == name).map(|it| it.1);
        let content = http::Buffered::new(header, Some(body.as_bytes()), || 0);
        let [quick, whole] = policies[at].each_ref().map(|it| http::judge(it, &reply, &content));
        assert_eq!(quick, whole);
    });
}

fn retry_after(value: &str, date: &str, unix_ms: u64) -> RetryHint {
    let headers = [("retry-after", value), ("date", date)];
    judged(&Policy::default(), &Reply::new("POST", 429), &headers, unix_ms).hint()
}

#[test]
fn http_statuses_prove_only_what_they_promise() {
    let table: [(&[u16], Signal); 9] = [
        (&[200, 201, 204], Success),
        (&[202], Accepted),
        (&[301, 302, 303, 304, 307, 308], Redirected),
        (&[401, 403, 404, 405, 410, 413], Denied),
        (&[400, 402, 409, 422], Rejected),
        (&[421, 425, 429], Refused),
        (&[412], PreconditionFailed),
        (&[406, 408, 424, 444, 499, 500, 502, 503, 504], ServerError),
        (&[0, 100, 207, 600, u16::MAX], Unrecognised),
    ];
    for (statuses, signal) in table {
        for &status in statuses {
            assert_eq!(seen("", "POST", status, |_| ()), signal, "{status}");
        }
    }
}

#[test]
fn a_status_is_read_in_the_light_of_the_method_and_the_policy() {
    assert_eq!(seen(KEYED, "POST", 409, |_| ()), InProgress);
    assert_eq!(seen("destination = 'conditional_write'", "PUT", 409, |_| ()), PreconditionFailed);
    assert_eq!(seen("", "delete", 410, |_| ()), AlreadyGone);
    assert_eq!(seen("", "GET", 304, |_| ()), Success);
    assert_eq!(seen("refusal_statuses = [503]", "POST", 503, |_| ()), Refused);
    assert_eq!(seen("refusal_statuses = [503]", "POST", 429, |_| ()), ServerError);
    assert_eq!(seen("success_statuses = [303]", "POST", 303, |_| ()), Success);
    assert_eq!(seen("", "POST", 200, |reply| reply.body_lost = true), BodyLost);
    let assumed = ["HEAD", "PUT", "POST", "PATCH"]
        .map(|method| http::options_for(&policy(""), method, "/", false).assumed_destination);
    assert_eq!(
        assumed,
        [Destination::ReadOnly, Destination::Idempotent, Destination::Opaque, Destination::Opaque]
    );
}

#[test]
fn nothing_after_an_uninspected_redirect_proves_anything_about_a_write() {
    for status in [200, 404, 429] {
        assert_eq!(seen("", "POST", status, |reply| reply.redirected = true), Redirected);
    }
    assert_eq!(seen("", "GET", 200, |reply| reply.redirected = true), Success);
    assert_eq!(
        seen("success_statuses = [303]", "POST", 200, |reply| reply.redirected = true),
        Success
    );
    assert_eq!(http::observe_failure(true, false).signal(), NotSent);
    assert_eq!(http::observe_failure(true, true).signal(), ConnectionLost);
    assert_eq!(http::observe_failure(false, false).signal(), ConnectionLost);
}

#[test]
fn replay_and_should_retry_headers_refine_a_status() {
    let (replayed, retry) = (("idempotent-replayed", " True "), ("x-should-retry", "true"));
    for (changes, status, header, signal) in [
        (KEYED, 402, replayed, ReplayedRejection),
        (KEYED, 500, replayed, ReplayedError),
        ("", 402, replayed, Rejected),
        (KEYED, 400, retry, Refused),
        ("", 500, retry, ServerError),
    ] {
        let seen = judged(&policy(changes), &Reply::new("POST", status), &[header], 0);
        assert_eq!(seen.signal(), signal, "{status} {header:?}");
    }
    for (word, status, signal, hint) in
        [("false", 429, Refused, RetryHint::Stop), ("perhaps", 400, Rejected, RetryHint::Absent)]
    {
        let seen = judged(&policy(""), &Reply::new("POST", status), &[("x-should-retry", word)], 0);
        assert_eq!((seen.signal(), seen.hint()), (signal, hint));
    }
}

#[test]
fn a_reply_is_read_by_its_calls_destination_and_the_size_of_its_body() {
    let read = |reply: &mut Reply<'_>| reply.assumed_destination = Some(Destination::ReadOnly);
    assert_eq!(seen("", "POST", 202, read), Success);
    assert_eq!(seen("destination = 'opaque'", "POST", 202, read), Accepted);
    assert_eq!(seen("", "POST", 200, |reply| reply.body_too_large = true), ResultUnavailable);
    assert_eq!(seen("", "POST", 400, |reply| reply.body_too_large = true), Rejected);
}

#[test]
fn retry_after_reads_seconds_and_ignores_the_rest() {
    for (value, millis) in
        [("0", 0), ("0.503", 503), (" 120 ", 120_000), ("9999999999", 9_999_999_999_000)]
    {
        assert_eq!(retry_after(value, "", THEN), RetryHint::After(ms(millis)));
    }
    assert_eq!(retry_after(&"9".repeat(400), "", THEN), RetryHint::After(Span::MAX));
    for value in [
        "-1",
        "+3",
        "1000abc",
        "",
        "1e3",
        "Sun, 31 Nov 1994 08:49:37 GMT",
        "Sun, 06 Nov 1994 08:49:37 PST",
        "Tue, 29 Feb 2100 00:00:00 GMT",
    ] {
        assert_eq!(retry_after(value, "", THEN), RetryHint::Absent, "{value}");
    }
}

#[test]
fn retry_after_reads_all_three_date_forms() {
    for date in [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
    ] {
        assert_eq!(retry_after(date, "", THEN - 60_000), RetryHint::After(ms(60_000)), "{date}");
        assert_eq!(retry_after(date, "", THEN + 1), RetryHint::After(Span::ZERO));
        let by_the_servers_clock =
            retry_after(date, "Sun, 06 Nov 1994 08:49:07 GMT", THEN + 999_000);
        assert_eq!(by_the_servers_clock, RetryHint::After(ms(30_000)));
    }
    let leap_day = 1_835_395_200_000;
    assert_eq!(
        retry_after("Wednesday, 01-Mar-28 00:00:00 GMT", "", leap_day),
        RetryHint::After(Span::from_hours(24))
    );
}

#[test]
fn grpc_statuses_leave_room_for_a_completed_operation() {
    let effect = |code| grpc::observe(code, None).signal().effect();
    assert_eq!(effect(0), AttemptEffect::Committed);
    assert_eq!([1, 2, 4, 8, 11, 12, 13, 14, 15, 17].map(effect), [AttemptEffect::Unknown; 10]);
    assert_eq!([3, 5, 6, 7, 9, 10, 16].map(effect), [AttemptEffect::Absent; 7]);
    assert_eq!(
        [11, 12].map(|code| grpc::observe_from_server(code, None).signal()),
        [Invalid, Denied]
    );
    assert_eq!(
        grpc::observe(10, Some("250")),
        Observation::new(RolledBack).with_hint(RetryHint::After(ms(250)))
    );
    assert_eq!(["-1", "soon", ""].map(grpc::pushback), [RetryHint::Stop; 3]);
}

#[test]
fn grpc_timeouts_have_eight_digits_and_round_down() {
    assert_eq!(grpc::decode_timeout("99999999H"), Some(Span::from_hours(99_999_999)));
    assert_eq!(grpc::decode_timeout("1999n"), Some(Span::from_micros(1)));
    assert_eq!(["100000000S", "S", "5", "5s", "-5S"].map(grpc::decode_timeout), [None; 5]);
}

#[test]
fn postgres_errors_depend_on_whether_commit_was_sent() {
    use AttemptEffect::{Absent, Unknown};
    let effects = |code| {
        [Phase::BeforeCommit, Phase::Committing]
            .map(|phase| postgres::observe(code, phase).signal().effect())
    };
    for code in ["40001", "40P01", "08001", "08004", "53300", "57P03", "23505", "23503", "42601"] {
        assert_eq!(effects(Some(code)), [Absent, Absent], "{code}");
    }
    for code in ["40003", "08007"] {
        assert_eq!(effects(Some(code)), [Unknown, Unknown], "{code}");
    }
    for code in ["57014", "08000", "08003", "08006", "57P01", "57P02", "XX000", "?"] {
        assert_eq!(effects(Some(code)), [Absent, Unknown], "{code}");
    }
    assert_eq!(effects(None), [Absent, Unknown]);
    assert_eq!(postgres::observe(Some("23505"), Phase::Committing).signal(), PreconditionFailed);
}

#[test]
fn an_io_error_proves_nothing_unless_it_arose_while_connecting() {
    use std::io::{Error, ErrorKind};
    let signal = |kind| Observation::from(&Error::from(kind)).signal();
    assert_eq!(signal(ErrorKind::ConnectionRefused), NotSent);
    assert_eq!(signal(ErrorKind::ConnectionReset), ConnectionLost);
    assert_eq!(signal(ErrorKind::HostUnreachable), Unrecognised);
}

#[test]
fn keys_are_bounded_and_cannot_break_out_of_a_header() {
    assert!(Key::new(&"k".repeat(255)).is_ok());
    assert_eq!(Key::new(&"k".repeat(256)), Err(KeyError::TooLong));
    assert_eq!(Key::new("a\r\nX-Admin: 1"), Err(KeyError::NotPrintableAscii));
    assert_eq!(Key::from_header("\"\""), Err(KeyError::Empty));
    for broken in [r#""a"#, r#""a"b""#, r#""a\n""#] {
        assert_eq!(Key::from_header(broken), Err(KeyError::BadQuoting));
    }
    for_all(300, vec(select(vec!['a', ' ', '"', '\\', '~']), 1..8), |letters| {
        let key = Key::new(&String::from_iter(letters)).unwrap();
        assert_eq!(Key::from_header(&key.header_value().to_string()).as_ref(), Ok(&key));
        assert_eq!(Key::from_header(&key.quoted().to_string()).as_ref(), Ok(&key));
    });
}

#[test]
fn attempt_metadata_crosses_a_hop_and_is_capped_on_receipt() {
    let mut caller = start(KEYED);
    let second = caller.until(350).attempts()[1];
    let sent = AttemptMetadata::new(&caller.policy, &second);
    assert_eq!(sent.to_string(), "2; max=3; kind=retry; previous=timed_out");
    assert_eq!(AttemptMetadata::parse(&sent.to_string(), 3), Some(sent));
    let greedy = AttemptMetadata::parse("99999999999; max=0; x=y", 3);
    assert_eq!(greedy.map(|attempt| (attempt.ordinal, attempt.maximum)), Some((3, 3)));
    assert_eq!(["550", "-5"].map(received_budget), [Some(ms(550)), None]);
}

#[test]
fn any_header_text_is_survived() {
    let words = vec![
        "Sun",
        ",",
        " ",
        ":",
        "-",
        "Feb",
        "GMT",
        "0",
        "29",
        "99",
        "1969",
        "9999",
        "18446744073709551616",
        ".",
        "\"",
        "\\",
        ";",
        "max=",
        "H",
        "é",
    ];
    let text =
        prop_oneof![any::<String>(), vec(select(words), 0..16).prop_map(|words| words.concat())];
    for_all(2_000, (text, any::<u64>()), |(text, clock)| {
        assert_ne!(retry_after(&text, &text, clock), RetryHint::Stop);
        assert_ne!(retry_after("Sunday, 06-Nov-94 08:49:37 GMT", &text, clock), RetryHint::Absent);
        assert!(
            grpc::decode_timeout(&text)
                .is_none_or(|timeout| timeout <= Span::from_hours(99_999_999))
        );
        assert_ne!(grpc::pushback(&text), RetryHint::Absent);
        assert_ne!(postgres::observe(Some(&text), Phase::Committing).signal(), Success);
        assert!(Key::from_header(&text).ok().is_none_or(|key| key.as_str().is_ascii()));
        for value in [text.clone(), format!(" \"{text}\" ")] {
            let as_text = Key::from_header(&value).map(|key| key.to_string());
            assert_eq!(Key::text_from_header(&value).map(String::from), as_text);
        }
        assert!(received_budget(&text).is_none() || text.contains(|it: char| it.is_ascii_digit()));
        assert!(AttemptMetadata::parse(&text, 3).is_none_or(|attempt| attempt.maximum <= 3));
    });
}

#[test]
fn a_read_stays_a_read_unless_the_declared_destination_applies_every_copy() {
    use policy_core::Destination::{self, Fenced, Lookup, Opaque, ReadOnly};
    for &declared in Destination::ALL {
        let policy = policy_core::Policy::builder().destination(declared).build().unwrap();
        let expected =
            if [Fenced, Lookup, Opaque].contains(&declared) { declared } else { ReadOnly };
        assert_eq!(policy.contract(ReadOnly).destination(), expected);
        assert_eq!(policy.contract(Opaque).destination(), declared);
    }
}
