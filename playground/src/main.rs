//! The playground: a scenario played on the real engine, beside what really happened.
//!
//! Nothing here decides anything. Every piece of advice on the page is read from a
//! [`policy_sim::Frame`].

mod advice_badge;
mod controls;
mod keyboard;
mod panels;
mod player;
mod scenario_view;
mod story;
mod timeline;

use scenario_view::ScenarioView;
use story::Story;
use wasm_bindgen::UnwrapThrowExt;
use yew::prelude::*;

const OPENING_SCENARIO: &str = "lost-response";

#[component]
fn App() -> Html {
    match &*use_memo((), |()| Story::built_in(OPENING_SCENARIO)) {
        Ok(story) => html! { <ScenarioView story={story.clone()} /> },
        Err(problem) => html! {
            <p class="notice" role="alert">{ format!("The scenario cannot be shown: {problem}") }</p>
        },
    }
}

fn main() {
    console_error_panic_hook::set_once();
    let root = web_sys::window()
        .and_then(|window| window.document()?.get_element_by_id("app"))
        .expect_throw("index.html has no #app element");
    yew::Renderer::<App>::with_root(root).render();
}
