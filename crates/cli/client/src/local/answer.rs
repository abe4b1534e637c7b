//! What a reply or a forward takes from the original. No I/O.

use orga_api::Result;
use orga_api::mail_draft::{
    AccountStatus, FileName, MAX_BODY_BYTES, MAX_REFERENCES, MessageId, Subject,
};
use orga_api::mail_read::{AttachmentEntry, Message};
use orga_api::value::Address;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Arguments;

/// The wire arguments of a reply.
pub(super) fn reply(
    original: &Message,
    account: &AccountStatus,
    to_all: bool,
    quote: bool,
    warnings: &mut Vec<String>,
) -> Arguments {
    let mut addresses = |texts: &[String]| -> Vec<Address> {
        let usable: Vec<_> = texts.iter().filter_map(|text| address(text)).collect();
        if usable.len() < texts.len() {
            warnings.push("An address of the original cannot be written, and was left out.".into());
        }
        usable
    };
    let is_owner = |one: &Address| {
        account
            .owner_addresses
            .iter()
            .any(|own| own.same_mailbox(one))
    };
    let is_own_mail = address(&original.from).is_some_and(|sender| is_owner(&sender));
    let answers_elsewhere = original
        .reply_to
        .iter()
        .filter_map(|text| address(text))
        .any(|one| !is_owner(&one));

    let to = if is_own_mail && !answers_elsewhere {
        addresses(&original.to)
    } else if original.reply_to.is_empty() {
        addresses(std::slice::from_ref(&original.from))
    } else {
        addresses(&original.reply_to)
    };
    let to = distinct(to, &[]);
    let received_by = [&original.to[..], &original.cc[..]].concat();
    let mut cc = Vec::new();
    if to_all {
        cc = distinct(
            addresses(&received_by),
            &[&to[..], &account.owner_addresses].concat(),
        );
    }

    if original.message_id.is_none() {
        warnings
            .push("The original has no usable Message-ID, so the reply is in no thread.".into());
    }
    warn_of_links(&original.subject, warnings);
    let mut derived = json!({
        "to": to,
        "cc": cc,
        "from": alias(account, if is_own_mail { std::slice::from_ref(&original.from) } else { &received_by }),
        "subject": prefixed("Re:", &["re", "aw", "antw", "sv"], &original.subject),
        "in_reply_to": original.message_id.as_deref().and_then(message_id),
        "references": references(original),
    });
    if quote {
        let lines = original.text.lines().map(|line| match line {
            "" => ">".to_owned(),
            _ if line.starts_with('>') => format!(">{line}"),
            _ => format!("> {line}"),
        });
        let lines = lines.collect::<Vec<_>>().join("\n");
        let quoted = format!(
            "On {}, {} wrote:\n{lines}",
            written(original),
            original.from
        );
        derived["quoted"] = bounded(quoted, original, warnings).into();
    }
    object(derived)
}

/// The wire arguments of a forward.
pub(super) fn forward(original: &Message, warnings: &mut Vec<String>) -> Arguments {
    let header = [
        ("From", original.from.clone()),
        ("Date", written(original)),
        ("Subject", original.subject.clone()),
        ("To", original.to.join(", ")),
        ("Cc", original.cc.join(", ")),
    ];
    let header: String = (header.iter().filter(|(_, value)| !value.is_empty()))
        .map(|(name, value)| format!("{name}: {value}\n"))
        .collect();
    let quoted = format!(
        "-------- Forwarded message --------\n{header}\n{}",
        original.text
    );
    warn_of_links(&quoted, warnings);
    object(json!({
        "subject": prefixed("Fwd:", &["fwd", "fw", "wg"], &original.subject),
        "body": "",
        "quoted": bounded(quoted, original, warnings),
    }))
}

/// Adds what was derived to what the caller gave, which wins. But a reply to all loses nobody:
/// whom the caller has not named gets a copy.
pub(super) fn fill_in(arguments: &mut Arguments, mut derived: Arguments, to_all: bool) {
    let everyone = recipients(&derived);
    derived.insert("cc".into(), json!([]));
    for (name, value) in derived {
        if arguments.get(&name).is_none_or(Value::is_null) {
            arguments.insert(name, value);
        }
    }
    let reached = recipients(arguments);
    if let (true, Some(Value::Array(cc))) = (to_all, arguments.get_mut("cc")) {
        cc.extend(
            distinct(everyone, &reached)
                .iter()
                .map(|address| json!(address)),
        );
    }
}

/// Whom wire arguments name in To, Cc and Bcc.
pub(super) fn recipients(arguments: &Arguments) -> Vec<Address> {
    let lists = ["to", "cc", "bcc"]
        .into_iter()
        .filter_map(|name| arguments.get(name));
    lists
        .flat_map(|list| Vec::deserialize(list).unwrap_or_default())
        .collect()
}

/// A name under which the original's attachment can be attached again.
pub(super) fn file_name(entry: &AttachmentEntry) -> Result<FileName> {
    let own = entry
        .name
        .as_ref()
        .and_then(|name| name.replace(['/', '\\'], "_").parse().ok());
    let ending = match &*entry.media_type {
        "message/rfc822" => ".eml",
        "text/calendar" => ".ics",
        _ => "",
    };
    own.map_or_else(
        || format!("attachment-{}{ending}", entry.part.replace('.', "-")).parse(),
        Ok,
    )
}

/// An address whose name cannot be written still reaches its mailbox without it.
fn address(text: &str) -> Option<Address> {
    let bare = || text.strip_suffix('>')?.rsplit_once('<')?.1.parse().ok();
    text.parse().ok().or_else(bare)
}

fn distinct(addresses: Vec<Address>, excluded: &[Address]) -> Vec<Address> {
    let mut kept: Vec<Address> = Vec::new();
    for address in addresses {
        if !kept
            .iter()
            .chain(excluded)
            .any(|other| other.same_mailbox(&address))
        {
            kept.push(address);
        }
    }
    kept
}

/// The alias that the original went to or came from, unless the main address is there too.
fn alias<'a>(account: &'a AccountStatus, used: &[String]) -> Option<&'a Address> {
    let used: Vec<_> = used.iter().filter_map(|text| address(text)).collect();
    let was_used = |own: &Address| used.iter().any(|one| one.same_mailbox(own));
    account
        .aliases
        .iter()
        .find(|own| was_used(own) && !was_used(&account.from))
}

fn prefixed(prefix: &str, equivalents: &[&str], subject: &str) -> String {
    let has_one = (subject.split_once(':'))
        .is_some_and(|(head, _)| equivalents.contains(&&*head.trim().to_lowercase()));
    let subject = if has_one {
        subject.to_owned()
    } else {
        format!("{prefix} {subject}")
    };
    subject.trim().chars().take(Subject::MAX_CHARS).collect()
}

fn message_id(text: &str) -> Option<MessageId> {
    text.parse().ok()
}

/// A long conversation keeps its first message and its latest ones, as RFC 5537 suggests.
fn references(original: &Message) -> Vec<MessageId> {
    let all = original.references.iter().chain(&original.message_id);
    let mut ids: Vec<_> = all.filter_map(|text| message_id(text)).collect();
    ids.dedup();
    if ids.len() > MAX_REFERENCES {
        ids.drain(1..=ids.len() - MAX_REFERENCES);
    }
    ids
}

fn warn_of_links(text: &str, warnings: &mut Vec<String>) {
    if text.contains("[link: ") {
        warnings.push("Where the original has a link, the draft has only `[link: HOST]`.".into());
    }
}

/// `2026-09-01 09:00`
fn written(original: &Message) -> String {
    let date = original.sent.as_ref().unwrap_or(&original.date);
    date.replace('T', " ").chars().take(16).collect()
}

fn bounded(mut quoted: String, original: &Message, warnings: &mut Vec<String>) -> String {
    const MARK: &str = "\n[…]";
    if quoted.len() > MAX_BODY_BYTES || original.next_offset.is_some() || original.truncated {
        quoted.truncate(quoted.floor_char_boundary(MAX_BODY_BYTES - MARK.len()));
        quoted.push_str(MARK);
        warnings.push("The original is too long to include whole, and was cut.".into());
    }
    quoted
}

fn object(value: Value) -> Arguments {
    match value {
        Value::Object(fields) => fields,
        _ => Arguments::new(),
    }
}

#[cfg(test)]
mod tests;
