//! Finding a reader's unread messages without going over those that they have read.
//!
//! Messages are in queues, by recipient, sending party and audience. For each reader and queue the
//! store keeps the ranges of messages that they have read or sent, in the table `settled`. Ranges merge
//! as soon as nothing is left between them, so what is unread is exactly what lies in the gaps. A message
//! to everyone is stored once, and a new reader costs nothing until it reads.
//!
//! Queues also let the senders take turns on a page, so that a flood from one buries nobody's mail.

use jiff::Timestamp;
use orga_api::mailbox::Message;
use rusqlite::{ToSql, named_params};

use super::messages::View;
use super::query::fill;
use super::{Mark, Page, Seq, StoreResult, Transaction};
use crate::names::{Identity, Party};

/// The rows of `messages` or `settled` that are in a queue.
const IN_QUEUE: &str = "recipient = :recipient AND account = :account AND for_leaders = :leaders";

#[derive(Clone, Copy)]
pub(super) struct Queue<'a> {
    pub(super) recipient: &'a str,
    pub(super) account: &'a str,
    pub(super) for_leaders: bool,
}

type Named<'a> = (&'a str, &'a dyn ToSql);

impl Queue<'_> {
    /// The parameters of [`IN_QUEUE`], and more.
    fn and<'a>(&'a self, more: &[Named<'a>]) -> Vec<Named<'a>> {
        let own: [Named; 3] = [
            (":recipient", &self.recipient),
            (":account", &self.account),
            (":leaders", &self.for_leaders),
        ];
        [&own, more].concat()
    }
}

/// What counts as a reader's mail.
pub(crate) struct Inbox<'a> {
    pub(crate) reader: &'a Identity,
    pub(crate) addresses: Vec<&'a str>,
    pub(crate) is_leader: bool,
    pub(crate) after: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    OldestFirst,
    NewestFirst,
}

impl Order {
    fn sql(self) -> &'static str {
        match self {
            Self::OldestFirst => "ASC",
            Self::NewestFirst => "DESC",
        }
    }

    fn key(self, seq: Seq) -> Seq {
        match self {
            Self::OldestFirst => seq,
            Self::NewestFirst => -seq,
        }
    }
}

/// The sequence numbers strictly between two.
#[derive(Clone, Copy)]
struct Gap(Seq, Seq);

impl Transaction<'_> {
    /// Marks a page of unread messages and gives it, and whether there are more.
    pub(crate) fn check(
        &self,
        inbox: &Inbox,
        order: Order,
        page: Page,
        mark: Mark,
    ) -> StoreResult<(Vec<Message>, bool)> {
        let mut turns = Vec::new();
        for account in self.senders()? {
            let mut found = Vec::new();
            for queue in inbox.queues(&account) {
                found.extend(self.unread_in(inbox, queue, order, page.limit + 1)?);
            }
            found.sort_by_key(|&seq| order.key(seq));
            turns.extend(found.into_iter().enumerate());
        }
        turns.sort_by_key(|&(turn, seq)| (turn, order.key(seq)));
        let senders = turns.partition_point(|&(turn, _)| turn == 0);
        let found: Vec<_> = turns.into_iter().map(|(_, seq)| seq).collect();

        let messages = fill(page, senders, &found, |seq| {
            if let Some(header) = self.header("seq = ?", [seq])? {
                self.mark(inbox.reader, &header, mark)?;
            }
            self.message(seq, View::Of(&inbox.reader.name))
        })?;
        let has_more = messages.len() < found.len();
        let mut taken: Vec<_> = found.into_iter().zip(messages).collect();
        taken.sort_by_key(|(seq, _)| order.key(*seq));
        Ok((taken.into_iter().map(|one| one.1).collect(), has_more))
    }

    pub(crate) fn count_unread(&self, inbox: &Inbox) -> StoreResult<u64> {
        let mut count = 0;
        for account in self.senders()? {
            for queue in inbox.queues(&account) {
                let all = self.unread_in(inbox, queue, Order::OldestFirst, usize::MAX)?;
                count += all.len() as u64;
            }
        }
        Ok(count)
    }

    /// Notes that this sequence number in a queue is not unread, and merges the ranges around it.
    pub(super) fn mark_seen(&self, reader: &str, queue: Queue, seq: Seq) -> StoreResult<()> {
        let (mut first, mut last) = (seq, seq);
        match self.range_up_to(reader, queue, seq)? {
            Some((_, end)) if end >= seq => return Ok(()),
            Some((start, end)) if self.is_empty(queue, Gap(end, seq))? => first = start,
            _ => {}
        }
        if let Some((start, end)) = self.range_after(reader, queue, seq)?
            && self.is_empty(queue, Gap(seq, start))?
        {
            self.delete_range(reader, queue, start)?;
            last = end;
        }
        self.execute(
            "REPLACE INTO settled VALUES (:reader, :recipient, :account, :leaders, :first, :last)",
            &*queue.and(named_params! {":reader": reader, ":first": first, ":last": last}),
        )?;
        Ok(())
    }

    /// After a message was removed, drops the reader's range around it if that holds no other.
    pub(super) fn prune_range(&self, reader: &str, queue: Queue, seq: Seq) -> StoreResult<()> {
        match self.range_up_to(reader, queue, seq)? {
            Some((first, last)) if self.is_empty(queue, Gap(first - 1, last + 1))? => {
                self.delete_range(reader, queue, first)
            }
            _ => Ok(()),
        }
    }

    fn senders(&self) -> StoreResult<Vec<String>> {
        let sql = "SELECT account FROM usage WHERE messages > 0";
        self.all(sql, [], |row| row.get(0))
    }

    /// Up to `most` unread messages of a queue, gap by gap.
    fn unread_in(
        &self,
        inbox: &Inbox,
        queue: Queue,
        order: Order,
        most: usize,
    ) -> StoreResult<Vec<Seq>> {
        let (reader, party) = (&*inbox.reader.name, &inbox.reader.party);
        let sql = format!(
            "SELECT seq FROM messages INDEXED BY messages_by_lane
             WHERE {IN_QUEUE} AND seq > :low AND seq < :high AND gone_at > :now AND {}
             ORDER BY seq {} LIMIT :most",
            Party::SEES,
            order.sql(),
        );
        let floor = self.first_after(inbox.after)? - 1;
        let mut found = Vec::new();
        let mut edge = Some(match order {
            Order::OldestFirst => floor,
            Order::NewestFirst => Seq::MAX,
        });
        while let Some(from) = edge.filter(|&from| found.len() < most && from >= floor) {
            let (gap, next) = self.gap_from(reader, queue, order, from)?;
            let parameters = named_params! {
                ":low": gap.0.max(floor),
                ":high": gap.1,
                ":now": self.now,
                ":party": party.account,
                ":leads": party.leads,
                ":most": i64::try_from(most - found.len()).unwrap_or(i64::MAX),
            };
            let unread: Vec<Seq> = self.all(&sql, &*queue.and(parameters), |row| row.get(0))?;
            // The messages between these ranges expired unread. Merging the ranges saves the next scan.
            let is_between_ranges = gap.0 > floor && gap.1 < Seq::MAX;
            if !self.is_read_only
                && unread.is_empty()
                && is_between_ranges
                && self.is_empty(queue, gap)?
            {
                self.mark_seen(reader, queue, gap.0 + 1)?;
            }
            found.extend(unread);
            edge = next;
        }
        Ok(found)
    }

    /// The gap that begins at `edge`, and the far side of the range that ends it.
    fn gap_from(
        &self,
        reader: &str,
        queue: Queue,
        order: Order,
        edge: Seq,
    ) -> StoreResult<(Gap, Option<Seq>)> {
        Ok(match order {
            Order::OldestFirst => {
                let around = self.range_up_to(reader, queue, edge)?;
                let edge = around.map_or(edge, |(_, last)| last.max(edge));
                match self.range_after(reader, queue, edge)? {
                    Some((first, last)) => (Gap(edge, first), Some(last)),
                    None => (Gap(edge, Seq::MAX), None),
                }
            }
            Order::NewestFirst => match self.range_up_to(reader, queue, edge - 1)? {
                Some((first, last)) => (Gap(last, edge), Some(first)),
                None => (Gap(0, edge), None),
            },
        })
    }

    /// The last range that begins at or before `seq`.
    fn range_up_to(&self, reader: &str, queue: Queue, seq: Seq) -> StoreResult<Option<(Seq, Seq)>> {
        self.nearest_range(reader, queue, seq, "first <= :seq ORDER BY first DESC")
    }

    fn range_after(&self, reader: &str, queue: Queue, seq: Seq) -> StoreResult<Option<(Seq, Seq)>> {
        self.nearest_range(reader, queue, seq, "first > :seq ORDER BY first")
    }

    fn nearest_range(
        &self,
        reader: &str,
        queue: Queue,
        seq: Seq,
        side: &str,
    ) -> StoreResult<Option<(Seq, Seq)>> {
        self.first(
            &format!(
                "SELECT first, last FROM settled
                 WHERE reader = :reader AND {IN_QUEUE} AND {side} LIMIT 1"
            ),
            &*queue.and(named_params! {":reader": reader, ":seq": seq}),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    fn delete_range(&self, reader: &str, queue: Queue, first: Seq) -> StoreResult<()> {
        self.execute(
            &format!(
                "DELETE FROM settled WHERE reader = :reader AND {IN_QUEUE} AND first = :first"
            ),
            &*queue.and(named_params! {":reader": reader, ":first": first}),
        )?;
        Ok(())
    }

    fn is_empty(&self, queue: Queue, gap: Gap) -> StoreResult<bool> {
        let found = self.first(
            &format!(
                "SELECT 1 FROM messages INDEXED BY messages_by_lane
                 WHERE {IN_QUEUE} AND seq > :low AND seq < :high"
            ),
            &*queue.and(named_params! {":low": gap.0, ":high": gap.1}),
            |_| Ok(()),
        )?;
        Ok(found.is_none())
    }
}

impl Inbox<'_> {
    /// This reader's queues from one sending party.
    fn queues<'a>(&'a self, account: &'a str) -> Vec<Queue<'a>> {
        let mut addresses = self.addresses.clone();
        addresses.sort_unstable();
        addresses.dedup();
        let queues = addresses.into_iter().flat_map(|recipient| {
            [false, true].map(|for_leaders| Queue {
                recipient,
                account,
                for_leaders,
            })
        });
        (queues.filter(|queue| self.is_leader || !queue.for_leaders)).collect()
    }
}
