//! Progress on standard error. It is drawn only on a terminal, and cleared when it is dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// For work of unknown length, counted in `unit`.
pub fn counter(doing: String, unit: &str) -> ProgressBar {
    styled(ProgressBar::no_length(), doing, &format!("{{msg}}: {{human_pos}} {unit}, {{elapsed}}"))
}

/// For work whose position runs from 0 to 100.
pub fn percentage(doing: String) -> ProgressBar {
    styled(ProgressBar::new(100), doing, "{msg} {bar:30} {pos}%")
}

fn styled(bar: ProgressBar, doing: String, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    bar.with_style(style)
        .with_message(crate::text::printable(&doing))
        .with_finish(ProgressFinish::AndClear)
}
