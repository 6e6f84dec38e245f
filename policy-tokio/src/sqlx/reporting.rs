//! Work that tells the engine, as it goes, how it would end if it were abandoned.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use policy_caller::driving::Identity;
use policy_core::{Observation, call};

use crate::Client;
use crate::work::Work;

#[derive(Clone, Default)]
pub struct Reporter(Arc<Mutex<Option<Observation>>>);

impl Reporter {
    /// Returns once the engine has heard. The driver polls again by itself after a report.
    pub async fn report(&self, seen: Observation) {
        let mut unheard = Some(seen);
        poll_fn(|_| {
            let is_new = unheard.is_some();
            self.replace(unheard.take());
            if is_new { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
    }

    fn replace(&self, seen: Option<Observation>) -> Option<Observation> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), seen)
    }
}

pub struct Reporting<'a, F> {
    pub client: &'a Client,
    pub attempt: F,
}

impl<F, Fut, T, E> Work for Reporting<'_, F>
where
    F: FnMut(Reporter) -> Fut,
    Fut: Future<Output = (Observation, Result<T, E>)>,
{
    type Flight = (Reporter, Pin<Box<Fut>>);
    type Value = T;
    type Error = E;

    fn client(&self) -> &Client {
        self.client
    }

    fn start(&mut self, _: call::Attempt, _: &Identity) -> Self::Flight {
        let reporter = Reporter::default();
        (reporter.clone(), Box::pin((self.attempt)(reporter)))
    }

    fn poll(
        &mut self,
        flight: Pin<&mut Self::Flight>,
        cx: &mut Context<'_>,
        result: &mut Option<Result<T, E>>,
    ) -> Poll<Observation> {
        let (reporter, attempt) = flight.get_mut();
        match attempt.as_mut().poll(cx) {
            Poll::Ready((seen, ended)) => {
                *result = Some(ended);
                Poll::Ready(seen)
            }
            Poll::Pending => reporter.replace(None).map_or(Poll::Pending, Poll::Ready),
        }
    }
}
