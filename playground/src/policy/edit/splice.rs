//! Edits a TOML text in place, so that every letter that an edit is not about stays as it was.
//!
//! `toml_edit` ties a comment to the next item and drops both, and adds 20 KB to the first view.

use std::ops::Range;

use super::outline::{Outline, Part, starts_with};
use super::written::key;

pub const EMPTY_TABLE: &str = "{}";

/// Gives `path` a value that is written as TOML. A number is a place in a list, or just past its end.
pub fn set(text: &str, path: &[String], new: &str) -> String {
    let outline = Outline::of(text);
    let Some(found) = outline.parts.iter().position(|part| part.is_under(path)) else {
        return insert(text, &outline, path, new);
    };
    let part = &outline.parts[found];
    match part.value.clone().filter(|_| part.is_at(path)) {
        Some(old) if !text[old.clone()].contains('\n') => spliced(text, old, new),
        Some(old) if text[old.start..].starts_with('[') && new.starts_with('[') => {
            change_list(text, path, &items(text, &outline, found), new)
        }
        _ => set(&cut_all(text, path), path, new),
    }
}

/// Keeps its comments, and the table or list that held it.
pub fn remove(text: &str, path: &[String]) -> String {
    let rest = cut_all(text, path);
    let Some((name, parent)) = path.split_last() else { return rest };
    let is_kept = Outline::of(&rest).parts.iter().any(|part| part.is_under(parent));
    match parent {
        _ if is_kept || parent.is_empty() || rest == text => rest,
        [classes] if classes == "classes" => rest,
        // With no list at all, a class would inherit the top level's.
        _ if name.parse::<usize>().is_ok() => set(&rest, parent, "[]"),
        _ => set(&rest, parent, EMPTY_TABLE),
    }
}

/// Changes the last name of `path`, wherever it is written.
pub fn rename(text: &str, path: &[String], name: &str) -> String {
    let outline = Outline::of(text);
    let parts = outline.parts.iter().rev().filter(|part| part.is_under(path));
    let spans = parts.map(|part| part.names[path.len() - 1].clone()).filter(|it| !it.is_empty());
    spans.fold(text.to_owned(), |text, span| spliced(&text, span, &key(name)))
}

fn spliced(text: &str, span: Range<usize>, new: &str) -> String {
    [&text[..span.start], new, &text[span.end..]].concat()
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |before| before + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

fn items<'a>(text: &'a str, outline: &Outline, list: usize) -> Vec<&'a str> {
    let items = outline.values_in(Some(list)).into_iter();
    items.map(|item| &text[item.span.clone()]).collect()
}

/// An item that both lists have keeps its line, and so its comment.
fn change_list(text: &str, path: &[String], old: &[&str], new: &str) -> String {
    let pair = format!("a={new}");
    let new = items(&pair, &Outline::of(&pair), 0);
    let lacks = |list: &[&str], item: &str| {
        list.iter().all(|it| it.replace('\'', "\"") != item.replace('\'', "\""))
    };
    let mut added = new.iter().filter(|item| lacks(old, item));
    let mut text = text.to_owned();
    let mut kept = 0_usize;
    let next = |kept: usize| [path, &[kept.to_string()]].concat();
    for item in old {
        match if lacks(&new, item) { added.next() } else { Some(item) } {
            Some(item) => {
                text = set(&text, &next(kept), item);
                kept += 1;
            }
            None => text = cut_all(&text, &next(kept)),
        }
    }
    added.zip(kept..).fold(text, |text, (item, place)| set(&text, &next(place), item))
}

/// From the end, so that the parts before stay where the outline has them.
fn cut_all(text: &str, path: &[String]) -> String {
    let outline = Outline::of(text);
    let is_inside_another = |part: &Part| {
        let parent = part.parent.map(|it| &outline.parts[it]);
        parent.is_some_and(|parent| parent.value.is_some() && parent.is_under(path))
    };
    let parts = outline.parts.iter().rev().filter(|it| it.is_under(path) && !is_inside_another(it));
    parts.fold(text.to_owned(), |text, part| cut(&text, part, &outline.comments))
}

fn cut(text: &str, part: &Part, comments: &[Range<usize>]) -> String {
    let Range { mut start, end } = part.span;
    // Cutting the part after it may have taken this comma already.
    let comma = part.comma.filter(|comma| text.as_bytes().get(*comma) == Some(&b','));
    let text = comma.map_or(text.to_owned(), |comma| spliced(text, comma..comma + 1, ""));
    let inside = comments.iter().filter(|comment| part.span.contains(&comment.start));
    let kept: String = inside.map(|comment| format!("{}\n", &text[comment.clone()])).collect();
    let before = text[..start].trim_end_matches([' ', '\t']);
    let after = text[end..].trim_start_matches([' ', '\t']);
    let is_whole_line = before.len() == line_start(&text, start) && line_end(after, 0) == 0;
    let mut end = text.len() - after.len();
    if is_whole_line {
        // A heading takes the blank line above it along.
        let has_gap = part.value.is_none() && before.ends_with("\n\n");
        start = before.len() - usize::from(has_gap);
        end = text.len().min(end + 1);
    } else if before.ends_with(',') && after.starts_with([']', '}']) && kept.is_empty() {
        start = before.len() - 1;
        end = part.span.end;
    }
    spliced(&text, start..end, &kept)
}

fn insert(text: &str, outline: &Outline, path: &[String], new: &str) -> String {
    let holders = outline.parts.iter().enumerate().filter(|(_, it)| starts_with(path, &it.path));
    let holder = holders.max_by_key(|(_, part)| part.path.len());
    let siblings = outline.values_in(holder.map(|(index, _)| index));
    let names = spelt(outline, path);
    let pair = format!("{} = {new}", names[holder.map_or(0, |(_, it)| it.path.len())..].join("."));
    let parent = &path[..path.len() - 1];
    let is_item =
        matches!(path, [.., list, place] if list == "layers" && place.parse::<usize>().is_ok());
    if let Some(value) = holder.and_then(|(_, part)| part.value.clone()) {
        return match &text[value.clone()] {
            list if list.starts_with('[') => append(text, value, siblings.last(), new),
            _ if is_item => set(&set(text, parent, "[]"), path, new),
            table if table.starts_with('{') => append(text, value, siblings.last(), &pair),
            // `hedge = true` becomes a table.
            switch => spliced(text, value, &format!("{{ enabled = {switch}, {pair} }}")),
        };
    }
    let heading = |brackets: [&str; 2], names: &[String]| {
        let gap = if text.is_empty() {
            ""
        } else if text.ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        format!("{text}{gap}{}{}{}\n", brackets[0], names.join("."), brackets[1])
    };
    let is_open = parent.is_empty()
        || holder.is_some_and(|(_, heading)| heading.is_at(parent))
        || siblings.iter().any(|dotted| dotted.is_under(parent));
    if new == EMPTY_TABLE && is_item {
        return heading(["[[", "]]"], &names[..parent.len()]);
    } else if new == EMPTY_TABLE {
        return heading(["[", "]"], &names);
    } else if !is_open {
        return set(&heading(["[", "]"], &names[..parent.len()]), path, new);
    }
    match siblings.last().copied().or(holder.map(|(_, heading)| heading)) {
        Some(above) => {
            let end = line_end(text, above.span.end);
            spliced(text, end..end, &format!("\n{pair}"))
        }
        None => format!("{pair}\n{text}"),
    }
}

/// The names of `path` as keys, each as the text already spells it.
fn spelt(outline: &Outline, path: &[String]) -> Vec<String> {
    let name = |depth: usize| {
        let known = outline.parts.iter().find(|part| part.is_under(&path[..=depth]));
        key(known.map_or(&path[depth], |part| &part.path[depth]))
    };
    (0..path.len()).map(name).collect()
}

/// Adds to a list or an inline table, on a line of its own if the bracket is on one.
fn append(text: &str, brackets: Range<usize>, last: Option<&&Part>, new: &str) -> String {
    let Some(last) = last else {
        let gap = if text[brackets.clone()].starts_with("{}") { " " } else { "" };
        return spliced(text, brackets.start + 1..brackets.start + 1, &[gap, new, gap].concat());
    };
    let end = last.span.end;
    let closing_line = line_start(text, brackets.end - 1);
    if closing_line <= last.comma.unwrap_or(end) {
        return spliced(text, end..end, &format!(", {new}"));
    }
    let line = &text[line_start(text, last.span.start)..];
    let indent = &line[..line.len() - line.trim_start().len()];
    let comma = if last.comma.is_some() { "," } else { "" };
    let text = spliced(text, closing_line..closing_line, &format!("{indent}{new}{comma}\n"));
    spliced(&text, end..end, if last.comma.is_some() { "" } else { "," })
}
