//! An attachment's text, and that of the files in it, through the screen.

mod items;

use orga_api::Result;
use orga_daemon::Call;
use orga_extract_protocol::{Format, Job, Refusal};
use orga_mime::Entity;
use orga_screen::{Attachment, Context, Document, Reason, Verdict};

use crate::daemon::MailRead;
use crate::extract;
use crate::judging::MEMORY_PER_BYTE;
use crate::part::Part;
use crate::screened::{Opened, masked};
use crate::stored::Stored;

/// So many attachments are remembered as inspected, which spares each chunk of a download the
/// reading of all of it.
const MAX_REMEMBERED: usize = 1000;
/// So many encoded bytes tell a part's format.
const START: usize = 256;
const WORKER_TYPES: [&str; 7] = [
    "/pdf",
    "/zip",
    "/x-zip",
    "tnef",
    "pkcs7-mime",
    "officedocument",
    "opendocument",
];
const WORKER_EXTENSIONS: [&str; 9] = [
    ".pdf",
    ".zip",
    ".docx",
    ".xlsx",
    ".pptx",
    ".odt",
    ".ods",
    ".p7m",
    "winmail.dat",
];

/// A file's verdict, with its codes not masked yet, or why it has none.
pub(crate) type Outcome = std::result::Result<Verdict<Document>, Refusal>;

/// What was read of one attachment.
#[derive(Default)]
pub(crate) struct Documents {
    /// By part, each archive before its files. Those of a held archive are left out.
    pub(crate) outcomes: Vec<(String, Outcome)>,
    /// Those of the file that [`Job::Save`] names.
    pub(crate) bytes: Option<Vec<u8>>,
}

impl Documents {
    fn only(part: &str, outcome: Outcome) -> Self {
        Self {
            outcomes: vec![(part.to_owned(), outcome)],
            bytes: None,
        }
    }

    pub(crate) fn verdicts(&self) -> impl Iterator<Item = (&String, &Verdict<Document>)> {
        (self.outcomes.iter()).filter_map(|(part, outcome)| Some((part, outcome.as_ref().ok()?)))
    }

    /// The files that its archives list.
    pub(crate) fn listed_files(&self) -> impl Iterator<Item = &Attachment> {
        let shown = self.verdicts().filter_map(|(_, one)| one.content());
        shown.flat_map(|archive| archive.parts.iter().flatten())
    }

    /// Whether the worker got to all that it was given.
    pub(crate) fn has_every_file(&self) -> bool {
        // One outcome is that of the attachment itself.
        self.outcomes.len() > self.listed_files().count()
    }

    /// A file that the worker did not get to has no outcome.
    pub(crate) fn take(&mut self, part: &str) -> Outcome {
        match self.outcomes.iter().position(|(own, _)| own == part) {
            Some(index) => self.outcomes.remove(index).1,
            None => Err(Refusal::Exhausted),
        }
    }
}

/// The numbers that lead from an attachment to a file in it. `None` if that lies elsewhere.
pub(crate) fn path_within(attachment: &str, part: &str) -> Option<Vec<u16>> {
    match part.strip_prefix(attachment)? {
        "" => Some(Vec::new()),
        rest => (rest.strip_prefix('.')?.split('.'))
            .map(|number| number.parse().ok())
            .collect(),
    }
}

fn format_of(entity: &Entity) -> Option<Format> {
    Format::of(&entity.start(START)?)
}

/// Whether a part is parsed in another process, by its label or by what was fetched of it.
pub(crate) fn needs_worker(entity: &Entity) -> bool {
    let name = entity.file_name().unwrap_or_default().to_lowercase();
    let is_labelled = (WORKER_TYPES.iter()).any(|one| entity.media_type.contains(one))
        || (WORKER_EXTENSIONS.iter()).any(|one| name.trim().ends_with(one));
    is_labelled || format_of(entity).is_some() && !is_signature(entity)
}

fn is_signature(entity: &Entity) -> bool {
    entity.media_type.ends_with("-signature")
}

/// False only if that is known without the server.
pub(crate) fn may_have_text(entity: &Entity) -> bool {
    let media = ["image/", "audio/", "video/"];
    let is_media = media.iter().any(|one| entity.media_type.starts_with(one));
    needs_worker(entity)
        || orga_screen::readable_length(entity).is_some()
        || entity.start(START).is_none() && !is_media && !is_signature(entity)
}

/// False only if that is known without the server.
fn may_have_files(entity: &Entity) -> bool {
    match entity.start(START) {
        Some(start) => matches!(
            Format::of(&start),
            Some(Format::Zip | Format::Tnef | Format::Cms)
        ),
        None => may_have_text(entity),
    }
}

/// Screens the files that `job` names of the part with this IMAP number.
pub(crate) async fn read(
    call: &Call,
    stored: &Stored<'_>,
    number: &str,
    job: Job,
    context: Context,
) -> Result<Documents> {
    let Some(part) = Part::of(stored, number).filter(|part| may_have_text(part.entity)) else {
        return Ok(Documents::only(number, Err(Refusal::Unknown)));
    };
    let policy = stored.location.folder.account().policy.clone();
    if !needs_worker(part.entity) {
        let length = orga_screen::readable_length(part.entity).unwrap_or(START);
        let expected = length.min(part.entity.encoded_size as usize);
        call.reserve(expected * MEMORY_PER_BYTE).await;
        let entity = part.start(length).await?;
        if !needs_worker(&entity) {
            let screen = move || orga_screen::screen_attachment(entity, &policy, context);
            let outcome = call.compute(screen).await?.ok_or(Refusal::Unknown);
            return Ok(Documents::only(number, outcome));
        }
    }
    let items = extract::run(call, &part, job).await?;
    call.reserve(items::memory(&items)).await;
    let (number, label) = (number.to_owned(), part.entity.with_body(None));
    call.compute(move || items::screen(items, &number, &label, &policy, context))
        .await
}

/// The parts of the files in an attachment that are held as dangerous. It fails for a recent one
/// whose text has a one-time code: a PDF, an archive or a long text is not read with its message, so
/// the message's own mask does not tell.
pub(crate) async fn dangerous_files(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    number: &str,
) -> Result<Vec<String>> {
    let (policy, context) = (&message.location().folder.account().policy, message.context);
    let is_archive = (message.stored.message.part(number)).is_some_and(may_have_files);
    let may_hold = policy.enforce && !context.released && is_archive;
    if !may_hold && !context.masks_codes(policy) {
        return Ok(Vec::new());
    }
    let dangerous = inspect(daemon, call, message, number).await?;
    Ok(if may_hold { dangerous } else { Vec::new() })
}

async fn inspect(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    number: &str,
) -> Result<Vec<String>> {
    let (stored, context) = (&message.stored, message.context);
    let key = (stored.location.reference(), number.to_owned());
    if let Some(dangerous) = daemon.inspected.borrow().get(&key) {
        return Ok(dangerous.clone());
    }
    let masks = context.masks_codes(&stored.location.folder.account().policy);
    let documents = read(call, stored, number, Job::ReadAll, context).await?;
    let mut dangerous = Vec::new();
    for (part, verdict) in documents.verdicts() {
        let has_code = match verdict {
            Verdict::Shown { content, .. } => !content.codes.is_empty(),
            Verdict::Held { reasons, .. } => {
                if reasons.contains(&Reason::DangerousAttachment) {
                    dangerous.push(part.clone());
                }
                reasons.contains(&Reason::VerificationCode)
            }
        };
        if masks && has_code {
            return Err(masked(&message.end_of_masks(call)));
        }
    }
    let mut known = daemon.inspected.borrow_mut();
    if known.len() == MAX_REMEMBERED {
        known.clear();
    }
    known.insert(key, dangerous.clone());
    Ok(dangerous)
}
