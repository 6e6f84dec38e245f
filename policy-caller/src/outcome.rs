//! The three answers.

use policy_core::call::ResumeToken;
use policy_core::evidence::Verdict;

use crate::machine::Ending;
use crate::{Boxed, Error, Report};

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
    #[doc(hidden)]
    #[inline]
    pub fn of(Ending { report, latest, resume }: Ending<T, E>) -> Self {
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

    /// Which of the three answers this is.
    pub fn verdict(&self) -> Verdict {
        self.report().verdict()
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

    /// The same, for work whose error is `anyhow`'s or a boxed one, so that `?` accepts it.
    ///
    /// # Errors
    /// As for [`into_result`](Self::into_result).
    pub fn into_boxed_result(self) -> Result<T, Error<Boxed<E>>> {
        self.into_result().map_err(|error| match error {
            Error::Failed { error, report } => Error::Failed { error: error.map(Boxed), report },
            Error::Indeterminate { error, resume, report } => {
                Error::Indeterminate { error: error.map(Boxed), resume, report }
            }
            Error::ResultLost { report } => Error::ResultLost { report },
        })
    }
}
