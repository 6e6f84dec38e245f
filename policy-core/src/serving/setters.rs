//! Setters for the settings, which other crates cannot write as struct literals.

#[cfg(feature = "alloc")]
use super::durable::Limits;
use super::{Horizons, Rules};
use crate::Span;

macro_rules! setters {
    ($owner:ty { $($setter:ident($field:ident: $given:ty) $(=> $wrap:ident)?,)+ }) => {
        impl $owner {$(
            #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
            #[must_use]
            pub fn $setter(self, $field: $given) -> Self {
                Self { $field: $($wrap)?($field.into()), ..self }
            }
        )+}
    };
}

setters!(Rules {
    with_lease(lease: impl Into<Span>),
    with_max_attempts(max_attempts: u32),
    with_max_budget(max_budget: impl Into<Span>),
    with_max_region(max_region: impl Into<Span>),
    with_reconcile_window(reconcile_window: impl Into<Span>),
    with_poll_after(poll_after: impl Into<Span>),
    with_allow_keyless(allow_keyless: bool),
});

setters!(Horizons {
    with_caller_offline(caller_offline: impl Into<Span>),
    with_queue(queue: impl Into<Span>),
    with_execution(execution: impl Into<Span>),
    with_late_response(late_response: impl Into<Span>),
    with_uncertain_effect(uncertain_effect: impl Into<Span>),
    with_duplicate_risk(duplicate_risk: impl Into<Span>),
    with_compensation(compensation: impl Into<Span>),
    with_audit(audit: impl Into<Span>),
    with_privacy_maximum(privacy_maximum: impl Into<Span>) => Some,
    with_identity_is_sensitive(identity_is_sensitive: bool),
});

#[cfg(feature = "alloc")]
setters!(Limits {
    with_give_up_after(give_up_after: impl Into<Span>),
    with_longest_wait(longest_wait: impl Into<Span>),
    with_hook_tries(hook_tries: u32),
    with_keep_for(keep_for: impl Into<Span>),
});
