//! A policy as text, with the lines that have findings marked.

use yew::prelude::*;

use super::reading::Finding;
use crate::field::TextArea;

/// Past this the lines are not numbered. Findings still give their line.
const MOST_NUMBERED_LINES: usize = 2_000;

pub fn source(
    label: String,
    text: &str,
    findings: &[Finding],
    on_change: Callback<String>,
) -> Html {
    let rows = text.split('\n').count().clamp(3, MOST_NUMBERED_LINES);
    let numbers = (1..=rows).map(|line| {
        let here = || findings.iter().filter(|finding| finding.line == Some(line));
        let class = match here().map(|finding| finding.note.is_error).max() {
            Some(true) => "error",
            Some(false) => "warning",
            None => "",
        };
        html! { <span {class}>{ line }</span> }
    });
    let is_invalid = findings.iter().any(|finding| finding.note.is_error);
    html! {
        <>
            <div class="source">
                <div class="line-numbers" aria-hidden="true">{ for numbers }</div>
                <TextArea {label} value={text.to_owned()} rows={rows + 1} {is_invalid} {on_change} />
            </div>
            <div aria-live="polite">{ for findings.iter().map(|it| it.with_line().draw()) }</div>
        </>
    }
}
