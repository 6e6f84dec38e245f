use indoubt_tests::for_all;
use policy_core::policy::{Api, Document, Kind, MAX_POLICY_BYTES, Setting};
use policy_core::{Backoff, Destination, Jitter, Policy, Ratio, Span};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{ms, test};

const TOML: &str = "version = 'v7'\ndeadline = '1.5s'\nmax_attempts = 4\ndestination = 'idempotency_key'\nkey_retention = '2h'\nrefusal_statuses = [429]\n[backoff]\nbase = '25ms'\nmax = '200ms'\njitter = 'equal'\n[hedge]\npercentile = 95\n";
const EVERY_RULE_KEY: &str = "replies = [
  { status = [200, '4xx'], method = 'POST', field = '/a', equals = [7, false, 'x'], without = '/b', means = 'rejected' },
  { streamed = true, path = ['/a/*', '*/b'], header = 'x-a', contains = 'y', means = 'refused', retry = false, retry_after = '2s' },
]\n";

fn read(bytes: impl AsRef<[u8]>) -> Policy {
    Document::from_bytes(bytes.as_ref()).unwrap().policy().clone()
}

fn error(bytes: impl AsRef<[u8]>) -> String {
    Document::from_bytes(bytes.as_ref()).unwrap_err().to_string()
}

#[test]
fn a_file_and_the_builder_give_the_same_policy() {
    let built = Policy::builder()
        .version("v7")
        .deadline(ms(1_500))
        .max_attempts(4)
        .destination(Destination::IdempotencyKey)
        .key_retention(std::time::Duration::from_secs(7_200))
        .refusal_statuses(&[429])
        .backoff(Backoff::new(ms(25), ms(200), Jitter::Equal))
        .hedge_percentile(Ratio::percent(95));
    assert_eq!(read(TOML), built.build().unwrap());
    assert_eq!(read("{}"), Policy::default());
}

#[test]
fn files_as_people_save_them_give_the_same_policy() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{TOML}").encode_utf16().flat_map(unit).collect()
    };
    let json = r#"{"version": "v7", "deadline": 1500, "maxAttempts": "4", "Destination": "IdempotencyKey", "settleTime": null,
        "key-retention": "120 min", "refusalStatuses": ["429"], "backoff": {"base": 25, "max": "0.2 S", "jitter": " EQUAL "}, "hedge": {"percentile": "95%"}}"#;
    for variant in [
        format!("\u{FEFF}{TOML}").into_bytes(),
        TOML.replace('\n', "\r\n").into_bytes(),
        TOML.replace('\n', "\r").into_bytes(),
        TOML.replace("1.5s", "1.5 s")
            .replace("max_attempts = 4", "MAX_ATTEMPTS = 4.0")
            .into_bytes(),
        [b"# caf\xE9\n", TOML.as_bytes()].concat(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        json.into(),
    ] {
        assert_eq!(read(&variant), read(TOML), "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_byte_that_is_not_utf_8_is_harmless_in_a_comment_and_refused_in_a_value() {
    let rule = "[[replies]]\ncontains = 'Refusé \u{FFFD}'\nmeans = 'rejected'";
    assert!(serde_json::to_string(&read(rule)).unwrap().contains("Refusé \u{FFFD}"));
    let rule = rule.replace('\u{FFFD}', "#");
    assert_eq!(read([b"# caf\xE9\n", rule.as_bytes(), b" # \xFF"].concat()), read(rule));
    for latin_1 in [&b"# caf\xE9\nversion = '# Refus\xE9'"[..], b"{\n\"version\": \"# Refus\xE9\"}"]
    {
        let refusal = Document::from_bytes(latin_1).unwrap_err();
        assert_eq!(refusal.position.map(|at| at.line), Some(2), "{refusal}");
        assert!(refusal.message.contains("as UTF-8"), "{refusal}");
    }
    let unmarked: Vec<u8> = TOML.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(error(unmarked).contains("as UTF-8"));
}

#[test]
fn a_fault_is_named_with_its_line_path_and_a_suggestion() {
    for (text, message) in [
        ("\nmax_atempts = 3", "line 2: max_atempts: unknown key; did you mean `max_attempts`?"),
        ("retries = 3", "line 1: retries: unknown key; did you mean `max_attempts`?"),
        ("jitter = 'full'", "line 1: jitter: unknown key; did you mean `backoff.jitter`?"),
        ("[[reply]]\nstatus = 200", "line 1: reply: unknown key; did you mean `replies`?"),
        ("[backof]", "line 1: backof: unknown key; did you mean `backoff`?"),
        (
            "[backoff]\ndeadline = 1",
            "line 2: backoff.deadline: this belongs outside this table, above its heading",
        ),
        (
            "{\n\"backoff\": {\n\"jitter\": \"ful\"}}",
            "line 3: backoff.jitter: unknown value; did you mean \"full\"?",
        ),
        ("max_attempts = 0", "line 1: max_attempts: must be a whole number from 1 to 1000"),
        ("max_attempts = 2.5", "line 1: max_attempts: must be a whole number from 1 to 1000"),
        ("max_attempts = -1", "line 1: max_attempts: must be a whole number from 1 to 1000"),
        ("deadline = -5", "line 1: deadline: must be a duration from 1ms to 168h"),
        ("deadline = 1e300", "line 1: deadline: must be a duration from 1ms to 168h"),
        ("deadline = nan", "line 1: deadline: must be a duration from 1ms to 168h"),
        (
            "deadline = '1 month'",
            "line 1: deadline: the unit of a duration must be us, ms, s, m, h, d, w or y",
        ),
        ("retry_budget.ratio = 10", "line 1: retry_budget.ratio: must be a number from 0 to 5"),
        (
            "refusal_statuses = [200]",
            "line 1: refusal_statuses: must be a list of up to 16 statuses from 400 to 599",
        ),
        ("key_header = 'a: b'", "line 1: key_header: must be a header's name, of up to 64 bytes"),
        (
            "[[layers]]\n[[layers]]\nattempts = 0",
            "line 3: layers.1.attempts: must be a whole number from 1 to 1000",
        ),
        (
            "[classes.a]\ndeadlin = 1",
            "line 2: classes.a.deadlin: unknown key; did you mean `deadline`?",
        ),
        ("{\"deadline\": 1, \"Deadline\": 2}", "line 1: Deadline: this is set twice"),
        ("timeout_ms = 3", "line 1: timeout_ms: unknown key; did you mean `deadline`?"),
        ("hedge.delay = 3", "line 1: hedge.delay: unknown key; did you mean `hedge.after`?"),
        (
            "[[layers]]\nmax_attempts = 3",
            "line 2: layers.0.max_attempts: unknown key; did you mean `layers.attempts`?",
        ),
        ("version = 1.2", "line 1: version: this is text, so put it in quotes"),
        ("version = 2026-12-01", "line 1: version: this is text, so put it in quotes"),
        (
            "retention.audit = '6M'",
            "line 1: retention.audit: M could mean minutes or months; write m for minutes, or use days",
        ),
        ("// ours\n{}", "line 1: JSON cannot have comments; remove them, or use TOML"),
        ("format = 2", "line 1: format: this version reads policy format 1"),
        ("{\"deadline\": ", "line 1: the JSON is cut short"),
        (" \n", "the file is empty"),
    ] {
        assert_eq!(error(text), message);
    }
}

#[test]
fn the_quotes_that_a_message_suggests_mend_the_file() {
    for (text, bare) in [
        ("deadline = 5s", "5s"),
        ("deadline = 1.5 s # agreed", "1.5 s"),
        ("destination = opaque", "opaque"),
        ("destination = idempotency_key\nmax_attempts = 2", "idempotency_key"),
        ("backoff = { jitter = full, base = 40 }", "full"),
        ("backoff = { base = 40, jitter = none }", "none"),
        ("[retry_budget]\nratio = 20%", "20%"),
        ("browser = True", "True"),
        ("key_paths = [\n  /v1,\n]", "/v1"),
        ("key_paths = [/v1/charges]", "/v1/charges"),
    ] {
        let quoted = format!("\"{bare}\"");
        assert!(error(text).contains(&quoted), "{}", error(text));
        assert_ne!(read(text.replace(bare, &quoted)), Policy::default());
    }
}

#[test]
fn no_damage_to_a_file_brings_out_a_parsers_own_words() {
    let toml = "deadline = \"1s\" # ours\nrefusal_statuses = [429, 503]\nhedge = { max = 2 }\n[backoff]\nbase = 1.5";
    let json = r#"{"deadline": "1s", "refusal_statuses": [429, 503], "hedge": {"enabled": true}}"#;
    let mut refused = 0;
    for text in [toml, json] {
        for (at, stray) in
            (0..text.len()).flat_map(|at| "\"'\\=,:[]{}.x_ \n".chars().map(move |it| (at, it)))
        {
            let damaged = format!("{}{stray}{}", &text[..at], &text[at + 1..]);
            let (Some(theirs), Err(ours)) =
                (parsers_words(&damaged), Document::from_bytes(damaged.as_bytes()))
            else {
                continue;
            };
            assert!(!ours.message.contains(&theirs), "{damaged}: {ours}");
            refused += 1;
        }
    }
    assert!(refused > 1_000, "{refused}");
}

fn parsers_words(text: &str) -> Option<String> {
    if text.trim_start().starts_with('{') {
        let message = serde_json::from_str::<serde_json::Value>(text).err()?.to_string();
        return Some(message.split_once(" at line")?.0.to_owned());
    }
    Some(toml::from_str::<toml::Table>(text).err()?.message().to_owned())
}

#[test]
fn limits_are_refused_just_past_the_bound() {
    let padded = |bytes: usize| format!("#{}", " ".repeat(bytes - 1));
    assert_eq!(read(padded(MAX_POLICY_BYTES)), Policy::default());
    assert_eq!(error(padded(MAX_POLICY_BYTES + 1)), "the file is over the limit of 65536 bytes");
    let classes = |count| (0..count).map(|n| format!("[classes.c{n}]\n")).collect::<String>();
    assert_eq!(Document::from_bytes(classes(64).as_bytes()).unwrap().classes().count(), 64);
    assert!(error(classes(65)).contains("64 classes"));
    assert_eq!(read("[[layers]]\n".repeat(8)).layers().count(), 8);
    assert!(error("[[layers]]\n".repeat(9)).contains("at most 8 layers"));
    for deep in [
        format!("a = {}", "[".repeat(20_000)),
        "{\"a\":".repeat(9_000),
        format!("{} = 1", "a.".repeat(9_000) + "a"),
    ] {
        assert!(error(&deep).contains("nested"), "{}", error(&deep));
    }
}

#[test]
fn a_class_overrides_the_top_level_and_rederives_its_defaults() {
    let text = "version = 'v1'\nhedge.after = 10\n[classes.probe]\ndeadline = 300\nhedge = false\n[classes.append]\nbreaker = {}";
    let document = Document::from_bytes(text.as_bytes()).unwrap();
    let probe = document.class("probe").unwrap();
    assert_eq!(probe.version(), Some("v1"));
    assert_eq!(probe.timing().attempt_timeout, ms(100));
    assert_eq!(probe.hedges(), 0);
    assert_eq!((document.class("Append").unwrap().hedges(), document.class("other")), (1, None));
}

#[test]
fn a_default_never_undercuts_a_given_setting() {
    assert_eq!(read("backoff.base = '5s'").backoff().max(), Span::from_secs(5));
    let shared = policy_core::Shared::new(&read("retry_budget.initial = 500"), 0);
    assert_eq!(shared.retries_in_hand(), 500);
}

#[test]
fn every_setting_survives_being_written_and_read() {
    let line = |(setting, high): (Setting, bool)| {
        let value = match setting.kind() {
            Kind::Duration(low, top) => format!("'{}'", if high { top } else { low }),
            Kind::Count(low, top) => (if high { top } else { low }).to_string(),
            Kind::Ratio(low, top) => (if high { top } else { low }).to_string(),
            Kind::Flag => high.to_string(),
            Kind::Choice(names) => format!("'{}'", names[usize::from(high)]),
            Kind::Statuses(low, top) => format!("[{low}, {top}]"),
            _ if matches!(setting, Setting::KeyField | Setting::KeyPaths) => "'/text'".to_owned(),
            _ => "'text'".to_owned(),
        };
        match setting.table_and_key() {
            ("layers", key) => ("layers", format!("layers = [{{ {key} = {value} }}]\n")),
            ("replies", _) => ("replies", EVERY_RULE_KEY.to_owned()),
            _ => (setting.name(), format!("{setting} = {value}\n")),
        }
    };
    for_all(200, vec((select(Setting::ALL), any::<bool>()), 0..30), |chosen| {
        let lines: std::collections::BTreeMap<_, _> = chosen.into_iter().map(line).collect();
        let policy = read("#\n".to_owned() + &lines.into_values().collect::<String>());
        assert_eq!(read(serde_json::to_string(&policy).unwrap()), policy);
        assert_eq!(read(toml::to_string(&policy).unwrap()), policy);
        let total = policy.worst_case().fold(Span::ZERO, |sum, segment| sum + segment.length);
        assert_eq!(total, policy.timing().deadline);
    });
}

#[test]
fn a_damaged_file_is_read_or_refused_with_a_cause() {
    for_all(500, vec((0..TOML.len(), any::<u8>()), 1..4), |damage| {
        let mut bytes = TOML.as_bytes().to_vec();
        damage.into_iter().for_each(|(index, byte)| bytes[index] = byte);
        assert!(Document::from_bytes(&bytes).err().is_none_or(|error| !error.message.is_empty()));
    });
}

#[test]
fn the_reference_lists_every_setting_and_its_example_is_clean() {
    let page = include_str!("../../docs/policy.md");
    for name in Setting::NAMES.iter().chain(policy_core::policy::LintCode::NAMES) {
        let (page, name) = match name.strip_prefix("replies.") {
            Some(key) => (include_str!("../../docs/apis.md"), key),
            None => (page, *name),
        };
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
    let example = page.split("```").nth(1).unwrap().trim_start_matches("toml");
    let document = Document::from_bytes(example.as_bytes()).unwrap();
    assert_eq!(document.policy().lint().chain(document.class("probe").unwrap().lint()).count(), 0);
}

#[test]
fn dotted_keys_and_long_units_are_understood() {
    let json =
        r#"{"format": "1", "backoff.base": 25, "retention.audit": "7y", "key_retention": "1w"}"#;
    assert_eq!(
        read(json),
        read("backoff.base = 25\nretention.audit = '2555d'\nkey_retention = '7d'")
    );
}

#[test]
fn a_class_can_drop_a_setting_that_it_would_inherit() {
    let text = "settle_time = 5\n[classes.email]\nsettle_time = 'none'";
    let document = Document::from_bytes(text.as_bytes()).unwrap();
    assert_eq!(document.class("email"), Some(&Policy::default()));
    assert_eq!(error("deadline = 'none'").split(':').nth(1), Some(" deadline"));
}

#[test]
fn text_pasted_from_chat_is_read_or_its_fault_is_named() {
    let read =
        |text: &str| Document::from_bytes(text.as_bytes()).map_err(|error| error.to_string());
    for inside in ["max_attempts = 7", r#"{"max_attempts": 7}"#] {
        assert_eq!(read(&format!("```toml\n{inside}\n```\n")).unwrap().policy().max_attempts(), 7);
    }
    assert!(read("\n```\nmax_attempts = 0\n```").unwrap_err().starts_with("line 3"));
    assert!(read("deadline =\u{A0}'1s'").unwrap_err().contains("an unusual space"));
    assert!(read("{\u{201C}deadline\u{201D}: 5}").unwrap_err().contains("a curly quote"));
}

#[test]
fn a_bad_reply_rule_is_refused_at_its_line_with_a_way_to_mend_it() {
    for (rule, line, advice) in [
        ("status = 200\nmeans = 'rejectd'", 4, "did you mean \"rejected\""),
        ("stauts = 200", 3, "did you mean `replies.status`"),
        ("status = 20", 3, "a status from 200 to 599"),
        ("field = 'error.code'", 3, "a JSON pointer, such as \"/error/code\""),
        ("header = 'x: y'", 3, "no spaces or colons"),
        ("status = 200", 2, "needs `means`"),
        ("means = 'success'", 2, "needs a `status`"),
        ("status = 200\nequals = 1\nmeans = 'success'", 2, "needs a `header` or a `field`"),
        ("header = 'a'\nfield = '/a'\nmeans = 'success'", 2, "write two rules"),
    ] {
        let text = format!("deadline = '5s'\n[[replies]]\n{rule}");
        let refusal = Document::from_bytes(text.as_bytes()).unwrap_err();
        assert_eq!(refusal.position.map(|at| at.line), Some(line), "{refusal}");
        assert!(refusal.message.contains(advice), "{refusal}");
    }
    assert!(error("api = 'strpe'").contains("did you mean \"stripe\""));
}

#[test]
fn reply_rules_are_refused_just_past_their_limits() {
    let rules = |count: usize| "[[replies]]\nstatus = 400\nmeans = 'denied'\n".repeat(count);
    assert!(read(rules(32)).has_reply_rules());
    assert!(error(rules(33)).contains("32 rules"));
    // The signal's name counts too, with a byte for each value and one for the rule.
    let rule = |bytes: usize| {
        format!("[[replies]]\ncontains = '{}'\nmeans = 'denied'", "x".repeat(bytes - 9))
    };
    assert!(read(rule(2_048)).has_reply_rules());
    assert!(error(rule(2_049)).contains("2048 bytes"));
}

#[test]
fn a_setting_overrides_the_profiles_wherever_it_is_written() {
    for text in ["api = 'paypal'\nkey_retention = '45d'", "key_retention = '45d'\napi = 'paypal'"] {
        let policy = read(text);
        assert_eq!(policy.contract(Destination::Opaque).key_retention(), Span::from_hours(45 * 24));
        assert_eq!(policy.key_header(), "PayPal-Request-Id");
    }
}

#[test]
fn a_profile_does_not_take_a_2xx_that_reports_trouble_for_success() {
    use policy_core::AttemptEffect;
    use policy_core::protocol::http::{Buffered, Reply, judge};
    let denied = r#"{"purchase_units":[{"payments":{"authorizations":[{"status":"DENIED"}]}}]}"#;
    for (api, body, commits) in [
        (Api::Paypal, denied, false),
        (Api::Paypal, r#"{"status":"CANCELLED"}"#, false),
        (Api::Paypal, r#"{"purchase_units":[{},{},{"payments":{"captures":[]}}]}"#, false),
        (Api::S3, "<?xml version=\"1.0\"?>   ", false),
        (Api::S3, "<?xml version=\"1.0\"?><DeleteResult/>", true),
        (Api::S3, "", false),
        (Api::Stripe, "<html>Sign in</html>", false),
        (Api::Stripe, r#"{"error":{"type":"api_error"}}"#, false),
        (Api::Stripe, r#"{"id":"ch_1"}"#, true),
        (Api::Openai, r#"{"error":{"message":"overloaded"}}"#, false),
        (Api::Openai, "event: error\r\ndata: {}\r\n", false),
        (Api::Openai, r#"{"error":null}"#, true),
    ] {
        let policy = Policy::builder().api(api).build().unwrap();
        let content = Buffered::new(|_| None, Some(body.as_bytes()), || 0);
        let effect = judge(&policy, &Reply::new("POST", 200), &content).signal().effect();
        let expected = if commits { AttemptEffect::Committed } else { AttemptEffect::Unknown };
        assert_eq!(effect, expected, "{api} {body}");
    }
}
