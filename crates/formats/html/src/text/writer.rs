//! Writes the elements and the text that are seen as marked text.

use super::decoration::{self, Decoration, Shift};
use super::gaps::{self, GAP, Gaps};
use super::lines::{
    self, FIXED_SPACE, ITEM_END, LABEL_END, LINE, PARAGRAPH, QUOTE_END, QUOTE_START,
};
use super::list::{Counter, ListStyle};
use super::table::Table;
use crate::appearance::Appearance;
use crate::budget::Budget;
use crate::css::property::{Display, WhiteSpace};
use crate::role::{Role, is_row_group, role};
use crate::tokens::Tag;
use crate::tree::Node;
use crate::{LINK_END, LINK_START, LINK_UNSEEN};

const MAX_LIST_INDENT: usize = 6;

/// What has to be done when an element closes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Nothing,
    Write(char),
    Link,
    Quote,
    Item,
    List,
    Table,
    Row,
    /// With the length that the link targets had at its start.
    Footer(usize),
    Annotation,
}

/// An open element.
struct Element {
    ending: Ending,
    /// The break or space on both sides of it.
    margin: Option<char>,
    is_set_apart: bool,
    room: Option<f32>,
    /// Where its content starts in the marked text.
    start: usize,
    is_in_item: bool,
    is_in_paragraph: bool,
}

#[derive(Default)]
pub(crate) struct Writer {
    marked: String,
    targets: String,
    open: Vec<Element>,
    lists: Vec<Counter>,
    tables: Vec<Table>,
    gaps: Gaps,
    pub is_in_link: bool,
    /// A word or a picture was seen since the last link's start.
    pub is_link_seen: bool,
}

impl Writer {
    /// The text and the link targets. What the judge must see besides is added to `hidden`.
    pub fn finish(self, hidden: &mut String) -> (String, String) {
        let text = lines::finish(&self.marked);
        drop(self.marked);
        let text = gaps::finish(text, hidden);
        (decoration::finish(text, hidden), self.targets)
    }

    /// Writes a space, a line end or a mark.
    pub fn push(&mut self, c: char) {
        self.marked.push(c);
    }

    /// Word writes a blank line as a paragraph that holds one no-break space.
    pub fn is_blank_line(&self, text: &str) -> bool {
        text == "\u{a0}"
            && self.marked.ends_with(LINE)
            && self
                .open
                .last()
                .is_some_and(|element| element.is_in_paragraph)
    }

    /// Writes clean text.
    pub fn text(&mut self, text: &str, appearance: &Appearance) {
        let mut decoration = appearance.decoration;
        // These look raised in any case.
        if text.trim().chars().all(|c| "®™℠©*†‡".contains(c)) {
            decoration.shift = Shift::None;
        }
        if !text.is_empty()
            && std::mem::take(&mut self.gaps).parts(&self.marked, text, decoration.shift)
        {
            self.marked.push(GAP);
        }
        let (words, rest) = text.split_at(text.trim_end().len());
        let (indent, words) = words.split_at(words.len() - words.trim_start().len());
        self.is_link_seen |= !words.is_empty();
        let is_marked = decoration != Decoration::default() && !words.is_empty();
        self.spaced(indent, appearance.white_space);
        self.marked.extend(is_marked.then(|| decoration.mark()));
        self.spaced(words, appearance.white_space);
        self.marked
            .extend(is_marked.then(|| Decoration::default().mark()));
        self.spaced(rest, appearance.white_space);
    }

    fn spaced(&mut self, text: &str, white_space: WhiteSpace) {
        self.marked
            .extend(text.chars().map(|c| match (c, white_space) {
                (' ' | '\t', WhiteSpace::KeepAll) => FIXED_SPACE,
                ('\t', _) | ('\n', WhiteSpace::Collapse) => ' ',
                _ => c,
            }));
    }

    /// Starts an element, and says whether it is a link.
    pub fn open(
        &mut self,
        tag: &Tag,
        node: Option<Node>,
        appearance: &Appearance,
        budget: &mut Budget,
    ) -> bool {
        let role = flow(tag, appearance.display);
        let (is_in_item, is_in_paragraph) = (self.open.last()).map_or((false, false), |parent| {
            (parent.is_in_item, parent.is_in_paragraph)
        });
        let margin = match role {
            Role::Inline if matches!(&*tag.name, "button" | "li" | "select" | "textarea") => {
                Some(' ')
            }
            Role::Inline | Role::Void => None,
            // Word makes every line a paragraph, and takes the space between them away.
            Role::Paragraph
                if tag
                    .get("class")
                    .is_some_and(|class| class.starts_with("Mso")) =>
            {
                Some(LINE)
            }
            Role::Paragraph if !is_in_item => Some(PARAGRAPH),
            Role::List if self.lists.is_empty() => Some(PARAGRAPH),
            _ => Some(LINE),
        };
        self.marked.extend(margin);
        self.gaps.open(appearance);
        let ending = match role {
            _ if tag.name == "a" && !self.is_in_link && tag.get("href").is_some() => {
                self.start_link(tag)
            }
            Role::Table | Role::Row | Role::Cell => self.start_table_part(tag, role, budget),
            _ if is_row_group(&tag.name) => self.start_table_part(tag, role, budget),
            _ => self.start_other(tag, node, appearance, budget),
        };
        self.open.push(Element {
            ending,
            margin,
            is_set_apart: appearance.is_set_apart,
            room: appearance.room,
            start: self.marked.len(),
            is_in_item: is_in_item || tag.name == "li",
            is_in_paragraph: is_in_paragraph || tag.name == "p",
        });
        ending == Ending::Link
    }

    fn start_link(&mut self, tag: &Tag) -> Ending {
        (self.is_in_link, self.is_link_seen) = (true, false);
        // A browser takes the line ends out of an address too.
        let target = tag.get("href").unwrap_or_default();
        self.targets.extend(target.split('\n').chain(["\n"]));
        self.marked.push(LINK_START);
        Ending::Link
    }

    fn start_table_part(&mut self, tag: &Tag, role: Role, budget: &mut Budget) -> Ending {
        match (role, self.tables.last_mut()) {
            (Role::Table, outer) => {
                if let Some(outer) = outer {
                    outer.row_has_table = true;
                }
                self.tables.push(Table::new(tag));
                return Ending::Table;
            }
            (_, None) => {}
            (Role::Row, Some(table)) => {
                table.start_row();
                return Ending::Row;
            }
            (Role::Cell, Some(table)) => table.start_cell(tag, self.marked.len(), budget),
            (_, Some(table)) => {
                table.start_row_group();
                if tag.name == "tfoot" {
                    return Ending::Footer(self.targets.len());
                }
            }
        }
        Ending::Nothing
    }

    fn start_other(
        &mut self,
        tag: &Tag,
        node: Option<Node>,
        appearance: &Appearance,
        budget: &mut Budget,
    ) -> Ending {
        let (opening, ending) = match &*tag.name {
            _ if appearance.is_item(tag) => return self.start_item(tag, appearance),
            "menu" | "ol" | "ul" => {
                self.lists.push(Counter::new(tag, node, budget));
                return Ending::List;
            }
            "blockquote" => (QUOTE_START, Ending::Quote),
            "q" if appearance.shows_text() => ('"', Ending::Write('"')),
            "rt" => ('(', Ending::Annotation),
            // Word writes the label of an item as text.
            "p" => {
                self.indent(appearance.word_list_level.into());
                return Ending::Nothing;
            }
            _ => return Ending::Nothing,
        };
        self.marked.push(opening);
        ending
    }

    fn start_item(&mut self, tag: &Tag, appearance: &Appearance) -> Ending {
        let number = self.lists.last_mut().map_or(1, |list| list.number(tag));
        if let Some(label) = appearance
            .list_style
            .label(number)
            .filter(|_| appearance.shows_pictures())
        {
            self.indent(self.lists.len());
            self.marked.push_str(&label);
            // A sender's own label touches the text unless it ends in a blank.
            match &appearance.list_style {
                ListStyle::Text(own) if own.ends_with(char::is_alphanumeric) => self.gaps.force(),
                _ => self.marked.push(LABEL_END),
            }
        }
        Ending::Item
    }

    fn indent(&mut self, level: usize) {
        let deepest = lines::levels_to_show(&self.marked, MAX_LIST_INDENT);
        let width = 2 * level.saturating_sub(1).min(deepest);
        self.marked.extend(std::iter::repeat_n(FIXED_SPACE, width));
    }

    /// Reverses the content of the current element between its marks, as `<bdo dir=rtl>` does.
    /// Hebrew and Arabic run that way already.
    pub fn mirror(&mut self) {
        let Some(content) = self
            .open
            .last()
            .and_then(|element| self.marked.get(element.start..))
        else {
            return;
        };
        let mut mirrored = String::new();
        let stays = |c: char| c.is_control() && c != GAP;
        for piece in content.split_inclusive(stays) {
            let (text, mark) = piece.split_at(piece.trim_end_matches(stays).len());
            match text.contains(|c| ('\u{590}'..='\u{8ff}').contains(&c)) {
                true => mirrored.push_str(text),
                false => mirrored.extend(text.chars().rev()),
            }
            mirrored.push_str(mark);
        }
        self.marked
            .replace_range(self.marked.len() - mirrored.len().., &mirrored);
    }

    pub fn close(&mut self, budget: &mut Budget) {
        let Some(element) = self.open.pop() else {
            return;
        };
        let content = self.marked.get(element.start..).unwrap_or_default();
        self.gaps.close(element.is_set_apart, element.room, content);
        match (element.ending, self.tables.last_mut()) {
            (Ending::Write(c), _) => self.marked.push(c),
            (Ending::Link, _) => {
                self.marked.push(LINK_END);
                self.is_in_link = false;
                // Links do not nest, so the last line is this one's.
                if !self.is_link_seen && self.targets.pop().is_some() {
                    self.targets.extend([LINK_UNSEEN, '\n']);
                }
            }
            (Ending::Quote, _) => self.marked.extend([QUOTE_END, PARAGRAPH]),
            (Ending::Item, _) => self.marked.push(ITEM_END),
            (Ending::List, _) => _ = self.lists.pop(),
            (Ending::Annotation, _) if self.marked.len() == element.start => {
                self.marked.truncate(element.start - 1)
            }
            (Ending::Annotation, _) => self.marked.push(')'),
            (Ending::Row, Some(table)) => table.end_row(&mut self.marked, budget),
            (Ending::Footer(targets), Some(table)) => {
                let size = self.marked.len() + self.targets.len() - targets;
                if self.marked.is_char_boundary(element.start)
                    && budget.spend((size - element.start) / 4)
                {
                    // The cells of an unfinished row may be among the text that moves.
                    table.start_row();
                    table.footer.0.extend(self.marked.drain(element.start..));
                    table.footer.1.extend(self.targets.drain(targets..));
                }
            }
            (Ending::Table, Some(table)) => {
                // Cells that are made by CSS need no row around them.
                table.end_row(&mut self.marked, budget);
                self.marked.push_str(&table.footer.0);
                self.targets.push_str(&table.footer.1);
                self.tables.pop();
            }
            _ => {}
        }
        self.marked.extend(element.margin);
    }
}

/// How an element takes part in the flow of text, once its `display` is applied.
fn flow(tag: &Tag, display: Option<Display>) -> Role {
    match (role(&tag.name), display) {
        _ if tag.name == "option" => Role::Inline,
        (own @ (Role::Void | Role::Table | Role::Row | Role::Cell), _) | (own, None) => own,
        (_, Some(Display::Table)) => Role::Table,
        (_, Some(Display::Row)) => Role::Row,
        (_, Some(Display::Cell)) => Role::Cell,
        (_, Some(Display::Inline)) => Role::Inline,
        (Role::Inline, Some(Display::Block | Display::Flex | Display::ListItem)) => Role::Block,
        (own, _) => own,
    }
}
