//! The parameters of Content-Type and Content-Disposition (RFC 2045 and 2231).

use crate::{charset, header, transfer};

/// Splits a field's value into its first word, in lower case, and its unquoted parameters.
pub fn split(value: &str) -> (String, Vec<(String, String)>) {
    let (first, mut rest) =
        value.split_at(value.find([';', ' ', '\t', '(']).unwrap_or(value.len()));
    let mut parameters = Vec::new();
    while let Some((before, after)) = rest.split_once('=') {
        let name = before
            .trim_end()
            .rsplit([';', ' ', '\t'])
            .next()
            .unwrap_or_default();
        let (value, remainder) = read_value(after.trim_start());
        parameters.push((name.to_ascii_lowercase(), value));
        rest = remainder;
    }
    (first.trim_matches('"').to_ascii_lowercase(), parameters)
}

fn read_value(text: &str) -> (String, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        let (value, rest) = read_quoted(quoted);
        return (value, rest.unwrap_or_default());
    }
    let (value, rest) = text.split_once(';').unwrap_or((text, ""));
    let value = value.trim_end();
    let uncommented = value
        .strip_suffix(')')
        .and_then(|value| value.split_once(" ("));
    (uncommented.map_or(value, |pair| pair.0).to_owned(), rest)
}

/// Reads a quoted string from after its opening quote. The rest is `None` if it is never closed.
pub fn read_quoted(text: &str) -> (String, Option<&str>) {
    let mut value = String::new();
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            '"' => return (value, Some(characters.as_str())),
            '\\' => value.extend(characters.next()),
            _ => value.push(c),
        }
    }
    (value, None)
}

/// Reads a comment from after its opening bracket. The rest is `None` if it is never closed.
pub fn read_comment(text: &str) -> (&str, Option<&str>) {
    let mut depth = 1;
    let mut characters = text.char_indices();
    while let Some((index, c)) = characters.next() {
        match c {
            '\\' => drop(characters.next()),
            '(' => depth += 1,
            ')' if depth == 1 => return (&text[..index], Some(characters.as_str())),
            ')' => depth -= 1,
            _ => {}
        }
    }
    (text, None)
}

/// The parameter called `name`, with its sections joined and its encoding undone.
pub fn decode(parameters: &[(String, String)], name: &str) -> Option<String> {
    let mut sections: Vec<(u32, bool, &str)> = Vec::new();
    for (key, value) in parameters {
        if let Some((_, suffix)) = key
            .split_once('*')
            .filter(|pair| pair.0.eq_ignore_ascii_case(name))
        {
            sections.push((
                suffix.trim_end_matches('*').parse().unwrap_or(0),
                key.ends_with('*'),
                value,
            ));
        }
    }
    if sections.is_empty() {
        let (_, value) = parameters
            .iter()
            .find(|pair| pair.0.eq_ignore_ascii_case(name))?;
        return Some(header::decode_words(value));
    }
    sections.sort_by_key(|section| section.0);
    sections.dedup_by_key(|section| section.0);
    let mut label = None;
    let mut bytes = Vec::new();
    for (index, (_, is_escaped, mut value)) in sections.into_iter().enumerate() {
        if let [charset, _language, rest] = value.splitn(3, '\'').collect::<Vec<_>>()[..]
            && is_escaped
            && index == 0
        {
            (label, value) = (Some(charset), rest);
        }
        bytes.extend(if is_escaped {
            transfer::unescape(value.as_bytes(), b'%')
        } else {
            value.into()
        });
    }
    Some(header::decode_words(&charset::decode(&bytes, label)))
}
