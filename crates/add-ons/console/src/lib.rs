//! `orga-console-daemon`: the owner's console, a web page on loopback.
//!
//! It holds no credential, and other daemons answer it only what [`orga_api::console::CALLS`] lists.

mod actions;
mod daemons;
mod guard;
mod html;
mod pages;
mod recurrence;
mod routes;
mod sessions;
mod words;

use std::sync::Arc;

use jiff::tz::TimeZone;
use orga_api::console::{self, Link, ListSessions, MakeLink, Revoke, Revoked, SessionList};
use orga_api::value::invalid;
use orga_api::{Capability, Code, Result};
use orga_daemon::{Background, Call, Service, Setup, StopFile, Table};
use orga_http_server::Port;

use daemons::Daemons;
use guard::Origins;
use sessions::Sessions;

/// Connections that have shown no session.
const MAX_UNAUTHENTICATED: usize = 256;

/// The daemon.
pub struct Console {
    site: Arc<Site>,
    port: Port,
}

/// What all requests share.
struct Site {
    origins: Origins,
    sessions: Sessions,
    daemons: Daemons,
    stop_file: StopFile,
    zone: TimeZone,
}

impl Service for Console {
    const CAPABILITY: &'static Capability = &console::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        let off =
            || invalid("the console is off").hint("Add a [console] table to the configuration.");
        let table = setup.config.console.as_ref().ok_or_else(off)?;
        let listener = setup.listen(table.listen)?;
        let address = listener
            .local_addr()
            .map_err(|error| Code::Internal.because(error.to_string()))?;
        if table.listen.port() != 0 && address != table.listen {
            tracing::warn!(
                "the console is at {address}, which its socket unit names, and not at `listen`"
            );
        }
        let site = Site {
            origins: Origins::new(address, table.url.as_deref())?,
            sessions: Sessions::open(setup)?,
            daemons: Daemons::new(setup),
            stop_file: setup.stop_file(),
            zone: setup.config.zone()?,
        };
        Ok(Self {
            site: Arc::new(site),
            port: Port::new(listener, MAX_UNAUTHENTICATED),
        })
    }

    fn operations() -> Table<Self> {
        Table::default().with(link).with(sessions).with(revoke)
    }

    async fn upkeep(&self, _: &Background<'_>) {
        if let Err(error) = self.port.serve(routes::all(self.site.clone())).await {
            tracing::error!(%error, "the console cannot be served");
        }
    }
}

/// The token is in the fragment, which a browser sends to no server and a link's preview lacks.
async fn link(console: &Console, call: &Call, _: MakeLink) -> Result<Link> {
    let (token, expires) = console
        .site
        .sessions
        .make_link(&call.permit.principal.name, call.now.timestamp())?;
    let mut urls = console
        .site
        .origins
        .all()
        .map(|origin| format!("{origin}/sign-in#{token}"));
    Ok(Link {
        url: urls.next().unwrap_or_default(),
        local_url: urls.next(),
        expires: call.format(expires),
    })
}

async fn sessions(console: &Console, call: &Call, _: ListSessions) -> Result<SessionList> {
    Ok(SessionList {
        sessions: console
            .site
            .sessions
            .list(call.now.timestamp(), call.zone())?,
    })
}

async fn revoke(console: &Console, _: &Call, asked: Revoke) -> Result<Revoked> {
    let sessions = &console.site.sessions;
    let revoked = match (asked.id, asked.all) {
        (Some(id), false) => sessions.revoke(id).map(|()| 1),
        (None, true) => sessions.revoke_all(),
        _ => Err(invalid("give either `id` or `all`")),
    };
    Ok(Revoked { revoked: revoked? })
}
