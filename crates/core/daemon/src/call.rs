//! One request as its handler sees it, and the proof that a write needs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use orga_api::dispatch::Binding;
use orga_api::wire::Request;
use orga_api::{Capability, Code, Error, Operation, Result};
use orga_ipc::Client;
use orga_policy::{Permit, PrincipalId, Writes};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use crate::audit;
use crate::rules::Rules;
use crate::turn::Turn;

const LONGEST_CONSULTATION: Duration = Duration::from_secs(5);

/// One request.
pub struct Call {
    /// Whose it is, and what it may do.
    pub permit: Permit,
    /// When it came, in the configured zone.
    pub now: ZonedDateTime,
    pub(crate) rules: Rc<Rules>,
    pub(crate) turn: Turn,
    pub(crate) audit: RefCell<audit::Details>,
    deadline: Cell<Instant>,
    pub(crate) outlasts_caller: Cell<bool>,
    /// The answer if the handler is stopped now, while a write may or may not have happened.
    in_doubt: RefCell<Option<Error>>,
}

impl Call {
    pub(crate) fn new(permit: Permit, rules: Rc<Rules>, turn: Turn) -> Self {
        Self {
            permit,
            now: Timestamp::now().to_zoned_datetime(rules.zone.clone()),
            deadline: Cell::new(Instant::now() + rules.limits.timeout()),
            rules,
            turn,
            audit: RefCell::default(),
            outlasts_caller: Cell::new(false),
            in_doubt: RefCell::new(None),
        }
    }

    /// Whose keys, inbox and changes this request works with.
    pub fn principal_id(&self) -> PrincipalId {
        self.permit.principal.id()
    }

    /// The ticket that is calling, for an operation that is for tickets.
    pub fn binding(&self) -> Result<&Binding> {
        (self.permit.principal.binding())
            .ok_or_else(|| Code::Denied.because("this is for tickets only"))
    }

    /// The configured zone.
    pub fn zone(&self) -> &TimeZone {
        &self.rules.zone
    }

    /// A moment as replies give it.
    pub fn format(&self, instant: Timestamp) -> String {
        orga_api::value::format_time(instant, self.zone())
    }

    /// Names a ref, a draft's id or a change in the audit record. It must be one that Orga made
    /// or has parsed, and never free text.
    pub fn touch(&self, id: &impl ToString) {
        let (touched, id) = (&mut self.audit.borrow_mut().touched, id.to_string());
        if !touched.contains(&id) {
            touched.push(id);
        }
    }

    /// Says in the audit record whether this is a dry run.
    pub fn set_dry_run(&self, is_dry_run: bool) {
        self.audit.borrow_mut().is_dry_run = is_dry_run;
    }

    /// Runs work that can take long on another thread, so that other callers are served meanwhile.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.turn.compute(work).await
    }

    /// Waits until this request may use about so many bytes at its peak. It keeps the largest
    /// amount that it has asked for until its reply is sent, or it takes a [lock](Self::lock).
    pub async fn reserve(&self, bytes: usize) {
        self.turn.reserve(bytes).await;
    }

    /// Waits for a lock that callers share, such as `mutex.lock()`. Callers get it by turns, since
    /// each has only one request in its queue. Drop large data before.
    pub async fn lock<G>(&self, locking: impl Future<Output = G>) -> G {
        self.turn.exclude_own_requests().await;
        locking.await
    }

    /// Waits until this request may run another program, which it may while it keeps the result.
    /// [Reserve](Self::reserve) nothing meanwhile: a request that has memory may wait for a slot.
    pub async fn program_slot(&self) -> impl Sized + use<> {
        self.turn.program_slot().await
    }

    /// Gives the request more time, for a wait that the caller asked for.
    pub fn extend(&self, by: Duration) {
        self.deadline.set(self.deadline.get() + by);
    }

    /// Leaves the request at least this long from now. What earlier steps did not use of theirs
    /// does not add up, so a server that goes silent is noticed as soon at any step.
    pub fn allow(&self, time: Duration) {
        let deadline = self.deadline.get().max(Instant::now() + time);
        self.deadline.set(deadline);
    }

    /// Lets the request run to its end even if its caller hangs up, as one that writes does.
    pub fn outlast_caller(&self) {
        self.outlasts_caller.set(true);
    }

    /// Waits for an event, and lets the caller's other requests run meanwhile.
    pub async fn idle<T>(&self, event: impl Future<Output = T>) -> T {
        self.turn.give_up();
        let outcome = event.await;
        self.turn.take().await;
        outcome
    }

    /// Runs a step that the answer does not depend on, such as tidying up after a write. It is
    /// given up just before the request's time is, so that the answer still goes out.
    pub async fn if_time_allows<T>(&self, step: impl Future<Output = T>) -> Option<T> {
        let deadline = self.deadline.get() - Duration::from_millis(200);
        tokio::time::timeout_at(deadline, step).await.ok()
    }

    /// Whether this request's caller may use another daemon.
    pub fn is_granted(&self, capability: &Capability) -> bool {
        orga_policy::admit(&self.permit.principal, capability).is_ok()
    }

    /// Calls another daemon on behalf of this request's caller, who needs the right to it there.
    pub async fn delegate<O>(&self, daemon: &Client, arguments: &O) -> Result<O::Reply>
    where
        O: Operation<Reply: DeserializeOwned> + Serialize,
    {
        let mut request = Request::new(O::ABOUT.name, arguments)?;
        request.on_behalf_of = Some(self.permit.principal.subject.clone());
        daemon.send(&request).await
    }

    /// [Delegates](Self::delegate) a question about what the caller has left with another daemon.
    /// `None` if the caller or this installation lacks that daemon, so that there can be nothing.
    pub async fn consult<O>(&self, daemon: &Client, arguments: &O) -> Result<Option<O::Reply>>
    where
        O: Operation<Reply: DeserializeOwned> + Serialize,
    {
        if !self.is_granted(daemon.capability()) || !daemon.socket().exists() {
            return Ok(None);
        }
        self.extend(LONGEST_CONSULTATION);
        let daemon = daemon.clone().with_timeout(LONGEST_CONSULTATION);
        // That daemon may be waiting for this one, on the same caller's behalf.
        match self.idle(self.delegate(&daemon, arguments)).await {
            Err(error) if error.code == Code::Denied && self.principal_id().is_ticket() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Ends when the daemon is asked to stop. A handler that waits should then answer.
    pub async fn shutdown(&self) {
        self.rules.shutdown.cancelled().await;
    }

    /// Whether the stop file refuses writes.
    pub fn is_stopped(&self) -> bool {
        self.rules.stop_file.is_set()
    }

    /// Asks to write to a server: refused while the stop file exists, and past the hourly limit.
    pub fn permit_write(&self) -> Result<WritePermit<'_>> {
        self.check_writes()?;
        self.rules.writes.check(self.principal_id())?;
        Ok(WritePermit {
            call: self,
            is_counted: Cell::new(false),
        })
    }

    fn check_writes(&self) -> Result<()> {
        match self.permit.writes {
            Writes::Never => Err(Code::Internal.because("this operation declares no write")),
            Writes::UnlessStopped => self.rules.stop_file.check(),
            Writes::EvenIfStopped => Ok(()),
        }
    }

    /// Ends when the request's time is up.
    pub(crate) async fn expired(&self) {
        while Instant::now() < self.deadline.get() {
            tokio::time::sleep_until(self.deadline.get()).await;
        }
    }

    /// The answer when the handler was stopped by `cause`.
    pub(crate) fn cut_short(&self, cause: Error) -> Error {
        self.in_doubt.take().unwrap_or(cause)
    }
}

/// Proof that this request may write. Whatever puts a write on the wire demands one.
pub struct WritePermit<'a> {
    call: &'a Call,
    is_counted: Cell<bool>,
}

impl WritePermit<'_> {
    /// To be called right before a write goes out. If the request then runs out of time or
    /// panics, the caller gets `unknown`, an `outcome_unknown`, and not "nothing was changed".
    ///
    /// The first call checks the stop file again, since the request may have queued, and counts
    /// the write. Later ones always succeed: a change that has begun is finished, even if its
    /// caller hangs up.
    pub fn begin(&self, unknown: Error) -> Result<()> {
        if !self.is_counted.get() {
            self.call.check_writes()?;
            self.call.rules.writes.take(self.call.principal_id())?;
            self.is_counted.set(true);
        }
        self.call.outlast_caller();
        self.call.in_doubt.replace(Some(unknown));
        Ok(())
    }

    /// Whether this request has tried to write.
    pub fn has_begun(&self) -> bool {
        self.is_counted.get()
    }

    /// To be called when the server has refused the write, so that it is no longer in doubt.
    pub fn nothing_changed(&self) {
        self.call.in_doubt.take();
    }
}
