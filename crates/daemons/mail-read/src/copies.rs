//! Finds copies of messages in other folders.

use std::collections::HashSet;

use jiff::ToSpan;
use jiff::tz::TimeZone;
use orga_api::{Code, Result};
use orga_daemon::Call;
use orga_imap::{Criterion, Role};

use crate::fingerprint::Fingerprint;
use crate::folder::{AllowedFolder, run_pipelines};
use crate::location::Location;
use crate::reference::Ref;
use crate::stored::{self, BATCH, Stored};

/// The newest of a folder's candidates that are compared. A sender can repeat a Message-ID.
const MAX_CANDIDATES: usize = 200;

/// Messages to look for in one folder.
pub(crate) struct Lookup<'a, 'f> {
    pub(crate) folder: AllowedFolder<'a>,
    pub(crate) messages: Vec<&'f Fingerprint<'a>>,
}

/// The messages that have a copy which meets `criteria` and `counts`. It takes one round trip, and
/// another if there are candidates.
pub(crate) async fn with_copy(
    call: &Call,
    mut lookups: Vec<Lookup<'_, '_>>,
    criteria: &[Criterion],
    counts: impl Fn(&Stored<'_>) -> bool,
) -> Result<HashSet<Ref>> {
    lookups.retain(|lookup| !lookup.messages.is_empty());
    let searches = lookups.iter().map(|Lookup { folder, messages }| {
        let candidates = Criterion::Any(messages.iter().copied().map(criterion).collect());
        let criteria = [candidates].into_iter().chain(criteria.iter().cloned());
        (folder, folder.pipeline().search(criteria.collect()))
    });
    let outcomes = run_pipelines(searches.collect()).await?;

    let mut candidates = Vec::new();
    for (Lookup { folder, .. }, outcome) in lookups.iter().zip(outcomes) {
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
    let mut found = HashSet::new();
    for batch in candidates.chunks(BATCH) {
        for candidate in stored::fetch(batch)
            .await?
            .iter()
            .flatten()
            .filter(|one| counts(one))
        {
            let copy = Fingerprint::of(candidate);
            let here = lookups
                .iter()
                .filter(|one| one.folder == copy.location.folder);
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

fn criterion(message: &Fingerprint<'_>) -> Criterion {
    match &message.message_id {
        Some(id) => Criterion::Contains("HEADER Message-ID", id.clone()),
        None => {
            let day = TimeZone::UTC.to_datetime(message.arrived).date();
            Criterion::Since(day.saturating_sub(1.day()))
        }
    }
}
