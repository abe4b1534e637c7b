//! The daemon behind `orga-mail-read`.
//!
//! It never changes anything on a server, and a stranger's text never reaches a reply except
//! through the screen: [`reading`] is the only road from fetched bytes to an answer.

mod account;
mod attachment;
mod folders;
mod held;
mod inbound;
mod inbox;
mod judged;
mod memory;
mod pdf;
mod reading;
mod reference;
mod search;
mod show;
mod stored;
mod thread;

use orga_api::{Capability, Result};
use orga_daemon::{Accounts, Call, Service, Setup, Table};
use serde_json::{Value, json};
use tokio::sync::Notify;

use account::Account;
use memory::Memory;

/// The daemon's state.
pub struct MailRead {
    accounts: Accounts<Account>,
    memory: Memory,
    pdf: pdf::Reader,
    /// Wakes everyone in `inbox --wait` to look again.
    news: Notify,
}

impl Service for MailRead {
    const CAPABILITY: &'static Capability = &orga_api::mail_read::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        setup.allow_ports(setup.config.mail.values().map(|account| account.port()));
        reference::check_distinct(setup.config.mail.keys())?;
        Ok(Self {
            accounts: Accounts::new(&setup.config.mail, |name, table| {
                Account::new(setup, name, table)
            })?,
            memory: Memory::open(setup)?,
            pdf: pdf::Reader::new(setup),
            news: Notify::new(),
        })
    }

    fn operations() -> Table<Self> {
        Table::default()
            .with(folders::folders)
            .with(search::search)
            .with(show::show)
            .with(thread::thread)
            .with(attachment::attachment)
            .with(inbox::inbox)
            .with(inbox::ack)
            .with(held::held)
            .with(held::release)
            .with(inbound::inbound)
    }

    fn accounts(&self, call: &Call) -> Vec<Value> {
        self.accounts.describe(call, |account| {
            json!({
                "folders": account.allowed,
                "owner_addresses": account.owner_addresses,
                "screening": if account.policy.enforce { "enforce" } else { "flag" },
                "raw_attachments": call.permit.allows_raw_bytes,
            })
        })
    }
}
