//! A spreadsheet's number formats.
//!
//! Rounding, leading zeros and units are as on the screen. What depends on the reader's locale is
//! written one way: `2026-03-01 14:30` and `-1234.50 €`.

mod digits;
mod moment;

use std::cmp::Ordering;

pub use moment::{Epoch, days};

/// Excel's own limit.
const MAX_CODE_CHARACTERS: usize = 255;

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Literal(char),
    /// `0`, or `#` or `?`, which show nothing for a leading or trailing zero.
    Digit {
        is_required: bool,
    },
    Point,
    /// A slash between two places.
    Slash,
    /// An `E+`, or a digit of a fixed denominator such as that of `?/16`.
    Notation,
    General,
    Text,
}

impl Token {
    fn is_digit(&self) -> bool {
        matches!(self, Self::Digit { .. })
    }
}

/// What stands between two semicolons of a format's code.
#[derive(Default)]
struct Section {
    /// The results of comparing a value with a bound for which it applies.
    condition: Option<(Vec<Ordering>, f64)>,
    tokens: Vec<Token>,
    /// The power of ten that percent signs and trailing commas multiply by.
    scale: i32,
    /// The letters for parts of a date or a time, and `[` for a duration.
    calendar: String,
}

pub struct Format(Vec<Section>);

impl Format {
    pub fn new(code: &str) -> Self {
        let code = if code.is_empty() { "General" } else { code };
        let mut rest = &code[..code.floor_char_boundary(MAX_CODE_CHARACTERS)];
        let (mut sections, mut section) = (Vec::new(), Section::default());
        while !rest.is_empty() && sections.len() < 4 {
            match rest.strip_prefix(';') {
                Some(after) => {
                    sections.push(std::mem::take(&mut section));
                    rest = after;
                }
                None => rest = section.read(rest),
            }
        }
        sections.push(section);
        Self(sections)
    }

    /// The empty string if the format hides the number.
    pub fn number(&self, value: f64, epoch: Epoch) -> String {
        let sections = match &self.0[..] {
            [numbers @ .., last] if last.tokens.contains(&Token::Text) => numbers,
            all => &all[..all.len().min(3)],
        };
        let applies = |&(index, section): &(usize, &Section)| match (&section.condition, index) {
            (Some((results, bound)), _) => results.contains(&value.total_cmp(bound)),
            _ if index + 1 == sections.len() => true,
            (None, 0) => value > 0.0 || (value == 0.0 && sections.len() == 2),
            (None, _) => value < 0.0,
        };
        match sections.iter().enumerate().find(applies) {
            Some((_, section)) if !section.is_moment() => section.number(value),
            Some((_, section)) => section
                .moment(value, epoch)
                .unwrap_or_else(|| general(value)),
            None => general(value),
        }
    }

    /// What stands before a text and after it. If the format hides the text, there is no second.
    pub fn around_text(&self) -> (String, Option<String>) {
        let last = (self.0.last()).filter(|last| last.tokens.contains(&Token::Text));
        let Some(section) = self.0.get(3).or(last) else {
            return (String::new(), Some(String::new()));
        };
        let mut sides = (section.tokens.split(|&token| token == Token::Text)).map(literals);
        (sides.next().unwrap_or_default(), sides.next())
    }
}

fn literals(tokens: &[Token]) -> String {
    String::from_iter(tokens.iter().filter_map(|token| match token {
        Token::Literal(c) => Some(c),
        _ => None,
    }))
}

impl Section {
    /// Reads the first piece of `code`, and gives the rest.
    fn read<'a>(&mut self, code: &'a str) -> &'a str {
        if (code.get(..7)).is_some_and(|word| word.eq_ignore_ascii_case("general")) {
            self.tokens.push(Token::General);
            return &code[7..];
        }
        let mut rest = code.chars();
        let last = self.tokens.last();
        let follows_digit = matches!(last, Some(Token::Digit { .. } | Token::General));
        match rest.next().unwrap_or_default() {
            opening @ ('"' | '[') => {
                let closing = if opening == '[' { ']' } else { '"' };
                let inside = String::from_iter(rest.by_ref().take_while(|&c| c != closing));
                match opening {
                    '[' => self.read_brackets(&inside),
                    _ => self.tokens.extend(inside.chars().map(Token::Literal)),
                }
            }
            '\\' => self.tokens.extend(rest.next().map(Token::Literal)),
            // Padding, which only has to keep a word from the number.
            '_' | '*' => {
                rest.next();
                if matches!(self.tokens.last(), Some(Token::Literal(c)) if c.is_alphabetic()) {
                    self.tokens.push(Token::Literal(' '));
                }
            }
            c @ ('0' | '#' | '?') => self.tokens.push(Token::Digit {
                is_required: c == '0',
            }),
            '.' if !self.tokens.contains(&Token::Point) => self.tokens.push(Token::Point),
            ',' if follows_digit && rest.as_str().starts_with(['0', '#', '?']) => {}
            ',' if follows_digit => self.scale -= 3,
            '%' => {
                self.scale += 2;
                self.tokens.push(Token::Literal('%'));
            }
            '@' => self.tokens.push(Token::Text),
            '/' if self.is_between_places(rest.as_str()) => self.tokens.push(Token::Slash),
            '1'..='9' if self.tokens.contains(&Token::Slash) => self.tokens.push(Token::Notation),
            'e' | 'E' if rest.as_str().starts_with(['+', '-']) => {
                rest.next();
                self.tokens.push(Token::Notation);
            }
            c => {
                self.calendar
                    .extend(Some(c.to_ascii_lowercase()).filter(|&c| "ymdhs".contains(c)));
                self.tokens.push(Token::Literal(c));
            }
        }
        rest.as_str()
    }

    fn is_between_places(&self, rest: &str) -> bool {
        let last = (self.tokens.iter()).rfind(|&&token| token != Token::Literal(' '));
        let is_place = |c: char| c.is_ascii_digit() || "#?".contains(c);
        last.is_some_and(Token::is_digit) && rest.trim_start().starts_with(is_place)
    }

    /// A currency, a condition or a duration. Colours and locales are left out.
    fn read_brackets(&mut self, inside: &str) {
        let (operator, bound) =
            inside.split_at(inside.len() - inside.trim_start_matches(['<', '=', '>']).len());
        if let Some(currency) = inside.strip_prefix('$') {
            let symbol = currency.chars().take_while(|&c| c != '-');
            self.tokens.extend(symbol.map(Token::Literal));
        } else if let Ok(bound) = bound.trim().parse() {
            let results = operator.chars().map(|sign| match sign {
                '<' => Ordering::Less,
                '>' => Ordering::Greater,
                _ => Ordering::Equal,
            });
            self.condition = Some((results.collect(), bound));
        } else if inside.chars().all(|c| "hmsHMS".contains(c)) {
            self.calendar.extend(["[h", &inside.to_ascii_lowercase()]);
        }
    }
}

fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// With as many digits as a wide column shows, and with the cents of a large amount.
fn general(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        1e-9..1e8 => significant(value, 11).to_string(),
        1e8..1e21 => significant(value, 15).to_string(),
        _ => format!("{:e}", significant(value, 11)),
    }
}
