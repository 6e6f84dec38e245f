//! The user's request, read as curl reads it, and the parts of it that are safe to show.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use policy_core::protocol::http::options_for;
use policy_core::{Destination, Policy};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Uri, header};
use url::{Position, Url};

use super::body::{self, Body};
use crate::answer::Failure;

const MAX_URL_BYTES: usize = 2_000;

/// All are taken as text and parsed here, because clap's errors would quote a credential.
#[derive(clap::Args)]
pub struct RequestArguments {
    /// Where to send the writes. Use a sandbox
    url: String,
    #[arg(hide = true)]
    stray_words: Vec<String>,
    /// The method
    #[arg(short = 'X', long = "request", value_name = "METHOD", default_value = "POST")]
    method: String,
    /// A header, as 'Name: value'
    #[arg(short = 'H', long = "header", value_name = "HEADER")]
    headers: Vec<String>,
    /// A form body, or @FILE. Several are joined with &
    #[arg(short, long, value_name = "BODY")]
    data: Vec<String>,
    /// A JSON body, or @FILE
    // It has the name and type of the other commands' flag, which makes clap use this one instead.
    #[arg(long, value_name = "BODY")]
    json: Option<String>,
    /// Another valid body, or @FILE [default: the same, with one field changed]
    #[arg(long, value_name = "BODY")]
    changed_body: Option<String>,
    /// A GET whose JSON, at the pointer, is the number or the list of the effects
    #[arg(long, value_name = "URL#POINTER")]
    count: Option<String>,
}

pub struct Sample {
    /// With no body and no key.
    head: Request<()>,
    pub body: Body,
    /// The body to send under a used key, and how it differs.
    pub changed: Option<(Body, String)>,
    pub counter: Option<Counter>,
}

pub struct Counter {
    pub request: Request<()>,
    pub pointer: String,
}

impl Sample {
    pub fn new(given: &RequestArguments, policy: &Policy) -> Result<Self, Failure> {
        if !given.stray_words.is_empty() {
            return Err(Failure::new("give one URL; a header or a body with spaces needs quotes"));
        }
        let url = parse_url(&given.url, "the URL")?;
        let mut headers = parse_headers(&given.headers)?;
        headers.remove(policy.key_header());
        add_basic_credentials(&mut headers, &url);
        let counter =
            given.count.as_ref().map(|it| Counter::new(it, &url, &headers)).transpose()?;

        let (bytes, content_type) = body::given(given.json.as_deref(), &given.data)?;
        if let Some(content_type) = content_type.map(HeaderValue::from_static) {
            headers.entry(header::CONTENT_TYPE).or_insert(content_type);
        }
        if given.json.is_some() {
            headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static("application/json"));
        }
        let body = Body::new(bytes, policy.key_field())?;
        let changed = match given.changed_body.as_deref().map(body::read).transpose()? {
            Some(bytes) if bytes == body.bytes => {
                return Err(Failure::new("--changed-body must differ from the body"));
            }
            Some(bytes) => {
                Some((Body::new(bytes, policy.key_field())?, "with --changed-body".to_owned()))
            }
            None => body.changed(),
        };
        let head = request(parse_method(&given.method)?, &url, headers)?;
        Ok(Self { head, body, changed, counter })
    }

    pub fn method(&self) -> &str {
        self.head.method().as_str()
    }

    pub fn path(&self) -> &str {
        self.head.uri().path()
    }

    pub fn header_names(&self) -> Vec<&str> {
        self.head.headers().keys().map(HeaderName::as_str).collect()
    }

    pub fn title(&self) -> String {
        title(&self.head)
    }

    pub fn write(&self, policy: &Policy, body: &Body, key: &str) -> Request<Vec<u8>> {
        let mut request = self.head.clone().map(|()| body.with_key(key));
        if policy.key_field().is_none() {
            let name: HeaderName = policy.key_header().parse().expect("a policy checks the name");
            request.headers_mut().insert(name, key.parse().expect("a key is a UUID"));
        }
        request
    }

    /// Whether text from a reply overlaps any value that was sent, and so may be a credential.
    pub fn may_be_echoed_in(&self, text: &str) -> bool {
        let headers = self.head.headers().values().map(HeaderValue::as_bytes);
        let mut sent = body::form_values(self.head.uri().query().unwrap_or_default().as_bytes());
        sent.extend(headers.map(|value| String::from_utf8_lossy(value).into_owned()));
        let basic = |it: &String| BASE64_STANDARD.decode(it.strip_prefix("Basic ")?).ok();
        let logins: Vec<_> = sent.iter().filter_map(basic).collect();
        sent.extend(logins.iter().map(|login| String::from_utf8_lossy(login).into_owned()));
        sent.extend(self.body.values());
        sent.extend(self.changed.iter().flat_map(|(body, _)| body.values()));
        let mut words = sent.iter().flat_map(|value| value.split([' ', ':', ';', '=', ',']));
        words.any(|word| word.contains(text) || (word.len() >= 4 && text.contains(word)))
    }
}

impl Counter {
    fn new(text: &str, write_url: &Url, write_headers: &HeaderMap) -> Result<Self, Failure> {
        let url = parse_url(text, "--count")?;
        let pointer = percent_decode_str(url.fragment().unwrap_or_default()).decode_utf8_lossy();
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(Failure::new("--count takes a JSON pointer after its #, as in #/total"));
        }
        // The write's credentials are for its own server alone.
        let is_same_server = url.origin() == write_url.origin();
        let mut headers = if is_same_server { write_headers.clone() } else { HeaderMap::new() };
        headers.remove(header::CONTENT_TYPE);
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        add_basic_credentials(&mut headers, &url);
        Ok(Self { request: request(Method::GET, &url, headers)?, pointer: pointer.into_owned() })
    }
}

/// The method and the address, without the query.
pub fn title(request: &Request<()>) -> String {
    let uri = request.uri();
    let scheme = uri.scheme_str().unwrap_or_default();
    let server = uri.authority().map_or("", |authority| authority.as_str());
    format!("{} {scheme}://{server}{}", request.method(), path_pattern(uri.path()))
}

/// The path, with `*` for each part that looks like an ID or a token.
pub fn path_pattern(path: &str) -> String {
    let is_token = |part: &str| part.len() >= 12 && part.contains(|it: char| it.is_ascii_digit());
    let parts: Vec<_> = path.split('/').map(|it| if is_token(it) { "*" } else { it }).collect();
    parts.join("/")
}

fn parse_url(text: &str, name: &str) -> Result<Url, Failure> {
    let problem = match Url::parse(text) {
        Ok(url) if url.as_str().len() > MAX_URL_BYTES => format!("is over {MAX_URL_BYTES} bytes"),
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            "must start with https:// or http://".to_owned()
        }
        Err(error) => format!("is malformed: {error}"),
    };
    Err(Failure::new(format!("{name} {problem}")))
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
    let mut headers = HeaderMap::new();
    for (line, number) in lines.iter().zip(1..) {
        let malformed =
            || Failure::new(format!("header {number} is not one line of 'Name: value'"));
        let (name, value) = parse(line).ok_or_else(malformed)?;
        headers.append(name, value);
    }
    // The probe frames each body itself, and reads no compressed reply.
    for name in [header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::ACCEPT_ENCODING] {
        headers.remove(name);
    }
    Ok(headers)
}

fn add_basic_credentials(headers: &mut HeaderMap, url: &Url) {
    if !url.username().is_empty() || url.password().is_some() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let encoded = BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>());
        let value = format!("Basic {encoded}").parse().expect("base64 fits in a header");
        headers.entry(header::AUTHORIZATION).or_insert(value);
    }
}

fn request(method: Method, url: &Url, headers: HeaderMap) -> Result<Request<()>, Failure> {
    let address =
        format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]);
    let uri = address.parse::<Uri>();
    let mut request = Request::new(());
    *request.uri_mut() =
        uri.map_err(|error| Failure::new(format!("a URL is malformed: {error}")))?;
    *request.method_mut() = method;
    *request.headers_mut() = headers;
    Ok(request)
}
