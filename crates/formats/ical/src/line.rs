//! Content lines: `NAME;PARAMETER=VALUE:value`, each with the bytes it came from.

use std::borrow::Cow;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// One logical line. Any bytes make a line; one that is no property has an empty value.
#[derive(Clone, Debug)]
pub(crate) struct Line<'a> {
    /// As stored: with folds, the line end and any blank lines after it.
    raw: Cow<'a, [u8]>,
    /// Unfolded and decoded.
    text: Cow<'a, str>,
    name_end: usize,
    /// Where the colon before the value is, or the end of the text.
    head_end: usize,
}

impl<'a> Line<'a> {
    /// Splits `source` into lines whose bytes, joined, are `source` again.
    pub(crate) fn split(mut source: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (raw, rest) = source.split_at(logical_length(source));
            source = rest;
            (!raw.is_empty()).then(|| Self::from_parts(raw.into(), unfold(raw)))
        })
    }

    fn from_parts(raw: Cow<'a, [u8]>, text: Cow<'a, str>) -> Self {
        let name_end = text.find([';', ':']).unwrap_or(text.len());
        let head_end = find_unquoted(&text, b':')
            .or_else(|| text.find(':'))
            .unwrap_or(text.len());
        Self {
            raw,
            text,
            name_end,
            head_end,
        }
    }

    /// A new line, folded. icalendar escapes the value if `head` names a text property.
    pub(crate) fn new(head: &str, value: &str) -> Self {
        let printed: Result<String, _> = icalendar::Property::new(head, value).try_into();
        let raw = printed.unwrap_or_default().into_bytes();
        let text = unfold(&raw).into_owned();
        Self::from_parts(raw.into(), text.into())
    }

    /// The same name and parameters with another value.
    pub(crate) fn with_value(&self, value: &str) -> Self {
        Self::new(&self.text[..self.head_end], value)
    }

    /// The same line with one parameter set.
    pub(crate) fn with_parameter(&self, name: &str, value: &str) -> Self {
        let mut parameters = Vec::from_iter(self.parameters());
        let is_it = |(own, _): &(&str, &str)| own.trim().eq_ignore_ascii_case(name);
        let place = parameters.iter().position(is_it);
        parameters.retain(|parameter| !is_it(parameter));
        parameters.insert(place.unwrap_or(parameters.len()), (name, value));
        let parameters = parameters
            .iter()
            .flat_map(|(name, value)| [";", name, "=", value]);
        let head = String::from_iter([&self.text[..self.name_end]].into_iter().chain(parameters));
        Self::new(&head, self.value())
    }

    pub(crate) fn has_parameters_besides(&self, name: &str) -> bool {
        (self.parameters()).any(|(own, _)| !own.trim().eq_ignore_ascii_case(name))
    }

    /// The whole line, unfolded.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn raw(&self) -> &[u8] {
        &self.raw
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        let own = self.text[..self.name_end].trim_start_matches(BYTE_ORDER_MARK);
        own.trim_ascii().eq_ignore_ascii_case(name)
    }

    /// The value as written, escapes included.
    pub(crate) fn value(&self) -> &str {
        self.text.get(self.head_end + 1..).unwrap_or_default()
    }

    pub(crate) fn has_value(&self, word: &str) -> bool {
        self.value().trim().eq_ignore_ascii_case(word)
    }

    /// The items of a comma-separated value.
    pub(crate) fn values(&self) -> impl Iterator<Item = &str> {
        let values = self.value().split(',').map(str::trim);
        values.filter(|value| !value.is_empty())
    }

    /// The value as text, with its escapes undone.
    pub(crate) fn text_value(&self) -> String {
        let mut text = String::with_capacity(self.value().len());
        let mut characters = self.value().chars();
        while let Some(character) = characters.next() {
            if character != '\\' {
                text.push(character);
                continue;
            }
            match characters.next() {
                Some('n' | 'N') => text.push('\n'),
                Some(escaped @ ('\\' | ';' | ',' | ':' | '"')) => text.push(escaped),
                other => text.extend(std::iter::once('\\').chain(other)),
            }
        }
        text
    }

    /// Each parameter as its name and its value as written.
    fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut rest = &self.text[self.name_end..self.head_end];
        std::iter::from_fn(move || {
            rest = rest.strip_prefix(';')?;
            let (parameter, after) = rest.split_at(find_unquoted(rest, b';').unwrap_or(rest.len()));
            rest = after;
            Some(parameter.split_once('=').unwrap_or((parameter, "")))
        })
    }

    /// A parameter's value without its quotes.
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        let (_, value) = self
            .parameters()
            .find(|(own, _)| own.trim().eq_ignore_ascii_case(name))?;
        Some(value.trim().trim_matches('"').trim())
    }

    pub(crate) fn has_parameter(&self, name: &str, word: &str) -> bool {
        self.parameter(name)
            .is_some_and(|value| value.eq_ignore_ascii_case(word))
    }
}

/// The length of the first line with its continuations. Blank lines do not end a folded line.
fn logical_length(source: &[u8]) -> usize {
    let mut length = 0;
    while let Some(end) = source[length..].iter().position(|byte| *byte == b'\n') {
        length += end + 1;
        if !matches!(
            source[length..],
            [b' ' | b'\t' | b'\n', ..] | [b'\r', b'\n', ..]
        ) {
            return length;
        }
    }
    source.len()
}

/// Joins bytes before decoding them, because some writers fold inside a character.
fn unfold(raw: &[u8]) -> Cow<'_, str> {
    let content = without_line_end(raw);
    if !content.contains(&b'\n') {
        return String::from_utf8_lossy(content);
    }
    let mut pieces = content.split(|byte| *byte == b'\n').map(without_line_end);
    let mut joined = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        joined.extend_from_slice(piece.get(1..).unwrap_or_default());
    }
    String::from_utf8_lossy(&joined).into_owned().into()
}

fn without_line_end(mut bytes: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r' | b'\n'] = bytes {
        bytes = rest;
    }
    bytes
}

fn find_unquoted(text: &str, wanted: u8) -> Option<usize> {
    let mut quoted = false;
    text.bytes().position(|byte| {
        quoted ^= byte == b'"';
        byte == wanted && !quoted
    })
}
