//! `thread`: a conversation, found by its Message-IDs in every folder that may hold a part of it.

mod links;

use std::collections::BTreeMap;

use orga_api::Result;
use orga_api::mail_read::{Message, Messages, Thread};
use orga_daemon::Call;
use orga_imap::{Criterion, Fetch, Item, Role, Section};
use orga_screen::Identifiers;

use crate::MailRead;
use crate::account::{self, Place};
use crate::judged::{Judged, Page};
use crate::reference::Ref;
use crate::search::BATCH;
use crate::stored::{Depth, Location};
use links::Conversation;

const MAX_MESSAGES: usize = 200;
/// Message-IDs in one search. Servers limit the length of a command.
const IDS_AT_ONCE: usize = 20;
const MAX_ROUNDS: usize = 15;
/// The newest hits of a folder whose headers are looked at in one round.
const MAX_HITS: usize = 500;

pub(crate) async fn thread(
    daemon: &MailRead,
    call: &Call,
    asked: Thread,
) -> Result<Messages<Message>> {
    let reference: Ref = asked.reference.parse()?;
    let location = reference
        .locate(daemon, call, asked.account.as_ref())
        .await?;
    let seed = daemon.read_one(location).await?;
    let (others, warning) = Finder::new(&seed).await?.find(&seed).await?;

    let mut members = vec![seed];
    for batch in others.chunks(BATCH) {
        members.extend(daemon.read(batch, Depth::Whole).await?);
    }
    members.sort_by_cached_key(order);

    let mut shown: Vec<&orga_screen::Mail> = Vec::new();
    let mut messages = Vec::new();
    for member in &members {
        let is_copy = |mail: &&orga_screen::Mail| {
            (shown.iter()).any(|one| one.message_id == mail.message_id && one.text == mail.text)
        };
        if member.mail().filter(is_copy).is_some() {
            continue;
        }
        let earlier: Vec<_> = shown.iter().map(|mail| &*mail.text).collect();
        messages.push(member.message(daemon, call, |text| {
            page(text, &earlier, asked.max_chars.get())
        }));
        shown.extend(member.mail());
    }
    Ok(Messages {
        warning,
        ..Messages::new(messages)
    })
}

/// By when it was written, which survives a move to another server, unless that is after it
/// arrived. Of copies, the one in a real folder comes first.
fn order(member: &Judged<'_>) -> impl Ord + use<> {
    let stored = &member.stored;
    let written = stored
        .message
        .date()
        .map_or(stored.arrived, |date| date.min(stored.arrived));
    let depth = stored.message.identifiers().references.len();
    let is_view = stored.location.place.role() == Some(Role::All);
    (written, depth, stored.arrived, is_view, stored.location.uid)
}

/// `next_offset` is for `show`, so it is valid only in a text that begins as `show`'s does.
fn page(text: &str, earlier: &[&str], max_chars: usize) -> Page {
    let trimmed = Page::of(&orga_screen::trim_quotes(text, earlier), 0, max_chars);
    match trimmed.next_offset {
        Some(_) => Page::of(text, 0, max_chars),
        None => trimmed,
    }
}

struct Finder<'a> {
    places: Vec<Place<'a>>,
    /// By the place's index and the UID.
    candidates: BTreeMap<(usize, u32), (Location<'a>, Identifiers)>,
    shut: Vec<String>,
    is_cut: bool,
}

impl<'a> Finder<'a> {
    async fn new(seed: &Judged<'a>) -> Result<Self> {
        let home = &seed.stored.location.place;
        let mut places = Place::all(home.account()).await?;
        places.retain(|place| {
            let is_aside = matches!(
                place.role(),
                Some(Role::Drafts | Role::Junk | Role::Trash | Role::Flagged)
            );
            place == home || !is_aside
        });
        Ok(Self {
            places,
            candidates: BTreeMap::new(),
            shut: Vec::new(),
            is_cut: false,
        })
    }

    /// The other members, and what may be missing.
    async fn find(mut self, seed: &Judged<'a>) -> Result<(Vec<Location<'a>>, Option<String>)> {
        let seed_ref = seed.stored.location.reference();
        let mut conversation = Conversation::new(&seed.stored.message.identifiers());
        let by_ids = self.follow_ids(&mut conversation).await;

        // Some servers refuse a search by header, and some find nothing, not even the seed.
        let found_seed = self
            .candidates
            .values()
            .any(|(at, _)| at.reference() == seed_ref);
        let subject = seed.mail().map(|mail| links::base_subject(&mail.subject));
        match subject.filter(|subject| !subject.is_empty()) {
            Some(subject) if !conversation.is_empty() && (by_ids.is_err() || !found_seed) => {
                self.search(Criterion::Contains("SUBJECT", subject.to_owned()))
                    .await?;
                conversation.absorb(self.candidates.values().map(|(_, ids)| ids));
            }
            _ => by_ids?,
        }

        let members = self
            .candidates
            .into_values()
            .filter(|(_, ids)| conversation.has(ids));
        let mut others: Vec<_> = members
            .map(|(at, _)| at)
            .filter(|at| at.reference() != seed_ref)
            .collect();
        let is_cut = self.is_cut || others.len() >= MAX_MESSAGES;
        others.truncate(MAX_MESSAGES - 1);
        let too_long =
            is_cut.then(|| "The conversation is too long, and some of it is missing.".to_owned());
        Ok((others, too_long.or(account::warn_of_shut(&self.shut))))
    }

    async fn follow_ids(&mut self, conversation: &mut Conversation) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            let ids = conversation.take_unsearched(IDS_AT_ONCE);
            if ids.is_empty() {
                return Ok(());
            }
            let keys = [
                "HEADER Message-ID",
                "HEADER In-Reply-To",
                "HEADER References",
            ];
            let options = ids
                .iter()
                .flat_map(|id| keys.map(|key| Criterion::Contains(key, id.clone())));
            self.search(Criterion::Any(options.collect())).await?;
            conversation.absorb(self.candidates.values().map(|(_, ids)| ids));
        }
        self.is_cut = true;
        Ok(())
    }

    /// Adds the hits of a search to the candidates, in two round trips.
    async fn search(&mut self, criterion: Criterion) -> Result<()> {
        let searches = self
            .places
            .iter()
            .map(|place| (place, place.open().search(vec![criterion.clone()])));
        let outcomes = account::visit(searches.collect()).await?;

        let mut new_hits = Vec::new();
        self.shut.clear();
        for (at, (place, outcome)) in self.places.iter().zip(outcomes).enumerate() {
            let Some(mut seen) = place.unless_foreign(outcome)? else {
                self.shut.push(place.name());
                continue;
            };
            seen.hits
                .retain(|uid| !self.candidates.contains_key(&(at, *uid)));
            self.is_cut |= seen.hits.len() > MAX_HITS;
            let uids: Vec<_> = seen.hits.into_iter().rev().take(MAX_HITS).collect();
            if !uids.is_empty() {
                new_hits.push((at, place, seen.uid_validity, uids));
            }
        }

        let fetches = new_hits.iter().map(|(_, place, _, uids)| {
            let fields = Item::Fields("MESSAGE-ID IN-REPLY-TO REFERENCES");
            (
                *place,
                place
                    .open()
                    .fetch([Fetch::by_uid(uids.iter().copied().collect(), vec![fields])]),
            )
        });
        let outcomes = account::visit(fetches.collect()).await?;
        for ((at, place, validity, uids), seen) in new_hits.into_iter().zip(outcomes) {
            let mut seen = seen?;
            for uid in uids {
                let location = Location {
                    place: place.clone(),
                    validity,
                    uid,
                };
                let fetched = location.take_from(&mut seen);
                if let Some(header) =
                    fetched.and_then(|mut one| one.sections.remove(&Section::Header))
                {
                    let ids = orga_screen::Message::parse(&header).identifiers();
                    self.candidates.insert((at, uid), (location, ids));
                }
            }
        }
        Ok(())
    }
}
