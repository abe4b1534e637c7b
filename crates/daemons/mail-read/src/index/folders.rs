//! The folders that the index follows, and their lists of messages.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use orga_imap::{Flags, FolderStatus};
use rusqlite::{Connection, Result, params};

use super::database::{column, execute};
use super::{FolderId, messages};

/// What the verdicts on a folder's messages depend on.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Kind {
    pub(crate) role: Option<String>,
    pub(crate) has_drafts: bool,
    /// Nothing of it may be shown, so only hashes are kept.
    pub(crate) is_only_to_compare: bool,
}

#[derive(Clone)]
pub(crate) struct FolderRow {
    pub(crate) id: FolderId,
    pub(crate) kind: Kind,
    pub(crate) is_refused: bool,
    /// As of its last update. `highest_modseq` is 0 if its flags are not followed.
    pub(crate) status: FolderStatus,
    pub(crate) pending: u32,
    pub(crate) unreadable: u32,
}

impl FolderRow {
    pub(crate) fn is_listed(&self) -> bool {
        self.status.uid_next != 0
    }
}

/// What has changed in a folder between two statuses.
pub(crate) struct Update {
    pub(crate) name: String,
    pub(crate) before: FolderRow,
    pub(crate) after: FolderStatus,
    /// Its UIDs mean other messages now.
    pub(crate) is_renumbered: bool,
    /// `uids` are all that it has from this one up.
    pub(crate) first_uid: u32,
    pub(crate) uids: Vec<u32>,
    pub(crate) vanished: Vec<RangeInclusive<u32>>,
    pub(crate) flags: Vec<(u32, Flags)>,
}

/// By name.
pub(super) fn all(db: &Connection) -> Result<HashMap<String, FolderRow>> {
    let mut query = db.prepare_cached(
        "SELECT name, id, role, has_drafts, is_only_to_compare, is_refused,
            messages, unread, validity, uid_next, modseq, pending, unreadable FROM folders",
    )?;
    let rows = query.query_map([], |row| {
        let folder = FolderRow {
            id: row.get(1)?,
            kind: Kind {
                role: row.get(2)?,
                has_drafts: row.get(3)?,
                is_only_to_compare: row.get(4)?,
            },
            is_refused: row.get(5)?,
            status: FolderStatus {
                messages: row.get(6)?,
                unread: row.get(7)?,
                uid_validity: row.get(8)?,
                uid_next: row.get(9)?,
                highest_modseq: row.get::<_, i64>(10)?.cast_unsigned(),
            },
            pending: row.get(11)?,
            unreadable: row.get(12)?,
        };
        Ok((row.get(0)?, folder))
    })?;
    rows.collect()
}

pub(super) fn exists(db: &Connection, id: FolderId) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM folders WHERE id = ?")?
        .exists([id])
}

/// Adds a folder whose messages are yet to be listed, unless there is one of that name.
pub(crate) fn add(db: &Connection, name: &str, kind: &Kind) -> Result<()> {
    let statement = "INSERT OR IGNORE INTO folders (name, role, has_drafts, is_only_to_compare)
        VALUES (?, ?, ?, ?)";
    let row = params![name, kind.role, kind.has_drafts, kind.is_only_to_compare];
    execute(db, statement, row).map(drop)
}

pub(crate) fn remove(db: &Connection, id: FolderId) -> Result<()> {
    execute(db, "DELETE FROM folders WHERE id = ?", [id]).map(drop)
}

pub(crate) fn set_refused(db: &Connection, id: FolderId, is_refused: bool) -> Result<()> {
    execute(
        db,
        "UPDATE folders SET is_refused = ? WHERE id = ?",
        (is_refused, id),
    )
    .map(drop)
}

/// Applies updates, and names the folders that are now as the server had them. Another request may
/// have got there first, with other news, and a server may not have told of all that is gone.
pub(crate) fn update(db: &Connection, updates: Vec<Update>) -> Result<Vec<String>> {
    let (folders, mut current) = (all(db)?, Vec::new());
    for update in updates {
        let is_current = match folders.get(&update.name) {
            Some(row) if (row.id, row.status) == (update.before.id, update.before.status) => {
                db.execute_batch("SAVEPOINT folder")?;
                let adds_up = apply(db, &update)?;
                db.execute_batch(if adds_up {
                    "RELEASE folder"
                } else {
                    "ROLLBACK TO folder; RELEASE folder"
                })?;
                adds_up
            }
            row => row.is_some_and(|row| row.status == update.after),
        };
        current.extend(is_current.then_some(update.name));
    }
    Ok(current)
}

fn apply(db: &Connection, update: &Update) -> Result<bool> {
    let (mut id, after) = (update.before.id, update.after);
    if update.is_renumbered {
        remove(db, id)?;
        add(db, &update.name, &update.before.kind)?;
        id = db.last_insert_rowid();
    }
    let query = "SELECT uid FROM messages WHERE folder = ? AND uid >= ? ORDER BY uid";
    let known: Vec<u32> = column(db, query, (id, update.first_uid))?;
    let gone = known
        .iter()
        .filter(|uid| update.uids.binary_search(uid).is_err());
    for uids in gone
        .map(|uid| *uid..=*uid)
        .chain(update.vanished.iter().cloned())
    {
        let statement = "DELETE FROM messages WHERE folder = ? AND uid BETWEEN ? AND ?";
        execute(db, statement, (id, uids.start(), uids.end()))?;
    }
    for uid in update
        .uids
        .iter()
        .filter(|uid| known.binary_search(uid).is_err())
    {
        execute(
            db,
            "INSERT INTO messages (folder, uid) VALUES (?, ?)",
            (id, uid),
        )?;
    }
    for &(uid, flags) in &update.flags {
        messages::set_flags(db, id, uid, flags)?;
    }
    let statement = "UPDATE folders SET validity = ?, uid_next = ?, modseq = ?, unread = ?,
        is_refused = 0 WHERE id = ? RETURNING messages";
    let modseq = after.highest_modseq.cast_signed();
    let row = (after.uid_validity, after.uid_next, modseq, after.unread, id);
    Ok(column::<u32>(db, statement, row)? == [after.messages] || update.first_uid == 1)
}
