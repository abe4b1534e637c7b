//! Long lists, and lists that change while they are read.

use orga_testbed::{Fate, Passage, wire};
use serde_json::{Value, json};

use super::{BUDGET, notes, world_with};
use crate::support::*;

/// A world with an index, one whose index stays empty, and one without.
fn each_kind_of_world() -> impl Iterator<Item = World> {
    let settings = [
        (BUDGET, Value::Null),
        (BUDGET, 0.into()),
        ("mail.main.index", false.into()),
    ];
    settings.into_iter().map(|(key, value)| {
        println!("{key} = {value}");
        world_with(key, value)
    })
}

fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}

#[test]
fn a_thread_of_any_length_comes_in_pages_oldest_first() {
    for world in each_kind_of_world() {
        let root = mail().body("0");
        let reply = |number: &String| mail().replying_to(&root).body(number);
        world.deliver(
            [root.clone()]
                .into_iter()
                .chain(numbers(1..205).iter().map(reply)),
        );
        let reference = world.newest_ref();
        let page = |flags: &[&str]| {
            let page = world.ok("mail-read", &[&["thread", &reference], flags].concat());
            assert_eq!(page["warning"], Value::Null);
            (each(&page["messages"], "text"), page["next_cursor"].clone())
        };

        let (texts, cursor) = page(&[]);
        assert_eq!(texts, numbers(0..200));
        // Neither of these shifts the next page.
        world.mail_app().remove("INBOX", 7).unwrap();
        world.deliver(numbers(205..206).iter().map(reply));
        let (texts, cursor) = page(&["--cursor", text(&cursor), "--limit", "3"]);
        assert_eq!(texts, numbers(200..203));
        let (texts, cursor) = page(&["--cursor", text(&cursor), "--limit", "3"]);
        assert_eq!(texts, numbers(203..206));
        assert_eq!(cursor, Value::Null);

        let nonsense = ["thread", &reference, "--cursor", "nonsense"];
        assert_eq!(world.error("mail-read", &nonsense), "invalid_request");
    }
}

#[test]
fn a_whole_page_of_the_inbox_is_acknowledged_at_once() {
    let world = World::new();
    world.deliver(notes(0..201, 0));
    let inbox = || world.ok("mail-read", &["inbox", "--limit", "200"])["messages"].take();
    let mut refs = each(&inbox(), "ref");

    let reply = world.wire("mail-read", "ack", json!({"refs": refs})).ok();
    assert_eq!(reply["acknowledged"], 200);
    let left = inbox();
    assert_eq!(each(&left, "subject"), ["200"]);

    refs.push(left[0]["ref"].clone());
    assert_eq!(
        world.wire("mail-read", "ack", json!({"refs": refs})).code(),
        "too_large"
    );
}

/// Has the owner move a message out of INBOX just before the request after `earlier` others.
fn move_meanwhile(world: &World, uid: u32, mut earlier: usize) {
    let mut app = Some(world.mail_app());
    world.imap().intercept(move |passage| {
        if matches!(passage, Passage::Request(request) if wire::position(request, "FETCH").is_some())
        {
            if earlier > 0 {
                earlier -= 1;
            } else if let Some(mut app) = app.take() {
                app.select("INBOX").unwrap();
                app.run(&format!("UID MOVE {uid} Archive")).unwrap();
            }
        }
        Fate::Pass
    });
}

#[test]
fn a_hit_that_the_owner_moves_meanwhile_fails_nothing() {
    for world in each_kind_of_world() {
        let stays = mail().subject("Stays");
        world.deliver([stays.clone()]);
        world.mail_app().create("Archive").unwrap();
        let reference = world.newest_ref();

        for arguments in [
            &["search", "--text", "note"][..],
            &[
                "search",
                "--all-folders",
                "--text",
                "note",
                "--limit",
                "200",
            ],
            &["thread", &reference],
            &["inbox"],
        ] {
            for earlier in 0..4 {
                let uid = world.deliver([mail().replying_to(&stays)])[0];
                move_meanwhile(&world, uid, earlier);
                let found = world.ok("mail-read", arguments)["messages"].take();
                assert!(
                    each(&found, "subject").contains(&"Stays".into()),
                    "{arguments:?}"
                );

                world.imap().heal();
                world.mail_app().remove("INBOX", uid).unwrap();
                assert_eq!(world.subjects(&[]), ["Stays"], "{arguments:?}");
            }
        }
    }
}
