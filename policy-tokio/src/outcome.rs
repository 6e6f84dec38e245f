//! The three answers, and the error that keeps them apart.

use std::fmt;

use policy_core::call::ResumeToken;
use policy_core::evidence::Verdict;

use crate::Report;
use crate::driver::Ending;

/// How a call ended.
#[derive(Debug)]
#[must_use = "the write may have failed, or be in doubt"]
pub enum Outcome<T, E> {
    /// The effect committed.
    #[non_exhaustive]
    Succeeded {
        /// `None` if only the commit is known.
        value: Option<T>,
        /// The advice and its reasons.
        report: Report,
    },
    /// No attempt had any effect, and none still can.
    #[non_exhaustive]
    Failed {
        /// The last attempt's error, unless it timed out or none was made.
        error: Option<E>,
        /// What the work last returned, if `classify_result` said that it was no success.
        returned: Option<T>,
        /// The advice and its reasons.
        report: Report,
    },
    /// It may have happened.
    #[non_exhaustive]
    Indeterminate {
        /// The last attempt's error, unless it timed out or none was made.
        error: Option<E>,
        /// Save this, and pass it as `resume` with the same work later.
        resume: ResumeToken,
        /// What the work last returned, if `classify_result` said that it was no success.
        returned: Option<T>,
        /// The advice and its reasons.
        report: Report,
    },
}

impl<T, E> Outcome<T, E> {
    #[inline]
    pub(crate) fn of(Ending { report, latest, resume }: Ending<T, E>) -> Self {
        if report.outcome.verdict == Verdict::Succeeded {
            return Self::Succeeded { value: latest.and_then(Result::ok), report };
        }
        let (returned, error) = match latest {
            Some(Ok(value)) => (Some(value), None),
            latest => (None, latest.and_then(Result::err)),
        };
        match resume {
            Some(resume) => Self::Indeterminate { error, resume, returned, report },
            None => Self::Failed { error, returned, report },
        }
    }

    /// The advice and its reasons.
    pub fn report(&self) -> &Report {
        let (Self::Succeeded { report, .. }
        | Self::Failed { report, .. }
        | Self::Indeterminate { report, .. }) = self;
        report
    }

    /// The value, for use with `?`.
    ///
    /// # Errors
    /// Anything else, with the distinction kept.
    #[inline]
    pub fn into_result(self) -> Result<T, Error<E>> {
        Err(match self {
            Self::Succeeded { value: Some(value), .. } => return Ok(value),
            Self::Succeeded { report, .. } => Error::ResultLost { report: report.into() },
            Self::Failed { error, report, .. } => Error::Failed { error, report: report.into() },
            Self::Indeterminate { error, resume, report, .. } => {
                Error::Indeterminate { error, resume, report: report.into() }
            }
        })
    }
}

/// An [`Outcome`] that has no value. Only [`Error::Failed`] means that nothing happened.
#[derive(Debug)]
pub enum Error<E> {
    /// No attempt had any effect, and none still can.
    #[non_exhaustive]
    Failed {
        /// The last attempt's error, unless it timed out or none was made.
        error: Option<E>,
        /// The advice and its reasons.
        report: Box<Report>,
    },
    /// It may have happened. Do not treat this as a failure.
    #[non_exhaustive]
    Indeterminate {
        /// The last attempt's error, unless it timed out or none was made.
        error: Option<E>,
        /// Save this, and pass it as `resume` with the same work later.
        resume: ResumeToken,
        /// The advice and its reasons.
        report: Box<Report>,
    },
    /// It committed, but its result could not be had. Do not repeat it.
    #[non_exhaustive]
    ResultLost {
        /// The advice and its reasons.
        report: Box<Report>,
    },
}

impl<E> Error<E> {
    /// The advice and its reasons.
    pub fn report(&self) -> &Report {
        let (Self::Failed { report, .. }
        | Self::Indeterminate { report, .. }
        | Self::ResultLost { report }) = self;
        report
    }

    /// The outcome that this came from.
    pub fn into_outcome<T>(self) -> Outcome<T, E> {
        match self {
            Self::Failed { error, report } => {
                Outcome::Failed { error, returned: None, report: *report }
            }
            Self::Indeterminate { error, resume, report } => {
                Outcome::Indeterminate { error, resume, returned: None, report: *report }
            }
            Self::ResultLost { report } => Outcome::Succeeded { value: None, report: *report },
        }
    }
}

impl<E> fmt::Display for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed { report, .. } => write!(f, "It failed, with no effect. {report}"),
            Self::Indeterminate { report, .. } => write!(f, "The outcome is unknown. {report}"),
            Self::ResultLost { .. } => f.write_str("It committed, but its result was lost."),
        }
    }
}

impl<E: std::error::Error + 'static> std::error::Error for Error<E> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Failed { error, .. } | Self::Indeterminate { error, .. } => Some(error.as_ref()?),
            Self::ResultLost { .. } => None,
        }
    }
}
