//! Walks a document, and sorts its text into what is seen and what is hidden.

use std::borrow::Cow;
use std::rc::Rc;

use orga_text::clean;

use crate::Page;
use crate::appearance::Appearance;
use crate::budget::Budget;
use crate::css::sheet::{Sheet, Style, Target, media_applies};
use crate::css::variables::Variables;
use crate::parser::{Event, parse};
use crate::role::{Role, role};
use crate::sanitize::{Fragment, Locations, Sanitizer};
use crate::text::controls::{chosen_option, input_text};
use crate::text::lines::PARAGRAPH;
use crate::text::list::ListStyle;
use crate::text::writer::Writer;
use crate::tokens::{Tag, Token, tokens};
use crate::tree::Tree;

/// A deeper document is not copied, since browsers would flatten it.
const MAX_COPIED_DEPTH: usize = 2048;
/// A linked picture's description is shown as the link's text, if it is as short as a button's.
pub(crate) const MAX_BUTTON_LABEL: usize = 60;
/// In bytes. A longer label reaches out of the window, to the left of its item.
const MAX_LIST_LABEL: usize = 60;

/// An open element.
struct Element {
    appearance: Appearance,
    is_written: bool,
    is_copied: bool,
    /// The text of its `::after`.
    after: Option<(String, Appearance)>,
}

struct Renderer<'a> {
    sheet: &'a Sheet,
    /// Empty if nothing in the document needs it.
    tree: &'a Tree,
    page: Page,
    writer: Writer,
    /// Receives everything visible, if a sanitized copy is wanted.
    sanitizer: Option<Sanitizer>,
    budget: Budget,
    variables: Variables,
    open: Vec<Element>,
    /// The index in the tree of the next element.
    next_index: u32,
    /// That of the option which the last `select` shows.
    chosen_option: Option<u32>,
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
    let (roots, looks_ahead) = scan(source, &mut sheet);
    let mut attributes = sheet.tested_attributes().clone();
    attributes.insert("selected".to_owned());
    let tree = match looks_ahead || !sheet.is_empty() {
        true => Tree::build(source, &roots, &attributes),
        false => Some(Tree::default()),
    };
    let Some(tree) = tree else {
        return (
            Page {
                is_too_complex: true,
                ..Page::default()
            },
            None,
        );
    };
    let mut renderer = Renderer {
        sheet: &sheet,
        tree: &tree,
        page: Page::default(),
        writer: Writer::default(),
        sanitizer,
        budget: Budget::for_source(source),
        variables: Variables::default(),
        open: Vec::new(),
        next_index: 0,
        chosen_option: None,
    };
    let is_whole = parse(source, &roots, &mut |event| renderer.event(event));
    let mut page = renderer.page;
    (page.text, page.targets) = renderer.writer.finish(&mut page.hidden);
    page.is_too_complex = !is_whole || renderer.budget.0 == 0 || sheet.has_too_many_rules();
    (page, renderer.sanitizer)
}

/// Reads the style sheets, and gives the `html` and `body` tags, all of which apply wherever they
/// stand. Also says whether an element depends on what comes after its start.
fn scan(source: &str, sheet: &mut Sheet) -> ([Rc<Tag>; 2], bool) {
    let mut roots = ["html", "body"].map(|name| Rc::new(Tag::named(name)));
    let mut looks_ahead = false;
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
                looks_ahead |= tag.name == "select" || tag.get("reversed").is_some();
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
    (roots, looks_ahead)
}

impl Renderer<'_> {
    fn event(&mut self, event: Event) {
        match event {
            Event::Open(tag) => self.open(tag),
            Event::Close => self.close(),
            Event::Text(text) => self.text(text, &self.appearance()),
            Event::Comment(markup) => self.page.note_comment(markup),
            Event::Metadata(tag, content) => self.page.note_metadata(tag, content),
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
            .map(|element| element.appearance.clone())
            .unwrap_or_default()
    }

    fn text(&mut self, text: &str, appearance: &Appearance) {
        // Once the budget is spent, it is not known what the style sheets hide.
        if !appearance.shows_text() || self.budget.0 == 0 {
            self.page.has_hidden_words |= clean(text).contains(char::is_alphanumeric);
            self.page.hidden.push_str(text);
            // Words stay apart even if the space between them is given no size.
            if !appearance.is_removed && text.trim().is_empty() {
                self.writer.push(' ');
                self.copy(|copy| copy.text(text));
            }
            return;
        }
        let drawn = appearance.drawn(text);
        self.copy(|copy| copy.text(&drawn));
        self.write(&drawn, appearance);
        // A mail program that lacks the font, or ignores the direction, shows it as it is written.
        if appearance.symbol_font.is_some() || appearance.is_mirrored {
            self.page.hidden.push_str(text);
        } else if !text.is_empty()
            && !self.page.hidden.ends_with([' ', '\n'])
            && !clean(text).is_empty()
        {
            self.page.hidden.push(' ');
        }
    }

    fn write(&mut self, text: &str, appearance: &Appearance) {
        if self.writer.is_blank_line(text) {
            return self.writer.push(PARAGRAPH);
        }
        let cleaned = self.page.clean(text);
        self.writer.text(&cleaned, appearance);
    }

    /// Judges the label that a sender gave an item, and gives the style to write it in. One that
    /// cannot be read is hidden text, and the item gets a bullet.
    fn own_label(&mut self, label: &str, appearance: &Appearance) -> ListStyle {
        // All the items of a list can inherit it.
        if !self.budget.spend_on_output(label.len()) {
            return ListStyle::Bullet;
        }
        let has_words = self.page.clean(label).contains(char::is_alphanumeric);
        if appearance.shows_text() && label.len() <= MAX_LIST_LABEL {
            return ListStyle::Text(appearance.drawn(label).into());
        }
        self.page.has_hidden_words |= has_words;
        self.page.hide(label);
        ListStyle::Bullet
    }

    fn open(&mut self, tag: &Tag) {
        self.page.note_attributes(tag);
        let node = self.tree.node(self.next_index);
        self.variables.enter();
        let style = self.style(tag, Target::Element);
        let mut appearance = self.appearance().of_child(tag, &style);
        match &*tag.name {
            "select" => {
                self.chosen_option = node.and_then(|node| chosen_option(node, &mut self.budget))
            }
            "svg" => self.writer.is_link_seen |= appearance.shows_pictures(),
            "option" => {
                appearance.is_removed |=
                    self.chosen_option != Some(self.next_index) && tag.get("selected").is_none()
            }
            _ => {}
        }
        if appearance.is_item(tag)
            && let ListStyle::Text(label) = &appearance.list_style
        {
            appearance.list_style = self.own_label(label, &appearance);
        }
        if self.open.len() >= MAX_COPIED_DEPTH {
            self.sanitizer = None;
        }
        let role = role(&tag.name);
        let is_written = role != Role::Void && !appearance.is_removed;
        let is_copied = is_written && !(tag.is_implied && style.css.is_empty());
        if role == Role::Void {
            self.void(tag, &appearance, &style.css);
        } else if role != Role::Inline && !appearance.shows_text() {
            self.page.hidden.push('\n');
        }
        let mut after = None;
        if is_written {
            let is_link = self.writer.open(tag, node, &appearance, &mut self.budget);
            if is_copied {
                self.copy(|copy| copy.open(tag, &style.css, is_link));
            }
            if let Some((text, appearance)) = self.generated(tag, &appearance, Target::Before) {
                self.text(&text, &appearance);
            }
            after = self.generated(tag, &appearance, Target::After);
        }
        self.open.push(Element {
            appearance,
            is_written,
            is_copied,
            after,
        });
        self.next_index += 1;
    }

    /// The style of the element that is being opened, or of one of its pseudo-elements.
    fn style(&mut self, tag: &Tag, target: Target) -> Style {
        let node = self.tree.node(self.next_index);
        (self.sheet).cascade(tag, node, target, &mut self.variables, &mut self.budget)
    }

    /// The text of a `::before` or an `::after`.
    fn generated(
        &mut self,
        tag: &Tag,
        parent: &Appearance,
        target: Target,
    ) -> Option<(String, Appearance)> {
        if !self.sheet.generates_text() {
            return None;
        }
        self.variables.enter();
        let style = self.style(tag, target);
        self.variables.leave();
        let appearance = parent.of_child(&Tag::default(), &style);
        Some((style.content?, appearance))
    }

    fn void(&mut self, tag: &Tag, appearance: &Appearance, css: &str) {
        if appearance.shows_pictures() || (tag.name == "br" && !appearance.is_removed) {
            self.copy(|copy| copy.void(tag, css));
        }
        let label = match &*tag.name {
            "br" if appearance.is_removed => return self.page.hidden.push('\n'),
            "br" => return self.writer.push('\n'),
            "hr" if !appearance.is_removed => return self.writer.push(PARAGRAPH),
            "input" if appearance.shows_text() => input_text(tag).map(Cow::Borrowed),
            "img"
                if appearance.shows_pictures() && !matches!(tag.get("width"), Some("0" | "1")) =>
            {
                self.writer.is_link_seen = true;
                let label = orga_text::plain_line(tag.get("alt").unwrap_or_default());
                let is_emoji = !label.contains(|c: char| c.is_ascii() || c.is_alphanumeric());
                (label.len() <= MAX_BUTTON_LABEL && (self.writer.is_in_link || is_emoji))
                    .then_some(label.into())
            }
            _ => None,
        };
        if let Some(label) = label.filter(|label| !label.is_empty()) {
            self.write(&format!(" {label} "), appearance);
        }
    }

    fn close(&mut self) {
        let Some(element) = self.open.pop() else {
            return;
        };
        self.variables.leave();
        if let Some((text, appearance)) = &element.after {
            self.text(text, appearance);
        }
        if element.is_copied {
            self.copy(Sanitizer::close);
        }
        if element.is_written {
            if element.appearance.is_mirrored && !self.appearance().is_mirrored {
                self.writer.mirror();
            }
            self.writer.close(&mut self.budget);
        }
    }
}
