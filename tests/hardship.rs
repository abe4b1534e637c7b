//! A full disk, a renumbered folder, a reply without end, and a caller who hogs connections.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::process::Command;
use std::time::Duration;

use orga_testbed::wire::HttpMessage;
use orga_testbed::{Listener, MailApp};
use serde_json::json;

use crate::support::calls::Reply;
use crate::support::*;

/// A way to leave a daemon no room for its state.
#[derive(Clone, Copy)]
pub enum Disk {
    /// A small file system that only the daemon sees.
    Small,
    /// A limit on the size of its files, which needs no privilege.
    Limited,
}

impl Disk {
    pub fn available() -> Self {
        let mount = ["--mount", "mount", "-t", "tmpfs", "none", "/tmp"];
        let trial = Command::new("unshare").args(mount).output();
        match trial {
            Ok(trial) if trial.status.success() => Self::Small,
            _ => {
                orga_testbed::skip("cannot mount a tmpfs");
                Self::Limited
            }
        }
    }

    pub fn start(self, world: &World, name: &str) {
        let (shell, prelude): (&[&str], _) = match self {
            Self::Small => (
                &["unshare", "--mount", "sh"],
                r#"mount -t tmpfs -o size=1m none "$0""#,
            ),
            // The log is a file too, and would be under the same limit.
            Self::Limited => (&["sh"], "trap '' XFSZ && exec 2>/dev/null"),
        };
        world.start_through(name, |daemon| {
            let mut command = Command::new(shell[0]);
            command.args(&shell[1..]);
            command.args([
                "-c",
                &format!(r#"{prelude} && exec "$@""#),
                &world.state(name),
            ]);
            command.arg(daemon.get_program()).args(daemon.get_args());
            command
        });
    }

    pub fn set_full(self, world: &World, name: &str, is_full: bool) {
        let pid = world.pid(name).to_string();
        let filler = format!("/proc/{pid}/root{}/filler", world.state(name));
        match self {
            Self::Small if is_full => {
                let filled = io::copy(&mut io::repeat(1), &mut File::create(filler).unwrap());
                assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
            }
            Self::Small => fs::remove_file(filler).unwrap(),
            Self::Limited => {
                let size = if is_full {
                    "--fsize=0:"
                } else {
                    "--fsize=unlimited:"
                };
                let status = Command::new("prlimit").args(["--pid", &pid, size]).status();
                assert!(status.unwrap().success());
            }
        }
    }

    /// `write` adds one to `count` while there is room, and is refused while there is none.
    fn check(
        self,
        world: &World,
        name: &str,
        write: impl Fn() -> Reply,
        count: impl Fn() -> usize,
    ) {
        self.start(world, name);
        self.set_full(world, name, true);
        let refusal = write();
        assert_eq!((refusal.code(), count()), ("unavailable", 0));
        assert!(text(&refusal.json["error"]["hint"]).contains("space on its disk"));
        world.ok(name, &["status"]);

        self.set_full(world, name, false);
        write().ok();
        assert_eq!(count(), 1);
    }
}

#[test]
fn without_room_for_the_journal_no_event_is_written() {
    for disk in [Disk::available(), Disk::Limited] {
        let world = World::new();
        let event = json!({"collection": PUBLIC, "summary": "Dentist", "start": "tomorrow"});
        let create = || world.wire("calendar-write", "create", event.clone());
        disk.check(&world, "calendar-write", create, || {
            world.stored_events(PUBLIC).len()
        });
    }
}

#[test]
fn without_room_for_its_key_no_draft_is_saved() {
    for disk in [Disk::available(), Disk::Limited] {
        let world = World::new();
        let draft = json!({"to": [OWNER], "body": "Hi", "key": "k"});
        let create = || world.wire("mail-draft", "create", draft.clone());
        disk.check(&world, "mail-draft", create, || world.drafts().len());
    }
}

#[test]
fn after_a_new_uidvalidity_the_owners_draft_is_not_taken_for_ours_at_the_same_uid() {
    let world = World::new();
    let id = world.draft(&[]);
    let (ours, mut app) = (world.drafts().remove(0), world.mail_app());
    app.run(&format!("DELETE {}", MailApp::quote(DRAFTS)))
        .unwrap();
    app.create(DRAFTS).unwrap();
    let edited = ours.text().replace("\r\n\r\nOne", "\r\n\r\nMine");
    let uid = app.append(DRAFTS, &[Flag::Draft], edited.as_bytes());
    assert_eq!(uid.unwrap(), ours.uid);

    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "conflict"
    );
    assert_eq!(world.drafts()[0].text(), edited);
}

/// A calendar server that begins an answer, and then sends `piece` again and again.
fn endless(piece: String, pause: Duration) -> Listener {
    let serve = move |mut stream: &std::net::TcpStream| {
        HttpMessage::read(&mut BufReader::new(stream))?;
        stream.write_all(b"HTTP/1.1 207 Multi-Status\r\n\r\n<multistatus xmlns=\"DAV:\">")?;
        loop {
            stream.write_all(piece.as_bytes())?;
            std::thread::sleep(pause);
        }
    };
    Listener::start(serve).unwrap()
}

#[test]
fn a_calendar_reply_that_never_ends_is_given_up_whether_it_drips_or_floods() {
    for (piece, pause, seconds, code) in [(1, 50, 1, "unavailable"), (1 << 16, 0, 100, "too_large")]
    {
        let server = endless("x".repeat(piece), Duration::from_millis(pause));
        let mut world = World::new();
        world.set("limits.timeout_seconds", seconds);
        world.set(
            "calendar.main.url",
            format!("http://127.0.0.1:{}/", server.port()),
        );

        assert_eq!(world.error("calendar", &["events"]), code);
        let delete = ["delete", "--collection", PUBLIC, "--uid", "u"];
        assert_eq!(world.error("calendar-write", &delete), code);
        assert!(world.peak_memory_mib("calendar") < 100);
    }
}

#[test]
fn one_users_idle_and_half_sent_connections_hold_up_no_other_user() {
    if skipped_without_root() {
        return;
    }
    let mut world = World::new();
    world.set("limits.timeout_seconds", 600);
    // The first is so large that it holds its user's turn for large requests.
    let beginnings = [400_000].into_iter().chain([0, 10].repeat(200));
    let hog = beginnings.map(|length| {
        let mut connection = world.connect("mail-draft");
        connection.send(" ".repeat(length));
        connection
    });
    let _held = Vec::from_iter(hog);

    let large = json!({"to": [OWNER], "body": "Hello\n".repeat(100_000)});
    world.wire_as(AGENT, "mail-draft", "create", large).ok();
    assert!(world.peak_memory_mib("mail-draft") < 60);
}
