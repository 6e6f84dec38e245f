//! How the stand-in provider signs its webhooks. A real provider's SDK or manual has its own way.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// A real service reads this from its environment.
const SECRET: &[u8] = b"the provider's secret";

pub fn of(body: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(SECRET).expect("a key can have any length").chain_update(body)
}
