//! Judged messages: adding and loading them, and removing those whose verdict no longer holds.

use jiff::Timestamp;
use orga_imap::{Flags, Role};
use orga_mime::Identifiers;
use orga_screen::{Document, Verdict};
use rusqlite::{Connection, Result, params};

use super::database::{column, execute, key};
use super::packed::{Packed, unpack};
use super::people::Participant;
use super::{EntryId, FolderId, conversations, messages, people};
use crate::entry::{Entry, Provenance};
use crate::fingerprint::Hashes;
use crate::store::Releases;

/// Orphans that are removed in one transaction.
const SWEPT_AT_ONCE: i64 = 200;

/// A message as it goes into the index.
pub(crate) struct Record {
    pub(crate) uid: u32,
    pub(crate) flags: Flags,
    pub(crate) arrived: Timestamp,
    pub(crate) hashes: Hashes,
    /// `None` for a message of which only the hashes may be kept.
    pub(crate) content: Option<Content>,
}

impl Record {
    pub(crate) fn depends_on_copies(&self) -> bool {
        let provenance = self.content.as_ref().map(|content| content.provenance);
        provenance.is_some_and(|one| one.is_in_sent.or(one.is_in_drafts).is_some())
    }
}

pub(crate) struct Content {
    /// An [`Entry`].
    pub(crate) entry: Packed,
    /// The verdict on each attachment that has text, by its part.
    pub(crate) documents: Vec<(String, Packed)>,
    pub(crate) tokens: String,
    pub(crate) provenance: Provenance,
    /// Whether its verdict is the same in any folder that may have received mail.
    pub(crate) can_be_shared: bool,
    pub(crate) is_automatic: bool,
    pub(crate) is_suspect: bool,
    pub(crate) written: Timestamp,
    pub(crate) identifiers: Identifiers,
    pub(crate) participants: Vec<Participant>,
}

/// The id of the latest entry, for [`add`].
pub(crate) fn latest(db: &Connection) -> Result<EntryId> {
    let query = "SELECT seq FROM sqlite_sequence WHERE name = 'entries'";
    Ok(column(db, query, [])?.pop().unwrap_or(0))
}

/// Adds those that the folder still lacks. `as_of` was the latest entry before they were judged.
pub(crate) fn add(
    db: &Connection,
    folder: FolderId,
    as_of: EntryId,
    records: &[Record],
) -> Result<()> {
    let mut tokens = Vec::new();
    for record in records {
        if messages::lacks_entry(db, (folder, record.uid))? {
            let id = add_row(db, record)?;
            messages::set_entry(db, (folder, record.uid), id, record.arrived, record.flags)?;
            if let Some(content) = &record.content {
                add_content(db, id, as_of, content)?;
                tokens.push((id, &content.tokens));
            }
        }
    }
    // FTS5 writes a segment whenever another kind of statement opens a savepoint, so these go last.
    let statement = "INSERT INTO grams (rowid, tokens) VALUES (?, ?)";
    (tokens.into_iter()).try_for_each(|row| execute(db, statement, row).map(drop))
}

fn add_row(db: &Connection, record: &Record) -> Result<EntryId> {
    let (hashes, content) = (&record.hashes, record.content.as_ref());
    let is = |test: fn(&Content) -> bool| content.is_some_and(test);
    let row = params![
        key(&hashes.header),
        key(&hashes.release_key),
        (hashes.gmail_id.filter(|_| is(|one| one.can_be_shared))).map(u64::cast_signed),
        content
            .map_or(record.arrived, |one| one.written)
            .as_second(),
        content.map_or(0, |one| one.identifiers.references.len() as i64),
        content.map_or(0, |one| one.entry.size as i64),
        is(|one| one.provenance.context.released),
        is(|one| one.provenance.is_draft),
        is(|one| one.is_automatic),
        is(|one| one.is_suspect),
    ];
    execute(
        db,
        "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        row,
    )?;
    Ok(db.last_insert_rowid())
}

fn add_content(db: &Connection, id: EntryId, as_of: EntryId, content: &Content) -> Result<()> {
    execute(
        db,
        "INSERT INTO texts VALUES (?, ?)",
        (id, &content.entry.bytes),
    )?;
    for (part, document) in &content.documents {
        add_document(db, id, part, document)?;
    }
    let Provenance {
        is_in_sent,
        is_in_drafts,
        ..
    } = content.provenance;
    for (role, was_found) in [(Role::Sent, is_in_sent), (Role::Drafts, is_in_drafts)] {
        if let Some(was_found) = was_found {
            let row = (id, role.as_str(), was_found, as_of);
            execute(db, "INSERT INTO copies VALUES (?, ?, ?, ?)", row)?;
        }
    }
    conversations::add(db, id, &content.identifiers)?;
    people::add(db, id, &content.participants)
}

pub(crate) fn add_document(
    db: &Connection,
    id: EntryId,
    part: &str,
    document: &Packed,
) -> Result<()> {
    let statement = "INSERT OR IGNORE INTO documents SELECT id, ?, ? FROM entries WHERE id = ?";
    execute(db, statement, (part, &document.bytes, id)).map(drop)
}

pub(crate) fn has_gmail_ids(db: &Connection) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM entries WHERE gmail_id IS NOT NULL")?
        .exists([])
}

/// Gives a message the entry of its copy under another label, and says whether there was one.
pub(crate) fn share(
    db: &Connection,
    message: (FolderId, u32),
    gmail_id: u64,
    arrived: Timestamp,
    flags: Flags,
) -> Result<bool> {
    let query = "SELECT id FROM entries WHERE gmail_id = ?";
    let Some(id) = column(db, query, [gmail_id.cast_signed()])?.pop() else {
        return Ok(false);
    };
    if messages::lacks_entry(db, message)? {
        messages::set_entry(db, message, id, arrived, flags)?;
    }
    Ok(true)
}

pub(crate) fn load(db: &Connection, id: EntryId) -> Result<Option<Entry>> {
    let data: Option<Vec<u8>> = column(db, "SELECT data FROM texts WHERE entry = ?", [id])?.pop();
    data.map(|data| unpack(&data)).transpose()
}

/// `None` if none is kept for that part.
pub(crate) fn document(
    db: &Connection,
    id: EntryId,
    part: &str,
) -> Result<Option<Verdict<Document>>> {
    let query = "SELECT data FROM documents WHERE entry = ? AND part = ?";
    let data: Option<Vec<u8>> = column(db, query, (id, part))?.pop();
    data.map(|data| unpack(&data)).transpose()
}

/// Its messages are then read again.
pub(crate) fn remove(db: &Connection, id: EntryId) -> Result<()> {
    execute(db, "DELETE FROM entries WHERE id = ?", [id]).map(drop)
}

/// Removes some entries that no message has any more, and says whether there may be others.
pub(crate) fn sweep(db: &Connection) -> Result<bool> {
    let statement = "DELETE FROM orphans WHERE entry IN (SELECT entry FROM orphans LIMIT ?)
        RETURNING entry";
    let orphans: Vec<EntryId> = column(db, statement, [SWEPT_AT_ONCE])?;
    let statement = "DELETE FROM entries WHERE id IN (SELECT value FROM json_each(?))
        AND NOT EXISTS (SELECT 1 FROM messages WHERE entry = entries.id)";
    execute(db, statement, [serde_json::json!(orphans).to_string()])?;
    Ok(!orphans.is_empty())
}

/// Removes the entries whose copy in Sent or Drafts has come since they were judged, or has gone from
/// one of the `changed` folders. The server may have had a copy that another's list still lacks.
pub(crate) fn follow_copies(db: &Connection, changed: &[Role]) -> Result<()> {
    let statement = "
        DELETE FROM entries WHERE id IN (
            SELECT own.id FROM copies
            JOIN entries own ON own.id = copies.entry
            LEFT JOIN folders ON folders.role = copies.role
            WHERE (
                NOT was_found
                OR copies.role IN (SELECT value FROM json_each(?))
                AND (folders.id IS NULL OR uid_next > 0 AND pending + unreadable = 0)
            )
            AND was_found != EXISTS (
                SELECT 1 FROM entries twin CROSS JOIN messages ON messages.entry = twin.id
                WHERE twin.header = own.header AND messages.folder = folders.id
                AND (was_found OR twin.id > as_of)
            )
        )";
    let changed = serde_json::Value::from_iter(changed.iter().map(|role| role.as_str()));
    execute(db, statement, [changed.to_string()]).map(drop)
}

/// Removes the entries that were judged as released and are not, or the other way round.
pub(crate) fn follow_releases(db: &Connection, releases: &Releases) -> Result<()> {
    let statement = "
        DELETE FROM entries WHERE size > 0 AND is_released != (
            release_key IN (SELECT value FROM json_each(?))
            OR id IN (
                SELECT entry FROM json_each(?) CROSS JOIN folders CROSS JOIN messages
                WHERE name = value ->> 0 AND validity = value ->> 1
                AND folder = folders.id AND uid = value ->> 2 AND entry IS NOT NULL
            )
        )";
    let keys = serde_json::Value::from_iter(releases.keys.iter().map(key));
    let messages = serde_json::json!(releases.messages);
    execute(db, statement, [keys.to_string(), messages.to_string()]).map(drop)
}
