//! What selectors and variables need to know of the elements that came before.

use std::collections::VecDeque;

use crate::tokens::Tag;

/// Sibling selectors look back over this many elements.
const MAX_SIBLINGS: usize = 32;

/// The children of one open element so far. The last of them may be open itself.
#[derive(Default)]
struct Level<'a> {
    latest: VecDeque<Tag<'a>>,
    count: usize,
    /// The variables that the last child sets.
    variables: Vec<(String, String)>,
}

/// The way from the root to the element that started last, with the elder siblings along it.
#[derive(Default)]
pub(crate) struct Trail<'a>(Vec<Level<'a>>);

/// An element on a [`Trail`].
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    levels: &'a [Level<'a>],
    /// How many younger siblings it has.
    age: usize,
}

impl<'a> Trail<'a> {
    /// Notes an element that starts inside `depth` others.
    pub fn enter(&mut self, depth: usize, tag: Tag<'a>) {
        self.0.resize_with(depth + 1, Level::default);
        let level = &mut self.0[depth];
        if level.latest.len() > MAX_SIBLINGS {
            level.latest.pop_front();
        }
        level.latest.push_back(tag);
        level.count += 1;
        level.variables.clear();
    }

    /// The element that started last.
    pub fn end(&self) -> Place<'_> {
        Place {
            levels: &self.0,
            age: 0,
        }
    }

    /// Sets variables for the element that started last. Later ones win.
    pub fn define(&mut self, variables: &[(String, String)]) {
        if let Some(level) = self.0.last_mut() {
            level.variables.extend_from_slice(variables);
        }
    }

    /// The variables of each element, from the innermost.
    pub fn scopes(&self) -> impl Iterator<Item = &[(String, String)]> {
        self.0.iter().rev().map(|level| &level.variables[..])
    }
}

impl<'a> Place<'a> {
    pub fn tag(self) -> Option<&'a Tag<'a>> {
        self.levels.last()?.latest.iter().nth_back(self.age)
    }

    /// Its number among its siblings, from 1.
    pub fn position(self) -> usize {
        self.levels.last().map_or(0, |level| level.count - self.age)
    }

    pub fn parent(self) -> Option<Self> {
        let (_, levels) = self.levels.split_last()?;
        (!levels.is_empty()).then_some(Self { levels, age: 0 })
    }

    pub fn elder(self) -> Option<Self> {
        let elder = Self {
            age: self.age + 1,
            ..self
        };
        elder.tag().map(|_| elder)
    }
}
