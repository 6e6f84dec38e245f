//! Times, numbers and users' text, as the page writes them.

use std::fmt::Display;

use policy_core::{Span, Time};

/// An error can quote its file, at any length.
const LONGEST_CAUSE: usize = 600;

pub fn refusal(name: &str, cause: &dyn Display) -> String {
    let (name, cause) = (shortened(name, 100), shortened(&cause.to_string(), LONGEST_CAUSE));
    format!("{name} cannot be opened: {cause}")
}

pub fn shortened(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A time in whole hours or several whole minutes, or else in seconds with only the decimals it needs.
pub fn clock(at: Time) -> String {
    const MINUTE: u64 = 60_000;
    const HOUR: u64 = 60 * MINUTE;
    let millis = at.elapsed().as_millis();
    if millis > 0 && millis.is_multiple_of(HOUR) {
        return format!("{} h", millis / HOUR);
    }
    if millis > MINUTE && millis.is_multiple_of(MINUTE) {
        return format!("{} min", millis / MINUTE);
    }
    let decimal = format!("{}.{:03}", millis / 1_000, millis % 1_000);
    format!("{} s", decimal.trim_end_matches('0').trim_end_matches('.'))
}

/// A duration without the microseconds, unless it is short enough for them to matter. One of an hour
/// or more is in hours and minutes.
pub fn brief(span: Span) -> String {
    let minutes = span.as_millis() / 60_000;
    match minutes {
        60.. if !minutes.is_multiple_of(60) => format!("{}h {}m", minutes / 60, minutes % 60),
        _ if span < Span::from_millis(10) => span.to_string(),
        _ => Span::from_millis(span.as_millis_f64().round() as u64).to_string(),
    }
}

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1_000), number % 1_000),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// `part` of `whole`, for a style attribute.
pub fn percent(part: f64, whole: f64) -> String {
    let hundredths = (part / whole * 10_000.0) as u32;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_keep_only_the_decimals_they_need() {
        let shown =
            [0, 4_090, 20_000, 660_000, 7_200_000].map(|millis| clock(Time::from_millis(millis)));
        assert_eq!(shown, ["0 s", "4.09 s", "20 s", "11 min", "2 h"]);
    }

    #[test]
    fn a_long_wait_is_not_given_in_seconds() {
        assert_eq!([90, 604_799].map(|it| brief(Span::from_secs(it))), ["90s", "167h 59m"]);
    }

    #[test]
    fn thousands_are_grouped() {
        assert_eq!([999, 1_000, 20_003_040].map(grouped), ["999", "1,000", "20,003,040"]);
    }
}
