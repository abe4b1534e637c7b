//! Turns the signals that end a program into events, so that there is time to clean up.

use orga_api::Result;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// From its creation on, no such signal ends this process.
pub struct Signals(signal_hook::iterator::Signals);

impl Signals {
    pub fn catch() -> Result<Self> {
        let signals =
            signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD]);
        signals.map(Self).map_err(crate::unavailable)
    }

    /// The signal that has asked us to end, if one has.
    pub fn received(&mut self) -> Option<i32> {
        self.0.pending().find(|&signal| signal != SIGCHLD)
    }

    /// Sleeps until there is such a signal, or until a child may have ended.
    pub fn wait(&mut self) -> Option<i32> {
        self.0.wait().find(|&signal| signal != SIGCHLD)
    }
}

/// What a shell reports for a program that a signal ended.
pub fn exit_status(signal: i32) -> u8 {
    u8::try_from(128 + signal).unwrap_or(u8::MAX)
}
