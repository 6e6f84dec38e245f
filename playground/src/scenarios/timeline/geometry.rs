//! Points, boxes and the size of text, in SVG units.

pub const LINE_HEIGHT: f32 = 14.0;
/// Layout cannot measure text, so this allows for a wide system font at the stylesheet's size.
const LETTER_WIDTH: f32 = 6.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self { x: self.x + (other.x - self.x) * share, y: self.y + (other.y - self.y) * share }
    }

    pub fn distance_to(self, other: Self) -> f32 {
        let (across, down) = (other.x - self.x, other.y - self.y);
        (across * across + down * down).sqrt()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn around(centre: Point, radius: f32) -> Self {
        Self { left: centre.x, top: centre.y, width: 0.0, height: 0.0 }.grown(radius)
    }

    pub fn right(self) -> f32 {
        self.left + self.width
    }

    pub fn bottom(self) -> f32 {
        self.top + self.height
    }

    pub fn grown(self, margin: f32) -> Self {
        Self {
            left: self.left - margin,
            top: self.top - margin,
            width: self.width + 2.0 * margin,
            height: self.height + 2.0 * margin,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right()
            && other.left < self.right()
            && self.top < other.bottom()
            && other.top < self.bottom()
    }

    pub fn contains(self, other: Self) -> bool {
        self.left <= other.left
            && other.right() <= self.right()
            && self.top <= other.top
            && other.bottom() <= self.bottom()
    }
}

/// Text broken into lines, and the box it fills.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub lines: Vec<String>,
    pub area: Rect,
    pub align: Align,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Start,
    Middle,
    End,
}

impl Label {
    /// Breaks after spaces and underscores. A word wider than `width` stays whole.
    pub fn wrapped(text: &str, width: f32) -> Self {
        let mut lines: Vec<String> = Vec::new();
        for word in keep_numbers_attached(text).split_inclusive([' ', '_']) {
            match lines.last_mut() {
                Some(line) if text_width(&format!("{line}{word}")) <= width => line.push_str(word),
                _ => lines.push(word.to_owned()),
            }
        }
        let width = lines.iter().map(|line| text_width(line)).fold(0.0, f32::max);
        let area = Rect { left: 0.0, top: 0.0, width, height: lines.len() as f32 * LINE_HEIGHT };
        Self { lines, area, align: Align::Start }
    }

    pub fn at(self, left: f32, top: f32) -> Self {
        Self { area: Rect { left, top, ..self.area }, ..self }
    }
}

/// Stops a line from breaking inside a name such as "write 1".
fn keep_numbers_attached(text: &str) -> String {
    let next_letters = text.chars().skip(1).chain([' ']);
    let glue = |(letter, next): (char, char)| {
        if letter == ' ' && next.is_ascii_digit() { '\u{a0}' } else { letter }
    };
    text.chars().zip(next_letters).map(glue).collect()
}

fn text_width(text: &str) -> f32 {
    text.trim_end().chars().count() as f32 * LETTER_WIDTH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_wraps_between_words_and_never_within_one() {
        assert_eq!(Label::wrapped("a new call arrives", 70.0).lines, ["a new call ", "arrives"]);
        assert_eq!(Label::wrapped("poll_after", 1.0).lines, ["poll_", "after"]);
        assert_eq!(Label::wrapped("ack 1 lost", 1.0).lines, ["ack\u{a0}1 ", "lost"]);
    }
}
