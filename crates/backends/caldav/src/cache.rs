//! Caches each item of a calendar in parsed form, and fetches only the items that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use orga_api::Result;

use crate::collection::{Collection, Query, may_be_over_limit};
use crate::error::protocol_error;
use crate::name::{Etag, ItemName};
use crate::report::{Cached, Listed, Parse};

/// The items of a calendar. A clone shares them.
pub type Cache<T> = BTreeMap<ItemName, Arc<Cached<T>>>;

/// A step of a refresh, for a caller that stores the items or reports progress.
pub enum Update {
    /// The server has listed its items.
    Listed {
        /// How many there are.
        total: usize,
        /// How many of them are still to be fetched.
        missing: usize,
    },
    /// An item has arrived, with this ETag and text.
    Fetched(ItemName, Option<Etag>, String),
    /// An item is gone, or its text can no longer be had.
    Removed(ItemName),
}

impl Collection {
    /// Brings the cache up to date, and says whether the server sent every item that it listed.
    /// What has arrived stays if it fails, so that the next attempt has less to do.
    pub async fn refresh<T: Send + 'static>(
        &self,
        cache: &mut Cache<T>,
        parse: Parse<T>,
        mut observe: impl FnMut(Update),
    ) -> Result<bool> {
        let observe = &mut observe;
        // If every item must be fetched anyway, one query is faster than a list and batches.
        if !(cache.values()).any(|cached| cached.etag.as_ref().is_some_and(Etag::is_conclusive)) {
            match self.list(Query::Everything, cache, parse, observe).await {
                Err(error) if may_be_over_limit(&error) => {}
                // A server that gives no text in a query might list nothing instead.
                Ok(missing) if missing.is_empty() && cache.is_empty() && !self.is_radicale() => {}
                missing => return self.fetch_missing(cache, missing?, parse, observe).await,
            }
        }
        let missing = self.list(Query::Tags, cache, parse, observe).await?;
        self.fetch_missing(cache, missing, parse, observe).await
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
        let (mut cache, ignore) = (Cache::new(), &mut drop::<Update>);
        let missing = self.list(query, &mut cache, parse, ignore).await?;
        (self.fetch_missing(&mut cache, missing, parse, ignore)).await?;
        Ok(cache)
    }

    /// Keeps the items that the query lists, and gives those whose text is still to be fetched.
    async fn list<T: Send + 'static>(
        &self,
        query: Query<'_>,
        cache: &mut Cache<T>,
        parse: Parse<T>,
        observe: &mut impl FnMut(Update),
    ) -> Result<BTreeSet<ItemName>> {
        let mut gone: BTreeSet<ItemName> = cache.keys().cloned().collect();
        let (mut missing, mut total) = (BTreeSet::new(), 0);
        let visit = |name: ItemName, listed: Listed<T>| {
            gone.remove(&name);
            total += 1;
            match listed {
                Listed::Whole(cached, text) => {
                    observe(Update::Fetched(name.clone(), cached.etag.clone(), text));
                    cache.insert(name, Arc::new(cached));
                }
                Listed::Tag(etag) => {
                    let is_same = cache.get(&name).is_some_and(|known| known.etag == etag);
                    if !(is_same && etag.as_ref().is_some_and(Etag::is_conclusive)) {
                        missing.insert(name);
                    }
                }
            }
        };
        self.report(query, parse, visit).await?;
        for name in gone {
            cache.remove(&name);
            observe(Update::Removed(name));
        }
        observe(Update::Listed {
            total,
            missing: missing.len(),
        });
        Ok(missing)
    }

    /// Says whether the server sent them all.
    async fn fetch_missing<T: Send + 'static>(
        &self,
        cache: &mut Cache<T>,
        mut missing: BTreeSet<ItemName>,
        parse: Parse<T>,
        observe: &mut impl FnMut(Update),
    ) -> Result<bool> {
        let names: Vec<ItemName> = missing.iter().cloned().collect();
        let visit = |name: ItemName, cached: Cached<T>, text| {
            missing.remove(&name);
            observe(Update::Fetched(name.clone(), cached.etag.clone(), text));
            cache.insert(name, Arc::new(cached));
        };
        self.multiget(&names, parse, visit).await?;
        tracing::debug!(items = cache.len(), "fetched from a calendar");
        if missing.is_empty() {
            return Ok(true);
        }

        // Only a second list tells an item that was just deleted from one that is held back.
        let mut withheld = Vec::new();
        for name in &missing {
            cache.remove(name);
            observe(Update::Removed(name.clone()));
        }
        let visit = |name: ItemName, _| withheld.extend(missing.take(&name));
        self.report(Query::Tags, drop, visit).await?;
        // One item may be broken. If none can be fetched, the calendar as a whole is unreadable.
        if cache.is_empty() && !withheld.is_empty() {
            return Err(protocol_error("lacks the text of every item"));
        }
        for name in withheld {
            let (etag, size, item) = (None, 0, parse(None));
            cache.insert(name, Arc::new(Cached { etag, size, item }));
        }
        Ok(false)
    }
}
