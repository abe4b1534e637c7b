//! Handing one message to the SMTP server, and knowing what came of it.

use std::time::Duration;

use jiff::ZonedDateTime;
use lettre::transport::smtp::Error as SmtpError;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::ClientId;
use orga_api::value::{Address, invalid};
use orga_api::{Code, Error, KIB, Result, outbox};
use orga_config::Tls;
use orga_daemon::{Call, Credential, ExposeSecret, SecretString, Setup};
use tokio::time::timeout;

use crate::ledger::Claim;
use crate::news::Diagnosis;
use crate::outgoing::Outgoing;

/// A large message gets the time that it takes at this many bytes a second.
const SLOWEST_UPLOAD: usize = 128 * KIB;

pub(crate) struct Server {
    host: String,
    port: u16,
    start: Tls,
    tls: TlsParameters,
    user: String,
    credential: Credential,
    patience: Duration,
}

/// A connection that is encrypted and logged in.
pub(crate) struct Session {
    connection: AsyncSmtpConnection,
    patience: Duration,
}

/// What came of a message.
#[derive(Debug)]
pub(crate) enum Outcome {
    Accepted,
    /// The server said no, so nothing went.
    Refused(Refusal),
    /// Its answer was lost.
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) of: Subject,
    /// The reply code, such as 550.
    pub(crate) code: u16,
    pub(crate) diagnosis: Diagnosis,
}

/// What the server was being told when it refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Sender,
    Recipient,
    /// That the message comes next.
    Data,
    Message,
}

impl Refusal {
    pub(crate) fn is_final(&self) -> bool {
        self.code >= 500
    }

    /// Whether another recipient might fare better: 421 and a status of policy are about us.
    pub(crate) fn is_for_the_recipient(&self) -> bool {
        let is_policy = self.diagnosis.status.is_some_and(|status| status.0[1] == 7);
        self.of == Subject::Recipient && self.code != 421 && !is_policy
    }

    /// In our own words, with the server's numbers.
    pub(crate) fn error(&self) -> Error {
        let what = match self.of {
            Subject::Sender => "the sender",
            Subject::Recipient => "a recipient",
            Subject::Data | Subject::Message => "the message",
        };
        let status = self.diagnosis.status.map(|status| format!(" {status}"));
        let numbers = format!("{}{}", self.code, status.unwrap_or_default());
        match self.is_final() {
            true => {
                Code::UpstreamError.because(format!("the SMTP server refused {what} ({numbers})"))
            }
            false => Code::Unavailable.because(format!(
                "the SMTP server refused {what} for now ({numbers})"
            )),
        }
    }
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
            patience: setup.config.limits.timeout(),
        })
    }

    /// If this fails, nothing was sent.
    pub(crate) async fn log_in(&self) -> Result<Session> {
        let attempt = async |secret: &SecretString| {
            let mut connection = self.connect().await.map_err(|error| unreachable(&error))?;
            let login = Credentials::new(self.user.clone(), secret.expose_secret().to_owned());
            match (connection.auth(&[Mechanism::Plain, Mechanism::Login], &login)).await {
                Ok(_) => Ok(connection),
                Err(error) if error.is_permanent() => Err(Code::AuthFailed.because("refused")),
                Err(error) => Err(unreachable(&error)),
            }
        };
        Ok(Session {
            connection: self.credential.present(attempt).await?,
            patience: self.patience,
        })
    }

    async fn connect(&self) -> Result<AsyncSmtpConnection, SmtpError> {
        // The default is an address, which keeps this machine's name out of the mail's header.
        let us = ClientId::default();
        let at_once = (self.start == Tls::Implicit).then(|| self.tls.clone());
        let address = (&*self.host, self.port);
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(address, None, &us, at_once, None).await?;
        if self.start == Tls::Starttls {
            connection.starttls(self.tls.clone(), &us).await?;
        }
        Ok(connection)
    }
}

fn unreachable(error: &SmtpError) -> Error {
    if error.is_client() {
        return Code::Unsupported
            .because("the SMTP server does not offer STARTTLS, or no login with a password")
            .hint("Check `host`, `port` and `tls` under [outbox].");
    }
    orga_tls::explain(error).unwrap_or_else(|| {
        Code::Unavailable
            .because("the SMTP server cannot be reached, or broke off")
            .hint("Nothing was sent. Try again later.")
    })
}

impl Session {
    /// Sends a message, which the claim proves that the ledger has. It gets a request's whole time
    /// again: to run out of that here would lose a message for good.
    pub(crate) async fn deliver(&mut self, call: &Call, claim: &Claim, mail: &Outgoing) -> Outcome {
        let upload = Duration::from_secs((mail.size() / SLOWEST_UPLOAD) as u64);
        let patience = self.patience + upload;
        call.extend(patience);
        let transaction = self.transact(&call.now, claim, mail);
        match timeout(patience, transaction).await {
            Ok(Ok(())) => Outcome::Accepted,
            Ok(Err((of, error))) => error.status().map_or(Outcome::Unknown, |code| {
                Outcome::Refused(Refusal {
                    of,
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
    ) -> Result<(), (Subject, SmtpError)> {
        let server = &mut self.connection;
        let sender = Mail::new(Some(path(&mail.from)), Vec::new());
        (server.command(sender).await).map_err(|error| (Subject::Sender, error))?;
        for recipient in mail.recipients() {
            let recipient = Rcpt::new(path(recipient), Vec::new());
            (server.command(recipient).await).map_err(|error| (Subject::Recipient, error))?;
        }
        if let Some(own) = &mail.own_copy {
            match server.command(Rcpt::new(path(own), Vec::new())).await {
                Err(error) if error.status().is_none() => return Err((Subject::Recipient, error)),
                // It says nothing of the recipients, and must not be held against them.
                Err(_) => tracing::warn!("the SMTP server refused the copy for bcc_self"),
                Ok(_) => {}
            }
        }
        (server.command(Data).await).map_err(|error| (Subject::Data, error))?;
        let bytes = mail.stamped(claim.message_id(), now);
        // lettre ends the last line itself.
        let bytes = bytes.strip_suffix(b"\r\n").unwrap_or(&bytes);
        (server.message(bytes).await).map_err(|error| (Subject::Message, error))?;
        Ok(())
    }

    /// Says goodbye, and does not wait long to hear it back.
    pub(crate) async fn leave(mut self) {
        let _ = timeout(Duration::from_millis(150), self.connection.abort()).await;
    }
}

/// `Address` has checked every character, and lettre's own check refuses some that are in use.
pub(crate) fn path(address: &Address) -> lettre::Address {
    let (local, domain) = address.parts();
    lettre::Address::new_dangerous(local, domain)
}
