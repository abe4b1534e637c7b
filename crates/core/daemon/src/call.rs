//! One request as its handler sees it, and the permit that a write needs.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use orga_api::status::Sandbox;
use orga_api::{Code, Error, Result};
use orga_config::{Config, Limits};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::Caller;
use crate::rate::Rate;

/// What holds for every request of a daemon.
pub(crate) struct Rules {
    pub(crate) zone: TimeZone,
    pub(crate) limits: Limits,
    pub(crate) fingerprint: String,
    pub(crate) sandbox: Cell<Sandbox>,
    pub(crate) requests: Rate,
    pub(crate) shutdown: CancellationToken,
    writes: Rate,
    stop_file: PathBuf,
}

impl Rules {
    pub(crate) fn new(config: &Config) -> Result<Self> {
        let limits = config.limits;
        Ok(Self {
            zone: config.zone()?,
            fingerprint: config.rules_fingerprint(),
            limits,
            sandbox: Cell::default(),
            requests: Rate::new(limits.requests_per_minute.get(), 60, "requests a minute"),
            shutdown: CancellationToken::new(),
            writes: Rate::new(limits.writes_per_hour, 3600, "writes an hour"),
            stop_file: config.stop_file.clone(),
        })
    }

    /// Only "no such file" lets a write through.
    pub(crate) fn check_stop_file(&self) -> Result<()> {
        match std::fs::symlink_metadata(&self.stop_file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(Code::Denied
                .because(format!("the stop file cannot be checked: {error}"))
                .hint("An operator must let the daemon's user enter the folder of `stop_file`.")),
            Ok(_) => Err(Code::Denied
                .because("writes are stopped: the stop file exists")
                .hint("Ask the owner. Reading still works.")),
        }
    }
}

/// One request.
pub struct Call {
    /// Who is asking.
    pub caller: Rc<Caller>,
    /// When they asked, in the configured zone.
    pub now: ZonedDateTime,
    pub(crate) rules: Rc<Rules>,
    deadline: Cell<Instant>,
    if_cut_short: RefCell<Option<Error>>,
}

impl Call {
    pub(crate) fn new(caller: Rc<Caller>, rules: Rc<Rules>) -> Self {
        Self {
            caller,
            now: Timestamp::now().to_zoned_datetime(rules.zone.clone()),
            deadline: Cell::new(Instant::now() + rules.limits.timeout()),
            if_cut_short: RefCell::new(None),
            rules,
        }
    }

    /// The configured zone.
    pub fn zone(&self) -> &TimeZone {
        &self.rules.zone
    }

    /// A moment as replies give it.
    pub fn format(&self, instant: Timestamp) -> String {
        orga_api::value::format_time(instant, self.zone())
    }

    /// Gives the request more time, for a wait that the caller asked for.
    pub fn extend(&self, by: Duration) {
        self.deadline.set(self.deadline.get() + by);
    }

    /// Runs a step that the answer does not depend on, such as tidying up after a write. It is
    /// given up just before the request's time is, so that the answer still goes out.
    pub async fn if_time_allows<T>(&self, step: impl Future<Output = T>) -> Option<T> {
        let deadline = self.deadline.get() - Duration::from_millis(200);
        tokio::time::timeout_at(deadline, step).await.ok()
    }

    /// Ends when the daemon is asked to stop. A handler that waits should then answer.
    pub async fn shutdown(&self) {
        self.rules.shutdown.cancelled().await;
    }

    /// Whether the stop file refuses writes.
    pub fn is_stopped(&self) -> bool {
        self.rules.check_stop_file().is_err()
    }

    /// Asks to write to a server: refused while the stop file exists, and past the hourly limit.
    pub fn permit_write(&self) -> Result<WritePermit<'_>> {
        self.permit(true)
    }

    /// As [`Self::permit_write`], but an owner gets past the stop file, to put things right.
    pub fn permit_repair(&self) -> Result<WritePermit<'_>> {
        self.permit(!self.caller.is_owner())
    }

    fn permit(&self, heeds_stop_file: bool) -> Result<WritePermit<'_>> {
        if heeds_stop_file {
            self.rules.check_stop_file()?;
        }
        self.rules.writes.check(self.caller.uid, Instant::now())?;
        Ok(WritePermit {
            call: self,
            heeds_stop_file,
            counted: Cell::new(false),
        })
    }

    /// Ends when the request's time is up.
    pub(crate) async fn expired(&self) {
        while Instant::now() < self.deadline.get() {
            tokio::time::sleep_until(self.deadline.get()).await;
        }
    }

    /// The answer when the handler was stopped by `cause`.
    pub(crate) fn cut_short(&self, cause: Error) -> Error {
        self.if_cut_short.take().unwrap_or(cause)
    }
}

/// Proof that this request may write. Whatever puts a write on the wire demands one.
pub struct WritePermit<'a> {
    call: &'a Call,
    heeds_stop_file: bool,
    counted: Cell<bool>,
}

impl WritePermit<'_> {
    /// To be called right before a write goes out. If the request then runs out of time or
    /// panics, the caller gets `unknown`, an `outcome_unknown`, and not "nothing was changed".
    ///
    /// The first call checks the stop file again, since the request may have queued, and counts
    /// the write. Later ones always succeed: a change that has begun is finished.
    pub fn begin(&self, unknown: Error) -> Result<()> {
        if !self.counted.get() {
            if self.heeds_stop_file {
                self.call.rules.check_stop_file()?;
            }
            self.call
                .rules
                .writes
                .take(self.call.caller.uid, Instant::now())?;
            self.counted.set(true);
        }
        self.call.if_cut_short.replace(Some(unknown));
        Ok(())
    }

    /// Whether this request has tried to write.
    pub fn has_begun(&self) -> bool {
        self.counted.get()
    }

    /// Takes back [`Self::begin`]'s doubt: it is known that the server changed nothing.
    pub fn nothing_changed(&self) {
        self.call.if_cut_short.take();
    }
}
