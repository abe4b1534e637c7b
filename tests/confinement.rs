//! Each daemon confines itself, with no help from systemd.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use orga_testbed::Process;
use serde_json::{Value, json};

use crate::support::daemons::program;
use crate::support::{CAPABILITIES, STRANGER, World, mail};

/// Whether Landlock has TCP rules here, by the kernel's own word.
pub fn kernel_limits_ports() -> bool {
    let version = format!(
        "syscall({}, 0, 0, 1)",
        nix::libc::SYS_landlock_create_ruleset
    );
    let mut perl = Command::new("perl");
    perl.args(["-e", &format!("exit({version} < 4)")]);
    perl.status().unwrap().success()
}

/// What `status` has to say on this kernel.
pub fn expected_sandbox() -> Value {
    json!({"landlock": kernel_limits_ports(), "seccomp": true})
}

#[test]
fn every_thread_of_every_daemon_is_confined() {
    let world = World::new();
    world.deliver([mail()]);
    // These leave helper threads behind.
    world.ok("mail-read", &["search"]);
    world.ok("calendar", &["events"]);

    for name in CAPABILITIES {
        assert_eq!(world.ok(name, &["status"])["sandbox"], expected_sandbox());

        let threads = fs::read_dir(format!("/proc/{}/task", world.pid(name))).unwrap();
        // A helper thread may end meanwhile.
        let statuses: Vec<_> = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok())
            .collect();
        assert!(!statuses.is_empty());
        for status in statuses {
            assert!(status.contains("NoNewPrivs:\t1\nSeccomp:\t2\n"), "{status}");
        }
    }
}

#[test]
fn a_daemon_without_root_hides_its_memory_shows_its_status_and_removes_its_socket() {
    let world = World::new();
    let own_uid = nix::unistd::geteuid();
    let uid = if own_uid.is_root() {
        STRANGER
    } else {
        own_uid.as_raw()
    };
    let as_the_user = |command: &mut Command| {
        if own_uid.is_root() {
            command.uid(uid).gid(uid);
        }
    };
    let config = world.write("own/orga.toml", "timezone = \"UTC\"");
    std::os::unix::fs::chown(world.path("own"), Some(uid), None).unwrap();
    // By descriptor, since that user may be shut out of the folders above the program.
    let file = File::open(program("orga-write-preview-daemon")).unwrap();
    let mut command = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()));
    command.args(["--config", &config, "--socket", "relative.sock"]);
    as_the_user(command.current_dir(world.path("own")));
    let log = world.path("own.log");
    let mut daemon = Process::spawn_logged("write-preview", &mut command, log.as_ref()).unwrap();
    let is_ready = || fs::read_to_string(&log).unwrap().contains("is ready");
    daemon.wait_until(is_ready).unwrap();

    let can_open = |path: String| {
        let mut head = Command::new("head");
        as_the_user(head.args(["-c0", &path]));
        head.output().unwrap().status.success()
    };
    assert!(can_open(format!("/proc/{}/status", daemon.id())));
    assert!(can_open("/proc/self/mem".to_owned()));
    assert!(!can_open(format!("/proc/{}/mem", daemon.id())));
    // The kernel hands the files of a process that is not dumpable to root.
    let memory = fs::metadata(format!("/proc/{}/mem", daemon.id())).unwrap();
    assert_ne!(memory.uid(), uid);

    let socket = world.path("own/relative.sock");
    UnixStream::connect(&socket).unwrap();
    assert!(daemon.terminate().unwrap().success());
    assert!(!Path::new(&socket).exists());
}
