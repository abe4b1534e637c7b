//! A message as the outbox's rules need it. It is parsed here, and not where the SMTP secret is.

use orga_api::KIB;
use orga_api::outbox::neighbours::Arrival;
use orga_mime::{Entity, Message};
use orga_screen::{Context, Mail, Policy};

use crate::text::bare;

const LONGEST_TEXT: usize = 32 * KIB;

/// `shown` is what an agent would get of it, unless it is held.
pub(crate) fn describe(message: &Message, shown: Option<&Mail>, policy: &Policy) -> Arrival {
    if let Some(mail) = shown {
        return with_text(signals(message), mail);
    }
    let as_if_released = Context {
        released: true,
        ..Context::default()
    };
    let mail = orga_screen::screen_mail(message, policy, as_if_released).shown();
    Arrival {
        held: true,
        ..with_text(signals(message), &mail.unwrap_or_default())
    }
}

/// Adds a message's sender, subject and text to its [`signals`].
pub(crate) fn with_text(signals: Arrival, mail: &Mail) -> Arrival {
    Arrival {
        from: bare(&mail.from),
        reply_to: mail.reply_to.iter().map(|one| bare(one)).collect(),
        subject: mail.subject.clone(),
        text: bounded(&mail.text),
        ..signals
    }
}

/// What the rules need of a message that an agent is not shown.
pub(crate) fn signals(message: &Message) -> Arrival {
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
        message_id: ids.message_id,
        answers: [ids.in_reply_to, ids.references].concat(),
        is_list: has("list-id") || has("list-unsubscribe"),
        is_automatic: word("auto-submitted").starts_with("auto")
            || matches!(&*word("precedence"), "auto_reply" | "bulk" | "junk")
            || has("x-autoreply")
            || has("x-autorespond"),
        failed_recipients: bounded(&word("x-failed-recipients")),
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

/// The text of the first part with one of these subtypes.
fn part(message: &Message, subtypes: &[&str]) -> Option<String> {
    let mut parts = (1..).map_while(|number: u32| message.part(&number.to_string()));
    let bytes = parts.find_map(|part| find(part, subtypes))?.decoded();
    Some(bounded(&String::from_utf8_lossy(
        &bytes.unwrap_or_default(),
    )))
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

fn bounded(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned()
}
