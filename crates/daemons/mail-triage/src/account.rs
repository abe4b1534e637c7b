//! An account: its connections and its settings.

use orga_api::Result;
use orga_api::value::AccountName;
use orga_config::{Allowlist, MailAccount, Tls};
use orga_daemon::Setup;
use orga_imap::{Endpoint, Pool, Server};
use tokio::sync::Mutex;

pub(crate) struct Account {
    pub(crate) pool: Pool,
    pub(crate) allowed: Allowlist,
    /// Held from a request's first look to its last, so that it sees only its own writes.
    pub(crate) lock: Mutex<()>,
}

impl Account {
    pub(crate) fn new(setup: &Setup, name: &AccountName, table: &MailAccount) -> Result<Self> {
        let server = Server {
            host: &table.host,
            port: table.port(),
            uses_starttls: table.tls == Tls::Starttls,
            ca_file: table.ca_file.as_deref(),
        };
        let endpoint = Endpoint::new(&server, &table.user, setup.credential(name))?;
        let one_of_several = (setup.config.mail.len() > 1).then(|| name.clone());
        Ok(Self {
            pool: Pool::new(endpoint, one_of_several),
            allowed: table.allowed_folders(),
            lock: Mutex::new(()),
        })
    }
}
