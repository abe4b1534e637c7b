//! Notes what a document holds besides the text that is seen.

use crate::Page;
use crate::tokens::{Tag, Token, tokens};

/// A longer comment is taken as plain text, since tokenizing it again would copy it twice more.
const MAX_PARSED_COMMENT: usize = 1 << 20;

impl Page {
    pub(crate) fn hide(&mut self, text: &str) {
        self.hidden.extend(["\n\n", text, "\n\n"]);
    }

    /// Cleans `text`, and notes it if that takes characters away.
    pub(crate) fn clean(&mut self, text: &str) -> String {
        let cleaned = orga_text::clean(text);
        if !text.is_ascii() && cleaned.chars().count() < text.chars().count() {
            self.invisible.push_str(text);
        }
        cleaned
    }

    /// Conditional comments hold whole tables, of which only the text is of interest.
    pub(crate) fn note_comment(&mut self, markup: &str) {
        if markup.len() > MAX_PARSED_COMMENT {
            return self.hide(markup);
        }
        let texts = tokens(markup).map(|token| match token {
            Token::Text(text) | Token::Comment(text) => text,
            _ => " ".to_owned(),
        });
        self.hidden.push_str("\n\n");
        self.hidden.extend(texts);
        self.hidden.push_str("\n\n");
    }

    pub(crate) fn note_metadata(&mut self, tag: &Tag, content: &str) {
        self.is_active |= tag.name == "iframe"
            || (tag.name == "script"
                && !tag.get("type").is_some_and(|kind| kind.ends_with("json")));
        self.note_attributes(tag);
        match &*tag.name {
            "style" => content
                .split("/*")
                .skip(1)
                .for_each(|comment| self.hide(comment.split("*/").next().unwrap_or(comment))),
            _ if content.is_empty() => {}
            _ => self.hide(content),
        }
    }

    pub(crate) fn note_attributes(&mut self, tag: &Tag) {
        let has = |name, value: &str| {
            tag.get(name)
                .is_some_and(|own| own.eq_ignore_ascii_case(value))
        };
        self.is_active |= matches!(&*tag.name, "form" | "object" | "embed")
            || (tag.name == "script" && tag.closes_itself)
            || has("type", "password")
            || has("http-equiv", "refresh");
        for (name, value) in &tag.attributes {
            self.is_active |= name.starts_with("on");
            let is_prose = value.bytes().filter(|&byte| byte == b' ').count() > 2;
            if is_prose && !["style", "class", "d", "srcset"].contains(&name.as_str()) {
                self.hide(value);
            }
        }
    }
}
