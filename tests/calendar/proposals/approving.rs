//! An approval writes once, and only what the owner was shown.

use std::thread;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use orga_testbed::{Fate, Passage};

use super::*;
use crate::support::calls::Connection;
use crate::support::eventually;

/// One of each kind of write, with the event that it needs and whom it mails.
fn writes() -> [(&'static str, Event, Value, &'static str); 4] {
    [
        ("create", plain(), review(), DANA),
        (
            "update",
            meeting(),
            json!({"uid": "m", "start": "2090-01-03 09:00"}),
            DANA,
        ),
        ("delete", meeting(), json!({"uid": "m"}), DANA),
        (
            "respond",
            invitation(),
            json!({"uid": "m", "answer": "accept"}),
            TOM,
        ),
    ]
}

/// Kills the daemon at its next write: before the server sees that, or before the daemon hears of it.
fn kill_at_next_write(cyrus: &Cyrus, does_arrive: bool) {
    let mut daemon = Some(Pid::from_raw(cyrus.world.pid(WRITE) as i32));
    let mut has_written = false;
    cyrus.tap.intercept(move |passage| {
        let is_due = match passage {
            Passage::Request(bytes) => {
                has_written |= bytes.starts_with(b"PUT ") || bytes.starts_with(b"DELETE ");
                has_written && !does_arrive
            }
            Passage::Reply(_) => has_written,
        };
        daemon.take_if(|_| is_due).map_or(Fate::Pass, |daemon| {
            kill(daemon, Signal::SIGKILL).unwrap();
            Fate::Cut
        })
    });
}

#[test]
fn a_lost_reply_mails_nobody_twice() {
    let Some(cyrus) = Cyrus::start() else { return };
    for (operation, event, arguments, guest) in writes() {
        cyrus.put([event]);
        let id = cyrus.propose(operation, arguments);
        let status = if operation == "create" {
            " 201 Created"
        } else {
            " 204 No Content"
        };
        cyrus.tap.cut_before_reply(status);

        decide(&cyrus.world, "approve", &id).ok();

        assert_eq!(cyrus.mailed(), [guest], "{operation}");
    }
}

#[test]
fn a_crash_mails_nobody_twice() {
    for does_arrive in [true, false] {
        let Some(cyrus) = Cyrus::start() else { return };
        for (operation, event, arguments, guest) in writes() {
            cyrus.put([event]);
            let id = cyrus.propose(operation, arguments);
            kill_at_next_write(&cyrus, does_arrive);
            let approve = || cyrus.world.call(WRITE, &["approve", "--id", text(&id)]);
            assert_eq!(approve().code(), "outcome_unknown");
            cyrus.world.restart(WRITE);

            assert_eq!(decide(&cyrus.world, "reject", &id).code(), "conflict");
            let again = approve().ok();

            assert_eq!(again["already"] == true, does_arrive, "{operation}");
            assert_eq!(state(&cyrus.world, &id), "done");
            assert_eq!(cyrus.mailed(), [guest], "{operation}");
        }
    }
}

#[test]
fn half_of_an_approved_split_is_finished_with_its_mail() {
    let Some(cyrus) = Cyrus::start() else { return };
    cyrus.put([meeting().repeating(DAILY)]);
    let id = cyrus.propose(
        "update",
        on_day(4, json!({"following": true, "summary": "Retro"})),
    );
    kill_at_next_write(&cyrus, true);

    cyrus.world.error(WRITE, &["approve", "--id", text(&id)]);
    cyrus.world.restart(WRITE);

    eventually("it is finished", || state(&cyrus.world, &id) == "done");
    assert_eq!(cyrus.mailed(), [DANA; 2]);
}

#[test]
fn of_owners_who_approve_at_once_one_writes() {
    let Some(mut cyrus) = Cyrus::start() else {
        return;
    };
    if skipped_without_root() {
        return;
    }
    let owners = [62_010, 62_011, 62_012];
    cyrus.world.set("owners", owners);
    let id = cyrus.propose("create", review());
    let connections = owners.map(|uid| cyrus.world.connect_as(uid, WRITE));

    let replies = thread::scope(|scope| {
        let arguments = json!({"id": id});
        let approve = |mut connection: Connection| {
            let arguments = arguments.clone();
            scope.spawn(move || connection.request("approve", arguments).ok())
        };
        connections
            .map(approve)
            .map(|thread| thread.join().unwrap())
    });

    assert_eq!(
        replies
            .iter()
            .filter(|reply| reply["already"] == true)
            .count(),
        2
    );
    assert_eq!(cyrus.mailed(), [DANA]);
}

#[test]
fn an_approval_goes_by_the_events_content() {
    let Some(cyrus) = Cyrus::start() else { return };
    let rename = json!({"uid": "m", "summary": "Retro"});
    for edited in [
        meeting().set("ATTENDEE;PARTSTAT=DECLINED", &format!("mailto:{DANA}")),
        meeting().set("SEQUENCE", "7"),
        meeting().line("X-NOTE:mine"),
    ] {
        cyrus.put([meeting()]);
        let id = cyrus.propose("update", rename.clone());
        cyrus.put([edited]);
        let stored = cyrus.stored();

        assert_eq!(decide(&cyrus.world, "approve", &id).code(), "conflict");
        assert_eq!((cyrus.stored(), cyrus.mailed()), (stored, vec![]));
        cyrus.put([meeting()]);
        assert_eq!(decide(&cyrus.world, "approve", &id).code(), "conflict");
        assert_eq!(state(&cyrus.world, &id), "conflict");
    }

    let id = cyrus.propose("update", rename);
    cyrus.put([meeting().set("DTSTAMP", "20260202T000000Z")]);
    assert_eq!(cyrus.approve(&id), ["dana update"]);
}

#[test]
fn an_approval_rechecks_the_stop_file_and_the_configuration() {
    if skipped_without_root() {
        return;
    }
    let mut world = World::new();
    let request = proposed(with(review(), json!({"collection": PUBLIC})));
    let id = world.wire_as(AGENT, WRITE, "create", request.clone()).ok()["proposal"].take();

    let stop = world.write("STOP", "");
    assert_eq!(decide(&world, "approve", &id).code(), "denied");
    assert_eq!(
        world.wire_as(AGENT, WRITE, "create", request).code(),
        "denied"
    );
    std::fs::remove_file(stop).unwrap();
    let allow = format!("agents.{AGENT}.allow");
    for (key, narrow, wide) in [
        ("calendar.main.write", "other", PUBLIC),
        (&*allow, "calendar", WRITE),
    ] {
        world.set(key, [narrow]);
        world.restart(WRITE);
        assert_eq!(decide(&world, "approve", &id).code(), "denied", "{key}");
        world.set(key, [wide]);
    }
    assert_eq!(state(&world, &id), "waiting");

    world.set("calendar.main.write_user", "other");
    world.restart(WRITE);
    assert_eq!(decide(&world, "approve", &id).code(), "conflict");
    assert!(world.stored_events(PUBLIC).is_empty());
}

#[test]
fn a_proposal_ends_when_it_is_rejected_or_a_week_old() {
    let world = World::new();
    let propose = |summary| {
        let request = proposed(with(review(), json!({"summary": summary})));
        write(&world, "create", request).ok()["proposal"].take()
    };
    let [rejected, old, recent] = ["A", "B", "C"].map(propose);
    decide(&world, "reject", &rejected).ok();
    world.kill(WRITE);
    let file =
        rusqlite::Connection::open(format!("{}/proposals.sqlite", world.state(WRITE))).unwrap();
    for (id, hours) in [(&old, 7 * 24), (&recent, 7 * 24 - 1)] {
        let age = "UPDATE proposals SET time = time - ? * 3600 WHERE id = ?";
        file.execute(age, (hours, text(id))).unwrap();
    }

    assert_eq!(
        [&rejected, &old, &recent].map(|id| state(&world, id)),
        ["rejected", "expired", "waiting"]
    );
    for id in [&rejected, &old] {
        assert_eq!(decide(&world, "approve", id).code(), "conflict");
    }
    assert_eq!(decide(&world, "reject", &rejected).ok()["already"], true);
    assert_eq!(
        each(&world.ok(WRITE, &["proposals"])["proposals"], "proposal"),
        [recent]
    );
    assert!(world.stored_events(PUBLIC).is_empty());
}
