//! What all handlers share.

use std::sync::Arc;

use orga_daemon::{Accounts, Client, Keys};
use orga_screen::Policy;

use crate::account::Account;
use crate::reach::Reach;

/// The daemon's state.
pub struct MailDraft {
    pub(crate) accounts: Accounts<Account>,
    pub(crate) keys: Keys,
    pub(crate) reach: Reach,
    /// Its policies say which results become drafts, and which addresses no draft may have.
    pub(crate) dispatch: Option<orga_config::Dispatch>,
    pub(crate) mail_read: Client,
    /// For showing what came from an original.
    pub(crate) policy: Arc<Policy>,
}
