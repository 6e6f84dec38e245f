//! The playground: a scenario played on the real engine, beside what really happened.
//!
//! Nothing here decides anything. Every piece of advice on the page is read from a
//! [`policy_sim::Frame`].

mod advice_badge;
mod app;
mod controls;
mod dialog;
mod intake;
mod keyboard;
mod opener;
mod panels;
mod picker;
mod player;
mod scenario_view;
mod story;
mod timeline;
mod window_event;

use wasm_bindgen::UnwrapThrowExt;

fn main() {
    console_error_panic_hook::set_once();
    let root = web_sys::window()
        .and_then(|window| window.document()?.get_element_by_id("app"))
        .expect_throw("index.html has no #app element");
    yew::Renderer::<app::App>::with_root(root).render();
}
