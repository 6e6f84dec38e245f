//! An HTTP response as a person pastes it: the output of `curl -i`, or only a body.

#[derive(Debug, PartialEq)]
pub struct PastedReply<'a> {
    pub status: u16,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a str,
}

impl<'a> PastedReply<'a> {
    /// Text that starts with no status is the body of a 200.
    pub fn read(text: &'a str) -> Result<Self, String> {
        let mut reply = Self { status: 200, headers: Vec::new(), body: text.trim_start() };
        let mut is_first = true;
        // curl also prints the head of a 100 Continue, and of each redirect that it follows.
        while let Some(status) = status_in(reply.body, is_first)? {
            (reply.status, reply.headers, is_first) = (status, Vec::new(), false);
            reply.take_line();
            while let Some(header) = reply.body.lines().next().and_then(header_in) {
                reply.headers.push(header);
                reply.take_line();
            }
            reply.body = reply.body.trim_start();
        }
        Ok(reply)
    }

    pub fn header(&self, name: &str) -> Option<&'a str> {
        self.headers.iter().find(|(its, _)| its.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
    }

    fn take_line(&mut self) {
        self.body = self.body.split_once('\n').map_or("", |(_, rest)| rest);
    }
}

fn status_in(text: &str, may_be_bare: bool) -> Result<Option<u16>, String> {
    let mut words = text.lines().next().unwrap_or_default().split_whitespace();
    let status = |word: &str| word.parse().ok().filter(|status| (100..1_000).contains(status));
    match words.next() {
        Some(version) if version.starts_with("HTTP/") => words
            .next()
            .and_then(status)
            .map(Some)
            .ok_or_else(|| "The first line needs a status, as in HTTP/1.1 200 OK.".to_owned()),
        first => Ok(first.filter(|_| may_be_bare).and_then(status)),
    }
}

fn header_in(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_name.then(|| (name, value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_read_however_much_of_it_was_pasted() {
        for (text, status, wait) in [
            ("{\"ok\": false}", 200, None),
            ("429\n{\"ok\": false}", 429, None),
            ("\nHTTP/2 429 \r\nRetry-After: 3\r\n\r\n{\"ok\": false}", 429, Some("3")),
            (
                "HTTP/1.1 100 Continue\nretry-after: 3\n\nHTTP/1.1 400 Bad\n\n{\"ok\": false}",
                400,
                None,
            ),
        ] {
            let reply = PastedReply::read(text).unwrap();
            assert_eq!((reply.status, reply.header("retry-after")), (status, wait), "{text}");
            assert_eq!(reply.body, "{\"ok\": false}");
        }
        assert!(PastedReply::read("HTTP/1.1 OK").unwrap_err().contains("needs a status"));
    }
}
