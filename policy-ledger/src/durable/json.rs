//! Payloads and results as JSON. One that is too large is given up on before it is written out.

use std::io;

use serde::Serialize;

/// `None` if it is over `limit` bytes.
pub fn json_up_to(limit: usize, value: &impl Serialize) -> serde_json::Result<Option<String>> {
    let mut written = Bounded { bytes: Vec::new(), limit };
    match serde_json::to_writer(&mut written, value) {
        Err(error) if error.is_io() => Ok(None),
        ended => ended.map(|()| String::from_utf8(written.bytes).ok()),
    }
}

/// A result that cannot be stored is left out, since the ending matters more.
pub fn storable(limit: usize, result: Option<impl Serialize>) -> Option<String> {
    json_up_to(limit, &result?).ok()?
}

struct Bounded {
    bytes: Vec<u8>,
    limit: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        if more.len() > self.limit - self.bytes.len() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
