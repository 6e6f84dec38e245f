use policy_core::{Destination, Rng};
use serde_json::Value;

use super::*;
use crate::incident::Subject;
use crate::shell::intake::open_text;
use crate::shell::link::{MAX_CHARACTERS, MAX_STATE_BYTES, pack, to_view};

fn follow(fragment: String) -> Action {
    Action::Ask(Request::Follow(fragment))
}

/// One link on each line. They must open for ever, so add to this file and never change it.
const STORED: &str = include_str!("../../../tests/fixtures/links-v1.txt");

fn opened(link: &str) -> Result<Page, String> {
    let mut page = Page::new();
    page.obey(follow(link.to_owned()));
    page.problem.take().map_or(Ok(page), Err)
}

fn state_of(link: &str) -> Value {
    serde_json::from_str(&link::read(link).unwrap().1.unwrap()).unwrap()
}

#[test]
fn stored_links_open_on_what_they_held() {
    let pages: Vec<_> = STORED.lines().map(|link| opened(link).unwrap()).collect();
    let [fork, file, evidence, policy, storm, incident] = pages.as_slice() else { panic!() };
    assert_eq!((fork.work.player.ending().fork, fork.work.player.step()), (Some(0), 2));
    assert_eq!(fork.work.player.story().script.destination, Some(Destination::Lookup));
    assert!(!fork.work.player.shows_truth() && fork.work.player.takes_over());
    assert_eq!(
        (file.work.player.story().title.as_str(), file.work.player.ending().id.as_str()),
        ("Mine", "B")
    );
    assert_eq!(evidence.work.case.weigh().0.assess().reason.name(), "safe_absence");
    assert_eq!(policy.work.draft.read().policy.unwrap().max_attempts(), 7);
    assert_eq!(storm.work.plan.setup().unwrap().clients, 12);
    let Subject::Call(replay) = &incident.work.incident.subject else { panic!() };
    assert_eq!((incident.work.incident.cursor.step(), replay.divergence), (2, None));
    for page in &pages {
        assert_eq!(opened(&page.link().unwrap()).unwrap().work, page.work);
    }
}

#[test]
fn stored_links_to_the_guide_and_to_a_record_open() {
    let links = include_str!("../../../tests/fixtures/links-v1-guide.txt");
    let pages: Vec<_> = links.lines().map(|link| opened(link).unwrap()).collect();
    assert_eq!(state_of(&pages[0].link().unwrap())["guide"]["choice"], "retry_with_key");
    assert!(matches!(pages[1].work.incident.subject, Subject::Stored(_)));
}

#[test]
fn a_link_holds_one_view_and_leaves_the_others_alone() {
    let mut page = opened(STORED.lines().nth(3).unwrap()).unwrap();
    let draft = page.work.draft.clone();
    page.obey(follow(to_view(View::Scenarios)));
    page.obey(Action::Play(Command::Go(Motion::Step)));
    assert_eq!(page.work.draft, draft);
    let theirs = opened(&format!("{}).", page.link().unwrap())).unwrap();
    assert_eq!((theirs.work.player.step(), theirs.work.draft), (1, Default::default()));
}

#[test]
fn each_refusal_names_its_cause() {
    let bomb = pack(View::Policy, &vec![b' '; MAX_STATE_BYTES + 1]);
    for (link, cause) in [
        ("v2/policy/AAAA", "reads version 1, not 2"),
        ("top", "does not start with a version"),
        ("v1/nowhere", "no view named “nowhere”"),
        ("v1/policy/", "damaged or cut short"),
        (&"A".repeat(MAX_CHARACTERS + 1), "over the limit of 32,000 characters"),
        (&bomb, "more than the limit of 512 KiB"),
        (&pack(View::Policy, b"{}"), "`text`"),
    ] {
        let refusal = opened(link).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

fn below(rng: &mut Rng, count: usize) -> usize {
    rng.between(0, count as u64 - 1) as usize
}

#[test]
fn a_damaged_link_is_refused_without_loss_or_opens_unharmed() {
    let (mut rng, start, mut refused) = (Rng::new(1), Page::new(), 0);
    for link in STORED.lines() {
        let intact = opened(link).unwrap();
        let state_starts = link.rfind('/').unwrap() + 1;
        for _ in 0..1_000 {
            let mut letters: Vec<char> = link.chars().collect();
            let at = state_starts + below(&mut rng, letters.len() - state_starts);
            let stray = ['A', 'z', '_', '/', '%', ' ', '#', 'é'][below(&mut rng, 8)];
            match below(&mut rng, 4) {
                0 => letters.truncate(at),
                1 => letters[at] = stray,
                2 => letters.insert(at, stray),
                _ => _ = letters.remove(at),
            }
            let mut page = start.clone();
            page.obey(follow(letters.into_iter().collect()));
            let was_refused = page.problem.take().is_some();
            assert_eq!(&page, if was_refused { &start } else { &intact });
            refused += usize::from(was_refused);
        }
    }
    assert!(refused > 5_500, "{refused}");
}

/// Replaces one value somewhere in the tree, or repeats a list's items.
fn spoil(value: &mut Value, rng: &mut Rng) {
    let strays =
        r#"[null, 0, 3, -1, 4294967295, 18446744073709551615, "", "é", "wait 99999999h", [], {}]"#;
    let strays: Vec<Value> = serde_json::from_str(strays).unwrap();
    let (roll, pick) = (below(rng, 8), rng.next_u64() as usize);
    match value {
        Value::Array(items) if roll == 0 => *items = [items.as_slice(); 70].concat(),
        Value::Array(items) if roll > 1 && !items.is_empty() => {
            let count = items.len();
            spoil(&mut items[pick % count], rng);
        }
        Value::Object(fields) if roll > 0 && !fields.is_empty() => {
            let count = fields.len();
            spoil(fields.values_mut().nth(pick % count).unwrap(), rng);
        }
        _ => *value = strays[pick % strays.len()].clone(),
    }
}

#[test]
fn a_sound_link_to_a_spoilt_state_is_refused_without_loss_or_is_usable() {
    let (mut rng, start, mut outcomes) = (Rng::new(2), Page::new(), [0, 0]);
    for link in STORED.lines() {
        let view = opened(link).unwrap().view;
        for _ in 0..std::env::var("SPOILINGS").map_or(300, |count| count.parse().unwrap()) {
            let mut state = state_of(link);
            spoil(&mut state, &mut rng);
            let mut page = start.clone();
            page.obey(follow(pack(view, state.to_string().as_bytes())));
            let was_refused = page.problem.take().is_some();
            outcomes[usize::from(was_refused)] += 1;
            if was_refused {
                assert_eq!(page, start, "{state}");
                continue;
            }
            // What each view does first.
            page.work.player.ending().scenario.openings(page.work.player.step()).unwrap();
            _ = (page.work.case.weigh(), page.work.draft.read(), page.work.plan.job());
            assert_eq!(opened(&page.link().unwrap()).unwrap().work, page.work, "{state}");
        }
    }
    assert!(outcomes.iter().all(|count| *count > 100), "{outcomes:?}");
}

#[test]
fn whatever_replaces_work_can_be_undone_and_redone_in_its_own_view_alone() {
    let mut page = opened(STORED.lines().nth(3).unwrap()).unwrap();
    let mine = page.work.clone();
    page.obey(Action::Ask(open_text("max_attempts = 2".to_owned())));
    let theirs = page.work.draft.clone();
    page.obey(Action::Play(Command::Go(Motion::Step)));
    page.obey(Action::Undo);
    assert_eq!((&page.work.draft, page.work.player.step()), (&mine.draft, 1));
    page.obey(Action::Redo);
    page.obey(Action::Clear);
    assert_eq!(page.work, Work { documents: page.work.documents, ..Work::new() });
    page.obey(Action::Undo);
    assert_eq!((&page.work.draft, page.work.player.step()), (&theirs, 1));
}

#[test]
fn what_is_pasted_goes_to_the_view_that_can_name_its_fault() {
    let link = format!("https://example.test/play/#{}\n", STORED.lines().nth(3).unwrap());
    for (text, view, cause) in [
        (link.as_str(), View::Policy, ""),
        ("dedline = '5s'", View::Scenarios, "did you mean `deadline`"),
        (
            include_str!("../../../tests/fixtures/resume-token-v1.json"),
            View::Scenarios,
            "resume token",
        ),
        ("title = 'Mine'", View::Scenarios, "format = 1"),
        (r#"{"level":50,"msg":"in doubt"}"#, View::Scenarios, "this is not a trace"),
    ] {
        let mut page = Page::new();
        page.obey(Action::Ask(open_text(text.to_owned())));
        let problem = page.problem.unwrap_or_default();
        assert!(problem.contains(cause) && problem.is_empty() == cause.is_empty(), "{problem}");
        assert_eq!(page.view, view);
    }
}
