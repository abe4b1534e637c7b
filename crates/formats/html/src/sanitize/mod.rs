//! Writes what a reader sees of a document as a fragment that can be quoted inside another.
//!
//! The renderer reports each element and text that is seen. Nothing is copied from the source as
//! it stands: names come from allowlists, and every value is escaped.

mod attributes;
mod css;
mod nesting;
mod urls;

use std::collections::BTreeSet;

use orga_text::clean_keeping_nbsp;

use crate::budget::Budget;
use crate::role::{Role, role};
use crate::tokens::Tag;
use nesting::Nesting;
use urls::Pictures;
pub use urls::{Locations, content_id};

/// Clips what would be painted outside the fragment, such as an inline element's padding, and
/// contains its floats.
const CONTAINER: &str = r#"<div style="overflow:auto">"#;

/// The elements that keep their names. Any other becomes a `div` or a `span`, or is unwrapped.
const ELEMENTS: &str = "a abbr address b bdi bdo big blockquote caption center cite code dd del dfn \
    div dl dt em font h1 h2 h3 h4 h5 h6 i ins kbd li mark ol p pre q s samp small span strike \
    strong sub sup table tbody td tfoot th thead tr tt u ul var";
const VOID_ELEMENTS: &str = "br col hr img wbr";

/// Balanced HTML that affects nothing outside itself.
pub struct Fragment {
    /// The markup.
    pub html: String,
    /// The Content-IDs of its `cid:` pictures, as [`content_id`] spells them.
    pub content_ids: BTreeSet<String>,
}

/// Clean plain `text` as a fragment that keeps its lines.
pub fn from_plain(text: &str) -> String {
    let mut html = String::from(r#"<div style="white-space:pre-wrap">"#);
    for (index, line) in text.lines().enumerate() {
        // Outlook ignores `white-space`.
        html.push_str(if index > 0 { "<br>" } else { "" });
        push_escaped(&mut html, line);
    }
    html + "</div>"
}

/// What became of an element of the source that is still open.
enum Copied {
    /// It was written, at this depth of the [`Nesting`].
    At(usize),
    /// Only its content is written.
    Unwrapped,
    /// It is left out with its content.
    Dropped,
}

pub(crate) struct Sanitizer {
    html: String,
    pictures: Pictures,
    nesting: Nesting,
    open: Vec<Copied>,
    max_bytes: usize,
    /// In bytes of CSS. A rule is parsed for each element that it matches, even if none of it stays.
    budget: Budget,
}

impl Sanitizer {
    pub fn new(max_bytes: usize, locations: Locations) -> Self {
        Self {
            html: CONTAINER.to_owned(),
            pictures: Pictures::new(locations),
            nesting: Nesting::default(),
            open: Vec::new(),
            max_bytes,
            budget: Budget(max_bytes.saturating_mul(2)),
        }
    }

    /// Starts an element with the declarations in `css`. Only if `is_link` is its `href` kept.
    pub fn open(&mut self, tag: &Tag, css: &str, is_link: bool) {
        let copied = if !self.is_writing() || matches!(&*tag.name, "select" | "textarea") {
            Copied::Dropped
        } else {
            self.write_start(tag, css, is_link)
        };
        self.open.push(copied);
    }

    /// Ends the element that was opened last.
    pub fn close(&mut self) {
        if let Some(Copied::At(depth)) = self.open.pop() {
            self.nesting.close_from(depth, &mut self.html);
        }
    }

    /// Writes an element that has no content.
    pub fn void(&mut self, tag: &Tag, css: &str) {
        if let Some(name) = listed(VOID_ELEMENTS, &tag.name)
            && self.is_writing()
            && self.budget.spend(css.len())
        {
            let attributes = attributes::allowed(tag, css, false, &mut self.pictures);
            self.nesting.void(name, &attributes, &mut self.html);
        }
    }

    pub fn text(&mut self, text: &str) {
        if self.is_writing() {
            if !text.trim_ascii().is_empty() {
                self.nesting.prepare_for_text(&mut self.html);
            }
            push_escaped(&mut self.html, &clean_keeping_nbsp(text));
        }
    }

    /// `None` if it grew too large, or took too much work.
    pub fn finish(mut self) -> Option<Fragment> {
        self.nesting.close_from(0, &mut self.html);
        self.html.push_str("</div>");
        self.is_within_limits().then_some(Fragment {
            html: self.html,
            content_ids: self.pictures.content_ids,
        })
    }

    fn is_within_limits(&self) -> bool {
        self.html.len() <= self.max_bytes && self.budget.0 > 0
    }

    fn is_writing(&self) -> bool {
        self.is_within_limits() && !matches!(self.open.last(), Some(Copied::Dropped))
    }

    fn write_start(&mut self, tag: &Tag, css: &str, is_link: bool) -> Copied {
        self.budget.spend(css.len());
        let attributes = attributes::allowed(tag, css, is_link, &mut self.pictures);
        let is_root = matches!(&*tag.name, "html" | "body");
        let is_inline = role(&tag.name) == Role::Inline;
        let name = match listed(ELEMENTS, &tag.name) {
            Some("a") if !is_link => "span",
            Some(name) => name,
            // Here a wrapper, such as a form around rows, would break the table in two.
            None if self.nesting.is_between_cells() => return Copied::Unwrapped,
            None if attributes.is_empty() && (is_inline || is_root) => return Copied::Unwrapped,
            None if is_inline => "span",
            None => "div",
        };
        Copied::At(self.nesting.open(name, &attributes, &mut self.html))
    }
}

/// `name` as it stands in a list of names with spaces between them.
fn listed(list: &'static str, name: &str) -> Option<&'static str> {
    list.split(' ').find(|own| own.eq_ignore_ascii_case(name))
}

/// Appends text, or the value of an attribute in double quotes.
fn push_escaped(html: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            _ => html.push(c),
        }
    }
}
