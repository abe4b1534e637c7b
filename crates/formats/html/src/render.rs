//! Walks a document's tokens, and sorts its text into what is seen and what is hidden.

use std::collections::HashMap;
use std::rc::Rc;

use crate::ancestry::Ancestry;
use crate::appearance::Appearance;
use crate::layout::{self, BULLET_END, CELL, FIXED_SPACE, LINE, PARAGRAPH, QUOTE_END, QUOTE_START};
use crate::property::{Flag, WhiteSpace};
use crate::role::{Role, is_formatting, role};
use crate::sanitize::{Fragment, Locations, Sanitizer};
use crate::sheet::{Budget, Sheet, media_applies};
use crate::tokens::{Tag, Token, tokens};
use crate::{LINK_END, LINK_START, Page};
use orga_text::clean;

/// A deeper element is kept only if it hides its text. A document twice as deep is too complex.
const MAX_DEPTH: usize = 2048;
/// More attributes and variables than this, kept at one time, are too complex too.
const MAX_ENTRIES: usize = 100_000;
/// Of misnested elements, at most this many are opened again.
const MAX_REOPENED: usize = 8;
/// A longer comment is taken as plain text, since tokenizing it again would copy it twice more.
const MAX_PARSED_COMMENT: usize = 1 << 20;
const MAX_LIST_INDENT: usize = 6;
/// A linked picture's description is shown as the link's text, if it is as short as a button's.
pub(crate) const MAX_BUTTON_LABEL: usize = 60;

/// An open element.
struct Element {
    tag: Rc<Tag>,
    appearance: Appearance,
    /// What is written to the marked text when it closes.
    closing_mark: Option<char>,
    /// The depth of the nearest element, itself included, that is not inline.
    block_depth: usize,
    /// Where its content starts in the marked text.
    start: usize,
    /// For a numbered list, the number of its next item.
    next_number: Option<i64>,
    /// For a table, whether it has `role=presentation`.
    is_layout: bool,
}

struct Renderer {
    page: Page,
    /// The visible text so far, with the marks of [`layout`].
    marked: String,
    /// Receives everything visible, if a sanitized copy is wanted.
    sanitizer: Option<Sanitizer>,
    sheet: Sheet,
    budget: Budget,
    ancestry: Ancestry,
    open: Vec<Element>,
    /// The depths of the open elements by name, so that no end tag searches the stack.
    depths: HashMap<String, Vec<usize>>,
    /// Where the last row ended in the marked text. A row that began earlier has a table inside it.
    last_row_end: usize,
    is_in_link: bool,
}

/// Renders a document or a fragment.
pub fn render(source: &str) -> Page {
    walk(source, Sheet::default(), None).0
}

/// Copies what a reader sees of a document into a fragment that is safe to put inside another.
/// `None` past a limit of nesting or work, or over `max_bytes`.
pub fn sanitize(source: &str, max_bytes: usize, locations: Locations) -> Option<Fragment> {
    let (page, sanitizer) = walk(
        source,
        Sheet::for_inlining(),
        Some(Sanitizer::new(max_bytes, locations)),
    );
    let fragment = sanitizer?.finish()?;
    (!page.is_too_complex).then_some(fragment)
}

fn walk(source: &str, mut sheet: Sheet, sanitizer: Option<Sanitizer>) -> (Page, Option<Sanitizer>) {
    let roots = read_sheets_and_roots(source, &mut sheet);
    let mut renderer = Renderer {
        page: Page::default(),
        marked: String::new(),
        sanitizer,
        sheet,
        budget: Budget(100_000 + 40 * source.len()),
        ancestry: Ancestry::default(),
        open: Vec::new(),
        depths: HashMap::new(),
        last_row_end: 0,
        is_in_link: false,
    };
    roots.into_iter().for_each(|tag| renderer.start(tag));
    tokens(source).for_each(|token| renderer.token(token));
    renderer.close_from(0);
    let page = Page {
        text: layout::finish(&renderer.marked),
        is_too_complex: renderer.budget.0 == 0 || renderer.sheet.has_too_many_rules(),
        ..renderer.page
    };
    (page, renderer.sanitizer)
}

/// Reads the style sheets, and gives the `html` and `body` tags. All apply wherever they stand.
fn read_sheets_and_roots(source: &str, sheet: &mut Sheet) -> [Rc<Tag>; 2] {
    let mut roots = ["html", "body"].map(|name| Rc::new(Tag::named(name)));
    for token in tokens(source) {
        match token {
            Token::Raw(tag, css)
                if tag.name == "style"
                    && tag
                        .get("media")
                        .is_none_or(|media| media_applies(&media.to_ascii_lowercase())) =>
            {
                sheet.add(&css)
            }
            Token::Start(tag) => {
                if let Some(root) = roots
                    .iter_mut()
                    .find(|root| root.name == tag.name && root.attributes.is_empty())
                {
                    *root = tag;
                }
            }
            _ => {}
        }
    }
    roots
}

impl Renderer {
    fn token(&mut self, token: Token) {
        let is_root = |name: &str| matches!(name, "html" | "head" | "body");
        match token {
            Token::Text(text) => self.text(&text),
            Token::Start(tag) if !is_root(&tag.name) => self.start(tag),
            Token::End(name) if name == "br" => {
                self.marked.push('\n');
                self.copy(|copy| copy.void(&Tag::named("br"), ""));
            }
            Token::End(name) if !is_root(&name) => self.end(&name),
            Token::Comment(markup) => self.hide_markup(&markup),
            Token::Raw(tag, content) => self.raw(&tag, &content),
            Token::Start(_) | Token::End(_) => {}
        }
    }

    fn copy(&mut self, write: impl FnOnce(&mut Sanitizer)) {
        if let Some(sanitizer) = &mut self.sanitizer {
            write(sanitizer);
        }
    }

    fn appearance(&self) -> Appearance {
        self.open
            .last()
            .map(|element| element.appearance)
            .unwrap_or_default()
    }

    fn depth_of(&self, name: &str) -> Option<usize> {
        self.depths.get(name)?.last().copied()
    }

    fn text(&mut self, text: &str) {
        let appearance = self.appearance();
        if !appearance.shows_text() {
            self.page.has_hidden_words |= clean(text).contains(char::is_alphanumeric);
            self.page.hidden.push_str(text);
            // Words stay apart even if the space between them is given no size.
            if !appearance.is_removed && text.trim().is_empty() {
                self.marked.push(' ');
                self.copy(|copy| copy.text(text));
            }
            return;
        }
        self.copy(|copy| copy.text(text));
        // Word writes a blank line as a paragraph that holds one no-break space.
        if text == "\u{a0}" && self.marked.ends_with(LINE) && self.depth_of("p").is_some() {
            return self.marked.push(PARAGRAPH);
        }
        let cleaned = clean(text);
        if !text.is_ascii() && cleaned.chars().count() < text.chars().count() {
            self.page.invisible.push_str(text);
        }
        if !cleaned.is_empty() && !self.page.hidden.ends_with([' ', '\n']) {
            self.page.hidden.push(' ');
        }
        self.marked
            .extend(cleaned.chars().map(|c| match (c, appearance.white_space) {
                (' ' | '\t', WhiteSpace::KeepAll) => FIXED_SPACE,
                ('\t', _) | ('\n', WhiteSpace::Collapse) => ' ',
                _ => c,
            }));
    }

    fn hide(&mut self, text: &str) {
        self.page.hidden.extend(["\n\n", text, "\n\n"]);
    }

    /// Conditional comments hold whole tables, of which only the text is of interest.
    fn hide_markup(&mut self, markup: &str) {
        if markup.len() > MAX_PARSED_COMMENT {
            return self.hide(markup);
        }
        let texts = tokens(markup).map(|token| match token {
            Token::Text(text) | Token::Comment(text) => text,
            _ => " ".to_owned(),
        });
        self.page.hidden.push_str("\n\n");
        self.page.hidden.extend(texts);
        self.page.hidden.push_str("\n\n");
    }

    fn raw(&mut self, tag: &Tag, content: &str) {
        self.page.is_active |= tag.name == "iframe"
            || (tag.name == "script"
                && !tag.get("type").is_some_and(|kind| kind.ends_with("json")));
        match &*tag.name {
            "style" => content
                .split("/*")
                .skip(1)
                .for_each(|comment| self.hide(comment.split("*/").next().unwrap_or(comment))),
            _ => self.hide(content),
        }
    }

    fn start(&mut self, tag: Rc<Tag>) {
        let role = role(&tag.name);
        self.close_implied(&tag.name, role);
        self.note_attributes(&tag);
        self.ancestry.enter(self.open.len(), tag.clone());
        let style = self
            .sheet
            .cascade(&tag, &mut self.ancestry, &mut self.budget);
        let parent = self.appearance();
        let (appearance, flags) = parent.of_child(&tag, style.properties.into_iter());
        if role == Role::Void {
            if appearance.shows_pictures() || (tag.name == "br" && !appearance.is_removed) {
                self.copy(|copy| copy.void(&tag, &style.css));
            }
            return self.void(&tag, appearance);
        }
        let hides = appearance.is_removed && !parent.is_removed
            || !appearance.shows_text() && parent.shows_text();
        let is_empty_graphic = tag.closes_itself && self.depth_of("svg").is_some();
        if self.open.len() >= 2 * MAX_DEPTH || self.ancestry.entries() > MAX_ENTRIES {
            self.budget = Budget(0);
        }
        if self.open.len() >= MAX_DEPTH {
            self.sanitizer = None;
        }
        if (self.open.len() >= MAX_DEPTH && !hides) || is_empty_graphic || self.budget.0 == 0 {
            return self.marked.extend((role != Role::Inline).then_some(LINE));
        }
        if role != Role::Inline && !appearance.shows_text() {
            self.page.hidden.push('\n');
        }
        let flow = if role == Role::Inline && flags.any(&[Flag::Block]) {
            Role::Block
        } else {
            role
        };
        let closing_mark = if appearance.is_removed {
            None
        } else {
            self.write_opening(&tag, flow)
        };
        if !appearance.is_removed {
            self.copy(|copy| copy.open(&tag, &style.css, closing_mark == Some(LINK_END)));
        }
        let depth = self.open.len();
        self.depths.entry(tag.name.clone()).or_default().push(depth);
        self.open.push(Element {
            appearance,
            closing_mark,
            block_depth: self
                .open
                .last()
                .filter(|_| role == Role::Inline)
                .map_or(depth, |parent| parent.block_depth),
            start: self.marked.len(),
            next_number: (tag.name == "ol").then(|| {
                tag.get("start")
                    .and_then(|start| start.parse().ok())
                    .unwrap_or(1)
            }),
            is_layout: role == Role::Table && tag.get("role") == Some("presentation"),
            tag,
        });
    }

    fn note_attributes(&mut self, tag: &Tag) {
        self.page.is_active |= matches!(&*tag.name, "form" | "script" | "object" | "embed")
            || tag
                .get("type")
                .is_some_and(|kind| kind.eq_ignore_ascii_case("password"))
            || tag
                .get("http-equiv")
                .is_some_and(|kind| kind.eq_ignore_ascii_case("refresh"));
        for (name, value) in &tag.attributes {
            self.page.is_active |= name.starts_with("on");
            let is_prose = value.bytes().filter(|&byte| byte == b' ').count() > 2;
            if is_prose && !["style", "class", "d", "srcset"].contains(&name.as_str()) {
                self.hide(value);
            }
        }
    }

    fn void(&mut self, tag: &Tag, appearance: Appearance) {
        match &*tag.name {
            "br" if appearance.is_removed => self.page.hidden.push('\n'),
            "br" => self.marked.push('\n'),
            "hr" if !appearance.is_removed => self.marked.push(PARAGRAPH),
            "img"
                if appearance.shows_pictures() && !matches!(tag.get("width"), Some("0" | "1")) =>
            {
                let label = orga_text::plain_line(tag.get("alt").unwrap_or_default());
                let is_emoji = !label.contains(|c: char| c.is_ascii() || c.is_alphanumeric());
                if label.len() <= MAX_BUTTON_LABEL
                    && !label.is_empty()
                    && (self.is_in_link || is_emoji)
                {
                    self.marked.extend([" ", &label, " "]);
                }
            }
            _ => {}
        }
    }

    /// Writes what goes before an element's content, and gives the mark that goes after it.
    fn write_opening(&mut self, tag: &Tag, role: Role) -> Option<char> {
        let list_depth = ["ul", "ol"]
            .iter()
            .filter_map(|name| self.depths.get(*name))
            .map(Vec::len)
            .sum::<usize>();
        let mark = match role {
            Role::Inline | Role::Void => None,
            Role::Cell => Some(CELL),
            // Word makes every line a paragraph, and takes the space between them away.
            Role::Paragraph
                if tag
                    .get("class")
                    .is_some_and(|class| class.starts_with("Mso")) =>
            {
                Some(LINE)
            }
            Role::Paragraph if self.depth_of("li").is_none() => Some(PARAGRAPH),
            Role::List if list_depth == 0 => Some(PARAGRAPH),
            _ => Some(LINE),
        };
        self.marked.extend(mark);
        match (&*tag.name, tag.get("href")) {
            ("a", Some(target)) if !self.is_in_link => {
                self.is_in_link = true;
                // A browser takes the line ends out of an address too.
                self.page.targets.extend(target.split('\n').chain(["\n"]));
                self.marked.push(LINK_START);
                return Some(LINK_END);
            }
            ("blockquote", _) => {
                self.marked.push(QUOTE_START);
                return Some(QUOTE_END);
            }
            ("li", _) => self.write_bullet(list_depth),
            _ => {}
        }
        mark.filter(|&mark| mark != CELL)
    }

    fn write_bullet(&mut self, list_depth: usize) {
        let deepest = layout::levels_to_show(&self.marked, MAX_LIST_INDENT);
        let indent = 2 * list_depth.saturating_sub(1).min(deepest);
        self.marked.extend(std::iter::repeat_n(FIXED_SPACE, indent));
        let list = self.depth_of("ol").max(self.depth_of("ul"));
        match list.and_then(|depth| self.open[depth].next_number.as_mut()) {
            Some(number) => {
                self.marked.push_str(&format!("{number}."));
                *number = number.saturating_add(1);
            }
            None => self.marked.push('-'),
        }
        self.marked.push(BULLET_END);
    }

    /// Closes the elements whose end tags HTML lets a writer leave out.
    fn close_implied(&mut self, name: &str, role: Role) {
        let (siblings, containers): (&[&str], &[&str]) = match name {
            "li" => (&["li"], &["ul", "ol", "table"]),
            "dd" | "dt" => (&["dd", "dt"], &["dl", "table"]),
            "td" | "th" => (&["td", "th"], &["table"]),
            "tr" => (&["tr", "td", "th"], &["table"]),
            "tbody" | "tfoot" => (&["thead", "tbody", "tr"], &["table"]),
            "a" => (&["a"], &["table"]),
            "option" => (&["option"], &["select"]),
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
        let is_table_part = matches!(role(name), Role::Table | Role::Row | Role::Cell)
            || matches!(name, "tbody" | "thead" | "tfoot");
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
        while self.open.len() > depth {
            let Some(element) = self.open.pop() else {
                return;
            };
            if let Some(depths) = self.depths.get_mut(&element.tag.name) {
                depths.pop();
                // A sender can make up any number of names.
                if depths.is_empty() {
                    self.depths.remove(&element.tag.name);
                }
            }
            if !element.appearance.is_removed {
                self.copy(Sanitizer::close);
            }
            if element.tag.name == "tr" {
                self.finish_row(element.start);
            }
            self.marked.extend(element.closing_mark);
            match element.closing_mark {
                Some(LINK_END) => self.is_in_link = false,
                Some(QUOTE_END) => self.marked.push(PARAGRAPH),
                _ => {}
            }
        }
    }

    fn finish_row(&mut self, start: usize) {
        let is_layout = self
            .depth_of("table")
            .is_some_and(|depth| self.open[depth].is_layout);
        if self.last_row_end <= start
            && let Some(row) = layout::data_row(&self.marked[start..], !is_layout)
        {
            self.marked.replace_range(start.., &row);
        }
        self.last_row_end = self.marked.len();
    }
}
