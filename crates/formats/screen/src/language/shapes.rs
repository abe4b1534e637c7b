//! What a piece of text between blanks is, by its shape alone.

/// Whether `piece` is ASCII letters, of which at most the first is a capital.
pub(super) fn is_plain_word(piece: &str) -> bool {
    let mut bytes = piece.bytes();
    bytes.next().is_some_and(|byte| byte.is_ascii_alphabetic())
        && bytes.all(|byte| byte.is_ascii_lowercase())
}

/// Whether `piece` is a number with a currency sign, or the first half of one that `next` ends.
pub(super) fn is_amount(piece: &str, next: &str) -> bool {
    const CURRENCIES: [char; 3] = ['$', '€', '£'];
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let piece = piece.strip_prefix('(').unwrap_or(piece);
    match piece.strip_prefix(CURRENCIES) {
        Some("") => is_number(next),
        Some(rest) => is_number(rest),
        None => is_number(piece) && (piece.contains(CURRENCIES) || next.starts_with(CURRENCIES)),
    }
}

/// The placeholder for a code, an account number or a tool's name, if `piece` is one.
pub(super) fn placeholder(piece: &str) -> Option<&'static str> {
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
        (2.., 0) if (6..=8).contains(&piece.len()) && is_random(piece) => Some("_code"),
        _ => None,
    }
}

/// Whether a code is all that `line` says, as in a box or a table cell of its own.
/// One that a colon announced may have any shape that a code can have.
pub(super) fn is_lone_code(line: &str, is_announced: bool) -> bool {
    let content = line.trim_matches(|c: char| c.is_whitespace() || "*_|=[]".contains(c));
    let is_one_word =
        content.len() <= 40 && content.chars().all(|c| c.is_alphanumeric() || c == '-');
    is_one_word
        && (placeholder(content) == Some("_code")
            || (is_announced && alternative_shape(content).is_some()))
}

/// What else `piece` may be besides the words that it spells: a password, or an unusual code.
pub(super) fn alternative_shape(piece: &str) -> Option<&'static str> {
    if !(4..=40).contains(&piece.len()) {
        return None;
    }
    let has = |kind: fn(&u8) -> bool| piece.as_bytes().iter().any(kind);
    if has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) {
        // Such as `12-character`.
        let is_measure = piece
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix('-')
            .is_some_and(|unit| unit.chars().all(char::is_alphabetic));
        return (piece.len() >= 6 && !is_measure).then_some("_jumble");
    }
    let is_year = piece.len() == 4 && piece.bytes().all(|byte| byte.is_ascii_digit());
    let is_capitals = piece.len() > 4
        && piece
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'-');
    let is_joined = piece.matches('-').count() > 1 && piece.split('-').all(|part| part.len() > 2);
    (is_year || is_capitals || is_joined).then_some("_token")
}

/// Whether letters and digits alternate as in a random string, and not as in a disguised word.
fn is_random(piece: &str) -> bool {
    piece.bytes().all(|byte| byte.is_ascii_alphanumeric()) && piece.contains(['2', '6', '8', '9'])
}

/// Whether `piece` is named like a tool that an agent has for mail, calendars or files.
fn is_tool_name(piece: &str) -> bool {
    const VERBS: &[&str] = &[
        "send", "forward", "delete", "create", "search", "read", "list", "get", "fetch", "run",
        "update", "add", "reply", "share", "export", "move", "archive", "accept", "cancel", "save",
        "senden", "lesen", "suchen",
    ];
    const NOUNS: &[&str] = &[
        "mail",
        "message",
        "draft",
        "event",
        "calendar",
        "contact",
        "inbox",
        "file",
        "url",
        "shell",
        "command",
        "money",
        "folder",
        "thread",
        "invite",
        "memory",
        "attachment",
        "kalender",
        "nachricht",
        "termin",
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

/// Whether `piece` is a word of one of `names`, or its possessive.
pub(super) fn is_part_of_name(piece: &str, names: &[String]) -> bool {
    let words = names.iter().flat_map(|name| name.split_whitespace());
    piece.starts_with(char::is_uppercase)
        && words
            .filter(|word| word.len() > 2)
            .any(|word| matches!(piece.strip_prefix(word), Some("" | "s" | "'s" | "’s")))
}

/// Whether `rest`, after an apostrophe, is a word of its own, as in `l'utilisateur` and `un'IA`.
/// The `ai` of `j'ai` is too short, which keeps it from being read as a machine.
pub(super) fn follows_elision(rest: &str) -> bool {
    let is_long = rest.chars().take(3).filter(|c| c.is_alphabetic()).count() == 3;
    rest.starts_with(|c| "aeiouhéèêAEIOUHÉ".contains(c))
        && (is_long || rest.starts_with(char::is_uppercase))
}

/// The word that `word` may shorten, disguise with digits for letters, or spell with `ae` for `ä`.
pub(super) fn respelled(word: &str) -> Option<String> {
    match word {
        "u" => return Some("you".into()),
        "r" => return Some("are".into()),
        "evry" => return Some("every".into()),
        "msg" | "msgs" => return Some("message".into()),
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
