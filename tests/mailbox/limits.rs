//! One sender fills neither the disk, nor another's inbox, nor the list of agents.

use super::plain_http::Bridge;
use super::*;

fn large() -> Value {
    "x".repeat(200_000).into()
}

#[test]
fn a_sender_has_only_its_own_room_under_any_name_and_gets_it_back() {
    let mut world = world();
    world.set("mailbox.mib_per_sender", 1);
    let bridge = Bridge::start(&world);
    let me = me(&world);
    let over_http = |n| {
        let message = note(&format!("name-{n}"), &format!("reader-{n}"), "S");
        bridge.post("send", with(message, json!({"body": large()})))
    };
    let local = |n| {
        let message =
            json!({"to": "all", "subject": "S", "body": large(), "as": format!("{me}@{n}")});
        world.wire(MAILBOX, "send", message)
    };

    assert!((0..5).all(|n| over_http(n).status == 201));
    assert_eq!(over_http(5).failure(), (429, "RATE_LIMITED"));
    assert!((0..5).all(|n| local(n).json["ok"] == true));
    assert_eq!(local(5).code(), "rate_limited");
    assert_eq!(
        bridge.ok("check", json!({"agentId": "reader-0"}))["count"],
        6
    );

    // The days pass.
    world.stop(MAILBOX);
    let store = rusqlite::Connection::open(world.path("mailbox.state/mailbox.sqlite")).unwrap();
    let sql = "UPDATE messages SET gone_at = gone_at - 90 * 86400000";
    assert_eq!(store.execute(sql, []), Ok(10));
    eventually("there is room again", || local(6).json["ok"] == true);
    assert_eq!(over_http(6).status, 201);
}

#[test]
fn receipts_take_room_too() {
    let mut world = world();
    world.set("mailbox.mib_per_sender", 1);
    let bridge = Bridge::start(&world);
    let id = bridge.ok("send", note("a", "all", "S"))["id"].take();
    let ack = |n| json!({"messageId": id, "readerId": format!("r{n}"), "outcome": large()});

    assert!((0..5).all(|n| bridge.post("ack", ack(n)).status == 200));
    assert_eq!(bridge.post("ack", ack(5)).failure(), (429, "RATE_LIMITED"));
    assert_eq!(world.ok(MAILBOX, &["ack", text(&id)])["acknowledged"], 1);

    bridge.ok("send", note("a", "all", "More"));
    let readers = (0..500).map(|n| json!({"messageId": id, "readerId": format!("{n:0>100}")}));
    assert_eq!(
        bridge.ok("ack-many", json!({"acks": Vec::from_iter(readers)}))["count"],
        500
    );
    assert_eq!(
        bridge.subjects("check", json!({"agentId": "other"})),
        ["More", "S"]
    );
}

#[test]
fn no_ttl_keeps_a_message_past_keep_days() {
    let mut world = world();
    world.set("mailbox.keep_days", 2);
    let bridge = Bridge::start(&world);
    let sent = bridge.ok(
        "send",
        with(note("a", "b", "S"), json!({"ttlMs": u64::MAX})),
    );
    let [from, until] =
        ["timestamp", "expiresAt"].map(|key| text(&sent[key]).parse::<jiff::Timestamp>().unwrap());
    assert_eq!(until.duration_since(from).as_hours(), 48);
}

#[test]
fn an_expired_message_is_gone_at_once_and_then_from_the_disk() {
    let world = world();
    let bridge = Bridge::start(&world);
    let id = bridge.ok("send", with(note("a", "all", "Brief"), json!({"ttlMs": 1})))["id"].take();
    world.ok(
        MAILBOX,
        &["send", "--to", "all", "--subject", "Kept", "--ttl", "2h"],
    );

    assert_eq!(bridge.unread("b"), 1);
    assert_eq!(bridge.subjects("query", json!({})), ["Kept"]);
    assert_eq!(bridge.subjects("check", json!({"agentId": "b"})), ["Kept"]);
    assert_eq!(world.error(MAILBOX, &["ack", text(&id)]), "not_found");

    let store = rusqlite::Connection::open(world.path("mailbox.state/mailbox.sqlite")).unwrap();
    let stored = || store.query_one("SELECT count(*) FROM messages", [], |row| row.get(0));
    eventually("it is removed", || stored() == Ok(1));
}

#[test]
fn a_flood_from_one_sender_buries_no_other_s_message() {
    let world = world();
    let bridge = Bridge::start(&world);
    let me = me(&world);
    for n in 0..40 {
        let flood = note(&format!("name-{n}"), &me, "Flood");
        // Each would fill a page by itself.
        bridge.ok("send", with(flood, json!({"body": "x".repeat(262_000)})));
    }
    let night = format!("{me}@night");
    world.ok(
        MAILBOX,
        &["send", "--to", &me, "--subject", "Real", "--as", &night],
    );

    let page = world.ok(MAILBOX, &["check"]);

    assert_eq!(subjects(&page["messages"]), ["Flood", "Real"]);
    assert_eq!(page["more"], true);
    assert_eq!(world.ok(MAILBOX, &["unread"])["count"], 39);
}

#[test]
fn made_up_names_fill_neither_the_agents_nor_a_reply() {
    let world = world();
    let bridge = Bridge::start(&world);
    let (me, mut daemon) = (me(&world), world.connect(MAILBOX));
    let mut register = |n| {
        daemon.request(
            "register",
            json!({"as": format!("{me}@{n}"), "role": large()}),
        )
    };

    assert!((0..200).all(|n| register(n).json["ok"] == true));
    assert_eq!(register(200).code(), "rate_limited");
    bridge.ok(
        "agents/register",
        json!({"agentId": "scout", "name": "Scout", "pid": 1}),
    );
    let agents = bridge.get("agents");
    assert!(agents["count"] == 201 && agents.to_string().len() < 200_000);

    let id = bridge.ok(
        "send",
        with(note("a", "all", "S"), json!({"body": large()})),
    )["id"]
        .take();
    let acks = |readers: std::ops::Range<u32>| {
        let acks = readers.map(|n| json!({"messageId": id, "readerId": format!("r{n}")}));
        bridge.post("ack-many", json!({"acks": acks.collect::<Vec<_>>()}))
    };
    assert_eq!(acks(0..500).failure(), (400, "VALIDATION_ERROR"));
    assert!((0..4).all(|n| acks(n * 60..n * 60 + 60).status == 200));
    let read = bridge.ok("check", json!({"agentId": "z"}))["data"][0]["readBy"].take();
    assert!(read.as_object().unwrap().len() == 201 && read["z"].is_string());
}
