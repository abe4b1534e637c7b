//! The daemon behind `orga-outbox`, and the one place in Orga that speaks SMTP.
//!
//! It never answers an agent, never has a model or an IMAP password, and never sends a message
//! that its ledger does not already have as possibly gone.

#![cfg(feature = "smtp")]

mod book;
mod compose;
mod draft;
mod ledger;
mod news;
mod outgoing;
mod schedule;
mod sequence;
mod smtp;
mod tick;

use std::cell::RefCell;

use orga_api::check::{CheckOutbox, OutboxChecked};
use orga_api::mail_draft::DraftId;
use orga_api::outbox::LastTick;
use orga_api::outbox::neighbours::Inbound;
use orga_api::value::{AccountName, Address, invalid};
use orga_api::{Capability, Code, Result, mail_draft, mail_read, outbox};
use orga_config::Pace;
use orga_daemon::{Call, Client, Service, Setup, Table};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use ledger::Ledger;

/// The daemon's state.
pub struct Outbox {
    settings: orga_config::Outbox,
    pace: Pace,
    account: AccountName,
    /// The addresses that mail may be from.
    senders: Vec<Address>,
    server: smtp::Server,
    ledger: Ledger,
    drafts: Client,
    mail: Client,
    /// Held for the whole of a tick.
    ticking: Mutex<()>,
    last_tick: RefCell<Option<LastTick>>,
}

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
            senders: senders.map(Address::in_ascii).collect::<Result<_>>()?,
            server: smtp::Server::new(setup, &settings)?,
            ledger: Ledger::open(setup)?,
            drafts: setup.client(&mail_draft::CAPABILITY),
            mail: setup.client(&mail_read::CAPABILITY),
            ticking: Mutex::new(()),
            last_tick: RefCell::new(None),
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
            .with(check)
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

impl Outbox {
    /// Who gets a blind copy of everything.
    fn own_copy(&self) -> Option<&Address> {
        self.senders.first().filter(|_| self.settings.bcc_self)
    }

    /// A question to mail-read, which still lacks what it asks.
    fn inbound(&self) -> Inbound {
        Inbound {
            account: Some(self.account.clone()),
            ..Inbound::default()
        }
    }
}

async fn check(daemon: &Outbox, call: &Call, _: CheckOutbox) -> Result<OutboxChecked> {
    daemon.server.log_in().await?.leave().await;
    let news = Inbound {
        since: Some(call.now.timestamp().as_second()),
        ..daemon.inbound()
    };
    // Only a daemon that serves the outbox, and has looked, says that there is no such draft.
    let refusal = draft::export(daemon, &DraftId::from_number(0)).await.err();
    let refusal = refusal.filter(|error| error.code != Code::NotFound);
    Ok(OutboxChecked {
        neighbour_error: daemon.mail.ask(&news).await.err().or(refusal),
    })
}
