//! A real systemd in a container, and commands in it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::Duration;

use nix::sched::{CloneFlags, setns};
use orga_testbed::{Folder, Process, programs, skip};

/// While it runs, the thread that booted it is in its network. So the servers that a test starts
/// are on the container's loopback, and nothing else can be reached.
pub struct Container {
    init: String,
    own_network: File,
    // In the order in which they have to go.
    _nspawn: Process,
    _cgroup: Cgroup,
    _scratch: Folder,
}

impl Container {
    /// Boots one that has `shared` at `/shared`, or says why the test is skipped.
    pub fn boot<'a>(shared: impl FnOnce() -> &'a Path) -> Option<Self> {
        orga_testbed::reset_signals().unwrap();
        let booted =
            Self::try_to_boot(shared).inspect_err(|error| skip(format!("no container: {error}")));
        let container = booted.ok()?;
        container.attempt("systemctl is-system-running --wait");
        let network = File::open(format!("/proc/{}/ns/net", container.init)).unwrap();
        setns(network, CloneFlags::CLONE_NEWNET).unwrap();
        Some(container)
    }

    fn try_to_boot<'a>(shared: impl FnOnce() -> &'a Path) -> io::Result<Self> {
        if !nix::unistd::geteuid().is_root() {
            return Err(io::Error::other("only root can boot one"));
        }
        let system = xtask::container::root();
        if !system.exists() {
            return Err(io::Error::other(
                "`cargo xtask setup` has not fetched a system to boot",
            ));
        }
        let scratch = Folder::new_in("/tmp")?;
        let cgroup = Cgroup::create(scratch.path())?;
        let mut command = Command::new("sh");
        command
            .arg(xtask::root().join("tests/deployed/boot.sh"))
            .args([
                &programs::find("systemd-nspawn")?,
                &cgroup.0,
                &system,
                scratch.path(),
            ])
            .arg(format!("--bind-ro={}:/shared", shared().display()));
        let mut nspawn =
            Process::spawn_logged("systemd-nspawn", &mut command, &scratch.path().join("log"))?;

        let mut init = None;
        nspawn.wait_until(|| {
            init = cgroup.listening_systemd();
            init.is_some()
        })?;
        Ok(Self {
            init: init.unwrap(),
            own_network: File::open("/proc/thread-self/ns/net")?,
            _nspawn: nspawn,
            _cgroup: cgroup,
            _scratch: scratch,
        })
    }

    /// A program in the container, run by root.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--all", "--target", &self.init]);
        command.args([
            "/usr/bin/env",
            "-i",
            "PATH=/usr/sbin:/usr/bin",
            "timeout",
            "120",
        ]);
        command.args(words).stdin(Stdio::null());
        command
    }

    /// The same as another user, with that user's groups.
    pub fn command_as(&self, user: &str, words: &[&str]) -> Command {
        let become_user = ["setpriv", "--reuid", user, "--regid", user, "--init-groups"];
        self.command(&[&become_user, words].concat())
    }

    /// Runs a script as root.
    pub fn attempt(&self, script: &str) -> Output {
        self.command(&["sh", "-ec", script]).output().unwrap()
    }

    /// Runs a script that has to succeed, and gives what it prints.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let output = self.attempt(script);
        let [printed, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{script}\n{printed}{errors}");
        printed.trim().to_owned()
    }

    /// Writes a file, and the folders above it.
    #[track_caller]
    pub fn write(&self, path: &str, text: &str) {
        let script = r#"mkdir -p "${0%/*}"; printf %s "$1" >"$0""#;
        assert!(
            self.command(&["sh", "-ec", script, path, text])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Container {
    /// A failed test shows the end of the journal.
    fn drop(&mut self) {
        if thread::panicking() {
            let journal = self.attempt("journalctl --lines 40 --no-pager").stdout;
            eprintln!("--- journal\n{}", String::from_utf8_lossy(&journal));
        }
        let _ = setns(&self.own_network, CloneFlags::CLONE_NEWNET);
    }
}

/// A cgroup of version 2, which both the hybrid and the unified layout have.
struct Cgroup(PathBuf);

impl Cgroup {
    fn create(namesake: &Path) -> io::Result<Self> {
        let top = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"]
            .map(Path::new)
            .into_iter()
            .find(|top| top.join("cgroup.controllers").exists())
            .ok_or_else(|| io::Error::other("no cgroup2 is mounted"))?;
        let path = top.join(namesake.file_name().unwrap());
        fs::create_dir(&path)
            .map_err(|error| io::Error::other(format!("cannot create a cgroup: {error}")))?;
        Ok(Self(path))
    }

    /// The process id of the container's systemd, once `systemctl` can reach it.
    fn listening_systemd(&self) -> Option<String> {
        let members = fs::read_to_string(self.0.join("payload/init.scope/cgroup.procs")).ok()?;
        let is_first = |pid: &&str| {
            let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
            status
                .lines()
                .any(|line| line.starts_with("NSpid:") && line.ends_with("\t1"))
        };
        let pid = members.lines().find(is_first)?;
        let socket = format!("/proc/{pid}/root/run/systemd/private");
        Path::new(&socket).exists().then(|| pid.to_owned())
    }
}

impl Drop for Cgroup {
    /// Its processes have been killed, and take a moment to go.
    fn drop(&mut self) {
        for _ in 0..200 {
            let mut find = Command::new("find");
            let _ = find.arg(&self.0).args(["-type", "d", "-delete"]).output();
            if !self.0.exists() {
                return;
            }
            thread::sleep(Duration::from_millis(50));
        }
    }
}
