//! What every daemon does, whatever it is for.

use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Command;
use std::thread;

use serde_json::json;

use crate::support::calls::Reply;
use crate::support::daemons::program;
use crate::support::*;

const CREATE: [&str; 5] = ["create", "--to", "a@partner.example", "--body", "Hi"];

#[test]
fn a_caller_gets_only_what_was_granted() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    world.call_as(READER, "mail-read", &["folders"]).ok();
    world.call_as(AGENT, "mail-draft", &["list"]).ok();

    assert_eq!(
        world.call_as(READER, "mail-draft", &["list"]).code(),
        "denied"
    );
    for name in CAPABILITIES {
        assert_eq!(world.call_as(STRANGER, name, &["status"]).code(), "denied");
    }
}

#[test]
fn an_agent_never_reaches_an_account_that_it_was_not_given() {
    if skipped_without_root() {
        return;
    }
    let mut world = World::new();
    world.add_mail_account("work");
    world.set(&format!("agents.{AGENT}.accounts"), ["work"]);
    world.deliver([mail()]);
    let private = world.newest_ref();
    let agent = |arguments: &[&str]| world.call_as(AGENT, "mail-read", arguments);

    assert_eq!(each(&agent(&["status"]).ok()["accounts"], "name"), ["work"]);
    assert_eq!(agent(&["search"]).ok()["messages"], json!([]));
    assert_eq!(agent(&["search", "--account", "main"]).code(), "denied");
    assert_eq!(agent(&["show", &private]).code(), "denied");
    world.call_as(AGENT, "mail-draft", &CREATE).ok();
    assert!(world.drafts().is_empty());
}

#[test]
fn status_contacts_no_server() {
    let mut world = World::new();
    // The index would fill by itself.
    world.set("mail.main.index", false);
    let status = world.ok("mail-read", &["status"]);

    assert_eq!(status["accounts"][0]["folders"], json!(["*"]));
    assert_eq!(
        (&status["timezone"], &status["owner"]),
        (&json!("Europe/Berlin"), &json!(true))
    );
    assert_eq!(status["limits"]["timeout_seconds"], 30);
    assert_eq!(world.imap().traffic().connections, 0);
}

#[test]
fn the_stop_file_refuses_writes_and_not_reads() {
    let world = World::new();
    let id = world.draft(&[]);
    let stop_file = world.write("STOP", "");

    assert_eq!(world.error("mail-draft", &CREATE), "denied");
    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id]),
        "denied"
    );
    assert_eq!(world.shown_draft(&id)["body"], "One");
    assert_eq!(world.ok("mail-draft", &["status"])["stopped"], true);

    std::fs::remove_file(stop_file).unwrap();
    world.ok("mail-draft", &CREATE);
}

#[test]
fn a_stop_file_that_cannot_be_checked_refuses_writes() {
    let mut world = World::new();
    world.set("stop_file", world.write("a-file", "") + "/STOP");
    assert!(
        world
            .call("mail-draft", &CREATE)
            .message()
            .contains("cannot be checked")
    );
}

#[test]
fn only_writes_that_go_out_count_against_the_hourly_limit() {
    let mut world = World::new();
    world.set("limits.writes_per_hour", 2);
    let id = world.draft(&[]);
    assert_eq!(
        world.error("mail-draft", &["delete", "--id", &id, "--revision", "9"]),
        "conflict"
    );
    world.draft(&[]);

    assert_eq!(world.error("mail-draft", &CREATE), "rate_limited");
    assert_eq!(list(&world.ok("mail-draft", &["list"])["drafts"]).len(), 2);
}

#[test]
fn requests_are_limited_by_the_minute() {
    let mut world = World::new();
    world.set("limits.requests_per_minute", 2);
    let mut connection = world.connect("write-preview");
    connection.request("status", json!({})).ok();
    connection.request("status", json!({})).ok();
    assert_eq!(
        connection.request("status", json!({})).code(),
        "rate_limited"
    );
}

#[test]
fn nonsense_costs_one_answer() {
    let world = World::new();
    let deep = format!(
        "{{\"v\":1,\"op\":\"search\",\"args\":{}\n",
        "[".repeat(100_000)
    );
    let mut connection = world.connect("mail-read");
    for line in [
        &b"\xff\xfe\n"[..],
        b"\n",
        deep.as_bytes(),
        b"{\"v\":1,\"op\":\"send\"}\n",
    ] {
        connection.send(line);
        assert_eq!(connection.reply().code(), "invalid_request");
    }
    connection.request("status", json!({})).ok();

    connection.send(vec![b'x'; 32 << 20]);
    assert_eq!(connection.reply().code(), "too_large");
    assert!(connection.is_closed());
    world.ok("mail-read", &["status"]);
}

#[test]
fn a_request_that_never_ends_is_given_up() {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 1);
    let mut connection = world.connect("write-preview");
    connection.send(r#"{"v":1,"#);
    assert_eq!(connection.reply().code(), "unavailable");
    assert!(connection.is_closed());
}

#[test]
fn idle_connections_give_way_to_new_ones() {
    let world = World::new();
    let mut idle: Vec<_> = (0..300).map(|_| world.connect("write-preview")).collect();

    world.ok("write-preview", &["status"]);
    assert!(idle[0].is_closed());
    idle[299].request("status", json!({})).ok();
}

#[test]
fn each_request_leaves_one_audit_record_at_any_log_level() {
    let mut world = World::new();
    world.environment.insert("RUST_LOG".into(), "error".into());
    world.search(&[]);
    world.error("mail-read", &["search", "--folder", "Nowhere"]);
    world.wire("mail-read", "Wombat", json!({})).code();

    let log = world.log("mail-read");
    let expected = [
        ("search", "ok"),
        ("search", "not_found"),
        ("unknown", "invalid_request"),
    ];
    assert_eq!(log.lines().count(), expected.len(), "{log}");
    for (record, (operation, outcome)) in log.lines().zip(expected) {
        assert!(
            record.contains(&format!(r#"operation="{operation}" outcome="{outcome}""#)),
            "{record}"
        );
        assert!(
            record.contains(" uid=") && record.contains(" milliseconds="),
            "{record}"
        );
    }
}

#[test]
fn a_shutdown_lets_a_write_finish() {
    let world = World::new();
    world.draft(&[]);
    world.imap().reset();
    world.imap().delay(std::time::Duration::from_millis(500));

    thread::scope(|scope| {
        let saving = scope.spawn(|| world.ok("mail-draft", &CREATE));
        eventually("the draft is on its way", || {
            world.imap().sent().contains("APPEND")
        });
        assert!(world.stop("mail-draft").success());
        saving.join().unwrap();
    });
    assert_eq!(world.drafts().len(), 2);
    assert!(!std::fs::exists(world.socket("mail-draft")).unwrap());
}

#[test]
fn a_socket_is_replaced_only_if_it_is_stale() {
    let world = World::new();
    let refusal = || {
        let output = world.daemon_command("write-preview").output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let file = world.write("write-preview.sock", "precious");
    assert!(refusal().contains("not a socket"));
    std::fs::remove_file(file).unwrap();

    world.start("write-preview");
    assert!(refusal().contains("another daemon"));
    world.restart("write-preview");
    world.ok("write-preview", &["status"]);
}

#[test]
fn a_daemon_takes_its_socket_and_folders_from_systemd() {
    let world = World::new();
    let socket = OwnedFd::from(UnixListener::bind(world.socket("mail-read")).unwrap());
    let notified = UnixDatagram::bind(world.path("notify")).unwrap();
    world.write("credentials/secret_main", PASSWORD);
    let mut daemon = Command::new("sh")
        .args([
            "-c",
            r#"LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null"#,
            "sh",
        ])
        .arg(program("orga-mail-read-daemon"))
        .args(["--config", &world.config_for("mail-read")])
        .env("NOTIFY_SOCKET", world.path("notify"))
        .env("CREDENTIALS_DIRECTORY", world.path("credentials"))
        .env("STATE_DIRECTORY", world.path("state"))
        .stdin(socket)
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();

    let reply = Reply::of(world.command("orga-mail-read").arg("folders"));
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    assert_eq!(reply.ok()["folders"][0]["name"], "INBOX");
    let mut message = [0; 64];
    notified.recv(&mut message).unwrap();
    assert!(message.starts_with(b"READY=1"));
}

#[test]
fn a_missing_secret_fails_only_its_own_account() {
    let mut world = World::new();
    world.add_mail_account("work");
    world.secrets.remove("work");

    let refused = world.call("mail-read", &["folders", "--account", "work"]);
    assert_eq!(refused.code(), "auth_failed");
    assert!(refused.line.contains("secret_work"));
    world.ok("mail-read", &["folders", "--account", "main"]);
}
