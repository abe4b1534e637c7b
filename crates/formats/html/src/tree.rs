//! A document's elements without their text, for the questions that look ahead or back.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::parser::{Event, parse};
use crate::tokens::Tag;

/// The most elements and kept attributes.
const MAX_ENTRIES: usize = 500_000;

/// An element's number among its siblings, from 1.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub from_start: u32,
    pub from_end: u32,
}

#[derive(Default)]
struct Element {
    tag: Tag,
    parent: Option<u32>,
    previous_sibling: Option<u32>,
    /// The index after its last descendant.
    end: u32,
    among_all: Position,
    among_type: Position,
    has_text: bool,
}

/// The elements, in the order in which they open.
#[derive(Default)]
pub(crate) struct Tree(Vec<Element>);

/// One element of a [`Tree`].
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    tree: &'a Tree,
    pub index: u32,
}

impl Tree {
    /// Keeps only the named `attributes`. `None` if the document is too large.
    pub fn build(source: &str, roots: &[Rc<Tag>], attributes: &HashSet<String>) -> Option<Self> {
        let (mut tree, mut current, mut entries) = (Self::default(), None, 0);
        parse(source, roots, &mut |event| match (event, current) {
            _ if entries > MAX_ENTRIES => {}
            (Event::Open(tag), parent) => {
                let kept = (tag.attributes.iter()).filter(|pair| attributes.contains(&pair.0));
                let mut tag = Tag::named(&tag.name);
                tag.attributes.extend(kept.cloned());
                tag.attributes.shrink_to_fit();
                entries += 1 + tag.attributes.len();
                current = Some(tree.0.len() as u32);
                tree.0.push(Element {
                    tag,
                    parent,
                    ..Element::default()
                });
            }
            (Event::Close, Some(index)) => current = tree.close(index),
            (Event::Text(_), Some(index)) => tree.0[index as usize].has_text = true,
            _ => {}
        });
        (entries <= MAX_ENTRIES).then_some(tree)
    }

    pub fn node(&self, index: u32) -> Option<Node<'_>> {
        ((index as usize) < self.0.len()).then_some(Node { tree: self, index })
    }

    /// Numbers the children of an element that has ended, and gives its parent.
    fn close(&mut self, index: u32) -> Option<u32> {
        self.0[index as usize].end = self.0.len() as u32;
        let children = Vec::from_iter(self.node(index)?.children().map(|child| child.index));
        let mut counts: HashMap<String, u32> = HashMap::new();
        for (before, &child) in children.iter().enumerate() {
            let child = &mut self.0[child as usize];
            let count = counts.entry(child.tag.name.clone()).or_default();
            *count += 1;
            child.among_type.from_start = *count;
            child.among_all = Position {
                from_start: before as u32 + 1,
                from_end: (children.len() - before) as u32,
            };
            child.previous_sibling = children[..before].last().copied();
        }
        for child in children {
            let child = &mut self.0[child as usize];
            child.among_type.from_end = counts[&child.tag.name] + 1 - child.among_type.from_start;
        }
        self.0[index as usize].parent
    }
}

impl<'a> Node<'a> {
    fn element(self) -> &'a Element {
        &self.tree.0[self.index as usize]
    }

    fn range(self, start: u32, end: u32) -> impl Iterator<Item = Self> {
        (start..end).map(move |index| Self { index, ..self })
    }

    pub fn tag(self) -> &'a Tag {
        &self.element().tag
    }

    pub fn position(self, is_by_type: bool) -> Position {
        match is_by_type {
            true => self.element().among_type,
            false => self.element().among_all,
        }
    }

    pub fn is_empty(self) -> bool {
        !self.element().has_text && self.descendants().next().is_none()
    }

    pub fn parent(self) -> Option<Self> {
        self.tree.node(self.element().parent?)
    }

    pub fn previous_sibling(self) -> Option<Self> {
        self.tree.node(self.element().previous_sibling?)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let child_at = move |index| self.range(index, self.element().end).next();
        std::iter::successors(child_at(self.index + 1), move |child| {
            child_at(child.element().end)
        })
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.range(self.index + 1, self.element().end)
    }

    /// Its later siblings and their descendants.
    pub fn following(self) -> impl Iterator<Item = Self> {
        let end = self.parent().map_or(0, |parent| parent.element().end);
        self.range(self.element().end, end)
    }
}
