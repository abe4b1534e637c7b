//! Reads a part piece by piece, so that only one paragraph, row or slide is a tree at a time.
//!
//! Names are compared without their namespace, which differs between the strict and the
//! transitional format.

use std::borrow::Cow;
use std::io::Cursor;
use std::str::FromStr;

use encoding_rs::Encoding;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::QName;
use quick_xml::{Reader, XmlVersion};

use crate::{Refusal, Result};

pub const MAX_DEPTH: usize = 100;
const MAX_TREE_BYTES: usize = 48 << 20;
/// About what a node takes in memory, besides its text.
const NODE_BYTES: usize = 96;

pub struct Part {
    reader: Reader<Cursor<Vec<u8>>>,
    buffer: Vec<u8>,
    depth: usize,
    /// Its end was not unpacked.
    is_cut: bool,
}

enum Token {
    Start(Element),
    Text(String),
    End,
}

impl Part {
    pub fn new(mut bytes: Vec<u8>, is_cut: bool) -> Self {
        if let Some((encoding, _)) = Encoding::for_bom(&bytes) {
            bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
        }
        let mut reader = Reader::from_reader(Cursor::new(bytes));
        reader.config_mut().expand_empty_elements = true;
        Self {
            reader,
            buffer: Vec::new(),
            depth: 0,
            is_cut,
        }
    }

    /// Starts again, before the root.
    pub fn rewind(self) -> Self {
        Self::new(self.reader.into_inner().into_inner(), self.is_cut)
    }

    fn token(&mut self) -> Result<Token> {
        loop {
            self.buffer.clear();
            let text = match self.reader.read_event_into(&mut self.buffer) {
                Ok(Event::Start(_)) if self.depth == MAX_DEPTH => return Err(Refusal::TooLarge),
                Ok(Event::Start(tag)) => {
                    self.depth += 1;
                    return Ok(Token::Start(Element::new(tag.into_owned())));
                }
                Ok(Event::End(_)) => {
                    self.depth -= 1;
                    return Ok(Token::End);
                }
                Ok(Event::Text(text)) => text.xml10_content().into_owned(),
                Ok(Event::CData(text)) => text.xml10_content().into_owned(),
                Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                    Ok(Some(character)) => character.into(),
                    _ => resolve_xml_entity(&name).unwrap_or("\u{fffd}").into(),
                },
                Ok(Event::Eof) | Err(_) if self.is_cut => return Err(Refusal::TooLarge),
                Ok(Event::Eof) | Err(_) => return Err(Refusal::Damaged),
                Ok(_) => continue,
            };
            return Ok(Token::Text(text));
        }
    }

    /// Enters the next child of the current element, or leaves that at its end.
    pub fn next(&mut self) -> Result<Option<Element>> {
        loop {
            match self.token()? {
                Token::Start(element) => return Ok(Some(element)),
                Token::End => return Ok(None),
                Token::Text(_) => {}
            }
        }
    }

    /// Enters the next element at any depth that has one of these names, up to the root's end.
    pub fn find(&mut self, names: &[&str]) -> Result<Option<Element>> {
        loop {
            match self.next()? {
                Some(element) if names.contains(&element.name()) => return Ok(Some(element)),
                None if self.depth == 0 => return Ok(None),
                _ => {}
            }
        }
    }

    /// Gives the element that was just entered its content, and leaves it.
    pub fn fill(&mut self, mut element: Element) -> Result<Element> {
        let (mut ancestors, mut bytes) = (Vec::new(), 0);
        while bytes < MAX_TREE_BYTES {
            match self.token()? {
                Token::Start(child) => {
                    bytes += NODE_BYTES + child.tag.len();
                    ancestors.push(std::mem::replace(&mut element, child));
                }
                Token::Text(text) => {
                    bytes += NODE_BYTES + text.len();
                    element.nodes.push(Node::Text(text));
                }
                Token::End => {
                    element.close();
                    let Some(parent) = ancestors.pop() else {
                        return Ok(element);
                    };
                    let child = std::mem::replace(&mut element, parent);
                    element.nodes.push(Node::Element(child));
                }
            }
        }
        Err(Refusal::TooLarge)
    }
}

#[derive(Clone)]
pub enum Node {
    Element(Element),
    Text(String),
}

#[derive(Clone)]
pub struct Element {
    tag: BytesStart<'static>,
    pub nodes: Vec<Node>,
}

impl Default for Element {
    fn default() -> Self {
        Self::new(BytesStart::new(""))
    }
}

impl Element {
    fn new(tag: BytesStart<'static>) -> Self {
        let nodes = Vec::new();
        Self { tag, nodes }
    }

    /// Of several versions of the same content, the first that has text stays.
    fn close(&mut self) {
        if self.name() == "AlternateContent" {
            let has_text =
                |node: &Node| matches!(node, Node::Element(version) if version.find("t").is_some());
            match self.nodes.iter().position(has_text) {
                Some(first) => self.nodes = vec![self.nodes.swap_remove(first)],
                None => (self.nodes).retain(
                    |node| matches!(node, Node::Element(version) if version.name() == "Choice"),
                ),
            }
        }
        self.nodes.shrink_to_fit();
    }

    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    fn attribute(&self, is_wanted: impl Fn(QName) -> bool) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let mut attributes = attributes.with_checks(false).map_while(Result::ok);
        let found = attributes.find(|attribute| is_wanted(attribute.key))?;
        found.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attribute(|key| {
            key.local_name().into_inner() == name && key.as_namespace_binding().is_none()
        })
    }

    /// Its `r:id`, which some elements have beside a plain `id`.
    pub fn relation(&self) -> Option<Cow<'_, str>> {
        self.attribute(|key| key.into_inner().ends_with(":id"))
    }

    /// An attribute, or the empty string.
    pub fn string(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().into_owned()
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|own| own == value)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        Some(matches!(&*self.get(name)?, "1" | "true" | "on"))
    }

    /// The `val` of a child.
    pub fn value(&self, child: &str) -> Option<Cow<'_, str>> {
        self.child(child)?.get("val")
    }

    /// A child such as `<strike/>`, which is on unless its `val` says otherwise.
    pub fn switch(&self, child: &str) -> Option<bool> {
        Some(self.child(child)?.flag("val").unwrap_or(true))
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children().filter(move |child| child.name() == name)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.all(name).next()
    }

    /// The element at a path such as `pPr/numPr`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, Self::child)
    }

    /// The first descendant with this name.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.children()
            .find_map(|child| match child.name() == name {
                true => Some(child),
                false => child.find(name),
            })
    }

    /// The descendants with this name that are not inside another such.
    pub fn outermost(&self, name: &str) -> Vec<&Self> {
        let found = self.children().map(|child| match child.name() == name {
            true => vec![child],
            false => child.outermost(name),
        });
        found.flatten().collect()
    }

    /// About how many bytes it takes in its part.
    pub fn size(&self) -> usize {
        let sizes = self.nodes.iter().map(|node| match node {
            Node::Element(child) => child.size(),
            Node::Text(text) => text.len(),
        });
        self.tag.len() + sizes.sum::<usize>()
    }

    /// All the text in it, with a line end after each paragraph.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for node in &self.nodes {
            match node {
                Node::Text(own) => text.push_str(own),
                Node::Element(child) => {
                    text.push_str(&child.text());
                    text.extend((child.name() == "p").then_some('\n'));
                }
            }
        }
        text
    }
}
