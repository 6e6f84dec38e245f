//! The user's request, read as curl reads it, and the parts of it that are safe to show.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{percent_decode, percent_decode_str};
use policy_core::protocol::http::options_for;
use policy_core::{Destination, Policy};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, header};
use url::{Position, Url};

use super::{Arguments, body};
use crate::answer::Failure;
use crate::policy_file::PolicyArguments;

pub struct Sample<'a> {
    pub given: &'a Arguments,
    /// The policy under which requests are made and replies are read.
    pub policy: Policy,
    /// It has no key yet.
    pub write: Request<Vec<u8>>,
    /// The body to send under a used key, and how it differs.
    pub changed: Option<(Vec<u8>, String)>,
    /// The request that counts the effects, and where its reply has them.
    pub counter: Option<(Request<()>, String)>,
}

impl<'a> Sample<'a> {
    pub fn new(given: &'a Arguments) -> Result<Self, Failure> {
        let [url] = &given.urls[..] else {
            return Err(Failure::new("give one URL; a header or a body with spaces needs quotes"));
        };
        let url = parse_url(url, "the URL")?;
        let policy = policy(given)?;
        let mut headers = parse_headers(&given.header)?;
        headers.remove(policy.key_header());
        let mut write = request(parse_method(&given.method)?, &url, headers)?.map(|()| Vec::new());
        let counter =
            given.count.as_ref().map(|it| counter(it, &url, write.headers())).transpose()?;

        let mut imply = |name, value| {
            write.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        };
        if given.json.is_some() {
            imply(header::CONTENT_TYPE, "application/json");
            imply(header::ACCEPT, "application/json");
        } else if !given.data.is_empty() {
            imply(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        }
        *write.body_mut() = body::given(given)?;
        let changed = body::changed(given, write.body(), policy.key_field())?;
        let bodies = [write.body(), changed.as_ref().map_or(write.body(), |(body, _)| body)];
        if let Some(pointer) = policy.key_field()
            && bodies.iter().any(|body| body::with_field(body, pointer, "".into()).is_none())
        {
            return Err(Failure::new(format!("the body must be JSON with a place for {pointer}")));
        }
        Ok(Self { given, policy, write, changed, counter })
    }

    pub fn method_and_path(&self) -> (&str, &str) {
        (self.write.method().as_str(), self.write.uri().path())
    }

    pub fn with_key(&self, key: &str, is_changed: bool) -> Request<Vec<u8>> {
        let changed = self.changed.as_ref().filter(|_| is_changed);
        let mut write = self.write.clone().map(|body| changed.map_or(body, |it| it.0.clone()));
        if let Some(pointer) = self.policy.key_field() {
            return write
                .map(|it| body::with_field(&it, pointer, key.into()).expect("it was tried"));
        }
        let name: HeaderName = self.policy.key_header().parse().expect("a policy checks the name");
        write.headers_mut().insert(name, key.parse().expect("a key is a UUID"));
        write
    }

    /// Whether text from a reply overlaps anything that was sent, and so may be a credential.
    pub fn may_be_echoed_in(&self, text: &str) -> bool {
        let headers = || self.write.headers().values().map(|value| value.as_bytes().to_vec());
        let login = |value: Vec<u8>| BASE64_STANDARD.decode(value.strip_prefix(b"Basic ")?).ok();
        let mut sent: Vec<_> = headers().chain(headers().filter_map(login)).collect();
        sent.extend([self.write.uri().query().unwrap_or("").into(), self.write.body().clone()]);
        sent.extend(self.changed.iter().map(|(body, _)| body.clone()));
        let sent = percent_decode(&sent.join(&b' ')).decode_utf8_lossy().into_owned();
        let mut words = sent.split(|letter: char| !letter.is_alphanumeric());
        sent.contains(text) || words.any(|word| word.len() >= 4 && text.contains(word))
    }
}

/// The method and the address, without the query.
pub fn title<Body>(request: &Request<Body>) -> String {
    let uri = request.uri();
    let server =
        uri.scheme().zip(uri.authority()).map(|(scheme, host)| format!("{scheme}://{host}"));
    format!("{} {}{}", request.method(), server.unwrap_or_default(), path_pattern(uri.path()))
}

/// The path, with `*` for each part that looks like an ID or a token.
pub fn path_pattern(path: &str) -> String {
    let is_token = |part: &str| part.len() >= 12 && part.contains(|it: char| it.is_ascii_digit());
    Vec::from_iter(path.split('/').map(|part| if is_token(part) { "*" } else { part })).join("/")
}

fn policy(given: &Arguments) -> Result<Policy, Failure> {
    if let Some(path) = given.policy.clone() {
        let mut file = PolicyArguments { path, class: given.class.clone() }.read()?;
        return Ok(file.subjects.remove(0).policy);
    }
    let keyed = Policy::builder().destination(Destination::IdempotencyKey);
    let keyed = match &given.key_field {
        Some(pointer) => keyed.key_field(pointer),
        None => keyed.key_header(&given.key_header),
    };
    keyed.build().map_err(|error| Failure::new(error.to_string()))
}

fn counter(text: &str, write: &Url, sent: &HeaderMap) -> Result<(Request<()>, String), Failure> {
    let url = parse_url(text, "--count")?;
    let pointer = percent_decode_str(url.fragment().unwrap_or_default()).decode_utf8_lossy();
    // The write's credentials are for its own server alone.
    let mut headers = if url.origin() == write.origin() { sent.clone() } else { HeaderMap::new() };
    headers.remove(header::CONTENT_TYPE);
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    Ok((request(Method::GET, &url, headers)?, pointer.into_owned()))
}

fn parse_url(text: &str, name: &str) -> Result<Url, Failure> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.filter(|url| url.as_str().len() <= 2_000);
    url.ok_or_else(|| {
        Failure::new(format!("{name} must be https://… or http://…, up to 2,000 bytes"))
    })
}

fn parse_method(name: &str) -> Result<Method, Failure> {
    let implied = options_for(&Policy::default(), name, "/", false);
    let is_write = implied.assumed_destination != Destination::ReadOnly;
    let method = name.to_ascii_uppercase().parse().ok().filter(|_| is_write);
    method.ok_or_else(|| Failure::new("-X must name a method that writes, such as POST or PUT"))
}

fn parse_headers(lines: &[String]) -> Result<HeaderMap, Failure> {
    let parse = |line: &str| -> Option<(HeaderName, HeaderValue)> {
        let (name, value) = line.split_once(':')?;
        Some((name.parse().ok()?, value.trim().parse().ok()?))
    };
    let malformed = |nth| Failure::new(format!("header {nth} is not one line of 'Name: value'"));
    let headers =
        lines.iter().zip(1..).map(|(line, nth)| parse(line).ok_or_else(|| malformed(nth)));
    // The probe frames each body itself, and reads no compressed reply.
    let own = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING];
    headers.filter(|header| !matches!(header, Ok((name, _)) if own.contains(name))).collect()
}

/// A login in the URL moves to a header, so that the address can be shown.
fn request(method: Method, url: &Url, mut headers: HeaderMap) -> Result<Request<()>, Failure> {
    if !url.username().is_empty() || url.password().is_some() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let encoded = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login)));
        let value = format!("Basic {encoded}").parse().expect("base64 fits in a header");
        headers.entry(header::AUTHORIZATION).or_insert(value);
    }
    let uri = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]);
    let built = Request::builder().method(method).uri(uri).body(());
    let mut request =
        built.map_err(|error| Failure::new(format!("a URL is malformed: {error}")))?;
    *request.headers_mut() = headers;
    Ok(request)
}
