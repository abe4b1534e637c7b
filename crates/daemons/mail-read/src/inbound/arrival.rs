//! A message as the outbox's rules need it. It is parsed here, and not where the SMTP secret is.

use orga_api::KIB;
use orga_api::outbox::neighbours::Arrival;
use orga_api::value::Address;
use orga_mime::{Entity, Message};
use orga_screen::{Context, Mail, Policy};

const LONGEST_TEXT: usize = 32 * KIB;

/// `shown` is what an agent would get of it, unless it is held.
pub(super) fn describe(message: &Message, shown: Option<Mail>, policy: &Policy) -> Arrival {
    let held = shown.is_none();
    let as_if_released = Context {
        released: true,
        ..Context::default()
    };
    let mail = shown.or_else(|| orga_screen::screen_mail(message, policy, as_if_released).shown());
    let mail = mail.unwrap_or_default();
    let ids = message.identifiers();
    let has = |name| message.unscreened_field(name).is_some();
    let word = |name| {
        message
            .unscreened_field(name)
            .unwrap_or_default()
            .to_ascii_lowercase()
    };
    let returned = part(
        message,
        &["rfc822", "rfc822-headers", "global", "global-headers"],
    );
    let returned = returned.unwrap_or_default().replace("\r\n", "\n");
    Arrival {
        held,
        message_id: ids.message_id,
        answers: [ids.in_reply_to, ids.references].concat(),
        from: bare(&mail.from),
        reply_to: mail.reply_to.iter().map(|one| bare(one)).collect(),
        subject: mail.subject,
        text: bounded(mail.text),
        is_list: has("list-id") || has("list-unsubscribe"),
        is_automatic: word("auto-submitted").starts_with("auto")
            || matches!(&*word("precedence"), "auto_reply" | "bulk" | "junk")
            || has("x-autoreply")
            || has("x-autorespond"),
        failed_recipients: bounded(word("x-failed-recipients")),
        delivery_status: part(message, &["delivery-status", "global-delivery-status"]),
        feedback_report: part(message, &["feedback-report"]),
        returned: returned
            .trim_start()
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .to_owned(),
        ..Arrival::default()
    }
}

/// The address as SMTP carries it, or as it stands if it is none that Orga could write to.
fn bare(shown: &str) -> String {
    let inner = shown
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once('<'));
    let email = inner.map_or(shown, |(_, email)| email);
    let address = email.parse().and_then(|one: Address| one.in_ascii());
    address.as_ref().map_or(email, Address::email).to_owned()
}

/// The text of the first part with one of these subtypes.
fn part(message: &Message, subtypes: &[&str]) -> Option<String> {
    let mut parts = (1..).map_while(|number: u32| message.part(&number.to_string()));
    let bytes = parts.find_map(|part| find(part, subtypes))?.decoded();
    Some(bounded(
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned(),
    ))
}

fn find<'a>(entity: &'a Entity, subtypes: &[&str]) -> Option<&'a Entity> {
    match entity.media_type.split_once('/') {
        Some((_, subtype)) if subtypes.contains(&subtype) => Some(entity),
        _ => entity
            .children
            .iter()
            .find_map(|child| find(child, subtypes)),
    }
}

fn bounded(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(LONGEST_TEXT));
    text
}
