//! Where to go after the guide: the code, the other endings, and a path through the catalogue.

use yew::prelude::*;

use super::SCENARIO;
use crate::copy_button::CopyButton;
use crate::scenarios::{Command, Player, Story};
use crate::widgets::button;

/// Each builds on the one before.
const PATH: [(&str, &str); 5] = [
    ("reset-before-write", "A failure that can be proven"),
    ("evt-4821", "How a retry makes a duplicate"),
    ("evt-4821-repaired", "How a key prevents it"),
    ("write-plus-email", "An email, which has no key"),
    ("caller-dies", "A crash in mid-call"),
];

const TYPESCRIPT: &str = include_str!("sample.ts");
const RUST: &str = include_str!("../../../../policy-tokio/examples/export.rs");
const NPM: &str = "./dev run npm pack   # in a clone of Indoubt
npm install CLONE/indoubt-0.1.0.tgz";
const CARGO: &str = "cargo add --path CLONE/policy-tokio --features reqwest
cargo add reqwest@0.13 tokio --features tokio/macros,tokio/rt-multi-thread";

pub fn onward(
    story: &Story,
    on_command: &Callback<Command>,
    on_open: &Callback<&'static str>,
) -> Html {
    let rust = RUST.find("use ").map_or(RUST, |start| &RUST[start..]);
    let endings = story.endings.iter().enumerate().skip(2).map(|(index, ending)| {
        button(&ending.title, "", on_command.reform(move |()| Command::ChooseEnding(index)))
    });
    let path = PATH.map(
        |(name, lesson)| html! { <li>{ button(lesson, "", on_open.reform(move |()| name)) }</li> },
    );
    html! {
        <section class="onward">
            <p class="lesson">
                <strong>{ "A timeout proves nothing, because a lost write and a lost answer look the same." }</strong>
                { " Retry with the same key. If the server cannot recognise one, ask it what happened, or say that you do not know." }
            </p>
            <h2>{ "Do this in your own code" }</h2>
            { sample("TypeScript", "tutorial-typescript.md", NPM, TYPESCRIPT) }
            { sample("Rust", "tutorial-rust.md", CARGO, rust) }
            <h2>{ "See how else it could end" }</h2>
            <div class="offers">{ for endings }</div>
            <h2>{ "Go on, through five scenarios" }</h2>
            <ol class="offers">{ for path }</ol>
        </section>
    }
}

fn sample(language: &str, tutorial: &'static str, install: &str, code: &'static str) -> Html {
    let text = Callback::from(move |()| Some(code.to_owned()));
    html! {
        <div class="sample">
            <header>
                <h3>{ language }</h3>
                <a href={tutorial} target="_blank">{ format!("{language} tutorial") }</a>
                <CopyButton label={format!("Copy the {language}")} {text} />
            </header>
            <pre>{ install }</pre>
            <pre>{ code }</pre>
        </div>
    }
}

/// For the full view: the way back to the guide, or on along the path.
pub fn way_on(
    player: &Player,
    on_command: &Callback<Command>,
    on_open: &Callback<&'static str>,
) -> Html {
    let current = player.story().built_in_name();
    let next = PATH.iter().skip_while(|(name, _)| Some(*name) != current).nth(1);
    html! {
        if current == Some(SCENARIO) {
            { button("Guide me", "", on_command.reform(|()| Command::StartGuide)) }
        } else if let Some(&(name, lesson)) = next {
            { button(&format!("Next: {lesson}"), "", on_open.reform(move |()| name)) }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_path_is_built_in() {
        assert!(super::PATH.iter().all(|(name, _)| policy_sim::built_in(name).is_some()));
    }
}
