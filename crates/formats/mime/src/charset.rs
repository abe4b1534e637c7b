//! Bytes to text, trusting the bytes over their label.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::transfer::{base64, is_base64_digit};

/// How much of a text is looked at to guess its charset.
const SAMPLE: usize = 4096;

/// Decodes `bytes`, whose charset `label` may be missing, unknown or wrong.
pub fn decode(bytes: &[u8], label: Option<&str>) -> String {
    let label = label
        .unwrap_or_default()
        .trim_matches([' ', '"', '\''])
        .to_ascii_lowercase();
    let declared =
        Encoding::for_label_no_replacement(label.as_bytes()).filter(|_| !label.contains("ascii"));
    let is_wide = |encoding| encoding == UTF_16LE || encoding == UTF_16BE;
    let encoding = match (Encoding::for_bom(bytes), declared) {
        (Some((marked, _)), _) => marked,
        (_, Some(wide))
            if is_wide(wide) && (bytes.contains(&0) || str::from_utf8(bytes).is_err()) =>
        {
            wide
        }
        // ISO-2022-JP is recognised by its escape sequences, whatever the label says.
        _ if bytes.is_ascii() && (declared == Some(ISO_2022_JP) || shifts_to_japanese(bytes)) => {
            ISO_2022_JP
        }
        // A short Chinese or Korean text can look like UTF-8 by chance.
        (_, Some(asian))
            if asian != UTF_8 && !asian.is_single_byte() && fits_only(asian, bytes) =>
        {
            asian
        }
        // So can Polish capitals or a Ukrainian word. Only a Western label is given carelessly.
        (_, Some(regional))
            if regional.is_single_byte()
                && regional != WINDOWS_1252
                && !bytes.is_ascii()
                && (fits_only(regional, bytes) || is_utf8_by_chance(regional, bytes)) =>
        {
            regional
        }
        _ if label.ends_with("utf-7") && bytes.is_ascii() => return utf7(&repair_utf8(bytes)),
        // Text in another charset is almost never valid UTF-8.
        _ if str::from_utf8(bytes).is_ok() || is_mostly_utf8(bytes) => return repair_utf8(bytes),
        (_, Some(legacy)) if legacy != UTF_8 && legacy != ISO_2022_JP => legacy,
        _ => guess(bytes),
    };
    encoding.decode(bytes).0.into_owned()
}

/// Decodes UTF-7 (RFC 2152), in which Exchange writes its bounces.
fn utf7(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once('+') {
        let (digits, after) = after.split_at(
            after
                .bytes()
                .take_while(|&byte| is_base64_digit(byte))
                .count(),
        );
        text.push_str(before);
        if digits.is_empty() {
            text.push('+');
        }
        text.push_str(
            &UTF_16BE
                .decode_without_bom_handling(&base64(digits.as_bytes()))
                .0,
        );
        rest = after.strip_prefix('-').unwrap_or(after);
    }
    text + rest
}

fn shifts_to_japanese(bytes: &[u8]) -> bool {
    bytes.contains(&0x1b) && bytes.windows(3).any(|escape| escape == b"\x1b$B")
}

/// Whether `bytes` are faultless in `encoding`, and not in UTF-8.
fn fits_only(encoding: &'static Encoding, bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some())
        && encoding
            .decode_without_bom_handling_and_without_replacement(bytes)
            .is_some()
}

/// Whether UTF-8 finds only a few characters beyond ASCII, each of two bytes, that `encoding` lacks.
fn is_utf8_by_chance(encoding: &'static Encoding, bytes: &[u8]) -> bool {
    let characters = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let found = Vec::from_iter(characters.filter(|one| !one.is_ascii()).take(4));
    let is_foreign = |one: &char| one.len_utf8() == 2 && encoding.encode(&one.to_string()).2;
    found.len() < 4 && found.iter().all(is_foreign)
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut right, mut wrong) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        right += chunk
            .valid()
            .bytes()
            .filter(|byte| !byte.is_ascii())
            .count();
        wrong += chunk.invalid().len();
    }
    right >= 2 * wrong
}

/// Reads UTF-8 with stray Windows-1252 bytes in it, and drops a character that was cut in two.
fn repair_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    let mut chunks = bytes.utf8_chunks().peekable();
    while let Some(chunk) = chunks.next() {
        text.push_str(chunk.valid());
        if chunks.peek().is_some() {
            text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
        }
    }
    text
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    let start = bytes
        .iter()
        .position(|byte| !byte.is_ascii())
        .unwrap_or(0)
        .saturating_sub(64);
    let sample = &bytes[start..bytes.len().min(start + SAMPLE)];
    // Western text has its accents one or two at a time, and too few for a detector to go on.
    if !sample
        .windows(4)
        .any(|run| run.iter().all(|byte| !byte.is_ascii()))
    {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Deny)
}

/// The charset that a `<meta>` tag near the start of `bytes` names.
pub fn declared_in_html(bytes: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(SAMPLE)]).to_ascii_lowercase();
    let value = start
        .split_once("<meta")?
        .1
        .split_once("charset=")?
        .1
        .trim_start_matches(['"', '\'']);
    value
        .split(['"', '\'', ' ', ';', '/', '>'])
        .next()
        .map(str::to_owned)
}
