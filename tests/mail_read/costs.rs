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
fn a_warm_daemon_without_an_index_needs_one_round_trip_or_two() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    world.deliver((0..60).map(|_| mail().body(&"Some words here. ".repeat(100))));
    let refs = each(&world.search(&[]).into(), "ref");
    world.draft(&[]);
    world.deliver([mail(), mail()]);

    assert_eq!(round_trips(&world, "mail-read", &["search"]), 2);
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
fn a_large_attachment_is_not_fetched_to_show_its_message() {
    let world = World::new();
    for (name, media_type) in [("a.jpg", "image/jpeg"), ("a.csv", "text/csv")] {
        world.deliver([mail().attach(name, media_type, vec![b'a'; 5 << 20])]);
        world.indexed();
        let reference = world.newest_ref();

        assert_eq!(round_trips(&world, "mail-read", &["show", &reference]), 1);
        assert!(world.imap().traffic().received < 200_000);
        let size = world.newest()["attachments"][0]["size"].as_u64().unwrap();
        assert!(size.abs_diff(5 << 20) < 100_000);
    }
}
