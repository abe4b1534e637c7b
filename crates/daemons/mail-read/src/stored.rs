//! Fetching no more of a message than is needed.
//!
//! The first bytes of a message come together with its BODYSTRUCTURE. For most mail that is all of it.
//! Of a larger one, only the text parts that are still missing are fetched in a second round trip.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use orga_api::{Code, KIB, MIB, Result};
use orga_daemon::Call;
use orga_imap::{Fetch, Fetched, Flags, Item, Section, UidSet};
use orga_mime::{MAX_PARTS, Message};

use crate::folder::run_pipelines;
use crate::location::{Location, fetch_each, unless_gone};
use crate::reference::Ref;
use crate::signed;

const MASKED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Messages fetched in one round trip, at most. It bounds memory.
pub(crate) const BATCH: usize = 25;
/// What comes with the first round trip: room for all of a usual newsletter.
const FIRST_BYTES: usize = 112 * KIB;
/// The most text that is read of one message.
const TEXT_BUDGET: usize = 16 * MIB;
/// An attachment is screened when it is asked for. With its message, a look at its start is
/// enough, and `show` stays quick and small whatever is attached. This is for all of them together.
const ATTACHMENT_BUDGET: usize = 2 * MIB;
/// The most of it that one attachment gets.
const LARGEST_SHARE: usize = 512 * KIB;
/// Servers limit the length of a command.
const PARTS_IN_ONE_FETCH: usize = 100;
/// The most that is read of a message whose BODYSTRUCTURE is garbled or overlong.
const WITHOUT_STRUCTURE: usize = 8 * MIB;

/// The fetches for the first round trip.
pub(crate) fn first_fetches(uids: UidSet) -> [Fetch; 2] {
    let prefix = Item::first(FIRST_BYTES, Section::Whole);
    [
        Fetch::by_uid(uids.clone(), vec![Item::Metadata, Item::GmailId, prefix]),
        Fetch::by_uid(uids, vec![Item::BodyStructure]),
    ]
}

/// When the one-time codes of a message that arrived then are no longer masked.
pub(crate) fn masked_until(arrived: Timestamp) -> Timestamp {
    arrived.checked_add(MASKED_FOR).unwrap_or(Timestamp::MAX)
}

/// A message that no screen has seen yet.
pub(crate) struct Stored<'a> {
    pub(crate) location: Location<'a>,
    pub(crate) arrived: Timestamp,
    pub(crate) flags: Flags,
    pub(crate) size: usize,
    pub(crate) gmail_id: Option<u64>,
    /// Shared with the threads that work on it. Once judged, it is without its signed envelope.
    pub(crate) message: Arc<Message>,
    /// Whether the first round trip brought all of it.
    pub(crate) came_whole: bool,
    /// Whether parts of it are unknown, because it is cut and has no BODYSTRUCTURE.
    pub(crate) has_unknown_parts: bool,
}

impl<'a> Stored<'a> {
    /// `None` if the server has no content for it: it was removed just now.
    pub(crate) fn new(location: Location<'a>, mut fetched: Fetched) -> Option<Self> {
        let prefix = fetched.sections.remove(&Section::Whole)?;
        // Some servers estimate the size, so a short prefix is whole whatever they say.
        let size = fetched.size.map_or(usize::MAX, |size| size as usize);
        let is_cut = prefix.len() == FIRST_BYTES && prefix.len() != size;
        let structure = fetched.structure.filter(|_| is_cut);
        let has_unknown_parts = is_cut && structure.is_none();
        let message = match structure {
            Some(structure) => Message::with_structure(&prefix, *structure),
            None => Message::parse(&prefix),
        };
        Some(Self {
            location,
            arrived: fetched.arrived.or(message.date()).unwrap_or_default(),
            flags: fetched.flags.unwrap_or_default(),
            size,
            gmail_id: fetched.gmail_id,
            message: Arc::new(message),
            came_whole: !is_cut,
            has_unknown_parts,
        })
    }

    /// Whether a provider reported on its sender, which shows that it came from outside.
    pub(crate) fn has_results(&self) -> bool {
        self.message
            .header
            .first("authentication-results")
            .is_some()
    }

    /// The parts to fetch for a full judgement, and how much of each.
    fn missing(&self) -> Vec<(Section, usize)> {
        if self.has_unknown_parts {
            return vec![(
                Section::Whole,
                WITHOUT_STRUCTURE.min(self.size.saturating_mul(2)),
            )];
        }
        let missing = orga_screen::missing_parts(&self.message);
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

    /// How many more bytes of it a full judgement takes.
    pub(crate) fn missing_bytes(&self) -> usize {
        let text: usize = self.missing().iter().map(|(_, length)| length).sum();
        text + signed::missing_bytes(&self.message)
    }

    async fn supply(&mut self, call: &Call, section: Section, bytes: Vec<u8>) -> Result<()> {
        if section == Section::Whole {
            self.has_unknown_parts = bytes.len() >= WITHOUT_STRUCTURE;
            self.message = Arc::new(call.compute(move || Message::parse(&bytes)).await?);
        } else {
            Arc::make_mut(&mut self.message).supply(&section.to_string(), bytes);
        }
        Ok(())
    }
}

/// The first bytes of each message, in one round trip. `None` for one that is gone.
pub(crate) async fn fetch<'a>(locations: &[Location<'a>]) -> Result<Vec<Option<Stored<'a>>>> {
    let fetched = fetch_each(locations, first_fetches).await?.into_iter();
    let stored = (locations.iter().zip(fetched))
        .map(|(location, fetched)| Stored::new(location.clone(), fetched?));
    Ok(stored.collect())
}

/// Fetches the text that these messages still lack, in one round trip, and names those that are
/// gone by now.
pub(crate) async fn complete(call: &Call, mut lacking: Vec<&mut Stored<'_>>) -> Result<Vec<Ref>> {
    lacking.retain(|one| !one.missing().is_empty());
    lacking.sort_by_key(|one| &one.location.folder.account().name);
    let pipelines = lacking.iter().map(|one| {
        let (Location { folder, uid, .. }, missing) = (&one.location, one.missing());
        let fetches = missing.chunks(PARTS_IN_ONE_FETCH).map(|parts| {
            let first =
                |(section, length): &(Section, usize)| Item::first(*length, section.clone());
            Fetch::by_uid(UidSet::range(*uid, *uid), parts.iter().map(first).collect())
        });
        (folder, folder.pipeline().fetch(fetches))
    });
    let outcomes = run_pipelines(pipelines.collect()).await?;

    let mut gone = Vec::new();
    for (one, outcome) in lacking.into_iter().zip(outcomes) {
        let Some(Fetched { sections, .. }) = one.location.take_from(&mut unless_gone(outcome)?)
        else {
            gone.push(one.location.reference());
            continue;
        };
        if sections.is_empty() {
            return Err(Code::UpstreamError.because("the mail server withheld a message's text"));
        }
        for (section, bytes) in sections {
            one.supply(call, section, bytes).await?;
        }
    }
    Ok(gone)
}
