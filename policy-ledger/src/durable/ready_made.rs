//! Outcomes for the tests of code that only consumes them.

use policy_core::serving::durable::Sample;

use super::{Outcome, Report};

impl<T> Outcome<T> {
    /// For a test: the call committed, and gave `value`.
    pub fn succeeded(value: T) -> Self {
        Self::sample(Sample::Succeeded, Some(value))
    }

    /// For a test: the destination rejected the call.
    pub fn failed(returned: Option<T>) -> Self {
        Self::sample(Sample::Failed, returned)
    }

    /// For a test: the destination refused the call for now, so a worker will send it again.
    pub fn pending() -> Self {
        Self::sample(Sample::Pending, None)
    }

    /// For a test: the destination accepted the call, and will answer later.
    pub fn waiting() -> Self {
        Self::sample(Sample::Waiting, None)
    }

    /// For a test: the reply was lost and the call cannot be repeated, so it needs a person.
    pub fn in_review() -> Self {
        Self::sample(Sample::InReview, None)
    }

    fn sample(sample: Sample, result: Option<T>) -> Self {
        let call = sample.call(None).expect("the defaults are valid");
        Self::with(Report::of(&call, false, None), result)
    }
}
