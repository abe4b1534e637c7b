//! A message as it would go out. No I/O.
//!
//! The review, the hash and the SMTP transaction are all made of one [`Outgoing`], so that none
//! of them can have anything that the others lack.

use jiff::ZonedDateTime;
use mail_parser::{HeaderValue, Message, MessageParser};
use orga_api::Result;
use orga_api::mail_draft::DraftId;
use orga_api::value::{Address, hex};
use sha2::{Digest, Sha256};

use crate::parts::{Parts, text_of, unreviewable};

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

pub(crate) struct Outgoing {
    pub(crate) from: Address,
    pub(crate) in_reply_to: Option<String>,
    pub(crate) copy_to_self: Option<Address>,
    pub(crate) to: Vec<Address>,
    pub(crate) cc: Vec<Address>,
    pub(crate) bcc: Vec<Address>,
    pub(crate) bytes: Vec<u8>,
}

impl Outgoing {
    /// Takes a message that Orga composed. Any other shape is refused, since a review could not
    /// show all of it.
    pub(crate) fn new(stored: &[u8], copy_to_self: Option<&Address>) -> Result<Self> {
        let header = MessageParser::new().parse_headers(stored);
        let header = header.ok_or_else(unreviewable)?;
        let mut outgoing = Self {
            from: addresses(header.from())?.pop().ok_or_else(unreviewable)?,
            in_reply_to: ids(header.in_reply_to()).pop(),
            copy_to_self: None,
            to: addresses(header.to())?,
            cc: addresses(header.cc())?,
            bcc: addresses(header.bcc())?,
            bytes: with_kept_fields(stored).ok_or_else(unreviewable)?,
        };
        let is_new = |own: &&Address| !outgoing.recipients().any(|one| one.same_mailbox(own));
        outgoing.copy_to_self = copy_to_self.filter(is_new).cloned();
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

    /// The bytes that go out.
    pub(crate) fn stamped(&self, message_id: &str, now: &ZonedDateTime) -> Vec<u8> {
        let date = now.strftime("%a, %d %b %Y %H:%M:%S %z");
        let stamp = format!("Date: {date}\r\nMessage-ID: {message_id}\r\n");
        [stamp.as_bytes(), &self.bytes].concat()
    }

    /// What goes out, with its blind recipients, as a mail app files it in Sent.
    pub(crate) fn copy_for_sent(&self, message_id: &str, now: &ZonedDateTime) -> String {
        let blind = Vec::from_iter(self.bcc.iter().map(Address::email)).join(",\r\n ");
        let field = match blind.is_empty() {
            true => String::new(),
            false => format!("Bcc: {blind}\r\n"),
        };
        field + &String::from_utf8_lossy(&self.stamped(message_id, now))
    }

    /// The hash of the draft's id, the envelope and the bytes.
    pub(crate) fn hash(&self, id: &DraftId) -> String {
        let mut digest = Sha256::new();
        digest.update(format!("{id}\n"));
        for recipient in self.recipients().chain(&self.copy_to_self) {
            digest.update(format!("{}\n", recipient.email()));
        }
        digest.update("\n");
        digest.update(&self.bytes);
        hex(&digest.finalize())
    }

    /// Its subject and its plain text, as a reader gets them.
    pub(crate) fn subject_and_text(&self) -> Result<(String, String)> {
        let subject = self.header()?.subject().unwrap_or_default().to_owned();
        let message = orga_mime::Message::parse(&self.bytes);
        Ok((subject, text_of(Parts::of(&message.root)?.text)?))
    }

    pub(crate) fn header(&self) -> Result<Message<'_>> {
        (MessageParser::new().parse_headers(&self.bytes)).ok_or_else(unreviewable)
    }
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

pub(crate) fn ids(field: &HeaderValue<'_>) -> Vec<String> {
    let bare = field.as_text_list().unwrap_or_default();
    bare.iter().map(|id| format!("<{id}>")).collect()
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
    fn a_repeated_field_and_a_bare_line_end_are_refused() {
        for (old, new) in [
            ("Subject: Hi", "Subject: Hi\r\nSubject: Ho"),
            ("Text", "Text\n.\nMAIL FROM:<x@example.org>"),
            ("Text", "Text\r.\r"),
        ] {
            let outgoing = Outgoing::new(DRAFT.replace(old, new).as_bytes(), None);
            assert_eq!(outgoing.err(), Some(unreviewable()), "{new}");
        }
    }
}
