//! Turns sources into text to show, and keeps what was taken out of them for the judge.

use std::borrow::Cow;

use crate::links::{Found, Linker, Links};
use crate::text::{clean, composed, mirrored, overridden, plain_line, smuggled, tidy, visible};
use crate::verdict::Policy;
use crate::{html, mime};

/// A text is held if it forces more bytes than this to run right to left, since those are copied.
const MAX_MIRRORED: usize = 1 << 20;

/// What the judge needs besides the shown text.
#[derive(Default)]
pub(crate) struct Evidence {
    /// Names, identifiers, attachments and alternatives: judged for injection only.
    pub aside: String,
    /// What HTML keeps from a reader's eyes.
    pub hidden: String,
    /// What was spelled in invisible characters.
    pub smuggled: String,
    pub found: Found,
    /// Styling hid some words.
    pub has_hidden_words: bool,
    /// A program, a script, a macro document or active HTML is attached.
    pub has_dangerous_file: bool,
    pub has_archive: bool,
    /// The message, or one attached to it, went to a list.
    pub is_bulk: bool,
    /// A limit on nesting or work was passed.
    pub is_unreadable: bool,
}

/// Reads the texts of one message, attachment or event.
pub(crate) struct Reader<'a> {
    linker: Linker<'a>,
    pub evidence: Evidence,
    /// Counted across attached mails, which share their message's limit.
    pub parts_read: usize,
    /// How many more bytes [`Self::source`] gives.
    allowance: usize,
    /// A source went past the allowance.
    pub has_cut: bool,
}

impl<'a> Reader<'a> {
    pub fn new(policy: &'a Policy, links: Links) -> Self {
        Self {
            linker: Linker::new(policy, links),
            evidence: Evidence::default(),
            parts_read: 0,
            allowance: usize::MAX,
            has_cut: false,
        }
    }

    /// Runs `read` with an allowance of its own, and also says whether that cut a source.
    pub fn within<T>(&mut self, bytes: usize, read: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = (self.allowance, self.has_cut);
        (self.allowance, self.has_cut) = (bytes, false);
        let outcome = (read(self), self.has_cut);
        (self.allowance, self.has_cut) = outer;
        outcome
    }

    /// A part's text as far as the allowance goes. In UTF-8, it can have three times the bytes
    /// that it was sent in.
    pub fn source<'e>(&mut self, entity: &'e mime::Entity) -> Cow<'e, str> {
        let mut text = entity.text_past(self.allowance);
        if text.len() > self.allowance {
            let end = text.floor_char_boundary(self.allowance);
            text.to_mut().truncate(end);
            (self.allowance, self.has_cut) = (end, true);
        }
        self.allowance -= text.len();
        text
    }

    /// Cleans text, leaving its layout as it is. An owned source is freed as early as can be.
    pub fn verbatim(&mut self, source: impl AsRef<str>) -> String {
        self.note_invisible(source.as_ref());
        let visible = visible(source.as_ref());
        drop(source);
        let cleaned = composed(visible);
        self.linker.present(&cleaned, "", &mut self.evidence.found)
    }

    /// Cleans plain text.
    pub fn plain(&mut self, source: impl AsRef<str>) -> String {
        tidy(&self.verbatim(source))
    }

    /// Cleans a header's text.
    pub fn line(&mut self, source: &str) -> String {
        plain_line(&self.verbatim(source))
    }

    /// Renders HTML.
    pub fn html(&mut self, source: impl AsRef<str>) -> String {
        self.page(rendered(source))
    }

    /// Renders an HTML file. A browser opens it, so its forms and scripts would work.
    pub fn html_file(&mut self, source: impl AsRef<str>) -> String {
        let page = rendered(source);
        self.evidence.has_dangerous_file |= page.is_active;
        self.page(page)
    }

    fn page(&mut self, page: html::Page) -> String {
        self.note_invisible(&page.invisible);
        self.evidence.hidden.extend([&clean(&page.hidden), "\n\n"]);
        self.evidence.has_hidden_words |= page.has_hidden_words;
        self.evidence.is_unreadable |= page.is_too_intricate;
        let shown = (self.linker).present(&page.text, &page.targets, &mut self.evidence.found);
        drop(page);
        tidy(&shown)
    }

    /// Cleans an event's text, which may be plain or HTML and does not say which.
    pub fn field(&mut self, source: &str) -> String {
        match html::from_fragment(source) {
            Some(markup) => self.html(markup),
            None => self.verbatim(source),
        }
    }

    /// Cleans iCalendar source, and sets its values aside as a calendar program would show them.
    pub fn calendar(&mut self, source: String) -> String {
        let unfolded = replaced(source, [("\r\n", "\n"), ("\n ", ""), ("\n\t", "")]);
        for line in unfolded.lines() {
            let (name, value) = line.split_once(':').unwrap_or(("", line));
            let escapes = [("\\n", "\n"), ("\\N", "\n"), ("\\", "")];
            let text = self.field(&replaced(value.to_owned(), escapes));
            self.set_aside(name.split_once(';').unwrap_or_default().1);
            self.set_aside(&text);
        }
        let cleaned = clean(&unfolded);
        drop(unfolded);
        self.linker.present(&cleaned, "", &mut Found::default())
    }

    /// Has `text` judged for injection, though it is no part of the body.
    pub fn set_aside(&mut self, text: &str) {
        if !text.is_empty() {
            self.note_invisible(text);
            self.evidence.aside.extend([&clean(text), "\n\n"]);
        }
    }

    fn note_invisible(&mut self, source: &str) {
        if !source.is_ascii() {
            self.evidence.smuggled.push_str(&smuggled(source));
            if overridden(source).map(str::len).sum::<usize>() > MAX_MIRRORED {
                self.evidence.is_unreadable = true;
                return;
            }
            let runs = overridden(source).map(|run| mirrored(run) + "\n\n");
            self.evidence.aside.extend(runs);
        }
    }
}

/// Frees an owned source before its page is worked on.
fn rendered(source: impl AsRef<str>) -> html::Page {
    html::render(source.as_ref())
}

/// Makes the replacements in turn. A chain of calls would keep every copy until its end.
fn replaced(text: String, pairs: [(&str, &str); 3]) -> String {
    (pairs.iter()).fold(text, |text, (from, to)| text.replace(from, to))
}
