//! `inbound`, which only the outbox reaches: received mail of every folder, held or not.
//!
//! Replies get filed and junked, so INBOX alone would miss the one that says stop.

mod arrival;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use orga_api::Result;
use orga_api::outbox::neighbours::{Arrival, Arrivals, Inbound};
use orga_api::value::invalid;
use orga_daemon::Call;
use orga_imap::{Criterion, Fetch, Item, Role, Section, Seen, UidSet};
use orga_screen::Message;

use crate::MailRead;
use crate::account::{self, Place};
use crate::reference::Ref;
use crate::stored::{Depth, Location};

/// Messages in a page of new mail, and of each folder's mail from one sender.
const PAGE: usize = 50;
/// A folder's newest hits among which a Message-ID is looked for.
const CANDIDATES: usize = 1000;

pub(crate) async fn inbound(daemon: &MailRead, call: &Call, asked: Inbound) -> Result<Arrivals> {
    let account = daemon.accounts.for_write(call, asked.account.as_ref())?;
    Place::inbox(account)?;
    let mut places = Place::all(account).await?;
    places.retain(|place| {
        !matches!(
            place.role(),
            Some(Role::Sent | Role::Drafts | Role::Flagged)
        )
    });

    let criterion = match (asked.since, &asked.from, &asked.message_id) {
        (Some(since), ..) => return news(daemon, &places, since, asked.cursor.as_deref()).await,
        (None, Some(from), _) => Criterion::Contains("FROM", from.to_string()),
        (None, None, Some(id)) => Criterion::Contains("HEADER Message-ID", id.to_string()),
        (None, None, None) => return Err(invalid("give `since`, `from` or `message_id`")),
    };
    let mut locations = Vec::new();
    for (place, seen) in search(&places, |_| criterion.clone()).await? {
        let newest = seen.hits.iter().rev().map(|&uid| locate(place, &seen, uid));
        match &asked.message_id {
            Some(id) => locations.extend(having(id, newest.take(CANDIDATES).collect()).await?),
            None => locations.extend(newest.take(PAGE)),
        }
    }
    // Whether a message is held is known only of the whole of it.
    let depth = if asked.message_id.is_some() {
        Depth::Whole
    } else {
        Depth::Glance
    };
    Ok(Arrivals {
        messages: read(daemon, &locations, depth).await?,
        cursor: None,
        more: false,
    })
}

/// The cursor has, for each folder, the ref that its next message would have.
async fn news(
    daemon: &MailRead,
    places: &[Place<'_>],
    since: i64,
    cursor: Option<&str>,
) -> Result<Arrivals> {
    let marks = cursor
        .unwrap_or_default()
        .split_whitespace()
        .map(str::parse);
    let marks = marks.collect::<Result<Vec<Ref>>>()?;
    let mark = |place: &Place<'_>| marks.iter().find(|mark| mark.is_in(place));
    // A day earlier, since the server's days are in a zone of its own.
    let day = Timestamp::from_second(since.saturating_sub(86_400))
        .map(|moment| TimeZone::UTC.to_datetime(moment).date())
        .map_err(|_| invalid("since: it is no time"))?;
    let criterion = |place: &Place<'_>| {
        mark(place).map_or(Criterion::Since(day), |next| {
            Criterion::Uids(UidSet::from(next.uid))
        })
    };

    let (mut locations, mut next_marks, mut more) = (Vec::new(), Vec::new(), false);
    for (place, seen) in search(places, criterion).await? {
        if mark(place).is_some_and(|mark| mark.validity != seen.uid_validity) {
            // It was renumbered. With no mark, the next call reads it by date.
            more = true;
            continue;
        }
        let first = mark(place).map_or(1, |mark| mark.uid);
        let mut new = seen.hits.iter().copied().filter(|uid| *uid >= first);
        let room = PAGE - locations.len();
        locations.extend(new.by_ref().take(room).map(|uid| locate(place, &seen, uid)));
        let left_over = new.next();
        more |= left_over.is_some();
        let past_hits = seen.hits.last().map_or(1, |uid| uid.saturating_add(1));
        let next = left_over.unwrap_or(seen.uid_next.max(past_hits).max(first));
        next_marks.push(Ref::new(place, seen.uid_validity, next).to_string());
    }
    Ok(Arrivals {
        messages: read(daemon, &locations, Depth::Glance).await?,
        cursor: next_marks.join(" ").parse().ok(),
        more,
    })
}

async fn search<'p, 'a>(
    places: &'p [Place<'a>],
    criterion: impl Fn(&Place<'a>) -> Criterion,
) -> Result<Vec<(&'p Place<'a>, Seen)>> {
    let visits = (places.iter()).map(|place| (place, place.open().search(vec![criterion(place)])));
    let mut found = Vec::new();
    for (place, outcome) in places.iter().zip(account::visit(visits.collect()).await?) {
        found.extend(place.unless_foreign(outcome)?.map(|seen| (place, seen)));
    }
    Ok(found)
}

fn locate<'a>(place: &Place<'a>, seen: &Seen, uid: u32) -> Location<'a> {
    Location {
        place: place.clone(),
        validity: seen.uid_validity,
        uid,
    }
}

/// Those of one folder's messages that have exactly this Message-ID.
async fn having<'a>(id: &str, mut candidates: Vec<Location<'a>>) -> Result<Vec<Location<'a>>> {
    let Some(place) = candidates.first().map(|one| one.place.clone()) else {
        return Ok(candidates);
    };
    let uids = candidates.iter().map(|one| one.uid).collect();
    let fetch = Fetch::by_uid(uids, vec![Item::Fields("MESSAGE-ID")]);
    let mut seen = place.visit(place.open().fetch([fetch])).await?;
    candidates.retain(|one| {
        let header = one
            .take_from(&mut seen)
            .and_then(|mut one| one.sections.remove(&Section::Header));
        let found = header.and_then(|header| Message::parse(&header).identifiers().message_id);
        found.as_deref() == Some(id)
    });
    candidates.truncate(PAGE);
    Ok(candidates)
}

async fn read(daemon: &MailRead, locations: &[Location<'_>], depth: Depth) -> Result<Vec<Arrival>> {
    let mut arrivals = Vec::new();
    for batch in locations.chunks(PAGE) {
        let mut reading = daemon.read(batch, depth).await?;
        while let Some(one) = reading.next().await? {
            let policy = one.stored.location.place.account().policy.clone();
            let (message, shown) = (one.stored.message, one.verdict.shown());
            arrivals.push(Arrival {
                reference: one.stored.location.reference().to_string(),
                arrived: one.stored.arrived.as_second(),
                ..compute(move || arrival::describe(&message, shown, &policy)).await?
            });
        }
    }
    Ok(arrivals)
}
