//! What a request to the bridge has to pass.

use std::io::Read;

use super::plain_http::Bridge;
use super::*;

#[test]
fn the_token_is_checked_before_the_route() {
    let world = world();
    let bridge = Bridge::start(&world);
    let token = Some(&*bridge.token);

    let unknown = [
        "POST /mailbox/nothing",
        "GET /mailbox/send",
        "POST /mailbox/agents",
        "POST /healthz",
        "GET /",
    ];
    for line in unknown
        .into_iter()
        .chain(["POST /mailbox/query", "GET /mailbox/events"])
    {
        for wrong in [
            None,
            Some(""),
            Some(&bridge.token[1..]),
            Some(&"0".repeat(64)),
        ] {
            let response = bridge.request(line, wrong, "{}");
            assert_eq!(response.failure(), (401, "UNAUTHORIZED"), "{line}");
            assert!(!response.head.contains("allow:"), "{}", response.head);
        }
    }
    for line in unknown {
        assert_eq!(
            bridge.request(line, token, "{}").failure(),
            (404, "NOT_FOUND"),
            "{line}"
        );
    }
    assert_eq!(
        bridge.request("HEAD /mailbox/agents", token, "").status,
        404
    );
}

#[test]
fn a_body_is_one_json_object_of_at_most_256_kib() {
    let world = world();
    let bridge = Bridge::start(&world);
    let query = |body: &str| bridge.request("POST /mailbox/query", Some(&bridge.token), body);
    let padded = |bytes: usize| format!(r#"{{"x":"{}"}}"#, "x".repeat(bytes - 8));

    for fine in ["", " \n", &padded(256 * 1024)] {
        assert_eq!(query(fine).json, json!({"data": [], "count": 0}));
    }
    let (deep, over, huge) = ("[".repeat(100_000), padded(256 * 1024 + 1), padded(2 << 20));
    for wrong in ["{", "[]", "null", "{} {}", &deep, &over, &huge] {
        assert_eq!(query(wrong).failure(), (400, "VALIDATION_ERROR"));
    }
    let large = "\"".repeat(130_000);
    let sent = bridge.ok("send", with(note("a", "b", "S"), json!({"body": large})));
    assert_eq!(sent["body"], large);
}

#[test]
fn the_121st_request_of_a_minute_is_refused_and_only_those_with_the_token_count() {
    let mut world = world();
    // The bridge's limit is its own.
    world.set("limits.requests_per_minute", 5);
    let bridge = Bridge::start(&world);
    let health = || bridge.request("GET /healthz", None, "").json;

    for _ in 0..120 {
        assert_eq!(bridge.request("POST /mailbox/query", None, "").status, 401);
        assert_eq!(health(), json!({"ok": true}));
        bridge.ok("query", json!({}));
    }

    let refusal = bridge.post("send", note("a", "b", "S"));
    assert_eq!(refusal.failure(), (429, "RATE_LIMITED"));
    assert!(refusal.head.contains("retry-after: "));
    assert_eq!(health(), json!({"ok": true}));
}

#[test]
fn connections_without_the_token_make_room_and_keep_nobody_out() {
    let world = world();
    let bridge = Bridge::start(&world);
    let mut events = bridge.events();

    let mut silent: Vec<_> = (0..300).map(|_| bridge.connect()).collect();

    let sent = bridge.ok("send", note("a", "b", "S"));
    assert_eq!(events.event().unwrap()["messageId"], sent["id"]);
    silent[0].set_nonblocking(true).unwrap();
    assert_eq!(silent[0].read(&mut [0]).unwrap(), 0);
    // The others have their time to say something, and no more.
    assert_eq!(silent[299].read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_request_that_is_wrong_is_refused_with_the_name_of_its_field() {
    let world = world();
    let bridge = Bridge::start(&world);
    let send = |changes| ("send", with(note("scout", "all", "Hi"), changes));
    let agent = |changes| {
        (
            "agents/register",
            with(json!({"agentId": "a", "name": "A"}), changes),
        )
    };

    for (field, (route, body)) in [
        ("from", ("send", json!({}))),
        ("from", send(json!({"from": "sc\u{43e}ut"}))),
        ("to", send(json!({"to": " "}))),
        ("subject", send(json!({"subject": ""}))),
        ("body", send(json!({"body": ""}))),
        ("body", send(json!({"body": 7}))),
        ("type", send(json!({"type": "control"}))),
        ("type", send(json!({"type": "assign"}))),
        ("type", send(json!({"type": "steer", "to": "*"}))),
        ("priority", send(json!({"priority": "urgent"}))),
        ("audience", send(json!({"audience": "some"}))),
        ("ttlMs", send(json!({"ttlMs": 0}))),
        ("ttlMs", send(json!({"ttlMs": 1.5}))),
        ("limit", ("query", json!({"limit": 501}))),
        ("since", ("query", json!({"since": "a while ago"}))),
        ("sinceMs", ("query?sinceMs=-1", json!({}))),
        ("limit", ("check", json!({"agentId": "a", "limit": 0}))),
        ("readerId", ("ack", json!({"messageId": "m"}))),
        ("acks", ("ack-many", json!({"acks": 1}))),
        ("forAgentId", ("unread-count", json!({}))),
        ("pid", agent(json!({}))),
        ("pid", agent(json!({"pid": 0}))),
        (
            "iterations",
            (
                "agents/heartbeat",
                json!({"agentId": "a", "iterations": -1}),
            ),
        ),
        (
            "name",
            ("register-client", json!({"clientId": "c", "pid": 1})),
        ),
        ("clientId", ("heartbeat", json!({}))),
    ] {
        let response = bridge.post(route, body);
        assert_eq!(response.failure(), (400, "VALIDATION_ERROR"), "{field}");
        assert!(response.message().contains(field), "{}", response.json);
    }
    assert_eq!(bridge.ok("query", json!({}))["count"], 0);
}
