//! What an owner is shown of a message before approving it. No I/O.

use orga_api::mail_draft::DraftId;
use orga_api::outbox::{Reviewed, ReviewedFile};
use orga_api::value::{Address, hex};
use orga_api::{KIB, Result};
use orga_mime::Entity;
use orga_text::{escape_invisible, escape_invisible_in_lines};
use sha2::{Digest, Sha256};

use crate::html;
use crate::outgoing::{Outgoing, ids};
use crate::parts::{Parts, text_of, unreviewable};

/// A review shows the text of an attachment up to this size.
const MAX_SHOWN_FILE: usize = 64 * KIB;

pub(crate) fn of(mail: &Outgoing, id: DraftId) -> Result<Reviewed> {
    let header = mail.header()?;
    let message = orga_mime::Message::parse(&mail.bytes);
    let parts = Parts::of(&message.root)?;
    let pictures = parts.pictures.iter().map(|part| file(part, true));
    let attachments = parts.attachments.iter().map(|part| file(part, false));
    let references = ids(header.references());
    Ok(Reviewed {
        hash: mail.hash(&id),
        id,
        from: shown(&mail.from),
        to: mail.to.iter().map(shown).collect(),
        cc: mail.cc.iter().map(shown).collect(),
        bcc: mail
            .bcc
            .iter()
            .chain(&mail.copy_to_self)
            .map(shown)
            .collect(),
        subject: escape_invisible(header.subject().unwrap_or_default()),
        in_reply_to: mail.in_reply_to.as_deref().map(escape_invisible),
        references: references.iter().map(|id| escape_invisible(id)).collect(),
        body: escape_invisible_in_lines(&text_of(parts.text)?),
        html: (parts.html.map(text_of).transpose()?).map(|source| html::review(&source)),
        attachments: pictures.chain(attachments).collect::<Result<_>>()?,
        warning: None,
    })
}

fn file(part: &Entity, inline: bool) -> Result<ReviewedFile> {
    let bytes = part.decoded().ok_or_else(unreviewable)?;
    let text = str::from_utf8(&bytes).ok();
    let text = text.filter(|text| text.len() <= MAX_SHOWN_FILE && !text.contains('\0'));
    Ok(ReviewedFile {
        name: escape_invisible(&part.file_name().unwrap_or_default()),
        media_type: escape_invisible(&part.media_type),
        size: bytes.len(),
        sha256: hex(&Sha256::digest(&bytes)),
        inline,
        text: text.map(|text| escape_invisible_in_lines(&text.replace("\r\n", "\n"))),
    })
}

fn shown(address: &Address) -> String {
    escape_invisible(&address.to_string())
}
