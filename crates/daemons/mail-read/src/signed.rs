//! Opaquely signed mail (S/MIME), whose text and attachments are inside its first part.

use std::sync::Arc;

use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_extract_protocol::{Content, Job, MAX_SIGNED};
use orga_mime::Message;

use crate::extract;
use crate::part::Part;
use crate::stored::Stored;

/// Base64 adds over a third, so a larger part has more than [`MAX_SIGNED`] in it.
const MAX_ENCODED: usize = MAX_SIGNED / 2 * 3;

/// How many bytes [`unwrap`] will fetch.
pub(crate) fn missing_bytes(message: &Message) -> usize {
    let envelope = message.signed_part().filter(|(_, entity)| entity.is_cut());
    envelope.map_or(0, |(_, entity)| entity.encoded_size as usize)
}

/// Puts what is signed in the place of its envelope, so that all else sees an ordinary message.
/// One that cannot be unwrapped is marked so that the screen holds it. False if it is gone.
pub(crate) async fn unwrap(call: &Call, stored: &mut Stored<'_>) -> Result<bool> {
    while let Some((number, _)) = stored.message.signed_part() {
        let content = match content(call, stored, &number).await {
            Err(error) if error.code == Code::NotFound => return Ok(false),
            other => other?,
        };
        let mut message = stored.message.clone();
        let unwrapped = move || {
            Arc::make_mut(&mut message).unwrap_signed(content.as_deref());
            message
        };
        stored.message = call.compute(unwrapped).await?;
    }
    Ok(true)
}

async fn content(call: &Call, stored: &Stored<'_>, number: &str) -> Result<Option<Vec<u8>>> {
    let is_whole = |part: &Part<'_>| {
        !stored.has_unknown_parts && part.entity.encoded_size <= MAX_ENCODED as u64
    };
    let Some(part) = Part::of(stored, number).filter(is_whole) else {
        return Ok(None);
    };
    let item = extract::run(call, &part, Job::Unwrap).await?.pop();
    Ok(match item.map(|item| item.content) {
        Some(Ok(Content::Bytes(content))) => Some(content),
        _ => None,
    })
}
