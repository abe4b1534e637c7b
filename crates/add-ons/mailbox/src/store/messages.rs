//! Storing a message, and reading one back.

use std::time::Duration;

use orga_api::mailbox::{EVERYONE, EventType, Message, MessageType, Priority, Readership, Source};
use orga_api::value::invalid;
use rusqlite::{Params, Row, params};
use serde_json::{Value, json};

use super::unread::Queue;
use super::{Seq, StoreResult, Transaction, moment};
use crate::names::{Envelope, Party};

/// What a message takes on the disk besides its text: its row, and its index entries.
const OVERHEAD: usize = 300;
/// Readers are names, which anyone can make up. So `readBy` has this many, and the one who asks.
const READERS_SHOWN: u32 = 200;
const PRIORITIES: [Priority; 3] = [Priority::Low, Priority::Normal, Priority::High];

/// A message to send.
pub(crate) struct NewMessage<'a> {
    pub(crate) envelope: Envelope,
    pub(crate) sender: &'a str,
    pub(crate) kind: MessageType,
    pub(crate) priority: Priority,
    pub(crate) audience: Readership,
    pub(crate) subject: &'a str,
    pub(crate) body: &'a str,
    pub(crate) reply_to: Option<&'a str>,
    pub(crate) lifetime: Option<Duration>,
}

impl NewMessage<'_> {
    fn check(&self) -> orga_api::Result<()> {
        if self.subject.is_empty() {
            return Err(invalid("subject: it is empty"));
        }
        let needs_one = matches!(self.kind, MessageType::Assign | MessageType::Steer);
        if needs_one && self.envelope.recipient == EVERYONE {
            let kind = type_name(self.kind);
            return Err(invalid(format!("type: {kind} cannot go to everyone")));
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        // Names are repeated in the index, and in the sender's range.
        let names = self.sender.len() + self.envelope.recipient.len();
        let text = self.subject.len() + self.body.len() + self.reply_to.map_or(0, str::len);
        OVERHEAD + 3 * names + text
    }
}

/// A stored message without its text.
pub(super) struct Header {
    pub(super) seq: Seq,
    pub(super) id: String,
    pub(super) sender: String,
    pub(super) envelope: Envelope,
    pub(super) for_leaders: bool,
}

impl Header {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            seq: row.get(0)?,
            id: row.get(1)?,
            sender: row.get(2)?,
            envelope: Envelope {
                account: row.get(3)?,
                recipient: row.get(4)?,
                holder: row.get(5)?,
            },
            for_leaders: row.get(6)?,
        })
    }

    pub(super) fn queue(&self) -> Queue<'_> {
        Queue {
            recipient: &self.envelope.recipient,
            account: &self.envelope.account,
            for_leaders: self.for_leaders,
        }
    }
}

/// Whose completion a message shows. On a message to everyone, it is never another's.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    /// This reader's or, on what they sent, their addressee's.
    Of(&'a str),
    /// This reader's, or else that of whoever completed it.
    Overall(Option<&'a str>),
}

impl<'a> View<'a> {
    /// The receipts that count, given `:reader` and `:overall`.
    pub(super) const RECEIPTS: &'static str = "receipts.seq = messages.seq
        AND (reader = :reader OR (recipient <> '*' AND (:overall OR sender = :reader)))";

    /// `:reader` and `:overall`.
    pub(super) fn parameters(self) -> (Option<&'a str>, bool) {
        match self {
            Self::Of(reader) => (Some(reader), false),
            Self::Overall(reader) => (reader, true),
        }
    }
}

impl Transaction<'_> {
    /// The first message that meets an SQL condition.
    pub(super) fn header(
        &self,
        condition: &str,
        values: impl Params,
    ) -> StoreResult<Option<Header>> {
        let columns = "seq, id, sender, account, recipient, holder, for_leaders";
        let sql = format!("SELECT {columns} FROM messages WHERE {condition}");
        self.first(&sql, values, Header::read)
    }

    pub(crate) fn send(&self, new: &NewMessage) -> StoreResult<Message> {
        new.check()?;
        let asked = new
            .lifetime
            .and_then(|asked| i64::try_from(asked.as_millis()).ok());
        let lifetime = asked.unwrap_or(i64::MAX).min(self.keep_milliseconds());
        let (id, envelope) = (uuid::Uuid::new_v4().to_string(), &new.envelope);
        let for_leaders = new.audience == Readership::Leaders;
        self.execute(
            "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                envelope.account,
                new.sender,
                envelope.recipient,
                envelope.holder,
                for_leaders,
                type_name(new.kind),
                new.priority as u8,
                self.now,
                self.now.saturating_add(lifetime),
                new.lifetime.is_some(),
                new.reply_to,
                new.bytes() as i64,
                new.subject,
                new.body,
            ],
        )?;
        let header = Header {
            seq: self.db.last_insert_rowid(),
            id,
            sender: new.sender.to_owned(),
            envelope: envelope.clone(),
            for_leaders,
        };
        self.check_quota(&envelope.account, "messages", 1)?;
        self.mark_seen(new.sender, header.queue(), header.seq)?;
        self.record_event(EventType::Sent, &header);
        self.message(header.seq, View::Of(new.sender))
    }

    /// A message that the caller has found, and may see.
    pub(crate) fn message(&self, seq: Seq, view: View) -> StoreResult<Message> {
        let mut statement = (self.db).prepare_cached("SELECT * FROM messages WHERE seq = ?")?;
        let mut message = statement.query_one([seq], read_message)?;
        let (reader, overall) = view.parameters();

        let readers = self.all(
            "SELECT reader, read_at FROM receipts WHERE seq = ?1 AND reader = ?2 UNION ALL
             SELECT * FROM (SELECT reader, read_at FROM receipts WHERE seq = ?1 LIMIT ?3)",
            params![seq, reader, READERS_SHOWN],
            |row| Ok((row.get(0)?, row.get::<_, Option<i64>>(1)?)),
        )?;
        let readers = readers.into_iter();
        message.read_by = (readers.filter_map(|(name, at)| Some((name, moment(at?))))).collect();

        let read = |row: &Row| Ok((row.get(0)?, row.get::<_, Option<i64>>(1)?, row.get(2)?));
        let mut receipt = self.first(
            "SELECT reader, completed_at, outcome FROM receipts
             WHERE seq = ? AND reader = ? AND (completed_at NOTNULL OR outcome NOTNULL)",
            params![seq, reader],
            read,
        )?;
        let shows_others = message.to != EVERYONE && (overall || reader == Some(&message.from));
        if shows_others && !matches!(receipt, Some((_, Some(_), _))) {
            receipt = self.first(
                "SELECT reader, completed_at, outcome FROM receipts
                 WHERE seq = ? AND (completed_at NOTNULL OR outcome NOTNULL)
                 ORDER BY completed_at NULLS LAST LIMIT 1",
                [seq],
                read,
            )?;
        }
        if let Some((reader, completed_at, outcome)) = receipt {
            message.completed = completed_at.is_some();
            message.completed_by = completed_at.and(reader);
            message.completed_at = completed_at.map(moment);
            message.outcome = outcome;
        }
        Ok(message)
    }
}

fn read_message(row: &Row) -> rusqlite::Result<Message> {
    let is_set = |column| row.get::<_, bool>(column);
    let is_http = Party::plain(&row.get::<_, String>("account")?).is_http();
    let kind = Value::String(row.get("type")?);
    let priority = PRIORITIES.get(usize::from(row.get::<_, u8>("priority")?));
    Ok(Message {
        id: row.get("id")?,
        from: row.get("sender")?,
        to: row.get("recipient")?,
        r#type: serde_json::from_value(kind).unwrap_or_default(),
        subject: row.get("subject")?,
        body: row.get("body")?,
        priority: priority.copied().unwrap_or_default(),
        timestamp: moment(row.get("sent_at")?),
        audience: is_set("for_leaders")?.then_some(Readership::Leaders),
        reply_to: row.get("reply_to")?,
        expires_at: is_set("has_ttl")?.then_some(moment(row.get("gone_at")?)),
        source: is_http.then_some(Source::Http),
        ..Message::default()
    })
}

/// About the bytes that a message adds to a reply.
pub(crate) fn reply_size(message: &Message) -> usize {
    let readers: usize = message.read_by.keys().map(|name| name.len() + 30).sum();
    let outcome = message.outcome.as_ref().map_or(0, String::len);
    let names = message.from.len() + message.to.len();
    200 + names + message.subject.len() + message.body.len() + outcome + readers
}

pub(super) fn type_name(kind: MessageType) -> String {
    json!(kind).as_str().unwrap_or_default().to_owned()
}
