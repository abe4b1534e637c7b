//! The forms in which replies give a screened message.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use orga_api::Result;
use orga_api::mail_read::{AttachmentEntry, Held, Invitation, Item, Message, Summary};
use orga_api::value::{Address, Page, format_time};
use orga_daemon::Call;
use orga_ical::Moment;
use orga_screen::{Context, Disposition, Links, Mail, Policy, screen_fields};

use crate::daemon::MailRead;
use crate::screened::{Screened, names};
use crate::stored::Stored;

/// However small `max_chars` is, a header field gets this many characters. The screen cuts a
/// subject to the same length.
const FIELD_CHARS: usize = 1000;
/// What an entry of a list counts as, at least, so that many short ones are bounded too.
const ENTRY_CHARS: usize = 25;

impl Screened<'_> {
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
            sender_domain: orga_screen::sender_domain(&self.stored.message),
        }
    }

    pub(crate) fn held(&self, call: &Call) -> Held {
        let reasons = names(self.verdict.reasons());
        self.as_held(call, self.verdict.disposition(), reasons)
    }

    pub(crate) fn summary(
        &self,
        daemon: &MailRead,
        call: &Call,
        with_folder: bool,
    ) -> Item<Summary> {
        let Some(mail) = self.mail() else {
            return Item::Held(self.held(call));
        };
        let Stored {
            location, flags, ..
        } = &self.stored;
        let account = location.folder.account();
        let is_from_owner = (mail.from.parse::<Address>())
            .is_ok_and(|from| (account.owner_addresses.iter()).any(|own| own.same_mailbox(&from)));
        Item::Shown(Summary {
            reference: location.reference().to_string(),
            account: daemon.accounts.label(call, account),
            folder: with_folder.then(|| location.folder.name()),
            date: call.format(self.stored.arrived),
            from: mail.from.clone(),
            to: if is_from_owner || self.context.own_folder {
                Bound::new(FIELD_CHARS).texts(&mail.to)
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
            reasons: names(self.verdict.reasons()),
        })
    }

    /// The message in full, with the page of its text that `page` picks.
    pub(crate) async fn message(
        &self,
        daemon: &MailRead,
        call: &Call,
        max_chars: usize,
        page: impl FnOnce(&str) -> Page + Send + 'static,
    ) -> Result<Item<Message>> {
        let Stored {
            location,
            arrived,
            message,
            has_unknown_parts,
            ..
        } = &self.stored;
        let account = location.folder.account();
        let (policy, context, zone) = (account.policy.clone(), self.context, call.zone().clone());
        let content = self.compute(call, move |mail| {
            let calendar = mail.calendar.as_deref();
            let invitation =
                calendar.and_then(|source| invitation(source, &policy, context, &zone));
            content(mail, page(&mail.text), invitation, max_chars)
        });
        let Some(content) = content.await? else {
            return Ok(Item::Held(self.held(call)));
        };
        let differs =
            |sent: &Timestamp| sent.duration_since(*arrived).abs() > SignedDuration::from_hours(1);
        Ok(Item::Shown(Message {
            reference: location.reference().to_string(),
            account: daemon.accounts.label(call, account),
            folder: location.folder.name(),
            date: call.format(*arrived),
            sent: message.date().filter(differs).map(|sent| call.format(sent)),
            truncated: content.truncated || *has_unknown_parts,
            reasons: names(self.verdict.reasons()),
            ..content
        }))
    }
}

/// The fields that the sender wrote.
fn content(mail: &Mail, page: Page, invitation: Option<Invitation>, max_chars: usize) -> Message {
    let mut bound = Bound::new(max_chars);
    let attachments = mail.attachments.iter().map(|one| AttachmentEntry {
        part: one.part.clone(),
        name: one.name.clone(),
        media_type: one.media_type.clone(),
        size: one.size,
    });
    Message {
        message_id: mail.message_id.clone(),
        references: bound.texts(&mail.references),
        from: mail.from.clone(),
        to: bound.texts(&mail.to),
        cc: bound.texts(&mail.cc),
        reply_to: bound.texts(&mail.reply_to),
        subject: mail.subject.clone(),
        text: page.text,
        next_offset: page.next_offset,
        attachments: bound.list(attachments, |one| {
            one.name.as_ref().map_or(0, |name| name.chars().count()) + one.media_type.len()
        }),
        invitation: invitation.map(|whole| Invitation {
            method: bound.text(whole.method),
            summary: bound.text(whole.summary),
            location: bound.text(whole.location),
            ..whole
        }),
        hidden_text_removed: mail.hidden_text_removed,
        owner_verified: mail.owner_verified,
        truncated: mail.truncated || bound.has_cut,
        ..Message::default()
    }
}

fn invitation(
    source: &str,
    policy: &Policy,
    context: Context,
    zone: &TimeZone,
) -> Option<Invitation> {
    let event = orga_ical::invitation(source, zone)?;
    let fields =
        [&event.method, &event.summary, &event.location].map(|text| text.as_deref().unwrap_or(""));
    let shown = screen_fields(&fields, Links::AsInMail, policy, context).shown()?;
    let [method, summary, location] = <[String; 3]>::try_from(shown).ok()?.map(Some);
    let format = |moment| match moment {
        Moment::Date(date) => date.to_string(),
        Moment::Instant(instant) => format_time(instant, zone),
    };
    Some(Invitation {
        method,
        summary,
        start: format(event.start),
        end: format(event.end),
        location,
    })
}

/// Cuts each field to `max_chars`, so that no sender can flood a reply.
struct Bound {
    max_chars: usize,
    has_cut: bool,
}

impl Bound {
    fn new(max_chars: usize) -> Self {
        let has_cut = false;
        Self { max_chars, has_cut }
    }

    fn text(&mut self, text: Option<String>) -> Option<String> {
        let page = Page::of(&text?, 0, self.max_chars);
        self.has_cut |= page.next_offset.is_some();
        Some(page.text)
    }

    fn texts(&mut self, texts: &[String]) -> Vec<String> {
        self.list(texts.iter().cloned(), |text| text.chars().count())
    }

    /// An entry is given whole or not at all, since half an address would be another one.
    fn list<T>(&mut self, entries: impl Iterator<Item = T>, chars: impl Fn(&T) -> usize) -> Vec<T> {
        let (room, mut used) = (self.max_chars.max(FIELD_CHARS), 0);
        let kept = Vec::from_iter(entries.take_while(|entry| {
            used += chars(entry).max(ENTRY_CHARS);
            used <= room
        }));
        self.has_cut |= used > room;
        kept
    }
}

/// About the most memory that a reply with so many whole messages takes: up to four bytes for each
/// character, and a second copy while it is serialised.
pub(crate) fn reply_memory(messages: usize, max_chars: usize) -> usize {
    messages * max_chars * 8
}
