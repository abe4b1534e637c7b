//! Output for people, from the real programs.

use std::fs::File;
use std::io::Read;
use std::process::{Child, Command, Stdio};

use crate::support::*;

const ERASE: &str = "\r\x1b[2K";

fn pretty(world: &World, name: &str, arguments: &str) -> Command {
    let mut command = world.client(name);
    command.args(arguments.split(' ')).arg("--pretty");
    command
}

fn printed(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Starts a command with a terminal as its stdout and stderr.
fn on_a_terminal(mut command: Command) -> (Child, File) {
    let terminal = nix::pty::openpty(None, None).unwrap();
    command
        .stdout(terminal.slave.try_clone().unwrap())
        .stderr(terminal.slave);
    (command.spawn().unwrap(), terminal.master.into())
}

pub fn read_until(terminal: &mut File, end: &str) -> String {
    let (mut seen, mut byte) = (Vec::new(), [0]);
    while !seen.ends_with(end.as_bytes()) {
        terminal.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
    String::from_utf8(seen).unwrap()
}

#[test]
fn a_list_fits_columns_and_has_refs_that_work() {
    let world = World::new();
    world.deliver([mail().subject(&"A long subject ".repeat(20))]);
    for width in [60, 80, 140] {
        let mut command = pretty(&world, "mail-read", "search");
        command.env("COLUMNS", width.to_string());
        let text = printed(command);
        assert_eq!(
            text.lines().map(|line| line.chars().count()).max(),
            Some(width),
            "{text}"
        );
        assert!(text.contains(&world.newest_ref()) && !text.contains('\x1b'));
        assert_eq!(text.matches(UNTRUSTED).count(), 1);
    }
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let world = World::new();
    for (no_color, is_coloured) in [("", true), ("1", false)] {
        let mut command = world.command("orga-calendar");
        command
            .args(["capabilities", "--pretty"])
            .env("NO_COLOR", no_color);
        let (mut child, mut terminal) = on_a_terminal(command);
        assert_eq!(
            read_until(&mut terminal, "never").contains('\x1b'),
            is_coloured
        );
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_ends_a_program_quietly() {
    let world = World::new();
    world.write("a.eml", mail().bytes());
    for (program, arguments) in [("orga-calendar", "capabilities"), ("orga", "screen a.eml")] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = world.command(program);
        command.env("ORGA_CONFIG", world.config_for("mail-read"));
        command
            .args(arguments.split(' '))
            .arg("--pretty")
            .stdout(writer);
        assert_eq!(printed(command), "");
    }
}

#[test]
fn a_files_name_cannot_drive_the_terminal_through_orga() {
    let world = World::new();
    let name = "a\x1b[2J\u{9b}\u{202e}.eml";
    world.write(name, mail().bytes());
    let mut command = world.command("orga");
    command.env("ORGA_CONFIG", world.config_for("mail-read"));
    command.args(["screen", "--pretty", name, &format!("missing-{name}")]);
    let output = command.output().unwrap();
    for text in [output.stdout, output.stderr] {
        assert!(
            String::from_utf8(text)
                .unwrap()
                .contains(r"a\u{1b}[2J\u{9b}\u{202e}.eml")
        );
    }
}

#[test]
fn a_wait_shows_progress_and_erases_it() {
    let world = World::new();
    let mut command = pretty(&world, "mail-read", "inbox --wait 60");
    command.env("NO_COLOR", "1").env("TERM", "xterm");
    command.stdin(Stdio::null());

    let (mut child, mut terminal) = on_a_terminal(command);
    read_until(&mut terminal, "Waiting for new mail");
    world.deliver([mail()]);
    assert!(read_until(&mut terminal, UNTRUSTED).ends_with(&format!("{ERASE}{UNTRUSTED}")));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_dry_run_shows_old_values_only_from_a_calendar_that_may_be_read() {
    let world = World::new();
    let series = || {
        event("e")
            .summary("Standup")
            .at("20260302T090000Z", "20260302T091500Z")
            .repeating("FREQ=DAILY;COUNT=5")
    };
    world.start("calendar");
    let [readable, private] = [PUBLIC, PRIVATE].map(|collection| {
        world.put(collection, "e.ics", [series()]);
        let arguments = format!(
            "update --collection {collection} --uid e --timezone UTC --dry-run \
             --occurrence 2026-03-04T09:00 --start 2026-03-04T11:00"
        );
        printed(pretty(&world, "calendar-write", &arguments))
    });

    let moved =
        "  - when       Wed 4 Mar 2026 09:00–09:15\n  + when       Wed 4 Mar 2026 11:00–11:15\n";
    assert!(
        readable.starts_with(UNTRUSTED) && readable.contains(moved),
        "{readable}"
    );
    assert!(
        private.contains("+ when       Wed 4 Mar 2026 11:00\n"),
        "{private}"
    );
    assert!(
        !private.contains("Standup") && !private.contains("  - "),
        "{private}"
    );
}

#[test]
fn a_reply_shows_its_recipients_where_its_quote_goes_on_and_when_it_is_gone() {
    let world = World::new();
    world.deliver([mail().from("dana@partner.example").body("Is Tuesday fine?")]);
    world.indexed();
    let reference = world.newest_ref();
    let run = |arguments: &str| printed(pretty(&world, "mail-draft", arguments));
    let create = format!("create --reply {reference} --quote --body Yes --key k");

    let saved = run(&create);
    let (heading, id) = saved
        .trim_end()
        .split_once("\n  id                ")
        .unwrap();
    assert_eq!(
        heading,
        "Saved in Drafts, not sent · revision 1\n  to                dana@partner.example\n  \
         never written to  dana@partner.example"
    );
    let shown = run(&format!("show --id {id} --max-chars 5"));
    assert!(shown.ends_with("For more, add --offset 5\n"), "{shown}");
    run(&format!("delete --id {id}"));
    assert!(run(&create).starts_with("Nothing was saved"));
}

#[test]
fn audit_shows_what_was_touched_and_which_daemon_acted_for_the_caller() {
    let world = World::new();
    world.deliver([mail()]);
    let reference = world.newest_ref();
    world.ok(
        "mail-draft",
        &["create", "--forward", &reference, "--to", OWNER],
    );

    let mut command = world.command("orga");
    command.args(["audit", "--pretty", "--log", "mail-read.log"]);
    let text = printed(command);

    let is_delegated = |line: &&str| line.contains(" via ");
    let delegated = Vec::from_iter(text.lines().filter(is_delegated));
    assert!(
        matches!(delegated[..], [line] if line.ends_with(&reference)),
        "{text}"
    );
}

#[test]
fn help_shows_what_is_required_and_how_times_are_written() {
    let mut command = World::new().command("orga-calendar");
    command.args(["free", "--help"]).current_dir("/");
    let help = printed(command);
    for expected in [
        "free --start <TIME> --end <TIME>",
        "A TIME is",
        "A DURATION is",
        "Example:",
    ] {
        assert!(help.contains(expected), "{help}");
    }
}
