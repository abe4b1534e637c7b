//! `orga stop` and `orga resume`. Each configuration names a stop file inside its world.

use super::*;
use crate::support::{STRANGER, skipped_without_root};

const DRAFT: [&str; 5] = ["create", "--to", "a@partner.example", "--body", "Hello"];

fn switch(world: &World, verb: &str, config: &str) -> Value {
    Reply::of(&mut orga(world, &[verb, "--config", config])).ok()
}

#[test]
fn stop_refuses_writes_until_resume_and_both_can_be_repeated() {
    let world = World::new();
    let config = world.config_for("mail-draft");
    world.start("mail-draft");

    for changed in [true, false] {
        let report = switch(&world, "stop", &config);
        assert_eq!(report["changed"], changed);
        assert!(list(&report["warnings"]).is_empty(), "{report}");
        assert_eq!(world.error("mail-draft", &DRAFT), "denied");
    }
    for changed in [true, false] {
        assert_eq!(switch(&world, "resume", &config)["changed"], changed);
        world.ok("mail-draft", &DRAFT);
    }
}

#[test]
fn stop_works_with_a_broken_configuration_and_tells_of_a_daemon_that_it_missed() {
    let world = World::new();
    let file = world.path("new/STOP");
    let config = world.write("broken.toml", format!("stop_file = '{file}'\n[mail.main\n"));

    let report = switch(&world, "stop", &config);

    assert!(Path::new(&file).exists());
    assert!(text(&report["warnings"][0]).contains("line 2"));

    world.start("mail-draft");
    let missed = Reply::of(world.command("orga").args(["stop", "--config", &config]));
    assert!(missed.message().starts_with("mail-draft can STILL WRITE"));
}

#[test]
fn a_user_who_may_not_is_told_to_use_sudo() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    let config = world.config_for("write-preview");

    for verb in ["stop", "resume"] {
        let mut command = world.command_as(STRANGER, "orga");
        let reply = Reply::of(command.args([verb, "--config", &config]));
        assert_eq!(reply.code(), "denied");
        assert_eq!(reply.json["error"]["hint"], "Use sudo.");
        world.write("STOP", "");
    }
}
