//! What an error proves about the attempt that returned it.

use std::convert::Infallible;
use std::error::Error;

use policy_core::{Observation, Policy, Signal};

/// Says how an attempt that returned this error ended. The default proves nothing, so an empty
/// `impl` is always safe.
///
/// An error speaks for the whole attempt. If the work makes two requests, the second one's refused
/// connection must not be allowed to say that nothing was sent.
///
/// ```
/// # use policy_caller::Classify;
/// # use policy_core::{Observation, Signal};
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
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say what it proves about an attempt",
    note = "add `impl Classify for {Self} {{}}`, or call `.classify(|error| ...)` on the run"
)]
pub trait Classify {
    /// How the attempt ended.
    fn classify(&self) -> Observation {
        Signal::Unrecognised.into()
    }

    /// How the attempt ended, for an error whose meaning depends on the destination, as a 409's
    /// does. This is what a call asks. An error that wraps another should pass it on.
    fn classify_under(&self, _policy: &Policy) -> Observation {
        self.classify()
    }

    /// The Postgres error code behind it, if there is one. A transaction is retried or not by this.
    fn sqlstate(&self) -> Option<String> {
        None
    }
}

impl Classify for Infallible {}
impl Classify for String {}
impl Classify for &str {}

macro_rules! classify_any {
    ($($any:ty),+) => {$(
        /// It could have come from any step of the work, so it proves nothing.
        impl Classify for $any {
            #[cfg(feature = "sqlx")]
            fn sqlstate(&self) -> Option<String> {
                crate::errors::causes(self.as_ref()).find_map(|it| it.downcast_ref::<sqlx::Error>()?.sqlstate())
            }
        }
    )+};
}
classify_any!(anyhow::Error, Box<dyn Error>, Box<dyn Error + Send>, Box<dyn Error + Send + Sync>);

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

/// The classifier that a run starts with: the error's own [`Classify`].
#[derive(Clone, Copy, Debug)]
pub struct ByTrait;

#[doc(hidden)]
pub trait Classifier<E> {
    fn observe(&mut self, policy: &Policy, error: &E) -> Observation;
}

impl<E: Classify> Classifier<E> for ByTrait {
    fn observe(&mut self, policy: &Policy, error: &E) -> Observation {
        error.classify_under(policy)
    }
}

#[doc(hidden)]
pub struct ByFunction<F>(pub F);

impl<E, F: FnMut(&E) -> O, O: Into<Observation>> Classifier<E> for ByFunction<F> {
    fn observe(&mut self, _: &Policy, error: &E) -> Observation {
        (self.0)(error).into()
    }
}
