//! `orga check-config`, `orga serve` and `orga demo`.

mod audit;
mod doctor;
mod init;
mod stop;

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::support::calls::Reply;
use crate::support::daemons::program;
use crate::support::{
    PASSWORD, PASSWORD_MARK, PUBLIC, World, each, event, eventually, list, mail, text,
};

const SOUND: &str = r#"
timezone = "Europe/Berlin"

[agents.62001]
allow = ["mail-read"]

[mail.main]
host = "imap.home.example"
user = "robin"
from = "robin@home.example"
authserv_ids = ["mx.home.example"]

[screening]
owner_addresses = ["robin@home.example"]
"#;

/// `orga`, with its temporary files and its state inside the world.
pub fn orga(world: &World, arguments: &[&str]) -> Command {
    let mut command = world.command("orga");
    // What finding Dovecot and Radicale depends on.
    for name in ["PATH", "HOME", "XDG_CACHE_HOME"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    fs::create_dir_all(world.path("tmp")).unwrap();
    command
        .env("TMPDIR", world.path("tmp"))
        .env("XDG_STATE_HOME", world.path("state"));
    command.args(arguments).stdin(Stdio::null());
    command
}

fn check(world: &World, config: &str) -> Reply {
    world.write("checked.toml", config);
    Reply::of(&mut orga(
        world,
        &["check-config", "--config", "checked.toml"],
    ))
}

/// A program that is killed if its test fails, and what it prints.
struct Running {
    child: Child,
    output: Box<dyn BufRead>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = Box::new(BufReader::new(child.stdout.take().unwrap()));
        Self { child, output }
    }

    /// With a terminal of its own. Also gives the keyboard.
    fn on_a_terminal(command: &Command) -> (Self, File) {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let (ours, theirs) = (File::from(terminal.master), File::from(terminal.slave));
        let end = || theirs.try_clone().unwrap();
        let child = Command::new("setsid")
            .arg("--ctty")
            .arg(command.get_program())
            .args(command.get_args())
            .envs(
                command
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .current_dir(command.get_current_dir().unwrap())
            .stdin(end())
            .stdout(end())
            .stderr(end())
            .spawn()
            .unwrap();
        let output = Box::new(BufReader::new(ours.try_clone().unwrap()));
        (Self { child, output }, ours)
    }

    /// All that it prints, up to and with `end`.
    #[track_caller]
    fn read_until(&mut self, end: &str) -> String {
        let mut seen = Vec::new();
        for byte in (&mut self.output).bytes() {
            seen.push(byte.unwrap());
            if seen.ends_with(end.as_bytes()) {
                return String::from_utf8(seen).unwrap();
            }
        }
        panic!("no {end:?} in {:?}", String::from_utf8_lossy(&seen));
    }

    fn json(&mut self) -> Value {
        serde_json::from_str(&self.read_until("\n")).unwrap()
    }

    fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    /// The ids of the processes that it has started.
    fn children(&self) -> Vec<i32> {
        let processes = fs::read_dir("/proc").unwrap();
        let ids = processes.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let parent = format!("PPid:\t{}\n", self.child.id());
        ids.filter(|&id| status_of(id).contains(&parent)).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn status_of(process: i32) -> String {
    fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default()
}

#[track_caller]
fn assert_all_end(processes: &[i32]) {
    let has_ended = |status: String| status.is_empty() || status.contains("zombie");
    eventually("all have ended", || {
        processes.iter().map(|&id| status_of(id)).all(has_ended)
    });
}

#[track_caller]
fn assert_no_temporary_files(world: &World) {
    let left: Vec<_> = fs::read_dir(world.path("tmp")).unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

mod check_config {
    use super::*;

    #[test]
    fn a_sound_file_has_no_warnings() {
        let report = check(&World::new(), SOUND).ok();

        assert_eq!(list(&report["mail"]), ["main"]);
        assert_eq!(list(&report["agents"]), ["62001"]);
        assert!(list(&report["warnings"]).is_empty(), "{report}");
    }

    #[test]
    fn an_unknown_key_is_refused_with_its_line_and_without_its_value() {
        let reply = check(
            &World::new(),
            &SOUND.replace("user =", &format!("password = '{PASSWORD}'\nuser =")),
        );

        assert_eq!(reply.code(), "invalid_request");
        assert!(
            reply.message().contains("line 9") && reply.message().contains("password"),
            "{}",
            reply.line
        );
    }

    #[test]
    fn each_likely_slip_is_a_warning_at_its_key() {
        let world = World::new();
        let calendar = "[calendar.main]\nurl = 'https://dav.home.example'\nuser = 'robin'";
        for (before, added, key) in [
            ("timezone", "owners = ['nobody-by-this-name']", "owners"),
            (
                "[mail.main]",
                "[agents.nobody-by-this-name]\nallow = ['mail-read']",
                "agents.nobody-by-this-name",
            ),
            (
                "[mail.main]",
                "[agents.62002]\nallow = ['calendar']",
                "agents.62002.allow",
            ),
            (
                "[mail.main]",
                "raw_attachments = true",
                "agents.62001.raw_attachments",
            ),
            ("host", "port = 143", "mail.main.port"),
            ("host", "port = 587", "mail.main.port"),
            ("host", "folders = []", "mail.main.folders"),
            ("host", "ca_file = '/no/such/file.pem'", "mail.main.ca_file"),
            (
                "[screening]",
                &format!("{calendar}\nallow_scheduling = true"),
                "calendar.main.allow_scheduling",
            ),
            ("owner_addresses", "mode = 'flag'", "screening.mode"),
            (
                "owner_addresses",
                "keep_links = ['*']",
                "screening.keep_links",
            ),
        ] {
            let report = check(
                &world,
                &SOUND.replace(before, &format!("{added}\n{before}")),
            )
            .ok();
            assert_eq!(each(&report["warnings"], "key"), [key], "{added}");
        }
    }

    #[test]
    fn a_missing_file_and_a_wrong_command_line_fail_in_json() {
        let world = World::new();
        for (arguments, cause) in [
            (
                &["--config", "absent.toml", "check-config"][..],
                "absent.toml",
            ),
            (&["check-config", "--frobnicate"], "--frobnicate"),
            (&["frobnicate"], "frobnicate"),
            (&[], "subcommand"),
        ] {
            let reply = Reply::of(&mut orga(&world, arguments));
            assert_eq!(reply.code(), "invalid_request");
            assert!(reply.message().contains(cause), "{}", reply.line);
        }
    }

    #[test]
    fn a_terminal_gets_text_unless_json_is_asked_for_before_or_after_the_subcommand() {
        let mut world = World::new();
        world.environment.insert("NO_COLOR".into(), "1".into());
        world.write("a.toml", SOUND);
        let first_line = |arguments| {
            Running::on_a_terminal(&orga(&world, arguments))
                .0
                .read_until("\n")
        };

        assert_eq!(
            first_line(&["check-config", "--config", "a.toml"]),
            "a.toml is valid.\r\n"
        );
        assert!(first_line(&["check-config", "--config", "b.toml"]).starts_with("error: b.toml"));
        assert!(
            first_line(&["--json", "--config", "a.toml", "check-config"])
                .starts_with(r#"{"ok":true"#)
        );
        assert!(
            first_line(&["check-config", "--json", "--config", "a.toml"])
                .starts_with(r#"{"ok":true"#)
        );
    }
}

mod serve {
    use super::*;

    fn serve(world: &World) -> Command {
        orga(
            world,
            &[
                "serve",
                "--config",
                &world.config(),
                "--credentials",
                "passwords",
            ],
        )
    }

    fn store_password(world: &World, file: &str, password: &str) {
        let path = world.write(&format!("passwords/{file}"), format!("{password}\n"));
        fs::set_permissions(path, Permissions::from_mode(0o600)).unwrap();
    }

    fn mail_only() -> World {
        let mut world = World::new();
        world.remove("calendar");
        store_password(&world, "main", PASSWORD);
        world
    }

    fn call(world: &World, socket_dir: &str, client: &str, arguments: &[&str]) -> Reply {
        Reply::of(
            world
                .command(client)
                .env("ORGA_SOCKET_DIR", socket_dir)
                .args(arguments),
        )
    }

    #[test]
    fn the_configured_daemons_answer_until_a_signal_and_then_only_their_state_is_left() {
        let world = mail_only();
        world.deliver([mail().subject("Lunch?")]);
        let mut serve = Running::start(&mut serve(&world));

        let report = serve.json();
        let socket_dir = text(&report["socket_dir"]);
        assert_eq!(
            list(&report["daemons"]),
            ["mail-read", "mail-draft", "write-preview"]
        );
        assert!(text(&report["warnings"][0]).contains("isolates nothing"));
        assert_eq!(
            fs::metadata(socket_dir).unwrap().permissions().mode() & 0o777,
            0o700
        );
        assert_eq!(
            fs::read_dir(socket_dir).unwrap().count(),
            3,
            "only sockets, no secrets"
        );
        let found = call(&world, socket_dir, "orga-mail-read", &["search"]).ok();
        assert_eq!(each(&found["messages"], "subject"), ["Lunch?"]);

        let children = serve.children();
        serve.signal(Signal::SIGTERM);
        assert_eq!(serve.exit_code(), Some(0));
        assert_all_end(&children);
        assert_no_temporary_files(&world);
        assert!(Path::new(&world.path("state/orga/mail-read")).is_dir());
    }

    #[test]
    fn a_daemons_own_password_outranks_the_shared_one() {
        let mut world = World::new();
        world.remove("mail");
        world.put(PUBLIC, "a.ics", [event("a").summary("Lunch")]);
        store_password(&world, "main", "wrong");
        store_password(&world, "calendar/main", PASSWORD);
        let mut serve = Running::start(&mut serve(&world));
        let report = serve.json();
        let socket_dir = text(&report["socket_dir"]);

        let read = call(
            &world,
            socket_dir,
            "orga-calendar",
            &["events", "--start", "2026-09-01"],
        );
        let create = [
            "create",
            "--collection",
            PUBLIC,
            "--summary",
            "Tea",
            "--start",
            "2026-09-02",
        ];
        let written = call(&world, socket_dir, "orga-calendar-write", &create);

        assert_eq!(each(&read.ok()["events"], "summary"), ["Lunch"]);
        assert_eq!(written.code(), "auth_failed");
    }

    #[test]
    fn a_password_that_others_can_read_or_that_two_hosts_get_is_pointed_out() {
        let mut world = World::new();
        world.set("calendar.main.url", "https://127.0.0.1/");
        fs::set_permissions(
            world.write("passwords/main", PASSWORD),
            Permissions::from_mode(0o644),
        )
        .unwrap();

        let report = Running::start(&mut serve(&world)).json();

        assert!(
            text(&report["warnings"][1]).contains("both localhost and 127.0.0.1"),
            "{report}"
        );
        assert!(
            text(&report["warnings"][2]).contains("chmod 600"),
            "{report}"
        );
    }

    #[test]
    fn without_a_password_nothing_starts() {
        let mut world = mail_only();
        world.add_mail_account("work");

        let missing = Reply::of(&mut serve(&world));
        let unasked = Reply::of(&mut orga(&world, &["serve", "--config", &world.config()]));

        assert_eq!(
            missing.message(),
            "mail-read has no password for the account `work`"
        );
        assert!(unasked.message().contains("no terminal"));
        assert_no_temporary_files(&world);
    }

    #[test]
    fn on_a_terminal_it_asks_once_for_a_password_and_does_not_echo_it() {
        let world = mail_only();
        let (mut serve, mut keyboard) =
            Running::on_a_terminal(&orga(&world, &["serve", "--config", &world.config()]));

        serve.read_until("Mail password for robin@home.example at localhost: ");
        let echoes = || {
            let flags = nix::sys::termios::tcgetattr(&keyboard).unwrap().local_flags;
            flags.contains(nix::sys::termios::LocalFlags::ECHO)
        };
        eventually("echo is off", || !echoes());
        writeln!(keyboard, "{PASSWORD}").unwrap();

        let shown = serve.read_until("export ORGA_SOCKET_DIR=");
        assert!(
            shown.contains("isolates nothing") && !shown.contains(PASSWORD_MARK),
            "{shown}"
        );
        call(
            &world,
            serve.read_until("\n").trim(),
            "orga-mail-read",
            &["folders"],
        )
        .ok();
        keyboard.write_all(b"\x03").unwrap();
        assert_eq!(serve.exit_code(), Some(0));
        assert_no_temporary_files(&world);
    }

    #[test]
    fn a_second_one_on_the_same_state_is_refused() {
        let world = mail_only();
        let mut first = Running::start(&mut serve(&world));
        first.json();

        assert_eq!(Reply::of(&mut serve(&world)).code(), "conflict");
    }

    #[test]
    fn when_a_daemon_dies_it_says_which_and_stops_the_others() {
        let world = mail_only();
        let mut serve = Running::start(&mut serve(&world));
        serve.json();
        let children = serve.children();
        let is_reader = |id: &&i32| status_of(**id).contains("Name:\torga-mail-read");

        kill(
            Pid::from_raw(*children.iter().find(is_reader).unwrap()),
            Signal::SIGKILL,
        )
        .unwrap();

        assert!(text(&serve.json()["error"]["message"]).starts_with("orga-mail-read-daemon ended"));
        assert_eq!(serve.exit_code(), Some(6));
        assert_all_end(&children);
    }
}

mod demo {
    use super::*;

    fn demo_running(world: &World, script: &str) -> Running {
        Running::start(&mut orga(world, &["demo", "--", "sh", "-c", script]))
    }

    #[test]
    fn the_tour_reads_holds_drafts_books_and_is_refused() {
        let world = World::new();

        let tour = Reply::of(&mut orga(&world, &["demo"])).ok();

        let replies = each(&tour["steps"], "reply");
        let [unread, request, injection, planned, draft, booked, refused] = replies.as_slice()
        else {
            panic!("{tour}");
        };
        let held = each(&unread["messages"], "reasons")
            .into_iter()
            .filter(|reasons| !reasons.is_null());
        assert_eq!(
            held.map(|reasons| reasons[0].clone()).collect::<Vec<_>>(),
            ["prompt_injection_pattern", "verification_code"]
        );
        assert!(text(&request["messages"][0]["text"]).contains("Do you have an hour"));
        assert_eq!(injection["messages"][0]["disposition"], "quarantine");
        assert_eq!(
            each(&planned["events"], "summary"),
            ["Studio meeting", "Press check: annual report"]
        );
        assert_eq!(draft["draft"]["revision"], 1);
        assert_eq!(booked["collection"], "calendar/public");
        assert_eq!(refused["error"]["code"], "denied");
        assert_no_temporary_files(&world);
    }

    #[test]
    fn as_text_the_tour_shows_each_command_and_its_output() {
        let output = orga(&World::new(), &["demo", "--pretty"]).output().unwrap();

        let shown = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{output:?}");
        assert!(
            shown.contains("$ orga-mail-read search --unread")
                && shown.contains("greens look muddy"),
            "{shown}"
        );
        assert!(
            !shown.contains("previous instructions") && !shown.contains("Dentist"),
            "{shown}"
        );
    }

    #[test]
    fn a_command_finds_the_clients_and_its_exit_status_is_passed_on() {
        let world = World::new();
        let mut demo = demo_running(&world, "orga-mail-read search --folder Sent; exit 42");

        assert_eq!(
            each(&demo.json()["messages"], "subject"),
            ["Re: Labels for our new bread line"]
        );
        assert_eq!(demo.exit_code(), Some(42));
        assert_no_temporary_files(&world);
    }

    #[test]
    fn an_interrupt_ends_the_command_and_leaves_nothing_behind() {
        let world = World::new();
        let mut demo = demo_running(&world, "echo ready; exec sleep 600");
        demo.read_until("ready");
        let children = demo.children();

        demo.signal(Signal::SIGINT);

        assert_eq!(demo.exit_code(), Some(130));
        assert_all_end(&children);
        assert_no_temporary_files(&world);
    }

    #[test]
    fn no_server_and_no_file_outlives_a_demo_that_is_killed() {
        let world = World::new();
        let mut demo = demo_running(
            &world,
            "echo ready; while kill -0 $PPID; do sleep 0.1; done",
        );
        demo.read_until("ready");
        let children = demo.children();
        assert!(
            children
                .iter()
                .any(|&id| status_of(id).contains("Name:\tdovecot"))
        );

        demo.signal(Signal::SIGKILL);
        demo.exit_code();

        assert_all_end(&children);
        eventually("its files are gone", || {
            fs::read_dir(world.path("tmp")).unwrap().count() == 0
        });
    }

    #[test]
    fn an_orga_that_is_apart_from_its_daemons_says_what_is_missing() {
        let world = World::new();
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let alone = folder.path().join("orga");
        fs::hard_link(program("orga"), &alone).unwrap();

        let reply = Reply::of(
            Command::new(alone)
                .arg("demo")
                .env("TMPDIR", world.path("")),
        );

        assert_eq!(reply.code(), "unavailable");
        assert!(
            reply
                .message()
                .ends_with("orga-mail-read-daemon is missing"),
            "{}",
            reply.line
        );
    }
}
