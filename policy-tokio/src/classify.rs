//! What an error proves about the attempt that returned it.

use std::convert::Infallible;

use policy_core::{Observation, Signal};

/// Says how an attempt that returned this error ended. The default proves nothing, so an empty
/// `impl` is always safe.
///
/// An error speaks for the whole attempt. If the work makes two requests, the second one's refused
/// connection must not be allowed to say that nothing was sent.
///
/// ```
/// use policy_tokio::{Classify, Observation, Signal};
///
/// enum ChargeError { CardDeclined, Other }
///
/// impl Classify for ChargeError {
///     fn classify(&self) -> Observation {
///         match self {
///             Self::CardDeclined => Signal::Rejected.into(),
///             Self::Other => Signal::Unrecognised.into(),
///         }
///     }
/// }
/// assert_eq!(ChargeError::CardDeclined.classify().signal(), Signal::Rejected);
/// ```
pub trait Classify {
    /// How the attempt ended.
    fn classify(&self) -> Observation {
        Signal::Unrecognised.into()
    }
}

impl Classify for Infallible {}
impl Classify for String {}
impl Classify for &str {}
/// It could have come from any step of the work, so it proves nothing.
impl Classify for Box<dyn std::error::Error + Send + Sync> {}

impl Classify for Signal {
    fn classify(&self) -> Observation {
        (*self).into()
    }
}

impl Classify for Observation {
    fn classify(&self) -> Observation {
        *self
    }
}

impl Classify for std::io::Error {
    fn classify(&self) -> Observation {
        self.into()
    }
}

/// The work must be one transaction or one statement. A broken connection is doubt, because the
/// error does not say whether `COMMIT` had been sent.
#[cfg(feature = "sqlx")]
impl Classify for sqlx::Error {
    fn classify(&self) -> Observation {
        use policy_core::protocol::{postgres, sqlite};
        match self {
            Self::Database(error) => match error.code() {
                Some(code) if code.len() < 5 => sqlite::observe(code.parse().unwrap_or_default()),
                code => postgres::observe(code.as_deref(), postgres::Phase::Committing),
            },
            Self::Io(error) => error.into(),
            Self::PoolTimedOut => Signal::NotSent.into(),
            Self::PoolClosed | Self::Configuration(_) => Signal::Denied.into(),
            _ => Signal::Unrecognised.into(),
        }
    }
}

/// The classifier that a [`Run`](crate::Run) starts with: the error's own [`Classify`].
#[derive(Clone, Copy, Debug)]
pub struct ByTrait;

pub trait Classifier<E> {
    fn observe(&mut self, error: &E) -> Observation;
}

impl<E: Classify> Classifier<E> for ByTrait {
    fn observe(&mut self, error: &E) -> Observation {
        error.classify()
    }
}

pub struct ByFunction<F>(pub F);

impl<E, F: FnMut(&E) -> O, O: Into<Observation>> Classifier<E> for ByFunction<F> {
    fn observe(&mut self, error: &E) -> Observation {
        (self.0)(error).into()
    }
}
