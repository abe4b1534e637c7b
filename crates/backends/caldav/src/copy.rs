//! Keeps something of each item of a calendar, and fetches only the items that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use orga_api::Result;

use crate::collection::{Query, Resource, may_be_too_much};
use crate::{Collection, Etag, ItemName, nonsense};

/// What is kept of one version of an item.
pub struct Copied<T> {
    /// The version.
    pub etag: Option<Etag>,
    /// What was made of its text.
    pub item: T,
}

/// What is kept of a calendar. A clone shares the items.
pub type Copies<T> = BTreeMap<ItemName, Arc<Copied<T>>>;

impl Collection {
    /// Brings the copies up to date, and says whether the server handed over all that it listed.
    /// What has arrived stays if it fails, so that the next attempt has less to do.
    ///
    /// `read` gets an item's text, or `None` if the server did not hand that over. If the server
    /// will not send a first reading at once, `before_batches` runs before it is fetched in parts.
    pub async fn refresh<T>(
        &self,
        copies: &mut Copies<T>,
        read: impl Fn(Option<String>) -> T,
        before_batches: impl AsyncFnOnce(),
    ) -> Result<bool> {
        if copies.is_empty() {
            match self.list(Query::Everything, copies, &read).await {
                Err(error) if may_be_too_much(&error) => before_batches().await,
                lacking => return self.fill(copies, lacking?, read).await,
            }
        }
        let lacking = self.list(Query::Tags, copies, &read).await?;
        self.fill(copies, lacking, read).await
    }

    /// Copies the items whose UID has this text in it. Some servers refuse to.
    pub async fn search<T>(
        &self,
        uid: &str,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<Copies<T>> {
        self.select(Query::Uid(uid), read).await
    }

    /// Copies the items that the server places in this time. It may miss some.
    pub async fn during<T>(
        &self,
        time: Range<Timestamp>,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<Copies<T>> {
        self.select(Query::Between(time.start, time.end), read)
            .await
    }

    /// The items whose entity tag is wanted. No text is fetched.
    pub async fn tagged(&self, is_wanted: impl Fn(&Etag) -> bool) -> Result<Vec<ItemName>> {
        let mut names = Vec::new();
        let sort = |resource: Resource| {
            if resource.etag.as_ref().is_some_and(&is_wanted) {
                names.push(resource.name);
            }
        };
        self.query(Query::Tags, sort).await?;
        Ok(names)
    }

    async fn select<T>(
        &self,
        query: Query<'_>,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<Copies<T>> {
        let mut copies = Copies::new();
        let lacking = self.list(query, &mut copies, &read).await?;
        self.fill(&mut copies, lacking, read).await?;
        Ok(copies)
    }

    /// Keeps the items that the query lists, and gives those whose text is still to be fetched.
    async fn list<T>(
        &self,
        query: Query<'_>,
        copies: &mut Copies<T>,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<BTreeSet<ItemName>> {
        let mut gone: BTreeSet<ItemName> = copies.keys().cloned().collect();
        let mut lacking = BTreeSet::new();
        let sort = |resource: Resource| {
            gone.remove(&resource.name);
            let known = copies.get(&resource.name).map(|copy| &copy.etag);
            if resource.data.is_some() {
                store(copies, resource, &read);
            } else if resource.etag.is_none() || known != Some(&resource.etag) {
                lacking.insert(resource.name);
            }
        };
        self.query(query, sort).await?;
        copies.retain(|name, _| !gone.contains(name));
        Ok(lacking)
    }

    /// Fetches these items, and says whether the server handed them all over.
    async fn fill<T>(
        &self,
        copies: &mut Copies<T>,
        mut lacking: BTreeSet<ItemName>,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<bool> {
        let names: Vec<ItemName> = lacking.iter().cloned().collect();
        let mut is_any_withheld = false;
        let receive = |resource: Resource| {
            if resource.data.is_none() {
                is_any_withheld = true;
            } else if lacking.remove(&resource.name) {
                store(copies, resource, &read);
            }
        };
        self.multiget(&names, receive).await?;
        tracing::debug!(items = copies.len(), "copied from a calendar");

        // One item may be at fault. If all are, it is the calendar that cannot be read.
        if is_any_withheld && copies.keys().all(|name| lacking.contains(name)) {
            return Err(nonsense("lacks the text of every item"));
        }
        let is_whole = lacking.is_empty();
        for name in lacking {
            store(copies, Resource::withheld(name), &read);
        }
        Ok(is_whole)
    }
}

fn store<T>(copies: &mut Copies<T>, resource: Resource, read: impl Fn(Option<String>) -> T) {
    let Resource { name, etag, data } = resource;
    let item = read(data);
    copies.insert(name, Arc::new(Copied { etag, item }));
}
