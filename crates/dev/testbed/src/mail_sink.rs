//! Where a calendar server's mail goes: an SMTP server that takes all and passes nothing on.

use std::io::{self, BufRead, BufReader, Write};
use std::mem;
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use crate::Listener;
use crate::listener::lock;

/// A running sink. It has neither TLS nor logins.
#[derive(Debug)]
pub struct MailSink {
    listener: Listener,
    received: Arc<Mutex<Vec<ReceivedMail>>>,
}

/// A message that a [`MailSink`] took.
#[derive(Clone, Debug)]
pub struct ReceivedMail {
    /// The addresses on its envelope.
    pub recipients: Vec<String>,
    /// The whole message, with LF.
    pub text: String,
}

impl MailSink {
    /// Starts one.
    pub fn start() -> io::Result<Self> {
        let received = Arc::new(Mutex::default());
        let shared = Arc::clone(&received);
        let listener = Listener::start(move |client| serve(client, &shared))?;
        Ok(Self { listener, received })
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.listener.port()
    }

    /// The messages that have come since the last call.
    pub fn take(&self) -> Vec<ReceivedMail> {
        mem::take(&mut lock(&self.received))
    }
}

fn serve(mut client: &TcpStream, received: &Mutex<Vec<ReceivedMail>>) -> io::Result<()> {
    let mut lines = BufReader::new(client).lines().map_while(Result::ok);
    let mut recipients = Vec::new();
    client.write_all(b"220 localhost\r\n")?;
    while let Some(line) = lines.next() {
        match line.split(' ').next() {
            Some("RCPT") => recipients.extend(line.split(['<', '>']).nth(1).map(str::to_owned)),
            Some("DATA") => {
                client.write_all(b"354 Go on\r\n")?;
                let text = Vec::from_iter(lines.by_ref().take_while(|line| line != "."));
                lock(received).push(ReceivedMail {
                    recipients: mem::take(&mut recipients),
                    text: text.join("\n"),
                });
            }
            Some("QUIT") => return client.write_all(b"221 Bye\r\n"),
            _ => {}
        }
        client.write_all(b"250 OK\r\n")?;
    }
    Ok(())
}
