//! Turns a judged message into what the index stores. No I/O.

use std::sync::Arc;

use jiff::Timestamp;
use orga_api::outbox::neighbours::Arrival;
use orga_api::value::Address;
use orga_imap::Flags;
use orga_mime::Message;
use orga_screen::{Authorship, Codes, Document, Mail, Verdict};

use crate::arrival;
use crate::entry::{Entry, Judgement};
use crate::fingerprint::{Hashes, content_hash};
use crate::index::Packed;
use crate::index::entries::{Content, Record};
use crate::index::grams::{Field, Grams, Mark};
use crate::index::people::{Participant, Role};
use crate::judging::Judged;
use crate::stored::{Stored, masked_until};
use crate::text::address_key;

pub(super) struct RecordBuilder {
    uid: u32,
    flags: Flags,
    arrived: Timestamp,
    hashes: Hashes,
    judgement: Judgement,
    message: Arc<Message>,
    /// The message as the server has it, if it came whole.
    whole: Option<Arc<Message>>,
    is_in_junk: bool,
    can_be_shared: bool,
    owners: Vec<String>,
    grams: Grams,
    documents: Vec<(String, Packed)>,
    is_partly_read: bool,
}

impl RecordBuilder {
    /// Also gives back the message, for its attachments.
    pub(super) fn new(judged: Judged<'_>, is_in_plain_folder: bool) -> (Self, Stored<'_>) {
        let stored = judged.stored;
        let builder = Self {
            uid: stored.location.uid,
            flags: stored.flags,
            arrived: stored.arrived,
            hashes: judged.fingerprint.hashes,
            message: stored.message.clone(),
            whole: judged.fingerprint.whole,
            is_in_junk: stored.location.folder.role() == Some(orga_imap::Role::Junk),
            can_be_shared: is_in_plain_folder
                && stored.has_results()
                && !judged.judgement.facts.is_from_owner
                && !judged.judgement.provenance.context.released,
            judgement: judged.judgement,
            owners: stored.location.folder.account().owner_keys(),
            grams: Grams::default(),
            documents: Vec::new(),
            is_partly_read: false,
        };
        (builder, stored)
    }

    pub(super) fn with_document(mut self, part: String, verdict: &Verdict<Document>) -> Self {
        if let Some((mail, document)) = self.judgement.verdict.content().zip(verdict.content()) {
            add_text(
                &mut self.grams,
                Field::Documents,
                &document.text,
                &[&document.codes, &mail.codes],
            );
        }
        self.documents.push((part, Packed::new(verdict)));
        self
    }

    /// For a message with attachments that were left unread, and so may have any word.
    pub(super) fn partly_read(mut self) -> Self {
        self.grams.add_wildcard(Field::Documents);
        self.is_partly_read = true;
        self
    }

    pub(super) fn size_of_documents(&self) -> usize {
        self.documents.iter().map(|(_, packed)| packed.size).sum()
    }

    pub(super) fn into_record(mut self) -> Record {
        let (message, provenance) = (&self.message, self.judgement.provenance);
        let mut signals = arrival::signals(message);
        // A list marks all its mail as bulk.
        let is_automatic = signals.is_automatic && !signals.is_list;
        let shown = self.judgement.verdict.content();
        let is_owners = shown.is_some_and(|mail| mail.owner_verified)
            || matches!(
                provenance.context.authorship,
                Authorship::Owner | Authorship::NoteToSelf
            );
        let is_suspect = !is_owners && (shown.is_none() || self.is_in_junk);
        let mut participants = Vec::new();
        if let Some(mail) = shown {
            if !provenance.is_draft {
                participants = self.participants(mail, is_owners, is_automatic);
            }
            let is_owner = |one: &String| self.owners.contains(&address_key(one));
            let is_incoming =
                !is_owners && !provenance.is_draft && !self.judgement.facts.is_from_owner;
            let is_outgoing = is_owners && !provenance.is_draft && !is_automatic;
            let grams = &mut self.grams;
            grams.mark_if(
                is_incoming && !mail.bulk && !is_automatic && mail.to.iter().any(is_owner),
                Mark::ToOwner,
            );
            grams.mark_if(
                is_outgoing && !mail.to.iter().chain(&mail.cc).all(is_owner),
                Mark::ByOwner,
            );
            add_mail(grams, mail);
        } else {
            let domain = self
                .judgement
                .facts
                .sender_domain
                .as_deref()
                .unwrap_or_default();
            self.grams.add(Field::Sender, &format!("@{domain}"));
            self.grams.mark_if(true, Mark::Held);
            self.grams.mark_if(true, Mark::NoBulk);
            (signals, self.hashes.message_id) = (Arrival::default(), None);
        }
        self.hashes.content =
            (self.whole.take()).map(|whole| content_hash(self.hashes.header, &whole));
        let (written, identifiers) = (self.judgement.facts.date, message.identifiers());
        drop(self.message);
        let entry = Entry {
            judgement: self.judgement,
            hashes: self.hashes,
            signals,
            is_partly_read: self.is_partly_read,
        };
        let content = Content {
            entry: Packed::new(&entry),
            documents: self.documents,
            tokens: self.grams.into_tokens(),
            provenance,
            can_be_shared: self.can_be_shared,
            is_automatic,
            is_suspect,
            written: written.map_or(self.arrived, |date| date.min(self.arrived)),
            identifiers,
            participants,
        };
        Record {
            uid: self.uid,
            flags: self.flags,
            arrived: self.arrived,
            hashes: entry.hashes,
            content: Some(content),
        }
    }

    /// Everyone but the owner. Anyone can draw an out-of-office reply, so that is no writing to them.
    fn participants(&self, mail: &Mail, is_owners: bool, is_automatic: bool) -> Vec<Participant> {
        let is_written = is_owners && !is_automatic;
        let blind = self
            .message
            .mailboxes("bcc")
            .into_iter()
            .filter(|_| is_written);
        let blind = Vec::from_iter(blind.map(|one| one.address));
        let role = if is_written {
            Role::Addressee
        } else {
            Role::Other
        };
        let all = (mail.to.iter().chain(&mail.cc).map(|one| (one, role)))
            .chain(blind.iter().map(|one| (one, Role::Blind)))
            .chain((!is_owners).then_some((&mail.from, Role::Sender)));
        let has_code = |text: &str| mail.codes.mask(&mut text.to_owned());
        let mut participants = Vec::new();
        for (shown, role) in all {
            let (address, named) = (address_key(shown), shown.parse::<Address>().ok());
            let participant = |name: Option<&str>, is_masked: bool| Participant {
                address: address.clone(),
                name: name.unwrap_or_default().to_owned(),
                role,
                masked_until: is_masked.then(|| masked_until(self.arrived)),
            };
            if address.parse::<Address>().is_ok() && !self.owners.contains(&address) {
                let is_masked = has_code(shown);
                participants.push(participant(
                    named.as_ref().and_then(Address::name),
                    is_masked,
                ));
                participants
                    .extend((is_masked && !has_code(&address)).then(|| participant(None, false)));
            }
        }
        participants
    }
}

fn add_mail(grams: &mut Grams, mail: &Mail) {
    for field in [
        Field::Sender,
        Field::Recipients,
        Field::Subject,
        Field::Body,
    ] {
        for text in field.texts(mail) {
            add_text(grams, field, text, &[&mail.codes]);
        }
    }
    grams.mark_if(mail.bulk, Mark::Bulk);
    grams.mark_if(!mail.bulk, Mark::NoBulk);
    grams.mark_if(
        mail.attachments.iter().any(|one| !one.is_incidental),
        Mark::HasAttachment,
    );
}

/// A text is searched with its masks at first, and without them later.
fn add_text(grams: &mut Grams, field: Field, text: &str, codes: &[&Codes]) {
    grams.add(field, text);
    if codes.iter().any(|codes| !codes.is_empty()) {
        let mut masked = text.to_owned();
        for codes in codes {
            codes.mask(&mut masked);
        }
        grams.add(field, &masked);
    }
}
