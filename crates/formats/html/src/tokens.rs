//! Splits HTML into tags, text and comments, where a browser would.

use std::borrow::Cow;

/// Elements whose content is text up to their end tag, whatever it looks like.
const RAW: &[&str] = &[
    "style", "script", "title", "textarea", "xmp", "iframe", "noembed", "noframes",
];
/// Attributes after this many are still skipped correctly, but not kept.
const MAX_ATTRIBUTES: usize = 256;

/// A start tag.
#[derive(Clone, Default)]
pub(crate) struct Tag<'a> {
    /// In lower case.
    pub name: Cow<'a, str>,
    pub attributes: Vec<(&'a str, Cow<'a, str>)>,
    pub closes_itself: bool,
}

impl Tag<'_> {
    /// The value of the first attribute called `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|pair| pair.0.eq_ignore_ascii_case(name))
            .map(|pair| &*pair.1)
    }
}

pub(crate) enum Token<'a> {
    /// With its character references not yet replaced.
    Text(&'a str),
    Start(Tag<'a>),
    End(Cow<'a, str>),
    Comment(&'a str),
    /// One of the [`RAW`] elements, and its content.
    Raw(Tag<'a>, &'a str),
}

pub(crate) struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { rest: source }
    }

    /// Takes the first `length` bytes, or everything.
    fn advance(&mut self, length: Option<usize>) -> &'a str {
        let (taken, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        self.advance(self.rest.bytes().position(stop))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn comment(&mut self) -> &'a str {
        if self.eat(">") || self.eat("->") {
            return "";
        }
        let mut ends = self
            .rest
            .match_indices('>')
            .map(|(index, _)| &self.rest[..index]);
        let length = ends
            .find_map(|before| before.strip_suffix("--").or(before.strip_suffix("--!")))
            .map(str::len);
        let comment = self.advance(length);
        let _ = self.eat("-->") || self.eat("--!>");
        comment
    }

    /// Reads a tag from its name on. `None` if the input ends inside it.
    fn tag(&mut self) -> Option<Tag<'a>> {
        let ends_name = |byte: u8| byte.is_ascii_whitespace() || byte == b'/' || byte == b'>';
        let name = self.take_until(ends_name);
        let is_lower = !name.bytes().any(|byte| byte.is_ascii_uppercase());
        let name = if is_lower {
            name.into()
        } else {
            name.to_ascii_lowercase().into()
        };
        let mut tag = Tag {
            name,
            ..Tag::default()
        };
        while !self.rest.is_empty() {
            tag.closes_itself = self
                .take_until(|byte| !byte.is_ascii_whitespace() && byte != b'/')
                .ends_with('/');
            if self.eat(">") {
                return Some(tag);
            }
            self.eat("=");
            let name = self.take_until(|byte| ends_name(byte) || byte == b'=');
            let value = self.attribute_value();
            let matters = || {
                ["style", "class", "id", "hidden", "href"]
                    .iter()
                    .any(|known| name.eq_ignore_ascii_case(known))
            };
            if tag.attributes.len() < MAX_ATTRIBUTES || (matters() && tag.get(name).is_none()) {
                tag.attributes
                    .push((name, htmlize::unescape_attribute(value)));
            }
        }
        None
    }

    fn attribute_value(&mut self) -> &'a str {
        self.rest = self.rest.trim_ascii_start();
        if !self.eat("=") {
            return "";
        }
        self.rest = self.rest.trim_ascii_start();
        for quote in ["\"", "'"] {
            if self.eat(quote) {
                let value = self.take_until(|byte| [byte] == quote.as_bytes());
                self.eat(quote);
                return value;
            }
        }
        self.take_until(|byte| byte.is_ascii_whitespace() || byte == b'>')
    }

    fn raw_content(&mut self, name: &str) -> &'a str {
        let closes = |&index: &usize| {
            let after = &self.rest.as_bytes()[index + 2..];
            after
                .get(..name.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(name.as_bytes()))
                && after
                    .get(name.len())
                    .is_none_or(|byte| byte.is_ascii_whitespace() || b"/>".contains(byte))
        };
        let length = self
            .rest
            .match_indices("</")
            .map(|(index, _)| index)
            .find(closes);
        self.advance(length)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        Some(match self.rest.as_bytes() {
            [] => return None,
            [b'<', b'!', b'-', b'-', ..] => {
                self.eat("<!--");
                Token::Comment(self.comment())
            }
            [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => {
                self.eat("</");
                Token::End(self.tag()?.name)
            }
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                self.eat("<");
                let tag = self.tag()?;
                if RAW.contains(&&*tag.name) && (!tag.closes_itself || tag.name == "style") {
                    let content = self.raw_content(&tag.name);
                    Token::Raw(tag, content)
                } else {
                    Token::Start(tag)
                }
            }
            [b'<', b'!' | b'?' | b'/', ..] => {
                let comment = self.take_until(|byte| byte == b'>');
                self.eat(">");
                Token::Comment(&comment[2..])
            }
            [b'<', ..] => Token::Text(self.advance(Some(1))),
            _ => Token::Text(self.take_until(|byte| byte == b'<')),
        })
    }
}
