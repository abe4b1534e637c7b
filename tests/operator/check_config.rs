//! `orga check-config`

use super::*;

#[test]
fn a_sound_file_has_no_warnings() {
    let report = check(&World::new(), SOUND).ok();

    assert_eq!(list(&report["mail"]), ["main"]);
    assert_eq!(list(&report["agents"]), ["62001"]);
    assert!(list(&report["warnings"]).is_empty(), "{report}");
}

#[test]
fn an_unknown_key_is_refused_with_its_line_and_without_its_value() {
    let reply = check(
        &World::new(),
        &SOUND.replace("user =", &format!("password = '{PASSWORD}'\nuser =")),
    );

    assert_eq!(reply.code(), "invalid_request");
    assert!(
        reply.message().contains("line 9") && reply.message().contains("password"),
        "{}",
        reply.line
    );
}

#[test]
fn each_likely_slip_is_a_warning_at_its_key() {
    let world = World::new();
    let calendar = "[calendar.main]\nurl = 'https://dav.home.example'\nuser = 'robin'";
    for (before, added, key) in [
        ("timezone", "owners = ['nobody-by-this-name']", "owners"),
        (
            "[mail.main]",
            "[agents.nobody-by-this-name]\nallow = ['mail-read']",
            "agents.nobody-by-this-name",
        ),
        (
            "[mail.main]",
            "[agents.62002]\nallow = ['calendar']",
            "agents.62002.allow",
        ),
        (
            "[mail.main]",
            "raw_attachments = true",
            "agents.62001.raw_attachments",
        ),
        ("host", "port = 143", "mail.main.port"),
        ("host", "port = 587", "mail.main.port"),
        ("host", "folders = []", "mail.main.folders"),
        ("host", "ca_file = '/no/such/file.pem'", "mail.main.ca_file"),
        (
            "[screening]",
            &format!("{calendar}\nallow_scheduling = true"),
            "calendar.main.allow_scheduling",
        ),
        ("owner_addresses", "mode = 'flag'", "screening.mode"),
        (
            "owner_addresses",
            "keep_links = ['*']",
            "screening.keep_links",
        ),
    ] {
        let report = check(
            &world,
            &SOUND.replace(before, &format!("{added}\n{before}")),
        )
        .ok();
        assert_eq!(each(&report["warnings"], "key"), [key], "{added}");
    }
}

#[test]
fn a_missing_file_and_a_wrong_command_line_fail_in_json() {
    let world = World::new();
    for (arguments, cause) in [
        (
            &["--config", "absent.toml", "check-config"][..],
            "absent.toml",
        ),
        (&["check-config", "--frobnicate"], "--frobnicate"),
        (&["frobnicate"], "frobnicate"),
        (&[], "subcommand"),
    ] {
        let reply = Reply::of(&mut orga(&world, arguments));
        assert_eq!(reply.code(), "invalid_request");
        assert!(reply.message().contains(cause), "{}", reply.line);
    }
}

#[test]
fn a_terminal_gets_text_unless_json_is_asked_for_before_or_after_the_subcommand() {
    let mut world = World::new();
    world.environment.insert("NO_COLOR".into(), "1".into());
    world.write("a.toml", SOUND);
    let first_line = |arguments| {
        Running::on_a_terminal(&orga(&world, arguments))
            .0
            .read_until("\n")
    };

    assert_eq!(
        first_line(&["check-config", "--config", "a.toml"]),
        "a.toml is valid.\r\n"
    );
    assert!(first_line(&["check-config", "--config", "b.toml"]).starts_with("error: b.toml"));
    assert!(
        first_line(&["--json", "--config", "a.toml", "check-config"]).starts_with(r#"{"ok":true"#)
    );
    assert!(
        first_line(&["check-config", "--json", "--config", "a.toml"]).starts_with(r#"{"ok":true"#)
    );
}
