//! Screens an attachment that is opened.

use crate::body::{self, Attachment, Kind};
use crate::codes::Codes;
use crate::judge::attachments::is_dangerous;
use crate::judge::{self, Findings, Origin};
use crate::links::Links;
use crate::reader::Reader;
use crate::screen::read_attachment;
use crate::verdict::{Context, Policy, Reason, Verdict};
use orga_mime::Entity;
use serde::{Deserialize, Serialize};

/// The most bytes of plain text that are read of one attachment.
const MAX_DOCUMENT: usize = 4 << 20;
/// The same for HTML, iCalendar and mail, which take more memory to render.
const MAX_MARKUP: usize = 2 << 20;

/// An attachment as the agent may see it, once its `codes` are masked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// Its text, or the names of its `parts`.
    pub text: String,
    /// It goes on past what was judged.
    pub truncated: bool,
    /// Its one-time codes, if it is recent.
    pub codes: Codes,
    /// It has words that a reader does not see.
    pub hidden_text_removed: bool,
    /// The files in it, if it is an archive.
    pub parts: Option<Vec<Attachment>>,
}

impl Document {
    /// Masks its message's `codes` and its own, and says whether any stood in it.
    pub fn mask(&mut self, codes: &Codes) -> bool {
        let files = self.parts.iter_mut().flatten();
        let names = files.flat_map(|one| one.name.iter_mut().chain([&mut one.media_type]));
        let mut is_masked = false;
        for text in names.chain([&mut self.text]) {
            is_masked |= self.codes.mask(text) | codes.mask(text);
        }
        is_masked
    }
}

/// How many of a part's bytes are worth fetching for [`screen_attachment`]. `None` unless it is
/// text, HTML, CSV, a calendar or a mail.
pub fn readable_length(entity: &Entity) -> Option<usize> {
    Kind::of(entity).map(limit)
}

fn limit(kind: Kind) -> usize {
    match kind {
        Kind::Plain => MAX_DOCUMENT,
        Kind::Html | Kind::Calendar | Kind::Mail => MAX_MARKUP,
    }
}

/// Screens a part like a body. `None` if it has no [`readable_length`].
pub fn screen_attachment(
    entity: Entity,
    policy: &Policy,
    context: Context,
) -> Option<Verdict<Document>> {
    let kind = Kind::of(&entity)?;
    let mut reader = Reader::new(policy, Links::AsInMail);
    reader.codes = context.masks_codes(policy).then(Codes::default);
    let is_longer = entity.encoded_size > limit(kind) as u64;
    let (text, has_cut) = reader.within(limit(kind), |reader| {
        read_attachment(&entity, kind, 1, reader)
    });
    let document = Document {
        text,
        truncated: is_longer || has_cut,
        ..Document::default()
    };
    Some(judge(document, &reader, policy, context))
}

/// Screens text that was extracted elsewhere, such as a PDF's, like a body. `hidden` is what its
/// reader does not see, which is judged and not shown.
pub fn screen_document(
    raw: Document,
    hidden: &str,
    policy: &Policy,
    context: Context,
) -> Verdict<Document> {
    let mut reader = Reader::new(policy, Links::AsInMail);
    reader.evidence.hidden = orga_text::clean(hidden);
    reader.evidence.smuggled = orga_text::smuggled(hidden);
    reader.evidence.has_hidden_words = hidden.contains(char::is_alphanumeric);
    let text = reader.plain(&raw.text);
    if context.masks_codes(policy) {
        reader.codes.insert(Codes::default()).find_in_file(&text);
    }
    judge(Document { text, ..raw }, &reader, policy, context)
}

/// Screens the names of an archive's files, each with its part number, like those of attachments.
/// A dangerous file is a reason, but holds [only itself](hold_if_dangerous).
pub fn screen_archive(
    files: &[(String, Entity)],
    is_truncated: bool,
    policy: &Policy,
    context: Context,
) -> Verdict<Document> {
    let mut reader = Reader::new(policy, Links::AsInMail);
    let parts = Vec::from_iter(files.iter().map(|(part, file)| {
        let mut listed = body::describe(file, part.clone(), file);
        listed.name = listed.name.map(|name| reader.file_name(&name));
        reader.add_unshown(&file.file_name().unwrap_or_default());
        reader.add_unshown(&listed.media_type);
        listed
    }));
    let text = Vec::from_iter(parts.iter().filter_map(|one| one.name.as_deref())).join("\n");
    let mut codes = Codes::default();
    if context.masks_codes(policy) {
        codes.find_in_file(&text);
    }
    let mut findings = Findings::default();
    judge::instructions("", &reader.evidence, &Origin::default(), &mut findings);
    let has_dangerous_file = files.iter().any(|(_, file)| is_dangerous(file));
    findings.note_if(has_dangerous_file, Reason::DangerousAttachment);
    let document = Document {
        text,
        truncated: is_truncated,
        codes,
        hidden_text_removed: false,
        parts: Some(parts),
    };
    findings.verdict(document, policy, context)
}

/// The verdict on a file in an archive, if that is held as a program, a script or a macro document.
pub fn hold_if_dangerous(
    file: &Entity,
    policy: &Policy,
    context: Context,
) -> Option<Verdict<Document>> {
    let mut findings = Findings::default();
    findings.hold_if(is_dangerous(file), Reason::DangerousAttachment);
    let verdict = findings.verdict(Document::default(), policy, context);
    verdict.content().is_none().then_some(verdict)
}

fn judge(
    mut document: Document,
    reader: &Reader,
    policy: &Policy,
    context: Context,
) -> Verdict<Document> {
    let (mut findings, origin) = (Findings::default(), Origin::default());
    judge::content(
        &document.text,
        &reader.evidence,
        &origin,
        &[],
        &mut findings,
    );
    document.hidden_text_removed =
        reader.evidence.has_hidden_words || !reader.evidence.smuggled.is_empty();
    document.codes = reader.codes.clone().unwrap_or_default();
    findings.verdict(document, policy, context)
}
