//! What the audit records say.

use super::*;

#[test]
fn a_record_names_the_change_or_the_dry_run_and_never_the_event() {
    let world = World::new();
    write(&world, "create", with(dentist(), json!({"dry_run": true}))).ok();
    let made = write(&world, "create", dentist()).ok();
    let undone = undo(&world, &made).ok();

    let log = world.log(WRITE);
    let records = Vec::from_iter(log.lines().filter(|line| line.contains(": ok")));
    let [dry_run, create, undo] = records[..] else {
        panic!("{log}")
    };
    assert!(dry_run.contains("dry_run") && !dry_run.contains("touched"));
    assert!(create.contains(text(&made["change"])) && !create.contains("dry_run"));
    assert!(undo.contains(text(&made["change"])) && undo.contains(text(&undone["change"])));
    assert!(!log.contains(text(&made["uid"])) && !log.contains("Dentist"));
}

#[test]
fn a_release_is_named_by_the_placeholder_of_its_uid() {
    let world = World::new();
    world.put(PUBLIC, "e.ics", [event("PINEAPPLE")]);
    let release =
        |uid: &str| world.wire(READ, "release", json!({"collection": PUBLIC, "uid": uid}));
    release("PINEAPPLE").ok();

    let log = world.log(READ);
    let (_, touched) = log.split_once("touched=\"").unwrap();
    let (placeholder, _) = touched.split_once('"').unwrap();
    assert!(placeholder.starts_with("withheld-") && !log.contains("PINEAPPLE"));
    release(placeholder).ok();
}
