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
    /// The owner sent them a blind copy, which no reply shows.
    Blind = 3,
}

pub(crate) struct Participant {
    /// In lower case.
    pub(crate) address: String,
    pub(crate) name: String,
    pub(crate) role: Role,
    /// Set if the name or the address has a one-time code.
    pub(crate) masked_until: Option<Timestamp>,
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
            SELECT id, ?, ?, ? FROM people WHERE address = ? AND name = ?";
        let masked_until = one.masked_until.unwrap_or_default().as_second();
        execute(
            db,
            statement,
            (one.role as u8, entry, masked_until, person.0, person.1),
        )?;
    }
    Ok(())
}

pub(crate) fn was_written_to(db: &Connection, address: &str) -> Result<bool> {
    let query = "SELECT 1 FROM people CROSS JOIN participants CROSS JOIN messages
        WHERE address = ? AND person = id AND role IN (?, ?)
        AND messages.entry = participants.entry";
    db.prepare_cached(query)?
        .exists((address, Role::Addressee as u8, Role::Blind as u8))
}

/// Adds to `found` the addresses in these folders that have all the folded `words`, in themselves or
/// in a name.
pub(crate) fn find(
    db: &Connection,
    words: &[String],
    folders: &HashSet<FolderId>,
    now: Timestamp,
    found: &mut HashMap<String, Correspondent>,
) -> Result<()> {
    let mut people: Vec<(String, String)> =
        rows(db, "SELECT address, name FROM people ORDER BY address", [])?;
    let is_match = |address: &str, name: &str| {
        let text = fold(&format!("{name} <{address}>"));
        words.iter().all(|word| text.contains(word))
    };
    people.retain(|(address, name)| is_match(address, name));
    people.dedup_by(|one, other| one.0 == other.0);
    for (address, _) in people {
        let query = "SELECT name, role, header, folder, arrived
            FROM people CROSS JOIN participants CROSS JOIN entries CROSS JOIN messages
            WHERE address = ? AND person = people.id AND role != ? AND masked_until <= ?
            AND entries.id = participants.entry AND messages.entry = entries.id";
        let mut messages: Vec<(String, u8, i64, FolderId, i64)> =
            rows(db, query, (&address, Role::Blind as u8, now.as_second()))?;
        messages.retain(|message| folders.contains(&message.3));
        if !messages
            .iter()
            .any(|message| is_match(&address, &message.0))
        {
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
