//! Turns sources into text to show, and keeps what was taken out of them for the judge.

use crate::links::{Link, Linker, Links};
use crate::text::{clean, mirrored, plain_line, smuggled, tidy};
use crate::verdict::Policy;
use crate::{html, mime};

/// What the judge needs besides the shown text.
#[derive(Default)]
pub(crate) struct Evidence {
    /// Names, identifiers, attachments and alternatives: judged for injection only.
    pub aside: String,
    /// What HTML keeps from a reader's eyes.
    pub hidden: String,
    /// What was spelled in invisible characters.
    pub smuggled: String,
    pub links: Vec<Link>,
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
}

impl<'a> Reader<'a> {
    pub fn new(policy: &'a Policy, links: Links) -> Self {
        Self {
            linker: Linker::new(policy, links),
            evidence: Evidence::default(),
            parts_read: 0,
        }
    }

    /// Cleans text, leaving its layout as it is. An owned source is freed as early as can be.
    pub fn verbatim(&mut self, source: impl AsRef<str>) -> String {
        self.note_invisible(source.as_ref());
        let cleaned = clean(source.as_ref());
        drop(source);
        self.linker.present(&cleaned, &[], &mut self.evidence.links)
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
    pub fn html(&mut self, source: &str) -> String {
        self.page(html::render(source))
    }

    /// Renders an HTML file. A browser opens it, so its forms and scripts would work.
    pub fn html_file(&mut self, source: impl AsRef<str>) -> String {
        let page = html::render(source.as_ref());
        drop(source);
        self.evidence.has_dangerous_file |= page.is_active;
        self.page(page)
    }

    fn page(&mut self, page: html::Page) -> String {
        self.note_invisible(&page.invisible);
        self.evidence.hidden.extend([&clean(&page.hidden), "\n\n"]);
        self.evidence.has_hidden_words |= page.has_hidden_words;
        self.evidence.is_unreadable |= page.is_too_intricate;
        let shown = (self.linker).present(&page.text, &page.targets, &mut self.evidence.links);
        drop(page);
        tidy(&shown)
    }

    /// Cleans an event's text, which may be plain or HTML and does not say which.
    pub fn field(&mut self, source: &str) -> String {
        match html::from_fragment(source) {
            Some(markup) => self.html(&markup),
            None => self.verbatim(source),
        }
    }

    /// Cleans iCalendar source, and sets its values aside as a calendar program would show them.
    pub fn calendar(&mut self, entity: &mime::Entity) -> String {
        let unfolded = entity
            .text()
            .replace("\r\n", "\n")
            .replace("\n ", "")
            .replace("\n\t", "");
        for line in unfolded.lines() {
            let (name, value) = line.split_once(':').unwrap_or(("", line));
            let value = value
                .replace("\\n", "\n")
                .replace("\\N", "\n")
                .replace('\\', "");
            let text = self.field(&value);
            self.set_aside(name.split_once(';').unwrap_or_default().1);
            self.set_aside(&text);
        }
        self.linker.present(&clean(&unfolded), &[], &mut Vec::new())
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
            self.evidence
                .aside
                .extend(mirrored(source).map(|run| run + "\n\n"));
        }
    }
}
