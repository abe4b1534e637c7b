//! What an owner sees of triage: `orga changes`, `orga undo`, `orga doctor` and the log.

use super::*;

#[track_caller]
fn orga(world: &World, arguments: &[&str]) -> Reply {
    Reply::of(world.command("orga").args(arguments))
}

#[test]
fn orga_lists_and_undoes_the_changes_of_both_daemons() {
    let world = world();
    let [one] = file(&world, "INBOX", ["Quince"]);
    let event = json!({"collection": PUBLIC, "summary": "Dentist", "start": "tomorrow"});
    let create = || world.wire("calendar-write", "create", event.clone()).ok();
    let marked = triage(&world, &format!("mark {one} --flag")).ok();
    let created = create();
    let moved = triage(&world, &format!("archive {one}")).ok();
    let made = [marked, created, moved, create()].map(|reply| reply["change"].clone());

    let all = orga(&world, &["changes"]).ok()["changes"].take();
    assert!(list(&all).len() == 4 && made.iter().all(|id| each(&all, "change").contains(id)));
    for limit in ["1", "3"] {
        let mut page = orga(&world, &["changes", "--limit", limit]).ok();
        let mut paged = list(&page["changes"]).to_vec();
        while let Some(cursor) = page["next_cursor"].as_str() {
            page = orga(&world, &["changes", "--limit", limit, "--cursor", cursor]).ok();
            paged.extend_from_slice(list(&page["changes"]));
        }
        assert_eq!(paged, list(&all));
    }
    let printed = world.command("orga").args(["changes", "--pretty"]).output();
    let printed = String::from_utf8(printed.unwrap().stdout).unwrap();
    for words in [
        "INBOX → Archive · Quince · Dana",
        "flagged in INBOX",
        "Dentist",
    ] {
        assert!(printed.contains(words), "{printed}");
    }

    for change in &made {
        orga(&world, &["undo", text(change)]).ok();
        assert_eq!(orga(&world, &["undo", text(change)]).code(), "conflict");
    }
    assert_eq!(orga(&world, &["undo", "0123"]).code(), "not_found");
    assert_eq!(held_by(&world, "INBOX"), ["Quince"]);
    assert!(world.stored_events(PUBLIC).is_empty());

    let log = world.log(TRIAGE);
    assert!(log.contains(&format!("{one} {}", text(&made[2]))), "{log}");
    for private in ["Quince", "Dana", "Archive", PASSWORD_MARK] {
        assert!(!log.contains(private), "{private}");
    }
}

#[test]
fn an_agent_has_its_tools_where_the_daemon_runs() {
    let world = world();
    let [one] = file(&world, "INBOX", ["One"]);
    world.start(TRIAGE);
    let mut mcp = crate::agents::Mcp::start(world.command("orga-mcp"));

    assert!(each(&mcp.tools(), "name").contains(&"triage_mark".into()));
    let moved = mcp.call("triage_archive", json!({"refs": [one]}));
    assert_eq!(new_ref(&moved), find(&world, "Archive", "One"));
}

#[test]
fn doctor_asks_nothing_of_it_until_an_agent_is_granted_it() {
    let mut world = World::new();
    world.remove("calendar");
    world.remove(&format!("agents.{AGENT}"));
    for name in CAPABILITIES.into_iter().filter(|name| *name != TRIAGE) {
        world.start(name);
    }
    let report = orga(&world, &["doctor", "--config", &world.config()]).ok();
    assert!(!report.to_string().contains(TRIAGE), "{report}");

    world.set(&format!("agents.{AGENT}.allow"), [TRIAGE]);
    CAPABILITIES.iter().for_each(|name| world.restart(name));
    let report = orga(&world, &["doctor", "--config", &world.config()]).ok();
    for warning in ["only together with mail-read", "no Archive folder"] {
        assert!(report.to_string().contains(warning), "{report}");
    }
}
