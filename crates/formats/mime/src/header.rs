//! Header fields, in their order and with their duplicates, and encoded words (RFC 2047).

use crate::{charset, transfer};

/// More fields than this are not kept.
const MAX_FIELDS: usize = 2000;

/// A message's or part's header.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// Lower-case names, and unfolded values whose encoded words are not yet decoded.
    pub fields: Vec<(String, String)>,
    /// Some fields were dropped.
    pub overflowed: bool,
}

impl Header {
    /// Splits `raw` into its header and its body.
    pub fn split(raw: &[u8]) -> (Self, &[u8]) {
        let mut header = Self::default();
        let mut fields = Vec::new();
        let mut rest = raw;
        while !rest.is_empty() {
            if let Some(body) = rest.strip_prefix(b"\r\n").or(rest.strip_prefix(b"\n")) {
                rest = body;
                break;
            }
            let (line, after) = rest.split_at(folded_line_length(rest));
            match split_field(line) {
                Some(field) if fields.len() < MAX_FIELDS => fields.push(field),
                Some(_) => header.overflowed = true,
                // One badly folded line does not end the header, but a missing blank line does.
                None if !fields.is_empty() && split_field(after).is_some() => {}
                None => break,
            }
            rest = after;
        }
        // Raw 8-bit fields are most likely in the charset of the body.
        let label = fields
            .iter()
            .find(|field| field.0.eq_ignore_ascii_case(b"content-type"))
            .and_then(|field| {
                let (_, parameters) = crate::parameters::split(&String::from_utf8_lossy(field.1));
                crate::parameters::decode(&parameters, "charset")
            });
        for (name, value) in fields {
            let text = charset::decode(
                value,
                label
                    .as_deref()
                    .filter(|label| label.len() < 40 && !value.is_ascii()),
            );
            let unfolded = text.replace("\r\n", "").replace('\n', "").trim().to_owned();
            header
                .fields
                .push((String::from_utf8_lossy(name).to_ascii_lowercase(), unfolded));
        }
        (header, rest)
    }

    /// The values of every field called `name`, from the top.
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.fields
            .iter()
            .filter(move |field| field.0 == name)
            .map(|field| field.1.as_str())
    }

    /// The value of the first field called `name`, which is the one that mail programs show.
    pub fn first(&self, name: &'static str) -> Option<&str> {
        self.all(name).next()
    }
}

fn folded_line_length(raw: &[u8]) -> usize {
    let mut lines = raw.split_inclusive(|&byte| byte == b'\n');
    let first = lines.next().map_or(0, <[u8]>::len);
    first
        + lines
            .take_while(|line| matches!(line[0], b' ' | b'\t'))
            .map(<[u8]>::len)
            .sum::<usize>()
}

fn split_field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = line
        .iter()
        .position(|&byte| byte == b':' || !byte.is_ascii_graphic())?;
    let blanks = line[length..]
        .iter()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count();
    let value = line[length + blanks..].strip_prefix(b":")?;
    (length > 0).then_some((&line[..length], value))
}

/// Decodes the encoded words in `value`. Neighbours in one charset are decoded together,
/// because senders split a character over two of them.
pub fn decode_words(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    let mut pending: Option<(&str, Vec<u8>)> = None;
    let flush = |pending: &mut Option<(&str, Vec<u8>)>, text: &mut String| {
        text.extend(
            pending
                .take()
                .map(|(label, bytes)| charset::decode(&bytes, Some(label))),
        );
    };
    let mut rest = value;
    while let Some((before, candidate)) = rest.split_once("=?") {
        let Some((label, bytes, after)) = encoded_word(candidate) else {
            flush(&mut pending, &mut text);
            text.extend([before, "=?"]);
            rest = candidate;
            continue;
        };
        let adjoins = pending.is_some() && before.trim().is_empty();
        match &mut pending {
            // Each ISO-2022 word ends its own escape sequence, and two in a row are an error.
            Some((same, all))
                if adjoins && same.eq_ignore_ascii_case(label) && !bytes.starts_with(b"\x1b") =>
            {
                all.extend(bytes);
            }
            _ => {
                flush(&mut pending, &mut text);
                text.push_str(if adjoins { "" } else { before });
                pending = Some((label, bytes));
            }
        }
        rest = after;
    }
    flush(&mut pending, &mut text);
    text + rest
}

/// Reads `charset?encoding?text?=`, giving the charset, the bytes and what follows.
fn encoded_word(candidate: &str) -> Option<(&str, Vec<u8>, &str)> {
    let mut pieces = candidate.splitn(4, '?');
    let (label, encoding, payload) = (pieces.next()?, pieces.next()?, pieces.next()?);
    let after = pieces.next()?.strip_prefix('=')?;
    let bytes = match encoding {
        "b" | "B" => transfer::base64(payload.as_bytes()),
        "q" | "Q" => transfer::unescape(payload.replace('_', " ").as_bytes(), b'='),
        _ => return None,
    };
    Some((label.split('*').next()?, bytes, after))
}
