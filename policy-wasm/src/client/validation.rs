//! Refuses a policy that has an error-level finding, without carrying the rest of the lint.

use alloc::format;

use policy_core::Policy;
use policy_core::policy::{LintCode, Severity};

use crate::Fault;

/// Each code's sentence and fix. A warning's are left empty, so they stay out of the module.
const WORDS: [(&str, &str); LintCode::ALL.len()] = {
    let mut words = [("", ""); LintCode::ALL.len()];
    let mut index = 0;
    while index < words.len() {
        let code = LintCode::ALL[index];
        if matches!(code.severity(), Severity::Error) {
            words[index] = (code.sentence(), code.fix());
        }
        index += 1;
    }
    words
};

pub fn validate(policy: &Policy) -> Result<(), Fault> {
    policy.validate().map_err(|lint| {
        let (sentence, fix) = WORDS[lint.code() as usize];
        Fault::new(&format!("{sentence}{} {fix}", lint.figures())).within(&lint.code().setting())
    })
}
