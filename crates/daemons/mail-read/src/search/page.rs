//! Collects a page of hits, each message once.

use std::collections::HashSet;

use orga_api::Result;
use orga_daemon::Call;

use super::cursor::Cursor;
use super::filter::Filter;
use crate::copies::{self, Lookup};
use crate::fingerprint::Fingerprint;
use crate::folder::AllowedFolder;
use crate::reading::Reading;
use crate::reference::Ref;
use crate::screened::Screened;

/// A finished page.
pub(crate) struct Found<T> {
    pub(crate) items: Vec<T>,
    pub(crate) next_cursor: Option<String>,
    pub(crate) warning: Option<String>,
}

/// It takes one hit more than it gives to know that there is a next page, since a cursor that led
/// to nothing would tell of hits that were dropped.
pub(super) struct Page<'c, T, F> {
    call: &'c Call,
    filter: &'c Filter,
    limit: usize,
    cursor: Cursor,
    present: F,
    items: Vec<T>,
    has_more: bool,
}

impl<'a, 'c, T, F: AsyncFn(&Screened<'a>) -> T> Page<'c, T, F> {
    pub(super) fn new(
        call: &'c Call,
        filter: &'c Filter,
        limit: usize,
        cursor: Cursor,
        present: F,
    ) -> Self {
        Self {
            call,
            filter,
            limit,
            cursor,
            present,
            items: Vec::new(),
            has_more: false,
        }
    }

    pub(super) fn wanted(&self) -> usize {
        self.limit + 1 - self.items.len()
    }

    /// Adds what the filter keeps, and says whether the page is complete. `labels` are the searched
    /// folders that may have the same messages.
    pub(super) async fn fill(
        &mut self,
        mut reading: Reading<'a, '_>,
        labels: &[AllowedFolder<'a>],
    ) -> Result<bool> {
        let (mut hits, mut items) = (Vec::new(), Vec::new());
        while (hits.len() < self.wanted() || !labels.is_empty())
            && let Some(hit) = reading.next().await?
        {
            if self.filter.keeps(self.call, &hit).await? {
                items.push((self.present)(&hit).await);
                hits.push(hit.fingerprint);
            }
        }
        let copies = self.shown_elsewhere(&hits, labels).await?;
        for (hit, item) in hits.iter().zip(items) {
            if !copies.contains(&hit.location.reference()) {
                if self.items.len() == self.limit {
                    self.has_more = true;
                    break;
                }
                self.items.push(item);
            }
            self.cursor.move_to(&hit.location);
        }
        Ok(self.has_more)
    }

    /// The hits that this search also finds in a folder that outranks theirs. That copy may be
    /// on another page.
    async fn shown_elsewhere(
        &self,
        hits: &[Fingerprint<'a>],
        labels: &[AllowedFolder<'a>],
    ) -> Result<HashSet<Ref>> {
        let lookups = labels.iter().map(|folder| {
            let outranked = hits.iter().filter(|hit| {
                folder.outranks(&hit.location.folder) && !self.filter.names(&hit.location)
            });
            Lookup {
                folder: folder.clone(),
                messages: outranked.collect(),
            }
        });
        let counts = |copy: &Fingerprint<'_>, flags| {
            self.filter.allows(flags) && self.filter.may_keep(copy.arrived, None)
        };
        copies::with_copy(self.call, lookups.collect(), counts).await
    }

    pub(super) fn finish(self, warning: Option<String>) -> Found<T> {
        Found {
            items: self.items,
            next_cursor: self.has_more.then(|| self.cursor.to_string()),
            warning,
        }
    }
}
