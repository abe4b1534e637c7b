//! No caller holds up another, and work stops when its caller is gone.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use orga_testbed::{Fate, Passage};
use serde_json::{Value, json};

use crate::support::calls::Connection;
use crate::support::*;

/// Sends a request, and does not wait for its reply.
fn begin(world: &World, name: &str, operation: &str, arguments: &Value) -> Connection {
    let mut connection = world.connect(name);
    let request = json!({"v": 1, "op": operation, "args": arguments});
    connection.send(format!("{request}\n"));
    connection
}

fn has(passage: Passage<'_>, pattern: &str) -> bool {
    matches!(passage, Passage::Request(bytes) if String::from_utf8_lossy(bytes).contains(pattern))
}

/// Has the server never answer a command with `pattern`, and gives a count of those.
fn stall(world: &World, pattern: &'static str) -> impl Fn() -> usize + use<> {
    let count = Arc::new(AtomicUsize::new(0));
    let counting = count.clone();
    world.imap().intercept(move |passage| {
        if !has(passage, pattern) {
            return Fate::Pass;
        }
        counting.fetch_add(1, Ordering::SeqCst);
        Fate::Stall
    });
    move || count.load(Ordering::SeqCst)
}

fn records(world: &World, name: &str, outcome: &str) -> usize {
    let log = world.log(name);
    log.matches(&format!("outcome=\"{outcome}\"")).count()
}

fn patient_world() -> World {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 600);
    world
}

#[test]
fn a_callers_slow_requests_leave_a_connection_for_others_and_end_with_their_caller() {
    if skipped_without_root() {
        return;
    }
    let mut world = patient_world();
    world.set("mail.main.index", false);
    world.deliver([mail()]);
    let stalled = stall(&world, "wombat");
    let slow = json!({"subject": "wombat"});
    let crowd = Vec::from_iter((0..20).map(|_| begin(&world, "mail-read", "search", &slow)));
    eventually("three are at the server", || stalled() == 3);

    let other = world.wire_as(READER, "mail-read", "search", json!({}));
    assert_eq!((list(&other.ok()["messages"]).len(), stalled()), (1, 3));

    crowd.into_iter().rev().for_each(drop);
    eventually("all are given up", || {
        records(&world, "mail-read", "unavailable") == 20
    });
    assert_eq!(world.subjects(&[]), ["Hello"]);
}

#[test]
fn a_callers_large_mails_are_read_one_at_a_time() {
    let world = patient_world();
    let long = "A line of the report, which goes on and on.\n".repeat(300_000);
    world.deliver([mail().body(&long)]);
    let large = json!({"refs": [world.newest_ref()]});
    let stalled = stall(&world, "BODY.PEEK[1]");
    world.imap().reset();

    let [first, _second] = [(); 2].map(|()| begin(&world, "mail-read", "show", &large));
    eventually("both have seen how large it is", || {
        stalled() == 1 && world.imap().sent().matches("BODYSTRUCTURE").count() >= 2
    });
    assert_eq!((world.subjects(&[]).len(), stalled()), (1, 1));

    drop((first, _second));
    eventually("both are given up", || {
        records(&world, "mail-read", "unavailable") == 2
    });
}

#[test]
fn a_caller_who_waits_for_mail_can_still_search() {
    let world = patient_world();
    world.ok("mail-read", &["inbox"]);
    let wait = json!({"wait": 600});
    let mut waiters = [(); 6].map(|()| begin(&world, "mail-read", "inbox", &wait));
    eventually("they wait", || world.imap().sent().contains("IDLE"));

    assert!(world.search(&[]).is_empty());
    world.deliver([mail()]);
    for waiter in &mut waiters {
        assert_eq!(list(&waiter.reply().ok()["messages"]).len(), 1);
    }
}

#[test]
fn one_silent_connection_condemns_the_others() {
    let mut world = World::new();
    world.set("limits.timeout_seconds", 5);
    world.deliver([mail()]);
    world.imap().delay(Duration::from_millis(100));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| world.wire("mail-read", "folders", json!({})).ok());
        }
    });
    assert!(world.imap().traffic().connections > 1);
    world.imap().heal();
    // A router has forgotten every connection so far.
    let mut has_reconnected = false;
    world.imap().intercept(move |passage| {
        has_reconnected |= has(passage, "LOGIN");
        match passage {
            Passage::Request(_) if !has_reconnected => Fate::Stall,
            _ => Fate::Pass,
        }
    });

    assert_eq!(world.error("mail-read", &["search"]), "unavailable");
    assert_eq!(world.subjects(&[]), ["Hello"]);
}

#[test]
fn a_write_is_finished_without_its_caller_only_if_it_has_begun() {
    let world = patient_world();
    let draft = |subject: &str| json!({"to": [OWNER], "subject": subject, "body": "Hi"});
    let stalled = stall(&world, "EXAMINE");
    let early = begin(&world, "mail-draft", "create", &draft("Early"));
    eventually("it looks at the folder", || stalled() == 1);
    drop(early);
    eventually("it is given up", || {
        records(&world, "mail-draft", "unavailable") == 1
    });

    let ((appending, is_appending), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel::<()>());
    world.imap().intercept(move |passage| {
        if has(passage, "APPEND") {
            let _ = (appending.send(()), may_go_on.recv());
        }
        Fate::Pass
    });
    let late = begin(&world, "mail-draft", "create", &draft("Late"));
    is_appending.recv().unwrap();
    drop(late);
    world.ok("mail-draft", &["status"]);
    drop(go_on);

    eventually("it is done", || records(&world, "mail-draft", "ok") == 2);
    let subjects = world.drafts().into_iter().map(|one| one.header("Subject"));
    assert_eq!(Vec::from_iter(subjects.flatten()), ["Late"]);
}

#[test]
fn a_key_is_free_again_if_its_caller_hung_up_before_the_write() {
    let world = patient_world();
    world.draft(&[]);
    world.imap().hang_up();
    let stalled = stall(&world, "LOGIN");
    let keyed = json!({"to": [OWNER], "body": "Early", "key": "k"});
    let early = begin(&world, "mail-draft", "create", &keyed);
    eventually("it reconnects", || stalled() == 1);
    drop(early);
    eventually("it is given up", || {
        records(&world, "mail-draft", "unavailable") == 1
    });

    world.imap().heal();
    world.draft(&["--key", "k"]);
    assert_eq!(world.drafts().len(), 2);
}

#[test]
fn a_callers_forward_that_waits_holds_up_no_other_callers_draft() {
    if skipped_without_root() {
        return;
    }
    let world = patient_world();
    world.deliver([mail()]);
    let large = world.write("scan.bin", vec![0; 3 << 20]);
    let own = json!({"id": world.draft(&["--attach", &large]), "revision": 1, "body": "Two"});
    let forward = json!({"forward": world.newest_ref(), "to": [OWNER]});
    let stalled = stall(&world, "BODYSTRUCTURE");
    let _forward = begin(&world, "mail-draft", "create", &forward);
    eventually("it waits for mail-read", || stalled() == 1);
    let _update = begin(&world, "mail-draft", "update", &own);
    world.ok("mail-draft", &["status"]);

    let listed = world.wire_as(AGENT, "mail-draft", "list", json!({})).ok();
    assert_eq!(each(&listed["drafts"], "revision"), [1]);
}

#[test]
fn a_caller_who_has_only_stopped_sending_gets_its_answer() {
    let world = World::new();
    world.start("mail-read");
    let mut stream = UnixStream::connect(world.socket("mail-read")).unwrap();
    stream.write_all(br#"{"v":1,"op":"search"}"#).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();

    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with(r#"{"ok":true"#), "{reply}");
}
