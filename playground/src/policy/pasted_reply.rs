//! An HTTP response as a person pastes it: from `curl -i`, `curl -v` or the like, or only a body.

const NO_STATUS: &str =
    "This needs a status, as in HTTP/1.1 200 OK. curl prints one if you add -i.";
const BAD_JSON: &str = "This JSON is malformed or cut short. If the server really sent it so, put HTTP/1.1 200 OK above it.";
const NO_REPLY: &str = "No reply came, so there is none to try. “Under a fault” plays a lost one.";
/// How curl starts the lines that are its own remarks.
const REMARKS: [&str; 3] = ["* ", "{ [", "} ["];
const CURL_FAILED: &str = "curl: (";
/// A line of curl's progress meter, in which `#` is a figure or a space.
const METER: &str =
    "### #####  ### #####  ### #####  #####  ##### ##:##:## ##:##:## ##:##:## #####";

#[derive(Debug, Default, PartialEq)]
pub struct PastedReply<'a> {
    /// `None` if it is only a body.
    pub status: Option<u16>,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: String,
    /// curl failed before the body's end.
    pub is_cut: bool,
    /// The method and path of the request that it answers, which `curl -v` shows.
    pub request: Option<(&'a str, &'a str)>,
}

/// With `2>&1`, the meter can come at any point, even in the middle of a line.
pub fn without_meter(text: &str) -> String {
    let fits = |(wanted, byte): (u8, &u8)| {
        wanted == *byte || (wanted == b'#' && b"0123456789 .-kMG".contains(byte))
    };
    let is_meter = |bytes: &[u8]| METER.bytes().zip(bytes).all(fits);
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(at) = rest.as_bytes().windows(METER.len()).position(is_meter) {
        kept += rest[..at].strip_suffix(['\r', '\n']).unwrap_or(&rest[..at]);
        rest = &rest[at + METER.len()..];
    }
    kept + rest
}

impl<'a> PastedReply<'a> {
    /// There is at least one, and more if curl followed a redirect or retried. What comes before
    /// the first status line is skipped, such as the command.
    pub fn read_all(text: &'a str) -> Result<Vec<Self>, &'static str> {
        let text = text.trim();
        let is_verbose = text.lines().any(|line| line.starts_with("< HTTP/"));
        let is_remark = |line: &&str| is_verbose && REMARKS.iter().any(|it| line.starts_with(it));
        let (mut replies, mut reply) = (Vec::new(), Self::default());
        let (mut is_in_head, mut request) = (false, None);
        for (index, line) in text.lines().filter(|line| !is_remark(line)).enumerate() {
            let head = line.strip_prefix('<').filter(|_| is_verbose).unwrap_or(line).trim();
            request = request_in(line).or(request);
            let may_start =
                reply.status.is_none() || reply.body.trim().is_empty() || line.starts_with("< ");
            if let Some(status) = status_in(head, index == 0).filter(|_| may_start) {
                // A proxy's answer to a CONNECT is not the server's.
                let is_tunnel = head.to_ascii_lowercase().ends_with("connection established");
                let status = Some(status).filter(|_| !is_tunnel);
                replies.push(std::mem::replace(
                    &mut reply,
                    Self { status, request, ..Self::default() },
                ));
                is_in_head = true;
            } else if line.contains(CURL_FAILED) {
                reply.is_cut = true;
            } else if let Some(header) = header_in(head).filter(|_| is_in_head) {
                reply.headers.push(header);
            } else {
                let is_blank = std::mem::take(&mut is_in_head) && head.is_empty();
                reply.body.extend([line, "\n"].into_iter().filter(|_| !is_blank));
            }
        }
        // A last line with no line feed has curl's next remark on its end.
        let end = reply.body.rfind("* Connection #").filter(|_| is_verbose);
        reply.body = reply.body[..end.unwrap_or(reply.body.len())].trim().to_owned();
        let is_json =
            || serde_json::from_str(text).is_ok_and(|it: serde_json::Value| !it.is_number());
        match reply.status {
            Some(200..) => replies.retain(|earlier| earlier.status >= Some(200)),
            None if is_json() || text.starts_with("<?xml") => {}
            None if text.starts_with(['{', '[']) => return Err(BAD_JSON),
            None if !reply.is_cut && request.is_none() => return Err(NO_STATUS),
            _ => return Err(NO_REPLY),
        }
        replies.push(reply);
        Ok(replies)
    }

    pub fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.iter().find(|(its, _)| its.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }
}

fn status_in(line: &str, may_be_bare: bool) -> Option<u16> {
    let has_version = line.starts_with("HTTP/");
    let word = line.split_whitespace().nth(has_version.into())?;
    word.parse().ok().filter(|status| (100..1_000).contains(status) && (has_version || may_be_bare))
}

fn request_in(line: &str) -> Option<(&str, &str)> {
    let (method, rest) = line.trim_start().strip_prefix("> ")?.split_once(' ')?;
    let (path, _version) = rest.split_once(" HTTP/")?;
    (!method.ends_with(':')).then_some((method, path))
}

fn header_in(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_name.then(|| (name, value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRESS: &str =
        "100   335  100   335    0     0   192k      0 --:--:--  0:00:01 --:--:--  327k";
    const BODY: &str = "{\"ok\": false}";
    const VERBOSE: &str = "*   Trying 127.0.0.1:80...\n> POST /v1 HTTP/1.1\n> Retry-After: 9\n>\n} [2 bytes data]\n\
        < HTTP/1.1 429 Too Many Requests\n* a remark\n< Retry-After: 3\n<\n{ [13 bytes data]\n";

    #[test]
    fn a_reply_is_read_however_much_of_it_was_pasted() {
        for (head, tail, status, wait) in [
            ("", "", None, None),
            ("429\n", "", Some(429), None),
            ("\nHTTP/2 429 \r\nRetry-After: 3\r\n\r\n", "", Some(429), Some("3")),
            ("HTTP/1.1 100 Continue\nretry-after: 3\n\nHTTP/1.1 400 Bad\n\n", "", Some(400), None),
            ("$ curl -i \\\n  https://example.test\nHTTP/2 503\n\n", "\n", Some(503), None),
            ("  HTTP/1.1 429 Slow\n  Retry-After: 3\n", "", Some(429), Some("3")),
            (VERBOSE, "\n* Closing connection", Some(429), Some("3")),
            ("HTTP/1.1 200 Connection established\n\nHTTP/2 503\n\n", "", Some(503), None),
            (&format!("{VERBOSE}\r{PROGRESS}\n"), "", Some(429), Some("3")),
            (&format!("\r{PROGRESS}HTTP/2 503\n\n"), &format!("\n{PROGRESS}"), Some(503), None),
            (VERBOSE, "* Connection #0 to host a left intact", Some(429), Some("3")),
        ] {
            let text = without_meter(&format!("{head}{BODY}{tail}"));
            let reply = PastedReply::read_all(&text).unwrap().remove(0);
            assert_eq!(
                (reply.status, reply.header("retry-after"), &*reply.body),
                (status, wait, BODY),
                "{text}"
            );
        }
    }

    #[test]
    fn each_reply_of_a_chain_has_its_own_request() {
        let text = format!("> PUT /old HTTP/2\n< HTTP/2 307\n<\n{VERBOSE}curl: (18) cut");
        let replies = PastedReply::read_all(&text).unwrap();
        assert_eq!(
            Vec::from_iter(replies.iter().map(|it| (it.request, it.is_cut))),
            [(Some(("PUT", "/old")), false), (Some(("POST", "/v1")), true)]
        );
    }

    #[test]
    fn silence_is_not_blamed_on_how_it_was_pasted() {
        for text in ["curl: (28) timed out", "> POST /v1 HTTP/1.1\n>", "HTTP/1.1 100 Continue"] {
            assert_eq!(PastedReply::read_all(text), Err(NO_REPLY), "{text}");
        }
    }

    #[test]
    fn a_broken_body_is_called_that() {
        for text in ["{}429", "{\"ok\": false,}", "[1, 2"] {
            assert_eq!(PastedReply::read_all(text), Err(BAD_JSON), "{text}");
        }
    }

    #[test]
    fn text_whose_status_is_unknown_is_not_taken_for_a_200() {
        for text in ["HTTP/1.1 OK", "$ curl https://example.test\n{}", "<h1>Bad Gateway</h1>"] {
            assert_eq!(PastedReply::read_all(text), Err(NO_STATUS), "{text}");
        }
    }
}
