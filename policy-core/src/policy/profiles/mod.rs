//! Built-in profiles of public APIs. Each is a policy file in this crate's `profiles` folder.
//!
//! The client's wasm has no TOML parser, so `generated.rs` holds them already read.
//!
//! Many APIs answer 2xx when the action is still pending, or was refused. The profiles read the
//! body to tell:
//!
//! | `api` | `indeterminate` | `failed` | Still `succeeded` |
//! |---|---|---|---|
//! | `stripe` | A payment, setup, refund or payout that the call started, and that is `requires_action`, `processing` or `pending`. A new subscription that is `incomplete`. An invoice that is still `open` after `pay` | A new charge, refund or payout that is `failed` | Creating an unconfirmed `PaymentIntent`; updating or cancelling an object |
//! | `adyen` | `Pending`, `Received`, `Error`, a step for the shopper, and every capture, refund or cancellation that is `received` | `Refused`, `Cancelled` | `Authorised`, `Success` |
//! | `paypal` | A capture, refund or payout that is `PENDING`; an order captured in part | A capture that is `DECLINED`; a payout that is `DENIED` | Creating an order or a subscription that awaits approval. A payout batch that is `SUCCESS`, though each item has its own status |
//! | `resend`, `dynamodb`, `s3` | A batch that was done in part. An S3 copy or completed upload whose body is an error or blank | | |
//! | `graphql` | `errors`, unless they are of parsing or validation. Any 4xx that has `data` | An error of parsing or validation | |
//! | `openai` | A response that is `failed`, or queued in the background | | Creating a batch or a fine-tuning job |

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
