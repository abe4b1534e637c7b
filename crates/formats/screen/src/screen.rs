//! The entry points: read, judge, and give a verdict.

use crate::body::{self, Attachment, Body, Kind};
use crate::codes::Codes;
use crate::judge::{self, Findings, Origin, attachments, sender};
use crate::links::{Links, has_full_link};
use crate::reader::Reader;
use crate::unsubscribe::Unsubscribe;
use crate::verdict::{Context, Policy, Verdict};
use orga_mime::Message;
use orga_mime::address::MAX_MAILBOXES;
use orga_mime::header::decode_words;
use orga_mime::{Entity, MAX_DEPTH, uuencode};
use orga_text::{shorten, tidy};
use serde::{Deserialize, Serialize};

const MAX_SUBJECT: usize = 1000;
/// So many bytes of an attachment, as UTF-8, are judged with its mail. Opening it judges more.
const MAX_JUDGED_WITH_MAIL: usize = 1 << 20;
/// Of a mail inside an attached mail, which is never shown, this many bytes are judged.
/// Each level is a copy, so without a limit nesting would multiply the memory needed.
const MAX_INNER_MAIL: usize = 64 * 1024;

/// A message as the agent may see it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mail {
    /// With its angle brackets.
    pub message_id: Option<String>,
    /// References, or In-Reply-To where there are none: what a reply has to continue.
    pub references: Vec<String>,
    /// `Name <a@b>` or `a@b`, like every address here. Empty if there is no sender.
    pub from: String,
    /// The recipients, with groups flattened.
    pub to: Vec<String>,
    /// Those who got a copy.
    pub cc: Vec<String>,
    /// Where the sender wants replies.
    pub reply_to: Vec<String>,
    /// Where the sender wants replies to all, by Mail-Followup-To.
    pub followup_to: Vec<String>,
    /// One line.
    pub subject: String,
    /// The body as a reader sees it.
    pub text: String,
    /// Every part that is not the body, inline pictures and invitations included.
    pub attachments: Vec<Attachment>,
    /// The source of the first calendar part. It is not cleaned, and only its start was judged:
    /// pass what is shown of it through [`screen_fields`].
    pub calendar: Option<String>,
    /// That of its [`Unsubscribe`]. It is not cleaned or judged, and so must not be shown.
    pub unsubscribe_address: Option<String>,
    /// Words that a reader would not see were left out.
    pub hidden_text_removed: bool,
    /// The provider vouches that an owner sent it.
    pub owner_verified: bool,
    /// A check of its sender failed, even if a list or a forwarder may be the cause.
    pub has_failed_authentication: bool,
    /// It went to a list, or a program sent it.
    pub bulk: bool,
    /// Part of it was not fetched, or is past a limit.
    pub truncated: bool,
    /// Its one-time codes, if it is recent.
    pub codes: Codes,
}

impl Mail {
    /// Masks its codes in every field but `calendar`.
    pub fn mask(&mut self) {
        let codes = &self.codes;
        let files = self.attachments.iter_mut();
        let names = files.flat_map(|one| one.name.iter_mut().chain([&mut one.media_type]));
        let lists = [
            &mut self.to,
            &mut self.cc,
            &mut self.reply_to,
            &mut self.followup_to,
        ];
        let texts = [&mut self.from, &mut self.subject, &mut self.text];
        for text in texts
            .into_iter()
            .chain(lists.into_iter().flatten())
            .chain(names)
        {
            codes.mask(text);
        }
        // A masked identifier would name no message.
        self.message_id.take_if(|id| codes.mask(id));
        self.references.retain_mut(|id| !codes.mask(id));
    }
}

/// Screens a message, judging whichever of its bodies are there.
pub fn screen_mail(message: &Message, policy: &Policy, context: Context) -> Verdict<Mail> {
    let mut verdict = judge_mail(message, policy, context, || true);
    if let Verdict::Shown { content, .. } = &mut verdict {
        content.mask();
    }
    verdict
}

/// The same for a verdict that is kept: its codes are found, and left for [`Mail::mask`].
///
/// It stops judging a long text once `is_wanted` has turned false for good. The message is then
/// held as one that could not be processed.
pub fn judge_mail(
    message: &Message,
    policy: &Policy,
    context: Context,
    is_wanted: impl Fn() -> bool + 'static,
) -> Verdict<Mail> {
    let mut reader = Reader::new(policy, Links::AsInMail);
    reader.evidence.is_wanted = Some(Box::new(is_wanted));
    reader.codes = context.masks_codes(policy).then(Codes::default);
    let mut mail = read_mail(message, 0, &mut reader);
    let mut findings = Findings::default();
    let origin = sender::check(message, policy, context.authorship, &mut findings);
    mail.owner_verified = origin.is_verified_owner;
    mail.has_failed_authentication = origin.has_failed_authentication;
    // One text, since an instruction can start in one of these and end in the next.
    let heading = format!("{}\n\n{}\n\n", mail.from, mail.subject);
    mail.text.insert_str(0, &heading);
    judge::content(
        &mail.text,
        &reader.evidence,
        &origin,
        &policy.owner_names,
        &mut findings,
    );
    mail.text.replace_range(..heading.len(), "");
    mail.codes = reader.codes.unwrap_or_default();
    findings.verdict(mail, policy, context)
}

/// All of a message's text, with its attachments, what it hides and its other versions, for an owner who decides on
/// a release. Nothing is judged.
pub fn text_for_owner(message: &Message, policy: &Policy) -> String {
    let mut reader = Reader::new(policy, Links::AsInMail);
    let mut text = Body::read(&message.root, 0, &mut reader).text;
    for (listed, entity) in body::attachments(&message.root) {
        let name = listed.name.unwrap_or(listed.media_type);
        text += &format!("\n\n[Attachment {}: {name}]", listed.part);
        if let Some(kind) = kind_read_with_mail(entity) {
            let read = |reader: &mut Reader| read_attachment(entity, kind, 1, reader);
            text.extend(["\n", &reader.within(MAX_JUDGED_WITH_MAIL, read).0]);
        }
    }
    let evidence = &reader.evidence;
    for (heading, more) in [
        ("Hidden", &evidence.hidden),
        ("In invisible characters", &evidence.smuggled),
        ("In another version of the mail", &evidence.alternatives),
    ] {
        if !more.trim().is_empty() {
            text += &format!("\n\n[{heading}]\n{}", tidy(more));
        }
    }
    text
}

/// Screens an event's texts together, for injection only, and gives one text for each.
pub fn screen_fields(
    fields: &[&str],
    links: Links,
    policy: &Policy,
    context: Context,
) -> Verdict<Vec<String>> {
    let mut reader = Reader::new(policy, links);
    let texts: Vec<String> = fields.iter().map(|field| reader.field(field)).collect();
    let mut findings = Findings::default();
    judge::instructions(
        &texts.join("\n\n"),
        &reader.evidence,
        &Origin::default(),
        &mut findings,
    );
    findings.verdict(texts, policy, context)
}

/// What [`screen_mail`] would show of a body with this source. Nothing is judged.
pub fn shown_text(source: &str, is_html: bool, policy: &Policy) -> String {
    let mut reader = Reader::new(policy, Links::AsInMail);
    if is_html || orga_html::is_document(source) {
        reader.html(source)
    } else {
        reader.plain(&uuencode::without_files(source).0)
    }
}

/// As much of the decoded subject as is judged. It is not yet cleaned.
pub(crate) fn subject(message: &Message) -> String {
    let decoded = decode_words(message.header.first("subject").unwrap_or_default());
    shorten(&decoded, MAX_SUBJECT).to_owned()
}

fn read_mail(message: &Message, depth: usize, reader: &mut Reader) -> Mail {
    reader.evidence.is_unreadable |= message.header.overflowed || message.is_unreadable;
    reader.evidence.is_bulk |= message.is_bulk();
    let earlier_alternatives = reader.evidence.alternatives.len();
    let body = Body::read(&message.root, depth, reader);
    let identifiers = message.identifiers();
    let mut mail = Mail {
        message_id: identifiers.message_id,
        references: if identifiers.references.is_empty() {
            identifiers.in_reply_to
        } else {
            identifiers.references
        },
        from: read_addresses(message, "from", reader)
            .into_iter()
            .next()
            .unwrap_or_default(),
        to: read_addresses(message, "to", reader),
        cc: read_addresses(message, "cc", reader),
        reply_to: read_addresses(message, "reply-to", reader),
        followup_to: read_addresses(message, "mail-followup-to", reader),
        subject: reader.line(&subject(message)),
        text: body.text,
        hidden_text_removed: reader.evidence.has_hidden_words
            || !reader.evidence.smuggled.is_empty(),
        unsubscribe_address: Unsubscribe::of(message).map(|mail| mail.address),
        bulk: message.is_bulk(),
        truncated: body.is_cut || has_cut_field(message),
        ..Mail::default()
    };
    if let Some(codes) = &mut reader.codes {
        codes.find_in_mail(&mail.subject, &mail.text);
        let alternatives = &reader.evidence.alternatives[earlier_alternatives..];
        if !alternatives.is_empty() {
            codes.find_in_mail(&mail.subject, alternatives);
        }
    }
    mail.message_id
        .iter()
        .chain(&mail.references)
        .for_each(|identifier| reader.add_unshown(identifier));
    // With its link replaced, an identifier would name no message.
    mail.message_id.take_if(|id| has_full_link(id));
    mail.references.retain(|id| !has_full_link(id));
    for (mut attachment, entity) in body::attachments(&message.root) {
        attachment.name = attachment.name.map(|name| reader.file_name(&name));
        reader.add_unshown(&entity.file_name().unwrap_or_default());
        reader.add_unshown(&attachment.media_type);
        reader.evidence.has_dangerous_file |= attachments::is_dangerous(entity);
        reader.evidence.has_archive |= attachments::is_archive(entity);
        // The rest of a page could have a form or a script.
        mail.truncated |= Kind::of(entity) == Some(Kind::Html) && entity.is_cut();
        if let Some(kind) = kind_read_with_mail(entity) {
            let depth_of_part = depth + attachment.part.split('.').count();
            let (text, has_cut) = reader.within(MAX_JUDGED_WITH_MAIL, |reader| {
                read_attachment(entity, kind, depth_of_part, reader)
            });
            mail.truncated |= kind == Kind::Html && has_cut;
            if kind != Kind::Calendar {
                reader.add_unshown(&text);
            } else if depth == 0 {
                mail.truncated |= mail.calendar.is_none() && entity.is_cut();
                mail.calendar.get_or_insert_with(|| entity.text());
            }
        }
        mail.attachments.push(attachment);
    }
    mail
}

fn kind_read_with_mail(attachment: &Entity) -> Option<Kind> {
    Kind::of(attachment)
        .filter(|_| attachment.body.is_some() && body::is_read_with_message(attachment))
}

fn has_cut_field(message: &Message) -> bool {
    let subject = decode_words(message.header.first("subject").unwrap_or_default());
    let lists = ["to", "cc", "reply-to", "mail-followup-to"];
    subject.chars().count() > MAX_SUBJECT
        || lists
            .into_iter()
            .any(|field| message.mailboxes(field).len() == MAX_MAILBOXES)
}

fn read_addresses(message: &Message, field: &'static str, reader: &mut Reader) -> Vec<String> {
    let mailboxes = message
        .mailboxes(field)
        .into_iter()
        .filter(|mailbox| field == "from" || mailbox.address.contains('@'));
    let shown = mailboxes.map(|mut mailbox| {
        reader.add_unshown(&mailbox.name);
        reader.add_unshown(&mailbox.address);
        mailbox.name = reader.name(&mailbox.name);
        mailbox.address = reader.name(&mailbox.address);
        mailbox.display()
    });
    shown.collect()
}

/// The text of an attachment that lies `depth` levels deep.
pub(crate) fn read_attachment(
    entity: &Entity,
    kind: Kind,
    depth: usize,
    reader: &mut Reader,
) -> String {
    let read = match kind {
        Kind::Plain if body::is_table(entity) => Reader::table,
        Kind::Plain => Reader::file,
        Kind::Html => Reader::html_file,
        Kind::Calendar => Reader::calendar,
        Kind::Mail => return read_attached_mail(entity, depth, reader),
    };
    let source = reader.source(entity);
    let text = read(reader, &source);
    if let Some(codes) = &mut reader.codes {
        codes.find_in_file(&text);
    }
    text
}

fn read_attached_mail(entity: &Entity, depth: usize, reader: &mut Reader) -> String {
    if depth > MAX_DEPTH {
        reader.evidence.is_unreadable = true;
        return String::new();
    }
    let mut message = Message::parse(&entity.decoded().unwrap_or_default());
    shorten_inner_mails(&mut message.root);
    as_text(&read_mail(&message, depth, reader), message.date())
}

fn shorten_inner_mails(entity: &mut Entity) {
    if Kind::of(entity) == Some(Kind::Mail)
        && let Some(body) = &mut entity.body
    {
        body.truncate(MAX_INNER_MAIL);
        body.shrink_to_fit();
    }
    entity.children.iter_mut().for_each(shorten_inner_mails);
}

/// An attached mail as a mail program would print it.
fn as_text(mail: &Mail, date: Option<jiff::Timestamp>) -> String {
    let names = mail
        .attachments
        .iter()
        .map(|attachment| attachment.name.as_deref().unwrap_or(&attachment.media_type));
    let fields = [
        ("From", mail.from.clone()),
        (
            "Date",
            date.map(|date| date.to_string()).unwrap_or_default(),
        ),
        ("To", mail.to.join(", ")),
        ("Cc", mail.cc.join(", ")),
        ("Subject", mail.subject.clone()),
        ("Attachments", names.collect::<Vec<_>>().join(", ")),
    ];
    let lines = fields
        .iter()
        .filter(|field| !field.1.is_empty())
        .map(|(name, value)| format!("{name}: {value}\n"));
    format!("{}\n{}", lines.collect::<String>(), mail.text)
}
