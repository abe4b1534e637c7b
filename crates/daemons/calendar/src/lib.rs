//! The daemon that reads calendars: a cache of each, expanded and screened on demand.
//!
//! It never sends anything but `PROPFIND` and `REPORT`, and only to the configured collections,
//! save that an owner's `check` asks which calendars there are. No text of an event reaches an agent
//! except through the screen.

mod account;
mod cache;
mod check;
mod daemon;
mod entry;
mod events;
mod expand;
mod free;
mod held;
mod present;
mod provisional;
mod releases;
mod version;
mod view;
mod window;

use orga_api::{Capability, Result, calendar};
use orga_daemon::{Accounts, Call, Service, Setup, Table};
use serde_json::Value;

use account::Account;
pub use daemon::Calendars;
use releases::Releases;

impl Service for Calendars {
    const CAPABILITY: &'static Capability = &calendar::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        let tables = setup.config.calendar.values();
        setup.allow_ports(tables.filter_map(|table| table.url.port_or_known_default()));
        let config = &setup.config;
        Ok(Self {
            accounts: Accounts::new(&config.calendar, |name, table| {
                Account::new(table, setup.credential(name), config)
            })?,
            policy: orga_screening::policy(&config.screening, None),
            releases: Releases::open(setup)?,
        })
    }

    fn operations() -> Table<Self> {
        Table::default()
            .with(check::check)
            .with(events::events)
            .with(free::free)
            .with(held::held)
            .with(held::release)
    }

    fn accounts(&self, call: &Call) -> Vec<Value> {
        self.accounts.describe(call, Account::describe)
    }
}
