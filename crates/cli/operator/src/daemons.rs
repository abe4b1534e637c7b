//! Daemons run as children of this process, for `serve` and `demo`.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use orga_api::{Code, Daemon, Result};
use orga_testbed::{Folder, Process};
use secrecy::ExposeSecret;

use crate::credentials::Secret;
use crate::unavailable;

/// What to run, and with what.
pub struct Plan<'a> {
    pub daemons: &'a [&'static Daemon],
    pub config: &'a Path,
    pub secrets: &'a [Secret],
    /// Each daemon keeps its state in a folder below this one.
    pub state: &'a Path,
    /// A folder for their logs. Without one they log to our stderr.
    pub logs: Option<&'a Path>,
}

/// Running daemons. Dropping this stops them, and removes their sockets.
pub struct Daemons {
    processes: Vec<Process>,
    folder: Folder,
}

impl Daemons {
    /// Starts them, and waits until each one listens.
    pub fn start(plan: &Plan) -> Result<Self> {
        let mut daemons = Self {
            processes: Vec::new(),
            folder: private_folder()?,
        };
        let names = || plan.daemons.iter().map(|daemon| daemon.name());
        for name in names() {
            daemons.processes.push(daemons.spawn(name, plan)?);
        }
        for (name, process) in names().zip(&mut daemons.processes) {
            let socket = socket(daemons.folder.path(), name);
            process
                .wait_until(|| UnixStream::connect(&socket).is_ok())
                .map_err(unavailable)?;
            // A daemon has read its secrets by the time it listens.
            fs::remove_dir_all(daemons.folder.path().join(name)).map_err(unavailable)?;
        }
        Ok(daemons)
    }

    /// The value for `ORGA_SOCKET_DIR`.
    pub fn socket_dir(&self) -> &Path {
        self.folder.path()
    }

    /// Fails if one of them has ended.
    pub fn check(&mut self) -> Result<()> {
        for process in &mut self.processes {
            if let Some(status) = process.ended().map_err(unavailable)? {
                return Err(
                    Code::Unavailable.because(format!("{} ended ({status})", process.name()))
                );
            }
        }
        Ok(())
    }

    fn spawn(&self, name: &str, plan: &Plan) -> Result<Process> {
        let title = format!("orga-{name}-daemon");
        let mut command = Command::new(program(&title)?);
        let (credentials, state) = (self.folder.path().join(name), plan.state.join(name));
        create_private(&credentials)?;
        create_private(&state)?;
        let mut private = File::options();
        private.write(true).create_new(true).mode(0o600);
        for secret in plan.secrets.iter().filter(|one| one.capability == name) {
            let file = private.open(credentials.join(format!("secret_{}", secret.account)));
            let written = file.and_then(|mut file| file.write_all(secret.content.expose_secret()));
            written.map_err(unavailable)?;
        }

        command.arg("--config").arg(plan.config);
        command.arg("--socket").arg(socket(self.socket_dir(), name));
        command.arg("--credentials").arg(credentials);
        command.arg("--state").arg(state);
        // If systemd runs us, what it passed is not meant for them.
        for variable in ["NOTIFY_SOCKET", "LISTEN_FDS", "JOURNAL_STREAM"] {
            command.env_remove(variable);
        }
        let process = match plan.logs.map(|logs| logs.join(format!("{name}.log"))) {
            Some(log) => Process::spawn_logged(&title, &mut command, &log),
            None => Process::spawn(&title, command.stdout(io::stderr())),
        };
        process.map_err(unavailable)
    }
}

impl Drop for Daemons {
    /// SIGTERM first, so that a write that is under way can finish.
    fn drop(&mut self) {
        std::thread::scope(|scope| {
            for process in &mut self.processes {
                scope.spawn(|| process.terminate());
            }
        });
    }
}

fn socket(folder: &Path, capability: &str) -> PathBuf {
    folder.join(format!("{capability}.sock"))
}

/// The folder of the running executable, where Orga's other programs are.
pub fn programs_folder() -> Result<PathBuf> {
    let mut path = env::current_exe().map_err(unavailable)?;
    path.pop();
    Ok(path)
}

/// One of Orga's programs. Never one from `PATH`, which may be another version.
pub fn program(name: &str) -> Result<PathBuf> {
    let path = programs_folder()?.join(name);
    if !path.is_file() {
        let error = Code::Unavailable.because(format!("{} is missing", path.display()));
        return Err(
            error.hint("Keep all of Orga's programs in one folder, as `cargo install` does.")
        );
    }
    Ok(path)
}

/// A temporary folder that only this user can enter: in memory, if there is a place for that.
pub fn private_folder() -> Result<Folder> {
    let in_memory = env::var_os("XDG_RUNTIME_DIR").filter(|folder| !folder.is_empty());
    let folder = in_memory.and_then(|folder| Folder::new_in(folder).ok());
    folder.map_or_else(|| Folder::new_in(env::temp_dir()).map_err(unavailable), Ok)
}

/// Creates a folder, and those above it, for this user alone.
pub fn create_private(folder: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.map_err(|error| unavailable(error).within(format!("cannot create {}", folder.display())))
}
