//! A future that finishes even if whoever awaits it goes away.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::BoxFuture;

/// It is spawned only when it is dropped, so until then it sees its caller's task-local values,
/// such as a deadline.
pub struct Unstoppable<T: Send + 'static> {
    work: Option<BoxFuture<'static, T>>,
    has_begun: bool,
}

impl<T: Send> Unstoppable<T> {
    pub fn new(work: impl Future<Output = T> + Send + 'static) -> Self {
        Self { work: Some(Box::pin(work)), has_begun: false }
    }
}

impl<T: Send> Future for Unstoppable<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        self.has_begun = true;
        let output = ready!(self.work.as_mut().expect("it ends once").as_mut().poll(cx));
        self.work = None;
        Poll::Ready(output)
    }
}

impl<T: Send> Drop for Unstoppable<T> {
    fn drop(&mut self) {
        let work = self.work.take().filter(|_| self.has_begun && !std::thread::panicking());
        if let (Some(work), Ok(runtime)) = (work, tokio::runtime::Handle::try_current()) {
            runtime.spawn(work);
        }
    }
}
