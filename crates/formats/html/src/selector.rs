//! CSS selectors, as far as they can be answered when an element starts.
//!
//! Those that look ahead, such as `:last-child` and `:has`, are left out. Text that only they
//! would hide is shown, and so is judged like any other.

use crate::ancestry::Node;
use crate::sheet::Budget;

const MAX_TESTS: usize = 32;

/// One condition on an element.
enum Test {
    Name(String),
    /// An attribute, the first character of the operator, and the value.
    Attribute(String, Option<char>, String),
    /// It is the child with the second number, or any multiple of the first further on.
    Position(usize, usize),
    Not(Box<Test>),
    /// A state that no element is in while mail is read, such as `:hover`.
    Never,
}

/// The conditions on one element, and the combinator that leads to it from the compound before.
#[derive(Default)]
struct Compound {
    tests: Vec<Test>,
    combinator: Option<char>,
}

pub(crate) struct Selector(Vec<Compound>);

impl Selector {
    pub fn parse(selector: &str) -> Option<Self> {
        let joins = |c: char| c.is_whitespace() || ">+~".contains(c);
        let mut compounds = vec![Compound::default()];
        let mut rest = Some(selector.trim()).filter(|rest| !rest.is_empty())?;
        for _ in 0..MAX_TESTS {
            if rest.is_empty() {
                return Some(Self(compounds));
            } else if rest.starts_with(joins) {
                let combinator = rest.trim_start().chars().next().filter(|&c| joins(c));
                compounds.push(Compound {
                    tests: Vec::new(),
                    combinator,
                });
                rest = rest.trim_start_matches(joins);
            } else if let Some(after) = rest.strip_prefix('*') {
                rest = after;
            } else {
                let (test, after) = parse_test(rest)?;
                compounds.last_mut()?.tests.push(test);
                rest = after;
            }
        }
        None
    }

    /// The `#id`, `.class` or name that an element must have, or else the empty key.
    pub fn key(&self) -> String {
        let tests = self
            .0
            .last()
            .into_iter()
            .flat_map(|compound| &compound.tests);
        tests.rev().find_map(Test::key).unwrap_or_default()
    }

    pub fn specificity(&self) -> u32 {
        self.0
            .iter()
            .flat_map(|compound| &compound.tests)
            .map(Test::specificity)
            .sum()
    }

    pub fn matches(&self, node: Node, budget: &mut Budget) -> bool {
        compounds_match(&self.0, node, budget)
    }
}

fn compounds_match(compounds: &[Compound], node: Node, budget: &mut Budget) -> bool {
    let Some((compound, before)) = compounds.split_last() else {
        return true;
    };
    if !budget.spend(1) || !compound.tests.iter().all(|test| test.holds(node, budget)) {
        return false;
    }
    let next = if matches!(compound.combinator, Some('+' | '~')) {
        Node::previous_sibling
    } else {
        Node::parent
    };
    let reach = if matches!(compound.combinator, Some('+' | '>')) {
        1
    } else {
        budget.0
    };
    before.is_empty()
        || std::iter::successors(next(node), |&node| next(node))
            .take(reach)
            .map_while(|node| (budget.0 > 0).then(|| compounds_match(before, node, budget)))
            .any(|is_match| is_match)
}

impl Test {
    fn holds(&self, node: Node, budget: &mut Budget) -> bool {
        let Some(tag) = node.tag() else {
            return false;
        };
        match self {
            Self::Name(name) => tag.name == *name,
            Self::Attribute(name, operator, wanted) => {
                let own = tag.get(name);
                let cost = 1 + tag.attributes.len() / 8 + own.map_or(0, str::len) / 16;
                budget.spend(cost) && own.is_some_and(|own| compare(own, *operator, wanted))
            }
            Self::Position(period, first) => node
                .position()
                .checked_sub(*first)
                .is_some_and(|distance| distance.checked_rem(*period).unwrap_or(distance) == 0),
            Self::Not(test) => !test.holds(node, budget),
            Self::Never => false,
        }
    }

    fn key(&self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name.clone()),
            Self::Attribute(name, Some('~'), class) if name == "class" => Some(format!(".{class}")),
            Self::Attribute(name, Some('='), id) if name == "id" => Some(format!("#{id}")),
            _ => None,
        }
    }

    fn specificity(&self) -> u32 {
        match self {
            Self::Name(_) => 1,
            Self::Attribute(name, ..) if name == "id" => 10_000,
            Self::Not(test) => test.specificity(),
            _ => 100,
        }
    }
}

fn compare(own: &str, operator: Option<char>, wanted: &str) -> bool {
    match operator {
        None => true,
        Some('=') => own.eq_ignore_ascii_case(wanted),
        Some('~') => own
            .split_ascii_whitespace()
            .any(|word| word.eq_ignore_ascii_case(wanted)),
        Some('*') => own.to_ascii_lowercase().contains(wanted),
        Some('$') => own.to_ascii_lowercase().ends_with(wanted),
        Some(_) => own.to_ascii_lowercase().starts_with(wanted),
    }
}

fn parse_test(text: &str) -> Option<(Test, &str)> {
    if let Some(rest) = text.strip_prefix(':') {
        return parse_pseudo_class(rest);
    }
    if let Some(rest) = text.strip_prefix('[') {
        let (inside, after) = rest.split_once(']')?;
        let (name, value) = inside.split_at(
            inside
                .find(['=', '~', '*', '^', '$', '|'])
                .unwrap_or(inside.len()),
        );
        let wanted = value
            .split_once('=')
            .unwrap_or_default()
            .1
            .trim()
            .trim_matches(['"', '\'']);
        return Some((
            Test::Attribute(
                name.trim().to_owned(),
                value.chars().next(),
                wanted.to_owned(),
            ),
            after,
        ));
    }
    let rest = text.strip_prefix(['.', '#']).unwrap_or(text);
    let (word, after) = split_word(rest);
    let test = match text.chars().next()? {
        _ if word.is_empty() => return None,
        '.' => Test::Attribute("class".to_owned(), Some('~'), word.to_owned()),
        '#' => Test::Attribute("id".to_owned(), Some('='), word.to_owned()),
        _ => Test::Name(word.to_owned()),
    };
    Some((test, after))
}

fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// Reads a pseudo-class from after its colon.
fn parse_pseudo_class(text: &str) -> Option<(Test, &str)> {
    let (name, after) = split_word(text);
    // The argument ends at the first bracket, so `:not` does not nest.
    let (argument, after) = match after.strip_prefix('(') {
        Some(inside) => inside.split_once(')')?,
        None => ("", after),
    };
    let test = match name {
        "root" => Test::Name("html".to_owned()),
        "first-child" => Test::Position(0, 1),
        "nth-child" => parse_position(&argument.replace(' ', ""))?,
        "link" | "any-link" => Test::Attribute("href".to_owned(), None, String::new()),
        "checked" => Test::Attribute("checked".to_owned(), None, String::new()),
        "hover" | "focus" | "active" | "target" | "visited" => Test::Never,
        "not" => match parse_test(argument.trim())? {
            (test, "") => Test::Not(Box::new(test)),
            _ => return None,
        },
        _ => return None,
    };
    Some((test, after))
}

fn parse_position(formula: &str) -> Option<Test> {
    let number = |text: &str, default| {
        if text.is_empty() {
            Some(default)
        } else {
            text.parse().ok()
        }
    };
    Some(match (formula, formula.split_once('n')) {
        ("odd", _) => Test::Position(2, 1),
        ("even", _) => Test::Position(2, 2),
        (_, Some((period, first))) => Test::Position(number(period, 1)?, number(first, 0)?),
        (_, None) => Test::Position(0, formula.parse().ok()?),
    })
}
