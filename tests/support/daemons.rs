//! Starting, watching and ending the daemons. Each goes by its capability's name.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{MutexGuard, PoisonError};
use std::thread;

use orga_testbed::Process;

use super::World;

/// The path of one of the built programs, such as `orga-mail-read`.
pub fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_orga")).with_file_name(name)
}

impl World {
    /// A command for one of the built programs, with this world's environment and no other.
    pub fn command(&self, name: &str) -> Command {
        self.command_at(&program(name))
    }

    /// The same for any program.
    pub fn command_at(&self, path: &Path) -> Command {
        let mut command = Command::new(path);
        command.env_clear().env("ORGA_SOCKET_DIR", self.path(""));
        command.envs(&self.environment).current_dir(self.path(""));
        command
    }

    /// The command that [`start`](Self::start) runs, with the files that it names in place.
    pub fn daemon_command(&self, name: &str) -> Command {
        let (credentials, state) = (self.path(&format!("{name}.credentials")), self.state(name));
        for folder in [&credentials, &state] {
            fs::create_dir_all(folder).unwrap();
            fs::set_permissions(folder, Permissions::from_mode(0o700)).unwrap();
        }
        for (account, secret) in &self.secrets {
            let file = self.write(&format!("{name}.credentials/secret_{account}"), secret);
            fs::set_permissions(file, Permissions::from_mode(0o600)).unwrap();
        }
        let mut command = self.command(&format!("orga-{name}-daemon"));
        command.args([
            "--config",
            &self.config_for(name),
            "--socket",
            &self.socket(name),
        ]);
        command.args(["--credentials", &credentials, "--state", &state]);
        command
    }

    /// Starts a daemon, unless it was started. Calls do this by themselves.
    pub fn start(&self, name: &str) {
        self.start_through(name, |command| command);
    }

    /// The same with a command that is made of the usual one, and becomes the daemon.
    pub fn start_through(&self, name: &str, wrap: impl FnOnce(Command) -> Command) {
        self.running().entry(name.to_owned()).or_insert_with(|| {
            let log = self.path(&format!("{name}.log"));
            let mut daemon =
                Process::spawn_logged(name, &mut wrap(self.daemon_command(name)), log.as_ref())
                    .unwrap();
            let started = daemon.wait_until(|| UnixStream::connect(self.socket(name)).is_ok());
            started.unwrap_or_else(|error| panic!("{error}"));
            daemon
        });
    }

    /// Ends a daemon as a crash would. The next call starts it again, with the same state.
    pub fn kill(&self, name: &str) {
        drop(self.take(name));
    }

    /// Ends a daemon with SIGTERM, and tells how it ended.
    pub fn stop(&self, name: &str) -> ExitStatus {
        self.take(name).terminate().unwrap()
    }

    /// Kills a daemon if it runs, and starts it again with the configuration as it is now.
    pub fn restart(&self, name: &str) {
        let running = self.running().remove(name);
        drop(running);
        self.start(name);
    }

    /// All that a daemon has logged, at every level and across restarts.
    pub fn log(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(&format!("{name}.log"))).unwrap()).into_owned()
    }

    /// The path of a daemon's socket.
    pub fn socket(&self, name: &str) -> String {
        self.path(&format!("{name}.sock"))
    }

    /// The path of a daemon's state folder.
    pub fn state(&self, name: &str) -> String {
        self.path(&format!("{name}.state"))
    }

    /// A running daemon's process id.
    pub fn pid(&self, name: &str) -> u32 {
        self.running()[name].id()
    }

    /// The most memory that a running daemon has had resident.
    pub fn peak_memory_mib(&self, name: &str) -> u64 {
        self.running()[name].peak_memory_kib().unwrap() / 1024
    }

    fn take(&self, name: &str) -> Process {
        self.running()
            .remove(name)
            .unwrap_or_else(|| panic!("{name} is not running"))
    }

    fn running(&self) -> MutexGuard<'_, BTreeMap<String, Process>> {
        self.daemons.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for World {
    /// A failed test shows the end of each daemon's log.
    fn drop(&mut self) {
        if thread::panicking() {
            for name in self.running().keys() {
                let log = self.log(name);
                let lines: Vec<_> = log.lines().collect();
                let last = &lines[lines.len().saturating_sub(20)..];
                eprintln!("--- {name}\n{}", last.join("\n"));
            }
        }
    }
}
