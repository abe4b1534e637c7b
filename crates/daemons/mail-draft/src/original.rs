//! What a reply, a forward or an unsubscription takes from its original. No I/O.

use jiff::Timestamp;
use orga_api::Result;
use orga_api::mail_draft::{Create, FileName, MAX_REFERENCES, MessageId, Subject};
use orga_api::mail_read::{Original, OriginalPart, Unsubscribe};
use orga_api::value::Address;

use crate::content::{Attachment, Content, Senders, type_parameters};
use crate::quote::Quote;
use crate::rsvp::Answering;

/// The body of an unsubscription, and its subject unless the list names one.
const UNSUBSCRIBE: &str = "unsubscribe";

/// The draft that a create with an original asks for. What the caller gave wins over what
/// the original suggests. `warnings` gains what had to be left out.
pub(crate) fn content(
    asked: Create,
    mut original: Original,
    senders: &Senders,
    now: Timestamp,
    warnings: &mut Vec<&'static str>,
) -> Result<Content> {
    let (is_forward, to_all, quotes) = (asked.forward.is_some(), asked.all, asked.quote);
    let (has_to, has_from) = (asked.to.is_some(), asked.from.is_some());
    let answering = (asked.rsvp).map(|rsvp| Answering {
        rsvp,
        has_from,
        now,
    });
    let mut content = Content::new(asked, senders)?;
    attach(&mut content, std::mem::take(&mut original.parts))?;
    if content.subject.is_none() {
        content.subject = Some(match is_forward {
            true => prefixed("Fwd:", &["fwd", "fw", "wg"], &original.subject)?,
            false => prefixed("Re:", &["re", "aw", "antw", "sv"], &original.subject)?,
        });
        content.has_original_subject = true;
    }
    if is_forward {
        content.quote = Some(Quote::for_forward(&original));
        return Ok(content);
    }

    if let Some(alias) = alias(&original, senders).filter(|_| !has_from) {
        content.from = senders.choose(alias)?;
    }
    if let Some(unsubscribe) = original.unsubscribe {
        return unsubscription(content, unsubscribe, warnings);
    }
    let people = People::of(&original, senders, to_all, warnings);
    if !has_to {
        content.to = people.to.clone();
    }
    if to_all {
        // A reply to all loses nobody: whoever is not named yet gets a copy.
        let reached = Vec::from_iter(content.recipients().cloned());
        content
            .cc
            .extend(distinct([people.to, people.others].concat(), &reached));
    }
    let parent = (original.message_id.as_deref()).and_then(|id| id.parse().ok());
    content.in_reply_to = content.in_reply_to.or(parent);
    if content.in_reply_to.is_none() {
        warnings.push("The original has no usable Message-ID, so the reply is in no thread.");
    }
    if content.references.is_empty() {
        content.references = references(&original);
    }
    if quotes {
        content.quote = Some(Quote::for_reply(&original));
    }
    if let Some(answering) = answering {
        answering.apply(&mut content, &original, senders, warnings)?;
    }
    Ok(content)
}

fn unsubscription(
    mut content: Content,
    asked: Unsubscribe,
    warnings: &mut Vec<&'static str>,
) -> Result<Content> {
    if asked.has_other_subject || asked.subject.chars().count() > Subject::MAX_CHARS {
        warnings.push("The subject is not as the list asked, so the list may not act on it.");
    }
    let subject = Some(&*asked.subject).filter(|subject| !subject.is_empty());
    content.subject = Some(prefixed("", &[], subject.unwrap_or(UNSUBSCRIBE))?);
    content.to = vec![asked.to];
    content.writing.body = Some(UNSUBSCRIBE.parse()?);
    // A program reads it, and its sender need not learn more of the owner.
    content.writing.signature = None;
    Ok(content)
}

/// The alias that the original went to or came from, unless the main address is there too.
fn alias<'s>(original: &Original, senders: &'s Senders) -> Option<&'s Address> {
    let is_owner = |one: &Address| {
        senders
            .owner_addresses
            .iter()
            .any(|own| own.same_mailbox(one))
    };
    let used = match address(&original.from).filter(is_owner) {
        Some(sender) => vec![sender],
        None => [addresses(&original.to), addresses(&original.cc)].concat(),
    };
    let is_among = |all: &[Address], own: &Address| all.iter().any(|one| one.same_mailbox(own));
    let among = |all: &[Address]| senders.aliases.iter().find(|own| is_among(all, own));
    match is_among(&used, &senders.main) {
        true => None,
        // Mail through a list, or a blind copy, names its recipient only in fields of the delivery.
        false => among(&used).or_else(|| among(&addresses(&original.delivered_to))),
    }
}

/// Whom a reply goes to.
struct People {
    to: Vec<Address>,
    /// The original's other recipients, without the owner. Only for a reply to all.
    others: Vec<Address>,
}

impl People {
    fn of(
        original: &Original,
        senders: &Senders,
        to_all: bool,
        warnings: &mut Vec<&'static str>,
    ) -> Self {
        let owners = &senders.owner_addresses;
        let is_owner = |one: &Address| owners.iter().any(|own| own.same_mailbox(one));
        let sender = std::slice::from_ref(&original.from);
        let received_by = [&original.to[..], &original.cc[..]].concat();
        let is_own_mail = addresses(sender).iter().any(is_owner);
        // Mail-Followup-To names everyone whom a reply to all should reach.
        let is_followup = to_all && !addresses(&original.followup_to).iter().all(is_owner);
        let to = if is_followup {
            &original.followup_to
        } else if is_own_mail && addresses(&original.reply_to).iter().all(is_owner) {
            // A web form also writes as the owner, but with the customer in Reply-To.
            &original.to
        } else if original.reply_to.is_empty() {
            sender
        } else {
            &original.reply_to
        };
        let others = if to_all && !is_followup {
            &received_by[..]
        } else {
            &[]
        };
        if to.iter().chain(others).any(|text| address(text).is_none()) {
            warnings.push("An address of the original cannot be written, and was left out.");
        }
        Self {
            to: distinct(addresses(to), if is_followup { owners } else { &[] }),
            others: distinct(addresses(others), owners),
        }
    }
}

fn addresses(texts: &[String]) -> Vec<Address> {
    texts.iter().filter_map(|text| address(text)).collect()
}

/// An address whose name cannot be written still reaches its mailbox without it.
pub(crate) fn address(text: &str) -> Option<Address> {
    let bare = || text.strip_suffix('>')?.rsplit_once('<')?.1.parse().ok();
    text.parse().ok().or_else(bare)
}

fn distinct(addresses: Vec<Address>, excluded: &[Address]) -> Vec<Address> {
    let mut kept: Vec<Address> = Vec::new();
    for address in addresses {
        if !(kept.iter().chain(excluded)).any(|other| other.same_mailbox(&address)) {
            kept.push(address);
        }
    }
    kept
}

pub(crate) fn prefixed(prefix: &str, equivalents: &[&str], subject: &str) -> Result<Subject> {
    let has_one = (subject.split_once(':'))
        .is_some_and(|(head, _)| equivalents.contains(&&*head.trim().to_lowercase()));
    let subject = if has_one {
        subject.to_owned()
    } else {
        format!("{prefix} {subject}")
    };
    String::from_iter(subject.trim().chars().take(Subject::MAX_CHARS)).parse()
}

/// A long conversation keeps its first message and its latest ones, as RFC 5537 suggests.
fn references(original: &Original) -> Vec<MessageId> {
    let all = original.references.iter().chain(&original.message_id);
    let mut ids: Vec<MessageId> = all.filter_map(|text| text.parse().ok()).collect();
    ids.dedup();
    if ids.len() > MAX_REFERENCES {
        ids.drain(1..=ids.len() - MAX_REFERENCES);
    }
    ids
}

/// Adds a message's attachments to a draft's.
pub(crate) fn attach(content: &mut Content, parts: Vec<OriginalPart>) -> Result<()> {
    for part in parts {
        let file = attachment(part, &content.attachments)?;
        content.attachments.push(file);
    }
    Ok(())
}

fn attachment(part: OriginalPart, others: &[Attachment]) -> Result<Attachment> {
    Ok(Attachment {
        name: file_name(&part, others)?,
        media_type: part.media_type.parse().ok(),
        charset: part.charset.and_then(|name| name.parse().ok()),
        parameters: type_parameters(|name| part.parameters.get(name).map(String::as_str)),
        content_id: part.content_id.and_then(|id| id.parse().ok()),
        data: part.data.0,
    })
}

/// A name that tells a mail program what the part is, and that `--detach` finds only once.
fn file_name(part: &OriginalPart, others: &[Attachment]) -> Result<FileName> {
    let own = (part.name.as_ref()).map(|name| name.replace(['/', '\\'], "_").replace("=?", "__"));
    let mut name = own.unwrap_or_else(|| format!("attachment-{}", part.part.replace('.', "-")));
    // An attached mail goes as a plain file, so only its ending says what it is.
    let is_mail = part.media_type.starts_with("message/");
    if is_mail && !name.to_lowercase().ends_with(".eml") {
        name += ".eml";
    } else if let Some(ending) = usual_ending(&part.media_type).filter(|_| part.name.is_none()) {
        name = format!("{name}.{ending}");
    }

    let (stem, ending) = name.split_at(
        name.rfind('.')
            .filter(|at| name.len() - at < 10)
            .unwrap_or(name.len()),
    );
    let stem = String::from_iter(stem.chars().take(240));
    let numbered = (2..).map(|number| format!("{stem} ({number}){ending}"));
    let mut candidates = [format!("{stem}{ending}")].into_iter().chain(numbered);
    let is_free = |name: &String| others.iter().all(|other| *other.name != *name.trim());
    candidates.find(is_free).unwrap_or_default().parse()
}

fn usual_ending(media_type: &str) -> Option<&'static str> {
    match media_type {
        "application/octet-stream" => None,
        "text/calendar" => Some("ics"),
        "text/plain" => Some("txt"),
        // They are in alphabetical order, so the one that is also the subtype is the better guess.
        _ => {
            let known = mime_guess::get_mime_extensions_str(media_type)?;
            let subtype = media_type.rsplit('/').next();
            known
                .iter()
                .copied()
                .find(|one| Some(*one) == subtype)
                .or(known.first().copied())
        }
    }
}

#[cfg(test)]
mod tests;
