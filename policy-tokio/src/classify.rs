//! What an error proves about the attempt that returned it.

use std::convert::Infallible;

use policy_core::{Observation, Policy, Signal};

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

    /// How the attempt ended, for an error whose meaning depends on the destination, as a 409's
    /// does. This is what a call asks. An error that wraps another should pass it on.
    fn classify_under(&self, _policy: &Policy) -> Observation {
        self.classify()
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

/// The classifier that a [`Run`](crate::Run) starts with: the error's own [`Classify`].
#[derive(Clone, Copy, Debug)]
pub struct ByTrait;

pub trait Classifier<E> {
    fn observe(&mut self, policy: &Policy, error: &E) -> Observation;
}

impl<E: Classify> Classifier<E> for ByTrait {
    fn observe(&mut self, policy: &Policy, error: &E) -> Observation {
        error.classify_under(policy)
    }
}

pub struct ByFunction<F>(pub F);

impl<E, F: FnMut(&E) -> O, O: Into<Observation>> Classifier<E> for ByFunction<F> {
    fn observe(&mut self, _: &Policy, error: &E) -> Observation {
        (self.0)(error).into()
    }
}
