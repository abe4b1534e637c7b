//! The `[mailbox]` table.

use orga_api::Result;
use orga_api::value::{Count, invalid};
use serde::Deserialize;

use crate::{Config, User};

/// The `[mailbox]` table, which switches that add-on on.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mailbox {
    /// Who gets the messages for leaders, besides the owners.
    pub leaders: Vec<User>,
    /// How long a message is kept, unless its sender gave it a shorter lifetime.
    pub keep_days: Count<90, 3650>,
    /// The room for one user's messages, and as much for their receipts. All HTTP callers together
    /// count as one user.
    pub mib_per_sender: Count<64, 4096>,
}

impl Mailbox {
    pub(crate) fn check(&self, config: &Config) -> Result<()> {
        let users = || config.owners.iter().chain(config.agents.keys());
        let is_unknown = |leader: &&User| !users().any(|user| user.is_same(leader));
        match self.leaders.iter().find(is_unknown) {
            Some(leader) => Err(invalid(format!("mailbox.leaders: {leader} is no agent"))),
            None => Ok(()),
        }
    }
}
