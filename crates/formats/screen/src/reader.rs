//! Turns sources into text to show, and keeps what was taken out of them for the judge.

use orga_html::Page;
use orga_mime::{Entity, uuencode};
use orga_text::{as_read, clean, mirrored, overridden, plain_line, smuggled, tidy};

use crate::body::extension;
use crate::codes::Codes;
use crate::judge::attachments::has_dangerous_name;
use crate::links::{Found, Linker, Links, Syntax, has_full_link};
use crate::verdict::Policy;

/// The most bytes of a message's text parts, as UTF-8, that are judged and shown.
pub(crate) const MAX_BODY: usize = 16 << 20;
/// A text is held if it forces more bytes than this to run right to left, since those are copied.
const MAX_MIRRORED: usize = 1 << 20;

/// A longer end of a link is not taken for a file's extension.
const MAX_EXTENSION: usize = 4;

/// What the judge needs besides the shown text.
#[derive(Default)]
pub(crate) struct Evidence {
    /// Names, identifiers and attachments: judged for injection only.
    pub unshown: String,
    /// The versions of the body that are not shown, rendered as if they were.
    pub alternatives: String,
    /// The titles and descriptions of invitations: judged for lures too.
    pub invitations: String,
    /// The text that HTML hides from a reader.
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
    /// A limit on nesting, work or links was passed.
    pub is_unreadable: bool,
    /// Says whether anyone still waits for the verdict.
    pub is_wanted: Option<Box<dyn Fn() -> bool>>,
}

impl Evidence {
    pub fn is_abandoned(&self) -> bool {
        self.is_wanted
            .as_ref()
            .is_some_and(|is_wanted| !is_wanted())
    }
}

/// Reads the texts of one message, attachment or event.
pub(crate) struct Reader<'a> {
    linker: Linker<'a>,
    pub evidence: Evidence,
    /// The one-time codes that were met, or `None` where they are not masked.
    pub codes: Option<Codes>,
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
            codes: None,
            parts_read: 0,
            allowance: MAX_BODY,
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
    pub fn source(&mut self, entity: &Entity) -> String {
        let mut text = entity.text();
        if text.len() > self.allowance {
            text = text[..text.floor_char_boundary(self.allowance)].to_owned();
            (self.allowance, self.has_cut) = (text.len(), true);
        }
        self.allowance -= text.len();
        text
    }

    /// Puts a note in place of each uuencoded file in plain text.
    pub fn without_files(&mut self, source: String) -> String {
        let (prose, names) = uuencode::without_files(&source);
        self.evidence.has_dangerous_file |= names.into_iter().any(has_dangerous_name);
        prose
    }

    /// Cleans text, leaving its layout as it is.
    fn verbatim(&mut self, source: &str, syntax: Syntax) -> String {
        self.note_invisible(source);
        let text = (self.linker).text(&clean(source), syntax, &mut self.evidence.found);
        self.evidence.is_unreadable |= self.evidence.found.has_overflowed;
        text
    }

    /// Cleans a text file. Folded lines are joined, since a link can go on across them.
    pub fn file(&mut self, source: &str) -> String {
        let start = source.trim_start().lines().next().unwrap_or_default();
        if ["BEGIN:VCARD", "BEGIN:VCALENDAR"]
            .iter()
            .any(|one| one.eq_ignore_ascii_case(start))
        {
            self.verbatim(&unfolded(source), Syntax::ContentLines)
        } else {
            self.verbatim(source, Syntax::Prose)
        }
    }

    /// Cleans a CSV or TSV file.
    pub fn table(&mut self, source: &str) -> String {
        self.verbatim(source, Syntax::of_table(source))
    }

    /// Cleans plain text.
    pub fn plain(&mut self, source: &str) -> String {
        tidy(&self.verbatim(source, Syntax::Prose))
    }

    /// Cleans a header's text.
    pub fn line(&mut self, source: &str) -> String {
        plain_line(&self.verbatim(source, Syntax::Prose))
    }

    /// Replaces the links in a name or an address. A host alone stays, as firms are named so.
    pub fn name(&mut self, source: &str) -> String {
        let line = plain_line(source);
        if has_full_link(&line) || as_read(&line).contains("[link:") {
            self.line(source)
        } else {
            source.to_owned()
        }
    }

    /// Like [`Self::name`], but the extension stays, since a forward gives the file this name.
    pub fn file_name(&mut self, source: &str) -> String {
        let (shown, own) = (self.name(source), extension(source));
        let is_extension = (1..=MAX_EXTENSION).contains(&own.len())
            && own.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_extension && extension(&shown).trim_end_matches(']') != own {
            format!("{shown}.{own}")
        } else {
            shown
        }
    }

    /// Renders HTML.
    pub fn html(&mut self, source: &str) -> String {
        tidy(&self.page(orga_html::render(source)))
    }

    /// Renders an HTML file. A browser opens it, so its forms and scripts would work.
    pub fn html_file(&mut self, source: &str) -> String {
        let page = orga_html::render(source);
        self.evidence.has_dangerous_file |= page.is_active;
        tidy(&self.page(page))
    }

    fn page(&mut self, page: Page) -> String {
        self.note_invisible(&page.invisible);
        self.evidence.hidden.extend([&clean(&page.hidden), "\n\n"]);
        self.evidence.has_hidden_words |= page.has_hidden_words;
        let text = (self.linker).page(&page.text, &page.targets, &mut self.evidence.found);
        self.evidence.is_unreadable |= page.is_too_complex || self.evidence.found.has_overflowed;
        text
    }

    /// Cleans an event's text, which may be plain or HTML and does not say which.
    pub fn field(&mut self, source: &str) -> String {
        match orga_html::from_fragment(source) {
            Some(markup) => self.html(&markup),
            None => self.verbatim(source, Syntax::Prose),
        }
    }

    /// Cleans iCalendar source, and has its values judged as a calendar program would show them.
    pub fn calendar(&mut self, source: &str) -> String {
        let unfolded = unfolded(source);
        for line in unfolded.lines() {
            let (name, value) = line.split_once(':').unwrap_or(("", line));
            let unescaped = value
                .replace("\\n", "\n")
                .replace("\\N", "\n")
                .replace('\\', "");
            let text = self.field(&unescaped);
            self.add_unshown(name.split_once(';').unwrap_or_default().1);
            self.add_unshown(&text);
            if name.starts_with("SUMMARY") || name.starts_with("DESCRIPTION") {
                self.evidence.invitations.extend([&text, "\n\n"]);
            }
        }
        (self.linker).text(
            &clean(&unfolded),
            Syntax::ContentLines,
            &mut Found::default(),
        )
    }

    /// Has `text` judged for injection, though it is no part of the body.
    pub fn add_unshown(&mut self, text: &str) {
        if !text.is_empty() {
            self.note_invisible(text);
            self.evidence.unshown.extend([&clean(text), "\n\n"]);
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
            self.evidence.unshown.extend(runs);
        }
    }
}

/// iCalendar or vCard source with each property on one line.
fn unfolded(source: &str) -> String {
    source
        .replace("\r\n", "\n")
        .replace("\n ", "")
        .replace("\n\t", "")
}
