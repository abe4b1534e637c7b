//! The round trips of a warm daemon.

use super::update;
use crate::support::*;

fn round_trips<T>(world: &World, work: impl FnOnce() -> T) -> usize {
    world.imap().reset();
    work();
    world.imap().traffic().round_trips
}

#[test]
fn a_show_takes_one_round_trip_an_update_four_and_a_delete_two() {
    let world = World::new();
    let scan = world.write("scan.bin", vec![7; 3 << 20]);
    // Only the first of these is read back as it is saved.
    let [first, small, large, unread] =
        [&[][..], &[], &["--attach", &scan], &[]].map(|flags| world.draft(flags));

    for id in [small, first, large] {
        for revision in [1, 2] {
            let update = || update(&world, &id, revision, &["--body", "Two"]).ok();
            assert_eq!(round_trips(&world, update), 4);
        }
        let show = || assert_eq!(world.shown_draft(&id)["body"], "Two");
        assert_eq!(round_trips(&world, show), 1);
        let delete = || world.ok("mail-draft", &["delete", "--id", &id]);
        assert_eq!(round_trips(&world, delete), 2);
        assert!(!world.imap().sent().contains("BODY.PEEK[]"));
    }
    let delete = || world.ok("mail-draft", &["delete", "--id", &unread]);
    assert_eq!(round_trips(&world, delete), 2);
    assert!(world.drafts().is_empty());
}

#[test]
fn without_literal_plus_an_update_takes_one_more() {
    let mut world = World::new();
    world.dovecot_options.capabilities = Some("IMAP4rev1 UIDPLUS".into());
    let id = world.draft(&[]);
    let update = || update(&world, &id, 1, &["--body", "Two"]).ok();
    assert_eq!(round_trips(&world, update), 5);
}
