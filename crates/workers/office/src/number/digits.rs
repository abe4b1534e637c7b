//! Writes a number into the places of a format.

use super::{Section, Token, general, literals, significant};

impl Section {
    pub fn number(&self, value: f64) -> String {
        if !(value * 10f64.powi(self.scale + self.places() as i32)).is_finite() {
            return general(value);
        }
        let (text, has_number) = match self.is_plain(value) {
            true => (self.plain(value.abs()), true),
            false => self.in_places(value.abs()),
        };
        // A negative number may be only red, or in brackets.
        if value < 0.0 && has_number {
            return format!("-{}", text.replace(['-', '−', '(', ')'], "").trim());
        }
        text.trim().to_owned()
    }

    /// Whether it has an exponent or a fraction. `0000/000000` only divides a whole number's digits.
    fn is_plain(&self, value: f64) -> bool {
        let zero = Token::Digit { is_required: true };
        let is_mask = value.fract() == 0.0
            && (self.tokens.windows(5)).any(|run| run == [zero, zero, Token::Slash, zero, zero])
            && !self.inner_literals().contains(' ');
        self.tokens.contains(&Token::Notation) || (self.tokens.contains(&Token::Slash) && !is_mask)
    }

    /// A decimal number, between the literals that stand around the places.
    fn plain(&self, value: f64) -> String {
        let mut sides = (self.tokens).split(|token| !matches!(token, Token::Literal(_)));
        let [before, after] =
            [sides.next(), sides.next_back()].map(|side| literals(side.unwrap_or_default()));
        // In `# "lb" ?/16 "oz"`, the number counts the first unit.
        let inner = self.inner_literals();
        let unit = if inner.trim_matches([' ', '-']).is_empty() {
            after
        } else {
            inner
        };
        format!("{before}{}{unit}", self.scaled(value))
    }

    /// Those between the first place and the last.
    fn inner_literals(&self) -> String {
        let mut runs = (self.tokens).split(|token| !matches!(token, Token::Literal(_)));
        runs.next_back();
        runs.skip(1).map(literals).collect()
    }

    fn scaled(&self, value: f64) -> String {
        general(value * 10f64.powi(self.scale))
    }

    /// How many decimal places it has.
    fn places(&self) -> usize {
        let decimals = (self.tokens.iter()).skip_while(|&&token| token != Token::Point);
        decimals.filter(|token| token.is_digit()).count()
    }

    /// The text, and whether it has a number other than zero.
    fn in_places(&self, value: f64) -> (String, bool) {
        let places = self.places();
        let shifted = value * 10f64.powi(self.scale + places as i32);
        // Rounded twice, so that 2.675 becomes 2.68 although the float is slightly less.
        let rounded = significant(shifted, 15).round();
        let digits = format!("{:0>places$}", rounded.to_string().trim_start_matches('0'));
        let (mut whole, fraction) = digits.split_at(digits.len() - places);
        let mut fraction = fraction.trim_end_matches('0').chars();
        let mut places_left = self.tokens.iter().filter(|token| token.is_digit()).count() - places;
        let (mut text, mut has_number) = (String::new(), false);
        for token in &self.tokens {
            match *token {
                Token::Literal(c) => text.push(c),
                Token::Slash => text.push('/'),
                Token::Notation => {}
                Token::General | Token::Text => text.push_str(&self.scaled(value)),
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
            has_number |= token == &Token::General || (token.is_digit() && rounded > 0.0);
        }
        (text, has_number)
    }
}
