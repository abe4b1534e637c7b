//! `inbound`, which only the outbox reaches: received mail of every folder, held or not.
//!
//! Replies get filed and junked, so INBOX alone would miss the one that says stop.

mod arrival;

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_api::Result;
use orga_api::outbox::neighbours::{Arrival, Arrivals, Inbound};
use orga_api::value::invalid;
use orga_daemon::Call;
use orga_imap::{Criterion, Fetch, Item, Replies, Role, Section, UidSet};
use orga_mime::Message;

use crate::daemon::MailRead;
use crate::folder::{AllowedFolder, run_pipelines, unless_refused};
use crate::location::Location;
use crate::reading::Depth;
use crate::reference::Ref;

/// Messages in a page of new mail, and of each folder's mail from one sender.
const PAGE: usize = 50;
/// A folder's newest hits among which a Message-ID is looked for.
const CANDIDATES: usize = 1000;

pub(crate) async fn inbound(daemon: &MailRead, call: &Call, asked: Inbound) -> Result<Arrivals> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    AllowedFolder::inbox(account)?;
    let mut folders = AllowedFolder::all(account).await?;
    folders.retain(|folder| {
        !matches!(
            folder.role(),
            Some(Role::Sent | Role::Drafts | Role::Flagged | Role::Important)
        )
    });

    let criterion = match (asked.since, &asked.from, &asked.message_id) {
        (Some(since), ..) => {
            return new_mail(daemon, call, &folders, since, asked.cursor.as_deref()).await;
        }
        (None, Some(from), _) => Criterion::Contains("FROM", from.to_string()),
        (None, None, Some(id)) => Criterion::Contains("HEADER Message-ID", id.to_string()),
        (None, None, None) => return Err(invalid("give `since`, `from` or `message_id`")),
    };
    let mut locations = Vec::new();
    for (folder, replies) in search(&folders, |_| criterion.clone()).await? {
        let newest = Location::hits(folder, &replies).rev();
        match &asked.message_id {
            Some(id) => locations.extend(having(id, newest.take(CANDIDATES).collect()).await?),
            None => locations.extend(newest.take(PAGE)),
        }
    }
    // Whether a message is held is known only of the whole of it.
    let depth = if asked.message_id.is_some() {
        Depth::Whole
    } else {
        Depth::Summary
    };
    Ok(Arrivals {
        messages: read(daemon, call, &locations, depth).await?,
        cursor: None,
        more: false,
    })
}

/// The cursor has, for each folder, the ref that its next message would have.
async fn new_mail(
    daemon: &MailRead,
    call: &Call,
    folders: &[AllowedFolder<'_>],
    since: i64,
    cursor: Option<&str>,
) -> Result<Arrivals> {
    let marks = cursor
        .unwrap_or_default()
        .split_whitespace()
        .map(str::parse);
    let marks = marks.collect::<Result<Vec<Ref>>>()?;
    let mark = |folder: &AllowedFolder<'_>| marks.iter().find(|mark| mark.is_in(folder));
    // A day earlier, since the server's days are in a zone of its own.
    let day = Timestamp::from_second(since.saturating_sub(86_400))
        .map(|moment| TimeZone::UTC.to_datetime(moment).date())
        .map_err(|_| invalid("since: it is no time"))?;
    let criterion = |folder: &AllowedFolder<'_>| {
        mark(folder).map_or(Criterion::Since(day), |next| {
            Criterion::Uids(UidSet::from(next.uid))
        })
    };

    let (mut locations, mut next_marks, mut more) = (Vec::new(), Vec::new(), false);
    for (folder, replies) in search(folders, criterion).await? {
        if mark(folder).is_some_and(|mark| mark.validity != replies.uid_validity) {
            // It was renumbered. With no mark, the next call reads it by date.
            more = true;
            continue;
        }
        let first = mark(folder).map_or(1, |mark| mark.uid);
        let mut new = Location::hits(folder, &replies).filter(|hit| hit.uid >= first);
        locations.extend(new.by_ref().take(PAGE - locations.len()));
        let left_over = new.next().map(|hit| hit.uid);
        more |= left_over.is_some();
        let past_hits = replies.hits.last().map_or(1, |uid| uid.saturating_add(1));
        let next = left_over.unwrap_or(replies.uid_next.max(past_hits).max(first));
        next_marks.push(Ref::new(folder, replies.uid_validity, next).to_string());
    }
    Ok(Arrivals {
        messages: read(daemon, call, &locations, Depth::Summary).await?,
        cursor: next_marks.join(" ").parse().ok(),
        more,
    })
}

async fn search<'p, 'a>(
    folders: &'p [AllowedFolder<'a>],
    criterion: impl Fn(&AllowedFolder<'a>) -> Criterion,
) -> Result<Vec<(&'p AllowedFolder<'a>, Replies)>> {
    let pipelines =
        (folders.iter()).map(|folder| (folder, folder.pipeline().search(vec![criterion(folder)])));
    let mut found = Vec::new();
    for (folder, outcome) in folders
        .iter()
        .zip(run_pipelines(pipelines.collect()).await?)
    {
        found.extend(unless_refused(folder.listed(), outcome)?.map(|replies| (folder, replies)));
    }
    Ok(found)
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

async fn read(
    daemon: &MailRead,
    call: &Call,
    locations: &[Location<'_>],
    depth: Depth,
) -> Result<Vec<Arrival>> {
    let mut arrivals = Vec::new();
    for batch in locations.chunks(PAGE) {
        let mut reading = daemon.read(call, batch, depth).await?;
        while let Some(one) = reading.next().await? {
            let policy = one.stored.location.folder.account().policy.clone();
            let (message, verdict) = (one.stored.message, one.verdict);
            let describe =
                move || arrival::describe(&message, Arc::unwrap_or_clone(verdict).shown(), &policy);
            arrivals.push(Arrival {
                reference: one.stored.location.reference().to_string(),
                arrived: one.stored.arrived.as_second(),
                ..call.compute(describe).await?
            });
        }
    }
    Ok(arrivals)
}
