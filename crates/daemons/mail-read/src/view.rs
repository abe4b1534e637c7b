//! The forms in which replies give a screened message.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use orga_api::Result;
use orga_api::mail_read::{AttachmentEntry, Held, Invitation, Item, Message, Summary};
use orga_api::value::{Address, Page, cut, cut_list, format_time};
use orga_daemon::Call;
use orga_ical::Moment;
use orga_screen::{Context, Disposition, Links, Mail, Policy, screen_fields};

use crate::daemon::MailRead;
use crate::screened::{Screened, names};
use crate::stored::Stored;

/// However small `max_chars` is, a list gets this many characters, which is also the most that the
/// screen leaves of a subject. Callers ask for one character to get only the header.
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
        let mut to = Vec::new();
        if is_from_owner || self.context.own_folder {
            to.clone_from(&mail.to);
            cut_list(&mut to, FIELD_CHARS, |one| entry_chars(one));
        }
        Item::Shown(Summary {
            reference: location.reference().to_string(),
            account: daemon.accounts.label(call, account),
            folder: with_folder.then(|| location.folder.name()),
            date: call.format(self.stored.arrived),
            from: mail.from.clone(),
            to,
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

/// The fields that the sender wrote, each within `max_chars`, so that nobody can flood a reply.
fn content(mail: &Mail, page: Page, invitation: Option<Invitation>, max_chars: usize) -> Message {
    let attachments = mail.attachments.iter().map(|one| AttachmentEntry {
        part: one.part.clone(),
        name: one.name.clone(),
        media_type: one.media_type.clone(),
        size: one.size,
    });
    let mut message = Message {
        message_id: mail.message_id.clone(),
        references: mail.references.clone(),
        from: mail.from.clone(),
        to: mail.to.clone(),
        cc: mail.cc.clone(),
        reply_to: mail.reply_to.clone(),
        subject: mail.subject.clone(),
        text: page.text,
        next_offset: page.next_offset,
        attachments: attachments.collect(),
        invitation,
        hidden_text_removed: mail.hidden_text_removed,
        owner_verified: mail.owner_verified,
        ..Message::default()
    };
    message.truncated = bound(&mut message, max_chars) || mail.truncated;
    message
}

/// Says whether it left anything out.
fn bound(message: &mut Message, max_chars: usize) -> bool {
    let room = max_chars.max(FIELD_CHARS);
    let mut has_cut = cut_list(&mut message.attachments, room, |one| {
        entry_chars(one.name.as_deref().unwrap_or_default()) + one.media_type.len()
    });
    let Message {
        references,
        to,
        cc,
        reply_to,
        ..
    } = message;
    for list in [references, to, cc, reply_to] {
        has_cut |= cut_list(list, room, |one| entry_chars(one));
    }
    if let Some(event) = &mut message.invitation {
        let texts = [&mut event.method, &mut event.summary, &mut event.location];
        for text in texts.into_iter().flatten() {
            has_cut |= cut(text, max_chars);
        }
    }
    has_cut
}

fn entry_chars(entry: &str) -> usize {
    entry.chars().count().max(ENTRY_CHARS)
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

/// About the most memory that a reply with so many whole messages takes: up to four bytes for each
/// character, and a second copy while it is serialised.
pub(crate) fn reply_memory(messages: usize, max_chars: usize) -> usize {
    messages * max_chars * 8
}
