use super::*;

fn after(text: &str, path: &str, new: Option<&str>) -> String {
    let mut draft = Draft::of(text);
    draft.set(&path.split('.').map(str::to_owned).collect::<Vec<_>>(), new);
    assert!(draft.read().policy.is_some(), "{}", draft.text);
    draft.text
}

fn set(text: &str, setting: Setting, input: &str) -> String {
    after(text, setting.name(), typed(input, setting.kind()).as_deref())
}

#[test]
fn an_edit_keeps_comments_and_the_spelling_of_keys() {
    let text = "# ours\nmaxAttempts = 3 # with the first\n";
    assert_eq!(set(text, Setting::MaxAttempts, "5"), text.replace('3', "5"));
}

fn typing(text: &str, path: &str, keystrokes: &[&str]) -> String {
    let (mut draft, path) = (Draft::of(text), path.split('.').map(str::to_owned));
    let path: Vec<_> = path.collect();
    keystrokes.iter().for_each(|it| draft.type_in(&path, typed(it, Setting::Deadline.kind())));
    draft.text
}

const COMMENTED: &str = "# top\ndeadline = \"1s\" # short\n\n[breaker]\n\n# refunds\n[classes.refund]\n# slow\ndeadline = \"5s\" # agreed\n";

#[test]
fn retyping_a_value_changes_that_value_alone() {
    let retyped = typing(COMMENTED, "classes.refund.deadline", &["5", "", "8", "8s"]);
    assert_eq!(retyped, COMMENTED.replace("5s", "8s"));
    for path in ["breaker.probes", "hedge.after", "classes.refund.backoff.base"] {
        assert_eq!(typing(COMMENTED, path, &["2", ""]), COMMENTED);
    }
}

#[test]
fn clearing_a_value_keeps_its_comments_its_table_and_its_class() {
    let cleared = typing(COMMENTED, "classes.refund.deadline", &[""]);
    assert_eq!(cleared, COMMENTED.replace("deadline = \"5s\" ", ""));
    for text in ["classes.refund.deadline = 500", "classes = { refund = { deadline = 500 } }"] {
        let cleared = Draft::of(&typing(text, "classes.refund.deadline", &[""])).read();
        assert_eq!((cleared.classes, cleared.findings), (vec!["refund".to_owned()], vec![]));
    }
}

#[test]
fn tuning_a_feature_that_is_off_leaves_it_off_and_keeps_its_comment() {
    let text = "breaker = false # not yet\n[classes.a]\n";
    assert!(typing(text, "breaker.probes", &["2"]).contains("probes = 2 } # not yet"));
    let mut draft = Draft::of(text);
    draft.class = "a".to_owned();
    draft.type_in(&draft.read().path_to("breaker.probes"), Some("2".to_owned()));
    assert!(draft.text.ends_with("enabled = false\nprobes = 2\n"), "{}", draft.text);
}

#[test]
fn a_class_is_added_renamed_and_removed() {
    let mut draft = Draft::of(COMMENTED);
    draft.add_class();
    ["", "Refund", "a.b"].into_iter().for_each(|name| _ = draft.rename_class(name));
    assert_eq!(draft.read().classes, ["a.b", "refund"]);
    draft.remove_class();
    assert_eq!(draft.text, COMMENTED);
    draft.class = "refund".to_owned();
    draft.rename_class("credit").unwrap();
    assert_eq!(draft.text, COMMENTED.replace(".refund", ".credit"));
}

#[test]
fn a_class_keeps_the_layers_it_inherits_and_can_do_without_any() {
    let mut draft = Draft::of("layers = [{ attempts = 2 }, { attempts = 5 }]\n[classes.a]");
    draft.class = "a".to_owned();
    draft.add_layer();
    assert_eq!(draft.read().policy.unwrap().amplification(), 3 * 2 * 5 * 3);
    (0..3).for_each(|_| draft.set(&draft.read().path_to("layers.0"), None));
    assert_eq!(draft.read().policy.unwrap().amplification(), 3);
}

#[test]
fn every_error_is_found_and_a_bare_number_is_questioned() {
    let text = "deadline = 2\nmax_attempts = 0\ndelivery = 'sure'\n[backoff]\nbase = 'soon'";
    let findings = Draft::of(text).read().findings;
    let mut found: Vec<_> = findings.iter().map(|it| (it.line, it.note.is_error)).collect();
    found.sort();
    assert_eq!(found, [(Some(1), false), (Some(2), true), (Some(3), true), (Some(5), true)]);
}

#[test]
fn every_way_of_writing_a_table_can_be_edited() {
    let expected = Draft::of("[hedge]\nmax = 2\nafter = 7").read().policy;
    for text in ["hedge.max = 2", "hedge = { max = 2 }", r#"{"hedge": {"max": 2}}"#, "hedge = true"]
    {
        let edited = set(&set(text, Setting::HedgeMax, "2"), Setting::HedgeAfter, "7");
        assert_eq!(Draft::of(&edited).read().policy, expected, "{edited}");
    }
}

#[test]
fn layers_are_added_edited_and_removed() {
    for text in ["", "layers = []"] {
        let mut two = Draft::of(text);
        two.add_layer();
        two.add_layer();
        let edited = after(&two.text, "layers.1.attempts", Some("5"));
        let left = Draft::of(&after(&edited, "layers.0", None));
        assert_eq!(left.read().policy.unwrap().amplification(), 15);
    }
}

const EVERY_LAYOUT: &str = r#"# 1
deadline = "9s" # 2
refusal_statuses = [ # 3
  429, # 4
  # 5
  503 # 6
] # 7
classes.dotted.max_attempts = 2 # 8

# 9
[[layers]] # 10
attempts = 2 # 11

# 12
[classes.headed] # 13
layers = [
  { attempts = 2 }, # 14
  { attempts = 3 }, # 15
]

# 16
[classes.headed.backoff]
base = "1s" # 17
"#;
const INLINE_CLASSES: &str = "[classes]\n# 1\nb = { deadline = '1s' } # 2\n# 3\na = {} # 4\n";
const ALL_INLINE: &str = "backoff = { base = 7 }\nclasses = { 1 = { backoff.base = 5, backoff.max = 9 }, # 1\n 'é é' = { layers = [{ attempts = 2 }] } } # 2";
const JSON: &str =
    r#"{"classes": {"a.b": {"deadline": 900}}, "layers": [{"name": "\"", "hedges": null}]}"#;

#[test]
fn no_run_of_edits_loses_a_comment_or_spoils_the_text() {
    let mut rng = policy_core::Rng::new(10);
    let mut below = move |count: usize| rng.between(0, count as u64 - 1) as usize;
    let comments = |text: &str| {
        let mut all: Vec<_> =
            text.lines().filter_map(|line| Some(line.split_once('#')?.1.to_owned())).collect();
        all.sort();
        all
    };
    for round in 0..500 {
        let start = [EVERY_LAYOUT, EVERY_LAYOUT, INLINE_CLASSES, ALL_INLINE, JSON][round % 5];
        let mut draft = Draft::of(start);
        for turn in 0..8 {
            let (reading, before) = (draft.read(), draft.text.clone());
            let mut type_in = |setting: Setting, text: &str| {
                let path = reading.path_to(setting.name());
                draft.type_in(&path, typed(text, setting.kind()));
                let now = draft.read();
                let mut shown: Vec<_> = now
                    .node_at(&path)
                    .map(shown)
                    .iter()
                    .flat_map(|it| it.split(", "))
                    .map(str::to_owned)
                    .collect();
                shown.sort();
                assert_eq!(
                    (shown.join(" "), &now.classes),
                    (text.to_owned(), &reading.classes),
                    "{before}"
                );
            };
            match below(9) {
                0 => type_in(Setting::Deadline, ["", "8s"][below(2)]),
                1 => type_in(Setting::BackoffBase, ["", "5ms"][below(2)]),
                2 | 3 => type_in(
                    Setting::RefusalStatuses,
                    ["", "none", "429", "503", "421 429 503", "425"][below(6)],
                ),
                4 => draft.set(&reading.path_to(&format!("layers.{}", below(2))), None),
                5 => draft.add_layer(),
                6 if reading.class.is_some() => draft.remove_class(),
                7 if reading.class.is_some() => draft.rename_class(&format!("new {turn}")).unwrap(),
                _ => draft.choose_class(reading.classes.get(below(3)).cloned().unwrap_or_default()),
            }
            assert!(draft.read().policy.is_some(), "{before}\nbecame\n{}", draft.text);
            assert_eq!(comments(&draft.text), comments(start), "{before}\nbecame\n{}", draft.text);
        }
    }
}

#[test]
fn renaming_a_class_changes_its_name_alone() {
    for (text, old) in [(EVERY_LAYOUT, "dotted"), (EVERY_LAYOUT, "headed"), (INLINE_CLASSES, "b")] {
        let mut draft = Draft::of(text);
        draft.choose_class(old.to_owned());
        draft.rename_class("refund").unwrap();
        assert_eq!(draft.text, text.replace(old, "refund"));
        let other = draft.read().classes.into_iter().find(|name| name != "refund").unwrap();
        assert!(draft.rename_class(&other.to_uppercase()).is_err() && draft.class == "refund");
    }
}

#[test]
fn a_list_that_spans_lines_keeps_each_comment_beside_its_item() {
    let text = "refusal_statuses = [\n  429, # throttled\n  503, # shed\n]\n";
    for (input, expected) in [
        ("429, 503, 425", text.replace(']', "  425,\n]")),
        ("429, 425", text.replace("503", "425")),
        ("503", text.replace("429, ", "")),
        ("429", text.replace("503, ", "")),
    ] {
        assert_eq!(set(text, Setting::RefusalStatuses, input), expected);
    }
}

#[test]
fn a_number_in_quotes_is_questioned_like_a_bare_one() {
    let findings = |text| Draft::of(text).read().findings;
    assert_eq!(findings("deadline = '30'"), findings("deadline = 30"));
    assert!(findings("deadline = 30").iter().any(|finding| finding.path == "deadline"));
}
