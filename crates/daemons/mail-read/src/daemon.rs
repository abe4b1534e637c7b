//! What all handlers share.

use std::cell::RefCell;
use std::collections::HashSet;

use orga_daemon::Accounts;
use tokio::sync::Notify;

use crate::account::Account;
use crate::pdf;
use crate::reference::Ref;
use crate::store::Store;

/// The daemon's state.
pub struct MailRead {
    pub(crate) accounts: Accounts<Account>,
    pub(crate) store: Store,
    pub(crate) pdf: pdf::Reader,
    /// Recent attachments that were found to have no one-time code, by message and part.
    pub(crate) without_codes: RefCell<HashSet<(Ref, String)>>,
    /// Wakes everyone in `inbox --wait` to look again.
    pub(crate) new_mail: Notify,
}
