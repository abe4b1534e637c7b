//! A reply that answers its original's invitation (RFC 6047). No I/O.

use jiff::Timestamp;
use orga_api::Result;
use orga_api::mail_draft::Rsvp;
use orga_api::mail_read::Original;
use orga_api::value::{Address, invalid};
use orga_ical::{Answer, Person};

use crate::content::{Attachment, Content, Senders};
use crate::original::{address, prefixed};

pub(crate) struct Answering {
    pub(crate) rsvp: Rsvp,
    /// Whether the caller has chosen the sender.
    pub(crate) has_from: bool,
    pub(crate) now: Timestamp,
}

impl Answering {
    /// Turns a reply to `original` into the answer to its organizer.
    pub(crate) fn apply(
        self,
        content: &mut Content,
        original: &Original,
        senders: &Senders,
        warnings: &mut Vec<&'static str>,
    ) -> Result<()> {
        let invitation = original.invitation.as_ref().ok_or_else(|| {
            invalid("--rsvp: this message has no invitation").hint("`show` says if one has.")
        })?;
        let (answer, prefix, sentence) = match self.rsvp {
            Rsvp::Accept => (Answer::Accepted, "Accepted:", "I accept this invitation."),
            Rsvp::Tentative => (
                Answer::Tentative,
                "Tentative:",
                "I tentatively accept this invitation.",
            ),
            Rsvp::Decline => (Answer::Declined, "Declined:", "I decline this invitation."),
        };
        let own = [&content.from, &senders.main].into_iter();
        let own = Vec::from_iter(own.chain(&senders.aliases).chain(&senders.owner_addresses));
        let candidates = Vec::from_iter(own.iter().map(|one| Person {
            name: one.name().or(senders.main.name()).map(str::to_owned),
            address: one.email().to_owned(),
            answer: None,
        }));
        let reply = orga_ical::reply(&original.calendar, &candidates, answer, self.now)
            .map_err(|error| invalid(format!("--rsvp: {error}")).hint("Reply without --rsvp."))?;

        // The caller will see the recipient, so it is the organizer as the screen shows them.
        let is_organizer = |one: &Address| one.email().eq_ignore_ascii_case(&reply.organizer);
        let organizer = invitation.organizer.as_deref().and_then(address);
        let organizer = (organizer.filter(is_organizer))
            .ok_or_else(|| invalid("--rsvp: the organizer has no usable mail address"))?;
        content.to = vec![organizer];

        match reply.invited.map(|at| senders.choose(own[at])) {
            Some(Ok(invited)) if !self.has_from || invited == content.from => {
                content.from = invited
            }
            Some(_) => warnings.push(
                "The answer is for another address of the owner's than it comes from, so the \
                 organizer's calendar may ignore it.",
            ),
            None => warnings.push(
                "The invitation does not list the owner, so the organizer's calendar may ignore \
                 the answer.",
            ),
        }
        if reply.has_unanswered {
            warnings.push("The calendar file has other events, which are not answered.");
        }
        if content.has_original_subject {
            let summary = invitation
                .summary
                .as_ref()
                .filter(|it| !it.contains("[link:"));
            let title = summary.unwrap_or(&original.subject).split_whitespace();
            content.subject = Some(prefixed(prefix, &[], &Vec::from_iter(title).join(" "))?);
        }
        content.writing.body.get_or_insert(sentence.parse()?);
        content.attachments.push(Attachment {
            name: "reply.ics".parse()?,
            media_type: Some("text/calendar".parse()?),
            charset: Some("utf-8".parse()?),
            parameters: vec![("method", "REPLY".to_owned())],
            content_id: None,
            data: reply.calendar.into_bytes(),
        });
        Ok(())
    }
}
