//! Finds a conversation by its Message-IDs, in every folder that may hold a part of it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use orga_api::Result;
use orga_imap::{Criterion, Fetch, Item, Role, Section};
use orga_mime::{Identifiers, Message};

use super::links::{Conversation, base_subject};
use crate::folder::{AllowedFolder, run_pipelines, unless_refused, warn_of_refused};
use crate::location::Location;
use crate::reference::Ref;
use crate::screened::Screened;

pub(super) const MAX_MESSAGES: usize = 200;
/// Where folders are labels, each message can come this often.
const MAX_COPIES: usize = 4;
/// Message-IDs in one search. Servers limit the length of a command.
const IDS_AT_ONCE: usize = 20;
/// The rounds that a conversation gets whose messages have References.
const FIRST_ROUNDS: usize = 3;
const FURTHER_ROUNDS: usize = 40;
/// The newest hits of a folder whose headers are looked at in one round.
const MAX_HITS: usize = 500;

pub(super) const TOO_LONG: &str = "The conversation is too long, and some of it is missing.";

/// The members with their copies, oldest first, and what may be missing.
pub(super) async fn find<'a>(seed: &Screened<'a>) -> Result<(Vec<Location<'a>>, Option<String>)> {
    let stored = &seed.stored;
    let mut finder = Finder::new(&stored.location.folder, &stored.message.identifiers()).await?;
    finder.gather(seed).await?;

    let Finder {
        mut candidates,
        conversation,
        refused,
        mut is_cut,
        ..
    } = finder;
    candidates.retain(|_, candidate| conversation.has(&candidate.ids));
    let seed = Candidate::new(stored.location.clone(), &stored.message, stored.arrived);
    candidates.insert(stored.location.reference(), seed);
    let mut members: Vec<_> = candidates.into_values().collect();
    members.sort_by_key(Candidate::order);
    let mut ids = HashSet::new();
    let latest = members
        .iter()
        .rev()
        .take(MAX_COPIES * MAX_MESSAGES)
        .take_while(|member| {
            ids.insert(&member.ids.message_id);
            ids.len() <= MAX_MESSAGES
        });
    let surplus = members.len() - latest.count();
    is_cut |= members.drain(..surplus).count() > 0;

    let too_long = is_cut.then(|| TOO_LONG.to_owned());
    let locations = members.into_iter().map(|member| member.location);
    Ok((locations.collect(), too_long.or(warn_of_refused(&refused))))
}

struct Candidate<'a> {
    location: Location<'a>,
    ids: Identifiers,
    written: Timestamp,
    arrived: Timestamp,
}

impl<'a> Candidate<'a> {
    fn new(location: Location<'a>, header: &Message, arrived: Timestamp) -> Self {
        let written = header.date().map_or(arrived, |date| date.min(arrived));
        Self {
            location,
            ids: header.identifiers(),
            written,
            arrived,
        }
    }

    /// By when it was written, which survives a move to another server.
    fn order(&self) -> impl Ord + use<> {
        let Location { folder, uid, .. } = &self.location;
        (
            self.written,
            self.ids.references.len(),
            self.arrived,
            *uid,
            folder.name(),
        )
    }
}

struct Finder<'a> {
    folders: Vec<AllowedFolder<'a>>,
    conversation: Conversation,
    candidates: HashMap<Ref, Candidate<'a>>,
    refused: Vec<String>,
    is_cut: bool,
}

impl<'a> Finder<'a> {
    async fn new(home: &AllowedFolder<'a>, seed: &Identifiers) -> Result<Self> {
        let is_aside = |role| {
            matches!(
                role,
                Role::Drafts | Role::Junk | Role::Trash | Role::Flagged | Role::Important
            )
        };
        let mut folders = AllowedFolder::all(home.account()).await?;
        folders.retain(|folder| folder == home || !folder.role().is_some_and(is_aside));
        Ok(Self {
            folders,
            conversation: Conversation::new(seed),
            candidates: HashMap::new(),
            refused: Vec::new(),
            is_cut: false,
        })
    }

    /// The subject only proposes candidates. It helps where a server refuses a search by header or
    /// finds nothing by it, and where each message names only the one before, a round for each.
    async fn gather(&mut self, seed: &Screened<'_>) -> Result<()> {
        let by_ids = self.follow_ids(FIRST_ROUNDS).await;
        let works = by_ids.is_ok()
            && self
                .candidates
                .contains_key(&seed.stored.location.reference());
        if self.conversation.is_empty() || works && by_ids == Ok(true) {
            return Ok(());
        }
        let subject = seed.mail().map(|mail| base_subject(&mail.subject));
        match subject.filter(|subject| !subject.is_empty()) {
            Some(subject) => {
                self.search(Criterion::Contains("SUBJECT", subject.to_owned()))
                    .await?
            }
            None => drop(by_ids?),
        }
        if works {
            self.is_cut = !self.follow_ids(FURTHER_ROUNDS).await?;
        }
        Ok(())
    }

    /// Whether every known Message-ID has been searched for.
    async fn follow_ids(&mut self, rounds: usize) -> Result<bool> {
        for _ in 0..rounds {
            let ids = self.conversation.take_unsearched(IDS_AT_ONCE);
            if ids.is_empty() {
                break;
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
        }
        Ok(self.conversation.is_searched())
    }

    /// Adds the hits of a search to the candidates, in two round trips.
    async fn search(&mut self, criterion: Criterion) -> Result<()> {
        let hits = self.new_hits(criterion).await?;
        let by_place: Vec<_> = hits
            .chunk_by(|one, other| one.folder == other.folder)
            .collect();
        let fetches = by_place.iter().map(|hits| {
            let items = vec![
                Item::Metadata,
                Item::Fields("DATE MESSAGE-ID IN-REPLY-TO REFERENCES"),
            ];
            let fetch = Fetch::by_uid(hits.iter().map(|hit| hit.uid).collect(), items);
            (&hits[0].folder, hits[0].folder.pipeline().fetch([fetch]))
        });
        let outcomes = run_pipelines(fetches.collect()).await?;

        for (hits, replies) in by_place.into_iter().zip(outcomes) {
            let mut replies = replies?;
            self.candidates.extend(hits.iter().filter_map(|hit| {
                let fetched = hit.take_from(&mut replies)?;
                let header = Message::parse(fetched.sections.get(&Section::Header)?);
                let arrived = fetched.arrived.unwrap_or(Timestamp::MAX);
                Some((
                    hit.reference(),
                    Candidate::new(hit.clone(), &header, arrived),
                ))
            }));
        }
        self.conversation
            .absorb(self.candidates.values().map(|candidate| &candidate.ids));
        Ok(())
    }

    async fn new_hits(&mut self, criterion: Criterion) -> Result<Vec<Location<'a>>> {
        let searches = self
            .folders
            .iter()
            .map(|folder| (folder, folder.pipeline().search(vec![criterion.clone()])));
        let outcomes = run_pipelines(searches.collect()).await?;

        let mut hits = Vec::new();
        self.refused.clear();
        for (folder, outcome) in self.folders.iter().zip(outcomes) {
            let Some(replies) = unless_refused(folder.listed(), outcome)? else {
                self.refused.push(folder.name());
                continue;
            };
            let mut new = (Location::hits(folder, &replies).rev())
                .filter(|hit| !self.candidates.contains_key(&hit.reference()));
            hits.extend(new.by_ref().take(MAX_HITS));
            self.is_cut |= new.next().is_some();
        }
        Ok(hits)
    }
}
