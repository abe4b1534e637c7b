//! From a UID to the item that has it. Apps name their files as they like.

use orga_api::calendar_write::Tag;
use orga_api::{Code, Result};
use orga_caldav::{ItemName, Query, Stored};
use orga_ical::{event_uids, has_event};

use crate::account::UidIndex;
use crate::calendar::Calendar;
use crate::step::usual_name;

type Found = Option<(ItemName, Stored)>;

impl Calendar<'_> {
    /// The item that has an event with exactly this UID. `seen` is the tag that the caller gave.
    pub(crate) async fn find(&self, uid: &str, seen: Option<&Tag>) -> Result<Found> {
        if let Some(found) = self.guess(usual_name(uid), uid).await? {
            return Ok(Some(found));
        }
        // Radicale takes longer over a filter than over sending everything, and iCloud refuses one.
        if !self.collection.is_radicale() {
            match self.collection.select(Query::Uid(uid), read_uids).await {
                Err(error) if error.code == Code::UpstreamError => {}
                hits => return self.fetch(only_name(&hits?, uid)?, uid).await,
            }
        }
        self.scan(uid, seen).await
    }

    /// Reading a large calendar takes seconds, so it is done once, and only as the last resort.
    async fn scan(&self, uid: &str, seen: Option<&Tag>) -> Result<Found> {
        let mut indexes = self.account.indexes.lock().await;
        let index = indexes.entry(self.path.to_string()).or_default();
        let likely = match seen {
            Some(seen) if index.is_empty() => {
                let tagged = self.collection.tagged(|etag| seen.matches(etag.as_str()));
                tagged.await?.pop()
            }
            _ => only_name(index, uid).unwrap_or_default(),
        };
        if let Some(found) = self.guess(likely, uid).await? {
            return Ok(Some(found));
        }
        self.collection.refresh(index, read_uids, drop).await?;
        self.fetch(only_name(index, uid)?, uid).await
    }

    /// A server may refuse a guessed name. If it has a real fault, the search that follows fails.
    async fn guess(&self, name: Option<ItemName>, uid: &str) -> Result<Found> {
        match self.fetch(name, uid).await {
            Err(error) if error.code == Code::UpstreamError => Ok(None),
            outcome => outcome,
        }
    }

    async fn fetch(&self, name: Option<ItemName>, uid: &str) -> Result<Found> {
        let Some(name) = name else { return Ok(None) };
        let Some(stored) = self.collection.get(&name).await? else {
            return Ok(None);
        };
        let (bytes, uid) = (stored.bytes.len(), uid.to_owned());
        let check = move || has_event(&stored.bytes, &uid).then_some((name, stored));
        self.compute(bytes, check).await
    }
}

fn read_uids(text: Option<String>) -> Vec<String> {
    text.map(event_uids).unwrap_or_default()
}

fn only_name(index: &UidIndex, uid: &str) -> Result<Option<ItemName>> {
    let mut hits = (index.iter()).filter(|(_, cached)| cached.item.iter().any(|own| own == uid));
    match (hits.next(), hits.next()) {
        (hit, None) => Ok(hit.map(|(name, _)| name.clone())),
        (_, Some(_)) => Err(Code::Conflict
            .because("several items in this calendar have this UID")
            .hint("Ask the owner to remove the extra ones in a calendar app.")),
    }
}
