//! `orga screen`, `orga held` and `orga release`.

use serde_json::{Value, json};

use crate::support::assistant::INJECTION;
use crate::support::calls::Reply;
use crate::support::*;

fn orga(world: &World, arguments: &[&str]) -> Reply {
    Reply::of(world.command("orga").args(arguments))
}

/// The exit code of `orga screen`, and its lines.
fn screen(world: &World, arguments: &[&str]) -> (i32, Vec<Value>) {
    let mut command = world.command("orga");
    let output = command
        .args(["screen", "--config", &world.config_for("mail-read")])
        .args(arguments)
        .output()
        .unwrap();
    let lines = String::from_utf8(output.stdout).unwrap();
    (
        output.status.code().unwrap(),
        lines.lines().map(|line| line.parse().unwrap()).collect(),
    )
}

#[test]
fn screen_gives_a_line_for_each_file_and_text_only_if_it_is_clean() {
    let world = World::new();
    world.write(
        "own.eml",
        mail()
            .from(OWNER)
            .attach("a.csv", "text/csv", "1;2")
            .bytes(),
    );
    world.write("held.eml", mail().body(INJECTION).bytes());
    world.write("outlook.msg", b"\xd0\xcf\x11\xe0\xa1\xb1");

    let (status, lines) = screen(
        &world,
        &["own.eml", "missing.eml", "outlook.msg", "held.eml"],
    );
    assert_eq!((status, lines.len()), (2, 4));
    let own = json!({
        "file": "own.eml", "disposition": "clean", "reasons": [], "owner_verified": true,
        "subject": "Hello", "text": "A short note.",
        "attachments": [{"part": "2", "name": "a.csv", "type": "text/csv", "size": 3}],
    });
    assert_eq!(lines[0], own);
    assert_eq!(lines[1]["error"]["file"], "missing.eml");
    assert!(text(&lines[2]["error"]["message"]).contains(".msg format"));
    let held = json!({"file": "held.eml", "disposition": "quarantine", "reasons": ["prompt_injection_pattern"], "owner_verified": false});
    assert_eq!(lines[3], held);

    world.write("wide.eml", b"T\0o\0:\0");
    let (_, lines) = screen(&world, &["wide.eml"]);
    assert!(text(&lines[0]["error"]["message"]).contains("UTF-16 without"));
}

#[test]
fn screen_takes_a_file_as_just_arrived() {
    let world = World::new();
    world.write(
        "a.eml",
        mail().body("Twój kod logowania:\n\n482913").bytes(),
    );
    let line = screen(&world, &["a.eml"]).1.remove(0);
    assert_eq!(line["text"], "Twój kod logowania:\n\n[code]");
    assert_eq!(line["masked"], true);
}

#[test]
fn an_owner_reads_held_mail_of_any_folder_with_what_it_hides() {
    let world = World::new();
    world.deliver_to(
        "Trip",
        [mail().html(&format!("<p>Hi</p><p hidden>{INJECTION}\u{202e}</p>"))],
    );
    world.start("mail-read");
    let held = orga(&world, &["held"]).ok()["messages"][0].take();
    assert_eq!(
        (&held["folder"], &held["text"]),
        (&json!("Trip"), &Value::Null)
    );

    let shown = orga(&world, &["held", "--show", text(&held["ref"])]).ok();
    assert_eq!(
        shown["messages"][0]["text"],
        format!("Hi\n\n[Hidden]\n{INJECTION}")
    );
}

#[test]
fn screen_trusts_only_the_provider_of_the_account_that_is_named() {
    let mut world = World::new();
    world.add_mail_account("work");
    world.set("mail.work.authserv_ids", ["mx.other.example"]);
    world.write("own.eml", mail().from(OWNER).bytes());

    let verified =
        |account| screen(&world, &["--account", account, "own.eml"]).1[0]["owner_verified"].take();
    assert_eq!([verified("main"), verified("work")], [true, false]);
    assert_eq!(screen(&world, &["own.eml"]).0, 2);
}

#[test]
fn an_owner_lists_and_releases_mail_and_events() {
    let world = World::new();
    world.deliver([mail().subject("Look \u{1b}[2Jhere").body(INJECTION)]);
    let tomorrow = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24);
    let start = tomorrow.strftime("%Y%m%dT%H%M%SZ").to_string();
    world.put(
        PUBLIC,
        "e.ics",
        [event("e")
            .at(&start, &start)
            .summary("Party")
            .set("DESCRIPTION", INJECTION)],
    );
    world.start("mail-read");

    let without_calendar = orga(&world, &["held"]).ok();
    assert!(text(&without_calendar["warnings"][0]).starts_with("Events were not looked at"));
    world.start("calendar");
    let printed = world
        .command("orga")
        .args(["held", "--pretty"])
        .output()
        .unwrap()
        .stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.contains(r"Look \u{1b}[2Jhere") && printed.contains("Event    Party"),
        "{printed}"
    );

    for command in printed
        .lines()
        .filter_map(|line| line.strip_prefix("  Release  orga "))
    {
        orga(&world, &command.split(' ').collect::<Vec<_>>()).ok();
    }
    let left = orga(&world, &["held"]).ok();
    assert_eq!(
        (&left["messages"], &left["events"]),
        (&json!([]), &json!([]))
    );
    assert_eq!(world.newest()["text"], INJECTION);
}

#[test]
fn the_printed_command_releases_only_the_text_that_was_printed() {
    let world = World::new();
    let tomorrow = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24);
    let start = tomorrow.strftime("%Y%m%dT%H%M%SZ").to_string();
    let put = |guest: &str| {
        let notes = format!("{INJECTION} {} Okapi", "Agenda. ".repeat(50));
        let held = event("e").at(&start, &start).set("DESCRIPTION", &notes);
        let attendee = format!("ATTENDEE;CN={guest}:mailto:x@stranger.example");
        world.put(PUBLIC, "e.ics", [held.line(&attendee)]);
    };
    put("Narwhal");
    world.start("calendar");
    let mut held = world.command("orga");
    let printed = held.args(["held", "--pretty"]).output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.contains("Narwhal") && printed.contains("Okapi"),
        "{printed}"
    );
    let mut lines = printed.lines();
    let command = lines.find_map(|line| line.strip_prefix("  Release  orga "));

    put("Tapir");

    let arguments = Vec::from_iter(command.unwrap().split(' '));
    assert_eq!(orga(&world, &arguments).code(), "conflict");
}
