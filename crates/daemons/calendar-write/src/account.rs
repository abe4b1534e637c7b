//! An account, and the one calendar of it that a request works on.

use std::collections::HashMap;
use std::rc::Rc;

use orga_api::calendar::CollectionPath;
use orga_api::value::AccountName;
use orga_api::{Code, Result};
use orga_caldav::{Collection, Description, Session};
use orga_config::{Allowlist, CalendarAccount};
use orga_daemon::{Call, Credential, Named};
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};

use crate::CalendarWrite;
use crate::find::Index;
use crate::journal::Journal;

pub(crate) struct Account {
    pub(crate) session: Rc<Session>,
    /// What `check` tries.
    pub(crate) named: Vec<CollectionPath>,
    /// What follows the `@` in a new UID.
    host: String,
    writable: Allowlist,
    allow_scheduling: bool,
    /// Changes take turns, so that an unfinished one in the journal is never one under way.
    turn: Mutex<()>,
    /// By collection, for those that had to be scanned.
    pub(crate) indexes: Mutex<HashMap<String, Index>>,
}

/// A calendar that the caller may change, and their turn to do so.
pub(crate) struct Calendar<'a> {
    pub(crate) call: &'a Call,
    pub(crate) journal: &'a Journal,
    pub(crate) account: &'a Named<Account>,
    pub(crate) path: CollectionPath,
    pub(crate) collection: Collection,
    _turn: MutexGuard<'a, ()>,
}

impl Account {
    pub(crate) fn new(table: &CalendarAccount, credential: Credential) -> Result<Self> {
        let user = table.write_user.as_ref().unwrap_or(&table.user);
        let writable = table.write.iter().map(|path| path.trim_end_matches('/'));
        let writable = writable.map(str::to_owned).collect();
        Ok(Self {
            named: crate::check::named(table, &writable),
            session: Session::new(table, user, credential, 0)?,
            host: table.url.host_str().unwrap_or_default().to_owned(),
            writable,
            allow_scheduling: table.allow_scheduling,
            turn: Mutex::new(()),
            indexes: Mutex::default(),
        })
    }

    pub(crate) fn describe(&self) -> Value {
        json!({"write": self.writable, "allow_scheduling": self.allow_scheduling})
    }

    pub(crate) fn new_uid(&self) -> String {
        format!("{}@{}", uuid::Uuid::new_v4(), self.host)
    }

    /// Refuses an item that the server might mail someone about.
    pub(crate) fn check_scheduling(&self, item: &[u8]) -> Result<()> {
        if self.allow_scheduling || !orga_ical::may_send_mail(item) {
            return Ok(());
        }
        Err(Code::Denied
            .because("changing this event could make the calendar server send mail")
            .hint(
                "Events with guests or e-mail alarms are left to the owner, unless \
                 `allow_scheduling` is set.",
            ))
    }
}

impl CalendarWrite {
    /// Checks the caller's grants, and waits for the account's turn.
    pub(crate) async fn calendar<'a>(
        &'a self,
        call: &'a Call,
        account: Option<&AccountName>,
        path: &CollectionPath,
    ) -> Result<Calendar<'a>> {
        let account = self.accounts.for_write(call, account)?;
        if !account.writable.allows(path) {
            return Err(Code::Denied
                .because(format!(
                    "{path} is not among the calendars that may be changed"
                ))
                .hint("`status` lists them."));
        }
        Ok(Calendar {
            call,
            journal: &self.journal,
            account,
            path: path.clone(),
            collection: account.session.collection(path),
            _turn: account.turn.lock().await,
        })
    }
}

impl Calendar<'_> {
    /// Asks the server whether this is a calendar of events. Anywhere else, Radicale would take a
    /// `PUT` as the making of a new collection.
    pub(crate) async fn check_kind(&self) -> Result<Description> {
        let description = self.collection.describe().await;
        let description = description.map_err(|error| error.within(&self.path))?;
        if !description.takes_events {
            let cause = format!("{} is a list of tasks or notes, not of events", self.path);
            return Err(Code::Unsupported.because(cause));
        }
        Ok(description)
    }
}
