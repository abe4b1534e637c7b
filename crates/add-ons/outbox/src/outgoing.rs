//! A message as it would go out, and the review of it. No I/O.
//!
//! The review, the hash and the SMTP transaction are all made of one [`Outgoing`], so that none
//! of them can have anything that the others lack.

use jiff::ZonedDateTime;
use mail_parser::{HeaderValue, Message, MessageParser, MessagePart, MimeHeaders};
use orga_api::mail_draft::DraftId;
use orga_api::outbox::{Reviewed, ReviewedFile};
use orga_api::value::{Address, hex};
use orga_api::{Code, Error, KIB, Result};
use orga_screen::{escape_invisible, escape_invisible_in_lines};
use sha2::{Digest, Sha256};

/// The only header fields that go out, besides Date and Message-ID.
const KEPT: [&str; 9] = [
    "from",
    "to",
    "cc",
    "subject",
    "in-reply-to",
    "references",
    "mime-version",
    "content-type",
    "content-transfer-encoding",
];
/// A review shows the text of an attachment up to this size.
const SHOWN_FILE: usize = 64 * KIB;

pub(crate) struct Outgoing {
    pub(crate) from: Address,
    pub(crate) in_reply_to: Option<String>,
    pub(crate) own_copy: Option<Address>,
    to: Vec<Address>,
    cc: Vec<Address>,
    bcc: Vec<Address>,
    bytes: Vec<u8>,
}

impl Outgoing {
    /// Takes a message that Orga composed. Any other shape is refused, since a review could not
    /// show all of it.
    pub(crate) fn new(stored: &[u8], own_copy: Option<&Address>) -> Result<Self> {
        let header = MessageParser::new().parse_headers(stored);
        let header = header.ok_or_else(unreviewable)?;
        let mut outgoing = Self {
            from: addresses(header.from())?.pop().ok_or_else(unreviewable)?,
            in_reply_to: ids(header.in_reply_to()).pop(),
            own_copy: None,
            to: addresses(header.to())?,
            cc: addresses(header.cc())?,
            bcc: addresses(header.bcc())?,
            bytes: with_kept_fields(stored).ok_or_else(unreviewable)?,
        };
        let is_new = |own: &&Address| !outgoing.recipients().any(|one| one.same_mailbox(own));
        outgoing.own_copy = own_copy.filter(is_new).cloned();
        Ok(outgoing)
    }

    /// Whom it goes to, each once, less the owner's own copy.
    pub(crate) fn recipients(&self) -> impl Iterator<Item = &Address> {
        let all = || self.to.iter().chain(&self.cc).chain(&self.bcc);
        let is_first = move |(at, one): &(usize, &Address)| {
            !all().take(*at).any(|other| other.same_mailbox(one))
        };
        all().enumerate().filter(is_first).map(|(_, one)| one)
    }

    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes that go out.
    pub(crate) fn stamped(&self, message_id: &str, now: &ZonedDateTime) -> Vec<u8> {
        let date = now.strftime("%a, %d %b %Y %H:%M:%S %z");
        let stamp = format!("Date: {date}\r\nMessage-ID: {message_id}\r\n");
        [stamp.as_bytes(), &self.bytes].concat()
    }

    /// Of the draft's id, the envelope and the bytes.
    pub(crate) fn hash(&self, id: &DraftId) -> String {
        let mut digest = Sha256::new();
        digest.update(format!("{id}\n"));
        for recipient in self.recipients().chain(&self.own_copy) {
            digest.update(format!("{}\n", recipient.email()));
        }
        digest.update("\n");
        digest.update(&self.bytes);
        hex(&digest.finalize())
    }

    /// Its subject and its text, as a reader gets them.
    pub(crate) fn words(&self) -> Result<(String, String)> {
        words(&self.parsed()?)
    }

    pub(crate) fn review(&self, id: DraftId) -> Result<Reviewed> {
        let message = self.parsed()?;
        let (subject, body) = words(&message)?;
        let shown = |list: &[Address]| Vec::from_iter(list.iter().map(shown_address));
        let mut bcc = shown(&self.bcc);
        bcc.extend(self.own_copy.iter().map(shown_address));
        // mail-parser recodes text files, and a review gives their very bytes.
        let exact = orga_screen::Message::parse(&self.bytes);
        let files = (2..)
            .zip(message.parts.iter().skip(2))
            .map(|(number, part)| {
                let bytes = exact
                    .part(&format!("{number}"))
                    .and_then(|part| part.decoded());
                Ok(file(part, &bytes.ok_or_else(unreviewable)?))
            });
        Ok(Reviewed {
            hash: self.hash(&id),
            id,
            from: shown_address(&self.from),
            to: shown(&self.to),
            cc: shown(&self.cc),
            bcc,
            subject: escape_invisible(&subject),
            in_reply_to: self.in_reply_to.as_deref().map(escape_invisible),
            references: Vec::from_iter(
                ids(message.references())
                    .iter()
                    .map(|id| escape_invisible(id)),
            ),
            body: escape_invisible_in_lines(&body),
            attachments: files.collect::<Result<_>>()?,
            warning: None,
        })
    }

    fn parsed(&self) -> Result<Message<'_>> {
        (MessageParser::new().parse(&self.bytes)).ok_or_else(unreviewable)
    }
}

fn unreviewable() -> Error {
    Code::Unsupported
        .because("the message has a shape that a review cannot show in full")
        .hint("Send it from your mail app.")
}

/// `None` if a kept field is there twice, or a server could read the lines in another way.
fn with_kept_fields(stored: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(stored).ok().filter(|text| text.is_ascii())?;
    if text
        .split("\r\n")
        .any(|line| line.contains(['\r', '\n', '\0']))
    {
        return None;
    }
    let (header, body) = text.split_once("\r\n\r\n")?;
    let (mut kept, mut names, mut is_kept) = (Vec::new(), Vec::new(), false);
    for line in header.split("\r\n") {
        if !line.starts_with([' ', '\t']) {
            let name = line.split_once(':')?.0.to_ascii_lowercase();
            is_kept = KEPT.contains(&&*name);
            if is_kept && names.contains(&name) {
                return None;
            }
            names.push(name);
        }
        if is_kept {
            kept.extend([line, "\r\n"]);
        }
    }
    kept.extend(["\r\n", body]);
    Some(kept.concat().into_bytes())
}

fn addresses(field: Option<&mail_parser::Address<'_>>) -> Result<Vec<Address>> {
    let address = |one: &mail_parser::Addr<'_>| Address::new(one.name(), one.address()?).ok();
    (field.into_iter().flat_map(mail_parser::Address::iter))
        .map(|one| address(one).ok_or_else(unreviewable))
        .collect()
}

fn ids(field: &HeaderValue<'_>) -> Vec<String> {
    let bare = field.as_text_list().unwrap_or_default();
    bare.iter().map(|id| format!("<{id}>")).collect()
}

/// The text is the whole message, or the first part of one whose other parts are files.
fn words(message: &Message<'_>) -> Result<(String, String)> {
    let text = match &message.parts[..] {
        [only] => only,
        [_, first, files @ ..] if !files.iter().any(MessagePart::is_multipart) => first,
        _ => return Err(unreviewable()),
    };
    let body = (text.text_contents()).filter(|_| media_type(text) == "text/plain");
    let body = body.ok_or_else(unreviewable)?.replace("\r\n", "\n");
    let subject = message.subject().unwrap_or_default();
    Ok((subject.to_owned(), body.trim_end_matches('\n').to_owned()))
}

fn media_type(part: &MessagePart<'_>) -> String {
    part.content_type()
        .map_or("text/plain".to_owned(), |given| {
            format!("{}/{}", given.ctype(), given.subtype().unwrap_or_default())
        })
}

fn file(part: &MessagePart<'_>, bytes: &[u8]) -> ReviewedFile {
    let text = str::from_utf8(bytes).ok();
    let text = text.filter(|text| text.len() <= SHOWN_FILE && !text.contains('\0'));
    ReviewedFile {
        name: escape_invisible(part.attachment_name().unwrap_or_default()),
        media_type: escape_invisible(&media_type(part)),
        size: bytes.len(),
        sha256: hex(&Sha256::digest(bytes)),
        text: text.map(|text| escape_invisible_in_lines(&text.replace("\r\n", "\n"))),
    }
}

fn shown_address(address: &Address) -> String {
    escape_invisible(&address.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFT: &str = "Message-ID: <7@orga-mail-draft.internal>\r\nX-Orga-Draft: 1\r\n\
        From: robin@home.example\r\nTo: a@example.org,\r\n b@example.org\r\n\
        Bcc: c@example.org,\r\n A@example.org\r\nResent-To: d@example.org\r\nSubject: Hi\r\n\r\nText\r\n";

    fn hash(draft: &str) -> String {
        let outgoing = Outgoing::new(draft.as_bytes(), None).unwrap();
        outgoing.hash(&DraftId::from_number(7))
    }

    #[test]
    fn only_known_fields_go_out_and_each_recipient_is_named_once() {
        let outgoing = Outgoing::new(DRAFT.as_bytes(), None).unwrap();
        assert_eq!(
            String::from_utf8_lossy(&outgoing.bytes),
            "From: robin@home.example\r\nTo: a@example.org,\r\n b@example.org\r\nSubject: Hi\r\n\r\nText\r\n"
        );
        let recipients = Vec::from_iter(outgoing.recipients().map(Address::email));
        assert_eq!(
            recipients,
            ["a@example.org", "b@example.org", "c@example.org"]
        );
    }

    #[test]
    fn the_hash_changes_with_all_that_goes_out_and_with_nothing_else() {
        for (old, new) in [
            ("c@ex", "e@ex"),
            ("Text", "Text "),
            ("Hi", "Ho"),
            ("robin", "kim"),
        ] {
            assert_ne!(hash(&DRAFT.replace(old, new)), hash(DRAFT), "{old}");
        }
        assert_eq!(hash(&DRAFT.replace("d@ex", "e@ex")), hash(DRAFT));
    }

    #[test]
    fn what_a_review_could_not_show_is_refused() {
        for (old, new) in [
            ("Subject: Hi", "Subject: Hi\r\nSubject: Ho"),
            ("Subject: Hi", "Content-Type: text/html"),
            ("Text", "Text\n.\nMAIL FROM:<x@example.org>"),
            ("Text", "Text\r.\r"),
        ] {
            let outgoing = Outgoing::new(DRAFT.replace(old, new).as_bytes(), None);
            let review = outgoing.and_then(|one| one.review(DraftId::from_number(7)));
            assert_eq!(review.err(), Some(unreviewable()), "{new}");
        }
    }
}
