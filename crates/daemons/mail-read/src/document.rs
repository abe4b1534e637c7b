//! An attachment's text, through the screen.

use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_mime::Entity;
use orga_screen::{Context, Document, Reason, Verdict};

use crate::daemon::MailRead;
use crate::judging::MEMORY_PER_BYTE;
use crate::part::Part;
use crate::screened::{Opened, masked};
use crate::stored::Stored;

/// So many attachments are remembered to have no code, which spares each chunk of a download the
/// reading of all of it.
const MAX_REMEMBERED: usize = 1000;

/// Whether a part is parsed in another process.
pub(crate) fn needs_worker(entity: &Entity) -> bool {
    let is_pdf_name = |name: String| name.trim().to_lowercase().ends_with(".pdf");
    entity.media_type == "application/pdf" || entity.file_name().is_some_and(is_pdf_name)
}

pub(crate) fn may_have_text(entity: &Entity) -> bool {
    needs_worker(entity) || orga_screen::readable_length(entity).is_some()
}

/// The part with this IMAP number, with its codes not masked yet. `None` if its type has no text.
pub(crate) async fn screen(
    daemon: &MailRead,
    call: &Call,
    stored: &Stored<'_>,
    number: &str,
    context: Context,
) -> Result<Option<Verdict<Document>>> {
    let Some(part) = Part::of(stored, number) else {
        return Ok(None);
    };
    let policy = stored.location.folder.account().policy.clone();
    if needs_worker(part.entity) {
        let (raw, hidden) = daemon.pdf.text_of(call, &part).await?;
        call.reserve((raw.text.len() + hidden.len()) * MEMORY_PER_BYTE)
            .await;
        let screen = move || Some(orga_screen::screen_document(raw, &hidden, &policy, context));
        return call.compute(screen).await;
    }
    let Some(length) = orga_screen::readable_length(part.entity) else {
        return Ok(None);
    };
    let expected = length.min(part.entity.encoded_size as usize);
    call.reserve(expected * MEMORY_PER_BYTE).await;
    let entity = part.start(length).await?;
    call.compute(move || orga_screen::screen_attachment(entity, &policy, context))
        .await
}

/// Refuses to pass on the bytes of a recent attachment whose text has a one-time code. A PDF or a
/// long text is not read with its message, so the message's own mask does not tell.
pub(crate) async fn check_for_codes(
    daemon: &MailRead,
    call: &Call,
    message: &Opened<'_>,
    number: &str,
) -> Result<()> {
    let (stored, context) = (&message.stored, message.context);
    let key = (stored.location.reference(), number.to_owned());
    if !context.masks_codes(&stored.location.folder.account().policy)
        || daemon.without_codes.borrow().contains(&key)
    {
        return Ok(());
    }
    let has_code = match screen(daemon, call, stored, number, context).await {
        Ok(Some(Verdict::Shown { content, .. })) => !content.codes.is_empty(),
        Ok(Some(Verdict::Held { reasons, .. })) => reasons.contains(&Reason::VerificationCode),
        Ok(None) => false,
        Err(error) if error.code == Code::Unsupported => false,
        Err(error) => return Err(error),
    };
    if has_code {
        return Err(masked(&message.end_of_masks(call)));
    }
    let mut known = daemon.without_codes.borrow_mut();
    if known.len() == MAX_REMEMBERED {
        known.clear();
    }
    known.insert(key);
    Ok(())
}
