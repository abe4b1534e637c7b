//! A TLS front for a plain server, which watches the traffic and can spoil it.

mod relay;
mod replies;

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::listener::lock;
use crate::{Certificates, Listener};

/// Takes TLS connections and passes them on, in the clear, to an IMAP or HTTP server.
///
/// A pattern is a substring in any ASCII letter case. A *reply* is one IMAP response (a line with
/// its literals) or one whole HTTP response.
pub struct Tap {
    listener: Listener,
    state: Arc<Mutex<State>>,
}

/// What has passed through a tap.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    /// All that clients said and the server got.
    pub sent: Vec<u8>,
    /// How many bytes of replies they got.
    pub received: usize,
    /// How many connections they made.
    pub connections: usize,
    /// How often a client spoke first, or after a reply. TLS handshakes do not count. Pipelined
    /// commands count once if they are written together, or if replies are delayed.
    pub round_trips: usize,
}

/// What is about to pass through a tap.
#[derive(Clone, Copy, Debug)]
pub enum Passage<'a> {
    /// What a client wrote in one go. The server has not seen it.
    Request(&'a [u8]),
    /// One reply. The client has not seen it.
    Reply(&'a [u8]),
}

/// What becomes of a [`Passage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It goes on.
    Pass,
    /// It is dropped, and the connection ends.
    Cut,
    /// It is dropped, and the connection is silent until the client gives up.
    Stall,
}

type Intercept = Box<dyn FnMut(Passage<'_>) -> Fate + Send>;
type Rewrite = Box<dyn FnMut(Vec<u8>) -> Vec<u8> + Send>;

#[derive(Default)]
struct State {
    traffic: Traffic,
    faults: Faults,
}

#[derive(Default)]
struct Faults {
    delay: Duration,
    mute: bool,
    refuse: bool,
    cut_before_request: Option<String>,
    cut_before_reply: Option<String>,
    intercept: Option<Intercept>,
    rewrites: Vec<Rewrite>,
}

impl Tap {
    /// Starts one in front of the loopback port `upstream`.
    pub fn start(upstream: u16, certificates: &Certificates) -> io::Result<Self> {
        let tls = Arc::new(certificates.server_config().map_err(io::Error::other)?);
        let state = Arc::new(Mutex::new(State::default()));
        let shared = Arc::clone(&state);
        let listener = Listener::start(move |client| relay::run(client, upstream, &tls, &shared))?;
        Ok(Self { listener, state })
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.listener.port()
    }

    /// The traffic since the start, or the last [`reset`](Self::reset).
    pub fn traffic(&self) -> Traffic {
        lock(&self.state).traffic.clone()
    }

    /// What clients said in that time, as text.
    pub fn sent(&self) -> String {
        String::from_utf8_lossy(&lock(&self.state).traffic.sent).into_owned()
    }

    /// Forgets the traffic so far.
    pub fn reset(&self) {
        lock(&self.state).traffic = Traffic::default();
    }

    /// Ends every open connection.
    pub fn hang_up(&self) {
        self.listener.hang_up();
    }

    /// Makes each round trip this much longer, those of the TCP and TLS handshakes too.
    pub fn delay(&self, delay: Duration) {
        lock(&self.state).faults.delay = delay;
    }

    /// Swallows all replies. Requests still reach the server.
    pub fn mute(&self) {
        lock(&self.state).faults.mute = true;
    }

    /// Ends every open connection, and each new one at once.
    pub fn go_down(&self) {
        lock(&self.state).faults.refuse = true;
        self.hang_up();
    }

    /// Once: hangs up instead of passing on a request that matches.
    pub fn cut_before_request(&self, pattern: &str) {
        lock(&self.state).faults.cut_before_request = Some(pattern.to_owned());
    }

    /// Once: hangs up instead of passing on a reply that matches. The server has done the work.
    pub fn cut_before_reply(&self, pattern: &str) {
        lock(&self.state).faults.cut_before_reply = Some(pattern.to_owned());
    }

    /// Lets `decide` rule on each request and reply, while all traffic waits. It must not call
    /// this tap.
    pub fn intercept(&self, decide: impl FnMut(Passage<'_>) -> Fate + Send + 'static) {
        lock(&self.state).faults.intercept = Some(Box::new(decide));
    }

    /// Passes each reply through `rewrite`, after any earlier one. It must not call this tap.
    ///
    /// An HTTP reply's `Content-Length` is set right afterwards; an IMAP literal's length is not.
    pub fn rewrite(&self, rewrite: impl FnMut(Vec<u8>) -> Vec<u8> + Send + 'static) {
        lock(&self.state).faults.rewrites.push(Box::new(rewrite));
    }

    /// [`rewrite`](Self::rewrite) for text. Replies that are not UTF-8 stay as they are.
    pub fn rewrite_text(&self, mut rewrite: impl FnMut(String) -> String + Send + 'static) {
        self.rewrite(move |reply| match String::from_utf8(reply) {
            Ok(text) => rewrite(text).into_bytes(),
            Err(error) => error.into_bytes(),
        });
    }

    /// Replaces this exact text in every reply.
    pub fn replace(&self, from: &str, to: &str) {
        let (from, to) = (from.to_owned(), to.to_owned());
        self.rewrite_text(move |reply| reply.replace(&from, &to));
    }

    /// Ends every fault, delay and rewrite.
    pub fn heal(&self) {
        lock(&self.state).faults = Faults::default();
    }
}
