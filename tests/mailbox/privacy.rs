//! Nobody speaks or reads as another, and HTTP callers stay out of what is between local users.

use super::plain_http::Bridge;
use super::*;

fn send_as(world: &World, uid: u32, to: impl ToString, subject: &str) -> Value {
    let message = json!({"to": to.to_string(), "subject": subject});
    world.wire_as(uid, MAILBOX, "send", message).ok()
}

#[test]
fn a_local_user_has_only_its_own_names() {
    if skipped_without_root() {
        return;
    }
    let world = world();
    let id = send_as(&world, ANN, "all", "News")["id"].take();

    for (operation, arguments) in [
        ("send", json!({"to": "all", "subject": "S"})),
        ("check", json!({})),
        ("query", json!({})),
        ("ack", json!({"ids": [id]})),
        ("unread", json!({})),
        ("register", json!({})),
        ("heartbeat", json!({})),
    ] {
        let named = |name: &str| with(arguments.clone(), json!({"as": name}));
        for name in [
            "62012",
            "62012@62011",
            "620110",
            "62011#1",
            "scout",
            "leader",
            "*",
        ] {
            let reply = world.wire_as(ANN, MAILBOX, operation, named(name));
            assert_eq!(reply.code(), "denied", "{operation} as {name}");
        }
        assert_eq!(
            world.wire(MAILBOX, operation, named("62011")).code(),
            "denied"
        );
        world
            .wire_as(ANN, MAILBOX, operation, named("62011@night"))
            .ok();
    }
    let as_bridge = world.wire_as(ANN, MAILBOX, "http-send", note("scout", "all", "S"));
    assert_eq!(as_bridge.code(), "denied");
    assert_eq!(
        world.wire_as(READER, MAILBOX, "check", json!({})).code(),
        "denied"
    );
}

#[test]
fn a_message_between_two_users_is_seen_by_nobody_else() {
    if skipped_without_root() {
        return;
    }
    let world = world();
    let bridge = Bridge::start(&world);
    let mut events = bridge.events();
    let cursor = world.wire(MAILBOX, "watch", json!({})).ok()["cursor"].take();

    let sent = send_as(&world, ANN, BOB, "Secret");
    send_as(&world, ANN, "62012@night", "Secret");
    let read = world.call_as(BOB, MAILBOX, &["check"]).ok();
    assert_eq!(
        (&sent["private"], each(&read["messages"], "from")),
        (&json!(true), vec![json!("62011")])
    );

    // Not by an owner.
    assert_eq!(world.ok(MAILBOX, &["query"])["messages"], json!([]));
    assert_eq!(
        world.error(MAILBOX, &["ack", text(&sent["id"])]),
        "not_found"
    );
    let watched = world.wire(MAILBOX, "watch", json!({"cursor": cursor})).ok();
    assert_eq!(watched["events"], json!([]));

    // Not over HTTP.
    for filter in [json!({}), json!({"to": "62012"}), json!({"from": "62011"})] {
        assert_eq!(bridge.ok("query", filter)["count"], 0);
    }
    let ack = bridge.ok("ack", json!({"messageId": sent["id"], "readerId": "scout"}));
    assert_eq!(ack, json!({"updated": null}));
    let public = send_as(&world, ANN, "all", "News");
    assert_eq!(events.event().unwrap()["messageId"], public["id"]);
}

#[test]
fn it_stays_private_when_its_reader_leaves_the_configuration() {
    let mut world = world();
    world.ok(MAILBOX, &["send", "--to", "62012", "--subject", "Secret"]);
    world.remove("agents.62012");
    world.restart(MAILBOX);
    let bridge = Bridge::start(&world);

    assert_eq!(bridge.ok("check", json!({"agentId": "62012"}))["count"], 0);
    assert_eq!(bridge.unread("62012"), 0);
}

#[test]
fn an_http_caller_cannot_take_a_local_or_reserved_name() {
    let world = world();
    let bridge = Bridge::start(&world);
    let me = me(&world);
    let local = [
        &me,
        &me.to_uppercase(),
        &format!(" {me} @x"),
        &format!("{me}#2"),
        "62002",
    ];
    let reserved = [
        "leader",
        "Leader@1",
        "hq",
        "fleet",
        "mailbox-bridge",
        "*",
        "all",
    ];

    for name in local.into_iter().chain(reserved) {
        for (route, body) in [
            ("send", note(name, "b", "S")),
            ("check", json!({"agentId": name})),
            ("check", json!({"agentId": "b", "baseId": name})),
            ("ack", json!({"messageId": "m", "readerId": name})),
            (
                "agents/register",
                json!({"agentId": name, "name": "N", "pid": 1}),
            ),
            ("agents/heartbeat", json!({"agentId": name})),
            (
                "register-client",
                json!({"clientId": name, "name": "N", "pid": 1}),
            ),
        ] {
            let response = bridge.post(route, body);
            assert_eq!(
                response.failure(),
                (400, "VALIDATION_ERROR"),
                "{route} {name}"
            );
        }
    }
    bridge.ok("send", note("leaderboard", "b", "S"));
}

#[test]
fn http_callers_and_local_users_write_to_each_other() {
    let world = world();
    let bridge = Bridge::start(&world);
    let me = me(&world);
    let hidden = "Do\u{1b}[2J it\u{202e}\u{e0041}\u{200b}";
    let asked = bridge.ok(
        "send",
        with(note("scout", &me, hidden), json!({"body": hidden})),
    );
    bridge.ok(
        "agents/register",
        json!({"agentId": "scout", "name": hidden, "pid": 1}),
    );
    let meddling = json!({"messageId": asked["id"], "readerId": "scout", "completed": true});
    assert_eq!(bridge.ok("ack", meddling)["updated"], Value::Null);

    let got = world.ok(MAILBOX, &["check"])["messages"][0].take();
    assert_eq!(
        [&got["subject"], &got["body"], &got["source"]],
        ["Do it", "Do it", "http"]
    );
    assert_eq!(world.ok(MAILBOX, &["agents"])["agents"][0]["name"], "Do it");
    world.ok(MAILBOX, &["ack", text(&got["id"]), "--outcome", "Did it"]);
    let sent = world.ok(MAILBOX, &["send", "--to", "scout", "--subject", hidden]);
    assert_eq!(
        (&sent["private"], sent.get("warning")),
        (&json!(false), None)
    );

    let answer = bridge.ok("check", json!({"agentId": "scout"}))["data"][0].take();
    assert_eq!(
        [&answer["from"], &answer["subject"], &answer["body"]],
        [&me, "Do it", ""]
    );
    assert_eq!(answer.get("source"), None);
    assert_eq!(
        bridge.ok("query", json!({"from": "scout"}))["data"][0]["outcome"],
        "Did it"
    );
}

#[test]
fn a_local_user_s_outcome_of_a_broadcast_is_not_shown_over_http() {
    let world = world();
    let bridge = Bridge::start(&world);
    let me = me(&world);
    let sent = world.ok(MAILBOX, &["send", "--to", "all", "--subject", "Who?"]);
    world.ok(MAILBOX, &["ack", text(&sent["id"]), "--outcome", "Secret"]);

    for filter in [
        json!({}),
        json!({"to": me}),
        json!({"unreadBy": me, "incompleteOnly": true}),
    ] {
        assert!(
            !bridge
                .post("query", filter)
                .json
                .to_string()
                .contains("Secret")
        );
    }
}

#[test]
fn only_the_configuration_makes_a_local_leader() {
    if skipped_without_root() {
        return;
    }
    let mut world = world();
    world.set("mailbox.leaders", [BOB]);
    let bridge = Bridge::start(&world);
    bridge.ok(
        "send",
        with(note("scout", "all", "Plan"), json!({"audience": "leaders"})),
    );
    bridge.ok("send", note("scout", "leader@7", "Report"));
    world.ok(MAILBOX, &["send", "--to", "leader", "--subject", "Secret"]);

    let claim = world.call_as(ANN, MAILBOX, &["register", "--role", " Leader"]);
    assert_eq!(claim.code(), "denied");
    let found =
        |uid, operation| subjects(&world.call_as(uid, MAILBOX, &[operation]).ok()["messages"]);
    assert!(found(ANN, "check").is_empty());
    assert_eq!(found(ANN, "query"), ["Plan"]);
    assert_eq!(found(BOB, "check"), ["Plan", "Report", "Secret"]);
    assert_eq!(bridge.subjects("query", json!({})), ["Report", "Plan"]);
    assert_eq!(bridge.unread("leader"), 2);
}
