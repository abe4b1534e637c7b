//! `orga audit`, on real daemons' logs and on a fake journalctl.

use serde_json::json;

use super::*;

fn audit(world: &World, flags: &str) -> Reply {
    let config = world.config_for("write-preview");
    let mut command = orga(world, &["audit", "--config", &config]);
    Reply::of(
        command
            .args(flags.split_whitespace())
            .env("PATH", world.path("bin")),
    )
}

fn install_journalctl(world: &World, script: &str) {
    let source = world.write("script", format!("#!/bin/sh\n{script}\n"));
    // By another process: a child that some test forks while we write would keep the file busy.
    let mut install = Command::new("install");
    install.args(["-D", &source, &world.path("bin/journalctl")]);
    assert!(install.status().unwrap().success());
}

#[test]
fn the_logs_of_several_daemons_are_merged_and_filtered() {
    let world = World::new();
    world.ok("mail-read", &["folders"]);
    world.ok("mail-draft", &["list"]);
    world.error("mail-read", &["search", "--folder", "Missing"]);
    let uid = nix::unistd::geteuid();

    for (filter, expected) in [
        ("", &["folders", "list", "search"][..]),
        ("--failures", &["search"]),
        ("--capability mail-draft", &["list"]),
        ("--limit 2", &["list", "search"]),
        (
            &format!("--since 1h --caller {uid} --limit 3"),
            &["folders", "list", "search"],
        ),
        ("--before 1h", &[]),
        ("--caller 62001", &[]),
    ] {
        let report = audit(
            &world,
            &format!("--log mail-read.log --log mail-draft.log {filter}"),
        )
        .ok();
        assert_eq!(each(&report["records"], "operation"), expected, "{filter}");
        assert_eq!(report["more"], filter == "--limit 2");
    }
}

#[test]
fn a_log_is_read_however_it_was_saved_or_else_refused() {
    let world = World::new();
    world.ok("mail-read", &["folders"]);
    let log = world.log("mail-read");
    let record = log
        .lines()
        .find(|line| line.contains("orga::audit"))
        .unwrap();
    let marked = format!("\u{feff}{record}\r\n");
    let utf16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    let read = |bytes: &[u8]| {
        world.write("saved.log", bytes);
        audit(&world, "--log saved.log")
    };

    for bytes in [marked.as_bytes(), &utf16] {
        assert_eq!(each(&read(bytes).ok()["records"], "operation"), ["folders"]);
    }
    assert!(read(b"\x1f\x8b\x08\0").message().contains("not plain text"));
    let collected = format!("orga-1  | {record}");
    assert!(
        read(collected.as_bytes())
            .message()
            .contains("not as a daemon writes")
    );
    assert_eq!(read(b"").ok()["records"], json!([]));
}

#[test]
fn only_the_journals_own_fields_say_where_a_record_came_from() {
    let world = World::new();
    let entry = |unit: &str| {
        json!({
            "_SYSTEMD_UNIT": unit, "__REALTIME_TIMESTAMP": "1788264000000000",
            "_SYSTEMD_USER_UNIT": "orga-calendar.service", "ORGA_CAPABILITY": "calendar",
            "TARGET": "orga::audit", "ORGA_CALLER": "bot\u{1b}", "ORGA_UID": "1001",
            "ORGA_OPERATION": "create", "ORGA_OUTCOME": "denied", "ORGA_MILLISECONDS": "3",
        })
    };
    let units = [
        "user@1001.service",
        "orga-mail-draft.service",
        "orga-other.service",
    ];
    let lines = units.map(|unit| format!("printf '%s\\n' '{}'", entry(unit)));
    install_journalctl(&world, &lines.join("\n"));

    let expected = json!([{
        "time": "2026-09-01T14:00:00+02:00", "caller": "bot\u{fffd}", "uid": 1001,
        "capability": "mail-draft", "operation": "create", "outcome": "denied", "milliseconds": 3,
    }]);
    assert_eq!(audit(&world, "").ok()["records"], expected);
}

#[test]
fn a_journal_that_cannot_be_read_is_never_an_empty_list() {
    let world = World::new();
    assert!(
        audit(&world, "")
            .message()
            .contains("cannot run journalctl")
    );

    for (said, status, cause) in [
        (
            "No journal files were opened due to insufficient permissions.",
            1,
            "may not read",
        ),
        ("", 0, "has no journal"),
        ("Bad message", 1, "Bad message"),
    ] {
        install_journalctl(&world, &format!("echo '{said}' >&2; exit {status}"));
        assert!(audit(&world, "").message().contains(cause), "{said}");
    }
}
