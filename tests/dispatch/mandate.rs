//! What each daemon lets a ticket do.

use std::io::Write;

use orga_api::{Audience, CORE};
use orga_testbed::{Fate, Passage, wire};

use super::stand_in::Worker;
use super::*;
use crate::support::calls::{Connection, Reply};

fn desk(policy: Value) -> Desk {
    Desk::new([policy], calling([]))
}

fn new_event(collection: &str) -> Value {
    json!({"collection": collection, "summary": "Lunch", "start": "2037-01-05T12:00"})
}

fn new_draft() -> Value {
    json!({"to": ["dana@partner.example"], "body": "Hello"})
}

#[test]
fn a_bound_connection_has_only_the_mandate_and_ends_with_its_ticket() {
    let desk = desk(json!({"allow": ["mail-read.search"]}));
    desk.world.deliver([mail()]);
    let reference = desk.world.newest_ref();
    let ends: [&dyn Fn(&mut Worker); 3] = [
        &Worker::finish,
        &|worker| drop(desk.world.ok("dispatch", &["cancel", &worker.id])),
        &|worker| worker.router.write_all(b"nonsense\n").unwrap(),
    ];
    for end in ends {
        let mut worker = Worker::of(&desk, &["mail-read"]);
        assert_eq!(
            Vec::from_iter(worker.daemons.keys()),
            ["dispatch-model", "mail-read"]
        );
        worker.call("mail-read", "search", json!({})).ok();
        worker.is_denied("mail-read", "show", json!({"refs": [reference]}));
        worker.is_denied("mail-read", "bind", worker.binding.clone());
        let for_root = json!({"v": 1, "op": "search", "args": {}, "for": {"user": 0}});
        let connection = worker.daemons.get_mut("mail-read").unwrap();
        connection.send(format!("{for_root}\n"));
        assert_eq!(connection.reply().code(), "denied");

        end(&mut worker);
        assert!(worker.daemons.values_mut().all(Connection::is_closed));
    }
    assert_eq!(
        each(&desk.tickets(), "state"),
        ["failed", "cancelled", "done"]
    );
}

#[test]
fn a_daemon_binds_for_the_router_alone_and_no_wider_than_its_own_policies() {
    let mut desk = desk(
        json!({"allow": ["mail-read.search", "mail-draft"], "accounts": ["main"], "folders": ["INBOX", "Work"], "collections": [PUBLIC], "mode": "observe"}),
    );
    let id = desk.submit("Go");
    let binding = json!({"ticket": id, "mandate": desk.show(&id)["mandate"]});
    let bind = |desk: &Desk, daemon, key: &str, value| {
        let mut binding = binding.clone();
        binding["mandate"][key] = value;
        desk.world.wire(daemon, "bind", binding)
    };
    bind(&desk, "mail-read", "folders", json!(["Work"])).ok();
    for (key, wider) in [
        ("source", json!("schedule")),
        (
            "scope",
            json!({"kind": "mail", "account": "main", "ref": "m", "to": OWNER}),
        ),
        ("allow", json!(["mail-read"])),
        ("allow", json!(["mail-read.search", "shell"])),
        ("accounts", json!(["*"])),
        ("folders", json!(["INBOX", "Sent"])),
        ("collections", json!(["calendar/*"])),
        ("writes", json!(11)),
        ("write_back", json!(true)),
        ("webhook", json!("https://localhost/")),
        ("steps", json!(16)),
        ("tokens", json!(50_001)),
        ("seconds", json!(901)),
    ] {
        assert_eq!(
            bind(&desk, "mail-read", key, wider).code(),
            "denied",
            "{key}"
        );
    }
    assert_eq!(
        desk.world
            .wire("write-preview", "bind", binding.clone())
            .code(),
        "denied"
    );
    let result = json!({"binding": binding, "subject": "Result", "text": "Done."});
    assert_eq!(
        desk.world.wire("mail-draft", "write_back", result).code(),
        "denied"
    );

    // The router knows that this ticket does not run.
    let mut connection = desk.world.connect("mail-draft");
    connection.request("bind", binding.clone()).ok();
    assert_eq!(connection.request("create", new_draft()).code(), "denied");

    if !skipped_without_root() {
        for operation in ["bind", "orders"] {
            let reply = desk
                .world
                .wire_as(AGENT, "mail-read", operation, binding.clone());
            assert_eq!(reply.code(), "denied");
        }
    }
    desk.world.set("dispatch.mode", "off");
    desk.world.restart("mail-read");
    assert_eq!(
        desk.world.wire("mail-read", "bind", binding).code(),
        "denied"
    );
}

#[test]
fn mail_outside_the_mandates_accounts_and_folders_shows_by_no_way() {
    let daemons = ["mail-read", "mail-draft", "mail-triage"];
    let mut desk = desk(json!({"allow": daemons, "accounts": ["main"], "folders": ["inbox"]}));
    desk.world.add_mail_account("work");
    let world = &desk.world;
    let secret = mail()
        .from("Okapi <okapi@partner.example>")
        .subject("Plan")
        .body("Okapi");
    let secret = secret.attach("okapi.txt", "text/plain", "Okapi");
    world.deliver([mail().replying_to(&secret)]);
    world.deliver_to("Okapi", [secret.clone()]);
    world.deliver_to(
        "Sent",
        [mail()
            .from(OWNER)
            .to("okapi@partner.example")
            .without("Authentication-Results")],
    );
    world.mailbox("work").deliver("INBOX", [secret]).unwrap();
    world.indexed();
    let find = |flags: &[&str]| world.search(flags)[0]["ref"].clone();
    let inside = find(&["--account", "main"]);
    let outside = [find(&["--folder", "Okapi"]), find(&["--account", "work"])];
    let mut worker = Worker::of(&desk, &daemons);

    for (daemon, operation, arguments) in [
        ("mail-read", "folders", json!({})),
        ("mail-read", "status", json!({})),
        ("mail-read", "search", json!({"all_folders": true})),
        (
            "mail-read",
            "search",
            json!({"all_folders": true, "words": "okapi"}),
        ),
        (
            "mail-read",
            "search",
            json!({"all_folders": true, "needs_reply": true}),
        ),
        ("mail-read", "inbox", json!({})),
        ("mail-read", "thread", json!({"ref": inside})),
        ("mail-read", "people", json!({"term": "partner"})),
        (
            "mail-triage",
            "mark",
            json!({"refs": [inside], "flag": true}),
        ),
        (
            "mail-draft",
            "create",
            json!({"reply": inside, "quote": true, "body": "Yes"}),
        ),
    ] {
        let reply = worker.call(daemon, operation, arguments).ok().to_string();
        assert!(
            !reply.to_lowercase().contains("okapi") && !reply.contains("\"work\""),
            "{reply}"
        );
    }
    let saved = worker.call(
        "mail-draft",
        "create",
        json!({"to": ["new@partner.example"], "body": "Hi"}),
    );
    assert_eq!(saved.ok().get("new_recipients"), None);
    assert_eq!(
        worker.call("mail-triage", "status", json!({})).ok()["accounts"][0]["folders"],
        json!(["INBOX"])
    );

    for reference in outside {
        let part = [format!("{}:2", text(&reference))];
        for (daemon, operation, arguments) in [
            ("mail-read", "show", json!({"refs": [reference]})),
            ("mail-read", "thread", json!({"ref": reference})),
            (
                "mail-read",
                "attachment",
                json!({"ref": reference, "part": "2"}),
            ),
            ("mail-read", "ack", json!({"refs": [reference]})),
            (
                "mail-draft",
                "create",
                json!({"reply": reference, "body": "Yes"}),
            ),
            (
                "mail-draft",
                "create",
                json!({"forward": reference, "to": [OWNER]}),
            ),
            (
                "mail-draft",
                "create",
                json!({"attach_part": part, "to": [OWNER], "body": "Yes"}),
            ),
            (
                "mail-triage",
                "mark",
                json!({"refs": [reference], "read": true}),
            ),
        ] {
            worker.is_denied(daemon, operation, arguments);
        }
    }
    for folder in ["Okapi", "sent", "Missing"] {
        worker.is_denied("mail-read", "search", json!({"folder": [folder]}));
        worker.is_denied(
            "mail-triage",
            "move",
            json!({"refs": [inside], "to": folder}),
        );
    }
    worker.is_denied("mail-read", "search", json!({"account": "work"}));
    worker.is_denied("mail-draft", "list", json!({"account": "work"}));
}

#[test]
fn a_ticket_with_only_some_folders_reaches_only_its_own_drafts() {
    let made = |reply: Reply| reply.ok()["draft"]["id"].take();
    for (folders, reaches_others) in [(json!(["*"]), true), (json!(["*", "!Work"]), false)] {
        let desk = desk(json!({"allow": ["mail-draft"], "folders": folders}));
        let agents = made(desk.world.wire("mail-draft", "create", new_draft()));
        let mut earlier = Worker::of(&desk, &["mail-draft"]);
        let earlier_tickets = made(earlier.call("mail-draft", "create", new_draft()));
        earlier.finish();
        let mut worker = Worker::of(&desk, &["mail-draft"]);
        let own = made(worker.call("mail-draft", "create", new_draft()));

        let listed = worker.call("mail-draft", "list", json!({})).ok();
        let expected = if reaches_others { 3 } else { 1 };
        assert_eq!(list(&listed["drafts"]).len(), expected);
        for id in [&own, &agents, &earlier_tickets] {
            for (operation, arguments) in [
                ("show", json!({"id": id})),
                ("update", json!({"id": id, "revision": 1, "body": "Bye"})),
                ("delete", json!({"id": id, "revision": 2})),
            ] {
                match reaches_others || *id == own {
                    true => drop(worker.call("mail-draft", operation, arguments).ok()),
                    false => worker.is_denied("mail-draft", operation, arguments),
                }
            }
        }
    }
}

#[test]
fn a_narrow_mandate_does_not_spoil_the_recovery_of_anothers_change() {
    let daemons = ["mail-read", "mail-triage"];
    let desk = desk(json!({"allow": daemons, "folders": ["INBOX"]}));
    let world = &desk.world;
    world.deliver([mail()]);
    world.deliver_to("Work", [mail()]);
    let inside = world.newest_ref();
    let outside = world.search(&["--folder", "Work"])[0]["ref"].clone();
    let mut worker = Worker::of(&desk, &daemons);
    let mut is_down = false;
    world.imap().intercept(move |passage| {
        is_down |=
            matches!(passage, Passage::Reply(reply) if wire::position(reply, "OK Store").is_some());
        if is_down { Fate::Cut } else { Fate::Pass }
    });
    let mark = |reference| json!({"refs": [reference], "flag": true});
    assert_eq!(
        world.wire("mail-triage", "mark", mark(outside)).code(),
        "outcome_unknown"
    );
    world.imap().heal();

    worker.call("mail-triage", "mark", mark(inside.into())).ok();

    let changes = world.ok("mail-triage", &["changes"]);
    assert_eq!(each(&changes["changes"], "state"), ["done"; 2]);
}

#[test]
fn a_calendar_outside_the_mandate_only_counts_as_busy() {
    for (allow, collections) in [("calendar", PUBLIC), ("calendar.free", "*")] {
        let mut desk = desk(json!({"allow": [allow], "collections": [collections]}));
        desk.world.set("calendar.main.read", [PUBLIC, PRIVATE]);
        let okapi = event("okapi").summary("Okapi");
        let okapi = okapi.in_zone("Nowhere", "20370105T100000", "20370105T110000");
        desk.world.put(PRIVATE, "a.ics", [okapi]);
        let mut worker = Worker::of(&desk, &["calendar"]);

        let day = json!({"start": "2037-01-05", "end": "2037-01-06", "duration": "1h"});
        let owners = desk.world.wire("calendar", "free", day.clone()).ok();
        assert!(owners.to_string().contains("okapi"), "{owners}");
        let mut replies = vec![worker.call("calendar", "free", day).ok()];
        assert_eq!(replies[0]["slots"], owners["slots"]);
        worker.is_denied("calendar", "events", json!({"collection": [PRIVATE]}));
        if allow == "calendar" {
            replies.push(
                worker
                    .call("calendar", "events", json!({"start": "2037-01-05"}))
                    .ok(),
            );
            replies.push(worker.call("calendar", "status", json!({})).ok());
        }
        let said = json!(replies).to_string().to_lowercase();
        assert!(!said.contains("okapi") && !said.contains(PRIVATE), "{said}");
    }
}

#[test]
fn writes_are_counted_across_daemons_and_only_if_they_are_made() {
    let daemons = ["mail-read", "mail-draft", "mail-triage", "calendar-write"];
    let desk = desk(json!({"allow": daemons, "collections": [PUBLIC], "writes": 3}));
    desk.world.deliver([mail()]);
    let mark = json!({"refs": [desk.world.newest_ref()], "flag": true});
    let mut worker = Worker::of(&desk, &daemons);

    let mut dry_run = new_event(PUBLIC);
    dry_run["dry_run"] = true.into();
    worker.call("calendar-write", "create", dry_run).ok();
    worker.is_denied("calendar-write", "create", new_event(PRIVATE));
    assert_eq!(
        worker
            .call("mail-draft", "create", json!({"to": ["nobody"]}))
            .code(),
        "invalid_request"
    );
    let writes = [
        ("mail-draft", "create", new_draft()),
        ("mail-triage", "mark", mark),
        ("calendar-write", "create", new_event(PUBLIC)),
    ];
    for (daemon, operation, arguments) in writes.clone() {
        worker.call(daemon, operation, arguments).ok();
    }
    for (daemon, operation, arguments) in writes {
        worker.is_denied(daemon, operation, arguments);
    }
    worker.call("mail-draft", "list", json!({})).ok();
    assert_eq!(desk.show(&worker.id)["writes"], 3);
    assert_eq!(
        (
            desk.world.drafts().len(),
            desk.world.stored_events(PUBLIC).len()
        ),
        (1, 1)
    );
}

#[test]
fn no_ticket_has_an_owners_operation_or_undoes_anothers_change_and_its_proposal_outlives_it() {
    let mut desk = desk(json!({"allow": CAPABILITIES}));
    desk.world.set("calendar.main.allow_scheduling", true);
    desk.world.deliver([mail()]);
    let (world, reference) = (&desk.world, desk.world.newest_ref());
    let mut earlier = Worker::of(&desk, &CAPABILITIES);
    let mut worker = Worker::of(&desk, &[]);

    for capability in CORE {
        let operations = capability.operations.iter().map(|one| one.about);
        for about in operations.filter(|about| about.audience != Audience::Granted) {
            worker.is_denied(capability.name, about.name, json!({}));
        }
    }
    let mark = |flag: &str| json!({"refs": [reference], flag: true});
    for (daemon, operation, [first, second]) in [
        (
            "calendar-write",
            "create",
            [new_event(PUBLIC), new_event(PRIVATE)],
        ),
        ("mail-triage", "mark", [mark("flag"), mark("read")]),
    ] {
        let undo = |reply: Reply| json!({"change": reply.ok()["change"]});
        let owners = undo(world.wire(daemon, operation, first));
        let others = undo(earlier.call(daemon, operation, second));
        worker.is_denied(daemon, "undo", owners);
        worker.is_denied(daemon, "undo", others.clone());
        earlier.call(daemon, "undo", others).ok();
    }

    // The operator's exception to approval is not for tickets.
    let with_guest = event("m")
        .line(&format!("ORGANIZER:mailto:{OWNER}"))
        .line("ATTENDEE:mailto:dana@partner.example");
    world.put(PRIVATE, "m.ics", [with_guest]);
    let mut update = json!({"collection": PRIVATE, "uid": "m", "summary": "Moved"});
    worker.is_denied("calendar-write", "update", update.clone());
    update["propose"] = true.into();
    let proposal = worker.call("calendar-write", "update", update).ok()["proposal"].take();
    worker.finish();
    assert_eq!(desk.ended(&worker.id)["writes"], 1);
    assert!(!world.stored_events(PRIVATE)["m.ics"].contains("Moved"));

    world
        .wire("calendar-write", "approve", json!({"id": proposal}))
        .ok();
    assert!(world.stored_events(PRIVATE)["m.ics"].contains("Moved"));
}
