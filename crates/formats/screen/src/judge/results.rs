//! Parses one Authentication-Results field (RFC 8601).
//!
//! Parts of it repeat what the sender said, so nothing in a comment or a quoted string is ever
//! taken for a result.

use orga_mime::parameters::{read_comment, read_quoted};
use orga_text::shorten;

/// Several times the length of any provider's field.
const MAX_LENGTH: usize = 16 * 1024;

/// The outcome of one check, in lower case.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Check {
    /// Such as `dmarc`.
    pub method: String,
    /// Such as `pass`.
    pub result: String,
    /// The domain of each `header.from` property.
    pub from_domains: Vec<String>,
    /// The domain of each `header.d` and `header.i` property, which name who signed.
    pub signers: Vec<String>,
}

/// One field.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Results {
    /// The authserv-id, in lower case. Empty in Microsoft's fields, which have none.
    pub authserv_id: String,
    pub checks: Vec<Check>,
    /// It is too long, or a comment or a quoted string is unbalanced, so results may be missing.
    pub is_damaged: bool,
}

#[derive(PartialEq, Eq)]
enum Token {
    Word(String),
    Quoted(String),
    Equals,
    Semicolon,
}

impl Results {
    pub fn parse(value: &str) -> Self {
        let start = shorten(value, MAX_LENGTH);
        let (tokens, is_unbalanced) = tokens(&start.to_ascii_lowercase());
        let is_damaged = is_unbalanced || start.len() < value.len();
        let authserv_id = match &tokens[..] {
            [_, Token::Equals, ..] => "",
            [Token::Word(id) | Token::Quoted(id), ..] => id,
            _ => {
                return Self {
                    is_damaged: true,
                    ..Self::default()
                };
            }
        };
        let checks = tokens
            .split(|token| *token == Token::Semicolon)
            .filter_map(check)
            .collect();
        Self {
            authserv_id: authserv_id.to_owned(),
            checks,
            is_damaged,
        }
    }
}

fn check(statement: &[Token]) -> Option<Check> {
    let [
        Token::Word(method),
        Token::Equals,
        Token::Word(result),
        properties @ ..,
    ] = statement
    else {
        return None;
    };
    Some(Check {
        method: method.split('/').next()?.to_owned(),
        result: result.clone(),
        from_domains: domains(properties, &["header.from"]),
        signers: domains(properties, &["header.d", "header.i"]),
    })
}

/// The domains in the properties that have one of `names`.
fn domains(properties: &[Token], names: &[&str]) -> Vec<String> {
    let values = properties.windows(3).filter_map(|property| match property {
        [
            Token::Word(name),
            Token::Equals,
            Token::Word(value) | Token::Quoted(value),
        ] if names.contains(&name.as_str()) => value.trim_matches(['<', '>']).rsplit('@').next(),
        _ => None,
    });
    values.map(str::to_owned).collect()
}

/// The tokens of `value` without its comments, and whether it is unbalanced.
fn tokens(value: &str) -> (Vec<Token>, bool) {
    let mut tokens = Vec::new();
    let mut rest = Some(value);
    while let Some(text) = rest.map(str::trim_start) {
        let mut characters = text.chars();
        let (first, after) = (characters.next(), characters.as_str());
        rest = match first {
            None => return (tokens, false),
            Some(')') => None,
            Some('(') => read_comment(after).1,
            Some('"') => {
                let (content, after) = read_quoted(after);
                tokens.push(Token::Quoted(content));
                after
            }
            Some(mark @ ('=' | ';')) => {
                tokens.push(if mark == '=' {
                    Token::Equals
                } else {
                    Token::Semicolon
                });
                Some(after)
            }
            Some(_) => {
                // A value may have `=` in it, as forwarded envelope senders do.
                let is_value = tokens.last() == Some(&Token::Equals);
                let ends =
                    |c: char| c.is_whitespace() || "();\"".contains(c) || (c == '=' && !is_value);
                let (word, after) = text.split_at(text.find(ends).unwrap_or(text.len()));
                tokens.push(Token::Word(word.to_owned()));
                Some(after)
            }
        };
    }
    (tokens, true)
}
