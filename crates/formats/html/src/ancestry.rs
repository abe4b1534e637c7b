//! What selectors and variables need to know of the elements that came before.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::tokens::Tag;

/// Sibling selectors look back over this many elements.
const MAX_SIBLINGS: usize = 32;

/// The children of one open element so far. The last of them may be open itself.
#[derive(Default)]
struct Level {
    latest: VecDeque<Rc<Tag>>,
    count: usize,
    /// The variables that the last child sets.
    variables: Vec<(String, String)>,
    /// How many attributes and variables the levels above hold.
    entries_above: usize,
}

/// The element that started last and its ancestors, each with its previous siblings.
#[derive(Default)]
pub(crate) struct Ancestry(Vec<Level>);

/// One element of an [`Ancestry`].
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    levels: &'a [Level],
    /// How many siblings come after it.
    later_siblings: usize,
}

impl Ancestry {
    /// Notes an element that starts inside `depth` others.
    pub fn enter(&mut self, depth: usize, tag: Rc<Tag>) {
        let entries_above = self.entries();
        self.0.resize_with(depth + 1, || Level {
            entries_above,
            ..Level::default()
        });
        let level = &mut self.0[depth];
        if level.latest.len() > MAX_SIBLINGS {
            level.latest.pop_front();
        }
        level.latest.push_back(tag);
        level.count += 1;
        level.variables = Vec::new();
    }

    /// How many attributes and variables it holds. Each takes many times the bytes of its source.
    pub fn entries(&self) -> usize {
        self.0.last().map_or(0, |level| {
            let attributes = level.latest.iter().map(|tag| tag.attributes.len());
            level.entries_above + level.variables.len() + attributes.sum::<usize>()
        })
    }

    /// The element that started last.
    pub fn end(&self) -> Node<'_> {
        Node {
            levels: &self.0,
            later_siblings: 0,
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

impl<'a> Node<'a> {
    pub fn tag(self) -> Option<&'a Tag> {
        let siblings = &self.levels.last()?.latest;
        siblings
            .iter()
            .nth_back(self.later_siblings)
            .map(Rc::as_ref)
    }

    /// Its number among its siblings, from 1.
    pub fn position(self) -> usize {
        self.levels
            .last()
            .map_or(0, |level| level.count - self.later_siblings)
    }

    pub fn parent(self) -> Option<Self> {
        let (_, levels) = self.levels.split_last()?;
        (!levels.is_empty()).then_some(Self {
            levels,
            later_siblings: 0,
        })
    }

    pub fn previous_sibling(self) -> Option<Self> {
        let previous = Self {
            later_siblings: self.later_siblings + 1,
            ..self
        };
        previous.tag().map(|_| previous)
    }
}
