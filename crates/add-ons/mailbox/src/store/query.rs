//! Searching the messages that a party may see.

use jiff::Timestamp;
use orga_api::mailbox::{Message, MessageType, Priority};
use rusqlite::named_params;

use super::messages::{View, reply_size, type_name};
use super::{Page, Seq, StoreResult, Transaction};
use crate::names::Party;

/// What a message has to match. `unread` and `incomplete` are about the reader of the [`View`].
#[derive(Default)]
pub(crate) struct Filter<'a> {
    /// Messages to everyone match too.
    pub(crate) to: Option<&'a str>,
    /// For a local reader, that name's sessions match too.
    pub(crate) from: Option<&'a str>,
    pub(crate) kind: Option<MessageType>,
    pub(crate) min_priority: Option<Priority>,
    pub(crate) after: Option<Timestamp>,
    pub(crate) id: Option<&'a str>,
    pub(crate) reply_to: Option<&'a str>,
    pub(crate) unread: bool,
    pub(crate) incomplete: bool,
    pub(crate) hides_leaders_mail: bool,
    /// Where the last page ended.
    pub(crate) before: Option<Seq>,
}

impl Transaction<'_> {
    /// A page, newest first, and where it ended if there are more.
    pub(crate) fn query(
        &self,
        party: &Party,
        view: View,
        filter: &Filter,
        page: Page,
    ) -> StoreResult<(Vec<Message>, Option<Seq>)> {
        let sql = format!(
            "SELECT seq FROM messages NOT INDEXED
             WHERE seq >= :first AND seq < :before AND gone_at > :now AND {visible}
               AND (:to ISNULL OR recipient IN (:to, '*'))
               AND (:from ISNULL OR sender = :from OR (NOT :overall AND instr(sender, :from || '@') = 1))
               AND (:type ISNULL OR type = :type)
               AND (:id ISNULL OR id = :id)
               AND (:reply_to ISNULL OR reply_to = :reply_to)
               AND priority >= :priority
               AND NOT (:hides_leaders_mail AND for_leaders)
               AND NOT (:unread AND NOT :overall AND sender = :reader)
               AND NOT (:unread AND EXISTS (SELECT 1 FROM receipts
                   WHERE receipts.seq = messages.seq AND reader = :reader AND read_at NOTNULL))
               AND NOT (:incomplete AND EXISTS (SELECT 1 FROM receipts
                   WHERE {receipts} AND completed_at NOTNULL))
             ORDER BY seq DESC LIMIT :limit",
            visible = Party::SEES,
            receipts = View::RECEIPTS,
        );
        let (reader, overall) = view.parameters();
        let parameters = named_params! {
            ":first": self.first_after(filter.after)?,
            ":before": filter.before.unwrap_or(Seq::MAX),
            ":now": self.now,
            ":party": party.account,
            ":leads": party.leads,
            ":to": filter.to,
            ":from": filter.from,
            ":type": filter.kind.map(type_name),
            ":id": filter.id,
            ":reply_to": filter.reply_to,
            ":priority": filter.min_priority.map_or(0, |least| least as u8),
            ":hides_leaders_mail": filter.hides_leaders_mail,
            ":unread": filter.unread,
            ":incomplete": filter.incomplete,
            ":reader": reader,
            ":overall": overall,
            ":limit": page.limit as i64 + 1,
        };
        let found: Vec<Seq> = self.all(&sql, parameters, |row| row.get(0))?;
        let messages = fill(page, 1, &found, |seq| self.message(seq, view))?;
        let last = found[..messages.len()].last().copied();
        let has_more = messages.len() < found.len();
        Ok((messages, last.filter(|_| has_more)))
    }

    /// The first message that was sent after a time, or a place beyond all.
    pub(super) fn first_after(&self, time: Option<Timestamp>) -> StoreResult<Seq> {
        let Some(time) = time else { return Ok(1) };
        let sql = "SELECT seq FROM messages WHERE sent_at > ? ORDER BY sent_at, seq LIMIT 1";
        let found = self.first(sql, [time.as_millisecond()], |row| row.get(0))?;
        Ok(found.unwrap_or(Seq::MAX))
    }
}

/// Takes as many of `found` as fit on a page. The first `least` do, whatever their size.
pub(super) fn fill(
    page: Page,
    least: usize,
    found: &[Seq],
    mut take: impl FnMut(Seq) -> StoreResult<Message>,
) -> StoreResult<Vec<Message>> {
    let (mut messages, mut bytes) = (Vec::new(), 0);
    for &seq in found.iter().take(page.limit) {
        let message = take(seq)?;
        bytes += reply_size(&message);
        messages.push(message);
        if bytes > page.bytes && messages.len() >= least {
            break;
        }
    }
    Ok(messages)
}
