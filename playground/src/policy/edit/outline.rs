//! Where each heading and value of a TOML text is written, from the parser's own events.

use std::ops::Range;

use policy_core::same_name;
use toml_parser::Source;
use toml_parser::parser::{Event, EventKind, parse_document};

/// A heading, or a value with its key.
#[derive(Default)]
pub struct Part {
    /// From the top of the document. A number is a place in a list.
    pub path: Vec<String>,
    /// Where this part writes each name of its path. It is empty for a name that it inherits.
    pub names: Vec<Range<usize>>,
    pub span: Range<usize>,
    /// `None` for a heading.
    pub value: Option<Range<usize>>,
    /// The heading, list or inline table that it is in, as a position among the parts.
    pub parent: Option<usize>,
    /// Where the comma after it is.
    pub comma: Option<usize>,
}

impl Part {
    /// Whether it is at `path`, or inside what is.
    pub fn is_under(&self, path: &[String]) -> bool {
        starts_with(&self.path, path)
    }

    pub fn is_at(&self, path: &[String]) -> bool {
        self.path.len() == path.len() && self.is_under(path)
    }

    fn push(&mut self, name: String, span: Range<usize>) {
        self.path.push(name);
        self.names.push(span);
    }
}

pub fn starts_with(path: &[String], start: &[String]) -> bool {
    start.len() <= path.len() && path.iter().zip(start).all(|(one, other)| same_name(one, other))
}

#[derive(Default)]
pub struct Outline {
    /// In the order that they start.
    pub parts: Vec<Part>,
    pub comments: Vec<Range<usize>>,
}

impl Outline {
    /// `text` must be valid TOML.
    pub fn of(text: &str) -> Self {
        let source = Source::new(text);
        let mut events: Vec<Event> = Vec::new();
        parse_document(&source.lex().into_vec(), &mut events, &mut ());
        let mut outline = Self::default();
        let mut keys = Vec::new();
        let mut parent = None;
        let mut heading_starts = 0;
        for event in events {
            let span = event.span().start()..event.span().end();
            match event.kind() {
                EventKind::SimpleKey => {
                    let mut name = String::new();
                    source.get(event).inspect(|raw| raw.decode_key(&mut name, &mut ()));
                    keys.push((name, span));
                }
                EventKind::StdTableOpen | EventKind::ArrayTableOpen => heading_starts = span.start,
                kind @ (EventKind::StdTableClose | EventKind::ArrayTableClose) => {
                    parent = Some(outline.parts.len());
                    let is_item = kind == EventKind::ArrayTableClose;
                    outline.add_heading(
                        std::mem::take(&mut keys),
                        heading_starts..span.end,
                        is_item,
                    );
                }
                kind @ (EventKind::Scalar | EventKind::ArrayOpen | EventKind::InlineTableOpen) => {
                    outline.add_value(std::mem::take(&mut keys), span, parent);
                    if kind != EventKind::Scalar {
                        parent = Some(outline.parts.len() - 1);
                    }
                }
                EventKind::ArrayClose | EventKind::InlineTableClose => {
                    let Some(closed) = parent.map(|it| &mut outline.parts[it]) else { continue };
                    closed.span.end = span.end;
                    closed.value.iter_mut().for_each(|value| value.end = span.end);
                    parent = closed.parent;
                }
                EventKind::ValueSep => {
                    let last = outline.parts.iter_mut().rfind(|part| part.parent == parent);
                    last.into_iter().for_each(|part| part.comma = Some(span.start));
                }
                EventKind::Comment => outline.comments.push(span),
                _ => {}
            }
        }
        outline
    }

    /// The values that are written directly in a part, or with `None` above the first heading.
    pub fn values_in(&self, parent: Option<usize>) -> Vec<&Part> {
        self.parts.iter().filter(|part| part.parent == parent && part.value.is_some()).collect()
    }

    fn add_heading(&mut self, keys: Keys, span: Range<usize>, is_item: bool) {
        let mut heading = Part { span, ..Part::default() };
        let count = keys.len();
        for (index, (name, span)) in keys.into_iter().enumerate() {
            heading.push(name, span);
            // A name that `[[headings]]` have made a list of means its latest item.
            let depth = heading.path.len();
            let latest =
                self.parts.iter().rfind(|it| it.value.is_none() && it.is_under(&heading.path));
            let place = latest
                .filter(|part| part.names.get(depth).is_some_and(Range::is_empty))
                .and_then(|part| part.path[depth].parse::<usize>().ok());
            let is_new = is_item && index + 1 == count;
            if let Some(place) = if is_new { Some(place.map_or(0, |it| it + 1)) } else { place } {
                heading.push(place.to_string(), 0..0);
            }
        }
        self.parts.push(heading);
    }

    fn add_value(&mut self, keys: Keys, value: Range<usize>, parent: Option<usize>) {
        let path = parent.map(|it| self.parts[it].path.clone()).unwrap_or_default();
        let span = keys.first().map_or(value.start, |(_, key)| key.start)..value.end;
        let names = vec![0..0; path.len()];
        let mut part = Part { path, names, span, value: Some(value), parent, comma: None };
        if keys.is_empty() {
            part.push(self.values_in(parent).len().to_string(), 0..0);
        }
        keys.into_iter().for_each(|(name, span)| part.push(name, span));
        self.parts.push(part);
    }
}

type Keys = Vec<(String, Range<usize>)>;
