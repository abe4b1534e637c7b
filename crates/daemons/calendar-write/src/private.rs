//! Which changes are of private events. The journal does not show that one was made private
//! afterwards, so the server is asked.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use orga_api::Result;
use orga_caldav::{Cached, Collection, ItemName};
use orga_daemon::Call;
use orga_ical::is_private;

use crate::change::Change;
use crate::daemon::CalendarWrite;
use crate::step::Step;

/// How long the servers get, since an owner needs the journal most when one of them is away.
const PATIENCE: Duration = Duration::from_secs(10);

/// What the server says of a change's events now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Privacy {
    /// `show_private` is set.
    Ignored,
    /// None is private, they are gone, or the server did not answer.
    Public,
    Private,
}

impl Privacy {
    /// Whether an event of the change is private, or was at the time.
    pub(crate) fn applies_to(self, change: &Change) -> bool {
        let was_private = |step: &Step| {
            let before = step.before.iter().map(|before| &before.bytes);
            (before.chain(&step.after).chain(&step.stored)).any(is_private)
        };
        self == Self::Private || self != Self::Ignored && change.steps.iter().any(was_private)
    }
}

/// One for each change. Each calendar is asked about all of its items together.
pub(crate) async fn look_up(service: &CalendarWrite, call: &Call, page: &[Change]) -> Vec<Privacy> {
    let mut calendars = BTreeMap::<_, BTreeSet<_>>::new();
    for change in page {
        let names = calendars.entry((&change.account, &change.collection));
        let own = change.steps.iter().map(|step| step.name.clone());
        names.or_default().extend(own);
    }
    let account = |name| service.accounts.for_write(call, Some(name)).ok();
    let asks = calendars.iter().map(async |(&(name, path), names)| {
        let account = account(name).filter(|account| !account.show_private)?;
        let collection = Collection::new(&account.session, path);
        let asked = tokio::time::timeout(PATIENCE, private_among(&collection, names));
        let private = call.if_time_allows(asked).await?.ok()?.ok()?;
        Some(((name, path), private))
    });
    let answers = futures_util::future::join_all(asks).await;
    let answers = BTreeMap::from_iter(answers.into_iter().flatten());

    let privacy = page.iter().map(|change| {
        let answer = answers.get(&(&change.account, &change.collection));
        let mut names = change.steps.iter().map(|step| &step.name);
        match (account(&change.account), answer) {
            (Some(account), _) if account.show_private => Privacy::Ignored,
            (_, Some(private)) if names.any(|name| private.contains(name)) => Privacy::Private,
            _ => Privacy::Public,
        }
    });
    privacy.collect()
}

async fn private_among(
    collection: &Collection,
    names: &BTreeSet<ItemName>,
) -> Result<BTreeSet<ItemName>> {
    let (names, mut private) = (Vec::from_iter(names.iter().cloned()), BTreeSet::new());
    let parse = |text: Option<String>| text.is_some_and(is_private);
    let note = |name, found: Cached<bool>, _| private.extend(found.item.then_some(name));
    collection.multiget(&names, parse, note).await?;
    Ok(private)
}
