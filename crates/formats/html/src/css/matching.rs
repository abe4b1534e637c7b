//! Whether a selector matches an element.

use std::iter::successors;

use super::selector::{Compound, Selector, Test};
use crate::budget::Budget;
use crate::tree::Node;

/// In this order, "and" is the lesser of two answers and "or" the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

pub(super) fn matches(selector: &Selector, node: Node, budget: &mut Budget) -> Match {
    Matcher {
        budget,
        anchor: None,
    }
    .compounds(&selector.compounds, node)
}

struct Matcher<'a> {
    budget: &'a mut Budget,
    /// The index of the element whose `:has` is being answered.
    anchor: Option<u32>,
}

impl Matcher<'_> {
    fn any<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        test: impl Fn(&mut Self, T) -> Match,
    ) -> Match {
        let mut best = Match::No;
        for item in items {
            best = best.max(test(self, item));
            if best == Match::Yes || self.budget.0 == 0 {
                break;
            }
        }
        best
    }

    fn list(&mut self, list: &[Selector], node: Node) -> Match {
        self.any(list.iter(), |matcher, one| {
            matcher.compounds(&one.compounds, node)
        })
    }

    fn compounds(&mut self, compounds: &[Compound], node: Node) -> Match {
        let Some((compound, before)) = compounds.split_last() else {
            return Match::Yes;
        };
        let mut own = Match::from(self.budget.spend(1 + compound.tests.len() / 4));
        for test in &compound.tests {
            if own != Match::No {
                own = own.min(self.test(test, node));
            }
        }
        if own == Match::No || before.is_empty() {
            return own;
        }
        let next = match compound.combinator {
            Some('+' | '~') => Node::previous_sibling,
            _ => Node::parent,
        };
        let reach = match compound.combinator {
            Some('+' | '>') => 1,
            _ => usize::MAX,
        };
        let others = successors(next(node), |&node| next(node)).take(reach);
        own.min(self.any(others, |matcher, other| matcher.compounds(before, other)))
    }

    fn test(&mut self, test: &Test, node: Node) -> Match {
        match test {
            Test::Name(name) => (node.tag().name == *name).into(),
            Test::Attribute(name, operator, wanted) => {
                let own = self.attribute(node, name);
                own.is_some_and(|own| compare(own, *operator, wanted))
                    .into()
            }
            &Test::Nth {
                step,
                offset,
                is_from_end,
                is_by_type,
            } => {
                let position = node.position(is_by_type);
                let number = if is_from_end {
                    position.from_end
                } else {
                    position.from_start
                };
                let (step, distance) = (i64::from(step), i64::from(number) - i64::from(offset));
                (distance.checked_rem(step).unwrap_or(distance) == 0 && distance * step >= 0).into()
            }
            Test::Empty => node.is_empty().into(),
            Test::Language(wanted) => successors(Some(node), |node| node.parent())
                .find_map(|node| self.attribute(node, "lang"))
                .is_some_and(|own| compare(own, Some('^'), wanted))
                .into(),
            Test::Not(list) => match self.list(list, node) {
                Match::Maybe => Match::Maybe,
                answer => (answer == Match::No).into(),
            },
            Test::Is(list) | Test::Where(list) => self.list(list, node),
            Test::Has(list) => self.any(list.iter(), |matcher, one| matcher.has(one, node)),
            Test::Anchor => (self.anchor == Some(node.index)).into(),
            Test::Undecided => Match::Maybe,
            Test::Never => Match::No,
        }
    }

    fn attribute<'a>(&mut self, node: Node<'a>, name: &str) -> Option<&'a str> {
        let own = node.tag().get(name);
        self.budget
            .spend(1 + node.tag().attributes.len() / 8 + own.map_or(0, str::len) / 16);
        own
    }

    fn has(&mut self, relative: &Selector, node: Node) -> Match {
        let outer = self.anchor.replace(node.index);
        let test = |matcher: &mut Self, other| matcher.compounds(&relative.compounds, other);
        let answer = match relative.compounds.get(1).and_then(|first| first.combinator) {
            Some('+') if relative.compounds.len() == 2 => self.any(node.following().take(1), test),
            Some('+' | '~') => self.any(node.following(), test),
            _ => self.any(node.descendants(), test),
        };
        self.anchor = outer;
        answer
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
