//! A spinner on stderr, during a long wait.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{page, size};

/// A shorter wait shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// There is one stderr, so there is one spinner, which code far below its owner can reach.
static SPINNER: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Shows what is being waited for until it is dropped, and then erases that.
#[derive(Debug)]
pub struct Progress(());

impl Progress {
    /// Does nothing unless stderr is a terminal.
    pub fn start(what: &str) -> Self {
        if page::understands_escapes(&io::stderr()) {
            let style = ProgressStyle::with_template("{spinner} {prefix}  {elapsed}  {msg}");
            let bar = ProgressBar::hidden()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
                .with_prefix(what.to_owned());
            *spinner() = Some(bar.clone());
            // Without a thread, the work goes on without a spinner.
            let _ = thread::Builder::new().spawn(move || show_later(&bar));
        }
        Self(())
    }

    /// Counts bytes of a download.
    pub fn received(bytes: usize) {
        if let Some(bar) = &*spinner() {
            bar.inc(bytes as u64);
            bar.set_message(size(bar.position()));
        }
    }

    /// Ends the spinner early, so that it does not draw over what someone types.
    pub fn stop() {
        if let Some(bar) = spinner().take() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        Self::stop();
    }
}

fn show_later(bar: &ProgressBar) {
    thread::sleep(DELAY);
    let _not_stopping = spinner();
    if !bar.is_finished() {
        bar.set_draw_target(ProgressDrawTarget::stderr());
        bar.enable_steady_tick(TICK);
    }
}

fn spinner() -> MutexGuard<'static, Option<ProgressBar>> {
    SPINNER.lock().unwrap_or_else(PoisonError::into_inner)
}
