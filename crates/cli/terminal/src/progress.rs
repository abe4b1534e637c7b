//! A sign of life on stderr, during a long wait.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, Signal, raise};
use nix::sys::signalfd::{SfdFlags, SignalFd};

use crate::{Line, page, size};

/// A shorter wait shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);
const FRAMES: [char; 4] = ['|', '/', '-', '\\'];
const ERASE: &str = "\r\x1b[K";

static RECEIVED: AtomicU64 = AtomicU64::new(0);

/// Shows what is being waited for until it is dropped, and then leaves no trace.
///
/// Meanwhile this thread's SIGINT is put off until the line is erased, so start no program.
#[derive(Debug)]
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    /// Does nothing unless stderr is a terminal.
    pub fn start(what: &str) -> Self {
        if !page::understands_escapes(&io::stderr()) {
            return Self(None);
        }
        let (stop, stopped) = mpsc::channel();
        let what = what.to_owned();
        let _ = interrupt().thread_block();
        let drawing = thread::Builder::new().spawn(move || draw(&what, &stopped));
        if drawing.is_err() {
            let _ = interrupt().thread_unblock();
        }
        Self(drawing.ok().map(|thread| (stop, thread)))
    }

    /// Counts bytes of a download, for whichever progress is shown.
    pub fn received(bytes: usize) {
        RECEIVED.fetch_add(bytes as u64, Ordering::Relaxed);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
            let _ = interrupt().thread_unblock();
        }
    }
}

fn interrupt() -> SigSet {
    Signal::SIGINT.into()
}

fn draw(what: &str, stopped: &Receiver<()>) {
    let began = Instant::now();
    let signals = SignalFd::with_flags(&interrupt(), SfdFlags::SFD_NONBLOCK);
    let mut is_interrupted = false;
    for frame in FRAMES.iter().cycle() {
        if stopped.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout) {
            break;
        }
        is_interrupted = (signals.as_ref()).map_or(true, |fd| fd.read_signal() != Ok(None));
        if is_interrupted {
            break;
        }
        if began.elapsed() >= PATIENCE {
            let line = describe(*frame, what, began.elapsed());
            // The last column stays free, or the line could spill into one that is not erased.
            let line = line.clipped(page::width().saturating_sub(3));
            show(&format!("{ERASE}{}", line.render(false)));
        }
    }
    if began.elapsed() >= PATIENCE {
        show(ERASE);
    }
    if is_interrupted {
        let _ = interrupt().thread_unblock();
        match signals {
            Ok(_) => drop(raise(Signal::SIGINT)),
            // With no way to watch for the signal, this thread stays to take it.
            Err(_) => drop(stopped.recv()),
        }
    }
}

fn describe(frame: char, what: &str, waited: Duration) -> Line {
    let (minutes, seconds) = (waited.as_secs() / 60, waited.as_secs() % 60);
    let received = match RECEIVED.load(Ordering::Relaxed) {
        0 => String::new(),
        bytes => size(bytes),
    };
    Line::from(format!(
        "{frame} {what}  {minutes}:{seconds:02}  {received}"
    ))
}

fn show(text: &str) {
    // A terminal that has gone must not fail the work.
    let _ = io::stderr().write_all(text.as_bytes());
}
