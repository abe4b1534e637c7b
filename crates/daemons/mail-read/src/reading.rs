//! Screened messages for a request: from the index where it has them, and else from the server.

use std::collections::VecDeque;

use orga_api::Result;
use orga_daemon::Call;

use crate::daemon::MailRead;
use crate::entry::Entry;
use crate::index::entries;
use crate::judging::{BATCH_BYTES, Depth, Judging, MEMORY_PER_BYTE};
use crate::location::Location;
use crate::recall::{self, Row};
use crate::screened::{Kept, Opened, Screened};
use crate::{provenance, stored};

/// Messages that are read a few at a time.
pub(crate) struct Reading<'a, 'c> {
    daemon: &'c MailRead,
    call: &'c Call,
    depth: Depth,
    order: VecDeque<Location<'a>>,
    recalling: Recalling<'a, 'c>,
    judging: Judging<'a, 'c>,
}

impl MailRead {
    /// Begins to read messages, in this order. Those that are gone are left out, and so are drafts
    /// that may not be read.
    pub(crate) async fn read<'a, 'c>(
        &'c self,
        call: &'c Call,
        locations: &[Location<'a>],
        depth: Depth,
    ) -> Result<Reading<'a, 'c>> {
        let recalling = self.recall(call, locations).await?;
        let mut others = locations.to_vec();
        others.retain(|one| recalling.rows.iter().all(|row| row.location != *one));
        let stored = stored::fetch(&others).await?.into_iter().flatten();
        Ok(Reading {
            daemon: self,
            call,
            depth,
            order: locations.iter().cloned().collect(),
            recalling,
            judging: Judging::new(&self.store, call, stored, depth).await?,
        })
    }

    /// Begins to read those of the messages that the index has.
    pub(crate) async fn recall<'a, 'c>(
        &'c self,
        call: &'c Call,
        locations: &[Location<'a>],
    ) -> Result<Recalling<'a, 'c>> {
        Ok(Recalling {
            daemon: self,
            call,
            rows: recall::rows(call, locations).await?.into(),
            recalled: VecDeque::new(),
        })
    }

    /// Fetches and screens one message, for a use that needs its bytes.
    pub(crate) async fn open<'a>(
        &self,
        call: &Call,
        location: &Location<'a>,
        depth: Depth,
    ) -> Result<Opened<'a>> {
        let opened = self.try_open(call, location, depth).await?;
        opened.ok_or_else(|| location.reference().stale())
    }

    async fn try_open<'a>(
        &self,
        call: &Call,
        location: &Location<'a>,
        depth: Depth,
    ) -> Result<Option<Opened<'a>>> {
        let stored = stored::fetch(std::slice::from_ref(location)).await?;
        let stored = stored.into_iter().flatten();
        let mut judging = Judging::new(&self.store, call, stored, depth).await?;
        Opened::next_at(call, &mut judging, location).await
    }
}

impl<'a> Reading<'a, '_> {
    pub(crate) async fn next(&mut self) -> Result<Option<Screened<'a>>> {
        while let Some(location) = self.order.pop_front() {
            let opened = match self.recalling.next_at(&location).await? {
                Some(Recalled::Current(one)) if one.may_be_read().await? => return Ok(Some(*one)),
                Some(Recalled::Current(_)) => None,
                Some(Recalled::Outdated) => {
                    (self.daemon.try_open(self.call, &location, self.depth)).await?
                }
                None => Opened::next_at(self.call, &mut self.judging, &location).await?,
            };
            if let Some(opened) = opened {
                return Ok(Some(opened.screened));
            }
        }
        Ok(None)
    }
}

/// Messages on their way out of the index.
pub(crate) struct Recalling<'a, 'c> {
    daemon: &'c MailRead,
    call: &'c Call,
    rows: VecDeque<Row<'a>>,
    recalled: VecDeque<(Row<'a>, Option<Entry>)>,
}

enum Recalled<'a> {
    Current(Box<Screened<'a>>),
    /// The index has lost it, or its verdict no longer holds.
    Outdated,
}

impl<'a> Recalling<'a, '_> {
    /// The next message if it is that one, its verdict still holds, and it is no draft.
    pub(crate) async fn take(&mut self, location: &Location<'a>) -> Result<Option<Screened<'a>>> {
        Ok(match self.next_at(location).await? {
            Some(Recalled::Current(one)) if !one.is_draft => Some(*one),
            _ => None,
        })
    }

    async fn next_at(&mut self, location: &Location<'a>) -> Result<Option<Recalled<'a>>> {
        let is_next = |row: &Row<'a>| row.location == *location;
        if self.recalled.is_empty() && self.rows.front().is_some_and(is_next) {
            self.load_batch().await;
        }
        let Some((row, entry)) = self.recalled.pop_front_if(|(row, _)| is_next(row)) else {
            return Ok(None);
        };
        let Some(mut entry) = entry else {
            return Ok(Some(Recalled::Outdated));
        };
        let (call, id, fingerprint) = (self.call, row.entry, row.fingerprint(entry.hashes));
        let then = entry.judgement.provenance;
        let now = provenance::renew(&self.daemon.store, call, then, &fingerprint, row.flags);
        let Some(now) = now.await? else {
            row.database
                .run(call, move |db| entries::remove(db, id))
                .await;
            return Ok(Some(Recalled::Outdated));
        };
        entry.judgement.provenance = now;
        let mut one = Screened::new(call, fingerprint, row.flags, entry.judgement).await?;
        one.kept = Some(Kept {
            database: row.database,
            entry: id,
            signals: entry.signals,
            is_partly_read: entry.is_partly_read,
        });
        Ok(Some(Recalled::Current(Box::new(one))))
    }

    async fn load_batch(&mut self) {
        let (mut batch, mut bytes): (Vec<Row<'a>>, _) = (Vec::new(), 0);
        while let Some(row) = self.rows.pop_front_if(|next| {
            let fits = bytes + next.size <= BATCH_BYTES;
            (batch.first()).is_none_or(|first| fits && first.database == next.database)
        }) {
            bytes += row.size;
            batch.push(row);
        }
        self.call.reserve(bytes * MEMORY_PER_BYTE).await;
        let entries = recall::entries(self.call, &batch).await;
        self.recalled.extend(batch.into_iter().zip(entries));
    }
}
