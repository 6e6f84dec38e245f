//! A short name held inline.

use core::fmt;

/// Text of at most [`Label::MAX_BYTES`], with no control characters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    bytes: [u8; Self::MAX_BYTES],
    length: u8,
}

impl Label {
    pub(crate) const MAX_BYTES: usize = 64;
    pub(crate) const EMPTY: Self = Self { bytes: [0; Self::MAX_BYTES], length: 0 };

    pub(crate) fn new(text: &str) -> Option<Self> {
        if text.len() > Self::MAX_BYTES || text.chars().any(char::is_control) {
            return None;
        }
        let mut label = Self { length: text.len() as u8, ..Self::EMPTY };
        label.bytes.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        Some(label)
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&str> {
        let bytes = self.bytes.get(..self.length.into()).filter(|bytes| !bytes.is_empty())?;
        core::str::from_utf8(bytes).ok()
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
