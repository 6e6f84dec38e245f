//! The playground: scenarios, evidence, policies, storms and traces, on the real engine.
//!
//! Nothing here decides anything. Every answer on the page is read from `policy_core` or
//! `policy_sim`.

mod advice_badge;
mod app;
mod background;
mod budget_bar;
mod controls;
mod copy_button;
mod cursor;
mod dialog;
mod editor;
mod evidence;
mod field;
mod incident;
mod keyboard;
mod page;
mod panels;
mod policy;
mod scenarios;
mod shell;
mod storm;
mod terms;
mod widgets;
mod window_event;
mod words;

use wasm_bindgen::UnwrapThrowExt;

fn main() {
    console_error_panic_hook::set_once();
    shell::second_click::guard();
    terms::close_on_escape();
    let root = web_sys::window()
        .and_then(|window| window.document()?.get_element_by_id("app"))
        .expect_throw("index.html has no #app element");
    yew::Renderer::<app::App>::with_root(root).render();
}
