//! What a daemon brings to the skeleton.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use orga_api::value::{AccountName, invalid};
use orga_api::{Capability, Code, Operation, Result, wire};
use orga_config::Config;
use orga_sandbox::Needs;
use serde_json::Value;

use crate::{Call, Credential, Intake, Neighbour, State};

/// One daemon.
pub trait Service: Sized + 'static {
    /// The operations that it answers.
    const CAPABILITY: &'static Capability;

    /// Reads what it needs from files. It contacts no server, so it starts while that is down.
    ///
    /// It starts no thread. Afterwards the daemon is confined to what it asked of `setup`.
    fn start(setup: &Setup) -> Result<Self>;

    /// A handler for each operation but `status`, which the skeleton answers.
    fn operations() -> Table<Self>;

    /// The caller's accounts for `status`, from [`Accounts::describe`](crate::Accounts::describe).
    fn accounts(&self, call: &Call) -> Vec<Value>;

    /// What a large request passes through as it is read. With `None` it is held in memory whole.
    fn intake(&self) -> Option<Box<dyn Intake>> {
        None
    }

    /// How long to wait between runs of [`Self::upkeep`]. With `None` it never runs.
    const UPKEEP_PAUSE: Option<Duration> = None;

    /// Work that no caller asks for, such as finishing what a crash cut short. It first runs as
    /// the daemon starts, as a request of the daemon's own user, and under a request's limits.
    fn upkeep(&self, _call: &Call) -> impl Future<Output = ()> {
        async {}
    }
}

/// What a daemon has while it starts.
pub struct Setup {
    /// The configuration.
    pub config: Config,
    pub(crate) credentials: Option<PathBuf>,
    pub(crate) state: Option<PathBuf>,
    pub(crate) socket_folder: PathBuf,
    pub(crate) needs: RefCell<Needs>,
}

impl Setup {
    /// The secret of an account. If it is missing, that account's requests say so, and the other
    /// accounts work.
    pub fn credential(&self, account: &AccountName) -> Credential {
        Credential::load(self.credentials.as_deref(), account)
    }

    /// Opens a database in the state folder. See [`State::open`].
    pub fn state(&self, file: &str, migrations: &[&str]) -> Result<State> {
        State::open(&self.state_folder()?.join(file), migrations)
    }

    /// The state folder, in which the daemon may then keep files.
    pub fn state_folder(&self) -> Result<&Path> {
        let folder = self.state.as_ref().ok_or_else(|| {
            invalid("this daemon needs a folder for its state")
                .hint("Give --state DIR, or StateDirectory= in its unit.")
        })?;
        self.needs.borrow_mut().state = Some(folder.clone());
        Ok(folder)
    }

    /// Lets the daemon connect to these TCP ports, and resolve names. With none it has no network.
    pub fn allow_ports(&self, ports: impl IntoIterator<Item = u16>) {
        self.needs.borrow_mut().ports.extend(ports);
    }

    /// The way to another daemon, whose socket is beside this one's.
    pub fn neighbour(&self, capability: &'static Capability) -> Neighbour {
        (self.needs.borrow_mut().daemons).push(self.socket_folder.clone());
        Neighbour::at(&self.socket_folder, capability)
    }

    /// Lets the daemon start this program, which inherits its confinement.
    pub fn allow_program(&self, program: &Path) {
        self.needs.borrow_mut().programs.push(program.to_owned());
    }
}

type Handler<S> = Box<dyn for<'a> Fn(&'a S, &'a Call, &str) -> Result<Pending<'a>>>;
type Pending<'a> = LocalBoxFuture<'a, Result<Value>>;

/// A daemon's handlers.
pub struct Table<S>(Vec<(&'static str, Handler<S>)>);

impl<S> Default for Table<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<S> Table<S> {
    /// Adds the handler of `O`. It runs only for a caller who may, with checked arguments, and
    /// is dropped when the request's time is up.
    #[must_use]
    pub fn with<O: Operation>(
        mut self,
        handler: impl AsyncFn(&S, &Call, O) -> Result<O::Reply> + Copy + 'static,
    ) -> Self {
        let erased: Handler<S> = Box::new(move |service, call, json| {
            let arguments = wire::arguments(json)?;
            let reply =
                async move { wire::success::<O>(&handler(service, call, arguments).await?) };
            Ok(reply.boxed_local())
        });
        self.0.push((O::ABOUT.name, erased));
        self
    }

    /// Parses the arguments. What is returned no longer borrows them, so that a large request
    /// line can be freed while it runs.
    pub(crate) fn prepare<'a>(
        &self,
        name: &str,
        service: &'a S,
        call: &'a Call,
        arguments: &str,
    ) -> Result<Pending<'a>> {
        self.handler(name)?(service, call, arguments)
    }

    /// Checks that no operation of the capability was forgotten.
    pub(crate) fn covers(&self, capability: &Capability) -> Result<()> {
        (capability.operations.iter()).try_for_each(|one| self.handler(one.about.name).map(drop))
    }

    fn handler(&self, name: &str) -> Result<&Handler<S>> {
        let found = self.0.iter().find(|(known, _)| *known == name);
        found
            .map(|(_, handler)| handler)
            .ok_or_else(|| Code::Internal.because(format!("`{name}` has no handler")))
    }
}

/// Runs work that can take long on another thread, so that other callers are served meanwhile.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|_| crate::dispatch::panicked())
}
