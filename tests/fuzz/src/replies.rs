//! An input as a reply, for the reply rules.

use std::sync::LazyLock;

use policy_core::policy::Api;
use policy_core::protocol::http::{Buffered, Reply, judge};
use policy_core::{AttemptEffect, Policy};

static PROFILES: LazyLock<Vec<Policy>> = LazyLock::new(|| {
    Api::ALL.iter().map(|api| Policy::builder().api(*api).build().unwrap()).collect()
});

pub fn read_under_each_profile(bytes: &[u8]) {
    PROFILES.iter().for_each(|policy| read(policy, bytes));
    let default = Policy::default();
    let content = Buffered::new(|_| std::str::from_utf8(bytes).ok(), Some(bytes), || 1 << 40);
    let seen = judge(&default, &Reply::new("POST", 504), &content);
    assert_ne!(seen.signal().effect(), AttemptEffect::Absent, "a gateway's timeout proves nothing");
}

/// Lines of `name: value` at its start are also its headers and trailers.
pub fn read(policy: &Policy, bytes: &[u8]) {
    let text = std::str::from_utf8(bytes).unwrap_or_default();
    let fields = text.lines().map_while(|line| line.split_once(": "));
    let header = |name: &str| Some(fields.clone().find(|(it, _)| name.eq_ignore_ascii_case(it))?.1);
    let content = Buffered::new(header, Some(bytes), || 1 << 40).with_trailers(&header);
    for status in [200, 400, 409, 429, 503] {
        let _ = judge(policy, &Reply::new("POST", status), &content);
    }
}
