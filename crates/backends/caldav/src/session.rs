//! One login at one server, and what its failures mean.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use orga_api::calendar::CollectionPath;
use orga_api::{Code, Error, Result};
use orga_config::CalendarAccount;
use orga_daemon::{Credential, ExposeSecret, SecretString};
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use url::Url;

use crate::Collection;
use crate::spare::Spares;

const IDLE_CONNECTIONS: usize = 4;
const IDLE_TIME: Duration = Duration::from_secs(300);

/// A login at a server. Its connections stay open between requests.
pub struct Session {
    client: Client,
    spares: Arc<Spares>,
    base: Url,
    user: String,
    credential: Credential,
}

/// Why a request got no answer.
#[derive(Debug)]
pub enum Failure {
    /// The server did not act on it.
    Unsent(Error),
    /// The server may have acted on it.
    Lost(Error),
}

impl Session {
    /// Prepares a session as `user`. It contacts nothing.
    ///
    /// If the server closes each connection, up to `spares` are opened ahead of need. A session
    /// that writes wants none: on one that has died unseen, a write would count as lost.
    pub fn new(
        account: &CalendarAccount,
        user: &str,
        credential: Credential,
        spares: usize,
    ) -> Result<Rc<Self>> {
        let tls = orga_tls::client_config(account.ca_file.as_deref())?;
        let builder = || {
            Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .no_proxy()
                .redirect(redirect::Policy::none())
                .pool_max_idle_per_host(IDLE_CONNECTIONS)
                .pool_idle_timeout(IDLE_TIME)
                .user_agent(format!("Orga/{}", orga_api::VERSION))
        };
        let (client, spares) = Spares::with_client(builder, Url::clone(&account.url), spares)
            .map_err(|_| Code::Internal.because("the HTTP client cannot be set up"))?;
        Ok(Rc::new(Self {
            client,
            spares,
            base: Url::clone(&account.url),
            user: user.to_owned(),
            credential,
        }))
    }

    /// The collection at this path. Nothing is discovered, since many logins may not.
    pub fn collection(self: &Rc<Self>, path: &CollectionPath) -> Collection {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/')).push("");
        }
        Collection::new(self.clone(), url)
    }

    pub(crate) fn base(&self) -> &Url {
        &self.base
    }

    /// `url` itself, to ask for its properties.
    pub(crate) fn root(self: &Rc<Self>) -> Collection {
        Collection::new(self.clone(), self.base.clone())
    }

    fn request(&self, method: &Method, url: &Url, secret: &SecretString) -> RequestBuilder {
        (self.client.request(method.clone(), url.clone()))
            .basic_auth(&self.user, Some(secret.expose_secret()))
    }

    /// Sends a request whose refusal says nothing of the password, and so starts no back-off.
    pub(crate) async fn probe(
        &self,
        method: &Method,
        url: &Url,
        headers: HeaderMap,
        body: String,
    ) -> Result<Response> {
        let answer = self.credential.present(async |secret| {
            let request = self
                .request(method, url, secret)
                .headers(headers)
                .body(body);
            request.send().await.map_err(|error| unreachable(&error))
        });
        answer.await
    }

    /// Sends a request once, with the credentials: waiting to be asked costs a second on Radicale.
    pub(crate) async fn send(
        &self,
        method: &Method,
        url: &Url,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Response, Failure> {
        let is_lost = Cell::new(false);
        let answer = self.credential.present(async |secret| {
            let request = self
                .request(method, url, secret)
                .headers(headers)
                .body(body);
            let response = request.send().await.map_err(|error| {
                is_lost.set(!error.is_connect());
                self.spares.discard();
                unreachable(&error)
            })?;
            self.spares.after(&response);
            tracing::debug!(%method, status = response.status().as_u16(), "answered");
            match response.status() {
                StatusCode::UNAUTHORIZED => Err(refusal(response.status())),
                _ => Ok(response),
            }
        });
        answer.await.map_err(|error| {
            if is_lost.get() {
                Failure::Lost(error)
            } else {
                Failure::Unsent(error)
            }
        })
    }

    /// Sends a request that changes nothing, and so may be repeated when a kept connection turns
    /// out to be dead.
    pub(crate) async fn read(
        &self,
        method: &Method,
        url: &Url,
        headers: HeaderMap,
        body: String,
    ) -> Result<Response> {
        let mut repeats = 0..2;
        loop {
            let answer = self.send(method, url, headers.clone(), body.clone().into());
            match answer.await {
                Ok(response) => return Ok(response),
                Err(Failure::Lost(_)) if repeats.next().is_some() => {}
                Err(Failure::Lost(error) | Failure::Unsent(error)) => return Err(error),
            }
        }
    }
}

fn unreachable(error: &reqwest::Error) -> Error {
    orga_tls::explain(error).unwrap_or_else(|| {
        if error.is_connect() {
            Code::Unavailable
                .because("the calendar server cannot be reached")
                .hint("Try again later. An operator can check the account's `url`.")
        } else {
            cut_off()
        }
    })
}

pub(crate) fn cut_off() -> Error {
    Code::Unavailable
        .because("the connection to the calendar server broke")
        .hint("Try again.")
}

/// The error for an answer that breaks the protocol.
pub(crate) fn nonsense(what: &str) -> Error {
    Code::UpstreamError
        .because(format!("the calendar server's answer {what}"))
        .hint("An operator can check that the account's `url` is a CalDAV server's.")
}

/// The error for a status that a request did not hope for.
pub fn refusal(status: StatusCode) -> Error {
    let (code, cause, hint) = match status.as_u16() {
        300..=399 => (
            Code::UpstreamError,
            "redirects, and Orga follows no redirect",
            "An operator must configure the address that it redirects to.",
        ),
        401 => (
            Code::AuthFailed,
            "refused the login",
            "An operator must check the user and password.",
        ),
        403 => (
            Code::UpstreamError,
            "forbids this",
            "Check the collection's name, and the login's rights on the server.",
        ),
        404 | 410 => (
            Code::NotFound,
            "has no such collection",
            "A collection is its path below the account's `url`.",
        ),
        429 => (Code::RateLimited, "is asked too often", "Try again later."),
        502..=504 => (Code::Unavailable, "is not available", "Try again later."),
        507 => (
            Code::UpstreamError,
            "is out of space, or past one of its limits",
            "An operator must look at the server.",
        ),
        _ => (
            Code::UpstreamError,
            "did not do what was asked",
            "The server's log may say why.",
        ),
    };
    let status = status.as_u16();
    code.because(format!("the calendar server {cause} (HTTP {status})"))
        .hint(hint)
}
