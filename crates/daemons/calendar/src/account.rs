//! An account and its calendars.

use std::rc::Rc;
use std::sync::Arc;

use orga_api::Result;
use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;
use orga_caldav::{Collection, Session};
use orga_config::{CalendarAccount, CalendarKind, Config};
use orga_daemon::{Permit, Setup};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::cache::CalendarCache;
use crate::daemon::Period;
use crate::entry::Entries;
use crate::graph::GraphCalendar;
use crate::owner::Owner;
use crate::store::Store;

/// Radicale serves eight connections at a time, idle ones included, and the owner's apps need some.
const SPARES_PER_SERVER: usize = 4;

pub(crate) struct Account {
    pub(crate) server: Server,
    pub(crate) calendars: Vec<Calendar>,
    pub(crate) owner: Owner,
    pub(crate) show_private: bool,
}

pub(crate) struct Calendar {
    pub(crate) path: CollectionPath,
    /// False for one that only counts as busy.
    pub(crate) is_shown: bool,
    backend: Backend,
}

pub(crate) enum Server {
    CalDav(Rc<Session>),
    Graph(Rc<orga_graph::Session>),
}

enum Backend {
    CalDav(CalendarCache),
    Graph(GraphCalendar),
}

impl Calendar {
    /// At least the items of this period, with every change that was made before `asked`.
    pub(crate) async fn entries(
        &self,
        period: &Period,
        asked: Instant,
        deadline: Instant,
    ) -> Result<Arc<Entries>> {
        match &self.backend {
            Backend::CalDav(cache) => cache.since(asked).await,
            Backend::Graph(calendar) => calendar.read(period, deadline).await,
        }
    }

    pub(crate) fn cache(&self) -> Option<&CalendarCache> {
        match &self.backend {
            Backend::CalDav(cache) => Some(cache),
            Backend::Graph(_) => None,
        }
    }
}

impl Account {
    pub(crate) fn new(name: &AccountName, table: &CalendarAccount, setup: &Setup) -> Result<Self> {
        let (config, credential) = (&setup.config, setup.credential(name));
        let (url, ca_file) = (&table.url, table.ca_file.as_deref());
        let mut owner = config.calendar_owner(table);
        owner.sort_by_key(|address| *address != table.user);
        let server = match table.kind {
            CalendarKind::CalDav => {
                let spares = spares(table, config);
                Server::CalDav(Session::new(url, ca_file, &table.user, credential, spares)?)
            }
            CalendarKind::Microsoft => {
                let session = orga_graph::Session::new(url, ca_file, credential, owner.clone())?;
                Server::Graph(Rc::new(session))
            }
        };
        let mut calendars: Vec<Calendar> = Vec::new();
        for path in table.read.iter().chain(&table.busy) {
            if calendars.iter().any(|known| known.path == *path) {
                continue;
            }
            let backend = match &server {
                Server::CalDav(session) => {
                    let store = Store::open(setup, &[name, url.as_str(), &table.user, path])?;
                    let (collection, timeout) =
                        (Collection::new(session, path), config.limits.timeout());
                    Backend::CalDav(CalendarCache::new(collection, store, timeout))
                }
                Server::Graph(session) => {
                    Backend::Graph(GraphCalendar::new(session, path, &table.busy))
                }
            };
            calendars.push(Calendar {
                path: path.clone(),
                is_shown: !table.busy.contains(path),
                backend,
            });
        }
        Ok(Self {
            server,
            calendars,
            owner: Owner::new(owner),
            show_private: table.show_private,
        })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &CollectionPath> {
        self.calendars.iter().map(|calendar| &calendar.path)
    }

    pub(crate) fn describe(&self, permit: &Permit) -> Value {
        let paths = |is_shown| -> Vec<_> {
            let calendars = self.calendars.iter().filter(|one| one.is_shown == is_shown);
            let paths = calendars.map(|one| &one.path);
            paths
                .filter(|path| permit.collections.allows(path))
                .collect()
        };
        json!({"read": paths(true), "busy": paths(false)})
    }
}

/// One for each calendar, and one more for a request that follows before they are replaced.
fn spares(table: &CalendarAccount, config: &Config) -> usize {
    let is_there = |other: &&CalendarAccount| other.url.origin() == table.url.origin();
    let accounts = config.calendar.values().filter(is_there).count();
    (table.read.len() + table.busy.len() + 1).min(SPARES_PER_SERVER / accounts.max(1))
}
