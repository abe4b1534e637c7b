//! Finds a conversation on the server, by its Message-IDs.

use std::collections::HashMap;

use jiff::Timestamp;
use orga_api::Result;
use orga_imap::{Criterion, Fetch, Item, Section};
use orga_mime::{Identifiers, Message};

use super::links::{Conversation, base_subject};
use crate::folder::{AllowedFolder, run_pipelines, unless_refused, warn_of_refused};
use crate::location::{Location, fetch_each};
use crate::reference::Ref;
use crate::screened::Opened;

/// Message-IDs in one search. Servers limit the length of a command.
const IDS_AT_ONCE: usize = 20;
/// The rounds that a conversation gets whose messages have References.
const FIRST_ROUNDS: usize = 3;
const FURTHER_ROUNDS: usize = 40;
/// The newest hits of a folder whose headers are looked at in one round.
const MAX_HITS: usize = 500;

const TOO_LONG: &str = "The conversation is too long, and some of it is missing.";

/// A message of a conversation.
pub(super) struct Candidate<'a> {
    pub(super) location: Location<'a>,
    pub(super) written: Timestamp,
    /// How many References it has.
    pub(super) depth: usize,
    pub(super) arrived: Timestamp,
    /// Its copies have the same.
    pub(super) group: String,
}

/// The members in these folders with their copies, and what may be missing.
pub(super) async fn find<'a>(
    seed: &Opened<'a>,
    folders: Vec<AllowedFolder<'a>>,
) -> Result<(Vec<Candidate<'a>>, Option<String>)> {
    let stored = &seed.stored;
    let mut finder = Finder {
        folders,
        conversation: Conversation::new(&stored.message.identifiers()),
        candidates: HashMap::new(),
        refused: Vec::new(),
        is_cut: false,
    };
    finder.gather(seed).await?;

    let mut candidates = finder.candidates;
    candidates.retain(|_, (ids, _)| finder.conversation.has(ids));
    let seed = candidate(stored.location.clone(), &stored.message, stored.arrived);
    candidates.insert(stored.location.reference(), seed);
    let too_long = finder.is_cut.then(|| TOO_LONG.to_owned());
    let members = candidates.into_values().map(|(_, candidate)| candidate);
    Ok((
        members.collect(),
        too_long.or(warn_of_refused(&finder.refused)),
    ))
}

fn candidate<'a>(
    location: Location<'a>,
    header: &Message,
    arrived: Timestamp,
) -> (Identifiers, Candidate<'a>) {
    let (ids, date) = (header.identifiers(), header.date());
    let candidate = Candidate {
        location,
        written: date.map_or(arrived, |date| date.min(arrived)),
        depth: ids.references.len(),
        arrived,
        group: format!("{:?} {date:?}", ids.message_id),
    };
    (ids, candidate)
}

struct Finder<'a> {
    folders: Vec<AllowedFolder<'a>>,
    conversation: Conversation,
    candidates: HashMap<Ref, (Identifiers, Candidate<'a>)>,
    refused: Vec<String>,
    is_cut: bool,
}

impl<'a> Finder<'a> {
    /// The subject only proposes candidates. It helps where a server refuses a search by header or
    /// finds nothing by it, and where each message names only the one before, a round for each.
    async fn gather(&mut self, seed: &Opened<'_>) -> Result<()> {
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
        let fields = Item::Fields("DATE MESSAGE-ID IN-REPLY-TO REFERENCES");
        let headers = |uids| [Fetch::by_uid(uids, vec![Item::Metadata, fields.clone()])];
        let fetched = fetch_each(&hits, headers).await?;
        let found = hits.into_iter().zip(fetched).filter_map(|(hit, fetched)| {
            let fetched = fetched?;
            let header = Message::parse(fetched.sections.get(&Section::Header)?);
            let arrived = fetched.arrived.unwrap_or(Timestamp::MAX);
            Some((hit.reference(), candidate(hit, &header, arrived)))
        });
        self.candidates.extend(found);
        (self.conversation).absorb(self.candidates.values().map(|(ids, _)| ids));
        Ok(())
    }

    async fn new_hits(&mut self, criterion: Criterion) -> Result<Vec<Location<'a>>> {
        let searches = self.folders.iter().map(|folder| {
            (
                folder,
                folder
                    .pipeline()
                    .search(vec![criterion.clone()])
                    .including_deleted(),
            )
        });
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
