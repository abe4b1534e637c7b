//! Conversations: the entries that have or name one another's Message-IDs.

use std::collections::{HashSet, VecDeque};

use jiff::Timestamp;
use orga_mime::Identifiers;
use rusqlite::{Connection, Result};
use sha2::{Digest, Sha256};

use super::database::{column, execute, key, rows};
use super::messages::{self, time};
use super::{EntryId, FolderId};

/// An entry of a conversation.
pub(crate) struct Member {
    /// Each folder and UID that has it, and when it arrived there.
    pub(crate) messages: Vec<(FolderId, u32, Timestamp)>,
    /// The same for all its copies.
    pub(crate) header: i64,
    pub(crate) written: Timestamp,
    /// How many References it has.
    pub(crate) depth: u32,
    pub(crate) is_draft: bool,
    is_automatic: bool,
    is_suspect: bool,
    /// Its Message-IDs, each with whether it is its own.
    links: Vec<(i64, bool)>,
}

pub(super) fn add(db: &Connection, entry: EntryId, identifiers: &Identifiers) -> Result<()> {
    let own = identifiers.message_id.iter().map(|id| (id, true));
    let named = identifiers
        .in_reply_to
        .iter()
        .chain(&identifiers.references);
    for (id, is_own) in own.chain(named.map(|id| (id, false))) {
        let row = (entry, key(&Sha256::digest(id).into()), is_own);
        execute(db, "INSERT OR IGNORE INTO links VALUES (?, ?, ?)", row)?;
    }
    Ok(())
}

/// The conversation of a message, as far as these folders have it. Empty if that is not in the index.
pub(crate) fn members(
    db: &Connection,
    seed: (FolderId, u32),
    folders: &HashSet<FolderId>,
) -> Result<Vec<Member>> {
    let mut walk = Walk::new(db, seed, Some(folders))?;
    std::iter::from_fn(|| walk.next().transpose()).collect()
}

/// Whether no person has written in a message's conversation after it. False if it is gone.
pub(crate) fn is_last(
    db: &Connection,
    message: (FolderId, u32),
    counts_suspects: bool,
) -> Result<bool> {
    let mut walk = Walk::new(db, message, None)?;
    let Some(own) = walk.next()? else {
        return Ok(false);
    };
    while let Some(other) = walk.next()? {
        let counts =
            !other.is_draft && !other.is_automatic && (counts_suspects || !other.is_suspect);
        if counts && other.follows(&own) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Member {
    /// A reply follows what it names, whatever the writers' clocks said.
    fn follows(&self, other: &Self) -> bool {
        let time = |one: &Self| (one.written, one.messages[0].2);
        self.header != other.header
            && (self.names(other) || !other.names(self) && time(self) > time(other))
    }

    fn names(&self, other: &Self) -> bool {
        (other.links.iter()).any(|&(id, is_own)| is_own && self.links.contains(&(id, false)))
    }
}

/// Goes over a conversation, nearest first, and over each entry and Message-ID once.
struct Walk<'a> {
    db: &'a Connection,
    folders: Option<&'a HashSet<FolderId>>,
    entries: VecDeque<EntryId>,
    ids: VecDeque<i64>,
    seen_entries: HashSet<EntryId>,
    seen_ids: HashSet<i64>,
}

impl<'a> Walk<'a> {
    fn new(
        db: &'a Connection,
        seed: (FolderId, u32),
        folders: Option<&'a HashSet<FolderId>>,
    ) -> Result<Self> {
        let seed = messages::find(db, &[seed])?
            .remove(0)
            .map(|found| found.entry);
        Ok(Self {
            db,
            folders,
            entries: seed.into_iter().collect(),
            ids: VecDeque::new(),
            seen_entries: seed.into_iter().collect(),
            seen_ids: HashSet::new(),
        })
    }

    fn next(&mut self) -> Result<Option<Member>> {
        loop {
            if let Some(entry) = self.entries.pop_front() {
                if let Some(member) = self.member(entry)? {
                    let ids = member.links.iter().map(|link| link.0);
                    self.ids.extend(ids.filter(|id| self.seen_ids.insert(*id)));
                    return Ok(Some(member));
                }
            } else if let Some(id) = self.ids.pop_front() {
                let entries = column(self.db, "SELECT entry FROM links WHERE id = ?", [id])?;
                (self.entries).extend(
                    entries
                        .into_iter()
                        .filter(|one| self.seen_entries.insert(*one)),
                );
            } else {
                return Ok(None);
            }
        }
    }

    /// `None` if it is in none of the folders.
    fn member(&self, entry: EntryId) -> Result<Option<Member>> {
        let query = "SELECT folder, uid, arrived FROM messages WHERE entry = ?";
        let mut messages: Vec<(FolderId, u32, i64)> = rows(self.db, query, [entry])?;
        messages.retain(|one| self.folders.is_none_or(|folders| folders.contains(&one.0)));
        let query = "SELECT header, written, depth, is_draft, is_automatic, is_suspect FROM entries WHERE id = ?";
        let row = rows(self.db, query, [entry])?
            .pop()
            .filter(|_| !messages.is_empty());
        let Some((header, written, depth, is_draft, is_automatic, is_suspect)) = row else {
            return Ok(None);
        };
        let messages = messages.into_iter();
        Ok(Some(Member {
            messages: messages
                .map(|(folder, uid, arrived)| (folder, uid, time(arrived)))
                .collect(),
            header,
            written: time(written),
            depth,
            is_draft,
            is_automatic,
            is_suspect,
            links: rows(
                self.db,
                "SELECT id, is_own FROM links WHERE entry = ?",
                [entry],
            )?,
        }))
    }
}
