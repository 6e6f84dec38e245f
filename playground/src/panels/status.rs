//! The status document, with the fields that just changed marked.

use policy_sim::Frame;
use yew::prelude::*;

use crate::widgets::hint;

#[derive(Debug, PartialEq, Eq)]
struct Field {
    name: String,
    /// JSON, on one line.
    value: String,
}

/// A real trace holds no key, so its operation is not `is_named`.
pub fn status(frame: &Frame, previous: Option<&Frame>, is_named: bool) -> Html {
    let before = previous.map(fields);
    let shown = fields(frame).into_iter().filter(|field| is_named || field.name != "operation_id");
    let rows = shown.map(|field| {
        let changed = before.as_ref().is_some_and(|before| !before.contains(&field));
        html! {
            <div class={classes!(changed.then_some("changed"))}>
                <dt>{ field.name }</dt>
                <dd>if changed { <mark>{ field.value }</mark> } else { { field.value } }</dd>
            </div>
        }
    });
    html! {
        <section class="panel status" data-testid="status">
            <h2 class="eyebrow">{ "Status document" }</h2>
            <dl>{ for rows }</dl>
            if frame.status.effects.len() > 1 {
                { hint("effect_state is that of the weakest effect.") }
            }
        </section>
    }
}

/// Reads the fields from the indented text, because `serde_json::Value` would sort them.
fn fields(frame: &Frame) -> Vec<Field> {
    let json = serde_json::to_string_pretty(&frame.status).unwrap_or_default();
    let members = json.trim_matches(['{', '}']).split("\n  \"");
    members
        .filter_map(|member| member.split_once("\": "))
        .map(|(name, value)| Field { name: name.to_owned(), value: on_one_line(value) })
        .collect()
}

fn on_one_line(json: &str) -> String {
    let lines = json.trim_end_matches(',').lines().map(str::trim_start);
    lines.flat_map(|line| [line, if line.ends_with(',') { " " } else { "" }]).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::scenarios::Story;

    #[test]
    fn the_fields_are_the_whole_document_in_its_own_order() {
        let story = Story::built_in("lost-response").unwrap();
        for frame in story.endings.iter().flat_map(|ending| &ending.run.frames) {
            let fields = fields(frame);
            assert_eq!(fields[0].name, "operation_id");
            let parse = |field: Field| (field.name, serde_json::from_str(&field.value).unwrap());
            let rebuilt = Value::Object(fields.into_iter().map(parse).collect());
            assert_eq!(rebuilt, serde_json::to_value(&frame.status).unwrap());
        }
    }
}
