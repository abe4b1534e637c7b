//! What decides speed, counted and not timed: round trips and bytes.

use crate::support::*;

fn round_trips(world: &World, name: &str, arguments: &[&str]) -> usize {
    world.imap().reset();
    world.ok(name, arguments);
    let traffic = world.imap().traffic();
    assert_eq!(traffic.connections, 0);
    traffic.round_trips
}

#[test]
fn a_warm_daemon_needs_one_round_trip_or_two() {
    let world = World::new();
    world.deliver((0..60).map(|_| mail().body(&"Some words here. ".repeat(100))));
    let refs = each(&world.search(&[]).into(), "ref");
    world.draft(&[]);
    world.deliver([mail(), mail()]);

    assert_eq!(round_trips(&world, "mail-read", &["search"]), 1);
    assert_eq!(
        round_trips(&world, "mail-read", &["search", "--from", "dana"]),
        2
    );
    let show: Vec<_> = ["show"].into_iter().chain(refs.iter().map(text)).collect();
    assert_eq!(round_trips(&world, "mail-read", &show), 1);
    let create = ["create", "--to", OWNER, "--body", "Hi", "--key", "k"];
    assert_eq!(round_trips(&world, "mail-draft", &create), 1);
}

#[test]
fn an_update_fetches_little_more_than_the_flags_of_other_drafts() {
    let world = World::new();
    world.deliver_to(DRAFTS, (0..500).map(|_| mail()));
    let id = world.draft(&[]);
    let update = ["update", "--id", &id, "--revision", "1", "--body", "Two"];
    assert_eq!(round_trips(&world, "mail-draft", &update), 4);
    assert!(world.imap().traffic().received < 2 * 500 * 50);
}

#[test]
fn an_inbox_that_is_still_open_is_not_opened_again_and_shows_every_change() {
    let world = World::new();
    let uids = world.deliver(["A", "B", "C"].map(|subject| mail().subject(subject)));
    let refs = each(&world.search(&[]).into(), "ref");
    let mut app = world.mail_app();

    world.deliver([mail().subject("D")]);
    app.remove("INBOX", uids[2]).unwrap();
    app.run(&format!(r"UID STORE {} +FLAGS (\Seen)", uids[0]))
        .unwrap();
    world.imap().reset();
    assert_eq!(world.subjects(&["--unread"]), ["D", "B"]);
    assert_eq!(world.subjects(&[]), ["D", "B", "A"]);
    assert!(!world.imap().sent().contains("EXAMINE"));

    app.remove("INBOX", uids[1]).unwrap();
    assert_eq!(
        world.error("mail-read", &["show", text(&refs[1])]),
        "not_found"
    );
    assert_eq!(world.subjects(&[]), ["D", "A"]);
}

#[test]
fn news_that_comes_behind_the_data_has_the_inbox_opened_again() {
    let world = World::new();
    world.deliver([mail()]);
    world.search(&[]);
    world.imap().reset();
    world
        .imap()
        .replace("* SEARCH 1\r\n", "* SEARCH 1\r\n* 1 FETCH (FLAGS ())\r\n");
    assert_eq!(world.subjects(&["--unread"]), ["Hello"]);
    assert_eq!(world.imap().sent().matches("UID SEARCH").count(), 2);
}

#[test]
fn a_search_of_a_large_folder_stops_at_recent_mail_only_if_that_fills_the_page() {
    let world = World::new();
    let from_kim = |subject| mail().from("kim@partner.example").subject(subject);
    world.deliver([from_kim("A"), from_kim("B")]);
    world.deliver((0..20_100).map(|_| "From: sam@partner.example\r\n\r\nHi"));
    world.deliver([from_kim("C"), from_kim("D")]);
    world.search(&[]);

    let search = ["search", "--from", "kim", "--limit", "1"];
    assert_eq!(round_trips(&world, "mail-read", &search), 2);
    assert!(world.imap().sent().contains(r#"FROM "kim" UID 10105:*"#));
    for more in [&[][..], &["--all-folders"], &["--before", "2099-01-01"]] {
        let arguments = [&["--from", "kim"], more].concat();
        assert_eq!(world.subjects(&arguments), ["D", "C", "B", "A"]);
    }
    let first = world.ok("mail-read", &search);
    let rest = ["--from", "kim", "--cursor", text(&first["next_cursor"])];
    assert_eq!(world.subjects(&rest), ["C", "B", "A"]);
}

#[test]
fn a_large_attachment_is_not_fetched_to_show_its_message() {
    let world = World::new();
    for (name, media_type) in [("a.jpg", "image/jpeg"), ("a.csv", "text/csv")] {
        world.deliver([mail().attach(name, media_type, vec![b'a'; 5 << 20])]);
        let reference = world.newest_ref();

        assert_eq!(round_trips(&world, "mail-read", &["show", &reference]), 1);
        assert!(world.imap().traffic().received < 200_000);
        let size = world.newest()["attachments"][0]["size"].as_u64().unwrap();
        assert!(size.abs_diff(5 << 20) < 100_000);
    }
}
