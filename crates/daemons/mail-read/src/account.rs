//! An account, and the folders of it that may be opened.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use orga_api::value::{AccountName, Address};
use orga_api::{Code, Error, Result};
use orga_config::{Allowlist, MailAccount, Tls};
use orga_daemon::{Named, Setup};
use orga_imap::{Endpoint, Folder, FolderName, Pipeline, Pool, Replies, Role, Server};
use orga_screen::Policy;
use orga_text::plain_line;
use tokio::sync::Mutex;

use crate::uid_cache::UidCache;

pub(crate) struct Account {
    pub(crate) pool: Pool,
    pub(crate) policy: Arc<Policy>,
    pub(crate) allowed: Allowlist,
    pub(crate) owner_addresses: Vec<Address>,
    /// Held by the one waiter who watches INBOX for all of them.
    pub(crate) watch: Mutex<()>,
    pub(crate) newest_uids: RefCell<HashMap<FolderName, UidCache>>,
    /// Each folder's number of messages and UIDNEXT when it was last opened.
    sizes: RefCell<HashMap<FolderName, (u32, u32)>>,
    /// The folders as the server last listed them.
    listed: RefCell<Vec<Folder>>,
}

impl Account {
    pub(crate) fn new(setup: &Setup, name: &AccountName, table: &MailAccount) -> Result<Self> {
        let inbox_in_any_case = |name: &str| match name.eq_ignore_ascii_case("INBOX") {
            true => "INBOX".to_owned(),
            false => name.to_owned(),
        };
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
            policy: Arc::new(orga_screening::policy(
                &setup.config.screening,
                &table.authserv_ids,
            )),
            allowed: table.folders.iter().map(inbox_in_any_case).collect(),
            owner_addresses: setup.config.owner_addresses(table),
            watch: Mutex::new(()),
            newest_uids: RefCell::default(),
            sizes: RefCell::default(),
            listed: RefCell::new(vec![Folder::inbox()]),
        })
    }

    async fn refresh_folders(&self) -> Result<()> {
        let listed = self
            .pool
            .run(async |session| session.folders().await)
            .await?;
        self.listed.replace(listed);
        Ok(())
    }

    /// The folder that `pick` finds, asking the server only if the last list lacks it.
    async fn pick(&self, pick: impl Fn(&[Folder]) -> Option<&Folder>) -> Result<Option<Folder>> {
        if let Some(known) = pick(&self.listed.borrow()) {
            return Ok(Some(known.clone()));
        }
        self.refresh_folders().await?;
        Ok(pick(&self.listed.borrow()).cloned())
    }
}

/// A folder that may be opened. Only this module makes one, after checking `folders`.
#[derive(Clone)]
pub(crate) struct AllowedFolder<'a> {
    account: &'a Named<Account>,
    folder: Folder,
}

impl<'a> AllowedFolder<'a> {
    /// Every folder that may be opened, as the server has them now.
    pub(crate) async fn all(account: &'a Named<Account>) -> Result<Vec<Self>> {
        account.refresh_folders().await?;
        let listed = account.listed.borrow();
        let allowed = listed
            .iter()
            .filter_map(|folder| Self::new(account, folder.clone()).ok());
        let mut folders: Vec<_> = allowed.collect();
        folders.sort_by_key(|folder| (folder.role() != Some(Role::Inbox), folder.name()));
        Ok(folders)
    }

    pub(crate) fn inbox(account: &'a Named<Account>) -> Result<Self> {
        Self::new(account, Folder::inbox())
    }

    /// The folder that a caller means: by its name, or else by its name in another case or its role.
    pub(crate) async fn named(account: &'a Named<Account>, name: &str) -> Result<Self> {
        let lower = name.to_lowercase();
        if lower == "inbox" {
            return Self::inbox(account);
        }
        let exact = account.pick(|listed| listed.iter().find(|one| shown_name(one) == name));
        let found = exact.await?.or_else(|| {
            let listed = account.listed.borrow();
            let in_any_case = listed
                .iter()
                .find(|one| shown_name(one).to_lowercase() == lower);
            let by_role = || {
                listed
                    .iter()
                    .find(|one| one.role.map(Role::as_str) == Some(&lower))
            };
            in_any_case.or_else(by_role).cloned()
        });
        match found {
            Some(folder) => Self::new(account, folder),
            // The same answer as if it were there, so that no name can be probed for.
            None if !account.allowed.allows(name) => Err(not_allowed()),
            None => Err(no_folder().within(name)),
        }
    }

    /// The folder that passes `test`.
    pub(crate) async fn find(
        account: &'a Named<Account>,
        test: impl Fn(&Folder) -> bool,
    ) -> Result<Self> {
        let found = account
            .pick(|listed| listed.iter().find(|one| test(one)))
            .await?;
        Self::new(account, found.ok_or_else(no_folder)?)
    }

    fn new(account: &'a Named<Account>, folder: Folder) -> Result<Self> {
        if !account.allowed.allows(&folder.name.decoded()) {
            return Err(not_allowed());
        }
        Ok(Self { account, folder })
    }

    pub(crate) fn account(&self) -> &'a Named<Account> {
        self.account
    }

    /// The folder as the server lists it.
    pub(crate) fn listed(&self) -> &Folder {
        &self.folder
    }

    pub(crate) fn role(&self) -> Option<Role> {
        self.folder.role
    }

    /// Whether it only shows mail that is in other folders too.
    pub(crate) fn is_view(&self) -> bool {
        matches!(self.role(), Some(Role::All | Role::Flagged))
    }

    pub(crate) fn name(&self) -> String {
        shown_name(&self.folder)
    }

    /// Its number of messages and UIDNEXT when it was last opened.
    pub(crate) fn last_size(&self) -> Option<(u32, u32)> {
        self.account.sizes.borrow().get(&self.folder.name).copied()
    }

    /// A pipeline that opens the folder. Add what to do there, and run it.
    pub(crate) fn pipeline(&self) -> Pipeline<'_> {
        Pipeline::new(&self.folder.name)
    }

    /// Runs one pipeline here.
    pub(crate) async fn run(&self, pipeline: Pipeline<'_>) -> Result<Replies> {
        let work = async |session: &mut orga_imap::Session| {
            session.run_pipelines(std::slice::from_ref(&pipeline)).await
        };
        let outcome = self.account.pool.run(work).await?.remove(0);
        self.explain(outcome).await
    }

    /// Gives `None` if the server refuses a folder that has no role. That may be a shared folder
    /// that it lists but does not open, which must not fail every call that covers all folders.
    pub(crate) fn unless_refused<T>(&self, outcome: Result<T>) -> Result<Option<T>> {
        let is_refusal = |error: &Error| matches!(error.code, Code::UpstreamError | Code::NotFound);
        match outcome {
            Err(error) if self.role().is_none() && is_refusal(&error) => Ok(None),
            other => other.map(Some),
        }
    }

    /// A server's words for "no such folder" vary, so after a refusal its list decides.
    async fn explain(&self, outcome: Result<Replies>) -> Result<Replies> {
        if let Ok(replies) = &outcome {
            let mut sizes = self.account.sizes.borrow_mut();
            sizes.insert(self.folder.name.clone(), (replies.exists, replies.uid_next));
        }
        let is_refusal = outcome
            .as_ref()
            .is_err_and(|error| error.code == Code::UpstreamError);
        if is_refusal && self.role() != Some(Role::Inbox) {
            self.account.refresh_folders().await?;
            if !self
                .account
                .listed
                .borrow()
                .iter()
                .any(|one| one.name == self.folder.name)
            {
                return Err(no_folder().within(self.name()));
            }
        }
        outcome
    }
}

impl PartialEq for AllowedFolder<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.account.name == other.account.name && self.folder.name == other.folder.name
    }
}

/// Runs pipelines, in one round trip for each account and all accounts at once. The outcomes are in the
/// same order, and a refusal fails only its own.
pub(crate) async fn run_pipelines(
    pipelines: Vec<(&AllowedFolder<'_>, Pipeline<'_>)>,
) -> Result<Vec<Result<Replies>>> {
    let runs = pipelines.chunk_by(|(one, _), (other, _)| one.account.name == other.account.name);
    let outcomes = try_join_all(runs.map(async |run| {
        let together: Vec<_> = run.iter().map(|(_, pipeline)| pipeline.clone()).collect();
        let pool = &run[0].0.account.pool;
        pool.run(async |session| session.run_pipelines(&together).await)
            .await
    }));
    let mut explained = Vec::new();
    for ((folder, _), outcome) in pipelines.iter().zip(outcomes.await?.into_iter().flatten()) {
        explained.push(folder.explain(outcome).await);
    }
    Ok(explained)
}

/// The folder of that name in each account that has and allows it. At least one must.
pub(crate) async fn named_anywhere<'a>(
    accounts: &[&'a Named<Account>],
    name: &str,
) -> Result<Vec<AllowedFolder<'a>>> {
    let (mut folders, mut refusal) = (Vec::new(), None);
    for account in accounts {
        match AllowedFolder::named(account, name).await {
            Ok(folder) => folders.push(folder),
            Err(error) if matches!(error.code, Code::NotFound | Code::Denied) => {
                refusal = Some(error)
            }
            Err(error) => return Err(error),
        }
    }
    refusal
        .filter(|_| folders.is_empty())
        .map_or(Ok(folders), Err)
}

/// The `warning` of a reply that had to leave these folders out.
pub(crate) fn warn_of_refused(names: &[String]) -> Option<String> {
    let names = names.join(", ");
    (!names.is_empty()).then(|| format!("The mail server refused to search: {names}."))
}

/// Anyone who can share a folder can name one, so names are cleaned like any other line.
fn shown_name(folder: &Folder) -> String {
    plain_line(&folder.name.decoded())
}

fn no_folder() -> Error {
    Code::NotFound
        .because("there is no such folder")
        .hint("`folders` lists them.")
}

fn not_allowed() -> Error {
    Code::Denied
        .because("that folder is not among those that may be read")
        .hint("`folders` lists them.")
}
