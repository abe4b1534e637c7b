//! An event's text as the screen shows it, and a tag of that. Both calendar daemons must come to
//! the same tag: one gives it out, and the other checks it.

mod tag;

use orga_ical::{Details, Item, Person};
use orga_screen::{Context, Links, Policy, Verdict, screen_fields};

pub use tag::content_tag;

/// Summary, location, description, organizer, each attendee, and the URL if there is one.
pub fn texts(details: &Details) -> Vec<String> {
    let fields = [&details.summary, &details.location, &details.description];
    let fields = fields.map(|field| field.clone().unwrap_or_default());
    let organizer = details.organizer.as_ref().map(Person::to_string);
    let people = [organizer.unwrap_or_default()].into_iter();
    let people = people.chain(details.attendees.iter().map(Person::to_string));
    fields
        .into_iter()
        .chain(people)
        .chain(details.url.clone())
        .collect()
}

/// How the links in an item are treated. A changed occurrence may lack its series' organizer.
pub fn links(item: &Item) -> Links {
    if item.details().any(|details| details.organizer.is_some()) {
        Links::AsInMail
    } else {
        Links::Keep
    }
}

/// Judges an event's [`texts`] together with its UID, and gives one text for each of them.
pub fn screen(
    uid: &str,
    details: &Details,
    links: Links,
    policy: &Policy,
    context: Context,
) -> Verdict<Vec<String>> {
    let (texts, uid_words) = (texts(details), as_words(uid));
    let fields = texts.iter().map(String::as_str);
    let fields: Vec<&str> = fields.chain([uid, &uid_words]).collect();
    let mut verdict = screen_fields(&fields, links, policy, context);
    if let Verdict::Shown { content, .. } = &mut verdict {
        content.truncate(texts.len());
    }
    verdict
}

/// An identifier as a model would read it: `doThis_now` is "do This now".
pub fn as_words(identifier: &str) -> String {
    let mut words = String::with_capacity(identifier.len());
    for c in identifier.chars() {
        if c.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if c.is_ascii_punctuation() { ' ' } else { c });
    }
    words
}
