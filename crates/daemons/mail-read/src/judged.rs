//! A message after the screen, and the forms in which replies give it.

use jiff::{SignedDuration, Timestamp};
use orga_api::mail_read::{AttachmentEntry, Held, Invitation, Item, Message, Summary};
use orga_api::value::Address;
use orga_api::{Code, Error};
use orga_daemon::Call;
use orga_ical::Moment;

use orga_screen::{Context, Disposition, Links, Mail, Reason, Verdict};

use crate::MailRead;
use crate::stored::Stored;

pub(crate) struct Judged<'a> {
    pub(crate) stored: Stored<'a>,
    pub(crate) verdict: Verdict<Mail>,
    pub(crate) context: Context,
}

impl Judged<'_> {
    /// What an agent may see of it. `None` if it is held.
    pub(crate) fn mail(&self) -> Option<&Mail> {
        match &self.verdict {
            Verdict::Shown { content, .. } => Some(content),
            Verdict::Held { .. } => None,
        }
    }

    /// All that an agent may know of it, were it held for these reasons.
    pub(crate) fn as_held(
        &self,
        call: &Call,
        disposition: Disposition,
        reasons: Vec<String>,
    ) -> Held {
        Held {
            reference: self.stored.location.reference().to_string(),
            date: call.format(self.stored.arrived),
            disposition: disposition.as_str().to_owned(),
            reasons,
            sender_domain: self.stored.message.sender_domain(),
        }
    }

    fn present<T>(&self, call: &Call, shown: impl FnOnce(&Mail, Vec<String>) -> T) -> Item<T> {
        let reasons = names(self.verdict.reasons());
        match self.mail() {
            Some(mail) => Item::Shown(shown(mail, reasons)),
            None => Item::Held(self.as_held(call, self.verdict.disposition(), reasons)),
        }
    }

    pub(crate) fn summary(
        &self,
        daemon: &MailRead,
        call: &Call,
        with_folder: bool,
    ) -> Item<Summary> {
        let Stored {
            location, flags, ..
        } = &self.stored;
        let account = location.place.account();
        self.present(call, |mail, reasons| {
            let is_from_owner = (mail.from.parse::<Address>()).is_ok_and(|from| {
                account
                    .owner_addresses
                    .iter()
                    .any(|own| own.same_mailbox(&from))
            });
            Summary {
                reference: location.reference().to_string(),
                account: daemon.accounts.label(call, account),
                folder: with_folder.then(|| location.place.name()),
                date: call.format(self.stored.arrived),
                from: mail.from.clone(),
                to: if is_from_owner || self.context.own_folder {
                    mail.to.clone()
                } else {
                    Vec::new()
                },
                subject: mail.subject.clone(),
                preview: orga_screen::preview(&mail.text),
                unread: !flags.seen,
                flagged: flags.flagged,
                answered: flags.answered,
                bulk: mail.bulk,
                attachments: Some(mail.attachments.len()).filter(|count| *count > 0),
                owner_verified: mail.owner_verified,
                reasons,
            }
        })
    }

    /// The message in full, with the page of its text that `page` picks.
    pub(crate) fn message(
        &self,
        daemon: &MailRead,
        call: &Call,
        page: impl FnOnce(&str) -> Page,
    ) -> Item<Message> {
        let Stored {
            location,
            arrived,
            message,
            ..
        } = &self.stored;
        let differs =
            |sent: &Timestamp| sent.duration_since(*arrived).abs() > SignedDuration::from_hours(1);
        self.present(call, |mail, reasons| {
            let Page { text, next_offset } = page(&mail.text);
            Message {
                reference: location.reference().to_string(),
                account: daemon.accounts.label(call, location.place.account()),
                folder: location.place.name(),
                message_id: mail.message_id.clone(),
                references: mail.references.clone(),
                date: call.format(*arrived),
                sent: message.date().filter(differs).map(|sent| call.format(sent)),
                from: mail.from.clone(),
                to: mail.to.clone(),
                cc: mail.cc.clone(),
                reply_to: mail.reply_to.clone(),
                subject: mail.subject.clone(),
                text,
                next_offset,
                truncated: mail.truncated || self.stored.has_unknown_parts,
                attachments: mail.attachments.iter().map(entry).collect(),
                invitation: mail
                    .calendar
                    .as_deref()
                    .and_then(|source| self.invitation(call, source)),
                hidden_text_removed: mail.hidden_text_removed,
                owner_verified: mail.owner_verified,
                reasons,
            }
        })
    }

    fn invitation(&self, call: &Call, source: &str) -> Option<Invitation> {
        let event = orga_ical::invitation(source, call.zone())?;
        let fields = [&event.method, &event.summary, &event.location]
            .map(|text| text.as_deref().unwrap_or(""));
        let policy = &self.stored.location.place.account().policy;
        let Verdict::Shown { content, .. } =
            orga_screen::screen_fields(&fields, Links::AsInMail, policy, self.context)
        else {
            return None;
        };
        let [method, summary, location] = <[String; 3]>::try_from(content).ok()?.map(Some);
        let format = |moment| match moment {
            Moment::Date(date) => date.to_string(),
            Moment::Instant(instant) => call.format(instant),
        };
        Some(Invitation {
            method,
            summary,
            start: format(event.start),
            end: format(event.end),
            location,
        })
    }
}

fn entry(attachment: &orga_screen::Attachment) -> AttachmentEntry {
    AttachmentEntry {
        part: attachment.part.clone(),
        name: attachment.name.clone(),
        media_type: attachment.media_type.clone(),
        size: attachment.size,
    }
}

pub(crate) fn names(reasons: &[Reason]) -> Vec<String> {
    reasons
        .iter()
        .map(|reason| reason.as_str().to_owned())
        .collect()
}

/// The refusal for content that is held.
pub(crate) fn withheld(what: &str, disposition: Disposition, reasons: &[Reason]) -> Error {
    let (disposition, reasons) = (disposition.as_str(), names(reasons).join(", "));
    Code::Denied
        .because(format!("{what} is held ({disposition}: {reasons})"))
        .hint("Tell the owner, who can let the message through with `orga release REF`.")
}

/// A stretch of a text, counted in characters.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Page {
    pub(crate) text: String,
    pub(crate) next_offset: Option<usize>,
}

impl Page {
    pub(crate) fn of(text: &str, offset: usize, max_chars: usize) -> Self {
        let mut rest = text.chars().skip(offset);
        Self {
            text: rest.by_ref().take(max_chars).collect(),
            next_offset: rest.next().map(|_| offset + max_chars),
        }
    }
}
