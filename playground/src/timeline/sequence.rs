//! Puts the events of one step in order, so that a cause is drawn to the left of its effect.
//!
//! A write, its commit and its reply can share one instant. A run keeps marks and messages in
//! separate lists, so a party's marks are set where a message first touches it in that instant.

use policy_sim::{Fate, Lane, Mark, MarkKind, Moment, Party, Run};

/// Something with a place in the truth lane. Each holds an index into the run's marks or messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Happening {
    Mark(usize),
    Departure(usize),
    End(usize),
}

/// Some evidence is also an event in the world: time running out, or a worker's own act that no
/// arrow already shows.
pub fn is_in_truth_lane(run: &Run, mark: &Mark) -> bool {
    let has_arrow = run.messages.iter().any(|message| {
        let arrives_now = message.end == Some((Fate::Delivered, mark.moment));
        (message.from == mark.party && message.sent == mark.moment)
            || (message.to == mark.party && arrives_now)
    });
    let is_workers_act = matches!(mark.party, Party::Worker(_)) && !has_arrow;
    mark.lane == Lane::Truth || mark.kind == MarkKind::Timeout || is_workers_act
}

/// The step's happenings in groups, from left to right. A group is drawn at one position.
pub fn slots(run: &Run, step: usize) -> Vec<Vec<Happening>> {
    let marked =
        run.marks.iter().filter(|mark| is_in_truth_lane(run, mark)).map(|mark| mark.moment);
    let sent = run.messages.iter().map(|message| message.sent);
    let ended = run.messages.iter().filter_map(|message| Some(message.end?.1));
    let mut moments: Vec<_> = marked.chain(sent).chain(ended).filter(|m| m.step == step).collect();
    moments.sort_by_key(|moment| moment.at);
    moments.dedup();
    moments.into_iter().flat_map(|moment| Instant::ordered(run, moment)).collect()
}

struct Instant<'a> {
    run: &'a Run,
    unplaced_marks: Vec<usize>,
    slots: Vec<Vec<Happening>>,
    open_slot: Vec<Happening>,
}

impl<'a> Instant<'a> {
    fn ordered(run: &'a Run, moment: Moment) -> Vec<Vec<Happening>> {
        let is_now = |mark: &Mark| mark.moment == moment && is_in_truth_lane(run, mark);
        let unplaced_marks = (0..run.marks.len()).filter(|&nth| is_now(&run.marks[nth])).collect();
        let mut instant = Self { run, unplaced_marks, slots: Vec::new(), open_slot: Vec::new() };
        for (index, message) in run.messages.iter().enumerate() {
            if message.sent == moment {
                instant.place_marks_of(message.from);
                instant.open_slot.push(Happening::Departure(index));
            }
            if let Some((fate, _)) = message.end.filter(|(_, ended)| *ended == moment) {
                instant.close_slot();
                instant.open_slot.push(Happening::End(index));
                if fate == Fate::Delivered {
                    instant.place_marks_of(message.to);
                }
            }
        }
        while let Some(&index) = instant.unplaced_marks.first() {
            instant.place_marks_of(run.marks[index].party);
        }
        instant.close_slot();
        instant.slots
    }

    fn place_marks_of(&mut self, party: Party) {
        let is_theirs = |index: &mut usize| self.run.marks[*index].party == party;
        let theirs: Vec<_> = self.unplaced_marks.extract_if(.., is_theirs).collect();
        for (nth, index) in theirs.into_iter().enumerate() {
            if nth > 0 {
                self.close_slot();
            }
            self.open_slot.push(Happening::Mark(index));
        }
    }

    fn close_slot(&mut self) {
        if !self.open_slot.is_empty() {
            self.slots.push(std::mem::take(&mut self.open_slot));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::story::Story;

    #[test]
    fn a_write_its_commit_and_the_lost_reply_read_from_left_to_right() {
        let story = Story::built_in("lost-response").unwrap();
        let run = &story.endings[0].run;
        let is_commit = |mark: &Mark| mark.lane == Lane::Truth && mark.kind == MarkKind::Commit;
        let commit = run.marks.iter().position(is_commit).unwrap();
        let write = run.messages.iter().position(|m| m.to == Party::Destination).unwrap();
        let reply = run.messages.iter().position(|m| m.from == Party::Destination).unwrap();

        let slots = slots(run, run.marks[commit].moment.step);
        let slot = |happening| slots.iter().position(|slot| slot.contains(&happening)).unwrap();
        assert!(slot(Happening::Departure(write)) < slot(Happening::Mark(commit)));
        assert_eq!(slot(Happening::End(write)), slot(Happening::Mark(commit)));
        assert!(slot(Happening::Mark(commit)) < slot(Happening::End(reply)));
    }
}
