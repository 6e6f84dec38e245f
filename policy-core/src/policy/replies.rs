//! Reply rules: an API's dialect, as data in the policy.
//!
//! A policy allocates nothing, so its rules are packed into one buffer. Each value is followed by
//! a control character that names its setting, and each rule by [`END`].

use core::fmt::{self, Write};

use super::{Kind, Policy, PolicyError, Setting, path_pattern};
use crate::{Observation, Signal, Span};

/// The most reply rules in a policy, not counting its profile's.
const MAX_REPLY_RULES: usize = 32;
/// The most text in a policy's reply rules, counting one more byte for each value and each rule.
const MAX_REPLY_RULE_BYTES: usize = 2_048;

const FIRST_TAG: u8 = 0x0E;
const END: u8 = 0x1E;

impl Setting {
    fn tag(self) -> u8 {
        (self as u8).wrapping_sub(Self::ReplyStatus as u8).wrapping_add(FIRST_TAG)
    }

    /// Whether a rule can list several values for it, any of which may match.
    pub(super) const fn takes_a_list(self) -> bool {
        use Setting::*;
        matches!(self, ReplyStatus | ReplyMethod | ReplyPath | ReplyEquals | ReplyContains)
    }
}

fn is_tag(byte: &u8) -> bool {
    (FIRST_TAG..=END).contains(byte)
}

pub(super) fn is_header_name(text: &str) -> bool {
    let is_token = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'!' | b'#'..=b'\'' | b'*' | b'+' | b'-' | b'.' | b'^'..=b'`' | b'|' | b'~')
    };
    !text.is_empty() && text.bytes().all(is_token)
}

/// Splits after each tag from `first` up. `split_inclusive` has a path that can panic.
fn pieces(mut rest: &[u8], first: u8) -> impl Iterator<Item = &[u8]> + Clone {
    core::iter::from_fn(move || {
        let end = rest.iter().position(|byte| (first..=END).contains(byte))?;
        let (piece, after) = rest.split_at_checked(end.saturating_add(1))?;
        rest = after;
        Some(piece)
    })
}

pub(super) fn is_json_pointer(text: &str) -> bool {
    let mut after_tildes = text.as_bytes().split(|byte| *byte == b'~').skip(1);
    text.as_bytes().first() == Some(&b'/')
        && after_tildes.all(|rest| matches!(rest, [b'0' | b'1', ..]))
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct RuleList {
    bytes: [u8; MAX_REPLY_RULE_BYTES],
    length: usize,
}

impl RuleList {
    pub(super) const fn new() -> Self {
        Self { bytes: [0; MAX_REPLY_RULE_BYTES], length: 0 }
    }

    pub(super) fn packed(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Rule<'_>> + Clone {
        pieces(self.packed(), END).map(Rule)
    }

    /// For a list of values that is not divided into rules.
    pub(super) fn as_rule(&self) -> Rule<'_> {
        Rule(self.packed())
    }

    /// Says whether there was room.
    pub(super) fn append(&mut self, packed: &[u8]) -> bool {
        let end = self.length.saturating_add(packed.len());
        let Some(places) = self.bytes.get_mut(self.length..end) else { return false };
        places.iter_mut().zip(packed).for_each(|(place, byte)| *place = *byte);
        self.length = end;
        true
    }

    pub(super) fn add(&mut self, rule: &ReplyRule) -> Result<(), RuleError> {
        rule.check()?;
        // In one order, so that policies are equal however their rules were written.
        let values = pieces(rule.values.packed(), FIRST_TAG);
        let fits = self.iter().count() < MAX_REPLY_RULES
            && (FIRST_TAG..END).all(|tag| {
                values.clone().all(|value| value.last() != Some(&tag) || self.append(value))
            })
            && self.append(&[END]);
        if fits { Ok(()) } else { Err(RuleError::TooMany) }
    }
}

impl Write for RuleList {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.append(text.as_bytes()) { Ok(()) } else { Err(fmt::Error) }
    }
}

impl fmt::Debug for RuleList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        core::str::from_utf8(self.packed()).unwrap_or_default().fmt(f)
    }
}

/// One rule of a [`RuleList`].
#[derive(Clone, Copy)]
pub(crate) struct Rule<'a>(&'a [u8]);

impl<'a> Rule<'a> {
    pub(crate) fn values(self, setting: Setting) -> impl Iterator<Item = &'a str> + Clone {
        pieces(self.0, FIRST_TAG).filter_map(move |value| {
            let (_, text) = value.split_last().filter(|(tag, _)| **tag == setting.tag())?;
            core::str::from_utf8(text).ok()
        })
    }

    #[inline(never)]
    pub(crate) fn value(self, setting: Setting) -> Option<&'a str> {
        self.values(setting).next()
    }

    pub(crate) fn has(self, setting: Setting) -> bool {
        self.value(setting).is_some()
    }

    pub(crate) fn flag(self, setting: Setting) -> Option<bool> {
        self.value(setting).map(|flag| flag == "true")
    }

    /// Whether a value of this setting passes `test`, or the rule leaves the setting out.
    #[inline(never)]
    pub(crate) fn allows(self, setting: Setting, test: &dyn Fn(&str) -> bool) -> bool {
        !self.has(setting) || self.values(setting).any(test)
    }

    pub(crate) fn covers_status(self, status: u16) -> bool {
        let digits = [status / 100, status / 10 % 10, status % 10];
        let is_same = |(wanted, digit): (u8, u16)| {
            wanted.is_ascii_alphabetic() || u16::from(wanted & 0x0F) == digit
        };
        self.allows(Setting::ReplyStatus, &|pattern| pattern.bytes().zip(digits).all(is_same))
    }

    pub(crate) fn covers_method(self, method: &str) -> bool {
        self.allows(Setting::ReplyMethod, &|name| name.eq_ignore_ascii_case(method))
    }

    pub(crate) fn covers_path(self, path: &str) -> bool {
        self.allows(Setting::ReplyPath, &|pattern| path_pattern::matches(pattern, path))
    }

    pub(crate) fn means(self) -> Signal {
        self.value(Setting::ReplyMeans).and_then(Signal::from_name).unwrap_or(Signal::Unrecognised)
    }
}

/// What is wrong with a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RuleError {
    Value(Setting),
    NoMeaning,
    NoCondition,
    NothingToCompare,
    Both(Setting, Setting),
    TooMany,
}

impl From<RuleError> for PolicyError {
    fn from(error: RuleError) -> Self {
        let setting = match error {
            RuleError::Value(setting) | RuleError::Both(_, setting) => setting,
            RuleError::NothingToCompare => Setting::ReplyEquals,
            RuleError::NoCondition => Setting::ReplyStatus,
            RuleError::NoMeaning | RuleError::TooMany => Setting::ReplyMeans,
        };
        Self { setting, rule: Some(error) }
    }
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Value(setting) => return write!(f, "must be {}", setting.kind()),
            Self::Both(one, other) => {
                return write!(f, "a rule cannot have both {one} and {other}; write two rules");
            }
            Self::NoMeaning => "a rule needs `means`, such as \"rejected\"",
            Self::NoCondition => "a rule needs a `status`, `header`, `field` or `contains`",
            Self::NothingToCompare => "`equals` needs a `header` or a `field` to compare",
            Self::TooMany => "there can be 32 rules, with 2048 bytes of text in all",
        })
    }
}

/// Says what a kind of reply means, for [`PolicyBuilder::reply`](super::PolicyBuilder::reply).
///
/// A reply must meet every condition. Call `status`, `method`, `path`, `equals` or `contains` again to
/// allow another value.
///
/// ```
/// use policy_core::policy::ReplyRule;
/// use policy_core::{Policy, Signal};
///
/// let not_ok = ReplyRule::means(Signal::Rejected).status(200).field("/ok").equals(false);
/// assert!(Policy::builder().reply(not_ok).build().is_ok());
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ReplyRule {
    values: RuleList,
    error: Option<RuleError>,
}

impl ReplyRule {
    pub(super) const fn blank() -> Self {
        Self { values: RuleList::new(), error: None }
    }

    /// Starts a rule that gives this signal.
    pub fn means(signal: Signal) -> Self {
        Self::blank().with(Setting::ReplyMeans, &signal)
    }

    /// Covers a status such as `200`, or a class such as `"4xx"`. The default is every status.
    pub fn status(self, status: impl fmt::Display) -> Self {
        self.with(Setting::ReplyStatus, &status)
    }

    /// Covers requests with this method. The default is every method.
    pub fn method(self, method: &str) -> Self {
        self.with(Setting::ReplyMethod, &method)
    }

    /// Covers requests to this URL path, in which `*` stands for any text. The default is every path.
    pub fn path(self, pattern: &str) -> Self {
        self.with(Setting::ReplyPath, &pattern)
    }

    /// With `true`, skips the rule when the request's path is not known, as inside some SDKs. By
    /// default such a match leaves doubt, which is wrong if other paths give it as a plain success.
    pub fn needs_path(self, is_needed: bool) -> Self {
        self.with(Setting::ReplyNeedsPath, &is_needed)
    }

    /// Covers only replies whose body the caller streams, or only those whose body it does not.
    pub fn streamed(self, is_streamed: bool) -> Self {
        self.with(Setting::ReplyStreamed, &is_streamed)
    }

    /// Tests this header. With no `equals` or `contains`, it need only be there.
    pub fn header(self, name: &str) -> Self {
        self.with(Setting::ReplyHeader, &name)
    }

    /// Tests the field at this JSON pointer. With no `equals` or `contains`, it need only be there
    /// and not null.
    pub fn field(self, pointer: &str) -> Self {
        self.with(Setting::ReplyField, &pointer)
    }

    /// Requires the header or field to be this. Values are compared as text, so `704` is `"704"`.
    pub fn equals(self, value: impl fmt::Display) -> Self {
        self.with(Setting::ReplyEquals, &value)
    }

    /// Requires the header, the field or else the whole body to contain this text.
    pub fn contains(self, text: &str) -> Self {
        self.with(Setting::ReplyContains, &text)
    }

    /// Requires the body to have no field at this JSON pointer, not even a null.
    pub fn without(self, pointer: &str) -> Self {
        self.with(Setting::ReplyWithout, &pointer)
    }

    /// With `false`, says that sending the request again would only get the same reply.
    pub fn retry(self, is_worthwhile: bool) -> Self {
        self.with(Setting::ReplyRetry, &is_worthwhile)
    }

    /// How long to wait if the reply names no time itself.
    pub fn retry_after(self, wait: impl Into<Span>) -> Self {
        self.with(Setting::ReplyRetryAfter, &wait.into())
    }

    /// Paths are packed as a rule's are, so that one matcher serves both.
    pub(super) fn pack_paths<'a>(patterns: impl Iterator<Item = &'a str>) -> Option<RuleList> {
        let rule = patterns.fold(Self::blank(), Self::path);
        (rule.error.is_none() && rule.values.length > 0).then_some(rule.values)
    }

    fn with(mut self, setting: Setting, value: &dyn fmt::Display) -> Self {
        self.error = self.error.or(self.push(setting, value).err());
        self
    }

    pub(super) fn push(
        &mut self,
        setting: Setting,
        value: &dyn fmt::Display,
    ) -> Result<(), RuleError> {
        let is_repeated = !setting.takes_a_list() && self.values.as_rule().has(setting);
        let start = self.values.length;
        write!(self.values, "{value}").map_err(|_| RuleError::TooMany)?;
        let bytes = self.values.packed().get(start..).unwrap_or_default();
        let text = core::str::from_utf8(bytes).unwrap_or_default();
        let is_valid = match setting {
            Setting::ReplyStatus => matches!(
                bytes,
                [b'2'..=b'5', b'0'..=b'9', b'0'..=b'9'] | [b'2'..=b'5', b'x' | b'X', b'x' | b'X']
            ),
            Setting::ReplyMethod | Setting::ReplyHeader => is_header_name(text),
            Setting::ReplyPath => path_pattern::is_valid(text),
            Setting::ReplyField | Setting::ReplyWithout => is_json_pointer(text),
            Setting::ReplyRetryAfter => {
                text.parse().is_ok_and(|wait: Span| Kind::admits(setting.kind(), wait.as_micros()))
            }
            _ => setting == Setting::ReplyEquals || !text.is_empty(),
        };
        if is_repeated || !is_valid || bytes.iter().any(is_tag) {
            return Err(RuleError::Value(setting));
        }
        if self.values.append(&[setting.tag()]) { Ok(()) } else { Err(RuleError::TooMany) }
    }

    fn check(&self) -> Result<(), RuleError> {
        use Setting::*;
        let has = |setting: Setting| self.values.as_rule().has(setting);
        let has_subject = has(ReplyHeader) || has(ReplyField);
        Err(match self.error {
            Some(error) => error,
            None if !has(ReplyMeans) => RuleError::NoMeaning,
            None if has(ReplyHeader) && has(ReplyField) => RuleError::Both(ReplyHeader, ReplyField),
            None if has(ReplyEquals) && has(ReplyContains) => {
                RuleError::Both(ReplyEquals, ReplyContains)
            }
            None if has(ReplyEquals) && !has_subject => RuleError::NothingToCompare,
            None if has_subject || has(ReplyStatus) || has(ReplyContains) || has(ReplyWithout) => {
                return Ok(());
            }
            None => RuleError::NoCondition,
        })
    }
}

impl Policy {
    /// Says which reply an observation came from and which rule judged it, as in "HTTP 400, by rule
    /// 2 of the stripe profile". `None` if the driver noted neither.
    pub fn source_of(&self, seen: Observation) -> Option<impl fmt::Display> {
        (seen.status().is_some() || seen.rule().is_some()).then_some(())?;
        let own = self.replies.iter().count();
        Some(fmt::from_fn(move |f| {
            match seen.status() {
                Some(status) => write!(f, "HTTP {status}")?,
                None => f.write_str("a returned value")?,
            }
            let Some(number) = seen.rule().map(usize::from) else { return Ok(()) };
            let rule = self.reply_rules().nth(number.saturating_sub(1));
            // A rule that cannot read the body leaves doubt, whatever it would have meant.
            let is_undecided = seen.signal() == Signal::Unrecognised
                && rule.is_some_and(|rule| rule.means() != Signal::Unrecognised);
            f.write_str(if is_undecided { ", with no readable body for " } else { ", by " })?;
            match self.api().filter(|_| number > own) {
                Some(api) => write!(f, "rule {} of the {api} profile", number.saturating_sub(own)),
                None => write!(f, "reply rule {number}"),
            }
        }))
    }
}
