//! What the audit records of writes say.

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
