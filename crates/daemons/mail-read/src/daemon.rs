//! What all handlers share.

use orga_daemon::Accounts;
use tokio::sync::Notify;

use crate::account::Account;
use crate::pdf;
use crate::store::Store;

/// The daemon's state.
pub struct MailRead {
    pub(crate) accounts: Accounts<Account>,
    pub(crate) store: Store,
    pub(crate) pdf: pdf::Reader,
    /// Wakes everyone in `inbox --wait` to look again.
    pub(crate) new_mail: Notify,
}
