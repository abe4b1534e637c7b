//! `orga-write-preview`.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::calls::Reply;
use crate::support::{PUBLIC, World};

const PREVIEW: &str = "write-preview";

fn preview(world: &World, request: &Value) -> Reply {
    world.call_with_input(PREVIEW, &["--input", "-"], request.to_string())
}

/// A request about the public calendar.
fn calendar(operation: &str, mut arguments: Value) -> Value {
    arguments["action"] = format!("calendar-{operation}").into();
    arguments["collection"] = PUBLIC.into();
    arguments
}

#[test]
fn the_hash_is_of_the_rfc_8785_form() {
    let mail = json!({"body": "Hi\r\n", "to": ["dana@Example.org"], "subject": "Grüße", "action": "mail-send"});

    let reply = preview(&World::new(), &mail).ok();

    let form = r#"{"action":"mail-send","body":"Hi","subject":"Grüße","to":["dana@example.org"]}"#;
    let expected = json!({
        "ok": true, "executable": false, "action": "mail-send",
        "canonical": serde_json::from_str::<Value>(form).unwrap(),
        "sha256": orga_api::value::hex(&Sha256::digest(form)),
    });
    assert_eq!(reply, expected);
}

#[test]
fn requests_have_the_same_form_if_and_only_if_they_mean_the_same() {
    let world = World::new();
    let create = |arguments| calendar("create", arguments);
    let update = |arguments| calendar("update", arguments);
    let meanings = [
        vec![
            create(json!({"summary": "A", "start": "2026-09-01 14:00"})),
            create(
                json!({"summary": "A", "start": "2026-09-01T12:00:00Z", "duration": "PT60M", "location": ""}),
            ),
            create(
                json!({"summary": "A", "start": "1.9.2026 14:00", "end": "2026-09-01T15:00", "timezone": "europe/berlin", "reminder": []}),
            ),
        ],
        vec![create(
            json!({"summary": "A", "start": "2026-09-01T12:00:00Z", "timezone": "UTC"}),
        )],
        vec![
            create(
                json!({"summary": "A", "start": "2026-09-01", "rrule": "FREQ=WEEKLY;BYDAY=TU,TH", "reminder": ["1h", "5m"]}),
            ),
            create(json!({
                "summary": "A", "start": "2026-09-01", "duration": "1d", "timezone": "Asia/Tokyo",
                "rrule": "RRULE:byday=th,tu;interval=1;freq=weekly", "reminder": ["5m", "60m", "1h"],
            })),
        ],
        vec![
            update(
                json!({"uid": "u", "etag": "\"1\"", "location": "", "reminder": [], "start": "2026-09-01 14:00", "duration": "90m"}),
            ),
            update(
                json!({"uid": "u", "etag": "1", "clear": ["reminders", "location"], "start": "2026-09-01 14:00", "end": "2026-09-01 15:30"}),
            ),
        ],
        vec![update(json!({"uid": "u", "transparent": false}))],
        vec![update(json!({"uid": "u", "transparent": true}))],
        vec![
            calendar(
                "delete",
                json!({"uid": "u", "occurrence": "2026-09-01 14:00"}),
            ),
            calendar(
                "delete",
                json!({"uid": "u", "occurrence": "2026-09-01 21:00", "timezone": "Asia/Tokyo"}),
            ),
        ],
        vec![calendar(
            "delete",
            json!({"uid": "u", "occurrence": "2026-09-01 14:00", "following": true}),
        )],
        vec![
            json!({"action": "mail-send", "to": ["b@x.example", "A <a@x.example>"], "body": "Hi"}),
            json!({"action": "mail-send", "to": ["\"A\" <a@x.example>", "b@x.example"], "cc": [], "subject": "", "body": "Hi\n"}),
        ],
    ];

    let mut hashes = Vec::new();
    for requests in &meanings {
        let first = preview(&world, &requests[0]).ok();
        for request in requests[1..].iter().chain([&first["canonical"]]) {
            assert_eq!(preview(&world, request).ok(), first, "{request}");
        }
        assert!(!hashes.contains(&first["sha256"]), "{first}");
        hashes.push(first["sha256"].clone());
    }
}

#[test]
fn what_the_write_refuses_the_preview_refuses_in_the_same_words() {
    let world = World::new();
    for (operation, arguments) in [
        ("create", json!({"summary": "A"})),
        ("create", json!({"summary": "A", "start": "03/04/2026"})),
        (
            "create",
            json!({"summary": "A", "start": "2026-03-29 02:30"}),
        ),
        (
            "create",
            json!({"summary": "A", "start": "2026-09-01", "end": "2026-09-01"}),
        ),
        (
            "create",
            json!({"summary": "A", "start": "2026-09-01", "duration": "1h"}),
        ),
        (
            "create",
            json!({"summary": "A", "start": "today", "end": "+9d", "duration": "1d"}),
        ),
        (
            "create",
            json!({"summary": "A", "start": "today", "rrule": "FREQ=SOMETIMES"}),
        ),
        (
            "create",
            json!({"summary": "A", "start": "today", "attendee": "a@x.example"}),
        ),
        ("update", json!({"uid": "u"})),
        (
            "update",
            json!({"uid": "u", "location": "A", "clear": ["location"]}),
        ),
        (
            "update",
            json!({"uid": "u", "start": "tomorrow", "end": "today"}),
        ),
        (
            "update",
            json!({"uid": "u", "occurrence": "today", "rrule": "FREQ=DAILY"}),
        ),
        ("delete", json!({"uid": "u", "following": true})),
        (
            "delete",
            json!({"uid": "u", "occurrence": "today", "series": true}),
        ),
    ] {
        let mut request = calendar(operation, arguments);
        let previewed = world.wire(PREVIEW, "preview", request.clone());
        request.as_object_mut().unwrap().remove("action");
        let written = world.wire("calendar-write", operation, request);
        assert_eq!(previewed.code(), "invalid_request");
        assert_eq!(previewed.line, written.line);
    }
    assert_eq!(world.dav().sent(), "");
}

#[test]
fn the_daemon_itself_refuses_what_is_not_exactly_one_request() {
    let world = World::new();
    let mail = r#""action":"mail-send","to":["a@x.example"],"body":"Hi""#;
    for (arguments, code) in [
        (format!(r#"{{{mail},"body":"Bye"}}"#), "invalid_request"),
        (
            format!(r#"{{{mail},"action":"mail-send"}}"#),
            "invalid_request",
        ),
        (format!(r#"{{{mail},"confirmed":true}}"#), "invalid_request"),
        (
            format!(r#"{{{mail},"subject":"{}"}}"#, "s".repeat(501)),
            "too_large",
        ),
        (
            r#"{"action":"mail-send","body":"Hi"}"#.into(),
            "invalid_request",
        ),
        (r#"{"action":"execute"}"#.into(), "invalid_request"),
        ("{}".into(), "invalid_request"),
    ] {
        let mut connection = world.connect(PREVIEW);
        connection.send(format!(
            "{{\"v\":1,\"op\":\"preview\",\"args\":{arguments}}}\n"
        ));
        assert_eq!(connection.reply().code(), code, "{arguments}");
    }
}
