//! Two lanes of text against one time axis.

use policy_sim::Frame;

use crate::text::{self, hanging, padding, wrap};

const TIME_WIDTH: usize = 11;

pub struct Timeline {
    lane_width: usize,
    pub text: String,
}

impl Timeline {
    pub fn new(left: &str, right: &str) -> Self {
        let lane_width = (text::width() - TIME_WIDTH - "  ".len() - " | ".len()) / 2;
        let mut timeline = Self { lane_width, text: String::new() };
        timeline.row("time", left, right);
        let rule = "─".repeat(lane_width);
        timeline.text += &format!("{}{rule}─┼─{rule}\n", "─".repeat(TIME_WIDTH + 2));
        timeline
    }

    pub fn row(&mut self, time: &str, left: &str, right: &str) {
        let (left, right) = (self.cell(left), self.cell(right));
        for index in 0..left.len().max(right.len()) {
            let [left, right] =
                [&left, &right].map(|lane| lane.get(index).map_or("", String::as_str));
            let time = if index == 0 { time } else { "" };
            let gap = padding(left, self.lane_width);
            self.text += format!("{time:>TIME_WIDTH$}  {left}{gap} │ {right}").trim_end();
            self.text.push('\n');
        }
    }

    fn cell(&self, words: &str) -> Vec<String> {
        let mut lines = wrap(words, self.lane_width - 2);
        lines.iter_mut().skip(1).for_each(|line| line.insert_str(0, "  "));
        lines
    }
}

/// The answer at a timeline's end: what is proven, what to do, why, and what would change it.
pub fn conclusion(frame: &Frame) -> String {
    let advice = frame.assessment.retry_advice;
    let advice = hanging("Advice:   ", &format!("{advice}. {}", advice.sentence()));
    verdict(frame) + &advice + &grounds(frame)
}

pub fn verdict(frame: &Frame) -> String {
    hanging("Verdict:  ", frame.assessment.verdict.name())
}

pub fn grounds(frame: &Frame) -> String {
    let reason = frame.assessment.reason;
    let mut text = hanging("Reason:   ", &format!("{reason}. {}", reason.sentence()));
    for (index, change) in frame.would_change.iter().enumerate() {
        let lead = if index == 0 { "What if:  " } else { "          " };
        text +=
            &hanging(lead, &format!("{}: {}", frame.change_in_words(change), change.retry_advice));
    }
    text
}
