//! `orga-mail-triage` against Dovecot.

mod faults;
mod labels;
mod limits;
mod operating;
mod undo;

use orga_testbed::MailApp;
use serde_json::{Value, json};

use crate::support::calls::Reply;
use crate::support::*;

const TRIAGE: &str = "mail-triage";

/// A world with the empty folders Archive and Work, and a running mail-read.
fn prepared(world: World) -> World {
    for folder in ["Archive", "Work"] {
        world.mail_app().create(folder).unwrap();
    }
    world.start("mail-read");
    world
}

fn world() -> World {
    prepared(World::new())
}

/// Puts mail with these subjects in a folder, and gives the refs.
fn file<const N: usize>(world: &World, folder: &str, subjects: [&str; N]) -> [String; N] {
    world.deliver_to(folder, subjects.map(|subject| mail().subject(subject)));
    subjects.map(|subject| find(world, folder, subject))
}

#[track_caller]
fn find(world: &World, folder: &str, subject: &str) -> String {
    let found = world.search(&["--folder", folder, "--subject", subject]);
    text(&found[0]["ref"]).to_owned()
}

/// Runs a command line whose words have one space between them.
#[track_caller]
fn triage(world: &World, line: &str) -> Reply {
    world.call(TRIAGE, &Vec::from_iter(line.split(' ')))
}

#[track_caller]
fn undo(world: &World, reply: &Value) -> Reply {
    triage(world, &format!("undo --change {}", text(&reply["change"])))
}

#[track_caller]
fn new_ref(reply: &Value) -> &str {
    text(&reply["moved"][0]["new_ref"])
}

/// What a folder holds, sorted: each subject, followed by its flags.
fn held_by(world: &World, folder: &str) -> Vec<String> {
    let stored = world.stored_mail(folder).into_iter();
    let mut all =
        Vec::from_iter(stored.map(|one| one.header("Subject").unwrap() + &one.flags.concat()));
    all.sort();
    all
}

fn is_empty(world: &World, folder: &str) -> bool {
    world.stored_mail(folder).is_empty()
}

/// The owner runs a command on the mail with a subject. `#` stands for its UID.
fn owner(world: &World, folder: &str, subject: &str, command: &str) {
    let stored = world.stored_mail(folder);
    let found = (stored.iter()).find(|one| one.header("Subject").unwrap() == subject);
    let mut app = world.mail_app();
    app.select(folder).unwrap();
    app.run(&command.replace('#', &found.unwrap().uid.to_string()))
        .unwrap();
}

/// Gives a folder a new UIDVALIDITY, and its mail other UIDs.
fn renumber(world: &World, folder: &str) {
    let (backup, mut app) = (world.stored_mail(folder), world.mail_app());
    app.run(&format!("DELETE {}", MailApp::quote(folder)))
        .unwrap();
    app.create(folder).unwrap();
    for one in backup.iter().rev() {
        app.append(folder, &[], &one.bytes).unwrap();
    }
}

#[test]
fn marks_are_set_and_cleared_and_only_what_changed_is_undone() {
    let world = world();
    let [one, two] = file(&world, "INBOX", ["One", "Two"]);
    owner(
        &world,
        "INBOX",
        "Two",
        r"UID STORE # +FLAGS (\Seen \Answered)",
    );

    let read = triage(&world, &format!("mark {one} {two} {one} --read")).ok();
    assert_eq!(
        (&read["marked"], &read["unchanged"]),
        (&json!([one]), &json!([two]))
    );
    let both = triage(&world, &format!("mark {one} {two} --unread --flag")).ok();
    assert_eq!(
        held_by(&world, "INBOX"),
        [r"One\Flagged", r"Two\Answered\Flagged"]
    );

    assert_eq!(
        each(&undo(&world, &both).ok()["restored"], "ref"),
        [&*one, &*two]
    );
    undo(&world, &read).ok();
    assert_eq!(held_by(&world, "INBOX"), ["One", r"Two\Answered\Seen"]);

    let nothing = triage(&world, &format!("mark {two} --read")).ok();
    assert_eq!(undo(&world, &nothing).ok()["restored"], json!([]));
    assert_eq!(held_by(&world, "INBOX"), ["One", r"Two\Answered\Seen"]);
}

#[test]
fn mail_from_several_folders_is_moved_once_and_each_goes_back_to_its_own() {
    let world = world();
    let folder = "Büro \"2026\"";
    let [one] = file(&world, "INBOX", ["One"]);
    let [two] = file(&world, "Work", ["Two"]);
    let [there] = file(&world, folder, ["There"]);
    owner(&world, "Work", "Two", r"UID STORE # +FLAGS (\Flagged)");

    let moved = world.ok(TRIAGE, &["move", &one, &two, &there, &one, "--to", folder]);

    assert_eq!(each(&moved["moved"], "ref"), [&*one, &*two]);
    let found = ["One", "Two"].map(|subject| find(&world, folder, subject));
    assert_eq!(each(&moved["moved"], "new_ref"), found);
    assert_eq!(moved["unchanged"], json!([there]));
    assert!(is_empty(&world, "INBOX") && is_empty(&world, "Work"));

    world.kill(TRIAGE);
    let undone = undo(&world, &moved).ok();
    assert_eq!(
        undone["restored"][0]["new_ref"],
        find(&world, "INBOX", "One")
    );
    assert_eq!(held_by(&world, "Work"), [r"Two\Flagged"]);
    assert_eq!(held_by(&world, folder), ["There"]);
}

#[test]
fn two_hundred_mails_are_archived_and_restored_and_no_command_could_lose_one() {
    let world = world();
    world.deliver((0..200).map(|_| mail()));
    world.deliver([mail().flag(Flag::Deleted)]);
    let refs = each(&world.search(&["--limit", "200"]).into(), "ref");

    let moved = world.wire(TRIAGE, "archive", json!({"refs": refs})).ok();
    let new_refs = each(&moved["moved"], "new_ref");
    let marked = world
        .wire(TRIAGE, "mark", json!({"refs": new_refs, "read": true}))
        .ok();
    assert_eq!(world.stored_mail("Archive").len(), 200);
    undo(&world, &marked).ok();
    undo(&world, &moved).ok();

    assert_eq!(world.stored_mail("INBOX").len(), 201);
    let sent = world.imap().sent();
    for word in [r"\Deleted", "EXPUNGE", "CLOSE", "CREATE", "APPEND", "BODY["] {
        assert!(!sent.contains(word), "{word}");
    }
    let too_many = [&refs[..], &refs[..1]].concat();
    assert_eq!(
        world
            .wire(TRIAGE, "archive", json!({"refs": too_many}))
            .code(),
        "too_large"
    );
}

#[test]
fn a_request_that_makes_no_sense_changes_nothing() {
    let mut world = World::new();
    world.add_mail_account("work");
    let world = prepared(world);
    let [one, gone] = file(&world, "INBOX", ["One", "Away"]);
    world
        .mailbox("work")
        .deliver("INBOX", [mail().subject("Other")])
        .unwrap();
    let other = find(&world, "INBOX", "Other");
    owner(&world, "INBOX", "Away", "UID MOVE # Work");

    for (line, code) in [
        (format!("mark {one}"), "invalid_request"),
        (format!("mark {one} --read --unread"), "invalid_request"),
        (format!("mark {one} --flag --unflag"), "invalid_request"),
        (format!("archive {one} nonsense"), "invalid_request"),
        (format!("archive {one} {other}"), "invalid_request"),
        (format!("archive {one} --account work"), "invalid_request"),
        (format!("archive {one} {gone}"), "not_found"),
        (format!("move {one} --to Nowhere"), "not_found"),
        (format!("archive {other}"), "unsupported"),
        ("undo --change 0123".to_owned(), "not_found"),
    ] {
        assert_eq!(triage(&world, &line).code(), code, "{line}");
    }
    assert_eq!(held_by(&world, "INBOX"), ["One"]);
    assert_eq!(triage(&world, "changes").ok()["changes"], json!([]));
}

#[test]
fn without_move_mail_is_only_marked() {
    let mut world = World::new();
    world.dovecot_options.capabilities = Some("IMAP4rev1 UIDPLUS".to_owned());
    let world = prepared(world);
    let [one] = file(&world, "INBOX", ["One"]);

    assert_eq!(
        triage(&world, &format!("archive {one}")).code(),
        "unsupported"
    );
    assert_eq!(
        triage(&world, &format!("move {one} --to Work")).code(),
        "unsupported"
    );
    triage(&world, &format!("mark {one} --flag")).ok();

    assert_eq!(held_by(&world, "INBOX"), [r"One\Flagged"]);
    assert_eq!(triage(&world, "check").ok()["has_move"], false);
}
