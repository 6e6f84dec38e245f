//! A body that is in memory, and so can be repeated, or is still arriving.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf, Bytes};
use http::HeaderMap;
use http_body::{Frame, SizeHint};

use super::BoxError;

/// A request's or response's body, as it passes through a [`PolicyLayer`](super::PolicyLayer).
#[derive(Debug)]
pub struct Body<B> {
    read: Bytes,
    trailers: Option<Box<HeaderMap>>,
    rest: Option<B>,
    used: Option<Used>,
}

/// Notes that something has read a request's body, and so may have sent it.
#[derive(Clone, Debug, Default)]
pub struct Used(Arc<AtomicBool>);

impl Used {
    pub fn get(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

impl<B> Body<B> {
    /// The whole body, if it is in memory.
    pub fn as_bytes(&self) -> Option<&Bytes> {
        self.note_use();
        self.rest.is_none().then_some(&self.read)
    }

    fn note_use(&self) {
        self.used.iter().for_each(|used| used.0.store(true, Ordering::Release));
    }

    pub(crate) fn trailers(&self) -> Option<&HeaderMap> {
        self.trailers.as_deref()
    }

    pub(crate) fn streaming(body: B) -> Self {
        Self { read: Bytes::new(), trailers: None, rest: Some(body), used: None }
    }

    /// A copy of what is in memory, with the rest of a stream, which only one attempt can have.
    #[inline(always)]
    pub(crate) fn for_attempt(&mut self, used: Option<Used>) -> Self {
        let read = if self.read.is_empty() { Bytes::new() } else { self.read.clone() };
        Self { read, trailers: self.trailers.clone(), rest: self.rest.take(), used }
    }

    #[cfg(feature = "reqwest")]
    pub(crate) fn into_unread(self) -> Result<B, Bytes> {
        self.rest.ok_or(self.read)
    }
}

impl<B: http_body::Body<Error: Into<BoxError>> + Unpin> Body<B> {
    /// Brings a streaming body of a known length into memory, if that takes no waiting.
    #[inline]
    pub(crate) fn read_if_ready(&mut self) -> Result<(), BoxError> {
        const MAX_COPIED: usize = 16 * 1024 * 1024;
        self.rest.take_if(|rest| rest.is_end_stream());
        let Some(rest) = self.rest.take_if(|rest| rest.size_hint().exact().is_some()) else {
            return Ok(());
        };
        let mut reader = Reader::new(rest);
        *self = match reader.poll_to_end(MAX_COPIED, &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Err(Unread::Broken(error))) => return Err(error.into()),
            read => reader.into_body(matches!(read, Poll::Ready(Ok(())))),
        };
        Ok(())
    }
}

impl<B> From<Bytes> for Body<B> {
    fn from(read: Bytes) -> Self {
        Self { read, trailers: None, rest: None, used: None }
    }
}

impl<B: http_body::Body + Unpin> http_body::Body for Body<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        self.note_use();
        if !self.read.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.read)))));
        }
        match (self.trailers.take(), &mut self.rest) {
            (Some(trailers), _) => Poll::Ready(Some(Ok(Frame::trailers(*trailers)))),
            (None, Some(rest)) => {
                Pin::new(rest).poll_frame(cx).map_ok(|frame| frame.map_data(bytes))
            }
            (None, None) => Poll::Ready(None),
        }
    }

    fn is_end_stream(&self) -> bool {
        let has_ended = self.read.is_empty()
            && self.trailers.is_none()
            && self.rest.as_ref().is_none_or(B::is_end_stream);
        // This is all that a client asks of an empty body before it sends the request.
        if has_ended {
            self.note_use();
        }
        has_ended
    }

    fn size_hint(&self) -> SizeHint {
        let rest = self.rest.as_ref().map_or(SizeHint::with_exact(0), B::size_hint);
        let mut whole = SizeHint::new();
        whole.set_lower(rest.lower() + self.read.len() as u64);
        if let Some(upper) = rest.upper() {
            whole.set_upper(upper + self.read.len() as u64);
        }
        whole
    }
}

fn bytes(mut data: impl Buf) -> Bytes {
    data.copy_to_bytes(data.remaining())
}

pub enum Unread<E> {
    Broken(E),
    TooLarge,
}

/// Reads a body into memory.
pub struct Reader<B> {
    body: B,
    first: Bytes,
    /// Used only from the second chunk, so that most bodies are never copied.
    joined: Vec<u8>,
    trailers: Option<Box<HeaderMap>>,
}

impl<B: http_body::Body + Unpin> Reader<B> {
    pub fn new(body: B) -> Self {
        Self { body, first: Bytes::new(), joined: Vec::new(), trailers: None }
    }

    pub fn poll_to_end(
        &mut self,
        limit: usize,
        cx: &mut Context<'_>,
    ) -> Poll<Result<(), Unread<B::Error>>> {
        while !self.body.is_end_stream() {
            let Some(frame) = ready!(Pin::new(&mut self.body).poll_frame(cx)) else { break };
            match frame.map_err(Unread::Broken)?.into_data() {
                Ok(data) => self.append(bytes(data)),
                Err(frame) => self.trailers = frame.into_trailers().ok().map(Box::new),
            }
            if self.first.len() + self.joined.len() > limit {
                return Poll::Ready(Err(Unread::TooLarge));
            }
        }
        Poll::Ready(Ok(()))
    }

    fn append(&mut self, chunk: Bytes) {
        if self.first.is_empty() && self.joined.is_empty() {
            self.first = chunk;
        } else {
            self.joined.extend_from_slice(&std::mem::take(&mut self.first));
            self.joined.extend_from_slice(&chunk);
        }
    }

    pub fn into_body(self, has_ended: bool) -> Body<B> {
        let read = if self.joined.is_empty() { self.first } else { self.joined.into() };
        Body { read, trailers: self.trailers, rest: (!has_ended).then_some(self.body), used: None }
    }
}
