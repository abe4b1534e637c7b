//! Text files that a user gives.

use crate::Result;
use crate::value::invalid;

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark, with `\n` for each kind of
/// line end. Anything else is refused.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = unix_line_ends(&text);
    // UTF-16 without a mark, and many binary files, are valid UTF-8 but for these.
    if text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace()) {
        let cause = "it has control characters: it is not plain text, \
                     or it is UTF-16 without a byte order mark";
        return Err(invalid(cause).hint(conversion("UTF-16LE")));
    }
    if is_malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = before.unwrap_or_default().split('\n').count();
        let cause = format!("line {line} is not valid {}", encoding.name());
        return Err(invalid(cause).hint(conversion("WINDOWS-1252")));
    }
    Ok(text)
}

/// The text with `\n` in place of `\r\n` and of a lone `\r`.
pub fn unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn conversion(example: &str) -> String {
    format!(
        "Save it as UTF-8 text, or convert it from its encoding, \
         as in `iconv -f {example} -t UTF-8 FILE`."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "Robin,\nGrüße, 5 €\n";

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn utf8_and_marked_utf16_give_the_same_text_with_any_line_ends() {
        for line_end in ["\n", "\r\n", "\r"] {
            let text = TEXT.replace('\n', line_end);
            let marked = format!("\u{feff}{text}");
            for bytes in [
                text.into_bytes(),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                marked.into_bytes(),
            ] {
                assert_eq!(decode(&bytes).unwrap(), TEXT);
            }
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_cause_and_a_remedy() {
        let western = encoding_rs::WINDOWS_1252.encode(TEXT).0;
        for (bytes, cause) in [
            (&*western, "line 2 is not valid UTF-8"),
            (b"Gr\xc3\xbc\xdfe", "line 1 is not valid UTF-8"),
            (b"\xef\xbb\xbfGr\xfc", "line 1 is not valid UTF-8"),
            (b"\xff\xfea\0b", "line 1 is not valid UTF-16LE"),
            (&utf16("Hi", u16::to_le_bytes), "without a byte order mark"),
            (&utf16(TEXT, u16::to_be_bytes), "without a byte order mark"),
            (&utf16("Да", u16::to_le_bytes), "without a byte order mark"),
            (b"\xff\xfe\0\0a\0\0\0", "control characters"),
            (b"%PDF-1.4\n\x01\x02", "not plain text"),
        ] {
            let error = decode(bytes).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
            assert!(error.hint.unwrap().contains("iconv"));
        }
    }
}
