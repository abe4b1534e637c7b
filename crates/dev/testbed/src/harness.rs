//! What a test needs from the process that it runs in.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::{env, fmt, thread};

use nix::sys::signal::SigSet;
use signal_hook::consts::TERM_SIGNALS;

/// Reports that the running test cannot be done on this machine.
///
/// # Panics
///
/// With `CI=true`, where a pass has to mean that everything was tested.
#[track_caller]
pub fn skip(reason: impl fmt::Display) {
    let is_ci = env::var_os("CI").is_some_and(|value| value == "true");
    assert!(!is_ci, "CI must not skip a test: {reason}");
    let thread = thread::current();
    let test = thread.name().unwrap_or("a test");
    // Unlike `eprintln!`, this is shown for a test that passes.
    let _ = writeln!(io::stderr(), "skipped {test}: {reason}");
}

/// Makes SIGINT, SIGQUIT and SIGTERM work as usual in the programs that this thread starts.
///
/// They would inherit a signal that is blocked, or ignored as in a shell's background job. A signal
/// that is caught is reset by `exec`, so this installs handlers that do what the default does.
pub fn reset_signals() -> io::Result<()> {
    static HANDLERS: Once = Once::new();
    let mut outcome = Ok(());
    HANDLERS.call_once(|| {
        outcome = TERM_SIGNALS.iter().try_for_each(|&signal| {
            let always = Arc::new(AtomicBool::new(true));
            signal_hook::flag::register_conditional_default(signal, always).map(drop)
        });
    });
    outcome?;
    Ok(SigSet::empty().thread_set_mask()?)
}
