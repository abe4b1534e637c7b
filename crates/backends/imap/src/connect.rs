//! From a host's name to a session that is logged in.

use std::path::Path;
use std::sync::Arc;

use async_imap::error::Error as ImapError;
use async_imap::imap_proto::{Response, Status};
use async_imap::{Authenticator, Client};
use nix::sys::socket::{setsockopt, sockopt};
use orga_api::value::invalid;
use orga_api::{Code, Error, Result};
use orga_credential::{Credential, ExposeSecret, SecretString};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::guard::Guard;
use crate::response::is_temporary;
use crate::session::{Session, broken, closed};

pub(crate) type Stream = Guard<TlsStream<TcpStream>>;

/// Where an IMAP server is. There is no way to go without TLS.
pub struct Server<'a> {
    /// The name that its certificate must have.
    pub host: &'a str,
    /// The TCP port.
    pub port: u16,
    /// Whether TLS starts after the greeting, and not with the first byte.
    pub uses_starttls: bool,
    /// One more trust root.
    pub ca_file: Option<&'a Path>,
}

/// How to reach and log in to one account.
pub struct Endpoint {
    name: ServerName<'static>,
    port: u16,
    uses_starttls: bool,
    connector: TlsConnector,
    user: String,
    credential: Credential,
}

impl Endpoint {
    /// Reads the trust roots, and connects to nothing.
    pub fn new(server: &Server<'_>, user: &str, credential: Credential) -> Result<Self> {
        let name = ServerName::try_from(server.host.to_owned())
            .map_err(|_| invalid("`host` is not a valid host name"))?;
        Ok(Self {
            name,
            port: server.port,
            uses_starttls: server.uses_starttls,
            connector: Arc::new(orga_tls::client_config(server.ca_file)?).into(),
            user: user.to_owned(),
            credential,
        })
    }

    pub(crate) async fn connect(&self) -> Result<Session> {
        let log_in = async |secret: &SecretString| {
            let client = self.secure_client().await?;
            log_in(client, &self.user, secret.expose_secret()).await
        };
        let session = Session::start(self.credential.present(log_in).await?).await?;
        tracing::debug!("logged in to the mail server");
        Ok(session)
    }

    async fn secure_client(&self) -> Result<Client<Stream>> {
        let mut tcp = self.dial().await?;
        if self.uses_starttls {
            tcp = start_tls(tcp).await?;
        }
        let tls = self.connector.connect(self.name.clone(), tcp).await;
        let mut client = Client::new(Guard::new(tls.map_err(|error| broken(&error))?));
        if !self.uses_starttls {
            greeting(&mut client).await?;
        }
        Ok(client)
    }

    async fn dial(&self) -> Result<TcpStream> {
        let (host, port) = (self.name.to_str(), self.port);
        let dial = async {
            let tcp = TcpStream::connect((&*host, port)).await?;
            tcp.set_nodelay(true)?;
            // Keeps routers from forgetting an idle connection, and notices when one has.
            setsockopt(&tcp, sockopt::KeepAlive, &true)?;
            setsockopt(&tcp, sockopt::TcpKeepIdle, &60)?;
            setsockopt(&tcp, sockopt::TcpKeepInterval, &10)?;
            setsockopt(&tcp, sockopt::TcpKeepCount, &3)?;
            Ok(tcp)
        };
        dial.await.map_err(|error: std::io::Error| {
            Code::Unavailable
                .because(format!(
                    "cannot reach the mail server {host}:{port}: {error}"
                ))
                .hint("Try again later. If it lasts, an operator must check `host` and `port`.")
        })
    }
}

async fn start_tls(tcp: TcpStream) -> Result<TcpStream> {
    let mut client = Client::new(Guard::new(tcp));
    greeting(&mut client).await?;
    match client.run_command_and_check_ok("STARTTLS", None).await {
        Ok(()) => {}
        Err(ImapError::No(_) | ImapError::Bad(_)) => {
            return Err(Code::Unsupported
                .because("the mail server refused STARTTLS, and Orga never logs in without TLS")
                .hint("Try tls = \"implicit\" on port 993."));
        }
        Err(other) => return Err(transport_error(&other)),
    }
    client.into_inner().into_drained().ok_or_else(|| {
        Code::UpstreamError.because("the mail server sent plain text after STARTTLS")
    })
}

/// Only OK will do. PREAUTH, above all, would skip STARTTLS.
async fn greeting<S>(client: &mut Client<Guard<S>>) -> Result<()>
where
    S: AsyncRead + AsyncWrite + Unpin,
{
    let response = client
        .read_response()
        .await
        .map_err(|error| broken(&error))?;
    match response.ok_or_else(closed)?.parsed() {
        Response::Data {
            status: Status::Ok, ..
        } => Ok(()),
        Response::Data {
            status: Status::Bye,
            ..
        } => Err(closed()),
        _ => Err(Code::UpstreamError.because("the mail server's greeting is not IMAP's OK")),
    }
}

async fn log_in(
    client: Client<Stream>,
    user: &str,
    password: &str,
) -> Result<async_imap::Session<Stream>> {
    // LOGIN works everywhere, but its quoted strings are only for ASCII.
    let outcome = if user.is_ascii() && password.is_ascii() {
        client.login(user, password).await
    } else {
        client.authenticate("PLAIN", Plain { user, password }).await
    };
    outcome.map_err(|(error, _)| match error {
        ImapError::No(text) if is_temporary(&text) => Code::Unavailable
            .because("the mail server refuses logins for now")
            .hint("Try again later. The account may have too many connections."),
        ImapError::No(_) => Code::AuthFailed.because("the mail server refused the login"),
        ImapError::Bad(_) => Code::UpstreamError.because("the mail server refused LOGIN (BAD)"),
        other => transport_error(&other),
    })
}

struct Plain<'a> {
    user: &'a str,
    password: &'a str,
}

impl Authenticator for Plain<'_> {
    type Response = String;

    fn process(&mut self, _: &[u8]) -> String {
        format!("\0{}\0{}", self.user, self.password)
    }
}

/// async-imap's own messages quote what was sent and received, so none of them is passed on.
pub(crate) fn transport_error(error: &ImapError) -> Error {
    match error {
        ImapError::Io(error) => broken(error),
        _ => closed(),
    }
}
