//! A spreadsheet's number formats.
//!
//! Rounding, leading zeros and units are as on the screen. What depends on the reader's locale is
//! written one way: `2026-03-01 14:30` and `-1234.50 €`.

use std::cmp::Ordering;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

/// Excel's own limit.
const MAX_CODE_CHARACTERS: usize = 255;
const SECONDS_PER_DAY: f64 = 86_400.0;

/// The day from which dates are counted.
#[derive(Clone, Copy)]
pub enum Epoch {
    /// It has a 29 February 1900.
    Excel1900,
    Excel1904,
    OpenDocument,
}

impl Epoch {
    fn start(self, days: f64) -> DateTime {
        match self {
            Self::Excel1900 if days < 60.0 => date(1899, 12, 31),
            Self::Excel1900 | Self::OpenDocument => date(1899, 12, 30),
            Self::Excel1904 => date(1904, 1, 1),
        }
        .into()
    }
}

/// A date, a time or a duration in ISO 8601, in days from [`Epoch::OpenDocument`].
pub fn days(iso: &str) -> Option<f64> {
    let (iso, start) = (iso.trim_end_matches('Z'), Epoch::OpenDocument.start(0.0));
    let of_day = || iso.parse().map(|time| start.date().to_datetime(time));
    let duration = match iso.parse::<DateTime>().or_else(|_| of_day()) {
        Ok(moment) => moment.duration_since(start),
        Err(_) => iso.parse().ok()?,
    };
    Some(duration.as_secs_f64() / SECONDS_PER_DAY)
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Literal(char),
    /// `0`, or `#` or `?`, which show nothing for a leading or trailing zero.
    Digit {
        is_required: bool,
    },
    Point,
    General,
    Text,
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
    /// It has an exponent or a fraction, and is written as a plain number.
    is_plain: bool,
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
        let follows_digit = matches!(self.tokens.last(), Some(Token::Digit { .. }));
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
            '/' if follows_digit => self.is_plain = true,
            'e' | 'E' if rest.as_str().starts_with(['+', '-']) => self.is_plain = true,
            c => {
                self.calendar
                    .extend(Some(c.to_ascii_lowercase()).filter(|&c| "ymdhs".contains(c)));
                self.tokens.push(Token::Literal(c));
            }
        }
        rest.as_str()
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
            self.calendar.push_str("[h");
        }
    }

    /// Beside digits, the letters of `0.00 USD` are no seconds and days.
    fn is_moment(&self) -> bool {
        let mut whole = self
            .tokens
            .iter()
            .take_while(|&&token| token != Token::Point);
        !self.calendar.is_empty() && !whole.any(|token| matches!(token, Token::Digit { .. }))
    }

    fn moment(&self, days: f64, epoch: Epoch) -> Option<String> {
        let has = |letter| self.calendar.contains(letter);
        let seconds = (days * SECONDS_PER_DAY).round();
        let duration = SignedDuration::try_from_secs_f64(seconds).ok()?;
        let clock = |seconds: u64| match has('s') {
            true => format!(
                "{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            ),
            false => format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60),
        };
        if has('[') {
            let sign = if seconds < 0.0 { "-" } else { "" };
            return Some(sign.to_owned() + &clock(duration.as_secs().unsigned_abs()));
        }
        let time =
            (has('h') || has('s')).then(|| clock(seconds.rem_euclid(SECONDS_PER_DAY) as u64));
        let pattern = match (has('y'), has('m'), has('d')) {
            (false, _, false) if time.is_some() => return time,
            (true, false, false) => "%Y",
            (true, true, false) if time.is_none() => "%Y-%m",
            _ => "%Y-%m-%d",
        };
        let date = epoch
            .start(days)
            .checked_add(duration)
            .ok()?
            .strftime(pattern);
        Some(time.map_or_else(|| date.to_string(), |time| format!("{date} {time}")))
    }

    fn number(&self, value: f64) -> String {
        let is_digit = |token: &&Token| matches!(token, Token::Digit { .. });
        let point = self.tokens.iter().position(|&token| token == Token::Point);
        let (before, after) = self.tokens.split_at(point.unwrap_or(self.tokens.len()));
        let places = after.iter().filter(is_digit).count();
        let shifted = value.abs() * 10f64.powi(self.scale + places as i32);
        if self.is_plain || !shifted.is_finite() {
            return general(value);
        }
        // Rounded twice, so that 2.675 becomes 2.68 although the float is slightly less.
        let rounded = significant(shifted, 15).round();
        let digits = format!("{:0>places$}", rounded.to_string().trim_start_matches('0'));
        let (mut whole, fraction) = digits.split_at(digits.len() - places);
        let mut fraction = fraction.trim_end_matches('0').chars();
        let mut places_left = before.iter().filter(is_digit).count();
        let (mut text, mut has_number) = (String::new(), false);
        for token in &self.tokens {
            match *token {
                Token::Literal(c) => text.push(c),
                Token::General | Token::Text => text.push_str(&general(value.abs())),
                Token::Point if places == 0 => text.push('.'),
                Token::Point => text.extend([std::mem::take(&mut whole), "."]),
                Token::Digit { is_required } if places_left == 0 => {
                    text.extend(fraction.next().or(is_required.then_some('0')));
                }
                // The first place takes all the digits that the others have no room for.
                Token::Digit { is_required } => {
                    places_left -= 1;
                    let own;
                    (own, whole) = whole.split_at(whole.len().saturating_sub(places_left));
                    text.push_str(if own.is_empty() && is_required {
                        "0"
                    } else {
                        own
                    });
                }
            }
            has_number |= token == &Token::General || (is_digit(&token) && rounded > 0.0);
        }
        // A negative number may be only red, or in brackets.
        if value < 0.0 && has_number {
            return format!("-{}", text.replace(['-', '−', '(', ')'], "").trim());
        }
        text.trim().to_owned()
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
