//! Messages from the index, for folders that this request has checked against the server.

use jiff::Timestamp;
use orga_api::Result;
use orga_daemon::Call;
use orga_imap::{Fetch, Flags, Item};

use crate::entry::Entry;
use crate::fingerprint::{Fingerprint, Hash, Hashes};
use crate::folder::AllowedFolder;
use crate::index::{Database, EntryId, entries, messages};
use crate::location::{Location, fetch_each};

/// A message that the index has.
pub(crate) struct Row<'a> {
    pub(crate) location: Location<'a>,
    pub(crate) database: Database,
    pub(crate) entry: EntryId,
    pub(crate) flags: Flags,
    arrived: Timestamp,
    /// The bytes that its entry takes in memory.
    pub(crate) size: usize,
}

impl<'a> Row<'a> {
    pub(crate) fn fingerprint(&self, hashes: Hashes) -> Fingerprint<'a> {
        Fingerprint {
            location: self.location.clone(),
            arrived: self.arrived,
            hashes,
            whole: None,
        }
    }
}

/// Those of the messages that the index has, in the same order. Without CONDSTORE, their flags
/// take a round trip.
pub(crate) async fn rows<'a>(call: &Call, locations: &[Location<'a>]) -> Result<Vec<Row<'a>>> {
    let checked = Vec::from_iter(locations.iter().filter_map(|location| {
        let current = location.folder.indexed()?;
        (current.validity == location.validity).then_some((location, current))
    }));
    let mut rows = Vec::new();
    for same in checked.chunk_by(|(_, one), (_, other)| one.database == other.database) {
        let database = &same[0].1.database;
        let keys = Vec::from_iter(same.iter().map(|(one, folder)| (folder.id, one.uid)));
        let found = database
            .run(call, move |db| messages::find(db, &keys))
            .await;
        let found = same.iter().zip(found.unwrap_or_default());
        rows.extend(found.filter_map(|(&(location, _), found)| {
            found.map(|found| Row {
                location: location.clone(),
                database: database.clone(),
                entry: found.entry,
                flags: found.flags,
                arrived: found.arrived,
                size: found.size,
            })
        }));
    }
    with_current_flags(rows).await
}

async fn with_current_flags(mut rows: Vec<Row<'_>>) -> Result<Vec<Row<'_>>> {
    let is_stale =
        |row: &Row<'_>| (row.location.folder.indexed()).is_some_and(|one| !one.has_flags);
    let stale = rows.iter().filter(|row| is_stale(row));
    let stale = Vec::from_iter(stale.map(|row| row.location.clone()));
    let flags = |uids| [Fetch::by_uid(uids, vec![Item::Flags])];
    let mut fetched = fetch_each(&stale, flags).await?.into_iter();
    rows.retain_mut(|row| {
        let flags = match is_stale(row) {
            true => fetched.next().flatten().and_then(|one| one.flags),
            false => Some(row.flags),
        };
        flags.map(|flags| row.flags = flags).is_some()
    });
    Ok(rows)
}

/// The entry of each, unless the index has lost it just now. All must be of one database.
pub(crate) async fn entries(call: &Call, rows: &[Row<'_>]) -> Vec<Option<Entry>> {
    let ids = Vec::from_iter(rows.iter().map(|row| row.entry));
    let load = move |db: &_| ids.iter().map(|id| entries::load(db, *id)).collect();
    let loaded = match rows.first() {
        Some(row) => row.database.run(call, load).await,
        None => None,
    };
    loaded.unwrap_or_else(|| rows.iter().map(|_| None).collect())
}

/// The messages of a folder that may have one of these header hashes. `None` unless the index has
/// all of that folder.
pub(crate) async fn with_headers<'a>(
    call: &Call,
    folder: &AllowedFolder<'a>,
    headers: Vec<Hash>,
) -> Option<Vec<Location<'a>>> {
    let current = folder.indexed().filter(|current| current.is_whole())?;
    let id = current.id;
    let uids = (current.database).run(call, move |db| messages::with_headers(db, id, &headers));
    let locations = uids.await?.into_iter().map(|uid| Location {
        folder: folder.clone(),
        validity: current.validity,
        uid,
    });
    Some(locations.collect())
}
