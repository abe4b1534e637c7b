//! What a caller cannot do with a proposal, and what an owner is shown of one.

use super::*;
use crate::support::READER;
use crate::support::assistant::INJECTION;

#[test]
fn an_agent_can_only_propose_even_with_allow_scheduling() {
    let Some(mut cyrus) = Cyrus::start() else {
        return;
    };
    if skipped_without_root() {
        return;
    }
    cyrus.world.set("calendar.main.allow_scheduling", true);
    cyrus.world.set(&format!("agents.{READER}.allow"), [WRITE]);
    let (world, request) = (&cyrus.world, with(review(), json!({"collection": "work"})));
    let agent = |operation, arguments| world.wire_as(AGENT, WRITE, operation, arguments);

    let refused = agent("create", request.clone());
    assert_eq!(refused.code(), "denied");
    assert!(refused.line.contains("--propose"));
    let id = agent("create", proposed(request)).ok()["proposal"].take();
    for operation in ["approve", "reject", "proposals"] {
        assert_eq!(agent(operation, json!({"id": id})).code(), "denied");
    }
    let other = |operation, arguments| world.wire_as(READER, WRITE, operation, arguments);
    assert_eq!(other("proposal", json!({"id": id})).code(), "not_found");
    assert_eq!(cyrus.approve(&id), ["dana invitation"]);

    let status = agent("proposal", json!({"id": id})).ok();
    assert_eq!(status["state"], "done");
    let change = json!({"change": status["change"]});
    assert_eq!(agent("undo", change.clone()).code(), "denied");
    assert_eq!(other("undo", proposed(change.clone())).code(), "denied");
    let back = agent("undo", proposed(change)).ok()["proposal"].take();
    assert_eq!(cyrus.mailed(), [""; 0]);
    assert_eq!(cyrus.approve(&back), ["dana cancellation"]);
    let log = world.log(WRITE);
    assert!(
        log.lines()
            .any(|line| line.contains("approve: ok") && line.contains(text(&id)))
    );
    assert!(!log.contains(DANA));
}

#[test]
fn a_request_that_cannot_be_right_is_refused_before_an_owner_sees_it() {
    let world = World::new();
    world.put(PUBLIC, "m.ics", [meeting()]);
    world.put(PUBLIC, "toms.ics", [invitation().set("UID", "toms")]);
    let on_a_list = invitation()
        .set("UID", "list")
        .set("ATTENDEE", "mailto:all@acme.example");
    world.put(PUBLIC, "list.ics", [on_a_list]);
    world.put(
        PUBLIC,
        "p.ics",
        [meeting().set("UID", "p").set("CLASS", "PRIVATE")],
    );
    let damaged = ics([meeting()
        .set("UID", "d")
        .repeating(DAILY)
        .line("EXRULE:FREQ=WEEKLY")]);
    std::fs::write(world.calendar_app().folder(PUBLIC).join("d.ics"), damaged).unwrap();
    let crowd = Vec::from_iter((0..51).map(|number| format!("g{number}@example.org")));

    for (arguments, expected) in [
        (json!({"uid": "toms", "guest": [DANA]}), "denied"),
        (json!({"uid": "toms", "remove_guest": [KIM]}), "denied"),
        (json!({"uid": "list", "guest": [DANA]}), "denied"),
        (json!({"uid": "p", "guest": [KIM]}), "denied"),
        (json!({"guest": [KIM], "propose": false}), "denied"),
        (
            json!({"uid": "d", "series": true, "guest": [KIM]}),
            "unsupported",
        ),
        (json!({"guest": [DANA]}), "conflict"),
        (json!({"guest": [KIM], "etag": "stale"}), "conflict"),
        (json!({"remove_guest": [KIM]}), "not_found"),
        (json!({"guest": [OWNER]}), "invalid_request"),
        (
            json!({"guest": [KIM], "remove_guest": [KIM]}),
            "invalid_request",
        ),
        (
            json!({"guest": ["a%40evil.example%2C@example.org"]}),
            "invalid_request",
        ),
        (
            json!({"guest": ["a@example.org\r\nATTENDEE:mailto:b@example.org"]}),
            "invalid_request",
        ),
        (json!({"guest": crowd}), "too_large"),
    ] {
        let request = with(proposed(json!({"uid": "m"})), arguments);
        assert_eq!(
            write(&world, "update", request.clone()).code(),
            expected,
            "{request}"
        );
    }
    let tried = write(
        &world,
        "create",
        proposed(with(review(), json!({"dry_run": true}))),
    )
    .ok();
    assert_eq!(
        (&tried["request"]["guest"], tried.get("proposal")),
        (&json!([DANA]), None)
    );
    assert_eq!(world.ok(WRITE, &["proposals"])["proposals"], json!([]));
}

#[test]
fn a_repeat_is_the_same_proposal_and_only_so_many_wait() {
    let world = World::new();
    let create = |more| write(&world, "create", proposed(with(review(), more)));
    let keyed = json!({"key": "k", "summary": "Keyed"});
    let [first, with_key] = [json!({}), keyed.clone()].map(|more| create(more).ok());
    assert_eq!(create(json!({})).ok(), first);
    assert_eq!(create(json!({"key": "k"})).code(), "conflict");

    for number in 3..=20 {
        create(json!({"summary": number.to_string()})).ok();
    }
    assert_eq!(
        create(json!({"summary": "More", "key": "more"})).code(),
        "rate_limited"
    );
    let page = world.ok(WRITE, &["proposals", "--limit", "19"]);
    let rest = world.ok(
        WRITE,
        &["proposals", "--cursor", text(&page["next_cursor"])],
    );
    assert_eq!(page["proposals"][0]["proposal"], first["proposal"]);
    assert_eq!(
        (list(&rest["proposals"]).len(), rest.get("next_cursor")),
        (1, None)
    );

    decide(&world, "approve", &with_key["proposal"]).ok();
    assert_eq!(
        create(keyed.clone()).ok(),
        with(with_key, json!({"state": "done"}))
    );
    create(json!({"summary": "Other", "key": "more"})).ok();
    let stored = world.stored_events(PUBLIC);
    assert_eq!(stored.len(), 1);

    let path = format!("{PUBLIC}/{}", stored.keys().next().unwrap());
    world.calendar_app().delete(&path).unwrap();
    assert_eq!(create(keyed).ok()["gone"], true);
}

#[test]
fn an_owner_sees_all_that_would_go_out_and_that_radicale_sends_nothing() {
    let world = World::new();
    let notes = format!("{INJECTION}\\n{}Finis", "word ".repeat(1000));
    let stored = (meeting().set("DESCRIPTION", &notes))
        .line("ATTACH:https://files.example/salaries")
        .line("X-ALT-DESC:Only in Outlook");
    world.put(PUBLIC, "m.ics", [stored]);
    let place = "Hall\u{202e}\u{e0041}\n  > mail to    nobody";
    let changes = json!({"uid": "m", "location": place, "guest": ["Boss <kim@exämple.org>"]});

    let made = write(&world, "update", proposed(changes)).ok();

    assert!(text(&made["warning"]).contains("does not schedule"));
    assert!(
        !made.to_string().contains(DANA),
        "the maker learns nothing of the event"
    );
    let orga = |arguments: &[&str]| {
        let output = world
            .command("orga")
            .args(arguments)
            .arg("--pretty")
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let page = orga(&["proposals"]);
    for part in [
        "Finis",
        "ATTACH:https://files.example/salaries",
        "X-ALT-DESC:Only in Outlook",
        r"+ place      Hall\u{202e}\u{e0041}",
        "+              > mail to    nobody",
        "+ attendee   Boss <kim@xn--exmple-cua.org> (needs-action)",
        "  attendee   dana@example.org (accepted)",
        "The screen holds",
        "does not schedule",
    ] {
        assert!(page.contains(part), "{part} in {page}");
    }
    let approved = orga(&["approve", text(&made["proposal"])]);
    assert!(
        approved.contains("does not schedule") && approved.contains("Approved"),
        "{approved}"
    );
    assert!(world.stored_events(PUBLIC)["m.ics"].contains("kim@xn--exmple-cua.org"));
}

#[test]
fn free_does_not_offer_the_time_of_a_waiting_proposal() {
    let world = World::new();
    let id = write(&world, "create", proposed(review())).ok()["proposal"].take();
    let hidden = json!({"collection": crate::support::PRIVATE, "start": "2090-01-02 14:00"});
    write(&world, "create", proposed(with(review(), hidden))).ok();
    let day = json!({"start": "2090-01-02 09:00", "end": "2090-01-02 17:00", "duration": "1h"});
    let free = || world.wire(READ, "free", day.clone()).ok();

    let starts = each(&free()["slots"], "start");
    assert_eq!(
        starts,
        ["2090-01-02T09:00:00+01:00", "2090-01-02T12:00:00+01:00"]
    );
    assert_eq!(free()["proposals"], json!([id]));

    decide(&world, "reject", &id).ok();
    assert_eq!(
        (list(&free()["slots"]).len(), free().get("proposals")),
        (1, None)
    );
}
