//! Which messages a folder has, with their flags, and which of them are yet to be read.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::Timestamp;
use orga_imap::Flags;
use rusqlite::{Connection, Result};

use super::database::{column, execute, key, rows};
use super::grams::Query;
use super::{EntryId, FolderId, folders};
use crate::fingerprint::Hash;

/// A message that has been read.
pub(crate) struct Found {
    pub(crate) entry: EntryId,
    pub(crate) flags: Flags,
    pub(crate) arrived: Timestamp,
    pub(crate) size: usize,
}

/// What a search has to look at in one folder.
#[derive(Default)]
pub(crate) struct Candidates {
    /// Highest UID first.
    pub(crate) indexed: Vec<(u32, Timestamp, Flags)>,
    /// The UIDs of the messages without an entry, rising.
    pub(crate) missing: Vec<u32>,
}

/// Messages of one folder that are to be read next, highest UID first.
pub(crate) struct Backlog {
    pub(crate) folder: String,
    pub(crate) uids: Vec<u32>,
}

/// One for each folder and UID.
pub(crate) fn find(db: &Connection, keys: &[(FolderId, u32)]) -> Result<Vec<Option<Found>>> {
    let query = "SELECT entry, flags, arrived, size FROM messages JOIN entries ON id = entry
        WHERE folder = ? AND uid = ?";
    let find = |key: &(FolderId, u32)| {
        let row: Option<(_, _, _, u32)> = rows(db, query, *key)?.pop();
        Ok(row.map(|(entry, bits, arrived, size)| Found {
            entry,
            flags: flags_of(bits),
            arrived: time(arrived),
            size: size as usize,
        }))
    };
    keys.iter().map(find).collect()
}

/// `None` if the folder is no longer in the index.
pub(crate) fn uids(
    db: &Connection,
    folder: FolderId,
    among: Range<u32>,
) -> Result<Option<Vec<u32>>> {
    let query = "SELECT uid FROM messages WHERE folder = ? AND uid >= ? AND uid < ? ORDER BY uid";
    let uids = column(db, query, (folder, among.start, among.end))?;
    Ok(folders::exists(db, folder)?.then_some(uids))
}

pub(crate) fn with_headers(
    db: &Connection,
    folder: FolderId,
    headers: &[Hash],
) -> Result<Vec<u32>> {
    let query = "SELECT uid FROM entries CROSS JOIN messages ON entry = id
        WHERE header = ? AND folder = ? ORDER BY uid DESC";
    let each = headers
        .iter()
        .map(|header| column(db, query, (key(header), folder)));
    Ok(each.collect::<Result<Vec<Vec<u32>>>>()?.concat())
}

/// The messages that may meet `query`, and those in `also`, for each folder that is still there.
pub(crate) fn candidates(
    db: &Connection,
    wanted: &[FolderId],
    query: &Query,
    also: &[(FolderId, u32)],
) -> Result<HashMap<FolderId, Candidates>> {
    let mut found: Vec<(FolderId, u32, i64, u8)> = Vec::new();
    let (mut all, expression) = (HashMap::new(), query.expression());
    for &folder in wanted {
        if !folders::exists(db, folder)? {
            continue;
        }
        let query = "SELECT uid FROM messages INDEXED BY messages_by_entry
            WHERE entry IS NULL AND folder = ? ORDER BY uid";
        let missing = column(db, query, [folder])?;
        all.insert(
            folder,
            Candidates {
                missing,
                ..Candidates::default()
            },
        );
        if expression.is_none() {
            let query = "SELECT folder, uid, arrived, flags FROM messages
                WHERE folder = ? AND +entry IS NOT NULL";
            found.extend(rows::<(_, _, _, _)>(db, query, [folder])?);
        }
    }
    if let Some(expression) = expression {
        let query = "SELECT folder, uid, arrived, flags
            FROM grams CROSS JOIN messages ON entry = grams.rowid WHERE grams MATCH ?";
        found = rows(db, query, [expression])?;
    }
    for (&(folder, uid), one) in also.iter().zip(find(db, also)?) {
        found.extend(one.map(|one| (folder, uid, one.arrived.as_second(), bits_of(one.flags))));
    }
    found.sort_unstable_by_key(|&(folder, uid, ..)| (folder, Reverse(uid)));
    found.dedup();
    for (folder, uid, arrived, bits) in found {
        if let Some(candidates) = all.get_mut(&folder) {
            candidates
                .indexed
                .push((uid, time(arrived), flags_of(bits)));
        }
    }
    Ok(all)
}

/// Up to `count` of the newest messages that are neither read nor `claimed`. One that was in a
/// batch that failed comes alone.
pub(crate) fn backlog(
    db: &Connection,
    claimed: &HashSet<(FolderId, u32)>,
    count: usize,
) -> Result<Option<Backlog>> {
    // What is not read has no date yet. It is taken to be as new as the mail just above it.
    let query = "SELECT id, name FROM folders WHERE pending > 0 AND NOT is_refused ORDER BY (
            SELECT max(arrived) FROM (
                SELECT arrived FROM messages WHERE folder = id AND +entry IS NOT NULL AND uid > (
                    SELECT uid FROM messages INDEXED BY messages_by_entry
                    WHERE entry IS NULL AND folder = id AND is_pending ORDER BY uid DESC LIMIT 1
                ) ORDER BY uid LIMIT 10
            )
        ) DESC NULLS FIRST, name != 'INBOX'";
    for (id, folder) in rows::<(FolderId, String)>(db, query, [])? {
        let query = "SELECT uid, failures FROM messages INDEXED BY messages_by_entry
            WHERE entry IS NULL AND folder = ? AND is_pending ORDER BY uid DESC LIMIT ?";
        let mut next: Vec<(u32, u32)> = rows(db, query, (id, (count + claimed.len()) as i64))?;
        next.retain(|(uid, _)| !claimed.contains(&(id, *uid)));
        let untried = next
            .iter()
            .take_while(|(_, failures)| *failures == 0)
            .count();
        let uids = Vec::from_iter(next.iter().map(|row| row.0).take(untried.clamp(1, count)));
        if !uids.is_empty() {
            return Ok(Some(Backlog { folder, uids }));
        }
    }
    Ok(None)
}

/// Flags that an update has brought since the message was fetched are newer, and stay.
pub(super) fn set_entry(
    db: &Connection,
    (folder, uid): (FolderId, u32),
    entry: EntryId,
    arrived: Timestamp,
    flags: Flags,
) -> Result<()> {
    let statement = "UPDATE messages SET entry = ?, arrived = ?, flags = coalesce(flags, ?),
        failures = 0 WHERE folder = ? AND uid = ?";
    execute(
        db,
        statement,
        (entry, arrived.as_second(), bits_of(flags), folder, uid),
    )
    .map(drop)
}

pub(super) fn lacks_entry(db: &Connection, key: (FolderId, u32)) -> Result<bool> {
    let query = "SELECT 1 FROM messages WHERE folder = ? AND uid = ? AND entry IS NULL";
    db.prepare_cached(query)?.exists(key)
}

pub(super) fn set_flags(db: &Connection, folder: FolderId, uid: u32, flags: Flags) -> Result<()> {
    let statement = "UPDATE messages SET flags = ? WHERE folder = ? AND uid = ?";
    execute(db, statement, (bits_of(flags), folder, uid)).map(drop)
}

/// Counts a failure against those of the messages that are still not read.
pub(crate) fn note_failure(db: &Connection, folder: FolderId, uids: &[u32]) -> Result<()> {
    let statement = "UPDATE messages SET failures = failures + 1
        WHERE folder = ? AND uid = ? AND entry IS NULL";
    (uids.iter()).try_for_each(|uid| execute(db, statement, (folder, uid)).map(drop))
}

/// Gives each message that was given up on one more try.
pub(crate) fn try_again(db: &Connection) -> Result<()> {
    let statement = "UPDATE messages INDEXED BY messages_by_entry SET failures = failures - 1
        WHERE entry IS NULL AND is_unreadable";
    execute(db, statement, []).map(drop)
}

pub(super) fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or_default()
}

fn bits_of(flags: Flags) -> u8 {
    let all = [
        flags.seen,
        flags.answered,
        flags.flagged,
        flags.deleted,
        flags.draft,
    ];
    (all.into_iter().rev()).fold(0, |bits, is_set| bits << 1 | u8::from(is_set))
}

fn flags_of(bits: u8) -> Flags {
    let [seen, answered, flagged, deleted, draft] = std::array::from_fn(|at| bits >> at & 1 == 1);
    Flags {
        seen,
        answered,
        flagged,
        deleted,
        draft,
    }
}
