//! An HTTP response as a person pastes it: from `curl -i`, `curl -v` or the like, or only a body.

const NO_STATUS: &str =
    "This needs a status, as in HTTP/1.1 200 OK. curl prints one if you add -i.";
/// How curl starts the lines that are its own remarks.
const REMARKS: [&str; 3] = ["* ", "{ [", "} ["];

#[derive(Debug, Default, PartialEq)]
pub struct PastedReply<'a> {
    /// `None` if it is only a body.
    pub status: Option<u16>,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: String,
    /// The method and path of the request that it answers, which `curl -v` shows.
    pub request: Option<(&'a str, &'a str)>,
}

impl<'a> PastedReply<'a> {
    /// What comes before the status line is skipped, such as the command.
    pub fn read(text: &'a str) -> Result<Self, &'static str> {
        let text = text.trim();
        let is_verbose = text.lines().any(|line| line.starts_with("< HTTP/"));
        let is_remark = |line: &&str| is_verbose && REMARKS.iter().any(|it| line.starts_with(it));
        let mut reply = Self::default();
        let (mut is_in_head, mut request) = (false, None);
        for (index, line) in text.lines().filter(|line| !is_remark(line)).enumerate() {
            let head = line.strip_prefix('<').filter(|_| is_verbose).unwrap_or(line).trim();
            request = request_in(line).or(request);
            // curl also prints the head of a 100 Continue, and of each redirect that it follows.
            let may_start =
                reply.status.is_none() || reply.body.trim().is_empty() || line.starts_with("< ");
            if let Some(status) = status_in(head, index == 0).filter(|_| may_start) {
                reply = Self { status: Some(status), request, ..Self::default() };
                is_in_head = true;
            } else if let Some(header) = header_in(head).filter(|_| is_in_head) {
                reply.headers.push(header);
            } else {
                let is_blank = std::mem::take(&mut is_in_head) && head.is_empty();
                reply.body.extend([line, "\n"].into_iter().filter(|_| !is_blank));
            }
        }
        // A last line with no line feed has curl's next remark on its end.
        let end = reply.body.rfind("* Connection #").filter(|_| is_verbose);
        reply.body.truncate(end.unwrap_or(reply.body.trim_end().len()));
        let is_json =
            || serde_json::from_str(text).is_ok_and(|it: serde_json::Value| !it.is_number());
        let is_whole = reply.status.is_some() || is_json() || text.starts_with("<?xml");
        is_whole.then_some(reply).ok_or(NO_STATUS)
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
            (VERBOSE, "* Connection #0 to host a left intact", Some(429), Some("3")),
        ] {
            let text = format!("{head}{BODY}{tail}");
            let reply = PastedReply::read(&text).unwrap();
            assert_eq!(
                (reply.status, reply.header("retry-after"), &*reply.body),
                (status, wait, BODY),
                "{text}"
            );
        }
    }

    #[test]
    fn the_request_is_the_last_one_before_the_reply() {
        let redirected = format!("> GET /old HTTP/2\n< HTTP/2 307\n<\n{VERBOSE}> PUT /a HTTP/2");
        for (text, request) in [(&*redirected, Some(("POST", "/v1"))), ("HTTP/2 200", None)] {
            assert_eq!(PastedReply::read(text).unwrap().request, request);
        }
    }

    #[test]
    fn text_whose_status_is_unknown_is_not_taken_for_a_200() {
        for text in [
            "HTTP/1.1 OK",
            "$ curl https://example.test\n{}",
            "{}429",
            "curl: (28) timed out",
            "<h1>Bad Gateway</h1>",
        ] {
            assert_eq!(PastedReply::read(text), Err(NO_STATUS), "{text}");
        }
    }
}
