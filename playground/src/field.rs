//! A labelled text box or menu, with whatever is wrong with its value.

use std::sync::atomic::{AtomicUsize, Ordering};

use policy_core::Destination;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::widgets::with_code;

/// Each choice's value, and the words for it.
pub type Choices = Vec<(String, String)>;

/// Something wrong with what a field holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub is_error: bool,
    pub text: String,
}

impl Note {
    pub fn error(text: String) -> Self {
        Self { is_error: true, text }
    }

    pub fn warning(text: String) -> Self {
        Self { is_error: false, text }
    }

    pub fn draw(&self) -> Html {
        let (class, lead) = if self.is_error { ("error", "Error") } else { ("warning", "Warning") };
        html! { <p class={classes!("note", class)}><strong>{ lead }</strong>{ " " }{ with_code(&self.text) }</p> }
    }
}

#[derive(PartialEq, Properties)]
pub struct TextAreaProps {
    pub label: AttrValue,
    pub value: AttrValue,
    pub rows: usize,
    pub on_change: Callback<String>,
    #[prop_or_default]
    pub is_invalid: bool,
}

#[component]
pub fn TextArea(props: &TextAreaProps) -> Html {
    let (node, onblur) = use_text_box(props.value.clone());
    html! {
        <textarea ref={node} aria-label={&props.label} aria-invalid={props.is_invalid.then_some("true")}
            oninput={props.on_change.reform(typed_text)} {onblur} rows={props.rows.to_string()}
            wrap="off" spellcheck="false" autocapitalize="off" />
    }
}

#[derive(PartialEq, Properties)]
pub struct FieldProps {
    pub label: AttrValue,
    pub value: AttrValue,
    pub on_change: Callback<String>,
    /// With none, it takes text.
    #[prop_or_default]
    pub choices: Choices,
    #[prop_or_default]
    pub placeholder: AttrValue,
    #[prop_or_default]
    pub hint: &'static str,
    #[prop_or_default]
    pub notes: Vec<Note>,
}

#[component]
pub fn Field(props: &FieldProps) -> Html {
    static FIELDS: AtomicUsize = AtomicUsize::new(0);
    let id = use_memo((), |()| format!("field-{}", FIELDS.fetch_add(1, Ordering::Relaxed)));
    let (input, onblur) = use_text_box(props.value.clone());
    let select = use_node_ref();
    use_effect({
        let (select, value) = (select.clone(), props.value.clone());
        move || {
            if let Some(select) = select.cast::<HtmlSelectElement>() {
                select.set_value(&value);
            }
        }
    });

    let (id, about) = (id.to_string(), format!("{id}-about"));
    let invalid = props.notes.iter().any(|note| note.is_error).then_some("true");
    let control = if props.choices.is_empty() {
        let oninput = props.on_change.reform(typed_text);
        html! {
            <input id={id.clone()} ref={input} placeholder={&props.placeholder} {oninput}
                {onblur} aria-invalid={invalid} aria-describedby={about.clone()}
                maxlength="200" spellcheck="false" autocomplete="off" autocapitalize="off" />
        }
    } else {
        let onchange = (props.on_change)
            .reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
        let is_listed = props.choices.iter().any(|(value, _)| *value == *props.value);
        let unlisted = (!is_listed).then(|| (props.value.to_string(), props.value.to_string()));
        let options = (props.choices.iter().chain(&unlisted))
            .map(|(value, words)| html! { <option value={value.clone()}>{ words }</option> });
        html! {
            <select id={id.clone()} ref={select} {onchange} aria-invalid={invalid}
                aria-describedby={about.clone()}>{ for options }</select>
        }
    };
    html! {
        <div class="field">
            <label for={id}>{ &props.label }</label>
            { control }
            <div id={about} class="about">
                if !props.hint.is_empty() {
                    <p class="hint">{ props.hint }</p>
                }
                <div aria-live="polite">{ for props.notes.iter().map(Note::draw) }</div>
            </div>
        </div>
    }
}

/// Gives an input or a text area `value`, except while it has the focus. A slow render would
/// otherwise overwrite the letters typed since it began. Attach both the node and the blur handler.
#[hook]
fn use_text_box(value: AttrValue) -> (NodeRef, Callback<FocusEvent>) {
    let (node, redraw) = (use_node_ref(), use_force_update());
    use_effect({
        let node = node.clone();
        move || {
            if let Some(text_box) = node.cast::<HtmlInputElement>()
                && focused_text_box().as_ref() != Some(&*text_box)
            {
                text_box.set_value(&value);
            }
        }
    });
    (node, Callback::from(move |_| redraw.force_update()))
}

/// An input and a text area both have a `value`.
fn typed_text(event: InputEvent) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

pub fn leave_text_box() {
    focused_text_box().map(|text_box| text_box.blur());
}

fn focused_text_box() -> Option<HtmlElement> {
    let focused = web_sys::window()?.document()?.active_element()?;
    focused.matches("main :is(input:not([type]), textarea)").ok()?.then(|| focused.unchecked_into())
}

/// `names`, after an empty choice that is called `blank` if that has any words.
pub fn choices(blank: &str, names: &[&str]) -> Choices {
    let blank = (!blank.is_empty()).then(|| (String::new(), blank.to_owned()));
    blank.into_iter().chain(names.iter().map(|name| (name.to_string(), name.to_string()))).collect()
}

pub fn destination_field(
    label: &str,
    blank: &str,
    current: Option<Destination>,
    on_change: Callback<Option<Destination>>,
) -> Html {
    html! {
        <Field label={label.to_owned()} value={current.map_or("", Destination::name)}
            choices={choices(blank, Destination::NAMES)}
            on_change={on_change.reform(|name: String| Destination::from_name(&name))} />
    }
}
