//! What a caller is shown of an event. All of a stranger's text passes through here.

use std::collections::HashSet;
use std::sync::Arc;

use orga_api::MIB;
use orga_api::calendar::{Content, Event, MaxChars, Uid, format_duration};
use orga_api::value::hex;
use orga_event_text::{as_words, content_tag, links, screen, texts};
use orga_ical::{Answer, Details, Occurrence};
use orga_screen::{Context, Links, Policy, Verdict, screen_fields};
use orga_text::plain_line;
use sha2::{Digest, Sha256};

use crate::entry::Entry;
use crate::view::View;
use crate::window::Window;

/// A page ends early past this much text, which a series repeats for each occurrence.
const MAX_PAGE_BYTES: usize = 8 * MIB;
/// What a string takes in a reply besides its text, so that many empty ones count too.
const STRING_OVERHEAD: usize = 32;

/// The hash of one event's text, in one calendar. Releases are stored as these.
pub(crate) type Fingerprint = [u8; 32];

/// The screen, with what owners have let through.
pub(crate) struct Screen {
    policy: Policy,
    released: Arc<HashSet<Fingerprint>>,
}

/// The text of a series, or of one changed occurrence, and where it is from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) view: &'a View,
    pub(crate) entry: &'a Entry,
    pub(crate) uid: &'a str,
    pub(crate) details: &'a Details,
}

/// The screen's verdict on a [`Source`].
pub(crate) struct Judged {
    uid: String,
    is_truncated: bool,
    /// `None` for a private event, whose text is not even screened.
    verdict: Option<Verdict<Content>>,
}

impl<'a> Source<'a> {
    pub(crate) fn of(view: &'a View, entry: &'a Entry, occurrence: &Occurrence<'a>) -> Self {
        Self {
            view,
            entry,
            uid: occurrence.uid,
            details: occurrence.details,
        }
    }

    /// The same for all occurrences that have this text.
    pub(crate) fn identity(&self) -> *const Details {
        self.details
    }

    /// Whether only its times may be shown.
    pub(crate) fn is_withheld(&self) -> bool {
        self.view.withholds(self.details)
    }

    /// It covers the text and not the times, so that a released event can still be moved.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let texts = texts(self.details);
        let identifiers = [&*self.view.account, &*self.view.path, self.uid];
        let mut hash = Sha256::new();
        for text in identifiers
            .into_iter()
            .chain(texts.iter().map(String::as_str))
        {
            hash.update((text.len() as u64).to_be_bytes());
            hash.update(text);
        }
        hash.finalize().into()
    }

    /// How an owner names this text. An organizer writes both the text that is read and the one
    /// that replaces it, so it is too long for them to find two that share it.
    pub(crate) fn digest(&self) -> String {
        hex(&self.fingerprint()[..20])
    }

    /// The text unscreened, for an owner.
    pub(crate) fn reveal(&self) -> Content {
        self.content(
            texts(self.details)
                .iter()
                .map(|text| orga_text::escape_invisible_in_lines(text)),
        )
    }

    /// Puts [`texts`], cleaned, back in their places.
    fn content(&self, mut texts: impl Iterator<Item = String>) -> Content {
        let mut next = || texts.next().unwrap_or_default();
        let mut content = Content {
            summary: plain_line(&next()),
            location: next(),
            description: next(),
            organizer: plain_line(&next()),
            response: (self.view.owner.answer(self.details)).map(|answer| answer.to_string()),
            ..Content::default()
        };
        for person in &self.details.attendees {
            let attendee = plain_line(&next());
            if person.answer == Some(Answer::Declined) {
                content.declined.push(attendee.clone());
            }
            content.attendees.push(attendee);
        }
        content.url = plain_line(&next());
        content
    }
}

impl Screen {
    pub(crate) fn new(policy: Policy, released: Arc<HashSet<Fingerprint>>) -> Self {
        Self { policy, released }
    }

    pub(crate) fn judge(&self, source: Source<'_>) -> Judged {
        if source.is_withheld() {
            return Judged {
                uid: placeholder_uid(source.uid),
                is_truncated: false,
                verdict: None,
            };
        }
        let released = self.is_released(source);
        if !released && !self.released.is_empty() && source.details.url.is_some() {
            // A release that covered no URL still holds for the text that the owner read.
            let details = &Details {
                url: None,
                ..source.details.clone()
            };
            let without_url = Source { details, ..source };
            if self.is_released(without_url) {
                return Judged {
                    is_truncated: true,
                    ..self.judge(without_url)
                };
            }
        }
        let context = Context {
            released,
            ..Context::default()
        };
        let links = source.entry.item.as_ref().map_or(Links::AsInMail, links);
        match screen(source.uid, source.details, links, &self.policy, context) {
            Verdict::Shown { content, reasons } => {
                let content = source.content(content.into_iter());
                Judged {
                    uid: uid_if(source.uid, is_printable(source.uid)),
                    is_truncated: false,
                    verdict: Some(Verdict::Shown { content, reasons }),
                }
            }
            Verdict::Held {
                disposition,
                reasons,
            } => Judged {
                uid: self.bare_uid(source.uid),
                is_truncated: false,
                verdict: Some(Verdict::Held {
                    disposition,
                    reasons,
                }),
            },
        }
    }

    fn is_released(&self, source: Source<'_>) -> bool {
        !self.released.is_empty() && self.released.contains(&source.fingerprint())
    }

    /// How a warning or an error may name an item.
    pub(crate) fn item_uid(&self, view: &View, entry: &Entry) -> Option<String> {
        let uid = entry.item.as_ref().ok()?.uid().filter(|_| view.is_shown)?;
        Some(match view.withholds_any(entry) {
            true => placeholder_uid(uid),
            false => self.bare_uid(uid),
        })
    }

    /// The `etag` of an item's events. An item with a private one cannot be changed and has none,
    /// since a guess at the private text could be tested against it.
    pub(crate) fn tag(&self, view: &View, entry: &Entry) -> Option<String> {
        let etag = entry.etag.as_ref().filter(|_| !view.withholds_any(entry))?;
        if !etag.is_conclusive() {
            let item = entry.item.as_ref().ok()?;
            return Some(content_tag(etag.as_str(), item, &self.policy));
        }
        (self.is_harmless(etag.as_str())).then(|| etag.as_str().to_owned())
    }

    /// The UID of an event whose text is not shown: a placeholder, unless the UID is one
    /// word that passes the screen.
    fn bare_uid(&self, uid: &str) -> String {
        let is_word = uid.len() <= 255 && uid.bytes().all(|byte| byte.is_ascii_graphic());
        uid_if(uid, is_word && self.is_harmless(uid))
    }

    fn is_harmless(&self, identifier: &str) -> bool {
        let is_number = |byte: u8| byte.is_ascii_hexdigit() || b"\"-".contains(&byte);
        identifier.bytes().all(is_number) || {
            let fields = [identifier, &as_words(identifier)];
            let verdict = screen_fields(&fields, Links::Keep, &self.policy, Context::default());
            verdict.shown().is_some()
        }
    }
}

impl Judged {
    pub(crate) fn is_held(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Held { .. }))
    }

    pub(crate) fn is_shown(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Shown { .. }))
    }

    /// Whether a term, cleaned and in lower case, is in what is shown.
    pub(crate) fn shows(&self, term: &str) -> bool {
        let Some(Verdict::Shown { content, .. }) = &self.verdict else {
            return false;
        };
        shown_texts(content).any(|text| text.to_lowercase().contains(term))
    }

    /// Cuts the text once, so that each of its occurrences copies only what is shown.
    pub(crate) fn truncated(mut self, max_chars: MaxChars) -> Self {
        if let Some(Verdict::Shown { content, .. }) = &mut self.verdict {
            self.is_truncated |= content.truncate(max_chars);
        }
        self
    }

    /// One occurrence that has this text.
    pub(crate) fn event(
        &self,
        view: &View,
        occurrence: &Occurrence<'_>,
        window: &Window,
        max_chars: MaxChars,
    ) -> Event {
        let times = Event {
            account: view.label.clone(),
            collection: view.path.to_string(),
            uid: self.uid.clone(),
            occurrence: occurrence.original_start.map(|start| window.format(start)),
            start: window.format(occurrence.start),
            end: window.format(occurrence.end),
            all_day: occurrence.is_all_day(),
            private: self.verdict.is_none(),
            ..Event::default()
        };
        let Some(verdict) = &self.verdict else {
            return times;
        };
        let (mut content, disposition) = match verdict {
            Verdict::Held { disposition, .. } => (Content::default(), Some(disposition.as_str())),
            Verdict::Shown { content, .. } => {
                let reminders = occurrence.reminders(&window.zone);
                let content = Content {
                    rrule: occurrence.rrule.map(str::to_owned),
                    reminders: reminders.into_iter().map(format_duration).collect(),
                    ..content.clone()
                };
                (content, None)
            }
        };
        let reasons = verdict.reasons().iter();
        Event {
            truncated: content.truncate(max_chars) || self.is_truncated,
            content,
            status: occurrence.details.status.map(|one| one.to_string()),
            transparent: occurrence.details.transparent,
            disposition: disposition.map(str::to_owned),
            reasons: reasons.map(|reason| reason.as_str().to_owned()).collect(),
            ..times
        }
    }
}

/// Takes events until the page is full. The first one fits, whatever its size.
pub(crate) fn fill_page(events: impl Iterator<Item = Event>) -> Vec<Event> {
    let (mut page, mut bytes) = (Vec::new(), 0);
    for event in events {
        let Content {
            declined, rrule, ..
        } = &event.content;
        let texts = shown_texts(&event.content).chain(declined).chain(rrule);
        bytes += texts
            .map(|text| text.len() + STRING_OVERHEAD)
            .sum::<usize>();
        page.push(event);
        if bytes > MAX_PAGE_BYTES {
            break;
        }
    }
    page
}

/// About the most that [`fill_page`] gives, with seven texts for each event.
pub(crate) fn page_bytes(limit: usize, max_chars: MaxChars) -> usize {
    (limit * 7 * (max_chars.get() + STRING_OVERHEAD)).min(MAX_PAGE_BYTES)
}

/// The texts of an event, as opposed to its identifiers.
fn shown_texts(content: &Content) -> impl Iterator<Item = &String> {
    let fields = [
        &content.summary,
        &content.location,
        &content.description,
        &content.url,
        &content.organizer,
    ];
    fields.into_iter().chain(&content.attendees)
}

/// The placeholder for a UID that is not shown. `release` takes it too.
pub(crate) fn placeholder_uid(uid: &str) -> String {
    format!("withheld-{}", hex(&Sha256::digest(uid)[..8]))
}

/// A UID is shown exactly or not at all, since a cleaned one would name no event.
fn uid_if(uid: &str, is_fit: bool) -> String {
    if is_fit && !uid.is_empty() {
        uid.to_owned()
    } else {
        placeholder_uid(uid)
    }
}

fn is_printable(uid: &str) -> bool {
    uid.len() <= Uid::MAX_CHARS && plain_line(uid) == uid.trim_matches(' ')
}
