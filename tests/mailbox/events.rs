//! The bridge's event stream, and `watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::plain_http::Bridge;
use super::*;

#[test]
fn every_stream_hears_of_what_is_sent_and_acknowledged() {
    let world = world();
    let bridge = Bridge::start(&world);
    let streams = [bridge.events(), bridge.events()];

    let sent = bridge.ok("send", note("a", "b", "One"));
    let read = bridge.ok("check", json!({"agentId": "b"}));
    // This changes nothing, so it is no event.
    bridge.ok("ack", json!({"messageId": sent["id"], "readerId": "b"}));
    let local = world.ok(MAILBOX, &["send", "--to", "all", "--subject", "Two"]);

    let event = |kind, time: &Value| json!({"type": kind, "messageId": sent["id"], "from": "a", "to": "b", "timestamp": time});
    for mut events in streams {
        assert_eq!(
            events.event().unwrap(),
            event("message.sent", &sent["timestamp"])
        );
        let read_at = &read["data"][0]["readBy"]["b"];
        assert_eq!(events.event().unwrap(), event("message.acked", read_at));
        assert_eq!(events.event().unwrap()["messageId"], local["id"]);
    }
}

#[test]
fn a_quiet_bridge_keeps_streams_alive_and_raises_no_alarm() {
    let world = world();
    let bridge = Bridge::start(&world);

    assert_eq!(bridge.events().chunk().unwrap(), ": keepalive\n\n");

    assert_eq!(bridge.ok("query", json!({}))["count"], 0);
    assert!(!world.log(MAILBOX).contains("http-events"));
}

#[test]
fn a_reader_that_does_not_read_is_dropped_and_holds_up_nobody() {
    let world = world();
    let bridge = Bridge::start(&world);
    let long = "x".repeat(200);
    let ids: Vec<_> = (0..10)
        .map(|_| bridge.ok("send", note(&long, &long, "S"))["id"].take())
        .collect();
    let (mut slow, mut quick) = (bridge.events(), bridge.events());

    for round in 0..12 {
        let acks = (0..500)
            .map(|n| json!({"messageId": ids[n % 10], "readerId": format!("r{round}-{n}")}));
        // Straight to the daemon, since the replies are of no interest.
        let acks = json!({"acks": acks.collect::<Vec<_>>()});
        world.wire(MAILBOX, "http-ack-many", acks).ok();
        assert_eq!(std::iter::from_fn(|| quick.event()).take(500).count(), 500);
    }

    assert!(std::iter::from_fn(|| slow.event()).take(6000).count() < 6000);
}

#[test]
fn watch_answers_once_with_a_wait_and_else_follows_across_a_restart() {
    let world = world();
    let send = || world.ok(MAILBOX, &["send", "--to", "all", "--subject", "S"])["id"].take();
    send();
    let quiet = world.ok(MAILBOX, &["watch", "--wait", "0"]);
    assert_eq!(
        (&quiet["trust"], &quiet["events"]),
        (&json!(UNTRUSTED), &json!([]))
    );

    let mut command = world.client(MAILBOX);
    let command = command.args(["watch", "--cursor", &quiet["cursor"].to_string()]);
    let mut watcher = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut heard = Vec::new();
    for _ in 0..2 {
        let id = send();
        let reply: Value = lines.next().unwrap().unwrap().parse().unwrap();
        heard.push(each(&reply["events"], "messageId") == [id]);
        world.restart(MAILBOX);
    }

    // It ends when nobody reads it any more.
    drop(lines);
    send();
    assert!(watcher.wait().unwrap().success());
    assert_eq!(heard, [true; 2]);
}
