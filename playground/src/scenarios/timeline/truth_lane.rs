//! The lower lane: a line for each party, what each did, and the messages between them.

use policy_sim::{Fate, Mark, MarkKind, Party, Run};
use yew::prelude::*;

use super::arrow::Arrow;
use super::axis::Axis;
use super::geometry::{Label, Point, Rect};
use super::placement::Canvas;
use super::sequence::{Happening, is_in_truth_lane, ordered};
use super::shapes::{self, GLYPH_RADIUS, PlacedMark};
use super::{LANE_HEADING, caption};
use crate::words::{capitalised, shortened};

/// The height shared among the parties, unless there are too many for it.
const ROWS_HEIGHT: f32 = 240.0;
const SHORTEST_ROW: f32 = 45.0;
const TALLEST_ROW: f32 = 150.0;
/// Room for a two-line label outside the first and last rows.
const OUTER_MARGIN: f32 = 36.0;
/// What fits in the gutter: three lines, of one word at the least.
const LONGEST_ROW_NAME: usize = 20;
const LONGEST_ROW_WORD: usize = 11;

/// A party, and for a destination the effect that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Row(Party, usize);

impl Row {
    fn of(party: Party, effect: usize) -> Self {
        Self(party, if party == Party::Destination { effect } else { 0 })
    }
}

#[derive(Debug, PartialEq)]
pub struct TruthLane {
    pub area: Rect,
    /// Each row's name and the height of its line.
    pub lifelines: Vec<(String, f32)>,
    events: Vec<PlacedMark>,
    /// Each has a label for the step that sends it, and one for afterwards.
    arrows: Vec<(Arrow, [Label; 2])>,
    /// Where each commit is, and how far across its effect stands.
    standing: Vec<(Point, f32)>,
}

impl TruthLane {
    /// Lays out the whole run at once, so that nothing moves as the reader steps.
    pub fn new(run: &Run, axis: &Axis, top: f32) -> Self {
        let grid = Grid::new(run, axis, top + LANE_HEADING);
        let marks: Vec<_> = (run.marks.iter().enumerate())
            .filter(|(_, mark)| is_in_truth_lane(run, mark))
            .map(|(index, mark)| {
                (mark, grid.point(Happening::Mark(index), Row::of(mark.party, mark.effect)))
            })
            .collect();
        let arrows: Vec<_> = (0..run.messages.len()).map(|index| grid.arrow(index)).collect();

        let mut canvas = Canvas::new(grid.area);
        grid.lifelines.iter().for_each(|(_, y)| canvas.add_lifeline(*y));
        marks.iter().for_each(|(_, centre)| canvas.add_solid(Rect::around(*centre, GLYPH_RADIUS)));
        arrows.iter().for_each(|arrow| arrow.reserve(&mut canvas));

        let standing = standing_effects(run, &marks);
        let events = marks.into_iter().map(|(mark, centre)| {
            let step = mark.moment.step;
            let label = canvas.place(&caption(run, mark), &[centre], grid.column(step));
            PlacedMark { step, kind: mark.kind, centre, label }
        });
        let events = events.collect();
        let arrows = arrows.into_iter().map(|arrow| {
            let place_in = |canvas: &mut Canvas, column: Rect| {
                canvas.place(&arrow.name, &arrow.label_spots(column), column)
            };
            let first = place_in(&mut canvas, grid.column(arrow.sent));
            let next = arrow.sent + 1;
            let goes_on = next < run.frames.len() && arrow.end.is_none_or(|(_, step)| step >= next);
            // The stub in its first column can be too short to have a clear place beside it.
            let later = match goes_on && canvas.has_a_line_through(first.area) {
                true => place_in(&mut canvas, grid.column(next)),
                false => first.clone(),
            };
            (arrow, [first, later])
        });
        let arrows = arrows.collect();
        let area = Rect { top, height: grid.area.bottom() - top, ..grid.area };
        let lifelines = grid.lifelines.iter().map(|(row, y)| (row_name(run, *row), *y)).collect();
        Self { area, lifelines, events, arrows, standing }
    }

    pub fn draw(&self, axis: &Axis, step: usize) -> Html {
        let now = axis.columns[step].right();
        let onwards = |from: Point, x: f32| shapes::segment(from, Point { x, ..from });
        let lifelines = self.lifelines.iter().map(|&(_, y)| {
            html! { <path class="lifeline" d={onwards(Point { x: 0.0, y }, self.area.right())} /> }
        });
        let standing_effects = self.standing.iter().filter(|(commit, _)| commit.x < now).map(
            |&(commit, until)| html! { <path class="standing" d={onwards(commit, until.min(now))} /> },
        );
        let arrows = (self.arrows.iter())
            .filter(|(arrow, _)| arrow.sent <= step)
            .map(|(arrow, labels)| arrow.draw(&labels[usize::from(step > arrow.sent)], step, now));
        html! {
            <g data-testid="truth-lane">
                <g>{ for lifelines }</g>
                <g>{ for standing_effects }</g>
                <g>{ for arrows }</g>
                { shapes::marks(&self.events, step) }
            </g>
        }
    }
}

/// A commit stands until the destination's last act in a step that leaves it holding nothing.
fn standing_effects(run: &Run, marks: &[(&Mark, Point)]) -> Vec<(Point, f32)> {
    let acts: Vec<_> = marks.iter().filter(|(mark, _)| mark.party == Party::Destination).collect();
    let holds_nothing = |mark: &Mark| run.frames[mark.moment.step].effects[mark.effect].count == 0;
    let commits = acts.iter().enumerate().filter(|(_, (mark, _))| mark.kind == MarkKind::Commit);
    let spans = commits.map(|(nth, (made, commit))| {
        let later: Vec<_> =
            acts[nth..].iter().filter(|(act, _)| act.effect == made.effect).collect();
        let mut steps = later.chunk_by(|a, b| a.0.moment.step == b.0.moment.step);
        let undoing = steps.find_map(|acts| acts.last().filter(|(mark, _)| holds_nothing(mark)));
        (*commit, undoing.map_or(f32::INFINITY, |(_, point)| point.x))
    });
    spans.collect()
}

/// Turns a party and a happening into a point.
struct Grid<'a> {
    axis: &'a Axis,
    run: &'a Run,
    lifelines: Vec<(Row, f32)>,
    area: Rect,
}

impl<'a> Grid<'a> {
    fn new(run: &'a Run, axis: &'a Axis, top: f32) -> Self {
        let actors =
            run.marks.iter().filter(|mark| is_in_truth_lane(run, mark)).map(|mark| mark.party);
        let correspondents = run.messages.iter().flat_map(|message| [message.from, message.to]);
        let destinations = (0..run.frames[0].effects.len()).map(|nth| Row(Party::Destination, nth));
        let others = actors.chain(correspondents).chain([Party::Caller]).map(|party| Row(party, 0));
        let mut routes = run.messages.iter().map(|message| (message.from, message.to));
        let is_in_front = routes.any(|route| route == (Party::Gateway, Party::Caller));
        let mut parties =
            ordered(others.chain(destinations), |row| distance_from_caller(*row, is_in_front));
        parties.dedup();
        let gaps = parties.len().saturating_sub(1).max(1) as f32;
        let spacing =
            ((ROWS_HEIGHT - 2.0 * OUTER_MARGIN) / gaps).clamp(SHORTEST_ROW, TALLEST_ROW).round();
        let line_of = |(row, party)| (party, top + OUTER_MARGIN + row as f32 * spacing);
        let lifelines = parties.into_iter().enumerate().map(line_of).collect();
        let height = gaps * spacing + 2.0 * OUTER_MARGIN;
        Self { axis, run, lifelines, area: Rect { left: 0.0, top, width: axis.width(), height } }
    }

    fn column(&self, step: usize) -> Rect {
        let column = &self.axis.columns[step];
        Rect { left: column.left, width: column.width, ..self.area }
    }

    fn row(&self, party: Row) -> usize {
        self.lifelines.iter().take_while(|(owner, _)| *owner != party).count()
    }

    /// What has not happened when the run ends lies at the right edge.
    fn point(&self, happening: Happening, party: Row) -> Point {
        let x = self.axis.x(happening).unwrap_or(self.area.right());
        Point { x, y: self.lifelines[self.row(party)].1 }
    }

    fn arrow(&self, index: usize) -> Arrow {
        let message = &self.run.messages[index];
        let sent = message.sent.step;
        let end = message.end.map(|(fate, moment)| (fate, moment.step));
        // The label shows from the moment of sending, so it must not give away a later loss.
        let fate = if end == Some((Fate::Lost, sent)) { " lost" } else { "" };
        let [from, to] = [message.from, message.to].map(|party| Row::of(party, message.effect));
        Arrow {
            name: format!("{}{fate}", message.name),
            from: self.point(Happening::Departure(index), from),
            to: self.point(Happening::End(index), to),
            rows_crossed: self.row(from).abs_diff(self.row(to)),
            unended_before: self.run.messages[..index].iter().filter(|m| m.end.is_none()).count(),
            sent,
            end,
        }
    }
}

/// A gateway that answers the caller stands `in_front` of the service, and any other behind it.
fn distance_from_caller(Row(party, effect): Row, in_front: bool) -> (u8, usize) {
    match party {
        Party::Caller | Party::Record => (0, 0),
        Party::Gateway => (if in_front { 1 } else { 4 }, 0),
        Party::Service => (2, 0),
        Party::Worker(number) => (3, number.into()),
        Party::Destination => (5, effect),
    }
}

fn row_name(run: &Run, Row(party, effect): Row) -> String {
    let effects = &run.frames[0].effects;
    match party {
        Party::Caller => "Caller".to_owned(),
        Party::Record => "Record".to_owned(),
        Party::Gateway => "Gateway".to_owned(),
        Party::Service => "Service".to_owned(),
        Party::Worker(number) => format!("Worker {number}"),
        Party::Destination if effects.len() == 1 => "Destination".to_owned(),
        Party::Destination => {
            let name = shortened(&effects[effect].name, LONGEST_ROW_NAME);
            let words: Vec<_> = name.split(' ').map(|it| shortened(it, LONGEST_ROW_WORD)).collect();
            capitalised(&words.join(" "))
        }
    }
}
