//! From a UID to the item that has it. Apps name their files as they like.

use std::collections::BTreeSet;

use orga_api::{Code, Result};
use orga_caldav::{Collection, Description, ItemName, Query, Resource, Stored};
use orga_ical::has_event;

/// The name that Orga, like most apps, gives the item with this UID.
pub(crate) fn usual_name(uid: &str) -> Option<ItemName> {
    ItemName::new(format!("{uid}.ics")).filter(|_| !uid.contains(['/', '\\']))
}

/// The item that has an event with exactly this UID.
pub(crate) async fn find(
    collection: &Collection,
    description: &Description,
    uid: &str,
) -> Result<Option<(ItemName, Stored)>> {
    if let Some(name) = usual_name(uid) {
        match fetch(collection, name, uid).await {
            Ok(None) => {}
            // The server may dislike the name that was guessed. If it is worse, the search says so.
            Err(error) if error.code == Code::UpstreamError => {}
            outcome => return outcome,
        }
    }
    let mut names = search(collection, description, uid).await?.into_iter();
    match (names.next(), names.next()) {
        (None, _) => Ok(None),
        (Some(name), None) => fetch(collection, name, uid).await,
        (Some(_), Some(_)) => Err(Code::Conflict
            .because("several items in this calendar have this UID")
            .hint("Ask the owner to remove the extra ones in a calendar app.")),
    }
}

async fn fetch(
    collection: &Collection,
    name: ItemName,
    uid: &str,
) -> Result<Option<(ItemName, Stored)>> {
    let stored = collection.get(&name).await?;
    let stored = stored.filter(|stored| has_event(&stored.bytes, uid));
    Ok(stored.map(|stored| (name, stored)))
}

async fn search(
    collection: &Collection,
    description: &Description,
    uid: &str,
) -> Result<BTreeSet<ItemName>> {
    // Radicale takes longer over a filter than over sending everything, and iCloud refuses one.
    if !description.is_radicale {
        match matches(collection, Query::Uid(uid), uid).await {
            Err(error) if error.code == Code::UpstreamError => {}
            outcome => return outcome,
        }
    }
    matches(collection, Query::Everything, uid).await
}

async fn matches(
    collection: &Collection,
    query: Query<'_>,
    uid: &str,
) -> Result<BTreeSet<ItemName>> {
    let (mut found, mut unseen) = (BTreeSet::new(), Vec::new());
    let mut look = |resource: Resource| {
        if resource.data.is_some_and(|data| has_event(data, uid)) {
            found.insert(resource.name);
        }
    };
    let sort = |resource: Resource| match resource.data {
        Some(_) => look(resource),
        None => unseen.push(resource.name),
    };
    collection.query(query, sort).await?;
    collection.multiget(&unseen, look).await?;
    Ok(found)
}
