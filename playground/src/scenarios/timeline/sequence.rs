//! Groups the events of one step into positions, in the order that the run recorded them.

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
    let adjoin = |a: Moment, b: Moment| a.step == b.step && a.order + 1 == b.order;
    let has_arrow = || {
        run.messages.iter().any(|message| {
            let prompted_it =
                matches!(message.end, Some((Fate::Delivered, end)) if adjoin(end, mark.moment));
            (message.from == mark.party && adjoin(mark.moment, message.sent))
                || (message.to == mark.party && prompted_it)
        })
    };
    mark.lane == Lane::Truth
        || mark.kind == MarkKind::Timeout
        || (matches!(mark.party, Party::Worker(_)) && !has_arrow())
}

/// The step's happenings in groups, from left to right. A group is drawn at one position.
pub fn slots(run: &Run, step: usize) -> Vec<Vec<Happening>> {
    let events = events(run).filter(|event| event.moment.step == step);
    let events = ordered(events, |event| event.moment.order);
    let happenings = |slot: &[Event]| slot.iter().map(|event| event.happening).collect();
    events.chunk_by(Event::leads_straight_to).map(happenings).collect()
}

/// The library's sort would add kilobytes to the page for each type, and these lists are short.
pub fn ordered<T, Key: Ord>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> Key) -> Vec<T> {
    items.fold(Vec::new(), |mut list, item| {
        list.insert(list.partition_point(|other| key(other) <= key(&item)), item);
        list
    })
}

struct Event {
    happening: Happening,
    moment: Moment,
    /// `None` for a loss, which happens between parties.
    party: Option<Party>,
}

impl Event {
    /// An arrival, what the party does about it, and its reply all meet at one point.
    fn leads_straight_to(&self, next: &Self) -> bool {
        use Happening::{Departure, End, Mark};
        let follows = matches!(
            (self.happening, next.happening),
            (End(_), Mark(_) | Departure(_)) | (Mark(_), Departure(_))
        );
        follows && self.party == next.party && self.moment.at == next.moment.at
    }
}

fn events(run: &Run) -> impl Iterator<Item = Event> {
    let event = |happening, moment, party| Event { happening, moment, party };
    let marks = (run.marks.iter().enumerate())
        .filter(|(_, mark)| is_in_truth_lane(run, mark))
        .map(move |(index, mark)| event(Happening::Mark(index), mark.moment, Some(mark.party)));
    let messages = run.messages.iter().enumerate().flat_map(move |(index, message)| {
        let end = message.end.map(|(fate, moment)| {
            event(Happening::End(index), moment, (fate == Fate::Delivered).then_some(message.to))
        });
        [Some(event(Happening::Departure(index), message.sent, Some(message.from))), end]
    });
    marks.chain(messages.flatten())
}

#[cfg(test)]
mod tests {
    use super::Happening::{Departure, End};
    use super::*;
    use crate::scenarios::Story;

    fn commits(run: &Run) -> Vec<Happening> {
        let is_commit = |mark: &Mark| mark.lane == Lane::Truth && mark.kind == MarkKind::Commit;
        (0..run.marks.len())
            .filter(|&nth| is_commit(&run.marks[nth]))
            .map(Happening::Mark)
            .collect()
    }

    #[test]
    fn a_write_its_commit_and_the_lost_reply_read_from_left_to_right() {
        let story = Story::built_in("lost-response").unwrap();
        let run = &story.endings[0].run;
        let (write, ack) = (1, 2);
        let arrival = vec![End(write), commits(run)[0], Departure(ack)];
        assert_eq!(slots(run, 1), [vec![Departure(write)], arrival, vec![End(ack)]]);
    }

    #[test]
    fn messages_that_overtake_within_one_instant_are_drawn_as_they_arrived() {
        let file = r#"
            format = 1
            policy = { delivery = "at_least_once", backoff = { base = "0s" } }
            steps = [
                { do = ["call", "reset request 1", "wait 1ms"] },
                { do = ["deliver request 2", "deliver request 1"] },
            ]"#;
        let story = Story::from_bytes("overtaking", file.as_bytes()).unwrap();
        let run = &story.endings[0].run;
        let commits = commits(run);
        let expected = [[End(1), commits[0], Departure(2)], [End(0), commits[1], Departure(3)]];
        assert_eq!(slots(run, 1), expected);
    }
}
