use orga_api::{CAPABILITIES, Code};
use serde_json::json;

use super::*;

fn shown(width: usize, capability: &str, operation: &str, answer: &Value) -> String {
    let mut page = Page::new(width, false);
    let arguments = &Arguments::new();
    reply(
        &mut page,
        Asked {
            capability,
            operation,
            arguments,
        },
        answer,
    );
    page.text().to_owned()
}

#[track_caller]
fn assert_lines(text: &str, expected: &[&str]) {
    assert_eq!(text.lines().collect::<Vec<_>>(), expected, "\n{text}");
}

fn inbox() -> Value {
    json!({"ok": true, "trust": wire::UNTRUSTED, "next_cursor": "m3", "messages": [
        {"ref": "mDW6D7LUhay5L8Qkb", "date": "2020-03-02T10:21:48+01:00", "unread": true,
         "from": "Dana Weiss <dana@lindenhof.example>", "subject": "Proofs", "preview": "Hi Robin"},
        {"ref": "mDW6D7LUhay5L8Qge", "date": "2020-03-01T08:00:00+01:00", "disposition": "quarantine",
         "reasons": ["hidden_text"], "sender_domain": "odd.example"},
        {"ref": "mDW6D7LUhay5L8Qat", "date": "2020-03-01T07:00:00+01:00",
         "from": "\"boss@work.example\" <x@y.example>"},
    ]})
}

#[test]
fn a_list_marks_held_mail_and_shows_no_name_that_poses_as_an_address() {
    assert_lines(
        &shown(80, "mail-read", "search", &inbox()),
        &[
            "UNTRUSTED_EXTERNAL_DATA: others wrote this",
            "   REF                      DATE  FROM         SUBJECT",
            "●  mDW6D7LUhay5L8Qkb  2020-03-02  Dana Weiss   Proofs",
            "   mDW6D7LUhay5L8Qge  2020-03-01  odd.example  HELD hidden_text",
            "   mDW6D7LUhay5L8Qat  2020-03-01  x@y.example  (untitled)",
            "● unread",
            "For more, add --cursor m3",
        ],
    );
}

#[test]
fn a_list_fits_any_usual_width_with_its_refs_whole() {
    let mut answer = inbox();
    answer["messages"][0]["subject"] = "会議 🎉 ".repeat(40).into();
    for width in 48..200 {
        let text = shown(width, "mail-read", "inbox", &answer);
        assert!(
            text.lines().all(|line| Line::from(line).width() <= width),
            "{text}"
        );
        assert!(text.contains("mDW6D7LUhay5L8Qkb") && text.contains("HELD"));
    }
}

#[test]
fn an_agenda_has_whole_days_long_events_and_those_that_are_off() {
    let answer = json!({"events": [
        {"uid": "a", "summary": "Fair", "start": "2026-03-02", "end": "2026-03-05"},
        {"uid": "b", "summary": "Train", "start": "2026-03-02T22:00:00+01:00", "end": "2026-03-03T07:00:00+01:00"},
        {"uid": "c", "summary": "Lunch", "status": "cancelled", "start": "2026-03-03T12:00:00+01:00", "end": "2026-03-03T13:00:00+01:00"},
        {"uid": "d", "disposition": "quarantine", "reasons": ["hidden_text"], "start": "2026-03-03T23:00:00+01:00", "end": "2026-03-04T00:00:00+01:00"},
    ], "warnings": [{"uid": "e", "message": "it has no start"}]});
    assert_lines(
        &shown(80, "calendar", "events", &answer),
        &[
            "Mon 2 Mar 2026",
            "  all day      Fair · through Wed 4 Mar 2026",
            "               a",
            "  from 22:00   Train · until Tue 3 Mar 2026 07:00",
            "               b",
            "",
            "Tue 3 Mar 2026",
            "  all day      Fair · continued",
            "  until 07:00  Train · continued",
            "  12:00–13:00  CANCELLED Lunch",
            "               c",
            "  23:00–24:00  HELD hidden_text",
            "               d",
            "warning: e: it has no start",
        ],
    );
}

#[test]
fn a_slot_is_as_long_as_the_time_that_passes() {
    let answer = json!({"slots": [{"start": "2026-03-29T01:00:00+01:00", "end": "2026-03-29T04:30:00+02:00"}]});
    assert_lines(
        &shown(80, "calendar", "free", &answer),
        &["Sun 29 Mar 2026", "  01:00–04:30  2h 30m free"],
    );
}

#[test]
fn a_moved_occurrence_is_shown_against_where_its_series_had_it() {
    let before = json!({"summary": "Standup", "rrule": "FREQ=DAILY", "start": "2026-03-02T09:00:00+01:00", "end": "2026-03-02T09:15:00+01:00"});
    let mut after = before.clone();
    after["changed"] = json!([{"occurrence": "2026-03-04T09:00:00+01:00", "summary": "Standup", "start": "2026-03-04T11:00:00+01:00", "end": "2026-03-04T11:15:00+01:00"}]);
    let answer = json!({"changes": [{"events": [{"uid": "u", "before": before, "after": after}]}]});
    let text = shown(80, "calendar-write", "changes", &answer);
    let signed: Vec<_> = text
        .lines()
        .filter(|line| line.starts_with("  -") || line.starts_with("  +"))
        .collect();
    assert_eq!(
        signed,
        [
            "  - when       Wed 4 Mar 2026 09:00–09:15",
            "  + when       Wed 4 Mar 2026 11:00–11:15"
        ]
    );
}

#[test]
fn an_operation_without_a_view_is_shown_field_by_field() {
    let answer = json!({"ok": true, "items": [{"to": ["a", "b"], "text": "x\ny"}]});
    assert_lines(
        &shown(80, "new", "list", &answer),
        &["items", "  to    a, b", "  text  x", "        y", ""],
    );
    assert_eq!(shown(80, "new", "do", &json!({"ok": true})), "Done.\n");
}

#[test]
fn no_view_prints_a_control_character_or_fails_on_a_strange_reply() {
    let odd = "é\u{1b}[2J\u{9b}\r\u{202e}éééééééééééé";
    let keys =
        "ref id uid name from subject text body summary location collection change date caller";
    let mut item: Value = keys.split(' ').map(|key| (key, odd)).collect();
    item["start"] = "2026-03-02".into();
    let mut answer = item.clone();
    for list in [
        "messages",
        "folders",
        "drafts",
        "events",
        "slots",
        "changes",
        "accounts",
        "warnings",
        "sequences",
    ] {
        answer[list] = json!([item]);
    }
    answer["draft"] = item;
    for capability in CAPABILITIES {
        for operation in capability.operations.iter().map(|one| one.about.name) {
            for width in [1, 80] {
                let text = shown(width, capability.name, operation, &answer);
                assert!(!text.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']));
                assert!(text.contains('é'), "{operation}");
            }
        }
    }
}

#[test]
fn a_failure_has_its_hint_and_what_to_look_for() {
    let mut page = Page::new(80, false);
    let error = Code::OutcomeUnknown.because("no answer").hint("Look.");
    failure(&mut page, &error.lead("uid", "u1"));
    assert_lines(
        page.text(),
        &[
            "error: no answer (outcome_unknown)",
            "hint:  Look.",
            "       uid  u1",
        ],
    );
}
