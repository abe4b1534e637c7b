//! The `etag` that a write answers with, and that `--etag` is checked against.

use orga_api::Result;
use orga_api::calendar_write::{Outcome, Tag};
use orga_caldav::{Etag, Stored};
use orga_event_text::content_tag;
use orga_ical::Item;

use crate::calendar::Calendar;
use crate::change::Change;
use crate::write::changed_meanwhile;

impl Calendar<'_> {
    /// Refuses an item that is not as it was when the caller was given this tag.
    pub(crate) async fn check_unchanged(&self, seen: &Tag, current: &Stored) -> Result<()> {
        match self.tag(&current.etag, &current.bytes).await? {
            Some(tag) if seen.matches(&tag) => Ok(()),
            _ => Err(changed_meanwhile()),
        }
    }

    /// The reply to a change that was made, which stands even if there is no time for its tag.
    pub(crate) async fn outcome(&self, change: &Change) -> Outcome {
        let tag = async {
            let step = change.steps.first()?;
            let item = step.stored.as_ref().or(step.after.as_ref())?;
            self.tag(step.after_etag.as_ref()?, item).await.ok()?
        };
        Outcome {
            collection: change.collection.to_string(),
            uid: Some(change.uid().to_owned()),
            etag: self.call.if_time_allows(tag).await.flatten(),
            change: Some(change.id.clone()),
            ..Outcome::default()
        }
    }

    /// As `events` gives it. `None` if the item cannot be read, and its ETag does not vouch for it.
    async fn tag(&self, etag: &Etag, item: &[u8]) -> Result<Option<String>> {
        if etag.is_conclusive() {
            return Ok(Some(etag.as_str().to_owned()));
        }
        let (etag, item, policy) = (etag.clone(), item.to_vec(), self.account.policy.clone());
        let tag = self.compute(item.len(), move || {
            let item = Item::parse(item).ok()?;
            Some(content_tag(etag.as_str(), &item, &policy))
        });
        tag.await
    }
}
