//! An account's connections, kept open between requests.

use std::cell::RefCell;

use orga_api::value::AccountName;
use orga_api::{Code, Error, Result};
use orga_config::MailAccount;
use orga_daemon::Setup;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::Session;
use crate::connect::Endpoint;

/// Servers allow about ten for an account, and the owner's own devices need theirs.
const MAX_CONNECTIONS: usize = 4;

/// At most four connections to one account. Further callers queue.
pub struct Pool {
    endpoint: Endpoint,
    one_of_several: Option<AccountName>,
    places: Semaphore,
    idle: RefCell<Vec<Session>>,
}

impl Pool {
    /// Connects to nothing yet.
    pub fn new(setup: &Setup, name: &AccountName, account: &MailAccount) -> Result<Self> {
        Ok(Self {
            endpoint: Endpoint::new(account, setup.credential(name))?,
            one_of_several: (setup.config.mail.len() > 1).then(|| name.clone()),
            places: Semaphore::new(MAX_CONNECTIONS),
            idle: RefCell::default(),
        })
    }

    /// Runs work that is safe to repeat. If its connection breaks, it runs once more on a new one.
    pub async fn run<T>(&self, mut work: impl AsyncFnMut(&mut Session) -> Result<T>) -> Result<T> {
        let mut lease = self.lease().await?;
        match work(lease.session()).await {
            Err(_) if lease.session().is_lost() => {
                // Whatever broke this one has most likely broken the idle ones too.
                drop((lease, self.idle.take()));
                work(self.lease().await?.session()).await
            }
            outcome => outcome,
        }
    }

    /// A connection, for work that must not simply be repeated.
    pub async fn lease(&self) -> Result<Lease<'_>> {
        let place = self.places.acquire().await;
        let place = place.map_err(|_| Code::Internal.because("the pool is closed"))?;
        let session = match self.take_idle() {
            Some(session) => session,
            None => self
                .endpoint
                .connect()
                .await
                .map_err(|error| self.attribute(error))?,
        };
        Ok(Lease {
            pool: self,
            session: Some(session),
            _place: place,
        })
    }

    /// A read covers all of a caller's accounts and fails with any, so say which one it was.
    fn attribute(&self, error: Error) -> Error {
        let Some(name) = &self.one_of_several else {
            return error;
        };
        let hint = error.hint.as_deref().unwrap_or_default();
        let hint = format!("{hint} With --account, another account can still be used.");
        error.hint(hint.trim_start()).within(name)
    }

    fn take_idle(&self) -> Option<Session> {
        let mut idle = self.idle.borrow_mut();
        idle.retain_mut(Session::is_reusable);
        idle.pop()
    }
}

/// A connection, which goes back to its pool when this is dropped.
pub struct Lease<'a> {
    pool: &'a Pool,
    session: Option<Session>,
    _place: SemaphorePermit<'a>,
}

impl Lease<'_> {
    /// The connection.
    pub fn session(&mut self) -> &mut Session {
        self.session.as_mut().expect("only drop takes the session")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let session = self.session.take_if(Session::is_reusable);
        self.pool.idle.borrow_mut().extend(session);
    }
}
