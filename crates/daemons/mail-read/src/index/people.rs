//! Who has written to the owner, and whom the owner has written to.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use rusqlite::{Connection, Result};

use super::database::{execute, rows};
use super::messages::time;
use super::{EntryId, FolderId};
use crate::text::fold;

/// Someone's part in a message. Of several names for an address, the highest role's counts, so
/// that no stranger can rename anyone.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// A recipient of someone else's message.
    Other = 0,
    /// The owner wrote to them.
    Addressee = 1,
    Sender = 2,
}

pub(crate) struct Participant {
    /// In lower case.
    pub(crate) address: String,
    pub(crate) name: String,
    pub(crate) role: Role,
}

/// What is known of one address.
#[derive(Default)]
pub(crate) struct Correspondent {
    /// With the role and the time of the message that gave it.
    pub(crate) name: (u8, Timestamp, String),
    /// The header hashes of the messages, so that copies count once.
    pub(crate) sent: HashSet<i64>,
    pub(crate) received: HashSet<i64>,
    pub(crate) last: Timestamp,
}

pub(super) fn add(db: &Connection, entry: EntryId, participants: &[Participant]) -> Result<()> {
    for one in participants {
        let person = (&one.address, &one.name);
        execute(
            db,
            "INSERT OR IGNORE INTO people (address, name) VALUES (?, ?)",
            person,
        )?;
        let statement = "INSERT OR IGNORE INTO participants
            SELECT id, ?, ? FROM people WHERE address = ? AND name = ?";
        execute(db, statement, (one.role as u8, entry, person.0, person.1))?;
    }
    Ok(())
}

pub(crate) fn was_written_to(db: &Connection, address: &str) -> Result<bool> {
    let query = "SELECT 1 FROM people CROSS JOIN participants CROSS JOIN messages
        WHERE address = ? AND person = id AND role = ? AND messages.entry = participants.entry";
    db.prepare_cached(query)?
        .exists((address, Role::Addressee as u8))
}

/// Adds to `found` the addresses in these folders that have all the folded `words`, in themselves or
/// in a name.
pub(crate) fn find(
    db: &Connection,
    words: &[String],
    folders: &HashSet<FolderId>,
    found: &mut HashMap<String, Correspondent>,
) -> Result<()> {
    let mut people: Vec<(String, String)> =
        rows(db, "SELECT address, name FROM people ORDER BY address", [])?;
    people.retain(|(address, name)| {
        let text = fold(&format!("{name} <{address}>"));
        words.iter().all(|word| text.contains(word))
    });
    people.dedup_by(|one, other| one.0 == other.0);
    for (address, _) in people {
        let query = "SELECT name, role, header, folder, arrived
            FROM people CROSS JOIN participants CROSS JOIN entries CROSS JOIN messages
            WHERE address = ? AND person = people.id
            AND entries.id = participants.entry AND messages.entry = entries.id";
        let mut messages: Vec<(String, u8, i64, FolderId, i64)> = rows(db, query, [&address])?;
        messages.retain(|message| folders.contains(&message.3));
        if messages.is_empty() {
            continue;
        }
        let person = found.entry(address).or_default();
        for (name, role, header, _, arrived) in messages {
            person
                .sent
                .extend((role == Role::Addressee as u8).then_some(header));
            person
                .received
                .extend((role == Role::Sender as u8).then_some(header));
            person.last = person.last.max(time(arrived));
            if !name.is_empty() {
                person.name = (role, time(arrived), name).max(std::mem::take(&mut person.name));
            }
        }
    }
    Ok(())
}
