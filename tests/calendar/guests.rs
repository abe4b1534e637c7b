//! Calendar servers mail attendees. No operation may make one do so.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use orga_testbed::Listener;

use super::*;
use crate::support::eventually;

const GUEST: &str = "ORGANIZER:mailto:robin@home.example\nATTENDEE:mailto:dana@example.org";
const MAIL_ALARM: &str = "BEGIN:VALARM\nACTION:EMAIL\nSUMMARY:s\nDESCRIPTION:d\nTRIGGER:-PT5M\n\
                          ATTENDEE:mailto:dana@example.org\nEND:VALARM";

/// Radicale sends nothing about what is past.
fn future(uid: &str) -> Event {
    let event = event(uid).at("20900102T100000Z", "20900102T110000Z");
    event.repeating("FREQ=DAILY;COUNT=3")
}

/// A world whose Radicale sends mail, and the number of mails that it has begun.
fn world_with_mail_hook() -> (World, Listener, impl Fn() -> usize) {
    let mails = Arc::new(AtomicUsize::new(0));
    let counter = mails.clone();
    let smtp = Listener::start(move |mut stream: &TcpStream| {
        stream.write_all(b"220 ready\r\n")?;
        for line in BufReader::new(stream).lines() {
            if line?.to_ascii_uppercase().starts_with("RCPT") {
                counter.fetch_add(1, Ordering::SeqCst);
                break;
            }
            stream.write_all(b"250 ok\r\n")?;
        }
        Ok(())
    });
    let (mut world, smtp) = (World::new(), smtp.unwrap());
    world.radicale_options.configuration = format!(
        "[hook]\ntype = email\nsmtp_server = 127.0.0.1\nsmtp_port = {}\nsmtp_security = none\n\
         from_email = calendar@home.example\n",
        smtp.port()
    );
    (world, smtp, move || mails.load(Ordering::SeqCst))
}

#[test]
fn no_operation_makes_radicale_send_mail() {
    let (mut world, _smtp, mails) = world_with_mail_hook();
    world.put(PUBLIC, "guests.ics", [future("guests").line(GUEST)]);
    eventually("the owner's own invitation goes out", || mails() > 0);
    world.put(PUBLIC, "alarm.ics", [future("alarm").line(MAIL_ALARM)]);
    let one_day =
        (future("one-day").without("RRULE").line(GUEST)).set("RECURRENCE-ID", "20900102T100000Z");
    world.put(PUBLIC, "one-day.ics", [future("one-day"), one_day]);
    let (sent, stored) = (mails(), world.stored_events(PUBLIC));

    for uid in ["guests", "alarm", "one-day"] {
        let last = json!({"uid": uid, "occurrence": "2090-01-04T10:00:00Z"});
        let following = with(last.clone(), json!({"following": true}));
        for target in [last, following, json!({"uid": uid, "series": true})] {
            let rename = with(target.clone(), json!({"summary": "Changed"}));
            assert_eq!(write(&world, "update", rename).code(), "denied");
            assert_eq!(write(&world, "delete", target).code(), "denied");
        }
    }
    let smuggled = format!("x\r\n{GUEST}\r{GUEST}\u{2028}ATTENDEE:mailto:dana@example.org");
    let own = json!({"summary": "Own", "start": "2090-01-02 10:00", "location": smuggled, "reminder": ["5m"]});
    let made = write(&world, "create", own).ok();
    let notes = json!({"uid": made["uid"], "description": smuggled});
    let changed = write(&world, "update", notes).ok();
    let deleted = write(&world, "delete", json!({"uid": made["uid"]})).ok();
    for change in [deleted, changed, made] {
        undo(&world, &change).ok();
    }
    assert_eq!((mails(), world.stored_events(PUBLIC)), (sent, stored));

    // The control: where the owner allows it, the same request does send.
    world.set("calendar.main.allow_scheduling", true);
    world.restart(WRITE);
    let deleted = write(&world, "delete", json!({"uid": "guests", "series": true})).ok();
    eventually("the cancellation goes out", || mails() > sent);

    world.set("calendar.main.allow_scheduling", false);
    world.restart(WRITE);
    let sent = mails();
    assert_eq!(undo(&world, &deleted).code(), "denied");
    assert_eq!(mails(), sent);
}

#[test]
fn with_allow_scheduling_the_server_may_send_and_each_version_is_newer() {
    let mut world = World::new();
    world.set("calendar.main.allow_scheduling", true);
    let invited = "ORGANIZER:mailto:dana@example.org\nATTENDEE:mailto:robin@home.example";

    for (uid, people, expected) in [
        ("own", GUEST, ["4", "5", "7"]),
        ("invited", invited, ["3", "3", "3"]),
    ] {
        let file = format!("{uid}.ics");
        world.put(
            PUBLIC,
            &file,
            [event(uid).line(people).set("SEQUENCE", "3")],
        );
        let sequence = || {
            let item = &world.stored_events(PUBLIC)[&file];
            item.lines()
                .find_map(|line| line.strip_prefix("SEQUENCE:"))
                .unwrap()
                .to_owned()
        };

        let moved = write(
            &world,
            "update",
            json!({"uid": uid, "start": "2026-09-02 09:00"}),
        )
        .ok();
        let after_move = sequence();
        undo(&world, &moved).ok();
        let after_undo = sequence();
        undo(&world, &write(&world, "delete", json!({"uid": uid})).ok()).ok();

        assert_eq!([after_move, after_undo, sequence()], expected);
    }
    assert_eq!(starts(&world), ["09-01T12:00"; 2]);
    let sent = world.dav().sent();
    assert!(!sent.contains("schedule-reply") && !sent.contains("scheduling"));
}
