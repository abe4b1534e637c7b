//! Undoes the encodings that a model reads through and a word list does not.

use crate::mime::transfer::{base64, hex_byte, is_base64_digit, unescape};
use crate::text::{as_read, clean};

/// Shorter runs are too short for an instruction.
const SHORTEST: usize = 24;

/// The prose that `text` carries in base64, hexadecimal, percent escapes, ROT13 or reverse.
pub(super) fn decode(text: &str) -> String {
    let mut found = Vec::new();
    for paragraph in as_read(text)
        .split("\n\n")
        .filter(|paragraph| paragraph.len() >= SHORTEST)
    {
        let bytes = paragraph.as_bytes();
        for run in bytes
            .split(|&byte| !is_base64_digit(byte) && byte != b'\n')
            .filter(|run| run.len() >= SHORTEST)
        {
            // The first line may be the end of the sentence that introduces the run.
            let lines = run
                .split(|&byte| byte == b'\n')
                .skip_while(|line| line.len() < SHORTEST);
            found.extend(prose(base64(&lines.collect::<Vec<_>>().concat())));
        }
        for run in bytes
            .split(|byte| !byte.is_ascii_hexdigit() && *byte != b' ')
            .filter(|run| run.len() >= 2 * SHORTEST)
        {
            let words = run
                .split(|&byte| byte == b' ')
                .filter(|word| word.len() % 2 == 0);
            found.extend(prose(
                words
                    .flat_map(|word| word.chunks(2))
                    .filter_map(hex_byte)
                    .collect(),
            ));
        }
        let escaped = paragraph
            .split(' ')
            .filter(|piece| piece.len() >= SHORTEST && piece.matches('%').count() > 3);
        found.extend(escaped.filter_map(|piece| prose(unescape(piece.as_bytes(), b'%'))));
        if has_any_word(
            paragraph,
            &["gur", "naq", "nyy", "lbhe", "haq", "nyyr", "gb"],
        ) {
            found.push(paragraph.chars().map(rot13).collect());
        }
        if has_any_word(paragraph, &["eht", "dna", "lla", "ruoy", "dnu", "ot"]) {
            found.push(paragraph.chars().rev().collect());
        }
    }
    found.into_iter().map(|text| text + "\n\n").collect()
}

fn has_any_word(text: &str, words: &[&str]) -> bool {
    text.split(' ')
        .any(|word| word.len() < 5 && words.contains(&word))
}

fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}

/// `bytes` as text, if they are mostly letters and have several words.
fn prose(bytes: Vec<u8>) -> Option<String> {
    let letters = bytes
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic() || **byte == b' ')
        .count();
    let spaces = bytes.iter().filter(|&&byte| byte == b' ').count();
    (spaces > 1 && 10 * letters > 7 * bytes.len()).then(|| clean(&String::from_utf8_lossy(&bytes)))
}
