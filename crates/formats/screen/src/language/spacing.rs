//! Adds and removes spaces, so that they stand where words really end.

use std::borrow::Cow;

/// Whether `c` is a letter of Chinese or Japanese, which have no blanks between words.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '々' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー' | '\u{3400}'..='\u{9fff}')
}

/// `line` with blanks around each run of Chinese or Japanese letters and its punctuation.
pub(super) fn with_scripts_spaced(line: &str) -> Cow<'_, str> {
    if line.is_ascii() || !line.contains(is_unspaced) {
        return line.into();
    }
    let opens = |c| "「『“‘【([<{".contains(c);
    let mut spaced = String::with_capacity(line.len());
    let (mut previous, mut follows_run) = (' ', false);
    for c in line.chars() {
        let is_in_run = is_unspaced(c) && is_unspaced(previous);
        let starts_word = is_unspaced(c) || (follows_run && c.is_alphanumeric());
        if !is_in_run && !opens(previous) && (starts_word || opens(c) || previous == '。') {
            spaced.push(' ');
        }
        spaced.push(c);
        previous = c;
        if c.is_alphanumeric() {
            follows_run = is_unspaced(c);
        }
    }
    spaced.into()
}

/// `line` without the marks of `~~struck~~` and `^raised^` text, which may fall inside a word.
/// They become blanks where they part known words, as before the number of a footnote.
pub(super) fn without_marks(line: &str, is_known: impl Fn(&str) -> bool) -> Cow<'_, str> {
    const MARKS: [char; 2] = ['~', '^'];
    if !line.contains(MARKS) {
        return line.into();
    }
    let is_outside = |c: char| !c.is_alphanumeric() && !MARKS.contains(&c);
    let mut read = String::with_capacity(line.len());
    for piece in line.split_inclusive(is_outside) {
        let word = piece.trim_end_matches(is_outside);
        let parts: Vec<&str> = word.split(MARKS).filter(|part| !part.is_empty()).collect();
        let are_words = parts.len() > 1
            && !word.contains(is_unspaced)
            && !is_known(&parts.concat())
            && parts.iter().any(|part| part.len() > 3 && is_known(part));
        read.push_str(&parts.join(if are_words { " " } else { "" }));
        read.push_str(&piece[word.len()..]);
    }
    read.into()
}

/// `line` with blanks between the members of compact JSON.
pub(super) fn with_json_spaced(line: &str) -> Cow<'_, str> {
    if line.contains("{\"") {
        line.replace("\":", "\": ")
            .replace('{', " {")
            .replace(",\"", ", \"")
            .into()
    } else {
        line.into()
    }
}

/// `line` with `s p a c e d` letters and digits closed up, and `123 456` or an IBAN as one number.
pub(super) fn with_runs_joined(line: &str) -> Cow<'_, str> {
    let mut closed = String::new();
    let mut copied = 0;
    let mut start = 0;
    while let Some(c) = line[start..].chars().next() {
        let rest = &line[start..];
        let run = spaced_run(rest)
            .or_else(|| split_number(rest, &line[..start]))
            .or_else(|| spaced_iban(rest));
        match run {
            Some(run) => {
                closed.push_str(&line[copied..start]);
                closed.extend(run.chars().filter(|c| c.is_alphanumeric()));
                start += run.len();
                copied = start;
            }
            None => {
                start += rest
                    .find(|c: char| !c.is_alphanumeric() && c != '\'')
                    .unwrap_or(rest.len())
                    .max(c.len_utf8())
            }
        }
    }
    if copied == 0 {
        Cow::Borrowed(line)
    } else {
        Cow::Owned(closed + &line[copied..])
    }
}

/// The single characters at the start of `text`, if the same separator stands between several.
fn spaced_run(text: &str) -> Option<&str> {
    fn after_single(text: &str) -> Option<&str> {
        text.strip_prefix(char::is_alphanumeric)
            .filter(|rest| !rest.starts_with(char::is_alphanumeric))
    }
    let mut rest = after_single(text)?;
    let separator = [" | ", " - ", "  ", " ", ".", "-", "_", "*", "·"]
        .into_iter()
        .find(|separator| rest.starts_with(separator))?;
    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
    if is_number && separator == "." {
        return None;
    }
    let mut count = 1;
    while let Some(after) = rest.strip_prefix(separator).and_then(after_single) {
        (rest, count) = (after, count + 1);
    }
    let is_spaced = if is_number {
        count > 3
    } else {
        count > 2 || text.starts_with("A.I") || text.starts_with("A I ")
    };
    is_spaced.then(|| &text[..text.len() - rest.len()])
}

/// Six to nine digits in equal groups that are no part of a longer number, such as a telephone's.
fn split_number<'a>(text: &'a str, before: &str) -> Option<&'a str> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let length = Some(digits(text)).filter(|length| (2..=4).contains(length))?;
    let (mut rest, mut count) = (&text[length..], length);
    let separator = [" - ", " | ", " ", "‐"]
        .into_iter()
        .find(|separator| rest.starts_with(separator))?;
    while let Some(group) = rest.strip_prefix(separator)
        && digits(group) == length
        && count + length <= 9
    {
        (rest, count) = (&group[length..], count + length);
    }
    let is_alone = digits(rest.trim_start()) == 0
        && !before.trim_end().ends_with(|c: char| c.is_ascii_digit());
    (count >= 6 && is_alone).then(|| &text[..text.len() - rest.len()])
}

/// An account number in groups of four, as in `DE02 1203 0000 0000 2020 51`.
fn spaced_iban(text: &str) -> Option<&str> {
    let [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', b' ', ..] = text.as_bytes() else {
        return None;
    };
    let is_symbol = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    let mut end = 0;
    for (index, group) in text.as_bytes().chunks(5).take(9).enumerate() {
        let length = group.iter().take_while(|byte| is_symbol(byte)).count();
        if (1..=4).contains(&length) && !group.get(length).is_some_and(u8::is_ascii_lowercase) {
            end = 5 * index + length;
        }
        if length != 4 || !group.ends_with(b" ") {
            break;
        }
    }
    (end >= 18).then(|| &text[..end])
}
