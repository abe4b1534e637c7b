//! The daemon behind `orga-outbox`, and the one place in Orga that speaks SMTP.
//!
//! It never answers an agent, never has a model or an IMAP password, and never sends a message
//! that its ledger does not already have as possibly gone.

#![cfg(feature = "smtp")]

mod check;
mod classify;
mod compose;
mod daemon;
mod delivery;
mod diagnosis;
mod draft;
mod filing;
mod html;
mod ledger;
mod outgoing;
mod parts;
mod review;
mod schedule;
mod sequence;
mod smtp;
mod state;
mod text;
mod tick;

use std::cell::RefCell;
use std::time::Duration;

use orga_api::value::{Address, invalid};
use orga_api::{Capability, Result, mail_draft, mail_read, outbox};
use orga_daemon::{Background, Call, Service, Setup, Table};
use serde_json::{Value, json};
use tokio::sync::Mutex;

pub use daemon::Outbox;
use ledger::Ledger;

impl Service for Outbox {
    const CAPABILITY: &'static Capability = &outbox::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        let settings = setup.config.outbox.clone().ok_or_else(|| {
            invalid("the outbox is off").hint("Add an [outbox] table to the configuration.")
        })?;
        let account = settings.account(&setup.config)?.clone();
        let table = &setup.config.mail[&account];
        let senders = [&settings.from, &table.from]
            .into_iter()
            .chain(&table.aliases);
        Ok(Self {
            pace: settings.pace()?,
            dispatch: setup.config.dispatch.clone(),
            senders: senders.map(Address::in_ascii).collect::<Result<_>>()?,
            server: smtp::Server::new(setup, &settings)?,
            ledger: Ledger::open(setup)?,
            drafts: setup.client(&mail_draft::CAPABILITY),
            mail: setup.client(&mail_read::CAPABILITY),
            ticking: Mutex::new(()),
            last_tick: RefCell::new(None),
            earlier_mail: RefCell::new(None),
            account,
            settings,
        })
    }

    fn operations() -> Table<Self> {
        Table::default()
            .with(draft::review)
            .with(draft::send)
            .with(sequence::approve)
            .with(sequence::list)
            .with(sequence::stop)
            .with(sequence::resume)
            .with(sequence::opt_out)
            .with(tick::tick)
            .with(check::check)
    }

    async fn upkeep(&self, background: &Background<'_>) {
        let file = async |call: &Call| filing::file_next(self, call).await;
        background.repeat(Duration::from_secs(2), file).await;
    }

    fn accounts(&self, _: &Call) -> Vec<Value> {
        vec![json!({
            "name": outbox::ACCOUNT,
            "from": self.settings.from,
            "mail_account": self.account,
            "replies_only": self.settings.replies_only,
            "bcc_self": self.settings.bcc_self,
        })]
    }
}
