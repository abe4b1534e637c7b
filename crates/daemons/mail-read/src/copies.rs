//! Finds copies of messages in other folders.

use std::collections::HashSet;

use jiff::ToSpan;
use jiff::tz::TimeZone;
use orga_api::{Code, Result};
use orga_daemon::{Call, Named};
use orga_imap::{Criterion, Flags, Role};

use crate::account::Account;
use crate::fingerprint::Fingerprint;
use crate::folder::{AllowedFolder, run_pipelines};
use crate::location::Location;
use crate::recall;
use crate::reference::Ref;
use crate::stored::{self, BATCH};

/// The newest of a folder's candidates that are compared. A sender can repeat a Message-ID.
const MAX_CANDIDATES: usize = 200;

/// Messages to look for in one folder.
pub(crate) struct Lookup<'a, 'f> {
    pub(crate) folder: AllowedFolder<'a>,
    pub(crate) messages: Vec<&'f Fingerprint<'a>>,
}

impl<'a, 'f> Lookup<'a, 'f> {
    /// Looks for each message in the folder that `folder` gives for its account.
    pub(crate) async fn by_account(
        messages: impl Iterator<Item = &'f Fingerprint<'a>>,
        folder: impl AsyncFn(&'a Named<Account>) -> Result<Option<AllowedFolder<'a>>>,
    ) -> Result<Vec<Self>> {
        let account = |message: &Fingerprint<'a>| message.location.folder.account();
        let mut messages = Vec::from_iter(messages);
        messages.sort_by_key(|one| &account(one).name);
        let mut lookups = Vec::new();
        for same in messages.chunk_by(|one, other| account(one).name == account(other).name) {
            let messages = same.to_vec();
            let folder = folder(account(same[0])).await?;
            lookups.extend(folder.map(|folder| Self { folder, messages }));
        }
        Ok(lookups)
    }
}

/// The messages that have a copy which `counts`. Where the index cannot tell, it takes one round
/// trip, and another if there are candidates.
pub(crate) async fn with_copy(
    call: &Call,
    mut lookups: Vec<Lookup<'_, '_>>,
    counts: impl Fn(&Fingerprint<'_>, Flags) -> bool,
) -> Result<HashSet<Ref>> {
    lookups.retain(|lookup| !lookup.messages.is_empty());
    let mut found = HashSet::new();
    for batch in candidates(call, &lookups).await?.chunks(BATCH) {
        for (copy, flags) in fingerprints(call, batch).await? {
            let here = (lookups.iter())
                .filter(|one| one.folder == copy.location.folder && counts(&copy, flags));
            for message in here.flat_map(|lookup| &lookup.messages) {
                let reference = message.location.reference();
                if !found.contains(&reference)
                    && !message.came_apart_from(&copy)
                    && message.matches(&copy, call).await?
                {
                    found.insert(reference);
                }
            }
        }
    }
    Ok(found)
}

async fn candidates<'a>(call: &Call, lookups: &[Lookup<'a, '_>]) -> Result<Vec<Location<'a>>> {
    let (mut candidates, mut searches) = (Vec::new(), Vec::new());
    for Lookup { folder, messages } in lookups {
        let headers = messages.iter().map(|one| one.hashes.header).collect();
        match recall::with_headers(call, folder, headers).await {
            Some(indexed) => candidates.extend(indexed.into_iter().take(MAX_CANDIDATES)),
            None => {
                let any = Criterion::Any(messages.iter().copied().map(criterion).collect());
                let search = folder.pipeline().search(vec![any]).including_deleted();
                searches.push((folder, search));
            }
        }
    }
    let folders = Vec::from_iter(searches.iter().map(|(folder, _)| *folder));
    for (folder, outcome) in folders.into_iter().zip(run_pipelines(searches).await?) {
        match outcome {
            Ok(replies) => {
                candidates.extend(Location::hits(folder, &replies).rev().take(MAX_CANDIDATES))
            }
            // Some servers search no header. Only a copy in Drafts is unsafe to miss.
            Err(error)
                if matches!(error.code, Code::UpstreamError | Code::NotFound)
                    && folder.role() != Some(Role::Drafts) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(candidates)
}

async fn fingerprints<'a>(
    call: &Call,
    locations: &[Location<'a>],
) -> Result<Vec<(Fingerprint<'a>, Flags)>> {
    let (mut all, mut others) = (Vec::new(), locations.to_vec());
    for row in recall::rows(call, locations).await? {
        if let Some(entry) = recall::entries(call, std::slice::from_ref(&row))
            .await
            .remove(0)
        {
            others.retain(|one| *one != row.location);
            all.push((row.fingerprint(entry.hashes), row.flags));
        }
    }
    let fetched = stored::fetch(&others).await?.into_iter().flatten();
    all.extend(fetched.map(|one| (Fingerprint::of(&one), one.flags)));
    Ok(all)
}

fn criterion(message: &Fingerprint<'_>) -> Criterion {
    match &message.hashes.message_id {
        Some(id) => Criterion::Contains("HEADER Message-ID", id.clone()),
        None => {
            let day = TimeZone::UTC.to_datetime(message.arrived).date();
            Criterion::Since(day.saturating_sub(1.day()))
        }
    }
}
