//! What the driver needs from a kind of work, and one attempt at it.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;
use policy_caller::driving::{AttemptSpan, Identity, Machine, Telemetry};
use policy_core::{Observation, call};

use crate::Client;

/// A way to make attempts.
pub trait Work {
    type Flight;
    type Value;
    type Error;

    fn client(&self) -> &Client;

    fn start(&mut self, attempt: call::Attempt, identity: &Identity) -> Self::Flight;

    /// Says how the attempt ended, and sets `result`. If it leaves `result` empty, it says how the
    /// attempt would end if it were abandoned now.
    ///
    /// A response is large, so it is written once, in place, and not returned through each layer.
    fn poll(
        &mut self,
        flight: Pin<&mut Self::Flight>,
        cx: &mut Context<'_>,
        result: &mut Option<Result<Self::Value, Self::Error>>,
    ) -> Poll<Observation>;

    /// A key that the call's options say was supplied, and do not hold. A call that succeeds on
    /// the short cut never asks for it, so its report must not be shown.
    fn carried_key(&self) -> Option<Arc<str>> {
        None
    }

    /// False if sending the key is left to the caller's own code, and that has not read it.
    fn has_read_key(&self) -> bool {
        true
    }

    /// The call has ended or been dropped, and its caller has no result.
    fn ended_without_result(&mut self, _machine: &Machine) {}
}

pin_project! {
    pub struct Flight<F> {
        pub number: u32,
        span: AttemptSpan,
        #[pin]
        inner: F,
    }
}

impl<F> Flight<F> {
    #[inline(always)]
    pub fn start(
        work: &mut impl Work<Flight = F>,
        decided: call::Attempt,
        identity: &Identity,
        telemetry: &Telemetry,
    ) -> Self {
        let span = telemetry.attempt(&decided);
        let inner = {
            let _entered = span.enter();
            work.start(decided, identity)
        };
        Self { number: decided.number, span, inner }
    }

    #[inline(always)]
    pub fn poll<W: Work<Flight = F>>(
        self: Pin<&mut Self>,
        work: &mut W,
        cx: &mut Context<'_>,
        result: &mut Option<Result<W::Value, W::Error>>,
    ) -> Poll<Observation> {
        let this = self.project();
        let _entered = this.span.enter();
        work.poll(this.inner, cx, result)
    }
}
