//! Reading a stranger's text: its words, its addresses, its fields, and what of it is quoted.

use std::collections::HashSet;

use orga_api::value::Address;

/// The words of a text in lower case, with no apostrophe or umlaut, and `e-mail` as one.
pub(crate) fn words(text: &str) -> Vec<String> {
    let spellings = [
        ("e-mail", "email"),
        ("ä", "ae"),
        ("ö", "oe"),
        ("ü", "ue"),
        ("ß", "ss"),
    ];
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let text = spellings
        .iter()
        .fold(text, |text, (old, new)| text.replace(old, new));
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether a text has one of the phrases, which are separated by `|`.
pub(crate) fn has_any(text: &str, phrases: &str) -> bool {
    let text = format!(" {} ", words(text).join(" "));
    phrases
        .split('|')
        .any(|phrase| text.contains(&format!(" {phrase} ")))
}

/// Whether a text begins with one of the phrases.
pub(crate) fn starts_with_any(text: &str, phrases: &str) -> bool {
    let text = format!("{} ", words(text).join(" "));
    phrases
        .split('|')
        .any(|phrase| text.starts_with(&format!("{phrase} ")))
}

/// The addresses and Message-IDs in a text. Only ASCII is put in lower case, since Unicode would
/// turn other letters into it.
pub(crate) fn mentions(text: &str) -> HashSet<String> {
    let pieces = text.split(|c: char| c.is_whitespace() || "<>()[],;:\"".contains(c));
    let trimmed = pieces.map(|piece| piece.trim_matches(['.', '\'', '*', '!', '?']));
    (trimmed
        .filter(|piece| piece.contains('@'))
        .map(str::to_ascii_lowercase))
    .collect()
}

/// The unfolded value of the first field of this name.
pub(crate) fn field(header: &str, name: &str) -> Option<String> {
    let mut lines = header.lines();
    let first = lines.find_map(|line| {
        let (found, value) = line.split_once(':')?;
        found.eq_ignore_ascii_case(name).then_some(value)
    })?;
    let rest = lines.take_while(|line| line.starts_with([' ', '\t']));
    Some(
        String::from_iter([first].into_iter().chain(rest))
            .trim()
            .to_owned(),
    )
}

/// The address in a field such as `rfc822; <a@b>`. One with quotes or comments names nobody.
pub(crate) fn recipient(value: &str) -> Option<String> {
    let address: Address = value.rsplit(';').next()?.parse().ok()?;
    Some(address.email().to_owned())
}

/// The part of an address before the `@`, in lower case.
pub(crate) fn local_part(address: &str) -> String {
    address
        .split('@')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase()
}

/// Whether a subject is ours behind nothing but `Re:`, `AW:` and the like.
pub(crate) fn is_reply_to(subject: &str, ours: &str) -> bool {
    let before = subject.trim().strip_suffix(ours).map(str::trim);
    let prefixes = before.and_then(|before| before.strip_suffix(':'));
    prefixes.is_some_and(|all| all.split(':').all(|prefix| prefix.trim().len() <= 4))
}

/// What the sender wrote, without quotes and their signature.
pub(crate) fn unquoted(text: &str) -> String {
    let lines = Vec::from_iter(text.lines().map(str::trim));
    let is_quote = |line: &&str| line.starts_with('>');
    let starts_copy = |at: &usize| {
        let line = lines[*at].trim_start_matches('*').to_lowercase();
        let next = lines[at + 1..].iter().find(|line| !line.is_empty());
        let is_attribution = line.ends_with(':') && has_any(&line, "wrote|schrieb");
        line == "--"
            || line.starts_with("from:")
            || line.starts_with("von:")
            || line.starts_with("--") && has_any(&line, "message|nachricht")
            // With marked quotes, an answer may stand below them.
            || is_attribution && !next.is_some_and(is_quote)
    };
    let end = (0..lines.len()).find(starts_copy).unwrap_or(lines.len());
    let own = lines[..end]
        .iter()
        .map(|line| if is_quote(line) { "" } else { line });
    Vec::from_iter(own).join("\n")
}
