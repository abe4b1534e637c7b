//! Runs pending tickets, oldest first, and keeps count for those that run.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use orga_api::dispatch::deliver::MAX_RESULT_CHARS;
use orga_api::dispatch::model::Progress;
use orga_api::dispatch::{CountWrite, Happening, Noted, Reason, State, TicketId};
use orga_api::{Code, DAEMONS, Result};
use orga_daemon::{Background, Call};
use orga_dispatch_rules::{excerpt, redact};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::store::Queued;
use crate::{Router, news, worker};

/// How soon it is noticed that the stop file has gone.
pub(crate) const PAUSE: Duration = Duration::from_millis(500);

/// A ticket that runs. Dropping this ends its mandate and its worker.
pub(crate) struct Running {
    /// The same sockets as the worker has.
    pub(crate) connections: Vec<UnixStream>,
    pub(crate) live_text: String,
    _stop: DropGuard,
}

impl Drop for Running {
    fn drop(&mut self) {
        for connection in &self.connections {
            // It fails only if the other end has gone already.
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}

impl Router {
    pub(crate) fn live_text(&self, id: TicketId) -> Option<String> {
        let running = self.running.borrow();
        Some(redact(&running.get(&id)?.live_text)).filter(|text| !text.is_empty())
    }
}

/// Runs one ticket at a time, for ever.
pub(crate) async fn work_off(router: &Router, background: &Background<'_>) {
    loop {
        if background.is_stopped() {
            sleep(PAUSE).await;
            continue;
        }
        match router.store.dispatch_next(&router.table) {
            Ok(Some(ticket)) => run(router, ticket).await,
            Ok(None) => router.ticket_waits.notified().await,
            Err(error) => {
                tracing::error!(%error, "no ticket can be started");
                sleep(10 * PAUSE).await;
            }
        }
    }
}

async fn run(router: &Router, ticket: Queued) {
    let (id, mandate) = (ticket.binding.ticket, ticket.binding.mandate.clone());
    let stop = CancellationToken::new();
    let running = Running {
        connections: Vec::new(),
        live_text: String::new(),
        _stop: stop.clone().drop_guard(),
    };
    router.running.borrow_mut().insert(id, running);
    router.announce(id, State::Dispatched);
    // Another worker may be free for the next.
    router.ticket_waits.notify_one();

    let work = timeout(
        Duration::from_secs(mandate.seconds.into()),
        worker::carry_out(router, ticket),
    );
    let Some(outcome) = stop.run_until_cancelled(work).await else {
        return;
    };
    router.running.borrow_mut().remove(&id);
    let outcome = outcome.unwrap_or_else(|_| {
        Err(Reason::MaxTime.because(format!("it had {} seconds", mandate.seconds)))
    });
    let outcome = outcome.map(|result| excerpt(&orga_text::clean(&result), MAX_RESULT_CHARS));
    loop {
        let recorded = match &outcome {
            Ok(result) => router.store.finish(id, result, &mandate.targets()),
            Err(error) => router
                .store
                .fail(id, Reason::of(error), &excerpt(&error.message, 500)),
        };
        match recorded.and_then(|()| router.store.state(id)) {
            Ok(state) => {
                tracing::info!(ticket = %id, %state, "a ticket has ended");
                return router.announce(id, state);
            }
            Err(error) => tracing::error!(%error, "the end of a ticket cannot be stored yet"),
        }
        sleep(10 * PAUSE).await;
    }
}

pub(crate) async fn progress(router: &Router, _: &Call, progress: Progress) -> Result<Noted> {
    if let Some(tokens) = progress.tokens {
        router.store.set_tokens(progress.ticket, tokens)?;
    }
    if let Some(running) = router.running.borrow_mut().get_mut(&progress.ticket)
        && !progress.text.is_empty()
        && running.live_text.len() < MAX_RESULT_CHARS
    {
        let text = orga_text::shorten(&progress.text, MAX_RESULT_CHARS);
        running.live_text += text;
        router.news.add(Happening {
            text: Some(redact(text)),
            ..news::about(progress.ticket)
        });
    }
    Ok(Noted {})
}

pub(crate) async fn count_write(
    router: &Router,
    call: &Call,
    CountWrite { ticket, refund }: CountWrite,
) -> Result<Noted> {
    let mut writers = DAEMONS.iter().filter(|daemon| daemon.writes_to_a_server());
    if !writers.any(|daemon| call.permit.principal.is_system_user(&daemon.user())) {
        return Err(Code::Denied.because("only a daemon that writes counts writes"));
    }
    if !refund && !router.running.borrow().contains_key(&ticket) {
        return Err(Code::Denied.because("the ticket has ended"));
    }
    match router
        .store
        .add_writes(ticket, if refund { -1 } else { 1 })?
    {
        true => Ok(Noted {}),
        false => Err((Code::Denied
            .because("the ticket has made all the writes that its mandate allows"))
        .hint("Say what is left to do.")),
    }
}
