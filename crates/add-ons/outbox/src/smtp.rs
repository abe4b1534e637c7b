//! Handing one message to the SMTP server, and knowing what came of it.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::ZonedDateTime;
use lettre::transport::smtp::Error as SmtpError;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::ClientId;
use orga_api::outbox::neighbours::upload_time;
use orga_api::value::{Address, invalid};
use orga_api::{Code, Error, Result, outbox};
use orga_config::Tls;
use orga_daemon::{Call, Credential, ExposeSecret, Secret, Setup, TokenMechanism};
use tokio::time::timeout;

use crate::delivery::{Outcome, Refusal, Stage};
use crate::diagnosis::Diagnosis;
use crate::ledger::Claim;
use crate::outgoing::Outgoing;

/// The reply code with which an AUTH goes on.
const CHALLENGE: u16 = 334;

pub(crate) struct Server {
    host: String,
    port: u16,
    start: Tls,
    tls: TlsParameters,
    user: String,
    credential: Credential,
    time_limit: Duration,
}

/// A connection that is encrypted and logged in.
pub(crate) struct Session {
    connection: AsyncSmtpConnection,
    time_limit: Duration,
}

impl Server {
    pub(crate) fn new(setup: &Setup, settings: &orga_config::Outbox) -> Result<Self> {
        setup.allow_ports([settings.port()]);
        let unusable = |_| invalid("the outbox's host or ca_file cannot be used for TLS");
        let mut tls = TlsParameters::builder(settings.host.to_string());
        for root in orga_tls::extra_roots(settings.ca_file.as_deref())? {
            tls = tls.add_root_certificate(Certificate::from_der(root.to_vec()).map_err(unusable)?);
        }
        Ok(Self {
            host: settings.host.to_string(),
            port: settings.port(),
            start: settings.tls,
            tls: tls.build().map_err(unusable)?,
            user: settings.user.clone(),
            credential: setup.credential(&outbox::ACCOUNT.parse()?),
            time_limit: setup.config.limits.timeout(),
        })
    }

    /// If this fails, nothing was sent.
    pub(crate) async fn log_in(&self) -> Result<Session> {
        let attempt = async |secret: Secret<'_>| {
            let mut connection = self.connect().await.map_err(|error| unreachable(&error))?;
            match authenticate(&mut connection, &self.user, secret).await {
                Ok(true) => Ok(connection),
                Ok(false) => Err(Code::Unsupported
                    .because("the SMTP server takes no OAuth token")
                    .hint("Remove `oauth` under [outbox], and give it a password.")),
                Err(error) if error.is_permanent() => Err(Code::AuthFailed.because("refused")),
                Err(error) => Err(unreachable(&error)),
            }
        };
        Ok(Session {
            connection: self.credential.present(attempt).await?,
            time_limit: self.time_limit,
        })
    }

    async fn connect(&self) -> Result<AsyncSmtpConnection, SmtpError> {
        // The default is an address, which keeps this machine's name out of the mail's header.
        let client_id = ClientId::default();
        let implicit_tls = (self.start == Tls::Implicit).then(|| self.tls.clone());
        let address = (&*self.host, self.port);
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(address, None, &client_id, implicit_tls, None)
                .await?;
        if self.start == Tls::Starttls {
            connection.starttls(self.tls.clone(), &client_id).await?;
        }
        Ok(connection)
    }
}

/// False if the server has no mechanism for a token. lettre has no OAUTHBEARER, and takes XOAUTH2's
/// refusal for a fault of its own.
async fn authenticate(
    server: &mut AsyncSmtpConnection,
    user: &str,
    secret: Secret<'_>,
) -> Result<bool, SmtpError> {
    let token = match secret {
        Secret::Token { token, .. } => token.expose_secret(),
        Secret::Password(password) => {
            let login = Credentials::new(user.to_owned(), password.expose_secret().to_owned());
            let accepted = server
                .auth(&[Mechanism::Plain, Mechanism::Login], &login)
                .await;
            return accepted.map(|_| true);
        }
    };
    let mechanism = match server
        .server_info()
        .supports_auth_mechanism(Mechanism::Xoauth2)
    {
        true => TokenMechanism::XOAuth2,
        false => TokenMechanism::OAuthBearer,
    };
    match server
        .command(format!("AUTH {}\r\n", mechanism.name()))
        .await
    {
        Err(error) if error.is_permanent() => return Ok(false),
        outcome => outcome?,
    };
    let line = |message: &str| format!("{}\r\n", BASE64_STANDARD.encode(message));
    let mut answer = server
        .command(line(&mechanism.response(user, token)))
        .await?;
    if answer.has_code(CHALLENGE) {
        answer = server.command(line(mechanism.acknowledgement())).await?;
    }
    Ok(!answer.has_code(CHALLENGE))
}

fn unreachable(error: &SmtpError) -> Error {
    if error.is_client() {
        return Code::Unsupported
            .because("the SMTP server does not offer STARTTLS, or no login with a password")
            .hint("Check `host`, `port`, `tls` and `oauth` under [outbox].");
    }
    orga_tls::explain(error).unwrap_or_else(|| {
        Code::Unavailable
            .because("the SMTP server cannot be reached, or broke off")
            .hint("Nothing was sent. Try again later.")
    })
}

impl Session {
    /// Sends a message. The claim proves that it is in the ledger. The request's time starts again,
    /// since a message that times out here is never retried.
    pub(crate) async fn deliver(&mut self, call: &Call, claim: &Claim, mail: &Outgoing) -> Outcome {
        let time_limit = self.time_limit + upload_time(mail.bytes.len());
        call.extend(time_limit);
        let transaction = self.transact(&call.now, claim, mail);
        match timeout(time_limit, transaction).await {
            Ok(Ok(())) => Outcome::Accepted,
            Ok(Err((stage, error))) => error.status().map_or(Outcome::Unknown, |code| {
                Outcome::Refused(Refusal {
                    stage,
                    code: code.into(),
                    diagnosis: Diagnosis::of(&error.to_string()),
                })
            }),
            Err(_) => Outcome::Unknown,
        }
    }

    async fn transact(
        &mut self,
        now: &ZonedDateTime,
        claim: &Claim,
        mail: &Outgoing,
    ) -> Result<(), (Stage, SmtpError)> {
        let server = &mut self.connection;
        let sender = Mail::new(Some(path(&mail.from)), Vec::new());
        (server.command(sender).await).map_err(|error| (Stage::Sender, error))?;
        for recipient in mail.recipients() {
            let recipient = Rcpt::new(path(recipient), Vec::new());
            (server.command(recipient).await).map_err(|error| (Stage::Recipient, error))?;
        }
        if let Some(own) = &mail.copy_to_self {
            match server.command(Rcpt::new(path(own), Vec::new())).await {
                Err(error) if error.status().is_none() => return Err((Stage::Recipient, error)),
                // A refused copy must not keep the message from its recipients.
                Err(_) => tracing::warn!("the SMTP server refused the copy for bcc_self"),
                Ok(_) => {}
            }
        }
        (server.command(Data).await).map_err(|error| (Stage::Data, error))?;
        let bytes = mail.stamped(claim.message_id(), now);
        // lettre ends the last line itself.
        let bytes = bytes.strip_suffix(b"\r\n").unwrap_or(&bytes);
        (server.message(bytes).await).map_err(|error| (Stage::Message, error))?;
        Ok(())
    }

    /// Sends `QUIT`, and does not wait long for the reply.
    pub(crate) async fn quit(mut self) {
        let _ = timeout(Duration::from_millis(150), self.connection.abort()).await;
    }
}

/// `Address` has checked every character, and lettre's own check refuses some that are in use.
pub(crate) fn path(address: &Address) -> lettre::Address {
    let (local, domain) = address.parts();
    lettre::Address::new_dangerous(local, domain)
}
