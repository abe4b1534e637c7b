//! Child processes that never outlive their parent.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::watchdog::Watchdog;

/// Generous: a loaded machine starts Python slowly, and a daemon finishes its requests first.
const TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);

/// A running program, killed with all its children on drop, or when this process dies.
///
/// It has a process group of its own, so Ctrl-C reaches only us and we choose the order of
/// shutting down.
#[derive(Debug)]
pub struct Process {
    name: String,
    child: Child,
    _watchdog: Watchdog,
    log: Option<PathBuf>,
}

impl Process {
    /// Starts a program, with its output wherever `command` says.
    pub fn spawn(name: &str, command: &mut Command) -> io::Result<Self> {
        let mut child = command
            .stdin(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|error| {
                let program = command.get_program().display();
                io::Error::new(error.kind(), format!("cannot run {program}: {error}"))
            })?;
        let watchdog = Watchdog::post(r#"kill -s KILL -- "-$0""#, child.id().to_string());
        let watchdog = watchdog.inspect_err(|_| {
            let _ = child.kill();
            let _ = child.wait();
        })?;
        Ok(Self {
            name: name.to_owned(),
            child,
            _watchdog: watchdog,
            log: None,
        })
    }

    /// Starts a program, with its output added to the file `log`.
    pub fn spawn_logged(name: &str, command: &mut Command, log: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(log)?;
        let mut process = Self::spawn(name, command.stdout(file.try_clone()?).stderr(file))?;
        process.log = Some(log.to_owned());
        Ok(process)
    }

    /// The name it was started under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How it ended, if it has.
    pub fn ended(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Waits until `is_ready`. If the program ends first or takes too long, the error has its log.
    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> io::Result<()> {
        let deadline = Instant::now() + TIMEOUT;
        while !is_ready() {
            if let Some(status) = self.ended()? {
                return Err(self.failure(&format!("ended while starting ({status})")));
            }
            if Instant::now() > deadline {
                return Err(self.failure("did not start in time"));
            }
            thread::sleep(POLL);
        }
        Ok(())
    }

    /// Asks it to end with SIGTERM, and waits for that. If it does not, it is killed on drop.
    pub fn terminate(&mut self) -> io::Result<ExitStatus> {
        if self.ended()?.is_none() {
            kill(self.pid(), Signal::SIGTERM)?;
        }
        let deadline = Instant::now() + TIMEOUT;
        while Instant::now() < deadline {
            if let Some(status) = self.ended()? {
                return Ok(status);
            }
            thread::sleep(POLL);
        }
        Err(self.failure("did not stop in time"))
    }

    /// The most memory that it has had resident, in KiB.
    pub fn peak_memory_kib(&self) -> io::Result<u64> {
        fs::read_to_string(format!("/proc/{}/status", self.id()))?
            .lines()
            .find_map(|line| {
                line.strip_prefix("VmHWM:")?
                    .split_whitespace()
                    .next()?
                    .parse()
                    .ok()
            })
            .ok_or_else(|| self.failure("has ended"))
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.id().cast_signed())
    }

    pub(crate) fn failure(&self, what: &str) -> io::Error {
        let log = self
            .log
            .as_ref()
            .and_then(|path| fs::read(path).ok())
            .unwrap_or_default();
        let message = format!("{} {what}\n{}", self.name, String::from_utf8_lossy(&log));
        io::Error::other(message.trim_end())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = killpg(self.pid(), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}
