//! How an HTTP attempt went wrong.

use std::fmt;

use bytes::Bytes;
use http::Response;
use policy_core::{Observation, Signal};

/// Any error that can cross threads.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// An HTTP call that has no response to give.
pub type Error = crate::Error<Cause>;

/// How the last attempt ended.
#[derive(Debug)]
#[non_exhaustive]
pub enum Cause {
    /// With this response.
    Status(Box<Response<Bytes>>),
    /// With an error from the service beneath, or from the response's body.
    Transport(BoxError),
    /// With a body of more than this many bytes.
    BodyTooLarge(usize),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(response) => write!(f, "the server answered {}", response.status()),
            Self::Transport(_) => f.write_str("no whole response arrived"),
            Self::BodyTooLarge(limit) => {
                write!(
                    f,
                    "the response has more than {limit} bytes; raise max_body_bytes, or stream"
                )
            }
        }
    }
}

impl std::error::Error for Cause {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Transport(error) = self { Some(error.as_ref()) } else { None }
    }
}

/// Whether the server acted on no part of the request that this error is about. The caller must
/// still establish which request that was.
pub fn was_unprocessed(error: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(error), |error| error.source()).any(proves_unprocessed)
}

fn proves_unprocessed(error: &(dyn std::error::Error + 'static)) -> bool {
    #[cfg(feature = "hyper")]
    if let Some(error) = error.downcast_ref::<hyper_util::client::legacy::Error>() {
        return error.is_connect();
    }
    #[cfg(feature = "reqwest")]
    if let Some(error) = error.downcast_ref::<reqwest::Error>() {
        return error.is_connect();
    }
    // RFC 9113, section 8.7: the stream was refused, or came after the last that a GOAWAY allowed.
    #[cfg(any(feature = "hyper", feature = "reqwest"))]
    if let Some(error) = error.downcast_ref::<h2::Error>() {
        let proof =
            if error.is_go_away() { h2::Reason::NO_ERROR } else { h2::Reason::REFUSED_STREAM };
        return error.is_remote() && error.reason() == Some(proof);
    }
    let signal =
        error.downcast_ref::<std::io::Error>().map(|error| Observation::from(error).signal());
    signal == Some(Signal::NotSent)
}
