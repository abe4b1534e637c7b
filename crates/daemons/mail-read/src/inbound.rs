//! `inbound`, which only the outbox reaches: received mail of every folder, held or not.
//!
//! Replies get filed, junked and deleted, so INBOX alone would miss the one that says stop.

mod page;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_api::Result;
use orga_api::outbox::neighbours::{Arrival, Arrivals, Inbound};
use orga_api::value::invalid;
use orga_daemon::Call;
use orga_imap::{Criterion, Fetch, Item, Role, Section};
use orga_mime::Message;

use crate::arrival;
use crate::daemon::MailRead;
use crate::folder::{AllowedFolder, run_pipelines, unless_refused};
use crate::indexing::Patience;
use crate::judging::{Depth, Judging};
use crate::location::Location;
use crate::screened::{Opened, Screened};
use crate::stored::{self, Stored};

/// The most messages in a page, and of one folder's with one Message-ID.
const PAGE: usize = 50;
/// A folder's newest hits among which a Message-ID is looked for.
const CANDIDATES: usize = 1000;

pub(crate) async fn inbound(daemon: &MailRead, call: &Call, asked: Inbound) -> Result<Arrivals> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    AllowedFolder::inbox(account)?;
    let mut folders = daemon.check_all(call, account, Patience::Short).await?;
    folders.retain(|folder| folder.role() != Some(Role::Drafts));

    let from = (asked.from.as_ref()).map(|from| Criterion::Contains("FROM", from.to_string()));
    let criterion = match (asked.since, &asked.message_id) {
        (Some(since), _) => arrived_since(since)?,
        (None, Some(id)) => {
            let by_header = || Criterion::Contains("HEADER Message-ID", id.to_string());
            folders.retain(|folder| !is_for_sent_or_copies(folder));
            return by_message_id(daemon, call, &folders, id, from.unwrap_or_else(by_header)).await;
        }
        (None, None) => from.ok_or_else(|| invalid("give `since`, `from` or `message_id`"))?,
    };
    page::read(daemon, call, &folders, &criterion, asked.cursor.as_deref()).await
}

/// From a day earlier, since the server's days are in a zone of its own.
fn arrived_since(second: i64) -> Result<Criterion> {
    Timestamp::from_second(second.saturating_sub(86_400))
        .map(|moment| Criterion::Since(TimeZone::UTC.to_datetime(moment).date()))
        .map_err(|_| invalid("since: it is no time"))
}

/// Whether received mail is in this folder only as a copy, or because the owner filed it there.
fn is_for_sent_or_copies(folder: &AllowedFolder<'_>) -> bool {
    matches!(
        folder.role(),
        Some(Role::Sent | Role::Flagged | Role::Important)
    )
}

/// The messages with this Message-ID among those that meet `criterion`. A folder that the server
/// refuses may be left out, since a message that is not found only keeps a reply from being sent.
async fn by_message_id(
    daemon: &MailRead,
    call: &Call,
    folders: &[AllowedFolder<'_>],
    id: &str,
    criterion: Criterion,
) -> Result<Arrivals> {
    let searches =
        (folders.iter()).map(|folder| (folder, folder.pipeline().search(vec![criterion.clone()])));
    let mut messages = Vec::new();
    for (folder, outcome) in folders.iter().zip(run_pipelines(searches.collect()).await?) {
        let Some(replies) = unless_refused(folder.listed(), outcome)? else {
            continue;
        };
        let newest = Location::hits(folder, &replies).rev().take(CANDIDATES);
        let found = having(id, newest.collect()).await?;
        let stored = stored::fetch(&found).await?.into_iter().flatten().collect();
        let described = describe(daemon, call, stored).await?;
        messages.extend(described.into_iter().map(|(_, arrival)| arrival));
    }
    Ok(Arrivals {
        messages,
        cursor: None,
        more: false,
    })
}

/// Those of one folder's messages that have exactly this Message-ID.
async fn having<'a>(id: &str, mut candidates: Vec<Location<'a>>) -> Result<Vec<Location<'a>>> {
    let Some(folder) = candidates.first().map(|one| one.folder.clone()) else {
        return Ok(candidates);
    };
    let uids = candidates.iter().map(|one| one.uid).collect();
    let fetch = Fetch::by_uid(uids, vec![Item::Fields("MESSAGE-ID")]);
    let mut replies = folder.run(folder.pipeline().fetch([fetch])).await?;
    candidates.retain(|one| {
        let header = one
            .take_from(&mut replies)
            .and_then(|mut one| one.sections.remove(&Section::Header));
        let found = header.and_then(|header| Message::parse(&header).identifiers().message_id);
        found.as_deref() == Some(id)
    });
    candidates.truncate(PAGE);
    Ok(candidates)
}

/// Messages from the server, each with its UID.
async fn describe(
    daemon: &MailRead,
    call: &Call,
    stored: Vec<Stored<'_>>,
) -> Result<Vec<(u32, Arrival)>> {
    let locations = Vec::from_iter(stored.iter().map(|one| one.location.clone()));
    let mut judging = Judging::new(&daemon.store, call, stored, Depth::Whole).await?;
    let mut arrivals = Vec::new();
    for location in &locations {
        if let Some(one) = Opened::next_at(call, &mut judging, location).await? {
            let policy = location.folder.account().policy.clone();
            let (message, verdict) = (one.stored.message.clone(), one.verdict.clone());
            let describe = move || arrival::describe(&message, verdict.content(), &policy);
            arrivals.push((location.uid, placed(&one, call.compute(describe).await?)));
        }
    }
    Ok(arrivals)
}

fn placed(message: &Screened<'_>, arrival: Arrival) -> Arrival {
    Arrival {
        reference: message.location().reference().to_string(),
        arrived: message.fingerprint.arrived.as_second(),
        ..arrival
    }
}
