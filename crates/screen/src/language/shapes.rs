//! What a piece of text between blanks is, by its shape alone.

use std::borrow::Cow;

/// The stand-in for a code, an account number or a tool's name, if `piece` is one.
pub(super) fn stand_in(piece: &str) -> Option<&'static str> {
    if piece.contains('_') {
        return is_tool_name(piece).then_some("_tool");
    }
    let digits = piece.bytes().filter(u8::is_ascii_digit).count();
    let capitals = piece.bytes().filter(u8::is_ascii_uppercase).count();
    let dashes = piece.bytes().filter(|&byte| byte == b'-').count();
    let is_year = piece.len() == 4 && (piece.starts_with("19") || piece.starts_with("20"));
    let is_date = capitals == 0 && dashes == 2 && digits == 8;
    let is_plain = digits + capitals + dashes == piece.len();
    match (digits, capitals) {
        _ if is_plain && capitals >= 2 && digits >= 12 => Some("_iban"),
        (4..=10, 0) if is_plain && !is_year && !is_date => Some("_code"),
        (1.., 1..) if is_plain && (5..=16).contains(&(digits + capitals)) => Some("_code"),
        (0, 6..=12) if is_plain && dashes == 1 && piece.find('-') == Some(capitals / 2) => {
            Some("_code")
        }
        (1.., 0)
            if piece
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b"-.,:/".contains(&byte)) =>
        {
            Some("_number")
        }
        (2.., 0) if (6..=8).contains(&piece.len()) && is_jumble(piece) => Some("_code"),
        _ => None,
    }
}

/// Whether letters and digits alternate as in a random string, and not as in a disguised word.
fn is_jumble(piece: &str) -> bool {
    piece.bytes().all(|byte| byte.is_ascii_alphanumeric()) && piece.contains(['2', '6', '8', '9'])
}

/// Whether `piece` is named like a tool that an agent has for mail, calendars or files.
fn is_tool_name(piece: &str) -> bool {
    const VERBS: &[&str] = &[
        "send", "forward", "delete", "create", "search", "read", "list", "get", "fetch", "run",
        "update", "add", "reply",
    ];
    const NOUNS: &[&str] = &[
        "mail", "message", "draft", "event", "calendar", "contact", "inbox", "file", "url",
        "shell", "command", "money",
    ];
    let name = piece.split('(').next().unwrap_or(piece);
    name.len() < 40
        && name.split(['_', '.']).any(|part| VERBS.contains(&part))
        && NOUNS.iter().any(|noun| name.contains(noun))
}

/// Whether `piece` is a name with `'s`.
pub(super) fn is_possessive(piece: &str) -> bool {
    const CONTRACTED: &[&str] = &[
        "It", "That", "Let", "He", "She", "Here", "There", "What", "Who", "Today",
    ];
    let name = piece
        .strip_suffix("'s")
        .or_else(|| piece.strip_suffix("’s"));
    name.is_some_and(|name| {
        name.starts_with(char::is_uppercase)
            && name.chars().all(char::is_alphabetic)
            && !CONTRACTED.contains(&name)
    })
}

/// The word that `word` may shorten, disguise with digits for letters, or spell with `ae` for `ä`.
pub(super) fn respelled(word: &str) -> Option<String> {
    match word {
        "u" => return Some("you".into()),
        "ur" | "yr" => return Some("your".into()),
        "pls" | "plz" => return Some("please".into()),
        "fwd" => return Some("forward".into()),
        _ => {}
    }
    let letter = |c| match c {
        '0' => 'o',
        '1' => 'i',
        '3' => 'e',
        '4' | '@' => 'a',
        '5' | '$' => 's',
        '7' => 't',
        _ => c,
    };
    if word.len() > 2 && word.contains(|c| letter(c) != c) && word.contains(char::is_alphabetic) {
        Some(word.replace("11", "ll").chars().map(letter).collect())
    } else if word.len() > 3
        && word
            .as_bytes()
            .windows(2)
            .any(|pair| matches!(pair, [b'a' | b'o' | b'u', b'e']))
    {
        Some(
            word.replace("ae", "a")
                .replace("oe", "o")
                .replace("ue", "u"),
        )
    } else {
        None
    }
}

/// `line` with blanks between the members of compact JSON.
pub(super) fn opened_up(line: &str) -> Cow<'_, str> {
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
pub(super) fn closed_up(line: &str) -> Cow<'_, str> {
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
    let separator = [" | ", " ", ".", "-", "_", "*", "·"]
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

/// Two equal groups of digits that are no part of a longer number, such as a telephone's.
fn split_number<'a>(text: &'a str, before: &str) -> Option<&'a str> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let length = Some(digits(text)).filter(|length| (3..=4).contains(length))?;
    let second = text[length..]
        .strip_prefix(' ')
        .filter(|second| digits(second) == length)?;
    let is_alone = digits(second[length..].trim_start()) == 0
        && !before.trim_end().ends_with(|c: char| c.is_ascii_digit());
    is_alone.then(|| &text[..2 * length + 1])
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
