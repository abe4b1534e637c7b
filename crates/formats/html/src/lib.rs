//! HTML as a reader sees it: as text ([`render`]), or as markup to quote ([`sanitize`]).
//!
//! Tokens stream past a stack of open elements. A full HTML5 tree builder takes quadratic time on
//! deep nesting and on tags with many attributes.

mod appearance;
mod breaks;
mod budget;
mod css;
mod parser;
mod render;
mod role;
mod sanitize;
mod text;
mod tokens;
mod tree;
mod unseen;

use std::borrow::Cow;

pub use render::{render, sanitize};
pub use sanitize::{Fragment, Locations, content_id, from_plain};
pub use text::{list::ListStyle, symbols::SymbolFont};
use tokens::{Token, tokens};

/// Opens a link's text in [`Page::text`]. Cleaning removes both marks from a sender's text.
pub const LINK_START: char = '\u{1}';
/// Closes a link's text in [`Page::text`].
pub const LINK_END: char = '\u{2}';
/// Ends the line in [`Page::targets`] of a link that shows neither a word nor a picture.
pub const LINK_UNSEEN: char = '\u{3}';

/// A rendered document.
#[derive(Default)]
pub struct Page {
    /// What a reader sees, cleaned, with the text of each link marked.
    pub text: String,
    /// Where each marked link leads, one to a line.
    pub targets: String,
    /// Hidden elements, comments and descriptive attributes, not cleaned. Also the text as it is
    /// written, where a font, a direction, a gap or one of our signs changes its words.
    pub hidden: String,
    /// The pieces of text that lost characters to cleaning, as they were.
    pub invisible: String,
    /// Styling hid some words.
    pub has_hidden_words: bool,
    /// There is a form or a script.
    pub is_active: bool,
    /// It is nested too deeply, or its style sheets take too much work for its size.
    pub is_too_complex: bool,
}

/// Whether text that was labelled plain is in fact a whole HTML document.
pub fn is_document(text: &str) -> bool {
    let start = orga_text::shorten(text.trim_start(), 14).to_ascii_lowercase();
    start == "<!doctype html" || start.starts_with("<html")
}

/// `text` as HTML, if it has markup. Its line ends count unless the markup makes its own.
pub fn from_fragment(text: &str) -> Option<Cow<'_, str>> {
    const INLINE: &[&str] = &[
        "a", "b", "i", "u", "em", "strong", "span", "font", "li", "style", "script", "h1", "h2",
        "h3",
    ];
    const BREAKING: &[&str] = &["p", "div", "table", "html", "body"];
    if !text.contains('<') {
        return None;
    }
    let mut has_markup = false;
    for token in tokens(text) {
        match token {
            Token::End(name) if BREAKING.contains(&&*name) => return Some(Cow::Borrowed(text)),
            Token::End(name) => has_markup |= INLINE.contains(&&*name),
            Token::Start(tag) => {
                has_markup |= tag.name == "br" || tag.get("style").or(tag.get("href")).is_some()
            }
            _ => {}
        }
    }
    let escaped = breaks::keep_brackets(text);
    let text = escaped.as_deref().unwrap_or(text);
    has_markup.then(|| Cow::Owned(format!("<div style=white-space:pre-line>{text}")))
}
