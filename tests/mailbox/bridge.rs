//! The bridge as a process: its port, its files, its end, and the daemon's watchdog.

use std::fs;
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::plain_http::{Bridge, LOCK, response};
use super::*;

const TOKEN: &str = "bridge/.mailbox.token";

fn signal(bridge: &Bridge, signal: Signal) {
    kill(Pid::from_raw(bridge.process.id().cast_signed()), signal).unwrap();
}

#[test]
fn each_start_publishes_a_new_token_and_sigterm_lets_requests_finish() {
    let world = world();
    let crashed = Bridge::start(&world).token.clone();
    let mut bridge = Bridge::start(&world);
    let (port, token) = (bridge.port, bridge.token.clone());
    let read = |name| fs::read_to_string(world.path(name)).unwrap();

    assert!(token != crashed && token.len() == 64 && read(TOKEN) == token);
    let lock = json!({
        "pid": bridge.process.id(), "host": "127.0.0.1", "port": port,
        "url": format!("http://127.0.0.1:{port}"), "token": token,
    });
    assert_eq!(read(LOCK).parse::<Value>().unwrap(), lock);
    for name in [TOKEN, LOCK] {
        let mode = fs::metadata(world.path(name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o640);
    }

    let body = note("a", "b", "Confidential").to_string();
    let mut under_way = bridge.begin("POST /mailbox/send", Some(&token), body.len());
    let mut events = bridge.events();
    let status = fs::read_to_string(format!("/proc/{}/status", bridge.process.id())).unwrap();
    assert!(status.contains("NoNewPrivs:\t1") && status.contains("Seccomp:\t2"));
    signal(&bridge, Signal::SIGTERM);
    assert_eq!(events.chunk(), None);
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
    under_way.write_all(body.as_bytes()).unwrap();
    assert_eq!(response(under_way).status, 201);

    assert!(bridge.process.terminate().unwrap().success());
    assert_eq!(fs::read_dir(world.path("bridge")).unwrap().count(), 0);
    let log = world.log("bridge");
    let printed: Vec<Value> = log.lines().filter_map(|line| line.parse().ok()).collect();
    let started = json!({
        "event": "mailbox_serve_started", "host": "127.0.0.1", "port": port,
        "tokenFile": world.path(TOKEN),
    });
    assert!(printed.ends_with(&[started, json!({"event": "mailbox_serve_stopping"})]));
    let logs = log + &world.log(MAILBOX);
    assert!(!logs.contains(&token) && !logs.contains("Confidential"));
}

#[test]
fn a_busy_port_is_left_for_a_free_one_but_a_busy_folder_is_not_shared() {
    let world = world();
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = busy.local_addr().unwrap().port().to_string();
    let refusal = |more: &[&str]| {
        let mut command = world.command("orga-mailbox-bridge");
        let command = command.args(["--state", "bridge", "--port", &port]);
        let output = command.args(more).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        String::from_utf8(output.stderr).unwrap()
    };

    assert!(refusal(&["--strict-port"]).contains(&port));
    assert!(!fs::exists(world.path(LOCK)).unwrap());

    let bridge = Bridge::start_with(&world, &["--port", &port]);
    assert_ne!(bridge.port.to_string(), port);
    assert!(refusal(&[]).contains("another bridge"));
    assert_eq!(fs::read_to_string(world.path(TOKEN)).unwrap(), bridge.token);
}

#[test]
fn the_bridge_outlasts_the_daemon() {
    let world = world();
    let bridge = Bridge::start(&world);
    let mut events = bridge.events();

    world.kill(MAILBOX);
    assert_eq!(
        bridge.post("query", json!({})).failure(),
        (500, "INTERNAL_ERROR")
    );
    assert_eq!(bridge.post("send", json!({})).status, 400);

    // This request comes while the daemon is still down.
    let body = note("a", "b", "Again").to_string();
    let mut early = bridge.begin("POST /mailbox/send", Some(&bridge.token), body.len());
    early.write_all(body.as_bytes()).unwrap();
    world.start(MAILBOX);
    let sent = response(early).json;
    assert_eq!(events.event().unwrap()["messageId"], sent["id"]);
    assert_eq!(bridge.subjects("query", json!({})), ["Again"]);
}

fn next_status(world: &World) -> String {
    let reply = world.ok(MAILBOX, &["check", "--wait", "90"]);
    let [message] = list(&reply["messages"]) else {
        panic!("{reply}")
    };
    let fields = ["from", "to", "type", "priority"].map(|name| text(&message[name]));
    assert_eq!(fields, ["mailbox-bridge-watchdog", "*", "status", "high"]);
    text(&message["subject"])
        .split(':')
        .next()
        .unwrap()
        .to_owned()
}

/// Once an event has come through, the daemon knows of the bridge.
fn known_bridge(world: &World) -> Bridge {
    let bridge = Bridge::start(world);
    let mut events = bridge.events();
    bridge.ok("send", note("a", "b", "S"));
    events.event().unwrap();
    bridge
}

#[test]
fn the_watchdog_tells_of_a_bridge_that_died_even_across_a_restart() {
    let world = world();
    drop(known_bridge(&world));
    world.restart(MAILBOX);
    assert_eq!(next_status(&world), "mailbox-bridge-down");

    let _bridge = Bridge::start(&world);
    assert_eq!(next_status(&world), "mailbox-bridge-up");
}

#[test]
fn the_watchdog_tells_of_a_bridge_that_hangs() {
    let world = world();
    let bridge = known_bridge(&world);

    signal(&bridge, Signal::SIGSTOP);
    assert_eq!(next_status(&world), "mailbox-bridge-down");
    signal(&bridge, Signal::SIGCONT);
    assert_eq!(next_status(&world), "mailbox-bridge-up");
}
