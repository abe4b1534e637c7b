//! Fetching no more of a message than is needed.
//!
//! The first bytes of a message come together with its outline. For most mail that is all of it.
//! Of a larger one, only the text parts that are still missing are fetched in a second round trip.

use jiff::Timestamp;
use orga_api::{Code, KIB, MIB, Result};
use orga_imap::{Fetch, Fetched, Flags, Item, Outline, Section, Seen, UidSet};
use orga_screen::{Entity, Message};

use crate::account::{self, Place};
use crate::reference::Ref;

/// The most text that is read of one message.
const TEXT_BUDGET: usize = 16 * MIB;
/// An attachment is screened when it is asked for. With its message, a look at its start is
/// enough, and `show` stays quick and small whatever is attached. This is for all of them together.
const ATTACHMENT_BUDGET: usize = 2 * MIB;
/// The most of it that one attachment gets.
const LARGEST_SHARE: usize = 512 * KIB;
const MAX_PARTS: usize = 100;
/// The most that is read of a message whose outline is garbled or overlong.
const WITHOUT_OUTLINE: usize = 8 * MIB;

/// How much of a message to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Enough for a summary.
    Glance,
    /// All of its text.
    Whole,
}

impl Depth {
    fn first_bytes(self) -> usize {
        match self {
            Self::Glance => 64 * KIB,
            // Room for all of a usual newsletter.
            Self::Whole => 112 * KIB,
        }
    }

    /// The fetches for the first round trip. `fetch` says whether `set` is UIDs or positions.
    pub(crate) fn fetches(self, fetch: fn(UidSet, Vec<Item>) -> Fetch, set: UidSet) -> [Fetch; 2] {
        let prefix = vec![Item::Facts, Item::first(self.first_bytes(), Section::Whole)];
        [fetch(set.clone(), prefix), fetch(set, vec![Item::Outline])]
    }
}

/// Where a message is.
#[derive(Clone)]
pub(crate) struct Location<'a> {
    pub(crate) place: Place<'a>,
    pub(crate) validity: u32,
    pub(crate) uid: u32,
}

impl Location<'_> {
    pub(crate) fn reference(&self) -> Ref {
        Ref::new(&self.place, self.validity, self.uid)
    }

    /// What a visit to its folder fetched of it, unless its UID means something else by now.
    pub(crate) fn take_from(&self, seen: &mut Seen) -> Option<Fetched> {
        seen.messages
            .remove(&self.uid)
            .filter(|_| seen.uid_validity == self.validity)
    }

    /// A stretch of one section.
    pub(crate) async fn stretch(
        &self,
        section: Section,
        offset: usize,
        length: usize,
    ) -> Result<Vec<u8>> {
        let item = Item::Bytes {
            section: section.clone(),
            offset,
            length,
        };
        let visit = self.place.open().fetch([self.fetch(vec![item])]);
        let fetched = self.take_from(&mut self.place.visit(visit).await?);
        let mut fetched = fetched.ok_or_else(|| self.reference().stale())?;
        // Some servers answer NIL, and not an empty string, past the end.
        Ok(fetched.sections.remove(&section).unwrap_or_default())
    }

    fn fetch(&self, items: Vec<Item>) -> Fetch {
        Fetch::by_uid(UidSet::range(self.uid, self.uid), items)
    }
}

/// A message that no screen has seen yet.
pub(crate) struct Stored<'a> {
    pub(crate) location: Location<'a>,
    pub(crate) arrived: Timestamp,
    pub(crate) flags: Flags,
    pub(crate) size: usize,
    pub(crate) message: Message,
    /// Whether parts of it are unknown, because it is cut and has no outline.
    pub(crate) has_unknown_parts: bool,
}

impl<'a> Stored<'a> {
    /// `None` if the server has no content for it: it was removed just now.
    pub(crate) fn new(location: Location<'a>, mut fetched: Fetched, depth: Depth) -> Option<Self> {
        let prefix = fetched.sections.remove(&Section::Whole)?;
        // Some servers estimate the size, so a short prefix is whole whatever they say.
        let size = fetched.size.map_or(usize::MAX, |size| size as usize);
        let is_cut = prefix.len() == depth.first_bytes() && prefix.len() != size;
        let outline = fetched.outline.filter(|_| is_cut);
        let has_unknown_parts = is_cut && outline.is_none();
        let message = match outline {
            Some(outline) => Message::outlined(&prefix, entity(outline)),
            None => Message::parse(&prefix),
        };
        Some(Self {
            location,
            arrived: fetched.arrived.or(message.date()).unwrap_or_default(),
            flags: fetched.flags.unwrap_or_default(),
            size,
            message,
            has_unknown_parts,
        })
    }

    /// The parts to fetch for a full judgement, and how much of each.
    fn missing(&self) -> Vec<(Section, usize)> {
        if self.has_unknown_parts {
            return vec![(
                Section::Whole,
                WITHOUT_OUTLINE.min(self.size.saturating_mul(2)),
            )];
        }
        let missing = self.message.missing_parts();
        let attached = missing.iter().filter(|one| one.is_attachment).count();
        let share = LARGEST_SHARE.min(ATTACHMENT_BUDGET / attached.clamp(1, MAX_PARTS));
        let mut budget = TEXT_BUDGET;
        let wanted = missing.into_iter().filter_map(|one| {
            let entity = self.message.part(&one.part)?;
            let limit = if entity.media_type.starts_with("message/") {
                share.min(32 * KIB)
            } else if one.is_attachment {
                share
            } else {
                TEXT_BUDGET
            };
            let length = limit
                .min(usize::try_from(entity.encoded_size).ok()?)
                .min(budget);
            let is_more = length > entity.body.as_ref().map_or(0, Vec::len);
            budget -= if is_more { length } else { 0 };
            is_more.then(|| (Section::part(&one.part), length))
        });
        wanted.take(MAX_PARTS).collect()
    }

    /// How many bytes [`complete`] will fetch of it.
    pub(crate) fn missing_bytes(&self) -> usize {
        self.missing().iter().map(|(_, length)| length).sum()
    }

    fn supply(&mut self, section: Section, bytes: Vec<u8>) {
        if section == Section::Whole {
            self.has_unknown_parts = bytes.len() >= WITHOUT_OUTLINE;
            self.message = Message::parse(&bytes);
        } else {
            self.message.supply(&section.to_string(), bytes);
        }
    }
}

/// The first bytes of each message, in one round trip. `None` for one that is gone.
pub(crate) async fn fetch<'a>(
    locations: &[Location<'a>],
    depth: Depth,
) -> Result<Vec<Option<Stored<'a>>>> {
    let mut places: Vec<&Place<'_>> = Vec::new();
    for location in locations {
        if !places.contains(&&location.place) {
            places.push(&location.place);
        }
    }
    places.sort_by_key(|place| &place.account().name);
    let visits = places.iter().map(|&place| {
        let here = locations.iter().filter(|location| location.place == *place);
        let uids = here.map(|location| location.uid).collect();
        (
            place,
            place.open().fetch(depth.fetches(Fetch::by_uid, uids)),
        )
    });
    let mut seen = account::visit(visits.collect())
        .await?
        .into_iter()
        .collect::<Result<Vec<_>>>()?;

    let stored = locations.iter().map(|location| {
        let at = places.iter().position(|place| **place == location.place)?;
        Stored::new(location.clone(), location.take_from(&mut seen[at])?, depth)
    });
    Ok(stored.collect())
}

/// Fetches the text that these messages still lack, in one round trip.
pub(crate) async fn complete(messages: &mut [Stored<'_>]) -> Result<()> {
    let mut lacking: Vec<_> = messages
        .iter_mut()
        .filter(|one| one.missing_bytes() > 0)
        .collect();
    lacking.sort_by_key(|one| &one.location.place.account().name);
    let visits = lacking.iter().map(|one| {
        let items = one
            .missing()
            .into_iter()
            .map(|(section, length)| Item::first(length, section));
        let place = &one.location.place;
        (
            place,
            place.open().fetch([one.location.fetch(items.collect())]),
        )
    });
    let outcomes = account::visit(visits.collect()).await?;

    for (one, seen) in lacking.into_iter().zip(outcomes) {
        let fetched = one.location.take_from(&mut seen?);
        let sections = fetched
            .ok_or_else(|| one.location.reference().stale())?
            .sections;
        if sections.is_empty() {
            return Err(Code::UpstreamError.because("the mail server withheld a message's text"));
        }
        sections
            .into_iter()
            .for_each(|(section, bytes)| one.supply(section, bytes));
    }
    Ok(())
}

fn entity(outline: Outline) -> Entity {
    Entity {
        media_type: outline.media_type,
        parameters: outline.parameters,
        disposition: outline.disposition,
        disposition_parameters: outline.disposition_parameters,
        transfer_encoding: outline.transfer_encoding,
        encoded_size: outline.encoded_size,
        children: outline.children.into_iter().map(entity).collect(),
        ..Entity::default()
    }
}
