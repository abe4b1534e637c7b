//! Caches each item of a calendar in parsed form, and fetches only the items that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use orga_api::Result;

use crate::collection::{Collection, Query, may_be_over_limit};
use crate::error::protocol_error;
use crate::name::{Etag, ItemName};
use crate::report::{Cached, Listed, Parse};

/// The items of a calendar. A clone shares them.
pub type Cache<T> = BTreeMap<ItemName, Arc<Cached<T>>>;

impl Collection {
    /// Brings the cache up to date, and says whether the server sent every item that it listed.
    /// What has arrived stays if it fails, so that the next attempt has less to do.
    ///
    /// An empty cache is filled with one query. If the server refuses to send that much,
    /// `before_batches` runs, and the items are then fetched in batches.
    pub async fn refresh<T: Send + 'static>(
        &self,
        cache: &mut Cache<T>,
        parse: Parse<T>,
        before_batches: impl AsyncFnOnce(),
    ) -> Result<bool> {
        if cache.is_empty() {
            match self.list(Query::Everything, cache, parse).await {
                Err(error) if may_be_over_limit(&error) => before_batches().await,
                missing => return self.fetch_missing(cache, missing?, parse).await,
            }
        }
        let missing = self.list(Query::Tags, cache, parse).await?;
        self.fetch_missing(cache, missing, parse).await
    }

    /// The items that the server's time-range filter finds. It may miss some.
    pub async fn during<T: Send + 'static>(
        &self,
        time: Range<Timestamp>,
        parse: Parse<T>,
    ) -> Result<Cache<T>> {
        self.select(Query::Between(time.start, time.end), parse)
            .await
    }

    /// The items whose ETag is wanted. No text is fetched.
    pub async fn tagged(&self, is_wanted: impl Fn(&Etag) -> bool) -> Result<Vec<ItemName>> {
        let mut names = Vec::new();
        let visit = |name, listed| match listed {
            Listed::Tag(Some(etag)) if is_wanted(&etag) => names.push(name),
            _ => {}
        };
        self.report(Query::Tags, drop, visit).await?;
        Ok(names)
    }

    /// The items that a query finds.
    pub async fn select<T: Send + 'static>(
        &self,
        query: Query<'_>,
        parse: Parse<T>,
    ) -> Result<Cache<T>> {
        let mut cache = Cache::new();
        let missing = self.list(query, &mut cache, parse).await?;
        self.fetch_missing(&mut cache, missing, parse).await?;
        Ok(cache)
    }

    /// Keeps the items that the query lists, and gives those whose text is still to be fetched.
    async fn list<T: Send + 'static>(
        &self,
        query: Query<'_>,
        cache: &mut Cache<T>,
        parse: Parse<T>,
    ) -> Result<BTreeSet<ItemName>> {
        let mut gone: BTreeSet<ItemName> = cache.keys().cloned().collect();
        let mut missing = BTreeSet::new();
        let visit = |name, listed| {
            gone.remove(&name);
            match listed {
                Listed::Whole(cached) => drop(cache.insert(name, Arc::new(cached))),
                Listed::Tag(etag) => {
                    if etag.is_none() || cache.get(&name).is_none_or(|known| known.etag != etag) {
                        missing.insert(name);
                    }
                }
            }
        };
        self.report(query, parse, visit).await?;
        cache.retain(|name, _| !gone.contains(name));
        Ok(missing)
    }

    /// Says whether the server sent them all.
    async fn fetch_missing<T: Send + 'static>(
        &self,
        cache: &mut Cache<T>,
        mut missing: BTreeSet<ItemName>,
        parse: Parse<T>,
    ) -> Result<bool> {
        let names: Vec<ItemName> = missing.iter().cloned().collect();
        let mut is_any_refused = false;
        let visit = |name, listed| match listed {
            Listed::Whole(cached) if missing.remove(&name) => {
                cache.insert(name, Arc::new(cached));
            }
            Listed::Whole(_) => {}
            Listed::Tag(_) => is_any_refused = true,
        };
        self.multiget(&names, parse, visit).await?;
        tracing::debug!(items = cache.len(), "fetched from a calendar");

        // One item may be broken. If none can be fetched, the calendar as a whole is unreadable.
        if is_any_refused && cache.keys().all(|name| missing.contains(name)) {
            return Err(protocol_error("lacks the text of every item"));
        }
        let is_complete = missing.is_empty();
        for name in missing {
            let (etag, size, item) = (None, 0, parse(None));
            cache.insert(name, Arc::new(Cached { etag, size, item }));
        }
        Ok(is_complete)
    }
}
