//! The journal: `undo` and `changes`.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;
use crate::support::{AGENT, each, skipped_without_root};

fn rename(summary: &str) -> Value {
    json!({"uid": "s", "series": true, "summary": summary})
}

/// Each file of the public calendar, byte for byte.
fn files(world: &World) -> Vec<(String, Vec<u8>)> {
    let folder = world.calendar_app().folder(PUBLIC);
    let names = world.stored_events(PUBLIC).into_keys();
    let read = |name: String| (name.clone(), std::fs::read(folder.join(name)).unwrap());
    names.map(read).collect()
}

/// An operation, which of the occurrences that there are then it is for, its reach, and its fields.
fn any_write() -> impl Strategy<Value = (&'static str, usize, &'static str, Value)> {
    let fields = prop_oneof![
        "[a-zü ,;:\"\\\\]{0,90}x".prop_map(|text| json!({"summary": text})),
        "(\\PC|\n){0,120}".prop_map(|text| json!({"description": text})),
        (1..300).prop_map(|minutes| json!({"duration": format!("{minutes}m")})),
        (0..3000).prop_map(|minutes| json!({"reminder": [format!("{minutes}m")]})),
        (1..28).prop_map(|day| json!({"start": format!("2026-10-{day:02} 13:00")})),
        Just(json!({"clear": ["reminders"], "transparent": true})),
    ];
    let reach = prop::sample::select(&["occurrence", "following", "series"]);
    prop_oneof![
        4 => (Just("update"), 0..4_usize, reach.clone(), fields),
        1 => (Just("delete"), 0..4_usize, reach, Just(json!({}))),
    ]
}

#[test]
fn undoing_any_changes_newest_first_restores_the_bytes() {
    let world = world_with_series();
    let mut runner = TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        cases: 10,
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&prop::collection::vec(any_write(), 1..6), |writes| {
        let mut history = Vec::new();
        for (operation, index, reach, mut fields) in writes {
            // A series that has begun cannot start after its second occurrence.
            if let ("series", Some(start)) = (reach, fields.get_mut("start")) {
                *start = "2026-09-08 13:00".into();
            }
            let shown = events(&world);
            let Some(event) = list(&shown).iter().cycle().nth(index) else {
                break;
            };
            let target = json!({
                "uid": event["uid"],
                "occurrence": event.get("occurrence").filter(|_| reach != "series"),
                "following": reach == "following",
                "series": reach == "series",
            });
            let before = files(&world);
            history.push((write(&world, operation, with(target, fields)).ok(), before));
        }
        for (change, before) in history.iter().rev() {
            undo(&world, change).ok();
            prop_assert_eq!(&files(&world), before);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn changes_undo_newest_first_once_each_and_across_restarts() {
    let world = world_with_series();
    let first = write(&world, "update", rename("One")).ok();
    let second = write(&world, "delete", json!({"uid": "s", "series": true})).ok();
    world.restart(WRITE);

    assert_eq!(undo(&world, &first).code(), "conflict");
    let undone = undo(&world, &second).ok();
    assert_eq!(undo(&world, &second).code(), "conflict");
    undo(&world, &undone).ok();
    assert_eq!(events(&world), json!([]));
    undo(&world, &second).ok();
    undo(&world, &first).ok();
    assert_eq!(events(&world)[0]["summary"], "Standup");
    assert_eq!(undo(&world, &json!({"change": "none"})).code(), "not_found");
}

#[test]
fn an_undo_never_overwrites_or_doubles_what_the_owner_did() {
    let world = world_with_series();
    let was_split = write(&world, "update", split()).ok();
    let later = format!("{}.ics", text(&was_split["uid"]));
    let edited = world.stored_events(PUBLIC)[&later].replace("X-TRAVEL-TIME:15", "COLOR:red");
    (world
        .calendar_app()
        .put(&format!("{PUBLIC}/{later}"), edited))
    .unwrap();
    let before = files(&world);
    assert_eq!(undo(&world, &was_split).code(), "conflict");
    assert_eq!(files(&world), before);

    let deleted = write(&world, "delete", json!({"uid": "s", "series": true})).ok();
    world.put(PUBLIC, "again.ics", [series()]);
    world.dav().reset();
    assert_eq!(undo(&world, &deleted).code(), "conflict");
    assert!(!methods(&world).contains("PUT"));
}

#[test]
fn an_etag_that_comes_again_hides_no_edit() {
    let world = World::new();
    let made = write(&world, "create", dentist()).ok();
    world.dav().replace("SUMMARY:Dentist", "SUMMARY:Mine");
    world.dav().reset();

    assert_eq!(undo(&world, &made).code(), "conflict");

    assert!(!methods(&world).contains("DELETE"));
    write(&world, "delete", json!({"uid": made["uid"]})).ok();
}

#[test]
fn changes_undo_on_a_server_that_rewrites_each_version() {
    let world = world_with_series();
    world.dav().replace("SUMMARY:", "SUMMARY:+");
    let go_to = |place| {
        let request = json!({"uid": "s", "series": true, "location": place});
        write(&world, "update", request).ok()
    };

    let first = go_to("Kitchen");
    undo(&world, &go_to("Garden")).ok();
    undo(&world, &write(&world, "update", split()).ok()).ok();
    undo(&world, &first).ok();

    assert_eq!(starts(&world), MONDAYS);
    assert!(!world.stored_events(PUBLIC)["phone.ics"].contains("LOCATION"));
}

#[test]
fn an_agent_undoes_only_its_own_and_only_an_owner_while_stopped() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    let as_agent = |operation, arguments| world.wire_as(AGENT, WRITE, operation, arguments);
    let undo_as_agent = |made: &Value| as_agent("undo", json!({"change": made["change"]}));
    let create = || as_agent("create", with(dentist(), json!({"collection": PUBLIC})));
    let owners = write(&world, "create", dentist()).ok();
    let (first, second) = (create().ok(), create().ok());

    assert_eq!(undo_as_agent(&owners).code(), "denied");
    undo_as_agent(&first).ok();
    world.write("STOP", "");
    assert_eq!(undo_as_agent(&second).code(), "denied");
    assert_eq!(write(&world, "create", dentist()).code(), "denied");
    undo(&world, &second).ok();
    assert_eq!(each(&events(&world), "uid"), [owners["uid"].clone()]);
}

#[test]
fn the_journal_keeps_thirty_days_and_a_write_needs_it() {
    let world = world_with_series();
    let first = write(&world, "update", rename("One")).ok();
    let second = write(&world, "create", dentist()).ok();
    let journal = rusqlite::Connection::open(format!("{}/journal.sqlite", world.state(WRITE)));
    let journal = journal.unwrap();
    for (made, hours) in [(&first, 30 * 24 - 1), (&second, 30 * 24 + 1)] {
        let age = "UPDATE changes SET time = time - ? * 3600 WHERE id = ?";
        journal
            .execute(age, (hours, text(&made["change"])))
            .unwrap();
    }

    assert_eq!(undo(&world, &second).code(), "not_found");
    undo(&world, &first).ok();

    let full = "CREATE TRIGGER full BEFORE INSERT ON steps BEGIN SELECT RAISE(FAIL, ''); END";
    journal.execute_batch(full).unwrap();
    assert_eq!(write(&world, "update", rename("Two")).code(), "unavailable");
    assert!(!events(&world).to_string().contains("Two"));
}

#[test]
fn an_owner_sees_each_change_with_before_and_after() {
    let world = world_with_series();
    let renamed = write(&world, "update", rename("Sync\u{202e}")).ok();
    let undone = undo(&world, &renamed).ok();
    let one = json!({"uid": "s", "occurrence": "2026-10-19 09:00"});
    write(&world, "delete", one).ok();
    let orga = |arguments: &[&str]| Reply::of(world.command("orga").arg("changes").args(arguments));

    let first = orga(&["--limit", "2"]).ok();
    let rest = orga(&["--cursor", text(&first["next_cursor"])]).ok();

    assert_eq!(each(&first["changes"], "operation"), ["delete", "undo"]);
    assert_eq!(first["changes"][1]["change"], undone["change"]);
    assert_eq!(each(&rest["changes"], "state"), ["undone"]);
    let event = &rest["changes"][0]["events"][0];
    assert_eq!(event["before"]["summary"], "Standup");
    assert_eq!(event["after"]["summary"], "Sync\\u{202e}");

    let printed = world.command("orga").args(["changes", "--pretty"]).output();
    let printed = String::from_utf8(printed.unwrap().stdout).unwrap();
    for line in [
        "  - title      Standup\n  + title      Sync\\u{202e}\n",
        "    The occurrence of Mon 19 Oct 2026 09:00\n  - title      Standup\n",
    ] {
        assert!(printed.contains(line), "{printed}");
    }
}
