//! An attachment's text, through the screen.

use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_screen::{Context, Document, Reason, Verdict};

use crate::daemon::MailRead;
use crate::part::Part;
use crate::reading::MEMORY_PER_BYTE;
use crate::screened::{Screened, masked};

/// So many attachments are remembered to have no code, which spares each chunk of a download the
/// reading of all of it.
const MAX_REMEMBERED: usize = 1000;

/// The part with this IMAP number. It is `unsupported` if it has no text.
pub(crate) async fn screen(
    daemon: &MailRead,
    call: &Call,
    message: &Screened<'_>,
    number: &str,
    context: Context,
) -> Result<Verdict<Document>> {
    let stored = &message.stored;
    let no_text = || {
        let mut listed = message
            .mail()
            .into_iter()
            .flat_map(|mail| &mail.attachments);
        let media_type = listed
            .find(|one| one.part == number)
            .map_or("unknown", |one| &one.media_type);
        Code::Unsupported
            .because(format!(
                "an attachment of type {media_type} cannot be read as text"
            ))
            .hint("Save it with --output, if you have `raw_attachments`.")
    };
    let part = Part::of(stored, number).ok_or_else(no_text)?;
    let policy = stored.location.folder.account().policy.clone();
    let has_pdf_name =
        (part.entity.file_name()).is_some_and(|name| name.trim().to_lowercase().ends_with(".pdf"));
    if part.entity.media_type == "application/pdf" || has_pdf_name {
        let (raw, hidden) = daemon.pdf.text_of(call, &part).await?;
        call.reserve((raw.text.len() + hidden.len()) * MEMORY_PER_BYTE)
            .await;
        return call
            .compute(move || orga_screen::screen_document(raw, &hidden, &policy, context))
            .await;
    }
    let length = orga_screen::readable_length(part.entity).ok_or_else(no_text)?;
    let expected = length.min(part.entity.encoded_size as usize);
    call.reserve(expected * MEMORY_PER_BYTE).await;
    let entity = part.start(length).await?;
    let verdict = call.compute(move || orga_screen::screen_attachment(entity, &policy, context));
    verdict.await?.ok_or_else(no_text)
}

/// Refuses to pass on the bytes of a recent attachment whose text has a one-time code. A PDF or a
/// long text is not read with its message, so the message's own mask does not tell.
pub(crate) async fn check_for_codes(
    daemon: &MailRead,
    call: &Call,
    message: &Screened<'_>,
    number: &str,
) -> Result<()> {
    let (stored, context) = (&message.stored, message.context);
    let key = (stored.location.reference(), number.to_owned());
    if !context.masks_codes(&stored.location.folder.account().policy)
        || daemon.without_codes.borrow().contains(&key)
    {
        return Ok(());
    }
    let has_code = match screen(daemon, call, message, number, context).await {
        Ok(Verdict::Shown { content, .. }) => content.is_masked,
        Ok(Verdict::Held { reasons, .. }) => reasons.contains(&Reason::VerificationCode),
        Err(error) if error.code == Code::Unsupported => false,
        Err(error) => return Err(error),
    };
    if has_code {
        return Err(masked(&call.format(stored.masked_until())));
    }
    let mut known = daemon.without_codes.borrow_mut();
    if known.len() == MAX_REMEMBERED {
        known.clear();
    }
    known.insert(key);
    Ok(())
}
