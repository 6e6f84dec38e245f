//! Buttons and frames that every view uses.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

pub fn checkbox(label: &str, checked: bool, on_change: Callback<bool>) -> Html {
    let onchange = on_change.reform(move |_| !checked);
    html! { <label class="checkbox"><input type="checkbox" {checked} {onchange} />{ label }</label> }
}

pub fn button(label: &str, class: &'static str, on_press: Callback<()>) -> Html {
    html! { <button type="button" {class} onclick={on_press.reform(drop)}>{ label }</button> }
}

pub fn toggle(label: &str, pressed: bool, on_press: Callback<()>) -> Html {
    html! {
        <button type="button" aria-pressed={pressed.to_string()} onclick={on_press.reform(drop)}>
            { label }
        </button>
    }
}

/// A button that goes once it is pressed, so it first hands the focus to the group around it.
/// `name` is for a reader who cannot see what it stands beside.
pub fn fleeting_button(label: &str, name: String, on_press: Callback<()>) -> Html {
    let onclick = on_press.reform(|event: MouseEvent| {
        let group = event.target_unchecked_into::<Element>().closest("[tabindex='-1']");
        if let Ok(Some(group)) = group {
            group.unchecked_into::<HtmlElement>().focus().ok();
        }
    });
    html! { <button type="button" class="small" data-fleeting="" aria-label={name} {onclick}>{ label }</button> }
}

/// `path` is stroked in a 16 by 16 box.
pub fn icon(path: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
}

pub fn intro(title: &str, question: &str) -> Html {
    html! { <div class="intro"><h1>{ title }</h1><p>{ question }</p></div> }
}

/// A titled panel. It can hold the focus for a [`fleeting_button`].
pub fn panel(title: &'static str, class: &'static str, content: Html) -> Html {
    html! {
        <section class={classes!("panel", "roomy", class)} aria-label={title} tabindex="-1">
            <h2>{ title }</h2>
            { content }
        </section>
    }
}

pub fn hint(text: &str) -> Html {
    html! { <p class="hint">{ text }</p> }
}

pub fn scroll_to_top() {
    if let Some(window) = web_sys::window() {
        window.scroll_to_with_x_and_y(0.0, 0.0);
    }
}

/// The command's own messages mark code with backticks.
pub fn with_code(text: &str) -> Html {
    if !text.matches('`').count().is_multiple_of(2) {
        return text.into();
    }
    let draw = |(index, part): (usize, &str)| match index % 2 {
        0 => part.into(),
        _ => html! { <code>{ part }</code> },
    };
    text.split('`').enumerate().map(draw).collect()
}
