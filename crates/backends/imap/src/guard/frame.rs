//! Cuts a server's bytes into responses: a line, and the literals that it announces.

use orga_api::KIB;

/// A sender decides how long a BODYSTRUCTURE is. Up to this, which some 80 attachments take, there
/// is always room for it.
const USUAL_STRUCTURE: usize = 16 * KIB;
/// The longer ones of an exchange share this, enough for the 2,000 parts that a mail may have. One
/// that does not fit is dropped as it comes in.
const LONG_STRUCTURES: usize = 512 * KIB;
/// Enough of a line's end for the length of a literal.
const LINE_END: usize = 32;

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
    /// The current response is an overlong BODYSTRUCTURE, whose start is gone.
    is_dropping: bool,
    /// How much of [`LONG_STRUCTURES`] is used.
    long_structures: usize,
}

impl Framer {
    pub(super) fn begin_exchange(&mut self) {
        self.long_structures = 0;
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    pub(super) fn is_dropping(&self) -> bool {
        self.is_dropping
    }

    /// How many more bytes the current response needs, at least.
    pub(super) fn missing(&self) -> usize {
        self.line_start
            .saturating_sub(self.buffer.len())
            .saturating_add(1)
    }

    pub(super) fn next(&mut self) -> Option<Frame> {
        while let Some((frame, was_dropping)) = self.complete_response() {
            let length = frame.bytes.len();
            if was_dropping || self.lacks_room(&frame.bytes, length) {
                self.long_structures = LONG_STRUCTURES;
                continue;
            }
            if is_long_structure(&frame.bytes, length) {
                self.long_structures += length;
            }
            return Some(frame);
        }
        self.is_dropping |= self.lacks_room(&self.buffer, self.searched);
        if self.is_dropping {
            let gone = self.buffer.len().saturating_sub(LINE_END);
            self.buffer.drain(..gone);
            self.line_start = self.line_start.saturating_sub(gone);
            self.searched -= gone;
        }
        None
    }

    fn lacks_room(&self, start: &[u8], length: usize) -> bool {
        length > LONG_STRUCTURES - self.long_structures && is_long_structure(start, length)
    }

    fn complete_response(&mut self) -> Option<(Frame, bool)> {
        loop {
            let unsearched = self.buffer.get(self.searched..)?;
            let Some(at) = unsearched.iter().position(|&byte| byte == b'\n') else {
                self.searched = self.buffer.len();
                return None;
            };
            let end = self.searched + at + 1;
            let literal = if !self.is_dropping && is_prose(&self.buffer) {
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
                        long_structures: self.long_structures,
                        ..Self::default()
                    },
                );
                let (bytes, depth) = (done.buffer, done.depth);
                return Some((Frame { bytes, depth }, done.is_dropping));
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

fn is_long_structure(start: &[u8], length: usize) -> bool {
    length > USUAL_STRUCTURE && is_structure(start)
}

/// Whether a response is a BODYSTRUCTURE, which is always fetched on its own and which the reader
/// can do without. Only what comes before its first string counts: the strings are a sender's.
pub(super) fn is_structure(response: &[u8]) -> bool {
    let syntax = (response.iter().take(KIB)).take_while(|byte| !b"\"{[".contains(byte));
    let syntax: Vec<u8> = syntax.map(u8::to_ascii_uppercase).collect();
    let mut words = syntax.split(|byte| b" (".contains(byte));
    words.nth(2) == Some(b"FETCH") && words.any(|word| word == b"BODYSTRUCTURE")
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
    fn an_overlong_structure_is_dropped_however_it_arrives() {
        let long = "x\r\n".repeat(LONG_STRUCTURES / 2);
        let literal = format!("{{{}}}\r\n{long}", long.len());
        let parts = "(\"a\" {2}\r\n\r\n \"b\")".repeat(LONG_STRUCTURES / 8);
        let line = "(\"a\" NIL)".repeat(LONG_STRUCTURES / 4);
        let kept = format!("* 2 FETCH (UID 2 BODY[] {literal} BODYSTRUCTURE NIL)\r\n");
        for structure in [&literal, &parts, &line] {
            let bytes = format!("* 1 FETCH (UID 1 BODYSTRUCTURE ({structure}))\r\n{kept}");
            for size in [7, 16 * KIB, usize::MAX] {
                let (mut framer, mut frames) = (Framer::default(), Vec::new());
                for piece in bytes.as_bytes().chunks(size) {
                    framer.push(piece);
                    frames.extend(std::iter::from_fn(|| framer.next()).map(|one| one.bytes));
                    assert!(!framer.is_dropping() || framer.buffer.len() <= LINE_END);
                }
                assert!(frames == [kept.as_bytes()], "in pieces of {size}");
            }
        }
    }

    #[test]
    fn the_long_structures_of_an_exchange_share_their_room() {
        let mut framer = Framer::default();
        for _ in 0..2 {
            framer.begin_exchange();
            let kept = [300, 200, 100, 20, 15].map(|kib| {
                let name = "x".repeat(kib * KIB);
                framer.push(format!("* 1 FETCH (BODYSTRUCTURE (\"{name}\"))\r\n").as_bytes());
                framer.next().is_some()
            });
            assert_eq!(kept, [true, true, false, false, true]);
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
