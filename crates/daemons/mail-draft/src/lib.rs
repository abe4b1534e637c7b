//! The daemon behind `orga-mail-draft`.
//!
//! It never sends, never opens a folder other than Drafts, and never shows or removes a message
//! that it cannot prove to be its own and unchanged.
//!
//! IMAP cannot change a message in place, so an update appends the next revision and then removes
//! the old one. A cut between the two leaves both, and loses nothing.

mod account;
mod blob;
mod check;
mod commands;
mod content;
mod create;
mod download;
mod export;
mod intake;
mod labels;
mod message;
mod plan;
mod read;
mod revise;
mod survey;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use orga_api::mail_draft::AccountStatus;
use orga_api::{Capability, Result};
use orga_daemon::{Accounts, Call, Intake, Keys, Service, Setup, Table};

use account::Account;
use blob::{Spool, StandIns};

/// The daemon's state.
pub struct MailDraft {
    accounts: Accounts<Account>,
    keys: Keys,
    state_folder: Arc<Path>,
    /// For the attachments of the large requests that are under way.
    stand_ins: Rc<RefCell<StandIns>>,
}

impl Service for MailDraft {
    const CAPABILITY: &'static Capability = &orga_api::mail_draft::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        setup.allow_ports(setup.config.mail.values().map(|account| account.port()));
        Ok(Self {
            accounts: Accounts::new(&setup.config.mail, |name, table| {
                Account::new(setup, name, table)
            })?,
            keys: Keys::open(setup)?,
            state_folder: setup.state_folder()?.into(),
            stand_ins: Rc::default(),
        })
    }

    fn operations() -> Table<Self> {
        Table::default()
            .with(check::check)
            .with(create::create)
            .with(revise::update)
            .with(revise::delete)
            .with(read::show)
            .with(read::list)
            .with(export::export)
            .with(export::retire)
    }

    fn intake(&self) -> Option<Box<dyn Intake>> {
        let spool = Spool::new(self.state_folder.clone());
        Some(Box::new(intake::Intake::new(spool, self.stand_ins.clone())))
    }

    fn accounts(&self, call: &Call) -> Vec<serde_json::Value> {
        self.accounts.describe(call, |account| AccountStatus {
            from: account.senders.main.clone(),
            aliases: account.senders.aliases.clone(),
            owner_addresses: account.owner_addresses.clone(),
        })
    }
}
