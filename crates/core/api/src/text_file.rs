//! Text files as people save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Code, Result};

/// The text of a file in UTF-8, UTF-16 or Windows-1252, with or without a byte order mark, with
/// `\n` for each kind of line end. What could be misread is refused instead.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let refuse = |cause: &str| {
        let error = Code::InvalidRequest.because(cause);
        Err(error.hint("Save it as UTF-8 text."))
    };
    let text = if let Some((encoding, body)) = unicode_encoding(bytes) {
        match encoding.decode_without_bom_handling_and_without_replacement(body) {
            Some(text) => text,
            None => return refuse(&format!("it is not valid {}", encoding.name())),
        }
    } else if let Ok(text) = std::str::from_utf8(bytes) {
        text.into()
    } else if has_utf8(bytes) {
        return refuse("it mixes UTF-8 with another encoding");
    } else if !is_western(bytes) {
        return refuse("it is not UTF-8, UTF-16 or Western European text");
    } else {
        WINDOWS_1252.decode_without_bom_handling(bytes).0
    };
    if text
        .chars()
        .any(|c| c.is_control() && !c.is_ascii_whitespace())
    {
        return refuse("it has control characters, so it is not plain text in a known encoding");
    }
    Ok(unix_line_ends(&text))
}

/// The text with `\n` in place of `\r\n` and of a lone `\r`.
pub fn unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The encoding that a byte order mark, or the zero bytes of UTF-16, give away, and the bytes
/// after the mark.
pub fn unicode_encoding(bytes: &[u8]) -> Option<(&'static Encoding, &[u8])> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        return Some((encoding, &bytes[mark..]));
    }
    let mostly_zero = |first: usize| {
        let zeros = bytes.iter().skip(first).step_by(2).filter(|&&b| b == 0);
        zeros.count() * 4 > bytes.len()
    };
    match (mostly_zero(0), mostly_zero(1)) {
        (false, true) => Some((UTF_16LE, bytes)),
        (true, false) => Some((UTF_16BE, bytes)),
        _ => None,
    }
}

/// Windows-1252 text forms a UTF-8 sequence only by accident, as in `ß“`, and then hardly ever that
/// of a Latin letter or of punctuation.
fn has_utf8(bytes: &[u8]) -> bool {
    let valid = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let beyond_ascii: Vec<_> = valid.filter(|c| !c.is_ascii()).collect();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let is_usual = |c: &char| matches!(c, '\u{a0}'..='\u{17f}' | '\u{2000}'..='\u{20cf}');
    beyond_ascii.len() > invalid || beyond_ascii.iter().any(is_usual)
}

/// Whether the likeliest single-byte encoding reads these bytes as Windows-1252 does. A few
/// letters say too little, so they are judged as they would be on a German site.
fn is_western(bytes: &[u8]) -> bool {
    let is_scant = bytes.iter().filter(|byte| !byte.is_ascii()).count() < 6;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let likeliest = detector.guess(is_scant.then_some(b"de"), Utf8Detection::Deny);
    likeliest.decode_without_bom_handling(bytes) == WINDOWS_1252.decode_without_bom_handling(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "Grüße, 5 €\nRobin\n";

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn every_usual_way_to_save_gives_the_same_text() {
        let marked = format!("\u{feff}{TEXT}");
        for bytes in [
            TEXT.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            TEXT.replace('\n', "\r\n").into_bytes(),
            TEXT.replace('\n', "\r").into_bytes(),
            WINDOWS_1252.encode(TEXT).0.into_owned(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(TEXT, u16::to_le_bytes),
            utf16(TEXT, u16::to_be_bytes),
        ] {
            assert_eq!(decode(&bytes).unwrap(), TEXT);
        }
    }

    #[test]
    fn short_western_texts_are_not_taken_for_foreign_ones() {
        for text in [
            "ü",
            "5 €",
            "Café à Noël",
            "Mañana",
            "Blåbær på ø",
            "„Maß“ – so",
            "{\"to\":\"Jörg\"}",
            "20 °C ± ½",
            "É só você",
            "Grüße aus Köln – „schön“, 5 € für Jörg…",
            "Déjà vu à Noël, garçon, où êtes-vous ? Œuvre à 5 €",
            "äöüÄÖÜß €",
        ] {
            assert_eq!(decode(&WINDOWS_1252.encode(text).0).unwrap(), text);
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        let cyrillic = encoding_rs::WINDOWS_1251.encode("Привет, Робин").0;
        let polish = encoding_rs::WINDOWS_1250
            .encode("Dziękuję bardzo za książkę, Łódź")
            .0;
        for (bytes, cause) in [
            (&b"Gr\xc3\xbc\xdfe"[..], "mixes UTF-8"),
            (&cyrillic, "not UTF-8, UTF-16 or Western"),
            (&polish, "not UTF-8, UTF-16 or Western"),
            (b"\xff\xfea\0b", "not valid UTF-16LE"),
            (b"\xef\xbb\xbfGr\xfc", "not valid UTF-8"),
            (b"\xff\xfe\0\0a\0\0\0", "control characters"),
            (b"%PDF-1.4\n\x01\x02", "control characters"),
        ] {
            let message = decode(bytes).unwrap_err().message;
            assert!(message.contains(cause), "{message}");
        }
    }
}
