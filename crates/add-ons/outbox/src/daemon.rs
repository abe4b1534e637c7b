//! The daemon's state.

use std::cell::RefCell;

use orga_api::outbox::LastTick;
use orga_api::outbox::neighbours::Inbound;
use orga_api::value::{AccountName, Address, Cursor};
use orga_api::{Code, Result};
use orga_config::Pace;
use orga_daemon::{Call, Client};
use tokio::sync::Mutex;

use crate::ledger::Ledger;
use crate::smtp;

/// `orga-outbox-daemon`.
pub struct Outbox {
    pub(crate) settings: orga_config::Outbox,
    pub(crate) pace: Pace,
    pub(crate) dispatch: Option<orga_config::Dispatch>,
    pub(crate) account: AccountName,
    /// The addresses that mail may be from.
    pub(crate) senders: Vec<Address>,
    pub(crate) server: smtp::Server,
    pub(crate) ledger: Ledger,
    pub(crate) drafts: Client,
    pub(crate) mail: Client,
    /// Held for the whole of a tick.
    pub(crate) ticking: Mutex<()>,
    pub(crate) last_tick: RefCell<Option<LastTick>>,
    /// The address whose earlier mail is being read, and how far. That can take several ticks.
    pub(crate) earlier_mail: RefCell<Option<(String, Cursor)>>,
}

impl Outbox {
    /// Who gets a blind copy of everything.
    pub(crate) fn copy_to_self(&self) -> Option<&Address> {
        self.senders.first().filter(|_| self.settings.bcc_self)
    }

    /// What the outbox sends is the owner's own mail, which dispatch would take for an order.
    pub(crate) fn check_gives_no_order(&self, recipients: &[String]) -> Result<()> {
        (self.dispatch.iter()).try_for_each(|table| table.check_gives_no_order(recipients))
    }

    /// An `inbound` request for this account, with no criteria yet.
    pub(crate) fn inbound(&self) -> Inbound {
        Inbound {
            account: Some(self.account.clone()),
            ..Inbound::default()
        }
    }
}

/// Gives up a step that hangs, while there is still time to record or report that.
pub(crate) async fn in_time<T>(call: &Call, step: impl Future<Output = Result<T>>) -> Result<T> {
    let late = || Err(Code::Unavailable.because("a server did not answer in time"));
    call.if_time_allows(step).await.unwrap_or_else(late)
}
