//! Keeps something of each item of a calendar, and fetches only the items that have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use orga_api::Result;

use crate::collection::{Query, Resource};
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
    /// `read` gets an item's text, or `None` if the server did not hand that over.
    pub async fn refresh<T>(
        &self,
        copies: &mut Copies<T>,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<bool> {
        let query = if copies.is_empty() {
            Query::Everything
        } else {
            Query::Tags
        };
        self.copy(query, copies, read).await
    }

    /// Copies the items whose UID has this text in it. Some servers refuse to.
    pub async fn search<T>(
        &self,
        uid: &str,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<Copies<T>> {
        let mut copies = Copies::new();
        self.copy(Query::Uid(uid), &mut copies, read).await?;
        Ok(copies)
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

    async fn copy<T>(
        &self,
        query: Query<'_>,
        copies: &mut Copies<T>,
        read: impl Fn(Option<String>) -> T,
    ) -> Result<bool> {
        let store = |copies: &mut Copies<T>, Resource { name, etag, data }| {
            let item = read(data);
            copies.insert(name, Arc::new(Copied { etag, item }));
        };
        let mut gone: BTreeSet<ItemName> = copies.keys().cloned().collect();
        let mut wanted = BTreeSet::new();
        let sort = |resource: Resource| {
            gone.remove(&resource.name);
            let known = copies.get(&resource.name).map(|copy| &copy.etag);
            if resource.data.is_some() {
                store(copies, resource);
            } else if resource.etag.is_none() || known != Some(&resource.etag) {
                wanted.insert(resource.name);
            }
        };
        self.query(query, sort).await?;
        copies.retain(|name, _| !gone.contains(name));

        let names: Vec<ItemName> = wanted.iter().cloned().collect();
        let mut is_any_withheld = false;
        let receive = |resource: Resource| {
            if resource.data.is_none() {
                is_any_withheld = true;
            } else if wanted.remove(&resource.name) {
                store(copies, resource);
            }
        };
        self.multiget(&names, receive).await?;
        tracing::debug!(items = copies.len(), "copied from a calendar");

        // One item may be at fault. If all are, it is the calendar that cannot be read.
        if is_any_withheld && copies.keys().all(|name| wanted.contains(name)) {
            return Err(nonsense("lacks the text of every item"));
        }
        let is_whole = wanted.is_empty();
        for name in wanted {
            store(copies, Resource::withheld(name));
        }
        Ok(is_whole)
    }
}
