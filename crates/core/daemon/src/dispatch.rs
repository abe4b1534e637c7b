//! From a request line to its reply and its audit record.

use std::panic::AssertUnwindSafe;
use std::rc::Rc;

use futures_util::FutureExt;
use orga_api::status::{Limits, Status, StatusReply};
use orga_api::wire::{self, Request};
use orga_api::{Code, Error, Result};
use orga_config::Config;
use serde_json::Value;
use tokio::time::Instant;

use crate::call::Rules;
use crate::caller::Grants;
use crate::{AUDIT_TARGET, Call, Caller, Service, Table};

/// What the audit record says for a request that named no known operation. The name that it did
/// give is the caller's text, and stays out of the log.
const UNKNOWN: &str = "unknown";

pub(crate) struct Daemon<S> {
    pub(crate) grants: Grants,
    pub(crate) rules: Rc<Rules>,
    pub(crate) service: S,
    table: Table<S>,
}

impl<S: Service> Daemon<S> {
    pub(crate) fn new(service: S, config: &Config) -> Result<Self> {
        let table = S::operations().with(status);
        table.covers(S::CAPABILITY)?;
        Ok(Self {
            grants: Grants::new(config),
            rules: Rc::new(Rules::new(config)?),
            service,
            table,
        })
    }

    /// Answers a request of a caller who has the capability.
    pub(crate) async fn answer(
        &self,
        caller: &Rc<Caller>,
        line: Vec<u8>,
        hung_up: impl Future<Output = ()>,
    ) -> Value {
        let began = Instant::now();
        let call = Call::new(caller.clone(), self.rules.clone());
        let mut operation = UNKNOWN;
        let outcome = AssertUnwindSafe(self.run(&call, line, &mut operation, hung_up))
            .catch_unwind()
            .await
            .unwrap_or_else(|_| Err(call.cut_short(panicked())));
        let is_routine =
            || (S::CAPABILITY.operation(operation)).is_ok_and(|one| one.about.is_routine);
        match outcome {
            Ok(reply) if is_routine() => reply,
            outcome => conclude::<S>(caller, operation, outcome, began),
        }
    }

    /// Runs the service's upkeep again and again, until the daemon is asked to stop.
    pub(crate) async fn keep_up(self: Rc<Self>) {
        let Some(pause) = S::UPKEEP_PAUSE else { return };
        let own_user = Rc::new(self.grants.caller(nix::unistd::geteuid().as_raw()));
        let forever = async {
            loop {
                let call = Call::new(own_user.clone(), self.rules.clone());
                let upkeep = AssertUnwindSafe(self.service.upkeep(&call)).catch_unwind();
                call.if_time_allows(upkeep).await;
                tokio::time::sleep(pause).await;
            }
        };
        self.rules.shutdown.run_until_cancelled(forever).await;
    }

    /// Answers a request that was not read.
    pub(crate) fn refuse(&self, caller: &Caller, error: Error) -> Value {
        conclude::<S>(caller, UNKNOWN, Err(error), Instant::now())
    }

    async fn run(
        &self,
        call: &Call,
        line: Vec<u8>,
        operation: &mut &'static str,
        hung_up: impl Future<Output = ()>,
    ) -> Result<Value> {
        let count = || self.rules.requests.take(call.caller.uid, Instant::now());
        let parsed = Request::parse(&line)
            .and_then(|request| Ok((S::CAPABILITY.operation(&request.op)?.about, request)));
        let (about, request) = parsed.inspect_err(|_| drop(count()))?;
        *operation = about.name;
        // Orga's own programs speak for many callers, and set their own pace.
        if !call.caller.is_program(about.audience) {
            count()?;
        }
        call.caller.check_audience(about.audience)?;
        let handling = self
            .table
            .prepare(about.name, &self.service, call, request.arguments())?;
        drop(line);

        tokio::select! {
            biased;
            outcome = handling => outcome,
            () = call.expired() => Err(call.cut_short(self.timed_out())),
            // A write is finished whether or not anyone is left to hear of it.
            () = hung_up, if !about.effect.writes() => {
                Err(Code::Unavailable.because("the caller hung up"))
            }
        }
    }

    fn timed_out(&self) -> Error {
        let seconds = self.rules.limits.timeout().as_secs();
        Code::Unavailable
            .because(format!("the request was not done within {seconds} s"))
            .hint("Nothing was changed. Try again, or ask for less at once.")
    }
}

pub(crate) fn panicked() -> Error {
    Code::Internal
        .because("the daemon ran into a bug")
        .hint("Its log says where. Please report that.")
}

/// Leaves the audit record, which has no content, address or search term, and makes the reply.
fn conclude<S: Service>(
    caller: &Caller,
    operation: &str,
    outcome: Result<Value>,
    began: Instant,
) -> Value {
    let code = outcome
        .as_ref()
        .map_or_else(|error| error.code.to_string(), |_| "ok".into());
    tracing::info!(
        target: AUDIT_TARGET,
        caller = caller.name,
        uid = caller.uid,
        capability = S::CAPABILITY.name,
        operation,
        outcome = code,
        milliseconds = u64::try_from(began.elapsed().as_millis()).ok(),
        "{} {operation}: {code}",
        caller.name,
    );
    outcome.unwrap_or_else(|error| wire::failure(&error))
}

async fn status<S: Service>(service: &S, call: &Call, asked: Status) -> Result<StatusReply> {
    let mut accounts = service.accounts(call);
    if let Some(name) = asked.account {
        accounts.retain(|account| account["name"] == *name);
        if accounts.is_empty() {
            return Err(Code::NotFound.because(format!("you have no account {name}")));
        }
    }
    let limits = call.rules.limits;
    Ok(StatusReply {
        capability: S::CAPABILITY.name.to_owned(),
        version: orga_api::VERSION.to_owned(),
        caller: call.caller.name.clone(),
        owner: call.caller.is_owner(),
        timezone: call.zone().iana_name().unwrap_or_default().to_owned(),
        today: call.now.strftime("%A %F").to_string(),
        rules: call.rules.fingerprint.clone(),
        stopped: call.is_stopped(),
        accounts,
        limits: Limits {
            requests_per_minute: limits.requests_per_minute.get(),
            writes_per_hour: limits.writes_per_hour,
            timeout_seconds: limits.timeout().as_secs(),
            request_bytes: S::CAPABILITY.max_request_bytes,
        },
        sandbox: call.rules.sandbox.get(),
    })
}

#[cfg(test)]
mod tests;
