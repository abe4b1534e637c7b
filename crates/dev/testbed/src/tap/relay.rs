//! One connection through a tap.

use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use rustls::{ServerConfig, ServerConnection};

use super::{Fate, Faults, Passage, State, replies};
use crate::listener::lock;
use crate::{port, wire};

const BUFFER: usize = 1 << 16;
/// The error that stands for [`Fate::Stall`].
const STALLED: io::ErrorKind = io::ErrorKind::ResourceBusy;

/// Two threads do nothing but read, so that each event has the time it really happened at.
enum Event {
    Request(Instant, Vec<u8>),
    Replies(Instant, Vec<Vec<u8>>),
    Closed,
}

pub(super) fn run(
    client: &TcpStream,
    upstream: u16,
    tls: &Arc<ServerConfig>,
    state: &Mutex<State>,
) -> io::Result<()> {
    lock(state).traffic.connections += 1;
    if lock(state).faults.refuse {
        return Ok(());
    }
    let mut tls = ServerConnection::new(Arc::clone(tls)).map_err(io::Error::other)?;
    tls.set_buffer_limit(None);
    let server = &port::connect(upstream)?;
    let mut relay = Relay {
        client,
        server,
        tls,
        state,
        answered: Some(Instant::now()),
    };
    relay.delay_since(Instant::now());

    let (sender, events) = mpsc::channel();
    let other_sender = sender.clone();
    thread::scope(|scope| {
        scope.spawn(move || read_requests(client, &sender));
        scope.spawn(move || read_replies(server, &other_sender));
        let _closer = Closer([client, server]);
        relay.pump(&events)
    })
}

fn read_requests(mut client: &TcpStream, events: &Sender<Event>) {
    let mut buffer = vec![0; BUFFER];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let _ = events.send(Event::Request(Instant::now(), buffer[..length].to_vec()));
    }
    let _ = events.send(Event::Closed);
}

fn read_replies(server: &TcpStream, events: &Sender<Event>) {
    let mut server = BufReader::with_capacity(BUFFER, server);
    while let Ok(batch) = replies::read_batch(&mut server) {
        let _ = events.send(Event::Replies(Instant::now(), batch));
    }
    let _ = events.send(Event::Closed);
}

struct Relay<'a> {
    client: &'a TcpStream,
    server: &'a TcpStream,
    tls: ServerConnection,
    state: &'a Mutex<State>,
    /// When the client first got a reply, since its last round trip began.
    answered: Option<Instant>,
}

impl Relay<'_> {
    fn pump(&mut self, events: &Receiver<Event>) -> io::Result<()> {
        loop {
            let outcome = match events.recv() {
                Ok(Event::Request(at, records)) => self.pass_request(at, &records),
                Ok(Event::Replies(at, batch)) => self.pass_replies(at, batch),
                Ok(Event::Closed) | Err(_) => {
                    self.tls.send_close_notify();
                    return self.flush();
                }
            };
            self.flush()?;
            if outcome.as_ref().is_err_and(|error| error.kind() == STALLED) {
                // The events end once both sides have hung up.
                let _ = self.server.shutdown(Shutdown::Both);
                events.iter().for_each(drop);
            }
            outcome?;
        }
    }

    fn pass_request(&mut self, at: Instant, records: &[u8]) -> io::Result<()> {
        let request = self.decrypt(records)?;
        if self.tls.is_handshaking() {
            self.delay_since(at);
        }
        if request.is_empty() {
            return Ok(());
        }
        {
            let mut state = lock(self.state);
            cut_if_due(&mut state.faults.cut_before_request, &request)?;
            intercept(&mut state.faults, Passage::Request(&request))?;
            if self.answered.take_if(|answered| *answered <= at).is_some() {
                state.traffic.round_trips += 1;
            }
            state.traffic.sent.extend(&request);
        }
        self.server.write_all(&request)
    }

    fn pass_replies(&mut self, at: Instant, batch: Vec<Vec<u8>>) -> io::Result<()> {
        self.delay_since(at);
        let mut state = lock(self.state);
        let mut passed = Vec::new();
        let outcome = batch.into_iter().try_for_each(|mut reply| {
            cut_if_due(&mut state.faults.cut_before_reply, &reply)?;
            intercept(&mut state.faults, Passage::Reply(&reply))?;
            for rewrite in &mut state.faults.rewrites {
                reply = replies::correct_length(rewrite(reply));
            }
            passed.append(&mut reply);
            Ok(())
        });
        if !state.faults.mute {
            state.traffic.received += passed.len();
            self.answered.get_or_insert_with(Instant::now);
            // Until the handshake is done, rustls keeps this back.
            self.tls.writer().write_all(&passed)?;
        }
        outcome
    }

    fn decrypt(&mut self, mut records: &[u8]) -> io::Result<Vec<u8>> {
        let mut plain = Vec::new();
        while self.tls.read_tls(&mut records)? > 0 {
            let state = self.tls.process_new_packets().map_err(io::Error::other)?;
            let length = state.plaintext_bytes_to_read() as u64;
            self.tls.reader().take(length).read_to_end(&mut plain)?;
            if records.is_empty() {
                break;
            }
        }
        Ok(plain)
    }

    fn flush(&mut self) -> io::Result<()> {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut self.client)?;
        }
        Ok(())
    }

    fn delay_since(&self, start: Instant) {
        let delay = lock(self.state).faults.delay;
        thread::sleep(delay.saturating_sub(start.elapsed()));
    }
}

/// Fails, and uses the pattern up, if `bytes` match it.
fn cut_if_due(pattern: &mut Option<String>, bytes: &[u8]) -> io::Result<()> {
    match pattern.take_if(|pattern| wire::position(bytes, pattern).is_some()) {
        Some(_) => Err(io::ErrorKind::ConnectionAborted.into()),
        None => Ok(()),
    }
}

/// Fails unless the passage may go on.
fn intercept(faults: &mut Faults, passage: Passage<'_>) -> io::Result<()> {
    match faults.intercept.as_mut().map(|decide| decide(passage)) {
        None | Some(Fate::Pass) => Ok(()),
        Some(Fate::Cut) => Err(io::ErrorKind::ConnectionAborted.into()),
        Some(Fate::Stall) => Err(STALLED.into()),
    }
}

/// Ends the reading threads, also when a rewrite panics.
struct Closer<'a>([&'a TcpStream; 2]);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        for stream in self.0 {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}
