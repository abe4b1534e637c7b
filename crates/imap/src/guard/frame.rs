//! Cuts a server's bytes into responses: a line, and the literals that it announces.

/// One response.
pub(super) struct Frame {
    pub(super) bytes: Vec<u8>,
    /// How deep its parentheses nest. The parser recurses once for each level.
    pub(super) depth: usize,
}

#[derive(Default)]
pub(super) struct Framer {
    buffer: Vec<u8>,
    /// Where the current line begins. Past the buffer's end while a literal is coming in.
    line_start: usize,
    /// No line end is before this.
    searched: usize,
    open: usize,
    depth: usize,
}

impl Framer {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// How many more bytes the current response needs, at least.
    pub(super) fn missing(&self) -> usize {
        self.line_start
            .saturating_sub(self.buffer.len())
            .saturating_add(1)
    }

    pub(super) fn next(&mut self) -> Option<Frame> {
        loop {
            let unsearched = self.buffer.get(self.searched..)?;
            let Some(at) = unsearched.iter().position(|&byte| byte == b'\n') else {
                self.searched = self.buffer.len();
                return None;
            };
            let end = self.searched + at + 1;
            let literal = if is_prose(&self.buffer) {
                None
            } else {
                self.scan_line(end)
            };
            let Some(length) = literal else {
                let buffer = self.buffer.split_off(end);
                let done = std::mem::replace(
                    self,
                    Self {
                        buffer,
                        ..Self::default()
                    },
                );
                return Some(Frame {
                    bytes: done.buffer,
                    depth: done.depth,
                });
            };
            self.line_start = end.saturating_add(length);
            self.searched = self.line_start;
        }
    }

    /// Follows the nesting of a line, and gives the length of the literal that it announces.
    fn scan_line(&mut self, end: usize) -> Option<usize> {
        let line = &self.buffer[self.line_start..end];
        let (mut quoted, mut escaped) = (false, false);
        for &byte in line {
            match byte {
                b'"' if !escaped => quoted = !quoted,
                b'(' if !quoted => self.open += 1,
                b')' if !quoted => self.open = self.open.saturating_sub(1),
                _ => {}
            }
            escaped = quoted && !escaped && byte == b'\\';
            self.depth = self.depth.max(self.open);
        }
        let announced = line.strip_suffix(b"}\r\n")?;
        let digits = &announced[announced.iter().rposition(|&byte| byte == b'{')? + 1..];
        let is_number = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
        is_number.then(|| {
            String::from_utf8_lossy(digits)
                .parse()
                .unwrap_or(usize::MAX)
        })
    }
}

/// Whether a response ends in free text, where `{5}` announces nothing.
pub(super) fn is_prose(response: &[u8]) -> bool {
    let mut words = response.split(u8::is_ascii_whitespace);
    let is_status = |word: &[u8]| {
        ["OK", "NO", "BAD", "BYE", "PREAUTH"]
            .iter()
            .any(|s| word.eq_ignore_ascii_case(s.as_bytes()))
    };
    words.next() != Some(b"*") || words.next().is_some_and(is_status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_are_the_same_however_the_bytes_arrive() {
        let responses = [
            "* 1 FETCH (BODY[] {7}\r\n{1}\r\n(( X ((\")\\\"(\")) BODY[1] {0}\r\n)\r\n",
            "* NO no such folder {5}\r\n",
            "A1 OK done {2}\r\n",
        ];
        for size in 1..20 {
            let (mut framer, mut frames) = (Framer::default(), Vec::new());
            for piece in responses.concat().as_bytes().chunks(size) {
                framer.push(piece);
                frames.extend(std::iter::from_fn(|| framer.next()));
            }
            let found: Vec<_> = frames.iter().map(|frame| &frame.bytes[..]).collect();
            assert_eq!(found, responses.map(str::as_bytes));
            assert_eq!(frames[0].depth, 3);
        }
    }

    #[test]
    fn a_huge_literal_is_known_before_it_arrives() {
        let mut framer = Framer::default();
        framer.push(b"* 1 FETCH (BODY[] {99999999999999999999999}\r\n");
        assert!(framer.next().is_none());
        assert!(framer.missing() > 1 << 30);
    }
}
