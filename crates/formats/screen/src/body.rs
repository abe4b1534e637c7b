//! Which parts of a message are its text, and which are attachments.

use crate::links::{ListedLink, has_full_link};
use crate::reader::Reader;
use orga_mime::{Entity, MAX_DEPTH, MAX_PARTS, flowed};
use orga_text::{as_read, plain_line, shorten};
use serde::{Deserialize, Serialize};

/// A plain attachment that is bigger than this on the wire is judged only when it is opened.
const MAX_JUDGED_WITH_MESSAGE: u64 = 64 * 1024;
/// A larger picture in the body is taken for a photo or a screenshot.
const MAX_LOGO: u64 = 64 * 1024;
const MAX_NAME: usize = 255;
const UNKNOWN_TYPE: &str = "application/octet-stream";

/// A part that is listed and not shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// Its IMAP part number. A file in an archive has that of the archive, and then its own.
    pub part: String,
    /// The decoded and cleaned file name.
    pub name: Option<String>,
    /// In lower case, such as `application/pdf`.
    pub media_type: String,
    /// In bytes once decoded; an estimate if it was not fetched.
    pub size: u64,
    /// It is a small picture in the body or a digital signature, and no file that someone sent.
    pub is_incidental: bool,
}

/// The kinds of part that can be turned into text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    Html,
    Calendar,
    Mail,
}

impl Kind {
    /// By type, or by name where the type says nothing.
    pub fn of(entity: &Entity) -> Option<Self> {
        match entity.media_type.as_str() {
            "text/html" | "application/xhtml+xml" | "image/svg+xml" => Some(Self::Html),
            "text/calendar" | "application/ics" => Some(Self::Calendar),
            "message/rfc822" | "message/global" => Some(Self::Mail),
            "application/csv" | "application/json" | "application/xml" => Some(Self::Plain),
            // Windows labels CSV files as Excel's, and web shops label any file as a download.
            UNKNOWN_TYPE
            | "application/vnd.ms-excel"
            | "application/download"
            | "application/force-download"
            | "application/x-download"
            | "binary/octet-stream" => match extension(&entity.file_name()?).as_str() {
                "txt" | "text" | "csv" | "tsv" | "md" | "log" | "json" | "xml" | "vcf" => {
                    Some(Self::Plain)
                }
                "html" | "htm" | "xhtml" | "shtml" | "svg" => Some(Self::Html),
                "ics" => Some(Self::Calendar),
                "eml" => Some(Self::Mail),
                _ => None,
            },
            // A multipart arrives here only if its boundary was never found.
            other => ["text/", "message/", "multipart/"]
                .iter()
                .any(|start| other.starts_with(start))
                .then_some(Self::Plain),
        }
    }
}

/// A file name's extension in lower case, as Windows would take it.
pub(crate) fn extension(name: &str) -> String {
    let name = as_read(&plain_line(name)).into_owned();
    let (_, extension) = name
        .trim_end_matches(['.', ' '])
        .rsplit_once('.')
        .unwrap_or_default();
    extension.to_ascii_lowercase()
}

/// Whether this leaf is a CSV or TSV file, by its type or its name.
pub(crate) fn is_table(entity: &Entity) -> bool {
    let name = entity.file_name().unwrap_or_default();
    ["csv", "separated-values"]
        .iter()
        .any(|end| entity.media_type.ends_with(end))
        || matches!(extension(&name).as_str(), "csv" | "tsv")
}

/// Whether a mail program would show this leaf as the message's text.
pub(crate) fn is_text(entity: &Entity) -> bool {
    match entity.media_type.as_str() {
        "text/plain" | "text/html" | "text/enriched" | "text/markdown" => {
            !is_attached(entity) && (entity.file_name().is_none() || is_named_body(entity))
        }
        "message/delivery-status" | "message/disposition-notification" => true,
        other => other.starts_with("multipart/"),
    }
}

/// Some programs give the body a name, such as `message.html`.
fn is_named_body(entity: &Entity) -> bool {
    let mut names = [entity.file_name(), entity.parameter("name")]
        .into_iter()
        .flatten();
    entity.is_first
        && names.all(|name| ["", "txt", "text", "htm", "html"].contains(&&*extension(&name)))
}

/// Whether a mail program would show this leaf where it stands, and also could in HTML.
fn is_inline_picture(entity: &Entity) -> bool {
    let format = entity.media_type.strip_prefix("image/");
    matches!(
        format,
        Some("bmp" | "gif" | "jpeg" | "jpg" | "png" | "webp")
    ) && !is_attached(entity)
}

fn is_attached(entity: &Entity) -> bool {
    (entity.disposition.as_ref()).is_some_and(|own| own.eq_ignore_ascii_case("attachment"))
}

/// Whether this leaf's content counts towards the verdict on its message.
pub(crate) fn is_read_with_message(entity: &Entity) -> bool {
    is_text(entity)
        || Kind::of(entity).is_some_and(|kind| {
            kind != Kind::Plain || entity.encoded_size <= MAX_JUDGED_WITH_MESSAGE
        })
}

/// Whether a text part is HTML, by its label or by how its `source` starts.
pub(crate) fn is_html(entity: &Entity, source: &str) -> bool {
    entity.media_type == "text/html" || orga_html::is_document(source)
}

/// The plain `text` of `entity`, with its lines joined if it is `format=flowed`.
pub(crate) fn unwrapped(entity: &Entity, text: String) -> String {
    let has = |name, value: &str| {
        entity
            .parameter(name)
            .is_some_and(|own| own.eq_ignore_ascii_case(value))
    };
    if has("format", "flowed") {
        flowed::unwrap_lines(&text, has("delsp", "yes"))
    } else {
        text
    }
}

/// The leaves that are not the message's text, each with how it is listed.
pub(crate) fn attachments(root: &Entity) -> Vec<(Attachment, &Entity)> {
    let attached = root
        .leaves()
        .into_iter()
        .filter(|(_, entity)| !is_text(entity));
    attached
        .map(|(part, entity)| (describe(root, part, entity), entity))
        .collect()
}

pub(crate) fn describe(root: &Entity, part: String, entity: &Entity) -> Attachment {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"/.+-_".contains(&byte);
    let is_valid = (3..=100).contains(&entity.media_type.len())
        && entity.media_type.bytes().all(is_token)
        && !has_full_link(&entity.media_type);
    let is_incidental = is_logo(entity, parent(root, &part)) || is_signature(entity);
    Attachment {
        part,
        name: entity
            .file_name()
            .map(|name| plain_line(shorten(&name, MAX_NAME)))
            .filter(|name| !name.is_empty()),
        media_type: if is_valid {
            entity.media_type.clone()
        } else {
            UNKNOWN_TYPE.to_owned()
        },
        size: entity.size(),
        is_incidental,
    }
}

fn parent<'a>(root: &'a Entity, part: &str) -> &'a Entity {
    let above = part
        .rsplit_once('.')
        .and_then(|(above, _)| root.part(above));
    above.unwrap_or(root)
}

/// Gmail marks the pictures of a body as attachments, and gives every attachment a Content-ID.
fn is_logo(entity: &Entity, parent: &Entity) -> bool {
    let is_inline = entity.content_id.is_some() && !is_attached(entity);
    entity.media_type.starts_with("image/")
        && (is_inline || parent.media_type == "multipart/related")
        && entity.size() <= MAX_LOGO
}

fn is_signature(entity: &Entity) -> bool {
    ["pkcs7-signature", "pgp-signature"]
        .iter()
        .any(|end| entity.media_type.ends_with(end))
}

/// The text of a message or of one branch of it, and the parts that a quote of it is made of.
#[derive(Default)]
pub(crate) struct Body<'a> {
    pub text: String,
    /// Those of `text`, if the reader lists links.
    pub links: Vec<ListedLink>,
    /// Some of the text was not fetched, or is past the limit.
    pub is_cut: bool,
    /// For a quote's HTML: the text parts and the pictures between them, in order.
    pub parts: Vec<&'a Entity>,
    /// One of `parts` is HTML.
    pub has_html: bool,
    /// For a quote's plain text: the text parts, with the sender's plain alternatives to HTML.
    pub plain_parts: Vec<&'a Entity>,
}

impl<'a> Body<'a> {
    /// Renders the text parts below `entity`, which lies `depth` levels deep.
    pub fn read(entity: &'a Entity, depth: usize, reader: &mut Reader) -> Self {
        reader.parts_read += 1;
        if depth > MAX_DEPTH || reader.parts_read > MAX_PARTS {
            reader.evidence.is_unreadable = true;
            return Self::default();
        }
        if entity.children.is_empty() && is_text(entity) {
            return Self::leaf(entity, reader);
        }
        let bodies = (entity.children.iter())
            .map(|child| Self::read(child, depth + 1, reader))
            .collect();
        if entity.media_type == "multipart/alternative" {
            Self::choose(bodies, reader)
        } else {
            Self::join(entity, bodies)
        }
    }

    fn leaf(entity: &'a Entity, reader: &mut Reader) -> Self {
        let source = reader.source(entity);
        let has_html = is_html(entity, &source);
        let text = if has_html && entity.file_name().is_some() {
            // A mail program also offers it as a file.
            reader.html_file(&source)
        } else if has_html {
            reader.html(&source)
        } else {
            let prose = unwrapped(entity, reader.without_files(source));
            reader.plain(&prose)
        };
        Self {
            text,
            links: reader.evidence.found.take_listed(),
            is_cut: entity.is_cut() || reader.has_cut,
            parts: vec![entity],
            has_html,
            plain_parts: vec![entity],
        }
    }

    /// Joins the `bodies` of the children of `multipart`.
    fn join(multipart: &'a Entity, bodies: Vec<Self>) -> Self {
        let is_mixed = multipart.media_type == "multipart/mixed";
        // A picture after all text is in its place as an attachment.
        let last_text = bodies.iter().rposition(|body| !body.parts.is_empty());
        let mut joined = Self::default();
        for (index, (child, body)) in multipart.children.iter().zip(bodies).enumerate() {
            if is_mixed && is_inline_picture(child) && last_text.is_some_and(|last| index < last) {
                joined.parts.push(child);
            }
            if !joined.text.is_empty() && !body.text.is_empty() {
                joined.text.push_str("\n\n");
            }
            joined.text.push_str(&body.text);
            joined.links.extend(body.links);
            joined.is_cut |= body.is_cut;
            joined.parts.extend(body.parts);
            joined.has_html |= body.has_html;
            joined.plain_parts.extend(body.plain_parts);
        }
        joined
    }

    /// Takes the last alternative that says anything, as mail programs do, so that the agent
    /// reads what the owner reads. The others are still judged.
    ///
    /// The agent can read a quote, in its HTML if it has any. So a quote takes the same
    /// alternative, or a later one that has no words.
    fn choose(alternatives: Vec<Self>, reader: &mut Reader) -> Self {
        let (mut chosen, mut plain_parts) = (Self::default(), None);
        for mut other in alternatives.into_iter().filter(|one| !one.parts.is_empty()) {
            let says_nothing = crate::preview::preview(&other.text).is_empty();
            if !says_nothing && !other.has_html {
                plain_parts = Some(other.plain_parts.clone());
            }
            let is_poorer = (says_nothing || other.is_cut) && other.text.len() < chosen.text.len();
            if !is_poorer {
                std::mem::swap(&mut chosen, &mut other);
            } else if other.has_html && has_only_links(&other.text) {
                (chosen.parts, chosen.has_html) = (other.parts, true);
            }
            if !other.text.is_empty() {
                reader.evidence.alternatives.extend([&other.text, "\n\n"]);
            }
        }
        if let Some(parts) = plain_parts.filter(|_| chosen.has_html) {
            chosen.plain_parts = parts;
        }
        chosen
    }
}

/// Whether a shown text has nothing but `[link: HOST]`, as that of a page of pictures does.
fn has_only_links(text: &str) -> bool {
    let mut words = text.split_whitespace();
    std::iter::from_fn(|| Some((words.next()?, words.next().unwrap_or_default())))
        .all(|(start, host)| start == "[link:" && host.ends_with(']'))
}
