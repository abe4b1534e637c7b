//! Looking for mail on the server, which changes nothing.

use std::collections::HashMap;

use orga_api::Result;
use orga_api::value::hex;
use orga_imap::{
    Criterion, Fetch, Fetched, Item, Pipeline, Ref, Replies, Section, Session, UidSet,
};
use sha2::{Digest, Sha256};

use crate::change::{Mail, Marks};
use crate::daemon::Mailbox;
use crate::folder::AllowedFolder;

/// With Received, two deliveries of one message differ, and no sender can make them the same.
const DIGEST_FIELDS: &str = "From To Subject Date Message-ID Received";
/// So many hits of one search are compared.
const MAX_CANDIDATES: usize = 1000;
/// More would make a search longer than servers allow.
const IDS_PER_SEARCH: usize = 25;

/// A mail as the server has it now.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) at: Ref,
    pub(crate) marks: Marks,
    /// `None` unless its header was fetched.
    pub(crate) digest: Option<String>,
}

impl Found {
    /// Mail that is flagged `\Deleted` counts as gone, since mail apps hide it.
    fn new(folder: AllowedFolder<'_>, validity: u32, fetched: &Fetched) -> Option<Self> {
        let flags = fetched.flags.filter(|flags| !flags.deleted)?;
        let header = fetched.sections.get(&Section::Header);
        let digest = header.zip(fetched.size).map(|(header, size)| {
            let hash = Sha256::new_with_prefix(size.to_be_bytes()).chain_update(header);
            hex(&hash.finalize()[..16])
        });
        Some(Self {
            at: Ref::new(&folder, validity, fetched.uid),
            marks: Marks {
                seen: flags.seen,
                flagged: flags.flagged,
            },
            digest,
        })
    }

    /// Takes a copy of `mail` out of some candidates, so that no two mails get the same one.
    pub(crate) fn take(candidates: &mut Vec<Self>, mail: &Mail) -> Option<Self> {
        let is_it = |one: &Self| one.digest.as_ref() == Some(&mail.digest);
        Some(candidates.remove(candidates.iter().position(is_it)?))
    }
}

/// What a look at some refs showed.
pub(crate) struct Sight {
    pub(crate) found: HashMap<Ref, Found>,
    /// The next UID of each folder.
    next: Vec<Ref>,
}

impl Sight {
    fn is_renumbered(&self, reference: Ref) -> bool {
        (self.next.iter())
            .any(|next| next.is_beside(&reference) && next.validity != reference.validity)
    }
}

/// What to fetch so that a [`Found`] has a digest.
pub(crate) fn identity() -> Vec<Item> {
    vec![Item::Metadata, Item::Fields(DIGEST_FIELDS)]
}

impl Mailbox<'_> {
    /// Fetches these items of each ref, in one round trip. A ref is left out if its mail is gone,
    /// or its folder is or may not be used.
    pub(crate) async fn look(&self, refs: &[Ref], items: Vec<Item>) -> Result<Sight> {
        let folders = self.folders_of(refs.iter().copied());
        let pipelines = Vec::from_iter(folders.iter().map(|folder| {
            let uids = refs
                .iter()
                .filter(|one| one.is_in(folder))
                .map(|one| one.uid);
            Pipeline::new(folder.name()).fetch([Fetch::by_uid(uids.collect(), items.clone())])
        }));
        let run = async |session: &mut Session| session.run_pipelines(&pipelines).await;
        let (mut found, mut next) = (HashMap::new(), Vec::new());
        for (folder, replies) in folders.iter().zip(self.account.pool.run(run).await?) {
            let replies = replies?;
            next.push(next_uid(*folder, &replies));
            found.extend(all_found(*folder, &replies).map(|one| (one.at, one)));
        }
        Ok(Sight { found, next })
    }

    /// Where each mail is now, if that is still the folder of its ref, be it renumbered.
    pub(crate) async fn locate(&self, wanted: &[(Ref, &Mail)]) -> Result<HashMap<Ref, Found>> {
        let refs = Vec::from_iter(wanted.iter().map(|(reference, _)| *reference));
        let mut sight = self.look(&refs, vec![Item::Flags]).await?;
        let renumbered = Vec::from_iter(wanted.iter().filter(|(at, _)| sight.is_renumbered(*at)));
        for folder in self.folders_of(renumbered.iter().map(|(at, _)| *at)) {
            let here = || renumbered.iter().filter(|(at, _)| at.is_in(&folder));
            let mut candidates = (self.copies(folder, here().map(|(_, mail)| *mail))).await?;
            for (at, mail) in here() {
                if !sight.found.contains_key(at) {
                    let found = Found::take(&mut candidates, mail);
                    sight.found.extend(found.map(|found| (*at, found)));
                }
            }
        }
        Ok(sight.found)
    }

    /// No mail that comes into the folder from now on is below this.
    pub(crate) async fn floor(&self, folder: AllowedFolder<'_>) -> Result<Ref> {
        Ok(next_uid(
            folder,
            &self.run(Pipeline::new(folder.name())).await?,
        ))
    }

    /// The candidates for these mails among those that came into a folder since it had this floor.
    pub(crate) async fn arrivals(&self, floor: Ref, mails: &[&Mail]) -> Result<Vec<Found>> {
        let Ok(folder) = self.folders.of(floor) else {
            return Ok(Vec::new());
        };
        let newer = UidSet::from(floor.uid);
        let search = Pipeline::new(folder.name()).search(vec![Criterion::Uids(newer.clone())]);
        let mut replies = self.run(search).await?;
        if replies.uid_validity != floor.validity {
            return self.copies(folder, mails.iter().copied()).await;
        }
        replies.hits.retain(|uid| newer.contains(*uid));
        self.identify(folder, &replies.hits).await
    }

    /// The candidates for these mails in all of a folder, by their Message-IDs.
    pub(crate) async fn copies(
        &self,
        folder: AllowedFolder<'_>,
        mails: impl Iterator<Item = &Mail>,
    ) -> Result<Vec<Found>> {
        let ids = mails.filter_map(|mail| mail.message_id.clone());
        let ids = Vec::from_iter(ids.map(|id| Criterion::Contains("HEADER Message-ID", id)));
        let search =
            |ids: &[_]| Pipeline::new(folder.name()).search(vec![Criterion::Any(ids.into())]);
        let searches = Vec::from_iter(ids.chunks(IDS_PER_SEARCH).map(search));
        let run = async |session: &mut Session| session.run_pipelines(&searches).await;
        let mut hits = Vec::new();
        for replies in self.account.pool.run(run).await? {
            hits.extend(replies?.hits);
        }
        self.identify(folder, &hits).await
    }

    async fn identify(&self, folder: AllowedFolder<'_>, uids: &[u32]) -> Result<Vec<Found>> {
        if uids.is_empty() {
            return Ok(Vec::new());
        }
        let uids = uids.iter().copied().take(MAX_CANDIDATES).collect();
        let fetch = Pipeline::new(folder.name()).fetch([Fetch::by_uid(uids, identity())]);
        Ok(all_found(folder, &self.run(fetch).await?).collect())
    }

    async fn run(&self, pipeline: Pipeline<'_>) -> Result<Replies> {
        let run = async |session: &mut Session| session.run_pipeline(pipeline.clone()).await;
        self.account.pool.run(run).await
    }

    /// The folders of these refs that are there and may be used, each once.
    pub(crate) fn folders_of(&self, refs: impl Iterator<Item = Ref>) -> Vec<AllowedFolder<'_>> {
        let mut folders = Vec::new();
        for reference in refs {
            if !folders.iter().any(|known| reference.is_in(known)) {
                folders.extend(self.folders.of(reference));
            }
        }
        folders
    }
}

fn next_uid(folder: AllowedFolder<'_>, replies: &Replies) -> Ref {
    Ref::new(&folder, replies.uid_validity, replies.uid_next.max(1))
}

fn all_found(folder: AllowedFolder<'_>, replies: &Replies) -> impl Iterator<Item = Found> {
    (replies.messages.values()).filter_map(move |one| Found::new(folder, replies.uid_validity, one))
}
