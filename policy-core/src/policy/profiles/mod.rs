//! Built-in profiles of public APIs. Each is a policy file in this crate's `profiles` folder.
//!
//! The client's wasm has no TOML parser, so `generated.rs` holds them already read.

#[rustfmt::skip]
mod generated;
#[cfg(all(test, feature = "files", feature = "std"))]
mod generator;

use super::Setting;
use crate::support::names::named_enum;

named_enum! {
    /// A public API whose documented behaviour is built in.
    #[non_exhaustive]
    pub enum Api {
        /// Stripe's API.
        Stripe = "stripe",
        /// Adyen's Checkout API.
        Adyen = "adyen",
        /// PayPal's REST APIs.
        Paypal = "paypal",
        /// Amazon DynamoDB's transactions.
        Dynamodb = "dynamodb",
        /// Amazon S3.
        S3 = "s3",
        /// GitHub's REST API.
        Github = "github",
        /// Slack's Web API.
        Slack = "slack",
        /// Any GraphQL server.
        Graphql = "graphql",
        /// OpenAI's API.
        Openai = "openai",
        /// Resend's email API.
        Resend = "resend",
    }
}

pub(super) struct Profile {
    /// Each in its setting's own unit.
    pub(super) values: &'static [(Setting, u64)],
    pub(super) key_header: &'static str,
    pub(super) key_field: &'static str,
    pub(super) packed_key_paths: &'static str,
    pub(super) packed_replies: &'static str,
}

impl Api {
    /// JSON pointers to where an accepted reply has the ID that the API's webhooks give. The first
    /// that is there counts. Each profile's file names its sources.
    pub const fn reference_pointers(self) -> &'static [&'static str] {
        match self {
            Self::Stripe | Self::Openai => &["/id"],
            Self::Adyen => &["/pspReference"],
            Self::Paypal => &[
                "/batch_header/payout_batch_id",
                "/purchase_units/0/payments/captures/0/id",
                "/id",
            ],
            _ => &[],
        }
    }

    pub(super) fn profile(self) -> Option<&'static Profile> {
        generated::PROFILES.get(self as usize)
    }
}
