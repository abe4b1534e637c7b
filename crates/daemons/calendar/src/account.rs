//! An account and its calendars.

use std::rc::Rc;

use orga_api::Result;
use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;
use orga_caldav::{Collection, Session};
use orga_config::{CalendarAccount, Config};
use orga_daemon::Setup;
use serde_json::{Value, json};

use crate::cache::CalendarCache;
use crate::owner::Owner;
use crate::store::Store;

/// Radicale serves eight connections at a time, idle ones included, and the owner's apps need some.
const SPARES_PER_SERVER: usize = 4;

pub(crate) struct Account {
    pub(crate) session: Rc<Session>,
    pub(crate) calendars: Vec<Calendar>,
    pub(crate) owner: Owner,
    pub(crate) show_private: bool,
}

pub(crate) struct Calendar {
    pub(crate) path: CollectionPath,
    /// False for one that only counts as busy.
    pub(crate) is_shown: bool,
    pub(crate) cache: CalendarCache,
}

impl Account {
    pub(crate) fn new(name: &AccountName, table: &CalendarAccount, setup: &Setup) -> Result<Self> {
        let (config, credential) = (&setup.config, setup.credential(name));
        let (ca_file, spares) = (table.ca_file.as_deref(), spares(table, config));
        let session = Session::new(&table.url, ca_file, &table.user, credential, spares)?;
        let timeout = config.limits.timeout();
        let mut calendars: Vec<Calendar> = Vec::new();
        for path in table.read.iter().chain(&table.busy) {
            if calendars.iter().all(|known| known.path != *path) {
                let store = Store::open(setup, &[name, table.url.as_str(), &table.user, path])?;
                calendars.push(Calendar {
                    path: path.clone(),
                    is_shown: !table.busy.contains(path),
                    cache: CalendarCache::new(Collection::new(&session, path), store, timeout),
                });
            }
        }
        Ok(Self {
            session,
            calendars,
            owner: Owner::new(config.calendar_owner(table)),
            show_private: table.show_private,
        })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &CollectionPath> {
        self.calendars.iter().map(|calendar| &calendar.path)
    }

    pub(crate) fn describe(&self) -> Value {
        let paths = |is_shown| -> Vec<_> {
            let calendars = self.calendars.iter().filter(|one| one.is_shown == is_shown);
            calendars.map(|one| &one.path).collect()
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
