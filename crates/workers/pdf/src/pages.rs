//! A document's text, page by page. A page that cannot be read leaves a note in its place.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::xref::XRef;
use hayro_interpret::{InterpreterCache, RenderContent};

use crate::canvas::{Canvas, Letter};
use crate::visibility::View;
use crate::{annotations, fields, layout, strikes};

/// The interpreter skips the optional content that a catalog turns off. Given this document's
/// catalog instead of the real one, it skips none.
const ALL_LAYERS_ON: &str = "%PDF-1.5
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[]/Count 0>> endobj
trailer <</Root 1 0 R>>";

/// A stamp, a fax header and a footer have fewer letters than this.
const FEW_LETTERS: usize = 300;
const UNREAD_PICTURE: &str = "[most of this page is a picture, which was not read]";

/// The text of one page. It has no NUL.
#[derive(Debug, Default)]
pub struct Text {
    /// What a reader sees.
    pub shown: String,
    /// The rest.
    pub hidden: String,
}

impl Text {
    /// Adds `[label] value`, if there is a value.
    pub(crate) fn add_line(&mut self, label: &str, value: &str, is_seen: bool) {
        let lines = match is_seen {
            true => &mut self.shown,
            false => &mut self.hidden,
        };
        if !value.is_empty() {
            *lines += &format!("\n[{label}] {value}");
        }
    }
}

/// Each page's text, under its number if there are several and any has text. `None` if no page
/// can be read.
pub fn read(file: Vec<u8>) -> Option<Vec<Text>> {
    let pdf = Pdf::new(file).ok()?;
    let all_layers_on = Pdf::new(Vec::from(ALL_LAYERS_ON)).ok()?;
    let cache = InterpreterCache::new();
    let pages = Vec::from_iter(pdf.pages().iter().map(|page| {
        let read = || text_of(page, all_layers_on.xref(), &cache);
        catch_unwind(AssertUnwindSafe(read)).ok()?
    }));
    if pages.iter().all(Option::is_none) {
        return None;
    }
    let is_blank = |page: &Text| page.shown.is_empty() && page.hidden.is_empty();
    if pages.len() == 1 || pages.iter().flatten().all(is_blank) {
        return Some(pages.into_iter().flatten().collect());
    }
    let labelled = (1..).zip(pages).map(|(number, page)| {
        let shown = match &page {
            Some(page) if page.shown.is_empty() => format!("[page {number} has no text]"),
            Some(page) => format!("[page {number}]\n{}", page.shown),
            None => format!("[page {number} cannot be read]"),
        };
        Text {
            shown,
            ..page.unwrap_or_default()
        }
    });
    Some(labelled.collect())
}

fn text_of<'a>(
    page: &Page<'a>,
    all_layers_on: &'a XRef,
    cache: &InterpreterCache<'a>,
) -> Option<Text> {
    if page.raw().contains_key("Contents") {
        page.page_stream()?;
    }
    let mut canvas = Canvas::new(page);
    canvas.draw(page, RenderContent::PAGE, page.xref(), cache);
    let first_annotated = canvas.letters.len();
    canvas.draw(page, RenderContent::ANNOTATIONS, page.xref(), cache);
    annotations::draw_strikes(page, &mut canvas);
    if !canvas.letters.is_empty() && canvas.letters.iter().all(Letter::is_unknown) {
        return None;
    }

    let view = View::new(&canvas);
    let ((are_seen, is_recognised), are_struck) = (view.letters(), strikes::of_letters(&view));
    let has_few_letters = are_seen.iter().filter(|&&is_seen| is_seen).count() < FEW_LETTERS;
    let is_unread = has_few_letters && !is_recognised && view.is_mostly_pictures();
    for (letter, is_struck) in canvas.letters.iter_mut().zip(are_struck) {
        letter.is_struck = is_struck;
    }

    let letters = &canvas.letters;
    let mut seen = Vec::from_iter(letters.iter().zip(are_seen));
    let mut annotated = seen.split_off(first_annotated);
    let fields = fields::take(page, &mut annotated);
    seen.append(&mut annotated);
    let notes = annotations::notes(page);
    let those = |wanted| (seen.iter().filter(move |one| one.1 == wanted)).map(|one| one.0);
    let mut shown = layout::text(those(true)) + &fields.shown + &notes.shown;
    let mut hidden = layout::plain(those(false)) + &fields.hidden + &notes.hidden;
    // A page without any text is reported as such.
    if is_unread && !shown.is_empty() {
        shown.extend(["\n\n", UNREAD_PICTURE]);
    }

    if page.xref().has_optional_content_groups() {
        let mut whole = Canvas::new(page);
        whole.draw(page, RenderContent::all(), all_layers_on, cache);
        let mut drawn = letters.iter().peekable();
        let is_skipped = |letter: &&Letter| drawn.next_if(|one| one.is_same(letter)).is_none();
        hidden.extend([
            "\n\n",
            &layout::plain(whole.letters.iter().filter(is_skipped)),
        ]);
    }
    let [shown, hidden] = [shown, hidden].map(|text| text.replace('\0', "").trim().to_owned());
    Some(Text { shown, hidden })
}
