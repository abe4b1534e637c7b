//! The client, as an agent and a person use it.

use std::thread;

use super::*;
use crate::agents::Mcp;

/// Two sessions of the test's own user.
fn sessions(world: &World) -> [String; 2] {
    ["day", "night"].map(|session| format!("{}@{session}", me(world)))
}

#[test]
fn a_task_is_assigned_read_completed_and_answered() {
    let world = world();
    let [day, night] = sessions(&world);
    let run = |name: &str, words: &str| {
        let words: Vec<_> = words.split(' ').chain(["--as", name]).collect();
        world.ok(MAILBOX, &words)
    };
    let file = world.write("task.txt", "\u{feff}Book the room.\r\n");
    let task = format!("send --to {night} --type assign --subject Room --body-file {file}");
    let id = text(&run(&day, &task)["id"]).to_owned();

    assert_eq!(
        [&day, &night].map(|name| run(name, "unread")["count"].take()),
        [0, 1]
    );
    assert_eq!(each(&run(&night, "check --peek")["messages"], "id"), [&*id]);
    let read = run(&night, "check");
    assert_eq!(
        [&read["trust"], &read["messages"][0]["body"]],
        [UNTRUSTED, "Book the room.\n"]
    );
    assert_eq!(run(&night, "check")["messages"], json!([]));
    assert_eq!(
        subjects(&run(&day, "query --incomplete")["messages"]),
        ["Room"]
    );

    assert_eq!(
        world.error(MAILBOX, &["ack", &id, "none", "--completed"]),
        "not_found"
    );
    run(&night, &format!("ack {id} --outcome Booked"));
    run(
        &night,
        &format!("send --to {day} --type result --subject Done --reply-to {id}"),
    );

    let task = &run(&day, &format!("query --id {id} --since 1h"))["messages"][0];
    assert_eq!([&task["completedBy"], &task["outcome"]], [&night, "Booked"]);
    assert_eq!(
        subjects(&run(&day, "query --incomplete")["messages"]),
        ["Done"]
    );
    assert_eq!(
        subjects(&run(&day, &format!("query --reply-to {id}"))["messages"]),
        ["Done"]
    );
    assert_eq!(
        run(&night, "query --incomplete --type assign")["messages"],
        json!([])
    );
}

#[test]
fn check_waits_for_a_message_and_one_that_was_given_up_takes_none() {
    let world = world();
    let [day, night] = sessions(&world);
    let send = |subject| {
        world.ok(
            MAILBOX,
            &["send", "--to", &night, "--as", &day, "--subject", subject],
        )
    };
    let wait = ["check", "--wait", "600", "--as", &night];
    assert_eq!(
        world.ok(MAILBOX, &["check", "--wait", "1"])["messages"],
        json!([])
    );

    thread::scope(|scope| {
        let waiting = scope.spawn(|| world.ok(MAILBOX, &wait));
        send("First");
        assert_eq!(subjects(&waiting.join().unwrap()["messages"]), ["First"]);
    });

    let mut given_up = world.client(MAILBOX).args(wait).spawn().unwrap();
    world.ok(MAILBOX, &["watch", "--wait", "1"]);
    given_up.kill().unwrap();
    given_up.wait().unwrap();
    send("Second");
    assert_eq!(subjects(&world.ok(MAILBOX, &wait)["messages"]), ["Second"]);
}

#[test]
fn waiting_callers_hold_up_nobody_and_take_nothing_once_they_have_hung_up() {
    let world = world();
    let [day, night] = sessions(&world);
    let check = json!({"v": 1, "op": "check", "args": {"wait": 600, "as": night}});
    let waiting = Vec::from_iter((0..20).map(|_| {
        let mut connection = world.connect(MAILBOX);
        connection.send(format!("{check}\n"));
        connection
    }));
    // This is served while all of them wait.
    assert_eq!(world.ok(MAILBOX, &["unread", "--as", &night])["count"], 0);

    for connection in waiting {
        connection.hang_up();
    }
    let message = json!({"to": night, "as": day, "subject": "Kept"});
    world.wire(MAILBOX, "send", message).ok();

    eventually("each has ended", || {
        world.log(MAILBOX).matches("check: ").count() == 20
    });
    let read = world.ok(MAILBOX, &["check", "--as", &night]);
    assert_eq!(subjects(&read["messages"]), ["Kept"]);
}

#[test]
fn each_command_is_a_tool_and_a_cancelled_check_takes_no_message() {
    let world = world();
    let [day, night] = sessions(&world);
    let mut mcp = Mcp::start(world.command("orga-mcp"));
    let names = each(&mcp.tools(), "name");
    let names = names
        .iter()
        .filter_map(|name| text(name).strip_prefix("mailbox_"));
    let expected = "send check query ack unread agents register heartbeat watch status";
    assert_eq!(names.collect::<Vec<_>>().join(" "), expected);

    let wait = json!({"name": "mailbox_check", "arguments": {"wait": 600, "as": night}});
    mcp.send(json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": wait}));
    mcp.call("mailbox_watch", json!({"wait": 1}));
    mcp.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}),
    );
    mcp.call("mailbox_status", json!({}));
    mcp.call(
        "mailbox_send",
        json!({"to": night, "as": day, "subject": "Kept"}),
    );
    mcp.call("mailbox_watch", json!({"wait": 1}));

    let read = mcp.call("mailbox_check", json!({"as": night}));
    assert_eq!(subjects(&read["messages"]), ["Kept"]);
}

#[test]
fn a_query_by_sender_has_their_sessions_and_what_you_sent_is_not_unread() {
    let world = world();
    let (me, session) = (me(&world), format!("{}@day", me(&world)));
    world.ok(
        MAILBOX,
        &["send", "--to", "all", "--subject", "S", "--as", &session],
    );
    let found =
        |flags: &[&str]| list(&world.ok(MAILBOX, &[&["query"], flags].concat())["messages"]).len();

    assert_eq!(found(&["--from", &me]), 1);
    assert_eq!(
        [found(&["--unread"]), found(&["--unread", "--as", &session])],
        [1, 0]
    );
}

#[test]
fn a_slip_in_the_recipient_is_refused_or_pointed_out() {
    let world = world();
    let send = |to: &str| world.call(MAILBOX, &["send", "--to", to, "--subject", "S"]);

    assert_eq!(send(&format!("{}#1", me(&world))).code(), "invalid_request");
    assert_eq!(send("leader@1").code(), "invalid_request");
    assert_eq!(send("0@x").code(), "invalid_request");
    assert!(text(&send("asistant").ok()["warning"]).contains("Any HTTP caller can read"));
    assert!(text(&send("62002").ok()["warning"]).contains("may not use the mailbox"));
    assert_eq!(send("62011").ok().get("warning"), None);
}

#[test]
fn agents_lists_the_users_and_those_who_registered() {
    let world = world();
    let [day, night] = sessions(&world);
    world.ok(MAILBOX, &["register", "--as", &day, "--role", "triage"]);
    world.ok(
        MAILBOX,
        &["heartbeat", "--as", &night, "--current-task", "Sorting"],
    );

    let listed = world.ok(MAILBOX, &["agents", "--online"]);

    assert_eq!(each(&listed["agents"], "agentId"), [night, day]);
    assert_eq!(each(&listed["agents"], "source"), ["local"; 2]);
    assert_eq!(
        [
            &listed["agents"][0]["currentTask"],
            &listed["agents"][1]["role"]
        ],
        ["Sorting", "triage"]
    );
    let has = |uid: u32| list(&listed["users"]).contains(&uid.to_string().into());
    assert!(has(ANN) && !has(READER));
}

#[test]
fn people_see_who_wrote_and_the_text_behind_a_bar() {
    let world = world();
    let message = with(
        note("scout", "all", "News"),
        json!({"body": "From  root\u{1b}[2J"}),
    );
    world.wire(MAILBOX, "http-send", message).ok();

    let output = world
        .client(MAILBOX)
        .args(["check", "--pretty"])
        .output()
        .unwrap();

    let page = String::from_utf8(output.stdout).unwrap();
    assert!(
        page.starts_with(UNTRUSTED) && !page.contains('\u{1b}'),
        "{page}"
    );
    assert!(
        page.contains("HTTP scout") && page.contains("│ From  root"),
        "{page}"
    );
}

#[test]
fn the_daemon_does_not_start_without_its_table() {
    let mut world = world();
    world.remove("mailbox");
    world.remove("agents");

    let output = world.daemon_command(MAILBOX).output().unwrap();

    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("[mailbox]"));
}

#[test]
fn an_audit_record_names_the_messages_that_were_sent_or_marked() {
    let world = world();
    let [_, night] = sessions(&world);
    let note = json!({"to": night, "subject": "PINEAPPLE"});
    let id = world.wire(MAILBOX, "send", note).ok()["id"].take();
    world.wire(MAILBOX, "check", json!({"as": night})).ok();
    let done = json!({"as": night, "ids": [id], "outcome": "PINEAPPLE"});
    world.wire(MAILBOX, "ack", done).ok();

    let log = world.log(MAILBOX);
    for operation in ["send: ok", "check: ok", "ack: ok"] {
        let record = log.lines().find(|line| line.contains(operation)).unwrap();
        assert!(record.contains(&format!("touched={id}")), "{record}");
    }
    assert!(!log.contains("PINEAPPLE"));
}
