//! Finding a reader's unread messages without going over those that they have read.
//!
//! Messages are in lanes, by recipient, sending party and audience. For each reader and lane the
//! store keeps the runs of messages that are settled: read, or the reader's own. Runs join as soon
//! as nothing is left between them, so what is unread is exactly what lies in the gaps. A message
//! to everyone is stored once, and a new reader costs nothing until it reads.
//!
//! Lanes also let the senders take turns on a page, so that a flood from one buries nobody's mail.

use jiff::Timestamp;
use orga_api::mailbox::Message;
use rusqlite::{ToSql, named_params};

use super::messages::{Head, View};
use super::query::fill;
use super::{Mark, Outcome, Page, Seq, Work};
use crate::names::{Identity, Party};

/// The rows of `messages` or `settled` that are in a lane.
const IN_LANE: &str = "recipient = :recipient AND account = :account AND for_leaders = :leaders";

#[derive(Clone, Copy)]
pub(super) struct Lane<'a> {
    pub(super) recipient: &'a str,
    pub(super) account: &'a str,
    pub(super) for_leaders: bool,
}

type Named<'a> = (&'a str, &'a dyn ToSql);

impl Lane<'_> {
    /// The parameters of [`IN_LANE`], and more.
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

/// The places strictly between two.
#[derive(Clone, Copy)]
struct Gap(Seq, Seq);

impl Work<'_> {
    /// Marks a page of unread messages and gives it, and whether there are more.
    pub(crate) fn check(
        &self,
        inbox: &Inbox,
        order: Order,
        page: Page,
        mark: Mark,
    ) -> Outcome<(Vec<Message>, bool)> {
        let mut turns = Vec::new();
        for account in self.senders()? {
            let mut found = Vec::new();
            for lane in inbox.lanes(&account) {
                found.extend(self.unread_in(inbox, lane, order, page.limit + 1)?);
            }
            found.sort_by_key(|&seq| order.key(seq));
            turns.extend(found.into_iter().enumerate());
        }
        turns.sort_by_key(|&(turn, seq)| (turn, order.key(seq)));
        let senders = turns.partition_point(|&(turn, _)| turn == 0);
        let found: Vec<_> = turns.into_iter().map(|(_, seq)| seq).collect();

        let sql = format!("SELECT {} FROM messages WHERE seq = ?", Head::COLUMNS);
        let messages = fill(page, senders, &found, |seq| {
            let head = self.db.prepare_cached(&sql)?.query_one([seq], Head::read)?;
            self.mark(inbox.reader, &head, mark)?;
            self.message(seq, View::Of(&inbox.reader.name))
        })?;
        let has_more = messages.len() < found.len();
        let mut taken: Vec<_> = found.into_iter().zip(messages).collect();
        taken.sort_by_key(|(seq, _)| order.key(*seq));
        Ok((taken.into_iter().map(|one| one.1).collect(), has_more))
    }

    pub(crate) fn count_unread(&self, inbox: &Inbox) -> Outcome<u64> {
        let mut count = 0;
        for account in self.senders()? {
            for lane in inbox.lanes(&account) {
                let all = self.unread_in(inbox, lane, Order::OldestFirst, usize::MAX)?;
                count += all.len() as u64;
            }
        }
        Ok(count)
    }

    /// Notes that a place in a lane holds nothing that is unread, and joins the runs around it.
    pub(super) fn settle(&self, reader: &str, lane: Lane, seq: Seq) -> Outcome<()> {
        let (mut first, mut last) = (seq, seq);
        match self.run_up_to(reader, lane, seq)? {
            Some((_, end)) if end >= seq => return Ok(()),
            Some((start, end)) if self.is_empty(lane, Gap(end, seq))? => first = start,
            _ => {}
        }
        if let Some((start, end)) = self.run_after(reader, lane, seq)?
            && self.is_empty(lane, Gap(seq, start))?
        {
            self.drop_run(reader, lane, start)?;
            last = end;
        }
        self.run(
            "REPLACE INTO settled VALUES (:reader, :recipient, :account, :leaders, :first, :last)",
            &*lane.and(named_params! {":reader": reader, ":first": first, ":last": last}),
        )?;
        Ok(())
    }

    /// After a message was removed, drops the reader's run around it if that holds no other.
    pub(super) fn tidy_run(&self, reader: &str, lane: Lane, seq: Seq) -> Outcome<()> {
        match self.run_up_to(reader, lane, seq)? {
            Some((first, last)) if self.is_empty(lane, Gap(first - 1, last + 1))? => {
                self.drop_run(reader, lane, first)
            }
            _ => Ok(()),
        }
    }

    fn senders(&self) -> Outcome<Vec<String>> {
        let sql = "SELECT account FROM usage WHERE messages > 0";
        self.all(sql, [], |row| row.get(0))
    }

    /// Up to `most` unread messages of a lane, gap by gap.
    fn unread_in(&self, inbox: &Inbox, lane: Lane, order: Order, most: usize) -> Outcome<Vec<Seq>> {
        let (reader, party) = (&*inbox.reader.name, &inbox.reader.party);
        let sql = format!(
            "SELECT seq FROM messages INDEXED BY messages_by_lane
             WHERE {IN_LANE} AND seq > :low AND seq < :high AND gone_at > :now AND {}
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
            let (gap, next) = self.gap_from(reader, lane, order, from)?;
            let parameters = named_params! {
                ":low": gap.0.max(floor),
                ":high": gap.1,
                ":now": self.now,
                ":party": party.account,
                ":leads": party.leads,
                ":most": i64::try_from(most - found.len()).unwrap_or(i64::MAX),
            };
            let unread: Vec<Seq> = self.all(&sql, &*lane.and(parameters), |row| row.get(0))?;
            // What parted these runs has expired unread. It is gone over only this once.
            let is_between_runs = gap.0 > floor && gap.1 < Seq::MAX;
            if unread.is_empty() && is_between_runs && self.is_empty(lane, gap)? {
                self.settle(reader, lane, gap.0 + 1)?;
            }
            found.extend(unread);
            edge = next;
        }
        Ok(found)
    }

    /// The gap that begins at `edge`, and the far side of the run that ends it.
    fn gap_from(
        &self,
        reader: &str,
        lane: Lane,
        order: Order,
        edge: Seq,
    ) -> Outcome<(Gap, Option<Seq>)> {
        Ok(match order {
            Order::OldestFirst => {
                let around = self.run_up_to(reader, lane, edge)?;
                let edge = around.map_or(edge, |(_, last)| last.max(edge));
                match self.run_after(reader, lane, edge)? {
                    Some((first, last)) => (Gap(edge, first), Some(last)),
                    None => (Gap(edge, Seq::MAX), None),
                }
            }
            Order::NewestFirst => match self.run_up_to(reader, lane, edge - 1)? {
                Some((first, last)) => (Gap(last, edge), Some(first)),
                None => (Gap(0, edge), None),
            },
        })
    }

    /// The last run that begins at or before `seq`.
    fn run_up_to(&self, reader: &str, lane: Lane, seq: Seq) -> Outcome<Option<(Seq, Seq)>> {
        self.nearest_run(reader, lane, seq, "first <= :seq ORDER BY first DESC")
    }

    fn run_after(&self, reader: &str, lane: Lane, seq: Seq) -> Outcome<Option<(Seq, Seq)>> {
        self.nearest_run(reader, lane, seq, "first > :seq ORDER BY first")
    }

    fn nearest_run(
        &self,
        reader: &str,
        lane: Lane,
        seq: Seq,
        side: &str,
    ) -> Outcome<Option<(Seq, Seq)>> {
        self.first(
            &format!(
                "SELECT first, last FROM settled
                 WHERE reader = :reader AND {IN_LANE} AND {side} LIMIT 1"
            ),
            &*lane.and(named_params! {":reader": reader, ":seq": seq}),
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    fn drop_run(&self, reader: &str, lane: Lane, first: Seq) -> Outcome<()> {
        self.run(
            &format!("DELETE FROM settled WHERE reader = :reader AND {IN_LANE} AND first = :first"),
            &*lane.and(named_params! {":reader": reader, ":first": first}),
        )?;
        Ok(())
    }

    fn is_empty(&self, lane: Lane, gap: Gap) -> Outcome<bool> {
        let found = self.first(
            &format!(
                "SELECT 1 FROM messages INDEXED BY messages_by_lane
                 WHERE {IN_LANE} AND seq > :low AND seq < :high"
            ),
            &*lane.and(named_params! {":low": gap.0, ":high": gap.1}),
            |_| Ok(()),
        )?;
        Ok(found.is_none())
    }
}

impl Inbox<'_> {
    /// This reader's lanes from one sending party.
    fn lanes<'a>(&'a self, account: &'a str) -> Vec<Lane<'a>> {
        let mut addresses = self.addresses.clone();
        addresses.sort_unstable();
        addresses.dedup();
        let lanes = addresses.into_iter().flat_map(|recipient| {
            [false, true].map(|for_leaders| Lane {
                recipient,
                account,
                for_leaders,
            })
        });
        (lanes.filter(|lane| self.is_leader || !lane.for_leaders)).collect()
    }
}
