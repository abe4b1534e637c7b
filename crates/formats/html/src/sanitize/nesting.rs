//! Writes tags so that a browser builds the very tree that they spell.
//!
//! Balanced tags are not enough. A browser closes elements by itself when a table starts directly
//! in a table, or a heading in a heading, and an end tag that is then left over closes an element
//! outside the fragment.

/// What an element may have as children, from the outside of a table in.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Content {
    Sections,
    Rows,
    Cells,
    #[default]
    Flow,
}

impl Content {
    /// What an element of this name contains.
    fn inside(name: &str) -> Self {
        match name {
            "table" => Self::Sections,
            "tbody" | "tfoot" | "thead" => Self::Rows,
            "tr" => Self::Cells,
            _ => Self::Flow,
        }
    }

    /// What the parent of an element of this name must contain.
    fn around(name: &str) -> Self {
        match name {
            "caption" | "tbody" | "tfoot" | "thead" => Self::Sections,
            "tr" => Self::Rows,
            "td" | "th" => Self::Cells,
            _ => Self::Flow,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Element {
    name: &'static str,
    content: Content,
    /// The source has no such element: it completes a table.
    is_implied: bool,
    is_in_heading: bool,
    /// It is, or is inside, an item of the nearest list.
    is_in_item: bool,
}

/// The elements that are open in the output.
#[derive(Default)]
pub(super) struct Nesting(Vec<Element>);

impl Nesting {
    /// Writes a start tag, and gives the depth at which to close it.
    pub fn open(&mut self, name: &'static str, attributes: &str, html: &mut String) -> usize {
        self.prepare_for(Content::around(name), html);
        let parent = self.current();
        let closes_an_ancestor =
            (is_heading(name) && parent.is_in_heading) || (is_item(name) && parent.is_in_item);
        let name = if closes_an_ancestor { "div" } else { name };
        self.push(name, attributes, false, html);
        self.0.len() - 1
    }

    /// Writes an element that has no end tag.
    pub fn void(&mut self, name: &str, attributes: &str, html: &mut String) {
        if name != "col" {
            self.prepare_for(Content::Flow, html);
        } else if self.current().content != Content::Sections {
            return;
        }
        html.extend(["<", name, attributes, ">"]);
    }

    pub fn prepare_for_text(&mut self, html: &mut String) {
        self.prepare_for(Content::Flow, html);
    }

    /// Writes the end tags of the element at `depth` and of those inside it.
    pub fn close_from(&mut self, depth: usize, html: &mut String) {
        for element in self.0.drain(depth..).rev() {
            html.extend(["</", element.name, ">"]);
        }
    }

    /// Whether the output is in a table, but in none of its cells.
    pub fn is_between_cells(&self) -> bool {
        self.current().content != Content::Flow
    }

    fn current(&self) -> Element {
        self.0.last().copied().unwrap_or_default()
    }

    /// Closes and opens implied parts of a table until the current element takes `wanted`.
    fn prepare_for(&mut self, wanted: Content, html: &mut String) {
        let is_in_the_way = |element: Element| match wanted {
            Content::Flow => element.content != Content::Flow,
            _ => element.content > wanted,
        };
        while self.current().is_implied && is_in_the_way(self.current()) {
            self.close_from(self.0.len() - 1, html);
        }
        loop {
            let implied = match self.current().content {
                content if content == wanted => return,
                Content::Sections if wanted == Content::Rows => return,
                Content::Sections | Content::Rows => "tr",
                Content::Cells => "td",
                Content::Flow => "table",
            };
            self.push(implied, "", true, html);
        }
    }

    fn push(&mut self, name: &'static str, attributes: &str, is_implied: bool, html: &mut String) {
        let parent = self.current();
        let starts_list = matches!(name, "dl" | "ol" | "table" | "ul");
        self.0.push(Element {
            name,
            content: Content::inside(name),
            is_implied,
            is_in_heading: is_heading(name) || parent.is_in_heading,
            is_in_item: is_item(name) || (parent.is_in_item && !starts_list),
        });
        html.extend(["<", name, attributes, ">"]);
    }
}

fn is_heading(name: &str) -> bool {
    matches!(name, "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

fn is_item(name: &str) -> bool {
    matches!(name, "dd" | "dt" | "li")
}
