use std::thread;

use serde_json::{Value, json};

use crate::support::*;

fn inbox(world: &World, flags: &[&str]) -> Value {
    world.ok("mail-read", &[&["inbox"], flags].concat())["messages"].take()
}

#[test]
fn it_starts_with_the_unread_and_keeps_each_until_it_is_acknowledged() {
    let world = World::new();
    world.deliver([
        mail().subject("old").flag(Flag::Seen),
        mail().subject("a"),
        mail().subject("b"),
    ]);
    let first = inbox(&world, &["--limit", "1"]);
    assert_eq!(each(&first, "subject"), ["a"]);
    let more = |limit| world.ok("mail-read", &["inbox", "--limit", limit])["more"].take();
    assert_eq!([more("1"), more("2")], [json!(true), Value::Null]);

    // What the owner has read since is still news to the agent.
    world.deliver([mail().subject("c").flag(Flag::Seen)]);
    world.ok("mail-read", &["ack", text(&first[0]["ref"])]);
    world.restart("mail-read");
    assert_eq!(each(&inbox(&world, &[]), "subject"), ["b", "c"]);
    assert_eq!(world.search(&["--unread"]).len(), 2);
}

#[test]
fn mail_can_be_acknowledged_before_the_inbox_has_shown_it() {
    let world = World::new();
    for _ in 0..2 {
        world.deliver([mail()]);
        world.ok("mail-read", &["ack", &world.newest_ref()]);
        assert_eq!(inbox(&world, &[]), json!([]));
    }
}

#[test]
fn mail_that_is_gone_makes_room() {
    let world = World::new();
    let uids = world.deliver([mail(), mail().subject("left")]);
    inbox(&world, &[]);
    world.mail_app().remove("INBOX", uids[0]).unwrap();
    assert_eq!(each(&inbox(&world, &["--limit", "1"]), "subject"), ["left"]);
}

#[test]
fn a_renumbered_inbox_starts_again_with_the_unread() {
    let world = World::new();
    world.deliver([mail().subject("unread"), mail().flag(Flag::Seen)]);
    let first = inbox(&world, &[]);
    world.ok("mail-read", &["ack", text(&first[0]["ref"])]);

    world.imap().replace("UIDVALIDITY 1", "UIDVALIDITY 2");
    // UIDs keep their meaning within a session, so a server that renumbers ends those that it has.
    world.imap().hang_up();
    assert_eq!(each(&inbox(&world, &[]), "subject"), ["unread"]);
    assert_eq!(
        world.error("mail-read", &["ack", text(&first[0]["ref"])]),
        "not_found"
    );
}

#[test]
fn each_caller_has_an_inbox_of_its_own() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    world.deliver([mail()]);
    world
        .call_as(AGENT, "mail-read", &["ack", &world.newest_ref()])
        .ok();
    let waiting = |uid| list(&world.call_as(uid, "mail-read", &["inbox"]).ok()["messages"]).len();
    assert_eq!([waiting(AGENT), waiting(READER)], [0, 1]);
}

#[test]
fn many_waiters_share_one_idle_and_all_wake() {
    let world = World::new();
    thread::scope(|scope| {
        let waiters: Vec<_> = (0..6)
            .map(|_| scope.spawn(|| inbox(&world, &["--wait", "100"])))
            .collect();
        eventually("each has looked and one is idling", || {
            let sent = world.imap().sent();
            sent.matches("UID SEARCH").count() >= 6 && sent.contains(" IDLE")
        });
        assert!(world.search(&[]).is_empty());
        assert_eq!(world.imap().sent().matches(" IDLE").count(), 1);

        world.deliver([mail().subject("News")]);
        for waiter in waiters {
            assert_eq!(each(&waiter.join().unwrap(), "subject"), ["News"]);
        }
    });
}

#[test]
fn a_wait_outlasts_the_time_limit_and_a_dropped_connection() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    world.set("limits.timeout_seconds", 3);
    assert_eq!(inbox(&world, &["--wait", "4"]), json!([]));
    assert_eq!(world.imap().traffic().connections, 1);
    assert_eq!(
        world.error("mail-read", &["inbox", "--wait", "3601"]),
        "too_large"
    );

    thread::scope(|scope| {
        world.imap().reset();
        let waiter = scope.spawn(|| inbox(&world, &["--wait", "100"]));
        for idles in 1..=3 {
            eventually("it is idling", || {
                world.imap().sent().matches(" IDLE").count() == idles
            });
            world.imap().hang_up();
        }
        world.deliver([mail().subject("News")]);
        assert_eq!(each(&waiter.join().unwrap(), "subject"), ["News"]);
    });
}

#[test]
fn a_shutdown_answers_those_who_wait() {
    let world = World::new();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| inbox(&world, &["--wait", "3600"]));
        eventually("it is idling", || world.imap().sent().contains(" IDLE"));
        assert!(world.stop("mail-read").success());
        assert_eq!(waiter.join().unwrap(), json!([]));
    });
}

#[test]
fn a_wait_ends_when_its_caller_goes_away() {
    let world = World::new();
    let mut connection = world.connect("mail-read");
    connection.send("{\"v\":1,\"op\":\"inbox\",\"args\":{\"wait\":3600}}\n");
    eventually("it is idling", || world.imap().sent().contains(" IDLE"));
    drop(connection);
    eventually("the request has ended", || {
        world.log("mail-read").contains("inbox: unavailable")
    });
}

#[test]
fn mail_that_is_undeleted_comes_back() {
    let world = World::new();
    world.deliver([mail()]);
    inbox(&world, &[]);
    let mut app = world.mail_app();
    app.select("INBOX").unwrap();
    for (sign, expected) in [("+", 0), ("-", 1)] {
        app.run(&format!(r"STORE 1 {sign}FLAGS (\Deleted)"))
            .unwrap();
        assert_eq!(list(&inbox(&world, &[])).len(), expected);
    }
}

#[test]
fn a_new_inbox_has_what_was_released_although_it_is_read() {
    let world = World::new();
    world.deliver([mail().body(assistant::INJECTION).flag(Flag::Seen)]);
    world.ok("mail-read", &["release", &world.newest_ref()]);
    assert_eq!(each(&inbox(&world, &[]), "subject"), ["Hello"]);
}
