//! What other libraries' errors and responses prove.

#[cfg(feature = "reqwest")]
mod reqwest;
#[cfg(feature = "sqlx")]
mod sqlx;
#[cfg(feature = "tonic")]
mod tonic;
#[cfg(feature = "ureq")]
mod ureq;

use policy_core::{Observation, Policy, Signal};

#[cfg(feature = "reqwest")]
pub use self::reqwest::Unredirected;
#[cfg(feature = "sqlx")]
pub use self::sqlx::Atomic;
#[cfg(feature = "ureq")]
#[doc(hidden)]
pub use self::ureq::observe_ureq;

/// An HTTP client gives `Ok` for a 500 too, so work that returns its response is judged by that.
#[inline]
#[allow(unused_variables, reason = "which are used depends on the features")]
pub(crate) fn observe_response<T>(policy: &Policy, value: &T) -> Option<Observation> {
    #[cfg(feature = "reqwest")]
    if let Some(response) = cast::<T, ::reqwest::Response>(value) {
        return Some(crate::http::observe_head(policy, response.status(), response.headers()));
    }
    #[cfg(feature = "ureq")]
    if let Some(response) = cast::<T, http::Response<::ureq::Body>>(value) {
        return Some(crate::http::observe_head(policy, response.status(), response.headers()));
    } else if let Some(response) = cast::<T, http::Response<Vec<u8>>>(value) {
        return response.extensions().get().copied();
    }
    None
}

/// `Any` would need a `'static` bound on every result. `Known` must have no lifetime parameters.
#[cfg(any(feature = "reqwest", feature = "ureq"))]
#[allow(unsafe_code)]
#[inline]
fn cast<T, Known: 'static>(value: &T) -> Option<&Known> {
    // SAFETY: the two types are the same but for lifetimes, and `Known` has none.
    (typeid::of::<T>() == std::any::TypeId::of::<Known>())
        .then(|| unsafe { &*std::ptr::from_ref(value).cast::<Known>() })
}

pub(crate) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

/// Whether the server acted on no part of the request that this error is about. The caller must
/// still establish which request that was.
#[doc(hidden)]
pub fn was_unprocessed(error: &(dyn std::error::Error + 'static)) -> bool {
    causes(error).any(proves_unprocessed)
}

fn proves_unprocessed(error: &(dyn std::error::Error + 'static)) -> bool {
    #[cfg(feature = "hyper")]
    if let Some(error) = error.downcast_ref::<hyper_util::client::legacy::Error>() {
        return error.is_connect();
    }
    #[cfg(feature = "reqwest")]
    if let Some(error) = error.downcast_ref::<::reqwest::Error>() {
        return error.is_connect();
    }
    #[cfg(feature = "tonic")]
    if error.is::<::tonic::ConnectError>() {
        return true;
    }
    // RFC 9113, section 8.7: the stream was refused, or came after the last that a GOAWAY allowed.
    #[cfg(any(feature = "hyper", feature = "reqwest", feature = "tonic"))]
    if let Some(error) = error.downcast_ref::<h2::Error>() {
        let proof =
            if error.is_go_away() { h2::Reason::NO_ERROR } else { h2::Reason::REFUSED_STREAM };
        return error.is_remote() && error.reason() == Some(proof);
    }
    let signal =
        error.downcast_ref::<std::io::Error>().map(|error| Observation::from(error).signal());
    signal == Some(Signal::NotSent)
}
