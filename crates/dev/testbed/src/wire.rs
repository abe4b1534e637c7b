//! Just enough IMAP and HTTP to tell where one message ends.

use std::io::{self, BufRead, Read};

/// Where `pattern` first occurs in `bytes`, in any ASCII letter case.
pub fn position(bytes: &[u8], pattern: &str) -> Option<usize> {
    if pattern.is_empty() {
        return Some(0);
    }
    bytes
        .windows(pattern.len())
        .position(|window| window.eq_ignore_ascii_case(pattern.as_bytes()))
}

/// Reads one IMAP command or response: a line with all its literals.
///
/// `invite` is called before each literal for which the sender awaits a continuation request.
pub fn read_imap(
    input: &mut impl BufRead,
    mut invite: impl FnMut() -> io::Result<()>,
) -> io::Result<Vec<u8>> {
    let mut message = Vec::new();
    loop {
        let line = read_line(input)?;
        message.extend(&line);
        let Some(length) = announced_literal(&line) else {
            return Ok(message);
        };
        if !line.ends_with(b"+}\r\n") {
            invite()?;
        }
        read_exactly(input, length, &mut message)?;
    }
}

fn announced_literal(line: &[u8]) -> Option<u64> {
    let line = line.strip_suffix(b"}\r\n")?;
    let digits = &line[line.iter().rposition(|&byte| byte == b'{')? + 1..];
    str::from_utf8(digits)
        .ok()?
        .trim_end_matches('+')
        .parse()
        .ok()
}

/// An HTTP request or response.
#[derive(Clone, Debug)]
pub struct HttpMessage {
    /// The first line and the headers, with the empty line after them.
    pub head: String,
    /// As many bytes as `Content-Length` says.
    pub body: Vec<u8>,
}

impl HttpMessage {
    /// Reads one message. Without a `Content-Length`, its body is left in `input`.
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut message = Self {
            head: String::new(),
            body: Vec::new(),
        };
        while !message.head.ends_with("\r\n\r\n") {
            message.head += &String::from_utf8_lossy(&read_line(input)?);
        }
        let length = message
            .header("Content-Length")
            .and_then(|length| length.parse().ok());
        read_exactly(input, length.unwrap_or(0), &mut message.body)?;
        Ok(message)
    }

    /// Reads a chunked body, which Xandikos sends, and makes this a message with a length.
    pub(crate) fn join_chunks(&mut self, input: &mut impl BufRead) -> io::Result<()> {
        let mut length = 1;
        while length > 0 {
            let line = String::from_utf8_lossy(&read_line(input)?).into_owned();
            length = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
            read_exactly(input, length, &mut self.body)?;
            read_line(input)?;
        }
        let framing = format!("Content-Length: {}", self.body.len());
        self.head = self.head.replace("Transfer-Encoding: chunked", &framing);
        Ok(())
    }

    /// The value of the first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.head, name)
    }

    /// The message as it was on the wire.
    pub fn to_bytes(&self) -> Vec<u8> {
        [self.head.as_bytes(), &self.body].concat()
    }
}

/// The value of the first `name: value` line in `head`.
pub(crate) fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut headers = head.lines().filter_map(|line| line.split_once(':'));
    headers
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim())
}

fn read_line(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(line)
}

fn read_exactly(input: &mut impl Read, length: u64, into: &mut Vec<u8>) -> io::Result<()> {
    if io::copy(&mut input.take(length), into)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}
