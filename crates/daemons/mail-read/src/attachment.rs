//! `attachment`: as screened text, as a list of the files in it, or as raw bytes in chunks.

mod refusal;

use orga_api::mail_read::{Attachment, AttachmentContent, AttachmentEntry, check_attachment_size};
use orga_api::value::{Bytes, Page};
use orga_api::{Code, Error, Result};
use orga_daemon::Call;
use orga_extract_protocol::{Job, MAX_SAVED, Path, Refusal};
use orga_screen::{Attachment as Listed, Disposition, Document, Reason, Verdict};

use crate::daemon::MailRead;
use crate::document::{self, Documents, path_within};
use crate::index::{Packed, entries};
use crate::judging::Depth;
use crate::location::Location;
use crate::part::Part;
use crate::screened::{Opened, Screened, names, withheld};
use crate::store::HeldAttachment;
use refusal::{no_such_file, no_such_part, refused};

/// A saved file is in memory as it was read, in base64, and in its reply.
const MEMORY_TO_SAVE: usize = 4 * MAX_SAVED;

/// A file that passed the screen, with its codes masked.
struct Shown {
    document: Document,
    is_masked: bool,
    reasons: Vec<String>,
}

pub(crate) async fn attachment(
    daemon: &MailRead,
    call: &Call,
    asked: Attachment,
) -> Result<AttachmentContent> {
    if asked.raw && !call.permit.allows_raw_bytes {
        return Err(Code::Denied
            .because("you may not have an attachment's bytes, which no screen has read")
            .hint("Read it as text, or an operator can set `raw_attachments` for you."));
    }
    let account = asked.account.as_ref();
    let location = Location::find(&daemon.accounts, call, &asked.reference, account).await?;
    if asked.raw {
        let message = daemon.open(call, &location, Depth::Whole).await?;
        return raw(daemon, call, &message, &asked).await;
    }

    let locations = daemon.check_if_indexed(call, vec![location]).await?;
    let indexed = (daemon.recall(call, &locations).await?)
        .take(&locations[0])
        .await?;
    if let Some(message) = &indexed
        && let Some(documents) = kept(call, message, enclosing(message, &asked.part)?).await
    {
        return page(daemon, call, message, documents, &asked).await;
    }
    let message = daemon.open(call, &locations[0], Depth::Whole).await?;
    let (listed, path, _) = find(&message, &asked.part)?;
    let (stored, context) = (&message.stored, message.context);
    let mut documents =
        document::read(call, stored, &listed.part, Job::Read(path), context).await?;
    let same = indexed.filter(|indexed| indexed.context == message.context);
    if let Some(kept) = same.and_then(|indexed| indexed.kept) {
        let pack = move || {
            let verdicts = documents.verdicts();
            let packed = verdicts.map(|(part, verdict)| (part.clone(), Packed::new(verdict)));
            (Vec::from_iter(packed), documents)
        };
        let packed;
        (packed, documents) = call.compute(pack).await?;
        let add = move |db: &_| {
            (packed.iter())
                .try_for_each(|(part, one)| entries::add_document(db, kept.entry, part, one))
        };
        kept.database.run(call, add).await;
    }
    page(daemon, call, &message, documents, &asked).await
}

/// A file and the archives around it, if the index has them all.
async fn kept(
    call: &Call,
    message: &Screened<'_>,
    (attachment, path): (&Listed, Path),
) -> Option<Documents> {
    let mut parts = vec![attachment.part.clone()];
    for number in path {
        parts.push(format!("{}.{number}", parts.last()?));
    }
    let mut documents = Documents::default();
    for part in parts {
        let verdict = message.kept_document(call, &part).await??;
        documents.outcomes.push((part, Ok(verdict)));
    }
    Some(documents)
}

async fn raw(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    asked: &Attachment,
) -> Result<AttachmentContent> {
    let (listed, path, part) = find(message, &asked.part)?;
    message.unless_held_or_masked(call)?;
    check_may_pass_on(daemon, call, message, &listed.part, &asked.part).await?;
    if path.is_empty() {
        let (bytes, next_offset) = part.chunk(call, asked.offset).await?;
        return Ok(AttachmentContent {
            screened: Some(false),
            data: Some(Bytes(bytes)),
            charset: part.entity.charset(),
            next_offset,
            ..described(listed.clone())
        });
    }

    // It comes in one chunk, since each would cost the download of its archive.
    call.reserve(MEMORY_TO_SAVE).await;
    let (stored, context) = (&message.stored, message.context);
    let mut documents =
        document::read(call, stored, &listed.part, Job::Save(path), context).await?;
    let file = locate(daemon, call, message, &mut documents, &asked.part).await?;
    let Some(mut bytes) = documents.bytes.take() else {
        return Err(match documents.take(&file.part) {
            Ok(held) => hold(
                daemon,
                message,
                &file.part,
                held.disposition(),
                held.reasons(),
            ),
            Err(Refusal::TooLarge) => refusal::too_large_to_save(),
            Err(refusal) => refused(refusal, &file),
        });
    };
    Ok(AttachmentContent {
        screened: Some(false),
        data: Some(Bytes(bytes.split_off(asked.offset.min(bytes.len())))),
        ..described(file)
    })
}

async fn page(
    daemon: &MailRead,
    call: &Call,
    message: &Screened<'_>,
    mut documents: Documents,
    asked: &Attachment,
) -> Result<AttachmentContent> {
    let mut file = locate(daemon, call, message, &mut documents, &asked.part).await?;
    let verdict = documents.take(&file.part);
    let verdict = verdict.map_err(|refusal| refused(refusal, &file))?;
    let shown = unless_held(daemon, call, message, &file.part, verdict).await?;
    let document = shown.document;
    if let Some(name) = file.name.as_mut().filter(|_| shown.is_masked) {
        document.codes.mask(name);
    }
    let mut content = AttachmentContent {
        truncated: document.truncated.then_some(true),
        masked_until: shown.is_masked.then(|| message.end_of_masks(call)),
        hidden_text_removed: document.hidden_text_removed.then_some(true),
        reasons: Some(shown.reasons).filter(|reasons| !reasons.is_empty()),
        ..described(file)
    };
    let (offset, max_chars) = (asked.offset, asked.max_chars.get());
    if let Some(files) = &document.parts {
        let parts = page_of_files(files, offset, max_chars);
        let end = offset.saturating_add(parts.len());
        (content.parts, content.next_offset) = (Some(parts), (end < files.len()).then_some(end));
    } else {
        let page = call.compute(move || Page::of(&document.text, offset, max_chars));
        let page = page.await?;
        (content.text, content.next_offset) = (Some(page.text), page.next_offset);
    }
    Ok(content)
}

/// From the file at `offset` on, those that fit in `max_chars`, and at least one.
fn page_of_files(files: &[Listed], offset: usize, max_chars: usize) -> Vec<AttachmentEntry> {
    /// What an entry has besides its name and its type.
    const ENTRY_CHARS: usize = 50;
    let (mut page, mut chars) = (Vec::new(), 0);
    for file in files.iter().skip(offset).cloned() {
        let name = file.name.as_deref().unwrap_or_default();
        chars += name.chars().count() + file.media_type.len() + ENTRY_CHARS;
        if chars > max_chars && !page.is_empty() {
            break;
        }
        page.push(AttachmentEntry {
            part: file.part,
            name: file.name,
            media_type: file.media_type,
            size: file.size,
        });
    }
    page
}

/// How a file is listed, if every archive around it may be read.
async fn locate(
    daemon: &MailRead,
    call: &Call,
    message: &Screened<'_>,
    documents: &mut Documents,
    part: &str,
) -> Result<Listed> {
    let (attachment, path) = enclosing(message, part)?;
    let mut file = attachment.clone();
    for number in path {
        let verdict = documents
            .take(&file.part)
            .map_err(|refusal| match refusal {
                Refusal::Unknown | Refusal::Scan | Refusal::Legacy => no_such_file(&file, number),
                other => refused(other, &file),
            })?;
        let archive = unless_held(daemon, call, message, &file.part, verdict).await?;
        let mut files = (1..).zip(archive.document.parts.unwrap_or_default());
        let inner = files.find(|(own, _)| *own == number);
        file = inner.ok_or_else(|| no_such_file(&file, number))?.1;
    }
    Ok(file)
}

async fn unless_held(
    daemon: &MailRead,
    call: &Call,
    message: &Screened<'_>,
    part: &str,
    verdict: Verdict<Document>,
) -> Result<Shown> {
    let (mut document, reasons) = match verdict {
        Verdict::Shown { content, reasons } => (content, names(&reasons)),
        held => {
            return Err(hold(
                daemon,
                message,
                part,
                held.disposition(),
                held.reasons(),
            ));
        }
    };
    let mask = message.document_mask();
    call.compute(move || Shown {
        is_masked: mask(&mut document),
        document,
        reasons,
    })
    .await
}

/// Refuses to pass on the bytes of `part`, which is the attachment `number` or a file in it, if they
/// have a one-time code or a dangerous file.
pub(crate) async fn check_may_pass_on(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    number: &str,
    part: &str,
) -> Result<()> {
    let dangerous = document::dangerous_files(daemon, call, message, number).await?;
    let Some(file) = (dangerous.iter()).find(|file| path_within(part, file).is_some()) else {
        return Ok(());
    };
    let reasons = [Reason::DangerousAttachment];
    let held = hold(daemon, message, file, Disposition::Quarantine, &reasons);
    Err(held.within(format!("part {file}")))
}

/// Notes a file for `orga held`, and gives the refusal for it.
fn hold(
    daemon: &MailRead,
    message: &Screened<'_>,
    part: &str,
    disposition: Disposition,
    reasons: &[Reason],
) -> Error {
    let held = HeldAttachment {
        part: part.to_owned(),
        reasons: names(reasons),
    };
    let noted = (daemon.store).hold_attachment(message.location().reference(), &held);
    (noted.err()).unwrap_or_else(|| withheld("this attachment", disposition, reasons))
}

fn described(listed: Listed) -> AttachmentContent {
    AttachmentContent {
        name: listed.name,
        media_type: listed.media_type,
        ..AttachmentContent::default()
    }
}

/// One of the message's own attachments, for a draft.
pub(crate) fn listed<'m>(message: &'m Screened<'_>, part: &str) -> Result<&'m Listed> {
    let (attachment, path) = enclosing(message, part)?;
    if path.is_empty() {
        return Ok(attachment);
    }
    let outer = &attachment.part;
    Err(Code::NotFound
        .because(format!("{part} is not an attachment of the message itself"))
        .hint(format!("Of an archive, attach all: part {outer}.")))
}

/// The attachment that is this part or has it, and where in it that lies.
fn enclosing<'m>(message: &'m Screened<'_>, part: &str) -> Result<(&'m Listed, Path)> {
    let mut all = message.unless_held()?.attachments.iter();
    all.find_map(|one| Some((one, path_within(&one.part, part)?)))
        .ok_or_else(|| no_such_part(message, part))
}

fn find<'a>(message: &'a Opened<'a>, number: &str) -> Result<(&'a Listed, Path, Part<'a>)> {
    let (listed, path) = enclosing(message, number)?;
    let part = Part::of(&message.stored, &listed.part);
    let part = part.ok_or_else(|| no_such_part(message, number))?;
    // The size of a part that was not fetched is an estimate, so refuse only what is surely over.
    let at_least = match &*part.entity.transfer_encoding {
        "quoted-printable" => listed.size / 3,
        _ => listed.size.saturating_sub(8),
    };
    check_attachment_size(at_least)?;
    Ok((listed, path, part))
}
