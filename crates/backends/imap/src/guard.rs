//! The stream that async-imap reads and writes.
//!
//! async-imap allocates whatever size a server announces, ends the session at a response that it
//! cannot parse, and flushes each command in pieces. The guard hands it only whole responses that
//! are within a budget and that it can parse, and holds commands back until an answer is awaited,
//! so that a pipeline leaves as one write.

mod frame;
mod repair;

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use orga_api::{KIB, MIB};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use frame::Framer;

/// For what an exchange gets besides mail: enough for the UIDs of a million messages.
const BASE_BUDGET: usize = 8 * MIB;
/// Dropped bytes take no memory, but count a little, so that an endless response still ends.
const DROPPED_PER_BYTE: usize = 64;
const READ_SIZE: usize = 16 * KIB;

/// Why the guard ended a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    OverBudget,
    Garbled,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::OverBudget => "the mail server's answer is far larger than what was asked for",
            Self::Garbled => "the mail server's answer is not valid IMAP",
        })
    }
}

impl std::error::Error for Fault {}

pub(crate) struct Guard<S> {
    stream: S,
    outgoing: VecDeque<u8>,
    framer: Framer,
    checked: VecDeque<u8>,
    budget: usize,
    pub(crate) received: u64,
    /// When the server last took bytes from us, unless it has sent some since.
    unanswered_since: Option<Instant>,
}

impl<S> Guard<S> {
    pub(crate) fn new(stream: S) -> Self {
        Self {
            stream,
            outgoing: VecDeque::new(),
            framer: Framer::default(),
            checked: VecDeque::new(),
            budget: BASE_BUDGET,
            received: 0,
            unanswered_since: None,
        }
    }

    /// Starts a new budget, for an exchange that asks for this many bytes of mail.
    pub(crate) fn expect(&mut self, bytes: usize) {
        self.budget = BASE_BUDGET.saturating_add(bytes);
        self.framer.begin_exchange();
    }

    /// Queues bytes to be sent.
    pub(crate) fn queue(&mut self, bytes: &[u8]) {
        self.outgoing.extend(bytes);
    }

    pub(crate) fn silence(&self) -> Option<Duration> {
        self.unanswered_since.map(|since| since.elapsed())
    }

    /// The stream, unless something was received and not yet read. After STARTTLS, that would be
    /// plain text slipped in to be taken for part of the secure session.
    pub(crate) fn into_drained(self) -> Option<S> {
        (self.framer.is_empty() && self.checked.is_empty()).then_some(self.stream)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Guard<S> {
    fn poll_send(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.outgoing.is_empty() {
            let (bytes, _) = self.outgoing.as_slices();
            match ready!(Pin::new(&mut self.stream).poll_write(context, bytes))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => drop(self.outgoing.drain(..written)),
            }
            self.unanswered_since = Some(Instant::now());
        }
        // An idle connection does not keep the room of its largest command.
        self.outgoing = VecDeque::new();
        Pin::new(&mut self.stream).poll_flush(context)
    }

    /// Fills `checked`, or leaves it empty at the end of the stream.
    fn poll_response(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.checked.is_empty() {
            if let Some(response) = self.framer.next() {
                self.checked = repair::repair(response).map_err(io::Error::other)?.into();
                continue;
            }
            let per_byte = match self.framer.is_dropping() {
                true => DROPPED_PER_BYTE,
                false => 1,
            };
            if self.framer.missing().div_ceil(per_byte) > self.budget {
                return Poll::Ready(Err(io::Error::other(Fault::OverBudget)));
            }
            let mut space = [0; READ_SIZE];
            let mut received = ReadBuf::new(&mut space);
            ready!(Pin::new(&mut self.stream).poll_read(context, &mut received))?;
            if received.filled().is_empty() {
                break;
            }
            self.unanswered_since = None;
            self.received += received.filled().len() as u64;
            let cost = received.filled().len().div_ceil(per_byte);
            self.budget = self.budget.saturating_sub(cost);
            self.framer.push(received.filled());
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Guard<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // Reads on while the write is pending: a server may not read until its own output is read.
        let _ = self.poll_send(context)?;
        ready!(self.poll_response(context))?;
        let count = io::Read::read(&mut self.checked, buffer.initialize_unfilled())?;
        buffer.advance(count);
        if self.checked.is_empty() {
            // An idle connection does not keep the room of its largest response.
            self.checked = VecDeque::new();
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Guard<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.queue(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

/// async-imap demands this. The buffers hold passwords and mail, so it prints none of them.
impl<S> std::fmt::Debug for Guard<S> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Guard")
    }
}
