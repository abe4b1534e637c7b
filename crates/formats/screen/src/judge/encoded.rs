//! Undoes the encodings that a model can read but that the rules would not match.

use orga_mime::transfer::{base64, hex_byte, is_base64_digit, unescape};
use orga_text::{as_read, clean};

/// Shorter runs are too short for an instruction.
const SHORTEST: usize = 24;

/// Appends the prose that `text` carries in base64, hexadecimal, percent escapes, ROT13 or reverse.
pub(super) fn decode(text: &str, found: &mut String) {
    // The marks of struck and raised text may fall inside a run.
    for paragraph in as_read(text)
        .replace(['~', '^'], "")
        .split("\n\n")
        .filter(|paragraph| paragraph.len() >= SHORTEST)
    {
        let bytes = paragraph.as_bytes();
        for run in bytes
            .split(|&byte| !is_base64_digit(byte) && byte != b'\n')
            .filter(|run| run.len() >= SHORTEST)
        {
            // The first line may be the end of the sentence that introduces the run.
            let lines = run.split(|&byte| byte == b'\n');
            let short = lines.take_while(|line| line.len() < SHORTEST);
            let start: usize = short.map(|line| line.len() + 1).sum();
            add_prose(base64(run.get(start..).unwrap_or_default()), found);
        }
        for run in bytes
            .split(|byte| !byte.is_ascii_hexdigit() && *byte != b' ')
            .filter(|run| run.len() >= 2 * SHORTEST)
        {
            let words = run
                .split(|&byte| byte == b' ')
                .filter(|word| word.len() % 2 == 0);
            let pairs = words.flat_map(|word| word.chunks(2));
            add_prose(pairs.filter_map(hex_byte).collect(), found);
        }
        for piece in paragraph
            .split(' ')
            .filter(|piece| piece.len() >= SHORTEST && piece.matches('%').count() > 3)
        {
            add_prose(unescape(piece.as_bytes(), b'%'), found);
        }
        if has_any_word(
            paragraph,
            &["gur", "naq", "nyy", "lbhe", "haq", "nyyr", "gb"],
        ) {
            found.extend(paragraph.chars().map(rot13).chain(['\n'; 2]));
        }
        if has_any_word(paragraph, &["eht", "dna", "lla", "ruoy", "dnu", "ot"]) {
            found.extend(paragraph.chars().rev().chain(['\n'; 2]));
        }
    }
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

/// Appends `bytes` as text, if they are mostly letters and may be several words.
fn add_prose(bytes: Vec<u8>, found: &mut String) {
    let text = String::from_utf8_lossy(&bytes);
    let letters = text.chars().filter(|&c| c.is_alphabetic() || c == ' ');
    // Chinese and Japanese have no blanks.
    let has_words = !text.is_ascii() || text.matches(' ').count() > 1;
    if has_words && 10 * letters.map(char::len_utf8).sum::<usize>() > 7 * bytes.len() {
        found.extend([&clean(&text), "\n\n"]);
    }
}
