//! The labels of list items.

use std::rc::Rc;

use crate::budget::Budget;
use crate::tokens::Tag;
use crate::tree::Node;

const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
const GREEK: &str = "αβγδεζηθικλμνξοπρστυφχψω";

#[derive(Clone)]
pub enum ListStyle {
    None,
    Bullet,
    Decimal {
        width: usize,
    },
    Letters {
        alphabet: &'static str,
        is_upper: bool,
    },
    Roman {
        is_upper: bool,
    },
    /// The sender's own label, not cleaned.
    Text(Rc<str>),
}

impl ListStyle {
    pub const DECIMAL: Self = Self::Decimal { width: 1 };

    /// Reads a `list-style-type`.
    pub fn from_keyword(keyword: &str) -> Option<Self> {
        let is_upper = keyword.starts_with("upper");
        Some(match keyword {
            "none" => Self::None,
            "disc" | "circle" | "square" => Self::Bullet,
            "decimal" => Self::DECIMAL,
            "decimal-leading-zero" => Self::Decimal { width: 2 },
            "lower-alpha" | "lower-latin" | "upper-alpha" | "upper-latin" => Self::Letters {
                alphabet: LATIN,
                is_upper,
            },
            "lower-greek" => Self::Letters {
                alphabet: GREEK,
                is_upper,
            },
            "lower-roman" | "upper-roman" => Self::Roman { is_upper },
            _ => return None,
        })
    }

    /// Reads a `type` attribute.
    pub fn from_attribute(value: &str) -> Option<Self> {
        Self::from_keyword(match value {
            "1" => "decimal",
            "a" => "lower-alpha",
            "A" => "upper-alpha",
            "i" => "lower-roman",
            "I" => "upper-roman",
            keyword => keyword,
        })
    }

    pub fn label(&self, number: i32) -> Option<String> {
        let (label, is_upper) = match *self {
            Self::None => return None,
            Self::Bullet => return Some("-".to_owned()),
            Self::Text(ref own) => {
                return Some(orga_text::plain_line(own)).filter(|label| !label.is_empty());
            }
            Self::Decimal { width } => (format!("{number:0width$}"), false),
            Self::Letters { alphabet, is_upper } if number > 0 => {
                (letters(number as usize, alphabet), is_upper)
            }
            Self::Roman { is_upper } if (1..4000).contains(&number) => (roman(number), is_upper),
            _ => (number.to_string(), false),
        };
        Some(
            if is_upper {
                label.to_uppercase()
            } else {
                label
            } + ".",
        )
    }
}

/// Counts as spreadsheet columns do: after `z` comes `aa`.
fn letters(mut number: usize, alphabet: &str) -> String {
    let base = alphabet.chars().count();
    let mut reversed = Vec::new();
    while number > 0 {
        reversed.extend(alphabet.chars().nth((number - 1) % base));
        number = (number - 1) / base;
    }
    reversed.into_iter().rev().collect()
}

fn roman(mut number: i32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut written = String::new();
    for (value, numeral) in values
        .into_iter()
        .zip("m cm d cd c xc l xl x ix v iv i".split(' '))
    {
        written += &numeral.repeat((number / value) as usize);
        number %= value;
    }
    written
}

/// Numbers the items of one list.
pub(crate) struct Counter {
    next: i32,
    step: i32,
}

impl Counter {
    pub fn new(list: &Tag, node: Option<Node>, budget: &mut Budget) -> Self {
        let is_reversed = list.name == "ol" && list.get("reversed").is_some();
        let first = node.filter(|_| is_reversed).map_or(1, |node| {
            let children = node.children().take_while(|_| budget.spend(1));
            children.filter(|child| child.tag().name == "li").count() as i32
        });
        Self {
            next: list.integer("start").unwrap_or(first),
            step: if is_reversed { -1 } else { 1 },
        }
    }

    pub fn number(&mut self, item: &Tag) -> i32 {
        let number = item.integer("value").unwrap_or(self.next);
        self.next = number.saturating_add(self.step);
        number
    }
}
