//! The daemon behind `orga-mail-draft`.
//!
//! It never sends, and never shows or removes a message that it cannot prove to be its own and
//! unchanged. It opens no folder but Drafts, except to file in Sent what the outbox has sent.
//!
//! What a draft takes from a message comes from mail-read, with the caller's rights there. It
//! goes into the draft as it is, and to the caller only through the screen.
//!
//! IMAP cannot change a message in place, so an update appends the next revision and then removes
//! the old one. A cut between the two leaves both, and loses nothing.

mod account;
mod body;
mod check;
mod commands;
mod content;
mod create;
mod daemon;
mod excerpts;
mod export;
mod header_cache;
mod keyed;
mod links;
mod listing;
mod look;
mod markdown;
mod message;
mod original;
mod plan;
mod prepare;
mod quote;
mod reach;
mod read;
mod recipients;
mod replace;
mod request;
mod revise;
mod rsvp;
mod sent;
mod uid;
mod write_back;

use std::sync::Arc;

use orga_api::{Capability, Result, mail_read};
use orga_daemon::{Accounts, Call, Keys, Service, Setup, Table};

use account::Account;
pub use daemon::MailDraft;
use reach::Reach;

impl Service for MailDraft {
    const CAPABILITY: &'static Capability = &orga_api::mail_draft::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        setup.allow_ports(setup.config.mail.values().map(|account| account.port()));
        Ok(Self {
            accounts: Accounts::new(&setup.config.mail, |name, table| {
                Account::new(setup, name, table)
            })?,
            dispatch: setup.config.dispatch.clone(),
            keys: Keys::open(setup)?,
            reach: Reach::default(),
            mail_read: setup.client(&mail_read::CAPABILITY),
            policy: Arc::new(orga_screening::policy(&setup.config.screening, None)),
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
            .with(read::replies)
            .with(export::export)
            .with(export::retire)
            .with(sent::file_sent)
            .with(write_back::write_back)
    }

    fn accounts(&self, call: &Call) -> Vec<serde_json::Value> {
        self.accounts
            .describe(call, |account| account.senders.clone())
    }
}
