//! Each route, with its fields and defaults.

use jiff::Timestamp;

use super::plain_http::Bridge;
use super::*;

const NONE: [&str; 0] = [];

#[track_caller]
fn moment(value: &Value) -> Timestamp {
    let time = text(value);
    assert_eq!((time.len(), &time[19..20], &time[23..]), (24, ".", "Z"));
    time.parse().unwrap()
}

#[test]
fn send_answers_with_the_message_and_only_the_fields_that_are_set() {
    let world = world();
    let bridge = Bridge::start(&world);

    let sent = bridge.ok(
        "send",
        with(note("scout", "builder", "Hi"), json!({"extra": 1})),
    );
    moment(&sent["timestamp"]);
    let rest = json!({
        "id": sent["id"], "priority": "normal", "readBy": {}, "completed": false,
        "timestamp": sent["timestamp"], "source": "http",
    });
    assert_eq!(sent, with(note("scout", "builder", "Hi"), rest));

    let body = " \u{1b}[31mGrüße\r\n\u{0}👩‍💻\u{2028}";
    let options = json!({
        "body": body, "priority": "high", "audience": "leaders", "replyTo": sent["id"],
        "ttlMs": 60_000.0,
    });
    let full = bridge.ok("send", with(note("scout", "ALL", "Two\nlines"), options));
    assert_eq!(
        [&full["to"], &full["body"], &full["priority"]],
        ["*", body, "high"]
    );
    assert_eq!(
        [&full["audience"], &full["replyTo"]],
        [&json!("leaders"), &sent["id"]]
    );
    let lifetime = moment(&full["expiresAt"]).duration_since(moment(&full["timestamp"]));
    assert_eq!(lifetime.as_millis(), 60_000);
    assert_eq!(
        bridge.ok("query", json!({})),
        json!({"data": [full, sent], "count": 2})
    );

    for kind in "ask assign steer btw broadcast status result review".split(' ') {
        let sent = bridge.ok("send", with(note("a", "b", "S"), json!({"type": kind})));
        assert_eq!(sent["type"], kind);
    }
    bridge.ok(
        "send",
        with(note("a", "b", "S"), json!({"ttlMs": u64::MAX})),
    );
}

#[test]
fn query_filters_and_lists_the_newest_first() {
    let world = world();
    let bridge = Bridge::start(&world);
    let send = |from, to, subject, more| bridge.ok("send", with(note(from, to, subject), more));
    let old = send("a", "b", "old", json!({"priority": "low"}));
    std::thread::sleep(std::time::Duration::from_millis(30));
    let task = send(
        "c",
        "b",
        "task",
        json!({"type": "assign", "priority": "high"}),
    );
    send("a", "c", "other", json!({}));
    let news = send("a", "all", "news", json!({}));
    for (message, completed) in [(&old, false), (&task, true), (&news, true)] {
        let ack = json!({"messageId": message["id"], "readerId": "b", "completed": completed});
        bridge.ok("ack", ack);
    }

    for (filter, expected) in [
        (json!({"limit": null}), "news other task old"),
        (json!({"limit": 2}), "news other"),
        (json!({"to": "b"}), "news task old"),
        (json!({"to": "all"}), "news"),
        (json!({"from": "c"}), "task"),
        (json!({"type": "assign"}), "task"),
        (json!({"minPriority": "normal"}), "news other task"),
        (json!({"since": old["timestamp"]}), "news other task"),
        (json!({"unreadBy": "b"}), "other"),
        (json!({"incompleteOnly": true}), "news other old"),
        (json!({"incompleteOnly": true, "to": "b"}), "old"),
        (
            json!({"incompleteOnly": true, "unreadBy": "b"}),
            "other old",
        ),
        (
            json!({"incompleteOnly": true, "unreadBy": "c", "to": "c"}),
            "news other",
        ),
    ] {
        let expected: Vec<_> = expected.split(' ').collect();
        assert_eq!(
            bridge.subjects("query", filter.clone()),
            expected,
            "{filter}"
        );
    }
    for (window, count) in [(1, 0), (0, 4), (3_600_000, 4), (u64::MAX, 4)] {
        let query = bridge.ok(&format!("query?x=y&sinceMs={window}"), json!({}));
        assert_eq!(query["count"], count);
    }
    let peek = json!({"agentId": "c", "markRead": false});
    assert_eq!(bridge.subjects("check?sinceMs=1", peek.clone()), NONE);
    assert_eq!(
        bridge.subjects("check?sinceMs=3600000", peek),
        ["news", "other"]
    );
}

#[test]
fn check_gives_each_reader_the_unread_mail_of_others_once() {
    let world = world();
    let bridge = Bridge::start(&world);
    for (from, to, subject) in [
        ("a", "b@1", "direct"),
        ("a", "b", "base"),
        ("a", "c", "another's"),
        ("b@1", "all", "own"),
        ("a", "all", "news"),
    ] {
        bridge.ok("send", note(from, to, subject));
    }
    let check = |more| with(json!({"agentId": "b@1", "baseId": "b"}), more);

    let peeked = bridge.subjects("check", check(json!({"markRead": false})));
    assert_eq!(peeked, ["news", "base", "direct"]);
    assert_eq!(bridge.unread("b@1"), 2);

    let done = json!({"limit": 1, "completed": true, "outcome": "Noted"});
    let news = &bridge.ok("check", check(done))["data"][0];
    assert_eq!(
        [&news["subject"], &news["completedBy"], &news["outcome"]],
        ["news", "b@1", "Noted"]
    );
    assert_eq!(moment(&news["readBy"]["b@1"]), moment(&news["completedAt"]));
    assert_eq!(
        bridge.subjects("check", check(json!({}))),
        ["base", "direct"]
    );
    assert_eq!(bridge.subjects("check", check(json!({}))), NONE);

    let second = bridge.ok("check", check(json!({"agentId": "b@2"})));
    assert_eq!(subjects(&second["data"]), ["news", "own", "base"]);
    assert_eq!(each(&second["data"], "completed"), [false; 3]);
}

#[test]
fn lists_have_their_default_lengths() {
    let world = world();
    let bridge = Bridge::start(&world);
    for _ in 0..51 {
        bridge.ok("send", note("a", "b", "S"));
    }
    assert_eq!(bridge.ok("query", json!({}))["count"], 50);
    assert_eq!(bridge.ok("query", json!({"limit": 500}))["count"], 51);
    assert_eq!(bridge.ok("check", json!({"agentId": "b"}))["count"], 20);
    assert_eq!(bridge.unread("b"), 31);
}

#[test]
fn receipts_and_completion_are_per_reader() {
    let world = world();
    let bridge = Bridge::start(&world);
    let id = bridge.ok("send", note("a", "all", "Review"))["id"].take();
    let ack = |reader: &str, more| {
        let ack = with(json!({"messageId": id, "readerId": reader}), more);
        bridge.ok("ack", ack)["updated"].take()
    };

    assert_eq!(ack("b", json!({"read": false}))["readBy"], json!({}));
    let done = ack("b", json!({"completed": true, "outcome": "Fine"}));
    assert_eq!(
        [&done["completed"], &done["outcome"]],
        [&json!(true), &json!("Fine")]
    );
    assert_eq!(ack("b", json!({"completed": false})), done);

    let other = ack("c", json!({}));
    assert_eq!(
        (&other["completed"], other.get("outcome")),
        (&json!(false), None)
    );
    assert_eq!(other["readBy"]["b"], done["readBy"]["b"]);
    assert_eq!(
        ack("b", json!({"read": false, "completed": false}))["completed"],
        false
    );
    let missing = bridge.ok("ack", json!({"messageId": "none", "readerId": "b"}));
    assert_eq!(missing, json!({"updated": null}));
}

#[test]
fn ack_many_is_one_transaction_of_at_most_500() {
    let world = world();
    let bridge = Bridge::start(&world);
    let ids = ["1", "2"].map(|subject| bridge.ok("send", note("a", "b", subject))["id"].take());
    let ack = |id: &Value, reader| json!({"messageId": id, "readerId": reader});

    for acks in [
        vec![ack(&ids[0], "b"), ack(&ids[1], "hq")],
        vec![ack(&ids[0], "b"); 501],
    ] {
        assert_eq!(bridge.post("ack-many", json!({"acks": acks})).status, 400);
        assert_eq!(bridge.unread("b"), 2);
    }
    let acks = [&ids[0], &json!("none"), &ids[1]].map(|id| ack(id, "b"));
    let reply = bridge.ok("ack-many", json!({"acks": acks}));
    assert_eq!(
        (each(&reply["updated"], "id"), &reply["count"]),
        (ids.to_vec(), &json!(2))
    );
    assert_eq!(bridge.unread("b"), 0);
    let empty = bridge.ok("ack-many", json!({"acks": []}));
    assert_eq!(empty, json!({"updated": [], "count": 0}));
}

#[test]
fn mail_for_leaders_is_left_out_of_the_check_and_count_of_others() {
    let world = world();
    let bridge = Bridge::start(&world);
    bridge.ok(
        "send",
        with(note("a", "all", "Plan"), json!({"audience": "leaders"})),
    );
    let boss = json!({"agentId": "boss", "name": "Boss", "pid": 1, "role": "leader"});
    bridge.ok("agents/register", boss);

    assert_eq!(
        ["b", "boss", "leader"].map(|name| bridge.unread(name)),
        [0, 1, 1]
    );
    assert_eq!(bridge.subjects("check", json!({"agentId": "b"})), NONE);
    assert_eq!(bridge.subjects("query", json!({"unreadBy": "b"})), NONE);
    assert_eq!(bridge.subjects("query", json!({"to": "b"})), ["Plan"]);
    assert_eq!(
        bridge.subjects("check", json!({"agentId": "boss"})),
        ["Plan"]
    );
}

#[test]
fn agents_and_clients_register_and_go_offline() {
    let world = world();
    let bridge = Bridge::start(&world);
    let ok = json!({"ok": true});
    let scout = json!({"agentId": "scout", "name": "Scout", "pid": 41});
    let client = |id| json!({"clientId": id, "name": "Editor", "pid": 42});
    assert_eq!(bridge.ok("agents/register", scout.clone()), ok);
    assert_eq!(
        bridge.ok("agents/heartbeat", json!({"agentId": "unknown"})),
        ok
    );
    for id in ["kept", "gone"] {
        assert_eq!(bridge.ok("register-client", client(id)), ok);
    }

    let listed = bridge.get("agents");
    let seen = &listed["data"][0]["lastSeenAt"];
    moment(seen);
    let defaults = json!({
        "sessionId": "external", "status": "idle", "iterations": 0, "toolCalls": 0,
        "lastActivityAt": seen, "lastSeenAt": seen, "online": true, "source": "http",
    });
    assert_eq!(listed, json!({"data": [with(scout, defaults)], "count": 1}));
    assert_eq!(bridge.get("agents/online"), listed);

    // A minute passes.
    let store = rusqlite::Connection::open(world.path("mailbox.state/mailbox.sqlite")).unwrap();
    store
        .execute("UPDATE registered SET seen_at = seen_at - 60000", [])
        .unwrap();
    assert_eq!(bridge.get("agents")["data"][0]["online"], false);
    assert_eq!(bridge.get("agents/online"), json!({"data": [], "count": 0}));

    let beat = json!({
        "agentId": "scout", "status": "running", "currentTool": "grep", "currentTask": "Find it",
        "iterations": 3, "toolCalls": 9,
    });
    bridge.ok("agents/heartbeat", beat.clone());
    bridge.ok("agents/heartbeat", json!({"agentId": "scout"}));
    let back = bridge.get("agents/online")["data"][0].take();
    assert_eq!(with(back.clone(), beat), back);

    assert_eq!(bridge.ok("heartbeat", json!({"clientId": "kept"})), ok);
    for purged in [1, 0] {
        let reply = bridge.request("POST /mailbox/purge-clients", Some(&bridge.token), "");
        assert_eq!(reply.json, json!({"ok": true, "purged": purged}));
    }
}
