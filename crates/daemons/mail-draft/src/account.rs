//! An account, and its Drafts folder.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use orga_api::value::AccountName;
use orga_api::{Code, Result};
use orga_config::{MailAccount, Tls};
use orga_daemon::Setup;
use orga_imap::{Endpoint, Fetch, FolderName, Pipeline, Pool, Replies, Role, Server, Session};
use tokio::sync::Mutex;

use crate::content::Senders;
use crate::header_cache::HeaderCache;
use crate::message::OwnDraft;
use crate::uid::MessageUid;

pub(crate) struct Account {
    pub(crate) pool: Pool,
    pub(crate) senders: Senders,
    /// Held by a request that acts on what it has read of the folder.
    pub(crate) lock: Mutex<()>,
    pub(crate) headers: RefCell<HeaderCache>,
    /// For each marked message, whether it is still ours. The message at a UID never changes.
    pub(crate) verified: RefCell<HashMap<MessageUid, Option<OwnDraft>>>,
    /// No message that arrives from now on is below this.
    pub(crate) next: Cell<Option<MessageUid>>,
    /// Whether the server keeps our headers, once a draft was read back.
    pub(crate) keeps_marker: Cell<Option<bool>>,
    /// Whether the server keeps only one message with a Message-ID, once an update has shown it.
    pub(crate) merges: Cell<Option<bool>>,
    /// Whether the server refuses APPEND while the folder is open read-only, as Courier does.
    pub(crate) appends_after_select: Cell<bool>,
    /// Whether an old revision may still be there.
    pub(crate) may_have_leftovers: Cell<bool>,
    drafts: RefCell<Option<FolderName>>,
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
        Ok(Self {
            pool: Pool::new(
                endpoint,
                (setup.config.mail.len() > 1).then(|| name.clone()),
            ),
            senders: Senders {
                main: table.from.clone(),
                aliases: table.aliases.clone(),
                signature: table
                    .signature
                    .clone()
                    .filter(|text| !text.trim().is_empty()),
                owner_addresses: setup.config.owner_addresses(table),
            },
            lock: Mutex::new(()),
            headers: RefCell::default(),
            verified: RefCell::default(),
            next: Cell::new(None),
            keeps_marker: Cell::new(None),
            merges: Cell::new(None),
            appends_after_select: Cell::new(false),
            may_have_leftovers: Cell::new(true),
            drafts: RefCell::new(None),
        })
    }

    /// Runs work in the Drafts folder. If the server refuses it and the folder turns out to have
    /// been renamed, it runs again in the new one.
    pub(crate) async fn in_drafts<T>(
        &self,
        session: &mut Session,
        mut work: impl AsyncFnMut(&mut Session, &FolderName) -> Result<T>,
    ) -> Result<T> {
        let known = self.drafts.borrow().clone();
        let Some(known) = known else {
            let found = self.find_drafts(session).await?;
            return work(session, &found).await;
        };
        match work(session, &known).await {
            Err(refusal) if refusal.code == Code::UpstreamError && session.is_reusable() => {
                match self.find_drafts(session).await? {
                    found if found == known => Err(refusal),
                    found => work(session, &found).await,
                }
            }
            outcome => outcome,
        }
    }

    /// [`Self::in_drafts`] for work that is safe to repeat on a new connection.
    pub(crate) async fn run<T>(
        &self,
        work: impl AsyncFn(&mut Session, &FolderName) -> Result<T>,
    ) -> Result<T> {
        self.pool
            .run(async |session| self.in_drafts(session, &work).await)
            .await
    }

    /// Opens the folder and fetches there, in one round trip.
    pub(crate) async fn fetch(&self, fetches: Vec<Fetch>) -> Result<Replies> {
        let fetch = async |session: &mut Session, drafts: &FolderName| {
            let pipeline = Pipeline::new(drafts).fetch(fetches.clone());
            session.run_pipeline(pipeline).await
        };
        self.run(fetch).await
    }

    /// [`Self::fetch`], and in the same round trip opens the folder for writing. If only that is
    /// refused, the replies still count, and a removal will try again.
    pub(crate) async fn fetch_and_select(&self, fetches: Vec<Fetch>) -> Result<Replies> {
        let fetch = async |session: &mut Session, drafts: &FolderName| {
            let pipelines = [
                Pipeline::new(drafts).fetch(fetches.clone()),
                Pipeline::new(drafts).opened_by("SELECT"),
            ];
            session.run_pipelines(&pipelines).await?.remove(0)
        };
        self.run(fetch).await
    }

    async fn find_drafts(&self, session: &mut Session) -> Result<FolderName> {
        let name = folder_with(Role::Drafts, session).await?;
        self.drafts.replace(name.clone());
        name.ok_or_else(|| {
            Code::Unsupported
                .because("the account has no Drafts folder")
                .hint("The owner must make one called Drafts, or save a draft in their mail app.")
        })
    }
}

pub(crate) async fn folder_with(role: Role, session: &mut Session) -> Result<Option<FolderName>> {
    let mut folders = session.folders().await?.into_iter();
    let found = folders.find(|folder| folder.role == Some(role));
    Ok(found.map(|folder| folder.name))
}
