//! Turns tokens into balanced events, supplying the tags that HTML lets a writer leave out.

use std::collections::HashMap;
use std::rc::Rc;

use crate::budget::Budget;
use crate::role::{Role, is_formatting, is_row_group, role};
use crate::tokens::{Tag, Token, tokens};

/// The most open elements and attributes of theirs. Each takes many times the bytes of its source.
const MAX_ENTRIES: usize = 100_000;
/// Of misnested elements, at most this many are opened again.
const MAX_REOPENED: usize = 8;

pub(crate) enum Event<'a> {
    Open(&'a Tag),
    /// Ends the element that was opened last. Void elements have one too.
    Close,
    Text(&'a str),
    Comment(&'a str),
    /// An element that is never rendered, such as `meta` or `script`, and its content.
    Metadata(&'a Tag, &'a str),
}

struct Element {
    tag: Rc<Tag>,
    /// The depth of the nearest element, itself included, that is not inline.
    block_depth: usize,
}

struct Parser<'a> {
    visit: &'a mut dyn FnMut(Event),
    open: Vec<Element>,
    /// The depths of the open elements by name, so that no end tag searches the stack.
    depths: HashMap<String, Vec<usize>>,
    entries: usize,
    budget: Budget,
    is_past_head: bool,
}

/// Visits the content of `source` inside `roots`. False if it stopped at a limit.
pub(crate) fn parse(source: &str, roots: &[Rc<Tag>], visit: &mut dyn FnMut(Event)) -> bool {
    let mut parser = Parser {
        visit,
        open: Vec::new(),
        depths: HashMap::new(),
        entries: 0,
        budget: Budget::for_source(source),
        is_past_head: false,
    };
    roots.iter().for_each(|tag| parser.push(tag.clone()));
    let is_whole = tokens(source).all(|token| {
        parser.token(token);
        parser.budget.0 > 0 && parser.entries <= MAX_ENTRIES
    });
    parser.close_from(0);
    is_whole
}

impl Parser<'_> {
    fn token(&mut self, token: Token) {
        let is_root = |name: &str| matches!(name, "html" | "head" | "body");
        match token {
            Token::Text(text) => (self.visit)(Event::Text(&text)),
            Token::Start(tag) if matches!(&*tag.name, "base" | "link" | "meta") => {
                self.metadata(&tag, "")
            }
            Token::Start(tag) if is_root(&tag.name) => self.is_past_head |= tag.name == "body",
            Token::Start(tag) => self.start(tag),
            Token::End(name) if name == "br" => self.start(Rc::new(Tag::named("br"))),
            Token::End(name) if is_root(&name) => {}
            Token::End(name) => self.end(&name),
            Token::Comment(markup) => (self.visit)(Event::Comment(&markup)),
            Token::Raw(tag, content) if matches!(&*tag.name, "textarea" | "xmp") => {
                (self.visit)(Event::Open(&tag));
                (self.visit)(Event::Text(&content));
                (self.visit)(Event::Close);
            }
            Token::Raw(tag, content) => self.metadata(&tag, &content),
        }
    }

    fn metadata(&mut self, tag: &Tag, content: &str) {
        (self.visit)(Event::Metadata(tag, content));
        // In the body, selectors count it among its siblings.
        if self.is_past_head {
            (self.visit)(Event::Open(&Tag::implied(&tag.name)));
            (self.visit)(Event::Close);
        }
    }

    fn depth_of(&self, name: &str) -> Option<usize> {
        self.depths.get(name)?.last().copied()
    }

    fn current_name(&self) -> &str {
        self.open.last().map_or("", |element| &element.tag.name)
    }

    fn start(&mut self, tag: Rc<Tag>) {
        self.is_past_head = true;
        let role = role(&tag.name);
        self.close_implied(&tag.name, role);
        if matches!(role, Role::Row | Role::Cell) && self.current_name() == "table" {
            self.push(Rc::new(Tag::implied("tbody")));
        }
        if role == Role::Cell && is_row_group(self.current_name()) {
            self.push(Rc::new(Tag::implied("tr")));
        }
        let is_empty = role == Role::Void || (tag.closes_itself && self.depth_of("svg").is_some());
        self.push(tag);
        if is_empty {
            self.close_from(self.open.len() - 1);
        }
    }

    fn push(&mut self, tag: Rc<Tag>) {
        (self.visit)(Event::Open(&tag));
        let depth = self.open.len();
        self.depths.entry(tag.name.clone()).or_default().push(depth);
        self.entries += 1 + tag.attributes.len();
        let block_depth = match self.open.last() {
            Some(parent) if role(&tag.name) == Role::Inline => parent.block_depth,
            _ => depth,
        };
        self.open.push(Element { tag, block_depth });
    }

    /// Closes the elements whose end tags HTML lets a writer leave out.
    fn close_implied(&mut self, name: &str, role: Role) {
        let (siblings, containers): (&[&str], &[&str]) = match name {
            "li" => (&["li"], &["ul", "ol", "menu", "table"]),
            "dd" | "dt" => (&["dd", "dt"], &["dl", "table"]),
            "td" | "th" => (&["td", "th", "caption", "colgroup"], &["table"]),
            "tr" => (&["tr", "td", "th", "caption", "colgroup"], &["table"]),
            "thead" | "tbody" | "tfoot" => (
                &["thead", "tbody", "tfoot", "tr", "caption", "colgroup"],
                &["table"],
            ),
            "a" => (&["a"], &["table"]),
            "option" => (&["option"], &["select"]),
            "rp" | "rt" => (&["rp", "rt"], &["ruby"]),
            _ => (&[], &[]),
        };
        let container = containers
            .iter()
            .filter_map(|name| self.depth_of(name))
            .max();
        let open_siblings = siblings.iter().filter_map(|name| self.depth_of(name));
        if let Some(depth) = open_siblings.filter(|&depth| Some(depth) > container).min() {
            self.close(depth);
        }
        if matches!(role, Role::Block | Role::Paragraph | Role::List) {
            self.end("p");
        }
    }

    fn end(&mut self, name: &str) {
        let Some(depth) = self.depth_of(name) else {
            return;
        };
        // An end tag closes nothing outside the current table, nor `</span>` outside the block.
        let barrier = match name {
            "span" => self.open.last().map(|element| element.block_depth),
            _ => self.depth_of("table"),
        };
        if Some(depth) >= barrier {
            self.close(depth);
        }
    }

    /// Closes the element at `depth`. As in a browser, formatting that is still open inside it
    /// is reopened after it, and so is a block inside closed formatting.
    fn close(&mut self, depth: usize) {
        let name = &*self.open[depth].tag.name;
        let is_table_part =
            matches!(role(name), Role::Table | Role::Row | Role::Cell) || is_row_group(name);
        let is_reopened = |tag: &&Rc<Tag>| {
            !is_table_part
                && (is_formatting(&tag.name)
                    || ((name == "a" || is_formatting(name)) && role(&tag.name) != Role::Inline))
        };
        let inner = self.open[depth + 1..].iter().map(|element| &element.tag);
        let reopened: Vec<Rc<Tag>> = inner
            .filter(is_reopened)
            .take(MAX_REOPENED)
            .cloned()
            .collect();
        self.close_from(depth);
        for tag in reopened {
            let size: usize = tag.attributes.iter().map(|pair| 1 + pair.1.len()).sum();
            // Reopening repeats the work on its attributes, and copies them to the hidden text again.
            if self.budget.spend(16 + 8 * size) {
                self.start(tag);
            }
        }
    }

    fn close_from(&mut self, depth: usize) {
        for Element { tag, .. } in self.open.drain(depth..).rev() {
            if let Some(depths) = self.depths.get_mut(&tag.name) {
                depths.pop();
                // A sender can make up any number of names.
                if depths.is_empty() {
                    self.depths.remove(&tag.name);
                }
            }
            self.entries -= 1 + tag.attributes.len();
            (self.visit)(Event::Close);
        }
    }
}
