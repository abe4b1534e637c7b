//! The tightest confinement: for a parser that only turns its input into its output.

use std::io;

use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::filter::Filter;

/// Enough to compute and to use descriptors that are already open. Nothing here opens a file,
/// makes a socket, starts a process or reaches into one.
const CALLS: &[libc::c_long] = &[
    libc::SYS_read,
    libc::SYS_write,
    libc::SYS_close,
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_madvise,
    libc::SYS_futex,
    libc::SYS_getrandom,
    libc::SYS_clock_gettime,
    libc::SYS_sigaltstack,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Leaves this process its standard streams, and this much memory and processor time.
pub fn confine_to_pipes(memory_bytes: u64, processor_seconds: u64) -> io::Result<()> {
    for (resource, limit) in [
        (Resource::RLIMIT_AS, memory_bytes),
        (Resource::RLIMIT_CPU, processor_seconds),
        (Resource::RLIMIT_CORE, 0),
    ] {
        let limit = limit.min(getrlimit(resource)?.1);
        setrlimit(resource, limit, limit)?;
    }
    Filter::default().allow(CALLS).apply()
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::Unsupported;

    use super::*;

    /// A filter holds for one thread, so the other tests go on unconfined.
    #[test]
    fn a_confined_thread_opens_no_file_and_no_socket() {
        let attempts = || {
            [
                std::fs::File::open("Cargo.toml").map(drop),
                std::os::unix::net::UnixStream::pair().map(drop),
                std::net::TcpListener::bind("127.0.0.1:0").map(drop),
            ]
            .map(|outcome| outcome.map_err(|error| error.kind()))
        };
        let confined = std::thread::spawn(move || {
            Filter::default().allow(CALLS).apply().unwrap();
            attempts()
        });
        assert_eq!(confined.join().unwrap(), [Err(Unsupported); 3]);
        assert_eq!(attempts(), [Ok(()); 3]);
    }
}
