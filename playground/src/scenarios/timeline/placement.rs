//! Finds each label a spot near its subject that covers as little as possible.

use super::geometry::{Align, Label, Point, Rect};

const WRAP_WIDTHS: [f32; 4] = [150.0, 100.0, 70.0, 0.0];
const GAPS: [f32; 3] = [8.0, 16.0, 26.0];
/// Where the label goes from its subject, as (across, down), with the most readable first.
const SIDES: [(i8, i8); 8] = [(0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1), (1, 0), (-1, 0)];
const LINE_SAMPLE_SPACING: f32 = 4.0;
const COLUMN_PADDING: f32 = 3.0;

// What a reader minds, relative to one another.
const COST_OF_COVERING: f32 = 1_000.0;
const COST_OF_CROSSING: f32 = 14.0;
const COST_OF_A_LIFELINE: f32 = 12.0;
const COST_OF_A_LINE_OF_TEXT: f32 = 12.0;

/// What has been drawn in one lane so far.
pub struct Canvas {
    bounds: Rect,
    solids: Vec<Rect>,
    line_samples: Vec<Point>,
    lifelines: Vec<Rect>,
}

impl Canvas {
    pub fn new(bounds: Rect) -> Self {
        Self { bounds, solids: Vec::new(), line_samples: Vec::new(), lifelines: Vec::new() }
    }

    pub fn add_solid(&mut self, area: Rect) {
        self.solids.push(area);
    }

    pub fn add_lifeline(&mut self, y: f32) {
        self.lifelines.push(Rect { top: y - 1.0, height: 2.0, ..self.bounds });
    }

    pub fn add_line(&mut self, from: Point, to: Point) {
        let count = (from.distance_to(to) / LINE_SAMPLE_SPACING) as u16 + 1;
        let sample = |nth| from.towards(to, f32::from(nth) / f32::from(count));
        self.line_samples.extend((0..=count).map(sample));
    }

    /// Puts `text` beside one of `subjects`, and reserves the spot. It stays within `column`,
    /// because a narrow screen may show nothing else.
    pub fn place(&mut self, text: &str, subjects: &[Point], column: Rect) -> Label {
        let mut samples = self.line_samples.clone();
        samples.retain(|sample| (column.left..=column.right()).contains(&sample.x));
        let inside = column.grown(-COLUMN_PADDING);
        let mut best = (f32::INFINITY, Label::wrapped(text, 0.0));
        for width in WRAP_WIDTHS {
            let label = Label::wrapped(text, width.min(inside.width));
            let wrapping = label.lines.len() as f32 * COST_OF_A_LINE_OF_TEXT;
            for (ideal, align, remoteness) in spots(label.area, subjects) {
                let left = ideal.left.min(inside.right() - ideal.width).max(inside.left);
                let area = Rect { left, ..ideal };
                let cost = wrapping + remoteness + self.cost(area, &samples);
                if cost < best.0 {
                    best = (cost, Label { area, align, ..label.clone() });
                }
            }
        }
        self.add_solid(best.1.area.grown(2.0));
        best.1
    }

    pub fn has_a_line_through(&self, area: Rect) -> bool {
        self.line_samples.iter().any(|sample| Rect::around(*sample, 1.5).overlaps(area))
    }

    fn cost(&self, area: Rect, line_samples: &[Point]) -> f32 {
        let touched = |rects: &[Rect]| rects.iter().filter(|rect| rect.overlaps(area)).count();
        let covered = touched(&self.solids) + usize::from(!self.bounds.contains(area));
        let crosses = |sample: &&Point| Rect::around(**sample, 1.5).overlaps(area);
        covered as f32 * COST_OF_COVERING
            + line_samples.iter().filter(crosses).count() as f32 * COST_OF_CROSSING
            + touched(&self.lifelines) as f32 * COST_OF_A_LIFELINE
    }
}

/// Each way to set a box of this size beside a subject, and how far from ideal that is.
fn spots(size: Rect, subjects: &[Point]) -> Vec<(Rect, Align, f32)> {
    let mut spots = Vec::new();
    for (subject_rank, subject) in subjects.iter().enumerate() {
        for gap in GAPS {
            for (side_rank, (across, down)) in SIDES.into_iter().enumerate() {
                // A label above or below tucks in, so that it still reads as the subject's.
                let sideways = if down == 0 { gap } else { gap - 12.0 };
                let (left, align) = match across {
                    0 => (subject.x - size.width / 2.0, Align::Middle),
                    1 => (subject.x + sideways, Align::Start),
                    _ => (subject.x - sideways - size.width, Align::End),
                };
                let top = match down {
                    0 => subject.y - size.height / 2.0,
                    1 => subject.y + gap,
                    _ => subject.y - gap - size.height,
                };
                let remoteness = 2.0 * gap + (subject_rank + side_rank) as f32;
                spots.push((Rect { left, top, ..size }, align, remoteness));
            }
        }
    }
    spots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_for_one_spot_avoid_each_other_and_the_edge() {
        let bounds = Rect { left: 0.0, top: 0.0, width: 200.0, height: 100.0 };
        let mut canvas = Canvas::new(bounds);
        let near_the_edge = [Point { x: 10.0, y: 50.0 }];
        let first = canvas.place("deadline expires", &near_the_edge, bounds).area;
        let second = canvas.place("cancellation requested", &near_the_edge, bounds).area;
        assert!(!first.overlaps(second));
        assert!(bounds.contains(first) && bounds.contains(second));
    }
}
