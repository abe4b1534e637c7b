//! Has glibc give each large buffer back to the system as soon as it is freed.
//!
//! By default it stops doing so after the first, and then keeps megabytes for each thread. Safe
//! code can only change that through the environment, which glibc reads as a program starts.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

const LARGE_BYTES: &str = "262144";
/// A mark of our own, since glibc may remove its variables, and the restarts would never end.
const RESTARTED: &str = "ORGA_RESTARTED";

/// Starts this program over in the same process, unless it just did or cannot. It must come
/// before anything is read or opened.
pub(crate) fn restart_once() {
    let mut arguments = env::args_os();
    if env::var_os(RESTARTED).is_none()
        && let (Ok(program), Some(name)) = (env::current_exe(), arguments.next())
    {
        let _ = Command::new(program)
            .arg0(name)
            .args(arguments)
            .envs([(RESTARTED, "1"), ("MALLOC_MMAP_THRESHOLD_", LARGE_BYTES)])
            .exec();
    }
}
