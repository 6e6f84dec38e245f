//! Where to go after the guide: the other endings, a path through the catalogue, and the code.

use yew::prelude::*;

use super::SCENARIO;
use crate::copy_button::CopyButton;
use crate::scenarios::{Command, Player};
use crate::widgets::button;

/// Each builds on the one before.
const PATH: [(&str, &str); 5] = [
    ("reset-before-write", "A failure that can be proven"),
    ("evt-4821", "How a retry makes a duplicate"),
    ("evt-4821-repaired", "How a key prevents it"),
    ("write-plus-email", "An email, which has no key"),
    ("caller-dies", "A crash in mid-call"),
];

const CODE: &str = r#"import { createClient } from "indoubt";

const client = createClient({ deadline: "5s", destination: "idempotency_key", key_retention: "24h" });
const outcome = await client.fetch("https://api.example/exports", { method: "POST", key: "42" });
console.log(outcome.kind); // "succeeded", "failed", or "indeterminate" for unknown
"#;

pub fn onward(
    player: &Player,
    on_command: &Callback<Command>,
    on_open: &Callback<&'static str>,
) -> Html {
    let endings = player.story().endings.iter().enumerate().skip(1).map(|(index, ending)| {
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
            <h2>{ "See how else it could end" }</h2>
            <div class="offers">{ for endings }</div>
            <h2>{ "Go on, through five scenarios" }</h2>
            <ol class="offers">{ for path }</ol>
            <h2>{ "Get this in your own service" }</h2>
            <pre>{ CODE }</pre>
            <p>
                <CopyButton label="Copy the code" text={Callback::from(|()| Some(CODE.to_owned()))} />
                { " The repository's docs folder has a tutorial for TypeScript, and one for Rust." }
            </p>
        </section>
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
