//! Base64 and quoted-printable, read leniently.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Whether `byte` is one of base64's 64 digits.
pub fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// Decodes base64, skipping stray characters and starting afresh after padding.
pub fn base64(encoded: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(encoded.len() / 4 * 3);
    for piece in encoded.split(|&byte| byte == b'=') {
        let mut digits = piece.to_vec();
        digits.retain(|&byte| is_base64_digit(byte));
        // One digit alone is less than a byte.
        if digits.len() % 4 == 1 {
            digits.pop();
        }
        decoded.extend(LENIENT.decode(&digits).unwrap_or_default());
    }
    decoded
}

/// Decodes a base64 body. Prose in it, such as a footer that a list appended, stays as it is.
pub fn base64_body(encoded: &[u8]) -> Vec<u8> {
    let mut length = 0;
    let mut may_end = true;
    for line in encoded.split_inclusive(|&byte| byte == b'\n') {
        let content = line.trim_ascii();
        let is_rule = !content.is_empty() && content.iter().all(|byte| b"-_".contains(byte));
        let is_prose = content
            .split(|&byte| byte == b' ')
            .rev()
            .skip(1)
            .any(|word| word.len() % 4 != 0);
        if is_rule || (may_end && is_prose) {
            break;
        }
        may_end = content.is_empty() || content.ends_with(b"=");
        length += line.len();
    }
    let mut decoded = base64(&encoded[..length]);
    // A footer is kept after text only: it would corrupt a binary file.
    if str::from_utf8(&decoded).is_ok() {
        decoded.extend(&encoded[length..]);
    }
    decoded
}

/// The byte that two hexadecimal digits at the start of `digits` stand for.
pub fn hex_byte(digits: &[u8]) -> Option<u8> {
    let digit = |index: usize| char::from(*digits.get(index)?).to_digit(16);
    u8::try_from(digit(0)? * 16 + digit(1)?).ok()
}

/// Replaces each `escape` and two hexadecimal digits by their byte. Any other `escape` stays.
pub fn unescape(encoded: &[u8], escape: u8) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(encoded.len());
    let mut index = 0;
    while let Some(&byte) = encoded.get(index) {
        let escaped = if byte == escape {
            hex_byte(&encoded[index + 1..])
        } else {
            None
        };
        decoded.push(escaped.unwrap_or(byte));
        index += if escaped.is_some() { 3 } else { 1 };
    }
    decoded
}

/// Decodes quoted-printable.
pub fn quoted_printable(encoded: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(encoded.len());
    for line in encoded.split_inclusive(|&byte| byte == b'\n') {
        joined.extend(line.trim_ascii_end().strip_suffix(b"=").unwrap_or(line));
    }
    unescape(&joined, b'=')
}
